"""Plays the seats that built-in bots have, on whichever servers have the match in use."""

import asyncio

from referee.service.context import Context
from referee.service.failures import OverLimit, Unavailable
from referee.service.logs import log
from referee.service.matches import operations
from referee.service.matches.replica import Replica
from referee.service.matches.room import Room
from referee.service.storage.store import StoredMatch
from referee.service.workers.actions import Abort
from referee.service.workers.jobs import AskBot, BotMove
from referee.service.workers.worker import WorkerLost
from referee.v1.match_pb2 import PHASE_FINISHED, PHASE_SEATING
from referee.v1.table_pb2 import Move

_RETRY_SECONDS = 1


class BotSeats:
    """A bot thinks in a copy of the match in a worker for bots, so it holds up no other match and no search."""

    def __init__(self, context: Context) -> None:
        self._context = context
        self._playing: set[int] = set()

    def play_in(self, room: Room) -> None:
        if any(room.terms.bots) and room.status.phase != PHASE_FINISHED and room.key not in self._playing:
            self._playing.add(room.key)
            self._context.tasks.background(self._play(room), match=room.terms.id)

    async def _play(self, room: Room) -> None:
        context = self._context
        match = StoredMatch(room.key, PHASE_SEATING, None, room.terms)
        copy = Replica(context, match, lambda _: context.pool.for_bots(room.key))
        logged: set[str] = set()
        try:
            while room.status.phase != PHASE_FINISHED and not context.stopping:
                try:
                    await self._act_or_wait(room, copy, logged)
                except OverLimit as error:
                    await operations.end(room, Abort("guard", str(error)))
                except Unavailable:
                    await asyncio.sleep(_RETRY_SECONDS)
        finally:
            copy.drop()
            self._playing.discard(room.key)

    async def _act_or_wait(self, room: Room, copy: Replica, logged: set[str]) -> None:
        await room.refresh()
        seat = next((seat for seat in room.status.waiting if room.terms.bots[seat]), None)
        # An entrant that practises wants speed. Anybody else must not learn from a bot's pace what it holds.
        even = not room.terms.practice
        if room.status.phase == PHASE_FINISHED or self._context.stopping:
            return
        if seat is None:
            await room.broadcaster.next_change()
        elif room.status.phase == PHASE_SEATING:
            await operations.take_seat(room, seat, b"")
        elif answer := await _think(copy, AskBot(room.terms.id, seat, room.terms.bots[seat], even)):
            decision, index, picks, aborted = answer
            for line in sorted(aborted - logged):
                log.warning("bot_sample_aborted", match=room.terms.id, line=line)
            logged |= aborted
            judged = await operations.submit(room, seat, decision, Move(index=index, picks=picks), None, True)
            if not judged.verdict.accepted:
                # The match has moved on meanwhile, by a clock or on another server.
                await asyncio.sleep(_RETRY_SECONDS / 10)


async def _think(copy: Replica, job: AskBot) -> BotMove | None:
    try:
        await (copy.load(()) if copy.worker is None else copy.catch_up())
        return await copy.run(job)
    except WorkerLost as lost:
        copy.drop()
        if lost.overran:
            raise OverLimit(f"a built-in bot went over the server's limit `{lost.overran}`") from None
        raise
