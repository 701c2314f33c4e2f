"""All that one seat has experienced. This is the only part of sampling that reads the true game.

Cards appear here only by the seat's handles and as *masks*, which have one bit for each design that a card may have.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import compress, count
from operator import ne
from typing import Any, NamedTuple

from referee.data import Data
from referee.game.core.position import Position
from referee.game.core.sampling.sight import Clue, Looker, Sight, clues_in
from referee.runtime.events import Event, Recorder
from referee.runtime.knowledge import Knowledge
from referee.runtime.layout import Layout, MoveInfo, RawMove
from referee.runtime.slots import KNOWN, TICKS, WHERE, ZONES, Table
from referee.runtime.types import leaves
from referee.runtime.zones import FACE_DOWN

# A zone as a seat can name it: its number, or for a card's zone its family's first and the handle of that card.
Pile = int | tuple[int, int]
ANY = -1


class Moved(NamedTuple):
    """A card changed places. `before` and `after` are its handles, or 0. `left` cards remain where it came from."""

    clock: int
    source: Pile
    goal: Pile
    how: int
    before: int
    after: int
    left: int
    # What it must be to lie there so.
    mask: int


class Found(NamedTuple):
    """The seat can now follow a card that has not moved. It is `placed` if the seat knows where in the pile it lies."""

    clock: int
    pile: Pile
    handle: int
    placed: bool


class Lost(NamedTuple):
    handle: int


class Shown(NamedTuple):
    """The card with this handle fits the mask. If it is `named`, it may also have become that just now."""

    handle: int
    mask: int
    named: bool = False


class Holds(NamedTuple):
    """A pile has cards that fit these masks, which the seat cannot follow."""

    pile: Pile
    masks: tuple[int, ...]


class Shuffled(NamedTuple):
    pile: Pile


class Cleared(NamedTuple):
    """The table is as it was before play. `issued` handles came before those of its cards."""

    issued: int


Fact = Moved | Found | Lost | Shown | Holds | Shuffled | Cleared


class Told(NamedTuple):
    """Another seat's move. Each argument is itself, or if it holds cards, the handle and the mask of each."""

    info: MoveInfo
    args: tuple[Any, ...]


@dataclass(eq=False)
class Step:
    """The start of the game, a move, or an act from outside the rules, with all that followed.

    The clock counts the cards that were moved and the times that the seat was shown some.
    """

    clock: int
    seat: int | None = None
    # The seat's own move by its place among the legal ones, with those of its picks. Or the act from outside.
    own: Any = None
    own_info: MoveInfo | None = None
    move: Told | None = None
    # The step in which another seat's move took effect, which is a later one if it was sealed, and the clock meanwhile.
    effect: int | None = None
    span: range = range(0)
    facts: list[Fact] = field(default_factory=list)
    rolls: list[int] = field(default_factory=list)
    told: list[object] = field(default_factory=list)
    sight: Sight = field(default_factory=lambda: Sight((), {}, []))


class Masks:
    """The masks of one game's cards."""

    def __init__(self, layout: Layout) -> None:
        self._layout = layout
        self.designs = {design: 1 << number for number, design in enumerate(layout.designs)}
        # By the number of a card, as it is printed.
        self.printed = tuple(self.designs.get(design, 0) for design in layout.cards)
        self._kinds: dict[frozenset[str], int] = {}

    def of_card(self, table: Table, card: int) -> int:
        return self.printed[self._layout.print_of(table, card)]

    def fitting(self, table: Table, cards: Sequence[int], mask: int) -> Sequence[int]:
        if mask == ANY:
            return cards
        printed = self.printed
        if self._layout.prints is None:
            return [card for card in cards if printed[card] & mask]
        prints = table[self._layout.prints.slot]
        return [card for card in cards if printed[prints[card]] & mask]

    def of_kinds(self, kinds: frozenset[str]) -> int:
        if kinds not in self._kinds:
            self._kinds[kinds] = self.narrowed([design.kind in kinds for design in self.designs])
        return self._kinds[kinds]

    def narrowed(self, fitting: Sequence[bool]) -> int:
        """The mask of the designs that are marked true."""
        return ANY if all(fitting) else sum(compress(self.designs.values(), fitting))


