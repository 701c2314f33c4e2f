"""Reading a server's database from outside: exporting logs and making backups. Both are safe while it runs."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from pathlib import Path

from referee.errors import RefereeError, UsageError
from referee.service.failures import DatabaseError
from referee.service.storage.database import connect
from referee.service.storage.store import Store, StoredMatch
from referee.service.terms import MATCH_ID
from referee.v1.match_pb2 import PHASE_FINISHED

_PAGE = 500


def finished_logs(db: str, match_ids: Sequence[str], filters: Mapping[str, str]) -> Iterator[tuple[str, bytes]]:
    """The id and the log of each finished match, or of the named ones."""
    with _opened(db) as store:
        for match in [_finished(store, match_id) for match_id in match_ids] or _all_finished(store, filters):
            yield match.terms.id, _log(store, match).encode()


def back_up(db: str, file: Path) -> None:
    """Copy a SQLite database into an empty file, as it is at one moment, with the commits that are in its `-wal`."""
    with _opened(db) as store:
        if store.database.shared:
            raise UsageError("a PostgreSQL database is backed up with pg_dump")
        store.database.run("VACUUM INTO ?", [str(file)])


@contextmanager
def _opened(db: str) -> Iterator[Store]:
    with closing(connect(db)) as database:
        try:
            store = Store(database)
            store.about()
            yield store
        except DatabaseError as error:
            raise UsageError(f"cannot read {database.name}: {error.cause}") from None


def _log(store: Store, match: StoredMatch) -> str:
    pages: list[str] = []
    while (text := store.log_page(match, len(pages))) is not None:
        pages.append(text)
    return "".join(pages)


def _finished(store: Store, match_id: str) -> StoredMatch:
    match = store.match(match_id) if MATCH_ID.fullmatch(match_id) else None
    if match is None:
        raise UsageError(f"there is no match {match_id}")
    if match.phase != PHASE_FINISHED:
        raise RefereeError(f"match {match_id} is not over, and its log would show hidden cards")
    return match


def _all_finished(store: Store, filters: Mapping[str, str]) -> Iterator[StoredMatch]:
    after = 0
    while page := store.matches(after, _PAGE, {**filters, "phase": PHASE_FINISHED}):
        yield from page
        after = page[-1].key
