"""An event's standings, worked out in a thread and kept for a while, so that asking often costs little."""

import asyncio
import time

from referee.ledger import Row
from referee.service.events.live_event import LiveEvent
from referee.v1.event_pb2 import EVENT_PHASE_FINISHED, GetStandingsResponse, Standing
from referee.v1.match_pb2 import Signed

# Standings are kept so many times as long as it took to work them out.
_KEPT = 10


class StandingsCache:
    def __init__(self, event: LiveEvent) -> None:
        self._event = event
        self._lock = asyncio.Lock()
        self._last = GetStandingsResponse()
        self._good_until = 0.0

    async def get(self) -> GetStandingsResponse:
        """Do not cancel this."""
        event = self._event
        async with self._lock:
            progress = event.stored.progress
            may_be_old = progress.phase != EVENT_PHASE_FINISHED and time.monotonic() < self._good_until
            if self._last.head.json != progress.head and not may_be_old:
                await self._work_out()
        answer = GetStandingsResponse()
        answer.CopyFrom(self._last)
        for standing in answer.standings:
            standing.present = standing.name in event.present and progress.phase != EVENT_PHASE_FINISHED
        return answer

    async def _work_out(self) -> None:
        standings, left, head = await self._event.change(
            lambda step: (step.ledger.standings.copy(), set(step.record.left), step.ledger.head)
        )
        assert head is not None

        def timed() -> tuple[list[Standing], float]:
            began = time.thread_time()
            return [_standing(row, row.name not in left) for row in standings.rows()], time.thread_time() - began

        rows, seconds = await asyncio.to_thread(timed)
        self._last = GetStandingsResponse(standings=rows, head=Signed(json=head.line))
        self._good_until = time.monotonic() + _KEPT * seconds


def _standing(row: Row, active: bool) -> Standing:
    told = {name: value for name, value in vars(row).items() if name in Standing.DESCRIPTOR.fields_by_name}
    return Standing(**told, active=active)
