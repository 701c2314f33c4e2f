"""The database schema, as the statements that lead from each version to the next.

A match is a row of `matches` and its `entries`. An entry holds the log lines of one action, and is stored whole or not
at all. Its key is what keeps two servers from both adding the next one. A trigger updates the other tables, so that a
batch of moves is a single statement: `live` has a row for each unfinished match, and says when it next needs a server.

An event is a row of `events` and the lines of its `ledger`. `seats` says which entrant sits in which match. All of them
change in one transaction with the first and the last entry of a match.

A deleted match or event leaves its row behind, emptied and with the phase 0, so its id and key are never used again.
"""

from referee.v1.match_pb2 import PHASE_FINISHED

CHANNEL = "referee_entries"


def _version_1(key: str) -> list[str]:
    return [
        "CREATE TABLE clock (beat BIGINT NOT NULL, down BIGINT NOT NULL)",
        "INSERT INTO clock VALUES (0, 0)",
        "CREATE TABLE rules (hash TEXT PRIMARY KEY, uploaded_bytes BIGINT NOT NULL, sources TEXT NOT NULL)",
        f"""CREATE TABLE matches (
            key {key}, id TEXT NOT NULL UNIQUE, game TEXT NOT NULL, label TEXT NOT NULL,
            rules_hash TEXT NOT NULL REFERENCES rules, phase INTEGER NOT NULL, result TEXT, terms TEXT NOT NULL)""",
        *(f"CREATE INDEX matches_{name} ON matches ({name}, key)" for name in ("phase", "game", "label", "rules_hash")),
        "CREATE TABLE live (key BIGINT PRIMARY KEY, length INTEGER NOT NULL, due BIGINT NOT NULL)",
        # Some SQLite files have this table WITHOUT ROWID. It reads the same, and writes over twice as much for a move.
        """CREATE TABLE entries (
            key BIGINT NOT NULL, number INTEGER NOT NULL, due BIGINT NOT NULL, phase INTEGER, result TEXT,
            note TEXT NOT NULL, lines TEXT NOT NULL, PRIMARY KEY (key, number))""",
    ]


def _version_2(key: str, layout: str) -> list[str]:
    return [
        "CREATE TABLE earlier_keys (number INTEGER PRIMARY KEY, public_key TEXT NOT NULL UNIQUE)",
        "CREATE TABLE reissues (number BIGINT PRIMARY KEY, holder TEXT NOT NULL)",
        f"""CREATE TABLE events (
            key {key}, id TEXT NOT NULL UNIQUE, request TEXT NOT NULL, opening TEXT NOT NULL,
            phase INTEGER NOT NULL, version BIGINT NOT NULL, progress TEXT NOT NULL)""",
        "CREATE INDEX events_phase ON events (phase)",
        f"""CREATE TABLE ledger (
            event BIGINT NOT NULL, number INTEGER NOT NULL, line TEXT NOT NULL,
            PRIMARY KEY (event, number)) {layout}""",
        """CREATE TABLE entrants (
            id TEXT PRIMARY KEY, event BIGINT NOT NULL, name TEXT NOT NULL, folded TEXT NOT NULL,
            invitation TEXT NOT NULL, joined INTEGER NOT NULL, UNIQUE (event, folded))""",
        "CREATE INDEX entrants_invitation ON entrants (event, invitation)",
        f"""CREATE TABLE seats (
            key BIGINT NOT NULL, seat INTEGER NOT NULL, event BIGINT NOT NULL, name TEXT NOT NULL,
            round INTEGER NOT NULL, paired INTEGER NOT NULL, ended INTEGER NOT NULL, asked BIGINT,
            PRIMARY KEY (key, seat)) {layout}""",
        "CREATE INDEX seats_name ON seats (event, name, ended)",
        "CREATE INDEX seats_event ON seats (event, key)",
        """CREATE TABLE presence (
            event BIGINT NOT NULL, server TEXT NOT NULL, until BIGINT NOT NULL, attendees TEXT NOT NULL,
            PRIMARY KEY (event, server))""",
    ]


_ON_ENTRY = f"""
    UPDATE live SET length = NEW.number + 1, due = NEW.due WHERE key = NEW.key;
    UPDATE matches SET phase = NEW.phase, result = NEW.result WHERE NEW.phase IS NOT NULL AND key = NEW.key;
    DELETE FROM live WHERE NEW.phase = {PHASE_FINISHED} AND key = NEW.key;
"""

SQLITE = [
    [
        *_version_1("INTEGER PRIMARY KEY"),
        f"CREATE TRIGGER entered AFTER INSERT ON entries BEGIN {_ON_ENTRY} END",
    ],
    _version_2("INTEGER PRIMARY KEY", "WITHOUT ROWID"),
]

POSTGRES = [
    [
        *_version_1("BIGINT GENERATED ALWAYS AS IDENTITY PRIMARY KEY"),
        f"""CREATE FUNCTION entered() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN {_ON_ENTRY}
            PERFORM pg_notify('{CHANNEL}', NEW.key || ' ' || NEW.number); RETURN NULL; END $$""",
        "CREATE TRIGGER entered AFTER INSERT ON entries FOR EACH ROW EXECUTE FUNCTION entered()",
    ],
    _version_2("BIGINT GENERATED ALWAYS AS IDENTITY PRIMARY KEY", ""),
]

VERSION = len(SQLITE)

_INSERTED = "rules", "live", "entries", "earlier_keys", "reissues", "ledger", "entrants", "seats", "presence"
# These change nothing, but need every table and every right that a server will need.
REHEARSAL = [
    *(f"INSERT INTO {table} SELECT * FROM {table} WHERE false" for table in _INSERTED),
    "INSERT INTO events (id) SELECT id FROM events WHERE false",
    "UPDATE events SET phase = phase WHERE false",
    "UPDATE seats SET ended = ended WHERE false",
    *(f"DELETE FROM {table} WHERE false" for table in ("live", "seats", "presence")),
    "INSERT INTO matches (id) SELECT id FROM matches WHERE false",
    "UPDATE matches SET phase = phase WHERE false",
    "UPDATE live SET due = due WHERE false",
]
