"""Deleting what has been exported, from outside. It is safe while servers run."""

from collections.abc import Sequence

from referee.errors import RefereeError, UsageError
from referee.service.storage import event_queries as queries
from referee.service.storage import schema
from referee.service.storage.event_queries import StoredEvent
from referee.service.storage.store import Store, StoredMatch, listed
from referee.v1.event_pb2 import EVENT_PHASE_FINISHED
from referee.v1.match_pb2 import PHASE_FINISHED

# No move is stored in SQLite during a transaction, so each is kept short.
_MATCHES_AT_ONCE = 50


class Deletion:
    def __init__(self, store: Store) -> None:
        if store.about()[0] < schema.VERSION:
            raise UsageError(f"{store.database.name} has an older schema: start this version's server on it first")
        self._store, self._run = store, store.database.run
        self._events: dict[str, bool] = {}

    def is_needed(self, match: StoredMatch) -> bool:
        """Whether an event's ledger needs the match's log."""
        event = "" if match.terms.practice else match.terms.event
        if event and event not in self._events:
            self._events[event] = queries.event(self._store, event) is not None
        return self._events.get(event, False)

    def check_event(self, event: StoredEvent) -> None:
        if event.progress.phase != EVENT_PHASE_FINISHED:
            raise RefereeError(f"event {event.id} has not finished, so it cannot be deleted")
        if self._run("SELECT 1 FROM seats WHERE event = ? AND key IN (SELECT key FROM live)", [event.key]):
            raise RefereeError(f"a practice match of event {event.id} is not over, so it cannot be deleted yet")

    def delete_event(self, event: StoredEvent) -> int:
        """Gives how many matches it had. Any that an interruption leaves can be deleted like those of no event."""
        self._store.database.allow_long_statements()
        rated = self._run("SELECT key FROM seats WHERE event = ? AND paired > 0 AND seat = 0", [event.key])
        self._run("UPDATE events SET phase = 0, opening = '', progress = '' WHERE key = ?", [event.key])
        for table in ("entrants", "presence", "seats", "ledger"):
            self._run(f"DELETE FROM {table} WHERE event = ?", [event.key])
        self.delete_matches([key for (key,) in rated])
        return len(rated)

    def delete_matches(self, keys: Sequence[int]) -> None:
        for start in range(0, len(keys), _MATCHES_AT_ONCE):
            with self._store.database.transaction():
                emptied = self._run(
                    f"""UPDATE matches SET phase = 0, game = '', label = '', result = NULL, terms = ''
                    WHERE key IN ({listed(keys[start : start + _MATCHES_AT_ONCE])}) AND phase = {PHASE_FINISHED}
                    RETURNING key"""
                )
                self._run(f"DELETE FROM entries WHERE key IN ({listed(key for (key,) in emptied)})")
