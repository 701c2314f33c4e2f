"""Writes the tables of `tables.py` as one SQLite database, or as a CSV file each. A file is whole or as it was."""

import csv
import shutil
import sqlite3
import tempfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

from referee.errors import UsageError
from referee.replay.tables import TABLES, TABLES_VERSION, Row
from referee.saving import drafted
from referee.text import excel_mark, spreadsheet_cell

AddRows = Callable[[str, Sequence[Row]], object]

_KEYS = {"matches": "match_id", "seats": "match_id, seat", "moves": "match_id, number", "events": "match_id, number"}


@contextmanager
def sqlite_tables(path: Path) -> Iterator[AddRows]:
    try:
        with drafted(path) as draft, closing(sqlite3.connect(draft)) as database:
            # The draft is thrown away after a crash, so it needs no journal.
            database.executescript(f"PRAGMA journal_mode = OFF; PRAGMA user_version = {TABLES_VERSION}")
            for table, columns in TABLES.items():
                declared = ", ".join(f"{name} {kind}" for name, kind in columns.items())
                database.execute(f"CREATE TABLE {table} ({declared})")
            yield lambda table, rows: database.executemany(
                f"INSERT INTO {table} VALUES ({', '.join('?' * len(TABLES[table]))})", rows
            )
            for table, key in _KEYS.items():
                database.execute(f"CREATE UNIQUE INDEX {table}_key ON {table} ({key})")
            database.commit()
    except sqlite3.OperationalError as error:
        raise UsageError(f"{path}: {error}") from None


@contextmanager
def csv_tables(paths: Mapping[str, Path]) -> Iterator[AddRows]:
    """`paths` has a file for each table."""
    with ExitStack() as stack:
        # How a file begins depends on all of its rows.
        held = {
            table: stack.enter_context(tempfile.TemporaryFile("w+", encoding="utf-8", newline="", dir=path.parent))
            for table, path in paths.items()
        }
        writers = {table: csv.writer(file, lineterminator="\n") for table, file in held.items()}
        for table, writer in writers.items():
            writer.writerow(TABLES[table])
        yield lambda table, rows: writers[table].writerows(
            [spreadsheet_cell(cell) if isinstance(cell, str) else cell for cell in row] for row in rows
        )
        for table, file in held.items():
            with stack.enter_context(drafted(paths[table])).open("w", encoding="utf-8", newline="") as draft:
                file.seek(0)
                draft.write(excel_mark(file))
                file.seek(0)
                shutil.copyfileobj(file, draft)
