"""Rule files as text: decoding what people's editors save, and naming places in it."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from referee import limits
from referee.decoding import text_of
from referee.errors import Diagnostic, RulesError

_SHOWN = 1000


@dataclass(frozen=True)
class Source:
    """One rule file. `name` is its stem, which is unique in a game. `path` only labels diagnostics."""

    name: str
    text: str = field(repr=False)
    path: str = field(default="", compare=False)

    @property
    def label(self) -> str:
        return self.path or f"{self.name}.rules"

    @cached_property
    def lines(self) -> list[str]:
        return self.text.split("\n")

    def place(self, line: int, column: int, end_column: int | None = None) -> "Place":
        """A range within one line. Without an end, it is one character long."""
        return Place(self, line, column, line, column + 1 if end_column is None else end_column)


class Place(NamedTuple):
    """A range of a file's text. Lines and columns count from 1, and the end lies just after the last character."""

    source: Source
    line: int
    column: int
    end_line: int
    end_column: int

    def __str__(self) -> str:
        return f"{self.source.label}:{self.line}"

    def through(self, last: "Place") -> "Place":
        """From the start of this range to the end of `last`."""
        return Place(self.source, self.line, self.column, last.end_line, last.end_column)

    def holds(self, line: int, column: int) -> bool:
        """Whether a cursor there touches the range."""
        return (self.line, self.column) <= (line, column) <= (self.end_line, self.end_column)

    def excerpt(self) -> str:
        """The text as it was typed, on one line."""
        lines = self.source.lines[self.line - 1 : self.end_line]
        lines[-1] = lines[-1][: self.end_column - 1]
        lines[0] = lines[0][self.column - 1 :]
        return " ".join(line.strip() for line in lines)

    def diagnostic(self, code: str, message: str, severity: str = "error") -> Diagnostic:
        text = self.source.lines[self.line - 1] if self.line <= len(self.source.lines) else ""
        shown = text[:_SHOWN] if self.column <= _SHOWN else ""
        end = self.end_line, self.end_column
        return Diagnostic(self.source.label, self.line, self.column, code, message, severity, shown, *end)


class Mistake(Exception):
    """One error in a rule file. Whoever catches it records it and goes on to look for the next."""

    def __init__(self, place: Place, code: str, message: str) -> None:
        super().__init__(message)
        self.diagnostic = place.diagnostic(code, message)


def decode(data: bytes | str, label: str) -> str:
    """The text of a file, the same however its lines end and whichever Unicode form it was saved in."""
    if len(data) > limits.FILE_BYTES:
        raise _refusal(label, "", "too_large", f"The file is larger than the limit of {limits.FILE_BYTES:,} bytes.")
    text = data if isinstance(data, str) else _text_of(data, label)
    text = text.lstrip("\ufeff").replace("\r\n", "\n").replace("\r", "\n").removesuffix("\x1a")
    try:
        text.encode()
    except UnicodeEncodeError as error:
        raise _refusal(label, text[: error.start], "encoding", "This is not a Unicode character.") from None
    return text if text.endswith("\n") else text + "\n"


def _text_of(data: bytes, label: str) -> str:
    try:
        return text_of(data)
    except UnicodeDecodeError as error:
        if error.encoding != "utf-8":
            raise _refusal(label, "", "encoding", "This is not a text file, or it is cut short.") from None
        message = "The file is not UTF-8. It may have been saved as Big5, GBK or Windows-1252. Save it as UTF-8."
        raise _refusal(label, error.object[: error.start].decode(), "encoding", message) from None


def _refusal(label: str, before: str, code: str, message: str) -> RulesError:
    return RulesError([Diagnostic(label, before.count("\n") + 1, len(before) - before.rfind("\n"), code, message)])
