"""Feeds words to Lark, and turns its trees into ours and its errors into the user's words."""

import re
from collections.abc import Iterable, Sequence
from functools import cache, lru_cache
from typing import Any

from lark import Token, Tree
from lark.exceptions import UnexpectedToken
from lark.parsers.lalr_interactive_parser import InteractiveParser

from referee import limits
from referee.syntax import tables
from referee.syntax.lexer import chunks
from referee.syntax.source import Mistake, Place, Source
from referee.syntax.tokens import Word, words
from referee.syntax.tree import Declaration, File, Node
from referee.text import suggestion

RESERVED = frozenset({"and", "or", "not", "if", "then", "elif", "else", "for", "in", "is", "when", "while", "proceed"})
_IN_WORDS = {
    "NAME": "a name",
    "INT": "a number",
    "STRING": "a text in quotes",
    "_NL": "the end of the line",
    "_INDENT": "an indented block",
    "_DEDENT": "the end of the block",
    "$END": "the end of the declaration",
}
_OPERATORS = RESERVED - {"else", "then", "when"} | {*"+-*/%<>.[(|?", "==", "!=", "<=", ">=", "has", "to"}
_PIECE = re.compile(r"\\.|[{｛}｝]|[^\\{｛}｝]+|\\")
# Lark marks no gap where the body of one of these is left out. This is how many kids each has with it.
_WITH_BODY = {"kind": 3, "move": 4}
_MISTAKEN = {
    "/": " A comment starts with `#`.",
    "when": " A trigger starts with `after` or `before`.",
    "on": " A trigger starts with `after` or `before`.",
    "lose": " Write `win reason when … won by others(me)`.",
}
_FORMS = {
    "card": 'card fire_dragon "Fire Dragon": Kind x2, attribute 5',
    "remove": "remove card its_id",
    "require": 'require a_name: condition else "Why not."',
    "play": "play 0: a_move(…)",
    "refuse": "refuse 0: a_move(…) because a_requirement",
    "adjust": "adjust a_definition(…) by 1 when condition",
    "move": "move a_name(card in me.hand) in a_decision:",
    "option": "option a_name = 3 from 1 to 9",
    "put": "put card in a_zone",
    "deal": "deal 2 from a_zone to another",
    "ask": "ask a_seat: a_decision",
}
_CACHED_BYTES = 50_000


def parse(source: Source) -> File:
    """Parse all that can be parsed. The result is shared, so nobody may change it."""
    return _parse_small(source, source.path) if len(source.text) < _CACHED_BYTES else _parse(source)


@lru_cache(maxsize=64)
def _parse_small(source: Source, _label: str) -> File:
    return _parse(source)


def _parse(source: Source) -> File:
    file = File(source)
    for chunk in chunks(source):
        try:
            if chunk.mistake:
                raise chunk.mistake
            node = _node(_feed(source, chunk.words, "declaration"), source, 0)
        except Mistake as mistake:
            file.diagnostics.append(mistake.diagnostic)
            file.lost_names.update(word.text for word in chunk.words if word.kind == "NAME")
            if len(file.diagnostics) >= limits.DIAGNOSTICS:
                break
            continue
        marks: list[Node] = []
        if node.kind == "marked":
            *marks, node = node.kids
        file.declarations.append(Declaration(node, frozenset(mark.words() for mark in marks), chunk.doc))
    return file


@cache
def _terminals() -> dict[str, str]:
    """Lark's name for each keyword and sign."""
    return {terminal.pattern.value: terminal.name for terminal in tables.parser().terminals}


def _feed(source: Source, line: Sequence[Word], start: str) -> Tree[Token]:
    parser = tables.parser().parse_interactive(start=start)
    for index in range(len(line)):
        try:
            parser.feed_token(_token(parser, line, index))
        except UnexpectedToken:
            raise _unexpected(source, line, index, start) from None
    try:
        tree: Tree[Token] = parser.feed_eof()  # type: ignore[no-untyped-call]
    except UnexpectedToken:
        end = Word("_NL", "", line[-1].line, line[-1].end, line[-1].end)
        raise _unexpected(source, [*line, end], len(line), start) from None
    return tree


def _token(parser: InteractiveParser, line: Sequence[Word], index: int) -> Token:
    """A word is a keyword only where the grammar can take that keyword."""
    word = line[index]
    kind = word.kind
    if kind in ("SIGN", "NAME") and word.text in _terminals():
        keyword, choices = _terminals()[word.text], parser.choices()  # type: ignore[no-untyped-call]
        soft = kind == "NAME" and word.text not in RESERVED and "NAME" in choices
        if not soft or (keyword in choices and not _used_as_name(line, index)):
            kind = keyword
    return Token(kind, word.text, 0, word.line, word.column, word.line, word.end, 0)


def _used_as_name(line: Sequence[Word], index: int) -> bool:
    """Whether a word that could start a statement is a rule being called or a variable being set."""
    if index + 1 == len(line) or line[index + 1].kind != "SIGN":
        return False
    following = line[index + 1]
    return following.text in ("=", "+=", "-=", ".") or (following.text == "(" and following.column == line[index].end)


