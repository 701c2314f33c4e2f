"""What a caller can do in a match. `Room.run` may run a piece of work again, so each can be repeated safely."""

import time
from functools import lru_cache
from typing import Any

from msgspec import Struct

from referee.errors import IllegalMove
from referee.game import Viewer
from referee.service import wire
from referee.service.failures import Invalid, Unavailable, WrongPhase
from referee.service.matches.bookkeeping import fingerprint, last_receipts, out_of_turn, with_receipts
from referee.service.matches.feed import Feed
from referee.service.matches.room import Room
from referee.service.storage.store import Store
from referee.service.workers.actions import Abort, Forfeit, Reveal, Sit, Submit
from referee.service.workers.jobs import Explain, MakeReceipts, MakeSnapshot
from referee.service.workers.results import Subscription
from referee.v1.match_pb2 import PHASE_SEATING, Signed, Verdict
from referee.v1.referee_pb2 import PlayResponse
from referee.v1.table_pb2 import Move


async def take_seat(room: Room, seat: int, entropy_hash: bytes) -> None:
    if len(entropy_hash) not in (0, 32):
        raise Invalid("`entropy_hash` is the 32 bytes of a SHA-256 hash, or empty.")

    async def work() -> None:
        if room.status.phase == PHASE_SEATING and seat in room.status.waiting:
            await room.pipeline.act(Sit(seat, room.terms.players[seat], entropy_hash or None), seat, room.arrived)

    await room.run(work)


async def reveal(room: Room, seat: int, entropy: bytes) -> None:
    refusal = await room.run(lambda: room.pipeline.act(Reveal(seat, entropy), seat, room.arrived))
    if refusal is not None and refusal.code != "game_over":
        raise (Invalid if refusal.code == "bad_arguments" else WrongPhase)(refusal.message)


class Judged(Struct, frozen=True):
    """A move that was accepted before is accepted again, but is not `made` again."""

    verdict: Verdict
    made: bool


async def submit(room: Room, seat: int, decision: int, move: Move, feed: Feed | None, may_be_retry: bool) -> Judged:
    """A stream's `feed` is sent the verdict too, in its place among the updates."""
    began = time.perf_counter()
    answer = seat, decision, fingerprint(move)
    plain, pipeline = wire.plain_move(move), room.pipeline

    async def work() -> Judged:
        bookkeeping = room.replica.bookkeeping
        repeated = bookkeeping.was_accepted(answer)
        refusal = None if repeated else out_of_turn(room.status, seat, decision)
        if repeated or refusal is not None:
            verdict, response = _verdict(room, decision, refusal)
            if feed is not None:
                room.broadcaster.send(feed, response)
            return Judged(verdict, made=False)
        if_illegal = bookkeeping.if_illegal(answer, may_be_retry)
        result = await pipeline.apply(Submit(seat, plain, if_illegal, move.note))
        if result.refusal is None:
            await pipeline.store(result, seat, room.arrived, accepted=answer)
            room.context.metrics.move_seconds.observe(time.perf_counter() - began)
        elif result.lines or (if_illegal == "log" and room.terms.max_illegal_moves):
            await pipeline.store(result, illegal=answer)
        verdict, response = _verdict(room, decision, result.refusal)
        pipeline.publish(result.deliveries, feed, response)
        return Judged(verdict, made=result.refusal is None)

    # If the decision is open here, go ahead without asking the database: a lost race shows when storing.
    return await room.run(work, fresh=out_of_turn(room.status, seat, decision) is not None)


async def explain(room: Room, seat: int, decision: int, things: list[Any], move: str) -> list[IllegalMove]:
    async def work() -> list[IllegalMove]:
        if refusal := out_of_turn(room.status, seat, decision):
            return [refusal]
        return await room.replica.run(Explain(room.terms.id, seat, things, move))

    return await room.run(work)


async def end(room: Room, action: Forfeit | Abort) -> dict[str, Any] | None:
    """End the match unless it is over, and give its result. There is none if the rules let the others play on."""

    async def work() -> dict[str, Any] | None:
        await room.pipeline.act(action)
        return room.status.result

    return room.status.result or await room.run(work)


async def subscribe(room: Room, feed: Feed) -> None:
    """Send a feed a snapshot, and every update from then on."""

    async def work() -> None:
        delivery = await room.replica.run(MakeSnapshot(room.terms.id, feed.subscription))
        room.broadcaster.subscribe(feed, delivery, room.status, room.replica.bookkeeping.clocks)
        if room.context.stopping:
            feed.end(Unavailable("The server is stopping."))

    await room.run(work, spectator=feed.subscription.viewer is None)


async def snapshot(room: Room, viewer: Viewer, cursor: int) -> bytes:
    """A serialised update. If the events do not fit in one, it is the first of them."""

    async def work() -> bytes:
        delivery = await room.replica.run(MakeSnapshot(room.terms.id, Subscription(viewer, cursor)))
        return room.broadcaster.snapshot(delivery, room.status, room.replica.bookkeeping.clocks)[0]

    return await room.run(work, spectator=viewer is None)


async def receipt(room: Room, seat: int) -> Signed:
    """A seat's receipt. Those of a finished match are kept with its last entry, so it is not loaded for them."""

    async def from_the_replica() -> list[str]:
        return await room.run(lambda: room.replica.run(MakeReceipts(room.terms.id), trusted=True))

    if room.status.result is None:
        return room.broadcaster.signed_receipt((await from_the_replica())[seat])
    number, note, _ = await room.context.journal.read(Store.last_entry, room.key)
    if not (bodies := last_receipts(note)):
        bodies = await from_the_replica()
        await room.context.journal.write(Store.set_note, room.key, number, with_receipts(note, bodies))
    return room.broadcaster.signed_receipt(bodies[seat])


def _verdict(room: Room, decision: int, refusal: IllegalMove | None) -> tuple[Verdict, bytes]:
    """The message, which nobody may change, and the serialised response of a stream that has it."""
    if refusal is None:
        return _accepted(decision)
    room.context.metrics.refusals.labels(refusal.code).inc()
    return _with_response(Verdict(decision_id=decision, refusal=wire.refusal(refusal)))


@lru_cache(1_024)
def _accepted(decision: int) -> tuple[Verdict, bytes]:
    return _with_response(Verdict(decision_id=decision, accepted=True))


def _with_response(verdict: Verdict) -> tuple[Verdict, bytes]:
    return verdict, wire.field(PlayResponse.VERDICT_FIELD_NUMBER, verdict.SerializeToString())
