"""A parameter that picks several things: k of n, an ordering, a deck list. Its subsets are never listed."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

from referee import limits
from referee.runtime import budget
from referee.runtime.slots import TICKS, Table

Picks = tuple[Any, ...]
PROBES = 200


class Choice(NamedTuple):
    """What a move may pick from, and how many. In a list of legal moves, it stands where the picks will go."""

    candidates: tuple[Any, ...]
    least: int
    most: int
    ordered: bool
    repeats: int

    def remaining(self, picks: Picks) -> list[Any]:
        """The candidates that may still be picked."""
        if len(picks) >= self.most:
            return []
        used = Counter(picks)
        return [one for one in self.candidates if used[one] < self.repeats]

    def settled(self, picks: Sequence[Any]) -> Picks:
        """Where order does not matter, the same picks are always the same move."""
        if self.ordered:
            return tuple(picks)
        rank = {one: index for index, one in enumerate(self.candidates)}
        return tuple(sorted(picks, key=rank.__getitem__))

    def allows(self, picks: Picks) -> bool:
        return not set(picks).difference(self.candidates) and self.objection(picks) is None

    def objection(self, picks: Picks) -> str | None:
        if not self.least <= len(picks) <= self.most:
            wanted = str(self.least) if self.least == self.most else f"from {self.least} to {self.most}"
            return f"Pick {wanted}, not {len(picks)}."
        if len(picks) - len(set(picks)) >= self.repeats and picks and max(Counter(picks).values()) > self.repeats:
            return "Nothing may be picked " + ("twice." if self.repeats == 1 else f"more than {self.repeats} times.")
        return None


def choice(candidates: Sequence[Any], least: int, most: int | None, ordered: bool, repeats: int) -> Choice:
    """`most` is None for `pick all`. If too few candidates are left, the result has `least` above `most`."""
    distinct = tuple(dict.fromkeys(candidates))
    room = len(distinct) * max(repeats, 0)
    least, most = (room, room) if most is None else (max(least, 0), min(max(most, 0), room))
    if most > limits.PICKS or len(distinct) > limits.LEGAL_MOVES:
        budget.fault(f"A choice may pick up to {limits.PICKS:,} of {limits.LEGAL_MOVES:,} things.")
    return Choice(distinct, least, most, ordered, repeats)


def with_picks(move: tuple[Any, ...], at: int, picks: Picks) -> tuple[Any, ...]:
    """The move with these picks in the place of `move[at]`."""
    return (*move[:at], picks, *move[at + 1 :])


def completion(table: Table, spec: Choice, picks: Picks, allowed: Callable[[Picks], bool]) -> Picks | None:
    """Some allowed way to go on from `picks`, or None if there is none."""
    rank = {one: index for index, one in enumerate(spec.candidates)}
    for tries, attempt in enumerate(_attempts(spec, picks, rank)):
        if tries == limits.TRIES and not budget.is_replaying():
            raise budget.GuardFault(
                f"{limits.TRIES:,} ways to pick have been tried, and none passes this move's requirements. "
                "Drop `pick`, and go over a list of those that pass."
            )
        table[TICKS] += 1
        if table[TICKS] & budget.FREE_TICKS:
            budget.tick(table)
        settled = attempt if spec.ordered else tuple(sorted(attempt, key=rank.__getitem__))
        if len(attempt) >= spec.least and allowed(settled):
            return attempt
    return None


def _attempts(spec: Choice, picks: Picks, rank: dict[Any, int]) -> Iterator[Picks]:
    used = Counter(picks)
    pool = [one for one in spec.candidates for _ in range(min(spec.repeats - used[one], spec.most))]
    least, most = max(spec.least - len(picks), 0), spec.most - len(picks)
    if least > most:
        return
    # A few scattered guesses find a way quickly where ways are common. The sequence is fixed, and no chance event.
    yield (*picks, *pool[:least])
    scatter, mixed = 1, pool[:]
    for probe in range(min(PROBES, len(pool) * most)):
        size = least + probe % (most - least + 1)
        for index in range(size):
            scatter = (scatter * 48271) % 2147483647
            other = index + scatter % (len(mixed) - index)
            mixed[index], mixed[other] = mixed[other], mixed[index]
        yield (*picks, *mixed[:size])
    # Then every way, depth first. Without an order, each set is reached once, by picking in the candidates' order.
    pending = [(picks, 0)]
    while pending:
        so_far, start = pending.pop()
        yield so_far
        for one in reversed(spec.candidates[start:]) if len(so_far) < spec.most else ():
            if so_far.count(one) < spec.repeats:
                pending.append(((*so_far, one), 0 if spec.ordered else rank[one]))


def possible(table: Table, judge: Callable[..., Any], seat: int, move: Picks, at: int, context: Picks) -> bool:
    """Whether the choice at `move[at]` can be made in a way that the move's requirements allow."""

    def allowed(picks: Picks) -> bool:
        return judge(table, seat, *move[1:at], picks, *move[at + 1 :], *context) is None

    return completion(table, move[at], (), allowed) is not None
