"""Who meets whom in each form of event. These functions change nothing, and their cost does not grow with matches."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import combinations

from referee.ledger.entrants import Entrant, Lineup
from referee.ledger.seating import by_history, in_turn
from referee.ledger.standings import Standings
from referee.ledger.terms import EventTerms

# The names of entrants that meet, in the order in which they first joined.
Group = tuple[str, ...]

# How far down the standings to look for an opponent, and how many tables away for one to swap with.
_REACH = 16
# On a ladder, having met somebody once more than another counts as this many points further apart.
_REMATCH_POINTS = 100


def group_of(entrants: Iterable[Entrant]) -> Group:
    return tuple(entrant.name for entrant in sorted(set(entrants), key=lambda entrant: entrant.number))


def round_robin(
    terms: EventTerms, room: Mapping[Entrant, int], meetings: Mapping[Group, int], owed: int
) -> list[Lineup]:
    """Matches for groups that have met fewer than `owed` times. `room` has how many more each entrant can play now."""
    free = {entrant.name: count for entrant, count in room.items()}
    busy = {entrant.name: entrant.last_pairing for entrant in room}
    behind = {
        group: met for group in combinations(group_of(room), terms.table_size) if (met := meetings.get(group, 0)) < owed
    }
    lineups = []
    # Those that have met least come first, and then those that have waited longest.
    groups = sorted(behind, key=lambda group: (behind[group], sum(busy[name] for name in group)))
    while groups:
        again = []
        for group in groups:
            if all(free[name] for name in group):
                lineups.append(in_turn(terms, group, behind[group]))
                behind[group] += 1
                again += [group] * (behind[group] < owed)
                for name in group:
                    free[name] -= 1
        groups = again
    return lineups


def swiss(terms: EventTerms, entrants: Iterable[Entrant], standings: Standings) -> tuple[list[Lineup], list[str]]:
    """The tables and the byes of the next round. An audit works these out again, so they are part of the format."""
    points = {entrant: standings.points(entrant.name) for entrant in entrants}
    ranked = sorted(points, key=lambda entrant: (-points[entrant], entrant.number))
    from_last = ranked[::-1]
    byes = sorted(from_last, key=lambda entrant: standings.byes(entrant.name))[: len(ranked) % terms.seats]
    # The groups of equal points, numbered from the lowest.
    levels = {score: level for level, score in enumerate(sorted(set(points.values())))}
    level = {entrant: levels[score] for entrant, score in points.items()}

    def distance(table: Sequence[Entrant], other: Entrant) -> tuple[int, ...]:
        return level[table[0]] - level[other], _rematches(table, other), _seat_clash(table, other)

    waiting, tables = [entrant for entrant in ranked if entrant not in byes], []
    while waiting:
        tables.append(_fill(waiting[:1], waiting[1 : _REACH + terms.seats], terms.seats, distance))
        for entrant in tables[-1]:
            waiting.remove(entrant)
    _part_rematches(tables, level)
    return [by_history(terms, table) for table in tables], [entrant.name for entrant in byes]


def ladder(terms: EventTerms, free: Iterable[Entrant], others_to_come: bool) -> list[Lineup]:
    """At most one match for each, against those near in strength that it has met least. The longest wait goes first.

    With `others_to_come`, a table that has just played waits for them, or it would play only itself for ever.
    """
    by_form = sorted(free, key=lambda entrant: (entrant.form, entrant.last_pairing, entrant.number))
    waiting, lineups = set(by_form), []

    def distance(table: Sequence[Entrant], other: Entrant) -> tuple[float, ...]:
        apart = abs(table[0].form - other.form) + _REMATCH_POINTS * _rematches(table, other)
        return other.name in table[0].last_table, apart, _seat_clash(table, other)

    for first in sorted(by_form, key=lambda entrant: (entrant.last_pairing, entrant.number)):
        if first in waiting and len(by_form) >= terms.seats:
            place = by_form.index(first)
            near = by_form[max(0, place - _REACH) : place] + by_form[place + 1 : place + 1 + _REACH]
            table = _fill([first], near, terms.seats, distance)
            if not others_to_come or first.last_table != {entrant.name for entrant in table}:
                lineups.append(by_history(terms, table))
                for entrant in table:
                    waiting.remove(entrant)
                    by_form.remove(entrant)
    return lineups


def _fill(
    table: list[Entrant],
    candidates: list[Entrant],
    seats: int,
    distance: Callable[[Sequence[Entrant], Entrant], tuple[float, ...]],
) -> list[Entrant]:
    while len(table) < seats:
        table.append(min(candidates, key=lambda other: distance(table, other)))
        candidates.remove(table[-1])
    return table


def _rematches(table: Iterable[Entrant], other: Entrant) -> int:
    return sum(other.met.get(entrant.name, 0) for entrant in table)


def _seat_clash(table: Sequence[Entrant], other: Entrant) -> int:
    """High if the other has had the same seats as those at the table, so that not all can get a seat that is due."""
    seats, played = len(other.seats), sum(other.seats)
    return sum(
        seats * sum(map(int.__mul__, entrant.seats, other.seats)) - played * sum(entrant.seats) for entrant in table
    )


def _part_rematches(tables: list[list[Entrant]], level: Mapping[Entrant, int]) -> None:
    """For each in a rematch, make the swap with a near table that parts most rematches and keeps points closest."""

    def spread(others: list[Entrant], one: Entrant) -> int:
        return sum((level[other] - level[one]) ** 2 for other in others)

    def widening(table: list[Entrant], seat: int, other: list[Entrant], other_seat: int) -> int:
        here, there = table[:seat] + table[seat + 1 :], other[:other_seat] + other[other_seat + 1 :]
        one, two = table[seat], other[other_seat]
        return spread(here, two) + spread(there, one) - spread(here, one) - spread(there, two)

    for number, table in enumerate(tables):
        for seat in range(len(table)):
            if _rematches(table, table[seat]):
                near = (other for other in tables[max(0, number - _REACH) : number + _REACH] if other is not table)
                if swaps := _most_parting(table, table[seat], near):
                    other, other_seat = min(swaps, key=lambda swap: widening(table, seat, *swap))
                    table[seat], other[other_seat] = other[other_seat], table[seat]


def _most_parting(table: list[Entrant], one: Entrant, near: Iterable[list[Entrant]]) -> list[tuple[list[Entrant], int]]:
    """The tables and seats with which `one` can swap to part the most rematches, if any swap parts some."""
    # Late in a long Swiss this runs for many tables of each round, so it is written with plain loops.
    here, now = [entrant.met for entrant in table if entrant is not one], _rematches(table, one)
    most, swaps = 1, list[tuple[list[Entrant], int]]()
    for other in near:
        for seat, two in enumerate(other):
            parted = now
            for met in here:
                parted -= met.get(two.name, 0)
            for stays in other:
                if stays is not two:
                    parted += stays.met.get(two.name, 0) - stays.met.get(one.name, 0)
            if parted > most:
                most, swaps = parted, []
            if parted == most:
                swaps.append((other, seat))
    return swaps
