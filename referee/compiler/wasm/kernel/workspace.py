"""game/workspace.py, which says what each of these does. Only a module with routines of its host's has them.

Whatever might end otherwise than in Python traps, and Python does the job again: an abort, whose message only Python
knows; a decision so heavy that Python's time guard might stop it; a number so large that a routine might overflow.
"""

from referee import limits
from referee.compiler.wasm.kernel.chance import any_of, seed_policy
from referee.compiler.wasm.kernel.choices import CANDIDATES, passes, question
from referee.compiler.wasm.kernel.endings import PAYOFFS_OF
from referee.compiler.wasm.kernel.exports import copy, estimate, has_won, load_world, reseed, reserve
from referee.compiler.wasm.kernel.machine import (
    ACTIVE,
    CONTEXT,
    DECISIONS,
    GOLDEN,
    LOW_HALF,
    MOST_WORK,
    POINTER,
    RESULT,
    USED,
    Items,
    Word,
    beyond,
    copy_bytes,
    game,
    m,
    table,
)
from referee.compiler.wasm.kernel.memory import copy_items, is_tuple, new, now, pinned, table_items
from referee.compiler.wasm.kernel.playing import (
    DONE,
    first_to_act,
    is_asked,
    is_over,
    legal,
    open_moves,
    picking,
    take_move,
)
from referee.compiler.wasm.kernel.worlds import enter

# The first word of a workspace holds the place of the listed moves.
LISTED = 0
# A record's size, and the two words of a move's record that `list_moves` fills in.
RECORD, INDEX, LEAD = 8, 0, 1
SPARE_SLOTS = 2

_HEAVY_WORK = 1 << 20
_LARGE_NUMBER = 1 << 22
# The module's own words lie before the workspace: its first free word, its size, and its hash table.
_FREE, _SIZE, _BUCKETS, _OWN = range(4)
# Before each record lie the next in its bucket, and its key.
_NEXT, _ONE, _OTHER = -3, -2, -1
_WORDS_A_BUCKET = 64


def _own(w: Items) -> Items:
    return w - 8 * _OWN


def lay_out(given: int, room: int, earlier: Items) -> Items:
    """A workspace whose first words the host writes. `earlier` is this instance's last one, or 0."""
    listed = given + room // _WORDS_A_BUCKET + 1
    free = listed + limits.LEGAL_MOVES + 1
    w = pinned(_OWN + free + room, _own(earlier) if earlier else None) + 8 * _OWN
    for bucket in range(given, listed):
        w[bucket] = 0
    _own(w)[_FREE], _own(w)[_SIZE], _own(w)[_BUCKETS], w[LISTED] = free, free + room, given, listed
    return w


def load_samples(w: Items, at: int, count: int, seed: int) -> None:
    """From `at` on lies each world's size in words, and then its words. The last world is the one that is played."""
    for _ in range(count):
        room = reserve(8 * w[at])
        copy_bytes(room, w + 8 * (at + 2), 8 * w[at])
        load_world(room - POINTER)
        at += 1 + w[at]
    seed_policy(seed)
    for _ in range(SPARE_SLOTS):
        copy(0)
    enter(copy(0))


# Records


def _bucket(w: Items, one: int, other: int) -> Word:
    first = _own(w)[_BUCKETS]
    return first + (((one * GOLDEN + other) * GOLDEN >> 32) & LOW_HALF) % (w[LISTED] - first)


def find(w: Items, one: int, other: int) -> Word:
    at = w[_bucket(w, one, other)]
    while at and (w[at + _ONE] != one or w[at + _OTHER] != other):
        at = w[at + _NEXT]
    return at


def record(w: Items, one: int, other: int) -> Word:
    if at := find(w, one, other):
        return at
    at, bucket = _own(w)[_FREE] - _NEXT, _bucket(w, one, other)
    if at + RECORD > _own(w)[_SIZE]:
        beyond()
    w[at + _NEXT], w[at + _ONE], w[at + _OTHER] = w[bucket], one, other
    w[bucket], _own(w)[_FREE] = at, at + RECORD
    for field in range(RECORD):
        w[at + field] = 0
    return at


def _digest(items: Items, count: int) -> int:
    """63 bits, which stand for the first items of a tuple."""
    found = count + GOLDEN
    for index in range(count):
        item = items[index]
        found = (found ^ (_digest(item, len(item)) if is_tuple(item) else item)) * GOLDEN
        found ^= (found >> 29) & 0x7FFFFFFFF
    return found


