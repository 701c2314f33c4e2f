"""The `teams` declaration, and the built-in functions that tell who plays with whom."""

from collections.abc import Callable

from referee.compiler import ir
from referee.compiler.check.options import whole_number
from referee.compiler.check.symbols import Symbols
from referee.compiler.ir import operations as ops
from referee.runtime.types import SEAT, list_of
from referee.syntax import tree
from referee.syntax.source import Mistake

_FORMS = "Write a number of teams, as in `teams 2`, or each team's seats, as in `teams [0], [1, 2]`."


def declare_teams(symbols: Symbols) -> None:
    layout = symbols.layout
    layout.teams = tuple((seat,) for seat in range(layout.seats))
    for entry in symbols.linked.each(tree.Teams):
        with symbols.report:
            first, *more = entry.node.parts
            alternating = not more and not isinstance(first, tree.ListOf)
            layout.teams = _alternating(symbols, first) if alternating else _listed(symbols, entry.node)


def _alternating(symbols: Symbols, node: tree.Expression) -> tuple[tuple[int, ...], ...]:
    count, seats = whole_number(symbols, node), symbols.layout.seats
    if not 1 <= count <= seats:
        raise Mistake(node.place, "out_of_range", f"With these seats, there are from 1 to {seats} teams.")
    return tuple(tuple(range(first, seats, count)) for first in range(count))


def _listed(symbols: Symbols, node: tree.Teams) -> tuple[tuple[int, ...], ...]:
    seats, teams, placed = range(symbols.layout.seats), [], set[int]()
    for part in node.parts:
        if not isinstance(part, tree.ListOf) or not part.items:
            raise Mistake(part.place, "type", _FORMS)
        team = [whole_number(symbols, item) for item in part.items]
        for seat, item in zip(team, part.items, strict=True):
            if seat not in seats:
                raise Mistake(item.place, "out_of_range", f"There is no seat {seat}. The seats are 0 to {seats[-1]}.")
            if seat in placed:
                raise Mistake(item.place, "duplicate", f"Seat {seat} is already in a team.")
            placed.add(seat)
        teams.append(tuple(sorted(team)))
    for seat in seats:
        if seat not in placed:
            raise Mistake(node.place, "missing", f"Seat {seat} is in no team. If it plays alone, add `[{seat}]`.")
    return tuple(sorted(teams))


# For each function: whether it lists a seat, given how far round the table that sits and whether it is of the team.
RELATIONS: dict[str, Callable[[int, bool], bool]] = {
    "team": lambda _, together: together,
    "partners": lambda distance, together: together and distance > 0,
    "opponents": lambda _, together: not together,
}


def playing(symbols: Symbols) -> ir.Expr:
    """The seats that have not dropped out."""
    seats, dropping = ir.Const(tuple(range(symbols.layout.seats)), list_of(SEAT)), symbols.layout.dropping
    return ir.apply(ops.WITHOUT, seats, ir.Read(dropping.out), of=seats.type) if dropping else seats


def related(symbols: Symbols, relation: str, seat: ir.Expr) -> ir.Expr:
    """The seats in one of the RELATIONS to this one, round the table from it."""
    sides, count, holds = symbols.layout.sides, symbols.layout.seats, RELATIONS[relation]

    def listed(me: int) -> tuple[int, ...]:
        round_the_table = ((me + distance) % count for distance in range(count))
        return tuple(one for distance, one in enumerate(round_the_table) if holds(distance, sides[one] == sides[me]))

    return ir.Lookup(tuple(map(listed, range(count))), seat, list_of(SEAT))
