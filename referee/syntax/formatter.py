"""Lays out a rule file in the one standard way.

Blocks are indented by four spaces, words are spaced alike, and signs take their plain forms. Where lines break is left
to the author, and so is all that stands inside a text or a comment.
"""

from dataclasses import dataclass, field
from itertools import pairwise

from referee.errors import RefereeError, RulesError
from referee.syntax import tree
from referee.syntax.lexer import chunks
from referee.syntax.parser import parse
from referee.syntax.source import Source
from referee.syntax.tokens import Word, words

_STEP = "    "
_OPENERS, _CLOSERS = ("(", "[", "{"), (")", "]", "}")
# The forms whose `name` may be followed by brackets.
_WITH_BRACKETS = (
    tree.Call | tree.Definition | tree.Rule | tree.Check | tree.Assume | tree.Move | tree.Choose | tree.RequireCheck
    | tree.Record
)  # fmt: skip

Spot = tuple[int, int]


@dataclass
class _Facts:
    """What the tree says of signs, by line and column: where no space may go before one, and after one."""

    tight_before: set[Spot] = field(default_factory=set)
    tight_after: set[Spot] = field(default_factory=set)
    # Each index, as the end of what is indexed.
    indexed: set[Spot] = field(default_factory=set)
    # The start of each word that a `(` would follow with no space.
    called: set[Spot] = field(default_factory=set)


def formatted(source: Source) -> str:
    """Raises RulesError if the file does not parse."""
    file = parse(source)
    if file.diagnostics:
        raise RulesError(file.diagnostics)
    text = "".join(f"{line}\n" for line in _lines(source, _facts(file), _depths(source)))
    again = parse(Source(source.name, text, source.path))
    if again.diagnostics or meaning(again) != meaning(file):
        raise RefereeError(f"{source.label} was left as it is, because laying it out would change its meaning.")
    return text


def meaning(file: tree.File) -> list[object]:
    """All that the compiler reads of a file, apart from where things stand."""
    return [(one.marks, one.doc, one.node.shape()) for one in file.declarations]


def _facts(file: tree.File) -> _Facts:
    facts = _Facts()
    for node in file.walk():
        match node:
            case tree.Negate():
                facts.tight_after.add(_start(node))
            case tree.Index(owner=owner):
                facts.indexed.add((owner.place.end_line, owner.place.end_column))
            case tree.Path(parts=parts):
                facts.tight_after.update(map(_start, parts[:-1]))
                facts.tight_before.update(map(_start, parts[1:]))
            case _ if called := _called(node):
                facts.called.add(_start(called))
    return facts


def _called(node: tree.Node) -> tree.Node | None:
    """The part of a node that its arguments or parameters follow."""
    match node:
        case tree.Trigger() | tree.Modifier() | tree.LastingTrigger() | tree.LastingModifier() | tree.Until():
            return node.target
        case tree.Begin():
            return node.rule
        case tree.Play():
            return node.move
        case tree.Proceed():
            return node
    return node.name if isinstance(node, _WITH_BRACKETS) else None


def _start(node: tree.Node) -> Spot:
    return node.place.line, node.place.column


def _depths(source: Source) -> dict[int, int]:
    """The indentation of each line that starts a declaration or a statement. The other lines go on from these."""
    depths = {}
    for chunk in chunks(source):
        depth, fresh = 0, True
        for word in chunk.words:
            depth += (word.kind == "_INDENT") - (word.kind == "_DEDENT")
            if fresh and not word.kind.startswith("_"):
                depths[word.line] = depth
            fresh = word.kind.startswith("_")
    return depths


def _lines(source: Source, facts: _Facts, depths: dict[int, int]) -> list[str]:
    lines: list[str] = []
    # Comments and blank lines wait for the next line of code, whose indentation they take.
    waiting: list[tuple[int, str]] = []
    # The indentation of each open block as it was typed, and that of the line on which each open bracket stands.
    margins: list[int] = []
    brackets: list[int] = []
    depth = 0
    for number, typed in enumerate(source.lines, 1):
        line = list(words(source, number))
        margin = len(typed[: line[0].column - 1].expandtabs(4)) if line else 0
        if not line or line[0].kind == "COMMENT":
            waiting.append((margin, _comment(line[0]) if line else ""))
            continue
        if number in depths:
            depth = level = depths[number]
        elif brackets:
            level = brackets[-1] + (not _is(line[0], *_CLOSERS))
        else:
            level = depth + 1
        _flush(lines, waiting, level + _is(line[0], *_CLOSERS), margins if number in depths else [])
        if number in depths:
            margins[depth:] = [margin]
        lines.append(_STEP * level + _joined(source, line, facts))
        for word in line:
            if _is(word, *_OPENERS):
                brackets.append(level)
            elif _is(word, *_CLOSERS):
                brackets.pop()
    _flush(lines, waiting, 0, margins)
    while lines and not lines[-1]:
        lines.pop()
    return lines


def _flush(lines: list[str], waiting: list[tuple[int, str]], level: int, margins: list[int]) -> None:
    """A comment that was typed as deep as a block that has just ended stays in that block."""
    for margin, comment in waiting:
        if comment:
            own = max((at for at, typed in enumerate(margins) if typed <= margin), default=0)
            lines.append(_STEP * max(own, level) + comment)
        elif lines and lines[-1]:
            lines.append("")
    waiting.clear()


def _comment(word: Word) -> str:
    return f"#{word.text}" if word.text[:1] in ("", " ", "#", "!") else f"# {word.text.lstrip()}"


def _joined(source: Source, line: list[Word], facts: _Facts) -> str:
    parts = [_spelled(source, line[0])]
    for before, word in pairwise(line):
        parts.append(f"  {_comment(word)}" if word.kind == "COMMENT" else _gap(before, word, facts))
        parts.append("" if word.kind == "COMMENT" else _spelled(source, word))
    return "".join(parts)


def _gap(before: Word, word: Word, facts: _Facts) -> str:
    tight = (
        _is(word, ",", ":", ".", "?", *_CLOSERS)
        or _is(before, ".", *_OPENERS)
        or (word.line, word.column) in facts.tight_before
        or (before.line, before.column) in facts.tight_after
        or (_is(word, "(") and (before.line, before.column) in facts.called)
        or (_is(word, "[") and _indexes(before, facts))
    )
    return "" if tight else " "


def _indexes(before: Word, facts: _Facts) -> bool:
    """Brackets around what is indexed are not in the tree, but only an index can follow them with `[`."""
    return (before.line, before.end) in facts.indexed or _is(before, *_CLOSERS)


def _is(word: Word, *signs: str) -> bool:
    return word.kind == "SIGN" and word.text in signs


def _spelled(source: Source, word: Word) -> str:
    typed = source.lines[word.line - 1][word.column - 1 : word.end - 1]
    if word.kind == "STRING":
        return typed if '"' in word.text.replace("\\\\", "").replace('\\"', "") else f'"{word.text}"'
    return typed if word.kind == "INT" and typed.isascii() and "_" in typed else word.text
