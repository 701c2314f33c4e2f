"""Checks and lowers arithmetic and comparisons, whose operands are lowered already."""

from collections.abc import Sequence

from referee.compiler import ir
from referee.compiler.check.built_ins import ORDERED
from referee.compiler.check.card_tests import membership
from referee.compiler.check.conversions import as_list, bounded, common, convert, mismatch, present, unify
from referee.compiler.check.symbols import Symbols
from referee.compiler.ir import operations as ops
from referee.runtime.types import INT, Type
from referee.syntax import tree
from referee.syntax.source import Mistake

_ON_NUMBERS = {"+": ops.ADD, "-": ops.SUBTRACT, "*": ops.MULTIPLY, "/": ops.DIVIDE, "%": ops.MODULO}
_ORDERINGS = {"<": ops.LESS, "<=": ops.AT_MOST, ">": ops.GREATER, ">=": ops.AT_LEAST}


def arithmetic(symbols: Symbols, sign: str, sides: list[ir.Expr], nodes: Sequence[tree.Node], at: tree.Node) -> ir.Expr:
    left, right = sides
    if sign in "+-" and left.type.plain.form in ("list", "zone"):
        if right.type.plain.form == "zone" and left.type.plain.inner.plain.form == "list":
            right = as_list(symbols, right, nodes[1])
        if right.type.plain.form not in ("list", "zone") or _is_one_item(symbols, right.type.plain, left.type.plain):
            right = ir.NewList((present(right, nodes[1]),), symbols.listed(right.type.plain, nodes[1]))
        lists, of = unify(symbols, [as_list(symbols, left, nodes[0]), as_list(symbols, right, nodes[1])], nodes)
        if sign == "+":
            return bounded(ir.apply(ops.JOIN, *lists, of=of), at)
        return ir.apply(ops.WITHOUT, *lists, of=lists[0].type)
    numbers = (convert(symbols, side, INT, node) for side, node in zip(sides, nodes, strict=True))
    result = ir.apply(_ON_NUMBERS[sign], *numbers, place=at.place)
    return bounded(result, at) if sign == "*" else result


def _is_one_item(symbols: Symbols, added: Type, to: Type) -> bool:
    """Whether a list that is added to a list of lists, or taken from it, is one item rather than several."""
    return to.inner.plain.form == "list" and common(symbols, added, to) is None


def equality(symbols: Symbols, sides: list[ir.Expr], nodes: Sequence[tree.Node]) -> ir.Expr:
    left, right = sides
    if "none" in (left.type.form, right.type.form):
        return ir.apply(ops.IS_NONE, right if left.type.form == "none" else left)
    return ir.apply(ops.EQUAL, *unify(symbols, sides, nodes)[0])


def comparison(symbols: Symbols, node: tree.Comparison, sides: list[ir.Expr]) -> ir.Expr:
    nodes = [node.left, node.right]
    if node.sign not in _ORDERINGS:
        test = equality(symbols, sides, nodes) if node.sign in ("==", "!=") else _among(symbols, node, *sides)
        return ir.negated(test) if node.sign in ("!=", "not in") else test
    if {side.type.form for side in sides} & {"zone", "list"}:
        raise Mistake(node.place, "type", "To compare how many cards or items there are, write `count(…)`.")
    sides, of = unify(symbols, [present(side, at) for side, at in zip(sides, nodes, strict=True)], nodes)
    if of.form not in ORDERED:
        raise mismatch(sides[0], INT, node.left)
    return ir.apply(_ORDERINGS[node.sign], *sides)


def _among(symbols: Symbols, node: tree.Comparison, one: ir.Expr, many: ir.Expr) -> ir.Expr:
    if one.type.form == "card" and (test := membership(symbols, one, many)):
        return test
    listed = as_list(symbols, many, node.right)
    if common(symbols, one.type, listed.type.inner) is None:
        one = convert(symbols, one, listed.type.inner, node.left)
    return ir.apply(ops.IN, one, listed)
