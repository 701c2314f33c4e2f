"""Compiled rules, ready to run.

A rule that can pause is cut into continuations, at each point where it may have to wait. A frame is plain data: the
number of the continuation to go on with, the caller's frame, and the locals still needed. Each continuation returns the
next frame, or a pause, which starts with 0:

    (0, frame, seat, legal moves, decision number, context)

In a simultaneous decision, the seat and its legal moves are a tuple of seats and a tuple of lists. A step of a scenario
pauses with `(0, frame, signal, values)`. At the end of the game a continuation returns `(0, None, result)`, and a rule
that cannot pause raises `Over`.
"""

import traceback
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from referee import limits
from referee.runtime.budget import GuardFault, RuleFault, TooDeep
from referee.runtime.circles import HookLines, circle
from referee.runtime.layout import Layout
from referee.runtime.result import Fault
from referee.runtime.slots import KNOWN, Table
from referee.runtime.types import Type
from referee.runtime.zones import Zones

Frame = tuple[Any, ...]

CODE_NAME = "<rules>"
# What running the rules may raise, apart from their proper end. A MemoryError may not be their doing, so it is left to
# whoever set the limit.
FAULTS = (RuleFault, RecursionError)
# Those of them that depend on the machine. None of these may be taken for an answer of the rules.
MACHINE_FAULTS = (GuardFault, RecursionError)


@dataclass(eq=False)
class Program:
    """One game's generated code, with what running it needs."""

    layout: Layout
    zones: Zones
    # The generated functions, by name.
    code: dict[str, Any]
    # By the number of a continuation: its function, and the types of the locals in its frames.
    continuations: Sequence[Callable[..., Any]]
    frames: Sequence[tuple[Type, ...]]
    # The file and line that each line of generated code came from.
    lines: Sequence[tuple[str, int]]
    hooks: Sequence[HookLines]
    initial: Table
    # The slots that hold lists, which a clone must copy.
    columns: tuple[int, ...]
    # Whether play itself depends on who knows what, so that even a playout must keep track.
    needs_knowledge: bool

    def copy(self, table: Table) -> Table:
        copy = table.copy()
        for slot in self.columns:
            copy[slot] = table[slot].copy()
        if table[KNOWN] is not None:
            copy[KNOWN] = [*map(list.copy, table[KNOWN])]
        return copy

    def line_of(self, frame: Frame) -> tuple[str, int]:
        """The file and line at which a frame goes on."""
        return self.lines[self.continuations[frame[0]].__code__.co_firstlineno - 1]

    def _calls(self, error: BaseException) -> list[tuple[str, int]]:
        """The line of each call that was under way, outermost first: those in frames, then those on Python's stack."""
        steps = [step for step in traceback.walk_tb(error.__traceback__) if step[0].f_code.co_filename == CODE_NAME]
        calls = [self.lines[number - 1] for _, number in reversed(steps)]
        frame = steps[0][0].f_locals.get("F") if steps else None
        while frame and (frame := frame[1]) and frame[0]:
            calls.append(self.line_of(frame))
        return calls[::-1]

    def fault(self, error: BaseException) -> Fault:
        """Name the line of the rules that raised one of FAULTS."""
        steps = traceback.walk_tb(error.__traceback__)
        numbers = [number for frame, number in steps if frame.f_code.co_filename == CODE_NAME]
        file, line = self.lines[numbers[-1] - 1 if numbers else 0]
        if isinstance(error, TooDeep) and (named := circle(self.hooks, self._calls(error))):
            return Fault(file, line, f"These have set each other off {limits.RECURSION} deep, in a circle: {named}.")
        if isinstance(error, RuleFault):
            return Fault(file, line, str(error), isinstance(error, GuardFault))
        return Fault(file, line, "The rules ran out of memory.", guard=True)
