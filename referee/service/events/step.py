"""One step of an event: all that is written to its ledger, and to its matches with that, in one transaction.

This runs in the journal's writing thread. Only one transaction runs at a time across all servers, so a step first reads
what others have added, and is never in conflict. A method that raises a ServiceError has changed nothing.
"""

import secrets
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from referee.ledger import Head, LedgerError, Outcome
from referee.service.context import Context
from referee.service.events.messages import sentence
from referee.service.events.presence import Present
from referee.service.events.record import EventRecord
from referee.service.failures import Forbidden, NotFound, Taken, WrongPhase
from referee.service.matches.creation import first_entry
from referee.service.storage import event_queries as queries
from referee.service.storage.event_queries import StoredEntrant, StoredEvent, StoredSeat
from referee.service.storage.store import Store, StoredEntry
from referee.service.terms import Terms, TimeControl
from referee.v1.event_pb2 import EVENT_PHASE_CLOSING, EVENT_PHASE_FINISHED, EVENT_PHASE_OPEN, EVENT_PHASE_RUNNING

MOST_WITHDRAWALS = 100
# No move is stored during a step, so a large round is paired in several.
_PAIRINGS_IN_A_STEP = 64

# The last entry of a match, and its outcome unless it was practice.
Ending = tuple[StoredEntry, Outcome | None]


