"""The database schema, as the statements that lead from each version to the next.

A match is a row of `matches` and its `entries`. An entry holds the log lines of one action, and is stored whole or not
at all. Its key is what keeps two servers from both adding the next one. A trigger updates the other tables, so that a
batch of moves is a single statement: `live` has a row for each unfinished match, and says when it next needs a server.
"""

from referee.v1.match_pb2 import PHASE_FINISHED

CHANNEL = "referee_entries"


def _version_1(key: str, entries_layout: str) -> list[str]:
    return [
        "CREATE TABLE clock (beat BIGINT NOT NULL, down BIGINT NOT NULL)",
        "INSERT INTO clock VALUES (0, 0)",
        "CREATE TABLE rules (hash TEXT PRIMARY KEY, uploaded_bytes BIGINT NOT NULL, sources TEXT NOT NULL)",
        f"""CREATE TABLE matches (
            key {key}, id TEXT NOT NULL UNIQUE, game TEXT NOT NULL, label TEXT NOT NULL,
            rules_hash TEXT NOT NULL REFERENCES rules, phase INTEGER NOT NULL, result TEXT, terms TEXT NOT NULL)""",
        *(f"CREATE INDEX matches_{name} ON matches ({name}, key)" for name in ("phase", "game", "label", "rules_hash")),
        "CREATE TABLE live (key BIGINT PRIMARY KEY, length INTEGER NOT NULL, due BIGINT NOT NULL)",
        f"""CREATE TABLE entries (
            key BIGINT NOT NULL, number INTEGER NOT NULL, due BIGINT NOT NULL, phase INTEGER, result TEXT,
            note TEXT NOT NULL, lines TEXT NOT NULL, PRIMARY KEY (key, number)) {entries_layout}""",
    ]


_ON_ENTRY = f"""
    UPDATE live SET length = NEW.number + 1, due = NEW.due WHERE key = NEW.key;
    UPDATE matches SET phase = NEW.phase, result = NEW.result WHERE NEW.phase IS NOT NULL AND key = NEW.key;
    DELETE FROM live WHERE NEW.phase = {PHASE_FINISHED} AND key = NEW.key;
"""

SQLITE = [
    [
        *_version_1("INTEGER PRIMARY KEY", "WITHOUT ROWID"),
        f"CREATE TRIGGER entered AFTER INSERT ON entries BEGIN {_ON_ENTRY} END",
    ],
]

POSTGRES = [
    [
        *_version_1("BIGINT GENERATED ALWAYS AS IDENTITY PRIMARY KEY", ""),
        f"""CREATE FUNCTION entered() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN {_ON_ENTRY}
            PERFORM pg_notify('{CHANNEL}', NEW.key || ' ' || NEW.number); RETURN NULL; END $$""",
        "CREATE TRIGGER entered AFTER INSERT ON entries FOR EACH ROW EXECUTE FUNCTION entered()",
    ],
]

VERSION = len(SQLITE)

# These change nothing, but need every table and every right that a server will need.
REHEARSAL = [
    *(f"INSERT INTO {table} SELECT * FROM {table} WHERE false" for table in ("rules", "live", "entries")),
    "INSERT INTO matches (id) SELECT id FROM matches WHERE false",
    "UPDATE matches SET phase = phase WHERE false",
    "UPDATE live SET due = due WHERE false",
    "DELETE FROM live WHERE false",
]
