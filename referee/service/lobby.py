"""All the matches of a server: creating them, finding their rooms, and the rounds that keep them going."""

import hashlib
import secrets
import time
import weakref

from referee.service import wire
from referee.service.access import MATCH_ID
from referee.service.dealer import Variant
from referee.service.ledger import Ledger
from referee.service.logs import log
from referee.service.room import Room
from referee.service.statuses import Invalid, NotFound, Taken, Unavailable
from referee.service.store import Entry, Store, Stored
from referee.service.terms import Terms, check_text, checked_control
from referee.service.venue import Venue
from referee.v1 import referee_pb2
from referee.v1.match_pb2 import PHASE_FINISHED

_OVERDUE_AT_ONCE = 200
_RETRY_MS = 10_000
# A finished match stays in memory so many times as long as it took to load, and a second at least.
_STAY = 20


class Lobby:
    def __init__(self, venue: Venue) -> None:
        self._venue = venue
        # A match must never have two rooms, so a closed one is found again for as long as any call holds it.
        self._rooms: weakref.WeakValueDictionary[str, Room] = weakref.WeakValueDictionary()
        self._in_use: dict[int, Room] = {}
        self._overdue: set[int] = set()
        venue.journal.listen(self._heard)

    async def create(self, request: referee_pb2.CreateMatchRequest) -> Terms:
        venue = self._venue
        check_text("request_id", request.request_id)
        match_id = venue.signer.derive(f"match:{request.request_id or secrets.token_hex(16)}")[:12].hex()
        digest = hashlib.sha256(wire.encoded(request)).hexdigest()
        match = await venue.journal.read(Store.match, match_id) if request.request_id else None
        if match is None:
            match = await self._create(match_id, digest, request)
        if match.terms.request != digest:
            raise Taken("This `request_id` has been used for a match with other settings.")
        return match.terms

    async def find(self, match_id: str) -> Stored:
        match = await self._venue.journal.read(Store.match, match_id) if MATCH_ID.fullmatch(match_id) else None
        if match is None:
            raise NotFound("There is no such match.")
        return match

    async def room(self, match_id: str) -> Room:
        return self._rooms.get(match_id) or self._room_of(await self.find(match_id))

    def tick(self) -> None:
        """Called every second: heartbeats go out, and idle and finished matches leave memory."""
        now, idle_seconds = time.monotonic(), self._venue.limits.idle_seconds
        for room in list(self._in_use.values()):
            room.audience.tick()
            if room.lock.locked():
                continue
            if room.owes_pause:
                self._venue.unattended(room.settle(), match=room.terms.id)
                continue
            if room.audience.feeds or room.waiters:
                if room.replica.seam is None:
                    # A write failed, which may have been stored all the same.
                    self._venue.unattended(room.refresh(), match=room.terms.id)
                continue
            stay: float = idle_seconds
            if room.standing.phase == PHASE_FINISHED:
                stay = min(max(1, _STAY * room.load_seconds), idle_seconds)
            if now - room.used_at > stay or room.replica.seam is None:
                room.close()
                del self._in_use[room.key]
        self._venue.metrics.loaded.set(len(self._in_use))

    async def make_rounds(self) -> None:
        """Attend to what no room here would notice: matches that are overdue, and notices that were lost."""
        venue = self._venue
        for match in await venue.journal.read(Store.overdue, venue.time.now(), _OVERDUE_AT_ONCE):
            if match.key not in self._overdue:
                self._overdue.add(match.key)
                venue.unattended(self._attend(self._room_of(match)), match=match.terms.id)
        watched = [room for room in self._in_use.values() if room.audience.feeds or room.waiters]
        if watched and venue.journal.shared:
            lengths = await venue.journal.read(Store.lengths, [room.key for room in watched])
            for room in watched:
                behind = room.key not in lengths or lengths[room.key] > room.replica.length
                if behind and not room.lock.locked():
                    venue.unattended(room.refresh(), match=room.terms.id)
        venue.metrics.live.set(await venue.journal.read(Store.count_live))

    def turn_out(self) -> None:
        """End every stream and wait, so that clients go to another server or come back later."""
        for room in self._in_use.values():
            for feed in room.audience.feeds.values():
                feed.end(Unavailable("The server is stopping."))
            for waiter in room.waiters:
                if not waiter.done():
                    waiter.set_result(None)

    async def _create(self, match_id: str, digest: str, request: referee_pb2.CreateMatchRequest) -> Stored:
        venue = self._venue
        check_text("label", request.label)
        for player in request.players:
            check_text("players", player)
        control = checked_control(request)
        variant = await venue.shelf.variant(request.rules)
        seam = venue.dealers.for_play(variant.rules)
        game, seats, options = await seam.ask("facts", variant)
        if len(request.players) not in (0, seats):
            raise Invalid(f"The game has {seats} seats, and `players` has {len(request.players)} names.")
        terms = Terms(
            id=match_id,
            label=request.label,
            game=game,
            rules_hash=variant.rules.hash,
            options=options,
            players=list(request.players) or [""] * seats,
            control=control,
            max_illegal_moves=request.max_illegal_moves,
            search=venue.settings.search and not request.forbid_search,
            created_at=venue.time.stamp(),
            seed=request.seed if request.HasField("seed") else None,
            nonce=secrets.token_hex(16),
            request=digest,
        )
        opening = terms.commitment(venue.signer), terms.created_at, terms.for_the_log()
        header = await seam.ask("header", Variant(variant.rules, options), *opening)
        ledger = Ledger(terms, venue.time.now())
        first = Entry(0, 0, ledger.clocks.due(venue.limits.abandon_seconds * 1000), None, None, ledger.note(), header)
        match = await venue.journal.write(Store.create, terms, first, venue.limits.matches)
        if match.terms is terms:
            venue.metrics.created.inc()
            log.info("match_created", match=match_id, game=game, rules_hash=terms.rules_hash)
        return match

    def _room_of(self, match: Stored) -> Room:
        room = self._rooms.get(match.terms.id)
        if room is None:
            room = self._rooms[match.terms.id] = Room(self._venue, match, self._use)
        return room

    def _use(self, room: Room) -> None:
        self._in_use[room.key] = room

    def _heard(self, key: int, length: int) -> None:
        if key in self._in_use and not self._venue.stopping:
            self._in_use[key].heard(length)

    async def _attend(self, room: Room) -> None:
        venue = self._venue
        try:
            length, due = await room.refresh()
            # It may not have been due after all, if `abandon_seconds` has been raised since.
            await venue.journal.write(Store.postpone, room.key, length, due)
        except Exception:
            # A match that cannot be loaded must not keep the others from their turn.
            await venue.journal.write(Store.postpone, room.key, None, venue.time.now() + _RETRY_MS)
            raise
        finally:
            self._overdue.discard(room.key)
