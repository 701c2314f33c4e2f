"""The server's workers, and which of them gets a job."""

import asyncio
import os
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

from referee.service.metrics import Metrics
from referee.service.settings import Limits
from referee.service.workers.process import WorkerProcess
from referee.service.workers.state import RuleSet
from referee.service.workers.worker import InProcessWorker, Worker

# A move takes least time in this process. With more matches than this, it pays to use the other cores.
_MATCHES_IN_PROCESS = 16
# So that ordinary matches stay well within a worker's memory.
_MATCHES_IN_A_WORKER = 1_250


class WorkerPool:
    """Compiling uploads, playing them, searching, thinking for bots and making replays never share a process."""

    def __init__(self, limits: Limits, metrics: Metrics) -> None:
        self._limits = limits
        self._metrics = metrics
        self._in_process = InProcessWorker()
        self._workers: dict[tuple[str, Any], WorkerProcess] = {}
        self._isolating = asyncio.Lock()

    def for_checking(self) -> Worker:
        return self._worker("check", None)

    def for_replays(self) -> Worker:
        return self._worker("replays", None)

    def for_search(self, key: int) -> Worker:
        return self._worker("search", key % self._limits.search_workers)

    def for_bots(self, key: int) -> Worker:
        return self._worker("bots", key % self._limits.bot_workers)

    def for_play(self, rules: RuleSet) -> Worker:
        """Each uploaded rule set has a worker to itself while there are enough, so it can hold up only its own."""
        if rules.bundled:
            return self._for_bundled()
        playing = {name: worker for name, worker in self._workers.items() if name[0] == "play" and worker.alive}
        share = 0
        while (own := playing.get(("play", (rules.hash, share)))) and len(own.matches) >= _MATCHES_IN_A_WORKER:
            share += 1
        if own is None and len(playing) >= self._limits.workers:
            name, idlest = min(playing.items(), key=lambda item: item[1].load())
            if idlest.load():
                return idlest
            self._workers["play", (rules.hash, share)] = self._workers.pop(name)
        return self._worker("play", (rules.hash, share))

    @asynccontextmanager
    async def isolated(self) -> AsyncIterator[Worker]:
        """A new worker for one caller at a time, so that whatever memory is used there is the caller's."""
        async with self._isolating:
            worker = self._worker("isolated", None)
            try:
                yield worker
            finally:
                await worker.stop()

    def sweep(self) -> None:
        self._workers = {name: worker for name, worker in self._workers.items() if worker.alive}
        for worker in self._workers.values():
            worker.check_on()
        self._metrics.workers.set(len(self._workers))

    async def stop(self) -> None:
        await asyncio.gather(*(worker.stop() for worker in self._workers.values()))

    def _for_bundled(self) -> Worker:
        spare = min(self._limits.spare_workers, (os.cpu_count() or 1) - 1)
        if len(self._in_process.matches) < _MATCHES_IN_PROCESS or not spare:
            return self._in_process
        idlest = min((self._worker("spare", number) for number in range(spare)), key=WorkerProcess.load)
        return idlest if len(idlest.matches) < _MATCHES_IN_A_WORKER else self._in_process

    def _worker(self, purpose: str, which: Any) -> WorkerProcess:
        worker = self._workers.get((purpose, which))
        if worker is None or not worker.alive:
            worker = self._workers[purpose, which] = WorkerProcess(self._limits, self._metrics)
        return worker
