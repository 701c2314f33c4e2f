"""The four classic games against OpenSpiel's: the same chance, legal moves and payoffs at every step."""

import random
from fractions import Fraction

import pytest

import referee

pyspiel = pytest.importorskip("pyspiel")

RANKS = ["two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "jack", "queen", "king", "ace"]
# Our names for OpenSpiel's actions, by their numbers.
KUHN_CARDS = ["jack", "queen", "king"]
LEDUC_CARDS = [f"{rank}_of_{suit}" for rank in KUHN_CARDS for suit in ("hearts", "spades")]
LEDUC_MOVES = ["fold", "call", "raise"]
GOOFSPIEL_CARDS = ["ace", *RANKS[:-1]]
HEARTS_CARDS = [f"{rank}_of_{suit}" for rank in RANKS for suit in ("clubs", "diamonds", "hearts", "spades")]
HEARTS_DIRECTIONS = ["hold", "left", "across", "right"]


class Lockstep:
    """One game in both engines. OpenSpiel moves first, so it is at the chance node when our callback is asked."""

    def __init__(self, ours, theirs, cards, seed):
        self.rng, self.cards = random.Random(seed), cards
        self.theirs = theirs.new_initial_state()
        self.ours = ours.start(chance=self.chance)

    def chance(self, kind, outcomes):
        names = [outcome.partition("#")[0] for outcome in outcomes]
        if self.theirs.is_terminal():
            # OpenSpiel plays the last round of Goofspiel by itself.
            assert len(names) == 1
            return 0
        labels = HEARTS_DIRECTIONS if kind == "random" else self.cards
        chances = {labels[action]: chance for action, chance in self.theirs.chance_outcomes()}
        assert chances == pytest.approx({name: names.count(name) / len(names) for name in names})
        index = self.rng.randrange(len(names))
        self.theirs.apply_action(labels.index(names[index]))
        return index

    def pick(self, seat, labels):
        """A random action, and our move for it, once the two engines agree on what is legal."""
        assert seat in self.ours.to_act
        listed = self.ours.legal_moves(seat)
        moves = {move.args[0].name if move.args else move.name: move for move in listed}
        actions = self.theirs.legal_actions(seat)
        assert len(listed) == len(moves)
        assert sorted(moves) == sorted(labels[action] for action in actions)
        action = self.rng.choice(actions)
        return action, moves[labels[action]]

    def step(self, labels):
        seat = self.theirs.current_player()
        assert self.ours.to_act[0] == seat
        action, move = self.pick(seat, labels)
        self.theirs.apply_action(action)
        self.ours.apply(seat, move)

    def payoffs(self):
        assert self.ours.result.fault is None
        assert list(self.ours.result.payoffs) == self.theirs.returns()
        return self.ours.result.payoffs


def test_kuhn_poker_is_open_spiels():
    games, seen = (referee.load("kuhn_poker"), pyspiel.load_game("kuhn_poker")), set()
    for seed in range(400):
        both = Lockstep(*games, KUHN_CARDS, seed)
        while not both.theirs.is_terminal():
            both.step(["fold", "call"] if 1 in both.theirs.history()[2:] else ["check", "bet"])
        both.payoffs()
        seen.add(tuple(both.theirs.history()))
    assert len(seen) == 30


def test_leduc_poker_is_open_spiels():
    games, seen = (referee.load("leduc_poker"), pyspiel.load_game("leduc_poker")), set()
    for seed in range(600):
        both = Lockstep(*games, LEDUC_CARDS, seed)
        while not both.theirs.is_terminal():
            both.step(LEDUC_MOVES)
        seen.add(abs(both.payoffs()[0]))
    assert seen == {0, 1, 3, 5, 7, 9, 11, 13}


@pytest.mark.slow_except("4")
@pytest.mark.parametrize("size", [4, 13])
def test_goofspiel_is_open_spiels(size):
    games = referee.load("goofspiel", {"suit_size": size}), pyspiel.load_game("goofspiel", {"num_cards": size})
    seen = set()
    for seed in range(60):
        both = Lockstep(*games, GOOFSPIEL_CARDS, seed)
        while not both.theirs.is_terminal():
            assert both.theirs.is_simultaneous_node() and both.ours.to_act == (0, 1)
            actions, moves = zip(*(both.pick(seat, GOOFSPIEL_CARDS) for seat in (0, 1)), strict=True)
            both.theirs.apply_actions(list(actions))
            for seat in both.rng.sample((0, 1), 2):
                both.ours.apply(seat, moves[seat])
        for seat in (0, 1):
            (last,) = both.ours.legal_moves(seat)
            both.ours.apply(seat, last)
        seen.add(both.payoffs())
        scores = " ".join(str(seat["values"]["score"]) for seat in both.ours.view(None).data["seats"])
        assert f"Points: {scores} " in str(both.theirs)
    assert seen >= {(1, -1), (-1, 1)}


@pytest.mark.slow
def test_hearts_is_open_spiels():
    games, moon_shots = (referee.load("hearts"), pyspiel.load_game("hearts")), 0
    for seed in range(120):
        both = Lockstep(*games, HEARTS_CARDS, seed)
        while not both.theirs.is_terminal():
            # OpenSpiel passes card by card and seat by seat, which is one way to make our simultaneous picks.
            both.step(HEARTS_CARDS)
        moon_shots += sorted(both.payoffs()) == [0, 0, 0, 26]
    assert moon_shots


class Undecided(Exception):
    """The path has run out, at a node with this many branches."""


def histories(game):
    """Each state of the whole tree at which a seat decides or the game is over, and its chance in uniform play."""
    pending = [((), Fraction(1))]
    while pending:
        path, chance = pending.pop()
        steps = iter(path)

        def branch(count, steps=steps):
            if (index := next(steps, None)) is None:
                raise Undecided(count)
            return index

        try:
            state = game.start(chance=lambda _, outcomes: branch(len(outcomes)))
            while state.result is None:
                moves = state.legal_moves(state.to_act[0])
                if (index := next(steps, None)) is None:
                    yield state, chance
                    raise Undecided(len(moves))
                state.apply(state.to_act[0], moves[index])
            yield state, chance
        except Undecided as undecided:
            (count,) = undecided.args
            pending += [((*path, index), chance / count) for index in range(count)]


@pytest.mark.slow_except("kuhn")
@pytest.mark.parametrize(
    ("name", "terminals", "information_sets", "mean"),
    [("kuhn_poker", 30, 12, Fraction(1, 8)), ("leduc_poker", 5520, 936, Fraction(-5, 64))],
)
def test_the_whole_tree_has_the_known_figures(name, terminals, information_sets, mean):
    ends, known = [], {}
    for state, chance in histories(referee.load(name)):
        if state.result:
            ends.append((chance, state.result.payoffs[0]))
            continue
        seat = state.to_act[0]
        sight = state.view(seat).to_json(), list(state.legal_moves(seat))
        assert known.setdefault((seat, repr(state.history(seat))), sight) == sight
    assert (len(ends), len(known)) == (terminals, information_sets)
    assert sum(chance for chance, _ in ends) == 1
    assert sum(chance * payoff for chance, payoff in ends) == mean
