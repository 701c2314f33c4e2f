"""Lowers the statements that move or show cards."""

from referee.compiler import expressions, ir
from referee.compiler.conversions import as_list, convert, one_or_many, present
from referee.compiler.ir import Function, Local, Op
from referee.compiler.symbols import Scope, Symbols
from referee.runtime import zones
from referee.runtime.types import INT, NONE, SEAT, UNKNOWN, list_of
from referee.syntax.source import Mistake, Place
from referee.syntax.tree import Node

_WAYS = {"in": 0, "on top of": zones.ON_TOP, "at bottom of": zones.AT_BOTTOM}


def put_rule(symbols: Symbols, place: Place) -> Function:
    """The rule `put(card, into, source)`, for triggers to watch. It has no lines, so its faults name a trigger's."""
    zone = symbols.card_type(symbols.card.kinds, "zone")
    card, into, how = Local("card", symbols.card), Local("into", zone), Local("", INT)
    rule = symbols.function("put", place, [card, into, Local("source", zone), how])
    rule.body = ir.block(ir.do(ir.make("put", UNKNOWN, ir.use(card), ir.use(into), ir.use(how))))
    return rule


def _zone(node: Node, scope: Scope) -> Op:
    op = expressions.expression(node, scope)
    if op.code == "same" and op.type.form == "list":
        raise Mistake(node.place, "type", f"Say whose zone it is, as in `me.{node.text}`.")
    return convert(scope.symbols, op, scope.symbols.card_type(scope.symbols.card.kinds, "zone"), node)


def _watched_put(put: Function, card: Local, zone: Local, how: int, at: Node) -> Op:
    source = ir.make("where", zone.type, ir.use(card))
    return ir.do(ir.call(put, ir.use(card), ir.use(zone), source, ir.const(how)), at.place)


def put(node: Node, scope: Scope) -> Op:
    symbols, (what, way, where, down) = scope.symbols, node.kids
    moved, zone = present(expressions.expression(what, scope), what), _zone(where, scope)
    how = _WAYS[way.words()] | (zones.FACE_DOWN if down else 0)
    cards = one_or_many(symbols, moved, symbols.card, what)
    kinds = moved.type.inner.kinds if moved.type.form == "list" else moved.type.kinds
    if kinds and not kinds & zone.type.kinds:
        raise Mistake(what.place, "type", f"`{where.excerpt()}` holds only {zone.type.label}.")
    if symbols.put:
        card, into, listed = Local("card", symbols.card), Local("into", zone.type), Local("cards", cards.type)
        ordered = ir.make("reversed", cards.type, cards) if how & zones.ON_TOP else cards
        loop = ir.each(
            card, ir.use(listed), Op("step"), _watched_put(symbols.put, card, into, how, node), place=node.place
        )
        return ir.block(ir.let(listed, ordered, node.place), ir.let(into, zone, node.place), loop)
    if moved.type.form == "card":
        return ir.do(ir.make("put", UNKNOWN, moved, zone, ir.const(how)), node.place)
    return ir.do(ir.make("put_all", UNKNOWN, cards, zone, ir.const(how)), node.place)


def deal(node: Node, scope: Scope) -> Op:
    symbols, (number, origin, where, down) = scope.symbols, node.kids
    count, source, zone = expressions.typed(number, scope, INT), _zone(origin, scope), _zone(where, scope)
    how = zones.FACE_DOWN if down else 0
    if not symbols.put:
        return ir.do(ir.make("deal", UNKNOWN, count, source, zone, ir.const(how)), node.place)
    times, pile, into = Local("times", INT), Local("pile", source.type), Local("into", zone.type)
    card, most = Local("card", symbols.card), ir.make("count", INT, as_list(symbols, ir.use(pile), origin))
    top = ir.make("top", list_of(symbols.card), ir.use(pile), ir.const(1))
    once = ir.each(card, top, Op("step"), _watched_put(symbols.put, card, into, how | zones.FROM_TOP, node))
    lets = (ir.let(local, value, node.place) for local, value in ((times, count), (pile, source), (into, zone)))
    repeats = ir.make("times", list_of(INT), ir.make("min", INT, ir.use(times), most))
    return ir.block(*lets, ir.each(Local("", INT), repeats, once, place=node.place))


def shuffle(node: Node, scope: Scope) -> Op:
    return ir.do(ir.make("shuffle", UNKNOWN, _zone(node.kids[0], scope)), node.place)


def show(node: Node, scope: Scope) -> Op:
    what, to = node.kids
    cards = one_or_many(scope.symbols, expressions.expression(what, scope), scope.symbols.card, what)
    return ir.do(ir.make("show", UNKNOWN, cards, audience(to, scope)), node.place)


def audience(node: Node | None, scope: Scope) -> Op:
    if node is None:
        return ir.const(None, NONE)
    return one_or_many(scope.symbols, expressions.expression(node, scope), SEAT, node)
