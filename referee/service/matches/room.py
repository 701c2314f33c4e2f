"""One match on this server. Every step goes the same way: the table takes it, the database stores it, and only then
is anyone told. If storing fails, the table is thrown away and rebuilt from what is stored.

No method here may be cancelled halfway: callers use `Context.to_the_end`.
"""

import asyncio
import math
import time
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

import orjson

from referee.errors import IllegalMove
from referee.game import Viewer
from referee.service import wire
from referee.service.context import Context
from referee.service.failures import Invalid, Unavailable, WrongPhase, is_servers_fault
from referee.service.logs import log
from referee.service.matches.bookkeeping import Answer, fingerprint, last_receipts, out_of_turn, with_receipts
from referee.service.matches.broadcaster import Broadcaster
from referee.service.matches.feed import Feed
from referee.service.matches.pauses import SHORTEST_MS, store_pause
from referee.service.matches.replica import Replica
from referee.service.storage.journal import WriteConflict
from referee.service.storage.store import RETURN_MS, Entry, Store, StoredMatch
from referee.service.workers.loaded_match import ActionResult, MatchStatus, Subscription
from referee.service.workers.pool import Worker, WorkerLost
from referee.v1.match_pb2 import PHASE_FINISHED, PHASE_PLAYING, PHASE_SEATING, Signed, Verdict
from referee.v1.referee_pb2 import PlayResponse
from referee.v1.table_pb2 import Move

T = TypeVar("T")

# Each lost race means that another server took a step, and a match has at most 16 seats to race.
_ATTEMPTS = 20
# When one call has lost so many workers, it is for the client to try again, after its back-off.
_LOSSES = 3
_PAUSE_EVERY_SECONDS = 0.5


