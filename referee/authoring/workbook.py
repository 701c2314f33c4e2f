"""Reads the cells of an .xlsx or .ods workbook as text, and writes an .xlsx.

Only cells that hold something are kept, since a file of a few kilobytes can have one in each corner of a sheet.
"""

import io
import warnings
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import date, time, timedelta
from decimal import Decimal
from itertools import product
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import iterparse
from zipfile import ZipFile

from referee.errors import UsageError
from referee.text import display_width, printable

_ZIP, _COMPOUND_FILE = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
SIGNATURES = _ZIP, _COMPOUND_FILE
# Limits on the file and all that it unpacks to, the part of that which is not pictures, and the cells.
WORKBOOK_BYTES = 100_000_000
WORKBOOK_XML_BYTES = 10_000_000
WORKBOOK_CELLS = 2_000_000
_WIDEST_COLUMN = 40
_DATE = "The spreadsheet has made a date or a time of this cell. Format its column as text, and type it again."
_UNCOMPUTED = "This formula has no value yet. Open the workbook in a spreadsheet, and save it."
_MERGED = "This cell is merged with the one to its left. Give each column a cell of its own."


class Unreadable(str):
    """A cell whose text is not what its author meant. `why` says so, for the case that its column is needed."""

    why: str

    @classmethod
    def of(cls, text: str, why: str) -> "Unreadable":
        cell = cls(text)
        cell.why = why
        return cell


@dataclass
class Sheet:
    """`rows` is by row and then by column, both from 1. A merged range is its top, left, bottom and right."""

    name: str
    hidden: bool
    rows: dict[int, dict[int, str]] = field(default_factory=dict)
    merged: list[tuple[int, int, int, int]] = field(default_factory=list)


def read_sheets(path: Path, data: bytes) -> list[Sheet]:
    """Formulas give the values that were saved with them. Cells merged downwards each give the value of the first."""
    try:
        with warnings.catch_warnings():
            # They tell of features that would be lost if the workbook were saved again.
            warnings.simplefilter("ignore")
            return _Reader(path, data).sheets()
    except UsageError:
        raise
    except Exception as error:
        # The libraries have no error of their own for a damaged file.
        cause = printable(str(error))[:100] or type(error).__name__
        raise UsageError(
            f"{path} cannot be read as an .xlsx or .ods workbook ({cause}). Save it again as one."
        ) from None


class _Reader:
    def __init__(self, path: Path, data: bytes) -> None:
        self.path, self.data = path, data
        self.cells = self.characters = 0

    def sheets(self) -> list[Sheet]:
        locked = UsageError(f"{self.path} has a password. Save a copy without one.")
        if self.data.startswith(_COMPOUND_FILE):
            old = UsageError(f"{self.path} is in Excel's old format, .xls. Save it as .xlsx.")
            raise locked if "EncryptedPackage".encode("utf-16-le") in self.data else old
        self.limit(len(self.data), WORKBOOK_BYTES, "bytes")
        with ZipFile(io.BytesIO(self.data)) as archive:
            # No part is unpacked beyond the size that it declares.
            sizes = [(part.filename, part.file_size) for part in archive.infolist()]
            self.limit(sum(size for _, size in sizes), WORKBOOK_BYTES, "bytes when unpacked")
            markup = sum(size for name, size in sizes if name.endswith(".xml"))
            self.limit(markup, WORKBOOK_XML_BYTES, "bytes when unpacked, without its pictures")
            is_ods = "META-INF/manifest.xml" in archive.namelist()
            if is_ods and b"encryption-data" in archive.read("META-INF/manifest.xml"):
                raise locked
        return [self.unmerged(sheet) for sheet in (self.ods() if is_ods else self.xlsx())]

    def limit(self, size: int, most: int, unit: str) -> None:
        if size > most:
            raise UsageError(f"{self.path} has more than {most:,} {unit}. Copy the cards into a new workbook.")

    def count_cells(self, cells: int) -> None:
        self.cells += cells
        self.limit(self.cells, WORKBOOK_CELLS, "cells, counting the blanks between")

    def count_text(self, text: str, times: int = 1) -> str:
        """A workbook stores a text once, however many cells show it."""
        self.characters += len(text) * times
        self.limit(self.characters, WORKBOOK_XML_BYTES, "characters in its cells")
        return text

    def xlsx(self) -> Iterator[Sheet]:
        import openpyxl
        from openpyxl.utils import range_boundaries

        # One reading gives either a formula or its value.
        books: list[Any] = [
            openpyxl.load_workbook(io.BytesIO(self.data), read_only=True, data_only=computed, keep_links=False)
            for computed in (True, False)
        ]
        for values, formulas in zip(*(book.worksheets for book in books), strict=True):
            sheet = Sheet(values.title, values.sheet_state != "visible")
            # The size that a sheet states may be wrong, and each row would be padded to it.
            values.reset_dimensions()
            formulas.reset_dimensions()
            for line, (row, written) in enumerate(zip(values.rows, formulas.rows, strict=True), 1):
                self.count_cells(len(row) or 1)
                texts = (self.count_text(_xlsx_text(*pair)) for pair in zip(row, written, strict=True))
                if cells := {column: text for column, text in enumerate(texts, 1) if text}:
                    sheet.rows[line] = cells
            # Only the mode that makes every blank cell has a public way to these.
            with values._get_source() as source:  # noqa: SLF001
                for _, element in iterparse(source):
                    if element.tag.endswith("}mergeCell"):
                        bounds: Any = range_boundaries(element.attrib["ref"])
                        left, top, right, bottom = bounds
                        sheet.merged.append((top, left, bottom, right))
                    element.clear()
            yield sheet

    def ods(self) -> Iterator[Sheet]:
        from odfdo import Document

        document: Any = Document(io.BytesIO(self.data))
        for index, table in enumerate(document.body.tables):
            sheet, line = Sheet(table.name, not document.get_table_displayed(index)), 1
            # The library's own ways through a table spell out each blank that is repeated.
            for row in table.get_elements("descendant::table:table-row"):
                cells: dict[int, str] = {}
                column, height = 1, row.repeated or 1
                for cell in row.get_elements("table:table-cell|table:covered-table-cell"):
                    width = cell.repeated or 1
                    if text := _ods_text(cell):
                        self.count_cells((column + width - 1 - next(reversed(cells), 0)) * height)
                        cells |= dict.fromkeys(range(column, column + width), self.count_text(text, width * height))
                        across, down = cell.span_area()
                        if max(across, down) > 1:
                            sheet.merged.append((line, column, line + (down or 1) - 1, column + (across or 1) - 1))
                    column += width
                if cells:
                    sheet.rows |= {line + offset: cells.copy() for offset in range(height)}
                line += height
            yield sheet

    def unmerged(self, sheet: Sheet) -> Sheet:
        for top, left, bottom, right in sheet.merged:
            cells = sheet.rows.get(top, {})
            if right > left and cells.keys() == {left}:
                # A title, or the heading of a section.
                del sheet.rows[top]
            elif text := cells.get(left):
                self.count_cells((bottom - top + 1) * right)
                self.count_text(text, bottom - top)
                for line, column in product(range(top, bottom + 1), range(left, right + 1)):
                    if line in sheet.rows:
                        sheet.rows[line][column] = text if column == left else Unreadable.of("", _MERGED)
        return sheet


