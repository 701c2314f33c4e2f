"""What all the matches of one server share."""

import asyncio
from collections.abc import Coroutine
from typing import Any, TypeVar

from referee.replay import Signer
from referee.service.logs import reported
from referee.service.metrics import Metrics
from referee.service.rule_sets import RuleSetRepository
from referee.service.settings import Settings
from referee.service.storage.journal import Journal
from referee.service.storage.server_time import ServerTime
from referee.service.workers.pool import WorkerPool

T = TypeVar("T")


class Context:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.limits = settings.limits
        self.metrics = Metrics()
        self.signer = Signer.from_file(settings.key_file)
        self.journal = Journal(settings.db, self.signer.public_key, self.metrics)
        self.time = ServerTime(self.journal)
        self.pool = WorkerPool(self.limits, self.metrics)
        self.rule_sets = RuleSetRepository(self.journal, self.pool, self.limits)
        self.stopping = False
        self._tasks: set[asyncio.Task[Any]] = set()

    def spawn(self, work: Coroutine[Any, Any, T]) -> asyncio.Task[T]:
        """Start work that the server finishes before it stops."""
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._forget)
        return task

    def to_the_end(self, work: Coroutine[Any, Any, T]) -> asyncio.Future[T]:
        """Work that goes on even if the caller is cancelled, as gRPC does to a handler whose deadline has passed."""
        return asyncio.shield(self.spawn(work))

    def unattended(self, work: Coroutine[Any, Any, object], **where: Any) -> None:
        """Start work that nobody waits for, so that its failure can only be logged."""

        async def logged() -> None:
            try:
                await work
            except Exception as error:
                reported(error, **where)

        self.spawn(logged())

    async def close(self, seconds: float) -> None:
        if self._tasks:
            await asyncio.wait(self._tasks, timeout=seconds)
        for task in self._tasks:
            task.cancel()
        await self.pool.stop()
        await self.journal.close()

    def _forget(self, task: asyncio.Task[Any]) -> None:
        self._tasks.discard(task)
        if not task.cancelled():
            task.exception()  # Whoever wanted it has it. A caller that was cancelled will try again.
