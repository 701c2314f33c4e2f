"""What both searching bots do in a sample. These are routines, as game/workspace.py describes them.

Scores are whole numbers, in which ONE is a point of payoff or of the estimate.
"""

from referee.game.workspace import (
    Workspace,
    active,
    below,
    has_ended,
    is_aborted,
    keep,
    make,
    must_act,
    payoff,
    playout,
    recall,
    standing,
    turn_luck,
)

ONE = 1024
# With no estimate, a rollout goes on to the end of the game, but no further than this.
LONGEST_ROLLOUT = 300
ANY_LUCK = 1 << 30
_MOST_REPLIES = 16

# The first words of the workspace. The bot gives these,
SEAT, SEATS, HAS_ESTIMATE, SAMPLES, LUCK, END_OF_OPTIONS = range(1, 7)
# and these begin as 0. The last ones belong to rollout.py and tree.py.
_HAS_EVEN_SHARE, _EVEN_SHARE = range(7, 9)
OF_A_LINE, OF_THE_TREE, FIRST_OPTION = 9, 13, 18

# An edge is a move of one seat. SCORED counts its visits that were not aborted, and OFFERS those in which it was legal.
VISITS, SCORED, GAINS, PAYOFFS, OFFERS, MOVER, ABOVE = range(7)
# An option is the edge of a first move. It goes on with these, and then with its picks.
WORTH, IS_DROPPED, MOVE, PICKS = range(7, 11)


def divided(number: int, by: int) -> int:
    return number // by if number >= 0 else -(-number // by)


def next_option(w: Workspace, option: int) -> int:
    return option + PICKS + 1 + w[option + PICKS]


def settle(w: Workspace, seat: int, turn: int) -> None:
    """Let the others answer at random until the seat is asked again or `turn` is over.

    A bid or an attack has done nothing yet while it waits for its answer, so an estimate there would miss it.
    """
    for _ in range(_MOST_REPLIES):
        if has_ended(w) or must_act(w, seat) or active(w) != turn:
            return
        playout(w, 1)


def outcome(w: Workspace, seat: int) -> int:
    """What an ending is worth to a seat: its own payoff, beside play going on, which is 0.

    Where the seats share out a sum, as in Hearts, play going on is worth an even share. A random game shows how much.
    """
    if not has_ended(w):
        return 0
    if not w[_HAS_EVEN_SHARE]:
        keep(w, w[SAMPLES] + 1)
        w[_HAS_EVEN_SHARE], w[_EVEN_SHARE] = 1, _even_share(w)
        recall(w, w[SAMPLES] + 1)
    return ONE * payoff(w, seat) - w[_EVEN_SHARE]


def _even_share(w: Workspace) -> int:
    recall(w, 0)
    turn_luck(w, below(w, ANY_LUCK), 0)
    playout(w, LONGEST_ROLLOUT)
    total = differing = 0
    for seat in range(w[SEATS] if has_ended(w) else 0):
        total += payoff(w, seat)
        differing += payoff(w, seat) != payoff(w, 0)
    return divided(ONE * total, w[SEATS]) if differing else 0


def try_each(w: Workspace, trials: int) -> None:
    """Add up how each option does, one move ahead. Its nth trial meets the same sample and luck as every other's."""
    seat = w[SEAT]
    for _ in range(trials):
        option = FIRST_OPTION
        while option < w[END_OF_OPTIONS]:
            recall(w, w[option + VISITS] % w[SAMPLES])
            turn_luck(w, w[LUCK] + w[option + VISITS], 0)
            turn = active(w)
            make(w, seat, option + MOVE)
            if w[HAS_ESTIMATE]:
                settle(w, seat, turn)
            else:
                playout(w, LONGEST_ROLLOUT)
            w[option + VISITS] += 1
            if not is_aborted(w):
                w[option + SCORED] += 1
                w[option + PAYOFFS] += outcome(w, seat)
                w[option + GAINS] += standing(w, seat)
            option = next_option(w, option)
