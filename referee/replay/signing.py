"""The server's Ed25519 key, and what it signs: a commitment, a finished log, a receipt and a ledger's entry."""

import contextlib
import hmac
import os
import re
import secrets
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import orjson
from cryptography.exceptions import InvalidSignature, UnsupportedAlgorithm
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey

from referee.errors import UsageError
from referee.replay.canonical import canonical
from referee.replay.fairness import commitment_to
from referee.replay.reading import as_utf8
from referee.replay.records import LogError, chained
from referee.saving import create_secret, ignores_permissions

# Each kind of message has its own prefix, so that no signature can pass for one of another kind.
COMMITMENT_PREFIX = b"referee commit v1:"
SEAL_PREFIX = b"referee log v1:"
RECEIPT_PREFIX = b"referee receipt v1:"
ENTRY_PREFIX = b"referee ledger v1:"

_KEY_FILE_BYTES = 4096
_PEM_KEY = re.compile(b"-----BEGIN PRIVATE KEY-----[^-]*-----END PRIVATE KEY-----")
_HEX_KEY = re.compile("[0-9a-fA-F]{64}")


@dataclass(frozen=True)
class Commitment:
    """The server's signed promise, made before any seat sends entropy. All of it is public."""

    match: str
    rules_hash: str
    commitment: str
    fixed_seed: bool
    key: str = ""
    signature: str = ""

    @property
    def statement(self) -> str:
        """What is signed, after the prefix."""
        names = ("commitment", "fixed_seed", "match", "rules_hash")
        return canonical({name: getattr(self, name) for name in names}).decode()


class Signer:
    def __init__(self, seed: bytes) -> None:
        self._seed = seed
        self._key = Ed25519PrivateKey.from_private_bytes(seed)
        self.public_key = self._key.public_key().public_bytes_raw().hex()

    @classmethod
    def generate(cls) -> Self:
        return cls(secrets.token_bytes(32))

    @classmethod
    def from_file(cls, path: str | os.PathLike[str]) -> Self:
        """Read a PEM key file, which is first made if there is none."""
        return cls.all_from_file(path)[0]

    @classmethod
    def all_from_file(cls, path: str | os.PathLike[str]) -> list[Self]:
        """The file's keys. The first is the one in use, and any others are those that it has replaced."""
        file = Path(path)
        try:
            if not file.exists():
                create_secret(file, cls.generate().pem())
            with file.open("rb") as stream:
                mode = os.fstat(stream.fileno()).st_mode
                data = stream.read(_KEY_FILE_BYTES)
        except OSError as error:
            raise UsageError(f"{file}: cannot use the key file: {error.strerror}") from None
        if os.name == "posix" and mode & 0o027 and not ignores_permissions(file):
            raise UsageError(f"{file}: other users can read or change this key file. Run: chmod 600 {file}")
        signers = []
        for block in _PEM_KEY.findall(data) or [data]:
            try:
                key = serialization.load_pem_private_key(block, password=None)
            except (ValueError, TypeError, UnsupportedAlgorithm):
                key = None
            if not isinstance(key, Ed25519PrivateKey):
                raise UsageError(f"{file}: this is not an Ed25519 private key in PEM form without a password")
            signers.append(cls(key.private_bytes_raw()))
        return signers

    def pem(self) -> bytes:
        return self._key.private_bytes(
            serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
        )

    def derive(self, label: str) -> bytes:
        """32 bytes that only a holder of this key can work out."""
        return hmac.digest(self._seed, b"referee derive v1:" + label.encode(), "sha256")

    def commit(self, match: str, rules_hash: str, secret: bytes, seed: int | None = None) -> Commitment:
        unsigned = Commitment(match, rules_hash, commitment_to(secret, seed), seed is not None, self.public_key)
        return replace(unsigned, signature=self._key.sign(COMMITMENT_PREFIX + unsigned.statement.encode()).hex())

    def seal(self, last_line: str) -> str:
        """The line that ends a finished log. `last_line` is its result record."""
        digest: str = orjson.loads(last_line)["hash"]
        record = {"type": "seal", "signature": self._key.sign(SEAL_PREFIX + digest.encode()).hex()}
        return chained(bytes.fromhex(digest), record)[1].decode()

    def receipt(self, body: str) -> str:
        """The signature for what `Match.receipt` gave."""
        return self._key.sign(RECEIPT_PREFIX + body.encode()).hex()

    def entry(self, body: str) -> str:
        """The signature for an entry of a ledger."""
        return self._key.sign(ENTRY_PREFIX + body.encode()).hex()


def verifies(key: str, signature: str, message: bytes) -> bool:
    try:
        Ed25519PublicKey.from_public_bytes(bytes.fromhex(key)).verify(bytes.fromhex(signature), message)
    except (InvalidSignature, ValueError):
        return False
    return True


def public_key_from(given: str) -> str:
    """A public key in hexadecimal, from those digits or from a file that holds them or a key in PEM form."""
    if _HEX_KEY.fullmatch(given.strip()):
        return given.strip().lower()
    try:
        with open(given, "rb") as stream:
            data = as_utf8(stream.read(_KEY_FILE_BYTES)).strip()
    except (OSError, LogError):
        raise UsageError(f"the key {given} is neither 64 hexadecimal digits nor a file that can be read") from None
    if _HEX_KEY.fullmatch(text := data.decode(errors="replace")):
        return text.lower()
    with contextlib.suppress(ValueError, TypeError, UnsupportedAlgorithm):
        if b"PRIVATE KEY" in data:
            key = serialization.load_pem_private_key(data, password=None).public_key()
        else:
            key = serialization.load_pem_public_key(data)
        if isinstance(key, Ed25519PublicKey):
            return key.public_bytes_raw().hex()
    raise UsageError(f"{given} holds neither 64 hexadecimal digits nor an Ed25519 key in PEM form")