class Step:
    def __init__(self, context: Context, store: Store, event_id: str, record: EventRecord) -> None:
        event = queries.event(store, event_id)
        if event is None:
            raise NotFound("There is no such event.")
        if event.progress.head != (record.ledger.head and record.ledger.head.line):
            for line in queries.lines(store, event.key, record.ledger.size):
                record.follow(line)
        self.context, self.store, self.record, self.ledger = context, store, record, record.ledger
        self.event, self.progress = event, event.progress
        self.present: Present = {}
        self.created: list[Terms] = []
        # Whether pairings are left for another step.
        self.has_more = False
        self._heads: list[Head] = []
        self._signer, self._stamp, self._now = context.signer, context.time.stamp(), context.time.now()
        if self.ledger.key != self._signer.public_key and not self.ledger.ended:
            self._change_key()

    def end_matches(self, endings: Sequence[Ending]) -> set[int]:
        """Gives the keys of the matches in which another server was ahead."""
        conflicts = self.store.append([entry for entry, _ in endings])
        ended = {entry.key: 0 for entry, _ in endings if entry.key not in conflicts}
        for entry, outcome in endings:
            if outcome is not None and entry.key not in conflicts:
                ended[entry.key] = self._add(self.ledger.result(self._signer, self._stamp, outcome)).number
                if not outcome.no_shows:
                    self._wait_anew()
        queries.end_seats(self.store, ended)
        return conflicts

    def start(self) -> None:
        if self.progress.phase == EVENT_PHASE_OPEN:
            self.change(phase=EVENT_PHASE_RUNNING)
            self._wait_anew()
        self.check_not_closed()

    def close(self) -> None:
        self.change(phase=max(self.progress.phase, EVENT_PHASE_CLOSING))

    def sign_up(self, new: StoredEntrant, uses: int) -> StoredEntrant:
        """Gives the entrant as it is stored, also if this is a retry."""
        namesake = queries.entrant_named(self.store, new.event, new.folded)
        if namesake is not None and namesake.id == new.id:
            return namesake
        self.check_not_closed()
        if queries.times_used(self.store, new.event, new.invitation) >= uses:
            raise Forbidden("This invitation has been used. If you have lost your token, the organiser can reissue it.")
        if namesake is not None:
            raise Taken(f"There is an entrant called `{namesake.name}` already.")
        try:
            new = new._replace(joined=self._join(new.name).number)
        except LedgerError as error:
            raise WrongPhase(sentence(error)) from None
        self.store.database.insert("entrants", [new])
        self._wait_anew()
        return new

    def withdraw(self, name: str, by_organiser: bool, undo: bool) -> None:
        was, wanted = self.record.left.get(name), None if undo else "removed" if by_organiser else "withdrew"
        if was == wanted or (was == "removed" and not by_organiser and not undo):
            return
        self.check_not_closed()
        if was == "removed" and not by_organiser:
            raise Forbidden("The organiser has removed this entrant, and only the organiser can bring it back.")
        if was == "withdrew" and not by_organiser and self.record.withdrawals[name] >= MOST_WITHDRAWALS:
            raise Forbidden(f"After {MOST_WITHDRAWALS} withdrawals, only the organiser can bring an entrant back.")
        # The ledger has one cause for each time that an entrant leaves, so another cause takes a return first.
        if was is not None:
            self._join(name)
        if wanted is not None:
            self._add(self.ledger.leave(self._signer, self._stamp, name, wanted))

    def check_not_closed(self) -> None:
        if self.progress.phase >= EVENT_PHASE_CLOSING:
            raise WrongPhase("The event has been closed.")

    def change(self, **changes: Any) -> None:
        self.progress = replace(self.progress, **changes)

    def match_terms(self, match_id: str, players: Sequence[str]) -> Terms:
        terms = self.ledger.terms
        return Terms(
            id=match_id,
            label=f"event {self.event.id}",
            game=terms.game,
            rules_hash=terms.rules_hash,
            options=dict(terms.options),
            players=list(players),
            control=TimeControl(**terms.time_control),
            max_illegal_moves=terms.max_illegal_moves,
            search=self.context.settings.search and not terms.settings["forbid_search"],
            created_at=self._stamp,
            seed=None,
            nonce=secrets.token_hex(16),
            request="",
            key=self._signer.public_key,
            event=self.event.id,
        )

    def create(self, matches: Sequence[Terms]) -> list[int]:
        """Gives their keys."""
        self.created += matches
        return self.store.insert([(terms, first_entry(self.context, terms)) for terms in matches])

    def finish(self) -> StoredEvent:
        """Do what the event's form calls for now, and store all that is new."""
        ledger = self.ledger
        if self.progress.phase < EVENT_PHASE_CLOSING:
            self._welcome_back()
        if self.progress.phase == EVENT_PHASE_RUNNING:
            self._pair()
            if ledger.played_out:
                self.close()
        if self.progress.phase == EVENT_PHASE_CLOSING and not ledger.running:
            self._add(ledger.end(self._signer, self._stamp))
            self.change(phase=EVENT_PHASE_FINISHED)
        if self._heads:
            self.store.database.insert("ledger", [(self.event.key, head.number, head.line) for head in self._heads])
            counts = {"entrants": len(ledger.entrants), "running": len(ledger.running)}
            self.change(head=self._heads[-1].line, round=ledger.round, finished=ledger.standings.matches, **counts)
        if self.progress == self.event.progress:
            return self.event
        return queries.set_progress(self.store, self.event, self.progress)

    def _welcome_back(self) -> None:
        """Those who left for missing matches return if they have come since the last of those was made."""
        for name, cause in list(self.record.left.items()):
            wishes = self.present.get(name)
            if cause == "absent" and wishes and wishes.since >= self.ledger.entrants[name].last_pairing:
                self._join(name)

    def _pair(self) -> None:
        ledger, most = self.ledger, self.ledger.terms.settings["matches_at_once"]
        present = {name: min(wishes.matches_at_once, most) for name, wishes in self.present.items()}
        room = max(0, min(_PAIRINGS_IN_A_STEP, self.context.limits.matches - self.store.count_live()))
        pairings = self._advance(present, room)
        since, wait_ms = self.progress.waiting_since, ledger.terms.settings["wait_seconds"] * 1000
        if ledger.terms.form != "ladder" and (since is None or (not ledger.running and self._now - since >= wait_ms)):
            self.change(waiting_since=None)
            pairings += self._advance(dict.fromkeys(ledger.entrants, most) | present, room - len(pairings))
        self.has_more = len(pairings) == _PAIRINGS_IN_A_STEP
        if pairings:
            keys = self.create([self.match_terms(head.entry["match"], head.entry["seats"]) for head in pairings])
            seats = [
                StoredSeat(key, seat, self.event.key, name, ledger.round, head.number)
                for key, head in zip(keys, pairings, strict=True)
                for seat, name in enumerate(head.entry["seats"])
            ]
            self.store.database.insert("seats", seats)

    def _advance(self, present: dict[str, int], most: int) -> list[Head]:
        """Gives the new pairings."""

        def new_id() -> str:
            return self._signer.derive(f"pairing:{self.event.id}:{self.ledger.size}:{nonce}")[:12].hex()

        nonce = secrets.token_hex(16)
        heads = [self._add(head) for head in self.ledger.advance(self._signer, self._stamp, present, new_id, most)]
        if any(head.type == "round" for head in heads):
            self._wait_anew()
        return [head for head in heads if head.type == "pairing"]

    def _change_key(self) -> None:
        keys, old = self.context.keys, self.ledger.key
        if keys.is_retired(old):
            self._add(self.ledger.take_over(self._signer, self._stamp))
        else:
            self._add(self.ledger.hand_over(keys.signer(old), self._stamp, self._signer.public_key))

    def _join(self, name: str) -> Head:
        return self._add(self.ledger.join(self._signer, self._stamp, name))

    def _wait_anew(self) -> None:
        self.change(waiting_since=self._now)

    def _add(self, head: Head) -> Head:
        self.record.note(head)
        self._heads.append(head)
        return head
