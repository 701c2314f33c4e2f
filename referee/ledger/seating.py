"""Who of a group sits where, so that seats, partners and neighbours come out even.

An audit works the seating out again, so all that is here is a part of ledger format 1.
"""

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from hashlib import sha256
from itertools import combinations, permutations
from typing import TypeVar

from referee.ledger.entrants import Entrant, Lineup
from referee.ledger.terms import EventTerms

T = TypeVar("T")
# The members of a group, by their places in it, as they sit round a table.
Order = tuple[int, ...]

_MOST_ORDERS = 720
# Having the same seat or partner again weighs this many times as much as having the same neighbour.
_SEAT_WEIGHT = _PARTNER_WEIGHT = 4


def meetings_in_a_round(terms: EventTerms) -> int:
    """How often a group meets in a round of a round robin: once from each seat, with each choice of partners."""
    size = terms.table_size
    return size * (size - 1) if len(terms.teams) < size else size


def in_turn(terms: EventTerms, group: Sequence[T], meeting: int) -> tuple[T, ...]:
    """The seating of a round robin's group when it has met so often. Each order is turned once round the table."""
    size = terms.table_size
    places = tuple(range(size)) if size == terms.seats else terms.team_of
    order = _orders(terms.team_of if size == terms.seats else tuple(range(size))).at(meeting // size)
    return tuple(group[order[(place + meeting) % size]] for place in places)


def by_history(terms: EventTerms, group: Iterable[Entrant]) -> Lineup:
    """The seating that repeats least of what these entrants have had, as far as swapping two at a time can find."""
    table = sorted(group, key=lambda entrant: entrant.number)
    best, improved = _repetition(terms, table), True
    while improved:
        improved = False
        for one, other in combinations(range(len(table)), 2):
            swapped = table.copy()
            swapped[one], swapped[other] = table[other], table[one]
            if (cost := _repetition(terms, swapped)) < best:
                table, best, improved = swapped, cost, True
    return tuple(entrant.name for entrant in table)


def _repetition(terms: EventTerms, table: Sequence[Entrant]) -> int:
    cost = _SEAT_WEIGHT * sum(entrant.seats[seat] for seat, entrant in enumerate(table))
    for (seat, one), (other_seat, other) in combinations(enumerate(table), 2):
        cost += one.followed_by.get((other.name, other_seat - seat), 0)
        if terms.team_of[seat] == terms.team_of[other_seat]:
            cost += _PARTNER_WEIGHT * one.partnered.get(other.name, 0)
    return cost


class _Orders:
    """The orders round a table, each next one being that which least repeats partners, and then neighbours."""

    def __init__(self, team_of: tuple[int, ...]) -> None:
        self._size = size = len(team_of)
        self._left = _candidates(size)
        self._count = len(self._left)
        self._chosen: list[Order] = []
        self._seen = Counter[tuple[int, int, int]]()
        self._partnered = Counter[tuple[int, int]]()
        # For two that sit so far apart, in how many turns of the table they are partners.
        self._together = [
            sum(team_of[seat] == team_of[(seat + gap) % size] for seat in range(size)) for gap in range(size)
        ]
        if len(set(team_of)) == size and size % 2 == 0:
            # Rules that declare no teams may still have them, and partners mostly sit opposite.
            self._together[size // 2] = 1

    def at(self, number: int) -> Order:
        number %= self._count
        while len(self._chosen) <= number:
            order = min(self._left, key=self._repetition)
            self._left.remove(order)
            self._chosen.append(order)
            for one, other, gap in self._gaps(order):
                self._seen[one, other, gap] += 1
                self._partnered[one, other] += self._together[gap]
        return self._chosen[number]

    def _repetition(self, order: Order) -> tuple[int, int]:
        gaps = list(self._gaps(order))
        partners = sum(self._partnered[one, other] * self._together[gap] for one, other, gap in gaps)
        return partners, sum(self._seen[gap] for gap in gaps)

    def _gaps(self, order: Order) -> Iterator[tuple[int, int, int]]:
        for (seat, one), (other_seat, other) in permutations(enumerate(order), 2):
            yield one, other, (other_seat - seat) % self._size


_orders = lru_cache(maxsize=16)(_Orders)


def _candidates(size: int) -> list[Order]:
    """Every order that begins with the first member or, where those are too many, a fixed sample."""
    if math.factorial(size - 1) <= _MOST_ORDERS:
        return [(0, *rest) for rest in permutations(range(1, size))]

    def shuffled(number: int) -> Order:
        return tuple(sorted(range(size), key=lambda member: sha256(b"%d %d" % (number, member)).digest()))

    return [tuple(range(size)), *map(shuffled, range(1, _MOST_ORDERS))]
