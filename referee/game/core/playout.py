"""Random play, as fast as the engine goes."""

from collections import Counter
from math import floor
from random import Random

from referee import limits
from referee.game.core.decision import Decision
from referee.game.core.position import Position
from referee.runtime.slots import WATCH


def playout(position: Position, rng: Random, most: int | None, counts: Counter[str] | None) -> None:
    layout, has_choice, first = position.engine.layout, position.engine.has_choice, position.trail
    # A simultaneous decision that begins within the limit is finished.
    end = limits.DECISIONS + layout.seats if most is None else position.decisions + most
    while position.result is None and position.decisions < end:
        if type(position.asked) is int and not has_choice[position.decision_number] and position.table[WATCH] is None:
            move = position.listed[floor(rng.random() * len(position.listed))]
            position.run(position.asked, move, None, rng.random, min(end, limits.DECISIONS))
            continue
        decision, trail = Decision(position, position.to_act[0]), position.trail
        while position.trail is trail:
            moves = decision.open_moves()
            decision.take(moves[floor(rng.random() * len(moves))])
    if counts is not None:
        tally, trail = [0] * len(layout.moves), position.trail
        while trail is not first and trail:
            trail, _, move = trail
            tally[move[0]] += 1
        counts.update({info.name: count for info, count in zip(layout.moves, tally, strict=True) if count})
