"""The rule file and the plain-Python game are played side by side, and must agree after every move."""

import functools
import random
from collections import Counter

import pytest

import referee
from benchmarks.baseline import plain_kn
from referee.game import ALL_SEEING, Card
from tests.game.plays import cards_in
from tests.rules.kn.oracle import Oracle, Script, kn


class Lockstep(Oracle):
    """The plain game runs ahead to its next decision. The engine then follows, with the same dice and draws."""

    def __init__(self, game, options, seed, steer):
        super().__init__(options, random.Random(seed), Lockstep.decide)
        self.game, self.steer = game, steer
        self.script = Script()
        self.state = self.pending = None
        self.id_of_handle = ({}, {})

    def run(self):
        winner, reason = self.play()
        self.follow()
        assert self.state.result is not None, f"the plain game ended by {reason}"
        assert self.state.result.reason == reason
        assert list(self.state.result.winners) == ([] if winner is None else [winner])
        assert self.state.decisions == self.moves.total()
        return reason

    def decide(self, moves):
        table = self.follow()
        assert self.state.to_act == (self.to_act,)
        listed = self.state.legal_moves(self.to_act)
        named = [(move.name, *(self.true_id(arg, table) for arg in move.args)) for move in listed]
        assert sorted(named) == sorted(map(self.logged, moves))
        move = self.steer(self, moves)
        self.pending = self.to_act, listed[named.index(self.logged(move))]
        return move

    def follow(self):
        self.script.outcomes, self.chance = self.chance, []
        if self.state is None:
            self.state = self.game.start(chance=self.script)
        else:
            self.state.apply(*self.pending)
        assert not self.script.outcomes, "the plain game had a die or a draw that the rule file did not"
        table = self.state.view(ALL_SEEING).data
        assert engine_table(table) == self.plain_table()
        return table

    def true_id(self, arg, table):
        if not isinstance(arg, Card):
            return arg
        known = self.id_of_handle[self.to_act]
        if arg.handle not in known:
            for mine, true in zip(self.state.view(self.to_act).data["zones"], table["zones"], strict=True):
                if len(mine["cards"]) == mine["count"]:
                    pairs = zip(cards_in([mine]), cards_in([true]), strict=True)
                    known.update((seen["handle"], card["id"]) for seen, card in pairs)
        return known[arg.handle]

    def plain_table(self):
        def ids(cards):
            return [self.ids[card] for card in cards]

        table = {"turn": self.turn, "active": self.active, "hanged": self.hanged_rank}
        table["deck", None], table["discard", None] = set(ids(self.deck)), set(ids(self.discard))
        for number, seat in enumerate(self.seats):
            table["open", number] = seat.open
            table["hand", number], table["floor", number] = ids(seat.hand), ids(seat.floor)
            table["captives", number] = ids(seat.captives)
            table["characters", number] = [
                (self.ids[c], c.life, self.power(c), c.attacked, c.locked, c.climbed, ids(c.under)) for c in seat.chars
            ]
        return table


def engine_table(view):
    """It leaves out `in_use`: the plain game keeps such a card in no zone."""

    def ids(cards):
        return [card["id"] for card in cards]

    def character(card):
        values = (card["values"][name] for name in ("hp", "power", "attacked", "locked", "climbed"))
        return card["id"], *values, ids(cards_in(card.get("zones", ())))

    table = {"turn": view["values"]["turn"], "active": view["active"], "hanged": view["values"]["hanged_rank"]}
    for number, seat in enumerate(view["seats"]):
        table["open", number] = set(seat["values"]["open_ranks"])
    for zone in view["zones"]:
        name, cards = zone["zone"], zone["cards"]
        if name in ("deck", "discard"):
            table[name, None] = set(ids(cards))
        elif name != "in_use":
            table[name, zone["seat"]] = list(map(character, cards)) if name == "characters" else ids(cards)
    return table


def liking(score):
    """Steers to the moves that score highest."""

    def steer(match, moves):
        scores = [score(match, *move) for move in moves]
        best = max(scores)
        return match.rng.choice([move for move, mark in zip(moves, scores, strict=True) if mark == best])

    return steer


@liking
def eager(match, name, *_):
    return name not in ("pass", "end_turn", "end_placement")


@liking
def climbing(match, name, card=None, other=None):
    if name == "promote":
        return 2 + other.climbed
    return name == "end_placement" or (name == "summon" and card.rank == "E")


