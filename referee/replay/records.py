"""The records of log format 1: their fields, their order and their limits."""

import re
from collections.abc import Callable, Mapping
from typing import Any

import orjson

from referee.errors import RefereeError
from referee.replay.canonical import link

FORMAT_VERSION = 1

# A match aborts before its log would pass these, so whatever is written can be read.
LOG_BYTES = 64 * 2**20
LINE_BYTES = 8 * 2**20
LOG_LINES = 1_000_000
LINE_CONTAINERS = 200_000
NESTING = 32
REFUSALS_PER_SEAT = 20
NOTE_LENGTH = 200
# All the notes on one seat's moves, as they are written.
NOTE_BYTES_PER_SEAT = 256 * 2**10

FORFEIT_CAUSES = ("resignation", "timeout", "forfeit")
ABORT_CAUSES = ("organiser", "abandoned", "guard", "log_limit")

Record = dict[str, Any]


class LogError(RefereeError):
    """A log is damaged or false. `line` counts from 1; `rule` names the requirement that a move broke."""

    def __init__(self, message: str, line: int | None = None, rule: str | None = None) -> None:
        super().__init__(message, line, rule)
        self.message = message
        self.line = line
        self.rule = rule

    def __str__(self) -> str:
        return self.message if self.line is None else f"line {self.line}: {self.message}"


def chained(previous: bytes, record: Record) -> tuple[bytes, bytes]:
    """A record's hash, and its line. The line keeps the order that reads best: only the hash is canonical."""
    digest = link(previous, record)
    return digest, b'%b,"hash":"%b"}' % (orjson.dumps(record)[:-1], digest.hex().encode())


def clipped(text: str) -> str:
    """Text from outside, made fit for a record."""
    return text[:NOTE_LENGTH].encode(errors="replace").decode()


def brief(value: Any) -> str:
    """A value from a log, short enough for a message."""
    text = orjson.dumps(value).decode()
    return text if len(text) <= 120 else text[:117] + "..."


# What a field must be: in words, and as a test. `type(...) is` keeps true from passing for 1.
Shape = tuple[str, Callable[[Any], object]]


def _hex(digits: int) -> Shape:
    pattern = re.compile(f"[0-9a-f]{{{digits}}}")
    return f"{digits} lower-case hexadecimal digits", lambda value: type(value) is str and pattern.fullmatch(value)


def one_of(words: tuple[str, ...]) -> Shape:
    return f"one of {', '.join(words)}", lambda value: value in words


def list_of(shape: Shape) -> Shape:
    return f"a list, each item {shape[0]}", lambda value: type(value) is list and all(map(shape[1], value))


def _or_null(shape: Shape) -> Shape:
    return f"{shape[0]}, or null", lambda value: value is None or shape[1](value)


def _is_chance(event: Any) -> bool:
    return (
        type(event) is dict
        and len(event) == 4
        and type(event.get("kind")) is str
        and type(event.get("outcome")) in (int, str)
        and type(event.get("n")) is int
        and type(event.get("value")) is int
        and 0 <= event["value"] < event["n"] <= 2**32
    )


def _is_fault(fault: Any) -> bool:
    return type(fault) is dict and {key: type(value) for key, value in fault.items()} == _FAULT_FIELDS


_FAULT_FIELDS = {"file": str, "line": int, "message": str}
_DECIMAL = re.compile("0|-?[1-9][0-9]{0,199}")
TEXT: Shape = "text", lambda value: type(value) is str
NUMBER: Shape = "a whole number", lambda value: type(value) is int
COUNT: Shape = "a whole number from 0", lambda value: type(value) is int and value >= 0
FLAG: Shape = "true or false", lambda value: type(value) is bool
OBJECT: Shape = "an object", lambda value: type(value) is dict
HASH = _hex(64)
SIGNATURE = _hex(128)
_SEED: Shape = "a whole number in quotes", lambda value: type(value) is str and _DECIMAL.fullmatch(value)
_FAULT: Shape = "an object of file, line and message", _is_fault
_CHANCE = list_of(("an object of kind, n, value (from 0, below n) and outcome", _is_chance))
OPTIONS: Shape = (
    "an object of numbers, flags and text",
    lambda value: type(value) is dict and all(type(item) in (int, bool, str) for item in value.values()),
)
_NOTE: Shape = (
    f"text of 1 to {NOTE_LENGTH} characters",
    lambda value: type(value) is str and 0 < len(value) <= NOTE_LENGTH,
)
_MOVE = {"seat": COUNT, "move": TEXT, "args": OBJECT, "chance": _CHANCE, "time": TEXT}

