"""The built-in functions. A game's own definition of the same name comes first, so adding one here breaks nothing."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from referee.compiler import ir
from referee.compiler.check import abilities, teams
from referee.compiler.check.conversions import as_list, common, convert, in_range, items_present, present
from referee.compiler.check.symbols import Symbols
from referee.compiler.ir import operations as ops
from referee.compiler.ir.operations import Operation
from referee.runtime.types import BOOL, EFFECT, INT, SEAT, Type, list_of, optional
from referee.syntax import tree
from referee.syntax.source import Mistake, Place

ORDERED = ("int", "enum", "seat")


@dataclass
class Arguments:
    """A call of a built-in function, with the code for each of its arguments."""

    symbols: Symbols
    call: tree.Call
    values: list[ir.Expr]

    @property
    def place(self) -> Place:
        return self.call.place

    def count(self, *allowed: int) -> None:
        if len(self.values) not in allowed:
            raise wrong_count(self.call, self.call.name.text, " or ".join(map(str, allowed)), len(self.values))

    def typed(self, index: int, of: Type) -> ir.Expr:
        return convert(self.symbols, self.values[index], of, self.call.arguments[index])

    def only(self, of: Type) -> ir.Expr:
        self.count(1)
        return self.typed(0, of)

    def items(self, *counts: int) -> ir.Expr:
        """The first argument as a list. There is no other, unless `counts` allow more."""
        self.count(*counts or (1,))
        return as_list(self.symbols, self.values[0], self.call.arguments[0])


def wrong_count(call: tree.Node, name: str, wanted: str, given: int) -> Mistake:
    return Mistake(call.place, "arguments", f"`{name}` takes {wanted} in its brackets, not {given}.")


def _loops(items: ir.Expr) -> ir.Block | None:
    """The loops that build a list, if it is built by loops. Folding those, the list itself is never built."""
    return items.body if isinstance(items, ir.Fold) and items.kind == "list" else None


def _folded(kind: ir.FoldKind, of: Type, items: ir.Expr) -> ir.Expr:
    one = ir.Local("item", items.type.inner)
    return ir.Fold(kind, _loops(items) or (ir.For(one, items, (ir.Yield(ir.use(one)),)),), of)


def _count(args: Arguments) -> ir.Expr:
    items = args.items()
    return _folded("count", INT, items) if _loops(items) else ir.apply(ops.COUNT, items)


def _total(kind: ir.FoldKind, of: Type, args: Arguments) -> ir.Expr:
    return _folded(kind, of, args.only(list_of(of)))


def _extreme(kind: ir.FoldKind, of_two: Operation, args: Arguments) -> ir.Expr:
    if len(args.values) == 2:
        return ir.apply(of_two, args.typed(0, INT), args.typed(1, INT))
    items = items_present(args.items(1, 2), args.call.arguments[0])
    if items.type.inner.form not in ORDERED:
        hint = "To find the best card, write `last(c for c in … by …)`."
        raise Mistake(args.place, "type", f"`{kind}` compares numbers or enum members. {hint}")
    return _folded(kind, optional(items.type.inner), items)


def _end(kind: ir.FoldKind, of_list: Operation, args: Arguments) -> ir.Expr:
    items = args.items()
    of = optional(items.type.inner)
    return _folded(kind, of, items) if _loops(items) else ir.apply(of_list, items, of=of)


def _reordered(operation: Operation, args: Arguments) -> ir.Expr:
    items = args.items()
    return ir.apply(operation, items, of=items.type)


def _sorted(args: Arguments) -> ir.Expr:
    items = args.items()
    if isinstance(items, ir.Fold) and items.kind == "sorted":
        return items
    items = items_present(items, args.call.arguments[0])
    if items.type.inner.form not in ORDERED:
        raise Mistake(args.place, "type", "Say what to sort by, as in `[c for c in me.hand by c.value]`.")
    one = ir.Local("item", items.type.inner)
    return ir.Fold("sorted", (ir.For(one, items, (ir.Yield(ir.use(one), ir.use(one)),)),), items.type, args.place)


def _take(args: Arguments) -> ir.Expr:
    items = args.items(2)
    return ir.apply(ops.TAKE, items, args.typed(1, INT), of=items.type)


def _index_of(args: Arguments) -> ir.Expr:
    items = args.items(2)
    alike = common(args.symbols, args.values[1].type, items.type.inner)
    return ir.apply(ops.INDEX_OF, items, args.values[1] if alike else args.typed(1, items.type.inner))


def _subsets(args: Arguments) -> ir.Expr:
    items = args.items(2)
    of = args.symbols.listed(items.type, args.call)
    return ir.apply(ops.SUBSETS, items, args.typed(1, INT), of=of, place=args.place)


def _neighbour(offset: int, args: Arguments) -> ir.Expr:
    seats = args.symbols.layout.seats
    return ir.Lookup(tuple((seat + offset) % seats for seat in range(seats)), args.only(SEAT), SEAT)


def _others(args: Arguments) -> ir.Expr:
    seats = args.symbols.layout.seats
    table = tuple(tuple((seat + offset) % seats for offset in range(1, seats)) for seat in range(seats))
    return ir.Lookup(table, args.only(SEAT), list_of(SEAT))


def _related(relation: str, args: Arguments) -> ir.Expr:
    return teams.related(args.symbols, relation, args.only(SEAT))


def _number(args: Arguments) -> ir.Expr:
    args.count(1)
    node = args.call.arguments[0]
    value = present(args.values[0], node)
    if value.type.form not in ORDERED:
        raise Mistake(node.place, "type", "`number` takes a seat or an enum member.")
    return ir.apply(ops.NUMBER, value)


def _random(args: Arguments) -> ir.Expr:
    items = in_range(args.items(), args.call)
    return ir.apply(ops.RANDOM, items, of=optional(items.type.inner), place=args.place)


def _top(args: Arguments) -> ir.Expr:
    args.count(1, 2)
    zone, several = args.typed(0, args.symbols.zone), len(args.values) == 2
    card = args.symbols.card_type(zone.type.kinds)
    cards = ir.apply(ops.TOP, zone, args.typed(1, INT) if several else ir.number(1), of=list_of(card), place=args.place)
    return cards if several else ir.apply(ops.FIRST, cards, of=optional(card))


def _create(args: Arguments) -> ir.Expr:
    name = args.only(args.symbols.card_type(args.symbols.card.kinds, "name"))
    return ir.apply(ops.CREATE, name, of=args.symbols.card_type(name.type.kinds), place=args.place)


def _duplicate(args: Arguments) -> ir.Expr:
    if args.values and args.values[0].type.plain == EFFECT:
        return ir.apply(ops.DUPLICATE_EFFECT, args.only(EFFECT), place=args.place)
    card = args.only(args.symbols.card)
    return ir.apply(ops.DUPLICATE, card, of=card.type, place=args.place)


def _copy(args: Arguments) -> ir.Expr:
    args.count(1, 2)
    name = args.typed(0, args.symbols.card_type(args.symbols.card.kinds, "name"))
    which = args.typed(1, INT) if args.values[1:] else ir.number(1)
    if not isinstance(name, ir.Const) or not isinstance(which, ir.Const):
        raise Mistake(args.place, "arguments", "`copy` takes a card's name and a number, as in `copy(ace, 2)`.")
    design = args.symbols.layout.cards[name.number]
    if not design.copies:
        raise Mistake(args.place, "out_of_range", f"`{design.name}` has no copies. Write `create({design.name})`.")
    if not 1 <= which.number <= design.copies:
        raise Mistake(args.place, "out_of_range", f"`{design.name}` has copies 1 to {design.copies}.")
    return ir.Const(design.first + which.number - 1, args.symbols.card_type(name.type.kinds))


def _sees(args: Arguments) -> ir.Expr:
    args.count(2)
    return ir.apply(ops.SEES, args.typed(0, SEAT), args.typed(1, args.symbols.card))


FUNCTIONS: dict[str, Callable[[Arguments], ir.Expr]] = {
    "count": _count,
    "sum": partial(_total, "sum", INT),
    "any": partial(_total, "any", BOOL),
    "all": partial(_total, "all", BOOL),
    "max": partial(_extreme, "max", ops.MAX),
    "min": partial(_extreme, "min", ops.MIN),
    "first": partial(_end, "first", ops.FIRST),
    "last": partial(_end, "last", ops.LAST),
    "reversed": partial(_reordered, ops.REVERSED),
    "distinct": partial(_reordered, ops.DISTINCT),
    "sorted": _sorted,
    "take": _take,
    "index_of": _index_of,
    "subsets": _subsets,
    "abs": lambda args: ir.apply(ops.ABS, args.only(INT)),
    "number": _number,
    "next": partial(_neighbour, 1),
    "previous": partial(_neighbour, -1),
    "others": _others,
    **{relation: partial(_related, relation) for relation in teams.RELATIONS},
    "roll": lambda args: ir.apply(ops.ROLL, args.only(INT), place=args.place),
    "random": _random,
    "top": _top,
    "create": _create,
    "duplicate": _duplicate,
    "abilities": lambda args: abilities.of_card(args.symbols, args.only(args.symbols.card)),
}
# A rule that could tell copies apart, or ask who knows what, would leak.
SCENARIO_FUNCTIONS: dict[str, Callable[[Arguments], ir.Expr]] = {"copy": _copy, "sees": _sees}
