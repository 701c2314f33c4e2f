"""One connection to SQLite or PostgreSQL. Everything in which the two differ is here or in the schema."""

import os
import re
import sqlite3
import time
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any
from urllib.parse import quote

from referee.errors import UsageError
from referee.service.failures import DatabaseError
from referee.service.storage import schema

if TYPE_CHECKING:
    import psycopg

Row = tuple[Any, ...]

_PATIENCE_SECONDS = 10
_ADVISORY_LOCK = 0x52454645
# The first with RETURNING.
_OLDEST_SQLITE = 3, 35


class Database(ABC):
    """Connects when first used, and again after a failure. One thread at a time may use it."""

    # Whether other servers may be writing too.
    shared: bool
    migrations: list[list[str]]
    # For messages. It holds no password.
    name: str
    why_it_hangs: str

    @abstractmethod
    def run(self, sql: str, values: Sequence[Any] = ()) -> list[Row]:
        """Run one statement, with `?` for each value. Outside a transaction it is durable when this returns."""

    @abstractmethod
    def now(self) -> str:
        """SQL for the Unix time in milliseconds."""

    @abstractmethod
    def tables(self) -> set[str]: ...

    @abstractmethod
    def claim(self) -> None:
        """Take the database for a server, or raise a UsageError that says why it will not do."""

    @abstractmethod
    def allow_long_statements(self) -> None:
        """For a command that tidies up, and not for a server."""

    @abstractmethod
    def free_space(self) -> None:
        """Give back the room of deleted rows."""

    @abstractmethod
    def close(self) -> None: ...

    @abstractmethod
    def _begin(self) -> None: ...

    def insert(self, into: str, rows: Sequence[Sequence[Any]], tail: str = "") -> list[Row]:
        """Insert the rows in one statement. After each, a thread may wait long for its turn at the interpreter."""
        if not rows:
            return []
        places = ",".join([f"({','.join('?' * len(rows[0]))})"] * len(rows))
        return self.run(f"INSERT INTO {into} VALUES {places} {tail}", [value for row in rows for value in row])

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """Only one runs at a time, across all servers."""
        self._begin()
        try:
            yield
        except DatabaseError:
            raise  # The connection is closed, which rolls back.
        except BaseException:
            self.run("ROLLBACK")
            raise
        self.run("COMMIT")