def _unexpected(source: Source, line: Sequence[Word], index: int, start: str) -> Mistake:
    word = line[index]
    place = Place(source, word.line, word.column)
    if word.kind == "_INDENT":
        return Mistake(place, "indentation", "This line is indented too far, or the line above it lacks its `:`.")
    expected = _expected(line, index, start)
    keywords = [text for text in expected if text.isalpha() and text.islower()]
    if index == 0 and start == "declaration":
        hint = f" To change an option, write `set {word.text} = …`." if line[1].text == "=" else ""
        hint = hint or _MISTAKEN.get(word.text) or suggestion(word.text, keywords)
        hint = hint or " A line that belongs to a rule must be indented under it."
        return Mistake(place, "syntax", f"No declaration starts with {_found(word)}.{hint}")
    hint = _hint(line, index, start, expected) or (suggestion(word.text, keywords) if word.kind == "NAME" else "")
    return Mistake(
        place, "syntax", f"Expected {_listed(expected)}, but found {_found(word)}.{hint or _form(line, index)}"
    )


def _hint(line: Sequence[Word], index: int, start: str, expected: list[str]) -> str:
    word, before = line[index], line[index - 1]
    if word.text == "=" and "==" in expected:
        return " To compare, write `==`."
    if word.text in ("<", "<=", ">", ">=") and "and" in expected:
        return " Join two comparisons with `and`."
    if (before.text, word.text) == ("else", "if"):
        return " Write `elif`."
    if not index or before.kind != "NAME":
        return ""
    if word.text in (":", "=") and {"INT", "STRING"} <= set(expected) and "not" not in expected:
        return f" An attribute is its name and then its value, with no `{word.text}` between them."
    hint = suggestion(before.text, (text for text in _expected(line, index - 1, start) if text.islower()))
    return hint or (f" To run a rule, write `{before.text}(…)`." if "+=" in expected else "")


def _form(line: Sequence[Word], index: int) -> str:
    """An example of the kind of line that went wrong."""
    first = max((at + 1 for at in range(index) if line[at].kind.startswith("_")), default=0)
    return f" It goes like this: `{_FORMS[line[first].text]}`." if line[first].text in _FORMS else ""


def _expected(line: Sequence[Word], stop: int, start: str) -> list[str]:
    """What could stand at `stop`. A failed step spoils the parser's state, so this goes over the words again."""
    parser = tables.parser().parse_interactive(start=start)
    for index in range(stop):
        parser.feed_token(_token(parser, line, index))
    # Trying each choice copies the parser, which must not copy the trees built so far.
    parser.parser_state.value_stack[:] = [None] * len(parser.parser_state.value_stack)
    texts = {name: text for text, name in _terminals().items()}
    return sorted(texts.get(name, name) for name in parser.accepts())  # type: ignore[no-untyped-call]


def _listed(expected: Iterable[str]) -> str:
    options = set(expected)
    if {"NAME", "let"} <= options:
        return "a statement"
    shown = []
    if {"NAME", "INT", "["} <= options:
        shown.append("a value")
        options -= {"NAME", "INT", "STRING", "{", "not", "if", "(", "[", "-"}
    elif "*" in options or {".", "["} <= options:
        options = options - _OPERATORS or options
    shown += [_IN_WORDS.get(text, f"`{text}`") for text in sorted(options)][:8]
    return shown[0] if len(shown) == 1 else f"{', '.join(shown[:-1])} or {shown[-1]}"


def _found(word: Word) -> str:
    return f"`{word.text}`" if word.kind in ("NAME", "SIGN", "INT") else _IN_WORDS[word.kind]


def _node(tree: Any, source: Source, depth: int) -> Node:
    if isinstance(tree, Token):
        line, column = tree.line or 1, tree.column or 1
        text = re.sub(r"\\(.)", r"\1", tree.value) if tree.type == "STRING" else tree.value
        return Node("word", Place(source, line, column), (line, tree.end_column or column), [], text)
    meta = tree.meta
    place, kind = Place(source, meta.line, meta.column), str(tree.data)
    end = (meta.end_line, meta.end_column)
    if depth > limits.TREE_DEPTH:
        message = f"This nests more than {limits.TREE_DEPTH} deep, or chains that many operators. Split it up."
        raise Mistake(place, "too_deep", message)
    if kind in ("name", "number"):
        word = _node(tree.children[0], source, depth)
        return Node(kind, word.place, word.end, [], word.text)
    if kind == "text":
        return Node(kind, place, end, _pieces(tree.children[0], source, depth))
    kids = [None if kid is None else _node(kid, source, depth + 1) for kid in tree.children]
    return Node(kind, place, end, kids + [None] * (_WITH_BODY.get(kind, 0) - len(kids)))


def _pieces(token: Token, source: Source, depth: int) -> list[Any]:
    """Split a text at its `{expressions}`."""
    line, offset = token.line or 1, token.column or 1
    pieces: list[Any] = [""]
    opened = None
    for found in _PIECE.finditer(token.value):
        piece = found.group()
        if opened is None and piece in "{｛":
            opened = found.end()
        elif opened is None:
            pieces[-1] += piece[-1] if piece[0] == "\\" else piece
        elif piece in "}｝":
            inner = list(words(source, line, offset + opened, offset + found.start()))
            if not inner or inner[-1].kind == "COMMENT":
                raise Mistake(Place(source, line, offset + opened), "syntax", "These braces hold no value.")
            pieces += [_node(_feed(source, inner, "expr"), source, depth + 10), ""]
            opened = None
    if opened is not None:
        message = "This `{` is never closed. To show a brace, write `\\{`."
        raise Mistake(Place(source, line, offset + opened), "syntax", message)
    return [piece for piece in pieces if piece != ""]
