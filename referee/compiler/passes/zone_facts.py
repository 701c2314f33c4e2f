"""What can be told, before play, of a zone and of a list of cards."""

from itertools import pairwise

from referee.compiler import ir
from referee.compiler.ir import operations as ops
from referee.compiler.ir.call_graph import CallGraph, callees
from referee.runtime.layout import Family, Layout


def is_plain(zone: ir.Expr) -> bool:
    """Whether naming it costs next to nothing, and reads nothing from the table."""
    return all(
        isinstance(node, ir.Const | ir.Use | ir.Lookup) or ir.applied(node, ops.ZONE_OF) for node in ir.walk(zone)
    )


def family_of(layout: Layout, zone: ir.Expr) -> Family | None:
    """The family of a zone, or of a fixed list of zones, if that is known."""
    fixed = owned.args[0] if (owned := ir.applied(zone, ops.ZONE_OF)) else zone
    if not isinstance(fixed, ir.Const):
        return None
    numbers = fixed.items if fixed.type.form == "list" else (fixed.value,)
    families = {layout.zones[one] for one in numbers if isinstance(one, int) and one < len(layout.zones)}
    return families.pop() if len(families) == 1 else None


def in_sight(layout: Layout, cards: ir.Expr, seat: ir.Local) -> bool:
    """Whether the seat surely sees where each of these cards lies."""
    match cards:
        case ir.Apply(ops.CARDS, [zone]):
            family, owned = family_of(layout, zone), ir.applied(zone, ops.ZONE_OF)
            own = owned is not None and ir.is_use(owned.args[1], seat)
            return family is not None and (family.visibility == "public" or (family.visibility == "private" and own))
        case ir.Apply(ops.JOIN, parts):
            return all(in_sight(layout, part, seat) for part in parts)
        case ir.Apply(ops.SHORT, [items, _]):
            return in_sight(layout, items, seat)
        case ir.Fold("list"):
            sources = {loop.local: loop.items for loop in ir.own_statements(cards.body) if isinstance(loop, ir.For)}
            given = (line.value for line in ir.yields_of(cards))
            return all(
                isinstance(one, ir.Use) and one.local in sources and in_sight(layout, sources[one.local], seat)
                for one in given
            ) or _made_in_sight(layout, cards, seat)
    return _made_in_sight(layout, cards, seat)


def _made_in_sight(layout: Layout, value: ir.Expr, seat: ir.Local) -> bool:
    """Whether zones in sight are the only place that the cards in a value can come from, however it is worked out."""
    if any("card" in local.type.forms for local in ir.free_locals(value)):
        return False
    own = set(ir.walk(value))
    called = (line for function in CallGraph(callees(value)).edges for line in function.body)
    for node in ir.walk(value, *called):
        if isinstance(node, ir.Apply) and node.operation is ops.CARDS:
            # A function may be called for another seat, though its parameter is the same local.
            if not in_sight(layout, node, seat if node in own else ir.Local("", seat.type)):
                return False
        elif isinstance(node, ir.Const | ir.Read | ir.Lookup | ir.Apply) and "card" in node.type.forms:
            passes_on = isinstance(node, ir.Apply) and (node.operation.evaluate or node.operation is ops.UNWRAP)
            if not passes_on and not (isinstance(node, ir.Const) and node.value in ((), None)):
                return False
    return True


def is_distinct(items: ir.Expr) -> bool:
    """Whether a list surely holds nothing twice."""
    if isinstance(items, ir.Const):
        return len(set(items.items)) == len(items.items)
    return bool(ir.applied(items, ops.RANGE, ops.DISTINCT)) or _drawn_from(items) is not None


def _drawn_from(cards: ir.Expr) -> set[tuple[bool, int]] | None:
    """Where a list of distinct cards is drawn from, or None if it is not surely that.

    Each is a zone that is known exactly, or else the first zone of a family.
    """
    match cards:
        case ir.Apply(ops.CARDS, [ir.Const() as zone]):
            return {(True, zone.number)}
        case ir.Apply(ops.CARDS, [ir.Apply(ops.ZONE_OF, [ir.Const() as first, _])]):
            return {(False, first.number)}
        case ir.Apply(ops.JOIN, parts):
            one, other = map(_drawn_from, parts)
            alike = one and other and len({exact for exact, _ in one | other}) == 1
            return one | other if one and other and alike and not one & other else None
        case ir.Fold("list" | "sorted"):
            return _drawn_by_loops(cards)
        case ir.With([ir.Let(local, given)], value):
            return _drawn_from(ir.substituting(local, given).expression(value)) if ir.is_total(given) else None
    return None


def _drawn_by_loops(cards: ir.Fold) -> set[tuple[bool, int]] | None:
    """`[x for a in A for x in a.zone]`, with any filters: each loop goes over a zone of the item of the one before."""
    loops, given = [line for line in ir.own_statements(cards.body) if isinstance(line, ir.For)], ir.yields_of(cards)
    if not loops or len(given) != 1 or not ir.is_use(given[0].value, loops[-1].local):
        return None
    for outer, inner in pairwise(loops):
        match inner.items:
            case ir.Apply(ops.CARDS, [ir.Apply(ops.ZONE_OF, [_, owner])]) if ir.is_use(owner, outer.local):
                pass
            case _:
                return None
    return _drawn_from(loops[-1].items) if _drawn_from(loops[0].items) else None
