"""Builds the check of the win conditions, so that it looks only at those that a change may have made true.

Each condition has a bit. A change to something that it reads sets the bit in `DIRTY`, and the check clears it. Two
kinds of condition are cheaper still:

- One with a *threshold* needs a variable to pass a fixed number, as in `c.hp > 40`. Its bit is not in `ARMED`, and it
  is never looked at, until somebody's value of that variable has passed it.
- One with a *gate* starts with a test that is seldom true, such as where one card lies. Only a change to what the gate
  reads sets its bit, which then stays set for as long as the gate is open.
"""

from collections import defaultdict
from itertools import takewhile
from typing import NamedTuple

from referee.compiler import ir
from referee.compiler.ir import operations as ops
from referee.compiler.ir.call_graph import CallGraph
from referee.compiler.ir.module import ACTIVE, ARMED, DIRTY, Module, Win
from referee.compiler.ir.operations import Operation
from referee.compiler.passes.simplifying import Simplifier
from referee.compiler.passes.zone_facts import family_of, is_plain
from referee.runtime.layout import Variable
from referee.runtime.slots import WIN_BITS
from referee.runtime.types import INT, SEAT, list_of

# Past this many, conditions share their bits, and have no gates or thresholds.
_BITS = WIN_BITS
_MOST_THRESHOLDS = 4
_READING_ONE_ZONE = (ops.CARDS, ops.LIES_IN, ops.LIES_AMONG)
_READING_ANY_ZONE = (*_READING_ONE_ZONE, ops.WHERE, ops.SEAT_OF, ops.BEARERS, ops.LYING_IN)


class _Threshold(NamedTuple):
    variable: Variable
    comparison: Operation
    number: ir.Const

    def passed_by(self, value: ir.Expr) -> ir.Expr:
        return ir.apply(self.comparison, value, self.number)


def track_wins(module: Module, simplifier: Simplifier) -> None:
    """Without the optimiser nothing is tracked, and every condition is looked at every time."""
    tracker = _Tracker(module, tracked=simplifier.optimise)
    marking = ir.Rewrite(statement=tracker.marked)
    for function in module.functions:
        function.body = marking.block(function.body)
    module.check_wins.body = tracker.check()
    simplifier.function(module.check_wins)
    module.first_values[DIRTY] = ir.number(tracker.all_bits)
    module.first_values[ARMED] = tracker.first_armed()


