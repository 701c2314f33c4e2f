"""From a file as someone saved it to records, at a cost that the format's limits bound."""

import gzip
import io
import json
import re
import zlib
from collections.abc import Iterable, Iterator
from typing import Any, BinaryIO

import orjson

from referee.decoding import utf8_of
from referee.errors import UsageError
from referee.replay.records import LINE_BYTES, LINE_CONTAINERS, LOG_BYTES, LOG_LINES, NESTING, LogError, Record, brief

_STRING = re.compile(rb'"(?:[^"\\]++|\\.)*+"?')
_TOO_DEEP = f"this line is nested more than {NESTING} deep"


def read_file(path: str) -> bytes:
    """A file's bytes, and of one that is too large just enough to show it."""
    try:
        with open(path, "rb") as stream:
            return read_stream(stream)
    except OSError as error:
        raise UsageError(f"cannot read {path}: {error.strerror}") from None


def read_stream(stream: BinaryIO | gzip.GzipFile) -> bytes:
    # In pieces, since one large read would first set aside room for the whole limit.
    whole = io.BytesIO()
    while whole.tell() <= LOG_BYTES and (piece := stream.read(2**18)):
        whole.write(piece)
    return whole.getvalue()


def records_in(data: bytes) -> Iterator[tuple[int, Record]]:
    """Each line's number and its JSON object. Raises LogError at the first line that is not one."""
    for number, line in enumerate(_lines(data), 1):
        if len(line) > LINE_BYTES or line.strip():
            try:
                yield number, parse_object(line)
            except LogError as error:
                raise LogError(error.message, number) from None


def as_utf8(data: bytes) -> bytes:
    try:
        return utf8_of(data)
    except UnicodeDecodeError as error:
        raise LogError(f"the file begins as {error.encoding[:6].upper()}, but is not at byte {error.start}") from None


def parse_object(text: bytes) -> Record:
    """Parse JSON that every reader would take the same way: no repeated keys, no fractions, no numbers that round."""
    if len(text) > LINE_BYTES:
        raise LogError(f"this line is longer than {LINE_BYTES >> 20} MiB")
    brackets = text.count(b"[") + text.count(b"{")
    if brackets > LINE_CONTAINERS and sum(map(_STRING.sub(b"", text).count, (b"[", b"{"))) > LINE_CONTAINERS:
        raise LogError(f"this line has more than {LINE_CONTAINERS:,} lists and objects")
    if brackets <= NESTING and (quick := _as_written(text)) is not None:
        return quick
    try:
        value = _DECODER.decode(text.decode())
    except UnicodeDecodeError as error:
        raise LogError(f"byte {error.start + 1} of this line is not UTF-8") from None
    except json.JSONDecodeError as error:
        if text.strip() in (b"{", b"["):
            raise LogError("a log has one whole record on each line; `jq -c` writes it so") from None
        raise LogError(f"this is not JSON at column {error.colno}: {error.msg.removesuffix(' at')}") from None
    except RecursionError:
        raise LogError(_TOO_DEEP) from None
    except ValueError:
        raise LogError("a number here has too many digits") from None
    if type(value) is not dict:
        raise LogError("this is not a JSON object")
    if brackets > NESTING:
        _check_depth(value)
    try:
        orjson.dumps(value, option=orjson.OPT_STRICT_INTEGER)
    except orjson.JSONEncodeError as error:
        cause = "a number is not below 2^53" if "nteger" in str(error) else "a text holds half of a surrogate pair"
        raise LogError(cause) from None
    return value


def _as_written(text: bytes) -> Record | None:
    """The quick way, for a line that is just as Referee would write it: no key can then be there twice."""
    try:
        value = orjson.loads(text)
        same = orjson.dumps(value, option=orjson.OPT_STRICT_INTEGER) == text
    except (orjson.JSONDecodeError, orjson.JSONEncodeError):
        return None
    return value if same and type(value) is dict and not _has_fraction(value.values()) else None


def _has_fraction(values: Iterable[Any]) -> bool:
    for value in values:
        form = type(value)
        if form is not str and form is not int:
            if form is float or (form is dict and _has_fraction(value.values())):
                return True
            if form is list and _has_fraction(value):
                return True
    return False


def _lines(data: bytes) -> list[bytes]:
    if len(data) <= LOG_BYTES and data.startswith(b"\x1f\x8b"):
        try:
            data = read_stream(gzip.GzipFile(fileobj=io.BytesIO(data)))
        except (OSError, EOFError, zlib.error) as error:
            raise LogError(f"the gzip file is damaged: {error}") from None
    if len(data) > LOG_BYTES:
        raise LogError(f"the log is larger than {LOG_BYTES >> 20} MiB")
    data = as_utf8(data)
    # Counting comes first, since a list of the lines of a file of line ends is eight times its size.
    if max(data.count(b"\n"), data.count(b"\r")) > LOG_LINES or len(lines := data.splitlines()) > LOG_LINES:
        raise LogError(f"the log has more than {LOG_LINES:,} lines")
    return lines


def _check_depth(value: Any) -> None:
    level = [value]
    for _ in range(NESTING):
        inner = (item for outer in level for item in (outer.values() if type(outer) is dict else outer))
        level = [item for item in inner if type(item) in (dict, list)]
        if not level:
            return
    raise LogError(_TOO_DEEP)


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    made = dict(pairs)
    if len(made) != len(pairs):
        repeated = next(key for (key, _), first in zip(pairs, [*made, None], strict=False) if key != first)
        raise LogError(f"the key {brief(repeated.encode(errors='replace').decode())} is there twice")
    return made


def _whole(text: str) -> int:
    # jq writes a large round number as 1e+15, which to RFC 8785 is the same number.
    if not (number := float(text)).is_integer():
        raise LogError(f"{text[:30]} is not a whole number")
    return int(number)


_DECODER = json.JSONDecoder(object_pairs_hook=_object, parse_float=_whole, parse_constant=_whole)
