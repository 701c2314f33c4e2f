"""The actions that the server takes of its own accord: for a clock that has run out, or rules that cost too much."""

from referee.service.context import Context
from referee.service.logs import log
from referee.service.matches.pipeline import Pipeline
from referee.service.workers.actions import Abort, Forfeit, TimeOut
from referee.v1.match_pb2 import PHASE_FINISHED


async def enforce_clocks(context: Context, pipeline: Pipeline) -> None:
    """If the match is due, make a default move, forfeit the late seats, or abort it as abandoned."""
    # The time reckoned on this server may include a span that the database, once it is back, will count as downtime.
    now, due = await context.time.beat(), pipeline.alarm.due
    if now < due:
        return
    clocks = pipeline.replica.bookkeeping.clocks
    late = [seat for deadline, seat in clocks.deadlines() if deadline <= now]
    moves_for_them = clocks.playing and clocks.control.default_move
    deserted = now >= clocks.active_at + context.limits.abandon_seconds * 1000
    if not late or (moves_for_them and deserted):
        await pipeline.act(Abort("abandoned", ""))
        return
    if moves_for_them:
        result = await pipeline.apply(TimeOut(late[0]))
    else:
        # Seats that were asked together and are late together all lose, and not just the first of them.
        late = [seat for deadline, seat in clocks.deadlines() if deadline <= due]
        result = await pipeline.apply(Forfeit(late, "timeout"))
    if result.refusal is not None:
        raise RuntimeError("a seat whose clock has run out is not waited on") from result.refusal
    await pipeline.store(result, late[0])
    context.metrics.timeouts.inc()
    log.info("timeout", match=pipeline.match_id, seat=late[0])
    pipeline.publish(result.deliveries)
    if len(late) > 1 and now >= pipeline.alarm.due:
        await enforce_clocks(context, pipeline)


async def abort_for_limit(pipeline: Pipeline, limit: str) -> None:
    """Abort a match whose rules went over a worker's limit. The caller publishes that."""
    if pipeline.replica.status.phase != PHASE_FINISHED:
        action = Abort("guard", f"the rules went over the server's limit `{limit}`")
        # With no updates, since making one may be the very thing that costs too much.
        await pipeline.store(await pipeline.apply(action, with_updates=False))
