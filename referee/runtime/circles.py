"""Names the triggers and modifiers that have set each other off until the limit on depth."""

from collections.abc import Sequence
from itertools import groupby
from typing import NamedTuple

_MOST_NAMED = 12
# A hook that is further out than this many calls has only started what goes round.
_LATEST_CALLS = 150


class HookLines(NamedTuple):
    """Where a trigger or a modifier is written. `title` is that of its card, if it has one."""

    file: str
    first: int
    last: int
    title: str

    def holds(self, file: str, line: int) -> bool:
        return self.file == file and self.first <= line <= self.last


def circle(hooks: Sequence[HookLines], calls: Sequence[tuple[str, int]]) -> str:
    """The latest circle of hooks in words, or nothing. `calls` is the file and line of each call, outermost first."""
    latest = calls[-_LATEST_CALLS:]
    within = (next((one for one in hooks if one.holds(*call)), None) for call in latest)
    found = [hook for hook in within if hook]
    # One hook may have several calls in a row, as its condition and its body are functions of their own.
    running = [hook for hook, _ in groupby(found)]
    if len(found) < 3 or (running[1:] and running[-1] not in running[:-1]):
        return ""
    back = running[-2::-1].index(running[-1]) + 1 if running[1:] else 1
    ring = running[-back:]
    # It starts with the one that is written first, wherever the limit was reached.
    start = ring.index(min(ring))
    named = [f"{one.title} ({_short(one.file)}:{one.first})" for one in (*ring[start:], *ring[: start + 1])]
    return ", ".join(named if len(named) <= _MOST_NAMED else [*named[:_MOST_NAMED], "…"])


def _short(file: str) -> str:
    return file.replace("\\", "/").rpartition("/")[2]
