"""A match that goes on after a forfeit, in its log, its audit and its story."""

import pytest

from referee.replay import Expected, Match, audit_log
from referee.replay.story import tell
from tests.replay.matches import ORGANISER, SECRET, TIME, bundled, forged, game_of, opened, records_of, seated

RELAY = """\
seats 3
var pot = 0
decision turn default add
move add in turn:
    pot += roll(6)
instead of drop_out(me):
    pot += roll(20)
rule main:
    repeat 3:
        for seat in seats: ask seat: turn
    finish pot won by seats
"""


def played_on():
    table = seated(game_of(RELAY, "relay")).play(2)
    table.take(table.match.forfeit(2, "timeout", TIME))
    return table.play()


def test_the_log_goes_on_after_a_forfeit_and_passes_an_audit_with_every_receipt():
    table = played_on()
    records = records_of(table.log)
    kinds = [record["type"] for record in records]
    at = kinds.index("forfeit")
    assert kinds[at + 1 :] == [*["move"] * 4, "result", "seal"]
    # The rule's own die, and that of the move that was then made for the seat.
    assert [event["n"] for event in records[at]["chance"]] == [20, 6]
    verdict = audit_log(table.log, Expected(keys=(ORGANISER.public_key,), receipts=tuple(map(table.receipt, range(3)))))
    assert verdict.valid, verdict.problems
    assert verdict.result == {"winners": [0, 1], "reason": "pot", "payoffs": [1, 1, -1], "decisions": 6}
    assert any("Seat 2 runs out of time." in line for line in tell(table.log).lines())


def test_a_match_is_recovered_from_its_lines_with_the_same_decisions_and_receipts():
    table = played_on()
    again = Match(table.match.game, SECRET)
    for line in table.lines:
        again.follow(line)
    assert again.decisions_closed == table.match.decisions_closed == (3, 3, 1)
    assert again.receipt(2) == table.match.receipt(2)


def test_a_second_forfeit_of_a_seat_is_not_logged_and_a_log_that_has_one_is_false():
    table = seated(game_of(RELAY, "relay"))
    table.take(table.match.forfeit(1, "resignation", TIME))
    assert table.match.forfeit(1, "resignation", TIME).lines == []
    records = records_of(table.play().log)
    at = next(at for at, record in enumerate(records) if record["type"] == "forfeit")
    verdict = audit_log(forged([*records[: at + 1], *records[at:]]))
    assert "Seat 1 is out already" in verdict.problems["moves_legal"].message


def test_moves_after_a_forfeit_are_false_where_the_rules_do_not_play_on():
    records = records_of(seated().play().log)
    at = next(at for at, record in enumerate(records) if record["type"] == "move")
    forfeit = {"type": "forfeit", "seats": [1], "cause": "resignation", "time": TIME}
    verdict = audit_log(forged([*records[:at], forfeit, *records[at:]]))
    assert "The match is over" in verdict.problems["moves_legal"].message


@pytest.mark.parametrize("cause", ["resignation", "timeout", "forfeit"])
def test_dropping_out_of_poker_costs_the_stake(cause):
    table = seated(bundled("leduc_poker"))
    for seat in (0, 1):
        table.take(table.match.submit(seat, "raise", {}, TIME))
    table.take(table.match.forfeit(0, cause, TIME))
    assert audit_log(table.log).result == {"winners": [1], "reason": cause, "payoffs": [-3, 3], "decisions": 2}


@pytest.mark.parametrize("table", [opened, seated], ids=["before the deal", "in play"])
def test_a_seat_that_resigns_loses_for_its_team(table):
    table = table(bundled("kn_beta46", "house/teams"))
    table.take(table.match.forfeit(0, "resignation", TIME))
    verdict = audit_log(table.log)
    assert verdict.valid
    assert (verdict.result["winners"], verdict.result["payoffs"]) == ([1, 3], [-1, 1, -1, 1])
