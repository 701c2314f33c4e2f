"""One way to spread work: an ordered map that runs inline, on local processes or on a Dask cluster.

    with Executor(workers=4) as executor:
        for result in executor.map(function, items):
            ...

Results come in the order of the items, so they do not depend on the number of workers. Only a few items for each worker
are taken ahead, so memory does not grow with their number. The function must be importable and free of side effects
that it cannot repeat, because an item whose worker dies is run again.
"""

import contextlib
import os
import pickle
import subprocess
import sys
import threading
import time
import traceback
import uuid
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from multiprocessing.connection import Pipe, wait
from typing import Any, Self, TypeVar

from referee import process_limits, processes
from referee.errors import RefereeError, UsageError

if sys.platform == "win32":
    from multiprocessing.connection import PipeConnection as Connection
else:
    from multiprocessing.connection import Connection

Item = TypeVar("Item")
Result = TypeVar("Result")

_AHEAD = 8
_ATTEMPTS = 3
_CONNECT_SECONDS = 10
# Windows waits for at most 64 things at once, and Python needs a few of those.
_MOST_WORKERS = 60 if sys.platform == "win32" else sys.maxsize

# What came of a task: ("done", result), ("raised", exception) or ("lost", the reason in words).
_Outcome = tuple[str, Any]


@dataclass(frozen=True)
class Budget:
    """The CPU time that one item may use, and the memory that its worker may hold."""

    cpu_seconds: int
    memory_bytes: int


class WorkAbandoned(RefereeError):
    """An item went over its budget, or its worker died each time that it was tried."""


def local_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class Executor:
    """One worker with no budget means this process. Leaving the `with` block ends all work at once."""

    def __init__(self, workers: int | None = None, scheduler: str | None = None, budget: Budget | None = None) -> None:
        self.workers = min(workers or local_cores(), _MOST_WORKERS)
        self.scheduler = scheduler
        self._budget = budget
        self._cleanup = contextlib.ExitStack()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._cleanup.close()

    def map(
        self,
        function: Callable[[Item], Result],
        items: Iterable[Item],
        lost: Callable[[Item, str], Result] | None = None,
    ) -> Iterator[Result]:
        """Yield `function(item)` for each item, or raise what it raised.

        `lost(item, why)` stands in for an item that cannot be finished. Without it, that is a WorkAbandoned.
        """
        if self.scheduler is None and self.workers == 1 and self._budget is None:
            yield from map(function, items)
            return
        tasks = ((item, pickle.dumps((function, item))) for item in items)
        outcomes = self._locally(tasks) if self.scheduler is None else self._on_cluster(self.scheduler, tasks)
        for item, (kind, value) in outcomes:
            if kind == "done":
                yield value
            elif kind == "raised":
                raise value
            elif lost is None:
                raise WorkAbandoned(f"a piece of work was given up: {value}")
            else:
                yield lost(item, value)

    def _locally(self, tasks: Iterator[tuple[Item, bytes]]) -> Iterator[tuple[Item, _Outcome]]:
        pool = [_Worker(self._budget) for _ in range(self.workers)]
        self._cleanup.callback(_stop_all, pool)
        idle = pool.copy()
        busy: dict[_Worker, list[_Outcome]] = {}
        window: deque[tuple[Item, list[_Outcome]]] = deque()
        while True:
            while idle and len(window) < _AHEAD * self.workers and (task := next(tasks, None)):
                worker = idle.pop()
                worker.begin(task[1])
                window.append((task[0], busy.setdefault(worker, [])))
            if not window:
                break
            if window[0][1]:
                item, [outcome] = window.popleft()
                yield item, outcome
                continue
            ready = wait([worker.pipe for worker in busy])
            for worker in [worker for worker in busy if worker.pipe in ready]:
                if (finished := worker.collect()) is not None:
                    busy.pop(worker).append(finished)
                    idle.append(worker)
        _stop_all(pool)

    def _on_cluster(self, address: str, tasks: Iterator[tuple[Item, bytes]]) -> Iterator[tuple[Item, _Outcome]]:
        try:
            import distributed
        except ImportError:
            raise UsageError("--scheduler needs Dask: install Referee with its `dask` extra") from None
        dask: Any = distributed
        try:
            client = dask.Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError) as error:
            raise UsageError(f"cannot reach a Dask scheduler at {address}: {error}") from None
        run = uuid.uuid4().hex
        window: deque[tuple[Item, Any]] = deque()
        self._cleanup.callback(_leave_cluster, client, run, window)
        threads = taken = 0
        while True:
            if taken % 64 == 0:  # Workers come and go.
                threads = sum(client.nthreads().values())
            for item, task in islice(tasks, max(0, _AHEAD * max(1, threads) - len(window))):
                window.append((item, client.submit(_cluster_task, run, self._budget, task, pure=False)))
            if not window:
                return
            item, future = window[0]
            taken += 1
            try:
                yield item, future.result()
            except dask.KilledWorker:
                yield item, ("lost", "its Dask worker died each time that it was tried")
            except (OSError, dask.client.CancelledError) as error:
                raise RefereeError(f"lost the Dask scheduler at {address}: {error}") from None
            window.popleft()