class _Tracker:
    def __init__(self, module: Module, *, tracked: bool) -> None:
        self._module = module
        self._tracked = tracked
        self._bits = {win: 1 << index % _BITS for index, win in enumerate(module.wins)}
        self.all_bits = (1 << min(len(module.wins), _BITS)) - 1
        self._few = len(module.wins) <= _BITS
        self._readers: dict[Variable, int] = defaultdict(int)
        self._thresholds: dict[Variable, list[tuple[_Threshold, int]]] = defaultdict(list)
        self._gates: dict[Win, ir.Expr] = {}
        module.zone_masks = dict.fromkeys((family.name for family in module.layout.families), 0)
        if tracked and self._few:
            for win, bit in self._bits.items():
                self._study(win, bit)
        elif tracked:
            self._note_reads([win.condition for win in module.wins], self.all_bits)

    def _study(self, win: Win, bit: int) -> None:
        match win.condition.body:
            case [ir.Return(value)] if value and (gate := _gate(value)):
                self._gates[win] = gate
                for part in ir.conjuncts(gate):
                    self._note_gate(part, bit)
                return
            case [ir.Return(value)] if value and (threshold := _threshold(value)):
                known = self._thresholds[threshold.variable]
                known += [(threshold, bit)] if len(known) < _MOST_THRESHOLDS else []
        self._note_reads([win.condition], bit)

    def _note_gate(self, test: ir.Expr, bit: int) -> None:
        match test:
            case ir.Apply(ops.LIES_IN, [ir.Const() as card, _]):
                self._module.card_masks[card.number] = self._module.card_masks.get(card.number, 0) | bit
            case _:
                self._note_nodes(ir.walk(test), bit)

    def _note_reads(self, conditions: list[ir.Function], bits: int) -> None:
        for function in CallGraph(conditions).edges:
            self._note_nodes(ir.walk(*function.body), bits)

    def _note_nodes(self, nodes: list[ir.Node], bits: int) -> None:
        masks, zones = self._module.zone_masks, set[str]()
        for node in nodes:
            if isinstance(node, ir.Read):
                self._readers[node.variable] |= bits
                zones.update([node.variable.zone.name] if node.variable.zone else [])
            elif reading := ir.applied(node, *_READING_ANY_ZONE):
                one = reading.operation in _READING_ONE_ZONE and family_of(self._module.layout, reading.args[-1])
                zones.update([one.name] if one else masks)
        for name in zones:
            masks[name] |= bits

    def marked(self, node: ir.Stmt) -> ir.Block:
        """The statement, with what it does to the bits."""
        if isinstance(node, ir.CheckWins):
            check = ir.Do(ir.Call(self._module.check_wins, ()))
            return (ir.when(ir.apply(ops.SHARES_BITS, ir.Read(DIRTY), ir.Read(ARMED)), check),) if self._bits else ()
        if not isinstance(node, ir.Write | ir.Reset) or node.variable not in self._readers:
            return (node,)
        bits: ir.Expr = ir.number(self._readers[node.variable])
        thresholds = self._thresholds.get(node.variable)
        if not thresholds:
            return node, _set(DIRTY, bits)
        dirty = _set(DIRTY, ir.apply(ops.BIT_AND, bits, ir.Read(ARMED)))
        if isinstance(node, ir.Reset):
            return node, dirty
        value = ir.Local("value", node.variable.type)
        arming = (ir.when(one.passed_by(ir.use(value)), _set(ARMED, ir.number(bit))) for one, bit in thresholds)
        return (
            ir.Let(value, node.value, node.place),
            ir.Write(node.variable, node.owner, ir.use(value), node.place),
            *arming,
            dirty,
        )

    def check(self) -> ir.Block:
        """The seat whose turn it is comes first, and a seat's conditions come in the order of declaration."""
        count = self._module.layout.seats
        seats, me, dirty = [ir.Const(seat, SEAT) for seat in range(count)], ir.Local("me", SEAT), ir.Local("dirty", INT)

        def is_dirty(win: Win) -> ir.Expr:
            return ir.apply(ops.SHARES_BITS, ir.use(dirty), ir.number(self._bits[win]))

        def for_anybody(win: Win) -> ir.Expr:
            return ir.every(is_dirty(win), ir.Logic("or", tuple(ir.Call(win.condition, (seat,)) for seat in seats)))

        def ends(win: Win) -> ir.Stmt:
            holds = ir.every(is_dirty(win), ir.Call(win.condition, (ir.use(me),)))
            return ir.when(holds, ir.Finish(ir.Call(win.ending, (ir.use(me),))))

        lines: list[ir.Stmt] = [ir.Let(dirty, ir.apply(ops.BIT_AND, ir.Read(DIRTY), ir.Read(ARMED)))]
        if self._tracked:
            lines.append(ir.Write(DIRTY, None, ir.number(0)))
        for win, gate in self._gates.items():
            opened = tuple(ir.substituting(win.condition.params[0], seat).expression(gate) for seat in seats)
            lines.append(
                ir.when(ir.every(is_dirty(win), ir.Logic("or", opened)), _set(DIRTY, ir.number(self._bits[win])))
            )
        if self._tracked and self._few:
            # Almost always nobody has won, which is quicker to find out than who has. A fault is met again in its turn.
            anybody = ir.Try(ir.Logic("or", tuple(map(for_anybody, self._bits))))
            lines.append(ir.when(ir.apply(ops.EQUAL, anybody, ir.FALSE), ir.Return()))
        orders = tuple(tuple((first + n) % count for n in range(count)) for first in range(count))
        return *lines, ir.For(me, ir.Lookup(orders, ir.Read(ACTIVE), list_of(SEAT)), tuple(map(ends, self._bits)))

    def first_armed(self) -> ir.Function:
        """Gives the bits of all conditions but those whose threshold no first value has passed."""
        module, armed = self._module, ir.Local("armed", INT, mutable=True)
        lines: list[ir.Stmt] = [ir.Let(armed, ir.number(self.all_bits))]
        for variable, thresholds in self._thresholds.items():
            for threshold, bit in thresholds:
                disarm = ir.Assign(armed, ir.apply(ops.SUBTRACT, ir.use(armed), ir.number(bit)))
                lines.append(ir.when(ir.negated(_passed_by_any(threshold, module.count_of(variable.owner))), disarm))
        function = module.function("armed", module.top, [], INT)
        function.body = (*lines, ir.Return(ir.use(armed)))
        return function


def _set(mask: Variable, bits: ir.Expr) -> ir.Stmt:
    return ir.Write(mask, None, ir.apply(ops.BIT_OR, ir.Read(mask), bits))


def _passed_by_any(threshold: _Threshold, owners: int) -> ir.Expr:
    variable = threshold.variable
    if variable.owner == "table":
        return threshold.passed_by(ir.Read(variable))
    owner = ir.Local("owner", SEAT if variable.owner == "seat" else ops.CARD)
    test = threshold.passed_by(ir.Read(variable, ir.use(owner)))
    return ir.Fold(
        "any", (ir.For(owner, ir.Const(tuple(range(owners)), list_of(owner.type)), (ir.Yield(test),)),), test.type
    )


def _gate(test: ir.Expr) -> ir.Expr | None:
    gate = list(takewhile(_is_seldom_true, ir.conjuncts(test)))
    return ir.every(*(gate if ir.applied(gate[0], ops.LIES_IN) else gate[:1])) if gate else None


def _is_seldom_true(test: ir.Expr) -> bool:
    match test:
        case ir.Apply(ops.LIES_IN, [ir.Const(), zone]):
            return is_plain(zone)
        case ir.Apply(ops.EQUAL, [ir.Apply(ops.COUNT, [ir.Apply(ops.CARDS, [zone])]), ir.Const()]):
            return is_plain(zone)
    return False


def _threshold(test: ir.Expr) -> _Threshold | None:
    """A comparison of a variable with a number that must hold, for somebody, if the test does."""
    match test:
        case ir.Apply(ops.GREATER | ops.AT_LEAST | ops.LESS | ops.AT_MOST, [ir.Read(variable), ir.Const() as number]):
            return _Threshold(variable, test.operation, number)
        case ir.Logic("and", parts):
            return next(filter(None, map(_threshold, parts)), None)
        case ir.Fold("any", [ir.For(body=[ir.Yield(value)])]):
            return _threshold(value)
    return None
