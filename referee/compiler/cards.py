"""Kinds, cards and zones."""

import re
from collections import defaultdict
from typing import Any

from referee import limits
from referee.compiler.link import Entry
from referee.compiler.options import literal
from referee.compiler.symbols import Kind, Symbols
from referee.runtime.layout import Design, Family
from referee.runtime.types import INT, TEXT, Type
from referee.syntax.source import Mistake
from referee.syntax.tree import Node

# What every card has, so no kind may declare it.
CARD_MEMBERS = ("name", "zone", "controller", "host", "printed")
_SPECIAL = ("text", "title", "copies", "start")
_VISIBILITIES = ("public", "private", "hidden", "shuffled")
_ATTRIBUTE_FORMS = ("int", "bool", "text", "enum", "name")

Traits = dict[str, Node]


def declare_kinds(symbols: Symbols) -> None:
    """`Card` is above every kind. A game may declare or extend it, to give all cards an attribute."""
    report, kinds = symbols.report, symbols.kinds
    kinds["Card"] = Kind("Card", [], "")
    kinds.update({entry.name: Kind(entry.name, [], entry.doc) for entry in symbols.linked.each("kind")})
    if len(kinds.keys() - {"Card"}) > limits.KINDS:
        report.error(symbols.top, "too_large", f"A game may have at most {limits.KINDS} kinds.")
        report.stop_on_errors()
    nodes = [entry.node for entry in symbols.linked.each("kind")]
    nodes += [node.kids[0] for node in symbols.linked.others["extend_kind"]]
    for name, parents, traits in (node.kids for node in nodes):
        with report:
            for word in (name, *(parents.kids if parents else ())):
                if word.text not in kinds:
                    raise report.unknown(word, "kind", kinds)
            kinds[name.text].traits += traits.kids if traits else ()
            for parent in parents.kids if parents else ():
                if name.text in _lineage(kinds, parent.text):
                    raise Mistake(parent.place, "cycle", f"`{name.text}` would be a kind of itself.")
                kinds[name.text].parents.append(parent.text)
    used = {entry.node.kids[2].text for entry in symbols.linked.each("card")}
    for kind in kinds.values():
        kind.lineage = _lineage(kinds, kind.name)
    above = {name for kind in kinds.values() for name in kind.lineage[1:]}
    actual = [kind for kind in kinds.values() if kind.name in used or kind.name not in above]
    members = defaultdict(set)
    for kind in actual:
        for name in kind.lineage:
            members[name].add(kind.name)
    for kind in kinds.values():
        kind.members = frozenset(members[kind.name])
    _declare_attributes(symbols)


def _lineage(kinds: dict[str, Kind], name: str) -> list[str]:
    """A kind, and then those above it, the nearest first."""
    found, pending = {name: None}, [name]
    for one in pending:
        fresh = [parent for parent in kinds[one].parents if parent not in found]
        found.update(dict.fromkeys(fresh))
        pending += fresh
    return list(found | {"Card": None})


def _declare_attributes(symbols: Symbols) -> None:
    types: dict[str, tuple[Type, Node]] = {}
    own: dict[str, dict[str, Type]] = defaultdict(dict)
    for kind in symbols.kinds.values():
        for name, of, _ in (trait.kids for trait in kind.traits if trait.kind == "field"):
            with symbols.report:
                symbols.report.lost_names.add(name.text)
                declared = symbols.type(of)
                if name.text in (*CARD_MEMBERS, *_SPECIAL):
                    raise Mistake(name.place, "duplicate", f"Every card has a `{name.text}` already.")
                if (
                    declared.plain.inner if declared.plain.form == "list" else declared
                ).plain.form not in _ATTRIBUTE_FORMS:
                    raise Mistake(of.place, "type", "An attribute is an Int, Bool, Text, Name or enum, or a list.")
                earlier, at = types.setdefault(name.text, (declared, name))
                if earlier != declared:
                    raise Mistake(of.place, "type", f"`{name.text}` has the type {earlier} at {at.place}.")
                own[kind.name][name.text] = declared
                symbols.report.lost_names.discard(name.text)
    for kind in symbols.kinds.values():
        kind.attributes = {name: of for above in reversed(kind.lineage) for name, of in own[above].items()}


