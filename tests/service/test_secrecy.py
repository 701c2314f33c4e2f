"""Two matches that differ only in what a viewer may not know must give that viewer the same bytes from every call.

Each pair is played over gRPC and over Connect, where the HTTP status and headers count too.

Keys, ids and the clock are held fixed, and the difference is put in through the `chance` callback. So that it reaches
them, the server runs in this process, and so does what a search worker would do.
"""

import asyncio
import functools
import random
import tempfile
from contextlib import asynccontextmanager, closing
from pathlib import Path

import grpc
import pytest
from google.protobuf import json_format

import referee
from referee.game.live_views import LiveViews
from referee.replay import Match
from referee.service.server import serving
from referee.service.settings import Limits, Settings
from referee.service.storage.server_time import ServerTime
from referee.service.workers.pool import WorkerPool
from referee.service.workers.worker import InProcessWorker
from referee.v1 import event_pb2, referee_pb2, search_pb2
from tests.service.guest import CHANNEL_OPTIONS, random_move
from tests.service.samples import write_key
from tests.service.web_guest import WebGuest, enveloped, next_envelope

METHODS = {
    method.name: (f"/{service.full_name}/{method.name}", module, method.server_streaming)
    for module in (referee_pb2, search_pb2, event_pb2)
    for service in module.DESCRIPTOR.services_by_name.values()
    for method in service.methods
}
EVENT_METHODS = {name for name, (_, module, _) in METHODS.items() if module is event_pb2}
ME, THEM = 0, 1
ROUNDS = 10


@pytest.fixture(autouse=True)
def held_fixed(monkeypatch):
    monkeypatch.setattr(ServerTime, "now", lambda _: 1_000)
    monkeypatch.setattr(ServerTime, "stamp", lambda _: "2000-01-01T00:00:00.000Z")
    monkeypatch.setattr("secrets.token_hex", lambda size: "00" * size)
    monkeypatch.setattr("secrets.randbelow", lambda _: 6)
    monkeypatch.setattr(WorkerPool, "for_search", lambda *_: InProcessWorker())
    # Or the server would find these matches overdue by its real clock.
    monkeypatch.setattr("referee.service.matches.lobby.Lobby.sweep", lambda _: asyncio.sleep(0))


@pytest.fixture(params=["grpc", "connect"])
def transport(request):
    return request.param


class Tap:
    """Makes calls over gRPC, and keeps every byte that comes back, statuses included."""

    def __init__(self, channel):
        self.channel = channel
        self.heard = []

    async def call(self, method, *, keep=True, **fields):
        data, response = await self.ask(method, getattr(METHODS[method][1], f"{method}Request")(**fields))
        if keep:
            self.heard.append((method, data))
        return response

    async def ask(self, method, request):
        path, module, streams = METHODS[method]
        call = (self.channel.unary_stream if streams else self.channel.unary_unary)(path)(request.SerializeToString())
        try:
            data = await (call.read() if streams else call)
        except grpc.aio.AioRpcError as error:
            return (error.code().name, error.details()), None
        call.cancel()
        return data, getattr(module, f"{method}Response").FromString(data)

    async def follow(self, match):
        """Open a seat's stream and a spectator's. Gives, for each, what reads its next message or else EOF."""
        join = referee_pb2.PlayRequest(join={"token": match.seat_tokens[ME], "differences": True}).SerializeToString()
        watch = referee_pb2.WatchRequest(token=match.spectator_token).SerializeToString()
        return [
            ("Play", self.channel.stream_stream(METHODS["Play"][0])(iter([join])).read),
            ("Watch", self.channel.unary_stream(METHODS["Watch"][0])(watch).read),
        ]

    async def look_around(self, match):
        mine = match.seat_tokens[ME]
        await self.call("ListMatches")
        await self.call("GetLog", match_id=match.match.id)
        for token in (mine, match.spectator_token, match.organiser_token):
            for method in ("GetUpdate", "Watch", "GetLog", "GetReplay", "Rematch"):
                await self.call(method, token=token)
        for method in ("TakeSeat", "GetReceipt", "RevealEntropy"):
            await self.call(method, token=mine)
        world = (await self.call("Resample", token=mine, seed=1, with_view=True, with_state=True)).world
        await self.call("Fork", token=mine, world_id=world.id)
        await self.call("Step", token=mine, world_id=world.id, move={"index": 0}, with_view=True)
        steps = [{"world_id": world.id, "move": {"index": 0}}] * 2
        await self.call("StepBatch", token=mine, steps=steps, with_view=True, with_estimates=True)
        await self.call("GetModule", token=mine)
        await self.call("SampleWorlds", token=mine, count=2, seed=1)
        await self.call("Rollout", token=mine, count=2, seed=1)
        await self.call("Release", token=mine)

    async def guess(self, token, decision):
        """A refusal must not tell a card that is somewhere hidden from one that does not exist."""
        listed = next((move for move in decision.moves if move.args), None)
        for handle in (0, 60, 119, 2**32 - 1) if listed else ():
            move = {"name": listed.name, "args": {name: {"card": {"handle": handle}} for name in listed.args}}
            assert not (await self.call("SubmitMove", token=token, decision_id=decision.id, move=move)).verdict.accepted
        for handle in range(25) if listed else ():
            await self.call("ExplainMove", token=token, decision_id=decision.id, taps=[{"card": {"handle": handle}}])


