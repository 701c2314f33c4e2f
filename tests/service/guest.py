"""A bare client, written from the protocol page. It hides nothing, so tests see just what the server sends."""

import hashlib
import json
import queue
import random
import time
import urllib.request
from contextlib import contextmanager

import grpc
import pytest
import rfc8785
from prometheus_client.parser import text_string_to_metric_families

from referee.replay import Expected, Receipt, audit_log
from referee.v1 import event_pb2, event_pb2_grpc, referee_pb2_grpc, search_pb2, search_pb2_grpc, table_pb2
from referee.v1 import referee_pb2 as pb

PATIENCE = 120
CHANNEL_OPTIONS = [
    ("grpc.initial_reconnect_backoff_ms", 100),
    ("grpc.max_reconnect_backoff_ms", 100),
    ("grpc.use_local_subchannel_pool", 1),
    ("grpc.enable_http_proxy", 0),
]

COUNTER = """\
game "Counter"
seats 2
option goal = 20 from 1 to 100000
var total = 0
decision turn "Add one." default add
move add in turn:
    total += 1
move spin in turn:
    while true: total = 0
move leap in turn:
    require late: total > 100000 else "還不能跳。"
    total += 2
rule main:
    while total < goal:
        ask active: turn
        active = next(active)
    finish goal_reached won by active
"""
ADD, SPIN, LEAP = {"name": "add"}, {"name": "spin"}, {"name": "leap"}


class Guest:
    def __init__(self, address, channel=None):
        self.channel = channel or grpc.insecure_channel(address, CHANNEL_OPTIONS)
        self.stub = referee_pb2_grpc.RefereeServiceStub(self.channel)
        self.search = search_pb2_grpc.SearchServiceStub(self.channel)
        self.events = event_pb2_grpc.EventServiceStub(self.channel)
        self.metadata = ()
        self.waits = True

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.channel.close()

    def call(self, method, timeout=PATIENCE, **fields):
        services = (self.stub, pb), (self.search, search_pb2), (self.events, event_pb2)
        stub, messages = next(service for service in services if hasattr(service[0], method))
        request = getattr(messages, f"{method}Request")(**fields)
        return getattr(stub, method)(request, timeout=timeout, metadata=self.metadata, wait_for_ready=self.waits)

    def upload(self, text, name="counter.rules"):
        reply = self.call("UploadRules", files=[{"name": name, "content": text.encode()}])
        assert reply.rules_hash, reply.diagnostics
        return reply.rules_hash

    def create(self, *bundled, **settings):
        return self.call("CreateMatch", rules={"bundled": bundled}, **settings)

    def counter(self, goal=20, text=COUNTER, **settings):
        return self.call("CreateMatch", rules={"hash": self.upload(text), "options": {"goal": str(goal)}}, **settings)

    def seated(self, match):
        for token in match.seat_tokens:
            self.call("TakeSeat", token=token)
        return match

    def update(self, token, **more):
        return self.call("GetUpdate", token=token, **more).update

    def submit(self, token, decision, move, **more):
        return self.call("SubmitMove", token=token, decision_id=decision, move=move, **more).verdict

    def result(self, match):
        return self.update(match.organiser_token, wait_ms=60_000).result

    def play_on(self, match, rng, moves=10**9):
        """Make random moves for every seat by unary calls. Gives the organiser's last update."""
        seen = self.update(match.organiser_token)
        while moves and not seen.HasField("result"):
            token = match.seat_tokens[seen.view.to_act[0]]
            decision = self.update(token).decision
            moves -= self.submit(token, decision.id, random_move(decision, rng)).accepted
            seen = self.update(match.organiser_token, cursor=seen.cursor)
        return seen

    def log(self, match):
        return "".join(piece.text for piece in self.call("GetLog", token=match.spectator_token))

    def records(self, match):
        """The log's records, once it has passed an audit with the server's key and every seat's receipt."""
        text = self.log(match)
        receipts = [self.call("GetReceipt", token=token).receipt.json for token in match.seat_tokens]
        key = self.call("GetServer").public_key
        expected = Expected(keys=(key,), receipts=tuple(Receipt.parse(receipt.encode()) for receipt in receipts))
        verdict = audit_log(text.encode(), expected)
        assert verdict.valid, verdict.problems
        return [json.loads(line) for line in text.rstrip("\n").split("\n")]

    def play(self, token, **join):
        return Stream(self.stub, {"token": token, **join}, self.waits)


