"""Results of games in which seats play together, or may drop out."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import lru_cache

from referee.data import Data
from referee.runtime.primitives import outcome
from referee.runtime.result import Result

Seats = tuple[int, ...]

# Each cause of dropping out, and what a seat is said to do.
CAUSES = {"resignation": "resigns", "timeout": "runs out of time", "forfeit": "forfeits"}


@dataclass(frozen=True)
class DropOut:
    """Seats that leave a match at the same moment, for one of the CAUSES."""

    seats: Seats
    cause: str

    def told(self, leaving: Seats) -> Data:
        """The event. `leaving` has the partners too."""
        sentences = [f"Seat {seat} {CAUSES[self.cause]}." for seat in self.seats]
        sentences += [f"Seat {seat} is out with its team." for seat in leaving if seat not in self.seats]
        return {"type": "drop_out", "seats": list(self.seats), "cause": self.cause, "text": " ".join(sentences)}


@lru_cache(maxsize=1024)
def team_outcome(sides: Seats, playing: Seats, reason: str, named: Seats | None, payoffs: Seats | None) -> Result:
    """The result in which whole teams win. `sides` has each seat's team, by number, and only those `playing` can win.

    Teams are ranked by the share of their seats that are `named`, or with no names by their mean payoff. So naming one
    seat gives the win to its team, and naming all but one gives it to the other teams.
    """
    seats = range(len(sides))
    stated = outcome(len(sides), reason, named, payoffs)
    scores = stated.payoffs if named is None else [seat in named for seat in seats]
    means = _means(sides, playing, scores)
    best = max(means.values(), default=0)
    left_alone = len(means) == 1 < len(set(sides))
    decided = best > 0 if named is not None else left_alone or any(mean < best for mean in means.values())
    winners = tuple(seat for seat in seats if decided and means.get(sides[seat]) == best)
    if payoffs is None:
        payoffs = tuple(1 if seat in winners else -1 if winners or seat not in playing else 0 for seat in seats)
    return Result(winners, reason, payoffs)


def _means(sides: Seats, playing: Seats, scores: Sequence[int]) -> dict[int, Fraction]:
    by_team = defaultdict(list)
    for seat in playing:
        by_team[sides[seat]].append(scores[seat])
    return {team: Fraction(sum(own), len(own)) for team, own in by_team.items()}
