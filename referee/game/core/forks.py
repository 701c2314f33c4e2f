"""Stops play at each chance event, so that a search can take every outcome.

Generated code cannot pause at a draw, and would be slower if it could. So a fork is the position before the move, with
the outcomes chosen since. To go on from it is to make the move again on a clone, with one outcome more.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple, NoReturn

from referee.game.core.decision import Decision
from referee.game.core.engine import Engine
from referee.game.core.position import Position
from referee.runtime.events import Recorder
from referee.runtime.layout import RawMove
from referee.runtime.slots import CALLBACK


class Fork(NamedTuple):
    """A chance event that waits for one of its equally likely `outcomes`. At the start of a game there is no `move`."""

    before: Position
    move: tuple[int, RawMove] | None
    answers: tuple[int, ...]
    kind: str
    outcomes: Sequence[Any]

    @property
    def number(self) -> int:
        """How many chance events came before it in the game."""
        return len(self.before.answers()) + len(self.answers)

    def taken(self, index: int) -> "Position | Fork":
        return advanced(self.before, self.move, (*self.answers, index))

    def __reduce__(self) -> tuple[Any, ...]:
        if self.move is None:
            return begun, (self.before.engine, self.answers)
        return advanced, (self.before, self.move, self.answers)


class _Unanswered(Exception):
    """Its arguments are those of the chance callback."""


def begun(engine: Engine, answers: tuple[int, ...] = ()) -> Position | Fork:
    return advanced(Position(engine, bytes(32)), None, answers)


def advanced(before: Position, move: tuple[int, RawMove] | None, answers: tuple[int, ...] = ()) -> Position | Fork:
    """What follows when a seat makes one of its open moves, or with None when play begins.

    `before` stays as it is. Once play has begun, it must be one that a function here has given.
    """
    position, left = before.clone(), iter(answers)

    def answer(kind: str, outcomes: Sequence[Any]) -> int:
        index = next(left, None)
        return _unanswered(kind, outcomes) if index is None else index

    position.use_chance(answer)
    try:
        if move is None:
            position.begin()
        else:
            Decision(position, move[0]).take(move[1])
    except _Unanswered as event:
        return Fork(before, move, answers, *event.args)
    position.use_chance(_unanswered)
    return position


def _unanswered(kind: str, outcomes: Sequence[Any]) -> NoReturn:
    raise _Unanswered(kind, outcomes)


def answers_of(position: Position) -> list[int]:
    """The index of each outcome that chance has had so far, whether or not a callback gave it."""
    *_, again = position.replay(Recorder(position.engine.program.zones.knowledge))
    return [event["value"] for event in again.take_chance()]


def without_generator(position: Position) -> Position:
    """The same position, as if a callback had given all its chance."""
    if position.table[CALLBACK] is not None:
        return position
    copy = position.clone()
    copy.adopt_answers(answers_of(position))
    copy.use_chance(_unanswered)
    return copy
