"""Runs this checkout on the Windows Python that `.ci/windows` installs under Wine."""

import json
import os
import shutil
import signal
import subprocess
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil
import pytest

from tests.service.guest import until

ROOT = Path(__file__).parents[2]
HOME = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "referee-ci/windows")
PATIENCE = 300
_LOCALES = {1252: "en_US", 950: "zh_TW", 936: "zh_CN"}


def windows_path(path):
    return "Z:" + str(path).replace("/", "\\")


def _environment(code_page=1252):
    return {
        **{name: os.environ[name] for name in ("PATH", "HOME")},
        "WINEPREFIX": str(HOME / "prefix"),
        "WINEDEBUG": "-all",
        "WINEDLLOVERRIDES": "winebrowser.exe,winemenubuilder.exe=",
        "WINEPATH": windows_path(HOME / "venv/Scripts"),
        "LOCPATH": str(HOME / "locales"),
        "LC_ALL": f"{_LOCALES[code_page]}.UTF-8",
        "PYTHONPATH": f"{windows_path(ROOT)};{windows_path(ROOT / 'clients/python')}",
    }


@contextmanager
def booted():
    """Wine's own services keep the streams of the program that starts them, so that must be none of the tests'."""
    if not shutil.which("wine") or not (HOME / "venv.made").exists():
        pytest.skip("there is no Windows Python: install Wine, and run .ci/windows")
    quiet = {"env": _environment(), "stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL, "cwd": HOME}
    subprocess.run(["wine", "cmd", "/c", "exit"], stdin=subprocess.DEVNULL, timeout=PATIENCE, check=True, **quiet)
    with subprocess.Popen(["wine", "cmd"], stdin=subprocess.PIPE, **quiet):
        yield


class Windows:
    """A user of Windows, in a folder. `commands` has those of Referee that have been run."""

    def __init__(self, folder):
        self.folder = folder
        self.commands = set()
        self.code_page = 1252
        self.settings = {"XDG_STATE_HOME": windows_path(folder.parent / "state")}

    @contextmanager
    def started(self, *words, stdin=subprocess.PIPE):
        if "referee" in words:
            self.commands.add(words[words.index("referee") + 1])
        pipes = {"stdin": stdin, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        environment = _environment(self.code_page) | self.settings
        command = ["wine", *map(str, words)]
        with subprocess.Popen(command, cwd=self.folder, env=environment, process_group=0, **pipes) as process:
            try:
                yield process
            finally:
                process.kill()

    def run(self, *words, status=0, typed=b""):
        """Give what it prints, and what it says on standard error."""
        with self.started(*words) as process:
            return finish(process, status, typed)

    def referee(self, *words, **how):
        return self.run("referee", *words, **how)[0]

    def json(self, *words, **how):
        return json.loads(self.referee(*words, "--json", **how))

    def processes(self):
        """All that were started in the folder. Under Wine, none is the child of another."""
        return [process for process in psutil.process_iter(["cwd"]) if process.info["cwd"] == str(self.folder)]

    def await_no_processes(self):
        try:
            until(lambda: not self.processes())
        finally:
            for process in self.processes():
                with suppress(psutil.NoSuchProcess):
                    process.kill()


def finish(process, status=0, typed=b""):
    out, err = (data.decode() for data in process.communicate(typed, PATIENCE))
    assert (process.returncode, "Traceback" in err) == (status, False), out + err
    return out, err


def press_ctrl_c(process):
    """Wine makes a Ctrl-C of the signal. It gives a new group of Windows's a new group of Linux's."""
    os.killpg(process.pid, signal.SIGINT)
