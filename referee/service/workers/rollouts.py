"""Random games from one world, on either engine. game/workspace.py says what a routine is."""

from collections.abc import Sequence

from referee.game import State
from referee.game.engines import EngineName, Purpose, in_workspace, module_for
from referee.game.workspace import (
    Workspace,
    decisions,
    has_ended,
    is_aborted,
    is_winner,
    make,
    payoff,
    playout,
    recall,
)
from referee.v1 import search_pb2 as pb

# Making a game's first state costs about as much as this many moves, so games of no moves are not free.
COST_OF_A_GAME = 20
# To judge whether a module pays, a game is taken to go on for this many moves.
_USUAL_MOVES = 50

# The first words of the workspace.
_BUDGET, _MAX_MOVES, _SEATS, _END, _FIRST = range(1, 6)
# Then come the words of each first move: these, each seat's wins, each seat's payoffs, and the move as `make` takes it.
_NEXT, _MOVER, _GAMES, _UNFINISHED, _ABORTED, _WINS = range(6)
_NOBODY = -1

# A seat, the index of its move, and those of its picks.
FirstMove = tuple[int, int, tuple[int, ...]]


def roll_out(
    start: State,
    firsts: Sequence[tuple[FirstMove | None, pb.Outcome]],
    rounds: int,
    seed: int,
    max_moves: int,
    budget: int,
    engine: EngineName = "auto",
) -> int:
    """Add games to each outcome, whose `mean_payoffs` are still sums. Gives what is left of the budget."""
    seats, places = start.game.seats, []
    words = [0, budget, max_moves or budget, seats, 0]
    for first, _ in firsts:
        seat, index, picks = first or (_NOBODY, 0, ())
        places.append(len(words))
        words += [0, seat, 0, 0, 0, *[0] * 2 * seats, index, len(picks), *picks]
        words[places[-1] + _NEXT] = words[_END] = len(words)

    def job(w: Workspace) -> Workspace:
        w.run(play_rounds, rounds)
        return w

    moves = min(budget, rounds * len(firsts) * min(max_moves or _USUAL_MOVES, _USUAL_MOVES))
    module = None if start.result else module_for(start.game, Purpose((play_rounds,)), engine, moves)
    w = in_workspace(module, job, words, [start.position], seed)
    for at, (_, outcome) in zip(places, firsts, strict=True):
        outcome.games += w[at + _GAMES]
        outcome.unfinished += w[at + _UNFINISHED]
        outcome.aborted += w[at + _ABORTED]
        for seat in range(seats):
            outcome.wins[seat] += w[at + _WINS + seat]
            outcome.mean_payoffs[seat] += w[at + _WINS + seats + seat]
    return w[_BUDGET]


def play_rounds(w: Workspace, rounds: int) -> None:
    """Round by round, so that when the budget runs out, every move has had nearly as many games."""
    for _ in range(rounds):
        first = _FIRST
        while first < w[_END]:
            if w[_BUDGET] <= 0:
                return
            _play_out(w, first)
            first = w[first + _NEXT]


def _play_out(w: Workspace, first: int) -> None:
    recall(w, 0)
    before, seats = decisions(w), w[_SEATS]
    if w[first + _MOVER] != _NOBODY:
        make(w, w[first + _MOVER], first + _WINS + 2 * seats)
    playout(w, min(w[_MAX_MOVES], w[_BUDGET] - (decisions(w) - before)))
    w[_BUDGET] -= COST_OF_A_GAME + decisions(w) - before
    w[first + _GAMES] += 1
    if not has_ended(w):
        w[first + _UNFINISHED] += 1
    elif is_aborted(w):
        w[first + _ABORTED] += 1
    else:
        for seat in range(seats):
            w[first + _WINS + seat] += is_winner(w, seat)
            w[first + _WINS + seats + seat] += payoff(w, seat)
