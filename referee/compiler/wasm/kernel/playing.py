"""The run loop, a seat's decision and random play: loop.py, decision.py and playout.py of game/core."""

from referee import limits
from referee.compiler.wasm.kernel.chance import any_of
from referee.compiler.wasm.kernel.choices import CANDIDATES, MOST, completion, may_repeat, passes, question, whole
from referee.compiler.wasm.kernel.machine import (
    ASKED,
    CONTEXT,
    DECISION,
    DECISIONS,
    FAULT,
    FRAME,
    LINE,
    LISTED,
    RESULT,
    STACK_BYTES,
    Items,
    Word,
    attempt,
    game,
    m,
    main,
    push,
    resume,
    table,
)
from referee.compiler.wasm.kernel.memory import collect_if_crowded, collected, is_tuple, new
from referee.compiler.wasm.kernel.values import appended, index_of

# In a choice that is made pick by pick, a move is the number of a candidate, or this.
DONE = -1
# The line of a game that was aborted for its length.
_TOO_LONG = -1


def is_over() -> bool:
    return table[ASKED] is None


def begin() -> None:
    m.steps = m.work = 0
    _run_on(attempt(main()))


def _run(answer: Word) -> None:
    m.steps = m.work = 0
    _run_on(attempt(resume(table[FRAME], answer)))


def _run_on(frame: Items) -> None:
    while not m.leaving and frame is not None:
        frame = attempt(resume(frame, None))
    if m.leaving or table[RESULT] is not None or table[DECISIONS] >= limits.DECISIONS:
        if m.leaving == FAULT:
            table[LINE] = m.line
        elif table[RESULT] is None:
            table[LINE] = _TOO_LONG
        table[FRAME] = table[ASKED] = table[LISTED] = table[DECISION] = table[CONTEXT] = None
        m.leaving, m.stack = 0, STACK_BYTES
    collect_if_crowded()


def is_asked(seat: int) -> bool:
    if not is_tuple(table[ASKED]):
        return bool(table[ASKED] == seat)
    return index_of(table[ASKED], seat) is not None and table[game.SEALED + seat] is None


def first_to_act() -> Word:
    if not is_tuple(table[ASKED]):
        return table[ASKED]
    for seat in table[ASKED]:
        if table[game.SEALED + seat] is None:
            return seat
    return None


def legal(seat: int) -> Items:
    return table[LISTED][index_of(table[ASKED], seat)] if is_tuple(table[ASKED]) else table[LISTED]


def _play(seat: int, move: Items) -> None:
    table[DECISIONS] += 1
    table[game.PICKING + seat] = None
    if not is_tuple(table[ASKED]):
        _run(move)
        return
    table[game.SEALED + seat] = move
    if first_to_act() is None:
        moves = new(len(table[ASKED]))
        for index in range(len(moves)):
            at = game.SEALED + table[ASKED][index]
            moves[index], table[at] = table[at], None
        _run(moves)


def picking(seat: int) -> Items:
    """The listed move and the picks so far, if the seat is in the middle of a choice."""
    moves = legal(seat)
    if table[game.PICKING + seat] is None and len(moves) == 1 and game.PICKS_AT[moves[0][0]]:
        return moves[0], ()
    return table[game.PICKING + seat]


def open_moves(seat: int) -> Items:
    """The listed moves, or in the middle of a choice the next picks."""
    if (so_far := picking(seat)) is None:
        return legal(seat)
    head, picks, mark, m.work = so_far[0], so_far[1], m.stack, 0
    spec, asked = head[game.PICKS_AT[head[0]]], question(seat, head, table[CONTEXT], True)
    for index in range(len(spec[CANDIDATES])):
        one = spec[CANDIDATES][index]
        if may_repeat(spec, picks, one) and (
            not game.CHECKS_PICKS[head[0]] or completion(asked, appended(picks, one)) is not None
        ):
            push(index)
    if passes(asked, picks):
        push(DONE)
    return collected(mark)


def take_move(seat: int, move: Word) -> None:
    """Make one of `open_moves`."""
    so_far = picking(seat)
    if so_far is None and not game.PICKS_AT[move[0]]:
        _play(seat, move)
        return
    head = move if so_far is None else so_far[0]
    spec = head[game.PICKS_AT[head[0]]]
    picks = () if so_far is None else so_far[1] if move == DONE else appended(so_far[1], spec[CANDIDATES][move])
    if move == DONE or len(picks) == spec[MOST]:
        _play(seat, whole(head, picks))
    else:
        table[game.PICKING + seat] = (head, picks)


def play_at_random(most: int) -> None:
    end = table[DECISIONS] + most
    while not is_over() and table[DECISIONS] < end:
        if not is_tuple(table[ASKED]) and not game.HAS_CHOICE[table[DECISION]]:
            table[DECISIONS] += 1
            _run(table[LISTED][any_of(len(table[LISTED]))])
        else:
            moves = open_moves(seat := first_to_act())
            take_move(seat, moves[any_of(len(moves))])
