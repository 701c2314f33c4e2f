"""The handlers of the calls that give updates, and may stay open for them: `Play`, `Watch` and `GetUpdate`."""

import asyncio
from collections.abc import AsyncGenerator, AsyncIterator
from contextlib import suppress

from referee.service import wire
from referee.service.api.access import Needs, Policy
from referee.service.api.quotas import Quotas
from referee.service.api.routes import Route, ServerStream, TwoWayStream, Unary
from referee.service.api.throttle import Throttle
from referee.service.api.tokens import Caller
from referee.service.context import Context
from referee.service.failures import Invalid, Unavailable
from referee.service.logs import reported
from referee.service.matches import operations
from referee.service.matches.broadcaster import UPDATE
from referee.service.matches.feed import Feed
from referee.service.matches.lobby import Lobby
from referee.service.matches.room import Room
from referee.service.workers.results import Subscription
from referee.v1 import referee_pb2 as pb
from referee.v1.match_pb2 import PHASE_FINISHED, PHASE_SEATING

_LONGEST_WAIT_MS = 60_000
_MESSAGES_PER_TURN = 8


class StreamHandlers:
    def __init__(self, context: Context, lobby: Lobby, quotas: Quotas) -> None:
        self._context = context
        self._tasks = context.tasks
        self._lobby = lobby
        self._quotas = quotas
        self._throttle = Throttle(_MESSAGES_PER_TURN)

    def routes(self) -> list[Route]:
        return [
            TwoWayStream(pb.PlayRequest, Policy(Needs.SEAT_TOKEN), self.play),
            ServerStream(pb.WatchRequest, Policy(Needs.MATCH_TOKEN), self.watch),
            Unary(pb.GetUpdateRequest, Policy(Needs.MATCH_TOKEN), self.get_update),
        ]

    async def play(self, requests: AsyncIterator[pb.PlayRequest], caller: Caller) -> AsyncGenerator[bytes, None]:
        join = (await anext(requests)).join
        wanted = Subscription(
            caller.seat,
            join.cursor,
            differences=join.differences,
            only_when_asked=join.only_when_asked,
            views_when_asked=join.views_when_asked,
            without_labels=join.without_labels,
        )
        feed = Feed(wanted)
        room = await self._lobby.room(caller.match)
        await self._tasks.shield(operations.take_seat(room, caller.seat, join.entropy_hash))
        reader = _Reader(room, feed, self._quotas, self._throttle)
        try:
            await self._tasks.shield(operations.subscribe(room, feed))
            reader.task = self._tasks.spawn(reader.read(requests, caller))
            while (response := await feed.next()) is not None:
                yield response
        finally:
            room.broadcaster.unsubscribe(feed)
            reader.stop()

    async def watch(self, request: pb.WatchRequest, caller: Caller) -> AsyncGenerator[bytes, None]:
        feed = Feed(Subscription(caller.viewer, request.cursor, differences=request.differences))
        room = await self._lobby.room(caller.match)
        try:
            await self._tasks.shield(operations.subscribe(room, feed))
            while (response := await feed.next()) is not None:
                yield response
        finally:
            room.broadcaster.unsubscribe(feed)

    async def get_update(self, request: pb.GetUpdateRequest, caller: Caller) -> bytes:
        room = await self._lobby.room(caller.match)
        if request.wait_ms:
            await self._until_needed(room, caller, request.wait_ms)
        return wire.field(UPDATE, await self._tasks.shield(operations.snapshot(room, caller.viewer, request.cursor)))

    async def _until_needed(self, room: Room, caller: Caller, wait_ms: int) -> None:
        with self._quotas.open_call(caller), suppress(TimeoutError):
            await self._tasks.shield(room.refresh())
            async with asyncio.timeout(min(wait_ms, _LONGEST_WAIT_MS) / 1000):
                while not _is_needed(room, caller):
                    if self._context.stopping:
                        raise Unavailable("The server is stopping.")
                    await room.broadcaster.next_change()


class _Reader:
    """Takes a seat's messages in a task of its own, so that cancelling the call never cuts a move short.

    A client that stops sending still gets its updates.
    """

    def __init__(self, room: Room, feed: Feed, quotas: Quotas, throttle: Throttle) -> None:
        self.task: asyncio.Task[None] | None = None
        self._room = room
        self._feed = feed
        self._quotas = quotas
        self._throttle = throttle
        self._busy = False

    async def read(self, requests: AsyncIterator[pb.PlayRequest], caller: Caller) -> None:
        room, feed, seat, first = self._room, self._feed, caller.seat, True
        try:
            while not feed.ended and (request := await anext(requests, None)) is not None:
                self._busy = True
                await self._throttle.enter()
                kind = request.WhichOneof("kind")
                if kind == "submit":
                    decision, move = request.submit.decision_id, request.submit.move
                    if (await operations.submit(room, seat, decision, move, feed, first)).made:
                        self._quotas.refund_move(caller)
                    first = False
                elif kind == "reveal":
                    await operations.reveal(room, seat, request.reveal)
                else:
                    raise Invalid("After `join`, each message must be `submit` or `reveal`.")
                self._busy = False
        except Exception as error:
            feed.end(reported(error, method="Play", match=caller.match))

    def stop(self) -> None:
        if self.task is not None and not self._busy:
            self.task.cancel()


def _is_needed(room: Room, caller: Caller) -> bool:
    status = room.status
    return status.phase == PHASE_FINISHED or (status.phase != PHASE_SEATING and caller.viewer in status.waiting)
