import asyncio
import itertools
import os
import random
import signal
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import ExitStack

import grpc
import pytest

from referee.game import load
from referee.replay import Match
from referee.service.api.quotas import Rate
from referee.service.api.throttle import Throttle
from referee.service.failures import OverLimit
from referee.service.workers.searches import RollOut
from referee.service.workers.worlds import Worlds
from referee.v1 import referee_pb2 as pb
from referee.v1.search_pb2 import RolloutResponse
from tests.service.guest import ADD, COUNTER, LEAP, Guest, Stream, fails, logged, metric, of_type, until
from tests.service.trouble import newest_worker, workers_of

CHATTY = COUNTER.replace("    total += 1\n", "    total += 1\n" + f'    say "{"x" * 1_900}"\n' * 50)


@pytest.mark.parametrize("rate", [3, 4, 7, 200, 2_000])
def test_a_bucket_holds_exactly_five_seconds_of_requests_and_refills(monkeypatch, rate):
    now = [100.0]
    monkeypatch.setattr("time.monotonic", lambda: now[0])
    buckets = Rate("test", rate)
    for caller, wait, seconds in (("a", 0, 5), ("b", 0, 5), ("a", 1, 1), ("a", 60, 5)):
        now[0] += wait
        buckets.forget_idle()
        for _ in range(seconds * rate):
            buckets.charge(caller)
        with pytest.raises(OverLimit):
            buckets.charge(caller)


def test_a_crowd_of_messages_passes_in_order_and_leaves_turns_of_the_loop_for_new_calls():
    async def crowd():
        throttle, passed, counts = Throttle(per_turn=8), [], [0]

        async def message(number):
            await throttle.enter()
            passed.append(number)

        everyone = asyncio.gather(*map(message, range(100)))
        while not everyone.done():
            await asyncio.sleep(0)
            counts.append(len(passed))
        return passed, max(now - before for before, now in itertools.pairwise(counts))

    assert asyncio.run(crowd()) == (list(range(100)), 8)


@pytest.mark.slow
def test_a_flood_is_cut_off_while_fast_play_and_other_tokens_go_on(start):
    _, guest = start("--requests-per-second=2")
    flooded, played = guest.seated(guest.counter()), guest.seated(guest.counter(100))
    with guest.play(flooded.seat_tokens[0]) as stream, fails("RESOURCE_EXHAUSTED", "requests_per_second"):
        for _ in range(500):
            stream.submit(1, LEAP)
        list(stream.responses)
    for number in range(100):
        token = played.seat_tokens[number % 2]
        assert guest.submit(token, guest.update(token).decision.id, ADD).accepted
    with fails("RESOURCE_EXHAUSTED", "requests_per_second"):
        for _ in range(500):
            assert guest.submit(played.seat_tokens[1], 50, ADD).accepted
    statuses = set()
    for _ in range(100):
        with pytest.raises(grpc.RpcError) as caught:
            guest.update("a guess")
        statuses.add(caught.value.code().name)
    assert statuses == {"UNAUTHENTICATED", "RESOURCE_EXHAUSTED"}
    assert guest.update(flooded.seat_tokens[1]).HasField("view")


@pytest.mark.slow
def test_each_stated_limit_refuses_with_its_name(start):
    limits = {"matches": 2, "streams": 4, "streams_per_seat": 2, "spectators": 1, "upload_megabytes": 1}
    flags = [f"--{name.replace('_', '-')}={most}" for name, most in limits.items()]
    _, guest = start("--message-bytes=2000000", *flags)
    assert limits.items() <= dict(guest.call("GetServer").limits).items()
    match, other = guest.counter(), guest.counter()
    with fails("RESOURCE_EXHAUSTED", "`matches`"):
        guest.counter()
    with fails("RESOURCE_EXHAUSTED", "larger than max"):
        guest.upload("#" * 2_000_001)
    with fails("RESOURCE_EXHAUSTED", "other than an upload"):
        guest.submit(match.seat_tokens[0], 1, {"index": 0, "picks": [1] * 300_000})
    with fails("RESOURCE_EXHAUSTED", "`upload_megabytes`"):
        guest.upload(COUNTER + f"# {'x' * 1_000}\n" * 1_100)
    with ExitStack() as stack:

        def watch(token):
            stream = guest.call("Watch", token=token)
            stack.callback(stream.cancel)
            next(stream)

        for token, room, name in [
            (match.seat_tokens[0], 2, "`streams_per_seat`"),
            (match.spectator_token, 1, "`spectators`"),
            (other.seat_tokens[0], 1, "`streams`"),
        ]:
            for _ in range(room):
                watch(token)
            with fails("RESOURCE_EXHAUSTED", name):
                watch(token)
    guest.call("EndMatch", token=other.organiser_token)
    assert guest.counter().seat_tokens


