"""Groups a file's words into top-level declarations, and marks where lines end and blocks open and close."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from referee import limits
from referee.syntax.source import Mistake, Place, Source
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
    """One top-level declaration. Besides words, it has the marks `_NL`, `_INDENT` and `_DEDENT`."""

    doc: str
    words: list[Word] = field(default_factory=list)
    mistake: Mistake | None = None


def chunks(source: Source) -> Iterator[Chunk]:
    builder: _Builder | None = None
    comments: list[str] = []
    room = limits.TOKENS
    for number, line in enumerate(source.lines, 1):
        body = line.lstrip(_BLANKS)
        if not body or body[0] in "#＃":
            comments = [*comments[-20:], body[1:].strip()] if body else []
            continue
        margin = line[: len(line) - len(body)]
        if builder is None or (not _width(margin, 1) and not builder.goes_on(body)):
            if builder:
                yield builder.finish()
            builder = _Builder(source, " ".join(comments))
        comments = []
        room -= builder.add_line(number, margin, room)
        if room < 0:
            message = f"A file may have at most {limits.TOKENS:,} words and signs."
            yield Chunk("", mistake=Mistake(Place(source, number, 1), "too_large", message))
            return
    if builder:
        yield builder.finish()


def _width(margin: str, tab: int) -> int:
    return sum(tab if char == "\t" else _WIDTHS.get(char, 1) for char in margin)


class _Builder:
    def __init__(self, source: Source, doc: str) -> None:
        self.source = source
        self.chunk = Chunk(doc)
        # Each margin is measured with narrow and with wide tabs. Where the two disagree, the layout is ambiguous.
        self.margins = [(0, 0)]
        self.brackets: list[Word] = []

    def goes_on(self, body: str) -> bool:
        return bool(self.brackets) and body[0] in ")]}）】｝"

    def add_line(self, number: int, margin: str, room: int) -> int:
        """Add a line, and say how many words it had."""
        line: list[Word] = []
        try:
            for word in words(self.source, number):
                if word.kind != "COMMENT":
                    line.append(word)
                if len(line) > room:
                    return len(line)
            if line and not self.chunk.mistake:
                if not self.brackets:
                    self._open_line(line[0], (_width(margin, 1), _width(margin, 8)))
                for word in line:
                    self._add(word)
        except Mistake as mistake:
            self.chunk.mistake = self.chunk.mistake or mistake
            self.chunk.words += line
        return max(len(line), 1)

    def finish(self) -> Chunk:
        if self.brackets and not self.chunk.mistake:
            self.chunk.mistake = self._mistake(self.brackets[-1], f"This `{self.brackets[-1].text}` is never closed.")
        if self.chunk.words:
            self._end_line()
            self.chunk.words += [self.chunk.words[-1]._replace(kind="_DEDENT")] * (len(self.margins) - 1)
        return self.chunk

    def _open_line(self, first: Word, margin: tuple[int, int]) -> None:
        if not self.chunk.words:
            if margin[0]:
                raise self._mistake(first, "This line is indented, but it belongs to no declaration.")
            return
        last = self.chunk.words[-1]
        joined = any(word.kind != "STRING" and word.text in _JOINS for word in (last, first))
        if joined and margin[0] > self.margins[-1][0] and last.text != ":":
            return
        self._end_line()
        if self._compare(first, margin) > 0:
            self.margins.append(margin)
            if len(self.margins) > limits.BLOCK_DEPTH + 1:
                raise self._mistake(first, f"Blocks may nest at most {limits.BLOCK_DEPTH} deep.", "too_deep")
            self.chunk.words.append(first._replace(kind="_INDENT", text=""))
        while self._compare(first, margin) < 0:
            self.margins.pop()
            self.chunk.words.append(first._replace(kind="_DEDENT", text=""))
        if margin != self.margins[-1]:
            message = "This line's indentation matches no line above it. (A full-width space counts as two spaces.)"
            raise self._mistake(first, message, "indentation")

    def _compare(self, first: Word, margin: tuple[int, int]) -> int:
        narrow, wide = ((new > old) - (new < old) for new, old in zip(margin, self.margins[-1], strict=True))
        if narrow != wide:
            message = "This block mixes tabs and spaces, so its layout depends on the editor. Use one or the other."
            raise self._mistake(first, message, "indentation")
        return narrow

    def _end_line(self) -> None:
        last = self.chunk.words[-1]
        self.chunk.words.append(Word("_NL", "", last.line, last.end, last.end))

    def _add(self, word: Word) -> None:
        if word.kind == "SIGN" and word.text in _BRACKETS:
            self.brackets.append(word)
            if len(self.brackets) > limits.BRACKET_DEPTH:
                raise self._mistake(word, f"Brackets may nest at most {limits.BRACKET_DEPTH} deep.", "too_deep")
        elif word.kind == "SIGN" and word.text in ")]}":
            if not self.brackets:
                raise self._mistake(word, f"This `{word.text}` closes nothing.")
            opener = self.brackets.pop()
            if _BRACKETS[opener.text] != word.text:
                raise self._mistake(word, f"This `{word.text}` does not match the `{opener.text}` before it.")
            if self.chunk.words[-1][:2] == ("SIGN", ","):
                self.chunk.words.pop()
        self.chunk.words.append(word)

    def _mistake(self, word: Word, message: str, code: str = "syntax") -> Mistake:
        return Mistake(Place(self.source, word.line, word.column), code, message)
