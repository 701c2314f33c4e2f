"""Spells out the order of an expression that uses chance.

Its draws, definitions and loops are worked out from left to right, and the operators around them afterwards. So a die
is rolled, and logged, even if the number that it is added to turns out to be none.
"""

from referee.compiler import ir
from referee.compiler.ir.module import Module
from referee.compiler.ir.operations import Effect
from referee.runtime.types import VOID

# The nodes whose parts may be worked out any number of times, or in a scope of their own.
_ENCLOSING = ir.Fold | ir.Logic | ir.Select | ir.With | ir.Try


def put_chance_first(module: Module) -> None:
    for function in module.functions:
        if function.effects & Effect.USES_CHANCE:
            function.body = _block(function.body)


def _block(block: ir.Block) -> ir.Block:
    lines: list[ir.Stmt] = []
    for node in block:
        if isinstance(node, ir.Do) and ir.effects(*node.value.children()) & Effect.USES_CHANCE:
            lines += [ir.Do(_lifted(node.value, lines), node.place)]
        else:
            lines.append(node if isinstance(node, ir.Do) else node.mapped(_expression, _block))
    return tuple(lines)


def _expression(node: ir.Expr) -> ir.Expr:
    if not ir.effects(node) & Effect.USES_CHANCE:
        return node
    lets: list[ir.Stmt] = []
    rest = _with_parts_lifted(node, lets)
    return ir.With(tuple(lets), rest) if lets else rest


def _with_parts_lifted(node: ir.Expr, lets: list[ir.Stmt]) -> ir.Expr:
    return node.mapped(_expression if isinstance(node, _ENCLOSING) else lambda part: _lifted(part, lets), _block)


def _lifted(node: ir.Expr, lets: list[ir.Stmt]) -> ir.Expr:
    """What is left of the node once the parts that go first have been added to `lets`."""
    goes_first = any(map(_goes_first, ir.walk(node) if isinstance(node, _ENCLOSING) else [node]))
    node = _with_parts_lifted(node, lets)
    if not goes_first or node.type == VOID:
        return node
    lets.append(ir.Let(local := ir.Local("early", node.type), node))
    return ir.use(local)


def _goes_first(node: ir.Node) -> bool:
    if isinstance(node, ir.Apply):
        return bool(node.operation.effects & Effect.USES_CHANCE)
    return isinstance(node, ir.Call | ir.Fold | ir.With)
