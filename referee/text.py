"""Keeps users' text as text where it is shown, and helps with misspelt names."""

import difflib
import re
import unicodedata
from collections.abc import Iterable
from itertools import islice

# Control characters, line separators, lone surrogates, and the marks that reverse the direction of a line.
_UNSAFE = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_MOST_CANDIDATES = 2000


def printable(text: str) -> str:
    """One line that a terminal shows as it is: whatever could steer it is spelled out."""
    return _UNSAFE.sub(lambda found: ascii(found.group())[1:-1], text)


def display_width(text: str) -> int:
    """In columns, of which a Chinese character takes two."""
    return sum(0 if unicodedata.combining(char) else 1 + (unicodedata.east_asian_width(char) in "WF") for char in text)


def spreadsheet_cell(text: str) -> str:
    """A CSV cell that a spreadsheet will not run as a formula."""
    text = printable(text)
    return "'" + text if text.lstrip().startswith(("=", "+", "-", "@", "＝", "＋", "－", "＠")) else text


def excel_mark(lines: Iterable[str]) -> str:
    """What a CSV file begins with. Excel reads it as UTF-8 only after a byte order mark, which ASCII does without."""
    return "" if all(line.isascii() for line in lines) else "\ufeff"


def article(word: str) -> str:
    return "an" if word[:1].lower() in "aeiou" else "a"


def nearest(word: str, known: Iterable[str]) -> str | None:
    near = (name for name in known if abs(len(name) - len(word)) <= 6)
    folded = {name.casefold(): name for name in islice(near, _MOST_CANDIDATES)}
    best = difflib.get_close_matches(word[:100].casefold(), folded, n=1, cutoff=0.65)
    return folded[best[0]] if best else None


def suggestion(word: str, known: Iterable[str]) -> str:
    """` Did you mean …?` for the nearest known name, or nothing."""
    best = nearest(word, (name for name in known if name != word))
    return f" Did you mean `{best}`?" if best else ""
