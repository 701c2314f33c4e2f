"""Adds the checks that bound time and memory, but only where the sizes do not bound them already.

A *tick* counts towards the next look at the time guard's clock: see runtime/budget.py. Costs are counts of nodes.
"""

from itertools import accumulate

from msgspec.structs import replace

from referee import limits
from referee.compiler import ir
from referee.compiler.ir import operations as ops
from referee.compiler.ir.module import Module
from referee.compiler.passes.sizes import Sizes
from referee.runtime.budget import FREE_TICKS
from referee.runtime.types import INT
from referee.syntax.source import Place

# The cost that may pass between two ticks. The first is about a tenth of a second.
_ALLOWANCES = (10_000_000, 2_000)
# The cost that counts as one tick. The ticks that pass before the clock starts add up to two allowances.
_TICK = 2 * _ALLOWANCES[0] // FREE_TICKS
# Going over a list inside one operation is this much cheaper than a loop.
_SCAN = 20
_SMALLEST_SHARE = 8
# Legal moves are counted at the end, unless more than this many are possible.
_MOVES_IN_MEMORY = 4_000_000


def add_budgets(module: Module, sizes: Sizes) -> None:
    """Callees must come before their callers."""
    _limit_lists(module, sizes)
    # Loops and calls that are each within the allowance may add up to too much. Then all get a smaller allowance.
    for allowance in _ALLOWANCES:
        ticker = _Ticker(sizes, allowance)
        bodies = [ticker.function(function) for function in module.functions]
        if ticker.dearest <= 4 * _ALLOWANCES[0]:
            break
    for function, body in zip(module.functions, bodies, strict=True):
        function.body = body


def _limit_lists(module: Module, sizes: Sizes) -> None:
    """Variables that hold lists share the room for items equally."""
    # The lists of the seats that drop out are short, and take no room from an author's.
    short = {one for one in module.own_variables.values() if one.kept}
    sharing = {one for one in module.layout.variables if "list" in one.type.forms} - short
    lists = sum(module.count_of(one.owner) for one in sharing)
    room = limits.LIVE_ITEMS // max(lists, 1)

    def needs_limit(node: ir.Node) -> bool:
        if isinstance(node, ir.Fold) and node.kind in ("list", "sorted", "moves"):
            return sizes.yields(node.body) > (_MOVES_IN_MEMORY if node.kind == "moves" else limits.LIST_LENGTH)
        of = node.variable.type.plain if isinstance(node, ir.Write) and node.variable in sharing else INT
        return "list" in of.forms and (room < limits.LIST_LENGTH or of.form == "record")

    def fold(node: ir.Expr) -> ir.Expr:
        if isinstance(node, ir.Fold) and needs_limit(node):
            return replace(node, limit=limits.LEGAL_MOVES if node.kind == "moves" else limits.LIST_LENGTH)
        return node

    def write(node: ir.Stmt) -> ir.Block:
        if not isinstance(node, ir.Write) or not needs_limit(node):
            return (node,)
        of = node.variable.type
        if of.depth > 1:
            most = ir.number(min(room, limits.LIST_LENGTH))
            return (replace(node, value=ir.apply(ops.ALL_SHORT, node.value, most, of=of, place=node.place)),)
        held = ir.use(ir.Local("items", of))
        short = ir.apply(
            ops.SHORT, ir.apply(ops.UNWRAP, held, of=of.plain), ir.number(room), of=of.plain, place=node.place
        )
        check = ir.when(ir.negated(ir.apply(ops.IS_NONE, held)), ir.Do(short))
        return ir.Let(held.local, node.value, node.place), check, replace(node, value=held)

    for function in module.functions:
        if any(map(needs_limit, ir.walk(*function.body))):
            function.body = ir.Rewrite(fold, write).block(function.body)


