"""A server of one's own on loopback, for one match, a tournament or a test."""

import os
import subprocess
import sys
import tempfile
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from types import TracebackType
from typing import Self

from referee import processes
from referee.errors import RefereeError

_READY, _WEB_READY = "listening on ", "web on "
_START_SECONDS = 120
_STOP_SECONDS = 30
_KILLED = -9


class ServerProcess:
    """A real `referee serve` that can be stopped, killed and started again on the same address and database.

    It is a process and not a thread, so a bot that thinks hard in the caller cannot hold it up. It ends when the
    caller does, however that happens. `arguments` are further flags of `referee serve`. With `web` it also serves
    browsers, at the URL `self.web`.
    """

    def __init__(self, folder: Path, *arguments: str, db: str | None = None, web: bool = False) -> None:
        self.db = db or str(folder / "referee.db")
        self.key_file = folder / "referee.key"
        self.address = "127.0.0.1:0"
        self.web = "http://127.0.0.1:0" if web else ""
        self._log = tempfile.NamedTemporaryFile(dir=folder, prefix="server-", suffix=".log", delete=False)  # noqa: SIM115
        self._log.close()
        self._arguments = arguments
        self._process: subprocess.Popen[str] | None = None

    @property
    def pid(self) -> int:
        assert self._process is not None, "the server is not running"
        return self._process.pid

    def log(self) -> str:
        """All that the server has written to stderr."""
        return Path(self._log.name).read_text("utf-8", "replace")

    def start(self) -> None:
        """Return once it takes calls. The first start picks a free port, and later ones keep it."""
        command = [sys.executable, "-P", "-m", "referee", "serve", "--listen", self.address, "--db", self.db]
        command += ["--key-file", str(self.key_file), "--stop-with-stdin", *self._arguments]
        command += ["--http", self.web.partition("://")[2]] if self.web else []
        # Settings meant for the user's real server must not reach this one.
        environment = {name: value for name, value in os.environ.items() if not name.startswith("REFEREE_")}
        with open(self._log.name, "ab") as log:
            # Ctrl-C reaches only the caller, which can then finish in order.
            process = self._process = subprocess.Popen(
                command,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=log,
                env=environment,
                text=True,
                **processes.APART,
            )
        assert process.stdout is not None
        watchdog = threading.Timer(_START_SECONDS, process.kill)
        watchdog.daemon = True
        watchdog.start()
        try:
            line = process.stdout.readline()
        except BaseException:
            self.kill()
            raise
        finally:
            watchdog.cancel()
        if not line.startswith(_READY):
            self.stop()
            cause = self.log().strip().rpartition("\n")[2].removeprefix("referee: ")
            raise RefereeError(f"the server did not start: {cause or 'it gave no reason'}")
        self.address = line.removeprefix(_READY).strip()
        if self.web:
            self.web = process.stdout.readline().removeprefix(_WEB_READY).strip()

    def stop(self) -> int | None:
        """Let it drain, as SIGTERM does. Gives its exit status, or None if it was not running."""
        if self._process is None:
            return None
        assert self._process.stdin is not None
        self._process.stdin.close()
        try:
            return self._process.wait(_STOP_SECONDS)
        except subprocess.TimeoutExpired:
            return _KILLED
        finally:
            self.kill()

    def kill(self) -> None:
        """End it at once, as `kill -9` does."""
        if self._process is not None:
            with self._process as process:
                process.kill()
                # On Windows that may be a launcher. The server itself has gone once its output has ended.
                assert process.stdout is not None
                process.stdout.read()
            self._process = None

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, trace: TracebackType | None
    ) -> None:
        self.stop()


@contextmanager
def embedded_server(*arguments: str, folder: Path | None = None) -> Iterator[str]:
    """Run a server and give its `HOST:PORT`. Its database and key are kept only if `folder` is given."""
    with ExitStack() as stack:
        if folder is None:
            folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="referee-")))
        yield stack.enter_context(ServerProcess(folder, *arguments)).address
