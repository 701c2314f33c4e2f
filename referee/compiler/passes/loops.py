"""Cheaper forms for the loops inside a fold."""

from referee import limits
from referee.compiler import ir
from referee.compiler.ir import operations as ops
from referee.compiler.ir.operations import Effect
from referee.compiler.passes.sizes import Sizes
from referee.compiler.passes.zone_facts import is_plain
from referee.runtime.types import Value, list_of

# Folds whose result does not depend on the order of their items.
_UNORDERED = ("sum", "count", "any", "all", "max", "min")
_FEW_CARDS = 4
_FEW_PASSES = 2
_SMALL_BODY = 60


def cheaper(loop: ir.For, fold: ir.FoldKind, sizes: Sizes) -> ir.Block | None:
    """Code that does what the loop does, and is still to be simplified. None if there is none cheaper."""
    for form in (_one_pass(loop), _merged(loop, sizes)):
        if form is not None:
            return form
    if not _is_small(loop.body):
        return None
    if isinstance(loop.items, ir.Const) and len(loop.items.items) <= _FEW_PASSES:
        return tuple(line for value in loop.items.items for line in _pass_for(loop, value))
    return _by_card(loop, fold) if fold in _UNORDERED and ir.is_total(*loop.body) else None


def _pass_for(loop: ir.For, value: Value) -> ir.Block:
    return ir.substituting(loop.local, ir.Const(value, loop.local.type)).block(loop.body)


def _one_pass(loop: ir.For) -> ir.Block | None:
    """A loop that always has one item, as over the other seats in a game for two."""
    if not isinstance(items := loop.items, ir.Lookup):
        return None
    firsts = tuple(row[0] for row in items.values if isinstance(row, tuple) and len(row) == 1)
    if len(firsts) < len(items.values):
        return None
    only = ir.Lookup(firsts, items.index, loop.local.type)
    if isinstance(items.index, ir.Use):
        return ir.substituting(loop.local, only).block(loop.body)
    return ir.Let(loop.local, only), *loop.body


def _merged(loop: ir.For, sizes: Sizes) -> ir.Block | None:
    """A loop over a list that other loops build runs inside those loops, and the list is never built."""
    items = loop.items
    if not isinstance(items, ir.Fold) or items.kind != "list" or sizes.yields(items.body) > limits.LIST_LENGTH:
        return None
    if len(ir.yields_of(items)) != 1 or not ir.is_total(items) or ir.effects(*loop.body) & Effect.CHANGES_TABLE:
        return None

    def with_body(node: ir.Stmt) -> ir.Block:
        return (ir.Let(loop.local, node.value), *loop.body) if isinstance(node, ir.Yield) else (node,)

    return ir.Rewrite(statement=with_body).block(items.body)


def _by_card(loop: ir.For, fold: ir.FoldKind) -> ir.Block | None:
    """Where only a few cards of the game matter, it is quicker to ask where each lies than to go through the zones."""
    zones, wanted = _zones(loop.items), _filter(loop, fold)
    if zones is None or wanted is None:
        return None
    cards = [card for card, passes in enumerate(wanted) if passes]
    if len(cards) > _FEW_CARDS or 4 * len(cards) > len(wanted) or len(zones) > _FEW_PASSES:
        return None
    fixed = tuple(zone.value for zone in zones if isinstance(zone, ir.Const))
    tests = [(ops.LIES_IN, zone) for zone in zones]
    if len(set(fixed)) == len(zones) > 1:
        tests = [(ops.LIES_AMONG, ir.Const(fixed, list_of(zones[0].type)))]
    return tuple(
        ir.when(ir.apply(operation, ir.Const(card, loop.local.type), zone), *_pass_for(loop, card))
        for card in cards
        for operation, zone in tests
    )


def _zones(items: ir.Expr) -> list[ir.Expr] | None:
    """The zones whose cards these are, if naming them costs nothing."""
    if join := ir.applied(items, ops.JOIN):
        one, other = map(_zones, join.args)
        return one + other if one and other else None
    cards = ir.applied(items, ops.CARDS)
    return [cards.args[0]] if cards and is_plain(cards.args[0]) else None


def _filter(loop: ir.For, fold: ir.FoldKind) -> tuple[Value, ...] | None:
    """For each card, whether the loop's body does anything for it."""
    match loop.body:
        case [ir.If([ir.Arm(test)], ())]:
            pass
        case [ir.Yield(test)] if fold == "any":
            pass
        case _:
            return None
    first = ir.conjuncts(test)[0]
    return first.values if isinstance(first, ir.Lookup) and ir.is_use(first.index, loop.local) else None


def _is_small(body: ir.Block) -> bool:
    """Small, and with no locals of its own, so that copies of it cannot disturb each other."""
    nodes = ir.walk(*body)
    return len(nodes) <= _SMALL_BODY and not any(isinstance(node, ir.Declaring) for node in nodes)


def as_test(body: ir.Block) -> ir.Expr | None:
    """The body of an `any` as a plain `or`, if no loop is left in it."""
    tests = [test for test in map(_as_test, body) if test]
    return ir.Logic("or", tuple(tests)) if len(tests) == len(body) else None


def _as_test(node: ir.Stmt) -> ir.Expr | None:
    match node:
        case ir.Yield(value):
            return value
        case ir.If([ir.Arm(test, [only])], ()):
            inner = _as_test(only)
            return inner and ir.every(test, inner)
    return None
