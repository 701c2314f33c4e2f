"""Reads the files of an event line by line, however they were saved. A ledger may be larger than memory."""

import codecs
from collections.abc import Iterator
from json import detect_encoding
from pathlib import Path

from referee.errors import UsageError
from referee.replay.records import LINE_BYTES


def lines_of(file: Path) -> Iterator[tuple[int, bytes]]:
    """Each line that is not blank, as UTF-8, with its number. Of a line that is too long, enough to show that."""
    if file.exists() and not file.is_file():
        raise UsageError(f"{file} is not a plain file")
    try:
        with file.open("rb") as stream:
            encoding = detect_encoding(stream.read(4))
        # A byte that is not UTF-8 is kept, for the parser to name.
        errors = "surrogateescape" if codecs.lookup(encoding).name.startswith("utf-8") else "replace"
        with file.open(encoding=encoding, errors=errors) as text:
            number = 1
            while line := text.readline(LINE_BYTES + 2):
                if not line.isspace():
                    yield number, line.rstrip("\n").encode(errors="surrogateescape")
                number += line.endswith("\n")
    except OSError as error:
        raise UsageError(f"cannot read {file}: {error.strerror}") from None
