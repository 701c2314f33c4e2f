"""The calls that stay open: `Play`, `Watch`, and a `GetUpdate` that waits."""

import asyncio
from collections import deque
from contextlib import suppress

import grpc

from referee.service.api.access import Holder
from referee.service.api.dispatcher import CallContext, Gate, parsed
from referee.service.context import Context
from referee.service.failures import Invalid, Unavailable
from referee.service.logs import reported
from referee.service.matches.feed import Feed
from referee.service.matches.lobby import Lobby
from referee.service.matches.room import Room
from referee.v1 import referee_pb2
from referee.v1.match_pb2 import PHASE_FINISHED, PHASE_SEATING

_JOIN_SECONDS = 30
_LONGEST_WAIT_MS = 60_000
_MESSAGES_PER_TURN = 8
# Playing is never too fast: an accepted move pays for itself and for the request that fetches the next decision.
MOVE_REFUND = 2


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


class Streams:
    def __init__(self, context: Context, lobby: Lobby, gate: Gate) -> None:
        self._context = context
        self._lobby = lobby
        self._gate = gate
        self._throttle = Throttle(_MESSAGES_PER_TURN)

    async def play(self, call_context: CallContext) -> None:
        join = await self._join(call_context)
        holder = self._gate.holder(join.token, call_context)
        feed = Feed(holder.seat, join.cursor, join.differences, join.only_when_asked)
        with self._gate.staying(holder):
            room = await self._lobby.room(holder.match)
            await self._context.to_the_end(room.take_seat(holder.seat, join.entropy_hash))
            reader = _Reader(self._gate, holder, room, feed)
            try:
                await self._context.to_the_end(room.admit(feed))
                reader.task = self._context.spawn(reader.read(call_context, self._throttle))
                await _write(feed, call_context)
            finally:
                room.broadcaster.dismiss(feed)
                reader.stop()

    async def watch(self, request: referee_pb2.WatchRequest, call_context: CallContext) -> None:
        holder = self._gate.holder(request.token, call_context)
        feed = Feed(holder.viewer, request.cursor, request.differences)
        with self._gate.staying(holder):
            room = await self._lobby.room(holder.match)
            try:
                await self._context.to_the_end(room.admit(feed))
                await _write(feed, call_context)
            finally:
                room.broadcaster.dismiss(feed)

    async def until_needed(self, room: Room, holder: Holder, wait_ms: int) -> None:
        with self._gate.staying(holder), suppress(TimeoutError):
            await self._context.to_the_end(room.refresh())
            async with asyncio.timeout(min(wait_ms, _LONGEST_WAIT_MS) / 1000):
                while not _is_needed(room, holder):
                    if self._context.stopping:
                        raise Unavailable("The server is stopping.")
                    step = asyncio.get_running_loop().create_future()
                    room.waiters.add(step)
                    try:
                        await step
                    finally:
                        room.waiters.discard(step)

    async def _join(self, call_context: CallContext) -> referee_pb2.Join:
        try:
            with self._gate.not_yet_known(call_context):
                async with asyncio.timeout(_JOIN_SECONDS):
                    request = await _read(call_context)
        except TimeoutError:
            # It may well have been sent in time, to a server that was too busy to read it.
            raise Unavailable(f"No `join` was read within {_JOIN_SECONDS} seconds. Try again.") from None
        if request is None or not request.HasField("join"):
            raise Invalid("The first message on the stream must be `join`.")
        return request.join


class _Reader:
    """Takes a seat's messages in a task of its own, which gRPC cannot cancel in the middle of a move."""

    def __init__(self, gate: Gate, holder: Holder, room: Room, feed: Feed) -> None:
        self.task: asyncio.Task[None] | None = None
        self._gate = gate
        self._holder = holder
        self._room = room
        self._feed = feed
        self._busy = False

    async def read(self, call_context: CallContext, throttle: Throttle) -> None:
        holder, room, feed, rate = self._holder, self._room, self._feed, self._gate.requests
        seat, first = holder.seat, True
        try:
            while not feed.ended and (request := await _read(call_context)) is not None:
                rate.charge(holder, request.ByteSize())
                self._busy = True
                await throttle.enter()
                kind = request.WhichOneof("kind")
                if kind == "submit":
                    submit = request.submit
                    is_new = submit.decision_id > room.status.moves_made[seat]
                    if (await room.submit(seat, submit.decision_id, submit.move, feed, first)).accepted and is_new:
                        rate.refund(holder, MOVE_REFUND)
                    first = False
                elif kind == "reveal":
                    await room.reveal(seat, request.reveal)
                else:
                    raise Invalid("After `join`, each message must be `submit` or `reveal`.")
                self._busy = False
        except Exception as error:
            feed.end(reported(error, method="Play", match=holder.match))

    def stop(self) -> None:
        if self.task is not None and not self._busy:
            self.task.cancel()


async def _read(call_context: CallContext) -> referee_pb2.PlayRequest | None:
    """None once the client has stopped sending, which does not end its updates."""
    try:
        data = await call_context.read()
    except grpc.aio.BaseError:
        return None
    return parsed(referee_pb2.PlayRequest, data) if isinstance(data, bytes) else None


async def _write(feed: Feed, call_context: CallContext) -> None:
    # gRPC raises when the client has gone, and there is then nobody left to tell.
    with suppress(grpc.aio.BaseError):
        while (response := await feed.next()) is not None:
            await call_context.write(response)


def _is_needed(room: Room, holder: Holder) -> bool:
    status = room.status
    return status.phase == PHASE_FINISHED or (status.phase != PHASE_SEATING and holder.viewer in status.waiting)
