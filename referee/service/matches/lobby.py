"""All the matches of a server: creating them, finding their rooms, and the regular chores that keep them going."""

import hashlib
import secrets
import time
import weakref

from referee.service import wire
from referee.service.context import Context
from referee.service.failures import Invalid, NotFound, Taken, Unavailable
from referee.service.logs import log
from referee.service.matches.creation import first_entry
from referee.service.matches.pipeline import StoreEnding
from referee.service.matches.practice_bots import PracticeBots
from referee.service.matches.room import Room
from referee.service.storage.store import Store, StoredMatch
from referee.service.terms import MATCH_ID, Terms, check_text, checked_control
from referee.service.workers.jobs import Summarise
from referee.v1 import referee_pb2
from referee.v1.match_pb2 import PHASE_FINISHED

_OVERDUE_AT_ONCE = 200
_RETRY_MS = 10_000
# A finished match stays in memory so many times as long as it took to load, and a second at least.
_STAY = 20


class Lobby:
    def __init__(self, context: Context, store_ending: StoreEnding) -> None:
        self._context = context
        self._store_ending = store_ending
        self._bots = PracticeBots(context)
        # A match must never have two rooms, so a closed one is found again for as long as any call holds it.
        self._rooms: weakref.WeakValueDictionary[str, Room] = weakref.WeakValueDictionary()
        self._in_use: dict[int, Room] = {}
        self._overdue: set[int] = set()
        context.journal.listen(self._on_stored)

    async def create(self, request: referee_pb2.CreateMatchRequest) -> Terms:
        context = self._context
        check_text("request_id", request.request_id)
        match_id = context.signer.derive(f"match:{request.request_id or secrets.token_hex(16)}")[:12].hex()
        digest = hashlib.sha256(wire.encoded(request)).hexdigest()
        match = await context.journal.read(Store.match, match_id) if request.request_id else None
        if match is None:
            match = await self._create(match_id, digest, request)
        if match.terms.request != digest:
            raise Taken("This `request_id` has been used for a match with other settings.")
        return match.terms

    async def find(self, match_id: str) -> StoredMatch:
        match = await self._context.journal.read(Store.match, match_id) if MATCH_ID.fullmatch(match_id) else None
        if match is None:
            raise NotFound("There is no such match.")
        return match

    async def room(self, match_id: str) -> Room:
        return self._rooms.get(match_id) or self._room_of(await self.find(match_id))

    def tick(self) -> None:
        """Called every second: heartbeats go out, and idle and finished matches leave memory."""
        now, idle_seconds = time.monotonic(), self._context.limits.idle_seconds
        for room in list(self._in_use.values()):
            room.broadcaster.tick()
            if room.lock.locked():
                continue
            if room.pauses.pending:
                self._context.tasks.background(room.store_pending_pause(), match=room.terms.id)
                continue
            if room.broadcaster.has_listeners:
                if room.replica.worker is None:
                    # A write failed, which may have been stored all the same.
                    self._context.tasks.background(room.refresh(), match=room.terms.id)
                continue
            stay: float = idle_seconds
            if room.status.phase == PHASE_FINISHED:
                stay = min(max(1, _STAY * room.load_seconds), idle_seconds)
            if now - room.used_at > stay or room.replica.worker is None:
                room.close()
                del self._in_use[room.key]
        self._context.metrics.loaded.set(len(self._in_use))

    async def sweep(self) -> None:
        """Attend to what no room here would notice: matches that are overdue, and notices that were lost."""
        context = self._context
        for match in await context.journal.read(Store.overdue, context.time.now(), _OVERDUE_AT_ONCE):
            if match.key not in self._overdue:
                self._overdue.add(match.key)
                context.tasks.background(self._wake_overdue(self._room_of(match)), match=match.terms.id)
        watched = [room for room in self._in_use.values() if room.broadcaster.has_listeners]
        if watched and context.journal.shared:
            lengths = await context.journal.read(Store.lengths, [room.key for room in watched])
            for room in watched:
                behind = room.key not in lengths or lengths[room.key] > room.replica.length
                if behind and not room.lock.locked():
                    context.tasks.background(room.refresh(), match=room.terms.id)
        context.metrics.live.set(await context.journal.read(Store.count_live))

    def end_streams(self) -> None:
        """End every stream and waiting call, so that clients go to another server or come back later."""
        for room in self._in_use.values():
            for feed in room.broadcaster.feeds.values():
                feed.end(Unavailable("The server is stopping."))
            room.broadcaster.wake_waiters()

    async def _create(self, match_id: str, digest: str, request: referee_pb2.CreateMatchRequest) -> StoredMatch:
        context = self._context
        check_text("label", request.label)
        for player in request.players:
            check_text("players", player)
        control = checked_control(request.time_control)
        variant = await context.rule_sets.variant(request.rules)
        summary = await context.pool.for_play(variant.rules).ask(Summarise(variant))
        game, seats = summary.name, summary.seats
        if len(request.players) not in (0, seats):
            raise Invalid(f"The game has {seats} seats, and `players` has {len(request.players)} names.")
        terms = Terms(
            id=match_id,
            label=request.label,
            game=game,
            rules_hash=variant.rules.hash,
            options=summary.options,
            players=list(request.players) or [""] * seats,
            control=control,
            max_illegal_moves=request.max_illegal_moves,
            search=context.settings.search and not request.forbid_search,
            created_at=context.time.stamp(),
            seed=request.seed if request.HasField("seed") else None,
            nonce=secrets.token_hex(16),
            request=digest,
            key=context.signer.public_key,
        )
        match = await context.journal.write(Store.create, terms, first_entry(context, terms), context.limits.matches)
        if match.terms is terms:
            context.metrics.created.inc()
            log.info("match_created", match=match_id, game=game, rules_hash=terms.rules_hash)
        return match

    def _room_of(self, match: StoredMatch) -> Room:
        room = self._rooms.get(match.terms.id)
        if room is None:
            room = self._rooms[match.terms.id] = Room(self._context, match, self._use, self._store_ending)
        return room

    def _use(self, room: Room) -> None:
        self._in_use[room.key] = room
        self._bots.play_in(room)

    def _on_stored(self, key: int, length: int) -> None:
        if key in self._in_use and not self._context.stopping:
            self._in_use[key].on_stored(length)

    async def _wake_overdue(self, room: Room) -> None:
        context = self._context
        try:
            length, due = await room.refresh()
            # It may not have been due after all, if `abandon_seconds` has been raised since.
            await context.journal.write(Store.postpone, room.key, length, due)
        except Exception:
            # A match that cannot be loaded must not keep the others from their turn.
            await context.journal.write(Store.postpone, room.key, None, context.time.now() + _RETRY_MS)
            raise
        finally:
            self._overdue.discard(room.key)
