"""Repairs a declaration that does not parse, so that a syntax error loses only its own line.

Each such line is replaced by the grammar's `broken`, which holds the line's names and the block under it.
"""

from collections.abc import Sequence
from typing import NamedTuple

from referee import limits
from referee.syntax.explaining import explained
from referee.syntax.feeding import Feeder
from referee.syntax.source import Mistake, Source
from referee.syntax.tokens import Word

_DEPTHS = {"_INDENT": 1, "_DEDENT": -1}
_CARD_WORDS = ("card", "kind", "change")


class Repaired(NamedTuple):
    """`words` is sure to parse."""

    words: list[Word]
    mistakes: list[Mistake]


def repaired(source: Source, words: Sequence[Word]) -> Repaired:
    """What is wrong under a broken line is not reported, as it is not known what such a block was meant to hold."""
    feeder, done = Feeder.recognising("declaration"), Repaired([], [])
    at = depth = 0
    # The depth of the latest broken line, for as long as the lines that follow belong to it.
    broken_depth: int | None = None
    while at < len(words):
        end = _end_of_line(words, at)
        if broken_depth is not None and depth <= broken_depth and words[at].text not in ("elif", "else"):
            broken_depth = None
        before, line = feeder.fork(), words[at:end]
        refused = feeder.feed(words, at, end)
        if refused is None and not _can_go_on(feeder, words, end):
            refused = end
        if refused is not None:
            # The lexer has reported a line that it marked.
            if broken_depth is None and not any(word.kind == "MISTAKE" for word in words[refused : refused + 1]):
                done.mistakes.append(explained(source, before, words[at : end + 1], refused - at, outermost=not at))
            broken_depth = depth if broken_depth is None else broken_depth
            feeder, line = before, _stand_in(line, outermost=not at)
            if feeder.feed(line) is not None or len(done.mistakes) >= limits.DIAGNOSTICS:
                # No line can be missing here, so the declaration is lost.
                return Repaired(_stand_in(words, outermost=True), done.mistakes)
        done.words.extend(line)
        depth += sum(_DEPTHS.get(word.kind, 0) for word in line)
        at = end
    return done


def _end_of_line(words: Sequence[Word], at: int) -> int:
    """A line takes with it the `_INDENT` that follows it. Each `_DEDENT` counts as a line."""
    if words[at].kind == "_DEDENT":
        return at + 1
    end = next(index for index in range(at, len(words)) if words[index].kind == "_NL") + 1
    return end + (end < len(words) and words[end].kind == "_INDENT")


def _can_go_on(feeder: Feeder, words: Sequence[Word], end: int) -> bool:
    """False after a line that needs a block and has none."""
    if words[end - 1].kind != "_NL":
        return True
    return feeder.fork().end() is not None if end == len(words) else not feeder.needs_block()


def _stand_in(line: Sequence[Word], *, outermost: bool) -> list[Word]:
    names = [word._replace(kind="LOST") for word in line if word.kind == "NAME"]
    holds_traits = outermost and any(word.text in _CARD_WORDS for word in names[:2])
    opens = line[-1].kind == "_INDENT"
    last = line[-1 - opens]
    return [
        line[0]._replace(kind="_BROKEN_CARD" if holds_traits else "_BROKEN", text=""),
        *names,
        last._replace(kind="_NL"),
        *([line[-1]] if opens else []),
    ]
