"""The heads and receipts that an entrant keeps, in the form that `referee audit --kept` reads."""

import hashlib
import json
import os
import re
import threading
from contextlib import suppress
from pathlib import Path
from typing import Any

from referee_client.errors import BadProof, BadSettings
from referee_client.proof import signed_entry


class Kept:
    """One event's file, which only grows. Everything is kept before it is checked, since a false one is evidence too.

    Threads may share it, and so may processes.
    """

    def __init__(self, folder: str | os.PathLike[str], event: str, server_key: str | None = None) -> None:
        if not re.fullmatch("[0-9a-f]{24}", event):
            raise BadProof(f"the event's id is not 24 hexadecimal digits: {event[:50]!r}")
        self.path = Path(folder, f"{event}.jsonl")
        self._event = event
        self._server_key = server_key
        self._lock = threading.Lock()
        self._lines: set[bytes] = set()
        # The signature of each head by its number, and each match and seat that has a final receipt.
        self._signatures: dict[int, str] = {}
        self._finished: set[tuple[str, int]] = set()
        # This also ends a line that a crash left torn.
        self._append(b"\n")
        with self.path.open("rb") as file:
            for line in file:
                self._note(line.strip())

    def has_final_receipt(self, match: str, seat: int) -> bool:
        return (match, seat) in self._finished

    def add(self, text: str) -> bool:
        """Keep a head or a receipt. False if it was there already."""
        line = re.sub("[\r\n]", " ", text.strip()).encode()
        with self._lock:
            if not line or _digest(line) in self._lines:
                return False
            self._append(line + b"\n")
            self._note(line)
            return True

    def add_head(self, text: str, **expected: Any) -> bool:
        """Keep a head, and raise BadProof unless it is signed and has the `expected` fields. False if it is not new."""
        is_new = self.add(text)
        entry, signature = signed_entry(text, self._server_key)
        for name, value in (expected | {"event": self._event}).items():
            if entry.get(name) != value:
                raise BadProof(f"a head has {entry.get(name)!r:.200} for `{name}`, and this entrant has {value!r:.200}")
        if type(number := entry.get("number")) is not int:
            raise BadProof("a head has no number")
        if self._signatures.get(number, signature) != signature:
            raise BadProof(f"the server has signed two different lines {number} of the ledger. Both are in {self.path}")
        return is_new

    def _append(self, data: bytes) -> None:
        try:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            with self.path.open("ab") as file:
                file.write(data)
                file.flush()
                os.fsync(file.fileno())
        except OSError as error:
            raise BadSettings(f"cannot keep heads and receipts in {self.path}: {error.strerror}") from None

    def _note(self, line: bytes) -> None:
        self._lines.add(_digest(line))
        with suppress(ValueError, KeyError, TypeError, RecursionError):
            document = json.loads(line)
            if "entry" in document:
                self._signatures.setdefault(document["entry"]["number"], document["signature"])
            elif (receipt := document["receipt"])["final"]:
                self._finished.add((receipt["match"], receipt["seat"]))


def _digest(line: bytes) -> bytes:
    return hashlib.sha256(line).digest()
