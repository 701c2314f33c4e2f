"""Reads once, before a fold's loop, the zones and variables that it would read on every pass."""

from collections import defaultdict
from collections.abc import Hashable

from referee.compiler import ir
from referee.compiler.ir import operations as ops
from referee.compiler.ir.module import Module
from referee.compiler.ir.operations import Effect

# Rough guesses: the passes of a loop, and the share of them that a test lets through.
_PASSES = 4
_PASSING = 0.7
_WORTH_IT = 2
_LARGEST_LOOP = 1000


def hoist(module: Module) -> None:
    hoisting = ir.Rewrite(_in_fold)
    for function in module.functions:
        if any(isinstance(node, ir.Fold) for node in ir.walk(*function.body)):
            function.body = hoisting.block(function.body)


def _in_fold(node: ir.Expr) -> ir.Expr:
    # Looking at the top of a shuffled zone changes it.
    if not isinstance(node, ir.Fold) or ir.effects(node) & Effect.USES_CHANCE:
        return node
    return node.mapped(_same, _outermost)


def _same(node: ir.Expr) -> ir.Expr:
    return node


def _outermost(block: ir.Block) -> ir.Block:
    lines: list[ir.Stmt] = []
    for statement in block:
        if isinstance(statement, ir.For) and ir.size(statement) <= _LARGEST_LOOP:
            lines += _Loop(statement).hoisted()
        else:
            lines.append(statement.mapped(_same, _outermost) if isinstance(statement, ir.If) else statement)
    return tuple(lines)


class _Loop:
    def __init__(self, loop: ir.For) -> None:
        self._loop = loop
        self._own = set(ir.declared_in(loop))
        self._uses: dict[Hashable, float] = defaultdict(float)
        self._reads: dict[Hashable, ir.Expr] = {}
        self._kept: dict[Hashable, ir.Local] = {}

    def hoisted(self) -> ir.Block:
        for statement in self._loop.body:
            self._count(statement, _PASSES)
        worth = (shape for shape, times in self._uses.items() if times >= _WORTH_IT)
        self._kept = {shape: ir.Local("kept", self._reads[shape].type) for shape in worth}
        lets = (ir.Let(local, self._reads[shape]) for shape, local in self._kept.items())
        return *lets, self._loop.mapped(_same, self._replaced_in)

    def _is_invariant_read(self, node: ir.Node) -> bool:
        if not (isinstance(node, ir.Read) and node.owner) and not ir.applied(node, ops.CARDS, ops.JOIN):
            return False
        return all(
            isinstance(part, ir.Read | ir.Const | ir.Lookup)
            or ir.applied(part, ops.CARDS, ops.JOIN, ops.ZONE_OF)
            or (isinstance(part, ir.Use) and part.local not in self._own)
            for part in ir.walk(node)
        )

    def _count(self, node: ir.Node, times: float) -> None:
        if isinstance(node, ir.Read | ir.Apply) and self._is_invariant_read(node):
            self._uses[shape := ir.shape(node)] += times
            self._reads[shape] = node
            return
        before: ir.Node | None = None
        for child in node.children():
            if isinstance(node, ir.For):
                self._count(child, times if child is node.items else times * _PASSES)
            elif isinstance(node, ir.Arm):
                self._count(child, times if child is node.test else times * _share(node.test))
            else:
                self._count(child, times * _share(before) if before and isinstance(node, ir.Logic) else times)
            before = child

    def _replaced(self, node: ir.Expr) -> ir.Expr:
        local = self._kept.get(ir.shape(node)) if self._is_invariant_read(node) else None
        return ir.use(local) if local else node.mapped(self._replaced, self._replaced_in)

    def _replaced_in(self, block: ir.Block) -> ir.Block:
        return (
            tuple(statement.mapped(self._replaced, self._replaced_in) for statement in block) if self._kept else block
        )


def _share(test: ir.Node) -> float:
    first = test.parts[0] if isinstance(test, ir.Logic) and test.operator == "and" and test.parts else test
    return (
        sum(map(bool, first.values)) / len(first.values) if isinstance(first, ir.Lookup) and first.values else _PASSING
    )
