"""A database that hangs or blinks: nothing unsafe is acknowledged, health tells the truth, and no clock pays."""

import sqlite3
import time
from contextlib import closing, contextmanager

import pytest

from referee.errors import RefereeError
from referee.service.embedded import ServerProcess
from tests.service import postgres
from tests.service.guest import ADD, fails, logged, of_type, until
from tests.service.test_durability import accepted_in_the_end, is_healthy

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def postgres_admin():
    """A cluster of these tests' own, since a standby is a setting of the whole cluster."""
    with postgres.throwaway_cluster() as url:
        yield url


@contextmanager
def locked(file):
    with closing(sqlite3.connect(file)) as other:
        other.execute("BEGIN IMMEDIATE")
        yield


def banks(guest, match):
    return [clock.bank_ms for clock in guest.update(match.spectator_token).clocks]


def test_without_its_standby_a_server_is_unhealthy_and_acknowledges_nothing_and_clocks_stand_still(
    start, postgres_admin, postgres_url
):
    server, guest = start(db=postgres_url)
    match = guest.seated(guest.counter(2, time_control={"bank_ms": 4500}))
    with postgres.standby_away(postgres_admin):
        for _ in range(2):
            with fails("UNAVAILABLE", "database"):
                guest.submit(match.seat_tokens[0], 1, ADD, timeout=20)
        until(lambda: not is_healthy(guest))
        assert "standby" in logged(server, "database_down")[0]["cause"]
    assert accepted_in_the_end(guest, match.seat_tokens[0], 1)
    assert guest.submit(match.seat_tokens[1], 1, ADD).accepted
    records = guest.records(match)
    assert (len(of_type(records, "move")), records[-2]["reason"]) == (2, "goal_reached")
    until(lambda: is_healthy(guest))


@pytest.mark.parametrize("how", ["pg_cancel_backend", "pg_terminate_backend"])
def test_a_commit_whose_wait_for_the_standby_was_cut_short_is_not_acknowledged_or_shown(
    start, postgres_admin, postgres_url, how
):
    _, guest = start(db=postgres_url)
    match = guest.seated(guest.counter(2))
    with postgres.standby_away(postgres_admin), postgres.cutting_waits_short(postgres_admin, how):
        for _ in range(3):
            with fails("UNAVAILABLE", "database"):
                guest.submit(match.seat_tokens[0], 1, ADD)
            with fails("UNAVAILABLE", "database"):
                guest.update(match.seat_tokens[1])
        until(lambda: not is_healthy(guest))
    assert accepted_in_the_end(guest, match.seat_tokens[0], 1)
    assert guest.submit(match.seat_tokens[1], 1, ADD).accepted
    assert len(of_type(guest.records(match), "move")) == 2


def test_without_its_standby_a_server_still_stops_and_does_not_start(start, postgres_admin, postgres_url, tmp_path):
    server, guest = start(db=postgres_url)
    match = guest.seated(guest.counter())
    with postgres.standby_away(postgres_admin), guest.play(match.seat_tokens[0]) as stream:
        stream.submit(1, ADD)
        assert server.stop() == 0
        assert logged(server, "stopped")
        with pytest.raises(RefereeError, match="standby"):
            ServerProcess(tmp_path, db=postgres_url).start()


def test_a_locked_sqlite_file_is_named_as_the_cause_and_a_retried_move_has_one_effect(start):
    server, guest = start()
    match = guest.seated(guest.counter(2))
    with locked(server.db):
        with fails("UNAVAILABLE", "database"):
            guest.submit(match.seat_tokens[0], 1, ADD)
        until(lambda: not is_healthy(guest))
        assert "locked" in logged(server, "database_down")[0]["cause"]
        assert not guest.update(match.seat_tokens[1]).HasField("decision")
    assert all(accepted_in_the_end(guest, token, 1) for token in match.seat_tokens)
    assert len(of_type(guest.records(match), "move")) == 2


@pytest.mark.parametrize(
    ("outage", "servers"), [("sqlite_locked", 1), ("postgres_lost", 1), ("postgres_hangs", 1), ("postgres_hangs", 2)]
)
def test_an_outage_of_a_second_is_not_charged_to_the_clocks(start, request, outage, servers):
    admin = None if outage == "sqlite_locked" else request.getfixturevalue("postgres_admin")
    for _ in range(servers):
        server, guest = start(db=admin and request.getfixturevalue("postgres_url"))
    match = guest.seated(guest.counter(time_control={"bank_ms": 600_000}))
    began, before, out = time.monotonic(), banks(guest, match)[0], 0
    for _ in range(4):
        with {
            "sqlite_locked": lambda: locked(server.db),
            "postgres_lost": lambda: postgres.out_of_reach(admin, server.db),
            "postgres_hangs": lambda: postgres.standby_away(admin),
        }[outage]():
            time.sleep(0.9)
        out += 900
        time.sleep(0.1)
    assert accepted_in_the_end(guest, match.seat_tokens[0], 1)
    charged, passed = before - banks(guest, match)[0], (time.monotonic() - began) * 1000
    assert charged <= passed - out + 500