class Stream:
    """A seat's `Play` stream."""

    def __init__(self, stub, join, waits=True):
        self._outgoing = queue.SimpleQueue()
        self.responses = stub.Play(iter(self._outgoing.get, None), timeout=PATIENCE, wait_for_ready=waits)
        self.responses.add_done_callback(lambda _: self._outgoing.put(None))
        if join is not None:
            self.send(join=join)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.responses.cancel()

    def send(self, **fields):
        self._outgoing.put(pb.PlayRequest(**fields))

    def submit(self, decision, move):
        self.send(submit={"decision_id": decision, "move": move})

    def next(self, having="update"):
        return getattr(next(response for response in self.responses if response.HasField(having)), having)

    def until(self, field):
        """The next update that has the field."""
        while True:
            update = self.next()
            if field in [found.name for found, _ in update.ListFields()]:
                return update


def random_move(decision, rng):
    index = rng.randrange(len(decision.moves))
    choice = decision.moves[index].choice
    pool = list(range(len(choice.candidates))) * choice.repeats
    return {"index": index, "picks": rng.sample(pool, rng.randint(choice.min, min(choice.max, len(pool))))}


def simplest_bot(guest, token, seed, **join):
    rng, updates = random.Random(seed), []
    with guest.play(token, **join) as stream:
        for response in stream.responses:
            if response.HasField("update"):
                updates.append(response.update)
                if response.update.HasField("decision"):
                    stream.submit(response.update.decision.id, random_move(response.update.decision, rng))
            assert not response.verdict.HasField("refusal")
    return updates


def plain(value):
    match value.WhichOneof("kind"):
        case None:
            return None
        case "list":
            return [plain(item) for item in value.list.items]
        case "card":
            return {"handle": value.card.handle} | ({"name": value.card.name} if value.card.name else {})
        case "card_name":
            return {"name": value.card_name}
        case "seat":
            return {"seat": value.seat}
        case "zone":
            owners = {name: getattr(value.zone, name) for name in ("seat", "host") if value.zone.HasField(name)}
            return {"zone": value.zone.name} | owners
        case kind:
            return getattr(value, kind)


def applied(view, difference):
    if not difference.partial:
        return difference
    merged = table_pb2.View()
    merged.CopyFrom(difference)
    merged.partial = False
    for new, old in zip([merged, *merged.seats], [view, *view.seats], strict=True):
        for name in set(old.values) - set(new.values):
            new.values[name].CopyFrom(old.values[name])
    changed = {(zone.name, zone.seat): zone for zone in difference.zones}
    del merged.zones[:]
    merged.zones.extend(changed.get((zone.name, zone.seat), zone) for zone in view.zones)
    return merged


def running_hash(events):
    digest = bytes(32)
    for event in events:
        fact = {"type": event.type} | {name: plain(value) for name, value in event.fields.items()}
        if "move" in event.fields:
            fact["args"] = {name: plain(value) for name, value in event.args.items()}
        digest = hashlib.sha256(digest + rfc8785.dumps(fact)).digest()
    return digest.hex()


def of_type(records, kind):
    return [record for record in records if record["type"] == kind]


@contextmanager
def fails(status, saying=""):
    with pytest.raises(grpc.RpcError) as caught:
        yield
    assert (caught.value.code().name, saying in caught.value.details()) == (status, True), caught.value.details()
    assert "Traceback" not in caught.value.details()


def until(condition):
    deadline = time.monotonic() + PATIENCE
    while not (found := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.05)
    return found


def logged(server, event):
    """The server's log lines of one kind. Every line must be JSON."""
    return [line for line in map(json.loads, server.log().split("\n")[:-1]) if line["event"] == event]


def metric(server, name, **labels):
    address = logged(server, "started")[-1]["metrics"]
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(f"http://{address}/metrics") as page:
        families = text_string_to_metric_families(page.read().decode())
    samples = [sample for family in families for sample in family.samples if sample.name == f"referee_{name}"]
    return sum(sample.value for sample in samples if labels.items() <= sample.labels.items())
