"""How a game ends from inside its rules, and the budgets that stop rules that would not."""

import math
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, NoReturn

from referee import limits
from referee.runtime.slots import DEADLINES, DEPTH, STEPS, TICKS, Table

# Generated code counts by itself, and calls in here only past these counts.
FREE_STEPS = 64
FREE_TICKS = 16

# The guard has a deadline for each of these counts.
_OF_STEPS, _OF_TICKS = range(2)
# The share of the guard's time that begins only when the rest is seen to have passed.
_LAST_LAP = 1 / 8

# The seconds that the rules may work past the guard's deadline.
_grace = ContextVar("grace", default=0.0)


class Over(Exception):
    """The game has ended by its rules. Its argument is the Result."""


class RuleFault(Exception):
    """The rules cannot go on. The line at fault is found from the traceback, which costs nothing until then."""


class GuardFault(RuleFault):
    """The rules took too much processor time. Unlike other faults, this depends on the machine."""


class TooDeep(RuleFault):
    """Calls have passed the limit on depth."""


@contextmanager
def untimed(backstop: float = math.inf) -> Iterator[None]:
    """Switches the time guard off, for playing again moves that were accepted once.

    The caller bounds the work, or gives a `backstop`: the seconds after which the guard stops a decision all the same.
    """
    token = _grace.set(max(backstop - limits.GUARD_SECONDS, _grace.get()))
    try:
        yield
    finally:
        _grace.reset(token)


def is_replaying() -> bool:
    return _grace.get() > 0


def fault(message: str) -> NoReturn:
    raise RuleFault(message)


def step(table: Table) -> None:
    steps = table[STEPS]
    if steps > limits.STEPS:
        fault(f"The rules ran for {limits.STEPS:,} steps without asking for a decision. Does this loop ever end?")
    if steps == FREE_STEPS + 1:
        _start_clock(table, _OF_STEPS)
    elif steps % 16 == 1:
        _check_clock(table, _OF_STEPS)


def tick(table: Table) -> None:
    """Pure work is not counted in steps, so that optimising it never changes a replay. Only the clock limits it.

    This is called when the count of ticks has the bit FREE_TICKS. The bit above it says that the clock has started.
    """
    if table[TICKS] < 2 * FREE_TICKS:
        _start_clock(table, _OF_TICKS)
    else:
        _check_clock(table, _OF_TICKS)
    table[TICKS] = 2 * FREE_TICKS + FREE_TICKS // 2


def _start_clock(table: Table, clock: int) -> None:
    _set_deadline(table, clock, time.thread_time() + limits.GUARD_SECONDS * (1 - _LAST_LAP))


def _check_clock(table: Table, clock: int) -> None:
    """The time runs out in two laps, so that no single pause ends a game. The last lap's deadline is held as negative.

    A thread's processor time includes such pauses as Python's search for garbage in all of a large program.
    """
    # Reading this clock is a system call, which is saved while the guard is off.
    if (grace := _grace.get()) == math.inf:
        return
    now, deadline = time.thread_time(), table[DEADLINES][clock]
    if deadline < 0:
        if now > -deadline:
            raise GuardFault(f"The rules worked for more than {limits.GUARD_SECONDS:g} seconds on one decision.")
    elif now > deadline + grace:
        _set_deadline(table, clock, -now - limits.GUARD_SECONDS * _LAST_LAP)


def _set_deadline(table: Table, clock: int, deadline: float) -> None:
    of_steps, of_ticks = table[DEADLINES]
    table[DEADLINES] = (deadline, of_ticks) if clock == _OF_STEPS else (of_steps, deadline)


def descend(table: Table) -> None:
    """Go one level deeper into rules that can call themselves."""
    if table[DEPTH] >= limits.RECURSION:
        raise TooDeep(f"Rules have called each other {limits.RECURSION} deep. Does this one set itself off?")
    table[DEPTH] += 1


def nested(table: Table, definition: Callable[..., Any], *args: Any) -> Any:
    descend(table)
    try:
        return definition(table, *args)
    finally:
        table[DEPTH] -= 1
