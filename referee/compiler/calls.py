"""The call graph, and what follows from it."""

from collections.abc import Callable, Iterable

from referee import limits
from referee.compiler import ir
from referee.compiler.ir import Function, Op
from referee.compiler.operators import OPERATORS
from referee.compiler.report import Report
from referee.compiler.symbols import DEPTH
from referee.runtime.types import INT, UNKNOWN

_CALLS = ("call", "nested", "possible")


def callees(op: Op) -> list[Function]:
    return list(dict.fromkeys(one.data for one in op.walk() if one.code in _CALLS))


def reachable(roots: Iterable[Function]) -> list[Function]:
    found = dict.fromkeys(roots)
    pending = list(found)
    for function in pending:
        fresh = [callee for callee in callees(function.body) if callee not in found]
        found.update(dict.fromkeys(fresh))
        pending += fresh
    return pending


class CallGraph:
    def __init__(self, functions: Iterable[Function]) -> None:
        self.edges = {function: callees(function.body) for function in functions}

    def reaching(self, test: Callable[[Op], bool]) -> set[Function]:
        """The functions in which, or in whose callees, some operation passes the test."""
        callers: dict[Function, list[Function]] = {function: [] for function in self.edges}
        for function, called in self.edges.items():
            for callee in called:
                callers[callee].append(function)
        pending = [function for function in self.edges if any(map(test, function.body.walk()))]
        found = set(pending)
        for function in pending:
            fresh = [caller for caller in callers[function] if caller not in found]
            found.update(fresh)
            pending += fresh
        return found

    def components(self) -> list[list[Function]]:
        """Groups of functions that call each other, callees first. This is Tarjan's algorithm, without recursion."""
        index: dict[Function, int] = {}
        low: dict[Function, int] = {}
        stack: list[Function] = []
        groups = []
        for root in self.edges:
            path = [] if root in index else [(root, iter(self.edges[root]))]
            while path:
                function, rest = path[-1]
                if function not in index:
                    index[function] = low[function] = len(index)
                    stack.append(function)
                callee = next(rest, None)
                if callee is None:
                    path.pop()
                    if path:
                        low[path[-1][0]] = min(low[path[-1][0]], low[function])
                    if low[function] == index[function]:
                        groups.append([stack.pop()])
                        while groups[-1][-1] is not function:
                            groups[-1].append(stack.pop())
                        low.update(dict.fromkeys(groups[-1], len(self.edges)))
                elif callee not in index:
                    path.append((callee, iter(self.edges[callee])))
                else:
                    low[function] = min(low[function], low[callee])
        return groups

    def is_recursive(self, group: list[Function]) -> bool:
        """Whether calls can go round one of the `components`."""
        return len(group) > 1 or group[0] in self.edges[group[0]]

    def bound_recursion(self, report: Report) -> None:
        """Make each call that may come back to its caller count against the budgets, and limit chains of the others."""
        chains: dict[Function, int] = {}
        for group in self.components():
            inside = set(group)
            length = 1 + max((chains[c] for f in group for c in self.edges[f] if c not in inside), default=-1)
            chains.update(dict.fromkeys(group, length))
            if length == limits.CALL_CHAIN + 1 and not group[0].starts:
                report.error(group[0].place, "too_deep", f"Calls may go at most {limits.CALL_CHAIN} deep from here.")
            if self.is_recursive(group):
                for function in group:
                    function.body = _counted(function.body, inside)


def _counted(body: Op, group: set[Function]) -> Op:
    def change(op: Op) -> Op:
        if op.code == "call" and op.data in group and op.data.result is not None:
            return Op("nested", op.type, op.args, op.data, op.place)
        if op.code == "do" and op.args[0].code == "call" and op.args[0].data in group:
            back = ir.write(DEPTH, ir.make("-", INT, ir.read(DEPTH), ir.const(1)))
            return ir.block(Op("step", place=op.place), ir.do(ir.make("descend", UNKNOWN), op.place), op, back)
        return ir.block(*op.args) if op.code == "block" else op

    return body.rewritten(change)


def uses_chance(op: Op) -> bool:
    return op.code in OPERATORS and OPERATORS[op.code].uses == "chance"


def is_chancy(op: Op, chancy: set[Function]) -> bool:
    """Whether this operation uses chance, itself or by calling one of these functions."""
    return uses_chance(op) or (op.code in ("call", "nested") and op.data in chancy)


def may_fail(op: Op) -> bool:
    return op.code == "nested" or (op.code in OPERATORS and not OPERATORS[op.code].total)
