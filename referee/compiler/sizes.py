"""How long lists can get and how much work code can be, and the checks that go in where that is too much.

These are upper bounds, so most games need almost no checks at run time.
"""

from referee import limits
from referee.compiler import ir
from referee.compiler.ir import Function, Op
from referee.compiler.operators import OPERATORS
from referee.runtime.types import UNKNOWN

# Operations that may run between two looks at the guard's counter: about a twentieth of a second.
_UNGUARDED = 2_000_000
_UNGUARDED_CALL = 20_000
# Going over a list inside one Python operation is this much cheaper than a loop.
_SCAN = 20
_HUGE = 10**18


class Sizes:
    def __init__(self, cards: int) -> None:
        self.cards = cards
        self._results: dict[Function, int] = {}
        self._costs: dict[Function, int] = {}
        self._spent = 0

    def length(self, op: Op) -> int:
        """The most items that a list can have."""
        match op.code:
            case "const":
                return len(op.data or ())
            case "tuple":
                return len(op.args)
            case "cards" | "top" | "bearers":
                return self.cards
            case "lookup":
                return (
                    max((len(row or ()) for row in op.data), default=0) if len(op.data) < 1000 else limits.LIST_LENGTH
                )
            case "join":
                return sum(map(self.length, op.args))
            case "choose":
                return max(map(self.length, op.args[1:]))
            case "same" | "without" | "take" | "reversed" | "distinct":
                return self.length(op.args[0])
            case "then" | "offer":
                return self.length(op.args[-1])
            case "short":
                return min(self.length(op.args[0]), int(op.data))
            case "fold":
                return min(self.yields(op.args[0]), limits.LIST_LENGTH)
            case "call":
                return self._results.get(op.data, limits.LIST_LENGTH)
            case "times":
                return max(op.args[0].data, 0) if op.args[0].code == "const" else _HUGE
        return limits.LIST_LENGTH

    def yields(self, op: Op) -> int:
        if op.code == "for":
            return min(self.length(op.args[0]) * self.yields(op.args[1]), _HUGE)
        if op.code in ("block", "if"):
            return sum(self.yields(part) for part in op.args if op.code == "block" or part.code == "block")
        return int(op.code == "yield")

    def note_result(self, function: Function) -> None:
        body = function.body.args
        if function.result and function.result.form == "list" and len(body) == 1 and body[0].code == "return":
            self._results[function] = self.length(body[0].args[0])

    def guard(self, function: Function) -> None:
        """Put a `tick` wherever too much work could pass without one. Callees must be guarded first."""
        self._spent = 0
        function.body, cost = self._guarded(function.body)
        if cost > _UNGUARDED_CALL or any(op.code == "nested" for op in function.body.walk()):
            # A rule's own loops count steps, so only the dearest rules need more.
            if function.result is None and cost <= _UNGUARDED:
                self._costs[function] = cost
                return
            function.body, cost = ir.block(Op("tick", place=function.place), function.body), 1
        self._costs[function] = cost

    def _guarded(self, op: Op) -> tuple[Op, int]:
        if not op.args:
            return op, 1 + (self._costs.get(op.data, 1) if op.code == "call" else 0)
        args, costs = zip(*map(self._guarded, op.args), strict=True)
        op, cost = op.with_args(args), 1 + sum(costs)
        if op.code == "call":
            cost += self._costs.get(op.data, 1)
        elif op.code in OPERATORS and OPERATORS[op.code].scans:
            lists = [self.length(arg) for arg in (op, *args) if arg.type.form == "list"]
            cost += max(lists, default=self.cards) // _SCAN
        elif op.code == "fold" and op.data in ("list", "sorted", "moves"):
            most = limits.LEGAL_MOVES if op.data == "moves" else limits.LIST_LENGTH
            if self.yields(args[0]) > (10 * most if op.data == "moves" else most):
                op = Op("fold", op.type, (*args, ir.const(most)), op.data, op.place)
        elif op.code == "for" and not any(one.code == "step" for one in args[1].args[:1]):
            passes = self.length(args[0])
            cost = costs[0] + passes * costs[1]
            self._spent += min(cost, _UNGUARDED)
            if cost > _UNGUARDED or self._spent > 20 * _UNGUARDED:
                op, cost = op.with_args((args[0], self._ticking(args[1]))), sum(costs) + passes
        return op, cost

    def _ticking(self, body: Op) -> Op:
        """Tick only for the items that pass a cheap filter."""
        if (
            len(body.args) == 1
            and (test := body.args[0]).code == "if"
            and len(test.args) == 3
            and not test.args[2].args
        ):
            if test.args[0].code == "lookup" and test.args[0].args[0].code == "local":
                return ir.block(ir.make("if", UNKNOWN, test.args[0], self._ticking(test.args[1]), test.args[2]))
        return ir.block(Op("tick"), body)
