"""What the checker knows of a game so far: the meaning of each declaration, and the types that it has made."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple, TypeVar

from referee import limits
from referee.compiler import ir
from referee.compiler.check.watched import Bearer, Deferred, Watched
from referee.compiler.ir import operations as ops
from referee.compiler.ir.module import Module
from referee.compiler.link.linked import Entry, Linked, Namespace, Symbol, declares
from referee.compiler.names.resolution import Resolution
from referee.compiler.report import Report, Reported
from referee.runtime.layout import Design, Dropping, Family, Variable
from referee.runtime.types import BOOL, EFFECT, INT, SEAT, TEXT, Form, Type, Value, filler, list_of, optional
from referee.syntax import tree
from referee.syntax.source import Mistake, Place

_SIMPLE_TYPES = {"Int": INT, "Bool": BOOL, "Text": TEXT, "Seat": SEAT}
_OF_KINDS: dict[str, Form] = {"Name": "name", "Zone": "zone"}
BUILT_IN_TYPES = (*_SIMPLE_TYPES, "Card", *_OF_KINDS)

_TOO_DEEP = f"Lists and records may lie at most {limits.VALUE_DEPTH} deep inside each other."

_Meaning = TypeVar("_Meaning")


@dataclass(eq=False)
class Kind:
    """`lineage` is the kind and all above it. `members` are the kinds that a card of this type can actually have."""

    name: str
    parents: list[str]
    doc: str
    lineage: list[str] = field(default_factory=list)
    members: frozenset[str] = frozenset()
    attributes: dict[str, Type] = field(default_factory=dict)
    traits: list[tree.Trait] = field(default_factory=list)


@dataclass(eq=False)
class Option:
    """An option, with the `value` that it has in this game."""

    name: str
    type: Type
    default: int
    value: int
    least: int | None
    most: int | None
    doc: str

    def shown(self, value: int) -> int | str:
        """One of its values as users give it."""
        return self.type.members[value] if self.type.members else value


class Narrowing(NamedTuple):
    """What a test tells of a local: its type if the test fails, and if it holds."""

    local: ir.Local
    no: Type
    yes: Type


class PureCode(NamedTuple):
    """Code that must not use chance. `what` is what to call it if it does."""

    code: ir.Expr
    place: Place
    what: str


class Interruption(NamedTuple):
    """What a decision needs if a seat may drop out meanwhile. `function` runs `drop_out` for each that is leaving."""

    function: ir.Function
    variables: Dropping


class Symbols:
    """A declaration with a mistake has no meaning here, and asking for that raises `Reported`."""

    def __init__(self, linked: Linked, resolution: Resolution, report: Report) -> None:
        self.linked = linked
        self.resolution = resolution
        self.report = report
        self.top = linked.files[0].source.place(1, 1)
        self.module = Module(self.top)
        self.layout = self.module.layout

        # By name.
        self.enums: dict[str, Type] = {}
        self.members: dict[str, ir.Const] = {}
        self.kinds: dict[str, Kind] = {}
        self.options: dict[str, Option] = {}
        self.designs: dict[str, Design] = {}
        self.families: dict[str, Family] = {}
        # By what has it, such as `zone`, and its name: the traits that `look` gives it.
        self.looks: dict[tuple[str, str], dict[str, Any]] = {}
        self.bearers: dict[str, Bearer] = {}
        # The definitions and rules that the language adds to a game that needs them.
        self.built_in: dict[str, ir.Function] = {}
        # By entry. `functions` has definitions, rules and what moves do, and `signatures` the parameters that
        # authors wrote for these and for checks.
        self.variables: dict[Symbol, Variable] = {}
        self.functions: dict[Symbol, ir.Function] = {}
        self.signatures: dict[Symbol, list[ir.Local]] = {}
        self.records: dict[Symbol, Type] = {}
        self._open_records: list[Symbol] = []
        # Checks a definition or a variable that is used before its turn.
        self.check_early: Callable[[Symbol], None] = lambda _: None

        # What the checker notes of the code that it makes.
        self.pure_code: list[PureCode] = []
        self.narrowings: dict[ir.Expr, Narrowing | None] = {}
        # The lists of all cards in a family of zones.
        self.whole_families: dict[ir.Expr, Family] = {}
        # What each parameter of a move is picked from.
        self.origins: dict[ir.Local, ir.Expr] = {}
        # Only for an editor: the local names at each statement, expression and local's declaration that was reached.
        self.locals_at: dict[tree.Node, dict[str, ir.Use | None]] | None = None

        # The hooks and the deferred effects, until they are woven in.
        self.watched: dict[ir.Function, Watched] = {}
        self.deferred: list[Deferred] = []

        self.ability = Type("enum", "Ability")
        self.me = ir.Local("me", SEAT)
        # Set if a trigger watches `put`: every movement of a card then goes through this rule.
        self.put: ir.Function | None = None
        # Set if a trigger watches `drop_out`.
        self.drop_out: ir.Function | None = None
        # Set if, besides, there may be decisions after a seat has dropped out.
        self.interruption: Interruption | None = None
        self._tables: dict[object, tuple[Value, ...]] = {}

    # Names

    def entry(self, name: tree.Name) -> Entry[Any] | None:
        """The entry that the resolver found for a name, unless it was removed."""
        return self._visible(self.resolution.uses.get(name), name)

    def find(self, space: Namespace, text: str, at: tree.Name) -> Entry[Any] | None:
        """An entry that may be meant by a name that the resolver could not be sure of."""
        return self._visible(self.linked.entries.get((space, text)), at)

    def note_use(self, name: tree.Name, symbol: Symbol | None) -> None:
        if symbol:
            self.resolution.uses[name] = symbol

    def _visible(self, symbol: Symbol | None, at: tree.Name) -> Entry[Any] | None:
        if not isinstance(symbol, Entry) or symbol.removed or not self.linked.reaches(at, symbol):
            return None
        if "private" in symbol.marks and symbol.file != at.place.source.name:
            raise Mistake(at.place, "private", f"`{symbol.name}` is private to {symbol.place.source.label}.")
        return symbol

    def variable(self, entry: Symbol) -> Variable:
        if entry not in self.variables:
            self.check_early(entry)
        return meaning(self.variables, entry)

    def function(self, entry: Symbol) -> ir.Function:
        if entry not in self.functions:
            self.check_early(entry)
        return meaning(self.functions, entry)

    def pure(self, code: ir.Expr, node: tree.Node, what: str) -> ir.Expr:
        return self.pure_at(code, node.place, what)

    def pure_at(self, code: ir.Expr, place: Place, what: str) -> ir.Expr:
        self.pure_code.append(PureCode(code, place, what))
        return code

    # Types

    @cached_property
    def card(self) -> Type:
        return Type("card", "Card", kinds=self.kinds["Card"].members)

    @cached_property
    def zone(self) -> Type:
        return self.card_type(self.card.kinds, "zone")

    @cached_property
    def _labels(self) -> dict[frozenset[str], str]:
        return {kind.members: name for name, kind in self.kinds.items()} | {self.card.kinds: "Card"}

    def card_type(self, kinds: frozenset[str], form: Form = "card") -> Type:
        return Type(form, self._labels.get(kinds) or " | ".join(sorted(kinds)) or "no card", kinds=kinds)

    def kinds_of(self, *names: tree.Name) -> frozenset[str]:
        """The kinds that a card can have if it is of one of these."""
        for name in names:
            if name.text not in self.kinds:
                others = self.linked.names("enum", "record")
                raise self.report.unknown(name, "kind of card called", [*self.kinds, *BUILT_IN_TYPES, *others])
            self.note_use(name, self.find("type", name.text, name))
        return frozenset[str]().union(*(self.kinds[name.text].members for name in names))

    def type(self, node: tree.TypeName) -> Type:
        match node:
            case tree.OptionalType():
                return optional(self.type(node.item))
            case tree.ListType():
                return self.listed(self.type(node.item), node)
            case tree.OfType():
                if node.name.text not in _OF_KINDS:
                    raise Mistake(node.place, "type", "Only `Name` and `Zone` take `of`.")
                return self.card_type(self.kinds_of(*node.kinds.options), _OF_KINDS[node.name.text])
        alone = node.options[0].text if len(node.options) == 1 else ""
        if alone in _OF_KINDS:
            return self.card_type(self.card.kinds, _OF_KINDS[alone])
        if alone not in ("", *BUILT_IN_TYPES) and declares(
            entry := self.find("type", alone, node.options[0]), tree.Record
        ):
            return self.record(entry)
        later = {"Ability": self.ability, "Effect": EFFECT}
        if alone in later and not self.find("type", alone, node.options[0]):
            return later[alone]
        return _SIMPLE_TYPES.get(alone) or self.enums.get(alone) or self.card_type(self.kinds_of(*node.options))

    def listed(self, item: Type, at: tree.Node) -> Type:
        if item.plain.form == "table":
            raise Mistake(at.place, "type", "A list cannot hold tables.")
        if item.depth >= limits.VALUE_DEPTH:
            raise Mistake(at.place, "too_deep", _TOO_DEEP)
        return list_of(item)

    def record(self, entry: Entry[tree.Record]) -> Type:
        """The type that a record declares."""
        if entry in self._open_records:
            raise Mistake(entry.node.name.place, "cycle", f"`{entry.name}` would hold itself.")
        if len(self._open_records) >= limits.VALUE_DEPTH:
            raise Mistake(self._open_records[0].place, "too_deep", _TOO_DEEP)
        if entry not in self.records:
            self._open_records.append(entry)
            try:
                self.records[entry] = self._record(entry.node)
            finally:
                self._open_records.pop()
        return self.records[entry]

    def _record(self, node: tree.Record) -> Type:
        fields: dict[str, Type] = {}
        for one in node.params:
            name = one.name
            if name.text in fields:
                raise Mistake(name.place, "duplicate", f"There are two fields called `{name.text}`.")
            if one.type is None:
                raise Mistake(name.place, "type", f"Say what `{name.text}` is, as in `{name.text}: Card` or `: Int`.")
            fields[name.text] = self.type(one.type)
        of = Type("record", node.name.text, parts=tuple(fields.values()), fields=tuple(fields))
        if of.depth > limits.VALUE_DEPTH:
            raise Mistake(node.name.place, "too_deep", _TOO_DEEP)
        if not 0 < _count_of_fields(of) <= limits.FIELDS:
            message = f"A record has from 1 to {limits.FIELDS} fields, counting those of the records inside it."
            raise Mistake(node.name.place, "too_large", message)
        return of

    # Fixed tables, with an entry for each card or each zone

    def _table(self, key: object, build: Callable[[], tuple[Value, ...]]) -> tuple[Value, ...]:
        if key not in self._tables:
            self._tables[key] = build()
        return self._tables[key]

    def printed(self, table: tuple[Value, ...], card: ir.Expr, of: Type = BOOL) -> ir.Expr:
        """The entry for a name, or for what a card is now, in a table that has one for each card."""
        prints = self.layout.prints
        return ir.Lookup(table, ir.Read(prints, card) if prints and card.type.form == "card" else card, of)

    def in_play(self, card: ir.Expr) -> ir.Expr:
        families = (family for family in self.layout.families if family.in_play)
        return ir.Lookup(self.zone_table(families), ir.apply(ops.WHERE, card))

    def bearer_table(self, bearers: Iterable[Bearer]) -> tuple[Value, ...]:
        """For each card, whether one of these is printed on it."""
        wanted = frozenset(bearer.number for bearer in bearers)
        printed = self.layout.printed_abilities
        return self._table((wanted, ""), lambda: tuple(not wanted.isdisjoint(numbers) for numbers in printed))

    def kind_table(self, kinds: frozenset[str]) -> tuple[Value, ...]:
        return self._table(kinds, lambda: self.layout.of_kinds(kinds))

    def name_table(self) -> tuple[Value, ...]:
        return self._table("", lambda: tuple(design.first for design in self.layout.cards))

    def attribute_table(self, name: str, of: Type) -> tuple[Value, ...]:
        """Cards without the attribute get a filler, so that a requirement may be tested ahead of its guard."""
        other = filler(of)
        return self._table(name, lambda: tuple(design.attributes.get(name, other) for design in self.layout.cards))

    def zone_table(self, families: Iterable[Family]) -> tuple[Value, ...]:
        wanted = frozenset(families)
        return self._table((wanted,), lambda: tuple(family in wanted for family in self.layout.zones))


def _count_of_fields(of: Type) -> int:
    return _count_of_fields(of.item) if of.item else len(of.parts) + sum(map(_count_of_fields, of.parts))


_Key = TypeVar("_Key")


def meaning(meanings: Mapping[_Key, _Meaning], key: _Key) -> _Meaning:
    """What a declaration means, from one of the mappings of `Symbols`."""
    if key not in meanings:
        raise Reported
    return meanings[key]
