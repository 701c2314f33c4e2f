"""Makes code cheaper to run, without changing what it means.

Options are constants here, so whole rules may fall away. Small functions are inlined, and lists that are built only to
be gone over are never built.
"""

from referee import limits
from referee.compiler import ir
from referee.compiler.ir import operations as ops
from referee.compiler.ir.call_graph import CallGraph
from referee.compiler.ir.module import Module
from referee.compiler.ir.operations import Effect
from referee.compiler.passes import loops
from referee.compiler.passes.folding import folded, ranked, tabulated
from referee.compiler.passes.sizes import Sizes
from referee.runtime.types import BOOL, VOID, Type

# The most nodes that a definition, a win condition and a rule may have to be inlined, and that are inlined in all.
_SMALL_DEFINITION = 70
_SMALL_WIN = 300
_SMALL_RULE = 100
_MOST_INLINED = 200_000
# Inlining may nest loops this much deeper than an author may.
_EXTRA_LOOPS = 3


class Simplifier:
    """Later passes use it too, on the code that they make. Without `optimise`, it changes nothing that is used."""

    def __init__(self, sizes: Sizes, *, optimise: bool) -> None:
        self.optimise = optimise
        self.sizes = sizes
        self._small: set[ir.Function] = set()
        self._inlined = 0
        # The locals that are only another name for a constant or for a local.
        self._aliases: dict[ir.Local, ir.Expr] = {}
        # The kinds of the folds that are being simplified.
        self._folds: list[ir.FoldKind] = []

    def module(self, module: Module) -> None:
        """Callees come first, so that their effects and sizes are known where they are called."""
        listers = {decision.lister for decision in module.decisions.values()}
        wins = {win.condition for win in module.wins}
        graph = CallGraph(module.functions)
        graph.note_effects()
        for group in graph.components():
            for function in group:
                if function in listers:
                    # Its body is still to come.
                    function.effects = Effect.FAILS
                elif graph.is_recursive(group):
                    self.function(function)
                else:
                    self.function(function)
                    function.effects = ir.effects(*function.body)
                    self._note_if_small(function, _SMALL_WIN if function in wins else _SMALL_DEFINITION)

    def start_afresh(self) -> None:
        """Forget what is known of locals. Functions may share a local, and give it different values."""
        self._aliases = {}

    def function(self, function: ir.Function) -> None:
        self.start_afresh()
        body = self.block(function.body)
        if ir.loop_depth(*body) <= limits.LOOP_DEPTH + _EXTRA_LOOPS and ir.height(*body) < limits.TREE_DEPTH:
            function.body = _without_unused(body)
        self.sizes.note_result(function)

    def _note_if_small(self, function: ir.Function, most: int) -> None:
        nodes = ir.walk(*function.body)
        if function.result == VOID:
            small = len(nodes) <= _SMALL_RULE and not any(isinstance(node, ir.Return) for node in nodes)
        else:
            small = len(nodes) <= most and len(function.body) == 1
        self._small.update([function] if small else [])

    # Statements

    def block(self, block: ir.Block) -> ir.Block:
        """What is known of the locals that it declares holds for whatever is simplified next."""
        if not self.optimise:
            return block
        done: list[ir.Stmt] = []
        for statement in block:
            done += self._statement(statement)
        return tuple(done)

    def _statement(self, node: ir.Stmt) -> ir.Block:
        if isinstance(node, ir.Let):
            return self._let(node.local, self.expression(node.value), node)
        if isinstance(node, ir.If):
            return self._if(node)
        if isinstance(node, ir.For):
            return self._for(node)
        node = node.mapped(self.expression, self.block)
        if isinstance(node, ir.Do) and isinstance(node.value, ir.Call) and self._is_inlined(node.value):
            return self.block(self._copy_of(node.value))
        return (node,)

    def _let(self, local: ir.Local, value: ir.Expr, node: ir.Let) -> ir.Block:
        self._aliases.pop(local, None)
        if not local.mutable and (
            isinstance(value, ir.Const) or (isinstance(value, ir.Use) and not value.local.mutable)
        ):
            self._aliases[local] = value
            return ()
        return (ir.Let(local, value, node.place),)

    def _if(self, node: ir.If) -> ir.Block:
        arms, otherwise = [], node.otherwise
        for arm in node.arms:
            test = self.expression(arm.test)
            if not isinstance(test, ir.Const):
                arms.append(ir.Arm(test, self.block(arm.body)))
            elif test.value:
                otherwise = arm.body
                break
        otherwise = self.block(otherwise)
        if not arms or (len(arms) == 1 and not arms[0].body and not otherwise and ir.is_total(arms[0].test)):
            return otherwise
        return (ir.If(tuple(arms), otherwise, node.place),)

    def _for(self, node: ir.For) -> ir.Block:
        items = self.expression(node.items)
        # The loops that pick the items may have the same local.
        self._aliases.pop(node.local, None)
        loop = ir.For(node.local, items, self.block(node.body), node.place)
        if not self._folds:
            return (loop,)
        if not loop.body and ir.is_total(loop.items):
            return ()
        cheaper = loops.cheaper(loop, self._folds[-1], self.sizes)
        return (loop,) if cheaper is None else self.block(cheaper)

    # Expressions

    def expression(self, node: ir.Expr) -> ir.Expr:
        if type(node) is ir.Use:
            return self._aliases.get(node.local, node)
        if type(node) is ir.Const or not self.optimise:
            return node
        if type(node) is ir.Fold:
            return self._fold(node)
        node = node.mapped(self.expression, self.block)
        match node:
            case ir.Apply():
                return folded(node, self.sizes)
            case ir.Lookup(table, ir.Const() as index):
                return ir.Const(table[index.number], node.type)
            case ir.Lookup(table, index):
                return tabulated(node.type, [index], table.__getitem__) or node
            case ir.Logic():
                return _logic(node)
            case ir.Call() if node.type != VOID and self._is_inlined(node):
                *lets, result = self._copy_of(node)
                assert isinstance(result, ir.Return) and result.value is not None
                return self.expression(ir.With(tuple(lets), result.value))
            case ir.With(lets=()):
                return node.value
            case ir.Select(test=ir.Const(value=truth)):
                return node.yes if truth else node.no
            case ir.Try(outside_play=False) if ir.is_total(node.value):
                return node.value
            case ir.Part(ir.Const() as record, index):
                return ir.Const(record.items[index], node.type)
            case ir.NewList(items) | ir.NewRecord(items, Type()) if all(isinstance(item, ir.Const) for item in items):
                return ir.Const(tuple(item.value for item in items if isinstance(item, ir.Const)), node.type)
        return node

    def _fold(self, node: ir.Fold) -> ir.Expr:
        self._folds.append(node.kind)
        node = node.mapped(self.expression, self.block)
        self._folds.pop()
        match node.kind, node.body:
            case "list" | "count", [ir.For(local, items, [ir.Yield(value)])] if ir.is_use(value, local):
                return items if node.kind == "list" else folded(ir.apply(ops.COUNT, items), self.sizes)
            case "sum", [ir.Yield(value)]:
                return value
            case "any", body if test := loops.as_test(body):
                return self.expression(test)
            case "sorted", _:
                return ranked(node)
        return node

    def _is_inlined(self, call: ir.Call) -> bool:
        return call.function in self._small and self._inlined <= _MOST_INLINED and not call.looking_back

    def _copy_of(self, call: ir.Call) -> ir.Block:
        """The callee's body with locals of its own, after the `Let`s of its parameters."""
        function = call.function
        self._inlined += ir.size(*function.body)
        declared = (*function.params, *ir.declared_in(*function.body))
        fresh = {local: ir.Local(local.name, local.type, local.mutable) for local in declared}
        lets = (ir.Let(fresh[param], arg) for param, arg in zip(function.params, call.args, strict=True))
        return *lets, *ir.renaming(fresh).block(function.body)


