"""The heads and receipts that entrants have kept, and how they can contradict a ledger."""

import os
from collections.abc import Container, Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

from referee.errors import UsageError
from referee.ledger.entries import Head
from referee.ledger.history import History
from referee.ledger.reading import lines_of
from referee.replay.reading import as_utf8, parse_object
from referee.replay.receipts import Receipt
from referee.replay.records import LINE_BYTES, LogError, brief

_ENDINGS = ".json", ".jsonl", ".ndjson"


@dataclass
class Kept:
    """What one file or folder holds. `heads` are by the place where each was found.

    `passed_over` counts the lines that are neither, such as one that a crash has cut short.
    """

    path: str
    heads: dict[str, Head] = field(default_factory=dict)
    receipts: list[Receipt] = field(default_factory=list)
    passed_over: int = 0
    # The files that had any.
    files: set[Path] = field(default_factory=set)

    @classmethod
    def read(cls, path: str, leave_out: Container[Path] = ()) -> Self:
        """A file has one on each line, or one in all. A folder is searched at any depth.

        `leave_out` has the resolved paths of the ledgers that are being judged, which are no witnesses to themselves.
        """
        kept, seen = cls(path), set[bytes]()
        for file in _files(Path(path)):
            if file.resolve() not in leave_out:
                kept._read_file(file, seen)
        if not kept.files:
            raise UsageError(f"{path} holds no head or receipt that an entrant kept")
        return kept

    def heads_of(self, history: History) -> dict[str, Head]:
        """Those that name the event, or one of its matches."""
        event, matches = history.ledger.event, history.pairings
        heads = sorted(self.heads.items(), key=lambda found: found[1].number)
        return {
            place: head for place, head in heads if head.entry["event"] == event or head.entry.get("match") in matches
        }

    def bears_on(self, history: History) -> bool:
        return any(receipt.body["match"] in history.pairings for receipt in self.receipts) or bool(
            self.heads_of(history)
        )

    def _read_file(self, file: Path, seen: set[bytes]) -> None:
        others, has_any = 0, False
        for place, text in _pieces(file):
            try:
                if text not in seen:
                    self._add(place, text)
                    seen.add(text)
                has_any = True
            except (LogError, UsageError):
                others += 1
        if has_any:
            self.files.add(file.resolve())
            self.passed_over += others

    def _add(self, place: str, text: bytes) -> None:
        if "entry" in (found := parse_object(text)):
            self.heads[place] = Head.of(found)
        else:
            self.receipts.append(Receipt.parse(text, place))


def contradiction(head: Head, history: History) -> str | None:
    """What a kept head shows to be wrong."""
    ledger, ours = history.ledger, history.entries[head.number]
    if not head.is_signed:
        return "its signature is false, so it shows nothing about the ledger"
    if ours is not None and ours.body == head.body:
        return None
    if head.entry["event"] != ledger.event:
        return f"it puts the match {brief(head.entry['match'])} in another event, {brief(head.entry['event'])}"
    signer = "" if head.entry["key"] in ledger.keys else f". Its key, {head.entry['key']}, is not the ledger's"
    if ours is None:
        return f"it is entry {head.number:,}, and the ledger is cut short or was exported before that{signer}"
    told = f"the entrant was told of {_in_words(head)}, and the ledger has {_in_words(ours)}"
    if _in_words(head) == _in_words(ours):
        told = "the entrant was told of another ledger, which differs here or earlier"
    return f"at entry {head.number:,} {told}{signer}"


def _in_words(head: Head) -> str:
    entry = head.entry
    if head.type == "pairing":
        return f"the match {brief(entry['match'])} of {brief(entry['seats'])}"
    if head.type == "result":
        return f"the payoffs {brief(entry['payoffs'])} in the match {brief(entry['match'])}"
    return f"an entry `{head.type}`" + (f" for {brief(entry['name'])}" if "name" in entry else "")


def _files(path: Path) -> Iterator[Path]:
    if not path.is_dir():
        yield path
    for folder, folders, names in os.walk(path):
        folders.sort()
        files = (Path(folder, name) for name in sorted(names) if name.lower().endswith(_ENDINGS))
        yield from (file for file in files if file.is_file() and not file.name.startswith("._"))


def _pieces(file: Path) -> Iterable[tuple[str, bytes]]:
    try:
        if file.is_file() and file.stat().st_size <= LINE_BYTES and parse_object(whole := as_utf8(file.read_bytes())):
            return [(str(file), whole)]
    except (LogError, OSError):
        pass
    return ((f"{file}:{number}", line) for number, line in lines_of(file))
