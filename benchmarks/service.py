"""The service on loopback, with every commit durable: memory, growth, and isolation from bad neighbours.

The database goes in the temporary folder, so set TMPDIR to a real disk where that folder is held in memory.
"""

import asyncio
import atexit
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import cache, partial
from pathlib import Path

import psutil

from benchmarks.measure import Figure, Workload, ratio
from benchmarks.service_load import COUNTER, Load
from referee.service.embedded import ServerProcess
from referee.v1 import referee_pb2 as pb
from referee.v1.game_pb2 import Rules

KN = Rules(bundled=["kn_beta46"])
KUHN = Rules(bundled=["kuhn_poker"])
_SPINNER = COUNTER.replace("total += 1", "while true: total = 0")


def run(quick: bool) -> Iterator[Figure]:
    seconds, repeats = (1.0, 1) if quick else (4.0, 5)
    # One loop for all: gRPC's poller does not take well to several.
    with asyncio.Runner() as runner:
        yield runner.run(_many_at_once(50 if quick else 1_000))
        yield from _many_finished(runner, 500 if quick else 10_000, seconds, repeats)
        yield runner.run(_late_moves(repeats))
        yield _bad_neighbours(runner, seconds, repeats)


def workloads() -> Iterator[Workload]:
    """A shared machine changes its speed from second to second, so each side keeps a server for many short repeats."""
    runner, servers, unit, repeats = asyncio.Runner(), ExitStack(), "moves a second", 31
    atexit.register(servers.close)
    address = cache(lambda: servers.enter_context(new_server()).address)

    async def speed(matches: int, asks: Sequence[str] = ("differences",), *, counter: bool = False) -> float:
        async with Load(address(), asks) as load:
            rules = await load.upload(COUNTER, goal=1_020) if counter else KN
            return await load.moves_per_second(matches, partial(load.play_new, rules), 0.8)

    yield Workload("KN, 64 matches, views as differences", unit, repeats, lambda: runner.run(speed(64)))
    yield Workload("The same, with whole views", unit, repeats, lambda: runner.run(speed(64, ())))
    yield Workload("One counter, uploaded, 64 matches", unit, repeats, lambda: runner.run(speed(64, counter=True)))
    yield Workload("One counter, one match", unit, repeats, lambda: runner.run(speed(1, counter=True)))
    yield Workload("KN matches at once", "matches a GB", 1, lambda: 500_000 / runner.run(_many_at_once(500)).value)


@contextmanager
def new_server() -> Iterator[ServerProcess]:
    with tempfile.TemporaryDirectory() as folder, ServerProcess(Path(folder)) as server:
        yield server


@contextmanager
def python_process(*arguments: str) -> Iterator["subprocess.Popen[str]"]:
    with subprocess.Popen(
        [sys.executable, *arguments], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    ) as child:
        try:
            yield child
        finally:
            child.kill()


def megabytes(server: ServerProcess) -> float:
    process = psutil.Process(server.pid)
    return float(sum(each.memory_info().rss for each in (process, *process.children())) / 2**20)


async def _many_at_once(matches: int) -> Figure:
    """Long enough for the first matches to be near their ends, which is when they are largest."""
    with new_server() as server:
        async with Load(server.address) as load:
            peak = 0.0

            def enough() -> bool:
                nonlocal peak
                peak = max(peak, megabytes(server))
                return load.tally.matches >= matches // 2

            await load.keep_up(matches, partial(load.play_new, KN), enough)
    note = f"peak during {load.tally.moves:,} moves"
    return Figure(f"Megabytes for {matches:,} KN matches at once", (peak,), at_most=1_000, note=note)


def _many_finished(runner: asyncio.Runner, matches: int, seconds: float, repeats: int) -> Iterator[Figure]:
    async def fill(server: ServerProcess, count: int) -> float:
        async with Load(server.address) as load:
            await load.keep_up(32, partial(load.play_new, KUHN), lambda: load.tally.matches >= count)
        return megabytes(server)

    async def speed(server: ServerProcess) -> float:
        async with Load(server.address) as load:
            return await load.moves_per_second(64, partial(load.play_new, KN), seconds)

    with new_server() as large, new_server() as small:
        early = runner.run(fill(large, matches // 10))
        late = runner.run(fill(large, matches - matches // 10))
        name = f"Memory after {matches:,} finished matches / after {matches // 10:,}"
        yield Figure(name, (late / early,), at_most=1.15, note=f"{late:.0f} beside {early:.0f} MB")
        runner.run(fill(small, matches // 10))
        yield ratio(
            f"KN moves with {matches:,} matches stored / with {matches // 10:,}",
            lambda: runner.run(speed(large)),
            lambda: runner.run(speed(small)),
            repeats=repeats,
            unit="moves a second",
            at_least=0.8,
        )


async def _late_moves(repeats: int) -> Figure:
    """In a game of one counter, where the rules' own work is the same at every move."""
    pairs = []
    with new_server() as server:
        async with Load(server.address) as load:
            rules = await load.upload(COUNTER, goal=1_020)
            for _ in range(repeats):
                load.tally.latencies.clear()
                for _ in range(3):
                    await load.play_new(rules)
                # Each seat makes every other move, so its decision 500 is move 1,000.
                late, early = (
                    statistics.median(took for number, took in load.tally.latencies if abs(number - around) < 5)
                    for around in (500, 5)
                )
                pairs.append((late, early))
    late, early = (statistics.median(side) * 1000 for side in zip(*pairs, strict=True))
    samples = tuple(late / early for late, early in pairs)
    return Figure("Time of move 1,000 / of move 10", samples, at_most=1.2, note=f"{late:.2f} beside {early:.2f} ms")


def _bad_neighbours(runner: asyncio.Runner, seconds: float, repeats: int) -> Figure:
    async def p99(server: ServerProcess, watcher: Load | None = None) -> float:
        async with Load(server.address) as load:
            unread = []

            async def match() -> None:
                made = await load.create(KN)
                if watcher is not None:
                    unread.append(watcher.stub.Watch(pb.WatchRequest(token=made.spectator_token)))
                await load.play(made.seat_tokens)

            await load.moves_per_second(8, match, seconds)
            return statistics.quantiles([took for _, took in load.tally.latencies], n=100)[98] * 1000

    async def beside_bad_neighbours() -> float:
        with new_server() as server:
            async with Load(server.address) as spinner, Load(server.address) as never_reads:
                rules = await spinner.upload(_SPINNER)
                await spinner.play_new(rules)
                spinning = asyncio.create_task(spinner.keep_up(1, partial(spinner.play_new, rules), lambda: False))
                try:
                    return await p99(server, never_reads)
                finally:
                    if spinning.done():
                        spinning.result()
                    spinning.cancel()
                    await asyncio.wait([spinning])

    async def beside_a_busy_process() -> float:
        with new_server() as server, python_process("-c", "while True: pass"):
            return await p99(server)

    return ratio(
        "p99 latency beside a looping rule and a client that never reads / beside a busy process",
        lambda: runner.run(beside_bad_neighbours()),
        lambda: runner.run(beside_a_busy_process()),
        repeats=repeats,
        unit="ms",
        at_most=3,
    )
