"""The queries about events. Like those of `Store`, they block. Those that write are for use inside a transaction."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import orjson

from referee.service.storage.database import Row
from referee.service.storage.store import Store, StoredMatch, listed
from referee.v1.event_pb2 import EVENT_PHASE_FINISHED, EVENT_PHASE_OPEN

# `seats.ended` is the number of the result in the ledger, 0 for a finished practice match, or else this.
RUNNING = 2**31 - 1

_EVENTS = "SELECT key, id, request, opening, version, progress FROM events WHERE phase <> 0"
_UNFINISHED = f"phase BETWEEN {EVENT_PHASE_OPEN} AND {EVENT_PHASE_FINISHED - 1}"


@dataclass(frozen=True)
class Progress:
    """How far an event has come. It is kept beside the ledger, so that it can be told without reading that."""

    # The ledger's last line.
    head: str
    phase: int = EVENT_PHASE_OPEN
    round: int = 0
    entrants: int = 0
    running: int = 0
    finished: int = 0
    # Since when the event has waited for entrants who are away, in server time. None once it has waited long enough.
    waiting_since: int | None = None
    # The key of the newest practice match.
    last_practice: int = 0


class StoredEvent(NamedTuple):
    key: int
    id: str
    # A hash of the request, which tells a retry from another use of the same request id.
    request: str
    # The ledger's first line.
    opening: str
    # It rises with every change.
    version: int
    progress: Progress


class StoredEntrant(NamedTuple):
    """`folded` is the name without what does not count as a difference, and `joined` is a number in the ledger."""

    id: str
    event: int
    name: str
    folded: str
    invitation: str
    joined: int


class StoredSeat(NamedTuple):
    """An entrant's seat in a match. `paired` and `ended` are numbers in the ledger, and `paired` is 0 for practice."""

    key: int
    seat: int
    event: int
    name: str
    round: int
    paired: int
    ended: int = RUNNING
    # For the entrant that asked for a practice match: when, in server time.
    asked: int | None = None


class SeatNews(NamedTuple):
    """What an entrant is told of one of its seats. `pairing` and `result` are lines of the ledger."""

    seat: int
    ended: int
    terms: str
    pairing: str | None
    result: str | None


def event(store: Store, event_id: str) -> StoredEvent | None:
    return next(map(_stored, store.database.run(f"{_EVENTS} AND id = ?", [event_id])), None)


def events(store: Store, after: int, most: int) -> list[StoredEvent]:
    return [*map(_stored, store.database.run(f"{_EVENTS} AND key > ? ORDER BY key LIMIT ?", [after, most]))]


def unfinished(store: Store) -> dict[str, int]:
    """The version of each unfinished event, by its id."""
    return dict(store.database.run(f"SELECT id, version FROM events WHERE {_UNFINISHED}"))


def add_event(store: Store, event_id: str, request: str, opening: str) -> StoredEvent | None:
    """Gives None if a deleted event had that id."""
    row = event_id, request, opening, EVENT_PHASE_OPEN, 0, orjson.dumps(Progress(opening)).decode()
    into = "events (id, request, opening, phase, version, progress)"
    for (key,) in store.database.insert(into, [row], "ON CONFLICT DO NOTHING RETURNING key"):
        store.database.insert("ledger", [(key, 1, opening)])
    return event(store, event_id)


def set_progress(store: Store, before: StoredEvent, progress: Progress) -> StoredEvent:
    after = before._replace(version=before.version + 1, progress=progress)
    values = [progress.phase, after.version, orjson.dumps(progress).decode(), after.key]
    store.database.run("UPDATE events SET phase = ?, version = ?, progress = ? WHERE key = ?", values)
    return after


def lines(store: Store, event_key: int, after: int, most: int = RUNNING) -> list[str]:
    sql = "SELECT line FROM ledger WHERE event = ? AND number > ? ORDER BY number LIMIT ?"
    return [line for (line,) in store.database.run(sql, [event_key, after, most])]


def entrant(store: Store, entrant_id: str) -> StoredEntrant | None:
    return next(map(StoredEntrant._make, store.database.run("SELECT * FROM entrants WHERE id = ?", [entrant_id])), None)


