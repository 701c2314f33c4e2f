"""The declarations that are in force once a game's house rules are stacked on it."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, Generic, Literal, TypeGuard, TypeVar

from referee.compiler.link.hiding import LATER_BUILT_INS
from referee.syntax import tree
from referee.syntax.source import Place

LANGUAGE_VERSION = 1

# A name is unique within its namespace.
Namespace = Literal["value", "type", "action", "decision", "win", "assume", "hook", "display", "game"]
# The declarations that can have triggers, modifiers, moves and variables under them.
BEARERS = ("card", "kind", "ability")
Form = TypeVar("Form", bound=tree.Node)


@dataclass(eq=False)
class Symbol:
    """Something that has a name. `word` says what it is, as the language does, and `place` is where it is named."""

    word: str
    name: str
    place: Place


@dataclass(eq=False)
class Entry(Symbol, Generic[Form]):
    """A declaration that house rules can replace or remove. `bearer` is the card, kind or ability that it is under."""

    node: Form
    original: Form
    marks: frozenset[str] = frozenset()
    doc: str = ""
    bearer: tree.Name | None = None
    removed: bool = False

    @property
    def file(self) -> str:
        return self.place.source.name

    @property
    def replaced(self) -> bool:
        return self.node is not self.original


def declares(symbol: Symbol | None, form: type[Form]) -> TypeGuard[Entry[Form]]:
    return isinstance(symbol, Entry) and isinstance(symbol.node, form)


def owned_name(owned: tree.Owned) -> str:
    """`hand` of a seat is `Seat.hand`. Whatever kind of card has `hp`, it is `Card.hp`."""
    if owned.owner is None:
        return owned.name.text
    return f"{'Seat' if owned.owner.text == 'Seat' else 'Card'}.{owned.name.text}"


def split_move(move: tree.Move) -> tuple[tree.Block, tree.Block]:
    """A move's lines up to its last `require`, and what it then does."""
    ends = (index + 1 for index, line in enumerate(move.body) if isinstance(line, tree.Require | tree.RequireCheck))
    end = max(ends, default=0)
    return move.body[:end], move.body[end:]


@dataclass
class Linked:
    """`files` are in the order in which they apply, the base game first. Some are `bundled`."""

    files: list[tree.File]
    bundled: frozenset[str]
    title: str = ""
    entries: dict[tuple[Namespace, str], Entry[Any]] = field(default_factory=dict)
    settings: list[tree.Setting] = field(default_factory=list)
    # By `move.requirement`: what replaces it, or where it is removed.
    requirements: dict[str, tree.NewRequire | tree.Owned] = field(default_factory=dict)
    # By `card` or `every`, and then the name of a card or a kind: the traits that `change` gives it.
    changes: dict[tuple[str, str], list[tree.Attribute | tree.Start]] = field(default_factory=lambda: defaultdict(list))
    # By the name of a move or a check: the lines that `extend` adds before its own, and after them.
    first_lines: dict[str, list[tree.Statement]] = field(default_factory=lambda: defaultdict(list))
    added_lines: dict[str, list[tree.Statement]] = field(default_factory=lambda: defaultdict(list))
    # The declarations that add to another, or that have no name.
    unnamed: list[tree.TopLevel] = field(default_factory=list)

    def reaches(self, name: tree.Name, symbol: Symbol) -> bool:
        """Whether a name can mean a symbol. A user's does not hide a later built-in name from a bundled file."""
        later = symbol.name.rpartition(".")[2] in LATER_BUILT_INS
        return not later or name.place.source.name not in self.bundled or symbol.place.source.name in self.bundled

    def each(self, form: type[Form]) -> Iterator[Entry[Form]]:
        """The entries of one form that are not removed."""
        return (entry for entry in self.entries.values() if isinstance(entry.node, form) and not entry.removed)

    def hooks(self) -> Iterator[Entry[tree.Hook]]:
        return (entry for entry in self.entries.values() if isinstance(entry.node, tree.Hook) and not entry.removed)

    def names(self, *words: str) -> list[str]:
        return [entry.name for entry in self.entries.values() if entry.word in words and not entry.removed]

    def all(self, form: type[Form]) -> list[Form]:
        """The unnamed declarations of one form."""
        return [node for node in self.unnamed if isinstance(node, form)]

    def guard_lines(self, entry: Entry[tree.Move] | Entry[tree.Check]) -> tree.Block:
        """The lines that decide whether a move is legal, or those of a check, with all that house rules have added."""
        own = split_move(entry.node)[0] if isinstance(entry.node, tree.Move) else entry.node.body
        return (*self.first_lines.get(entry.name, ()), *own, *self.added_lines.get(entry.name, ()))

    def count_first(self, name: str) -> int:
        """How many of those lines were added `first`. What they declare is not in scope for the rest."""
        return len(self.first_lines.get(name, ()))

    def requirement_names(self, entry: Entry[tree.Move] | Entry[tree.Check]) -> list[str]:
        return [one.name.text for one in self.guard_lines(entry) if isinstance(one, tree.Require | tree.RequireCheck)]