def _xlsx_text(cell: Any, written: Any) -> str:
    if cell.value is None:
        return Unreadable.of("=", _UNCOMPUTED) if written.data_type == "f" and cell.data_type == "n" else ""
    if cell.data_type == "e":
        return _failed(cell.value)
    if cell.data_type == "n" and cell.number_format.endswith("%"):
        return f"{_text(cell.value * 100)}%"
    # This is how the format spells the first half of a line break from Windows.
    return cell.value.replace("_x000D_", "") if isinstance(cell.value, str) else _text(cell.value)


def _ods_text(cell: Any) -> str:
    shown = "\n".join(paragraph.inner_text for paragraph in cell.get_elements("text:p"))
    if cell.get_attribute("calcext:value-type") == "error":
        return _failed(shown)
    if cell.type in (None, "string", "percentage"):
        return shown or (Unreadable.of("=", _UNCOMPUTED) if cell.formula and not cell.children else "")
    return _text(cell.value)


def _failed(error: str) -> str:
    """`#N/A` is how a look-up says that a card has no such value, and the importer takes it so."""
    return error if error == "#N/A" else Unreadable.of(error, f"The formula in this cell gives {error}.")


def _text(value: object) -> str:
    if isinstance(value, date | time | timedelta):
        return Unreadable.of(str(value).removesuffix(" 00:00:00"), _DATE)
    # A spreadsheet shows 15 digits, so that 0.1 * 30 is 3.
    return f"{value:.15g}" if isinstance(value, float | Decimal) else str(value).lower()


def xlsx(title: str, rows: Iterable[Sequence[int | str]]) -> bytes:
    """A sheet whose first row is its header. Text is formatted as text, so it also stays text when it is edited."""
    import openpyxl
    from openpyxl.styles import Font

    book = openpyxl.Workbook()
    sheet: Any = book.active
    sheet.title, sheet.freeze_panes = title, "A2"
    for line, row in enumerate(rows, 1):
        for column, value in enumerate(row, 1):
            cell = sheet.cell(line, column, None if value == "" else value)
            if isinstance(value, str) and value:
                cell.data_type, cell.number_format = "s", "@"
            if line == 1:
                cell.font = Font(bold=True)
    for cells in sheet.columns:
        widest = max(display_width(str(cell.value or "")) for cell in cells)
        sheet.column_dimensions[cells[0].column_letter].width = min(widest + 3, _WIDEST_COLUMN)
    file = io.BytesIO()
    book.save(file)
    return file.getvalue()
