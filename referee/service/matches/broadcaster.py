"""The streams of one match, and the parts of an update that only the server can add: clocks and signatures."""

import asyncio
from collections.abc import Iterable

from referee.service import wire
from referee.service.context import Context
from referee.service.failures import OverLimit
from referee.service.logs import log
from referee.service.matches.clocks import Clocks
from referee.service.matches.feed import Feed
from referee.service.terms import Terms
from referee.service.workers.results import Delivery, MatchStatus, Subscription
from referee.v1.match_pb2 import PHASE_FINISHED, PHASE_PLAYING, SeatClock, Signed, Update
from referee.v1.referee_pb2 import PlayResponse

# Every response that carries an update has it as this field.
UPDATE = PlayResponse.UPDATE_FIELD_NUMBER
_LONGEST_MS = 2**32 - 1


class Broadcaster:
    def __init__(self, context: Context, terms: Terms) -> None:
        self.feeds: dict[int, Feed] = {}
        self._waiters: set[asyncio.Future[None]] = set()
        self._context = context
        self._terms = terms
        self._commitment = ""

    @property
    def has_listeners(self) -> bool:
        return bool(self.feeds or self._waiters)

    def subscriptions(self) -> list[Subscription]:
        return [feed.subscription for feed in self.feeds.values()]

    def snapshot(self, delivery: Delivery, status: MatchStatus, clocks: Clocks) -> list[bytes]:
        if not self._commitment:
            made = self._terms.commitment(self._context.keys.signer(self._terms.key))
            self._commitment = f'{{"commitment":{made.statement},"key":"{made.key}","signature":"{made.signature}"}}'
        facts = Update(match=self._terms.message(status.phase, status.result), commitment=Signed(json=self._commitment))
        updates = self._completed(delivery, self._seat_clocks(status, clocks))
        return [wire.encoded(facts) + updates[0], *updates[1:]]

    def subscribe(self, feed: Feed, delivery: Delivery, status: MatchStatus, clocks: Clocks) -> None:
        feed.subscription = delivery.subscription
        for update in self.snapshot(delivery, status, clocks):
            feed.push(wire.field(UPDATE, update), counted=False)
        if status.phase == PHASE_FINISHED:
            feed.end()
        elif not feed.ended:
            self.feeds[feed.subscription.stream] = feed

    def publish(
        self, deliveries: Iterable[Delivery], status: MatchStatus, clocks: Clocks, mover: Feed | None, verdict: bytes
    ) -> None:
        """Send out what has been stored. The mover's verdict shares a message with its update, if it has one."""
        readings = self._seat_clocks(status, clocks)
        for delivery in deliveries:
            feed = self.feeds.get(delivery.subscription.stream)
            if feed is None or self._cut_off(feed):
                continue
            feed.subscription = delivery.subscription
            for update in self._completed(delivery, readings):
                response = wire.field(UPDATE, update)
                if feed is mover:
                    response, mover = verdict + response, None
                feed.push(response)
            if status.phase == PHASE_FINISHED:
                self.unsubscribe(feed)
        if mover is not None:
            self.send(mover, verdict)
        self.wake_waiters()

    async def next_change(self) -> None:
        """Wait until something is published, or the server stops."""
        waiter = asyncio.get_running_loop().create_future()
        self._waiters.add(waiter)
        try:
            await waiter
        finally:
            self._waiters.discard(waiter)

    def wake_waiters(self) -> None:
        for waiter in self._waiters:
            if not waiter.done():
                waiter.set_result(None)

    def send(self, feed: Feed, response: bytes) -> None:
        if not self._cut_off(feed):
            feed.push(response)

    def unsubscribe(self, feed: Feed) -> None:
        feed.end()
        self.feeds.pop(feed.subscription.stream, None)

    def tick(self) -> None:
        """Called every second, to send a heartbeat on each stream that has been silent for long."""
        for feed in list(self.feeds.values()):
            feed.silent_seconds += 1
            if feed.silent_seconds >= self._context.limits.heartbeat_seconds:
                self.send(feed, b"")

    def signed_receipt(self, body: str) -> Signed:
        signature = self._context.keys.signer(self._terms.key).receipt(body)
        return Signed(json=f'{{"receipt":{body},"signature":"{signature}"}}')

    def _cut_off(self, feed: Feed) -> bool:
        most = self._context.limits.backlog_bytes
        if feed.backlog > most and not feed.ended:
            message = f"You read too slowly: the limit `backlog_bytes` is {most}. Resume from your cursor."
            feed.end(OverLimit(message), discard=True)
            self.unsubscribe(feed)
            self._context.metrics.slow_readers.inc()
            log.info("slow_reader_cut_off", match=self._terms.id, seat=feed.subscription.viewer)
        return feed.ended

    def _completed(self, delivery: Delivery, extra: bytes) -> list[bytes]:
        """The updates, with the serialised fields `extra` and any signed receipt added to the last."""
        if delivery.receipt is not None:
            extra += wire.encoded(Update(receipt=self.signed_receipt(delivery.receipt)))
        return [*delivery.updates[:-1], delivery.updates[-1] + extra] if extra else delivery.updates

    def _seat_clocks(self, status: MatchStatus, clocks: Clocks) -> bytes:
        control = clocks.control
        if status.phase != PHASE_PLAYING or not (control.decision_ms or control.bank_ms):
            return b""
        now = self._context.time.now()
        readings = []
        for seat, since in enumerate(clocks.asked):
            reading = SeatClock(running=since is not None)
            if since is not None:
                reading.remaining_ms = min(max(0, (clocks.allowance(seat) or 0) - clocks.used(seat, now)), _LONGEST_MS)
            if control.bank_ms:
                reading.bank_ms = min(clocks.bank(seat, now), _LONGEST_MS)
            readings.append(reading)
        return wire.encoded(Update(clocks=readings))
