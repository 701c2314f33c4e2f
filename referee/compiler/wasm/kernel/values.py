"""Numbers and tuples: runtime/primitives.py, and what Python does for the other back end."""

from referee import limits
from referee.compiler.wasm.kernel.machine import (
    DEPTH,
    GOLDEN,
    LARGEST,
    LOW_HALF,
    MOST_WORK,
    NONE,
    Items,
    Word,
    beyond,
    fail,
    inline,
    load,
    m,
    push,
    table,
)
from referee.compiler.wasm.kernel.memory import collected, copy_items, fill, is_tuple, new

_HALF_A_WORD = 1 << 30
_COST_OF_A_CALL = 10
_SHORT_RUN = 16
FNV_START, _FNV_PRIME = 0x811C9DC5, 0x01000193
# No value is this.
_VACANT = NONE + 1


@inline
def check_work() -> None:
    if m.work > MOST_WORK:
        beyond()


@inline
def step() -> None:
    m.steps += 1
    if m.steps > limits.STEPS:
        fail()
    if m.work > MOST_WORK:
        beyond()


@inline
def tick(_: int) -> None:
    check_work()


def descend() -> None:
    if table[DEPTH] >= limits.RECURSION:
        fail()
    table[DEPTH] += 1
    m.work += _COST_OF_A_CALL
    check_work()


def ascend() -> None:
    table[DEPTH] -= 1


def multiply(one: int, other: int) -> int:
    """A product too large for a word is past the limit on numbers too, which is checked next."""
    if (abs(one) > _HALF_A_WORD or abs(other) > _HALF_A_WORD) and one and abs(other) > LARGEST // abs(one):
        return LARGEST
    return one * other


def remainder(one: int, other: int) -> int:
    if not other:
        fail()
    left = one % other
    return left + other if left and (left ^ other) < 0 else left


def quotient(one: int, other: int) -> int:
    return (one - remainder(one, other)) // other


def all_fit(value: Word) -> Word:
    if is_tuple(value):
        for item in value:
            all_fit(item)
    elif value is not None and abs(value) > limits.NUMBER:
        fail()
    return value


def compare(one: Word, other: Word) -> int:
    """Below, at or above 0. None comes first, and tuples go item by item."""
    if not (is_tuple(one) and is_tuple(other)):
        return int(one > other) - int(one < other)
    if one == other:
        return 0
    m.work += len(one)
    for index in range(min(len(one), len(other))):
        if one[index] != other[index] and (order := compare(one[index], other[index])):
            return order
    return len(one) - len(other)


def index_of(items: Items, wanted: Word) -> Word:
    count = len(items)
    m.work += count
    if is_tuple(wanted):
        for index in range(count):
            if not compare(items[index], wanted):
                return index
    else:
        for index in range(count):
            if items[index] == wanted:
                return index
    return None


def count_of(items: Items, wanted: Word) -> int:
    found = 0
    m.work += len(items)
    for item in items:
        found += not compare(item, wanted)
    return found


def get(pairs: Items, key: Word) -> Word:
    """A fixed table is a tuple of its keys and one of its values."""
    index = index_of(pairs[0], key)
    return None if index is None else pairs[1][index]


def first(items: Items) -> Word:
    return items[0] if len(items) else None


def last(items: Items) -> Word:
    return items[len(items) - 1] if len(items) else None


def part(items: Items, start: int, end: int) -> Items:
    made = new(end - start)
    fill(made, 0, items, start, end - start)
    return made


def join(one: Items, other: Items) -> Items:
    if not len(other):
        return one
    if not len(one):
        return other
    made = new(len(one) + len(other))
    fill(made, 0, one, 0, len(one))
    fill(made, len(one), other, 0, len(other))
    return made


def inserted(items: Items, index: int, item: Word) -> Items:
    made = new(len(items) + 1)
    fill(made, 0, items, 0, index)
    made[index] = item
    fill(made, index + 1, items, index, len(items) - index)
    return made


def appended(items: Items, item: Word) -> Items:
    made = new(len(items) + 1)
    fill(made, 0, items, 0, len(items))
    made[len(items)] = item
    return made


def removed(items: Items, index: int) -> Items:
    made = new(len(items) - 1)
    fill(made, 0, items, 0, index)
    fill(made, index, items, index + 1, len(items) - index - 1)
    return made


def replaced(items: Items, index: int, item: Word) -> Items:
    made = part(items, 0, len(items))
    made[index] = item
    return made


def with_item(items: Items, index: int, item: Word) -> Items:
    if index < 0 or index >= len(items):
        fail()
    return replaced(items, index, item)


def take(items: Items, count: int) -> Items:
    return items if count >= len(items) else part(items, 0, max(count, 0))


def reverse(items: Items) -> Items:
    made = new(len(items))
    for index in range(len(items)):
        made[index] = items[len(items) - 1 - index]
    return made