class WebTap(Tap):
    """The same in Connect's JSON."""

    def __init__(self, channel, url):
        super().__init__(channel)
        self.web = WebGuest(url)

    async def ask(self, method, request):
        def fetch():
            with closing(self.send(method, request)) as response:
                ended, data = next_envelope(response) if streams else (response.status != 200, response.read())
                headers = [one for one in response.headers.items() if one[0] != "date"]
            answer = None if ended else json_format.Parse(data, getattr(module, f"{method}Response")())
            return (response.status, headers, data), answer

        _, module, streams = METHODS[method]
        return await asyncio.to_thread(fetch)

    async def follow(self, match):
        def reader(response):
            ended, data = next_envelope(response)
            if ended:
                response.close()
            return grpc.aio.EOF if ended else data

        await self.call("TakeSeat", token=match.seat_tokens[ME])
        tokens = match.seat_tokens[ME], match.spectator_token
        asked = [referee_pb2.WatchRequest(token=token, differences=True) for token in tokens]
        responses = [await asyncio.to_thread(self.send, "Watch", request) for request in asked]
        return [("Watch", functools.partial(asyncio.to_thread, reader, response)) for response in responses]

    def send(self, method, request):
        (path, _, streams), body = METHODS[method], json_format.MessageToJson(request).encode()
        kind = "application/connect+json" if streams else "application/json"
        return self.web.send("POST", path, enveloped(body) if streams else body, content_type=kind)


@asynccontextmanager
async def own_server(transport):
    with tempfile.TemporaryDirectory() as folder:
        write_key(Path(folder, "key"))
        limits = Limits(heartbeat_seconds=10**6, streams_per_seat=100, requests_per_second=10**6)
        anywhere, urls = "127.0.0.1:0", []
        settings = Settings(f"{folder}/db", Path(folder, "key"), anywhere, search=True, limits=limits, http=anywhere)
        async with (
            serving(settings, urls.append) as address,
            grpc.aio.insecure_channel(address, CHANNEL_OPTIONS) as channel,
        ):
            yield Tap(channel) if transport == "grpc" else WebTap(channel, urls[0])


async def listen_in(transport, rules, their_moves, rounds, their_note):
    async with own_server(transport) as tap:
        rng = random.Random(0)
        match = await tap.call(
            "CreateMatch", rules={"bundled": [rules]}, time_control={"bank_ms": 10**9}, rematches=True
        )
        mine, theirs = match.seat_tokens
        await tap.call("GetServer")
        await tap.call("ListRules")
        await tap.call("GetTranslation", languages=["zh-TW"], files=[rules])
        theirs = (await tap.call("ReissueSeatToken", match_id=match.match.id, seat=THEM)).token
        await tap.call("DescribeGame", token=mine, with_sources=True)
        streams = await tap.follow(match)
        for _, read in streams:
            await read()
        await tap.call("TakeSeat", keep=False, token=theirs)
        for _ in range(rounds):
            await tap.look_around(match)
            update = (await tap.call("GetUpdate", keep=False, token=theirs)).update
            if update.HasField("decision"):
                for move in their_moves(update.decision):
                    sent = {"decision_id": update.decision.id, "move": move | {"note": their_note}}
                    await tap.call("SubmitMove", keep=False, token=theirs, **sent)
            else:
                decision = (await tap.call("GetUpdate", token=mine)).update.decision
                await tap.guess(mine, decision)
                await tap.call("SubmitMove", token=mine, decision_id=decision.id, move=random_move(decision, rng))
        await tap.look_around(match)
        await tap.call("Resign", token=mine)
        await tap.call("EndMatch", token=match.organiser_token)
        await tap.call("Rematch", token=mine)
        for name, read in streams:
            while (data := await read()) is not grpc.aio.EOF:
                tap.heard.append((name, data))
        events = (await tap.call("GetUpdate", keep=False, token=theirs)).update.events
        log = (await tap.call("GetLog", keep=False, token=mine)).text
        assert not their_note or f'"note":"{their_note}"' in log
        return tap.heard, events


def hear(monkeypatch, transport, rules, chance, their_moves, rounds, their_note=""):
    """`chance(number, outcomes)` gives the index of the outcome of each chance event."""

    def match_with_callback(*arguments, **named):
        numbers = iter(range(10**6))
        return Match(*arguments, **named, chance=lambda _, outcomes: chance(next(numbers), outcomes))

    monkeypatch.setattr("referee.service.workers.jobs.Match", match_with_callback)
    return asyncio.run(listen_in(transport, rules, their_moves, rounds, their_note))


