"""How a search plays on past its tree: each seat makes the move that did most for its estimate when first tried.

A *line* is one walk's copy of a sample. These are routines, as game/workspace.py describes them.
"""

from referee.bots.lookahead import ANY_LUCK, LUCK, MOVE, OF_A_LINE, ONE, SAMPLES, SEAT, divided, outcome, settle
from referee.game.workspace import (
    INDEX,
    LEAD,
    LISTED,
    Workspace,
    active,
    below,
    decisions,
    has_ended,
    has_used_chance,
    is_aborted,
    is_picking,
    keep,
    list_moves,
    make,
    play,
    playout,
    recall,
    standing,
    to_act,
    turn_luck,
)

# Tries of a move whose effect depends on chance or on an answer.
_TRIALS = 3
# For rules in which `active` changes seldom or never.
_LONGEST_ROUND = 60

# The line's number, its luck, the count of decisions at which it ends, and whether another seat's turn has begun in it.
_LINE, _LINE_LUCK, _END, _AWAY = range(OF_A_LINE, OF_A_LINE + 4)
# A move's record has its merit, which goes first by its rank. A lead's has how often it was made, and in which line.
_RANK, _PAYOFF, _GAIN, _MADE, _MADE_IN, _NUMBER = range(2, 8)
_UNTRIED, _ABORTS, _TRIED = range(3)


def begin_line(w: Workspace, number: int, option: int) -> int:
    """Gives the decisions so far. Lines with one number meet the same sample and luck, so they differ by merit."""
    recall(w, number % w[SAMPLES])
    seat = w[SEAT]
    w[_LINE] += 1
    w[_LINE_LUCK], w[_END], w[_AWAY] = w[LUCK] + number, decisions(w) + _LONGEST_ROUND, active(w) != seat
    turn_luck(w, w[_LINE_LUCK], 0)
    if not is_picking(w, seat):
        list_moves(w, seat)
        _turn_luck_to(w, seat, w[w[LISTED] + w[option + MOVE]])
    make(w, seat, option + MOVE)
    return w[_END] - _LONGEST_ROUND


def follow(w: Workspace, seat: int, move: int) -> None:
    _turn_luck_to(w, seat, move)
    play(w, seat, w[move + INDEX])


def _turn_luck_to(w: Workspace, seat: int, move: int) -> None:
    """Luck goes with the move and not with its place in the line. An answer shares the luck of what it answers.

    So a card rolls the same dice whenever it is played, and the same cards are drawn after a long turn as a short one.
    """
    if seat == active(w):
        lead = w[move + LEAD]
        if not w[lead + _NUMBER]:
            w[lead + _NUMBER] = 1 + below(w, ANY_LUCK)
        w[lead + _MADE] = w[lead + _MADE] + 1 if w[lead + _MADE_IN] == w[_LINE] else 0
        w[lead + _MADE_IN] = w[_LINE]
        turn_luck(w, w[_LINE_LUCK], w[lead + _NUMBER] + w[lead + _MADE])


def round_is_over(w: Workspace) -> bool:
    """Whether the searching seat's next turn has begun. Ask after every move."""
    if active(w) != w[SEAT]:
        w[_AWAY] = 1
    elif w[_AWAY]:
        return True
    return decisions(w) >= w[_END]


def begin_another_round(w: Workspace) -> None:
    w[_AWAY] = 0


def finish_round(w: Workspace) -> None:
    while not has_ended(w) and not round_is_over(w):
        seat = to_act(w)
        count = list_moves(w, seat)
        if count > 1:
            put_best_first(w, seat, count, 1)
        follow(w, seat, w[w[LISTED]])


def put_best_first(w: Workspace, seat: int, count: int, wanted: int) -> None:
    """Reorder the listed moves. A move is tried once in a search, and then taken on trust."""
    first, picking = w[LISTED], is_picking(w, seat)
    for at in range(first, first + count):
        if picking:
            # A single pick does nothing until the choice is whole.
            w[w[at] + _GAIN] = below(w, ANY_LUCK)
        elif w[w[at] + _RANK] == _UNTRIED:
            _try(w, seat, w[at])
    for place in range(first, first + wanted):
        best = place
        for at in range(place + 1, first + count):
            if _is_better(w, w[at], w[best]):
                best = at
        w[place], w[best] = w[best], w[place]


def _is_better(w: Workspace, move: int, other: int) -> bool:
    if w[move + _RANK] != w[other + _RANK]:
        return w[move + _RANK] > w[other + _RANK]
    if w[move + _PAYOFF] != w[other + _PAYOFF]:
        return w[move + _PAYOFF] > w[other + _PAYOFF]
    return w[move + _GAIN] > w[other + _GAIN]


def _try(w: Workspace, seat: int, move: int) -> None:
    before, start, turn, spare = standing(w, seat), decisions(w), active(w), w[SAMPLES]
    scored = payoffs = gains = 0
    keep(w, spare)
    for _ in range(_TRIALS):
        recall(w, spare)
        turn_luck(w, below(w, ANY_LUCK), 0)
        play(w, seat, w[move + INDEX])
        if decisions(w) == start:
            playout(w, 1)
        settle(w, seat, turn)
        if not is_aborted(w):
            scored += 1
            payoffs += outcome(w, seat)
            gains += ONE * (standing(w, seat) - before)
        if decisions(w) == start + 1 and not has_used_chance(w):
            break
    recall(w, spare)
    w[move + _RANK] = _TRIED if scored else _ABORTS
    w[move + _PAYOFF], w[move + _GAIN] = divided(payoffs, max(scored, 1)), divided(gains, max(scored, 1))
