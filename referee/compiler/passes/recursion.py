"""Makes each call that may come back to its caller count against the limits on steps and on depth."""

from referee.compiler import ir
from referee.compiler.ir import operations as ops
from referee.compiler.ir.call_graph import CallGraph
from referee.compiler.ir.module import Module
from referee.runtime.types import VOID


def count_recursion(module: Module) -> None:
    graph = CallGraph(module.functions)
    for group in filter(graph.is_recursive, graph.components()):
        counting = _counting(set(group))
        for function in group:
            function.body = counting.block(function.body)


def _counting(group: set[ir.Function]) -> ir.Rewrite:
    def definition(node: ir.Expr) -> ir.Expr:
        if isinstance(node, ir.Call) and node.function in group and node.type != VOID:
            return ir.Call(node.function, node.args, node.place or node.function.place, counted=True)
        return node

    def rule(node: ir.Stmt) -> ir.Block:
        if not (isinstance(node, ir.Do) and isinstance(node.value, ir.Call) and node.value.function in group):
            return (node,)
        place = node.value.place or node.value.function.place
        return ir.step(place), ir.do(ops.DESCEND, place=place), node, ir.do(ops.ASCEND)

    return ir.Rewrite(definition, rule)
