"""The module's interface. docs/module.md specifies it, and every function here is exported under its own name.

Numbers are of 32 bits there. What is annotated `float` is a whole number given as a float, and None as NaN.
"""

from referee.compiler.wasm.kernel.chance import seed_policy
from referee.compiler.wasm.kernel.endings import PAYOFFS_OF, WINNERS_OF
from referee.compiler.wasm.kernel.machine import (
    ACTIVE,
    BLOCK,
    DECISION,
    DECISIONS,
    KEY,
    LINE,
    LOW_HALF,
    POINTER,
    RESULT,
    STACK_BYTES,
    USED,
    Items,
    Word,
    attempt,
    estimated,
    game,
    m,
    table,
)
from referee.compiler.wasm.kernel.memory import collect_if_crowded, copy_items, is_tuple, new, now, table_items
from referee.compiler.wasm.kernel.playing import (
    begin,
    first_to_act,
    is_asked,
    is_over,
    open_moves,
    play_at_random,
    take_move,
)
from referee.compiler.wasm.kernel.values import FNV_START, hashed, index_of, part
from referee.compiler.wasm.kernel.worlds import adopt, discard, enter, leave, read, set_key, written

VERSION = 1
PLAYING, ENDED, ABORTED = range(3)


def version() -> int:
    return VERSION


def seats() -> int:
    return game.SEATS


def reserve(size: int) -> Word:
    """The address of room for that many bytes, which lasts until the next call has read it."""
    m.stack = STACK_BYTES
    collect_if_crowded()
    return new((size + 7) >> 3) + 8


def _at(address: int) -> Items:
    return POINTER + address - 8


def load_world(address: int) -> int:
    words = read(_at(address))
    return -1 if words is None else adopt(words)


def save_world(world: int) -> Word:
    """The address of the count of words, which the words follow."""
    enter(world)
    return written()


def start(address: int) -> int:
    """A new game, from the 32 bytes of its key."""
    key = part(_at(address), 0, 4)
    world = adopt(part(game.INITIAL, 0, game.SIZE))
    leave()
    copy_items(table_items(), 0, game.INITIAL, 0, game.SIZE)
    m.current, m.leaving = world, 0
    set_key(key + 8)
    begin()
    return world


def copy(world: int) -> int:
    enter(world)
    return adopt(now())


def free(world: int) -> None:
    discard(world)


def reseed(world: int, high: int, low: int) -> None:
    """Other dice and draws to come."""
    enter(world)
    for index in range(8):
        table[KEY + index] = 0
    table[KEY + 6], table[KEY + 7], table[USED], table[BLOCK] = high & LOW_HALF, low & LOW_HALF, 0, -1


def status(world: int) -> int:
    enter(world)
    return PLAYING if not is_over() else ABORTED if table[RESULT] is None else ENDED


def to_act(world: int) -> Word:
    enter(world)
    seat = first_to_act()
    return -1 if seat is None else seat


def active(world: int) -> Word:
    enter(world)
    return table[ACTIVE]


def decision(world: int) -> Word:
    enter(world)
    return -1 if is_over() else table[DECISION]


def decisions(world: int) -> Word:
    enter(world)
    return table[DECISIONS]


def _open(world: int, seat: int) -> Items:
    enter(world)
    return open_moves(seat) if 0 <= seat < game.SEATS and is_asked(seat) else ()


def moves(world: int, seat: int) -> int:
    return len(_open(world, seat))


def key(world: int, seat: int, index: int) -> Word:
    """For a pick, the number of its candidate or -1 for done. For a move, a hash of it that is not negative."""
    listed = _open(world, seat)
    if index < 0 or index >= len(listed):
        return -2
    return hashed(listed[index], FNV_START) & (LOW_HALF >> 1) if is_tuple(listed[index]) else listed[index]


def apply(world: int, seat: int, index: int) -> int:
    """The status afterwards, or -1 if there is no such move."""
    listed = _open(world, seat)
    if index < 0 or index >= len(listed):
        return -1
    take_move(seat, listed[index])
    return status(world)


def seed_rollouts(high: int, low: int) -> None:
    seed_policy(high << 32 | low & LOW_HALF)


def rollout(world: int, most: int) -> int:
    enter(world)
    play_at_random(most)
    return status(world)


def random_games(count: int) -> float:
    """Plays whole games at random, each with the next key, and gives their decisions in all."""
    leave()
    total, m.leaving = 0, 0
    for number in range(count):
        copy_items(table_items(), 0, game.INITIAL, 0, game.SIZE)
        table[KEY + 7] = number
        begin()
        play_at_random(LOW_HALF)
        total += table[DECISIONS]
    return total


def estimate(world: int, seat: int) -> float | None:
    enter(world)
    m.work = 0
    found = attempt(estimated(seat)) if 0 <= seat < game.SEATS else None
    return found if found is None else found[0]


def payoff(world: int, seat: int) -> float | None:
    enter(world)
    result = table[RESULT] if 0 <= seat < game.SEATS else None
    return result if result is None else result[PAYOFFS_OF][seat]


def has_won(world: int, seat: int) -> int:
    enter(world)
    return table[RESULT] is not None and index_of(table[RESULT][WINNERS_OF], seat) is not None


def fault_line(world: int) -> Word:
    enter(world)
    return table[LINE]


def picks(world: int, seat: int) -> Word:
    """In the middle of a choice, the address of the count of open picks, which their keys follow. Otherwise 0."""
    listed = _open(world, seat)
    return listed if len(listed) and not is_tuple(listed[0]) else 0
