"""The one way from the event loop to running rules: a call to a dealer, in this process or in a worker."""

import asyncio
import os
import pickle
import signal
import sys
import time
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from typing import Any

from referee.service.failures import OverLimit, Unavailable
from referee.service.logs import log
from referee.service.metrics import Metrics
from referee.service.settings import Limits
from referee.service.workers.main import LENGTH, OVER_MEMORY, OVER_TIME, framed
from referee.service.workers.state import RuleSet, Variant, WorkerState, compiled

# On a busy machine a job takes longer than its processor time. One that takes this many times as long has hung.
_SLOWNESS = 10
# A move takes least time in this process. With more matches than this, it pays to use the other cores.
_MATCHES_IN_PROCESS = 16
# So that ordinary matches stay well within a worker's memory.
_MATCHES_IN_A_WORKER = 1_250


class WorkerLost(Unavailable):
    """The worker is gone, with all its tables. `overran` is the limit that it passed during this call, if any."""

    def __init__(self, overran: str | None = None) -> None:
        super().__init__("A worker process was lost. Try again.")
        self.overran = overran


class Worker(ABC):
    def __init__(self) -> None:
        self.matches: set[str] = set()

    @abstractmethod
    async def call(self, method: str, *arguments: Any, trusted: bool = False) -> Any:
        """Call a method of `WorkerState`. Calls are answered in order.

        A `trusted` call only repeats or winds up what was accepted once, and must not fail for its cost. In a worker it
        has no limit on processor time, and twice the memory.
        """

    @abstractmethod
    def clear(self, match_id: str) -> None:
        """Drop a table, without waiting."""

    async def ask(self, method: str, *arguments: Any) -> Any:
        """A call that is no step of a match, so that going over a limit is simply the caller's failure."""
        try:
            return await self.call(method, *arguments)
        except WorkerLost as lost:
            if lost.overran:
                raise OverLimit(f"The rules went over the limit `{lost.overran}`.") from None
            raise


class InProcessWorker(Worker):
    def __init__(self) -> None:
        super().__init__()
        self._state = WorkerState()
        self._compiling = asyncio.Lock()

    async def call(self, method: str, *arguments: Any, trusted: bool = False) -> Any:
        first = arguments[0]
        if isinstance(first, Variant) and not self._state.has_compiled(first):
            async with self._compiling:
                if not self._state.has_compiled(first):
                    self._state.keep(first, await asyncio.to_thread(compiled, first))
        return getattr(self._state, method)(*arguments)

    def clear(self, match_id: str) -> None:
        self.matches.discard(match_id)
        self._state.clear(match_id)


