"""The Python client, against a real server."""

import gc
import json
import random
import runpy
import socket
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from pathlib import Path

import grpc
import pytest
import rfc8785

from referee.replay import Expected, Receipt, audit_log
from referee.service.embedded import ServerProcess
from referee.v1.match_pb2 import ON_TIMEOUT_DEFAULT_MOVE, TimeControl
from referee.v1.referee_pb2 import GetUpdateRequest
from referee_client import (
    BadProof,
    BadRules,
    BadSettings,
    Card,
    Choice,
    Connection,
    Move,
    Refused,
    Seat,
    ServerError,
    Unreachable,
    create_match,
    fetch_log,
    play,
    upload_rules,
    watch,
    wire,
)
from referee_client.proof import canonical
from tests.service.test_serve import KEY, certificate

EXAMPLES = Path(__file__).parents[2] / "clients/python/examples"
COUNTER = """
game "Counter"
seats 2
var total = 0
decision turn "Add some." default add
move add(amount in [1, 2, 3]) in turn:
    require small: amount < 3 else "Three is too many."
    total += amount
rule main:
    while total < 10:
        ask active: turn
        active = next(active)
    finish goal won by active
"""


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with ServerProcess(tmp_path_factory.mktemp("server"), "--search") as running:
        yield running


@pytest.fixture
def connection(server):
    with Connection(server.address) as opened:
        yield opened


@pytest.fixture
def threads():
    pool = ThreadPoolExecutor(8)
    yield pool
    pool.shutdown(wait=False)


def at_random(seed):
    rng = random.Random(seed)
    return lambda turn: rng.choice(turn.moves).at_random(rng)


def first(turn):
    return turn.moves[0]


def counter(connection, **settings):
    return create_match(connection, rules_hash=upload_rules(connection, {"counter.rules": COUNTER}), **settings)


def moves_in(log):
    return [record for record in map(json.loads, log.splitlines()) if record["type"] == "move"]


