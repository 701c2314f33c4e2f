"""What the names of a game mean, and the scope in which a piece of it is checked."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from typing import Any

from referee import limits
from referee.compiler import ir
from referee.compiler.ir import Function, Local, Op
from referee.compiler.link import Entry, Linked
from referee.compiler.report import Report, Reported
from referee.runtime import slots
from referee.runtime.layout import DecisionInfo, Family, Layout, MoveInfo, Variable
from referee.runtime.types import BOOL, INT, SEAT, TEXT, Type, list_of, optional
from referee.syntax.source import Mistake, Place
from referee.syntax.tree import Node

ACTIVE = Variable("active", "table", slots.ACTIVE, SEAT)
DIRTY = Variable("dirty", "table", slots.DIRTY, INT)
ARMED = Variable("armed", "table", slots.ARMED, INT)
PEEKED = Variable("peeked", "table", slots.PEEKED, BOOL)
DEPTH = Variable("depth", "table", slots.DEPTH, INT)
_SIMPLE_TYPES = {"Int": INT, "Bool": BOOL, "Text": TEXT, "Seat": SEAT}
BUILT_IN_TYPES = (*_SIMPLE_TYPES, "Card", "Name", "Zone")


@dataclass(eq=False)
class Kind:
    """`lineage` is the kind and all above it. `members` are the kinds that a card of this type can actually have."""

    name: str
    parents: list[str]
    doc: str
    lineage: list[str] = field(default_factory=list)
    members: frozenset[str] = frozenset()
    attributes: dict[str, Type] = field(default_factory=dict)
    traits: list[Node] = field(default_factory=list)


@dataclass(eq=False)
class Option:
    name: str
    type: Type
    default: Any
    value: Any
    least: int | None
    most: int | None
    doc: str


@dataclass(eq=False)
class Decision:
    """`lister` gives a seat's legal moves, and `dispatcher` runs the one that it made."""

    info: DecisionInfo
    lister: Function
    dispatcher: Function


