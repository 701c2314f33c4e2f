"""Works out which changes can make which win conditions hold, so that the others need not be looked at."""

from dataclasses import dataclass, field
from itertools import takewhile

from referee.compiler import calls, ir
from referee.compiler.ir import Function, Local, Op
from referee.compiler.listing import family_of
from referee.compiler.symbols import DIRTY
from referee.runtime.layout import Layout, Variable
from referee.runtime.types import BOOL, INT, SEAT

_MOST_MARKS = 4


@dataclass
class Wakes:
    """Sets of win conditions are bit masks.

    Some conditions need a variable to pass a fixed mark, as in `c.hp > 40`. Such a condition is not *armed*, and is
    never looked at, until somebody's value of that variable has.

    Others start with a *gate* that is seldom open, such as where one card lies. Only a change to what the gate reads
    wakes such a condition, and it then stays awake for as long as the gate is open.
    """

    variables: dict[Variable, int] = field(default_factory=dict)
    zones: dict[str, int] = field(default_factory=dict)
    cards: dict[int, int] = field(default_factory=dict)
    # For each variable: a comparison's sign, its mark, and the condition that it arms.
    marks: dict[Variable, list[tuple[str, int, int]]] = field(default_factory=dict)


def wakes_of(layout: Layout, wins: list[Function]) -> Wakes:
    wakes = Wakes(zones=dict.fromkeys((family.name for family in layout.families), 0))
    for number, win in enumerate(wins):
        names: set[str] = set()
        gate = _gate(win)
        for op in gate.walk() if gate else (op for function in calls.reachable([win]) for op in function.body.walk()):
            if gate and op.code == "lies_in":
                wakes.cards[op.args[0].data] = wakes.cards.get(op.args[0].data, 0) | 1 << number
            elif op.code == "read":
                wakes.variables[op.data] = wakes.variables.get(op.data, 0) | 1 << number
                names.update([op.data.zone.name] if op.data.zone else [])
            elif op.code in ("cards", "lies_in", "lies_among") and (family := family_of(layout, op.args[-1])):
                names.add(family.name)
            elif op.code in ("cards", "lies_in", "lies_among", "where", "seat_of", "bearers"):
                names.update(wakes.zones)
        for name in names:
            wakes.zones[name] |= 1 << number
        if not gate and (mark := _mark(_condition(win))):
            marks = wakes.marks.setdefault(mark.args[0].data, [])
            marks += [(mark.code, mark.args[1].data, 1 << number)] if len(marks) < _MOST_MARKS else []
    return wakes


def keep_awake(check: Function, wins: list[Function], seats: int) -> None:
    """Make `check`, which clears the bits of what has changed, set again those of conditions whose gate is open."""
    dirty, keeping = Local("dirty", INT), []
    for number, win in enumerate(wins):
        if gate := _gate(win):
            bit = ir.const(1 << number)
            opened = (ir.substituted(gate, win.params[0], ir.const(seat, SEAT)) for seat in range(seats))
            test = ir.every(ir.make("&", BOOL, ir.use(dirty), bit), ir.make("or", BOOL, *opened))
            keeping.append(ir.when(test, ir.write(DIRTY, ir.make("+", INT, ir.read(DIRTY), bit))))
    lines = list(check.body.args)
    at = next(index for index, op in enumerate(lines) if op.code == "write")
    check.body = ir.block(*lines[:at], ir.let(dirty, ir.read(DIRTY)), lines[at], *keeping, *lines[at + 1 :])


def _condition(win: Function) -> Op:
    """What the win's last statement returns."""
    return win.body.args[-1].args[0]


def _gate(win: Function) -> Op | None:
    test = _condition(win)
    while test.code == "same":
        test = test.args[0]
    parts = test.args if test.code == "and" else (test,)
    gate = list(takewhile(_is_seldom_true, parts))
    return ir.every(*(gate if gate[0].code == "lies_in" else gate[:1])) if gate else None


def _is_seldom_true(test: Op) -> bool:
    match test:
        case Op("lies_in", _, [Op("const"), zone]) | Op(
            "==", _, [Op("count", _, [Op("cards", _, [zone])]), Op("const")]
        ):
            return all(op.code in ("const", "zone", "local", "lookup") for op in zone.walk())
    return False


def _mark(test: Op) -> Op | None:
    """A comparison of a variable with a number that must hold, for somebody, if the test does."""
    match test:
        case Op(">" | ">=" | "<" | "<=", _, [Op("read"), Op("const")]):
            return test
        case Op("and", _, parts):
            return next(filter(None, map(_mark, parts)), None)
        case Op("fold", _, [Op("for") as loop] | [Op("block", _, [Op("for") as loop])], "any"):
            body = loop.args[1].args
            return _mark(body[0].args[0]) if len(body) == 1 and body[0].code == "yield" else None
    return None