def hashed(value: Word, so_far: int) -> int:
    """FNV-1a of 32 bits, a word at a time."""
    if not is_tuple(value):
        return int(((so_far ^ value ^ (value >> 32)) * _FNV_PRIME) & LOW_HALF)
    m.work += len(value)
    for item in value:
        so_far = hashed(item, so_far)
    return hashed(len(value), so_far)


def _empty_set(most: int) -> Items:
    """A hash table for that many values, which is at most half full."""
    size = 4
    while size < 2 * most:
        size <<= 1
    members = new(size)
    for index in range(size):
        members[index] = _VACANT
    return members


@inline
def _slot(members: Items, value: Word) -> int:
    """Where the value is, or else where it would go."""
    index = (hashed(value, FNV_START) if is_tuple(value) else value) * GOLDEN >> 32
    while True:
        index &= len(members) - 1
        m.work += 1
        if members[index] == _VACANT or members[index] == value or not compare(members[index], value):
            return index
        check_work()
        index += 1


def without(items: Items, unwanted: Items) -> Items:
    mark, top, members = m.stack, m.top, _empty_set(len(unwanted))
    for item in unwanted:
        members[_slot(members, item)] = item
    for item in items:
        if members[_slot(members, item)] == _VACANT:
            push(item)
    m.top = top
    return collected(mark)


def distinct(items: Items) -> Items:
    mark, top, members = m.stack, m.top, _empty_set(len(items))
    for item in items:
        if members[index := _slot(members, item)] == _VACANT:
            members[index] = item
            push(item)
    m.top = top
    return collected(mark)


def span(low: int, high: int) -> Items:
    if high - low >= limits.LIST_LENGTH:
        fail()
    made = new(max(high - low + 1, 0))
    for index in range(len(made)):
        made[index] = low + index
    return made


def weight(value: Word) -> int:
    if not is_tuple(value):
        return 0
    total = len(value)
    m.work += total
    for item in value:
        if is_tuple(item) and (total := total + weight(item)) > limits.LIST_LENGTH:
            break
    return total


def all_short(value: Word, most: int) -> Word:
    if weight(value) > most:
        fail()
    return value


def subsets(items: Items, size: int) -> Items:
    mark, total = m.stack, 0
    if size < 0 or size > len(items):
        return ()
    chosen = span(0, size - 1)
    while True:
        subset = new(size)
        for index in range(size):
            subset[index] = items[chosen[index]]
        total += 1 + weight(subset)
        if total > limits.LIST_LENGTH:
            fail()
        push(subset)
        at = size - 1
        while at >= 0 and chosen[at] == len(items) - size + at:
            at -= 1
        if at < 0:
            return collected(mark)
        chosen[at] += 1
        for index in range(at + 1, size):
            chosen[index] = chosen[index - 1] + 1


def in_order(mark: int) -> Items:
    """The items that were pushed since `mark`, each before its key, sorted by those keys. Ties keep their order."""
    count = (mark - m.stack) >> 4
    order, spare = new(count), new(count)
    for index in range(count):
        order[index] = mark - 16 - 16 * index
    _merge_sort(order, spare, 0, count)
    for index in range(count):
        order[index] = load(order[index] + 8)
    m.stack = mark
    return order


@inline
def _comes_before(one: Word, other: Word) -> bool:
    return bool(compare(one, other) < 0 if is_tuple(one) else one < other)


def _merge_sort(order: Items, spare: Items, start: int, end: int) -> None:
    """`order` has the addresses of keys."""
    if end - start <= _SHORT_RUN:
        for index in range(start + 1, end):
            moved, at = order[index], index
            while at > start and _comes_before(load(moved), load(order[at - 1])):
                order[at] = order[at - 1]
                at -= 1
            order[at] = moved
        return
    middle = (start + end) >> 1
    _merge_sort(order, spare, start, middle)
    _merge_sort(order, spare, middle, end)
    if not _comes_before(load(order[middle]), load(order[middle - 1])):
        return
    copy_items(spare, start, order, start, middle - start)
    left, right, to = start, middle, start
    while left < middle:
        if right < end and _comes_before(load(order[right]), load(spare[left])):
            order[to] = order[right]
            right += 1
        else:
            order[to] = spare[left]
            left += 1
        to += 1


def ascending(items: Items) -> Items:
    mark = m.stack
    for item in items:
        push(item)
        push(item)
    return in_order(mark)


def by_move(moves: Items) -> Items:
    """Nothing else holds the tuple yet, and it is almost in order."""
    for index in range(1, len(moves)):
        move, at = moves[index], index
        while at and moves[at - 1][0] > move[0]:
            moves[at] = moves[at - 1]
            at -= 1
        moves[at] = move
    return moves
