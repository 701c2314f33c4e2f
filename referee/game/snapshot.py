"""A position as bytes, to pass between processes that run the same version of Referee. It is not a stored format.

A snapshot holds every hidden card. To give a seat something to search with, take one of a resampled state.
"""

import hashlib
import json
from dataclasses import astuple
from typing import Any

from referee.errors import UsageError
from referee.game.core.position import Picking, Position, Script
from referee.game.game import Game
from referee.game.state import State, state_of
from referee.runtime import slots
from referee.runtime.choices import Choice
from referee.runtime.effects import Effect
from referee.runtime.result import Fault, Result
from referee.runtime.teams import DropOut

# The fields of a position that are packed as they are.
_FIELDS = ("frame", "asked", "listed", "decision_number", "context", "sealed", "to_act", "decisions", "result")
# The tuples that have classes of their own, by the tags that they are packed with.
_TAGGED: dict[str, Any] = {one.__name__: one for one in (Choice, Effect, Result, Script)}


def dump(state: State) -> bytes:
    position = state.position.clone()
    table = position.table
    if table[slots.CALLBACK] is not None:
        position.leave_script(table[slots.KEY])
    table[slots.HELD] = None
    table[slots.DEADLINES] = (0, 0)
    table[slots.STEPS] = table[slots.TICKS] = 0
    past = position.origin, tuple(position.entries())
    parts = [table, position.picking or {}, past, *(getattr(position, name) for name in _FIELDS)]
    return json.dumps([_stamp(state.game), _packed(parts)], separators=(",", ":")).encode()


def restore(game: Game, data: bytes) -> State:
    position = Position(game.engine, bytes(32))
    try:
        stamp, parts = json.loads(data)
        if stamp != _stamp(game):
            raise UsageError("This snapshot was made with other rules, other options or another version of Referee.")
        position.table, picking, (position.origin, entries), *values = _unpacked(parts)
        position.picking = {seat: Picking(*one) for seat, one in dict(picking).items()} or None
        for seat, move in entries:
            position.trail = (position.trail, seat, move)
        for name, value in zip(_FIELDS, values, strict=True):
            setattr(position, name, value)
    except (ValueError, TypeError, LookupError, RecursionError):
        raise UsageError("This is not a snapshot.") from None
    return state_of(position)


def _stamp(game: Game) -> str:
    """Frames name functions of the generated code, so they fit only that very code."""
    return hashlib.sha256(f"{game.rules_hash}{game.options}{game.compiled.python}".encode()).hexdigest()[:32]


def _packed(value: Any) -> Any:
    """Tuples are the most common, so they are the plain arrays. Everything else is tagged."""
    match value:
        case tuple() if type(value).__name__ in _TAGGED:
            return {"tagged": [type(value).__name__, _packed(tuple(value))]}
        case Fault():
            return {"fault": _packed(astuple(value))}
        case DropOut():
            return {"drop_out": _packed(astuple(value))}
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
        case {"tagged": [tag, fields]}:
            return _TAGGED[tag](*_unpacked(fields))
        case {"fault": fields}:
            return Fault(*_unpacked(fields))
        case {"drop_out": fields}:
            return DropOut(*_unpacked(fields))
        case {"list": items}:
            return list(_unpacked(items))
        case {"dict": pairs}:
            return dict(_unpacked(pairs))
        case {"bytes": text}:
            return bytes.fromhex(text)
    return value
