"""Builds the example bots on demand, or skips where the language is not installed."""

import fcntl
import shlex
import shutil
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from functools import cache
from pathlib import Path

import pytest

CLIENTS = Path(__file__).parents[2] / "clients"
LANGUAGES = ["python", "go", "typescript"]
_PROGRAMS = {"go": ["go"], "typescript": ["node", "npm"]}


def need(language):
    for program in _PROGRAMS.get(language, []):
        if shutil.which(program) is None:
            pytest.skip(f"the {language} client needs {program}, which is not installed")


def bot(language, name):
    """The command of an example: "random", "kn", "entrant" or "search"."""
    need(language)
    if language == "python":
        return [sys.executable, str(CLIENTS / f"python/examples/{name}_bot.py")]
    if language == "go":
        return [str(Path(_go_programs().name, name))]
    return ["node", str(_typescript_build() / f"examples/{name}.js")]


def run(command, folder, **options):
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=1200, **options)
    assert done.returncode == 0, f"{command}:\n{done.stdout[-3000:]}{done.stderr[-3000:]}"
    return done.stdout


@contextmanager
def _alone_in(folder):
    """Other pytest workers wait, and then find the work done."""
    with open(folder / "README.md") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        yield folder


@cache
def _go_programs():
    output = tempfile.TemporaryDirectory(prefix="go-bots-")
    with _alone_in(CLIENTS / "go") as folder:
        run(["go", "build", "-buildvcs=false", "-o", output.name, "./examples/..."], folder)
    return output


@cache
def _typescript_build():
    with _alone_in(CLIENTS / "typescript") as folder:
        installed, built = folder / "node_modules/.package-lock.json", folder / "dist/.built"
        if _older(installed, [folder / "package-lock.json"]):
            run(["npm", "ci", "--ignore-scripts", "--no-audit", "--no-fund"], folder)
        # Built only when out of date, since another worker's bot may be reading these files.
        sources = [file for part in ("src", "examples") for file in (folder / part).rglob("*.ts")]
        if _older(built, [installed, folder / "tsconfig.json", *sources]):
            run(["npm", "run", "build"], folder)
            built.touch()
    return folder / "dist"


def _older(made, sources):
    return not made.exists() or any(source.stat().st_mtime > made.stat().st_mtime for source in sources)


# An entrant in each language, and an ordinary bot command that is entered by `referee enter`.
ENTRANTS = [*LANGUAGES, "command"]


def entrant(kind):
    if kind == "command":
        return [sys.executable, "-m", "referee", "enter", "--as", shlex.join(bot("python", "random"))]
    return bot(kind, "entrant")
