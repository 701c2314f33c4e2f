"""Every query of the service. These calls block; `Journal` runs them off the event loop."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import orjson

from referee.errors import UsageError
from referee.game import Source
from referee.replay import log_text
from referee.service.failures import NotFound, OverLimit, Taken
from referee.service.storage.database import Database, Row
from referee.service.terms import Terms
from referee.v1.match_pb2 import PHASE_SEATING

# SQLite before 3.32 allowed a statement 999 values.
BATCH = 128
_LOG_PAGE = 256
# A longer span between two heartbeats, of whichever servers, is downtime.
GAP_MS = 1_500
# How long clocks stay stopped after the server's trouble. The bundled clients try again within two seconds.
RETURN_MS = 3_000

_MATCHES = "SELECT key, phase, result, terms FROM matches WHERE phase <> 0"


class StoredEntry(NamedTuple):
    """One stored action of a match, or a pause of its clocks."""

    key: int
    number: int
    # When the match next needs a server, in server time.
    due: int
    # Set if the action changed them.
    phase: int | None
    result: str | None
    # What the service must remember besides the log, as JSON: see `Bookkeeping`.
    note: str
    lines: str


class StoredMatch(NamedTuple):
    """A match as it is listed."""

    key: int
    phase: int
    result: dict[str, Any] | None
    terms: Terms


class Store:
    def __init__(self, database: Database) -> None:
        self.database = database
        self._run = database.run

    def prepare(self, public_key: str, *replaced: str) -> list[str]:
        """Make the schema or bring it up to date, and tie the database to the server key. Gives its earlier keys.

        `replaced` are the other keys that the server holds. A database that is tied to one of them moves on.
        """
        with self.database.transaction():
            if not self.database.tables():
                self._run("CREATE TABLE about (schema_version INTEGER NOT NULL, public_key TEXT NOT NULL)")
                self._run("INSERT INTO about VALUES (0, ?)", [public_key])
            version, stored_key = self.about()
            if stored_key not in (public_key, *replaced):
                raise UsageError(
                    f"{self.database.name} belongs to another server key, whose public half is {stored_key}. "
                    "Give that key with --key-file."
                )
            for statements in self.database.migrations[version:]:
                for statement in statements:
                    self._run(statement)
            self._run("UPDATE about SET schema_version = ?", [len(self.database.migrations)])
            return self._change_key(stored_key, public_key, replaced)

    def _change_key(self, old: str, new: str, replaced: Sequence[str]) -> list[str]:
        name, earlier = self.database.name, self._earlier_keys()
        if new in earlier:
            raise UsageError(f"{name} has had the key {new} before. The first key in the key file must be the newest.")
        if old != new:
            self._run("INSERT INTO earlier_keys VALUES (?, ?)", [len(earlier), old])
            self._run("UPDATE about SET public_key = ?", [new])
            earlier.append(old)
        if not set(earlier) <= set(replaced) and (matches := self.unfinished_without([new, *replaced])):
            raise UsageError(
                f"the match {matches[0]} in {name} is not over, and its key is not in the key file. "
                "Put that key back until such matches have ended."
            )
        return earlier

    def _earlier_keys(self) -> list[str]:
        return [key for (key,) in self._run("SELECT public_key FROM earlier_keys ORDER BY number")]

    def unfinished_without(self, public_keys: Sequence[str]) -> list[str]:
        """The ids of the unfinished matches that began under none of these keys."""
        first = [*self._earlier_keys(), self.about()[1]][0]
        matches = map(_stored, self._run(f"{_MATCHES} AND key IN (SELECT key FROM live)"))
        return [match.terms.id for match in matches if (match.terms.key or first) not in public_keys]

    def about(self) -> tuple[int, str]:
        """The schema's version and the server's public key."""
        name, known = self.database.name, len(self.database.migrations)
        rows = self._run("SELECT * FROM about") if "about" in self.database.tables() else []
        if len(rows) != 1 or [type(value) for value in rows[0][:2]] != [int, str]:
            raise UsageError(f"{name} is not a database of Referee")
        version, public_key = rows[0][:2]
        if version > known:
            raise UsageError(f"{name} has schema version {version}, and this version of Referee knows up to {known}")
        return version, public_key

    def beat(self, gap_ms: int | None) -> tuple[int, int, int]:
        """Say that a server is up. Gives the Unix time, the server time, and for how long that will yet stand still.

        Server time skips a gap of more than `gap_ms` between beats, or any gap after a restart, which None stands
        for. After that or a long gap it waits for the seats of running matches, and `beat` holds the end of the wait.
        """
        now = self.database.now()
        was_up = "0 = 1" if gap_ms is None else f"{now} - beat BETWEEN -{RETURN_MS} AND {int(gap_ms)}"
        cut_off = "1 = 1" if gap_ms is None else f"{now} - beat > {GAP_MS}"
        resume = f"({now} + CASE WHEN {cut_off} AND EXISTS (SELECT 1 FROM live) THEN {RETURN_MS} ELSE 0 END)"
        [(unix, beat, down)] = self._run(
            f"""UPDATE clock SET
            beat = CASE WHEN NOT ({was_up}) THEN {resume} WHEN beat > {now} THEN beat ELSE {now} END,
            down = down + CASE WHEN {was_up} THEN 0 ELSE {resume} - beat END RETURNING {now}, beat, down"""
        )
        return unix, beat - down, max(0, beat - unix)

    def last_beat(self) -> tuple[int, int, int]:
        """As `beat`, without saying that a server is up."""
        [(unix, beat, down)] = self._run(f"SELECT {self.database.now()}, beat, down FROM clock")
        return unix, beat - down, max(0, beat - unix)

    def add_rules(self, rules_hash: str, sources: Sequence[Source], most_bytes: int | None) -> None:
        """`most_bytes` is the room for all uploads together, or None for rules that are not an upload."""
        text = orjson.dumps([{"name": source.name, "text": source.text} for source in sources])
        size = 0 if most_bytes is None else sum(len(source.text.encode()) for source in sources)
        with self.database.transaction():
            if self._run("SELECT 1 FROM rules WHERE hash = ?", [rules_hash]):
                return
            [(used,)] = self._run("SELECT coalesce(sum(uploaded_bytes), 0) FROM rules")
            if most_bytes is not None and used + size > most_bytes:
                raise OverLimit(f"No room for more rules: the limit `upload_megabytes` is {most_bytes >> 20}.")
            self._run("INSERT INTO rules VALUES (?, ?, ?)", [rules_hash, size, text.decode()])

    def rules(self, rules_hash: str) -> tuple[Source, ...] | None:
        rows = self._run("SELECT sources FROM rules WHERE hash = ?", [rules_hash])
        return tuple(Source(**source) for source in orjson.loads(rows[0][0])) if rows else None

    def create(self, terms: Terms, first: StoredEntry, most_live: int) -> StoredMatch:
        """Store a new match, or give the one that has its id already."""
        with self.database.transaction():
            if existing := self.match(terms.id):
                return existing
            self.check_room(terms.id, most_live)
            [key] = self.insert([(terms, first)])
        return StoredMatch(key, PHASE_SEATING, None, terms)

    def check_room(self, match_id: str, most_live: int) -> None:
        """For a match that `match` does not find."""
        if self._run("SELECT 1 FROM matches WHERE id = ?", [match_id]):
            raise Taken("This `request_id` was used for a match that has been deleted.")
        if self.count_live() >= most_live:
            raise OverLimit(f"Too many unfinished matches: the limit `matches` is {most_live}.")

    def insert(self, new: Sequence[tuple[Terms, StoredEntry]]) -> list[int]:
        """Store up to BATCH new matches with their first entries, inside a transaction. Gives their keys."""
        rows = [(one.id, one.game, one.label, one.rules_hash, PHASE_SEATING, one.to_json()) for one, _ in new]
        into = "matches (id, game, label, rules_hash, phase, terms)"
        keys: dict[str, int] = dict(self.database.insert(into, rows, "RETURNING id, key"))
        self.database.insert("live", [(key, 0, 0) for key in keys.values()])
        self.append([first._replace(key=keys[terms.id]) for terms, first in new])
        return [keys[terms.id] for terms, _ in new]

    def append(self, entries: Sequence[StoredEntry]) -> set[int]:
        """Store up to BATCH entries of different matches. Gives the keys of those that another server was ahead of."""
        if not self.database.shared:
            self.database.insert("entries", entries)
            return set()
        # In key order, so that two servers' batches cannot deadlock.
        stored = self.database.insert("entries", sorted(entries), "ON CONFLICT DO NOTHING RETURNING key")
        return {entry.key for entry in entries} - {key for (key,) in stored}

    def entries(self, key: int, start: int, most: int) -> list[Row]:
        """The note and the lines of each entry from number `start` on."""
        sql = "SELECT note, lines FROM entries WHERE key = ? AND number >= ? ORDER BY number LIMIT ?"
        return self._run(sql, [key, start, most])

    def last_entry(self, key: int) -> tuple[int, str, bool]:
        """Its number and its note, and whether it ended the match."""
        sql = "SELECT number, note, result FROM entries WHERE key = ? ORDER BY number DESC LIMIT 1"
        for number, note, result in self._run(sql, [key]):
            return number, note, result is not None
        raise NotFound("The match has been deleted.")

    def set_note(self, key: int, number: int, note: str) -> None:
        self._run("UPDATE entries SET note = ? WHERE key = ? AND number = ?", [note, key, number])

    def log_page(self, match: StoredMatch, page: int) -> str | None:
        """A part of the match's log file, or None past its end."""
        rows = self.entries(match.key, page * _LOG_PAGE, _LOG_PAGE)
        lines = [text for _, text in rows if text]
        if page == 0 and rows:
            return log_text(lines, self.rules(match.terms.rules_hash) or ())
        return "".join(f"{text}\n" for text in lines) if rows else None

    def match(self, match_id: str) -> StoredMatch | None:
        rows = self._run(f"{_MATCHES} AND id = ?", [match_id])
        return _stored(rows[0]) if rows else None

    def matches(self, after: int, most: int, filters: Mapping[str, str | int]) -> list[StoredMatch]:
        """A page in order of creation. `filters` maps columns to values; an empty value lets all through."""
        wanted = {column: value for column, value in filters.items() if value}
        sql = f"{_MATCHES} AND key > ? {''.join(f'AND {column} = ? ' for column in wanted)}ORDER BY key LIMIT ?"
        return [_stored(row) for row in self._run(sql, [after, *wanted.values(), most])]

    def match_by_key(self, keys: Iterable[int]) -> dict[int, StoredMatch]:
        rows = self._run(f"{_MATCHES} AND key IN ({listed(keys)})")
        return {row[0]: _stored(row) for row in rows}

    def lines_but_moves(self, key: int, before: int) -> list[str]:
        """The log's lines in the entries before that number, less nearly all of the moves."""
        sql = "SELECT lines FROM entries WHERE key = ? AND number < ? AND lines NOT LIKE ? ORDER BY number"
        rows = self._run(sql, [key, before, '{"type":"move"%'])
        return [line for (text,) in rows if text for line in text.split("\n")]

    def reissue(self, holder: str) -> None:
        with self.database.transaction():
            self._run("INSERT INTO reissues SELECT coalesce(max(number), 0) + 1, ? FROM reissues", [holder])

    def reissues(self, after: int) -> list[Row]:
        """The number of each later time that tokens were reissued, and their holder."""
        return self._run("SELECT number, holder FROM reissues WHERE number > ? ORDER BY number", [after])

    def count_live(self) -> int:
        count: int = self._run("SELECT count(*) FROM live")[0][0]
        return count

    def overdue(self, now: int, most: int) -> list[StoredMatch]:
        sql = f"{_MATCHES} AND key IN (SELECT key FROM live WHERE due <= ? ORDER BY due LIMIT ?)"
        return [_stored(row) for row in self._run(sql, [now, most])]

    def postpone(self, key: int, length: int | None, due: int) -> None:
        """Have a match looked at later, unless it has grown past `length` meanwhile."""
        self._run("UPDATE live SET due = ? WHERE key = ? AND length = coalesce(?, length)", [due, key, length])

    def lengths(self, keys: Iterable[int]) -> dict[int, int]:
        """How many entries each of these matches has, if it is unfinished."""
        return dict(self._run(f"SELECT key, length FROM live WHERE key IN ({listed(keys)})"))


def listed(numbers: Iterable[int]) -> str:
    """SQL for the inside of `IN (...)`."""
    return ",".join(str(int(number)) for number in numbers) or "NULL"


def _stored(row: Row) -> StoredMatch:
    key, phase, result, terms = row
    return StoredMatch(key, phase, orjson.loads(result) if result else None, Terms.from_json(terms))
