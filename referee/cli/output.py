"""Printing. Users' text is never allowed to steer the terminal."""

import json
import os
import stat
import sys
import tempfile
import unicodedata
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import TextIO, cast

from referee.errors import Diagnostic
from referee.text import excel_mark, printable

_EXCERPT = 160


def say(text: str = "", file: TextIO | None = None) -> None:
    print("\n".join(map(printable, text.split("\n"))), file=file)


def complain(text: str) -> None:
    say(f"referee: {text}", sys.stderr)


def print_json(document: object) -> None:
    """Print one JSON document. It is ASCII, so it is the same in every terminal and locale."""
    print(json.dumps(document, indent=2))


@contextmanager
def csv_output() -> Iterator[TextIO]:
    """Where to print a table. In a file it is UTF-8 that Excel can tell, and a program at a pipe gets no such mark."""
    if not _is_at_start_of_file(sys.stdout):
        yield sys.stdout
        return
    # How the file begins depends on all of its rows.
    with tempfile.TemporaryFile("w+", encoding="utf-8", newline="") as held:
        yield cast(TextIO, held)
        held.seek(0)
        sys.stdout.buffer.write(excel_mark(held).encode())
        held.seek(0)
        sys.stdout.buffer.writelines(line.encode() for line in held)


def _is_at_start_of_file(stream: TextIO) -> bool:
    try:
        found = os.fstat(stream.fileno())
    except OSError:
        return False
    return stat.S_ISREG(found.st_mode) and not found.st_size


def print_diagnostics(diagnostics: Iterable[Diagnostic], file: TextIO | None = None) -> None:
    for found in diagnostics:
        print(printable(str(found)), file=file)
        if found.source_line:
            start = max(0, found.column - 1 - _EXCERPT // 2) if len(found.source_line) > _EXCERPT else 0
            line = found.source_line.replace("\t", " ")
            lead = printable(line[start : found.column - 1])
            width = sum(2 if unicodedata.east_asian_width(char) in "WF" else 1 for char in lead)
            print(f"    {printable(line[start : start + _EXCERPT])}\n    {' ' * width}^", file=file)