def padded(request, size, grow):
    """The request, with `grow(request, n)` called so that it has exactly `size` bytes."""
    for padding in range(size - request.ByteSize() - 20, size):
        grow(request, padding)
        if request.ByteSize() == size:
            return request
    raise AssertionError("no padding fits")


@pytest.mark.slow
def test_sizes_are_exact_at_their_stated_number(start):
    _, guest = start("--message-bytes=1100000", "--upload-megabytes=1")
    token = guest.seated(guest.counter()).seat_tokens[0]

    def submit(size):
        request = pb.SubmitMoveRequest(token=token, decision_id=1)
        return guest.stub.SubmitMove(padded(request, size, lambda one, n: setattr(one.move, "name", "x" * n)))

    def upload(size):
        request = pb.UploadRulesRequest(files=[{"name": "comment.rules"}])
        return guest.stub.UploadRules(padded(request, size, lambda one, n: setattr(one.files[0], "content", b"#" * n)))

    def store(size):
        return guest.upload(COUNTER + "#" * (size - 2 * len(COUNTER.encode()) - 1) + "\n")

    def create(length):
        return guest.create("kuhn_poker", label="牌" * length, request_id="r" * length, players=["p" * length] * 2)

    for call, most, status, saying in [
        (submit, 256 * 1_024, "RESOURCE_EXHAUSTED", "other than an upload"),
        (upload, 1_100_000, "RESOURCE_EXHAUSTED", "larger than max"),
        (store, 2**20, "RESOURCE_EXHAUSTED", "`upload_megabytes`"),
        (create, 200, "INVALID_ARGUMENT", "200 characters"),
    ]:
        with fails(status, saying):
            call(most + 1)
        assert call(most)


@pytest.mark.slow
def test_as_many_streams_as_are_allowed_may_open_at_once_from_one_address(start):
    _, guest = start("--streams=4")
    token = guest.create("kuhn_poker").seat_tokens[0]
    with ExitStack() as stack:
        opened = [stack.enter_context(Stream(guest.stub, None)) for _ in range(4)]
        guest.call("GetServer")
        for stream in opened:
            stream.send(join={"token": token})
        assert [stream.next().empty_seats for stream in opened] == [[1]] * 4
        with guest.play(token) as stream, fails("RESOURCE_EXHAUSTED", "`streams` is 4"):
            stream.next()


@pytest.mark.slow
def test_exactly_as_many_uploads_as_are_allowed_may_wait(start):
    server, guest = start("--upload-queue=2")
    guest.upload(COUNTER)
    worker = newest_worker(server)
    worker.suspend()
    with ThreadPoolExecutor(3) as pool:
        uploads = [pool.submit(guest.upload, COUNTER) for _ in range(3)]
        try:
            with fails("RESOURCE_EXHAUSTED", "`upload_queue`"):
                next(as_completed(uploads)).result()
        finally:
            worker.resume()
    assert [upload.exception() for upload in uploads].count(None) == 2


@pytest.mark.parametrize(("most", "unfinished"), [(10, 0), (9, 1)])
def test_a_rollouts_first_move_counts_towards_its_limit(tmp_path, most, unfinished):
    (tmp_path / "ten.rules").write_text(COUNTER.replace("move spin in turn:\n    while true: total = 0\n", ""), "utf-8")
    match = Match(load(tmp_path / "ten.rules", options={"goal": 10}), bytes(32))
    for seat in range(2):
        match.join(seat, "", None, "")
    response = RolloutResponse.FromString(RollOut(0, [(0, [])], 1, 0, 0, most).run(Worlds(match, 0, 1)))
    assert response.outcomes[0].unfinished == unfinished


