"""Fair chance: the commitment to the server's secret, and the key that it makes with the seats' entropy."""

from collections.abc import Iterable
from hashlib import sha256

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
