"""A built-in bot at a server's table. It thinks here, in states that the server resamples from what its seat knows."""

import random
from collections.abc import Collection
from typing import Any

from referee.bots import make_bot, play_decision
from referee.game import Game, compile_sources, complete_upload
from referee.game.snapshot import restore
from referee.v1.referee_pb2 import DescribeGameRequest
from referee_client import Card, CardName, Move, Result, Seat, SeatNumber, ServerError, Turn, ZoneName

# Without a state to try them in, random picks may break a rule on the list as a whole.
_BLIND_TRIES = 1000


def play_built_in(seat: Seat, spec: str, seed: int, game: Game | None = None, after: Collection[int] = ()) -> Result:
    """Play to the end. Only `random` can do without a match that allows search.

    In a simultaneous decision it lets the seats in `after` go first, so that a seeded match does not turn on which
    thread is quicker. The seat must then have an `on_events`, or it would not hear that they have decided.
    """
    bot, dice = make_bot(spec, seed), random.Random(seed)
    rules = (game or game_of(seat)) if seat.match.search else None

    def decide(turn: Turn) -> Move:
        while after and seat.result is None and (view := seat.view) and any(other in view.to_act for other in after):
            seat.listen()
        plain = not any(move.choice for move in turn.moves)
        if rules is not None and turn.refusal is None and not (plain and (spec == "random" or len(turn.moves) == 1)):
            try:
                world = turn.search.resample(dice.getrandbits(64), with_state=True)
            except ServerError as error:
                # The match has just ended, or no state was found that fits.
                if error.status != "FAILED_PRECONDITION":
                    raise
            else:
                state = restore(rules, world.state)
                if turn.seat in state.to_act:
                    name, args = play_decision(bot, state, turn.seat)
                    return Move(name, {param: _value(item) for param, item in args.items()})
        return dice.choice(turn.moves).at_random(dice)

    return seat.play(decide, retries=_BLIND_TRIES)


def game_of(seat: Seat) -> Game:
    request = DescribeGameRequest(token=seat.token, with_sources=True)
    files = seat.connection.call(lambda stub: stub.DescribeGame, request).sources
    return compile_sources(complete_upload([(file.name, file.content) for file in files]), dict(seat.match.options))


def _value(item: Any) -> Any:
    """One of the engine's plain values as the client's."""
    match item:
        case {"handle": handle}:
            return Card(handle)
        case {"zone": name}:
            return ZoneName(name, item.get("seat"), item.get("host"))
        case {"seat": seat}:
            return SeatNumber(seat)
        case {"name": name}:
            return CardName(name)
        case list() | tuple():
            return tuple(map(_value, item))
    return item
