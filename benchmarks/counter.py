"""Moves over the network in a game of one counter, beside boardgame.io's server. Needs Node and npm.

One Node program, counter_peer/load.js, loads both. Each seat has its own connection and its credentials, decodes every
update, and moves as soon as it is its turn. Neither side's client library is used, so the load does no game logic.
A move counts when its mover hears of it. Each repeat has a new server and a warm-up.

Both servers send the whole state to both seats after each move. Referee runs the rules as an upload, in a worker
process, and has each move on disk before it answers. boardgame.io runs with NODE_ENV=production, without undo, over
WebSocket, and keeps its games in memory. The load shares the machine, so the second figure counts only the servers'
processor time.
"""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path

import psutil

from benchmarks.measure import Figure, ratio
from referee.service.embedded import ServerProcess

PEER = Path(__file__).with_name("counter_peer")
MATCHES = 64

Serve = Callable[[], AbstractContextManager[tuple[str, int]]]


def run(quick: bool) -> Iterator[Figure]:
    if not (shutil.which("node") and shutil.which("npm")):
        print("  not run: it needs Node and npm", file=sys.stderr)
        return
    if not (PEER / "node_modules/.package-lock.json").exists():
        subprocess.run(["npm", "ci", "--silent", "--ignore-scripts", "--no-audit"], cwd=PEER, check=True)
    warm_up, seconds, repeats = (1.0, 1.0, 1) if quick else (3.0, 4.0, 5)
    per_cpu_second: dict[str, list[float]] = {"referee": [], "boardgame.io": []}

    def measure(side: str, serve: Serve) -> float:
        with serve() as (address, pid), _node("load.js", side, address, str(MATCHES)) as load:
            _reading(load, pid)
            time.sleep(warm_up)
            before = _reading(load, pid)
            time.sleep(seconds)
            moves, elapsed, cpu = (b - a for a, b in zip(before, _reading(load, pid), strict=True))
        per_cpu_second[side].append(moves / cpu)
        return moves / elapsed

    yield ratio(
        f"Moves over the network, one counter, {MATCHES} matches / boardgame.io's server",
        lambda: measure("referee", _referee),
        lambda: measure("boardgame.io", _boardgame_io),
        repeats=repeats,
        unit="moves a second",
        at_least=1.0,
    )
    yield ratio(
        "The same runs, by the servers' processor time",
        per_cpu_second["referee"].pop,
        per_cpu_second["boardgame.io"].pop,
        repeats=repeats,
        unit="moves a processor second",
    )


def _reading(load: "subprocess.Popen[str]", server: int) -> tuple[float, float, float]:
    """The moves so far, the time, and the processor time of the server and its workers."""
    assert load.stdin is not None
    print(file=load.stdin, flush=True)
    moves, now, process = int(_line(load)), time.perf_counter(), psutil.Process(server)
    return moves, now, sum(sum(each.cpu_times()[:2]) for each in (process, *process.children(recursive=True)))


def _line(child: "subprocess.Popen[str]") -> str:
    assert child.stdout is not None
    if not (line := child.stdout.readline().strip()):
        raise RuntimeError(f"{child.args!r} ended early")
    return line


@contextmanager
def _node(*arguments: str) -> Iterator["subprocess.Popen[str]"]:
    environment = os.environ | {"NODE_ENV": "production"}
    with subprocess.Popen(
        ["node", *arguments], cwd=PEER, env=environment, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    ) as child:
        try:
            yield child
        finally:
            child.kill()


@contextmanager
def _referee() -> Iterator[tuple[str, int]]:
    with tempfile.TemporaryDirectory() as folder, ServerProcess(Path(folder)) as server:
        yield server.address, server.pid


@contextmanager
def _boardgame_io() -> Iterator[tuple[str, int]]:
    with _node("server.js") as server:
        yield _line(server), server.pid