@contextmanager
def dead_address():
    """A port of our own on which nothing listens."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield f"127.0.0.1:{held.getsockname()[1]}"


@contextmanager
def relay(address):
    """Passes connections on to the server. Gives its address, and a function that makes those now open go deaf."""
    host, port = address.split(":")
    opened, deaf = [], set()

    def pump(source, sink):
        with suppress(OSError):
            while data := source.recv(65536):
                if sink not in deaf:
                    sink.sendall(data)

    def accept():
        with suppress(OSError):
            while True:
                near, far = listener.accept()[0], socket.create_connection((host, int(port)))
                opened.append((near, far))
                for ends in ((near, far), (far, near)):
                    threading.Thread(target=pump, args=ends, daemon=True).start()

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=accept, daemon=True).start()
        yield f"127.0.0.1:{listener.getsockname()[1]}", lambda: deaf.update(near for near, _ in opened)
    for pair in opened:
        for end in pair:
            end.close()


@pytest.mark.slow_except("goofspiel")
@pytest.mark.parametrize(
    "rules",
    [
        ["kn_beta46", "house/quick_game", "house/most_wanted", "house/foresight", "house/hand_limit"],
        ["house/快攻", "house/constructed"],
        ["hearts"],
        ["goofspiel"],
    ],
    ids=lambda rules: rules[0],
)
def test_seats_share_the_seed_and_get_receipts_that_the_log_agrees_with(rules, connection, threads):
    match = create_match(connection, *rules)

    def sit(token):
        with Seat(token, connection) as seat:
            return seat.play(at_random(token), retries=1000), seat.receipt(), seat.shared_seed

    results, receipts, shared = zip(*threads.map(sit, match.seat_tokens), strict=True)
    expected = Expected(receipts=tuple(Receipt.parse(receipt.encode()) for receipt in receipts))
    verdict = audit_log(fetch_log(connection, match.spectator_token), expected)
    assert verdict.valid and verdict.checks["receipt"] == "passed"
    assert all(shared) and len(verdict.seats_with_entropy) == len(results)
    assert {(result.winners, result.reason) for result in results} == {
        (tuple(verdict.result["winners"]), verdict.result["reason"])
    }


def test_the_view_built_from_differences_is_the_servers_whole_view(connection, threads):
    match = create_match(connection, "house/quick_game", seed=3)
    threads.submit(play, at_random(1), match.seat_tokens[1], connection)
    choose, events = at_random(0), []

    def decide(turn):
        request = GetUpdateRequest(token=match.seat_tokens[0])
        whole = connection.call(lambda stub: stub.GetUpdate, request).update
        # Cards are equal by handle alone, so it is their reprs that show every value.
        assert repr(turn.view) == repr(wire.Reader(turn.game.cards).view(whole.view))
        events.extend(turn.events)
        assert [event.text for event in events] == [event.text for event in whole.events]
        return choose(turn)

    play(decide, match.seat_tokens[0], connection)
    assert len(events) > 50


def test_a_refusal_is_a_typed_error_and_the_turn_comes_again(connection, threads):
    match = counter(connection)
    other = threads.submit(play, first, match.seat_tokens[1], connection)
    with Seat(match.seat_tokens[0], connection) as seat:
        turns = seat.turns()
        asked = next(turns)
        with pytest.raises(Refused) as caught:
            seat.submit(Move("add", {"amount": 3}))
        refusal = caught.value
        assert (refusal.code, refusal.requirement, refusal.message) == ("requirement", "small", "Three is too many.")
        again = next(turns)
        assert (again.decision, again.refusal) == (asked.decision, refusal)
        tries = []
        with pytest.raises(Refused, match="unknown_move"):
            seat.play(lambda turn: tries.append(turn) or Move("subtract"), retries=2)
        assert len(tries) == 3
        with pytest.raises(TypeError, match="must be a Move"):
            seat.play(lambda turn: None)
        assert seat.play(lambda turn: Move("add", {"amount": 2})) == other.result()


def test_a_move_that_comes_too_late_is_passed_over(connection, threads):
    match = counter(connection, time_control=TimeControl(decision_ms=100, on_timeout=ON_TIMEOUT_DEFAULT_MOVE))
    threads.submit(play, first, match.seat_tokens[1], connection)

    def dawdle(turn):
        assert turn.seconds_left <= 0.1
        watch(match.spectator_token, connection)
        return turn.moves[1]

    assert play(dawdle, match.seat_tokens[0], connection).reason == "goal"


@pytest.mark.slow
def test_a_match_goes_on_over_a_killed_server_and_a_dead_address(server, threads):
    with dead_address() as dead, Connection([dead, server.address]) as connection:
        match = counter(connection)
        other = threads.submit(play, first, match.seat_tokens[1], connection)

        def decide(turn):
            if turn.decision.id == 2:
                server.kill()
                threads.submit(server.start)
            return turn.moves[0]

        assert play(decide, match.seat_tokens[0], connection) == other.result()
        assert len(moves_in(fetch_log(connection, match.spectator_token))) == 10


def test_a_move_whose_verdict_is_lost_is_sent_again_and_counts_once(server, connection, threads):
    match = counter(connection)
    threads.submit(play, first, match.seat_tokens[1], connection)
    asked = []
    with relay(server.address) as (address, go_deaf), Connection(address, silence=1) as flaky:

        def decide(turn):
            asked.append(turn.decision.id)
            if turn.decision.id == 2:
                go_deaf()
            return turn.moves[0]

        assert play(decide, match.seat_tokens[0], flaky).reason == "goal"
    assert asked == [1, 2, 3, 4, 5]
    assert len(moves_in(fetch_log(connection, match.spectator_token))) == 10


@pytest.mark.parametrize("same_machine", [True, False])
def test_a_new_client_takes_over_a_seat_in_mid_match(same_machine, connection, threads, tmp_path, monkeypatch):
    match = counter(connection)
    other = threads.submit(play, first, match.seat_tokens[1], connection)
    with Seat(match.seat_tokens[0], connection) as seat:
        seat.submit(next(seat.turns()).moves[0])
        assert json.loads(seat.receipt())["receipt"]["final"] is False
    if not same_machine:
        monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path))
    with Seat(match.seat_tokens[0], connection) as seat:
        assert seat.play(first) == other.result()
        assert seat.shared_seed == same_machine


def test_no_stream_is_left_for_the_collector_whose_run_at_exit_could_hang_on_its_lock(server, threads):
    def streams():
        return {id(item) for item in gc.get_objects() if issubclass(type(item), grpc.Call) and hasattr(item, "__del__")}

    gc.collect()
    gc.disable()
    try:
        earlier_streams, earlier_threads = streams(), set(threading.enumerate())
        never_closed = Connection(server.address)
        match = counter(never_closed)
        other = threads.submit(play, first, match.seat_tokens[1], never_closed)
        assert play(first, match.seat_tokens[0], never_closed) == other.result()
        left_open = Seat(match.seat_tokens[0], never_closed)
        watch(match.spectator_token, never_closed)
        with pytest.raises(ServerError) as kept:
            fetch_log(never_closed, "wrong")
        Seat(counter(never_closed).seat_tokens[0], never_closed).close()
        for thread in set(threading.enumerate()) - earlier_threads:
            if thread.name == "referee-stream":
                thread.join()
        assert streams() <= earlier_streams
        assert left_open.result and kept.value.status == "UNAUTHENTICATED"
    finally:
        gc.enable()


def test_resigning_ends_the_match_for_everyone(connection):
    match = counter(connection)
    with Seat(match.seat_tokens[0], connection) as seat:
        seat.resign()
        assert list(seat.turns()) == []
    assert watch(match.spectator_token, connection) == seat.result
    assert (seat.result.winners, seat.result.reason) == ((1,), "resignation")


@pytest.mark.parametrize("lie", ["event", "move", "signature"])
def test_a_receipt_that_is_not_what_the_seat_saw_is_caught(lie, connection, threads, monkeypatch):
    match = counter(connection)
    threads.submit(play, first, match.seat_tokens[1], connection)
    with Seat(match.seat_tokens[0], connection) as seat:
        receive, send = seat._stream.receive, seat._stream.send

        def altered():
            response = receive()
            for event in response.update.events:
                if lie == "event" and event.type == "move" and event.fields["seat"].number == 1:
                    event.args["amount"].number = 2
            if lie == "signature" and response.update.receipt.json:
                response.update.receipt.json = response.update.receipt.json.replace('"format":1', '"format":2')
            return response

        def swapped(request):
            if lie == "move" and request.HasField("submit"):
                request.submit.move.index = 1
            send(request)

        monkeypatch.setattr(seat._stream, "receive", altered)
        monkeypatch.setattr(seat._stream, "send", swapped)
        complaint = {"event": "running_hash", "move": "move 1 was", "signature": "signature"}[lie]
        with pytest.raises(BadProof, match=complaint):
            seat.play(first)


def test_a_match_signed_by_another_key_than_the_pinned_one_is_left(connection):
    with pytest.raises(BadProof, match="`key`"):
        Seat(counter(connection).seat_tokens[0], connection, server_key="00" * 32)


def test_search_finds_the_winning_move_without_touching_the_match(connection, threads):
    match = counter(connection)
    threads.submit(play, lambda turn: turn.moves[1], match.seat_tokens[1], connection)
    with Seat(match.seat_tokens[0], connection) as seat:
        for turn in seat.turns():
            if turn.view.values["total"] == 8:
                break
            seat.submit(turn.moves[1])
        # Whoever reaches ten loses.
        one, two, three = turn.search.rollout([*turn.moves, Move("add", {"amount": 3})], count=5)
        assert (one.wins, two.wins, three.refusal.requirement) == ((5, 0), (0, 5), "small")
        world = turn.search.resample(seed=1)
        after = turn.search.step(turn.search.fork(world), world.decision.moves[0], with_view=True)
        assert (after.seat, after.view.values["total"]) == (1, 9)
        assert turn.search.step(world, turn.moves[1], fork=True).result.winners == (1,)
        with pytest.raises(Refused):
            turn.search.step(world, Move("add", {"amount": 3}))
        turn.search.release()
        with pytest.raises(ServerError) as caught:
            turn.search.fork(world)
        assert caught.value.status == "NOT_FOUND"
        assert seat.play(first).winners == (0,)


@pytest.mark.slow
def test_tls_the_organiser_key_and_the_receipt_file_come_from_settings(tmp_path, monkeypatch, threads):
    chain, key = certificate(tmp_path)
    (tmp_path / "other").mkdir()
    (tmp_path / "organiser").write_text(KEY)
    (tmp_path / "roots.pem").write_text(chain.read_text(), "utf-16", newline="\r\n")
    flags = f"--tls-cert={chain}", f"--tls-key={key}", f"--organiser-key-file={tmp_path / 'organiser'}"
    with ServerProcess(tmp_path, *flags) as secure, ExitStack() as stack:
        address = secure.address.replace("127.0.0.1", "localhost")
        with pytest.raises(Unreachable, match="CERTIFICATE_VERIFY_FAILED"):
            create_match(Connection(address, tls_roots=certificate(tmp_path / "other")[0]), "kuhn_poker")
        with pytest.raises(ServerError) as caught:
            create_match(Connection(address, tls_roots=chain), "kuhn_poker")
        assert caught.value.status == "UNAUTHENTICATED"
        connection = stack.enter_context(Connection(address, tls_roots=chain, organiser_key=KEY))
        match = create_match(connection, "kuhn_poker")
        threads.submit(play, first, match.seat_tokens[1], connection)
        settings = {"ADDRESS": address, "TOKEN": match.seat_tokens[0], "TLS_ROOTS": tmp_path / "roots.pem"}
        for name, value in (settings | {"RECEIPT": tmp_path / "receipt.json"}).items():
            monkeypatch.setenv(f"REFEREE_{name}", str(value))
        assert play(first).reason == "showdown"
    assert Receipt.from_file(str(tmp_path / "receipt.json")).body["match"] == match.id


def test_wrong_settings_are_named(connection, monkeypatch, tmp_path):
    monkeypatch.delenv("REFEREE_TOKEN", raising=False)
    (tmp_path / "roots.pem").write_text("not a certificate")
    with pytest.raises(BadSettings, match="REFEREE_TOKEN is not set"):
        play(first)
    with pytest.raises(BadSettings, match="no certificate"):
        Connection(connection.addresses, tls_roots=tmp_path / "roots.pem")
    with pytest.raises(BadSettings, match="No such file"):
        Connection(connection.addresses, tls_roots=tmp_path / "missing.pem")
    with pytest.raises(ServerError, match="not a token"):
        play(first, "wrong", connection)
    with pytest.raises(BadRules, match=r"bad\.rules:1:"):
        upload_rules(connection, {"bad.rules": "extends nothing_at_all\n"})
    with dead_address() as dead, pytest.raises(Unreachable, match=dead):
        play(first, "any", Connection(dead, patience=0.2))


def test_a_choice_is_filled_by_index_by_candidate_or_at_random():
    cards = Card(4), Card(7), Card(9)
    move = Move("keep", index=0, choice=Choice("cards", 2, 4, False, 2, cards, ("a", "b", "c")))
    assert move.choose([Card(9), Card(9), Card(4)]) == move.pick([2, 2, 0])
    assert move.pick([1, 0])["cards"] == (Card(7), Card(4))
    drawn = [move.at_random(random.Random(seed)).picks for seed in range(200)]
    assert {len(picks) for picks in drawn} == {2, 3, 4}
    assert max(picks.count(pick) for picks in drawn for pick in picks) == 2
    assert replace(move, choice=Choice("cards", 0, 3, False, 1, (), ())).at_random().picks == ()
    for wrong in (lambda: move.pick([3]), lambda: move.choose([Card(5)]), lambda: Move("pass").pick([0])):
        with pytest.raises(ValueError, match=r"candidate|no choice"):
            wrong()


def test_events_are_hashed_in_the_canonical_form_of_rfc_8785():
    awkward = {"\U00020000": [None, True, -(10**15)], "\uff21": '"\\\n\x1f\x7f\u2028卡', "a": {"z": {}, "b": []}}
    assert canonical(awkward) == rfc8785.dumps(awkward)


@pytest.mark.slow
def test_the_heuristic_kn_bot_beats_random_play(connection, threads):
    bot = runpy.run_path(str(EXAMPLES / "kn_bot.py"))
    bot["rng"].seed(0)
    wins = 0
    for seed in range(6):
        match, seat = create_match(connection, "kn_beta46", seed=seed), seed % 2
        threads.submit(play, at_random(seed), match.seat_tokens[1 - seat], connection)
        wins += play(bot["decide"], match.seat_tokens[seat], connection).winners == (seat,)
    assert wins >= 5
