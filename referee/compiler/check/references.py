"""Lowers a bare name, and what follows a dot."""

from collections.abc import Callable
from functools import reduce
from typing import Any

from referee.compiler import ir
from referee.compiler.check import abilities, changing, effect_lists, records
from referee.compiler.check.conversions import fits
from referee.compiler.check.kinds import CARD_MEMBERS
from referee.compiler.check.options import wanted
from referee.compiler.check.scope import Scope
from referee.compiler.check.symbols import Symbols, meaning
from referee.compiler.check.teams import playing
from referee.compiler.ir import operations as ops
from referee.compiler.ir.module import ACTIVE
from referee.compiler.link.linked import Entry, declares
from referee.compiler.names.resolution import LOCAL, MEMBER
from referee.compiler.report import Reported
from referee.runtime.layout import Family
from referee.runtime.types import BOOL, SEAT, Form, Type, list_of, optional
from referee.syntax import tree
from referee.syntax.source import Mistake

# What people try when they mean `count`.
COUNTING = ("count", "len", "length", "size")
_BUILT_IN: dict[str, ir.Expr] = {"true": ir.TRUE, "false": ir.FALSE, "none": ir.NO_VALUE, "active": ir.Read(ACTIVE)}

# Those that only a game which names them pays for.
_ON_DEMAND: dict[str, Callable[[Symbols], ir.Expr]] = {
    "nowhere": changing.nowhere,
    "effects": effect_lists.lasting,
    "pending": effect_lists.pending,
}


def name(node: tree.Name, scope: Scope) -> ir.Expr:
    symbols, symbol = scope.symbols, scope.symbols.resolution.uses.get(node)
    if symbol and symbol.word == LOCAL:
        if (use := scope.locals.get(node.text)) is None:
            raise Reported
        return use
    if symbol and symbol.word == MEMBER:
        return meaning(symbols.members, node.text)
    if symbol and symbol.word == "enum" and (of := symbols.enums.get(node.text)):
        return ir.Const(tuple(range(len(of.members))), list_of(of))
    if symbol and symbol.word not in ("kind", "record") and (entry := symbols.entry(node)):
        return _declared(symbols, entry, node)
    if node.text == "seats":
        return ir.Const(tuple(range(symbols.layout.seats)), list_of(SEAT))
    if node.text == "playing":
        return playing(symbols)
    if node.text in _BUILT_IN:
        return _BUILT_IN[node.text]
    if node.text in _ON_DEMAND and not symbol:
        return _ON_DEMAND[node.text](symbols)
    raise _unknown(node, scope)


def _declared(symbols: Symbols, entry: Entry[Any], node: tree.Name) -> ir.Expr:
    match entry.word:
        case "option":
            option = meaning(symbols.options, entry.name)
            return ir.Const(option.value, option.type)
        case "card":
            design = meaning(symbols.designs, entry.name)
            return ir.Const(design.first, symbols.card_type(frozenset({design.kind}), "name"))
        case "ability":
            return meaning(symbols.members, entry.name)
        case "zone":
            family = meaning(symbols.families, entry.name)
            return _first_zone(symbols, family) if family.owner == "table" else everybodys(symbols, family)
        case "var":
            return ir.Read(symbols.variable(entry))
    function = symbols.function(entry)
    if function.params:
        listed = ", ".join(f"{param.name}: {param.type}" for param in function.params)
        raise Mistake(
            node.place, "arguments", f"`{entry.name}` needs its values in brackets: `{entry.name}({listed})`."
        )
    return ir.Call(function, (), node.place)


def _first_zone(symbols: Symbols, family: Family) -> ir.Const:
    return ir.Const(family.base, symbols.card_type(family.holds.kinds, "zone"))


def zone_of(symbols: Symbols, family: Family, owner: ir.Expr) -> ir.Expr:
    first = _first_zone(symbols, family)
    return ir.apply(ops.ZONE_OF, first, owner, of=first.type)


