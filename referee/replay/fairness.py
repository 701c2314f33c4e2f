"""Fair chance: the commitment to the server's secret, and the key that it makes with the seats' entropy."""

import struct
from collections.abc import Iterable, Iterator
from hashlib import sha256
from itertools import count

from referee.runtime.chance import seed_key

ENTROPY_BYTES = 32


def commitment_to(secret: bytes, seed: int | None) -> str:
    # A fixed seed is hashed with the secret, or a seat could find a small seed by trying them all.
    return sha256(b"referee commitment v1:" + secret + (b"" if seed is None else b"%d" % seed)).hexdigest()


def chance_key(secret: bytes, seed: int | None, entropies: Iterable[bytes | None]) -> bytes:
    """The generator's key. `entropies` is in seat order, with None for a seat that takes no part."""
    if seed is not None:
        return seed_key(seed)
    return sha256(b"referee key v1:" + secret + b"".join(filter(None, entropies))).digest()


def chance_values(key: bytes, ranges: Iterable[int]) -> Iterator[int]:
    """The generator's value below each n. It follows the format page, apart from the engine whose work it checks."""
    words = (word for block in count() for word in struct.unpack(">8I", sha256(key + block.to_bytes(8)).digest()))
    for n in ranges:
        word = next(words)
        while word >= 2**32 - 2**32 % n:
            word = next(words)
        yield word % n