_FIELDS: dict[str, dict[str, Shape]] = {
    "header": {
        "format": COUNT,
        "language": COUNT,
        "match": TEXT,
        "game": TEXT,
        "seats": COUNT,
        "options": OPTIONS,
        "settings": OBJECT,
        "rules_hash": HASH,
        "fixed_seed": FLAG,
        "commitment": HASH,
        "key": HASH,
        "signature": SIGNATURE,
        "time": TEXT,
    },
    "rules": {"name": TEXT, "text": TEXT},
    "join": {"seat": COUNT, "name": TEXT, "entropy_hash": HASH, "time": TEXT},
    "reveal": {"seat": COUNT, "entropy": HASH, "time": TEXT},
    "start": {"chance": _CHANCE, "time": TEXT},
    "move": {**_MOVE, "note": _NOTE},
    "timeout": _MOVE,
    "refusal": {"seat": COUNT, "attempt": TEXT, "code": TEXT, "requirement": TEXT, "message": TEXT, "time": TEXT},
    "forfeit": {"seats": list_of(COUNT), "cause": one_of(FORFEIT_CAUSES), "chance": _CHANCE, "time": TEXT},
    "abort": {"cause": one_of(ABORT_CAUSES), "note": TEXT, "fault": _FAULT, "time": TEXT},
    "result": {
        "winners": list_of(COUNT),
        "reason": TEXT,
        "payoffs": list_of(NUMBER),
        "decisions": COUNT,
        "fault": _FAULT,
        "secret": HASH,
        "seed": _SEED,
        "time": TEXT,
    },
    "seal": {"signature": SIGNATURE},
}
_OPTIONAL = frozenset({"key", "signature", "entropy_hash", "chance", "requirement", "fault", "seed"})
_OPTIONAL_IN = {"move": _OPTIONAL | {"note"}, "seal": frozenset[str]()}

RECEIPT_FIELDS: dict[str, Shape] = {
    "format": COUNT,
    "match": TEXT,
    "seat": COUNT,
    "rules_hash": HASH,
    "options": OPTIONS,
    "commitment": HASH,
    "key": HASH,
    "entropy": _or_null(HASH),
    "entropy_hashes": list_of(_or_null(HASH)),
    "events": COUNT,
    "running_hash": HASH,
    "final": FLAG,
}

_PLAY = ("move", "timeout", "refusal", "forfeit", "abort", "result")
_OPENING = ("reveal", "start", "refusal", "forfeit", "abort")
_MAY_FOLLOW = {
    "header": ("rules",),
    "rules": ("rules", "join", "refusal", "forfeit", "abort"),
    "join": ("join", *_OPENING),
    "reveal": _OPENING,
    "start": _PLAY,
    "move": _PLAY,
    "timeout": _PLAY,
    "forfeit": _PLAY,
    "abort": ("result",),
    "result": ("seal",),
    "seal": (),
}


def check_fields(
    found: Mapping[str, Any], fields: Mapping[str, Shape], what: str, optional: frozenset[str] = frozenset()
) -> None:
    for name, (wanted, fits) in fields.items():
        if name in found:
            if not fits(found[name]):
                raise LogError(f"`{name}` of {what} must be {wanted}, not {brief(found[name])}")
        elif name not in optional:
            raise LogError(f"{what} lacks `{name}`")
    for name in found:
        if name not in fields:
            raise LogError(f"{what} has the unknown field {brief(name)}")


_CHECKED = {kind: ({"type": TEXT, **fields, "hash": HASH}, f"the {kind} record") for kind, fields in _FIELDS.items()}


def _is_move(record: Record) -> bool:
    """Nearly every record is a good move, and this says so in a third of the time that `check_fields` takes."""
    get = record.get
    chance, digest, seat = get("chance"), get("hash"), get("seat")
    return (
        (len(record) == 6 if chance is None else len(record) == 7 and _CHANCE[1](chance) is True)
        and type(seat) is int
        and seat >= 0
        and type(get("move")) is type(get("time")) is str
        and type(get("args")) is dict
        and HASH[1](digest) not in (None, False)
    )


def check_record(record: Record) -> None:
    """Raise unless the record has exactly the fields of its type."""
    kind = record.get("type")
    if kind == "move" and _is_move(record):
        return
    if type(kind) is not str or kind not in _FIELDS:
        raise LogError(f"this is not a record of a match log: its `type` is {brief(kind)}")
    if kind == "header" and type(record.get("format")) is int and record["format"] != FORMAT_VERSION:
        raise LogError(f"the log has format {record['format']}, and this version of Referee reads {FORMAT_VERSION}")
    fields, what = _CHECKED[kind]
    check_fields(record, fields, what, _OPTIONAL_IN.get(kind, _OPTIONAL))


class Order:
    """Checks that each record's type may come where it does."""

    def __init__(self) -> None:
        self._last = ""

    def check(self, kind: str) -> None:
        last = self._last
        if kind != "refusal":  # A refusal changes nothing, so it does not count as the last record.
            self._last = kind
        if not last:
            if kind != "header":
                raise LogError(f"a log begins with its header, not with a {kind} record")
        elif kind not in _MAY_FOLLOW[last]:
            raise LogError(f"a {kind} record cannot follow a {last} record")
