"""The timer that wakes a room when one of its clocks runs out, or when its match counts as abandoned."""

import asyncio
import weakref
from collections.abc import Callable

from referee.service.storage.server_time import ServerTime

NEVER = 2**62


class Alarm:
    def __init__(self, time: ServerTime, ring: Callable[[], None]) -> None:
        """`ring` is a method of the alarm's owner."""
        # In server time.
        self.due = 0
        self._time = time
        # With a cycle, a finished match would stay in memory until the garbage collector's next full pass.
        self._ring = weakref.WeakMethod(ring)
        self._timer: asyncio.TimerHandle | None = None
        self._timer_due = NEVER

    def set(self, due: int) -> None:
        self.due = due
        if due == NEVER:
            self.cancel()
        # A timer that fires early is started again, which is cheaper than moving it with every move.
        elif due < self._timer_due:
            self.cancel()
            seconds = max(due - self._time.now(), 0) / 1000 + 0.005
            self._timer, self._timer_due = asyncio.get_running_loop().call_later(seconds, self._fire), due

    def cancel(self) -> None:
        if self._timer is not None:
            self._timer.cancel()
        self._timer, self._timer_due = None, NEVER

    def _fire(self) -> None:
        self.cancel()
        if self._time.now() < self.due:
            self.set(self.due)
        elif (ring := self._ring()) is not None:
            ring()
