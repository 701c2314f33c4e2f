"""A ladder on a real server, with every commit durable: its memory, its cost as it grows, and PostgreSQL's speed.

The last needs REFEREE_BENCH_POSTGRES, the URL of an empty database, which it leaves with tables and matches in it.
"""

import asyncio
import os
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import psutil

from benchmarks.measure import Figure, ratio
from benchmarks.service import KN, KUHN, megabytes
from benchmarks.service_load import Load
from referee.service.embedded import ServerProcess
from referee.v1 import event_pb2 as pb
from referee.v1.event_pb2_grpc import EventServiceStub
from referee.v1.game_pb2 import Rules
from referee.v1.match_pb2 import TimeControl


def run(quick: bool) -> Iterator[Figure]:
    seconds, repeats = (1.0, 1) if quick else (4.0, 5)
    with asyncio.Runner() as runner, tempfile.TemporaryDirectory() as folder:
        with _server(Path(folder, "many")) as server:
            yield runner.run(_many_entrants(server, 40 if quick else 1_000))
        yield _long_ladder(runner, Path(folder), 300 if quick else 10_000, repeats)
        if url := os.environ.get("REFEREE_BENCH_POSTGRES"):
            yield _postgres(runner, Path(folder), url, seconds, repeats)


@contextmanager
def _server(folder: Path, db: str | None = None) -> Iterator[ServerProcess]:
    folder.mkdir()
    with ServerProcess(folder, db=db) as server:
        yield server


class _Ladder:
    """Entrants that each play one match at a time, at random. They attend only during `play`."""

    def __init__(self, server: ServerProcess) -> None:
        self.server = server
        self.finished = 0
        self._cursors: dict[str, int] = {}

    async def open(self, rules: Rules, entrants: int) -> None:
        async with Load(self.server.address) as load:
            stub: Any = EventServiceStub(load.channel)
            clocks = TimeControl(decision_ms=3_600_000, seating_ms=3_600_000)
            terms = pb.EventTerms(rules=rules, form=pb.EVENT_FORM_LADDER, time_control=clocks)
            event = (await stub.OpenEvent(pb.OpenEventRequest(terms=terms))).event.id
            invitations = (await stub.Invite(pb.InviteRequest(event_id=event, count=entrants))).invitations
            asked = [pb.SignUpRequest(token=token, name=f"bot {n}") for n, token in enumerate(invitations)]
            self._cursors = {reply.token: 0 for reply in await asyncio.gather(*map(stub.SignUp, asked))}
            await stub.StartEvent(pb.StartEventRequest(event_id=event))

    async def play(self, enough: Callable[[], bool]) -> int:
        """Gives the number of moves. One more entrant keeps asking for the standings."""
        async with Load(self.server.address) as load:
            stub: Any = EventServiceStub(load.channel)
            tokens = list(self._cursors)

            async def attend(token: str) -> None:
                async for news in stub.Attend(pb.AttendRequest(token=token, cursor=self._cursors[token])):
                    if news.HasField("assignment"):
                        await load.play([news.assignment.seat_token])
                    elif news.HasField("report"):
                        self._cursors[token] = news.cursor
                        self.finished += news.report.assignment.seat == 0

            async def watch(token: str) -> None:
                while True:
                    await stub.GetStandings(pb.GetStandingsRequest(token=token))
                    await asyncio.sleep(5)

            lanes = iter([partial(watch, tokens[0]), *(partial(attend, token) for token in tokens)])
            await load.keep_up(len(tokens) + 1, lambda: next(lanes)(), enough)
            return load.tally.moves


async def _many_entrants(server: ServerProcess, entrants: int) -> Figure:
    """Until each has finished a match on average, so the first are at their largest and the next have begun."""
    ladder, peak, looked_at = _Ladder(server), 0.0, 0.0
    await ladder.open(KN, entrants)

    def enough() -> bool:
        nonlocal peak, looked_at
        if time.monotonic() - looked_at > 0.2:
            peak, looked_at = max(peak, megabytes(server)), time.monotonic()
        return ladder.finished >= entrants // 2

    note = f"peak during {await ladder.play(enough):,} moves"
    return Figure(f"Megabytes for {entrants:,} entrants on a ladder of KN", (peak,), at_most=1_000, note=note)


def _long_ladder(runner: asyncio.Runner, folder: Path, matches: int, repeats: int) -> Figure:
    """In Kuhn poker, where nearly all the work is pairing, creating and recording. Workers are counted too."""

    def play(ladder: _Ladder, more: int) -> float:
        process, began = psutil.Process(ladder.server.pid), ladder.finished

        def used() -> float:
            return sum(sum(each.cpu_times()[:4]) for each in (process, *process.children()))

        before = used()
        runner.run(ladder.play(lambda: ladder.finished >= began + more))
        return (used() - before) * 1000 / (ladder.finished - began)

    with _server(folder / "long") as one, _server(folder / "short") as other:
        long, short = _Ladder(one), _Ladder(other)
        # The short one's repeats lie on both sides of a tenth.
        for ladder, played in ((long, matches), (short, matches // 20)):
            runner.run(ladder.open(KUHN, 30))
            play(ladder, played)
        return ratio(
            f"The server's processor time for a match, after {matches:,} on a ladder / around {matches // 10:,}",
            lambda: play(long, matches // 10 // repeats),
            lambda: play(short, matches // 10 // repeats),
            repeats=repeats,
            unit="ms",
            at_most=1.2,
        )


def _postgres(runner: asyncio.Runner, folder: Path, url: str, seconds: float, repeats: int) -> Figure:
    async def speed(server: ServerProcess) -> float:
        async with Load(server.address) as load:
            return await load.moves_per_second(64, partial(load.play_new, KN), seconds)

    with _server(folder / "postgres", url) as postgres, _server(folder / "sqlite") as sqlite:
        return ratio(
            "KN moves, 64 matches, on PostgreSQL / on SQLite",
            lambda: runner.run(speed(postgres)),
            lambda: runner.run(speed(sqlite)),
            repeats=repeats,
            unit="moves a second",
        )
