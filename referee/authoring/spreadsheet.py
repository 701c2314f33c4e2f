"""Reads a table as spreadsheets save it."""

import csv
import io
import re
import unicodedata
from collections.abc import Callable, Iterator
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from referee import limits
from referee.decoding import text_of
from referee.errors import Diagnostic, RulesError, UsageError
from referee.syntax.source import decode

_SEPARATORS = ",;\t|，"
_ROWS_ABOVE_HEADER = 50
_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_BLANKS = re.compile(r"[\x00-\x1f\x7f-\x9f\u00a0\u2028\u2029]+")
# A spreadsheet's guard against reading a cell as a formula.
_GUARD = re.compile(r"^'(?=\s*[-=+@＝＋－＠])")


class Row(NamedTuple):
    line: int
    cells: list[str]


def key(text: str) -> str:
    """The same for every way to type a header or a name: `HangedMan`, `hanged_man`, `Hanged man`."""
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKC", text).casefold())


def read_rows(path: Path, encoding: str | None, is_header: Callable[[list[str]], bool]) -> list[Row]:
    """The header and the rows under it that are not blank. It is empty if no header is found."""
    text = _text(path, encoding)
    for separator in _SEPARATORS:
        try:
            top = islice(_rows(text, separator, str(path), strict=False), _ROWS_ABOVE_HEADER)
            header = next((row for row in top if is_header(row.cells)), None)
        except RulesError:
            continue
        if header:
            below = "\n" * (header.line - 1) + text.split("\n", header.line - 1)[-1]
            return list(_rows(below, separator, str(path), strict=True))
    return []


def _text(path: Path, encoding: str | None) -> str:
    with path.open("rb") as file:
        data = file.read(limits.FILE_BYTES + 1)
    if data.startswith(_WORKBOOKS):
        raise UsageError(f"{path} is a workbook. In the spreadsheet, save it as CSV (UTF-8).")
    if encoding and len(data) <= limits.FILE_BYTES:
        try:
            return decode(text_of(data, encoding), str(path))
        except LookupError:
            raise UsageError(f"--encoding {encoding}: there is no such encoding. Try big5, gbk or cp1252.") from None
        except UnicodeError as error:
            line = data.count(b"\n", 0, getattr(error, "start", 0)) + 1
            raise RulesError([Diagnostic(str(path), line, 1, "encoding", f"This is not {encoding} text.")]) from None
    try:
        return decode(data, str(path))
    except RulesError as error:
        found = error.diagnostics[0]
        if found.code != "encoding":
            raise
        message = f"{found.message} Or say which it is, with `--encoding big5`, `gbk` or `cp1252`."
        raise RulesError([Diagnostic(found.file, found.line, found.column, found.code, message)]) from None


def _rows(text: str, separator: str, label: str, *, strict: bool) -> Iterator[Row]:
    # Blanks after a closing quote are harmless, so only a quote that is never closed counts as a mistake.
    reader = csv.reader(io.StringIO(text + "\0" * strict), delimiter=separator, skipinitialspace=separator != "\t")
    line = 1
    try:
        for cells in reader:
            if cells and cells[-1].endswith("\0") and cells != ["\0"]:
                raise csv.Error
            tidy = [_tidy(cell) for cell in cells]
            if any(tidy):
                yield Row(line, tidy)
            line = reader.line_num + 1
    except csv.Error:
        raise RulesError([Diagnostic(label, line, 1, "csv", "A quote in this row is never closed.")]) from None


def _tidy(cell: str) -> str:
    plain = _BLANKS.sub(" ", cell).strip().strip("\u200b\ufeff")
    return _GUARD.sub("", unicodedata.normalize("NFC", plain))
