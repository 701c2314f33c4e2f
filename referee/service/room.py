"""One match on this server. Every step goes the same way: the table takes it, the database stores it, and only then
is anyone told. If storing fails, the table is thrown away and rebuilt from what is stored.

No method here may be cancelled halfway: callers use `Venue.to_the_end`.
"""

import asyncio
import time
from collections.abc import Awaitable, Callable
from typing import Any, TypeVar

import orjson

from referee.errors import IllegalMove
from referee.service import wire
from referee.service.audience import Audience
from referee.service.feed import Feed
from referee.service.journal import Overtaken
from referee.service.ledger import Answer, fingerprint, out_of_turn
from referee.service.logs import log
from referee.service.replica import Replica
from referee.service.seam import WorkerLost
from referee.service.statuses import Invalid, Unavailable, WrongPhase
from referee.service.store import Entry, Stored
from referee.service.table import Outcome, Place, Standing, Viewer
from referee.service.venue import Venue
from referee.v1.match_pb2 import PHASE_FINISHED, PHASE_PLAYING, PHASE_SEATING, Signed, Verdict
from referee.v1.referee_pb2 import PlayResponse
from referee.v1.table_pb2 import Move

T = TypeVar("T")

# Each lost race means that another server took a step, and a match has at most 16 seats to race.
_ATTEMPTS = 20


