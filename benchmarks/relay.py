"""KN moves over gRPC, with every commit durable, beside a bare relay of messages of the same size.

In each figure both seats are sent all their events in words, and the seat to act is sent its legal moves. In the first
the seats join as the Go, TypeScript and Python clients do, so a seat that waits is sent nothing until it must decide.
In the others both are sent a message after every move, as the relay's seats always are.

The database goes in the temporary folder, so set TMPDIR to a real disk where that folder is held in memory.
"""

import asyncio
import itertools
from collections.abc import Iterator, Sequence
from functools import partial

from benchmarks.measure import Figure, ratio
from benchmarks.service import KN, new_server, python_process
from benchmarks.service_load import Load

MATCHES = 64
# What the seats are sent, the switches of `Join` that ask for it, and the target.
_CLIENTS = [
    ("a difference with each decision, nothing between", ("differences", "only_when_asked"), 0.3),
    ("a difference with each decision, no labels", ("differences", "views_when_asked", "without_labels"), 0.3),
    ("a difference after each move", ("differences",), 0.3),
    ("a whole view after each move", (), None),
]


def run(quick: bool) -> Iterator[Figure]:
    seconds, repeats = (1.0, 1) if quick else (4.0, 5)
    # One loop for all: gRPC's poller does not take well to several.
    with asyncio.Runner() as runner:
        for name, asks, target in _CLIENTS:
            sides = _Sides(runner, asks, seconds)
            title = f"KN moves over gRPC, {MATCHES} matches, {name} / a bare relay"
            yield ratio(title, sides.ours, sides.relay, repeats=repeats, unit="moves a second", at_least=target)


class _Sides:
    """The relay's messages have the mean size of the service's in its latest run."""

    def __init__(self, runner: asyncio.Runner, asks: Sequence[str], seconds: float) -> None:
        self._runner, self._asks, self._seconds = runner, asks, seconds
        self._size = 0

    def ours(self) -> float:
        async def speed(address: str) -> float:
            async with Load(address, self._asks) as load:
                found = await load.moves_per_second(MATCHES, partial(load.play_new, KN), self._seconds)
            self._size = load.tally.response_bytes // load.tally.responses
            return found

        with new_server() as server:
            return self._runner.run(speed(server.address))

    def relay(self) -> float:
        async def speed(address: str) -> float:
            async with Load(address) as load:
                names = map(str, itertools.count())
                return await load.moves_per_second(MATCHES, lambda: load.play([next(names)] * 2), self._seconds)

        with python_process("-m", "benchmarks.service_relay", str(self._size)) as relay:
            assert relay.stdout is not None
            return self._runner.run(speed(f"127.0.0.1:{int(relay.stdout.readline())}"))
