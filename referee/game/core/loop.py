"""The run loop. All generated code that can pause is run here, and only here is what it returns read by position.

runtime/program.py describes the frames and pauses.
"""

from collections.abc import Callable, Sequence
from typing import Any

from referee.game.core.engine import Engine
from referee.runtime.layout import DecisionInfo
from referee.runtime.program import Frame
from referee.runtime.result import Result
from referee.runtime.slots import STEPS, TICKS, Table


class RunLoop:
    """Rules that run on a table, and where they have paused.

    | Field | At a decision | At a step of a scenario |
    |---|---|---|
    | `frame` | What goes on when the answer comes | The same |
    | `asked` | The seat, or a tuple of the seats that decide together | The step |
    | `listed` | The legal moves, or a tuple of each seat's | The step's values |
    | `decision_number` | Its place in the layout | |
    | `context` | The locals that listing and judging its moves need | |
    """

    __slots__ = ("asked", "context", "decision_number", "engine", "frame", "listed", "table")

    engine: Engine
    table: Table
    frame: Frame
    asked: Any
    listed: Any
    decision_number: int
    context: tuple[Any, ...]

    def __init__(self, engine: Engine, table: Table) -> None:
        self.engine, self.table = engine, table

    @property
    def decision(self) -> DecisionInfo:
        """The decision that is being asked, if one is."""
        return self.engine.layout.decisions[self.decision_number]

    def call(
        self, function: Callable[..., Frame], args: Sequence[Any] = (), result: Result | None = None
    ) -> Result | None:
        """Start a rule, and run it as `resume` does. A rule that returns to its caller ends with `result`."""
        self.frame = (0, function, result and (0, None, result))
        return self.resume(args)

    def resume(self, answer: Any) -> Result | None:
        """Run until the rules pause, or end with the Result that this returns. It raises whatever they raise."""
        table, pieces, frame = self.table, self.engine.pieces, self.frame
        table[STEPS] = table[TICKS] = 0
        frame = pieces[frame[0]](table, frame, answer)
        while frame[0]:
            frame = pieces[frame[0]](table, frame)
        if len(frame) == 6:
            _, self.frame, self.asked, self.listed, self.decision_number, self.context = frame
            return None
        if len(frame) == 4:
            _, self.frame, self.asked, self.listed = frame
            return None
        result: Result = frame[2]
        return result
