"""One seat's search: states that were resampled from what it knows, and random games played from them."""

import random
from typing import Any

from referee.errors import IllegalMove, ResampleError
from referee.game import State
from referee.game.snapshot import dump
from referee.replay import Match
from referee.service import wire
from referee.service.failures import NotFound, WrongPhase
from referee.v1 import search_pb2

PlainMove = tuple[Any, Any]

# Making a game's first state costs about as much as this many moves, so games of no moves are not free.
_COST_OF_A_GAME = 20


class Worlds:
    """Each public method returns a serialised response. The true state is used only to resample from."""

    def __init__(self, match: Match, seat: int, most: int) -> None:
        self._match = match
        self._seat = seat
        self._most = most
        self._states: dict[int, State] = {}

    def resample(self, new_id: int, seed: int, with_view: bool, with_state: bool) -> bytes:
        state = self._keep(new_id, self._resampled(seed))
        world = self._world(new_id, state, with_view)
        return wire.encoded(search_pb2.ResampleResponse(world=world, state=dump(state) if with_state else b""))

    def fork(self, world_id: int, new_id: int) -> bytes:
        self._keep(new_id, self._find(world_id).clone())
        return wire.encoded(search_pb2.ForkResponse(world_id=new_id))

    def step(self, world_id: int, new_id: int, move: PlainMove, with_view: bool) -> bytes:
        """The world after the move is kept as `new_id`, which may be `world_id`."""
        state = self._find(world_id)
        if new_id != world_id:
            state = state.clone()
        try:
            self._play(state, move)
        except IllegalMove as error:
            return wire.encoded(search_pb2.StepResponse(refusal=wire.refusal(error)))
        return wire.encoded(search_pb2.StepResponse(world=self._world(new_id, self._keep(new_id, state), with_view)))

    def rollout(
        self, world_id: int, first_moves: list[PlainMove], count: int, seed: int, max_moves: int, budget: int
    ) -> bytes:
        rng = random.Random(seed)
        seats = self._match.game.seats
        origin = self._find(world_id) if world_id else None
        firsts: list[PlainMove | None] = [*first_moves] or [None]
        outcomes = [search_pb2.Outcome(wins=[0] * seats, mean_payoffs=[0] * seats) for _ in firsts]
        # Round by round, so that when the budget runs out, every move has had nearly as many games, in the same worlds.
        for _ in range(count):
            open_moves = [pair for pair in zip(firsts, outcomes, strict=True) if not pair[1].HasField("refusal")]
            if budget <= 0 or not open_moves:
                break
            start = origin or self._resampled(rng.getrandbits(64))
            for first, outcome in open_moves:
                if budget > 0:
                    left = budget - (first is not None)
                    budget -= self._play_out(start.clone(), first, rng, min(max_moves or left, left), outcome)
        for outcome in outcomes:
            outcome.mean_payoffs[:] = [total / max(outcome.games, 1) for total in outcome.mean_payoffs]
        return wire.encoded(search_pb2.RolloutResponse(outcomes=outcomes))

    def release(self, world_ids: list[int]) -> bytes:
        for world_id in world_ids or list(self._states):
            self._states.pop(world_id, None)
        return wire.encoded(search_pb2.ReleaseResponse())

    def _play_out(
        self, state: State, first: PlainMove | None, rng: random.Random, most: int, outcome: search_pb2.Outcome
    ) -> int:
        """Add one game to the outcome, and give its cost."""
        before = state.decisions
        if first is not None:
            try:
                self._play(state, first)
            except IllegalMove as error:
                outcome.refusal.CopyFrom(wire.refusal(error))
                return _COST_OF_A_GAME
        state.playout(rng, most)
        outcome.games += 1
        if state.result is None:
            outcome.unfinished += 1
        else:
            for seat, payoff in enumerate(state.result.payoffs):
                outcome.wins[seat] += seat in state.result.winners
                outcome.mean_payoffs[seat] += payoff
        return _COST_OF_A_GAME + state.decisions - before

    def _resampled(self, seed: int) -> State:
        if self._match.state is None or self._match.result is not None:
            raise WrongPhase("A match can be resampled only while it is being played.")
        try:
            return self._match.state.resample(self._seat, seed)
        except ResampleError as error:
            raise WrongPhase(str(error)) from None

    def _mover(self, state: State) -> int:
        return state.to_act[0] if state.to_act and self._seat not in state.to_act else self._seat

    def _play(self, state: State, move: PlainMove) -> None:
        which, rest = move
        if which is None:
            raise IllegalMove("unknown_move", "A move is an index with picks, or a name with arguments.")
        if isinstance(which, int):
            state.submit_index(self._mover(state), which, rest)
        else:
            state.submit(self._mover(state), which, rest)

    def _find(self, world_id: int) -> State:
        if world_id not in self._states:
            raise NotFound(f"There is no world {world_id}. Resample to get a new one.")
        return self._keep(world_id, self._states.pop(world_id))

    def _keep(self, world_id: int, state: State) -> State:
        self._states[world_id] = state
        if len(self._states) > self._most:
            del self._states[next(iter(self._states))]
        return state

    def _world(self, world_id: int, state: State, with_view: bool) -> search_pb2.World:
        seat, ended = self._mover(state), state.result
        world = search_pb2.World(id=world_id)
        if with_view:
            world.view.MergeFromString(wire.view(state.view(seat).data))
        if ended is None:
            world.seat = seat
            world.decision.MergeFromString(wire.decision(state.decision(seat) or {}, 0))
        else:
            world.result.CopyFrom(
                wire.result({"winners": ended.winners, "reason": ended.reason, "payoffs": ended.payoffs})
            )
        return world
