"""All the events of a server: opening them, finding them, and keeping them going."""

import hashlib
import secrets
import time

from referee.ledger import Ledger, Outcome
from referee.service import wire
from referee.service.context import Context
from referee.service.events.live_event import LiveEvent
from referee.service.events.messages import checked_terms
from referee.service.events.names import folded
from referee.service.events.standings import StandingsCache
from referee.service.failures import NotFound, OverLimit, Taken
from referee.service.logs import log
from referee.service.storage import event_queries as queries
from referee.service.storage.event_queries import StoredEntrant, StoredEvent
from referee.service.storage.store import Store, StoredEntry
from referee.service.terms import MATCH_ID, Terms, check_text
from referee.service.workers.jobs import Summarise
from referee.v1.event_pb2 import EVENT_PHASE_FINISHED, EVENT_PHASE_RUNNING, GetStandingsResponse, OpenEventRequest

# How soon a server learns what another has done to an event.
POLL_SECONDS = 0.25
# Time passes, and entrants come and go on other servers, so an event takes a step at least this often.
_STEP_SECONDS = 1


class EventDirectory:
    """Every server holds every unfinished event, and any of them may take its next step."""

    def __init__(self, context: Context) -> None:
        self._context = context
        self._live: dict[str, LiveEvent] = {}
        self._standings: dict[str, StandingsCache] = {}

    async def open(self, request: OpenEventRequest) -> StoredEvent:
        context = self._context
        check_text("request_id", request.request_id)
        event_id = context.signer.derive(f"event:{request.request_id or secrets.token_hex(16)}")[:12].hex()
        digest = hashlib.sha256(wire.encoded(request)).hexdigest()
        variant = await context.rule_sets.variant(request.terms.rules)
        game = await context.pool.for_play(variant.rules).ask(Summarise(variant))
        terms = checked_terms(request.terms, game, variant.rules.hash)
        opening = Ledger().open(context.signer, context.time.stamp(), event_id, terms).line

        def add(store: Store) -> StoredEvent | None:
            with store.database.transaction():
                if existing := queries.event(store, event_id):
                    return existing
                if len(queries.unfinished(store)) >= context.limits.events:
                    raise OverLimit(f"Too many unfinished events: the limit `events` is {context.limits.events}.")
                return queries.add_event(store, event_id, digest, opening)

        event = await context.journal.write(add)
        if event is None or event.request != digest:
            raise Taken("This `request_id` has been used for another event.")
        if event.opening == opening:
            log.info("event_opened", event_id=event_id, game=game.name, rules_hash=terms.rules_hash)
        return event

    async def find(self, event_id: str) -> StoredEvent:
        """As the database has it now."""
        event = await self._context.journal.read(queries.event, event_id) if MATCH_ID.fullmatch(event_id) else None
        if event is None:
            raise NotFound("There is no such event.")
        return event

    async def live(self, event_id: str) -> LiveEvent:
        if event_id not in self._live:
            self._live.setdefault(event_id, LiveEvent(self._context, await self.find(event_id)))
        event = self._live[event_id]
        event.used_at = time.monotonic()
        return event

    async def entrant(self, entrant_id: str) -> StoredEntrant:
        if (entrant := await self._context.journal.read(queries.entrant, entrant_id)) is None:
            raise NotFound("There is no such event.")
        return entrant

    async def entrant_named(self, event_key: int, name: str) -> StoredEntrant:
        if (entrant := await self._context.journal.read(queries.entrant_named, event_key, folded(name))) is None:
            raise NotFound("The event has no entrant of this name.")
        return entrant

    async def standings(self, event_id: str) -> GetStandingsResponse:
        """Do not cancel this."""
        stored, event = await self.find(event_id), await self.live(event_id)
        if stored.version > event.stored.version:
            await event.change(lambda _: None)
        return await self._standings.setdefault(event_id, StandingsCache(event)).get()

    async def store_ending(self, terms: Terms, entry: StoredEntry) -> None:
        outcome = None
        if not terms.practice:
            earlier = await self._context.journal.read(Store.lines_but_moves, entry.key, entry.number)
            outcome = Outcome.of_lines([*earlier, *entry.lines.split("\n")])
        await (await self.live(terms.event)).end_match((entry, outcome))

    async def poll(self) -> None:
        context = self._context
        versions = await context.journal.read(queries.unfinished)
        for event_id in versions.keys() - self._live.keys():
            (await self.live(event_id)).step_soon()
        for event_id, event in list(self._live.items()):
            phase, now = event.stored.progress.phase, time.monotonic()
            if not event.is_ready or context.stopping:
                continue
            if event_id not in versions and not event.attendees and now - event.used_at > context.limits.idle_seconds:
                del self._live[event_id]
                self._standings.pop(event_id, None)
            elif phase != EVENT_PHASE_FINISHED:
                is_due = (phase == EVENT_PHASE_RUNNING or event.attendees or event.present) and (
                    now - event.stepped_at > _STEP_SECONDS
                )
                if is_due or versions.get(event_id) != event.stored.version:
                    event.step_soon()

    def wake_attendees(self) -> None:
        for event in self._live.values():
            event.attendees.wake()
