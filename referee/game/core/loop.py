"""The run loop. All generated code that can pause is run here, and only here is what it returns read by position.

runtime/program.py describes the frames and pauses.
"""

from collections.abc import Callable, Sequence
from math import floor
from typing import Any

from referee import limits
from referee.compiler.ir import Signal
from referee.game.core.engine import Engine, first_frame
from referee.runtime.layout import DecisionInfo
from referee.runtime.program import Frame
from referee.runtime.result import Fault, Result
from referee.runtime.slots import STEPS, TICKS, Table

# The whole moves made so far, as a linked list of triples: the earlier ones, a seat, its move. An ending from outside
# has the seat None, and its Result for a move. A drop-out has None and its DropOut.
Trail = tuple[Any, int | None, Any] | None


class RunLoop:
    """Rules that run on a table, and where they have paused. A scenario's own code runs in one, and a Position is one.

    | Field | At a decision | At a step of a scenario |
    |---|---|---|
    | `frame` | What goes on when the answer comes | The same |
    | `asked` | The seat, or a tuple of the seats that decide together | The step |
    | `listed` | The legal moves, or a tuple of each seat's | The step's values |
    | `decision_number` | Its place in the layout | |
    | `context` | The locals that listing and judging its moves need | |
    """

    __slots__ = (
        *("engine", "table", "trail", "decisions", "to_act", "result"),
        *("frame", "asked", "listed", "decision_number", "context"),
    )

    engine: Engine
    table: Table
    trail: Trail
    decisions: int
    to_act: tuple[int, ...]
    result: Result | None
    frame: Frame
    asked: int | tuple[int, ...] | Signal
    listed: Sequence[Any]
    decision_number: int
    context: tuple[Any, ...]

    def __init__(self, engine: Engine, table: Table, rule: Callable[..., Frame], result: Result) -> None:
        """Ready to run a rule, given its arguments as the first answer. If it runs to its end, that is `result`."""
        self.engine, self.table, self.frame = engine, table, first_frame(rule, (0, None, result))
        self.trail = self.result = None
        self.decisions = 0

    @property
    def decision(self) -> DecisionInfo:
        """The decision that is being asked, if one is."""
        return self.engine.layout.decisions[self.decision_number]

    def run(
        self,
        seat: int | None,
        answer: Any,
        before: Table | None = None,
        random: Callable[[], float] | None = None,
        end: int = 0,
    ) -> None:
        """Give the paused rules their answer, and run them until they pause again or end.

        With `seat`, the answer is that seat's move, and goes on the trail. `before` is passed on to `stopped`.

        With `random`, the loop picks the next moves itself. It goes on until there have been `end` decisions, or one
        has several seats or a choice. That saves a playout a call for each move.
        """
        table, continuations, frame = self.table, self.engine.continuations, self.frame
        try:
            while True:
                if seat is not None:
                    self.trail = (self.trail, seat, answer)
                    self.decisions += 1
                table[STEPS] = table[TICKS] = 0
                pause = continuations[frame[0]](table, frame, answer)
                while pause[0]:
                    pause = continuations[pause[0]](table, pause)
                if random is None or pause[1] is None:
                    break
                _, frame, seat, listed, number, _ = pause
                if self.decisions >= end or type(seat) is not int or self.engine.has_choice[number]:
                    break
                answer = listed[floor(random() * len(listed))]
        except BaseException as stop:
            self.stopped(stop, before)
            return
        if pause[1] is None:
            self.finish(pause[2])
            return
        try:
            _, self.frame, asked, self.listed, self.decision_number, self.context = pause
        except ValueError:
            _, self.frame, self.asked, self.listed = pause
            return
        self.asked = asked
        self.to_act = self.engine.alone[asked] if type(asked) is int else asked
        if self.decisions >= limits.DECISIONS:
            file, line = self.engine.program.line_of(self.frame)
            self.abort(Fault(file, line, f"The game has not ended after {limits.DECISIONS:,} decisions."))

    def abort(self, fault: Fault) -> None:
        self.finish(Result((), "aborted", (0,) * self.engine.layout.seats, fault))

    def finish(self, result: Result) -> None:
        self.result = result

    def stopped(self, stop: BaseException, before: Table | None) -> None:
        """Deal with what running the rules has raised."""
        raise stop
