"""Groups a file's words into top-level declarations, and marks where lines end and blocks open and close."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from referee import limits
from referee.syntax.source import Mistake, Source
from referee.syntax.tokens import Word, words

_BRACKETS = {"(": ")", "[": "]", "{": "}"}
# A deeper line goes on from the one before if that ends, or this begins, with one of these.
_JOINS = frozenset(
    {"and", "or", "then", "else", "when", "+", "-", "*", "/", ",", "=", "|", "until", "as", "won", "paying"}
)
_BLANKS = " \t\u3000\u00a0\u2002\u2003\u2009\u202f\u200b\ufeff\f"
_WIDTHS = {"\u3000": 2, "\u200b": 0, "\ufeff": 0, "\f": 0}


@dataclass
class Chunk:
    """One top-level declaration. Besides words, it has the marks `_NL`, `_INDENT` and `_DEDENT`.

    A line that has one of the `mistakes` starts with the mark `MISTAKE`, which no rule of the grammar takes.
    """

    doc: str
    words: list[Word] = field(default_factory=list)
    mistakes: list[Mistake] = field(default_factory=list)


class _Line(NamedTuple):
    """A line of the file. If it has a `mistake`, its words are those before that."""

    words: list[Word]
    margin: str
    mistake: Mistake | None


def chunks(source: Source) -> Iterator[Chunk]:
    layout: _Layout | None = None
    comments: list[str] = []
    room = limits.TOKENS
    for number, text in enumerate(source.lines, 1):
        body = text.lstrip(_BLANKS)
        if not body or body[0] in "#＃":
            comments = [*comments[-20:], body[1:].strip()] if body else []
            continue
        margin = text[: len(text) - len(body)]
        if layout is None or (not _width(margin, 1) and not layout.goes_on(body)):
            if layout:
                yield layout.finish()
            layout = _Layout(source, " ".join(comments))
        comments = []
        line = _read(source, number, margin, room)
        room -= max(len(line.words), 1)
        if room < 0:
            message = f"A file may have at most {limits.TOKENS:,} words and signs."
            yield Chunk("", mistakes=[Mistake(source.place(number, 1), "too_large", message)])
            return
        layout.add(line)
    if layout:
        yield layout.finish()


def _read(source: Source, number: int, margin: str, room: int) -> _Line:
    """It stops soon after `room` words."""
    found: list[Word] = []
    try:
        for word in words(source, number):
            if word.kind != "COMMENT":
                found.append(word)
            if len(found) > room:
                break
    except Mistake as mistake:
        at = mistake.diagnostic
        return _Line(found or [Word("MISTAKE", "", number, at.column, at.end_column)], margin, mistake)
    return _Line(found, margin, None)


def _width(margin: str, tab: int) -> int:
    return sum(tab if char == "\t" else _WIDTHS.get(char, 1) for char in margin)


class _Layout:
    """Joins the lines of one declaration into statements and blocks. `unclosed` are brackets known never to close."""

    def __init__(self, source: Source, doc: str, unclosed: Collection[Word] = ()) -> None:
        self._source = source
        self._chunk = Chunk(doc)
        self._words = self._chunk.words
        self._unclosed = unclosed
        self._lines: list[_Line] = []
        # Each margin is measured with narrow and with wide tabs. Where the two disagree, the layout is ambiguous.
        self._margins = [(0, 0)]
        self._brackets: list[Word] = []
        # Where the present statement starts in the chunk's words, and whether it has a mistake.
        self._start = 0
        self._broken = False

    def goes_on(self, body: str) -> bool:
        return bool(self._brackets) and body[0] in ")]}）】｝"

    def add(self, line: _Line) -> None:
        if not line.words:
            return
        self._lines.append(line)
        first, margin = line.words[0], (_width(line.margin, 1), _width(line.margin, 8))
        if self._broken and margin[0] <= self._margins[-1][0] and first.text not in _BRACKETS.values():
            # The mistake may have hidden a closing bracket.
            self._brackets.clear()
        if not self._brackets:
            self._open_line(first, margin)
        if line.mistake:
            self._note(line.mistake, first)
        for word in line.words:
            self._add(word)

    def finish(self) -> Chunk:
        if self._brackets and not self._unclosed and not self._broken:
            # An open bracket has swallowed the lines after it. Knowing which, they can be laid out by themselves.
            again = _Layout(self._source, self._chunk.doc, {word.line: word for word in self._brackets}.values())
            for line in self._lines:
                again.add(line)
            return again.finish()
        if self._words:
            self._end_line()
            self._words += [self._words[-1]._replace(kind="_DEDENT")] * (len(self._margins) - 1)
        return self._chunk

    def _open_line(self, first: Word, margin: tuple[int, int]) -> None:
        if not self._words:
            if margin[0]:
                self._fail(first, "This line is indented, but it belongs to no declaration.")
            return
        last = self._words[-1]
        joined = any(word.kind != "STRING" and word.text in _JOINS for word in (last, first))
        if joined and margin[0] > self._margins[-1][0] and last.text != ":":
            return
        self._end_line()
        kept = [one for one in self._margins if one[0] <= margin[0]]
        compared = self._margins[len(kept) - 1 :]
        if any(
            (margin[0] > narrow, margin[0] < narrow) != (margin[1] > wide, margin[1] < wide)
            for narrow, wide in compared
        ):
            message = "This block mixes tabs and spaces, so its layout depends on the editor. Use one or the other."
            self._fail(first, message, "indentation")
        elif margin == kept[-1]:
            self._words += [self._words[-1]._replace(kind="_DEDENT")] * (len(self._margins) - len(kept))
            self._margins = kept
        elif kept != self._margins:
            message = "This line's indentation matches no line above it. (A full-width space counts as two spaces.)"
            self._fail(first, message, "indentation")
        elif len(kept) > limits.BLOCK_DEPTH:
            self._fail(first, f"Blocks may nest at most {limits.BLOCK_DEPTH} deep.", "too_deep")
        else:
            self._margins.append(margin)
            self._words.append(first._replace(kind="_INDENT", text=""))
        if not self._broken:
            self._start = len(self._words)

    def _end_line(self) -> None:
        last = self._words[-1]
        self._words.append(Word("_NL", "", last.line, last.end, last.end))
        self._start, self._broken = len(self._words), False

    def _add(self, word: Word) -> None:
        if word.kind == "SIGN" and word.text in _BRACKETS:
            if word in self._unclosed:
                self._fail(word, f"This `{word.text}` is never closed.")
            if len(self._brackets) < limits.BRACKET_DEPTH:
                self._brackets.append(word)
            else:
                self._fail(word, f"Brackets may nest at most {limits.BRACKET_DEPTH} deep.", "too_deep")
        elif word.kind == "SIGN" and word.text in ")]}":
            opener = self._brackets.pop() if self._brackets else None
            if opener is None:
                self._fail(word, f"This `{word.text}` closes nothing.")
            elif _BRACKETS[opener.text] != word.text:
                self._fail(word, f"This `{word.text}` does not match the `{opener.text}` before it.")
            elif self._words[-1][:2] == ("SIGN", ","):
                self._words.pop()
        self._words.append(word)

    def _fail(self, word: Word, message: str, code: str = "syntax") -> None:
        if not self._broken:
            self._note(Mistake(word.place(self._source), code, message), word)

    def _note(self, mistake: Mistake, word: Word) -> None:
        """A statement has one mistake at most. So has the indentation, as later lines are likely to share it."""
        if self._broken:
            return
        self._broken = True
        first = self._words[self._start] if self._start < len(self._words) else word
        self._words.insert(self._start, first._replace(kind="MISTAKE", text=""))
        mistakes, code = self._chunk.mistakes, mistake.diagnostic.code
        repeated = code in ("indentation", "too_deep") and mistakes and mistakes[-1].diagnostic.code == code
        if not repeated and len(mistakes) < limits.DIAGNOSTICS:
            mistakes.append(mistake)