def is_single(mask: int) -> bool:
    return mask > 0 and not mask & mask - 1


def pile_of(layout: Layout, column: Sequence[int], zone: int) -> Pile:
    host = layout.zone_hosts[zone]
    return zone if host is None else (zone - host, abs(column[host]))


class Clocked(Recorder):
    """A recorder that keeps one seat's clock."""

    def __init__(self, knowledge: Knowledge, seat: int) -> None:
        super().__init__(knowledge)
        self.seat = seat
        # For each tick of the clock, the card that moved.
        self.cards: list[int | None] = []

    def moved(self, table: Table, card: int, source: int, zone: int, before: Sequence[int], how: int) -> None:
        super().moved(table, card, source, zone, before, how)
        self.cards.append(card)

    def showed(self, table: Table, cards: Sequence[int], seats: Sequence[int] | None) -> None:
        super().showed(table, cards, seats)
        if seats is None or self.seat in seats:
            self.cards.append(None)

    def hinted(self, table: Table, name: str, value: Any, *groups: Any) -> None:
        super().hinted(table, name, value, *groups)
        if groups[-1] is None or self.seat in groups[-1]:
            self.cards.append(None)

    def take_told(self) -> list[object]:
        self.chance = []
        return [told for event in self.take_events() if (told := event.gist(self.seat))]


