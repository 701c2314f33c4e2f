"""`State.information_key` is equal exactly where a seat has been told, shown and offered the same."""

import json
import pickle
import subprocess
import sys
from collections import defaultdict
from random import Random

import pytest

from referee import ALL_SEEING, UsageError
from referee.game import Source, compile_sources
from tests.bots.small_games import BASKET, written
from tests.game.plays import BUNDLES, CURIOS, GAMES, game_named, moments, short
from tests.random_games.author import random_game
from tests.random_games.ways import legal

# Only the list of moves tells the seat anything of the die, and it has moved on from that list by the end.
TELLING_MOVES = """
seats 1
private var die = 0
decision turn
move say_it(n in [0, die]) in turn
decision rest
move wait in rest
rule main:
    die = random([1, 2, 3])
    ask 0: turn
    ask 0: rest
"""

# Seat 1 cannot place the card, so it is not shown the effect that says which it is.
UNSEEN_EFFECT = """
seats 2
kind Toy:
    has size: Int
card top: Toy, size 1
card kite: Toy, size 2
zone deck: shuffled
zone Seat.hand: private, in play
start in deck
def weight(card: Toy) = 1
decision turn
move wait in turn
rule main:
    deal 1 from deck to seats[0].hand
    let held = seats[0].hand[0]
    adjust weight(held) by 1 as "Swollen from {held.size}"
    ask 1: turn
"""

# Seat 1 saw the tag, but no view shows it once its box has been shuffled away.
OUT_OF_VIEW = """
seats 2
kind Box
kind Tag
card box: Box
card tag: Tag
var Tag.mark = 0
zone shelf: public
zone deck: shuffled
zone Box.inside: public
start in shelf
decision turn
move wait in turn
rule main:
    let held = first(c for c: Tag in shelf)
    let host = first(c for c: Box in shelf)
    put held in host.inside
    put host in deck
    held.mark = random([1, 2])
    ask 1: turn
"""


def generated(seed):
    files, options = random_game(seed)
    return compile_sources([Source(name, text) for name, text in files.items()], options)


def neighbours(game, seed, runs, moves):
    """Games that each differ from the first in one draw or move. Gives each seat's key and experience at each move."""
    length = 1
    for run in range(runs):
        rng, made, odd = Random(seed), [], Random(run).randrange(length) if run else None

        def choose(count, rng=rng, made=made, odd=odd):
            made.append((int(rng.random() * count) + (len(made) == odd)) % count)
            return made[-1]

        state, sights = game.start(chance=lambda _, outcomes, choose=choose: choose(len(outcomes))), defaultdict(list)
        for _ in range(moves):
            for seat in range(game.seats):
                view = state.view(seat).data
                if "picked" not in view and len(sights[seat]) == state.decisions:
                    sights[seat].append([view, state.decision(seat)])
                told = json.dumps([state.history(seat), sights[seat]])
                yield seat, state.information_key(seat), told, tuple(made)
            if state.result or not (listed := legal(state, state.to_act[0])):
                break
            state.apply(state.to_act[0], listed[choose(len(listed))])
        length = max(length, len(made))


def count_merged(game, seed, runs=8, moves=6):
    """Asserts that keys and experiences pair off. Gives how many keys stand for more than one course of the game."""
    told_by_key, key_by_told, courses = {}, {}, defaultdict(set)
    for seat, key, told, course in neighbours(game, seed, runs, moves):
        assert told_by_key.setdefault((seat, key), told) == told
        assert key_by_told.setdefault((seat, told), key) == key
        courses[seat, key].add(course)
    return sum(len(found) > 1 for found in courses.values())


@pytest.mark.slow_except("leduc", "curios")
@pytest.mark.parametrize("name", ["leduc_poker", "hanabi", "kn_beta46", "house/ambush", CURIOS, BUNDLES], ids=short)
def test_keys_are_equal_exactly_where_the_seat_has_seen_the_same(name):
    assert count_merged(game_named(name), 1, runs=12)