def declare_cards(symbols: Symbols) -> dict[Design, Node]:
    """Returns the text of each card that has one."""
    layout, report = symbols.layout, symbols.report
    changes = _changes(symbols)
    defaults = {name: _defaults(symbols, kind) for name, kind in symbols.kinds.items()}
    written: list[tuple[Entry, Design, Traits]] = []
    count = 0
    for entry in symbols.linked.each("card"):
        symbols.checked[entry] = None
        with report:
            _, title, kind, *_ = entry.node.kids
            symbols.kinds_of(kind)
            body = entry.node.kids[-1]
            _check_names(symbols, [*entry.node.kids[4:-1], *(body.kids if body else ())], kind.text)
            traits = defaults[kind.text] | _own_traits(entry) | changes["attribute", entry.name]
            for above in reversed(symbols.kinds[kind.text].lineage):
                traits |= changes["every", above]
            copies = literal(symbols, traits["copies"], INT) if "copies" in traits else 1
            if not 1 <= copies <= limits.COPIES:
                message = f"A card has from 1 to {limits.COPIES:,} copies. To ban one, write `remove card`."
                raise Mistake(traits["copies"].place, "out_of_range", message)
            shown = (
                literal(symbols, traits["title"], TEXT) if "title" in traits else title.text if title else entry.name
            )
            design = Design(entry.name, shown, kind.text, copies, count, {}, "", entry.doc)
            count += copies
            if count > limits.CARDS:
                report.error(entry.node.place, "too_large", f"A game may have at most {limits.CARDS:,} cards.")
                report.stop_on_errors()
            layout.designs.append(design)
            written.append((entry, design, traits))
            symbols.checked[entry] = design
    _declare_zones(symbols)
    for entry, design, traits in written:
        with report:
            _fill(symbols, entry, design, traits)
    return {design: traits["text"] for _, design, traits in written if "text" in traits}


def _traits(nodes: list[Any]) -> list[tuple[str, Node]]:
    """The value that each of these traits gives to a name."""
    found = []
    for node in nodes:
        if node.kind == "attribute":
            found.append((node.kids[0].text, node.kids[1]))
        elif node.kind == "start":
            found.append(("start", node.kids[0]))
        elif node.kind == "field" and node.kids[2]:
            found.append((node.kids[0].text, node.kids[2]))
    return found


def _own_traits(entry: Entry) -> Traits:
    _, _, _, copies, *attributes, body = entry.node.kids
    traits: Traits = {}
    if copies:
        if not re.fullmatch(r"[xX]\d{1,15}", copies.text):
            hint = "Write the number of copies as in `x3`, and put a comma before each attribute."
            raise Mistake(copies.place, "syntax", f"`{copies.text}` is not a number of copies. {hint}")
        traits["copies"] = Node("number", copies.place, copies.end, [], copies.text[1:])
    nodes = [*attributes, *(body.kids if body else ())]
    if field := next((node for node in nodes if node.kind == "field"), None):
        raise Mistake(field.place, "misplaced", "A new attribute belongs in a `kind`, not in a card.")
    for name, value in _traits(nodes):
        if name in traits:
            raise Mistake(value.place, "duplicate", f"This card's `{name}` is given twice.")
        traits[name] = value
    return traits


def _check_names(symbols: Symbols, traits: list[Node], kind: str) -> None:
    known = [*symbols.kinds[kind].attributes, *_SPECIAL]
    for trait in traits:
        if trait.kind == "attribute" and trait.kids[0].text not in known:
            with symbols.report:
                raise symbols.report.unknown(trait.kids[0], f"attribute of {kind} called", known)


def _defaults(symbols: Symbols, kind: Kind) -> Traits:
    _check_names(symbols, kind.traits, kind.name)
    return {name: value for above in reversed(kind.lineage) for name, value in _traits(symbols.kinds[above].traits)}


def _changes(symbols: Symbols) -> dict[tuple[str, str], Traits]:
    for word, name, traits in (node.kids for node in symbols.linked.others["change"]):
        with symbols.report:
            entry = symbols.linked.entries.get(("value", name.text))
            if word.text == "card" and (entry is None or entry.word != "card"):
                raise symbols.report.unknown(name, "card", symbols.names("card"))
            kind = entry.node.kids[2] if entry and word.text == "card" else name
            symbols.kinds_of(kind)
            _check_names(symbols, traits.kids, kind.text)
    changes: dict[tuple[str, str], Traits] = defaultdict(dict)
    for (space, name), claim in symbols.linked.claims.items():
        if space in ("attribute", "every"):
            changes[space, name.split(".")[0]].update(_traits([claim.node]))
    return changes


