"""Looking ahead on the server, in worlds that fit what the seat knows. It needs `referee serve --search`."""

import secrets
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import TypeVar

from referee.v1 import search_pb2 as pb
from referee.v1.search_pb2_grpc import SearchServiceStub
from referee_client import wire
from referee_client.connection import Connection
from referee_client.errors import Refused
from referee_client.moves import Decision, Move
from referee_client.table import Game, Result, View
from referee_client.world import LocalWorld, halves

Reply = TypeVar("Reply")

_SECONDS = 120


@dataclass(frozen=True)
class World:
    """A full state, with all that the seat cannot know dealt anew. `seat` moves next, and `view` is that seat's."""

    id: int
    seat: int | None
    decision: Decision | None
    view: View | None
    result: Result | None
    # For `referee.game.snapshot.restore`, if `with_state` asked for it.
    state: bytes = b""
    # By seat, if `with_estimates` asked for them and the rules give an `estimate`.
    estimates: tuple[int, ...] = ()


@dataclass(frozen=True)
class Outcome:
    """The sum of some random games. `wins` and `mean_payoffs` go by seat."""

    games: int
    unfinished: int
    wins: tuple[int, ...]
    mean_payoffs: tuple[float, ...]
    refusal: Refused | None
    # Games in which a rule went wrong. Like the unfinished, they count as no win and a payoff of 0.
    aborted: int = 0


class Search:
    """The server may drop a world. A call that names it then raises `ServerError` with the status `NOT_FOUND`."""

    def __init__(self, token: str, connection: Connection, game: Game) -> None:
        self._token = token
        self._connection = connection
        self._game = game

    def resample(
        self,
        seed: int | None = None,
        *,
        with_view: bool = False,
        with_state: bool = False,
        with_estimates: bool = False,
    ) -> World:
        request = pb.ResampleRequest(
            token=self._token,
            seed=_seed(seed),
            with_view=with_view,
            with_state=with_state,
            with_estimates=with_estimates,
        )
        reply = self._call(lambda stub: stub.Resample, request)
        return self._world(reply.world, reply.state)

    def fork(self, world: World) -> World:
        request = pb.ForkRequest(token=self._token, world_id=world.id)
        copy = self._call(lambda stub: stub.Fork, request, repeatable=False).world_id
        return replace(world, id=copy)

    def step(
        self, world: World, move: Move, *, fork: bool = False, with_view: bool = False, with_estimates: bool = False
    ) -> World:
        """Make a move for `world.seat`. With `fork` it is made in a copy, and `world` stays as it is."""
        request = pb.StepRequest(
            token=self._token,
            world_id=world.id,
            move=wire.move(move),
            fork=fork,
            with_view=with_view,
            with_estimates=with_estimates,
        )
        reply = self._call(lambda stub: stub.Step, request, repeatable=False)
        if reply.HasField("refusal"):
            raise wire.refusal(reply.refusal)
        return self._world(reply.world)

    def step_batch(
        self,
        steps: Iterable[tuple[World, Move]],
        *,
        fork: bool = False,
        with_view: bool = False,
        with_estimates: bool = False,
    ) -> list[World | Refused]:
        """Many steps in order, in as few calls as the server allows. Gives each one's world, or why it was refused."""
        asked = [pb.BatchedStep(world_id=world.id, move=wire.move(move), fork=fork) for world, move in steps]
        results: list[pb.StepResponse] = []
        while left := asked[len(results) :]:
            request = pb.StepBatchRequest(
                token=self._token, steps=left, with_view=with_view, with_estimates=with_estimates
            )
            results += self._call(lambda stub: stub.StepBatch, request, repeatable=False).results
        return [wire.refusal(one.refusal) if one.HasField("refusal") else self._world(one.world) for one in results]

    def rollout(
        self,
        first_moves: Sequence[Move] = (),
        count: int = 20,
        *,
        world: World | None = None,
        seed: int | None = None,
        max_moves: int = 0,
    ) -> list[Outcome]:
        """Play `count` random games after each move. With no `world`, each round of games has a new one."""
        request = pb.RolloutRequest(
            token=self._token,
            world_id=world.id if world else 0,
            first_moves=map(wire.move, first_moves),
            count=count,
            seed=_seed(seed),
            max_moves=max_moves,
        )
        return [
            Outcome(
                outcome.games,
                outcome.unfinished,
                tuple(outcome.wins),
                tuple(outcome.mean_payoffs),
                wire.refusal(outcome.refusal) if outcome.HasField("refusal") else None,
                outcome.aborted,
            )
            for outcome in self._call(lambda stub: stub.Rollout, request).outcomes
        ]

    def release(self, *worlds: World) -> None:
        """Drop these worlds, or with none, all that the seat has."""
        request = pb.ReleaseRequest(token=self._token, world_ids=[world.id for world in worlds])
        self._call(lambda stub: stub.Release, request)

    def sample(self, seat: int, decision: Decision, count: int, seed: int | None) -> list[LocalWorld]:
        """What `Turn.sample` does."""
        from referee_client.module import Instance, module_of

        request = pb.SampleWorldsRequest(token=self._token, count=count, seed=_seed(seed), decision_id=decision.id)
        batch, fetch = self._call(lambda stub: stub.SampleWorlds, request), pb.GetModuleRequest(token=self._token)
        instance = Instance(module_of(batch.module_hash, lambda: self._call(lambda stub: stub.GetModule, fetch).module))
        instance.call("seed_rollouts", *halves(request.seed))
        return [LocalWorld(instance, instance.load(world), seat, decision) for world in batch.worlds]

    def _call(
        self, method: Callable[[SearchServiceStub], Callable[..., Reply]], request: object, repeatable: bool = True
    ) -> Reply:
        return self._connection.attempt(
            lambda channel: method(SearchServiceStub(channel))(request, timeout=_SECONDS), repeatable=repeatable
        )

    def _world(self, world: pb.World, state: bytes = b"") -> World:
        reader = wire.Reader(self._game.cards)
        view = reader.view(world.view) if world.HasField("view") else None
        estimates = tuple(world.estimates)
        if world.HasField("result"):
            return World(world.id, None, None, view, wire.result(world.result), state, estimates)
        return World(world.id, world.seat, reader.decision(world.decision), view, None, state, estimates)


def _seed(given: int | None) -> int:
    return secrets.randbits(64) if given is None else given
