import json
import os
import subprocess
import sys
from hashlib import sha256
from pathlib import Path

import pytest
import rfc8785

from referee import limits
from referee.errors import IllegalMove
from referee.game import bundled_names
from referee.replay import Expected, LogError, Match, audit_log, timestamp
from referee.replay.records import REFUSALS_PER_SEAT
from tests.replay.matches import (
    ORGANISER,
    SECRET,
    TIME,
    bundled,
    entropy_of,
    eventful,
    first_of,
    forged,
    game_of,
    opened,
    records_of,
    seated,
)

TROUBLE = """\
game "Trouble"
seats 2
var total = 0
decision turn "Go on."
move add in turn:
    total += roll(6)
move spin in turn:
    while true: total = 0
move ponder in turn:
    total = roll(6)
    say "Thinking about {total}."
    total = count([a for a in 1 to 300 for b in 1 to 300 for c in 1 to 300 if a * b * c == total + 100000000])
rule main:
    while true:
        ask active: turn
"""


def passes_with_receipts(table):
    receipts = tuple(table.receipt(seat) for seat in range(table.match.game.seats))
    verdict = audit_log(table.log, Expected(receipts=receipts))
    assert verdict.problems == {}
    assert audit_log(table.log).valid  # With no receipt, the rules run unwatched.
    return verdict.valid and verdict.checks["receipt"] == "passed" and verdict.result == table.match.result


@pytest.mark.parametrize("name", [name for name in bundled_names() if "/" not in name])
def test_a_match_of_any_bundled_game_passes_audit(name):
    assert passes_with_receipts(seated(bundled(name)).play())


@pytest.mark.slow
@pytest.mark.parametrize("name", ["hand_limit", "most_wanted", "foresight", "constructed", "free_for_all"])
def test_choices_orderings_and_simultaneous_moves_are_logged_whole(name):
    table = seated(bundled(f"house/{name}")).play(150)
    if table.match.result is None:
        table.take(table.match.forfeit(0, "resignation", TIME))
    assert passes_with_receipts(table)


@pytest.mark.slow
def test_the_same_moves_give_the_same_log_in_any_process():
    script = "from tests.replay.matches import *; open(1, 'wb').write(seated(bundled('kn_beta46')).play().log)"
    environment = os.environ | {"PYTHONHASHSEED": "4242"}
    other = subprocess.check_output([sys.executable, "-c", script], cwd=Path(__file__).parents[2], env=environment)
    assert other == seated(bundled("kn_beta46")).play().log


def test_a_match_rebuilt_from_any_of_its_steps_goes_on_the_same():
    for moves in range(8):
        live = seated().play(moves)
        rebuilt = opened()
        rebuilt.match, rebuilt.lines, rebuilt.told = Match(game_of(), SECRET), [], {}
        for line in live.lines:
            rebuilt.take(rebuilt.match.follow(line))
        assert rebuilt.match.receipt(0) == live.match.receipt(0)
        assert rebuilt.play().log == live.play().log
        assert rebuilt.told == live.told


def test_rebuilding_refuses_a_missing_line_and_a_wrong_secret():
    lines = eventful().lines
    with pytest.raises(LogError, match="does not follow"):
        list(map(Match(game_of(), SECRET).follow, lines[:1] + lines[2:]))
    with pytest.raises(LogError, match="chance event"):
        list(map(Match(game_of(), b"x" * 32).follow, lines))


def test_an_illegal_move_changes_nothing():
    table = seated().play(2)
    for attempt in ((1, "rest", {}), (0, "fight", {"card": {"handle": 999}}), (0, "fly", {}), (7, "rest", {})):
        with pytest.raises(IllegalMove):
            table.match.submit(*attempt, TIME)
    assert table.play().log == seated().play(2).play().log


