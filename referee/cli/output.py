"""Printing. Users' text is never allowed to steer the terminal."""

import json
import sys
import unicodedata
from collections.abc import Iterable
from typing import TextIO

from referee.errors import Diagnostic
from referee.text import printable

_EXCERPT = 160


def say(text: str = "", file: TextIO | None = None) -> None:
    print("\n".join(map(printable, text.split("\n"))), file=file)


def complain(text: str) -> None:
    say(f"referee: {text}", sys.stderr)


def print_json(document: object) -> None:
    """Print one JSON document. It is ASCII, so it is the same in every terminal and locale."""
    print(json.dumps(document, indent=2))


def print_diagnostics(diagnostics: Iterable[Diagnostic], file: TextIO | None = None) -> None:
    for found in diagnostics:
        print(printable(str(found)), file=file)
        if found.source_line:
            start = max(0, found.column - 1 - _EXCERPT // 2) if len(found.source_line) > _EXCERPT else 0
            line = found.source_line.replace("\t", " ")
            lead = printable(line[start : found.column - 1])
            width = sum(2 if unicodedata.east_asian_width(char) in "WF" else 1 for char in lead)
            print(f"    {printable(line[start : start + _EXCERPT])}\n    {' ' * width}^", file=file)
