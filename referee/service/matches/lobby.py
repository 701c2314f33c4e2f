"""All the matches of a server: creating them, finding their rooms, and the regular chores that keep them going."""

import hashlib
import secrets
import time
import weakref
from dataclasses import replace

from referee.bots import BOT_NAMES
from referee.service import wire
from referee.service.context import Context
from referee.service.failures import Forbidden, Invalid, NotFound, Taken, Unavailable, WrongPhase
from referee.service.logs import log
from referee.service.matches.bot_seats import BotSeats
from referee.service.matches.creation import first_entry
from referee.service.matches.pipeline import StoreEnding
from referee.service.matches.room import Room
from referee.service.settings import share
from referee.service.storage.store import Store, StoredMatch
from referee.service.terms import MATCH_ID, Terms, check_text, checked_control
from referee.service.workers.jobs import Summarise
from referee.v1 import referee_pb2
from referee.v1.match_pb2 import PHASE_FINISHED

_OVERDUE_AT_ONCE = 200
_RETRY_MS = 10_000
# A finished match stays in memory so many times as long as it took to load, and a second at least.
_STAY = 20
_GUESTS_LABEL = "guest"


class Lobby:
    def __init__(self, context: Context, store_ending: StoreEnding) -> None:
        self._context = context
        self._store_ending = store_ending
        self._bots = BotSeats(context)
        # A match must never have two rooms, so a closed one is found again for as long as any call holds it.
        self._rooms: weakref.WeakValueDictionary[str, Room] = weakref.WeakValueDictionary()
        self._in_use: dict[int, Room] = {}
        self._overdue: set[int] = set()
        context.journal.listen(self._on_stored)

    async def create(self, request: referee_pb2.CreateMatchRequest, for_guest: bool = False) -> Terms:
        context = self._context
        check_text("request_id", request.request_id)
        # A guest that guessed the organiser's id would otherwise be given that match's tokens.
        purpose = "guest's match" if for_guest else "match"
        match_id = context.signer.derive(f"{purpose}:{request.request_id or secrets.token_hex(16)}")[:12].hex()
        digest = hashlib.sha256(wire.encoded(request)).hexdigest()
        match = await context.journal.read(Store.match, match_id) if request.request_id else None
        if match is None:
            match = await self._store(await self._terms(match_id, digest, request, for_guest), for_guest)
        if match.terms.request != digest:
            raise Taken("This `request_id` has been used for a match with other settings.")
        return match.terms

    async def rematch(self, match_id: str, make: bool) -> Terms | None:
        """The one rematch of a finished match, if it has been made or `make` is set."""
        context, played = self._context, await self.find(match_id)
        if not played.terms.rematches:
            raise Forbidden("This match was created without `rematches`.")
        if played.phase != PHASE_FINISHED:
            raise WrongPhase("A rematch must wait until the match is over.")
        new_id = hashlib.sha256(f"rematch:{match_id}:{played.terms.nonce}".encode()).hexdigest()[:24]
        match = await context.journal.read(Store.match, new_id)
        if match is None and make:
            terms = replace(played.terms, id=new_id, seed=None, nonce=secrets.token_hex(16))
            terms = replace(terms, created_at=context.time.stamp(), key=context.signer.public_key)
            match = await self._store(terms, for_guest=context.settings.organiser_key is not None)
        return match.terms if match else None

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

    async def _terms(
        self, match_id: str, digest: str, request: referee_pb2.CreateMatchRequest, for_guest: bool
    ) -> Terms:
        context = self._context
        check_text("label", request.label)
        for player in request.players:
            check_text("players", player)
        if any(bot not in ("", *BOT_NAMES) for bot in request.bots):
            raise Invalid(f"The built-in bots are {', '.join(BOT_NAMES)}.")
        control = checked_control(request.time_control)
        variant = await context.rule_sets.variant(request.rules, for_guest)
        summary = await context.pool.for_play(variant.rules).ask(Summarise(variant))
        game, seats = summary.name, summary.seats
        for field, names in (("players", request.players), ("bots", request.bots)):
            if len(names) not in (0, seats):
                raise Invalid(f"The game has {seats} seats, and `{field}` has {len(names)} names.")
        seated = zip(request.players or [""] * seats, request.bots or [""] * seats, strict=True)
        return Terms(
            id=match_id,
            label=_GUESTS_LABEL if for_guest else request.label,
            game=game,
            rules_hash=variant.rules.hash,
            options=summary.options,
            players=[name or bot for name, bot in seated],
            control=control,
            max_illegal_moves=request.max_illegal_moves,
            search=context.settings.search and not request.forbid_search,
            created_at=context.time.stamp(),
            seed=request.seed if request.HasField("seed") else None,
            nonce=secrets.token_hex(16),
            request=digest,
            key=context.signer.public_key,
            bots=list(request.bots),
            rematches=request.rematches,
        )

    async def _store(self, terms: Terms, for_guest: bool) -> StoredMatch:
        context = self._context
        most = share(context.limits.matches, for_guest)
        match = await context.journal.write(Store.create, terms, first_entry(context, terms), most)
        if match.terms is terms:
            context.metrics.created.inc()
            log.info("match_created", match=terms.id, game=terms.game, rules_hash=terms.rules_hash)
            if any(terms.bots):
                # Loading the match sets its bots going.
                context.tasks.background(self._room_of(match).refresh(), match=terms.id)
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
