"""Plays one game in every way that a program can, and compares all that can be observed."""

import hashlib
import io
import json
import pickle
from contextlib import suppress
from random import Random
from typing import NamedTuple

from referee import ALL_SEEING, Game, IllegalMove, UsageError
from referee.compiler.build import build
from referee.compiler.link.files import closed_set
from referee.game import Source
from tests.random_games.author import random_game
from tests.random_games.lockstep import Difference, in_lockstep

# How many moves are looked at closely, and how many decisions a playout has.
MOVES = 14
PLAYOUT = 40


class Played(NamedTuple):
    """`digest` is of all that was observed. `reason` is why the longest run ended, if it did."""

    digest: str
    decisions: int
    reason: str | None


def compiled_both_ways(files, options):
    """The game optimised and unoptimised. Nothing else here goes beyond the public library."""
    parsed = closed_set([Source(name, text) for name, text in files.items()])
    return [Game(build(parsed, options, optimise=on)) for on in (True, False)]


def agree(way, expected, found, path=""):
    """Raise a Difference that names the first place where the two differ."""
    if expected == found:
        return
    if isinstance(expected, dict) and isinstance(found, dict) and expected.keys() == found.keys():
        for key in expected:
            agree(way, expected[key], found[key], f"{path}.{key}")
    if isinstance(expected, list) and isinstance(found, list):
        for index, pair in enumerate(zip(expected, found, strict=False)):
            agree(way, *pair, f"{path}[{index}]")
    raise Difference(f"{way}, at {path}:\n  expected {expected!r:.600}\n  found    {found!r:.600}")


def glance(state):
    """What can be seen without asking who knows what."""
    return {"result": state.result, "to_act": state.to_act, "decisions": state.decisions}


def look(state, viewer):
    seen = glance(state) | {"views": [state.view(one).data for one in (viewer, ALL_SEEING)]}
    seen["moves"] = [[str(move) for move in legal(state, seat)] for seat in state.to_act]
    return seen | {"estimate": state.estimate(0)}


def told(state):
    viewers = (*range(state.game.seats), None, ALL_SEEING)
    events = [[event.seen_by(viewer) for viewer in viewers] for event in state.take_events()]
    return {"events": events, "chance": state.take_chance()}


def legal(state, seat):
    """No moves, if the requirements on a choice of several things cannot be worked out."""
    try:
        return state.legal_moves(seat)
    except UsageError:
        return ()


def guess(state, moves, rng):
    """A move for the seat to act that is often refused."""
    seat, move = state.to_act[0], rng.choice(moves)
    cards = [card["handle"] for zone in state.view(seat).data["zones"] for card in zone["cards"]] or [1]
    others = {"Int": [0, 1, 2], "Seat": [0, 1], "Suit": ["red", "blue"], "Name": ["opal", "mask"], "Zone": [("pile",)]}

    def argument(of):
        if of[0] == "[":
            return [argument(of[1:-1]) for _ in range(2)]
        return rng.choice(others.get(of.split()[0], cards))

    return seat, move["name"], [argument(param["type"]) for param in move["params"]]


def answer(state, seat, name, args):
    try:
        return state.clone().submit(seat, name, args)
    except IllegalMove as refusal:
        return refusal.code, refusal.message, refusal.requirement


def pickled(state):
    """The state after a round trip. Its game stays behind, as compiling that again would be dear."""
    stream = io.BytesIO()
    pickler = pickle.Pickler(stream)
    pickler.persistent_id = lambda value: "game" if value is state.game else None
    pickler.dump(state)
    unpickler = pickle.Unpickler(io.BytesIO(stream.getvalue()))
    unpickler.persistent_load = lambda _: state.game
    return unpickler.load()


def cloned(state):
    """A clone, whose original then goes its own way."""
    twin = state.clone()
    with suppress(UsageError):
        state.playout(Random(0), 1)
    return twin


