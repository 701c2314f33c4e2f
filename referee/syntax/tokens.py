"""Cuts one line into words, reading full-width characters and curly quotes as their plain forms."""

import re
import unicodedata
from collections.abc import Iterator
from typing import NamedTuple

from referee import limits
from referee.syntax.source import Mistake, Place, Source

# Each character maps to one character, so columns stay true.
_PLAIN = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)} | str.maketrans(
    "、。【】〔〕《》−–—÷\u3000\u00a0\u2002\u2003\u2009\u202f\u200b\u200c\u200d\u2060\ufeff\f",
    ",.[][]<>---/" + " " * 12,
)
_SIGNS = {"≥": ">=", "≤": "<=", "≠": "!=", "→": "->", "×": "*"}
_CLOSERS = {
    '"': '"＂”',
    "＂": '＂"',
    "“": '”"“',
    "”": '”"',
    "'": "'＇’",
    "＇": "＇'",
    "‘": "’'",
    "「": "」",
    "『": "』",
}
_NESTING = "“「『"
_WORD = re.compile(
    r"""[ \t]*(?:(?P<NAME>[^\W\d]\w*)|(?P<INT>\d[\w.]*(?<!\.))|(?P<COMMENT>\#.*)
    |(?P<SIGN>[=!<>+\-]=|->|[-+*/%=<>()\[\]{},.:|?≥≤≠→×])|(?P<OTHER>[^ \t]))""",
    re.VERBOSE,
)
_COPIES = re.compile(r"(?<=[ \t])×(?=\d)")


class Word(NamedTuple):
    """`kind` is NAME, INT, STRING, SIGN or COMMENT. A STRING's text is what lies between its quotes, as typed."""

    kind: str
    text: str
    line: int
    column: int
    end: int

    def place(self, source: Source) -> Place:
        return source.place(self.line, self.column, self.end)


def words(source: Source, number: int, start: int = 0, stop: int | None = None) -> Iterator[Word]:
    """The words of a line, or of the part of it from `start` to `stop`."""
    typed = source.lines[number - 1][start:stop]
    plain = typed if typed.isascii() else _COPIES.sub("x", typed.translate(_PLAIN))
    plain = plain.rstrip()
    at = 0
    while found := _WORD.match(plain, at):
        kind = found.lastgroup or ""
        begin, at = found.span(kind)
        text = found.group(kind)
        if kind == "SIGN":
            text = _SIGNS.get(text, text)
        elif kind == "COMMENT":
            text = typed[begin + 1 :].rstrip()
        elif kind == "OTHER":
            kind, at = "STRING", _string_end(typed, begin, source.place(number, start + begin + 1))
            text = typed[begin + 1 : at - 1]
        elif kind == "INT":
            text = _number(text, source.place(number, start + begin + 1, start + at + 1))
        elif len(text) > limits.NAME_LENGTH:
            message = f"A name may have at most {limits.NAME_LENGTH} characters."
            raise Mistake(source.place(number, start + begin + 1, start + at + 1), "too_large", message)
        elif not text.isascii():
            text = unicodedata.normalize("NFKC", text)
        yield Word(kind, text, number, start + begin + 1, start + at + 1)


def _number(text: str, place: Place) -> str:
    digits = text.replace("_", "")
    if not digits.isdecimal():
        cause = "Numbers are whole: there are no decimals." if "." in text else "A name cannot start with a digit."
        raise Mistake(place, "syntax", f"`{text[:40]}` is not a number. {cause}")
    if len(digits) > 30 or int(digits) > limits.NUMBER:
        raise Mistake(place, "too_large", f"A number may be at most {limits.NUMBER:,}.")
    return str(int(digits))


def _string_end(line: str, begin: int, place: Place) -> int:
    opener = line[begin]
    if opener not in _CLOSERS:
        name = unicodedata.name(opener, "a control character").lower()
        hint = {"!": " Write `not`, or `!=`.", "&": " Write `and`.", ";": " Put each statement on its own line."}
        shown = f"`{opener}` " if opener.isprintable() else ""
        message = f"{shown}(U+{ord(opener):04X}, {name}) has no meaning here.{hint.get(opener, '')}"
        raise Mistake(place, "syntax", message)
    # The proper closing quote is tried first, so that text may hold quotes of another style.
    for closer in _CLOSERS[opener]:
        at, depth = begin + 1, 0
        while at < min(len(line), begin + limits.TEXT_LENGTH + 2):
            if line[at] == closer and not depth:
                return at + 1
            if opener in _NESTING and closer == _CLOSERS[opener][0]:
                depth += (line[at] == opener) - (line[at] == closer)
            at += 2 if line[at] == "\\" else 1
    if len(line) - begin > limits.TEXT_LENGTH:
        raise Mistake(place, "too_large", f"A text may have at most {limits.TEXT_LENGTH:,} characters.")
    raise Mistake(place, "syntax", "This text has no closing quote on its line.")
