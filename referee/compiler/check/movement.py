"""Lowers the statements that move, change or show cards."""

from referee import limits
from referee.compiler import ir
from referee.compiler.check import changing, expressions
from referee.compiler.check.conversions import as_list, convert, one_or_many, present
from referee.compiler.check.scope import Scope
from referee.compiler.check.symbols import Symbols
from referee.compiler.ir import operations as ops
from referee.compiler.ir.operations import Operation
from referee.runtime import zones
from referee.runtime.types import BOOL, INT, list_of
from referee.syntax import tree
from referee.syntax.source import Mistake, Place

_WAYS = {"in": 0, "on top of": zones.ON_TOP, "at bottom of": zones.AT_BOTTOM}


def put_rule(symbols: Symbols, place: Place) -> ir.Function:
    """The rule `put(card, into, source)`, for triggers to watch."""
    card, into, how = ir.Local("card", symbols.card), ir.Local("into", symbols.zone), ir.Local("", INT)
    rule = symbols.module.function("put", place, [card, into, ir.Local("source", symbols.zone), how])
    rule.body = (ir.Do(ir.apply(ops.PUT, ir.use(card), ir.use(into), ir.use(how), place=place)),)
    return rule


def _zone(node: tree.Expression, scope: Scope) -> ir.Expr:
    value = expressions.expression(node, scope)
    if value in scope.symbols.whole_families:
        raise Mistake(node.place, "type", f"Say whose zone it is, as in `me.{node.excerpt()}`.")
    return convert(scope.symbols, value, scope.symbols.zone, node)


def _watched_puts(
    symbols: Symbols, rule: ir.Function, cards: ir.Expr, into: ir.Local, how: ir.Expr, place: Place
) -> ir.For:
    card = ir.Local("card", symbols.card)
    args = (ir.use(card), ir.use(into), ir.apply(ops.WHERE, ir.use(card), of=symbols.zone), how)
    return ir.For(card, cards, (ir.step(place), ir.Do(ir.Call(rule, args, place), place)))


def _face(node: tree.Put | tree.PutAt | tree.Deal, scope: Scope, cards: ir.Expr, zone: ir.Expr) -> int:
    if node.face_down:
        _note_backs(scope, cards, zone)
    return zones.FACE_DOWN if node.face_down else 0


def _note_backs(scope: Scope, cards: ir.Expr, zone: ir.Expr | None) -> None:
    """Such cards may lie face down in that zone, or in any if it cannot be told which it is."""
    layout, of = scope.symbols.layout, cards.type.plain
    first = owned.args[0] if zone and (owned := ir.applied(zone, ops.ZONE_OF)) else zone
    for family in () if scope.in_scenario else layout.families:
        if not isinstance(first, ir.Const) or family.base <= first.number < family.base + family.size:
            family.laid_down |= of.kinds or of.inner.plain.kinds


def put(node: tree.Put | tree.PutAt, scope: Scope) -> ir.Block:
    moved, zone = present(expressions.expression(node.cards, scope), node.cards), _zone(node.zone, scope)
    way = _WAYS[node.way] if isinstance(node, tree.Put) else zones.ON_TOP
    how: ir.Expr = ir.number(way | _face(node, scope, moved, zone))
    if isinstance(node, tree.PutAt):
        index = ir.apply(ops.MAX, expressions.typed(node.index, scope, INT), ir.number(0))
        above = ir.apply(ops.MIN, index, ir.number(limits.LIST_LENGTH))
        how = ir.apply(ops.ADD, how, ir.apply(ops.MULTIPLY, above, ir.number(zones.DEEPER)))
    kinds = moved.type.inner.kinds if moved.type.form == "list" else moved.type.kinds
    if kinds and not kinds & zone.type.kinds:
        raise Mistake(node.cards.place, "type", f"`{node.zone.excerpt()}` holds only {zone.type.label}.")
    return _put(scope.symbols, node, moved, zone, how, way == zones.ON_TOP)


