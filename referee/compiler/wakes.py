"""Works out which changes can make which win conditions hold, so that the others need not be looked at."""

from dataclasses import dataclass, field

from referee.compiler import calls
from referee.compiler.ir import Function, Op
from referee.compiler.listing import family_of
from referee.runtime.layout import Layout, Variable

_MOST_MARKS = 4


@dataclass
class Wakes:
    """Sets of win conditions are bit masks.

    Some conditions need a variable to pass a fixed mark, as in `c.hp > 40`. Such a condition is not *armed*, and is
    never looked at, until somebody's value of that variable has.
    """

    variables: dict[Variable, int] = field(default_factory=dict)
    zones: dict[str, int] = field(default_factory=dict)
    # For each variable: a comparison's sign, its mark, and the condition that it arms.
    marks: dict[Variable, list[tuple[str, int, int]]] = field(default_factory=dict)


def wakes_of(layout: Layout, wins: list[Function]) -> Wakes:
    wakes = Wakes(zones=dict.fromkeys((family.name for family in layout.families), 0))
    for number, win in enumerate(wins):
        names: set[str] = set()
        for op in (op for function in calls.reachable([win]) for op in function.body.walk()):
            if op.code == "read":
                wakes.variables[op.data] = wakes.variables.get(op.data, 0) | 1 << number
                names.update([op.data.zone.name] if op.data.zone else [])
            elif op.code in ("cards", "lies_in", "lies_among") and (family := family_of(layout, op.args[-1])):
                names.add(family.name)
            elif op.code in ("cards", "lies_in", "lies_among", "where", "seat_of", "bearers"):
                names.update(wakes.zones)
        for name in names:
            wakes.zones[name] |= 1 << number
        if mark := _mark(win.body.args[-1].args[0]):
            marks = wakes.marks.setdefault(mark.args[0].data, [])
            marks += [(mark.code, mark.args[1].data, 1 << number)] if len(marks) < _MOST_MARKS else []
    return wakes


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
