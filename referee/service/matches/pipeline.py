"""The way of every action: a worker applies it, the database stores it, and only then is anybody told.

If either of the first two fails, the replica is dropped, and the room makes it again from what is stored.
"""

from collections.abc import Awaitable, Callable, Iterable

import orjson

from referee.errors import IllegalMove
from referee.service.context import Context
from referee.service.logs import log
from referee.service.matches.alarm import NEVER, Alarm
from referee.service.matches.bookkeeping import Answer
from referee.service.matches.broadcaster import Broadcaster
from referee.service.matches.feed import Feed
from referee.service.matches.replica import Replica
from referee.service.storage.store import StoredEntry, StoredMatch
from referee.service.terms import Terms
from referee.service.workers.actions import Action
from referee.service.workers.jobs import Act, MakeDeliveries
from referee.service.workers.results import ActionResult, Delivery
from referee.v1.match_pb2 import PHASE_FINISHED, PHASE_PLAYING

# Stores the last entry of an event's match together with what it means for the event. It fails as an append does.
StoreEnding = Callable[[Terms, StoredEntry], Awaitable[None]]


class Pipeline:
    """Only the holder of the room's lock may use it."""

    def __init__(self, context: Context, match: StoredMatch, alarm: Alarm, store_ending: StoreEnding) -> None:
        self.match_id = match.terms.id
        self.replica = Replica(context, match, context.pool.for_play)
        self.broadcaster = Broadcaster(context, match.terms)
        self.alarm = alarm
        self._context = context
        self._key, self._terms = match.key, match.terms
        self._store_ending = store_ending

    async def act(self, action: Action, actor: int | None = None, arrived: int | None = None) -> IllegalMove | None:
        """Take an action through all three stages. Gives the refusal, if there is one."""
        result = await self.apply(action)
        if result.lines:
            await self.store(result, actor, arrived)
        self.publish(result.deliveries)
        return result.refusal

    async def apply(self, action: Action, *, with_updates: bool = True) -> ActionResult:
        subscriptions = self.broadcaster.subscriptions() if with_updates else []
        job = Act(self.match_id, action, self._context.time.stamp(), subscriptions)
        try:
            return await self.replica.run(job, trusted=action.is_trusted(self.replica.status))
        except BaseException:
            self.replica.drop()  # The action may have been half applied.
            raise

    async def store(
        self,
        result: ActionResult,
        actor: int | None = None,
        arrived: int | None = None,
        *,
        accepted: Answer | None = None,
        illegal: Answer | None = None,
    ) -> None:
        """`actor` is the seat whose clock stops. If it sent the action itself, it is charged only until `arrived`."""
        context, replica, after = self._context, self.replica, result.status
        now, clocks = context.time.now(), replica.bookkeeping.clocks
        try:
            if arrived is not None:
                clocks.pause(arrived, now)
                clocks.active_at = now
            if after.hears_drop_outs and clocks.playing:
                # A seat that is asked afresh, because another has dropped out, has its whole time again.
                closed = replica.status.decisions_closed
                still = [seat for seat in replica.status.waiting if closed[seat] == after.decisions_closed[seat]]
                clocks.advance(now, None, still, playing=True)
            clocks.advance(now, actor, after.waiting, after.phase == PHASE_PLAYING)
            lines, ending = result.lines, None
            if after.result is not None:
                seal = context.keys.signer(self._terms.key).seal(lines[-1])
                lines, ending = [*lines, seal], orjson.dumps(after.result).decode()
            phase = None if after.phase == replica.status.phase else after.phase
            due = clocks.due(context.limits.abandon_seconds * 1000)
            note = replica.bookkeeping.note(accepted, illegal, result.receipts)
            # PostgreSQL may announce this entry before the commit returns, which must not look like another server's.
            replica.stored_length = max(replica.stored_length, replica.length + 1)
            entry = StoredEntry(self._key, replica.length, due, phase, ending, note, "\n".join(lines))
            if ending and self._terms.event:
                await self._store_ending(self._terms, entry)
            else:
                await context.journal.append(entry)
        except BaseException:
            replica.drop()
            replica.stored_length = 0
            raise
        replica.length += 1
        replica.status = after
        self.set_alarm(due)
        if after.result is not None:
            context.metrics.finished.inc()
            log.info("match_finished", match=self.match_id, reason=after.result["reason"])

    def publish(self, deliveries: Iterable[Delivery], mover: Feed | None = None, verdict: bytes = b"") -> None:
        self.broadcaster.publish(deliveries, self.replica.status, self.replica.bookkeeping.clocks, mover, verdict)

    async def publish_missed(self) -> None:
        """Send each stream whatever is stored and has not reached it, such as a move made on another server."""
        subscriptions = self.broadcaster.subscriptions()
        self.publish(await self.replica.run(MakeDeliveries(self.match_id, subscriptions)) if subscriptions else [])

    def set_alarm(self, due: int | None = None) -> None:
        """Set it by the clocks. `due` saves working that out again."""
        if self.replica.status.phase == PHASE_FINISHED:
            due = NEVER
        self.alarm.set(due or self.replica.bookkeeping.clocks.due(self._context.limits.abandon_seconds * 1000))
