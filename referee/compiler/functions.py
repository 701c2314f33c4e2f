"""The built-in functions. A game's own definition of the same name comes first, so adding one here breaks nothing."""

from collections.abc import Callable
from dataclasses import dataclass

from referee.compiler import ir
from referee.compiler.conversions import as_list, convert, in_range, present
from referee.compiler.ir import Local, Op
from referee.compiler.symbols import Symbols
from referee.runtime.types import BOOL, INT, SEAT, Type, list_of, optional
from referee.syntax.source import Mistake
from referee.syntax.tree import Node

ORDERED = ("int", "enum", "seat")


@dataclass
class Arguments:
    symbols: Symbols
    name: str
    call: Node
    ops: list[Op]
    nodes: list[Node]

    def count(self, *allowed: int) -> None:
        if len(self.ops) not in allowed:
            raise wrong_count(self.call, self.name, " or ".join(map(str, allowed)), len(self.ops))

    def typed(self, index: int, of: Type) -> Op:
        return convert(self.symbols, self.ops[index], of, self.nodes[index])

    def only(self, of: Type) -> Op:
        self.count(1)
        return self.typed(0, of)

    def items(self, *counts: int) -> Op:
        self.count(*counts or (1,))
        return as_list(self.symbols, self.ops[0], self.nodes[0])


def wrong_count(call: Node, name: str, wanted: str, given: int) -> Mistake:
    return Mistake(call.place, "arguments", f"`{name}` takes {wanted} in its brackets, not {given}.")


def folded(how: str, of: Type, items: Op) -> Op:
    """Fold a list. One that is being built by loops is never built."""
    if items.code == "fold" and items.data == "list":
        return ir.fold(how, of, items.args[0])
    one = Local("item", items.type.inner)
    return ir.fold(how, of, ir.each(one, items, ir.give(ir.use(one))))


def _count(args: Arguments) -> Op:
    items = args.items()
    return (
        folded("count", INT, items) if items.code == "fold" and items.data == "list" else ir.make("count", INT, items)
    )


def _total(args: Arguments) -> Op:
    of = INT if args.name == "sum" else BOOL
    args.count(1)
    return folded(args.name, of, args.typed(0, list_of(of)))


def _extreme(args: Arguments) -> Op:
    if len(args.ops) == 2:
        return ir.make(args.name, INT, args.typed(0, INT), args.typed(1, INT))
    items = args.items(1, 2)
    if items.type.inner.form not in ORDERED:
        hint = "To find the best card, write `last(c for c in … by …)`."
        raise Mistake(args.call.place, "type", f"`{args.name}` compares numbers or enum members. {hint}")
    return folded(args.name, optional(items.type.inner), items)


def _end(args: Arguments) -> Op:
    items = args.items()
    of = optional(items.type.inner)
    return (
        folded(args.name, of, items) if items.code == "fold" and items.data == "list" else ir.make(args.name, of, items)
    )


def _reorder(args: Arguments) -> Op:
    items = args.items()
    return ir.make(args.name, items.type, items)


def _sorted(args: Arguments) -> Op:
    items = args.items()
    if items.code == "fold" and items.data == "sorted":
        return items
    if items.type.inner.form not in ORDERED:
        raise Mistake(args.call.place, "type", "Say what to sort by, as in `[c for c in me.hand by c.value]`.")
    one = Local("item", items.type.inner)
    return ir.fold("sorted", items.type, ir.each(one, items, ir.give(ir.use(one), ir.use(one))))


def _take(args: Arguments) -> Op:
    items = args.items(2)
    return ir.make("take", items.type, items, args.typed(1, INT))


def _neighbour(args: Arguments) -> Op:
    seats, offset = args.symbols.layout.seats, 1 if args.name == "next" else -1
    return ir.lookup(tuple((seat + offset) % seats for seat in range(seats)), args.only(SEAT), SEAT)


def _others(args: Arguments) -> Op:
    seats = args.symbols.layout.seats
    table = tuple(tuple((seat + offset) % seats for offset in range(1, seats)) for seat in range(seats))
    return ir.lookup(table, args.only(SEAT), list_of(SEAT))


def _number(args: Arguments) -> Op:
    args.count(1)
    value = present(args.ops[0], args.nodes[0])
    if value.type.form not in ORDERED:
        raise Mistake(args.nodes[0].place, "type", "`number` takes a seat or an enum member.")
    return ir.make("same", INT, value)


def _random(args: Arguments) -> Op:
    items = in_range(args.items(), args.call)
    return ir.make("random", optional(items.type.inner), items, data=items.type.inner, place=args.call.place)


def _top(args: Arguments) -> Op:
    args.count(1, 2)
    zone = args.typed(0, args.symbols.card_type(args.symbols.card.kinds, "zone"))
    card = args.symbols.card_type(zone.type.kinds)
    cards = ir.make(
        "top", list_of(card), zone, args.typed(1, INT) if args.ops[1:] else ir.const(1), place=args.call.place
    )
    return cards if args.ops[1:] else ir.make("first", optional(card), cards)


def _copy(args: Arguments) -> Op:
    args.count(1, 2)
    name = args.typed(0, args.symbols.card_type(args.symbols.card.kinds, "name"))
    which = args.typed(1, INT) if args.ops[1:] else ir.const(1)
    if name.code != "const" or which.code != "const":
        raise Mistake(args.call.place, "arguments", "`copy` takes a card's name and a number, as in `copy(ace, 2)`.")
    design = args.symbols.layout.cards[name.data]
    if not 1 <= which.data <= design.copies:
        raise Mistake(args.call.place, "out_of_range", f"`{design.name}` has copies 1 to {design.copies}.")
    return ir.const(design.first + which.data - 1, args.symbols.card_type(name.type.kinds))


def _sees(args: Arguments) -> Op:
    args.count(2)
    return ir.make("sees", BOOL, args.typed(0, SEAT), args.typed(1, args.symbols.card))


FUNCTIONS: dict[str, Callable[[Arguments], Op]] = {
    "count": _count,
    "sum": _total,
    "any": _total,
    "all": _total,
    "max": _extreme,
    "min": _extreme,
    "first": _end,
    "last": _end,
    "reversed": _reorder,
    "distinct": _reorder,
    "sorted": _sorted,
    "take": _take,
    "abs": lambda args: ir.make("abs", INT, args.only(INT)),
    "number": _number,
    "next": _neighbour,
    "previous": _neighbour,
    "others": _others,
    "roll": lambda args: ir.make("roll", INT, args.only(INT), place=args.call.place),
    "random": _random,
    "top": _top,
}
# A rule that could tell copies apart, or ask who knows what, would leak.
SCENARIO_FUNCTIONS: dict[str, Callable[[Arguments], Op]] = {"copy": _copy, "sees": _sees}