def everybodys(symbols: Symbols, family: Family) -> ir.Expr:
    """The cards in every zone of a family."""
    of, zone = list_of(family.holds), _first_zone(symbols, family).type
    cards: ir.Expr
    if family.owner == "seat":
        each = [ir.apply(ops.CARDS, ir.Const(family.base + seat, zone), of=of) for seat in range(family.size)]
        cards = reduce(lambda one, other: ir.apply(ops.JOIN, one, other, of=of), each)
    else:
        host, card = ir.Local("host", symbols.card), ir.Local("card", family.holds)
        under = ir.For(
            card, ir.apply(ops.CARDS, zone_of(symbols, family, ir.use(host)), of=of), (ir.Yield(ir.use(card)),)
        )
        cards = ir.Fold("list", (ir.For(host, of_kinds(symbols, family.hosts, "card"), (under,)),), of, symbols.top)
        if symbols.layout.prints:
            cards = ir.apply(ops.LYING_IN, ir.Const(symbols.zone_table([family]), list_of(BOOL)), of=of)
    symbols.whole_families[cards] = family
    return cards


def of_kinds(symbols: Symbols, kinds: frozenset[str], form: Form) -> ir.Expr:
    """Every card, or every name, of these kinds."""
    if form == "card" and symbols.layout.prints:
        return changing.in_the_game(symbols, symbols.layout.of_kinds(kinds), kinds)
    designs = [design for design in symbols.layout.designs if design.kind in kinds]
    numbers = tuple(one.first + copy for one in designs for copy in range(one.copies if form == "card" else 1))
    return ir.Const(numbers, list_of(symbols.card_type(kinds, form)))


def _unknown(node: tree.Name, scope: Scope) -> Exception:
    symbols, text = scope.symbols, node.text
    for owner, example in (("Seat", "me"), ("Card", "card")):
        if symbols.find("value", f"{owner}.{text}", node):
            message = f"Each {owner.lower()} has its own `{text}`: `{example}.{text}`."
            return Mistake(node.place, "unknown_name", message)
    if text in symbols.kinds:
        return Mistake(node.place, "type", f"`{text}` is a kind. Use it after `is` or `has`, or in `cards({text})`.")
    if declares(symbols.find("type", text, node), tree.Record):
        return Mistake(node.place, "type", f"`{text}` is a record. To make one, write `{text}(…)`.")
    if text in symbols.report.lost_names and symbols.report.errors:
        return Reported()
    if text in ("opponent", "enemy", "foe"):
        return Mistake(node.place, "unknown_name", f"There is no `{text}` here. Use `next(me)` or `others(me)`.")
    if text == "me":
        return Mistake(node.place, "unknown_name", "There is no `me` here. Use `active`, or a card's `.controller`.")
    declared = (one for one in symbols.linked.names("option", "var", "def", "zone", "card") if "." not in one)
    zones = (family.name for family in symbols.layout.families)
    return symbols.report.unknown(
        node, "name", [*scope.locals, *_BUILT_IN, "seats", *zones, *symbols.members, *declared]
    )


def member(symbols: Symbols, owner: ir.Expr, word: tree.Name) -> ir.Expr:
    """The owner's variable or zone of that name, or else the definition that takes it, or else its attribute."""
    of, text = owner.type, word.text
    if part := records.field(owner, text):
        return part
    if of.form == "zone" and text == "owner":
        return ir.apply(ops.SEAT_OF, owner)
    if of.form == "card" and text in CARD_MEMBERS:
        return _card_member(symbols, owner, text)
    if of.form in ("zone", "list") and text in COUNTING:
        raise Mistake(word.place, "unknown_name", "To count, write `count(…)`.")
    found = _owned(symbols, owner, word) or _defined(symbols, owner, word) or _attribute(symbols, owner, word)
    if found := found or _on_demand(symbols, owner, text):
        return found
    known = [one.split(".")[1] for one in symbols.linked.names("var", "zone") if one.startswith(f"{of.form.title()}.")]
    if of.form in ("card", "name"):
        known += [*CARD_MEMBERS, *(one for kind in sorted(of.kinds) for one in symbols.kinds[kind].attributes)]
    known += of.fields
    if text in known:
        raise Mistake(word.place, "type", f"{wanted(of).capitalize()} has no `{text}`.")
    raise symbols.report.unknown(word, f"property of {wanted(of)} called", known)


