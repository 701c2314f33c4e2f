"""Sums up the results of an event. Each costs the same to add, and their order does not matter."""

import copy
import csv
import io
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import asdict, astuple, dataclass, fields
from fractions import Fraction
from itertools import permutations
from typing import Any, Self

from referee.ledger.outcome import Outcome
from referee.text import spreadsheet_cell


@dataclass(frozen=True)
class Row:
    """`score` counts a draw as half a win. The true rating is within `uncertainty` of `rating`, 19 times in 20.

    A match gives `points` from 0 to 1: the share of the opponents that the entrant finished ahead of.
    `rating_floor` is a cautious rating, which rises towards the rating as the entrant plays more.
    """

    rank: int
    name: str
    rating: int
    uncertainty: int
    score: float
    played: int
    wins: int
    draws: int
    losses: int
    forfeits: int
    points: float
    no_shows: int
    byes: int
    rating_floor: int


@dataclass
class _Tally:
    number: int
    points: Fraction = Fraction(0)
    wins: int = 0
    draws: int = 0
    losses: int = 0
    forfeits: int = 0
    no_shows: int = 0
    byes: int = 0


class Standings:
    """Without `teams`, each seat plays for itself."""

    def __init__(self, names: Iterable[str] = (), teams: Sequence[Sequence[int]] = (), ranking: str = "rating") -> None:
        self.matches = 0
        self.aborted = 0
        self.reasons = Counter[str]()
        self._teams = teams
        self._ranking = ranking
        self._tallies = {name: _Tally(number) for number, name in enumerate(names)}
        # How often one side finished ahead of another. A side is the numbers of a team's entrants.
        self._ahead: dict[tuple[tuple[int, ...], tuple[int, ...]], float] = defaultdict(float)

    def enter(self, name: str) -> None:
        self._tallies.setdefault(name, _Tally(len(self._tallies)))

    def add_bye(self, name: str) -> None:
        self._tallies[name].byes += 1
        self._tallies[name].points += 1

    def add(self, seats: Sequence[str], outcome: Outcome) -> dict[str, Fraction]:
        """Gives each entrant's points from this match."""
        self.matches += 1
        self.reasons[outcome.reason] += 1
        if outcome.is_aborted:
            self.aborted += 1
            return {}
        # An entrant that holds several teams of one match is still one side.
        sides: dict[frozenset[str], list[int]] = {}
        for team in self._teams or [[seat] for seat in range(len(seats))]:
            sides.setdefault(frozenset(seats[seat] for seat in team), []).extend(team)
        # To drop out is to lose, also where the others play on.
        stayed = {side for side, own in sides.items() if set(outcome.forfeits).isdisjoint(own)}
        won = {seats[seat] for seat in outcome.winners} & {name for side in stayed for name in side}
        is_draw = not won or won == set(seats)
        merit = {
            side: (side in stayed, Fraction(sum(outcome.payoffs[seat] for seat in own), len(own)))
            for side, own in sides.items()
        }
        halves = Counter[frozenset[str]]()
        for one, other in permutations(sides, 2):
            if half := (merit[one] > merit[other]) + (merit[one] >= merit[other]):
                halves[one] += half * (one in stayed)
                # At a larger table the pairs are not independent, so a side's pairs together weigh as one match.
                self._ahead[self._numbers(one), self._numbers(other)] += half / 2 / (len(sides) - 1)
        points = {name: Fraction(halves[side], 2 * (len(sides) - 1)) for side in sides for name in side}
        forfeited, absent = ({seats[seat] for seat in listed} for listed in (outcome.forfeits, outcome.no_shows))
        for side in sides:
            for name in side:
                tally, drew = self._tallies[name], is_draw and side in stayed
                tally.points += points[name]
                tally.draws += drew
                tally.wins += not drew and name in won
                tally.losses += not drew and name not in won
                tally.forfeits += name in forfeited
                tally.no_shows += name in absent
        return points

    def points(self, name: str) -> Fraction:
        return self._tallies[name].points

    def byes(self, name: str) -> int:
        return self._tallies[name].byes

    def copy(self) -> Self:
        """For another thread to work out the ratings from."""
        twin = copy.copy(self)
        vars(twin).update(
            reasons=self.reasons.copy(),
            _ahead=copy.copy(self._ahead),
            _tallies={name: copy.copy(tally) for name, tally in self._tallies.items()},
        )
        return twin

    def rows(self) -> list[Row]:
        """Best first. The ratings are fitted to all matches at once, which takes a time that grows with the field."""
        # NumPy takes a tenth of a second to import, which a server's workers need not pay.
        from referee.ledger.ratings import ratings

        rated = dict(zip(self._tallies, ratings(len(self._tallies), self._ahead), strict=True))

        def merit(name: str) -> tuple[Fraction | int, int]:
            rating, _, floor = rated[name]
            first: dict[str, Fraction | int] = {"points": self.points(name), "rating_floor": floor}
            return first.get(self._ranking, rating), rating

        rows = []
        for rank, name in enumerate(sorted(self._tallies, key=merit, reverse=True), 1):
            tally = self._tallies[name]
            played = tally.wins + tally.draws + tally.losses
            score, points = round((tally.wins + tally.draws / 2) / max(played, 1), 4), round(float(tally.points), 4)
            counts = played, tally.wins, tally.draws, tally.losses, tally.forfeits
            rating, margin, floor = rated[name]
            rows.append(Row(rank, name, rating, margin, score, *counts, points, tally.no_shows, tally.byes, floor))
        return rows

    def to_json(self) -> dict[str, Any]:
        totals = {"matches": self.matches, "aborted": self.aborted, "reasons": dict(sorted(self.reasons.items()))}
        return totals | {"standings": list(map(asdict, self.rows()))}

    def _numbers(self, side: frozenset[str]) -> tuple[int, ...]:
        return tuple(sorted(self._tallies[name].number for name in side))


def as_csv(rows: Iterable[Row]) -> str:
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(column.name for column in fields(Row))
    for row in rows:
        writer.writerow(spreadsheet_cell(cell) if isinstance(cell, str) else cell for cell in astuple(row))
    return text.getvalue()
