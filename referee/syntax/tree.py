"""The syntax tree."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from referee.errors import Diagnostic
from referee.syntax.source import Place, Source


@dataclass(slots=True, eq=False)
class Node:
    """`kind` is a rule of `grammar/rules.lark`, or `word` for a token. An absent optional part is None in `kids`.

    The kids of a `text` are its pieces: plain strings, and the expressions in braces.
    """

    kind: str
    place: Place
    end: tuple[int, int]
    kids: list[Any]
    text: str = ""

    def walk(self) -> Iterator["Node"]:
        pending = [self]
        while pending:
            node = pending.pop()
            yield node
            pending += [kid for kid in reversed(node.kids) if isinstance(kid, Node)]

    def words(self) -> str:
        """The tokens that are this node's kids, such as `is not` or `Seat.hand`'s two names."""
        return " ".join(kid.text for kid in self.kids if kid is not None)

    def excerpt(self) -> str:
        """The node as it was typed, on one line."""
        lines = self.place.source.lines[self.place.line - 1 : self.end[0]]
        lines[-1] = lines[-1][: self.end[1] - 1]
        lines[0] = lines[0][self.place.column - 1 :]
        return " ".join(line.strip() for line in lines)


@dataclass(slots=True, eq=False)
class Declaration:
    """`marks` are the words before it, such as `replace`. `doc` is the comment directly above it."""

    node: Node
    marks: frozenset[str]
    doc: str


@dataclass(eq=False)
class File:
    source: Source
    declarations: list[Declaration] = field(default_factory=list)
    diagnostics: list[Diagnostic] = field(default_factory=list)
    # Names in declarations that did not parse. Their uses are not reported as unknown.
    lost_names: set[str] = field(default_factory=set)
