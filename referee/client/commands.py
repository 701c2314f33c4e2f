"""A bot command as a process: told where to sit, listened to, and ended with all that it started."""

import os
import signal
import subprocess
import sys
import threading
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO, Self

from referee import processes

# Of a bot's output, this much of the start is kept, and as much of the end.
KEPT_BYTES = 2**19

_WINDOWS_CRASH = 0xC000_0000
_KEEPER = str(Path(__file__).with_name("keeper.py"))


class BotProcess:
    """`settings` are the bot's `REFEREE_` variables. What it prints goes to `output`, or else to standard error.

    An open file gets all of that. At a path, only the start and the end are kept.
    """

    def __init__(
        self, command: Sequence[str], settings: Mapping[str, str], output: Path | BinaryIO | None = None
    ) -> None:
        # The caller's own settings, such as an organiser key, are not for a bot.
        environment = {name: value for name, value in os.environ.items() if not name.startswith("REFEREE_")}
        self._process = subprocess.Popen(
            [sys.executable, "-I", "-S", _KEEPER, *command],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE if isinstance(output, Path) else output or 2,
            stderr=subprocess.STDOUT,
            env=environment | {"PYTHONUNBUFFERED": "1", **settings},
            **processes.APART,
        )
        self._recorder = None
        if isinstance(output, Path):
            self._recorder = threading.Thread(target=self._record, args=[output], daemon=True)
            self._recorder.start()

    def wait(self, seconds: float | None = None) -> int | None:
        """Its exit status, or None if it still runs after that long."""
        while True:
            with suppress(subprocess.TimeoutExpired):
                return self._process.wait(processes.WAKE_SECONDS if seconds is None else seconds)
            if seconds is not None:
                return None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        assert self._process.stdin is not None
        self._process.stdin.close()
        self._process.wait()
        if self._recorder is not None:
            self._recorder.join(5)

    def _record(self, path: Path) -> None:
        assert self._process.stdout is not None
        total, tail = 0, bytearray()
        with self._process.stdout as pipe, path.open("wb", buffering=0) as file:
            while chunk := os.read(pipe.fileno(), 2**16):
                room = max(0, KEPT_BYTES - total)
                file.write(chunk[:room])
                tail += chunk[room:]
                del tail[:-KEPT_BYTES]
                total += len(chunk)
            if total > 2 * KEPT_BYTES:
                file.write(f"\n[{total - 2 * KEPT_BYTES:,} bytes left out]\n".encode())
            file.write(tail)
        if not total:
            path.unlink()


def exit_in_words(status: int | None) -> str:
    if status is not None and status >= _WINDOWS_CRASH:
        return f"crashed with status 0x{status:X}"
    if sys.platform != "win32" and status is not None and status - 128 in signal.valid_signals():
        return f"was killed by signal {status - 128} ({signal.strsignal(status - 128)})"
    return f"exited with status {status}" + ("" if status else " before the match was over")
