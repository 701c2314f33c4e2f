"""The entries of ledger format 1, and the signed line that holds each."""

from dataclasses import dataclass
from hashlib import sha256
from typing import Self

from referee.replay.canonical import canonical
from referee.replay.reading import parse_object
from referee.replay.records import (
    COUNT,
    FLAG,
    HASH,
    NUMBER,
    OBJECT,
    OPTIONS,
    SIGNATURE,
    TEXT,
    LogError,
    Record,
    Shape,
    brief,
    check_fields,
    list_of,
    one_of,
)
from referee.replay.signing import ENTRY_PREFIX, Signer, verifies

FORMAT = 1
FORMS = ("round_robin", "swiss", "ladder")
RANKINGS = ("points", "rating", "rating_floor")
LEAVE_CAUSES = ("withdrew", "removed", "absent")

_SEATS = list_of(COUNT)
_COMMON = {"type": TEXT, "event": TEXT, "number": COUNT, "previous": HASH, "key": HASH, "time": TEXT}
FIELDS: dict[str, dict[str, Shape]] = {
    "terms": {
        "format": COUNT,
        "name": TEXT,
        "game": TEXT,
        "rules_hash": HASH,
        "options": OPTIONS,
        "seats": COUNT,
        "teams": list_of(_SEATS),
        "form": one_of(FORMS),
        "rounds": COUNT,
        "table_size": COUNT,
        "ranking": one_of(RANKINGS),
        "time_control": OBJECT,
        "max_illegal_moves": COUNT,
        "no_show_limit": COUNT,
        "fixed_seed": FLAG,
        "local": FLAG,
        "settings": OBJECT,
    },
    "join": {"name": TEXT, "built_in": TEXT},
    "leave": {"name": TEXT, "cause": one_of(LEAVE_CAUSES)},
    "round": {"round": COUNT, "byes": list_of(TEXT)},
    "pairing": {"match": TEXT, "seats": list_of(TEXT), "replaces": TEXT},
    "result": {
        "match": TEXT,
        "log": HASH,
        "winners": _SEATS,
        "reason": TEXT,
        "payoffs": list_of(NUMBER),
        "decisions": COUNT,
        "forfeits": _SEATS,
        "no_shows": _SEATS,
    },
    "key": {"next_key": HASH},
    "rounds": {"rounds": COUNT},
    "end": {},
}
_CHECKED = {kind: _COMMON | fields for kind, fields in FIELDS.items()}
_OPTIONAL = frozenset({"built_in", "replaces"})


class LedgerError(LogError):
    """An entry is damaged or false, or may not come where it does."""


@dataclass(frozen=True)
class Head:
    """A line of a ledger. Its signature covers the hash of the entry before, and so the whole ledger up to here.

    `body` is the entry as canonical JSON.
    """

    entry: Record
    body: str
    signature: str

    @classmethod
    def signed(cls, entry: Record, signer: Signer) -> Self:
        _check(entry)
        body = canonical(entry).decode()
        return cls(entry, body, signer.entry(body))

    @classmethod
    def parse(cls, line: bytes | str) -> Self:
        try:
            return cls.of(parse_object(line.encode() if isinstance(line, str) else line))
        except LogError as error:
            raise LedgerError(error.message) from None

    @classmethod
    def of(cls, found: Record) -> Self:
        """From a line that has been parsed as JSON."""
        try:
            check_fields(found, {"entry": OBJECT, "signature": SIGNATURE}, "the line")
        except LogError as error:
            raise LedgerError(error.message) from None
        _check(found["entry"])
        return cls(found["entry"], canonical(found["entry"]).decode(), found["signature"])

    @property
    def line(self) -> str:
        return f'{{"entry":{self.body},"signature":"{self.signature}"}}'

    @property
    def type(self) -> str:
        return str(self.entry["type"])

    @property
    def number(self) -> int:
        return int(self.entry["number"])

    @property
    def hash(self) -> str:
        return sha256(self.body.encode()).hexdigest()

    @property
    def is_signed(self) -> bool:
        """Whether the signature is good, and by the key that the entry names."""
        return verifies(self.entry["key"], self.signature, ENTRY_PREFIX + self.body.encode())


def _check(entry: Record) -> None:
    kind = entry.get("type")
    if type(kind) is not str or kind not in FIELDS:
        raise LedgerError(f"this is not an entry of a ledger: its `type` is {brief(kind)}")
    if kind == "terms" and type(entry.get("format")) is int and entry["format"] != FORMAT:
        raise LedgerError(f"the ledger has format {entry['format']}, and this version of Referee reads {FORMAT}")
    try:
        check_fields(entry, _CHECKED[kind], f"the {kind} entry", _OPTIONAL)
    except LogError as error:
        raise LedgerError(error.message) from None