def test_only_so_many_refusals_are_logged_and_each_is_short():
    table = seated()
    for _ in range(100):
        table.take(table.match.refuse(0, IllegalMove("unknown_move", "x" * 9999), "\ud800" * 9999, TIME))
    refusals = [line for line in table.play().lines if '"refusal"' in line]
    assert len(refusals) == REFUSALS_PER_SEAT
    assert max(map(len, refusals)) < 700
    assert passes_with_receipts(table)


def test_entropy_is_revealed_only_when_all_hashes_are_in_and_must_match():
    match = opened().match
    match.join(0, "a", sha256(entropy_of(0)).digest(), TIME)
    with pytest.raises(IllegalMove, match="every seat has joined"):
        match.reveal(0, entropy_of(0), TIME)
    match.join(1, "b", None, TIME)
    assert (match.phase, match.waiting) == ("revealing", (0,))
    for seat in (0, 1):
        with pytest.raises(IllegalMove):
            match.reveal(seat, entropy_of(1), TIME)
    with pytest.raises(IllegalMove, match="already joined"):
        match.join(1, "b", bytes(32), TIME)
    assert [json.loads(line)["type"] for line in match.reveal(0, entropy_of(0), TIME).lines] == ["reveal", "start"]
    assert match.reveal(0, entropy_of(0), TIME).lines == match.join(1, "b", None, TIME).lines == []


def test_the_secret_and_each_seats_entropy_all_change_the_deal():
    changes = [{}, {"secret": b"t" * 32}, {"entropy": lambda seat: None}]
    changes += [{"entropy": lambda seat, odd=odd: entropy_of(seat + 9 * (seat == odd))} for odd in (0, 1)]
    deals = {str(first_of(records_of(seated(**change).log), "start")["chance"]) for change in changes}
    assert len(deals) == len(changes)


def test_a_fixed_seed_is_marked_deals_as_the_library_does_and_stays_hidden_until_the_end():
    table = seated(seed=7)
    assert table.match.state.view(0).to_json() == game_of().start(seed=7).view(0).to_json()
    assert records_of(table.log)[0]["fixed_seed"] is True
    assert b'"seed"' not in table.log and SECRET.hex().encode() not in table.log
    assert records_of(table.play().log)[-2]["seed"] == "7"
    assert any("seed was fixed" in doubt for doubt in audit_log(table.log).unproven)


@pytest.mark.parametrize("table", [opened, seated])
@pytest.mark.parametrize(
    ("end", "winners", "reason"),
    [
        (lambda match: match.forfeit(1, "resignation", TIME), [0], "resignation"),
        (lambda match: match.forfeit([0, 1], "forfeit", TIME), [], "forfeit"),
        (lambda match: match.timeout(0, TIME), [1], "timeout"),
        (lambda match: match.abort("organiser", "rain", TIME), [], "aborted"),
        (lambda match: match.abort("abandoned", "", TIME), [], "abandoned"),
    ],
)
def test_an_ending_from_outside_is_logged_before_or_during_play(table, end, winners, reason):
    table = table()
    table.take(end(table.match))
    assert (table.match.result["winners"], table.match.result["reason"]) == (winners, reason)
    assert table.told[None][-1]["type"] == "end"
    assert passes_with_receipts(table)
    with pytest.raises(IllegalMove, match="over"):
        end(table.match)


def test_a_seat_that_nobody_waits_for_cannot_time_out():
    for default in (True, False):
        with pytest.raises(IllegalMove):
            seated().match.timeout(1, TIME, default)


def test_an_endless_rule_aborts_at_the_same_line_in_the_replay():
    table = seated(game_of(TROUBLE))
    table.take(table.match.submit(0, "spin", {}, TIME))
    assert (table.match.result["reason"], table.match.result["fault"]["line"]) == ("aborted", 8)
    assert passes_with_receipts(table)


def test_a_log_may_place_a_fault_elsewhere_than_this_release_does_but_not_leave_it_out():
    table = seated(game_of(TROUBLE))
    table.take(table.match.submit(0, "spin", {}, TIME))
    records = records_of(table.log)
    first_of(records, "result")["fault"] |= {"line": 3, "message": "Other words."}
    assert audit_log(forged(records)).valid
    del first_of(records, "result")["fault"]
    assert set(audit_log(forged(records)).problems) == {"result_correct"}


