"""The values that one seat sees, in a form that is quick to make and to compare."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

from referee.game.core.engine import Engine
from referee.game.core.position import Position
from referee.runtime.choices import Choice
from referee.runtime.effects import is_seen, shown_effect
from referee.runtime.layout import Design, Display, Family, RawMove, Variable
from referee.runtime.rendering import logged
from referee.runtime.slots import ACTIVE, KNOWN, TICKS, WHERE, ZONES, Table
from referee.runtime.types import leaves

# Something that a seat was told of: a number, a seat, a text, a member or a name as a log has it, or a card's handle.
Clue = int | str | tuple[int]


class _Fields:
    """The values that views show of one owner. The `plain` ones stand in the table as the seat sees them."""

    def __init__(self, shown: list[Variable | Display], reader: Callable[[Any], Callable[[Table, Any], Any]]) -> None:
        plain = [one for one in shown if isinstance(one, Variable) and not (one.secret or one.type.holds_cards)]
        self.shown = [*plain, *(one for one in shown if one not in plain)]
        self.slots = [one.slot for one in plain]
        self.readers = [*map(reader, self.shown[len(plain) :])]

    def read(self, table: Table, owner: int | None) -> tuple["_Fields", list[Any]]:
        values = []
        for slot in self.slots:
            values.append(table[slot] if owner is None else table[slot][owner])
        for read in self.readers:
            values.append(read(table, owner))
        return self, values


class Sight(NamedTuple):
    """`question` has who is asked what, and the seat's own legal moves.

    `values` are by their owner: None for the table, a seat, or a card's handle as a clue.
    """

    question: tuple[Any, ...]
    values: dict[Clue | None, tuple[_Fields, list[Any]]]
    # Effects, and the owners and abilities of cards.
    others: list[Any]


class Looker:
    """The maker of one seat's Sights."""

    def __init__(self, engine: Engine, seat: int) -> None:
        self._engine, self._seat = engine, seat
        self._layout = layout = engine.layout
        shown: list[Variable | Display] = [*(one for one in layout.variables if not one.private), *layout.displays]
        table, seats = (_Fields([one for one in shown if one.owner == of], self._reader) for of in ("table", "seat"))
        owners = [(None, table), *((number, seats) for number in range(layout.seats))]
        self._owners = [(owner, fields) for owner, fields in owners if fields.shown]
        self._of_cards = [one for one in shown if one.owner == "card"]
        self._effects = [one.slot for one in (layout.lasting, layout.pending) if one]
        # Where a card may show its owner or its abilities.
        self._unusual = [
            one
            for one in layout.families
            if (layout.owners and one.owner != "table") or (layout.abilities and one.in_play)
        ]
        self._card_fields: dict[Family, dict[Design, _Fields]] = {
            one: {} for one in layout.families if any(its.zone in (None, one) for its in self._of_cards)
        }
        # By move: each argument that holds cards, with its place and its type.
        self._card_args = [[(at, of) for at, of in enumerate(move.types, 1) if of.holds_cards] for move in layout.moves]

    def look(self, position: Position) -> Sight:
        table, seat, layout = position.table, self._seat, self._layout
        table[TICKS] = 0
        options = self._offered(table, position.legal(seat)) if seat in position.to_act else None
        asked = position.result[:3] if position.result else (position.to_act, position.decision_number, options)
        values: dict[Any, Any] = {}
        for owner, fields in self._owners:
            values[owner] = fields.read(table, owner)
        column, prints = table[KNOWN][seat], table[layout.prints.slot] if layout.prints else None
        for family, of_design in self._card_fields.items():
            for cards in self._piles(table, family):
                for card in cards:
                    if column[card] > 0:
                        design = layout.cards[prints[card] if prints else card]
                        fields = of_design.get(design) or self._fields(design, family)
                        values[column[card],] = fields.read(table, card)
        return Sight((table[ACTIVE], asked), values, self._others(table) if self._effects or self._unusual else [])

    def _piles(self, table: Table, family: Family) -> Iterator[Sequence[int]]:
        """The cards of each of a family's zones that is in the seat's view and not empty."""
        piles = filter(None, table[ZONES][family.base : family.base + family.size])
        if family.owner != "card" and not family.outside:
            return piles
        return (cards for cards in piles if self._is_in_view(table, table[WHERE][cards[0]]))

    def _is_in_view(self, table: Table, zone: int) -> bool:
        while (host := self._layout.zone_hosts[zone]) is not None:
            if not table[KNOWN][self._seat][host]:
                return False
            zone = table[WHERE][host]
        return not self._layout.zones[zone].outside

    def _offered(self, table: Table, legal: Sequence[RawMove]) -> list[list[Any]]:
        """The seat's legal moves, with its handles for cards."""
        column, moves = table[KNOWN][self._seat], [*map(list, legal)]
        for move in moves:
            for at, of in self._card_args[move[0]]:
                if of.form == "card":
                    move[at] = column[move[at]]
                else:
                    data, value = self._engine.views.renderer(table, self._seat).data, move[at]
                    move[at] = (data(value.candidates, of), value[1:]) if type(value) is Choice else data(value, of)
        return moves

    def _others(self, table: Table) -> list[Any]:
        views, column = self._engine.views, table[KNOWN][self._seat]
        renderer = views.renderer(table, self._seat)
        piles = (cards for one in self._unusual for cards in self._piles(table, one))
        known = sorted((column[card], card) for cards in piles for card in cards if column[card] > 0)
        return [
            *([shown_effect(renderer, one) for one in table[at] if is_seen(renderer, one)] for at in self._effects),
            *((handle, values) for handle, card in known if (values := views.unusual(table, renderer, card, {}))),
        ]

    def _fields(self, design: Design, family: Family) -> _Fields:
        shown = [one for one in self._of_cards if design.kind in one.kinds and one.zone in (None, family)]
        return self._card_fields[family].setdefault(design, _Fields(shown, self._reader))

    def _reader(self, shown: Variable | Display) -> Callable[[Table, Any], Any]:
        engine, seat, by_handle = self._engine, self._seat, shown.type.holds_cards
        code = engine.program.code[shown.function] if isinstance(shown, Display) else None

        def is_own(table: Table, owner: int | None) -> bool:
            knowledge = engine.program.zones.knowledge
            return seat == (knowledge.seat_of(table, table[WHERE][owner]) if shown.owner == "card" else owner)

        def read(table: Table, owner: int | None) -> Any:
            if code:
                found = code(table) if owner is None else code(table, owner)
                value = found[0] if found else None
            elif isinstance(shown, Variable) and (not shown.secret or is_own(table, owner)):
                value = table[shown.slot] if owner is None else table[shown.slot][owner]
            else:
                return None
            return (
                engine.views.renderer(table, seat).data(value, shown.type) if by_handle and value is not None else value
            )

        return read

    def changes(self, before: Sight | None, after: Sight) -> Iterator[Clue]:
        """The values that have changed, with their owners."""
        for owner, (fields, values) in after.values.items():
            its, old = before.values.get(owner, (None, [])) if before else (None, [])
            changed = [at for at, value in enumerate(values) if its is not fields or old[at] != value]
            if changed and owner is not None:
                yield owner
            for at in changed:
                if (shown := fields.shown[at]).type.holds_cards:
                    yield from clues_in(values[at])
                else:
                    yield from (logged(self._layout, *leaf) for leaf in leaves(values[at], shown.type))
        yield from clues_in(after.others)
        yield after.question[0]


def clues_in(data: Any) -> Iterator[Clue]:
    """All that is in an event or a value, as it is told."""
    if isinstance(data, dict):
        for key, part in data.items():
            if key == "handle":
                yield (part,)
            elif key not in ("type", "text", "detail", "zone", "host"):
                yield from clues_in(part)
    elif isinstance(data, list | tuple):
        for part in data:
            yield from clues_in(part)
    elif data is not None:
        yield data
