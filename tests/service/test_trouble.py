"""The server's own trouble aborts no match and is charged to no clock. Only what the rules did is held against them."""

import asyncio
import threading
import time
from contextlib import contextmanager

import psutil
import pytest

from referee.cli.main import main
from referee.service.api import endpoint
from referee.service.server import serving
from referee.service.settings import Settings
from referee.service.workers.actions import Submit
from tests.service.guest import ADD, COUNTER, Guest, Stream, fails, logged, of_type, until
from tests.service.trouble import (
    HAS_PRLIMIT,
    kill_workers,
    newest_worker,
    no_descriptors,
    workers_keep_dying,
    workers_of,
)

linux = pytest.mark.skipif(not HAS_PRLIMIT, reason="staged with Linux's prlimit")

# `toil` takes some processor time. `hoard` holds a list of about 3 MB at each of `depth` levels.
HEAVY = (
    COUNTER.replace("var total = 0\n", "var total = 0\nvar found = 0\n")
    + """\
move toil in turn:
    total += 1
    found = count([1 for a in 1 to 500 for b in 1 to 1000 if (a * b + total) % 9973 == 1])
move hoard(depth in [3, 60]) in turn:
    total += 1
    found = heap([1], depth)
def heap(held: [Int], depth: Int) -> Int = if depth == 0 then 0 else deeper(depth) + held[0]
def deeper(depth: Int) -> Int = heap([n + depth for n in 1 to 90000], depth - 1)
"""
)


@contextmanager
def server_in_this_process(folder):
    """For faults that can be staged only from inside."""
    loop = asyncio.new_event_loop()
    thread = threading.Thread(target=loop.run_forever)
    thread.start()
    running = serving(Settings(str(folder / "referee.db"), folder / "referee.key", "127.0.0.1:0"))
    try:
        with Guest(asyncio.run_coroutine_threadsafe(running.__aenter__(), loop).result()) as guest:
            yield guest
    finally:
        asyncio.run_coroutine_threadsafe(running.__aexit__(None, None, None), loop).result()
        loop.call_soon_threadsafe(loop.stop)
        thread.join()
        loop.close()


def keep_failing(status, seconds, call):
    """As a client does that waits between its tries."""
    end = time.monotonic() + seconds
    while time.monotonic() < end:
        with fails(status):
            call()
        time.sleep(0.5)


@pytest.mark.slow
@pytest.mark.parametrize("trouble", [workers_keep_dying, pytest.param(no_descriptors, marks=linux)])
def test_a_server_without_workers_aborts_nothing_and_stops_the_clocks(start, trouble):
    server, guest = start()
    match = guest.seated(guest.counter(2, time_control={"decision_ms": 2_000}))
    with trouble(server):
        keep_failing("UNAVAILABLE", 3, lambda: guest.submit(match.seat_tokens[0], 1, ADD))
    assert all(guest.submit(token, 1, ADD).accepted for token in match.seat_tokens)
    assert guest.records(match)[-2]["reason"] == "goal_reached"


@pytest.mark.slow
def test_a_pause_binds_other_servers_and_ends_when_the_trouble_does(start, postgres_url):
    (troubled, guest), (_, other) = start(db=postgres_url), start(db=postgres_url)
    match = guest.seated(guest.counter(time_control={"decision_ms": 2_000}))
    with workers_keep_dying(troubled):
        keep_failing("UNAVAILABLE", 4, lambda: guest.submit(match.seat_tokens[0], 1, ADD))
        assert not other.update(match.spectator_token).HasField("result")
    assert (other.result(match).reason, other.result(match).winners) == ("timeout", [1])


@pytest.mark.slow
def test_no_server_calls_time_while_another_rebuilds_the_match_for_a_move(start, postgres_url):
    (_, guest), (slow, other) = start(db=postgres_url), start(db=postgres_url)
    other.counter()
    worker = newest_worker(slow)
    match = guest.seated(guest.counter(time_control={"decision_ms": 2_000}))
    worker.suspend()
    threading.Timer(4, worker.resume).start()
    assert other.submit(match.seat_tokens[0], 1, ADD).accepted


@linux
@pytest.mark.slow
def test_clocks_stand_while_no_seat_could_connect(start):
    server, guest = start()
    match = guest.seated(guest.create("kuhn_poker", time_control={"decision_ms": 3_000}))
    with no_descriptors(server):
        time.sleep(4)
    assert not guest.update(match.spectator_token).HasField("result")
    assert logged(server, "out_of_files")


@linux
@pytest.mark.slow
def test_a_request_is_not_called_wrong_because_the_server_cannot_open_a_file(start):
    server, guest = start()
    guest.call("GetServer")
    with no_descriptors(server):
        for call in (lambda: guest.create("goofspiel"), guest.counter):
            with fails("UNAVAILABLE"):
                call()
    assert guest.create("goofspiel") and guest.counter()