class _Observer(Clocked):
    """Turns what happens in the true game into facts."""

    def __init__(self, position: Position, seat: int, masks: Masks) -> None:
        program = position.engine.program
        super().__init__(program.zones.knowledge, seat)
        self._masks = masks
        self._first_column: list[int] = program.initial[KNOWN][seat]
        self._column = self._first_column
        self._prints: Sequence[int] | None = None
        self.step = Step(0)
        # The moves that take effect in this step, each with the clock at its start.
        self.moves: list[tuple[Event, int]] = []

    def played(self, table: Table, seat: int, move: RawMove, *, sealed: bool = False, told: bool = False) -> None:
        super().played(table, seat, move, sealed=sealed, told=told)
        if not sealed:
            self.moves.append((self.events[-1], len(self.cards)))

    def moved(self, table: Table, card: int, source: int, zone: int, before: Sequence[int], how: int) -> None:
        column, family = table[KNOWN][self.seat], self.layout.zones[zone]
        mask = self._masks.of_kinds(family.holds.kinds)
        if column[card] < 0 and family.visibility == "public" and family.backs:
            mask &= self._masks.of_kinds(family.backs)
        piles = pile_of(self.layout, self._column, source), pile_of(self.layout, column, zone)
        handles = abs(before[self.seat]), abs(column[card])
        left = 0 if self.layout.zones[source].outside else len(table[ZONES][source])
        self.catch_up(table, Moved(len(self.cards), *piles, how & ~FACE_DOWN, *handles, left, mask))
        if (host := self.layout.zone_hosts[zone]) is not None and column[host] < 0:
            self.step.facts.append(Shown(-column[host], self._masks.of_kinds(family.hosts)))
        super().moved(table, card, source, zone, before, how)

    def showed(self, table: Table, cards: Sequence[int], seats: Sequence[int] | None) -> None:
        self.catch_up(table)
        super().showed(table, cards, seats)

    def hinted(self, table: Table, name: str, value: Any, *groups: Any) -> None:
        self.catch_up(table)
        super().hinted(table, name, value, *groups)
        having, others, seats = groups
        if seats is not None and self.seat not in seats:
            return
        column = table[KNOWN][self.seat]
        fits = self._masks.narrowed([design.attributes.get(name) == value for design in self._masks.designs])
        piles: dict[Pile, list[int]] = {}
        for card in (*having, *others):
            mask = fits if card in having else ~fits
            if column[card] < 0:
                self.step.facts.append(Shown(-column[card], mask))
            elif not column[card]:
                piles.setdefault(pile_of(self.layout, column, table[WHERE][card]), []).append(mask)
        self.step.facts += [Holds(pile, tuple(masks)) for pile, masks in piles.items()]

    def shuffled(self, table: Table, zone: int) -> None:
        super().shuffled(table, zone)
        self.catch_up(table)
        self.step.facts.append(Shuffled(pile_of(self.layout, self._column, zone)))

    def rolled(self, sides: int, value: int) -> None:
        super().rolled(sides, value)
        self.step.rolls.append(value)

    def announce(self, fact: Data) -> None:
        super().announce(fact)
        if fact["type"] == "new_game":
            issued, first = self._column[-1], self._first_column
            self.step.facts.append(Cleared(issued))
            self._column = [handle and handle + (issued if handle > 0 else -issued) for handle in first[:-1]]
            self._column.append(issued + first[-1])

    def catch_up(self, table: Table, moved: Moved | None = None) -> None:
        """Note how the seat's handles have changed, around the movement of a card if there is one."""
        old, column, facts = self._column, table[KNOWN][self.seat], self.step.facts
        changed = [*compress(range(len(old) - 1), map(ne, old, column))] if old != column else []
        if self.layout.prints and (prints := table[self.layout.prints.slot]) is not self._prints:
            changed += compress(count(), map(ne, prints, self._prints or count()))
            self._prints = prints
        now = {abs(column[card]): card for card in changed if column[card]}
        lost = {abs(old[card]) for card in changed} - now.keys() - {0, moved and moved.before}
        facts += map(Lost, sorted(lost))
        facts += [moved] if moved else []
        for handle, card in sorted(now.items()):
            if handle > old[-1] and not (moved and moved.after == handle):
                pile = pile_of(self.layout, column, table[WHERE][card])
                facts.append(Found(len(self.cards), pile, handle, self._is_placed(table, card)))
            if column[card] > 0:
                facts.append(Shown(handle, self._masks.of_card(table, card), named=True))
        if changed:
            self._column = column.copy()

    def _is_placed(self, table: Table, card: int) -> bool:
        shuffled = self.layout.zones[table[WHERE][card]].visibility == "shuffled"
        return shuffled and self._knowledge.position(table, card) is not None

    def told_move(self, event: Event) -> Told | None:
        """Call this at the end of the step, when the event tells of the cards that have come to light."""
        _, info, args = event.facts[:3]
        if info.secret:
            return None
        marks = []
        for value, of in zip(args, info.types, strict=True):
            if not of.holds_cards:
                marks.append(value)
            else:
                marks.append(tuple(self._mark(event, *leaf) for leaf in leaves(value, of) if leaf[1].form == "card"))
        return Told(info, tuple(marks))

    def _mark(self, event: Event, card: int, of: Any) -> tuple[int, int]:
        handle, kinds = event.handles[card][self.seat], self._masks.of_kinds(of.kinds)
        if handle < 0:
            self.step.facts.append(Shown(-handle, kinds))
        return abs(handle), self._masks.printed[event.prints[card] if event.prints else card] if handle > 0 else kinds


