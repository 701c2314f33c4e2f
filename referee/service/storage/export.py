"""Reading a server's database from outside, to export logs and events or to back it up. It is safe while that runs."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from pathlib import Path

from referee.errors import RefereeError, UsageError
from referee.ledger import Ledger, export_event
from referee.service.failures import DatabaseError
from referee.service.storage import event_queries as queries
from referee.service.storage.database import connect
from referee.service.storage.event_queries import StoredEvent
from referee.service.storage.store import Store, StoredMatch
from referee.service.terms import MATCH_ID
from referee.v1.match_pb2 import PHASE_FINISHED

_PAGE = 500


def finished_matches(store: Store, match_ids: Sequence[str], filters: Mapping[str, str]) -> Iterable[StoredMatch]:
    """The named ones, or else all that pass the filters."""
    return [_finished(store, match_id) for match_id in match_ids] or _all_finished(store, filters)


def stored_event(store: Store, event_id: str) -> StoredEvent:
    event = queries.event(store, event_id) if MATCH_ID.fullmatch(event_id) and store.about()[0] > 1 else None
    if event is None:
        raise UsageError(f"there is no event {event_id}")
    return event


def write_event(store: Store, event: StoredEvent, folder: Path) -> Ledger:
    def lines() -> Iterator[str]:
        done = 0
        while page := queries.lines(store, event.key, done, _PAGE):
            yield from page
            done += len(page)

    return export_event(folder, lines(), lambda match_id: log_of(store, _finished(store, match_id)))


def back_up(db: str, file: Path) -> None:
    """Copy a SQLite database into an empty file, as it is at one moment, with the commits that are in its `-wal`."""
    with opened(db) as store:
        if store.database.shared:
            raise UsageError("a PostgreSQL database is backed up with pg_dump")
        store.database.run("VACUUM INTO ?", [str(file)])


@contextmanager
def opened(db: str) -> Iterator[Store]:
    with closing(connect(db)) as database:
        try:
            store = Store(database)
            store.about()
            yield store
        except DatabaseError as error:
            raise UsageError(f"cannot use {database.name}: {error.cause}") from None


def log_of(store: Store, match: StoredMatch) -> bytes:
    pages: list[str] = []
    while (text := store.log_page(match, len(pages))) is not None:
        pages.append(text)
    if not pages:
        raise RefereeError(f"match {match.terms.id} has just been deleted")
    return "".join(pages).encode()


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
