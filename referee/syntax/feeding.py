"""Feeds words to Lark. A word is a keyword only where the grammar can take that keyword."""

from collections.abc import Sequence
from copy import copy
from functools import cache
from itertools import accumulate, takewhile
from typing import Literal, Self

from lark import Token, Tree
from lark.exceptions import UnexpectedToken
from lark.parsers.lalr_interactive_parser import InteractiveParser

from referee.syntax import tables
from referee.syntax.tokens import Word

RESERVED = frozenset({"and", "or", "not", "if", "then", "elif", "else", "for", "in", "is", "when", "while", "proceed"})
# Keywords that open a line where the first release took them only as names. They still are, if the line allows that.
LATER = frozenset(
    {
        *("move", "var", "before", "after", "instead", "adjust", "whenever", "next", "later", "at"),
        *("destroy", "transform", "turn", "cancel", "resolve", "private", "secret"),
    }
)

Start = Literal["declaration", "expr"]


class Feeder:
    """A parse in progress. After a word has been refused, it is of no more use."""

    def __init__(self, parser: InteractiveParser) -> None:
        self._parser = parser

    @classmethod
    def building(cls, start: Start) -> Self:
        return cls(tables.parser().parse_interactive(start=start))

    @classmethod
    def recognising(cls, start: Start) -> Self:
        """One that builds no tree, so that it can be forked."""
        parser = tables.parser().parse_interactive(start=start)
        parser.parser_state.parse_conf = settings = copy(parser.parser_state.parse_conf)
        settings.callbacks = {}
        return cls(parser)

    def fork(self) -> Self:
        return type(self)(self._parser.copy(deepcopy_values=False))  # type: ignore[no-untyped-call]

    def feed(self, line: Sequence[Word], start: int = 0, stop: int | None = None) -> int | None:
        """Feed a part of the line, and give the index of the first word that is refused, if one is."""
        for index in range(start, len(line) if stop is None else stop):
            try:
                self._parser.feed_token(self._token(line, index))
            except UnexpectedToken:
                return index
        return None

    def end(self) -> Tree[Token] | None:
        """None if more words were needed."""
        try:
            parsed: Tree[Token] = self._parser.feed_eof()  # type: ignore[no-untyped-call]
        except UnexpectedToken:
            return None
        return parsed

    def needs_block(self) -> bool:
        return list(self._parser.choices()) == ["_INDENT"]  # type: ignore[no-untyped-call]

    def expected(self) -> list[str]:
        """The keywords, signs and kinds of word that could come next."""
        texts = {name: text for text, name in _terminals().items()}
        accepted = self._parser.accepts()  # type: ignore[no-untyped-call]
        return sorted(texts.get(name, name) for name in accepted if not name.startswith("_BROKEN"))

    def _token(self, line: Sequence[Word], index: int) -> Token:
        word = line[index]
        kind = "NAME" if word.kind == "LOST" else word.kind
        if word.kind in ("SIGN", "NAME") and word.text in _terminals():
            keyword, choices = _terminals()[word.text], self._parser.choices()  # type: ignore[no-untyped-call]
            soft = kind == "NAME" and word.text not in RESERVED and "NAME" in choices
            if not soft or (keyword in choices and not self._is_name(line, index)):
                kind = keyword
        return Token(kind, word.text, 0, word.line, word.column, word.line, word.end, 0)

    def _is_name(self, line: Sequence[Word], index: int) -> bool:
        """Whether a word is a name, where the grammar could take it either as that or as a keyword."""
        if line[index].text not in LATER:
            return _used_as_name(line, index)
        return not _opens_later_form(line, index) or (_reads_as_attribute(line, index) and self._takes("has"))

    def _takes(self, keyword: str) -> bool:
        """Unlike the parser's `choices`, this is exact."""
        trial = self._parser.copy(deepcopy_values=False)  # type: ignore[no-untyped-call]
        trial.parser_state.parse_conf = settings = copy(trial.parser_state.parse_conf)
        settings.callbacks = {}
        try:
            trial.feed_token(Token(_terminals()[keyword], keyword))
        except UnexpectedToken:
            return False
        return True


@cache
def _terminals() -> dict[str, str]:
    """Lark's name for each keyword and sign."""
    return {terminal.pattern.value: terminal.name for terminal in tables.parser().terminals}


def _used_as_name(line: Sequence[Word], index: int) -> bool:
    """Whether a word that could start a statement is a rule being called or a variable being set."""
    if line[index].text == "whether":
        return index + 2 >= len(line) or line[index + 2].text != "of"
    if line[index].text == "game":
        return index + 1 == len(line) or line[index + 1].text not in (":", "won", "paying", "because")
    if index + 1 == len(line) or line[index + 1].kind != "SIGN":
        return False
    following = line[index + 1]
    return following.text in ("=", "+=", "-=", ".") or (following.text == "(" and following.column == line[index].end)


def _opens_later_form(line: Sequence[Word], index: int) -> bool:
    """Whether what follows a word could not follow it if it were a rule being called or a variable being set."""
    rest = list(takewhile(lambda word: word.kind != "_NL", map(line.__getitem__, range(index + 1, len(line)))))
    if not rest or rest[0].kind != "SIGN":
        return bool(rest) and rest[0].text != "when"
    assigns = any(word.kind == "SIGN" and word.text in ("=", "+=", "-=") for word in rest)
    depths = accumulate((word.text == "(") - (word.text == ")") if word.kind == "SIGN" else 0 for word in rest)
    is_call = rest[0].text == "(" and (rest[0].column == line[index].end or all(list(depths)[:-1]))
    return rest[0].text == ":" or (rest[0].text in "[(" and not (assigns or is_call))


def _reads_as_attribute(line: Sequence[Word], index: int) -> bool:
    """Whether the line could give a card an attribute, as `move 3` and `move fast, range 2` do."""
    if line[index + 1].kind != "NAME":
        return line[index + 1].text != ":"
    return index + 2 < len(line) and (line[index + 2].kind == "_NL" or line[index + 2][:2] == ("SIGN", ","))
