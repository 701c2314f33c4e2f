"""The walks of `mcts` through its tree. These are routines, as game/workspace.py describes them."""

from referee.bots.lookahead import (
    ABOVE,
    END_OF_OPTIONS,
    FIRST_OPTION,
    GAINS,
    HAS_ESTIMATE,
    IS_DROPPED,
    LONGEST_ROLLOUT,
    MOVER,
    OF_THE_TREE,
    OFFERS,
    ONE,
    PAYOFFS,
    SAMPLES,
    SCORED,
    SEAT,
    SEATS,
    VISITS,
    WORTH,
    divided,
    next_option,
    outcome,
)
from referee.bots.rollout import begin_another_round, begin_line, finish_round, follow, put_best_first, round_is_over
from referee.game.workspace import (
    LISTED,
    Workspace,
    below,
    decisions,
    find,
    has_ended,
    is_aborted,
    is_winner,
    list_moves,
    playout,
    recall,
    record,
    root,
    standing,
    to_act,
)

# In tenths of the typical score that the search has seen, as neither an estimate nor a payoff has a known scale.
_EXPLORATION = 7
# The largest payoff is worth this many times the largest change in the estimate.
_WORTH_OF_A_PAYOFF = 2
# A payoff is worth half after this many decisions, so that a win now is better than a win later.
_PATIENCE = 200
# With an estimate, the tree admits the next best move after this many visits, then four times as many, nine times...
_WIDENING = 12
# Scores are divided by this before they are squared, to keep within a module's numbers.
_COARSE = 64
_LN_2 = 710

# Of the searching seat's scored walks: their count, their mean square, and the largest gain and payoff.
_WALKS, _SQUARE, _LARGEST_GAIN, _LARGEST_PAYOFF, _TURNS_ARE_LONG = range(OF_THE_TREE, OF_THE_TREE + 5)
# The record of a sample and a seat has the seat's estimate there, and what the latest walk from there came to.
_BEFORE, _WALK, _GAIN, _PAYOFF = range(4)


def walk_each(w: Workspace, walks: int) -> None:
    """Walk so often through each option that is not dropped, and then note what each is worth."""
    if not w[_LARGEST_GAIN]:
        _begin(w)
    for _ in range(walks):
        option = FIRST_OPTION
        while option < w[END_OF_OPTIONS]:
            if not w[option + IS_DROPPED]:
                _walk(w, option)
            option = next_option(w, option)
    option = FIRST_OPTION
    while option < w[END_OF_OPTIONS]:
        w[option + WORTH] = _worth(w, option)
        option = next_option(w, option)


def _begin(w: Workspace) -> None:
    w[_LARGEST_GAIN], w[_LARGEST_PAYOFF] = 1, ONE
    for sample in range(w[SAMPLES]):
        recall(w, sample)
        for seat in range(w[SEATS]):
            w[record(w, -1 - sample, seat) + _BEFORE] = standing(w, seat)


def _walk(w: Workspace, option: int) -> None:
    number, edge = w[option + VISITS], option
    start = begin_line(w, number, option)
    while w[edge + VISITS] and not has_ended(w) and not _at_horizon(w):
        seat = to_act(w)
        count = list_moves(w, seat)
        move = w[w[LISTED]]
        if count > 1:
            move = _select(w, edge, seat, count)
            edge = find(w, edge, move)
        follow(w, seat, move)
    if w[HAS_ESTIMATE]:
        finish_round(w)
        if not number and decisions(w) - start > w[SEATS]:
            w[_TURNS_ARE_LONG] = 1
    else:
        playout(w, LONGEST_ROLLOUT)
    _learn(w, edge, number % w[SAMPLES], decisions(w) - start)


def _at_horizon(w: Workspace) -> bool:
    """Where a turn has several moves, the tree stays within one round.

    Only the lines that end their turn early would reach the next, and those lines alone would gain or lose by it.
    """
    if not w[HAS_ESTIMATE] or not round_is_over(w):
        return False
    if not w[_TURNS_ARE_LONG]:
        begin_another_round(w)
    return round_is_over(w)


