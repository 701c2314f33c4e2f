"""The asyncio tasks that the server lets finish before it stops."""

import asyncio
from collections.abc import Coroutine
from typing import Any, TypeVar

from referee.service.logs import reported

T = TypeVar("T")


class Tasks:
    def __init__(self) -> None:
        self._running: set[asyncio.Task[Any]] = set()

    def spawn(self, work: Coroutine[Any, Any, T]) -> asyncio.Task[T]:
        task = asyncio.create_task(work)
        self._running.add(task)
        task.add_done_callback(self._forget)
        return task

    def shield(self, work: Coroutine[Any, Any, T]) -> asyncio.Future[T]:
        """Start work that goes on even if its caller is cancelled, as a handler is when its client leaves."""
        return asyncio.shield(self.spawn(work))

    def background(self, work: Coroutine[Any, Any, object], **where: Any) -> None:
        """Start work that nobody waits for. If it fails, that is logged with the fields `where`."""

        async def logged() -> None:
            try:
                await work
            except Exception as error:
                reported(error, **where)

        self.spawn(logged())

    async def finish(self, seconds: float) -> None:
        """Wait so long for the tasks, and cancel those that are left."""
        if self._running:
            await asyncio.wait(self._running, timeout=seconds)
        for task in self._running:
            task.cancel()

    def _forget(self, task: asyncio.Task[Any]) -> None:
        self._running.discard(task)
        if not task.cancelled():
            # This keeps asyncio from logging a failure whose caller was cancelled. That client will try again.
            task.exception()
