"""Plays two sets of rules on the same seeds, and measures what differs."""

from collections import Counter, defaultdict
from collections.abc import Generator, Hashable
from dataclasses import dataclass, field
from functools import partial
from math import lcm

from referee.executor import Executor
from referee.game import State
from referee.simulate.batches import in_batches
from referee.simulate.intervals import Sums
from referee.simulate.lineup import Lineup
from referee.simulate.tally import Tally, added

_UNSEEN = ("shuffled", "hidden")


@dataclass
class Side:
    """The games of one set of rules. `lengths` counts them by their decisions, and `cards` has each card's effect."""

    tally: Tally
    measures: Sums = field(default_factory=Sums)
    cards: Sums = field(default_factory=Sums)
    lengths: Counter[int] = field(default_factory=Counter)

    def __add__(self, later: "Side") -> "Side":
        return Side(
            self.tally + later.tally,
            self.measures + later.measures,
            self.cards + later.cards,
            added(self.lengths, later.lengths),
        )


@dataclass
class Comparison:
    """`changes` has the difference within each pair of games, in which the luck that they share cancels out."""

    base: Side
    variant: Side
    changes: Sums = field(default_factory=Sums)

    @classmethod
    def empty(cls, base: Lineup, variant: Lineup) -> "Comparison":
        return cls(Side(Tally(base.game.seats)), Side(Tally(variant.game.seats)))

    @property
    def games(self) -> int:
        return self.base.tally.games

    def __add__(self, later: "Comparison") -> "Comparison":
        return Comparison(self.base + later.base, self.variant + later.variant, self.changes + later.changes)


def compare(
    base: Lineup, variant: Lineup, games: range, seed: int, executor: Executor | None = None
) -> Generator[Comparison, None, None]:
    """Yield the comparison so far, again and again."""
    total = Comparison.empty(base, variant)
    for part in in_batches(partial(_play_pairs, base, variant, seed), games, executor):
        total += part
        yield total


def whole(seats: int) -> int:
    """What stands for 100% in a lead, so that a lead is a whole number however the seats are split."""
    return lcm(*range(1, seats + 1))


def _play_pairs(base: Lineup, variant: Lineup, seed: int, games: range) -> Comparison:
    found = Comparison.empty(base, variant)
    unit = whole(max(base.game.seats, variant.game.seats))
    for number in games:
        before = _play(base, seed, number, found.base, unit)
        after = _play(variant, seed, number, found.variant, unit)
        for measure in before | after:
            found.changes.note(measure, after.get(measure, 0) - before.get(measure, 0))
    return found


def _play(lineup: Lineup, seed: int, number: int, side: Side, unit: int) -> dict[Hashable, int]:
    """Play a game, note it, and give its measures. One that is left out is 0."""
    state = lineup.play(seed, number, side.tally.moves, watch=True)
    assert state.result is not None
    seats, winners = lineup.game.seats, set(state.result.winners)
    measures: dict[Hashable, int] = {"length": state.decisions, ("reason", state.result.reason): 1}
    measures |= {("wins", seat): 1 for seat in winners}
    measures |= {("payoff", seat): payoff for seat, payoff in enumerate(state.result.payoffs)}
    if seats > 1:
        first, *others = lineup.game.teams
        measures["lead"] = _lead({*first} if others else {0}, winners, seats, unit)
    side.tally.note(number, state)
    side.lengths[state.decisions] += 1
    for measure, value in measures.items():
        side.measures.note(measure, value)
    if state.result.fault is None:
        for card, drew in _drawn(state).items():
            if len(drew) < seats:
                side.cards.note(card, _lead(drew, winners, seats, unit))
    return measures


def _lead(some: set[int], winners: set[int], seats: int, unit: int) -> int:
    """The share of these seats that won, less the share of the other seats that did."""
    return unit * len(winners & some) // len(some) - unit * len(winners - some) // (seats - len(some))


def _drawn(state: State) -> dict[str, set[int]]:
    """For each card, the seats that drew a copy: it came from a zone that nobody sees into, to one of theirs."""
    layout = state.position.engine.layout
    drawn = defaultdict(set)
    for event in state.take_events():
        # Putting every event into words would take longer than playing the game.
        if movement := event.movement:
            card, source, zone = movement
            seat = layout.zone_seats[zone]
            if seat is not None and layout.zones[source].visibility in _UNSEEN and not layout.zones[source].outside:
                drawn[layout.cards[card].name].add(seat)
    return drawn
