"""The searches that give a seat much in one call: many steps, its match's module, and worlds to play in that."""

import random
import time
from collections.abc import Iterator
from dataclasses import dataclass
from hashlib import sha256
from typing import Self

from referee.service import wire
from referee.service.failures import Invalid, WrongPhase
from referee.service.settings import Limits
from referee.service.workers.searches import MoveInWorld, Search
from referee.service.workers.worlds import Worlds
from referee.v1 import search_pb2 as pb

_STEPS = 1_000
# Unless told otherwise, a gRPC client takes no response of more than 4 MiB.
_BYTES = 2 * 2**20
# A batch ends after this share of `worker_seconds`, well before it would cost the worker its life.
_SHARE_OF_TIME = 1 / 6


@dataclass
class StepBatch(Search):
    steps: list[MoveInWorld]
    limits: Limits

    @classmethod
    def of(cls, request: pb.StepBatchRequest, new_ids: Iterator[int], limits: Limits) -> Self:
        if not 1 <= len(request.steps) <= _STEPS:
            raise Invalid(f"`steps` holds from 1 to {_STEPS} steps.")
        wanted = request.with_view, request.with_estimates
        steps = [
            MoveInWorld(one.world_id, next(new_ids) if one.fork else one.world_id, wire.plain_move(one.move), *wanted)
            for one in request.steps
        ]
        # Or a fork would drop a world that a later step needs, or one that the response names.
        if (needed := len({world for step in steps for world in (step.world_id, step.new_id)})) > limits.worlds:
            raise Invalid(f"These steps name and make {needed} worlds, and the limit `worlds` is {limits.worlds}.")
        return cls(steps, limits)

    def run(self, worlds: Worlds) -> bytes:
        # So that no step is made if one of them names a world that is gone.
        for step in self.steps:
            worlds.find(step.world_id)
        results = _within_limits((step.run(worlds) for step in self.steps), self.limits)
        return b"".join(wire.field(pb.StepBatchResponse.RESULTS_FIELD_NUMBER, result) for result in results)


class GetModule(Search):
    def run(self, worlds: Worlds) -> bytes:
        return wire.encoded(pb.GetModuleResponse(module=worlds.module.binary))


@dataclass
class SampleWorlds(Search):
    count: int
    seed: int
    decision_id: int
    limits: Limits

    @classmethod
    def of(cls, request: pb.SampleWorldsRequest, limits: Limits) -> Self:
        if not 1 <= request.count <= limits.worlds:
            raise Invalid(f"`count` must be from 1 to {limits.worlds}, which is the limit `worlds`.")
        return cls(request.count, request.seed, request.decision_id, limits)

    def run(self, worlds: Worlds) -> bytes:
        if self.decision_id and self.decision_id != worlds.open_decision:
            raise WrongPhase(f"Decision {self.decision_id} is not open.")
        found = _within_limits(self._sampled(worlds), self.limits)
        return wire.encoded(pb.SampleWorldsResponse(worlds=found, module_hash=sha256(worlds.module.binary).hexdigest()))

    def _sampled(self, worlds: Worlds) -> Iterator[bytes]:
        rng = random.Random(self.seed)
        for number in range(self.count):
            try:
                sample = worlds.resampled(rng.getrandbits(64))
            except WrongPhase:
                if not number:
                    raise
                return
            yield worlds.module.world(sample.position)


def _within_limits(parts: Iterator[bytes], limits: Limits) -> list[bytes]:
    """The first part, and more until a limit is reached.

    The first is not timed. It alone reads the true match, so how long it takes could depend on hidden cards.
    """
    taken = [next(parts)]
    size, deadline = len(taken[0]), time.process_time() + limits.worker_seconds * _SHARE_OF_TIME
    while size < _BYTES and time.process_time() < deadline and (part := next(parts, None)) is not None:
        taken.append(part)
        size += len(part)
    return taken