class Room:
    def __init__(self, context: Context, match: StoredMatch, on_use: Callable[["Room"], None]) -> None:
        self.key, self.terms = match.key, match.terms
        self.broadcaster = Broadcaster(context, match.terms)
        self.replica = Replica(context, match, context.pool.for_play)
        self.lock = asyncio.Lock()
        self.used_at = time.monotonic()
        self.load_seconds = 0.0
        # Futures of calls that wait for the next step.
        self.waiters: set[asyncio.Future[None]] = set()
        self._context = context
        self._match = match
        self._on_use = on_use
        # A spectator's events are made only once somebody has asked for them.
        self._viewers: list[Viewer] = list(range(match.terms.seats))
        self._stored_length = 0
        self._due = 0
        self._alarm: tuple[int, asyncio.TimerHandle] | None = None
        # When the call that holds the lock came, in server time.
        self._arrived = 0
        # The limit of a worker that the rules went over, until the match is aborted for it.
        self._overran: str | None = None
        # A pause that has yet to be stored.
        self._owed: tuple[int, int] | None = None

    @property
    def owes_pause(self) -> bool:
        return self._owed is not None

    @property
    def status(self) -> MatchStatus:
        return self.replica.status

    async def take_seat(self, seat: int, entropy_hash: bytes) -> None:
        if len(entropy_hash) not in (0, 32):
            raise Invalid("`entropy_hash` is the 32 bytes of a SHA-256 hash, or empty.")

        async def work() -> None:
            if self.status.phase == PHASE_SEATING and seat in self.status.waiting:
                await self._act(seat, "join", seat, self.terms.players[seat], entropy_hash or None)

        await self._in_turn(work)

    async def reveal(self, seat: int, entropy: bytes) -> None:
        refusal = await self._in_turn(lambda: self._act(seat, "reveal", seat, entropy))
        if refusal is not None and refusal.code != "game_over":
            raise (Invalid if refusal.code == "bad_arguments" else WrongPhase)(refusal.message)

    async def submit(self, seat: int, decision: int, move: Move, feed: Feed | None, may_be_retry: bool) -> Verdict:
        """A stream's `feed` is sent the verdict too, in its subscription among the updates."""
        began = time.perf_counter()
        answer = seat, decision, fingerprint(move)
        plain = wire.plain_move(move)

        async def work() -> Verdict:
            bookkeeping = self.replica.bookkeeping
            repeated = bookkeeping.was_accepted(answer)
            refusal = None if repeated else out_of_turn(self.status, seat, decision)
            if repeated or refusal is not None:
                verdict = self._verdict(decision, refusal)
                if feed is not None:
                    self.broadcaster.answer(feed, _response(verdict))
                return verdict
            if_illegal = bookkeeping.if_illegal(answer, may_be_retry)
            outcome = await self._step("submit", seat, plain, if_illegal)
            if outcome.refusal is None:
                await self._store(outcome, seat, accepted=answer)
                self._context.metrics.move_seconds.observe(time.perf_counter() - began)
            elif outcome.lines or (if_illegal == "log" and self.terms.max_illegal_moves):
                await self._store(outcome, None, illegal=answer)
            verdict = self._verdict(decision, outcome.refusal)
            self._tell(outcome, feed, b"" if feed is None else _response(verdict))
            return verdict

        # If the decision is open here, go ahead without asking the database: a lost race shows when storing.
        return await self._in_turn(work, fresh=out_of_turn(self.status, seat, decision) is not None)

    async def end(self, action: str, *arguments: Any) -> dict[str, Any]:
        """`forfeit` or `abort`, unless the match is over. Gives the result."""

        async def work() -> dict[str, Any]:
            await self._act(None, action, *arguments)
            assert self.status.result is not None
            return self.status.result

        return self.status.result or await self._in_turn(work)

    async def admit(self, feed: Feed) -> None:
        async def work() -> None:
            news = await self.replica.call("snapshot", feed.subscription)
            self.broadcaster.admit(feed, news, self.status, self.replica.bookkeeping.clocks)
            if self._context.stopping:
                feed.end(Unavailable("The server is stopping."))

        await self._in_turn(work, spectator=feed.subscription.viewer is None)

    async def snapshot(self, viewer: Viewer, cursor: int) -> bytes:
        """A serialised update. If the events do not fit in one, it is the first of them."""

        async def work() -> bytes:
            news = await self.replica.call("snapshot", Subscription(0, viewer, False, False, cursor))
            return self.broadcaster.snapshot(news, self.status, self.replica.bookkeeping.clocks)[0]

        return await self._in_turn(work, spectator=viewer is None)

    async def receipt(self, seat: int) -> Signed:
        """That of a finished match is kept with its last entry, so the match is not rebuilt for it."""

        async def from_the_table() -> list[str]:
            bodies: list[str] = await self._in_turn(lambda: self.replica.call("receipts", trusted=True))
            return bodies

        if self.status.result is None:
            return self.broadcaster.signed_receipt((await from_the_table())[seat])
        number, note, _ = await self._context.journal.read(Store.last_entry, self.key)
        if not (bodies := last_receipts(note)):
            bodies = await from_the_table()
            await self._context.journal.write(Store.set_note, self.key, number, with_receipts(note, bodies))
        return self.broadcaster.signed_receipt(bodies[seat])

    async def refresh(self) -> tuple[int, int]:
        """Catch up, and enforce the clocks. Gives the number of entries, and when the match is next due."""

        async def work() -> tuple[int, int]:
            return self.replica.length, self._due

        return await self._in_turn(work)

    def heard(self, length: int) -> None:
        """Some server says that the match has this many entries."""
        if length > max(self._stored_length, self.replica.length):
            self._stored_length = length
            if self.broadcaster.feeds or self.waiters:
                self._context.unattended(self.refresh(), match=self.terms.id)

    def close(self) -> None:
        """Give up the memory. The next use loads the match again."""
        self.replica.drop()
        self._set_alarm(None)

    @contextmanager
    def excusing(self, since: int) -> Iterator[None]:
        """If the server fails a call that came at `since`, the clocks stand until the caller can have tried again."""
        try:
            yield
        except Exception as error:
            if is_servers_fault(error):
                if self._owed is None:
                    self._on_use(self)
                    self._context.unattended(self.settle(), match=self.terms.id)
                else:
                    since = min(since, self._owed[0])
                # In whole seconds, so that a flood of failures makes few entries.
                self._owed = since, math.ceil((self._context.time.now() + RETURN_MS) / 1000) * 1000
            raise

    async def settle(self) -> None:
        """Store the pause that is owed, if any."""
        async with self.lock:
            await self._settle()

    async def _settle(self) -> None:
        if owed := self._owed:
            try:
                await self._pause(*owed)
            except BaseException:
                self.replica.drop()  # It may have been stored all the same.
                raise
            if self._owed is owed:
                self._owed = None

    async def _pause(self, since: int, until: int) -> None:
        self._stored_length = await store_pause(self._context, self._match, since, until)

    async def _in_turn(self, work: Callable[[], Awaitable[T]], *, fresh: bool = True, spectator: bool = False) -> T:
        """Do the work alone, on an up-to-date table. However long that takes, the call counts from when it came."""
        arrived = self._context.time.now()
        async with self.lock:
            self._arrived = arrived
            if spectator and None not in self._viewers:
                self._viewers.append(None)
                self.replica.drop()
            try:
                with self.excusing(arrived):
                    return await self._persist(work, fresh)
            finally:
                self.used_at = time.monotonic()

    async def _persist(self, work: Callable[[], Awaitable[T]], fresh: bool) -> T:
        """Try again if another server or a lost worker undoes the work."""
        losses, isolate = 0, False
        for _ in range(_ATTEMPTS):
            try:
                if not isolate:
                    return await self._attempt(work, fresh)
                async with self._context.pool.isolated() as worker:
                    try:
                        return await self._attempt(work, fresh, worker)
                    finally:
                        self.replica.drop()
            except WriteConflict:
                self.replica.drop()
            except WorkerLost as lost:
                self.replica.drop()
                if lost.overran == "worker_megabytes" and not isolate:
                    isolate = True  # Other matches may have used the memory.
                elif lost.overran:
                    self._overran, isolate = lost.overran, False
                elif (losses := losses + 1) == _LOSSES:
                    raise
        raise Unavailable("The match is too busy. Try again.")

    async def _attempt(self, work: Callable[[], Awaitable[T]], fresh: bool, worker: Worker | None = None) -> T:
        await self._settle()
        if await self._catch_up(fresh, worker):
            self._schedule()
            if not self._overran:
                await self._tell_the_news()
        if self._overran or self._arrived >= self._due:
            await self._enforce()
        return await work()

    async def _catch_up(self, fresh: bool, worker: Worker | None) -> bool:
        """Give whether the table has changed."""
        replica, before = self.replica, self.replica.length
        if replica.worker is not None:
            if self._stored_length > before or (fresh and self._context.journal.shared):
                await replica.catch_up()
            return replica.length != before
        await self._load(worker)
        return True

    async def _load(self, worker: Worker | None) -> None:
        """Rebuild the table. The clocks are paused as it goes, or another server might call time meanwhile."""
        self._on_use(self)
        began = time.monotonic()
        loading = self._context.spawn(self.replica.load(self._viewers, worker))
        try:
            while not loading.done():
                await asyncio.wait([loading], timeout=_PAUSE_EVERY_SECONDS)
                now = self._context.time.now()
                if self.terms.control.has_clocks and now - self._arrived >= SHORTEST_MS:
                    # After a long wait the caller may have hung up, and needs time to come back.
                    await self._pause(self._arrived, now + min(now - self._arrived, RETURN_MS))
        except BaseException:
            await asyncio.wait([loading])
            self.replica.drop()
            raise
        loading.result()
        self.load_seconds = time.monotonic() - began
        if self._stored_length > self.replica.length:
            await self.replica.catch_up()

    async def _enforce(self) -> None:
        """End a match whose rules went over a worker's limits, or deal with a clock that has run out."""
        if self._overran:
            if self.status.phase != PHASE_FINISHED:
                why = "guard", f"the rules went over the server's limit `{self._overran}`"
                # With no updates, since making one may be the very thing that costs too much.
                outcome = await self.replica.call("act", "abort", why, self._context.time.stamp(), (), trusted=True)
                await self._store(outcome, None)
            self._overran = None
            await self._tell_the_news()
            return
        # The time reckoned here may include a span that the database, once it is back, will count as downtime.
        now = await self._context.time.beat()
        if now < self._due:
            return
        clocks = self.replica.bookkeeping.clocks
        late = [seat for deadline, seat in clocks.deadlines() if deadline <= now]
        deserted = now >= clocks.active_at + self._context.limits.abandon_seconds * 1000
        if not late or (clocks.playing and clocks.control.default_move and deserted):
            await self._act(None, "abort", "abandoned", "")
            return
        if clocks.playing and clocks.control.default_move:
            outcome = await self._step("time_out", late[0])
        else:
            # Seats that were asked together and are late together all lose, and not just the first of them.
            late = [seat for deadline, seat in clocks.deadlines() if deadline <= self._due]
            outcome = await self._step("act", "forfeit", (late, "timeout"), trusted=True)
        await self._store(outcome, late[0], by_a_seat=False)
        self._context.metrics.timeouts.inc()
        log.info("timeout", match=self.terms.id, seat=late[0])
        self._tell(outcome)
        if len(late) > 1 and now >= self._due:
            await self._enforce()

    async def _act(self, actor: int | None, action: str, *arguments: Any) -> IllegalMove | None:
        outcome = await self._step("act", action, arguments, trusted=action in ("forfeit", "abort"))
        if outcome.lines:
            await self._store(outcome, actor)
        self._tell(outcome)
        return outcome.refusal

    async def _step(self, method: str, *arguments: Any, trusted: bool = False) -> ActionResult:
        try:
            outcome: ActionResult = await self.replica.call(
                method, *arguments, self._context.time.stamp(), self.broadcaster.subscriptions(), trusted=trusted
            )
        except BaseException:
            self.replica.drop()  # The table may have changed halfway.
            raise
        return outcome

    async def _store(
        self,
        outcome: ActionResult,
        actor: int | None,
        *,
        by_a_seat: bool = True,
        accepted: Answer | None = None,
        illegal: Answer | None = None,
    ) -> None:
        context, replica, after = self._context, self.replica, outcome.status
        now, clocks = context.time.now(), replica.bookkeeping.clocks
        try:
            if by_a_seat and actor is not None:
                clocks.pause(self._arrived, now)
                clocks.active_at = now
            clocks.advance(now, actor, after.waiting, after.phase == PHASE_PLAYING)
            lines, result = outcome.lines, None
            if after.result is not None:
                lines, result = [*lines, context.signer.seal(lines[-1])], orjson.dumps(after.result).decode()
            phase = None if after.phase == self.status.phase else after.phase
            due = clocks.due(context.limits.abandon_seconds * 1000)
            note = replica.bookkeeping.note(accepted, illegal, outcome.receipts)
            # The notice of this very entry may come before the commit returns, and is no news.
            self._stored_length = max(self._stored_length, replica.length + 1)
            await context.journal.append(Entry(self.key, replica.length, due, phase, result, note, "\n".join(lines)))
        except BaseException:
            replica.drop()
            self._stored_length = 0
            raise
        replica.length += 1
        replica.status = after
        self._schedule(due)
        if after.result is not None:
            context.metrics.finished.inc()
            log.info("match_finished", match=self.terms.id, reason=after.result["reason"])

    async def _tell_the_news(self) -> None:
        news = await self.replica.call("news", self.broadcaster.subscriptions()) if self.broadcaster.feeds else []
        self._tell(ActionResult([], self.status, news, None))

    def _tell(self, outcome: ActionResult, mover: Feed | None = None, verdict: bytes = b"") -> None:
        self.broadcaster.tell(outcome.news, self.status, self.replica.bookkeeping.clocks, mover, verdict)
        for waiter in self.waiters:
            if not waiter.done():
                waiter.set_result(None)

    def _verdict(self, decision: int, refusal: IllegalMove | None) -> Verdict:
        if refusal is None:
            return Verdict(decision_id=decision, accepted=True)
        self._context.metrics.refusals.labels(refusal.code).inc()
        return Verdict(decision_id=decision, refusal=wire.refusal(refusal))

    def _schedule(self, due: int | None = None) -> None:
        if self.status.phase == PHASE_FINISHED:
            self._due = 2**62
            self._set_alarm(None)
            return
        self._due = due or self.replica.bookkeeping.clocks.due(self._context.limits.abandon_seconds * 1000)
        # An alarm that rings early is set again, which is cheaper than moving it with every move.
        if self._alarm is None or self._due < self._alarm[0]:
            self._set_alarm(self._due)

    def _set_alarm(self, due: int | None) -> None:
        if self._alarm is not None:
            self._alarm[1].cancel()
            self._alarm = None
        if due is not None:
            seconds = max(due - self._context.time.now(), 0) / 1000 + 0.005
            self._alarm = due, asyncio.get_running_loop().call_later(seconds, self._ring)

    def _ring(self) -> None:
        self._alarm = None
        if self._context.time.now() < self._due:
            self._set_alarm(self._due)
        elif not self._context.stopping:
            self._context.unattended(self._answer_alarm(), match=self.terms.id)

    async def _answer_alarm(self) -> None:
        # If this fails, the lobby finds the match overdue and tries again.
        await self.refresh()
        if self.replica.worker is not None:
            self._schedule()


def _response(verdict: Verdict) -> bytes:
    return wire.field(PlayResponse.VERDICT_FIELD_NUMBER, verdict.SerializeToString())
