"""What a bare name means, and what follows a dot."""

from functools import reduce

from referee.compiler import ir
from referee.compiler.cards import CARD_MEMBERS, family_named
from referee.compiler.conversions import fits
from referee.compiler.ir import Function, Local, Op
from referee.compiler.link import Entry
from referee.compiler.options import wanted
from referee.compiler.report import Reported
from referee.compiler.symbols import ACTIVE, Scope, Symbols
from referee.runtime.layout import Family
from referee.runtime.types import BOOL, NONE, SEAT, Type, list_of, optional
from referee.syntax.source import Mistake
from referee.syntax.tree import Node

# What people try when they mean `count`.
COUNTING = ("count", "len", "length", "size")
_CONSTANTS = {"true": ir.TRUE, "false": ir.FALSE, "none": ir.const(None, NONE)}


def name(node: Node, scope: Scope) -> Op:
    symbols, text = scope.symbols, node.text
    if text in scope.names:
        if (local := scope.names[text]) is None:
            raise Reported
        return local
    if text in _CONSTANTS:
        return _CONSTANTS[text]
    if entry := symbols.entry("value", text, node):
        return _declared(symbols, entry, node)
    if text in symbols.members:
        return symbols.members[text]
    if text in symbols.enums:
        return ir.const(tuple(range(len(symbols.enums[text].members))), list_of(symbols.enums[text]))
    if text == "active":
        return ir.read(ACTIVE)
    if text == "seats":
        return ir.const(tuple(range(symbols.layout.seats)), list_of(SEAT))
    if f"Seat.{text}" in symbols.families or f"Card.{text}" in symbols.families:
        return _everybodys(symbols, family_named(symbols, node))
    raise _unknown(node, scope)


def _declared(symbols: Symbols, entry: Entry, node: Node) -> Op:
    meaning = symbols.meaning(entry)
    match entry.word:
        case "option":
            return ir.const(meaning.value, meaning.type)
        case "card":
            return ir.const(meaning.first, symbols.card_type(frozenset({meaning.kind}), "name"))
        case "zone":
            return ir.const(meaning.base, symbols.card_type(meaning.holds.kinds, "zone"))
        case "var":
            return ir.read(meaning)
    if meaning.params:
        raise Mistake(node.place, "arguments", f"`{entry.name}` needs its values in brackets: `{signature(meaning)}`.")
    return ir.call(meaning, place=node.place)


def signature(function: Function) -> str:
    return f"{function.name}({', '.join(f'{param.name}: {param.type}' for param in function.params)})"


def _everybodys(symbols: Symbols, family: Family) -> Op:
    """The cards in every zone of a family. The result remembers the family, so that `in` needs no search."""
    of, zone = list_of(family.holds), symbols.card_type(family.holds.kinds, "zone")
    if family.owner == "seat":
        each = [ir.make("cards", of, ir.const(family.base + seat, zone)) for seat in range(family.size)]
        return ir.make("same", of, reduce(lambda one, other: ir.make("join", of, one, other), each), data=family)
    host, card = Local("host", symbols.card), Local("card", family.holds)
    under = ir.make("cards", of, ir.make("zone", zone, ir.use(host), data=family.base))
    loops = ir.each(host, of_kinds(symbols, family.hosts, "card"), ir.each(card, under, ir.give(ir.use(card))))
    return ir.make("same", of, ir.fold("list", of, loops), data=family)


def of_kinds(symbols: Symbols, kinds: frozenset[str], form: str) -> Op:
    """Every card, or every name, of these kinds."""
    designs = [design for design in symbols.layout.designs if design.kind in kinds]
    numbers = tuple(one.first + copy for one in designs for copy in range(one.copies if form == "card" else 1))
    return ir.const(numbers, list_of(symbols.card_type(kinds, form)))


def _unknown(node: Node, scope: Scope) -> Exception:
    symbols, text = scope.symbols, node.text
    for owner, example in (("Seat", "me"), ("Card", "card")):
        if symbols.entry("value", f"{owner}.{text}", node):
            return Mistake(
                node.place, "unknown_name", f"Each {owner.lower()} has its own `{text}`: `{example}.{text}`."
            )
    if text in symbols.kinds:
        return Mistake(node.place, "type", f"`{text}` is a kind. Use it after `is` or `has`, or in `cards({text})`.")
    if text in ("opponent", "enemy", "foe"):
        return Mistake(node.place, "unknown_name", f"There is no `{text}` here. Use `next(me)` or `others(me)`.")
    if text == "me":
        return Mistake(node.place, "unknown_name", "There is no `me` here. Use `active`, or a card's `.controller`.")
    declared = (one for one in symbols.names("option", "var", "def", "zone", "card") if "." not in one)
    zones = (family.name for family in symbols.layout.families)
    return symbols.report.unknown(
        node, "name", [*scope.names, *_CONSTANTS, "active", "seats", *zones, *symbols.members, *declared]
    )


