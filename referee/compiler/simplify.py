"""Makes the intermediate form cheaper to run, without changing what it means.

Options are constants here, so whole rules may fall away. What depends only on what is printed on one card becomes a
single lookup. Small definitions are inlined, and lists that are built only to be gone over are never built.
"""

from collections.abc import Callable
from functools import cache
from typing import Any

from referee import limits
from referee.compiler import folds, ir
from referee.compiler.calls import may_fail, uses_chance
from referee.compiler.ir import Function, Local, Op
from referee.compiler.operators import OPERATORS
from referee.compiler.sizes import Sizes
from referee.runtime import primitives
from referee.runtime.budget import RuleFault
from referee.runtime.types import BOOL, Type

_INLINED_NODES = 70
_INLINED_HOT_NODES = 300
_INLINED_RULE_NODES = 120
_LARGEST_TABLE = 2000
_LONGEST_CONSTANT = 1000
_MOST_INLINED = 200_000
_BY_CONSTANT = {"/": "quotient", "%": "remainder"}
_DECLARING = ("for", "let", "bind", "pause")


@cache
def _evaluator(code: str, operands: int) -> Callable[..., Any]:
    names = [f"a{index}" for index in range(operands)]
    body = OPERATORS[code].python.format(*names, t="t", data="data")
    function: Callable[..., Any] = eval(f"lambda data, {', '.join(names)}: {body}", vars(primitives).copy())
    return function


