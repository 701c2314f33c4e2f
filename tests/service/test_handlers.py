"""The service works with no transport at all: each call here goes straight to its endpoint."""

import asyncio
import random
from contextlib import aclosing

import pytest
from google.protobuf.message_factory import GetMessageClass

from referee.replay import Expected, audit_log
from referee.service.api.access import Peer
from referee.service.application import running
from referee.service.failures import Code, ServiceError
from referee.service.settings import Limits, Settings
from tests.service.guest import random_move

KEY = "an-organiser-key-of-some-length"
ORGANISER, STRANGER = Peer("organiser", f"Bearer {KEY}"), Peer("stranger")


class Client:
    def __init__(self, application):
        self.endpoints = {endpoint.method.name: endpoint for endpoint in application.endpoints}
        self.metrics = application.context.metrics.registry

    def request(self, method, **fields):
        return GetMessageClass(self.endpoints[method].method.input_type)(**fields).SerializeToString()

    def response(self, method, data):
        return GetMessageClass(self.endpoints[method].method.output_type).FromString(data)

    async def call(self, method, peer=STRANGER, **fields):
        return self.response(method, await self.endpoints[method].unary(self.request(method, **fields), peer))

    async def stream(self, method, sent):
        async with aclosing(self.endpoints[method].stream(sent, STRANGER)) as responses:
            async for data in responses:
                yield self.response(method, data)

    async def create(self):
        return await self.call("CreateMatch", ORGANISER, rules={"bundled": ["kuhn_poker"]})

    async def failure(self, method, peer=STRANGER, **fields):
        with pytest.raises(ServiceError) as caught:
            await self.call(method, peer, **fields)
        return caught.value.code

    def ended(self, method, status):
        return self.metrics.get_sample_value("referee_calls_total", {"method": method, "status": status})


def run(folder, scenario, **limits):
    async def served():
        settings = Settings(str(folder / "db"), folder / "key", organiser_key=KEY, limits=Limits(**limits))
        async with running(settings) as application, asyncio.timeout(120):
            await scenario(Client(application))

    asyncio.run(served())


async def play_by_stream(client, token):
    outgoing, rng = asyncio.Queue(), random.Random(0)

    async def requests():
        yield client.request("Play", join={"token": token})
        while True:
            yield client.request("Play", submit=await outgoing.get())

    async for response in client.stream("Play", requests()):
        if (decision := response.update.decision).id:
            outgoing.put_nowait({"decision_id": decision.id, "move": random_move(decision, rng)})
    return response.update.result


async def play_by_calls(client, token):
    rng = random.Random(1)
    await client.call("TakeSeat", token=token)
    while not (update := (await client.call("GetUpdate", token=token, wait_ms=60_000)).update).HasField("result"):
        move = random_move(update.decision, rng)
        assert (
            await client.call("SubmitMove", token=token, decision_id=update.decision.id, move=move)
        ).verdict.accepted
    return update.result


def test_a_match_is_played_to_a_valid_log_without_a_transport(tmp_path):
    async def scenario(client):
        match = await client.create()
        first, second = match.seat_tokens
        one, other = await asyncio.gather(play_by_stream(client, first), play_by_calls(client, second))
        assert one == other and one.winners
        pieces = [piece.text async for piece in client.stream("GetLog", client.request("GetLog", token=first))]
        key = (await client.call("GetServer")).public_key
        assert audit_log("".join(pieces).encode(), Expected(keys=(key,))).valid
        assert client.ended("Play", "OK") == 1

    run(tmp_path, scenario)


def test_access_checks_limits_and_metrics_hold_without_a_transport(tmp_path):
    async def scenario(client):
        match = await client.create()
        assert await client.failure("ListMatches") is Code.UNAUTHENTICATED
        assert await client.failure("Resign", token=match.spectator_token) is Code.PERMISSION_DENIED
        assert await client.failure("EndMatch", ORGANISER, match_id="0" * 24) is Code.NOT_FOUND
        assert client.ended("Resign", "PERMISSION_DENIED") == 1

        watch = client.request("Watch", token=match.spectator_token)
        wait = {"token": match.spectator_token, "wait_ms": 1}
        async with aclosing(client.stream("Watch", watch)) as updates:
            await anext(updates)
            assert await client.failure("GetUpdate", **wait) is Code.RESOURCE_EXHAUSTED
        assert (await client.call("GetUpdate", **wait)).update.match.id == match.match.id
        assert client.ended("Watch", "CANCELLED") == 1

    run(tmp_path, scenario, spectators=1)