def _logic(node: ir.Logic) -> ir.Expr:
    """Its parts are simplified already."""
    decisive, parts = node.operator == "or", list[ir.Expr]()
    nested = (
        one.parts if isinstance(one, ir.Logic) and one.operator == node.operator else (one,) for one in node.parts
    )
    for part in (part for group in nested for part in group):
        if parts and (merged := tabulated(BOOL, [parts[-1], part], max if decisive else min)):
            part = merged
            parts.pop()
        if not isinstance(part, ir.Const):
            parts.append(part)
        elif part.value == decisive:
            if ir.is_total(*parts):
                return part
            parts.append(part)
            break
    return ir.Logic(node.operator, tuple(parts)) if parts[1:] else parts[0] if parts else ir.Const(not decisive, BOOL)


def _without_unused(body: ir.Block) -> ir.Block:
    nodes = ir.walk(*body)
    used = {node.local for node in nodes if type(node) is ir.Use or type(node) is ir.Assign}
    unused = {node.local for node in nodes if type(node) is ir.Let and node.local not in used}

    def kept(node: ir.Stmt) -> ir.Block:
        return () if isinstance(node, ir.Let) and node.local in unused and ir.is_total(node) else (node,)

    return ir.Rewrite(lambda node: node, kept).block(body) if unused else body
