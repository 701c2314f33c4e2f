"""Playing on in a sample. The few reaches below the public `State` that search needs for speed are all here."""

from collections.abc import Hashable, Sequence
from random import Random

from referee.game import Move, State
from referee.game.moves import Moves
from referee.runtime.slots import ACTIVE, KEY, USED

# With no estimate, a rollout goes on to the end of the game, but no further than this.
LONGEST_ROLLOUT = 300
_MOST_REPLIES = 16


def fork(sample: State, luck: bytes) -> State:
    """A copy with other dice and draws to come. It costs a hundredth of a new sample."""
    copy = sample.clone()
    copy._table[KEY], copy._table[USED] = luck, 0
    return copy


def active(state: State) -> int:
    seat: int = state._table[ACTIVE]
    return seat


def keys(moves: Sequence[Move]) -> Sequence[Hashable]:
    """What tells moves apart, at a fraction of the cost of hashing them. They match across one seat's samples."""
    return moves.raw if isinstance(moves, Moves) else [move._raw for move in moves]


def has_estimate(state: State) -> bool:
    return state.game.engine.estimate is not None


def settle(state: State, seat: int, turn: int, rng: Random) -> None:
    """Let the others answer at random until the seat is asked again or `turn` is over.

    A bid or an attack has done nothing yet while it waits for its answer, so an estimate there would miss it.
    """
    for _ in range(_MOST_REPLIES):
        if state.result is not None or seat in state.to_act or active(state) != turn:
            return
        state.playout(rng, 1)


def outcome(state: State, seat: int) -> float:
    """The seat's payoff beside the others', so that an ending can be weighed against play going on, which is 0."""
    if state.result is None:
        return 0.0
    payoffs = state.result.payoffs
    return payoffs[seat] - (sum(payoffs) / len(payoffs) if len(payoffs) > 1 else 0)