def _select(w: Workspace, above: int, seat: int, count: int) -> int:
    """A listed move that is not in the tree yet, or else the one with the highest upper confidence bound."""
    first, admitted, untried = w[LISTED], count, 0
    if w[HAS_ESTIMATE]:
        admitted = min(count, 1 + root(w[above + VISITS] // _WIDENING))
        put_best_first(w, seat, count, admitted)
    for at in range(first, first + admitted):
        if not find(w, above, w[at]):
            w[first + untried], w[at] = w[at], w[first + untried]
            untried += 1
    if untried:
        move = w[first + below(w, untried)]
        edge = record(w, above, move)
        w[edge + OFFERS], w[edge + MOVER], w[edge + ABOVE] = admitted, seat, above
        return move
    exploration = _EXPLORATION * (_COARSE * root(w[_SQUARE]) if w[_SQUARE] else ONE) // 10
    best, highest, has_one = w[first], 0, False
    for at in range(first, first + admitted):
        edge = find(w, above, w[at])
        w[edge + OFFERS] += 1
        if admitted > 1 and w[edge + SCORED]:
            bound = _worth(w, edge) + exploration * root(ONE * _log(w[edge + OFFERS]) // w[edge + VISITS]) // ONE
            if not has_one or bound > highest:
                best, highest, has_one = w[at], bound, True
    return best


def _log(number: int) -> int:
    """The natural logarithm, as a straight line between powers of two."""
    bits = 0
    while number >> bits > 1:
        bits += 1
    return _LN_2 * (bits - 1) + (_LN_2 * number >> bits)


def _learn(w: Workspace, edge: int, sample: int, length: int) -> None:
    """Add the line's score to this edge and those above it. An aborted line has no score."""
    scored = not is_aborted(w)
    w[_WALKS] += scored
    while edge:
        w[edge + VISITS] += 1
        if scored:
            score = _scored(w, sample, w[edge + MOVER], length)
            w[edge + SCORED] += 1
            w[edge + GAINS] += w[score + _GAIN]
            w[edge + PAYOFFS] += w[score + _PAYOFF]
        edge = w[edge + ABOVE]
    if scored:
        score = _scored(w, sample, w[SEAT], length)
        w[_LARGEST_GAIN] = max(w[_LARGEST_GAIN], abs(w[score + _GAIN]))
        w[_LARGEST_PAYOFF] = max(w[_LARGEST_PAYOFF], abs(w[score + _PAYOFF]))
        coarse = abs(_weighed(w, ONE * w[score + _GAIN], w[score + _PAYOFF])) // _COARSE
        w[_SQUARE] += divided(coarse * coarse - w[_SQUARE], w[_WALKS])


def _scored(w: Workspace, sample: int, seat: int, length: int) -> int:
    score = find(w, -1 - sample, seat)
    if w[score + _WALK] != w[_WALKS]:
        w[score + _WALK] = w[_WALKS]
        # Where nobody wins, the estimate still tells a good ending from a poor one.
        w[score + _GAIN] = 0 if _is_decided(w) else standing(w, seat) - w[score + _BEFORE]
        w[score + _PAYOFF] = divided(outcome(w, seat) * _PATIENCE, _PATIENCE + length)
    return score


def _is_decided(w: Workspace) -> bool:
    winners = 0
    for seat in range(w[SEATS] if has_ended(w) else 0):
        winners += is_winner(w, seat)
    return winners > 0


def _worth(w: Workspace, edge: int) -> int:
    scored = max(w[edge + SCORED], 1)
    return _weighed(w, divided(ONE * w[edge + GAINS], scored), divided(w[edge + PAYOFFS], scored))


def _weighed(w: Workspace, gain: int, payoff: int) -> int:
    if not w[HAS_ESTIMATE]:
        return payoff
    return gain + _WORTH_OF_A_PAYOFF * w[_LARGEST_GAIN] * divided(ONE * payoff, w[_LARGEST_PAYOFF])
