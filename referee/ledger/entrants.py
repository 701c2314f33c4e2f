"""What the pairing of matches knows of an entrant."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from itertools import permutations

from referee.ledger.terms import EventTerms

# The entrants' names, by seat.
Lineup = tuple[str, ...]

_ELO_STEP = 32


@dataclass(eq=False)
class Entrant:
    """`number` is its place in the order of first joining."""

    name: str
    number: int
    built_in: str | None
    # How often it has had each seat.
    seats: list[int]
    active: bool = True
    playing: int = 0
    no_shows_in_a_row: int = 0
    # The number of its last pairing, and who was in that.
    last_pairing: int = 0
    last_table: frozenset[str] = frozenset()
    # How often it has had each other entrant at its table, as a partner, and so many seats further on.
    met: Counter[str] = field(default_factory=Counter)
    partnered: Counter[str] = field(default_factory=Counter)
    followed_by: Counter[tuple[str, int]] = field(default_factory=Counter)
    # A running Elo rating, by which a ladder finds opponents. The standings do not use it.
    form: float = 0


def note_pairing(terms: EventTerms, table: Sequence[Entrant], number: int) -> None:
    names = frozenset(entrant.name for entrant in table)
    for entrant in set(table):
        entrant.playing += 1
        entrant.last_pairing, entrant.last_table = number, names
    if terms.form == "round_robin":
        return
    for seat, entrant in enumerate(table):
        entrant.seats[seat] += 1
    for (seat, one), (other_seat, other) in permutations(enumerate(table), 2):
        one.met[other.name] += 1
        if terms.team_of[seat] == terms.team_of[other_seat]:
            one.partnered[other.name] += 1
        if terms.seats > 2:
            one.followed_by[other.name, (other_seat - seat) % terms.seats] += 1


def note_points(table: Sequence[Entrant], points: Mapping[str, Fraction]) -> None:
    total = sum(entrant.form for entrant in table)
    for entrant in table:
        lead = entrant.form - (total - entrant.form) / (len(table) - 1)
        entrant.form += _ELO_STEP * (float(points[entrant.name]) - 1 / (1 + 10 ** (-lead / 400)))
