"""A worker runs jobs for the event loop. It is either the server's own process or a `WorkerProcess`."""

import asyncio
from abc import ABC, abstractmethod
from typing import TypeVar

from referee.service.failures import OverLimit, Unavailable
from referee.service.workers.jobs import CloseMatch, GameJob, Job
from referee.service.workers.state import WorkerState, compiled

R = TypeVar("R")


class WorkerLost(Unavailable):
    """The worker is gone, with all its matches. `overran` is the limit that it passed during this job, if any."""

    def __init__(self, overran: str | None = None) -> None:
        super().__init__("A worker process was lost. Try again.")
        self.overran = overran


class Worker(ABC):
    def __init__(self) -> None:
        # The ids of those that it holds.
        self.matches: set[str] = set()

    @abstractmethod
    async def run(self, job: Job[R], *, trusted: bool = False) -> R:
        """Jobs are run in the order in which they come.

        A `trusted` job only repeats or winds up what was accepted once, and must not fail for its cost. In a process it
        has no limit on processor time, and twice the memory.
        """

    @abstractmethod
    def close_match(self, match_id: str) -> None:
        """Have it forget a match, without waiting."""

    async def ask(self, job: Job[R]) -> R:
        """Run a job that is no part of a match, so that going over a limit is simply the caller's failure."""
        try:
            return await self.run(job)
        except WorkerLost as lost:
            if lost.overran:
                raise OverLimit(f"The rules went over the limit `{lost.overran}`.") from None
            raise


class InProcessWorker(Worker):
    """Runs jobs on the event loop, without limits, so it is for bundled rules only. It compiles in a thread."""

    def __init__(self) -> None:
        super().__init__()
        self._state = WorkerState()
        self._compiling = asyncio.Lock()

    async def run(self, job: Job[R], *, trusted: bool = False) -> R:
        if isinstance(job, GameJob) and not self._state.has_compiled(job.variant):
            async with self._compiling:
                if not self._state.has_compiled(job.variant):
                    self._state.keep(job.variant, await asyncio.to_thread(compiled, job.variant))
        return job.run(self._state)

    def close_match(self, match_id: str) -> None:
        self.matches.discard(match_id)
        CloseMatch(match_id).run(self._state)
