"""The handlers of `SearchService`."""

import secrets

from referee.service import wire
from referee.service.api.access import Needs, Policy
from referee.service.api.quotas import Quotas
from referee.service.api.routes import Route, Unary
from referee.service.api.tokens import Caller
from referee.service.context import Context
from referee.service.failures import Invalid
from referee.service.matches.search_replicas import SearchReplicas
from referee.service.workers.batches import GetModule, SampleWorlds, StepBatch
from referee.service.workers.searches import ForkWorld, MoveInWorld, ReleaseWorlds, ResampleWorld, RollOut, Search
from referee.v1 import search_pb2 as pb

_FIRST_MOVES = 1_000
_POLICY = Policy(Needs.SEAT_TOKEN, charged_by_size=True, is_search=True)


class SearchHandlers:
    def __init__(self, context: Context, replicas: SearchReplicas, quotas: Quotas) -> None:
        self._context = context
        self._replicas = replicas
        self._quotas = quotas

    def routes(self) -> list[Route]:
        return [
            Unary(pb.ResampleRequest, _POLICY, self.resample),
            Unary(pb.ForkRequest, _POLICY, self.fork),
            Unary(pb.StepRequest, _POLICY, self.step),
            Unary(pb.StepBatchRequest, _POLICY, self.step_batch),
            Unary(pb.RolloutRequest, _POLICY, self.rollout),
            Unary(pb.ReleaseRequest, _POLICY, self.release),
            Unary(pb.GetModuleRequest, _POLICY, self.get_module),
            Unary(pb.SampleWorldsRequest, _POLICY, self.sample_worlds),
        ]

    async def resample(self, request: pb.ResampleRequest, caller: Caller) -> bytes:
        search = ResampleWorld(_new_id(), request.seed, request.with_view, request.with_state, request.with_estimates)
        return await self._run(search, caller, fresh=True)

    async def fork(self, request: pb.ForkRequest, caller: Caller) -> bytes:
        return await self._run(ForkWorld(request.world_id, _new_id()), caller)

    async def step(self, request: pb.StepRequest, caller: Caller) -> bytes:
        new_id = _new_id() if request.fork else request.world_id
        move = wire.plain_move(request.move)
        search = MoveInWorld(request.world_id, new_id, move, request.with_view, request.with_estimates)
        return await self._run(search, caller)

    async def step_batch(self, request: pb.StepBatchRequest, caller: Caller) -> bytes:
        return await self._run(StepBatch.of(request, iter(_new_id, None), self._context.limits), caller)

    async def rollout(self, request: pb.RolloutRequest, caller: Caller) -> bytes:
        if not request.count:
            raise Invalid("`count` must be at least 1.")
        if len(request.first_moves) > _FIRST_MOVES:
            raise Invalid(f"`first_moves` holds at most {_FIRST_MOVES} moves.")
        moves, budget = [wire.plain_move(move) for move in request.first_moves], self._context.limits.rollout_moves
        search = RollOut(request.world_id, moves, request.count, request.seed, request.max_moves, budget)
        return await self._run(search, caller, fresh=not request.world_id)

    async def release(self, request: pb.ReleaseRequest, caller: Caller) -> bytes:
        return await self._run(ReleaseWorlds(list(request.world_ids)), caller)

    async def get_module(self, _: pb.GetModuleRequest, caller: Caller) -> bytes:
        response = await self._run(GetModule(), caller)
        # It is large and takes the worker no time, so nothing else would hold a loop of these back.
        self._quotas.searches.debit(caller, len(response))
        return response

    async def sample_worlds(self, request: pb.SampleWorldsRequest, caller: Caller) -> bytes:
        return await self._run(SampleWorlds.of(request, self._context.limits), caller, fresh=True)

    async def _run(self, search: Search, caller: Caller, *, fresh: bool = False) -> bytes:
        async def work() -> bytes:
            # Counted until the work is done, and not just until the client gives up, or its queue could grow for ever.
            with self._quotas.open_call(caller):
                return await self._replicas.run(caller.match, caller.seat, search, fresh)

        return await self._context.tasks.shield(work())


def _new_id() -> int:
    # Not counted up: the id of a world that was dropped, or is on another server, must not name a new one.
    return 1 + secrets.randbelow(2**31 - 1)
