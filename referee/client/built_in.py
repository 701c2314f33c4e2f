"""A built-in bot at a server's table. It thinks here, in states that the server resamples from what its seat knows."""

import logging
import random
from collections.abc import Collection, Mapping
from typing import Any

from referee.bots import is_quick, make_bot, play_decision
from referee.game import Game, compile_sources, complete_upload
from referee.game.snapshot import restore
from referee.v1 import game_pb2
from referee.v1.referee_pb2 import DescribeGameRequest
from referee_client import (
    Card,
    CardName,
    Connection,
    Move,
    Result,
    Seat,
    SeatNumber,
    ServerError,
    Turn,
    Unreachable,
    ZoneName,
)

log = logging.getLogger(__name__)

# Without a state to try them in, random picks may break a rule on the list as a whole.
_BLIND_TRIES = 1000


def play_built_in(
    seat: Seat, spec: str, seed: int, game: Game | None = None, after: Collection[int] = (), *, even: bool = True
) -> Result:
    """Play to the end. Only `random` can do without a match that allows search.

    With `even`, the work that it does before it answers does not show whether it had a choice.

    In a simultaneous decision it lets the seats in `after` go first, so that a seeded match does not turn on which
    thread is quicker. The seat must then have an `on_events`, or it would not hear that they have decided.
    """
    even, is_random = even and not is_quick(spec), spec.partition(":")[0] == "random"
    bot, dice = make_bot(spec, seed, even=even), random.Random(seed)
    rules = (game or game_of(seat.connection, seat.token, seat.match.options)) if seat.match.search else None
    listing = _decisions_with_lists(seat.game.description)

    def needs_a_state(turn: Turn) -> bool:
        if any(move.choice for move in turn.moves):
            return True
        if is_random:
            return even and turn.decision.name in listing
        return even or len(turn.moves) > 1

    def decide(turn: Turn) -> Move:
        while after and seat.result is None and (view := seat.view) and any(other in view.to_act for other in after):
            seat.listen()
        if rules is not None and turn.refusal is None and needs_a_state(turn):
            sample = _resample(seat, turn, dice.getrandbits(64))
            if sample and turn.seat in (state := restore(rules, sample)).to_act:
                name, args = play_decision(bot, state, turn.seat)
                return Move(name, {param: _value(item) for param, item in args.items()})
        return dice.choice(turn.moves).at_random(dice)

    return seat.play(decide, retries=_BLIND_TRIES)


def game_of(connection: Connection, token: str, options: Mapping[str, str]) -> Game:
    request = DescribeGameRequest(token=token, with_sources=True)
    files = connection.call(lambda stub: stub.DescribeGame, request).sources
    return compile_sources(complete_upload([(file.name, file.content) for file in files]), dict(options))


def _resample(seat: Seat, turn: Turn, seed: int) -> bytes | None:
    """A state to think in, if the server gives one in good time. A poor move is better than a loss on time."""
    patience = seat.connection.patience
    if turn.seconds_left is not None:
        seat.connection.patience = min(patience, turn.seconds_left / 3)
    try:
        return turn.search.resample(seed, with_state=True).state
    except (ServerError, Unreachable) as error:
        # That status means that the match has just ended, or that no state was found that fits.
        if isinstance(error, Unreachable) or error.status != "FAILED_PRECONDITION":
            log.warning("moving at random, since the server would not search: %r", str(error))
        return None
    finally:
        seat.connection.patience = patience


def _decisions_with_lists(game: game_pb2.Game) -> set[str]:
    """The decisions in which a seat may have a move that picks several things."""
    moves = {move.name for move in game.moves if any(param.type.startswith("[") for param in move.params)}
    return {decision.name for decision in game.decisions if moves.intersection(decision.moves)}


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
