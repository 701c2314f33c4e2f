"""What a seat can ask of its worlds. With `batches`, there is one class for each call of `SearchService`."""

import random
from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import repeat

from referee.errors import IllegalMove
from referee.game import State
from referee.game.core.sampling.observing import by_place
from referee.game.snapshot import dump
from referee.service import wire
from referee.service.workers.rollouts import COST_OF_A_GAME, FirstMove, roll_out
from referee.service.workers.worlds import Worlds
from referee.v1 import search_pb2 as pb


class Search(ABC):
    @abstractmethod
    def run(self, worlds: Worlds) -> bytes:
        """Gives the call's response, serialised."""


@dataclass
class ResampleWorld(Search):
    new_id: int
    seed: int
    with_view: bool
    with_state: bool
    with_estimates: bool

    def run(self, worlds: Worlds) -> bytes:
        state = worlds.states[self.new_id] = worlds.resampled(self.seed)
        world = worlds.message(self.new_id, self.with_view, self.with_estimates)
        return wire.encoded(pb.ResampleResponse(world=world, state=dump(state) if self.with_state else b""))


@dataclass
class ForkWorld(Search):
    world_id: int
    new_id: int

    def run(self, worlds: Worlds) -> bytes:
        worlds.states[self.new_id] = worlds.find(self.world_id).clone()
        return wire.encoded(pb.ForkResponse(world_id=self.new_id))


@dataclass
class MoveInWorld(Search):
    """The world after the move is kept as `new_id`, which may be `world_id`."""

    world_id: int
    new_id: int
    move: wire.PlainMove
    with_view: bool
    with_estimates: bool

    def run(self, worlds: Worlds) -> bytes:
        state = worlds.find(self.world_id)
        if self.new_id != self.world_id:
            state = state.clone()
        try:
            worlds.play(state, self.move)
        except IllegalMove as error:
            return wire.encoded(pb.StepResponse(refusal=wire.refusal(error)))
        worlds.states[self.new_id] = state
        return wire.encoded(pb.StepResponse(world=worlds.message(self.new_id, self.with_view, self.with_estimates)))


@dataclass
class RollOut(Search):
    """Random games after each first move, from one world or, if `world_id` is 0, from a new one in each round."""

    world_id: int
    first_moves: list[wire.PlainMove]
    count: int
    seed: int
    # In one game, where 0 means no limit, and in all games together.
    max_moves: int
    budget: int

    def run(self, worlds: Worlds) -> bytes:
        rng, budget = random.Random(self.seed), self.budget
        origin = worlds.find(self.world_id) if self.world_id else None
        firsts: list[wire.PlainMove | None] = [*self.first_moves] or [None]
        outcomes = [pb.Outcome(wins=[0] * worlds.seats, mean_payoffs=[0] * worlds.seats) for _ in firsts]
        for rounds in (self.count,) if origin else repeat(1, self.count):
            open_moves = [pair for pair in zip(firsts, outcomes, strict=True) if not pair[1].HasField("refusal")]
            if budget <= 0 or not open_moves:
                break
            start = origin or worlds.resampled(rng.getrandbits(64))
            if made := [*_made(worlds, start, open_moves)]:
                budget = roll_out(start, made, rounds, rng.getrandbits(31), self.max_moves, budget)
            budget -= COST_OF_A_GAME * (len(open_moves) - len(made))
        for outcome in outcomes:
            outcome.mean_payoffs[:] = [total / max(outcome.games, 1) for total in outcome.mean_payoffs]
        return wire.encoded(pb.RolloutResponse(outcomes=outcomes))


@dataclass
class ReleaseWorlds(Search):
    """With no ids, all of them."""

    world_ids: list[int]

    def run(self, worlds: Worlds) -> bytes:
        for world_id in self.world_ids or list(worlds.states):
            worlds.states.pop(world_id, None)
        return wire.encoded(pb.ReleaseResponse())


def _made(
    worlds: Worlds, start: State, firsts: list[tuple[wire.PlainMove | None, pb.Outcome]]
) -> Iterator[tuple[FirstMove | None, pb.Outcome]]:
    """The first moves that can be made in this world. The outcomes of the others say why not."""
    for first, outcome in firsts:
        if first is None:
            yield None, outcome
            continue
        try:
            worlds.play(state := start.clone(), first)
        except IllegalMove as error:
            outcome.refusal.CopyFrom(wire.refusal(error))
            continue
        if state.position.was_cut_short or state.position.last_move is None:
            outcome.games += 1
            outcome.aborted += 1
        else:
            seat, move = state.position.last_move
            yield (seat, *by_place(start.position, seat, move)), outcome
