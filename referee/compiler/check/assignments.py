"""Lowers the statements that declare a local name or change a variable."""

from referee.compiler import ir
from referee.compiler.check import expressions, operators
from referee.compiler.check.conversions import convert, in_range
from referee.compiler.check.scope import Scope
from referee.compiler.check.symbols import Symbols
from referee.compiler.ir import operations as ops
from referee.runtime.types import Type
from referee.syntax import tree
from referee.syntax.source import Mistake

_WHY_FIXED = {
    ir.Use: "Declare it with `var`, not `let`.",
    ir.Lookup: "What is printed on a card is fixed.",
    ir.Call: "It is a definition: use `adjust`.",
}


def let(node: tree.Let, scope: Scope) -> ir.Let:
    value, of = let_value(node, scope)
    if node.mutable and not node.type and (of.form == "none" or of.inner.form == "nothing"):
        message = f"Say what it will hold, as in `var {node.name.text}: Card? = none` or `: [Card]`."
        raise Mistake(node.name.place, "type", message)
    return ir.Let(scope.declare(node.name, of, mutable=node.mutable), value, node.place)


def let_value(node: tree.Let, scope: Scope) -> tuple[ir.Expr, Type]:
    """The value of a `let`, and the type of its local. Until the caller declares that, its name is in error."""
    before = scope.child()
    scope.locals[node.name.text] = None
    of = scope.symbols.type(node.type) if node.type else None
    value = expressions.typed(node.value, before, of) if of else expressions.expression(node.value, before)
    return value, of or value.type


def assign(node: tree.Assign, scope: Scope) -> ir.Block:
    symbols, place = scope.symbols, node.place
    target, given = expressions.several([node.target, node.value], scope)
    if isinstance(target, ir.Use) and target.local.mutable:
        return (ir.Assign(target.local, _new_value(symbols, node, target, given), place),)
    if not isinstance(target, ir.Read):
        hint = (
            "Move cards with `put`."
            if target.type.form == "zone"
            else _WHY_FIXED.get(type(target), "Only a `var` can.")
        )
        raise Mistake(node.target.place, "not_assignable", f"`{node.target.excerpt()}` cannot be changed. {hint}")
    variable, owner = target.variable, target.owner
    lowered: list[ir.Stmt] = []
    if owner and not isinstance(owner, ir.Use | ir.Const):
        lowered.append(ir.Let(held := ir.Local("owner", owner.type), owner, place))
        owner = ir.use(held)
    value = _new_value(symbols, node, ir.Read(variable, owner), given)
    if variable.secret:
        origin = _origin(symbols, given) if node.sign == "=" else ir.NO_VALUE
        lowered.append(ir.Remember(variable, owner or ir.number(0), origin, place))
    return (*lowered, ir.Write(variable, owner, value, place))


def _new_value(symbols: Symbols, node: tree.Assign, target: ir.Use | ir.Read, value: ir.Expr) -> ir.Expr:
    if node.sign != "=":
        value = operators.arithmetic(symbols, node.sign[0], [target, value], [node.target, node.value], node)
    return in_range(convert(symbols, value, target.type, node.value), node)


def _origin(symbols: Symbols, value: ir.Expr) -> ir.Expr | None:
    """What a secret was picked from, so that `resample` can pick again. None if it is no secret."""
    if expressions.fixed(value):
        return None
    if isinstance(value, ir.Use) and value.local in symbols.origins:
        return ir.Try(symbols.origins[value.local])
    if picking := ir.applied(value, ops.RANDOM):
        parts = ir.walk(picking.args[0])
        if not any(isinstance(part, ir.Call) or ir.applied(part, ops.ROLL, ops.RANDOM, ops.TOP) for part in parts):
            return ir.Try(picking.args[0])
    return ir.NO_VALUE