class Symbols:
    def __init__(self, linked: Linked, report: Report) -> None:
        self.linked = linked
        self.report = report
        self.layout = Layout()
        self.top = Place(linked.files[0].source, 1, 1)
        self.enums: dict[str, Type] = {}
        self.members: dict[str, Op] = {}
        self.kinds: dict[str, Kind] = {}
        self.options: dict[str, Option] = {}
        self.families: dict[str, Family] = {}
        self.decisions: dict[str, Decision] = {}
        # Each move's `guards.Guard`.
        self.guards: dict[MoveInfo, Any] = {}
        self.functions: list[Function] = []
        # Definitions, variables, rules and moves, once they are checked. None marks one that has a mistake.
        self.checked: dict[Entry, Any] = {}
        self.check_on_demand: Callable[[Entry], None] = lambda _: None
        # Code that must not use chance, with what to call it if it does.
        self.must_be_pure: list[tuple[Op, Place, str]] = []
        self.me = Local("me", SEAT)
        self.wins = self.function("wins", self.top, [])
        # Set if a trigger watches `put`: every movement of a card then goes through this rule.
        self.put: Function | None = None
        self._labels: dict[frozenset[str], str] = {}
        self._tables: dict[object, tuple[Any, ...]] = {}

    def function(self, name: str, place: Place, params: Iterable[Local], result: Type | None = None) -> Function:
        self.functions.append(Function(f"f{len(self.functions)}", name, place, list(params), result))
        return self.functions[-1]

    def entry(self, space: str, name: str, at: Node) -> Entry | None:
        entry = self.linked.entries.get((space, name))
        if entry is None or entry.removed:
            return None
        if "private" in entry.marks and entry.file != at.place.source.name:
            raise Mistake(at.place, "private", f"`{name}` is private to {entry.original.place.source.label}.")
        return entry

    def meaning(self, entry: Entry) -> Any:
        if entry not in self.checked:
            self.check_on_demand(entry)
        if self.checked[entry] is None:
            raise Reported
        return self.checked[entry]

    def names(self, *words: str) -> list[str]:
        return [entry.name for entry in self.linked.each(*words)]

    def pure(self, op: Op, node: Node, what: str) -> Op:
        self.must_be_pure.append((op, node.place, what))
        return op

    # Types

    @property
    def card(self) -> Type:
        return Type("card", "Card", kinds=self.kinds["Card"].members)

    def card_type(self, kinds: frozenset[str], form: str = "card") -> Type:
        if not self._labels:
            self._labels = {kind.members: name for name, kind in self.kinds.items()}
            self._labels[self.kinds["Card"].members] = "Card"
        return Type(form, self._labels.get(kinds) or " | ".join(sorted(kinds)) or "no card", kinds=kinds)

    def kinds_of(self, node: Node) -> frozenset[str]:
        """The kinds that a `kinds` node, or one word, stands for."""
        found: set[str] = set()
        for word in node.kids or [node]:
            if word.text not in self.kinds:
                raise self.report.unknown(word, "kind of card called", [*self.kinds, *BUILT_IN_TYPES, *self.enums])
            self.entry("type", word.text, word)
            found |= self.kinds[word.text].members
        return frozenset(found)

    def type(self, node: Node) -> Type:
        if node.kind == "optional_type":
            return optional(self.type(node.kids[0]))
        if node.kind == "list_type":
            return self.listed(self.type(node.kids[0]), node)
        name = node.kids[0].text
        if node.kind == "of_type":
            if name not in ("Name", "Zone"):
                raise Mistake(node.place, "type", "Only `Name` and `Zone` take `of`.")
            return self.card_type(self.kinds_of(node.kids[1]), name.lower())
        if len(node.kids) == 1 and name in ("Name", "Zone"):
            return self.card_type(self.card.kinds, name.lower())
        if len(node.kids) == 1 and (simple := _SIMPLE_TYPES.get(name) or self.enums.get(name)):
            return simple
        return self.card_type(self.kinds_of(node))

    def listed(self, item: Type, at: Node) -> Type:
        if item.plain.form in ("list", "table"):
            raise Mistake(at.place, "type", "A list cannot hold lists or tables. Join lists with `+`.")
        return list_of(item)

    # Constant tables, by card

    def _table(self, key: object, build: Callable[[], tuple[Any, ...]]) -> tuple[Any, ...]:
        if key not in self._tables:
            self._tables[key] = build()
        return self._tables[key]

    def kind_table(self, kinds: frozenset[str]) -> tuple[bool, ...]:
        return self._table(kinds, lambda: self.layout.of_kinds(kinds))

    def name_table(self) -> tuple[int, ...]:
        return self._table("", lambda: tuple(design.first for design in self.layout.cards))

    def attribute_table(self, name: str, of: Type) -> tuple[Any, ...]:
        """Cards without the attribute get a filler, so that a requirement may be tested ahead of its guard."""
        other = filler(of)
        return self._table(name, lambda: tuple(design.attributes.get(name, other) for design in self.layout.cards))

    def zone_table(self, families: Iterable[Family]) -> tuple[bool, ...]:
        wanted = frozenset(families)
        return self._table((wanted,), lambda: tuple(family in wanted for family in self.layout.zones))


def filler(of: Type) -> Any:
    """What a variable of this type holds if nothing else is said."""
    return {"optional": None, "list": (), "bool": False, "text": ""}.get(of.form, 0)


@dataclass
class Scope:
    """`names` holds each local as the expression that reads it, whose type may be narrower than it was declared."""

    symbols: Symbols
    names: dict[str, Op | None] = field(default_factory=dict)
    in_loop: bool = False
    in_scenario: bool = False
    # In an `instead of`: the rest of the chain, and the arguments that it gets unless others are given.
    proceed: tuple[Function, list[Op]] | None = None

    def child(self, **changes: Any) -> "Scope":
        return replace(self, names=dict(self.names), **changes)

    def declare(self, word: Node, of: Type, *, mutable: bool = False) -> Local:
        if len(self.names) + (word.text not in self.names) > limits.LOCALS:
            raise Mistake(word.place, "too_large", f"A rule may have {limits.LOCALS} local names at a time.")
        local = Local(word.text, of, mutable)
        self.names[word.text] = ir.use(local)
        return local

    def narrow(self, test: Op, truth: bool) -> None:
        """Take in what a test's outcome tells of the kinds of cards."""
        if test.code == "not":
            self.narrow(test.args[0], not truth)
        elif test.code == ("and" if truth else "or"):
            for part in test.args:
                self.narrow(part, truth)
        elif test.code == "is" and test.data:
            local, *types = test.data
            for name, op in self.names.items():
                if op is not None and op.data is local:
                    self.names[name] = Op("local", types[truth], (), local)

    def given(self, test: Op, truth: bool = True) -> "Scope":
        inner = self.child()
        inner.narrow(test, truth)
        return inner
