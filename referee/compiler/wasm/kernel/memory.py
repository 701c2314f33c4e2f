"""The heap. Making a tuple only moves a pointer. Between two decisions, what is still in use is copied together."""

from referee.compiler.wasm.kernel.machine import (
    HEAP_BYTES,
    PAGE,
    POINTER,
    SLACK,
    STACK_BYTES,
    Items,
    Word,
    beyond,
    copy_bytes,
    game,
    grow_memory,
    inline,
    load,
    m,
    store,
    table,
)

# The heap is collected when it has grown by this much, or by its own size. So little stays in the processor's cache.
_NURSERY = 256 << 10
# Calling the host to copy memory pays from this many words.
_LONG = 24
_TABLE = POINTER + STACK_BYTES


def is_tuple(value: Word) -> bool:
    return bool(value >= POINTER)


@inline
def new(count: int) -> Items:
    """A tuple whose items are still to be set."""
    made = m.top
    top = made + 8 + 8 * count
    if top > m.end:
        _extend_heap(top)
    m.top = top
    store(made, count)
    return made


def pinned(count: int, earlier: Items) -> Items:
    """A tuple that is never moved, and whose items are never taken for pointers.

    It is the first in the heap, or takes the place of an `earlier` one. Then all that was made since is gone.
    """
    if earlier is not None:
        copy_items(table_items(), 0, game.INITIAL, 0, game.SIZE)
        m.top = m.heap = earlier
        m.worlds, m.current, m.vacant = (), None, 0
    made = new(count)
    m.heap = m.crowded = m.top
    return made


def _extend_heap(top: Word) -> None:
    if top - m.heap > HEAP_BYTES:
        beyond()
    _make_room(top)


def _make_room(end: Word) -> None:
    size = grow_memory(0) * PAGE - SLACK
    if end > POINTER + size:
        pages = (end - POINTER - size) // PAGE + 16
        if grow_memory(pages) < 0:
            beyond()
        size += pages * PAGE
    m.end = min(POINTER + size, m.heap + HEAP_BYTES)


def copy_items(to: Items, at: int, source: Items, start: int, count: int) -> None:
    if count >= _LONG:
        copy_bytes(to + 8 + 8 * at, source + 8 + 8 * start, 8 * count)
        return
    for index in range(count):
        to[at + index] = source[start + index]


@inline
def fill(to: Items, at: int, source: Items, start: int, count: int) -> None:
    """`copy_items`, into the newest tuple. It spoils some items after those, and so has fewer branches."""
    to, source = to + 8 * at, source + 8 * start
    end = to + 8 * count
    while True:
        to[0], to[1], to[2], to[3] = source[0], source[1], source[2], source[3]
        to, source = to + 32, source + 32
        if to >= end:
            break


def collected(mark: int) -> Items:
    """What was pushed since the stack was at `mark`, as a tuple. It leaves the stack."""
    count = (mark - m.stack) >> 3
    items = new(count)
    for index in range(count):
        items[index] = load(mark - 8 - 8 * index)
    m.stack = mark
    return items


def table_items() -> Items:
    """The table as if it were a tuple, though it has no length."""
    return _TABLE - 8


def now() -> Items:
    copy = new(game.SIZE)
    copy_items(copy, 0, table_items(), 0, game.SIZE)
    return copy


def exchange(moment: Items) -> None:
    """Swap the table with an earlier one, if there is one."""
    if moment is not None:
        for index in range(game.SIZE):
            word = table[index]
            table[index] = moment[index]
            moment[index] = word


@inline
def collect_if_crowded() -> None:
    if m.top >= m.crowded:
        _collect()


def _collect() -> None:
    """Cheney's algorithm. The copies are made above the heap with the addresses that they will have, and then moved."""
    above = m.top
    if 2 * (above - m.heap) > m.end - m.heap:
        _make_room(above + (above - m.heap))
    m.worlds = _copied(m.worlds, above)
    for index in range(game.SIZE):
        if table[index] >= m.heap:
            table[index] = _copied(table[index], above)
    scanned = above
    while scanned < m.top:
        # A length is no pointer, so it needs no care of its own.
        if load(scanned) >= m.heap:
            store(scanned, _copied(load(scanned), above))
        scanned += 8
    live = m.top - above
    copy_bytes(m.heap, above, live)
    m.top = m.heap + live
    m.crowded = m.top + max(live, _NURSERY)


def _copied(old: Items, above: Word) -> Items:
    if old < m.heap:
        return old
    if not is_tuple(load(old)):
        count = len(old)
        copy_items(m.top, -1, old, -1, count + 1)
        store(old, m.heap + (m.top - above))
        m.top += 8 + 8 * count
    return load(old)