def kn_pair(monkeypatch, transport):
    """Seat 1 draws other cards, puts others back, and in one match tries an illegal move before each of its own."""
    game = referee.load("kn_beta46")
    my_cards = game.options["opening_draw"]

    def chance(variant, number, outcomes):
        # My opening hand comes from the front of the pack, and theirs from one of two places further back.
        return 0 if number < my_cards else len(outcomes) - 1 - variant * 20

    def their_moves(variant, decision):
        index = variant if decision.name == "opening" else len(decision.moves) - 1
        return [{"name": "no_such_move"}] * variant + [{"index": index}]

    return [
        hear(
            monkeypatch,
            transport,
            "kn_beta46",
            functools.partial(chance, n),
            functools.partial(their_moves, n),
            rounds=ROUNDS,
        )
        for n in (0, 1)
    ]


@pytest.mark.slow
def test_the_other_seats_hand_and_refusals_change_no_byte_of_any_call(monkeypatch, transport):
    (first, told), (second, told_otherwise) = kn_pair(monkeypatch, transport)
    assert told != told_otherwise
    assert first == second
    unused = {"UploadRules", "Play"} if transport == "connect" else {"UploadRules"}
    assert {method for method, _ in first} == set(METHODS) - EVENT_METHODS - unused


def test_the_other_seats_sealed_bid_changes_no_byte_of_any_call(monkeypatch, transport):
    (first, told), (second, told_otherwise) = (
        hear(monkeypatch, transport, "goofspiel", lambda *_: 0, lambda _, index=index: [{"index": index}], rounds=1)
        for index in (0, 5)
    )
    assert told != told_otherwise
    assert first == second


def test_the_other_seats_note_changes_no_byte_of_any_call_and_is_in_the_log(monkeypatch, transport):
    first, second = (
        hear(monkeypatch, transport, "goofspiel", lambda *_: 0, lambda _: [{"index": 0}], 3, note)
        for note in ("", "I bid low")
    )
    assert first == second


@pytest.mark.slow
def test_a_planted_leak_is_found(monkeypatch, transport):
    honest = LiveViews.data

    def leaky(views, viewer):
        data = honest(views, viewer)
        data["values"]["leak"] = len(str(honest(views, THEM)))
        return data

    monkeypatch.setattr(LiveViews, "data", leaky)
    (first, _), (second, _) = kn_pair(monkeypatch, transport)
    assert first != second


async def listen_in_at_an_event(transport, variant):
    """The other entrant's sealed bid, its note and its practice differ. Nothing that I am told of the event may."""
    async with own_server(transport) as tap:
        terms = {"rules": {"bundled": ["goofspiel"]}, "form": "EVENT_FORM_SWISS"}
        opened = await tap.call("OpenEvent", terms=terms)
        event = {"event_id": opened.event.id}
        [invitation] = (await tap.call("Invite", uses=2, **event)).invitations
        mine, theirs = [(await tap.call("SignUp", token=invitation, name=name)).token for name in ("me", "them")]
        attend = tap.channel.unary_stream(METHODS["Attend"][0])
        streams = [attend(event_pb2.AttendRequest(token=token).SerializeToString()) for token in (mine, theirs)]
        for stream in streams:
            await stream.read()
        await tap.call("StartEvent", **event)
        told = [[await stream.read(), await stream.read()] for stream in streams]
        tap.heard += [("Attend", data) for data in told[ME]]
        my_seat, their_seat = (event_pb2.AttendResponse.FromString(data).assignment.seat_token for _, data in told)
        for token in (my_seat, their_seat):
            await tap.call("TakeSeat", keep=False, token=token)
        move = {"index": 5 * variant, "note": "I bid high" * variant}
        assert (await tap.call("SubmitMove", keep=False, token=their_seat, decision_id=1, move=move)).verdict.accepted
        if variant:
            assert await tap.call("Practise", keep=False, token=theirs)

        await tap.call("Withdraw", token=mine)
        await tap.call("Practise", token=mine)
        await tap.call("Attend", token=mine)
        await tap.call("ReissueEntrantToken", name="them", **event)
        await tap.call("CloseEvent", **event)
        await tap.call("ListEvents")
        streams[THEM].cancel()
        for token in (mine, opened.spectator_token):
            for method in ("GetEvent", "GetLedger"):
                await tap.call(method, token=token)
            [pairing] = (await tap.call("ListPairings", token=token)).pairings
            for method in ("GetUpdate", "GetLog"):
                await tap.call(method, token=pairing.spectator_token)
        standings = await tap.call("GetStandings", keep=False, token=mine)
        for row in standings.standings:
            row.ClearField("present")  # That turns on the moment at which their stream closed.
        return [*tap.heard, ("GetStandings", standings.SerializeToString())]


def test_another_entrants_bid_note_and_practice_change_no_byte_of_any_call_about_the_event(monkeypatch, transport):
    monkeypatch.setattr("secrets.token_bytes", bytes)
    monkeypatch.setattr("secrets.randbelow", lambda _: 0)
    first, second = (asyncio.run(listen_in_at_an_event(transport, variant)) for variant in (0, 1))
    assert first == second
    assert {method for method, _ in first} >= EVENT_METHODS
