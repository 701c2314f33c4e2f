"""The same tests on SQLite and on PostgreSQL."""

import time
from contextlib import closing
from dataclasses import replace

import pytest

from referee.errors import UsageError
from referee.game import Source
from referee.service.failures import DatabaseError, OverLimit
from referee.service.storage import schema
from referee.service.storage.database import connect
from referee.service.storage.store import RETURN_MS, Store, StoredEntry
from referee.service.terms import Terms, TimeControl
from referee.v1.match_pb2 import PHASE_FINISHED, PHASE_PLAYING

SOURCES = (Source("game", "遊戲 ? %s \x00"),)
TERMS = Terms(
    "a", "", "game", "hash", {"n": 1}, ["", ""], TimeControl(), 0, False, "now", 2**64 - 1, "nonce", "request"
)


def entry(key, number, due=10, phase=None, result=None):
    return StoredEntry(key, number, due, phase, result, "{}", f"line {number}")


@pytest.fixture
def store(db):
    with closing(connect(db, create=True)) as database:
        store = Store(database)
        store.prepare("key")
        store.add_rules("hash", SOURCES, None)
        yield store


def create(store, match_id="a", most=100, **changes):
    return store.create(replace(TERMS, id=match_id, **changes), entry(0, 0), most).key


def test_what_is_stored_is_there_for_another_connection(store, db):
    key = create(store)
    store.append([entry(key, 1)])
    with closing(connect(db)) as database:
        other = Store(database)
        assert (other.match("a").terms, other.rules("hash")) == (TERMS, SOURCES)
        assert other.entries(key, 1, 10) == [("{}", "line 1")]
        assert (other.match("b"), other.rules("other")) == (None, None)


def test_creating_a_match_again_gives_the_first(store):
    assert create(store) == create(store, label="second")
    assert (store.match("a").terms.label, store.count_live()) == ("", 1)


def test_one_step_of_a_match_cannot_be_stored_twice(store):
    first, second = create(store, "a"), create(store, "b")
    assert store.append([entry(first, 1)]) == set()
    batch = [entry(first, 1, due=99)._replace(lines="other"), entry(second, 1)]
    if store.database.shared:
        assert store.append(batch) == {first}
    else:
        with pytest.raises(DatabaseError):
            store.append(batch)
    assert store.entries(first, 1, 10) == [("{}", "line 1")]
    assert [match.key for match in store.overdue(10, 10)] == [first, second]


def test_a_match_is_live_and_comes_due_until_it_is_finished(store):
    key = create(store)
    store.append([entry(key, 1, due=50, phase=PHASE_PLAYING)])
    store.append([entry(key, 2, due=70)])
    assert (store.match("a").phase, store.lengths([key]), store.overdue(69, 10)) == (PHASE_PLAYING, {key: 3}, [])
    store.postpone(key, 2, due=900)
    assert store.overdue(70, 10) == [store.match("a")]
    store.append([entry(key, 3, phase=PHASE_FINISHED, result='{"reason": "won"}')])
    assert (store.match("a").result, store.lengths([key]), store.overdue(10**15, 10)) == ({"reason": "won"}, {}, [])


def test_only_unfinished_matches_count_towards_the_limit(store):
    key = create(store, "a", most=1)
    with pytest.raises(OverLimit):
        create(store, "b", most=1)
    store.append([entry(key, 1, phase=PHASE_FINISHED, result="{}")])
    assert create(store, "b", most=1) != key


def test_uploads_have_limited_room_and_a_repeat_takes_none(store):
    size = len(SOURCES[0].text.encode())
    for _ in range(3):
        store.add_rules("one", SOURCES, most_bytes=size)
    with pytest.raises(OverLimit):
        store.add_rules("two", SOURCES, most_bytes=2 * size - 1)
    assert store.rules("two") is None


def test_pages_follow_on_and_filters_combine(store):
    keys = [create(store, name, label=label) for name, label in zip("abcd", "xyxx", strict=True)]
    assert [match.terms.id for match in store.matches(keys[0], 2, {"label": ""})] == ["b", "c"]
    assert [match.terms.id for match in store.matches(0, 9, {"label": "x", "game": "game"})] == ["a", "c", "d"]


def test_server_time_skips_a_gap_between_heartbeats_and_a_clock_that_is_set_back(store):
    unix, server, _ = store.beat(None)
    time.sleep(0.02)
    later_unix, later_server, _ = store.beat(600_000)
    assert later_unix - unix == later_server - server >= 20
    for jump in (3_600_000, -3_600_000):
        store.database.run("UPDATE clock SET beat = beat + ?, down = down + ?", [jump, jump])
        assert store.beat(1_500)[1] == pytest.approx(later_server, abs=5)


def test_after_a_gap_server_time_waits_for_the_seats_of_running_matches(store):
    _, server, standing = store.beat(None)
    assert standing == 0
    create(store)
    for gap_ms in (None, 1_500, None):
        time.sleep(0.01)
        _, later, standing = store.beat(gap_ms)
        assert later == pytest.approx(server, abs=5) and 0 < standing <= RETURN_MS


def test_another_key_or_a_newer_schema_is_refused(store):
    with pytest.raises(UsageError, match="another server key"):
        store.prepare("other")
    store.database.run("UPDATE about SET schema_version = schema_version + 1")
    with pytest.raises(UsageError, match=f"schema version {schema.VERSION + 1}"):
        store.prepare("key")


def test_a_later_migration_is_applied_once_and_a_failed_one_not_at_all(store):
    create(store)
    known = store.database.migrations
    store.database.migrations = [*known, ["CREATE TABLE later (n INTEGER)", "NONSENSE"]]
    with pytest.raises(DatabaseError):
        store.prepare("key")
    store.database.migrations = [*known, ["CREATE TABLE later (n INTEGER)"]]
    store.prepare("key")
    store.prepare("key")
    assert (store.about()[0], store.match("a").terms) == (schema.VERSION + 1, TERMS)


def test_somebody_elses_database_is_left_alone(db):
    with closing(connect(db, create=True)) as database:
        database.run("CREATE TABLE recipes (name TEXT)")
        with pytest.raises(UsageError, match="not a database of Referee"):
            Store(database).prepare("key")
        assert database.tables() == {"recipes"}


def test_commits_wait_for_the_disk(store):
    shared = store.database.shared
    assert store.database.run("SHOW synchronous_commit" if shared else "PRAGMA synchronous") == [
        ("on" if shared else 2,)
    ]