@pytest.mark.slow
def test_a_reader_that_stops_is_cut_off_without_stalling_its_match_and_can_resume(start):
    server, guest = start("--backlog-bytes=100000")
    match = guest.seated(guest.counter(100_000, CHATTY))
    # Without this, the client's window grows, and it takes many megabytes before the server notices anything.
    narrow = grpc.insecure_channel(server.address, [("grpc.http2.bdp_probe", 0), ("grpc.enable_http_proxy", 0)])
    with Guest(server.address, narrow) as sleeper:
        watching = sleeper.call("Watch", token=match.spectator_token)
        cursor, moves = next(watching).update.cursor, 0
        while not logged(server, "slow_reader_cut_off"):
            assert moves < 1_000 and guest.submit(match.seat_tokens[moves % 2], moves // 2 + 1, ADD).accepted
            moves += 1
        with fails("RESOURCE_EXHAUSTED", "backlog_bytes"):
            for response in watching:
                cursor = response.update.cursor or cursor
    guest.call("EndMatch", token=match.organiser_token)
    rest = [
        event
        for reply in guest.call("Watch", token=match.spectator_token, cursor=cursor)
        for event in reply.update.events
    ]
    assert cursor + len(rest) == moves * 51 + 1


@pytest.mark.slow
def test_bundled_rules_need_no_worker_and_idle_matches_and_workers_leave_memory(start):
    server, guest = start("--idle-seconds=1")
    guest.seated(guest.create("kuhn_poker"))
    assert not workers_of(server)
    match = guest.seated(guest.counter())
    guest.submit(match.seat_tokens[0], 1, ADD)
    assert workers_of(server)
    until(lambda: not workers_of(server) and not metric(server, "matches_in_memory"))
    assert guest.submit(match.seat_tokens[1], 1, ADD).accepted
    assert not logged(server, "worker_lost")


@pytest.mark.slow
def test_a_busy_server_plays_bundled_rules_on_its_other_cores_too(start):
    server, guest = start("--spare-workers=1")
    matches = [guest.seated(guest.create("kuhn_poker")) for _ in range(20)]
    assert len(workers_of(server)) == min(1, os.cpu_count() - 1)
    assert guest.play_on(matches[-1], random.Random(0)).result.winners
    assert guest.records(matches[-1])


@pytest.mark.slow
def test_a_killed_workers_matches_are_rebuilt_and_their_streams_go_on(start):
    server, guest = start("--workers=1")
    matches = [guest.seated(guest.counter(2, text)) for text in (COUNTER, COUNTER + "# Other rules.\n")]
    assert len(workers_of(server)) == 2
    with guest.play(matches[0].seat_tokens[1], differences=True) as stream:
        stream.next()
        for worker in workers_of(server):
            worker.kill()
        for match in matches:
            assert guest.submit(match.seat_tokens[0], 1, ADD).accepted
        update = stream.next()
        assert (update.decision.id, update.view.values["total"].number, len(update.events)) == (1, 1, 1)
        stream.submit(1, ADD)
        assert stream.until("result").result.reason == "goal_reached"
    assert len(of_type(guest.records(matches[0]), "move")) == 2


@pytest.mark.slow
def test_a_worker_that_hangs_holds_up_no_other_rules_and_costs_only_the_match_it_was_on(start):
    server, guest = start()
    stuck, beside = guest.seated(guest.counter(1)), guest.seated(guest.counter(1))
    worker = newest_worker(server)
    elsewhere = guest.seated(guest.counter(1, COUNTER + "# Other rules.\n"))
    worker.suspend()
    with guest.play(elsewhere.seat_tokens[0]) as stream:
        with fails("DEADLINE_EXCEEDED"):
            guest.submit(stuck.seat_tokens[0], 1, ADD, timeout=2)
        stream.submit(1, ADD)
        assert stream.next("verdict").accepted
    # This is how the system ends a process that has used up its processor time.
    worker.send_signal(signal.SIGXCPU)
    worker.resume()
    assert guest.result(stuck).reason == "aborted"
    assert of_type(guest.records(stuck), "abort")[0]["cause"] == "guard"
    assert guest.submit(beside.seat_tokens[0], 1, ADD).accepted


@pytest.mark.slow
@pytest.mark.parametrize("flag", ["--worker-seconds=1", "--worker-megabytes=150"])
def test_an_upload_that_costs_more_than_a_worker_may_use_is_refused(start, flag):
    _, guest = start(flag)
    costly = COUNTER + "".join(f"move m{n} in turn:\n    total += total * {n} + goal\n" for n in range(20_000))
    with fails("RESOURCE_EXHAUSTED", flag[2:].partition("=")[0].replace("-", "_")):
        guest.upload(costly)
    assert guest.upload(COUNTER)