def destroy(node: tree.Destroy, scope: Scope) -> ir.Block:
    moved = present(expressions.expression(node.cards, scope), node.cards)
    return _put(scope.symbols, node, moved, changing.nowhere(scope.symbols), ir.number(0), False)


def _put(
    symbols: Symbols,
    node: tree.Put | tree.PutAt | tree.Destroy,
    moved: ir.Expr,
    zone: ir.Expr,
    how: ir.Expr,
    on_top: bool,
) -> ir.Block:
    cards, place = one_or_many(symbols, moved, symbols.card, node.cards), node.place
    if symbols.put:
        listed, into, way = ir.Local("cards", cards.type), ir.Local("into", zone.type), ir.Local("how", INT)
        ordered = ir.apply(ops.REVERSED, cards, of=cards.type) if on_top else cards
        puts = _watched_puts(symbols, symbols.put, ir.use(listed), into, ir.use(way), place)
        return ir.Let(listed, ordered, place), ir.Let(into, zone, place), ir.Let(way, how, place), puts
    if moved.type.form == "card":
        return (ir.do(ops.PUT, moved, zone, how, place=place),)
    return (ir.do(ops.PUT_ALL, cards, zone, how, place=place),)


def _each(
    node: tree.Transform | tree.Turn, scope: Scope, given: ir.Expr, operation: Operation, *args: ir.Expr
) -> ir.Block:
    symbols, card = scope.symbols, ir.Local("card", scope.symbols.card)
    cards = one_or_many(symbols, given, symbols.card, node.cards)
    return (ir.For(card, cards, (ir.do(operation, ir.use(card), *args, place=node.place),), node.place),)


def transform(node: tree.Transform, scope: Scope) -> ir.Block:
    symbols = scope.symbols
    into = expressions.typed(node.into, scope, symbols.card_type(symbols.card.kinds, "name"))
    if node.for_now:
        changing.keep_true_prints(symbols)
    name = ir.Local("name", into.type)
    return ir.Let(name, into, node.place), *_each(
        node,
        scope,
        expressions.expression(node.cards, scope),
        ops.TRANSFORM,
        ir.use(name),
        ir.Const(node.for_now, BOOL),
    )


def turn(node: tree.Turn, scope: Scope) -> ir.Block:
    changing.faces(scope.symbols)
    cards = expressions.expression(node.cards, scope)
    if node.side == "down":
        _note_backs(scope, cards, None)
    return _each(node, scope, cards, ops.TURN, ir.Const(node.side == "down", BOOL))


def deal(node: tree.Deal, scope: Scope) -> ir.Block:
    symbols, place = scope.symbols, node.place
    count, source, zone = expressions.typed(node.count, scope, INT), _zone(node.source, scope), _zone(node.zone, scope)
    how = _face(node, scope, source, zone)
    if not symbols.put:
        return (ir.do(ops.DEAL, count, source, zone, ir.number(how), place=place),)
    times, pile, into = ir.Local("times", INT), ir.Local("pile", source.type), ir.Local("into", zone.type)
    most = ir.apply(ops.COUNT, as_list(symbols, ir.use(pile), node.source))
    top = ir.apply(ops.TOP, ir.use(pile), ir.number(1), of=list_of(symbols.card))
    once = _watched_puts(symbols, symbols.put, top, into, ir.number(how | zones.FROM_TOP), place)
    lets = (ir.Let(local, value, place) for local, value in ((times, count), (pile, source), (into, zone)))
    return *lets, ir.Repeat(ir.Local("", INT), ir.apply(ops.MIN, ir.use(times), most), (once,))


def shuffle(node: tree.Shuffle, scope: Scope) -> ir.Block:
    return (ir.do(ops.SHUFFLE, _zone(node.zone, scope), place=node.place),)


def show(node: tree.Show, scope: Scope) -> ir.Block:
    cards = one_or_many(scope.symbols, expressions.expression(node.cards, scope), scope.symbols.card, node.cards)
    return (ir.do(ops.SHOW, cards, expressions.seats(node.audience, scope), place=node.place),)