def member(symbols: Symbols, owner: Op, word: Node) -> Op:
    of, text = owner.type, word.text
    if of.form == "zone" and text == "owner":
        return ir.make("seat_of", optional(SEAT), owner)
    if of.form == "card" and text in CARD_MEMBERS:
        return _card_member(symbols, owner, text)
    if of.form in ("zone", "list") and text in COUNTING:
        raise Mistake(word.place, "unknown_name", "To count, write `count(…)`.")
    prefix = {"seat": "Seat", "card": "Card"}.get(of.form)
    if prefix and (entry := symbols.entry("value", f"{prefix}.{text}", word)):
        meaning = symbols.meaning(entry)
        if _applies(symbols, of, meaning.hosts if entry.word == "zone" else meaning.kinds, word):
            if entry.word == "var":
                return ir.read(meaning, owner)
            return ir.make("zone", symbols.card_type(meaning.holds.kinds, "zone"), owner, data=meaning.base)
    entry = symbols.entry("value", text, word)
    param = entry and _sole_parameter(symbols, entry)
    if (
        entry
        and param
        and (fits(of, param) or (of.form == param.form == "card" and _applies(symbols, of, param.kinds, word)))
    ):
        return ir.call(symbols.meaning(entry), owner, place=word.place)
    if of.form in ("card", "name") and (having := _having(symbols, text)) and _applies(symbols, of, having, word):
        attribute = symbols.kinds[min(having)].attributes[text]
        return ir.lookup(symbols.attribute_table(text, attribute), owner, attribute)
    known = [one.split(".")[1] for one in symbols.names("var", "zone") if one.startswith(f"{prefix}.")]
    if of.form in ("card", "name"):
        known += [*CARD_MEMBERS, *(one for kind in sorted(of.kinds) for one in symbols.kinds[kind].attributes)]
    if text in known:
        raise Mistake(word.place, "type", f"{wanted(of).capitalize()} has no `{text}`.")
    raise symbols.report.unknown(word, f"property of {wanted(of)} called", known)


def _card_member(symbols: Symbols, card: Op, text: str) -> Op:
    where = ir.make("where", symbols.card_type(symbols.card.kinds, "zone"), card)
    match text:
        case "zone":
            return where
        case "controller":
            return ir.make("seat_of", optional(SEAT), where)
        case "host":
            hosts = frozenset[str]().union(*(family.hosts for family in symbols.layout.families))
            return ir.lookup(symbols.layout.zone_hosts, where, optional(symbols.card_type(hosts)))
    return ir.lookup(symbols.name_table(), card, symbols.card_type(card.type.kinds, "name"))


def _sole_parameter(symbols: Symbols, entry: Entry) -> Type | None:
    params = entry.original.kids[1] if entry.word == "def" else None
    if params is None or len(params.kids) != 1 or params.kids[0].kids[1] is None:
        return None
    return symbols.type(params.kids[0].kids[1])


def _having(symbols: Symbols, attribute: str) -> frozenset[str]:
    return frozenset(name for name in symbols.card.kinds if attribute in symbols.kinds[name].attributes)


def _applies(symbols: Symbols, of: Type, having: frozenset[str], word: Node) -> bool:
    """Whether every card of this type has a property. If only some do, that is a mistake."""
    if of.kinds <= having:
        return True
    if of.kinds & having:
        some = symbols.card_type(of.kinds & having)
        message = f"Not every {of.label} has this `{word.text}`. Test it first with `is {some}`."
        raise Mistake(word.place, "type", message)
    return False


def membership(symbols: Symbols, card: Op, place: Op) -> Op | None:
    """`card in zone` looks at where the card is, rather than through the zone."""
    if place.type.form == "zone":
        return ir.make("lies_in", BOOL, card, place)
    if place.code == "same" and isinstance(place.data, Family):
        return ir.lookup(symbols.zone_table([place.data]), ir.make("where", place.type, card))
    return None
