"""Random play, as fast as the engine goes."""

from collections import Counter
from math import floor
from random import Random
from typing import TYPE_CHECKING

from referee import limits
from referee.runtime.slots import STEPS, TICKS, WATCH

if TYPE_CHECKING:
    from referee.game.state import State


def playout(state: "State", rng: Random, most: int | None, counts: Counter[str] | None) -> None:
    engine = state._engine
    tally = [0] * len(engine.layout.moves)
    end = limits.DECISIONS if most is None else min(state.decisions + most, limits.DECISIONS)
    while state.result is None and state.decisions < end:
        pause, seat, before = state._pause, state.to_act[0], state.decisions
        if type(pause[2]) is int and not engine.has_choice[pause[4]] and state._table[WATCH] is None:
            _simple_decisions(state, rng, end, tally)
            continue
        moves = state.legal_moves(seat)
        state.apply(seat, moves[int(rng.random() * len(moves))])
        if state._trail and state.decisions > before:
            tally[state._trail[2][0]] += 1
    if counts is not None:
        counts.update({info.name: count for info, count in zip(engine.layout.moves, tally, strict=True) if count})


def _simple_decisions(state: "State", rng: Random, end: int, tally: list[int]) -> None:
    """Play for as long as one seat at a time picks from a plain list. The state catches up only at the end."""
    table, pause, trail, decisions = state._table, state._pause, state._trail, state.decisions
    pieces, has_choice, random = state._engine.pieces, state._engine.has_choice, rng.random
    try:
        for decisions in range(state.decisions + 1, end + 1):  # noqa: B007
            _, frame, seat, moves, _, _ = pause
            move = moves[floor(random() * len(moves))]
            tally[move[0]] += 1
            trail = (trail, seat, move)
            table[STEPS] = table[TICKS] = 0
            pause = pieces[frame[0]](table, frame, move)
            while pause[0]:
                pause = pieces[pause[0]](table, pause)
            if type(pause[2]) is not int or has_choice[pause[4]]:
                break
    except BaseException as stop:
        state._trail, state.decisions = trail, decisions
        state._stopped(stop)
    else:
        state._trail, state.decisions = trail, decisions
        state._paused(pause)