def list_moves(w: Items, seat: int) -> int:
    so_far, moves = picking(seat), open_moves(seat)
    _check()
    if not len(moves) or len(moves) > limits.LEGAL_MOVES + 1:
        beyond()
    for index in range(len(moves)):
        move = moves[index]
        if so_far is not None:
            head = so_far[0]
            move = (-1 - head[0],) if move == DONE else (-1 - head[0], head[game.PICKS_AT[head[0]]][CANDIDATES][move])
        w[w[LISTED] + index] = at = record(w, _digest(move, len(move)), -1 - seat)
        w[at + INDEX] = index
        if not w[at + LEAD]:
            w[at + LEAD] = record(w, _digest(move, min(len(move), 2)), -1 - seat)
    return len(moves)


# Slots


def recall(w: Items, slot: int) -> None:
    copy_items(table_items(), 0, m.worlds[slot], 0, game.SIZE)


def keep(w: Items, slot: int) -> None:
    m.worlds[slot] = now()


# How things stand


def has_ended(w: Items) -> bool:
    return is_over()


def is_aborted(w: Items) -> bool:
    return False


def to_act(w: Items) -> Word:
    return first_to_act()


def must_act(w: Items, seat: int) -> bool:
    return is_asked(seat)


def is_picking(w: Items, seat: int) -> bool:
    return picking(seat) is not None


def active(w: Items) -> Word:
    return table[ACTIVE]


def decisions(w: Items) -> Word:
    return table[DECISIONS]


def has_used_chance(w: Items) -> bool:
    return bool(table[USED] != 0)


def standing(w: Items, seat: int) -> Word:
    found: Word = estimate(m.current, seat)
    enter(m.current)
    _check()
    return 0 if found is None else _small(found)


def payoff(w: Items, seat: int) -> Word:
    return _small(table[RESULT][PAYOFFS_OF][seat])


def is_winner(w: Items, seat: int) -> int:
    return has_won(m.current, seat)


def _small(number: int) -> int:
    if abs(number) > _LARGE_NUMBER:
        beyond()
    return number


def _check() -> None:
    if m.work > _HEAVY_WORK or (is_over() and table[RESULT] is None):
        beyond()


# Playing


def turn_luck(w: Items, high: int, low: int) -> None:
    reseed(m.current, high, low)


def play(w: Items, seat: int, index: int) -> None:
    take_move(seat, open_moves(seat)[index])
    _check()


def make(w: Items, seat: int, at: int) -> None:
    head = legal(seat)[w[at]]
    if not game.PICKS_AT[head[0]]:
        play(w, seat, w[at])
        return
    picks, m.work = new(w[at + 1]), 0
    for index in range(len(picks)):
        picks[index] = head[game.PICKS_AT[head[0]]][CANDIDATES][w[at + 2 + index]]
    allowed = passes(question(seat, head, table[CONTEXT], True), picks)
    _check()
    if allowed:
        table[game.PICKING + seat] = (head, picks)
        take_move(seat, DONE)
        _check()
    else:
        playout(w, 1)


def playout(w: Items, most: int) -> None:
    counted_playout(most, None)


def counted_playout(most: int, counts: Items) -> None:
    """`counts` is None, or pinned and by move. The limit on work keeps a call short, since nothing interrupts it."""
    end, work = table[DECISIONS] + most, 0
    _check()
    while not is_over() and table[DECISIONS] < end:
        seat, before = first_to_act(), table[DECISIONS]
        so_far, moves = picking(seat), open_moves(seat)
        if not len(moves) or m.work > _HEAVY_WORK or work > MOST_WORK:
            beyond()
        move = moves[any_of(len(moves))]
        number = move[0] if so_far is None else so_far[0][0]
        take_move(seat, move)
        _check()
        work += m.work
        if counts is not None:
            counts[number] += table[DECISIONS] - before


def below(w: Items, count: int) -> int:
    return any_of(count)


def root(number: int) -> int:
    found, bit = 0, 1
    while bit <= number >> 2:
        bit <<= 2
    while bit:
        if number >= found + bit:
            number, found = number - found - bit, found + 2 * bit
        found, bit = found >> 1, bit >> 2
    return found