class Experience:
    """One seat's steps up to a position, and what it knows of the table there. It can follow the game further."""

    def __init__(self, position: Position, seat: int) -> None:
        self.engine = engine = position.engine
        self.seat = seat
        self.masks = Masks(engine.layout)
        self.looker = Looker(engine, seat)
        self.steps: list[Step] = []
        self._events: list[list[Event]] = []
        self._observer = _Observer(position, seat, self.masks)
        # Each seat's step whose move has not taken effect yet.
        self._waiting: dict[int, Step] = {}
        entries = iter(position.entries())
        for again in position.replay(self._observer):
            self._again = again
            self._end_step()
            if entry := next(entries, None):
                self._begin_step(*entry)
        self._look_at(position)

    def follow(self, position: Position, entries: list[tuple[int | None, Any]]) -> None:
        """Go on to a later position, to which these entries of its trail lead."""
        for entry in entries:
            self._begin_step(*entry)
            self._again.redo(*entry)
            self._end_step()
        self._look_at(position)

    @property
    def clock(self) -> int:
        return len(self._observer.cards)

    def told(self, number: int) -> list[Data]:
        return [told for event in self._events[number] if (told := event.seen_by(self.seat))]

    def clues(self, number: int) -> list[Clue]:
        """What the seat was told of in a step: what was said, what changed, and the cards that moved."""
        told = self.told(number)
        said = [event for event in told if event["type"] not in ("move", "put")]
        changes = self.looker.changes(self.steps[number - 1].sight if number else None, self.steps[number].sight)
        return [*clues_in(said), *changes, *clues_in([event["card"] for event in told if event["type"] == "put"])]

    def _begin_step(self, seat: int | None, move: Any) -> None:
        step = self._observer.step = Step(self.clock, seat)
        if seat is None:
            step.own = move
            self._waiting.clear()
        elif seat == self.seat:
            step.own, step.own_info = by_place(self._again, seat, move), self.engine.layout.declared(move)
        else:
            self._waiting[seat] = step

    def _end_step(self) -> None:
        observer, step = self._observer, self._observer.step
        observer.catch_up(self._again.table)
        ends = [*(clock for _, clock in observer.moves[1:]), self.clock]
        for (event, start), end in zip(observer.moves, ends, strict=False):
            if made := self._waiting.pop(event.facts[0], None):
                made.move, made.effect, made.span = observer.told_move(event), len(self.steps), range(start, end)
        observer.moves = []
        self._events.append(observer.events)
        step.told, step.sight = observer.take_told(), self.looker.look(self._again)
        self.steps.append(step)

    def _look_at(self, position: Position) -> None:
        self.view = self.engine.views.view(position.table, self.seat)
        self.contents = contents(position, self.seat, self.masks)
        self.assumed = self._assumed(position)

    def _assumed(self, position: Position) -> dict[Pile, int]:
        """What the rules' assumptions allow in each pile that has a card which the seat cannot name."""
        table, layout = position.table, self.engine.layout
        column = table[KNOWN][self.seat]
        tests = [assume for assume, per_card in self.engine.assumptions if per_card]
        found = {}
        for zone, cards in enumerate(table[ZONES] if tests else ()):
            if any(column[card] <= 0 for card in cards):
                table[TICKS] = 0
                fitting = [
                    all(test(table, design.first, zone) != (False,) for test in tests) for design in self.masks.designs
                ]
                found[pile_of(layout, column, zone)] = self.masks.narrowed(fitting)
        return found


def by_place(position: Position, seat: int, move: RawMove) -> tuple[int, tuple[int, ...]]:
    """The place of a move among the legal ones, and the places of its picks among the candidates."""
    legal, at = position.legal(seat), position.engine.layout.declared(move).picks_at
    if not at:
        return legal.index(move), ()
    index = [(*head[:at], *head[at + 1 :]) for head in legal].index((*move[:at], *move[at + 1 :]))
    return index, tuple(map(legal[index][at].candidates.index, move[at]))


def contents(position: Position, seat: int, masks: Masks) -> list[Holds]:
    """The cards in the seat's `known` zones that it cannot follow."""
    table = position.table
    zones = [family.base + seat for family in position.engine.layout.families if family.known]
    unplaced = ([card for card in table[ZONES][zone] if not table[KNOWN][seat][card]] for zone in zones)
    return [
        Holds(zone, tuple(sorted(masks.of_card(table, card) for card in cards)))
        for zone, cards in zip(zones, unplaced, strict=True)
    ]
