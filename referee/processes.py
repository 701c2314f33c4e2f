"""Starting and ending other processes, in the ways that differ between Windows and the other systems.

A process is ended together with its descendants: as a process group, or on Windows as a job. This imports nothing but
the standard library, so that a bot's keeper can use it.
"""

import os
import shlex
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any

# The timeout for a long wait in the main thread. On Windows, Ctrl-C is noticed only once a wait has returned.
WAKE_SECONDS = 0.2 if sys.platform == "win32" else None


def command_words(line: str) -> list[str]:
    """Split a command line as a POSIX shell would, except that on Windows a backslash is only a backslash."""
    lexer = shlex.shlex(line, posix=True)
    lexer.whitespace_split, lexer.commenters = True, ""
    if sys.platform == "win32":
        lexer.escape = ""
    return list(lexer)


def shell_line(words: list[str]) -> str:
    """What a person would type in this system's shell."""
    return subprocess.list2cmdline(words) if sys.platform == "win32" else shlex.join(words)


def at_end_of_input(action: Callable[[], object]) -> None:
    """Act, in a thread, when standard input ends. A pipe from the parent does so even if the parent is killed."""
    # On Windows a waiting read holds up all other use of its handle, and some libraries look at that one as they load.
    descriptor = os.dup(0)
    with open(os.devnull, "rb") as nothing:
        os.dup2(nothing.fileno(), 0)

    def wait() -> None:
        with suppress(OSError):
            while os.read(descriptor, 4096):
                pass
        action()

    threading.Thread(target=wait, name="end of input", daemon=True).start()


if sys.platform == "win32":
    import ctypes
    from ctypes import wintypes

    # Arguments of Popen for a child that does not get the terminal's Ctrl-C: its parent decides what then happens.
    APART: dict[str, Any] = {"creationflags": subprocess.CREATE_NEW_PROCESS_GROUP}

    _PROCESS_ID_LIST, _EXTENDED_LIMITS, _KILL_ON_CLOSE = 3, 9, 0x2000
    _THIS_PROCESS = wintypes.HANDLE(-1)
    _kernel = ctypes.WinDLL("kernel32", use_last_error=True)
    _kernel.CreateJobObjectW.restype = wintypes.HANDLE
    _job = wintypes.HANDLE()

    class _Limits(ctypes.Structure):
        """JOBOBJECT_EXTENDED_LIMIT_INFORMATION, of which only the flags are used."""

        _fields_ = (
            ("times", ctypes.c_int64 * 2),
            ("flags", wintypes.DWORD),
            ("working_set_count_and_affinity", ctypes.c_size_t * 4),
            ("classes", wintypes.DWORD * 2),
            ("io", ctypes.c_uint64 * 6),
            ("memory", ctypes.c_size_t * 4),
        )

    class _Members(ctypes.Structure):
        """JOBOBJECT_BASIC_PROCESS_ID_LIST."""

        _fields_ = (("assigned", wintypes.DWORD), ("listed", wintypes.DWORD), ("ids", ctypes.c_size_t * 1024))

    def lead_group() -> None:
        """Make a job of this process and all that it will start. The system ends them all when this one ends."""
        _job.value, limits = _kernel.CreateJobObjectW(None, None), _Limits(flags=_KILL_ON_CLOSE)
        if not (
            _kernel.SetInformationJobObject(_job, _EXTENDED_LIMITS, ctypes.byref(limits), ctypes.sizeof(limits))
            and _kernel.AssignProcessToJobObject(_job, _THIS_PROCESS)
        ):
            raise ctypes.WinError(ctypes.get_last_error())

    def kill_descendants() -> None:
        """End the rest of this process's job, and wait a while for it to go: until then its files cannot be deleted."""
        for _ in range(500):
            members = _Members()
            _kernel.QueryInformationJobObject(
                _job, _PROCESS_ID_LIST, ctypes.byref(members), ctypes.sizeof(members), None
            )
            if not (others := set(members.ids[: members.listed]) - {os.getpid()}):
                return
            for other in others:
                with suppress(OSError):
                    os.kill(other, signal.SIGTERM)
            time.sleep(0.01)

    def kill_group(leader: int) -> None:
        with suppress(OSError):
            os.kill(leader, signal.SIGTERM)

    def handing_on(handle: int) -> dict[str, Any]:
        os.set_handle_inheritable(handle, True)
        return {"startupinfo": subprocess.STARTUPINFO(lpAttributeList={"handle_list": [handle]})}

else:
    APART: dict[str, Any] = {"start_new_session": True}

    def lead_group() -> None:
        """A process that was started APART leads a group already."""

    def kill_group(leader: int) -> None:
        """End a process that has called `lead_group`, and all that it started."""
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(leader, signal.SIGKILL)

    def handing_on(handle: int) -> dict[str, Any]:
        """Arguments of Popen that give a child this end of a pipe, under the same number."""
        return {"pass_fds": [handle]}