class Simplifier:
    """`unsafe` is the functions that may fail or use chance. It grows as callees are simplified, which come first."""

    def __init__(self, sizes: Sizes, *, optimise: bool) -> None:
        self.optimise = optimise
        self.sizes = sizes
        self.unsafe: set[Function] = set()
        # Rules that must stay functions of their own.
        self.kept: set[Function] = set()
        # Definitions that run so often that they are worth inlining even if they are not small.
        self.hot: set[Function] = set()
        self._small: dict[Function, Op] = {}
        self._known: dict[Local, Op] = {}
        # How each fold that is being visited combines its items.
        self._folds: list[str] = []
        self._inlined = 0

    def function(self, function: Function) -> None:
        self._known = {}
        function.body = ir.placed(function.body, function.place)
        body = self._visit(function.body) if self.optimise else function.body
        if loop_depth(body) <= limits.LOOP_DEPTH + 3 and _height(body) < limits.TREE_DEPTH:
            function.body = body = _without_unused(body, self.total)
        else:
            body = function.body
        if not self.total(body):
            self.unsafe.add(function)
        self.sizes.note_result(function)
        lines, size = body.args, _nodes(body)
        small = size <= (_INLINED_HOT_NODES if function in self.hot else _INLINED_NODES)
        if function.result and len(lines) == 1 and lines[0].code == "return" and small:
            self._small[function] = Op("same", function.result, lines[0].args, None, lines[0].place)
        elif not function.result and size <= _INLINED_RULE_NODES and function not in self.kept:
            self._small.update({} if any(op.code == "return" for op in body.walk()) else {function: body})

    def run_of(self, ops: list[Op]) -> list[Op]:
        """Simplify expressions that are worked out one after the other."""
        self._known = {}
        return [self._visit(op) for op in ops] if self.optimise else ops

    def total(self, op: Op) -> bool:
        """Whether it can be worked out early, twice or not at all."""
        return not any(
            may_fail(one) or uses_chance(one) or (one.code == "call" and one.data in self.unsafe) for one in op.walk()
        )

    def _visit(self, op: Op) -> Op:
        match op.code:
            case "const":
                return op
            case "local":
                return self._known.get(op.data, op)
            case "let" | "bind":
                return self._binding(op)
            case "for":
                return self._loop(op)
        self._folds += [op.data] if op.code == "fold" else []
        op = op.with_args(tuple([self._visit(arg) for arg in op.args]))
        if op.code == "fold":
            self._folds.pop()
        special = getattr(self, f"_simple_{op.code}", None)
        return special(op) if special else self._operator(op)

    def _binding(self, op: Op) -> Op:
        value, local = self._visit(op.args[0]), op.data
        self._known.pop(local, None)
        if not local.mutable and (value.code == "const" or (value.code == "local" and not value.data.mutable)):
            self._known[local] = value
            return ir.block() if op.code == "let" else ir.TRUE
        return op.with_args((value,))

    def _loop(self, op: Op) -> Op:
        items, local = self._visit(op.args[0]), op.data
        self._known.pop(local, None)
        body = ir.block(self._visit(op.args[1]))
        if not self._folds:
            return op.with_args((items, body))
        if not body.args and self.total(items):
            return body
        if items.code == "lookup" and all(len(row) == 1 for row in items.data):
            # One pass, as over the other seats in a game for two.
            only = ir.lookup(tuple(row[0] for row in items.data), items.args[0], local.type)
            return (
                self._visit(ir.substituted(body, local, only))
                if items.args[0].code == "local"
                else ir.block(ir.let(local, only, op.place), body)
            )
        if items.code == "fold" and items.data == "list" and self.sizes.yields(items.args[0]) <= limits.LIST_LENGTH:
            gives = [one for one in items.walk() if one.code == "yield"]
            if len(gives) == 1 and self.total(items):
                return self._visit(
                    items.args[0].rewritten(
                        lambda one: (
                            ir.block(ir.let(local, one.args[0], one.place), body) if one.code == "yield" else one
                        )
                    )
                )
        loop = op.with_args((items, body))
        # Written out, a search would no longer stop early.
        cheaper = folds.unrolled(loop) if self._folds[-1] not in folds.SEARCHES or self.total(body) else None
        if cheaper is None and self._folds[-1] in folds.UNORDERED and self.total(body):
            cheaper = folds.by_card(loop, self._folds[-1])
        return self._visit(cheaper) if cheaper else loop

    def _simple_block(self, op: Op) -> Op:
        return ir.block(*op.args)

    def _simple_is(self, op: Op) -> Op:
        return op.args[0]

    def _simple_same(self, op: Op) -> Op:
        inner = op.args[0]
        if op.place and not self.total(inner):
            return op
        return inner

    def _simple_then(self, op: Op) -> Op:
        binds = [bind for bind in op.args[:-1] if bind.code != "const"]
        return op.with_args((*binds, op.args[-1])) if binds else op.args[-1]

    def _simple_attempt(self, op: Op) -> Op:
        return op.args[0] if self.total(op) else op

    def _simple_short(self, op: Op) -> Op:
        return op.args[0] if self.sizes.length(op.args[0]) <= op.data else op

    def _simple_choose(self, op: Op) -> Op:
        return op.args[1 if op.args[0].data else 2] if op.args[0].code == "const" else op

    def _simple_tuple(self, op: Op) -> Op:
        return ir.const(tuple(arg.data for arg in op.args), op.type) if all(a.code == "const" for a in op.args) else op

    def _simple_not(self, op: Op) -> Op:
        inner = op.args[0]
        opposite = {"==": "!=", "!=": "==", "<": ">=", ">=": "<", ">": "<=", "<=": ">"}.get(inner.code)
        return Op(opposite, BOOL, inner.args) if opposite else self._operator(op)

    def _simple_if(self, op: Op) -> Op:
        arms: list[Op] = []
        otherwise = ir.block(op.args[-1])
        for test, body in zip(op.args[:-1:2], op.args[1::2], strict=True):
            if test.code != "const":
                arms += [test, ir.block(body)]
            elif test.data:
                otherwise = ir.block(body)
                break
        if len(arms) == 2 and not arms[1].args and not otherwise.args and self.total(arms[0]):
            return otherwise
        return op.with_args((*arms, otherwise)) if arms else otherwise

    def _simple_and(self, op: Op) -> Op:
        decisive, parts = op.code == "or", list[Op]()
        for part in (one for arg in op.args for one in (arg.args if arg.code == op.code else (arg,))):
            if parts and (merged := self._lifted(BOOL, [parts[-1], part], max if decisive else min)):
                part = merged
                parts.pop()
            if part.code != "const" or bool(part.data) == decisive:
                parts.append(part)
            if part.code == "const" and bool(part.data) == decisive:
                if all(map(self.total, parts)):
                    return ir.const(decisive, BOOL)
                break
        return op.with_args(tuple(parts)) if len(parts) > 1 else parts[0] if parts else ir.const(not decisive, BOOL)

    _simple_or = _simple_and

    def _simple_lookup(self, op: Op) -> Op:
        index = op.args[0]
        if index.code == "const":
            # With none, this stands behind a test for none and never runs.
            return op if index.data is None else ir.const(op.data[index.data], op.type)
        return self._lifted(op.type, [index], op.data.__getitem__) or op

    def _simple_fold(self, op: Op) -> Op:
        loops = ir.block(op.args[0]).args
        if op.data in ("list", "count") and len(loops) == 1 and loops[0].code == "for":
            items, body = loops[0].args
            if len(body.args) == 1 and body.args[0].code == "yield" and body.args[0].args[0].data is loops[0].data:
                return self._at(loops[0], items if op.data == "list" else ir.make("count", op.type, items))
        if op.data == "sum" and len(loops) == 1 and loops[0].code == "yield":
            return self._at(loops[0], loops[0].args[0])
        test = folds.as_test(op)
        return self._visit(test) if test else op

    def _at(self, statement: Op, value: Op) -> Op:
        """A value that takes the place of a statement, and keeps its line if it may fail."""
        return self._simple_same(Op("same", value.type, (value,), None, statement.place))

    def _simple_call(self, op: Op) -> Op:
        inlined = self._copy_of(op) if op.data.result else None
        if inlined is None:
            return op
        binds = (ir.make("bind", BOOL, arg, data=param) for param, arg in inlined[0])
        return self._visit(ir.make("then", op.type, *binds, inlined[1]))

    def _simple_do(self, op: Op) -> Op:
        inlined = self._copy_of(op.args[0]) if op.args[0].code == "call" else None
        if inlined is None:
            return op
        return self._visit(ir.block(*(ir.let(param, arg, op.place) for param, arg in inlined[0]), inlined[1]))

    def _copy_of(self, call: Op) -> tuple[list[tuple[Local, Op]], Op] | None:
        """A small callee's parameters with their arguments, and its body, all with locals of their own."""
        body = self._small.get(call.data)
        if body is None or self._inlined > _MOST_INLINED:
            return None
        self._inlined += _nodes(body)
        declared = (*call.data.params, *(one.data for one in body.walk() if one.code in _DECLARING))
        fresh = {local: Local(local.name, local.type, local.mutable) for local in declared}

        def renamed(one: Op) -> Op:
            own = one.code in (*_DECLARING, "local", "assign") and one.data in fresh
            return Op(one.code, one.type, one.args, fresh[one.data], one.place) if own else one

        pairs = zip(call.data.params, call.args, strict=True)
        return [(fresh[param], arg) for param, arg in pairs], body.rewritten(renamed)

    def _simple_roll(self, op: Op) -> Op:
        sure = op.args[0].code == "const" and 1 <= op.args[0].data <= limits.DIE_SIDES
        return Op("sure_roll", op.type, op.args, None, op.place) if sure else op

    def _simple_fits(self, op: Op) -> Op:
        inner = op.args[0]
        return inner if _surely_fits(inner) else self._operator(op)

    def _operator(self, op: Op) -> Op:
        operator = OPERATORS.get(op.code)
        if operator is None or operator.uses != "values" or op.code in ("times", "choice", "ending", "allows"):
            return op
        if op.code in _BY_CONSTANT and op.args[1].code == "const" and op.args[1].data:
            op = Op(_BY_CONSTANT[op.code], op.type, op.args)
            operator = OPERATORS[op.code]
        evaluate = _evaluator(op.code, len(op.args))
        if all(arg.code == "const" for arg in op.args):
            if op.type.form == "list" and op.code == "span" and op.args[1].data - op.args[0].data > _LONGEST_CONSTANT:
                return op
            if op.type.form == "list" and op.code != "span" and self.sizes.length(op) > _LONGEST_CONSTANT:
                return op
            try:
                return ir.const(evaluate(op.data, *(arg.data for arg in op.args)), op.type)
            except RuleFault:
                return op
        # A zone keeps its form, which tells the later passes its family.
        if op.type.form in ("list", "zone") or (
            operator.scans and any(self.sizes.length(a) > 100 for a in op.args[1:])
        ):
            return op
        return self._lifted(op.type, list(op.args), lambda *values: evaluate(op.data, *values)) or op

    def _lifted(self, of: Type, args: list[Op], combine: Callable[..., Any]) -> Op | None:
        """One lookup, for an operation on constants and on lookups by the same local."""
        lookups = [arg for arg in args if arg.code != "const"]
        if not lookups or any(arg.code != "lookup" or arg.args[0].code != "local" for arg in lookups):
            return None
        index, size = lookups[0].args[0], len(lookups[0].data)
        if size > _LARGEST_TABLE or any(arg.args[0].data is not index.data for arg in lookups):
            return None
        try:
            table = tuple(map(combine, *((arg.data,) * size if arg.code == "const" else arg.data for arg in args)))
        except (RuleFault, TypeError, IndexError):
            return None
        return ir.const(table[0], of) if table and table.count(table[0]) == size else ir.lookup(table, index, of)


