"""Canonical JSON (RFC 8785) for data without fractions, and the hashes made from it."""

import re
from hashlib import sha256
from typing import Any

import orjson

ZERO_HASH = bytes(32)

_BEYOND_BMP = re.compile(rb"[\xf0-\xf4]")


def canonical(value: Any) -> bytes:
    # orjson escapes exactly what RFC 8785 does, but sorts keys by code point where the RFC sorts by UTF-16 unit.
    # The two orders can differ only when a character lies beyond U+FFFF.
    text = orjson.dumps(value, option=orjson.OPT_SORT_KEYS)
    if text.isascii() or not _BEYOND_BMP.search(text):
        return text
    return orjson.dumps(_in_utf16_order(value))


def link(previous: bytes, value: Any) -> bytes:
    """The next hash of a chain. Both the log's chain and a seat's running hash are made of these."""
    return linked(previous, canonical(value))


def linked(previous: bytes, text: bytes) -> bytes:
    """As `link`, for a value that is canonical JSON already."""
    return sha256(previous + text).digest()


def _in_utf16_order(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _in_utf16_order(value[key]) for key in sorted(value, key=lambda key: key.encode("utf-16-be"))}
    if isinstance(value, list | tuple):
        return [_in_utf16_order(item) for item in value]
    return value
