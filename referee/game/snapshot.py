"""A position as bytes, to pass between processes that run the same version of Referee. It is not a stored format.

A snapshot holds every hidden card. To give a seat something to search with, take one of a resampled state.
"""

import hashlib
import json
from typing import Any

from referee.errors import UsageError
from referee.game.game import Game
from referee.game.position import Resampled
from referee.game.state import State
from referee.runtime import slots
from referee.runtime.choices import Choice
from referee.runtime.rendering import ALL_SEEING
from referee.runtime.result import Result


def dump(state: State) -> bytes:
    state._know()
    table = state._table.copy()
    table[slots.WATCH] = table[slots.CALLBACK] = table[slots.ANSWERS] = table[slots.HELD] = None
    table[slots.DEADLINES] = (0, 0)
    table[slots.STEPS] = table[slots.TICKS] = 0
    result = state.result and state.result[:3]
    parts = [table, state._pause, state._sealed, state._runs, state.to_act, result, state.decisions]
    return json.dumps([_stamp(state.game), _packed(parts)], separators=(",", ":")).encode()


def restore(game: Game, data: bytes) -> State:
    state = State.laid_out(game, bytes(32), None, False)
    try:
        stamp, parts = json.loads(data)
        if stamp != _stamp(game):
            raise UsageError("This snapshot was made with other rules, other options or another version of Referee.")
        state._table, state._pause, state._sealed, state._runs, state.to_act, result, state.decisions = _unpacked(parts)
        state.result = result and Result(*result)
    except (ValueError, TypeError, LookupError, RecursionError):
        raise UsageError("This is not a snapshot.") from None
    state._origin = Resampled(state.clone(), ALL_SEEING, None)
    return state


def _stamp(game: Game) -> str:
    """Frames name pieces of generated code, so they fit only that very code."""
    return hashlib.sha256(f"{game.rules_hash}{game.options}{game.compiled.python}".encode()).hexdigest()[:32]


def _packed(value: Any) -> Any:
    """Tuples are the most common, so they are the plain arrays. Everything else is tagged."""
    match value:
        case Choice():
            return {"choice": _packed(tuple(value))}
        case tuple():
            return [item if type(item) is int else _packed(item) for item in value]
        case list():
            return {"list": _packed(tuple(value))}
        case dict():
            return {"dict": _packed(tuple(value.items()))}
        case bytes():
            return {"bytes": value.hex()}
    return value


def _unpacked(value: Any) -> Any:
    match value:
        case list():
            return tuple([item if type(item) is int else _unpacked(item) for item in value])
        case {"choice": fields}:
            return Choice(*_unpacked(fields))
        case {"list": items}:
            return list(_unpacked(items))
        case {"dict": pairs}:
            return dict(_unpacked(pairs))
        case {"bytes": text}:
            return bytes.fromhex(text)
    return value