class Sqlite(Database):
    shared = False
    migrations = schema.SQLITE
    why_it_hangs = "Another program may have locked the file, or the disk may be stuck."

    def __init__(self, path: str, *, create: bool) -> None:
        self.name = path
        self._path = Path(path).resolve()
        self._create = create
        self._connection: sqlite3.Connection | None = None
        self._claim: sqlite3.Connection | None = None
        self._inode: int | None = None

    def run(self, sql: str, values: Sequence[Any] = ()) -> list[Row]:
        try:
            connection = self._connection or self._connect()
            # SQLite would go on writing to a file that has been deleted, and those moves would be lost.
            if os.stat(self._path).st_ino != self._inode:
                raise OSError("the file has been replaced")
            return connection.execute(sql, values).fetchall()
        except (sqlite3.Error, OSError) as error:
            self._disconnect()
            raise DatabaseError(getattr(error, "strerror", None) or str(error)) from None

    def now(self) -> str:
        return str(time.time_ns() // 1_000_000)

    def tables(self) -> set[str]:
        return {name for (name,) in self.run("SELECT name FROM sqlite_master WHERE type = 'table'")}

    def claim(self) -> None:
        """Keep other servers off the file. The system drops the lock when this process ends, however it does."""
        if sqlite3.sqlite_version_info < _OLDEST_SQLITE:
            raise UsageError(
                f"this Python has SQLite {sqlite3.sqlite_version}, and a server needs "
                f"{'.'.join(map(str, _OLDEST_SQLITE))} or later. Use a newer one, or PostgreSQL."
            )
        try:
            self._claim = sqlite3.connect(f"{self._path}-lock", timeout=2, check_same_thread=False)
            self._claim.executescript("PRAGMA journal_mode = OFF; BEGIN EXCLUSIVE")
        except sqlite3.Error as error:
            if error.sqlite_errorcode != sqlite3.SQLITE_BUSY:
                raise DatabaseError(str(error)) from None
            raise UsageError(f"{self.name}: another server is using it. Only PostgreSQL can be shared.") from None
        self.run("PRAGMA journal_mode = WAL")

    def allow_long_statements(self) -> None:
        """SQLite sets them no limit."""

    def free_space(self) -> None:
        self.run("VACUUM")
        self.run("PRAGMA wal_checkpoint(TRUNCATE)")

    def close(self) -> None:
        self._disconnect()
        if self._claim is not None:
            self._claim.close()

    def _begin(self) -> None:
        self.run("BEGIN IMMEDIATE")

    def _connect(self) -> sqlite3.Connection:
        if self._create and self._inode is None and not self._path.exists():
            # It holds every hand, so it is for this user only. SQLite gives its other files the same mode.
            self._path.touch(mode=0o600)
        if self._path.is_dir():
            raise OSError("it is a folder, not a file")
        if self._create:
            # SQLite would only say that it cannot open or write "the database", whichever of these is the cause.
            for path in (self._path, *(Path(f"{self._path}-{end}") for end in ("lock", "wal", "shm"))):
                needed = path if path.exists() else path.parent
                if not os.access(needed, os.R_OK | os.W_OK if needed == path else os.W_OK):
                    raise OSError(f"this user may not write to {needed}")
        self._inode = self._inode or os.stat(self._path).st_ino
        self._connection = sqlite3.connect(
            # `as_uri` would give a file on a Windows share a host, which SQLite refuses.
            f"file:{quote(os.fsencode(self._path))}?mode=rw",
            uri=True,
            timeout=_PATIENCE_SECONDS,
            isolation_level=None,
            check_same_thread=False,
        )
        # With less than FULL, a power cut can undo commits. `fullfsync` is what makes macOS really flush.
        self._connection.executescript("PRAGMA synchronous = FULL; PRAGMA fullfsync = ON")
        return self._connection

    def _disconnect(self) -> None:
        if self._connection is not None:
            with suppress(sqlite3.Error):
                self._connection.close()
            self._connection = None


class Postgres(Database):
    shared = True
    migrations = schema.POSTGRES
    name = "the PostgreSQL database"
    why_it_hangs = "It may be out of reach, or be waiting for a lock or for a synchronous standby."

    def __init__(self, url: str) -> None:
        try:
            import psycopg
        except ImportError:
            raise UsageError('PostgreSQL needs the extra `postgres`: pip install ".[postgres]"') from None
        try:
            given = psycopg.conninfo.conninfo_to_dict(url)
        except psycopg.Error:
            # The library's message would quote the URL, password and all.
            raise UsageError("the PostgreSQL URL is malformed") from None
        # Without these, a connection whose other end has vanished would hang for hours.
        patience = {
            "connect_timeout": _PATIENCE_SECONDS,
            "tcp_user_timeout": _PATIENCE_SECONDS * 1000,
            "keepalives_idle": _PATIENCE_SECONDS,
            "keepalives_interval": 2,
        }
        self._address = psycopg.conninfo.make_conninfo(**{"application_name": "referee", **patience, **given})  # type: ignore[arg-type]
        self._psycopg = psycopg
        self._connection: psycopg.Connection[Row] | None = None
        self._unreplicated = False

    def run(self, sql: str, values: Sequence[Any] = ()) -> list[Row]:
        with self._connected() as connection:
            cursor = connection.execute(sql.replace("?", "%s"), values or None)
            if self._unreplicated:
                raise self._psycopg.OperationalError("a commit's wait for the synchronous standby was cancelled")
            return cursor.fetchall() if cursor.description else []

    def now(self) -> str:
        # The time at which the statement was sent, so that its wait for a lock is not taken for time spent up.
        return "(extract(epoch FROM statement_timestamp()) * 1000)::bigint"

    def tables(self) -> set[str]:
        return {name for (name,) in self.run("SELECT tablename FROM pg_tables WHERE schemaname = current_schema()")}

    def claim(self) -> None:
        [(encoding,)] = self.run("SHOW server_encoding")
        # SQL_ASCII stores whatever bytes it is given.
        if encoding not in ("UTF8", "SQL_ASCII"):
            raise UsageError(
                f"{self.name} has the encoding {encoding}, which cannot hold every name and rule file. Make one with "
                "`createdb --encoding=UTF8 --locale=C --template=template0`, and move any matches there with pg_dump."
            )

    def allow_long_statements(self) -> None:
        self.run("SET statement_timeout = 0")

    def free_space(self) -> None:
        self.allow_long_statements()
        # Not FULL, which would lock every server out. New rows use the room, and only a table's end is given back.
        self.run("VACUUM entries, matches, ledger, seats")

    def notices(self, seconds: float) -> Iterator[str]:
        """What the trigger on `entries` announces during the next few seconds."""
        if self._connection is None:
            self.run(f"LISTEN {schema.CHANNEL}")
        with self._connected() as connection:
            for notice in connection.notifies(timeout=seconds):
                yield notice.payload

    def close(self) -> None:
        if self._connection is not None:
            self._connection.close()
            self._connection, self._unreplicated = None, False

    def _begin(self) -> None:
        self.run("BEGIN")
        self.run(f"SELECT pg_advisory_xact_lock({_ADVISORY_LOCK})")

    def _note(self, warning: "psycopg.errors.Diagnostic") -> None:
        # Such a commit succeeds with only a warning, which has no code of its own and may be in any language.
        self._unreplicated |= warning.source_function == "SyncRepWaitForLSN"

    @contextmanager
    def _connected(self) -> Iterator["psycopg.Connection[Row]"]:
        try:
            if self._connection is None:
                self._connection = self._psycopg.connect(self._address, autocommit=True, client_encoding="utf8")
                self._connection.add_notice_handler(self._note)
                self._connection.execute(
                    f"""SET statement_timeout = '{_PATIENCE_SECONDS}s';
                    SET idle_in_transaction_session_timeout = '{_PATIENCE_SECONDS}s';
                    SET client_min_messages = warning;
                    SET default_transaction_isolation = 'read committed';
                    SELECT set_config('synchronous_commit', 'on', false)
                    WHERE current_setting('synchronous_commit') = 'off'"""
                )
            yield self._connection
        except self._psycopg.Error as error:
            self.close()
            # The detail of an error can quote a row, and so a hidden card.
            raise DatabaseError(error.diag.message_primary or str(error)) from None


def connect(where: str, *, create: bool = False) -> Database:
    if where.startswith(("postgresql://", "postgres://")):
        return Postgres(where)
    if re.match("[a-zA-Z][a-zA-Z0-9+]+://", where) or where in ("", ":memory:"):
        raise UsageError("--db takes the path of a SQLite file, or a URL that starts with postgresql://")
    return Sqlite(where, create=create)
