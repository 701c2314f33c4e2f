"""The generator of runtime/chance.py, and for random play the Mersenne Twister exactly as Python's `Random` has it."""

from referee import limits
from referee.compiler.wasm.kernel.machine import (
    BLOCK,
    HELD,
    LOW_HALF,
    USED,
    WORDS,
    Items,
    Word,
    fail,
    game,
    hash_block,
    inline,
    m,
    scaled,
    table,
)

_WORD = 1 << 32
_SAFE = _WORD - limits.DIE_SIDES
STATE_WORDS = 624
_OFFSET = 397


def below(n: int) -> int:
    while True:
        used = table[USED]
        table[USED] = used + 1
        if table[BLOCK] != used >> 3:
            table[BLOCK] = used >> 3
            hash_block(used >> 3)
        word: int = table[WORDS + (used & 7)]
        if word < _SAFE or word < _WORD - _WORD % n:
            return word % n


def sure_roll(sides: int) -> int:
    return below(sides) + 1


def roll(sides: int) -> int:
    if sides < 1 or sides > limits.DIE_SIDES:
        fail()
    return below(sides) + 1


def random(items: Items) -> Word:
    if not len(items):
        return None
    table[HELD] = None
    return items[below(len(items))]


def seed_policy(seed: int) -> None:
    """`Random(seed)`, for a seed of 64 bits without a sign."""
    high = (seed >> 32) & LOW_HALF
    seed_twister((seed & LOW_HALF, high) if high else (seed & LOW_HALF,))


def seed_twister(key: Items) -> None:
    """`key` is the seed in parts of 32 bits, the lowest first."""
    state, part = game.TWISTER, 0
    state[0] = 19650218
    for index in range(1, STATE_WORDS):
        state[index] = (1812433253 * (state[index - 1] ^ (state[index - 1] >> 30)) + index) & LOW_HALF
    at = 1
    for turn in range(2 * STATE_WORDS - 1):
        mixed = state[at - 1] ^ (state[at - 1] >> 30)
        if turn >= STATE_WORDS:
            state[at] = ((state[at] ^ (mixed * 1566083941)) - at) & LOW_HALF
        else:
            state[at] = ((state[at] ^ (mixed * 1664525)) + key[part] + part) & LOW_HALF
            part = part + 1 if part + 1 < len(key) else 0
        at += 1
        if at == STATE_WORDS:
            state[0], at = state[STATE_WORDS - 1], 1
    state[0] = 1 << 31
    m.twisted = STATE_WORDS


def _twist() -> None:
    state = game.TWISTER
    for index in range(STATE_WORDS):
        following, far = index + 1, index + _OFFSET
        bits = (state[index] & (1 << 31)) | (state[following if following < STATE_WORDS else 0] & (LOW_HALF >> 1))
        state[index] = state[far if far < STATE_WORDS else far - STATE_WORDS] ^ (bits >> 1) ^ (-(bits & 1) & 0x9908B0DF)
    m.twisted = 0


@inline
def _twisted_word() -> int:
    if m.twisted >= STATE_WORDS:
        _twist()
    word: int = game.TWISTER[m.twisted]
    m.twisted += 1
    word ^= word >> 11
    word ^= (word << 7) & 0x9D2C5680
    word ^= (word << 15) & 0xEFC60000
    return word ^ (word >> 18)


def any_of(count: int) -> int:
    """`floor(random() * count)`."""
    high = _twisted_word() >> 5
    return scaled((high << 26) + (_twisted_word() >> 6), count)