@pytest.mark.slow
def test_so_they_are_in_generated_games():
    assert sum(count_merged(generated(seed), seed) for seed in range(12)) > 25


@pytest.mark.slow_except("poker", "curios")
@pytest.mark.parametrize("name", [name for name in GAMES if not name.startswith("house/")], ids=short)
def test_a_key_is_the_same_however_late_it_is_asked_for_and_in_every_copy_and_sample(name):
    game = game_named(name)
    states = zip(moments(game, 3, most=16), moments(game, 3, most=16, watch=True), strict=True)
    for number, (state, other) in enumerate(states):
        seat = number % game.seats
        key = state.information_key(seat)
        if number % 5 == 3:
            copies = other.clone(), pickle.loads(pickle.dumps(state)), state.resample(seat, number)
            assert [copy.information_key(seat) for copy in copies] == [key] * 3


def test_a_sample_that_plays_on_has_the_key_of_its_own_history():
    state = game_named("leduc_poker").start(1)
    for seed in range(10):
        early, late = state.resample(0, seed), state.resample(0, seed)
        early.information_key(1)
        for sample in (early, late):
            sample.playout(Random(seed))
        assert early.information_key(1) == late.information_key(1)


def test_a_seat_recalls_the_moves_that_it_was_offered_and_so_do_its_samples():
    keys = set()
    for seed in range(12):
        state = written(TELLING_MOVES).start(seed)
        state.submit(0, "say_it", [0])
        keys.add(key := state.information_key(0))
        assert state.resample(0, seed + 1).information_key(0) == key
    assert len(keys) == 3


def test_an_effect_on_an_unseen_card_is_in_neither_a_key_nor_a_sample():
    states = [written(UNSEEN_EFFECT).start(seed) for seed in range(8)]
    assert [len({state.information_key(seat) for state in states}) for seat in (0, 1)] == [2, 1]
    assert len({states[0].resample(1, seed).information_key(0) for seed in range(12)}) == 2


def test_nor_are_the_values_of_a_card_that_has_gone_out_of_view():
    states = [written(OUT_OF_VIEW).start(seed) for seed in range(8)]
    assert [len({state.view(seat).to_json() for state in states}) for seat in (1, ALL_SEEING)] == [1, 2]
    assert len({state.information_key(1) for state in states}) == 1


def test_a_seat_recalls_its_picks_so_far():
    keys = set()
    for index in range(3):
        state = written(BASKET).start(1)
        state.apply(0, state.legal_moves(0)[1])
        keys.add(state.information_key(0))
        state.apply(0, state.legal_moves(0)[index])
        keys.add(state.information_key(0))
    assert len(keys) == 4


def test_a_game_that_is_cut_short_or_left_has_a_key_of_its_own():
    def chance(kind, outcomes):
        if len(outcomes) == 4:
            raise KeyError
        return 0

    state = game_named("leduc_poker").start(chance=chance)
    state.submit(0, "call")
    left, before = state.clone(), state.information_key(0)
    left.drop_out(1)
    with pytest.raises(KeyError):
        state.submit(1, "call")
    assert len({before, left.information_key(0), state.information_key(0)}) == 3


@pytest.mark.slow
def test_a_key_is_the_same_in_another_process():
    make = "s = referee.load('kn_beta46').start(1); s.playout(random.Random(1), 60); print(s.information_key(0))"
    command = [sys.executable, "-c", f"import random, referee; {make}"]
    state = game_named("kn_beta46").start(1)
    state.playout(Random(1), 60)
    assert subprocess.check_output(command, text=True).strip() == str(state.information_key(0))


@pytest.mark.parametrize("seat", [2, None, ALL_SEEING, "0"])
def test_only_a_seat_has_a_key(seat):
    with pytest.raises(UsageError, match="no seat"):
        game_named("kuhn_poker").start(1).information_key(seat)
