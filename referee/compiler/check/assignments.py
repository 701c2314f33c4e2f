"""Lowers the statements that declare a local name or change a variable."""

from collections.abc import Sequence

from msgspec.structs import replace

from referee.compiler import ir
from referee.compiler.check import expressions, operators, records
from referee.compiler.check.conversions import bounded, convert, in_range, is_unsettled
from referee.compiler.check.scope import Scope
from referee.compiler.check.symbols import Symbols
from referee.compiler.ir import operations as ops
from referee.runtime.types import INT
from referee.syntax import tree
from referee.syntax.source import Mistake

_WHY_FIXED = {
    ir.Use: "Declare it with `var`, not `let`.",
    ir.Lookup: "What is printed on a card is fixed.",
    ir.Call: "It is a definition: use `adjust`.",
}


def let(node: tree.Let, scope: Scope) -> ir.Let:
    value, of = expressions.let_value(node, scope)
    if node.mutable and not node.type and is_unsettled(of):
        message = f"Say what it will hold, as in `var {node.name.text}: Card? = none` or `: [Card]`."
        raise Mistake(node.name.place, "type", message)
    return ir.Let(scope.declare(node.name, of, mutable=node.mutable), value, node.place)


def assign(node: tree.Assign, scope: Scope) -> ir.Block:
    symbols, place = scope.symbols, node.place
    target, given = expressions.several([node.target, node.value], scope)
    target, steps = _path(target)
    target = scope.past.present.get(target, target) if scope.past else target
    lowered: list[ir.Stmt] = []
    if isinstance(target, ir.Use) and target.local.mutable:
        value = _new_value(symbols, node, target, steps, given, lowered)
        return *lowered, ir.Assign(target.local, value, place)
    if isinstance(target, ir.Read) and target.variable in (symbols.layout.lasting, symbols.layout.pending):
        raise Mistake(node.target.place, "not_assignable", "Effects are ended with `cancel`, or run with `resolve`.")
    if isinstance(target, ir.Read) and target.variable is symbols.layout.faces:
        raise Mistake(node.target.place, "not_assignable", "Write `turn … face down` or `turn … face up`.")
    if not isinstance(target, ir.Read):
        hint = (
            "Move cards with `put`."
            if target.type.form == "zone" or ir.applied(target, ops.CARDS)
            else _WHY_FIXED.get(type(target), "Only a `var` can.")
        )
        raise Mistake(node.target.place, "not_assignable", f"`{node.target.excerpt()}` cannot be changed. {hint}")
    variable, owner = target.variable, target.owner
    if owner and not isinstance(owner, ir.Use | ir.Const):
        lowered.append(ir.Let(held := ir.Local("owner", owner.type), owner, place))
        owner = ir.use(held)
    value = _new_value(symbols, node, ir.Read(variable, owner), steps, given, lowered)
    if variable.secret:
        origin = _origin(symbols, given) if node.sign == "=" and not steps else ir.NO_VALUE
        lowered.append(ir.Remember(variable, owner or ir.number(0), origin, place))
    return (*lowered, ir.Write(variable, owner, value, place))


def _path(target: ir.Expr) -> tuple[ir.Expr, list[ir.Part | ir.Apply]]:
    """For `bids[0].amount`: the variable, and the steps that lead from it to the part that changes."""
    steps: list[ir.Part | ir.Apply] = []
    while step := target if isinstance(target, ir.Part) else ir.applied(target, ops.ITEM, ops.NEED):
        steps.insert(0, step)
        target = step.record if isinstance(step, ir.Part) else step.args[0]
    return target, steps


def _new_value(
    symbols: Symbols,
    node: tree.Assign,
    whole: ir.Expr,
    steps: Sequence[ir.Part | ir.Apply],
    value: ir.Expr,
    lets: list[ir.Stmt],
) -> ir.Expr:
    """Values never change, so `whole` is copied with a new part. Each index is worked out once, in `lets`."""
    if not steps:
        if node.sign != "=":
            value = operators.arithmetic(symbols, node.sign[0], [whole, value], [node.target, node.value], node)
        return in_range(convert(symbols, value, whole.type, node.value), node)
    step, *rest = steps
    if isinstance(step, ir.Apply) and step.operation is ops.NEED:
        return _new_value(symbols, node, replace(step, args=(whole, step.args[1])), rest, value, lets)
    lets.append(ir.Let(held := ir.Local("whole", whole.type), whole, node.place))
    if isinstance(step, ir.Part):
        part = _new_value(symbols, node, ir.Part(ir.use(held), step.index), rest, value, lets)
        return records.with_field(held, step.index, part)
    lets.append(ir.Let(index := ir.Local("index", INT), step.args[1], node.place))
    args = ir.use(held), ir.use(index)
    item = _new_value(symbols, node, replace(step, args=args), rest, value, lets)
    changed = ir.apply(ops.WITH_ITEM, *args, item, of=held.type, place=step.place)
    return bounded(changed, node) if held.type.depth > 1 else changed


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