def side_by_side(quick, plain, seed):
    """Every way follows the optimised, watched game move by move. Yields what that one shows."""
    rng, description = Random(seed), quick.describe()
    agree("unoptimised", description, plain.describe(), "describe()")
    watched, unoptimised = quick.start(seed, watch=True), plain.start(seed, watch=True)
    unwatched = {way: quick.start(seed) for way in ("unwatched", "first looked at late", "cloned and pickled")}
    # The move at which each is first looked at.
    first = dict(zip(unwatched, (0, rng.randint(1, MOVES), rng.randrange(MOVES)), strict=True))
    unread = []
    for number in range(MOVES + 1):
        viewer, at = rng.choice([*range(quick.seats), None]), f"move {number}"
        seen, heard = look(watched, viewer), told(watched)
        agree("unoptimised", seen | heard, look(unoptimised, viewer) | told(unoptimised), at)
        last = number == MOVES or not all(seen["moves"] or [()])
        for way, state in unwatched.items():
            if number < first[way] and not last:
                agree(way, glance(watched), glance(state), at)
                unread.append((way, seen["moves"], [legal(state, seat) for seat in state.to_act], at))
                continue
            if way == "cloned and pickled":
                unwatched[way] = state = rng.choice([cloned, cloned, pickled])(state)
            agree(way, seen, look(state, viewer), at)
        yield seen, heard
        if last:
            break
        if quick.engine.layout.dropping and rng.random() < 0.15:
            seat = rng.choice([seat for seat in range(quick.seats) if seat not in watched.out])
            for state in (watched, unoptimised, *unwatched.values()):
                state.drop_out(seat)
            continue
        decision = seen["views"][0]["decision"]
        offered = next(one["moves"] for one in description["decisions"] if one["name"] == decision)
        attempt = guess(watched, [move for move in description["moves"] if move["name"] in offered], rng)
        asked = [watched.decision(attempt[0]), answer(watched, *attempt)]
        agree(
            "unoptimised", asked, [unoptimised.decision(attempt[0]), answer(unoptimised, *attempt)], f"{at} {attempt}"
        )
        yield asked
        turn = rng.randrange(len(watched.to_act))
        seat, index = watched.to_act[turn], rng.randrange(len(seen["moves"][turn]))
        for state in (watched, unoptimised, *unwatched.values()):
            state.apply(seat, state.legal_moves(seat)[index])
    for way, expected, lists, at in unread:
        agree(way, expected, [[str(move) for move in moves] for moves in lists], f"{at}, read at the end")
    history = watched.history(viewer)
    way = rng.choice([*unwatched])
    agree(way, history, unwatched[way].history(viewer), "history")
    yield history


def playouts(quick, plain, seed):
    """`playout` against the same random moves made one by one. Gives the state that it leads to."""
    stepped, rng = quick.start(seed), Random(seed)
    while stepped.result is None and stepped.decisions < PLAYOUT and (moves := legal(stepped, stepped.to_act[0])):
        stepped.apply(stepped.to_act[0], moves[int(rng.random() * len(moves))])
    expected = look(stepped, 0)
    for way, game in (("playout", quick), ("unoptimised playout", plain)):
        state = game.start(seed)
        state.playout(Random(seed), stepped.decisions)
        agree(way, expected, look(state, 0), "the end")
    return expected


def on_both_engines(seed, most):
    """Gives how many moves of this seed's game were compared."""
    files, options = random_game(seed)
    return in_lockstep(Game(build(closed_set([Source(*file) for file in files.items()]), options)), seed + 2, most)


def compare(seed):
    """Raises a Difference if any two ways of running this seed's game differ."""
    quick, plain = compiled_both_ways(*random_game(seed))
    observed = [*side_by_side(quick, plain, seed), end := playouts(quick, plain, seed + 1)]
    in_lockstep(quick, seed + 2, PLAYOUT)
    digest = hashlib.sha256(json.dumps(observed, sort_keys=True, default=str).encode()).hexdigest()[:16]
    return Played(digest, end["decisions"], end["result"] and end["result"].reason)
