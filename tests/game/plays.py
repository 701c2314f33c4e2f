"""Seeded random play of any game, and the ways in which tests compare states."""

import functools
import hashlib
import json
import os
import random
from pathlib import Path

import referee
from referee.game import ALL_SEEING, bundled_names

# It has what the bundled games have little of: peeks, cards laid face down, secrets, and picks with requirements.
CURIOS = str(Path(__file__).with_name("curios.rules"))
BUNDLES = str(Path(__file__).with_name("bundles.rules"))
GAMES = (*bundled_names(), CURIOS, BUNDLES)
# More seeds make a longer hunt for faults: REFEREE_TEST_SEEDS=50 pytest tests/game
SEEDS = int(os.environ.get("REFEREE_TEST_SEEDS", "1"))


def short(name):
    return Path(name).stem


@functools.cache
def game_named(name):
    return referee.load(name)


def viewers(state):
    return (*range(state.game.seats), None, ALL_SEEING)


def step(state, rng):
    """A random seat among those to act, and a random move of its."""
    seat = rng.choice(state.to_act)
    return seat, rng.choice(state.legal_moves(seat))


def moments(game, seed, *, most=2000, **start):
    """The one state of a random game: at the start, and again after each move or pick."""
    state, rng = game.start(seed, **start), random.Random(seed)
    yield state
    for _ in range(most):
        if state.result is not None:
            break
        state.apply(*step(state, rng))
        yield state


def landmarks(game, seed, each=1):
    """Copies of up to three moments of a random game for each kind of decision that it has, with picks and without."""
    return [state.clone() for states in _landmarks(game, seed) for state in states[:each]]


@functools.cache
def _landmarks(game, seed):
    found = {}
    for state in moments(game, seed):
        if state.result is None:
            moves = state.legal_moves(state.to_act[0])
            kind = state.view(None).data["decision"], moves[0].name == "pick", len(state.to_act)
            found.setdefault(kind, []).append(state.clone())
    rng = random.Random(seed)
    return [rng.sample(states, min(3, len(states))) for states in found.values()]


def look(state, seats=None):
    """What these viewers, or all, can see and do."""
    seats = viewers(state) if seats is None else seats
    moves = [[str(move) for move in state.legal_moves(seat)] for seat in seats if seat in state.to_act]
    return [[state.view(seat).to_json() for seat in seats], moves, state.decisions]


def cards_in(zones):
    """Every card of a view's zones, with those that lie under others."""
    for zone in zones:
        for card in zone["cards"]:
            yield card
            yield from cards_in(card.get("zones", ()))


def told(state, seats):
    """The events since the last call, for each of these viewers."""
    events = state.take_events()
    return [[seen for event in events if (seen := event.seen_by(seat))] for seat in seats]


def digest(game, seed):
    """A hash of a random game: all chance, what the first seat and the all-seeing viewer were told, and its end."""
    running = hashlib.sha256()
    for state in moments(game, seed, most=100, watch=True):
        running.update(json.dumps([state.take_chance(), told(state, (0, ALL_SEEING))]).encode())
    running.update(json.dumps([look(state), look(state.resample(0, seed))]).encode())
    return running.hexdigest()


if __name__ == "__main__":
    print(json.dumps({name: digest(game_named(name), 1) for name in GAMES}))
