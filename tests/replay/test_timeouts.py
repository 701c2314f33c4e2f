"""A timeout must fit the clocks that the log's header states."""

import pytest

from referee.replay import audit_log
from tests.ledger.cups import Cup, later
from tests.replay.matches import bundled


def problem(table):
    found = audit_log(table.play().log).problems
    return found["moves_legal"].message if found else None


def begun(**control):
    """Both seats have made their plan, and seat 0 is asked."""
    return Cup(time_control=control).table("m", "ab").play(2)


def rest(table, seat, seconds):
    table.take(table.match.submit(seat, "rest", {}, later(seconds)))


@pytest.mark.parametrize(("seconds", "is_fair"), [(-5, False), (0, False), (8.9, False), (9.1, True), (10, True)])
def test_a_seat_has_its_time_for_a_decision_less_a_second_of_slack(seconds, is_fair):
    table = begun(decision_ms=10_000)
    table.take(table.match.timeout(0, later(seconds), default=False))
    assert (problem(table) is None) == is_fair


@pytest.mark.parametrize(("seconds", "is_fair"), [(35, False), (40, True)])
def test_a_bank_is_charged_for_the_seats_own_moves_and_gains_the_increment(seconds, is_fair):
    table = begun(bank_ms=60_000, increment_ms=5_000)
    rest(table, 0, 30)
    rest(table, 1, 80)
    table.take(table.match.timeout(0, later(80 + seconds), default=False))
    assert problem(table) == (None if is_fair else "seat 0 runs out of time after 35.000 s, and it had 40.000 s")


def test_anothers_move_at_the_same_time_does_not_restart_a_clock():
    table = Cup(game=bundled("goofspiel")).table("m", "ab")
    table.take(table.match.submit_index(1, 0, (), later(9)))
    table.take(table.match.timeout(0, later(10), default=False))
    assert problem(table) is None


@pytest.mark.parametrize(("seating", "words"), [(30_000, None), (60_000, "had 60.000 s"), (0, "no clock here")])
def test_taking_a_seat_has_a_clock_of_its_own(seating, words):
    found = problem(Cup(time_control={"decision_ms": 1000, "seating_ms": seating}).table("m", "ab", absent=[1]))
    assert words in found if words else found is None


@pytest.mark.parametrize("allowed", [True, False])
def test_a_default_move_needs_clocks_that_allow_it(allowed):
    table = begun(decision_ms=1000, default_move=allowed)
    table.take(table.match.timeout(0, later(1)))
    assert (problem(table) is None) == allowed


def test_a_time_that_cannot_be_read_does_not_excuse_a_timeout():
    table = begun(decision_ms=1000)
    table.take(table.match.timeout(0, "teatime", default=False))
    assert "which are not times" in problem(table)