def _fill(symbols: Symbols, entry: Entry, design: Design, traits: Traits) -> None:
    declared = symbols.kinds[design.kind].attributes
    unknown = traits.keys() - declared.keys() - set(_SPECIAL)
    for name, of in declared.items():
        with symbols.report:
            if name in traits:
                design.attributes[name] = literal(symbols, traits[name], of)
            elif of.form == "optional":
                design.attributes[name] = None
            elif not unknown:
                raise Mistake(
                    entry.node.place, "missing", f"`{design.name}` needs a `{name}`, as every {design.kind} does."
                )
    if "text" in traits and traits["text"].kind != "text":
        raise Mistake(traits["text"].place, "type", "A card's text goes in quotes.")
    default = next(symbols.linked.each("start"), None) if "start" not in traits else None
    if "start" not in traits and default is None:
        if "start" not in symbols.report.lost_names:
            raise Mistake(symbols.top, "missing", "Say where the cards begin, as in `start in deck`.")
        return
    word = default.node.kids[0] if default else traits["start"]
    family = symbols.families.get(word.text)
    if family is None or family.owner != "table":
        raise symbols.report.unknown(word, "zone of the table called", (n for n in symbols.families if "." not in n))
    if design.kind not in family.holds.kinds:
        raise Mistake(entry.node.place, "type", f"`{design.name}` starts in `{family.name}`, which cannot hold it.")
    design.start = family.name


def _declare_zones(symbols: Symbols) -> None:
    layout = symbols.layout
    sizes = {"table": 1, "seat": layout.seats, "card": len(layout.cards)}
    base = 0
    # Cards' zones come last, so that the others have small numbers.
    for entry in sorted(symbols.linked.each("zone"), key=lambda entry: entry.name.startswith("Card.")):
        symbols.checked[entry] = None
        with symbols.report:
            owned, title, holds, visibility, *traits = entry.node.kids
            owner, name, hosts = owner_of(symbols, owned)
            if visibility.text not in _VISIBILITIES:
                raise symbols.report.unknown(visibility, "visibility", _VISIBILITIES)
            if visibility.text == "private" and owner == "table":
                raise Mistake(visibility.place, "type", "A zone of the table has no owner to see it. Write `hidden`.")
            down: frozenset[str] = frozenset()
            for trait in traits:
                if trait.kind == "face_down":
                    if visibility.text != "public":
                        raise Mistake(trait.place, "type", "Cards lie face down only in a public zone.")
                    down |= symbols.kinds_of(trait.kids[0]) if trait.kids[0] else symbols.card.kinds
            known = any(trait.kind == "known" for trait in traits)
            if known and (owner, visibility.text) != ("seat", "shuffled"):
                raise Mistake(owned.place, "type", "Only a seat's shuffled zone can be `known`.")
            in_play = any(trait.kind == "in_play" for trait in traits)
            held = symbols.card_type(symbols.kinds_of(holds)) if holds else symbols.card
            family = Family(
                name, owner, visibility.text, in_play, base, sizes[owner], held, hosts, down, known, entry.doc
            )
            family.title = title.text if title else name.replace("_", " ")
            base += family.size
            if base > limits.CELLS:
                symbols.report.error(owned.place, "too_large", f"A game may have {limits.CELLS:,} zones in all.")
                symbols.report.stop_on_errors()
            layout.families.append(family)
            symbols.checked[entry] = symbols.families[entry.name] = family


def owner_of(symbols: Symbols, owned: Node) -> tuple[str, str, frozenset[str]]:
    """Who has a zone or a variable, its bare name, and the kinds of card that have it."""
    first, second = owned.kids
    if second is None:
        return "table", first.text, frozenset()
    if first.text == "Seat":
        return "seat", second.text, frozenset()
    if second.text in CARD_MEMBERS:
        raise Mistake(second.place, "duplicate", f"Every card has a `{second.text}` already.")
    return "card", second.text, symbols.kinds_of(first)


def family_named(symbols: Symbols, word: Node) -> Family:
    """A zone by its bare name, whoever has it."""
    for name in (word.text, f"Seat.{word.text}", f"Card.{word.text}"):
        if (entry := symbols.entry("value", name, word)) and entry.word == "zone":
            family: Family = symbols.meaning(entry)
            return family
    raise symbols.report.unknown(word, "zone", (family.name for family in symbols.layout.families))
