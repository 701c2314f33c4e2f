"""Finds the tables in a file as spreadsheets save it: CSV, or a workbook."""

import csv
import io
import re
import unicodedata
from collections.abc import Callable, Iterator
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from referee import limits
from referee.authoring.workbook import SIGNATURES, WORKBOOK_BYTES, Sheet, Unreadable, read_sheets
from referee.decoding import text_of
from referee.errors import Diagnostic, RulesError, UsageError
from referee.syntax.source import decode

_SEPARATORS = ",;\t|，"
_ROWS_ABOVE_HEADER = 50
_BLANKS = re.compile(r"[\x00-\x1f\x7f-\x9f\u00a0\u2028\u2029]+")
# A spreadsheet's guard against reading a cell as a formula.
_GUARD = re.compile(r"^'(?=\s*[-=+@＝＋－＠])")


class Row(NamedTuple):
    line: int
    cells: list[str]


class Table(NamedTuple):
    """`rows` has the header and the rows under it that are not blank. It is empty if there is no header."""

    label: str
    sheet: str
    rows: list[Row]
    hidden: bool = False


def key(text: str) -> str:
    """The same for every way to type a header or a name: `HangedMan`, `hanged_man`, `Hanged man`."""
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKC", text).casefold())


def read_tables(path: Path, encoding: str | None, is_header: Callable[[list[str]], bool]) -> list[Table]:
    """One for a CSV file, and one for each sheet of a workbook. What the file is called does not matter."""
    with path.open("rb") as file:
        data = file.read(limits.FILE_BYTES + 1)
        if not data.startswith(SIGNATURES):
            return [Table(str(path), "", _csv_rows(_text(path, data, encoding), path, is_header))]
        data += file.read(WORKBOOK_BYTES)
    return [
        Table(f"{path}[{sheet.name}]", sheet.name, _sheet_rows(sheet, is_header), sheet.hidden)
        for sheet in read_sheets(path, data)
        if sheet.rows
    ]


def _sheet_rows(sheet: Sheet, is_header: Callable[[list[str]], bool]) -> list[Row]:
    tidied = (
        Row(line, [tidy(cells[column]) if column in cells else "" for column in range(1, max(cells) + 1)])
        for line, cells in sheet.rows.items()
    )
    rows = [row for row in tidied if any(row.cells)]
    top = next((at for at, row in enumerate(rows[:_ROWS_ABOVE_HEADER]) if is_header(row.cells)), None)
    if top is None:
        return []
    # In a header of two rows, the upper one groups the columns.
    top += any(is_header(row.cells) for row in rows[top + 1 : top + 2])
    # A cell beside the table is a note. Only in CSV can it come of a stray separator.
    rows[top].cells.extend([""] * (max(len(row.cells) for row in rows) - len(rows[top].cells)))
    return rows[top:]


def _csv_rows(text: str, path: Path, is_header: Callable[[list[str]], bool]) -> list[Row]:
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


def _text(path: Path, data: bytes, encoding: str | None) -> str:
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
            tidied = [_GUARD.sub("", tidy(cell)) for cell in cells]
            if any(tidied):
                yield Row(line, tidied)
            line = reader.line_num + 1
    except csv.Error:
        raise RulesError([Diagnostic(label, line, 1, "csv", "A quote in this row is never closed.")]) from None


def tidy(cell: str) -> str:
    if isinstance(cell, Unreadable):
        return cell
    return unicodedata.normalize("NFC", _BLANKS.sub(" ", cell).strip().strip("\u200b\ufeff"))