@liking
def collecting(match, name, card=None, other=None):
    me = match.seats[match.to_act]
    if name not in ("summon", "attach", "set"):
        return name in ("pass", "end_turn", "end_placement")
    has = {c.series for c in me.chars} | {u.kind for c in me.chars for u in c.under}
    return 2 * (
        (card.series or card.kind) in {"knight", "mage", "godspeed", "equipment", "trap", "wheel", "hammer"} - has
    )


@liking
def pairing(match, name, card=None, other=None):
    return card.rank in ("W", "M") if name == "summon" else match.rng.random() - 0.01


@liking
def one_sided(match, name, *_):
    return match.rng.random() - (match.to_act == 1 and name == "summon")


uniform = plain_kn.uniform
NO_WINS = {f"win_{name}": False for name in plain_kn.WINS}

# How many games, how they are steered, and their options.
SERIES = {
    "defaults": (40, uniform, {}),
    "eager": (20, eager, {"captives_to_win": 3}),
    "quick": (60, uniform, {"captives_to_win": 2, "turn_draw": 3, "die_sides": 20, "counter_bonus": 4}),
    "own_field_spared": (
        25,
        eager,
        {"bombard_hits_own": False, "pressure_hits_own": False, "star_replaces": False, "opening_draw": 20},
    ),
    "no_dice": (30, eager, {"die_sides": 1, "counter_bonus": 0, "placement_limit": 2, "turn_limit": 10}),
    "whole_hand_back": (40, uniform, {"opening_draw": 2, "opening_put_back": 5, "turn_draw": 6, "turn_limit": 8}),
    "nothing_placed": (10, uniform, {"placement_limit": 0, "opening_draw": 0, "turn_draw": 0, "turn_limit": 3}),
    "thin_deck": (10, eager, {**NO_WINS, "opening_draw": 30, "turn_draw": 12, "turn_limit": 16}),
    "no_wins": (4, uniform, {**NO_WINS, "turn_limit": 90}),
    "rkb": (70, uniform, {"rkb_hp": 14, "opening_put_back": 0}),
    "rm": (50, climbing, {"opening_draw": 45, "placement_limit": 6, "win_rkb": False, "turn_limit": 4}),
    "fkl": (50, collecting, {"opening_draw": 50, "opening_put_back": 1, "turn_draw": 9, "turn_limit": 5}),
    "sss": (50, pairing, {"opening_draw": 40, "turn_limit": 4}),
    "sao": (41, one_sided, {"opening_draw": 20, "opening_put_back": 1, "turn_draw": 79, "turn_limit": 4}),
}


@functools.cache
def played(series):
    games, steer, options = SERIES[series]
    reasons, moves = Counter(), Counter()
    for number in range(games):
        match = Lockstep(kn(**options), options, f"{series} {number}", steer)
        try:
            reasons[match.run()] += 1
        except AssertionError as error:
            error.add_note(f"In game {number} of `{series}`, after {match.moves.total()} moves: {match.pending}")
            raise
        moves += match.moves
    return reasons, moves


@pytest.mark.slow_except("eager", "nothing_placed")
@pytest.mark.parametrize("series", SERIES)
def test_the_same_moves_are_legal_and_the_table_is_the_same_after_every_move(series):
    reasons, _ = played(series)
    assert reasons.total() == SERIES[series][0]


@pytest.mark.slow
def test_five_hundred_games_reach_every_ending_five_times_and_make_every_move():
    reasons = sum((played(series)[0] for series in SERIES), Counter())
    moves = sum((played(series)[1] for series in SERIES), Counter())
    assert reasons.total() >= 500
    assert {reason for reason, games in reasons.items() if games >= 5} == {*plain_kn.WINS, "turn_limit"}
    assert {name for name, times in moves.items() if times >= 50} == {move["name"] for move in kn().describe()["moves"]}


def test_the_games_vary_every_option():
    varied = {name for *_, options in SERIES.values() for name in options if options[name] != plain_kn.OPTIONS[name]}
    assert varied == set(plain_kn.OPTIONS)


@pytest.mark.slow
@pytest.mark.parametrize(
    "mistake",
    [
        "replace def bonus(c: Character, enemy: Character) = 0",
        "remove require attach.twin_rank",
        "change card squire: hp 6",
    ],
)
def test_a_planted_mistake_in_the_rules_is_noticed(tmp_path, mistake):
    (tmp_path / "mistake.rules").write_text(f"extends kn_beta46\n{mistake}\n")
    game = referee.load(tmp_path / "mistake.rules")
    with pytest.raises(AssertionError):
        for seed in range(20):
            Lockstep(game, {}, seed, eager).run()
