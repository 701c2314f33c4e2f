"""Random play, as fast as the engine goes."""

from collections import Counter
from math import floor
from random import Random

from referee import limits
from referee.game.core.decision import Decision
from referee.game.core.position import Position
from referee.runtime.program import RawMove


def playout(position: Position, rng: Random, most: int | None, counts: Counter[str] | None) -> None:
    layout, has_choice = position.engine.layout, position.engine.has_choice
    random, tally = rng.random, [0] * len(layout.moves)
    # The last simultaneous decision may pass the limit.
    for _ in range(limits.DECISIONS + layout.seats if most is None else most):
        if type(position.asked) is int and not has_choice[position.decision_number]:
            moves = position.listed
            move = moves[floor(random() * len(moves))]
            position.play(position.asked, move)
        elif position.result is None:
            move = _pick_by_pick(position, rng)
        else:
            break
        tally[move[0]] += 1
    if counts is not None:
        counts.update({info.name: count for info, count in zip(layout.moves, tally, strict=True) if count})


def _pick_by_pick(position: Position, rng: Random) -> RawMove:
    """Make a whole move for the first seat to act."""
    decision = Decision(position, position.to_act[0])
    trail = position.trail
    while position.trail is trail:
        moves = decision.open_moves()
        decision.take(moves[floor(rng.random() * len(moves))])
    assert position.last_move is not None
    return position.last_move[1]
