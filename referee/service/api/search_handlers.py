"""The calls of `SearchService`. All searching is done in workers, on a copy of the match that follows the database."""

import asyncio
import secrets
import time
from typing import Any

from referee.service import wire
from referee.service.api.access import Holder
from referee.service.api.dispatcher import CallContext, Gate
from referee.service.context import Context
from referee.service.failures import Forbidden, Invalid, OverLimit
from referee.service.matches.lobby import Lobby
from referee.service.matches.replica import Replica
from referee.service.storage.store import StoredMatch
from referee.service.workers.pool import WorkerLost
from referee.v1 import search_pb2 as pb

_FIRST_MOVES = 1_000


class _Study:
    """One match in a search worker."""

    def __init__(self, context: Context, match: StoredMatch) -> None:
        self.replica = Replica(context, match, lambda _: context.pool.for_search(match.key))
        self.allowed = match.terms.search
        self.lock = asyncio.Lock()
        self.used_at = time.monotonic()


class Search:
    def __init__(self, context: Context, lobby: Lobby, gate: Gate) -> None:
        self._context = context
        self._lobby = lobby
        self._gate = gate
        self._studies: dict[str, _Study] = {}

    async def resample(self, request: pb.ResampleRequest, call_context: CallContext) -> bytes:
        holder = self._holder(request, call_context)
        wanted = request.with_view, request.with_state
        return await self._ask(holder, True, "resample", _new_id(), request.seed, *wanted)

    async def fork(self, request: pb.ForkRequest, call_context: CallContext) -> bytes:
        return await self._ask(self._holder(request, call_context), False, "fork", request.world_id, _new_id())

    async def step(self, request: pb.StepRequest, call_context: CallContext) -> bytes:
        holder = self._holder(request, call_context)
        new_id = _new_id() if request.fork else request.world_id
        move = wire.plain_move(request.move)
        return await self._ask(holder, False, "step", request.world_id, new_id, move, request.with_view)

    async def rollout(self, request: pb.RolloutRequest, call_context: CallContext) -> bytes:
        holder = self._holder(request, call_context)
        if not request.count:
            raise Invalid("`count` must be at least 1.")
        if len(request.first_moves) > _FIRST_MOVES:
            raise Invalid(f"`first_moves` holds at most {_FIRST_MOVES} moves.")
        moves = [wire.plain_move(move) for move in request.first_moves]
        size = request.count, request.seed, request.max_moves, self._context.limits.rollout_moves
        return await self._ask(holder, not request.world_id, "rollout", request.world_id, moves, *size)

    async def release(self, request: pb.ReleaseRequest, call_context: CallContext) -> bytes:
        return await self._ask(self._holder(request, call_context), False, "release", list(request.world_ids))

    def tick(self) -> None:
        idle_since = time.monotonic() - self._context.limits.idle_seconds
        for match_id, study in list(self._studies.items()):
            if study.used_at < idle_since and not study.lock.locked():
                study.replica.drop()
                del self._studies[match_id]

    def _holder(self, request: Any, call_context: CallContext) -> Holder:
        holder = self._gate.holder(request.token, call_context, self._gate.searches, request.ByteSize())
        if not self._context.settings.search:
            raise Forbidden("Search is switched off on this server.")
        return holder

    async def _ask(self, holder: Holder, from_the_match: bool, method: str, *arguments: Any) -> bytes:
        return await self._context.to_the_end(self._work(holder, from_the_match, method, arguments))

    async def _work(self, holder: Holder, from_the_match: bool, method: str, arguments: tuple[Any, ...]) -> bytes:
        seat = holder.seat
        # Counted until the work is done, and not just until the caller gives up, or its queue could grow for ever.
        with self._gate.staying(holder):
            if holder.match not in self._studies:
                match = await self._lobby.find(holder.match)
                self._studies.setdefault(holder.match, _Study(self._context, match))
            study = self._studies[holder.match]
            if not study.allowed:
                raise Forbidden("Search is switched off for this match.")
            async with study.lock:
                replica = study.replica
                try:
                    if replica.worker is None:
                        await replica.load(())
                    elif from_the_match:
                        await replica.catch_up()
                    assert replica.worker is not None
                    most = self._context.limits.worlds
                    response: bytes = await replica.worker.call(
                        "in_worlds", holder.match, seat, most, method, *arguments
                    )
                except WorkerLost as lost:
                    replica.drop()
                    if lost.overran:
                        raise OverLimit(f"The search went over the limit `{lost.overran}`.") from None
                    raise
                finally:
                    study.used_at = time.monotonic()
        return response


def _new_id() -> int:
    # Not counted up: the id of a world that was dropped, or is on another server, must not name a new one.
    return 1 + secrets.randbelow(2**31 - 1)
