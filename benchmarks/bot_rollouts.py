"""KN rollouts inside a Go and a TypeScript bot that is seated at a real server, beside plain Python.

Each game is what a searching bot does through its client: copy a world, reseed it, make a move, roll out, score and
free. The time is the processor time of the bot's whole process. It needs Go and Node.
"""

import os
import subprocess
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import psutil

from benchmarks.engine import plain_playouts
from benchmarks.measure import Figure, ratio
from referee.service.embedded import embedded_server
from referee.v1.referee_pb2 import TakeSeatRequest
from referee_client import Connection, create_match

_CLIENTS = Path(__file__).parents[1] / "clients"


def _built(folder: str) -> dict[str, list[str]]:
    go, typescript = str(Path(folder, "bot")), _CLIENTS / "typescript"
    subprocess.run(
        ["go", "build", "-buildvcs=false", "-o", go, "./internal/benchmark"], cwd=_CLIENTS / "go", check=True
    )
    npm = ["run", "build"] if (typescript / "node_modules").exists() else ["ci", "--no-audit", "--no-fund"]
    subprocess.run(["npm", "--silent", *npm], cwd=typescript, check=True)
    return {"Go": [go], "TypeScript": ["node", str(typescript / "dist/benchmark/rollouts.js")]}


@contextmanager
def _seated(command: list[str], address: str, folder: str, games: int) -> Iterator[Callable[[], float]]:
    """Gives what measures the bot's decisions a second."""
    with Connection(address) as connection:
        first, second = create_match(connection, "kn_beta46", seed=1).seat_tokens
        connection.call(lambda stub: stub.TakeSeat, TakeSeatRequest(token=second))
    settings = os.environ | {"REFEREE_ADDRESS": address, "REFEREE_TOKEN": first, "XDG_STATE_HOME": folder}
    with psutil.Popen(command, env=settings, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as bot:

        def measured() -> float:
            started = sum(bot.cpu_times()[:2])
            print(games, file=bot.stdin, flush=True)
            decisions = int(bot.stdout.readline())
            return decisions / float(sum(bot.cpu_times()[:2]) - started)

        # The first also starts the bot, and compiles the module.
        measured()
        yield measured


def run(quick: bool) -> Iterator[Figure]:
    share, repeats = (3, 3) if quick else (1, 21)
    with tempfile.TemporaryDirectory() as folder, embedded_server("--search") as address:
        for language, command in _built(folder).items():
            with _seated(command, address, folder, 4500 // share) as ours:
                name = f"KN rollouts inside a {language} bot, beside plain_kn.py"
                yield ratio(
                    name, ours, plain_playouts(120 // share), repeats=repeats, unit="decisions a second", at_least=8
                )
