"""What a seat keeps on disk, so that a process that is started again can go on. docs/protocol.md has the format."""

import hashlib
import os
import secrets
import tempfile
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from referee_client.connection import log
from referee_client.errors import BadProof

_SIZE = 32


class SeatFile:
    """The seat's entropy, and a hash of the terms on which it is revealed. Given `entropy`, it keeps no file."""

    def __init__(self, token: str, entropy: bytes | None = None) -> None:
        self._path = None if entropy else _path_of(token)
        kept = self._read()
        self.entropy = entropy or kept[:_SIZE] or secrets.token_bytes(_SIZE)
        self._terms = kept[_SIZE:]
        if not kept:
            self._write()

    def hold_to(self, commitment: str, hashes: Sequence[bytes]) -> None:
        """Call it before revealing. A server that knows the entropy and could change these would choose the deal."""
        terms = hashlib.sha256(",".join([commitment, *(digest.hex() for digest in hashes)]).encode()).digest()
        if not self._terms:
            self._terms = terms
            self._write()
        elif terms != self._terms:
            raise BadProof("the commitment or the entropy hashes have changed since this seat first saw them")

    def remove(self) -> None:
        if self._path is not None:
            with suppress(OSError):
                self._path.unlink()

    def _read(self) -> bytes:
        with suppress(OSError):
            if self._path is not None and len(kept := self._path.read_bytes()) in (_SIZE, 2 * _SIZE):
                return kept
        return b""

    def _write(self) -> None:
        if self._path is None:
            return
        try:
            self._path.parent.mkdir(0o700, parents=True, exist_ok=True)
            with tempfile.NamedTemporaryFile(dir=self._path.parent, delete=False) as file:
                file.write(self.entropy + self._terms)
                file.flush()
                os.fsync(file.fileno())
            os.replace(file.name, self._path)
        except OSError as error:
            # Entropy that is about to be revealed must not be left behind without its terms.
            self.remove()
            log.warning("a restart before the deal would lose this seat: %s: %s", self._path.parent, error.strerror)
            self._path = None


def _path_of(token: str) -> Path | None:
    try:
        state = os.environ.get("XDG_STATE_HOME") or Path.home() / ".local/state"
    except RuntimeError:
        return None
    return Path(state, "referee", "seats-1", hashlib.sha256(token.encode()).hexdigest())
