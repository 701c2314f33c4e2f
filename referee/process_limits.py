"""The limits that the system puts on this process. Where a system lacks one, or refuses it, setting it does nothing.

Each is a soft limit, so it can be moved again. None lifts it as far as the hard limit.
"""

import math
import mmap
import signal
from contextlib import suppress

# Whether the system ends a process that passes `limit_processor_time`.
ENFORCES_PROCESSOR_TIME = hasattr(signal, "SIGXCPU")
# Bytes that are kept free under a limit on memory, and the processor time in which Python cannot use them all up.
_RESERVE, _RESERVE_SECONDS = 32 << 20, 0.005


def limit_processor_time(seconds: float | None) -> None:
    """The limit counts from the start of the process, as `time.process_time` does, and is rounded up to a second."""
    _set("RLIMIT_CPU", None if seconds is None else math.ceil(seconds))


def passed_processor_time(exit_status: int | None) -> bool:
    """Whether a child process was ended for passing its limit."""
    return ENFORCES_PROCESSOR_TIME and exit_status == -signal.SIGXCPU


def limit_data(size: int | None) -> None:
    """Limit the bytes that the process can write to. Past that, Python raises MemoryError."""
    _limit_memory("RLIMIT_DATA", size)


def limit_address_space(size: int | None) -> None:
    """As `limit_data`, but code and memory that is only reserved count too."""
    _limit_memory("RLIMIT_AS", size)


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
    """Many systems let a process open only 1,024 files and connections unless it asks for more."""
    _set("RLIMIT_NOFILE", None)


def _limit_memory(name: str, size: int | None) -> None:
    """CPython can loop for ever if it must unwind the stack with no memory at all (python/cpython#132508).

    So the system's limit is set higher by a reserve, and a timer raises MemoryError when that is broken into.
    """
    _set(name, None if size is None else size + _RESERVE)
    if hasattr(signal, "setitimer"):
        signal.signal(signal.SIGVTALRM, _check_reserve)
        signal.setitimer(signal.ITIMER_VIRTUAL, 0 if size is None else _RESERVE_SECONDS)


def _check_reserve(*_: object) -> None:
    if not has_room(_RESERVE):
        raise MemoryError
    signal.setitimer(signal.ITIMER_VIRTUAL, _RESERVE_SECONDS)


def _set(name: str, most: int | None) -> None:
    # Windows has no `resource`, and macOS refuses a limit on memory.
    with suppress(ImportError, ValueError, OSError):
        import resource

        which = getattr(resource, name)
        hard = resource.getrlimit(which)[1]
        resource.setrlimit(which, (hard if most is None or 0 <= hard < most else most, hard))
