"""How long lists can get and how much work code can be, and the checks that go in where that is too much.

These are upper bounds, so most games need almost no checks at run time.
"""

from itertools import accumulate

from referee import limits
from referee.compiler import ir
from referee.compiler.ir import Function, Op
from referee.compiler.operators import OPERATORS
from referee.runtime.budget import FREE_TICKS
from referee.syntax.source import Place

# Operations that may run between two looks at the guard's counter. The first is about a tenth of a second.
_ALLOWANCES = (10_000_000, 2_000)
# Operations that count as one tick. Those that pass before the guard's clock starts add up to two allowances.
_TICK = 2 * _ALLOWANCES[0] // FREE_TICKS
# Going over a list inside one Python operation is this much cheaper than a loop.
_SCAN = 20
_MOVES_IN_MEMORY = 4_000_000
_SMALLEST_SHARE = 8
_HUGE = 10**18


class Sizes:
    def __init__(self, cards: int) -> None:
        self.cards = cards
        self._results: dict[Function, int] = {}
        self._costs: dict[Function, int] = {}
        self._parts: dict[Op, int] = {}
        self._allowance = _ALLOWANCES[0]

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
            case "same" | "in_range" | "without" | "take" | "reversed" | "distinct":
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

    def guard(self, functions: list[Function]) -> None:
        """Put a `tick` wherever too much work could pass without one. Callees must come before their callers.

        Loops and calls that are each within the allowance may add up to too much. Then all get a smaller allowance.
        """
        for self._allowance in _ALLOWANCES:
            bodies, dearest = [], 0
            for function in functions:
                body, cost = self._guarded(function.body)
                dearest = max(dearest, cost)
                codes = {op.code for op in body.walk()}
                if cost > self._allowance * 2 or "nested" in codes or ("descend" in codes and cost > _TICK):
                    body, cost = ir.block(_tick(cost, function.place), body), 1
                bodies.append(body)
                self._costs[function] = cost
            if dearest <= 4 * _ALLOWANCES[0]:
                break
        for function, body in zip(functions, bodies, strict=True):
            function.body = body

    def _guarded(self, op: Op) -> tuple[Op, int]:
        if not op.args:
            self._parts[op] = 1 + (self._costs.get(op.data, 1) if op.code == "call" else 0)
            return op, self._parts[op]
        args, costs = zip(*map(self._guarded, op.args), strict=True)
        op, cost = op.with_args(args), 1 + sum(costs)
        if op.code == "if":
            arms = [part for arg, part in zip(args, costs, strict=True) if arg.code == "block"]
            cost -= sum(arms) - max(arms)
        if op.code == "call":
            cost += self._costs.get(op.data, 1)
        elif op.code in OPERATORS and OPERATORS[op.code].scans:
            lists = [self.length(arg) for arg in (op, *args) if arg.type.form == "list"]
            cost += max(lists, default=self.cards) // _SCAN
        elif op.code == "fold" and op.data in ("list", "sorted", "moves"):
            # Legal moves are counted at the end, unless so many are possible that memory would run out first.
            most = limits.LEGAL_MOVES if op.data == "moves" else limits.LIST_LENGTH
            if self.yields(args[0]) > (_MOVES_IN_MEMORY if op.data == "moves" else most):
                op = Op("fold", op.type, (*args, ir.const(most)), op.data, op.place)
        elif op.code == "loop" or (op.code == "for" and _counts_steps(args[1])):
            # The clock is looked at only once in many steps, which is too seldom if each is dear.
            if costs[-1] > _TICK:
                op = op.with_args((*args[:-1], ir.block(_tick(costs[-1]), args[-1])))
        elif op.code == "for":
            passes = self.length(args[0])
            cost = costs[0] + passes * costs[1]
            if cost > self._allowance:
                body = self._ticking(args[1], self._allowance // passes) if passes else args[1]
                op, cost = op.with_args((args[0], body)), sum(costs) + self._allowance // 4
        self._parts[op] = cost
        return op, cost

    def _ticking(self, op: Op, allowance: int) -> Op:
        """Tick just before the parts that cost more than this, so that the passes which skip them pay nothing."""
        if self._parts.get(op, 0) <= allowance:
            return op
        if op.code == "block":
            # The cheapest parts go free for as long as half the allowance lasts, and the others share the rest.
            cheapest = sorted(op.args, key=lambda arg: self._parts.get(arg, 0))
            spent = accumulate(self._parts.get(arg, 0) for arg in cheapest)
            dear = {arg for arg, total in zip(cheapest, spent, strict=True) if total > allowance // 2}
            return ir.block(
                *(self._ticking(arg, allowance // 2 // len(dear)) if arg in dear else arg for arg in op.args)
            )
        tests = sum(self._parts.get(arg, 0) for arg in op.args if arg.code != "block")
        share = (allowance - tests) // (self.length(op.args[0]) + 1 if op.code == "for" else 1)
        if op.code in ("if", "for") and share >= _SMALLEST_SHARE:
            return op.with_args(tuple(self._ticking(arg, share) if arg.code == "block" else arg for arg in op.args))
        return ir.block(_tick(self._parts[op]), op)


def _tick(cost: int, place: Place | None = None) -> Op:
    return Op("tick", data=1 + cost // _TICK, place=place)


def _counts_steps(body: Op) -> bool:
    return any(one.code == "step" for one in body.args[:1])