def _surely_fits(number: Op) -> bool:
    """Variables and attributes were within the limit when they were set."""
    if number.code in ("min", "max", "choose"):
        return all(map(_surely_fits, number.args[-2:]))
    if number.code in ("quotient", "negate", "abs"):
        return _surely_fits(number.args[0])
    values = (number.data,) if number.code == "const" else number.data if number.code == "lookup" else ()
    if values and len(values) <= _LARGEST_TABLE:
        return all(abs(value or 0) <= limits.NUMBER for value in values)
    return number.code in ("read", "count", "roll", "sure_roll", "fits")


def _without_unused(body: Op, total: Callable[[Op], bool]) -> Op:
    used = ir.locals_in(body)

    def change(op: Op) -> Op:
        if op.code == "let" and op.data not in used and total(op):
            return ir.block()
        return ir.block(*op.args) if op.code == "block" else op

    return body.rewritten(change)


def _nodes(op: Op) -> int:
    return sum(1 for _ in op.walk())


def _height(op: Op) -> int:
    return 1 + max(map(_height, op.args), default=0)


def loop_depth(op: Op) -> int:
    """Python allows 20 blocks inside each other, of which an `attempt` takes two more."""
    if op.code == "for":
        return max(loop_depth(op.args[0]), 1 + loop_depth(op.args[1]))
    return (op.code == "loop") + max(map(loop_depth, op.args), default=0)
