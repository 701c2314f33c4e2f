"""Kinds of card, and their attributes."""

from collections import defaultdict

from referee import limits
from referee.compiler.check.abilities import ABILITIES
from referee.compiler.check.symbols import Kind, Symbols
from referee.runtime.types import Type, list_of
from referee.syntax import tree
from referee.syntax.source import Mistake

# What every card has, so no kind may declare it: the first follow a dot, and the second stand under a card.
CARD_MEMBERS = ("name", "zone", "controller", "host", "printed")
CARD_TRAITS = ("text", "title", "copies", "start")
_ATTRIBUTE_FORMS = ("int", "bool", "text", "enum", "name")


def declare_kinds(symbols: Symbols) -> None:
    """`Card` is above every kind. A game may declare or extend it, to give all cards an attribute."""
    linked, report, kinds = symbols.linked, symbols.report, symbols.kinds
    kinds["Card"] = Kind("Card", [], "")
    kinds.update({entry.name: Kind(entry.name, [], entry.doc) for entry in linked.each(tree.Kind)})
    if len(kinds.keys() - {"Card"}) > limits.KINDS:
        report.fatal(symbols.top, "too_large", f"A game may have at most {limits.KINDS} kinds.")
    for node in (*(one.node for one in linked.each(tree.Kind)), *(one.kind for one in linked.all(tree.ExtendKind))):
        with report:
            _extend(symbols, node)
    used = {entry.node.kind.text for entry in linked.each(tree.Card)}
    for kind in kinds.values():
        kind.lineage = _lineage(kinds, kind.name)
    above = {name for kind in kinds.values() for name in kind.lineage[1:]}
    members = defaultdict(set)
    for kind in kinds.values():
        for name in kind.lineage if kind.name in used or kind.name not in above else ():
            members[name].add(kind.name)
    for kind in kinds.values():
        kind.members = frozenset(members[kind.name])
    _declare_attributes(symbols)


def _extend(symbols: Symbols, node: tree.Kind) -> None:
    kinds, name = symbols.kinds, node.name.text
    for word in (node.name, *node.parents):
        if word.text not in kinds:
            raise symbols.report.unknown(word, "kind", kinds)
    kinds[name].traits += node.traits
    for parent in node.parents:
        if name in _lineage(kinds, parent.text):
            raise Mistake(parent.place, "cycle", f"`{name}` would be a kind of itself.")
        kinds[name].parents.append(parent.text)


def _lineage(kinds: dict[str, Kind], name: str) -> list[str]:
    """A kind, and then those above it, the nearest first."""
    found, pending = {name: None}, [name]
    for one in pending:
        fresh = [parent for parent in kinds[one].parents if parent not in found]
        found.update(dict.fromkeys(fresh))
        pending += fresh
    return list(found | {"Card": None})


def _declare_attributes(symbols: Symbols) -> None:
    """An attribute has one type, whichever kinds have it."""
    first: dict[str, tuple[Type, tree.Name]] = {}
    own: dict[str, dict[str, Type]] = defaultdict(dict)
    for kind in symbols.kinds.values():
        for field in (trait for trait in kind.traits if isinstance(trait, tree.Field)):
            with symbols.report:
                own[kind.name][field.name.text] = _attribute_type(symbols, field, first)
                continue
            symbols.report.lost_names.add(field.name.text)
    if symbols.linked.names("ability") and ABILITIES not in first:
        own["Card"][ABILITIES] = list_of(symbols.ability)
        none = tree.Attribute(symbols.top, tree.Name(symbols.top, ABILITIES), tree.ListOf(symbols.top, ()))
        symbols.kinds["Card"].traits.insert(0, none)
    for kind in symbols.kinds.values():
        kind.attributes = {name: of for above in reversed(kind.lineage) for name, of in own[above].items()}


def _attribute_type(symbols: Symbols, field: tree.Field, first: dict[str, tuple[Type, tree.Name]]) -> Type:
    name, declared = field.name, symbols.type(field.type)
    if name.text in (*CARD_MEMBERS, *CARD_TRAITS):
        raise Mistake(name.place, "duplicate", f"Every card has a `{name.text}` already.")
    single = declared.plain.inner if declared.plain.form == "list" else declared
    if single.plain.form not in _ATTRIBUTE_FORMS:
        raise Mistake(field.type.place, "type", "An attribute is an Int, Bool, Text, Name or enum, or a list.")
    earlier, at = first.setdefault(name.text, (declared, name))
    if earlier != declared:
        raise Mistake(field.type.place, "type", f"`{name.text}` has the type {earlier} at {at.place}.")
    return declared