@pytest.mark.slow
@pytest.mark.parametrize(("error", "status"), [(KeyError, "INTERNAL"), (MemoryError, "UNAVAILABLE")])
def test_an_internal_error_is_not_charged_to_the_seat(tmp_path, monkeypatch, error, status):
    def broken(*_):
        raise error

    with server_in_this_process(tmp_path) as guest:
        match = guest.seated(guest.create("kuhn_poker", time_control={"bank_ms": 2_000}))
        token = match.seat_tokens[guest.update(match.seat_tokens[0]).view.to_act[0]]
        with monkeypatch.context() as patch:
            patch.setattr(Submit, "apply", broken)
            keep_failing(status, 2.5, lambda: guest.submit(token, 1, {"index": 0}))
        assert guest.submit(token, 1, {"index": 0}).accepted


def test_a_join_that_is_not_read_in_time_may_be_sent_again(tmp_path, monkeypatch):
    monkeypatch.setattr(endpoint, "_JOIN_SECONDS", 0.05)
    with server_in_this_process(tmp_path) as guest, Stream(guest.stub, None) as stream, fails("UNAVAILABLE", "join"):
        stream.next()


@pytest.mark.slow
def test_a_worker_that_is_stopped_from_outside_is_replaced_and_nobody_is_blamed(start):
    server, guest = start("--worker-seconds=1")
    match = guest.seated(guest.counter(1, time_control={"decision_ms": 3_000}))
    for worker in workers_of(server):
        worker.suspend()
    assert guest.submit(match.seat_tokens[0], 1, ADD).accepted
    assert guest.result(match).reason == "goal_reached"


@pytest.mark.slow
def test_a_move_counts_from_when_it_came_and_not_from_when_the_server_got_to_it(start):
    server, guest = start()
    match = guest.seated(guest.counter(time_control={"bank_ms": 3_000}))
    worker = newest_worker(server)
    worker.suspend()
    threading.Timer(3.5, worker.resume).start()
    assert guest.submit(match.seat_tokens[0], 1, ADD).accepted
    assert guest.update(match.seat_tokens[1]).clocks[0].bank_ms > 1_000


@pytest.mark.slow
def test_after_a_restart_the_seats_have_time_to_come_back(start, db):
    server, guest = start(db=db)
    match = guest.seated(guest.create("kuhn_poker", time_control={"bank_ms": 600_000}))
    server.kill()
    time.sleep(1.6)
    server.start()
    first = guest.update(match.spectator_token).clocks
    time.sleep(0.3)
    assert guest.update(match.spectator_token).clocks == first
    until(lambda: guest.update(match.spectator_token).clocks != first)


@linux
@pytest.mark.slow
def test_a_worker_short_of_memory_aborts_only_a_match_that_passes_the_limit_by_itself(start):
    server, guest = start("--worker-megabytes=150")
    modest, greedy = (guest.seated(guest.counter(2, HEAVY)) for _ in range(2))
    worker = newest_worker(server)
    # As if other matches had taken it all.
    worker.rlimit(psutil.RLIMIT_AS, (worker.memory_info().vms, psutil.RLIM_INFINITY))
    assert guest.submit(modest.seat_tokens[0], 1, {"index": 3}).accepted
    assert [line["overran"] for line in logged(server, "worker_lost")] == ["worker_megabytes"]
    assert guest.submit(greedy.seat_tokens[0], 1, {"index": 4}).refusal.code == "game_over"
    assert "`worker_megabytes`" in of_type(guest.records(greedy), "abort")[0]["note"]
    assert guest.submit(modest.seat_tokens[1], 1, ADD).accepted
    assert guest.records(modest)[-2]["reason"] == "goal_reached"


@pytest.mark.slow
def test_accepted_moves_are_not_timed_again_however_many_they_are(start, tmp_path):
    server, guest = start("--worker-seconds=1")
    match = guest.seated(guest.counter(1_000, HEAVY, time_control={"decision_ms": 3_000}))
    for moves in range(1, 61):
        assert guest.submit(match.seat_tokens[~moves % 2], (moves + 1) // 2, {"name": "toil"}).accepted
    kill_workers(server)
    assert guest.submit(match.seat_tokens[0], 31, ADD).accepted
    kill_workers(server)
    assert guest.call("Resign", token=match.seat_tokens[0]).result.winners == [1]
    assert main(["export", "--db", server.db, "--out", str(tmp_path / "logs")]) == 0
    assert len(of_type(guest.records(match), "move")) == 61


@pytest.mark.slow
def test_a_finished_match_gives_its_receipts_and_result_without_being_rebuilt(start):
    server, guest = start()
    match = guest.seated(guest.counter(1))
    guest.submit(match.seat_tokens[0], 1, ADD)
    told = [guest.update(token).receipt for token in match.seat_tokens]
    server.kill()
    server.start()
    assert [guest.call("GetReceipt", token=token).receipt for token in match.seat_tokens] == told
    assert guest.call("Resign", token=match.seat_tokens[0]).result.reason == "goal_reached"
    assert not workers_of(server)
