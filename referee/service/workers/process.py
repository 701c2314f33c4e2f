"""The server's end of a worker process. `main.py` is the other end."""

import asyncio
import os
import pickle
import sys
import time
from collections import deque
from contextlib import suppress
from typing import Any, TypeVar, cast

from referee import process_limits
from referee.service.logs import log
from referee.service.metrics import Metrics
from referee.service.settings import Limits
from referee.service.workers.jobs import CloseMatch, Job
from referee.service.workers.main import LENGTH, framed
from referee.service.workers.results import unpacked_reply
from referee.service.workers.worker import Worker, WorkerLost

R = TypeVar("R")

# On a busy machine a job takes longer than its processor time. One that takes this many times as long has hung.
_SLOWNESS = 10


class WorkerProcess(Worker, asyncio.SubprocessProtocol):
    """Jobs are sent without waiting for earlier replies, so the oldest open one is being worked on."""

    def __init__(self, limits: Limits, metrics: Metrics) -> None:
        super().__init__()
        self.alive = True
        self._limits = limits
        self._metrics = metrics
        self._loop = asyncio.get_running_loop()
        self._open: deque[asyncio.Future[Any]] = deque()
        self._unsent: list[tuple[Job[Any], bool]] = []
        self._received = bytearray()
        self._since = time.monotonic()
        self._hung = False
        self._process: asyncio.SubprocessTransport | None = None
        self._ended = asyncio.Event()
        self._starting = self._loop.create_task(self._start())

    async def run(self, job: Job[R], *, trusted: bool = False) -> R:
        if not self.alive:
            raise WorkerLost
        try:
            return await self._send(job, trusted)
        except WorkerLost:
            if trusted:
                raise WorkerLost from None
            raise

    def close_match(self, match_id: str) -> None:
        self.matches.discard(match_id)
        if self.alive:
            self._send(CloseMatch(match_id), trusted=True).cancel()

    def load(self) -> int:
        return len(self.matches) + len(self._open)

    def check_on(self) -> None:
        """Kill it if it has hung, or if it has been idle for long."""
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
        assert not isinstance(data, str)
        received = self._received
        received += data
        while len(received) >= LENGTH.size and len(received) >= (end := LENGTH.size + LENGTH.unpack_from(received)[0]):
            result, error = unpacked_reply(received[LENGTH.size : end])
            del received[:end]
            reply = self._open.popleft()
            if reply.cancelled():
                continue
            if error is None:
                reply.set_result(result)
            else:
                reply.set_exception(error)
        self._since = time.monotonic()

    def connection_lost(self, exc: Exception | None) -> None:
        status = None if self._process is None else self._process.get_returncode()
        overran = "worker_megabytes" if status == process_limits.OVER_MEMORY else None
        # Rules cannot wait, so a hang is the machine's doing, unless the system has no limit to stop them with.
        is_runaway = self._hung and process_limits.ARE_WATCHED
        if process_limits.passed_processor_time(status) or is_runaway:
            overran = "worker_seconds"
        if self.alive:
            self._metrics.workers_lost.inc()
            log.warning("worker_lost", status=status, overran=overran, matches=sorted(self.matches))
        self.alive = False
        for position, reply in enumerate(self._open):
            if not reply.cancelled():
                reply.set_exception(WorkerLost(None if position else overran))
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

    def _send(self, job: Job[R], trusted: bool) -> asyncio.Future[R]:
        if not self._open:
            self._since = time.monotonic()
        if not self._unsent:
            # All the jobs of one turn of the loop go in one message, which names each class just once.
            self._loop.call_soon(self._flush)
        self._unsent.append((job, trusted))
        self._open.append(self._loop.create_future())
        return self._open[-1]

    def _flush(self) -> None:
        pipe = None if self._process is None else self._process.get_pipe_transport(0)
        if pipe is not None and not pipe.is_closing():
            cast(asyncio.WriteTransport, pipe).write(framed(pickle.dumps(self._unsent, pickle.HIGHEST_PROTOCOL)))
            self._unsent.clear()

    def _kill(self) -> None:
        if self._process is not None:
            with suppress(ProcessLookupError):
                self._process.kill()
