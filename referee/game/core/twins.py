"""Makes the twin of a position: one that differs only in what a seat may not know.

Unlike `resample`, this does not look for a deal that gives the seat the same view and moves. Whether it does is the
question that the secrecy test asks.
"""

from collections.abc import Collection
from functools import cached_property
from random import Random
from typing import Any, Self

from referee.errors import ResampleError
from referee.game.core.position import Position
from referee.game.core.relabel import Relabelling, relabel
from referee.game.core.spots import allowed_cards, assumptions_hold, deal_to_spots, pick_secrets, unknown_spots
from referee.runtime.layout import RawMove
from referee.runtime.program import FAULTS
from referee.runtime.slots import TICKS, ZONES
from referee.runtime.types import MOVE


class Twin:
    """A `position` like another, in which `new[card]` stands in for each card of that one."""

    def __init__(self, position: Position, new: dict[int, int]) -> None:
        self.position = position
        self.new = new
        self._layout = position.engine.layout

    @classmethod
    def with_other_cards(cls, original: Position, seat: int, rng: Random, kept: Collection[int] = ()) -> Self | None:
        """The cards that the seat cannot name change places, except those that are `kept`."""
        layout = original.engine.layout
        # A seat knows which cards its own `known` piles hold.
        own = {family.base + seat for family in layout.families if family.known}
        spots = [spot for spot in unknown_spots(original, seat) if spot.card not in kept and spot.zone not in own]
        pool = sorted(spot.card for spot in spots)
        dealt = deal_to_spots(allowed_cards(original, spots, pool), pool, rng) if len(pool) > 1 else None
        if dealt is None:
            return None
        twin = cls(original.clone(), dict(enumerate(range(len(layout.cards)))))
        twin.new.update((spot.card, card) for spot, card in zip(spots, dealt, strict=True))
        relabel(twin.position, twin.new)
        _tidy(twin)
        return twin if twin.changed and _settled(twin.position) else None

    @classmethod
    def with_other_secrets(cls, original: Position, seat: int, rng: Random) -> Self | None:
        """The secret variables of the table and of the other seats are picked anew."""
        layout = original.engine.layout
        twin = cls(original.clone(), dict(enumerate(range(len(layout.cards)))))
        try:
            pick_secrets(twin.position, seat, rng)
        except ResampleError:
            return None
        slots = [variable.slot for variable in layout.variables if variable.secret]
        differs = any(twin.position.table[slot] != original.table[slot] for slot in slots)
        return twin if differs and _settled(twin.position) else None

    def move(self, move: RawMove) -> RawMove:
        """The move that names the cards in the same places."""
        swapped: RawMove = self._relabelling.value(move, MOVE)
        return swapped

    def outcome(self, outcome: Any) -> Any:
        """The chance outcome that names the card in the same place."""
        layout = self._layout
        return layout.card_ids[self.new[layout.card_numbers[outcome]]] if outcome in layout.card_numbers else outcome

    @cached_property
    def changed(self) -> list[int]:
        """The cards that stand in for one of another name."""
        designs = self._layout.cards
        return [card for old, card in self.new.items() if designs[old] is not designs[card]]

    @cached_property
    def _relabelling(self) -> Relabelling:
        return Relabelling(self._layout, self.new)


def _tidy(twin: Twin) -> None:
    """Untouched variables follow the card, not the place, and a shuffled zone is kept sorted."""
    table, program = twin.position.table, twin.position.engine.program
    for variable in program.layout.variables:
        if variable.owner == "card":
            column, initial = table[variable.slot], program.initial[variable.slot]
            for old, card in twin.new.items():
                if column[card] == initial[old]:
                    column[card] = initial[card]
    for zone, cards in enumerate(table[ZONES]):
        if cards and program.layout.zones[zone].visibility == "shuffled":
            program.zones.sort_unplaced(table, zone)


def _settled(position: Position) -> bool:
    """List the legal moves again, and say whether the rules' assumptions allow this table."""
    position.table[TICKS] = 0
    try:
        position.relist()
    except FAULTS:
        return False
    return assumptions_hold(position)