class _Worker:
    """A child process that runs one task at a time, and is started again when it dies."""

    pipe: Connection

    def __init__(self, budget: Budget | None) -> None:
        self._budget = budget
        self._process: subprocess.Popen[bytes] | None = None
        self._task = b""
        self._attempts = 0
        self.idle = self.dismissed = False

    def begin(self, task: bytes) -> None:
        self._task, self._attempts = task, 0
        self._send()

    def collect(self) -> _Outcome | None:
        """Wait for the outcome. None means that the process died, and that the task has been begun again."""
        try:
            outcome: _Outcome = pickle.loads(self.pipe.recv_bytes())
        except (EOFError, OSError):
            status = self.stop()
        else:
            return outcome
        if self._budget is not None and process_limits.passed_processor_time(status):
            return "lost", f"it used more than {self._budget.cpu_seconds} s of CPU time"
        if status == process_limits.OVER_MEMORY:
            most = f"{self._budget.memory_bytes >> 20} MiB of memory" if self._budget else "all the memory there is"
            return "lost", f"it needed more than {most}"
        if self._attempts == _ATTEMPTS or self.dismissed:
            return "lost", f"its worker died {self._attempts} times, last with status {status}"
        self._send()
        return None

    def kill(self) -> None:
        if (process := self._process) is not None:
            processes.kill_group(process.pid)  # What a task started goes too.

    def stop(self) -> int | None:
        self.kill()
        process, self._process = self._process, None
        if process is None:
            return None
        self.pipe.close()
        process.communicate()
        return process.returncode

    def _send(self) -> None:
        self._attempts += 1
        # If the process has died, `collect` finds out.
        with contextlib.suppress(BrokenPipeError, ConnectionResetError):
            if self._process is None:
                self._start()
            self.pipe.send_bytes(self._task)

    def _start(self) -> None:
        self.pipe, theirs = Pipe()
        with theirs:
            # -P keeps the current folder, which may hold strangers' files, off the path.
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-c", f"import {__name__} as module; module._serve({theirs.fileno()})"],
                stdin=subprocess.PIPE,
                env=os.environ | {"PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path))},
                **processes.handing_on(theirs.fileno()),
                **processes.APART,
            )
        self.pipe.send(self._budget)


def _stop_all(pool: list[_Worker]) -> None:
    for worker in pool:
        worker.kill()
    for worker in pool:
        worker.stop()


def _serve(descriptor: int) -> None:
    """The life of a worker process."""
    processes.lead_group()
    processes.at_end_of_input(_die)
    os.dup2(2, 1)  # The parent's standard output may have to be one JSON document.
    pipe = Connection(descriptor)
    try:
        budget: Budget | None = pipe.recv()
        if budget is not None:
            process_limits.forbid_core_dumps()
            process_limits.limit_data(budget.memory_bytes)
        while True:
            task = pipe.recv_bytes()
            if budget is not None:
                process_limits.limit_processor_time(time.process_time() + budget.cpu_seconds)
            pipe.send_bytes(_run(task))
    except MemoryError:
        os._exit(process_limits.OVER_MEMORY)
    except (EOFError, OSError):
        _die()


def _run(task: bytes) -> bytes:
    try:
        function, item = pickle.loads(task)
        return pickle.dumps(("done", function(item)))
    except Exception as error:
        if process_limits.is_out_of_memory(error):
            os._exit(process_limits.OVER_MEMORY)
        told = traceback.format_exc()
        try:
            error.add_note(f"In a worker:\n{told}")
            return pickle.dumps(("raised", pickle.loads(pickle.dumps(error))))
        except Exception:
            return pickle.dumps(("raised", RuntimeError(told)))


def _die() -> None:
    processes.kill_group(os.getpid())


# On a Dask worker, each thread hands its tasks to a child process. Threads then run in parallel, budgets hold as they
# do locally, and a task that goes over one does not take the Dask worker with it.
_children: dict[tuple[str, int], _Worker] = {}
_ended_runs: deque[str] = deque(maxlen=100)


def _cluster_task(run: str, budget: Budget | None, task: bytes) -> _Outcome:
    if run in _ended_runs:
        return "lost", "the run has ended"
    worker = _children.setdefault((run, threading.get_ident()), _Worker(budget))
    worker.idle = False
    worker.begin(task)
    while (outcome := worker.collect()) is None:
        pass
    worker.idle = True
    return outcome


def _dismiss_children(run: str) -> None:
    _ended_runs.append(run)
    for key in [key for key in list(_children) if key[0] == run]:
        worker = _children.pop(key)
        worker.dismissed = True
        worker.kill()  # If it is busy, the thread that waits for it clears up.
        if worker.idle:
            worker.stop()


def _leave_cluster(client: Any, run: str, window: Iterable[tuple[Any, Any]]) -> None:
    with contextlib.closing(client), contextlib.suppress(OSError):
        if client.status == "running":
            client.cancel([future for _, future in window], force=True)
            client.run(_dismiss_children, run, on_error="ignore")