class Room:
    def __init__(self, venue: Venue, match: Stored, on_use: Callable[["Room"], None]) -> None:
        self.key, self.terms = match.key, match.terms
        self.audience = Audience(venue, match.terms)
        self.replica = Replica(venue, match, venue.dealers.for_play)
        self.lock = asyncio.Lock()
        self.used_at = time.monotonic()
        # Futures of calls that wait for the next step.
        self.waiters: set[asyncio.Future[None]] = set()
        self._venue = venue
        self._on_use = on_use
        # A spectator's events are made only once somebody has asked for them.
        self._viewers: list[Viewer] = list(range(match.terms.seats))
        self._stored_length = 0
        self._due = 0
        self._alarm: tuple[int, asyncio.TimerHandle] | None = None
        self._overran = False

    @property
    def standing(self) -> Standing:
        return self.replica.standing

    async def take_seat(self, seat: int, entropy_hash: bytes) -> None:
        if len(entropy_hash) not in (0, 32):
            raise Invalid("`entropy_hash` is the 32 bytes of a SHA-256 hash, or empty.")

        async def work() -> None:
            if self.standing.phase == PHASE_SEATING and seat in self.standing.waiting:
                await self._act(seat, "join", seat, self.terms.players[seat], entropy_hash or None)

        await self._in_turn(work)

    async def reveal(self, seat: int, entropy: bytes) -> None:
        refusal = await self._in_turn(lambda: self._act(seat, "reveal", seat, entropy))
        if refusal is not None and refusal.code != "game_over":
            raise (Invalid if refusal.code == "bad_arguments" else WrongPhase)(refusal.message)

    async def submit(self, seat: int, decision: int, move: Move, feed: Feed | None, may_be_retry: bool) -> Verdict:
        """A stream's `feed` is sent the verdict too, in its place among the updates."""
        began = time.perf_counter()
        answer = seat, decision, fingerprint(move)
        plain = wire.plain_move(move)

        async def work() -> Verdict:
            ledger = self.replica.ledger
            repeated = ledger.was_accepted(answer)
            refusal = None if repeated else out_of_turn(self.standing, seat, decision)
            if repeated or refusal is not None:
                verdict = self._verdict(decision, refusal)
                if feed is not None:
                    self.audience.answer(feed, _response(verdict))
                return verdict
            if_illegal = ledger.if_illegal(answer, may_be_retry)
            outcome = await self._step("submit", seat, plain, if_illegal)
            if outcome.refusal is None:
                await self._store(outcome, seat, accepted=answer)
                self._venue.metrics.move_seconds.observe(time.perf_counter() - began)
            elif outcome.lines or (if_illegal == "log" and self.terms.max_illegal_moves):
                await self._store(outcome, None, illegal=answer)
            verdict = self._verdict(decision, outcome.refusal)
            self._tell(outcome, feed, b"" if feed is None else _response(verdict))
            return verdict

        # If the decision is open here, go ahead without asking the database: a lost race shows when storing.
        return await self._in_turn(work, fresh=out_of_turn(self.standing, seat, decision) is not None)

    async def end(self, action: str, *arguments: Any) -> dict[str, Any]:
        """`forfeit` or `abort`, unless the match is over. Gives the result."""

        async def work() -> dict[str, Any]:
            await self._act(None, action, *arguments)
            assert self.standing.result is not None
            return self.standing.result

        return await self._in_turn(work)

    async def admit(self, feed: Feed) -> None:
        async def work() -> None:
            news = await self.replica.call("snapshot", feed.place)
            self.audience.admit(feed, news, self.standing, self.replica.ledger.clocks)
            if self._venue.stopping:
                feed.end(Unavailable("The server is stopping."))

        await self._in_turn(work, spectator=feed.place.viewer is None)

    async def snapshot(self, viewer: Viewer, cursor: int) -> bytes:
        """A serialised update. If the events do not fit in one, it is the first of them."""

        async def work() -> bytes:
            news = await self.replica.call("snapshot", Place(0, viewer, False, False, cursor))
            return self.audience.snapshot(news, self.standing, self.replica.ledger.clocks)[0]

        return await self._in_turn(work, spectator=viewer is None)

    async def receipt(self, seat: int) -> Signed:
        return self.audience.signed_receipt(await self._in_turn(lambda: self.replica.call("receipt", seat)))

    async def refresh(self) -> tuple[int, int]:
        """Catch up, and enforce the clocks. Gives the number of entries, and when the match is next due."""

        async def work() -> tuple[int, int]:
            return self.replica.length, self._due

        return await self._in_turn(work)

    def heard(self, length: int) -> None:
        """Some server says that the match has this many entries."""
        if length > max(self._stored_length, self.replica.length):
            self._stored_length = length
            if self.audience.feeds or self.waiters:
                self._venue.unattended(self.refresh(), match=self.terms.id)

    def close(self) -> None:
        """Give up the memory. The next use loads the match again."""
        self.replica.drop()
        self._set_alarm(None)

    async def _in_turn(self, work: Callable[[], Awaitable[T]], *, fresh: bool = True, spectator: bool = False) -> T:
        """Do the work alone, on an up-to-date table, and again if another server or a lost worker undoes it."""
        async with self.lock:
            self.used_at = time.monotonic()
            if spectator and None not in self._viewers:
                self._viewers.append(None)
                self.replica.drop()
            strikes = 0
            for _ in range(_ATTEMPTS):
                try:
                    await self._catch_up(fresh)
                    if self._overran or self._venue.time.now() >= self._due:
                        await self._enforce()
                    return await work()
                except Overtaken:
                    self.replica.drop()
                except WorkerLost as lost:
                    self.replica.drop()
                    # A worker may be killed, or be full of other matches, but hardly twice during the same call.
                    strikes += 2 if lost.overran == "worker_seconds" else lost.during_this_call
                    self._overran = self._overran or strikes >= 2
                    if strikes >= 4:
                        raise
            raise Unavailable("The match is too busy. Try again.")

    async def _catch_up(self, fresh: bool) -> None:
        replica = self.replica
        if replica.seam is None:
            self._on_use(self)
            await replica.load(self._viewers)
        elif self._stored_length > replica.length or (fresh and self._venue.journal.shared):
            before = replica.length
            await replica.catch_up()
            if replica.length == before:
                return
        else:
            return
        self._schedule()
        if not self._overran:
            await self._tell_the_news()

    async def _enforce(self) -> None:
        """End a match whose rules went over a worker's limits, or deal with a clock that has run out."""
        if self._overran:
            if self.standing.phase != PHASE_FINISHED:
                # With no updates, since making one may be the very thing that costs too much.
                outcome = await self.replica.call("act", "abort", ("guard", ""), self._venue.time.stamp(), ())
                await self._store(outcome, None)
            self._overran = False
            await self._tell_the_news()
            return
        # The time reckoned here may include a span that the database, once it is back, will count as downtime.
        now = await self._venue.time.beat()
        if now < self._due:
            return
        clocks = self.replica.ledger.clocks
        late = [seat for deadline, seat in clocks.deadlines() if deadline <= now]
        deserted = now >= clocks.active_at + self._venue.limits.abandon_seconds * 1000
        if not late or (clocks.playing and clocks.control.default_move and deserted):
            await self._act(None, "abort", "abandoned", "")
            return
        if clocks.playing and clocks.control.default_move:
            outcome = await self._step("time_out", late[0])
        else:
            # Seats that were asked together and are late together all lose, and not just the first of them.
            late = [seat for deadline, seat in clocks.deadlines() if deadline <= self._due]
            outcome = await self._step("act", "forfeit", (late, "timeout"))
        await self._store(outcome, late[0], by_a_seat=False)
        self._venue.metrics.timeouts.inc()
        log.info("timeout", match=self.terms.id, seat=late[0])
        self._tell(outcome)
        if len(late) > 1 and now >= self._due:
            await self._enforce()

    async def _act(self, actor: int | None, action: str, *arguments: Any) -> IllegalMove | None:
        outcome = await self._step("act", action, arguments)
        if outcome.lines:
            await self._store(outcome, actor)
        self._tell(outcome)
        return outcome.refusal

    async def _step(self, method: str, *arguments: Any) -> Outcome:
        try:
            outcome: Outcome = await self.replica.call(
                method, *arguments, self._venue.time.stamp(), self.audience.places()
            )
        except BaseException:
            self.replica.drop()  # The table may have changed halfway.
            raise
        return outcome

    async def _store(
        self,
        outcome: Outcome,
        actor: int | None,
        *,
        by_a_seat: bool = True,
        accepted: Answer | None = None,
        illegal: Answer | None = None,
    ) -> None:
        venue, replica, after = self._venue, self.replica, outcome.standing
        now, clocks = venue.time.now(), replica.ledger.clocks
        try:
            clocks.advance(now, actor, after.waiting, after.phase == PHASE_PLAYING)
            if by_a_seat and actor is not None:
                clocks.active_at = now
            lines, result = outcome.lines, None
            if after.result is not None:
                lines, result = [*lines, venue.signer.seal(lines[-1])], orjson.dumps(after.result).decode()
            phase = None if after.phase == self.standing.phase else after.phase
            due, note = clocks.due(venue.limits.abandon_seconds * 1000), replica.ledger.note(accepted, illegal)
            # The notice of this very entry may come before the commit returns, and is no news.
            self._stored_length = max(self._stored_length, replica.length + 1)
            await venue.journal.append(Entry(self.key, replica.length, due, phase, result, note, "\n".join(lines)))
        except BaseException:
            replica.drop()
            self._stored_length = 0
            raise
        replica.length += 1
        replica.standing = after
        self._schedule(due)
        if after.result is not None:
            venue.metrics.finished.inc()
            log.info("match_finished", match=self.terms.id, reason=after.result["reason"])

    async def _tell_the_news(self) -> None:
        news = await self.replica.call("news", self.audience.places()) if self.audience.feeds else []
        self._tell(Outcome([], self.standing, news, None))

    def _tell(self, outcome: Outcome, mover: Feed | None = None, verdict: bytes = b"") -> None:
        self.audience.tell(outcome.news, self.standing, self.replica.ledger.clocks, mover, verdict)
        for waiter in self.waiters:
            if not waiter.done():
                waiter.set_result(None)

    def _verdict(self, decision: int, refusal: IllegalMove | None) -> Verdict:
        if refusal is None:
            return Verdict(decision_id=decision, accepted=True)
        self._venue.metrics.refusals.labels(refusal.code).inc()
        return Verdict(decision_id=decision, refusal=wire.refusal(refusal))

    def _schedule(self, due: int | None = None) -> None:
        if self.standing.phase == PHASE_FINISHED:
            self._due = 2**62
            self._set_alarm(None)
            return
        self._due = due or self.replica.ledger.clocks.due(self._venue.limits.abandon_seconds * 1000)
        # An alarm that rings early is set again, which is cheaper than moving it with every move.
        if self._alarm is None or self._due < self._alarm[0]:
            self._set_alarm(self._due)

    def _set_alarm(self, due: int | None) -> None:
        if self._alarm is not None:
            self._alarm[1].cancel()
            self._alarm = None
        if due is not None:
            seconds = max(due - self._venue.time.now(), 0) / 1000 + 0.005
            self._alarm = due, asyncio.get_running_loop().call_later(seconds, self._ring)

    def _ring(self) -> None:
        self._alarm = None
        if self._venue.time.now() < self._due:
            self._set_alarm(self._due)
        elif not self._venue.stopping:
            self._venue.unattended(self._answer_alarm(), match=self.terms.id)

    async def _answer_alarm(self) -> None:
        # If this fails, the lobby finds the match overdue and tries again.
        await self.refresh()
        if self.replica.seam is not None:
            self._schedule()


def _response(verdict: Verdict) -> bytes:
    return wire.field(PlayResponse.VERDICT_FIELD_NUMBER, verdict.SerializeToString())
