"""Random play, as fast as the engine goes."""

from collections import Counter
from random import Random
from typing import TYPE_CHECKING

from referee import limits

if TYPE_CHECKING:
    from referee.game.state import State


def playout(state: "State", rng: Random, most: int | None, counts: Counter[str] | None) -> None:
    engine, random = state._engine, rng.random
    tally = [0] * len(engine.layout.moves)
    stop = state.decisions + (limits.DECISIONS if most is None else most)
    while state.result is None and state.decisions < stop:
        pause, seat = state._pause, state.to_act[0]
        if engine.has_choice[pause[4]]:
            before = state.decisions
            state.apply(seat, rng.choice(state.legal_moves(seat)))
            if state._trail and state.decisions > before:
                tally[state._trail[2][0]] += 1
            continue
        moves = pause[3] if pause[2] is seat else state._legal(seat)
        move = moves[int(random() * len(moves))]
        tally[move[0]] += 1
        state._commit(seat, move)
    if counts is not None:
        counts.update({info.name: count for info, count in zip(engine.layout.moves, tally, strict=True) if count})
