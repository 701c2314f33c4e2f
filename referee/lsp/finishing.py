"""Finishes the half-typed statement at a cursor so that it parses, with a marker in place of the word being typed.

The compiler can then say what may stand there. Whatever follows the statement in its declaration is left out.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from referee.syntax.feeding import Feeder
from referee.syntax.lexer import chunks
from referee.syntax.source import Mistake, Source
from referee.syntax.tokens import Word, words

MARKER = "_the_cursor_"
# What is tried, in this order, for each word that a statement still lacks.
_FILLERS = (
    *(")", "]", "}", "=", ":", "_", "then", "else", "in", "by", "to", "from", "when", "with", "for", "of"),
    *("is", "seen", "face", "up", "into", "before", '""', "("),
)
_MOST_FILLERS = 60
_MARKS = {"\n": "_NL", ">": "_INDENT", '""': "STRING"}
_MARKED = r"(?:(?:replace|private|secret|kept)\s+)*"
# By how the line above a block starts: words that bring the parser into such a block.
_BLOCKS = {
    _MARKED + r"(?:card|kind|ability|change|extend\s+kind)\s+\w": "kind _ : \n >",
    _MARKED + r"(?:def|assume)\s+\w": "def _ : \n >",
    "": "rule _ : \n > if _ : _ \n",
}
_FAMILY = "for _ in _ : \n >"
_STARTS_DECLARATION = re.compile(r"[^\s#＃)\]}）】｝\u200b\ufeff]")


class Finished(NamedTuple):
    """`keywords` could stand at the cursor. If a name could too, `source` is the file with the marker there."""

    keywords: list[str]
    source: Source | None = None


def finished(source: Source, line: int, start: int, end: int) -> Finished:
    """The word being typed lies from the index `start` to `end` of a line."""
    lines, at = list(source.lines), line - 1
    head, rest = lines[at][:start] + MARKER, lines[at][end:]
    lines[at] = head + rest
    starts = [index for index, text in enumerate(lines) if _STARTS_DECLARATION.match(text)]
    top = max((index for index in starts if index <= at), default=0)
    bottom = min((index for index in starts if index > at), default=len(lines))
    first, last, parent = _statement(lines, top, bottom, at)
    opening = _opening(lines, top, parent)
    keywords: list[str] = []
    for tail in _tails(head, [rest, *lines[at + 1 : last + 1]]):
        typed = [*lines[first:at], head + tail[0], *tail[1:]]
        try:
            statement = _words(typed)
        except Mistake:
            continue
        marked = next((index for index, word in enumerate(statement) if MARKER in word.text), None)
        if marked is None:
            break
        # The colon is only looked ahead to. It keeps `after x`, under a card, from being taken for an attribute.
        feeder, fed = Feeder.recognising("declaration"), [*opening, *statement, _word(":")]
        if feeder.feed(fed, 0, len(opening) + marked) is not None:
            break
        if statement[marked].kind == "STRING":
            if not re.search(f"[{{｛][^{{}}｛｝]*{MARKER}[^{{}}｛｝]*[}}｝]", statement[marked].text):
                continue
        elif not keywords:
            keywords = [text for text in feeder.expected() if text.isalpha() and text.islower()]
        if feeder.feed(fed, len(opening) + marked, len(fed) - 1) is None and (ending := _ending(feeder)) is not None:
            final = statement[-1]
            typed[final.line - 1 :] = [f"{typed[final.line - 1][: final.end - 1]} {ending}"]
            if statement[0].text == "let" and opening[:1] == [_word("def")]:
                typed.append(typed[0][: statement[0].column - 1] + "_")
            kept = [*_without_scenarios(lines[:top]), *lines[top:first], *typed, *_without_scenarios(lines[bottom:])]
            return Finished(keywords, Source(source.name, "\n".join([*kept, ""]), source.path))
    return Finished(keywords)


def _statement(lines: list[str], top: int, bottom: int, at: int) -> tuple[int, int, int | None]:
    """The first and last lines of the statement that has this line, and the first of that whose block it is in."""
    chunk = next(chunks(Source("", "\n".join(lines[top:bottom]))), None)
    parents: list[int] = []
    first = top
    for marks, group in groupby(chunk.words if chunk else (), lambda word: word.kind.startswith("_")):
        run = list(group)
        for word in run if marks else ():
            if word.kind == "_INDENT":
                parents.append(first)
            elif word.kind == "_DEDENT":
                parents.pop()
        first = first if marks else top + run[0].line - 1
        if not marks and first <= at < top + run[-1].line:
            return first, top + run[-1].line - 1, parents[-1] if parents else None
    return at, at, None


def _opening(lines: list[str], top: int, parent: int | None) -> list[Word]:
    if parent is None:
        return []
    above = lines[parent].strip()
    family = parent == top and re.match(r"for\s", above)
    text = _FAMILY if family else next(text for start, text in _BLOCKS.items() if re.match(start, above))
    return [_word(one) for one in text.split(" ")]


def _tails(head: str, rest: list[str]) -> Iterator[list[str]]:
    """What may follow the cursor: what was typed, nothing, or the end of a `{value}` in a text."""
    if head.split()[-2:] == ["whether", MARKER]:
        yield [" of"]
    yield rest
    yield [""]
    if "{" in head or "｛" in head:
        yield ["}" + rest[0]]
        yield from ([f"}}{quote}"] for quote in "\"'」』")


def _words(lines: Sequence[str]) -> list[Word]:
    source = Source("", "\n".join(lines))
    return [word for number in range(len(lines)) for word in words(source, number + 1) if word.kind != "COMMENT"]


def _word(text: str) -> Word:
    kind = _MARKS.get(text, "NAME" if text.isidentifier() else "SIGN")
    return Word(kind, "" if text in _MARKS else text, 0, 0, 1)


def _ending(feeder: Feeder) -> str | None:
    """Words after which the line can end, with no block under it."""
    added: list[str] = []
    for _ in range(_MOST_FILLERS):
        for text in ("\n", *_FILLERS):
            trial = feeder.fork()
            if trial.feed([_word(text), _word("_")], 0, 1) is None and not trial.needs_block():
                break
        else:
            return None
        if text == "\n":
            return " ".join(added)
        feeder = trial
        added.append(text)
    return None


def _without_scenarios(lines: list[str]) -> Iterator[str]:
    """No name comes from a scenario, and a file of tests has little else to parse."""
    skipping = False
    for line in lines:
        skipping = line.startswith("scenario ") if _STARTS_DECLARATION.match(line) else skipping
        if not skipping:
            yield line
