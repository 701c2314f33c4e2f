"""Upper bounds on how long lists can get. With them, most games need almost no checks at run time."""

from referee import limits
from referee.compiler import ir
from referee.compiler.ir import operations as ops

HUGE = 10**18
_LONGEST_LOOKUP_READ = 1000


class Sizes:
    """`cards` is how many the game has."""

    def __init__(self, cards: int) -> None:
        self.cards = cards
        self._results: dict[ir.Function, int] = {}

    def note_result(self, function: ir.Function) -> None:
        match function.body:
            case [ir.Return(value=value)] if value and function.result.form == "list":
                self._results[function] = self.length(value)

    def length(self, items: ir.Expr) -> int:
        """The most items that a list can have."""
        match items:
            case ir.Apply():
                return self._applied(items)
            case ir.Const(value=value):
                return len(value) if isinstance(value, tuple) else 0
            case ir.Read() if items.type.inner.form == "effect":
                return limits.EFFECTS
            case ir.NewList():
                return len(items.items)
            case ir.Lookup(values=values) if len(values) < _LONGEST_LOOKUP_READ:
                return max((len(row) for row in values if isinstance(row, tuple)), default=0)
            case ir.Select():
                return max(self.length(items.yes), self.length(items.no))
            case ir.With():
                return self.length(items.value)
            case ir.Fold():
                return min(self.yields(items.body), limits.LIST_LENGTH)
            case ir.Call():
                return self._results.get(items.function, limits.LIST_LENGTH)
        return limits.LIST_LENGTH

    def _applied(self, items: ir.Apply) -> int:
        operation, args = items.operation, items.args
        if operation in (ops.CARDS, ops.TOP, ops.BEARERS, ops.LYING_IN):
            return self.cards
        if operation is ops.JOIN:
            return sum(map(self.length, args))
        if operation in (ops.ALL_FIT, ops.ALL_SHORT, ops.WITH_ITEM, ops.WITHOUT, ops.TAKE, ops.REVERSED, ops.DISTINCT):
            return self.length(args[0])
        if operation is ops.SHORT and isinstance(args[1], ir.Const):
            return min(self.length(args[0]), args[1].number)
        return self.length(args[1]) if operation in (ops.OFFER, ops.OFFER_VALUES) else limits.LIST_LENGTH

    def passes(self, loop: ir.For | ir.Repeat) -> int:
        """The most times that a loop's body can run."""
        if isinstance(loop, ir.For):
            return self.length(loop.items)
        return max(loop.count.number, 0) if isinstance(loop.count, ir.Const) else HUGE

    def yields(self, body: ir.Block) -> int:
        """The most items that the body of a fold can give."""
        total = 0
        for statement in body:
            if isinstance(statement, ir.For):
                total += self.passes(statement) * self.yields(statement.body)
            elif isinstance(statement, ir.If):
                total += sum(self.yields(arm.body) for arm in statement.arms) + self.yields(statement.otherwise)
            else:
                total += isinstance(statement, ir.Yield)
        return min(total, HUGE)
