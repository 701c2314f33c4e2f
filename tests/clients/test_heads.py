"""Every entrant keeps and checks what an organiser signs. The organiser here is scripted, so that it can lie.

Its matches are played on a real server.
"""

import json
import os
import queue
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from itertools import product

import grpc
import pytest

from referee.conformance.relay import CHANNEL_OPTIONS, Meddler, _Relay
from referee.replay import Signer
from referee.replay.canonical import canonical
from referee.v1 import event_pb2 as pb
from referee.v1 import event_pb2_grpc
from referee.v1.game_pb2 import Rules
from referee.v1.match_pb2 import Signed
from referee.v1.referee_pb2 import EndMatchRequest, GetServerRequest
from referee_client import Connection, fetch_log, play
from tests.clients.toolchains import ENTRANTS, LANGUAGES, entrant

SIGNER = Signer(bytes(32))
EVENT = "e" * 24
NAMES = ["我", "you"]
WAIT = 120
LIES = ["signature", "match", "names", "event", "result", "table", "receipt", "fork"]

every_entrant = pytest.mark.parametrize("kind", ENTRANTS)
# `referee enter` keeps and checks heads with the Python client's code.
every_language = pytest.mark.parametrize("kind", LANGUAGES)


def head(number, kind, signer=SIGNER, **fields):
    body = canonical({"type": kind, "event": EVENT, "number": number, "key": signer.public_key} | fields).decode()
    return Signed(json=f'{{"entry":{body},"signature":"{signer.entry(body)}"}}')


def greeting(phase=pb.EVENT_PHASE_RUNNING, latest=None, event=EVENT):
    latest = latest or head(1, "terms", seats=2)
    return pb.AttendResponse(event=pb.EventInfo(id=event, phase=phase), name=NAMES[0], head=latest)


def seat_in(match, number, /, **lies):
    created = match.created
    announced = head(number, "pairing", **{"match": created.match.id, "seats": NAMES} | lies)
    return pb.Assignment(match_id=created.match.id, seat_token=created.seat_tokens[0], players=NAMES, head=announced)


def report(assignment, result, number, **lies):
    said = {"winners": list(result.winners), "reason": result.reason, "payoffs": list(result.payoffs)}
    signed = head(number, "result", match=assignment.match_id, **said | lies)
    return pb.AttendResponse(report={"assignment": assignment, "result": said, "head": signed}, cursor=number)


class Organiser(event_pb2_grpc.EventServiceServicer):
    """Sends what it is given. `None` ends the stream."""

    def __init__(self, stage, folder):
        self.stage, self.kept = stage, folder / "kept" / f"{EVENT}.jsonl"
        self.requests, self._news = queue.SimpleQueue(), queue.SimpleQueue()

    def GetEvent(self, request, context):
        return pb.GetEventResponse(event=pb.EventInfo(id=EVENT), name=NAMES[0])

    def Attend(self, request, context):
        self.requests.put(request)
        while context.is_active():
            try:
                news = self._news.get(timeout=0.1)
            except queue.Empty:
                continue
            if news is None:
                return
            yield pb.AttendResponse(assignment=news) if isinstance(news, pb.Assignment) else news

    def send(self, *news):
        for one in news:
            self._news.put(one)

    def match(self):
        return self.stage.match(Rules(bundled=["kuhn_poker"]))

    def oppose(self, match):
        with Connection(self.stage.server.address) as connection:
            result = play(lambda turn: turn.moves[0], match.created.seat_tokens[1], connection)
            return result, fetch_log(connection, match.created.spectator_token)

    def lines(self):
        return self.kept.read_text("utf-8").split("\n")


@pytest.fixture
def start(stage, tmp_path):
    """Gives the organiser, and the process of an entrant that attends."""
    with ExitStack() as exits:
        organiser = Organiser(stage, tmp_path)
        channel = exits.enter_context(grpc.insecure_channel(stage.server.address, CHANNEL_OPTIONS))
        server = grpc.server(exits.enter_context(ThreadPoolExecutor(16)))
        event_pb2_grpc.add_EventServiceServicer_to_server(organiser, server)
        server.add_generic_rpc_handlers([_Relay(channel, Meddler())])
        settings = {"REFEREE_ADDRESS": f"127.0.0.1:{server.add_insecure_port('127.0.0.1:0')}", "REFEREE_TOKEN": "t"}
        server.start()
        exits.callback(server.stop, None)

        def run(command, **more):
            pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "encoding": "utf-8"}
            process = subprocess.Popen(command, cwd=tmp_path, env=os.environ | settings | more, **pipes)
            exits.enter_context(process)
            exits.callback(process.kill)
            return organiser, process

        yield run


def ended(process):
    out, err = process.communicate(timeout=WAIT)
    return process.returncode, out, err


