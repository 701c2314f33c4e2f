import random

import rfc8785

from referee.replay.canonical import canonical
from referee.replay.reading import parse_object

# Both sides of the place where UTF-16 order and code point order part, and everything that is escaped.
ALPHABET = [*map(chr, range(0x21)), *'"\\/aZ9é\x7f\x80\u2028騎\ud7ff\ue000\uffff\U00010000😀\U0010ffff']


def random_value(rng, depth):
    def text():
        return "".join(rng.choices(ALPHABET, k=rng.randrange(4)))

    if depth and rng.random() < 0.5:
        return {text(): random_value(rng, depth - 1) for _ in range(rng.randrange(8))}
    if depth and rng.random() < 0.5:
        return [random_value(rng, depth - 1) for _ in range(rng.randrange(4))]
    return rng.choice([None, True, False, 0, 10**15, 2**53 - 1, 1 - 2**53, rng.randrange(-99, 99), text(), text()])


def test_canonical_json_is_that_of_rfc_8785_and_reads_back():
    rng = random.Random(8785)
    for _ in range(1500):
        value = {"v": random_value(rng, 3)}
        assert canonical(value) == rfc8785.dumps(value)
        assert parse_object(canonical(value)) == value


def test_keys_sort_by_utf16_unit_and_not_by_code_point():
    assert canonical({"\uffff": 1, "😀": 2}).decode() == '{"😀":2,"\uffff":1}'
