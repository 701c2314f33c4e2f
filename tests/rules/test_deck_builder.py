"""`deck_builder` against pyminion: the same questions, cards on offer, tables and winners, with the same draws.

pyminion 0.4.0 departs from Dominion's rules in the ways that the tests at the end show. In each, ours is the
published rule, and has a scenario in rules/deck_builder.test.rules. The lockstep goes round them, or stops there.
"""

import functools
import logging
from collections import Counter
from unittest.mock import Mock, patch

import pytest

import referee
from referee.game import ALL_SEEING

# Importing pyminion turns up the root logger, for every other test too.
with patch.object(logging.root, "setLevel"), patch.object(logging.root, "addHandler"):
    pytest.importorskip("pyminion")

from pyminion.expansions import base
from pyminion.game import Game
from pyminion.player import Player

from tests.rules.deck_builder_oracle import OURS, Record, ours

GAMES = 60


@functools.cache
def game_for(seats):
    return referee.load("deck_builder", {"players": seats})


class Lockstep:
    """Plays a record again in our engine, and compares at each question."""

    def __init__(self, record):
        self.record, self.kingdom = record, ours(record.kingdom)
        self.played = Counter()
        self.state = game_for(len(record.players)).start(chance=self.chance)

    def chance(self, kind, outcomes):
        wanted = self.kingdom.pop() if kind == "random" else self.record.draws.popleft()
        return [outcome.partition("#")[0] for outcome in outcomes].index(wanted)

    def table(self):
        view = self.state.view(ALL_SEEING).data
        zones = {(one["zone"], one.get("seat")): Counter(c["name"] for c in one["cards"]) for one in view["zones"]}
        return zones | view["values"]

    def expect(self, table):
        found = self.table()
        assert {key: found[key] for key in table} == table

    def step(self):
        (seat,) = self.state.to_act
        decision = self.state.decision(seat)
        moves, choice = decision["moves"], decision["moves"][0].get("choice")
        cards = choice["candidates"] if choice else [card for move in moves for card in move["args"].values()]
        offered = [card["name"] for card in cards]
        if not offered or (decision["name"] == "return_seen" and len(offered) == 1):
            # We always ask, so that being asked gives nothing away. pyminion asks only where there is a choice.
            self.state.submit_index(seat, 0, range(len(offered)))
        elif decision["name"] == "hand_over":
            self.state.submit_index(seat, offered.index("shilling") if "shilling" in offered else 0)
        else:
            question = self.record.questions.popleft()
            assert (seat, decision["name"], set(offered)) == (question.seat, question.decision, question.offered)
            self.expect(question.table or {})
            if decision["name"] == "acting":
                self.played.update(question.answer)
            if choice:
                assert (choice["min"], choice["max"]) == question.sizes
                self.state.submit_index(seat, 0, places(question.answer, offered))
            else:
                self.state.submit_index(seat, offered.index(*question.answer) if question.answer else len(moves) - 1)

    def run(self):
        record = self.record
        if record.diverged:
            while len(record.questions) > 1:
                self.step()
            return
        while self.state.result is None:
            self.step()
        assert not record.questions and not record.draws
        self.expect(record.table())
        winners = sorted(player.seat for player in record.game.get_winners())
        assert self.state.result.reason == "points"
        assert list(self.state.result.winners) == ([] if len(winners) == len(record.players) else winners)


def places(names, among):
    left = list(enumerate(among))
    return [left.pop([name for _, name in left].index(wanted))[0] for wanted in names]


def test_one_game_is_pyminions():
    record = Record(0, 2)
    Lockstep(record).run()
    assert record.diverged is None


@pytest.mark.slow
def test_every_card_plays_as_in_pyminion():
    played, finished = Counter(), 0
    for seed in range(GAMES):
        both = Lockstep(Record(seed, 2 + seed % 3))
        both.run()
        played += both.played
        finished += both.record.diverged is None
    assert finished >= 0.75 * GAMES
    assert {name for name, times in played.items() if times >= 20} == set(ours(base.base_set)) - {"allotments"}


def test_the_cards_have_pyminions_prices():
    cards = [*base.base_set, base.copper, base.silver, base.gold, base.estate, base.duchy, base.province, base.curse]
    prices = {OURS[card.name]: card.get_cost(None, Mock(card_cost_reduction=0)) for card in cards}
    assert prices == {card["name"]: card["attributes"]["cost"] for card in game_for(2).describe()["cards"]}


# Where pyminion is wrong. If one of these fails, it has been mended, and the lockstep can stop going round it.


def table_in_pyminion(seats=2, kingdom=()):
    players = [Player(Mock(), player_id=str(seat)) for seat in range(seats)]
    game = Game(players, [base.base_set], list(kingdom), random_order=False, log_stdout=False)
    game.start()
    for player in players:
        player.reset()
    return game, *players


def test_pyminion_has_ten_gardens_where_a_pile_of_victory_cards_has_eight_or_twelve():
    game, *_ = table_in_pyminion(kingdom=[base.gardens])
    assert game.supply.pile_length("Gardens") == 10


def test_pyminion_attacks_from_the_first_seat_and_not_from_the_attackers_left():
    game, first, attacker, left = table_in_pyminion(3)
    game.supply.get_pile("Curse").cards = [base.curse]
    base.witch.play(attacker, game, generic_play=False)
    assert (first.get_victory_points(), left.get_victory_points()) == (-1, 0)


def test_pyminion_asks_for_a_moat_after_the_attack_has_begun_and_not_before():
    game, me, _, last = table_in_pyminion(3)
    last.hand.cards, curses = [base.moat], []
    last.decider.binary_decision = lambda **_: bool(curses.append(game.supply.pile_length("Curse")))
    base.witch.play(me, game, generic_play=False)
    assert curses == [20 - 1]


def test_pyminion_pays_once_for_a_merchant_that_was_played_twice_and_does_not_let_a_throne_room_be_declined():
    game, me, _ = table_in_pyminion()
    me.hand.cards = [base.merchant, base.silver]
    me.decider.multi_play_decision.return_value = base.merchant
    base.throne_room.play(me, game, generic_play=False)
    me.play(base.silver, game)
    assert me.state.money == 2 + 1
    assert me.decider.multi_play_decision.call_args.kwargs["required"]


def test_pyminion_loses_what_a_library_set_aside_when_the_cards_run_out():
    game, me, _ = table_in_pyminion()
    me.deck.cards = [base.smithy]
    me.decider.binary_decision.return_value = True
    base.library.play(me, game, generic_play=False)
    assert me.get_all_cards() == []


def test_pyminion_does_not_let_a_bandits_victim_choose():
    game, me, victim = table_in_pyminion()
    victim.deck.cards = [base.gold, base.silver]
    base.bandit.play(me, game, generic_play=False)
    assert game.trash.cards == [base.silver] and not victim.decider.mock_calls


def test_pyminion_fails_where_there_is_nothing_to_choose_and_a_card_should_do_what_it_can():
    game, me, _ = table_in_pyminion()
    me.decider.trash_decision.return_value = []
    with pytest.raises(AssertionError):
        base.remodel.play(me, game, generic_play=False)
