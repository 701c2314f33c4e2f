"""Worlds by number, and as bytes. One world at a time has its table in place, and the others wait in the heap."""

from referee.compiler.wasm.kernel.machine import (
    ARMED,
    BLOCK,
    DIRTY,
    KEY,
    POINTER,
    STACK_BYTES,
    WORDS,
    Items,
    Word,
    beyond,
    game,
    load,
    m,
    store,
    table,
)
from referee.compiler.wasm.kernel.memory import collect_if_crowded, copy_items, is_tuple, new, now, table_items
from referee.compiler.wasm.kernel.values import join


def enter(world: int) -> None:
    """A call that trapped has left its marks, which are cleared here."""
    m.stack, m.leaving = STACK_BYTES, 0
    if world != m.current:
        if world < 0 or world >= len(m.worlds) or m.worlds[world] is None:
            beyond()
        leave()
        copy_items(table_items(), 0, m.worlds[world], 0, game.SIZE)
        m.current = world
    collect_if_crowded()


def leave() -> None:
    if m.current is not None:
        copy_items(m.worlds[m.current], 0, table_items(), 0, game.SIZE)
        m.current = None


def adopt(words: Items) -> int:
    """A number for a table that nothing else holds."""
    while m.vacant < len(m.worlds) and m.worlds[m.vacant] is not None:
        m.vacant += 1
    if m.vacant == len(m.worlds):
        more = new(m.vacant + 8)
        for index in range(len(more)):
            more[index] = None
        m.worlds = join(m.worlds, more)
    m.worlds[m.vacant] = words
    return m.vacant


def discard(world: int) -> None:
    if 0 <= world < len(m.worlds):
        m.worlds[world], m.vacant = None, min(m.vacant, world)
        if world == m.current:
            m.current = None


def read(words: Items) -> Items:
    """The table in a tuple that holds a world's bytes: the empty tuple, the stamp, and tuples that point at others."""
    if len(words) < game.SIZE + 3 or words[0] or words[1] != game.STAMP or words[2] != game.SIZE:
        return None
    for index in range(len(words)):
        if is_tuple(words[index]):
            words[index] += words + 8 - POINTER
    return words + 24


def written() -> Items:
    """The same bytes for the same world, whatever was kept to save work."""
    copy, words = now(), new(2)
    copy[DIRTY], copy[ARMED], copy[BLOCK] = game.INITIAL[DIRTY], game.INITIAL[DIRTY], game.INITIAL[BLOCK]
    copy_items(copy, WORDS, game.INITIAL, WORDS, KEY - WORDS)
    words[0], words[1] = 0, game.STAMP
    _flattened(copy, words + 8)
    store(words, (m.top - words - 8) >> 3)
    return words


def _flattened(value: Word, base: Word) -> Word:
    if not is_tuple(value):
        return value
    if not len(value):
        return POINTER
    copy = new(len(value))
    for index in range(len(value)):
        copy[index] = _flattened(value[index], base)
    return copy - base + POINTER


def set_key(words: Items) -> None:
    """From 32 bytes."""
    for index in range(8):
        four = load(words + 4 * index)
        table[KEY + index] = (four & 255) << 24 | (four >> 8 & 255) << 16 | (four >> 16 & 255) << 8 | four >> 24 & 255
    table[BLOCK] = -1