def _on_demand(symbols: Symbols, owner: ir.Expr, text: str) -> ir.Expr | None:
    """The built-in properties that a game's own names hide."""
    match owner.type.form, text:
        case "card", "owner":
            return ir.Read(changing.owners(symbols), owner)
        case "card", "face_down":
            return ir.Read(changing.faces(symbols), owner)
        case "card", abilities.ABILITIES:
            return abilities.of_card(symbols, owner)
        case (("card" | "seat"), "effects"):
            return effect_lists.effects_on(symbols, owner)
        case "effect", "source":
            return effect_lists.source_of(symbols, owner)
    return None


def _card_member(symbols: Symbols, card: ir.Expr, text: str) -> ir.Expr:
    where = ir.apply(ops.WHERE, card, of=symbols.zone)
    match text:
        case "zone":
            return where
        case "controller":
            return ir.apply(ops.SEAT_OF, where)
        case "host":
            hosts = frozenset[str]().union(*(family.hosts for family in symbols.layout.families))
            return ir.Lookup(symbols.layout.zone_hosts, where, optional(symbols.card_type(hosts)))
    return symbols.printed(symbols.name_table(), card, symbols.card_type(card.type.kinds, "name"))


def _owned(symbols: Symbols, owner: ir.Expr, word: tree.Name) -> ir.Expr | None:
    of = owner.type
    entry = symbols.find("value", f"{of.form.title()}.{word.text}", word) if of.form in ("seat", "card") else None
    if entry is None:
        return None
    symbols.note_use(word, entry)
    if entry.word == "var":
        variable = symbols.variable(entry)
        return ir.Read(variable, owner) if _applies(symbols, of, variable.kinds, word) else None
    family = meaning(symbols.families, entry.name)
    return zone_of(symbols, family, owner) if _applies(symbols, of, family.hosts, word) else None


def _defined(symbols: Symbols, owner: ir.Expr, word: tree.Name) -> ir.Expr | None:
    of, entry = owner.type, symbols.find("value", word.text, word)
    if not declares(entry, tree.Definition) or len(entry.original.params) != 1:
        return None
    written = entry.original.params[0].type
    param = written and symbols.type(written)
    if param and (fits(of, param) or (of.form == param.form == "card" and _applies(symbols, of, param.kinds, word))):
        symbols.note_use(word, entry)
        return ir.Call(symbols.function(entry), (owner,), word.place)
    return None


def _attribute(symbols: Symbols, owner: ir.Expr, word: tree.Name) -> ir.Expr | None:
    having = frozenset(name for name in symbols.card.kinds if word.text in symbols.kinds[name].attributes)
    if owner.type.form not in ("card", "name") or not having or not _applies(symbols, owner.type, having, word):
        return None
    attribute = symbols.resolution.attributes.get(word.text)
    if attribute and not symbols.linked.reaches(word, attribute):
        return None
    symbols.note_use(word, attribute)
    of = symbols.kinds[min(having)].attributes[word.text]
    if owner.type.form == "card" and of == list_of(symbols.ability) and word.text == abilities.ABILITIES:
        return abilities.of_card(symbols, owner)
    return symbols.printed(symbols.attribute_table(word.text, of), owner, of)


def _applies(symbols: Symbols, of: Type, having: frozenset[str], word: tree.Name) -> bool:
    """Whether every card of this type has a property. If only some do, that is a mistake."""
    if of.kinds <= having:
        return True
    if of.kinds & having:
        some = symbols.card_type(of.kinds & having)
        raise Mistake(
            word.place, "type", f"Not every {of.label} has this `{word.text}`. Test it first with `is {some}`."
        )
    return False