def test_a_move_that_the_cpu_guard_cuts_off_is_logged_as_an_abort_and_never_run_again(monkeypatch):
    table = seated(game_of(TROUBLE))
    with monkeypatch.context() as patch:
        patch.setattr(limits, "GUARD_SECONDS", 0.01)
        step = table.take(table.match.submit(0, "ponder", {}, TIME))
    assert [json.loads(line)["type"] for line in step.lines] == ["abort", "result"]
    assert json.loads(step.lines[0])["cause"] == "guard"
    assert [event["type"] for event in step.told[0]] == ["end"]
    assert passes_with_receipts(table)


def test_a_move_that_was_accepted_is_not_timed_again_by_an_audit_or_a_recovery(monkeypatch):
    table = seated(game_of(TROUBLE.replace("1 to 300", "1 to total + 30")))
    table.take(table.match.submit(0, "ponder", {}, TIME))
    table.take(table.match.forfeit(0, "resignation", TIME))
    monkeypatch.setattr(limits, "GUARD_SECONDS", 0.0)
    assert passes_with_receipts(table)
    again = Match(table.match.game, SECRET)
    for line in table.lines:
        again.follow(line)
    assert again.result == table.match.result

    monkeypatch.setattr(limits, "REPLAY_SECONDS", 0.0)
    verdict = audit_log(table.log)
    assert (verdict.valid, verdict.problems, verdict.checks["moves_legal"]) == (False, {}, "not_made")
    assert "ran out of CPU time" in verdict.given_up


def test_a_choice_that_the_cpu_guard_cuts_off_is_logged_as_an_abort_and_not_as_a_refusal(monkeypatch):
    costly = "count([a for a in 1 to 300 for b in 1 to total + 300 if a * b == 7]) >= 0"
    rules = f"{TROUBLE}move keep(some in 1 to 3 pick 1) in turn:\n    require fine: 1 in some or {costly}\n"
    table = seated(game_of(rules))
    monkeypatch.setattr(limits, "GUARD_SECONDS", 0.0)
    step = table.take(table.match.submit(0, "keep", [[2]], TIME))
    assert json.loads(step.lines[0])["cause"] == "guard"
    assert passes_with_receipts(table)


def test_a_match_aborts_before_its_log_is_too_large_to_audit(monkeypatch):
    monkeypatch.setattr("referee.replay.match._FULL", 5000)
    table = seated(game_of(TROUBLE))
    while table.match.result is None:
        table.take(table.match.submit(0, "add", {}, TIME))
    assert first_of(records_of(table.log), "abort")["cause"] == "log_limit"
    assert passes_with_receipts(table)


def test_a_seat_can_work_out_its_running_hash_from_what_it_was_told():
    table = eventful()
    for seat in (0, 1):
        digest = bytes(32)
        for event in table.told[seat]:
            bare = {key: value for key, value in event.items() if key not in ("text", "detail")}
            digest = sha256(digest + rfc8785.dumps(bare)).digest()
        body = json.loads(table.match.receipt(seat))
        assert (body["running_hash"], body["events"]) == (digest.hex(), len(table.told[seat]))
        assert body["key"] == ORGANISER.public_key


def test_a_receipt_does_not_let_a_seat_test_guesses_about_hidden_moves():
    receipts = []
    for plan in (1, 2):
        table = seated()
        for _ in range(plan):
            table.take(table.match.refuse(0, IllegalMove("unknown_move", "No."), "peek", TIME))
        table.take(table.match.submit(0, "scheme", [plan], TIME))
        receipts.append([table.receipt_file(seat) for seat in (0, 1)])
    assert receipts[0][1] == receipts[1][1]
    assert receipts[0][0] != receipts[1][0]


def test_times_are_utc_to_the_millisecond():
    assert timestamp(1_767_268_800.25) == "2026-01-01T12:00:00.250Z"
