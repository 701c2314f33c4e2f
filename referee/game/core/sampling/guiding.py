"""Answers for chance by a plan, and makes the choices that the plan leaves open."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from random import Random
from typing import Any, NamedTuple, TypeVar

from referee.game.core.sampling.observing import Clocked, Experience, Pile, pile_of
from referee.game.core.sampling.paths import Departure, Edge
from referee.game.core.sampling.plans import Plan
from referee.game.core.sampling.sight import Clue
from referee.runtime.chance import Outcomes
from referee.runtime.rendering import logged
from referee.runtime.slots import KNOWN, PLACED, WHERE, ZONES, Table
from referee.runtime.types import Type, leaves

Option = TypeVar("Option")
# A plan, or what makes one if it is needed.
Planned = Plan | Callable[[], Plan]


@dataclass
class Luck:
    """What settles the choices of one step that the plan leaves open: one of `numbers` for each.

    With `clues`, a new choice takes a value that the seat was told of: each in turn, or with `any_clue` one at random.
    """

    numbers: list[float] = field(default_factory=list)
    clues: Sequence[Clue] = ()
    any_clue: bool = False
    ignores_plan: bool = False
    # The places of the numbers that a clue has set.
    steered: tuple[int, ...] = ()


class Lesson(NamedTuple):
    """The cards on these edges, or `any_one` of them, seem to have to fit this mask."""

    edges: list[Edge]
    mask: int
    any_one: bool = False


class Chosen(NamedTuple):
    """An open choice that was made. `slot` is the place of its number in the luck of its step."""

    step: int
    slot: int
    options: Sequence[Any]
    clues_of: Callable[[Any], Sequence[Clue]]


class Guide:
    """All the hidden choices of one playing of the game, by a `plan` and by the `luck` of each step."""

    def __init__(self, experience: Experience, plan: Planned, luck: dict[int, Luck], rng: Random) -> None:
        self.experience, self._plan, self.luck = experience, plan, luck
        self.layout, self.seat, self.masks = experience.engine.layout, experience.seat, experience.masks
        self.recorder = Clocked(experience.engine.program.zones.knowledge, experience.seat)
        # The steps with an open choice, the first step that looked at each edge of the plan, and what went wrong.
        self.open: dict[int, None] = {}
        self.used: dict[Edge, int] = {}
        self.lessons: list[Lesson] = []
        self.chosen: list[Chosen] = []
        self._rng = rng
        self.begin_step([], 0)

    @cached_property
    def plan(self) -> Plan:
        return self._plan if isinstance(self._plan, Plan) else self._plan()

    def begin_step(self, table: Table, number: int) -> None:
        self.table, self.number = table, number
        self._rolled = self._drawn = self._clued = 0

    # Luck

    @property
    def follows_plan(self) -> bool:
        """Ask where a choice could go by the plan. That marks the step as open."""
        self.open[self.number] = None
        return not self._luck().ignores_plan

    def any_of(self, items: Sequence[Option]) -> Option:
        """One of several that should do equally well."""
        return items[int(self._next_number() * len(items))] if len(items) > 1 else items[0]

    def choose(self, options: Sequence[Option], clues_of: Callable[[Option], Sequence[Clue]]) -> Option:
        """Make a choice that the plan has left open."""
        if len(options) == 1:
            return options[0]
        self.open[self.number] = None
        luck, slot = self._luck(), self._drawn
        self.chosen.append(Chosen(self.number, slot, options, clues_of))
        if slot == len(luck.numbers) and luck.clues:
            fitting = {clue: index for index, option in enumerate(options) for clue in clues_of(option)}
            if hits := [at for at, clue in enumerate(luck.clues) if clue in fitting and at >= self._clued]:
                clues = [*dict.fromkeys(luck.clues[at] for at in hits)]
                self._clued = 0 if luck.any_clue else hits[0] + 1
                luck.steered += (slot,)
                luck.numbers.append(
                    (fitting[self._rng.choice(clues) if luck.any_clue else clues[0]] + 0.5) / len(options)
                )
        return self.any_of(options)

    def clues(self, value: Any, of: Type) -> list[Clue]:
        """How the seat would be told of a value."""
        column, clues = self.table[KNOWN][self.seat], list[Clue]()
        for one, kind in leaves(value, of):
            if kind.form != "card":
                clues.append(logged(self.layout, one, kind))
            else:
                clues.append((abs(column[one]),) if column[one] else self.layout.design(self.table, one).name)
        return clues

    def _next_number(self) -> float:
        numbers = self._luck().numbers
        if self._drawn == len(numbers):
            numbers.append(self._rng.random())
        self._drawn += 1
        return numbers[self._drawn - 1]

    def _luck(self) -> Luck:
        if self.number not in self.luck:
            self.luck[self.number] = Luck()
        return self.luck[self.number]

    # The plan

    def wanted(self, edge: Edge) -> int:
        self.used.setdefault(edge, self.number)
        return self.plan.wanted(edge)

    def pile(self, card: int) -> Pile:
        return pile_of(self.layout, self.table[KNOWN][self.seat], self.table[WHERE][card])

    def fit(self, card: int, departure: Departure) -> int:
        """2 for the very card that the plan lets leave, 1 for a copy of it, and otherwise 0."""
        if not self.masks.of_card(self.table, card) & self.wanted(departure.edge):
            return 0
        clock = self.plan.entry(departure.edge).arrived if departure.pooled else departure.arrived
        cards = self.recorder.cards
        return 2 if clock is not None and clock < len(cards) and cards[clock] == card else 1

    def departures(self, clocks: range) -> list[Departure]:
        return [*filter(None, map(self.plan.paths.departures.get, clocks))]

    def coming(self, pile: Pile, most: int) -> list[tuple[int, int]]:
        """The masks and handles that the next cards to be drawn from a pile should have."""
        takings = self.plan.paths.takings(pile, len(self.recorder.cards), most)
        return [(self.wanted(edge), handle) for edge, handle in takings]

    def forbid(self, pile: Pile, mask: int) -> None:
        """Learn that the cards in a private zone fit a mask at this step, but for those that leave it then."""
        leaving = self.departures(range(self.experience.steps[self.number].clock, self._end_of_step()))
        spared = {edge for one in leaving for edge in (one.edge, self.plan.entry(one.edge))}
        if edges := [edge for edge in self.plan.paths.holding(self.number, pile) if edge not in spared]:
            self.lessons.append(Lesson(edges, mask))

    def forbid_staying(self, pile: Pile, card: int) -> None:
        """Learn that no copy of a card stays in a private zone at this step, since the rules have just moved it out."""
        clock = len(cards := self.recorder.cards) - cards[::-1].index(card)
        if edges := [edge for edge in self.plan.paths.holding(self.number + 1, pile) if (edge.arrived or 0) < clock]:
            self.lessons.append(Lesson(edges, ~self.masks.of_card(self.table, card)))

    def _end_of_step(self) -> int:
        later = self.experience.steps[self.number + 1 : self.number + 2]
        return later[0].clock if later else self.experience.clock

    # Chance

    def chance(self, kind: str, outcomes: Sequence[Any]) -> int:
        assert isinstance(outcomes, Outcomes)
        if kind == "draw":
            return self._draw(outcomes.values)
        if kind == "random":
            return self._random(outcomes.values, outcomes.of)
        self._rolled += 1
        rolls = self.experience.steps[self.number].rolls
        return min(rolls[self._rolled - 1], len(outcomes)) - 1 if self._rolled <= len(rolls) else 0

    def _draw(self, cards: Sequence[int]) -> int:
        table, masks = self.table, self.masks
        zone, pile = table[WHERE][cards[0]], self.pile(cards[0])
        lying = table[ZONES][zone]
        placed: Sequence[int] = ()
        if len(lying) > len(cards):
            # These have been given a place on top, and will come out first.
            placed = sorted(set(lying[: len(lying) - table[PLACED].get(zone, (0, 0))[1]]).difference(cards))
        column, wanted = table[KNOWN][self.seat], self.coming(pile, len(placed) + 1)
        for card in placed:
            alike = [one for one in wanted if one[1] == abs(column[card])]
            if alike:
                wanted.remove(next((one for one in alike if one[0] & masks.of_card(table, card)), alike[0]))
        if not wanted:
            return self.any_of(range(len(cards)))
        mask, handle = wanted[0]
        fitting: Sequence[int] = [card for card in masks.fitting(table, cards, mask) if abs(column[card]) == handle]
        if not fitting:
            needed = {edge.mask for edge, _ in self.plan.paths.takings(pile, len(self.recorder.cards), len(lying))}
            fitting = [card for card in cards if masks.of_card(table, card) not in needed] or cards
        return cards.index(self.any_of(fitting))

    def _random(self, items: Sequence[Any], of: Type) -> int:
        indexes: Sequence[int] = range(len(items))
        if of.form in ("card", "name") and len(items) > 1 and self.follows_plan:
            coming = self.departures(range(len(self.recorder.cards), self._end_of_step()))
            indexes = (self._leaving if of.form == "card" else self._created)(items, coming) or indexes
        return self.choose(indexes, lambda index: self.clues(items[index], of))

    def _leaving(self, cards: Sequence[int], coming: list[Departure]) -> list[int]:
        """The places of the cards that fit the next one to leave their zones unfollowed."""
        piles = [*map(self.pile, cards)]
        for departure in coming:
            if departure.by_choice and (source := departure.moved.source) in piles and not departure.moved.before:
                fits = [pile == source and self.fit(card, departure) for card, pile in zip(cards, piles, strict=True)]
                best = max(fits)
                return [index for index, fit in enumerate(fits) if fit and fit == best]
        return []

    def _created(self, names: Sequence[int], coming: list[Departure]) -> list[int]:
        """The places of the names that fit the next card to be created."""
        for departure in coming:
            if isinstance(source := departure.moved.source, int) and self.layout.zones[source].outside:
                mask = self.wanted(departure.edge)
                return [index for index, name in enumerate(names) if self.masks.printed[name] & mask]
        return []
