"""Keeps the messages of open streams from crowding out new calls."""

import asyncio
from collections import deque


class Throttle:
    """Lets only a few streamed messages begin in each turn of the event loop, in the order in which they came.

    gRPC takes up one new call every other turn. If a turn held a move of every busy match, those who are connected
    would keep out those who are not, whose clocks are running too.
    """

    def __init__(self, per_turn: int) -> None:
        self._per_turn = per_turn
        self._passed = 0
        self._queue: deque[asyncio.Future[None]] = deque()

    async def enter(self) -> None:
        if not self._passed:
            asyncio.get_running_loop().call_soon(self._next_turn)
        if self._passed < self._per_turn:
            self._passed += 1
        else:
            self._queue.append(asyncio.get_running_loop().create_future())
            await self._queue[-1]

    def _next_turn(self) -> None:
        self._passed = min(len(self._queue), self._per_turn)
        for _ in range(self._passed):
            if not (waiting := self._queue.popleft()).cancelled():
                waiting.set_result(None)
        if self._passed:
            asyncio.get_running_loop().call_soon(self._next_turn)
