import time

import pytest

from referee.service.matches.clocks import Clocks
from referee.service.terms import TimeControl
from referee.v1.match_pb2 import ON_TIMEOUT_DEFAULT_MOVE
from tests.service.guest import ADD, COUNTER, metric, of_type, until


def playing(waiting=(0,), **control):
    clocks = Clocks(TimeControl(**control), seats=2, now=0)
    clocks.advance(1_000, 0, [1], playing=False)
    clocks.advance(5_000, 1, waiting, playing=True)
    return clocks


def test_a_clock_runs_only_for_whoever_must_decide_and_seating_is_free():
    clocks = playing(bank_ms=10_000, increment_ms=500)
    assert (clocks.bank(0, 8_000), clocks.bank(1, 8_000)) == (7_000, 10_000)
    assert clocks.deadlines() == [(15_000, 0)]


def test_the_increment_is_added_after_each_decision():
    clocks = playing(bank_ms=10_000, increment_ms=500)
    clocks.advance(8_000, 0, [0], playing=True)
    clocks.advance(9_000, 0, [1], playing=True)
    assert clocks.banks == [7_000, 10_000]
    assert clocks.deadlines() == [(19_000, 1)]


@pytest.mark.parametrize(("decision_ms", "bank_ms", "due"), [(300, 0, 5_300), (300, 200, 5_200), (0, 0, 65_000)])
def test_the_nearer_limit_counts_and_with_none_a_match_is_abandoned(decision_ms, bank_ms, due):
    clocks = playing(decision_ms=decision_ms, bank_ms=bank_ms)
    clocks.active_at = 5_000
    assert clocks.due(abandon_ms=60_000) == due


def test_in_a_simultaneous_decision_one_seats_move_leaves_the_others_clock_running():
    clocks = playing(waiting=(0, 1), decision_ms=1_000)
    clocks.advance(5_400, 1, [0], playing=True)
    assert clocks.deadlines() == [(6_000, 0)]


def test_a_late_server_does_not_charge_a_seat_more_than_it_was_allowed():
    clocks = playing(decision_ms=1_000, bank_ms=10_000)
    clocks.advance(9_000, 0, [1], playing=True)
    assert clocks.banks == [9_000, 10_000]


def test_time_that_steps_back_gives_nobody_a_larger_bank():
    assert playing(bank_ms=10_000).bank(0, 4_600) == 10_000


def test_a_pause_is_charged_to_nobody_and_pauses_that_overlap_count_once():
    clocks = playing(bank_ms=10_000)
    clocks.pause(6_000, 9_000)
    clocks.pause(7_000, 10_000)
    assert [clocks.bank(0, now) for now in (7_000, 10_000, 11_000)] == [9_000, 9_000, 8_000]
    assert clocks.deadlines() == [(19_000, 0)]
    clocks.advance(8_000, 0, [1], playing=True)
    assert (clocks.banks, clocks.deadlines()) == ([9_000, 10_000], [(20_000, 1)])


def test_updates_show_every_clock(guest):
    match = guest.seated(guest.counter(time_control={"bank_ms": 600_000, "increment_ms": 300_000}))
    assert guest.submit(match.seat_tokens[0], 1, ADD).accepted
    first, second = guest.update(match.spectator_token).clocks
    assert (first.running, first.HasField("remaining_ms"), second.running) == (False, False, True)
    assert 600_000 < first.bank_ms <= 900_000
    assert 0 < second.remaining_ms == second.bank_ms <= 600_000


def test_a_seat_that_runs_out_of_time_forfeits(guest):
    match = guest.seated(guest.counter(time_control={"decision_ms": 50}))
    assert (guest.result(match).reason, guest.result(match).winners) == ("timeout", [1])
    assert guest.submit(match.seat_tokens[0], 1, ADD).refusal.code == "game_over"
    assert of_type(guest.records(match), "forfeit")[0]["cause"] == "timeout"


def test_default_moves_are_made_and_logged_where_the_match_says_so(guest):
    match = guest.seated(guest.counter(3, time_control={"decision_ms": 20, "on_timeout": ON_TIMEOUT_DEFAULT_MOVE}))
    assert guest.result(match).reason == "goal_reached"
    assert [(move["seat"], move["move"]) for move in of_type(guest.records(match), "timeout")] == [
        (0, "add"),
        (1, "add"),
        (0, "add"),
    ]
    assert not guest.submit(match.seat_tokens[0], 1, ADD).accepted


def test_without_a_default_move_in_the_rules_the_seat_forfeits(guest):
    control = {"decision_ms": 20, "on_timeout": ON_TIMEOUT_DEFAULT_MOVE}
    match = guest.seated(guest.counter(text=COUNTER.replace(" default add", ""), time_control=control))
    assert (guest.result(match).reason, guest.result(match).winners) == ("timeout", [1])


@pytest.mark.slow
def test_a_seat_that_never_comes_loses(guest):
    match = guest.counter(time_control={"seating_ms": 3_000})
    guest.call("TakeSeat", token=match.seat_tokens[1])
    nobody_comes = guest.counter(time_control={"seating_ms": 1})
    assert (guest.result(match).reason, guest.result(match).winners) == ("timeout", [1])
    assert (guest.result(nobody_comes).reason, guest.result(nobody_comes).winners) == ("timeout", [])
    assert guest.records(match) and guest.records(nobody_comes)


@pytest.mark.slow
def test_abandoned_matches_end_though_nobody_asks_after_them_and_then_leave_memory(start):
    server, guest = start("--abandon-seconds=2")
    control = {"decision_ms": 200, "on_timeout": ON_TIMEOUT_DEFAULT_MOVE}
    matches = [guest.seated(guest.counter(100_000, time_control=control)), guest.counter()]
    until(lambda: metric(server, "matches_finished_total") == 2 and not metric(server, "matches_in_memory"))
    assert [guest.records(match)[-2]["reason"] for match in matches] == ["abandoned"] * 2


@pytest.mark.slow
def test_time_that_no_server_was_up_is_charged_to_nobody(start, db):
    server, guest = start(db=db)
    match = guest.seated(guest.counter(time_control={"bank_ms": 600_000}))
    began = time.monotonic()
    before = guest.update(match.spectator_token).clocks[0].bank_ms
    server.kill()
    time.sleep(2)
    server.start()
    charged = before - guest.update(match.spectator_token).clocks[0].bank_ms
    assert charged <= (time.monotonic() - began) * 1000 - 2_000 + 50