class _Ticker:
    """Puts a tick wherever more than `allowance` could pass without one."""

    def __init__(self, sizes: Sizes, allowance: int) -> None:
        self._sizes, self._allowance = sizes, allowance
        self._functions: dict[ir.Function, int] = {}
        self._costs: dict[ir.Node, int] = {}
        # Nothing needs a tick inside code that costs no more than this.
        self._cheap = min(allowance, _TICK)
        self.dearest = 0

    def function(self, function: ir.Function) -> ir.Block:
        self._costs = {}
        body = self._block(function.body)
        cost = self._total(*body)
        self.dearest = max(self.dearest, cost)
        nodes = ir.walk(*body)
        # A rule that calls itself counts steps, which is enough unless each is dear. A definition counts none.
        recurs = any(type(node) is ir.Call and node.counted for node in nodes)
        if (
            cost > self._allowance * 2
            or recurs
            or (cost > _TICK and any(ir.applied(node, ops.DESCEND) for node in nodes))
        ):
            body, cost = (_tick(cost, function.place), *body), 1
        self._functions[function] = cost
        return body

    def _total(self, *nodes: ir.Node) -> int:
        return sum(map(self._cost, nodes))

    def _cost(self, node: ir.Node) -> int:
        """Loops that have been given ticks have their cost noted already."""
        if not node.child_fields:
            return 1
        if node not in self._costs:
            self._costs[node] = 1 + self._own_cost(node)
        return self._costs[node]

    def _own_cost(self, node: ir.Node) -> int:
        if isinstance(node, ir.If):
            bodies = (*(arm.body for arm in node.arms), node.otherwise)
            return self._total(*(arm.test for arm in node.arms)) + max(self._total(*body) for body in bodies)
        if isinstance(node, ir.For | ir.Repeat) and not _steps(node):
            return self._cost(node.children()[0]) + self._sizes.passes(node) * (1 + self._total(*node.body))
        cost = self._total(*node.children())
        if isinstance(node, ir.Call) and not node.counted:
            return cost + self._functions.get(node.function, 1)
        if isinstance(node, ir.Apply | ir.Yield) and _goes_deep(node):
            return cost + limits.LIST_LENGTH
        if isinstance(node, ir.Apply) and node.operation.scans:
            lists = (self._sizes.length(one) for one in (node, *node.args) if one.type.form == "list")
            return cost + max(lists, default=self._sizes.cards) // _SCAN
        return cost

    def _expression(self, node: ir.Expr) -> ir.Expr:
        return node.mapped(self._expression, self._block) if self._cost(node) > self._cheap else node

    def _block(self, block: ir.Block) -> ir.Block:
        return tuple(map(self._statement, block))

    def _statement(self, node: ir.Stmt) -> ir.Stmt:
        if self._cost(node) <= self._cheap:
            return node
        node = node.mapped(self._expression, self._block)
        if isinstance(node, ir.Loop) or (isinstance(node, ir.For | ir.Repeat) and _steps(node)):
            # The clock is looked at only once in many steps, which is too seldom if each is dear.
            if (once := self._total(*node.body)) > _TICK and not _asks(node.body):
                cost, node = self._cost(node), replace(node, body=(_tick(once, node.place), *node.body))
                self._costs[node] = cost
        elif isinstance(node, ir.For | ir.Repeat) and self._cost(node) > self._allowance:
            once, passes = self._total(*node.children()), self._sizes.passes(node)
            node = replace(node, body=self._ticking(node.body, self._allowance // max(passes, 1)))
            self._costs[node] = once + self._allowance // 4
        return node

    def _ticking(self, block: ir.Block, allowance: int) -> ir.Block:
        """Tick just before the parts that cost more than this, so that the passes which skip them pay nothing."""
        if 1 + self._total(*block) <= allowance:
            return block
        # The cheapest parts go free for as long as half the allowance lasts, and the others share the rest.
        cheapest = sorted(block, key=self._cost)
        spent = accumulate(map(self._cost, cheapest))
        dear = {node for node, total in zip(cheapest, spent, strict=True) if total > allowance // 2}
        share = allowance // 2 // max(len(dear), 1)
        return tuple(line for node in block for line in (self._ticked(node, share) if node in dear else (node,)))

    def _ticked(self, node: ir.Stmt, allowance: int) -> ir.Block:
        if self._cost(node) <= allowance:
            return (node,)
        if isinstance(node, ir.If | ir.For):
            heads = [arm.test for arm in node.arms] if isinstance(node, ir.If) else [node.items]
            share = (allowance - self._total(*heads)) // (
                self._sizes.passes(node) + 1 if isinstance(node, ir.For) else 1
            )
            if share >= _SMALLEST_SHARE:
                return (node.mapped(lambda head: head, lambda body: self._ticking(body, share)),)
        return _tick(self._cost(node), node.place), node


def _goes_deep(node: ir.Apply | ir.Yield) -> bool:
    """Whether it may go through the lists inside a value, whose lengths are not known."""
    if isinstance(node, ir.Yield):
        return "list" in node.value.type.forms
    compares = node.operation.scans or node.operation in (ops.EQUAL, ops.UNEQUAL)
    return compares and any(one.type.depth > 1 for one in (node, *node.args))


def _tick(cost: int, place: Place | None) -> ir.Stmt:
    """Dear work counts as many ticks, so that it does not keep the clock waiting."""
    return ir.do(ops.TICK, ir.number(min(1 + cost // _TICK, FREE_TICKS)), place=place)


def _asks(body: ir.Block) -> bool:
    """Whether each pass waits for a decision, after which the guard starts again."""
    return any(isinstance(node, ir.Wait) and isinstance(node.question, ir.Ask) for node in body)


def _steps(loop: ir.For | ir.Repeat) -> bool:
    """Whether each pass counts as a step, which looks at the clock too."""
    return bool(loop.body) and isinstance(first := loop.body[0], ir.Do) and bool(ir.applied(first.value, ops.STEP))
