"""The limits on this process's processor time and memory. Each can be moved again, and None lifts it.

Linux enforces them itself. Windows has no `resource`, and macOS refuses a limit on memory, so there a thread watches
what the process uses, and ends it with one of the statuses below.
"""

import math
import mmap
import os
import signal
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress

# The exit statuses of a process that has passed a limit. Python's own, such as 3 for an abort on Windows, are lower.
OVER_MEMORY, OVER_TIME = 86, 87
ARE_WATCHED = sys.platform != "linux"
# What a command tells its user wherever it offers such a limit.
CAVEAT = "; this system does not enforce it, so it is polled, and can be passed for a moment" if ARE_WATCHED else ""

_WATCH_SECONDS = 0.02
# Bytes that are kept free under a limit on memory, and the processor time in which Python cannot use them all up.
_RESERVE, _RESERVE_SECONDS = 32 << 20, 0.005
_MACOS_OPEN_MAX = 10_240

# The limits that are watched, each under its exit status.
_watched: dict[int, float] = {}


def limit_processor_time(seconds: float | None) -> None:
    """The limit counts from the start of the process, as `time.process_time` does. It may be rounded up to a second."""
    if ARE_WATCHED:
        _watch(OVER_TIME, seconds)
    else:
        _set("RLIMIT_CPU", None if seconds is None else math.ceil(seconds))


def passed_processor_time(exit_status: int | None) -> bool:
    """Whether a child process was ended for passing its limit."""
    return exit_status == OVER_TIME or (sys.platform != "win32" and exit_status == -signal.SIGXCPU)


def limit_data(size: int | None) -> None:
    """Limit the bytes that the process can write to. Past that, Python raises MemoryError, or the process is ended."""
    _limit_memory("RLIMIT_DATA", size)


def limit_address_space(size: int | None) -> None:
    """As `limit_data`, but on Linux code and memory that is only reserved count too."""
    _limit_memory("RLIMIT_AS", size)


def address_space_is_limited() -> bool:
    if sys.platform == "win32":
        return False
    import resource

    return resource.getrlimit(resource.RLIMIT_AS)[0] != resource.RLIM_INFINITY


def has_room(size: int) -> bool:
    """Whether the process could take so many more bytes."""
    try:
        mmap.mmap(-1, size, access=mmap.ACCESS_COPY).close()
    except (OSError, MemoryError):
        return False
    return True


def is_out_of_memory(error: Exception) -> bool:
    """With no memory left to unwind the stack, CPython can lose a MemoryError and raise this SystemError for it."""
    lost = "without exception set", "without setting an exception"
    return isinstance(error, MemoryError) or (isinstance(error, SystemError) and str(error).endswith(lost))


def forbid_core_dumps() -> None:
    _set("RLIMIT_CORE", 0)


def allow_many_files() -> None:
    """Many systems let a process open only 256 or 1,024 files and connections unless it asks for more."""
    # macOS can have a hard limit of infinity, and refuse a soft one as high.
    if not _set("RLIMIT_NOFILE", None):
        _set("RLIMIT_NOFILE", _MACOS_OPEN_MAX)


def lower_priority() -> None:
    if sys.platform == "win32":
        import psutil

        psutil.Process().nice(psutil.BELOW_NORMAL_PRIORITY_CLASS)
    else:
        os.nice(5)


@contextmanager
def patient_threads() -> Iterator[None]:
    """On Linux, a thread that is started inside waits for its turn when it wakes, and takes no busy thread's core."""
    with ExitStack() as stack:
        if sys.platform == "linux":
            with suppress(OSError):
                if os.sched_getscheduler(0) == os.SCHED_OTHER:
                    os.sched_setscheduler(0, os.SCHED_BATCH, os.sched_param(0))
                    stack.callback(os.sched_setscheduler, 0, os.SCHED_OTHER, os.sched_param(0))
        yield


def _limit_memory(name: str, size: int | None) -> None:
    """CPython can loop for ever if it must unwind the stack with no memory at all (python/cpython#132508).

    So the system's limit is set higher by a reserve, and a timer raises MemoryError when that is broken into.
    """
    if sys.platform == "win32" or ARE_WATCHED:
        _watch(OVER_MEMORY, size)
        return

    def check_reserve(*_: object) -> None:
        if not has_room(_RESERVE):
            raise MemoryError
        signal.setitimer(signal.ITIMER_VIRTUAL, _RESERVE_SECONDS)

    _set(name, None if size is None else size + _RESERVE)
    signal.signal(signal.SIGVTALRM, check_reserve)
    signal.setitimer(signal.ITIMER_VIRTUAL, 0 if size is None else _RESERVE_SECONDS)


def _watch(status: int, most: float | None) -> None:
    import psutil

    def look(process: psutil.Process) -> None:
        deadline, own_before = math.inf, 0.0
        while True:
            if process.memory_info().rss > _watched.get(OVER_MEMORY, math.inf):
                os._exit(OVER_MEMORY)
            if deadline != (deadline := _watched.get(OVER_TIME, math.inf)):
                own_before = time.thread_time()
            # This thread's own time does not count, or a process that is idle would pass its limit in the end.
            if time.process_time() - (time.thread_time() - own_before) > deadline:
                os._exit(OVER_TIME)
            time.sleep(_WATCH_SECONDS)

    if not _watched:
        threading.Thread(target=look, args=[psutil.Process()], name="limits", daemon=True).start()
    _watched[status] = math.inf if most is None else most


def _set(name: str, most: int | None) -> bool:
    """Move a soft limit, at most as far as the hard one. False if the system lacks it or refuses."""
    if sys.platform != "win32":
        import resource

        with suppress(ValueError, OSError):
            which = getattr(resource, name)
            hard = resource.getrlimit(which)[1]
            resource.setrlimit(which, (hard if most is None or 0 <= hard < most else most, hard))
            return True
    return False