def entrant_named(store: Store, event_key: int, folded: str) -> StoredEntrant | None:
    rows = store.database.run("SELECT * FROM entrants WHERE event = ? AND folded = ?", [event_key, folded])
    return next(map(StoredEntrant._make, rows), None)


def times_used(store: Store, event_key: int, invitation: str) -> int:
    sql = "SELECT count(*) FROM entrants WHERE event = ? AND invitation = ?"
    return int(store.database.run(sql, [event_key, invitation])[0][0])


def end_seats(store: Store, ended: Mapping[int, int]) -> None:
    """`ended` has the new value of that column by the match's key."""
    if ended:
        cases = " ".join(f"WHEN {int(key)} THEN {int(number)}" for key, number in ended.items())
        store.database.run(f"UPDATE seats SET ended = CASE key {cases} END WHERE key IN ({listed(ended)})")


def news(store: Store, event_key: int, name: str, after: int, most: int) -> list[SeatNews]:
    """An entrant's seats whose results come after that line of the ledger, in order, and then its running ones.

    A practice match that it asked for is left out: it may be for another of its bots than the one that attends.
    """
    sql = """SELECT seat, ended, (SELECT terms FROM matches WHERE matches.key = seats.key),
        (SELECT line FROM ledger WHERE ledger.event = seats.event AND number = paired),
        (SELECT line FROM ledger WHERE ledger.event = seats.event AND number = ended)
        FROM seats WHERE event = ? AND name = ? AND ended > ? AND asked IS NULL ORDER BY ended, key LIMIT ?"""
    return [*map(SeatNews._make, store.database.run(sql, [event_key, name, min(after, RUNNING - 1), most]))]


def practice_counts(store: Store, event_key: int, name: str, since: int) -> tuple[int, int]:
    """How many practice matches the entrant is in, and how many it has asked for since then. Older ones are dropped."""
    own, values = "FROM seats WHERE event = ? AND name = ?", [event_key, name]
    store.database.run(f"DELETE {own} AND ended = 0 AND coalesce(asked, 0) < ?", [*values, since])
    rows = store.database.run(f"SELECT ended, asked {own} AND ended IN (0, {RUNNING}) AND paired = 0", values)
    return sum(ended == RUNNING for ended, _ in rows), sum(asked is not None and asked >= since for _, asked in rows)


def practising(store: Store, event_key: int, after: int) -> list[str]:
    """The entrants in the practice matches whose keys are greater."""
    sql = "SELECT name FROM seats WHERE event = ? AND key > ? AND paired = 0"
    return [name for (name,) in store.database.run(sql, [event_key, after])]


def pairings(
    store: Store, event_key: int, before: int, most: int, name: str, running: bool
) -> list[tuple[StoredMatch, int]]:
    """A page of rated matches with their rounds, newest first. An empty name stands for anybody's."""
    sql = f"""SELECT key, round FROM seats WHERE event = ? AND key < ? AND paired > 0
        AND {"name = ?" if name else "seat = ?"} {"AND key IN (SELECT key FROM live)" if running else ""}
        ORDER BY key DESC LIMIT ?"""
    rounds: dict[int, int] = dict(store.database.run(sql, [event_key, before or 2**62, name or 0, most]))
    matches = store.match_by_key(rounds)
    return [(matches[key], number) for key, number in rounds.items() if key in matches]


def share_presence(store: Store, event_key: int, server: str, attendees: str | None, for_ms: int) -> Sequence[str]:
    """Say who attends on this server, and give what the others have lately said."""
    run, now = store.database.run, store.database.now()
    run(f"DELETE FROM presence WHERE event = ? AND (server = ? OR until < {now})", [event_key, server])
    if attendees is not None:
        run(f"INSERT INTO presence VALUES (?, ?, {now} + ?, ?)", [event_key, server, for_ms, attendees])
    rows = run("SELECT attendees FROM presence WHERE event = ? AND server <> ?", [event_key, server])
    return [text for (text,) in rows]


def _stored(row: Row) -> StoredEvent:
    key, event_id, request, opening, version, progress = row
    return StoredEvent(key, event_id, request, opening, version, Progress(**orjson.loads(progress)))
