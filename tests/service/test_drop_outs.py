"""Matches that go on after a seat drops out."""

import random
from concurrent.futures import ThreadPoolExecutor

import pytest

from referee.cli.main import main
from referee.v1.match_pb2 import PHASE_PLAYING
from tests.service.competition import Competition
from tests.service.guest import of_type, simplest_bot

RULES = """\
seats 3
option goal = 20 from 1 to 100
var total = 0
decision turn "Add something." default add
move add(n in 1 to count(playing)) in turn:
    total += n
instead of drop_out(me): nothing
rule main:
    while total < goal:
        ask active: turn
        active = next(active)
    finish goal_reached won by seats
"""


def test_after_a_resignation_the_open_decision_is_withdrawn_and_asked_afresh(guest):
    match = guest.seated(guest.counter(text=RULES, time_control={"bank_ms": 600_000}))
    first, _, third = match.seat_tokens
    with guest.play(first) as stream:
        before = stream.until("decision").decision
        for _ in range(2):
            assert not guest.call("Resign", token=third).HasField("result")
        update = stream.until("decision")
    assert (before.id, len(before.moves), update.decision.id, len(update.decision.moves)) == (1, 3, 2, 2)
    assert [(event.type, event.text, event.detail) for event in update.events] == [
        ("move", "Seat 0's decision is withdrawn.", True),
        ("drop_out", "Seat 2 resigns.", False),
    ]
    assert list(update.view.out) == [2]
    assert [clock.running for clock in update.clocks] == [True, False, False]
    assert guest.submit(first, 1, {"index": 0}).refusal.code == "stale"
    assert guest.update(third).phase == PHASE_PLAYING
    assert guest.play_on(match, random.Random(1)).result.winners == [0, 1]
    records = guest.records(match)
    assert len(of_type(records, "forfeit")) == 1
    assert {move["seat"] for move in of_type(records, "move")} == {0, 1}


def test_seats_run_out_of_time_one_after_another_until_one_is_left(guest):
    match = guest.seated(guest.counter(text=RULES, time_control={"decision_ms": 50}))
    result = guest.result(match)
    assert (result.reason, result.winners, result.payoffs) == ("timeout", [2], [-1, -1, 1])
    assert [record["seats"] for record in of_type(guest.records(match), "forfeit")] == [[0], [1]]


def test_illegal_moves_and_the_organiser_put_seats_out_too(guest):
    match = guest.seated(guest.counter(text=RULES, max_illegal_moves=1))
    assert not guest.submit(match.seat_tokens[0], 1, {"name": "cheat"}).accepted
    assert guest.update(match.organiser_token).view.to_act == [1]
    result = guest.call("EndMatch", token=match.organiser_token, forfeit_seats=[0, 2]).result
    assert (result.reason, result.winners) == ("forfeit", [1])
    assert [record["seats"] for record in of_type(guest.records(match), "forfeit")] == [[0], [2]]


def test_a_restarted_server_knows_who_is_out_and_which_decision_is_open(start, tmp_path):
    database = str(tmp_path / "referee.db")
    server, guest = start(db=database)
    match = guest.seated(guest.counter(text=RULES))
    guest.call("Resign", token=match.seat_tokens[1])
    server.kill()
    _, guest = start(db=database)
    assert guest.update(match.seat_tokens[0]).decision.id == 2
    assert guest.play_on(match, random.Random(1)).result.winners == [0, 2]
    assert guest.records(match)


@pytest.mark.slow
def test_an_events_ledger_has_a_forfeit_from_the_middle_of_a_match(server, guest, tmp_path):
    event = Competition(guest, "swiss", *"abc", rules={"hash": guest.upload(RULES)}, rounds=1)
    quitter, *others = (event.attend(name) for name in event.tokens)
    event.call("StartEvent")
    seats = [attendee.next("assignment") for attendee in (quitter, *others)]
    for seat in seats:
        guest.call("TakeSeat", token=seat.seat_token)
    guest.call("Resign", token=seats[0].seat_token)
    with ThreadPoolExecutor() as pool:
        assert all(pool.map(lambda seat: simplest_bot(guest, seat.seat_token, 0), seats[1:]))
    [result] = event.entries("result")
    assert (result["reason"], result["forfeits"], result["no_shows"]) == ("goal_reached", [seats[0].seat], [])
    assert main(["export", "--db", server.db, "--event", event.id, "--out", str(tmp_path)]) == 0
    assert main(["audit", str(tmp_path)]) == 0


@pytest.mark.slow
def test_built_in_bots_play_on_when_their_decision_is_asked_afresh(guest):
    event = Competition(guest, "swiss", "ann", rules={"hash": guest.upload(RULES)})
    seat = guest.call("Practise", token=event.tokens["ann"], opponents=[{"bot": "mcts"}], seat=2).assignment
    with guest.play(seat.seat_token) as stream:
        stream.until("view")
        guest.call("Resign", token=seat.seat_token)
        assert stream.until("result").result.reason == "goal_reached"
