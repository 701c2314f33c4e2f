"""Playing on in a sample. For speed, some of this reaches below the public `State`."""

from collections.abc import Hashable, Sequence
from functools import cached_property
from random import Random

from referee.bots.situation import Option
from referee.errors import IllegalMove
from referee.game import Move, State
from referee.game.moves import Moves

# With no estimate, a rollout goes on to the end of the game, but no further than this.
LONGEST_ROLLOUT = 300
_MOST_REPLIES = 16


def fork(sample: State, luck: bytes) -> State:
    """A copy with other dice and draws to come. It costs a hundredth of a new sample."""
    copy = sample.clone()
    copy.position.reseed(luck)
    return copy


def active(state: State) -> int:
    return state.position.active


def keys(moves: Sequence[Move]) -> Sequence[Hashable]:
    """What tells moves apart, at a fraction of the cost of hashing them. They match across one seat's samples."""
    return moves.raw if isinstance(moves, Moves) else [move.raw for move in moves]


def has_estimate(state: State) -> bool:
    return state.position.engine.estimate is not None


def sample_cost(state: State) -> int:
    """About how many tries of a move take as long as one new sample, which plays the game so far again."""
    return 3 + sum(design.copies for design in state.position.engine.layout.designs) // 5 + 3 * state.decisions


def make(state: State, seat: int, option: Option, rng: Random) -> None:
    try:
        state.submit_index(seat, *option)
    except IllegalMove:
        # A requirement on the picks reads something hidden, and in this sample they do not pass it.
        state.playout(rng, 1)


def settle(state: State, seat: int, turn: int, rng: Random) -> None:
    """Let the others answer at random until the seat is asked again or `turn` is over.

    A bid or an attack has done nothing yet while it waits for its answer, so an estimate there would miss it.
    """
    for _ in range(_MOST_REPLIES):
        if state.result is not None or seat in state.to_act or active(state) != turn:
            return
        state.playout(rng, 1)


class Stakes:
    """What endings are worth to a seat in one search: its own payoff, beside play going on, which is 0.

    Where the seats share out a sum, as in Hearts, play going on is worth an even share. A random game shows how much.
    """

    def __init__(self, sample: State, rng: Random) -> None:
        self._sample, self._rng = sample, rng

    def outcome(self, state: State, seat: int) -> float:
        if state.result is None:
            return 0.0
        return state.result.payoffs[seat] - self._even_share

    @cached_property
    def _even_share(self) -> float:
        state = fork(self._sample, self._rng.randbytes(32))
        state.playout(self._rng, LONGEST_ROLLOUT)
        payoffs = state.result.payoffs if state.result else (0,)
        return sum(payoffs) / len(payoffs) if len(set(payoffs)) > 1 else 0.0