class WorkerProcess(Worker, asyncio.SubprocessProtocol):
    """One process. Calls are sent without waiting for earlier answers, so the oldest open one is being worked on."""

    def __init__(self, limits: Limits, metrics: Metrics) -> None:
        super().__init__()
        self.alive = True
        self._limits = limits
        self._metrics = metrics
        self._loop = asyncio.get_running_loop()
        self._open: deque[asyncio.Future[Any]] = deque()
        self._unsent = bytearray()
        self._received = bytearray()
        self._since = time.monotonic()
        self._hung = False
        self._process: asyncio.SubprocessTransport | None = None
        self._ended = asyncio.Event()
        self._starting = self._loop.create_task(self._start())

    async def call(self, method: str, *arguments: Any, trusted: bool = False) -> Any:
        if not self.alive:
            raise WorkerLost
        try:
            return await self._send(method, arguments, trusted)
        except WorkerLost:
            if trusted:
                raise WorkerLost from None
            raise

    def clear(self, match_id: str) -> None:
        self.matches.discard(match_id)
        if self.alive:
            self._send("clear", (match_id,), trusted=True).cancel()

    def load(self) -> int:
        return len(self.matches) + len(self._open)

    def check_on(self) -> None:
        """Kill it if it has hung, and let it go if it has had nothing to do."""
        quiet = time.monotonic() - self._since
        if self._open and quiet > self._limits.worker_seconds * _SLOWNESS:
            self._hung = True
            self._kill()
        elif not self.load() and quiet > self._limits.idle_seconds:
            self.dismiss()

    def dismiss(self) -> None:
        self.alive = False
        self._kill()

    async def stop(self) -> None:
        await self._starting
        self.dismiss()
        await self._ended.wait()

    def pipe_data_received(self, fd: int, data: bytes | str) -> None:
        assert isinstance(data, bytes)
        received = self._received
        received += data
        while len(received) >= LENGTH.size and len(received) >= (end := LENGTH.size + LENGTH.unpack_from(received)[0]):
            result, error = pickle.loads(received[LENGTH.size : end])
            del received[:end]
            answer = self._open.popleft()
            if answer.cancelled():
                continue
            if error is None:
                answer.set_result(result)
            else:
                answer.set_exception(error)
        self._since = time.monotonic()

    def connection_lost(self, exc: Exception | None) -> None:
        status = None if self._process is None else self._process.get_returncode()
        overran = "worker_megabytes" if status == OVER_MEMORY else None
        # Rules cannot wait, so a hang is the machine's doing, unless the system has no limit to stop them with.
        if status == OVER_TIME or (status == -signal.SIGXCPU if hasattr(signal, "SIGXCPU") else self._hung):
            overran = "worker_seconds"
        if self.alive:
            self._metrics.workers_lost.inc()
            log.warning("worker_lost", status=status, overran=overran, matches=sorted(self.matches))
        self.alive = False
        for place, answer in enumerate(self._open):
            if not answer.cancelled():
                answer.set_exception(WorkerLost(None if place else overran))
        self._open.clear()
        if self._process is not None:
            self._process.close()
        self._ended.set()

    async def _start(self) -> None:
        limits = self._limits
        command = ["-P", "-m", "referee.service.workers.main", str(limits.worker_megabytes), str(limits.worker_seconds)]
        # The server's settings hold its organiser key and the database's password.
        environment = {name: text for name, text in os.environ.items() if not name.startswith(("REFEREE_", "PG"))}
        try:
            # A dying worker may print anything, and the server's stderr is JSON. Its exit status is logged instead.
            self._process, _ = await self._loop.subprocess_exec(
                lambda: self, sys.executable, *command, stderr=asyncio.subprocess.DEVNULL, env=environment
            )
        except (OSError, MemoryError, RuntimeError) as error:  # The last is for a thread that cannot be started.
            log.error("worker_not_started", cause=str(error) or type(error).__name__)
            self.connection_lost(error)
            return
        if self.alive:
            self._flush()
        else:
            self._kill()

    def _send(self, method: str, arguments: tuple[Any, ...], trusted: bool) -> asyncio.Future[Any]:
        if not self._open:
            self._since = time.monotonic()
        if not self._unsent:
            # All the calls of one turn of the loop go in one write.
            self._loop.call_soon(self._flush)
        self._unsent += framed((method, arguments, trusted))
        self._open.append(self._loop.create_future())
        return self._open[-1]

    def _flush(self) -> None:
        pipe = None if self._process is None else self._process.get_pipe_transport(0)
        if isinstance(pipe, asyncio.WriteTransport) and not pipe.is_closing():
            pipe.write(bytes(self._unsent))
            self._unsent.clear()

    def _kill(self) -> None:
        if self._process is not None:
            with suppress(ProcessLookupError):
                self._process.kill()


class WorkerPool:
    """Chooses the dealer for each job. Compiling uploads, playing them and searching never share a process."""

    def __init__(self, limits: Limits, metrics: Metrics) -> None:
        self._limits = limits
        self._metrics = metrics
        self._here = InProcessWorker()
        self._workers: dict[tuple[str, Any], WorkerProcess] = {}
        self._isolating = asyncio.Lock()

    def for_checking(self) -> Worker:
        return self._worker("check", None)

    def for_search(self, key: int) -> Worker:
        return self._worker("search", key % self._limits.search_workers)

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
        if len(self._here.matches) < _MATCHES_IN_PROCESS or not spare:
            return self._here
        idlest = min((self._worker("spare", number) for number in range(spare)), key=WorkerProcess.load)
        return idlest if len(idlest.matches) < _MATCHES_IN_A_WORKER else self._here

    def _worker(self, job: str, which: Any) -> WorkerProcess:
        worker = self._workers.get((job, which))
        if worker is None or not worker.alive:
            worker = self._workers[job, which] = WorkerProcess(self._limits, self._metrics)
        return worker