@pytest.mark.slow
@every_entrant
def test_an_entrant_plays_at_once_resumes_and_keeps_everything_once(start, kind):
    organiser, process = start(entrant(kind), REFEREE_MATCHES_AT_ONCE="3")
    waiting, quick, missed = (organiser.match() for _ in range(3))
    seats = [seat_in(match, number) for number, match in enumerate([waiting, quick, missed], 2)]
    organiser.send(greeting(), seats[0], pb.AttendResponse(), seats[1])
    assert organiser.requests.get(timeout=WAIT).matches_at_once == 3
    result, log = organiser.oppose(quick)
    reports = [report(seats[1], result, 5)]
    # A stream that ends before the event has is a break, and the next one repeats the open match.
    organiser.send(reports[0], None, greeting(), seats[0])
    assert organiser.requests.get(timeout=WAIT).cursor == 5
    reports.append(report(seats[0], organiser.oppose(waiting)[0], 6))
    forfeit = EndMatchRequest(token=missed.created.organiser_token, forfeit_seat=0)
    reports.append(report(seats[2], organiser.stage.server.call("EndMatch", forfeit).result, 7))
    last = greeting(pb.EVENT_PHASE_FINISHED, head(8, "end"))
    organiser.send(*reports, last, None)
    status, out, err = ended(process)
    assert (status, out.count(" against ")) == (0, 3) and "in the match" not in err
    heads = [greeting().head, *(seat.head for seat in seats), *(one.report.head for one in reports), last.head]
    lines = list(filter(None, organiser.lines()))
    assert sorted(line for line in lines if line.startswith('{"entry"')) == sorted(one.json for one in heads)
    receipts = [json.loads(line)["receipt"] for line in lines if line.startswith('{"receipt"')]
    assert sorted(one["match"] for one in receipts if one["final"]) == sorted(seat.match_id for seat in seats)
    assert kind == "command" or b'"note":"one of 2"' in log


@pytest.mark.slow_except("python-names")
@pytest.mark.parametrize(("kind", "lie"), [*product(LANGUAGES, LIES), ("command", "table"), ("command", "receipt")])
def test_a_false_head_is_kept_and_stops_the_entrant(start, kind, lie):
    organiser, process = start(entrant(kind))
    match = organiser.match()
    lies = {"match": {"match": "another"}, "names": {"seats": NAMES[::-1]}, "event": {"event": "f" * 24}}
    seat = seat_in(match, 2, **lies.get(lie, {}))
    if lie == "signature":
        seat.head.json = seat.head.json.replace('"number":2', '"number":3')
    if lie == "receipt":
        seat = seat_in(organiser.match(), 2)
        seat.seat_token = match.created.seat_tokens[0]
    organiser.send(greeting(), seat)
    evidence = seat.head
    if lie in ("result", "table", "receipt"):
        result = organiser.oppose(match)[0]
    if lie in ("result", "table"):
        other = type(result)((1 - result.winners[0],), result.reason, result.payoffs)
        false = report(seat, other, 3) if lie == "table" else report(seat, result, 3, winners=list(other.winners))
        organiser.send(false, greeting(pb.EVENT_PHASE_FINISHED), None)
        evidence = false.report.head
    if lie == "fork":
        organiser.send(greeting(latest=(evidence := head(2, "end"))))
    status, _, err = ended(process)
    assert status == 1 and any(word in err for word in ("head", "ledger", "entry", "receipt")), err
    assert evidence.json in organiser.lines()
    if lie in (*lies, "signature"):
        assert 0 in match.watch().empty_seats


@pytest.mark.slow
@every_language
def test_heads_from_before_a_crash_are_held_against_new_ones(start, kind, tmp_path):
    before = [head(1, "terms", seats=4).json, '{"entry":{"num']
    (tmp_path / "kept").mkdir()
    (tmp_path / "kept" / f"{EVENT}.jsonl").write_text("\n".join(before))
    organiser, process = start(entrant(kind))
    organiser.send(greeting())
    status, _, err = ended(process)
    assert status == 1 and "two different lines 1" in err
    assert organiser.lines() == [*before, greeting().head.json, ""]


@pytest.mark.slow
@every_entrant
def test_only_the_pinned_keys_may_sign(start, stage, kind):
    table_key, stranger = stage.server.call("GetServer", GetServerRequest()).public_key, Signer(bytes([1]) * 32)
    organiser, process = start(entrant(kind), REFEREE_SERVER_KEY=f"{SIGNER.public_key.upper()}, {table_key}")
    match = organiser.match()
    organiser.send(greeting(), seat_in(match, 2))
    assert organiser.oppose(match)[0].reason not in ("timeout", "forfeit")
    organiser.send(greeting(latest=head(3, "end", stranger)))
    status, _, err = ended(process)
    assert status == 1 and stranger.public_key in err
    assert "REFEREE_SERVER_KEY must be" in ended(start(entrant(kind), REFEREE_SERVER_KEY="key.pem")[1])[2]


@pytest.mark.slow
@every_language
def test_an_events_id_is_never_a_path(start, kind, tmp_path):
    organiser, process = start(entrant(kind))
    organiser.send(greeting(event="../elsewhere"))
    assert "24 hexadecimal digits" in ended(process)[2] and not list(tmp_path.iterdir())


@pytest.mark.slow
@every_language
def test_a_folder_that_cannot_be_written_is_named_before_any_match(start, kind, tmp_path):
    (tmp_path / "a file").touch()
    organiser, process = start(entrant(kind), REFEREE_KEPT="a file")
    organiser.send(greeting())
    status, _, err = ended(process)
    assert status != 0 and "cannot keep heads and receipts" in err and "a file" in err
