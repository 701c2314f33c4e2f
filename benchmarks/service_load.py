"""Load for the service's benchmarks: many matches of random bots, in one process."""

import asyncio
import math
import random
import time
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

import grpc

from referee.v1 import referee_pb2 as pb
from referee.v1.game_pb2 import RuleFile, Rules
from referee.v1.referee_pb2_grpc import RefereeServiceStub

COUNTER = """\
game "Counter"
seats 2
option goal = 1000 from 1 to 100000
var total = 0
decision turn "Add one."
move add in turn:
    total += 1
rule main:
    while total < goal:
        ask active: turn
        active = next(active)
    finish goal_reached won by active
"""


@dataclass
class Tally:
    moves: int = 0
    matches: int = 0
    # The streams that have had their first response.
    seated: int = 0
    responses: int = 0
    response_bytes: int = 0
    # For each move: its decision's id, and the seconds from sending it to its verdict.
    latencies: list[tuple[int, float]] = field(default_factory=list)


class Load:
    """Use it with `async with`. `asks` names the switches of `Join` that its seats set."""

    def __init__(self, address: str, asks: Sequence[str] = ("differences",)) -> None:
        self.tally = Tally()
        self.channel = grpc.aio.insecure_channel(address, [("grpc.enable_http_proxy", 0)])
        self.stub: Any = RefereeServiceStub(self.channel)
        self._play: Any = self.channel.stream_stream("/referee.v1.RefereeService/Play")
        self._switches: dict[str, Any] = dict.fromkeys(asks, True)
        self._rng = random.Random(0)

    async def __aenter__(self) -> "Load":
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.channel.close()

    async def upload(self, text: str, **options: int) -> Rules:
        files = [RuleFile(name="bench.rules", content=text.encode())]
        reply = await self.stub.UploadRules(pb.UploadRulesRequest(files=files))
        if not reply.rules_hash:
            raise RuntimeError(reply.diagnostics)
        return Rules(hash=reply.rules_hash, options={name: str(value) for name, value in options.items()})

    async def create(self, rules: Rules) -> pb.CreateMatchResponse:
        match: pb.CreateMatchResponse = await self.stub.CreateMatch(pb.CreateMatchRequest(rules=rules))
        return match

    async def play_new(self, rules: Rules) -> None:
        await self.play((await self.create(rules)).seat_tokens)

    async def play(self, tokens: Sequence[str]) -> None:
        await asyncio.gather(*map(self._seat, tokens))
        self.tally.matches += 1

    async def keep_up(self, lanes: int, match: Callable[[], Awaitable[None]], enough: Callable[[], bool]) -> None:
        """Play `lanes` matches at a time until there has been enough. The last ones are left unfinished."""

        async def lane() -> None:
            while True:
                await match()

        tasks = [asyncio.create_task(lane()) for _ in range(lanes)]
        try:
            while not enough():
                for failed in (await asyncio.wait(tasks, timeout=0.02, return_when=asyncio.FIRST_COMPLETED))[0]:
                    failed.result()
        finally:
            for task in tasks:
                task.cancel()
            await asyncio.wait(tasks)

    async def moves_per_second(self, lanes: int, match: Callable[[], Awaitable[None]], seconds: float) -> float:
        """The tally then covers just the measured time.

        Before that comes a warm-up, from when the server has started its workers and seated two for each lane.
        """
        began = ended = 0.0
        warm_at = math.inf
        measured = self.tally = Tally()

        def enough() -> bool:
            nonlocal began, ended, measured, warm_at
            ended = time.perf_counter()
            if self.tally.seated >= 2 * lanes:
                warm_at = min(warm_at, ended + seconds / 2)
            if not began and ended >= warm_at:
                began, measured = ended, Tally()
                self.tally = measured
            if began and ended - began >= seconds:
                self.tally = Tally()
                return True
            return False

        await self.keep_up(lanes, match, enough)
        self.tally = measured
        return measured.moves / (ended - began)

    async def _seat(self, token: str) -> None:
        stream: Any = self._play()
        sent, is_new = 0.0, True
        try:
            await stream.write(pb.PlayRequest(join=pb.Join(token=token, **self._switches)).SerializeToString())
            while (data := await stream.read()) is not grpc.aio.EOF:
                response, tally = pb.PlayResponse.FromString(data), self.tally
                tally.seated += is_new
                is_new = False
                tally.responses += 1
                tally.response_bytes += len(data)
                if response.HasField("verdict"):
                    if not response.verdict.accepted:
                        raise RuntimeError(response.verdict)
                    tally.moves += 1
                    tally.latencies.append((response.verdict.decision_id, time.perf_counter() - sent))
                decision = response.update.decision
                if decision.id:
                    request = pb.PlayRequest()
                    request.submit.decision_id = decision.id
                    request.submit.move.index = self._rng.randrange(len(decision.moves))
                    sent = time.perf_counter()
                    with suppress(asyncio.InvalidStateError):  # The stream has ended, and the next read says how.
                        await stream.write(request.SerializeToString())
        finally:
            stream.cancel()
