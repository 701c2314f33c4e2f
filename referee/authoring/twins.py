"""Makes the twin of a state: one that differs only in what a viewer may not know.

Unlike `resample`, this does not look for a deal that gives the viewer the same view and moves. Whether it does is
the question that the secrecy test asks.
"""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property
from random import Random
from typing import Any

from referee.errors import ResampleError
from referee.game import State, resample
from referee.game.relabel import _Swap, relabel
from referee.runtime.program import FAULTS, RawMove
from referee.runtime.slots import KNOWN, PLACED, TICKS, ZONES
from referee.runtime.types import MOVE


@dataclass
class Twin:
    """`new` says which card stands in for each of the original's."""

    state: State
    new: dict[int, int]

    def move(self, move: RawMove) -> RawMove:
        """The move that names the cards in the same places."""
        swapped: RawMove = self._swap.value(move, MOVE)
        return swapped

    @cached_property
    def _swap(self) -> _Swap:
        return _Swap(self.state._engine.layout, self.new)

    def outcome(self, outcome: Any) -> Any:
        layout = self.state._engine.layout
        return layout.card_ids[self.new[layout.card_numbers[outcome]]] if outcome in layout.card_numbers else outcome

    @cached_property
    def changed(self) -> list[int]:
        designs = self.state._engine.layout.cards
        return [card for old, card in self.new.items() if designs[old] is not designs[card]]


def with_other_cards(state: State, viewer: int, rng: Random, kept: Collection[int] = ()) -> Twin | None:
    """The cards that the viewer cannot name change places, except those that are `kept`."""
    # A seat knows which cards its own `known` piles hold.
    own = {family.base + viewer for family in state._engine.layout.families if family.known}
    spots = [spot for spot in resample._spots(state, viewer) if spot.card not in kept and spot.zone not in own]
    pool = sorted(spot.card for spot in spots)
    dealt = resample._deal(resample._allowed(state, spots, pool), pool, rng) if len(pool) > 1 else None
    if dealt is None:
        return None
    new = dict(enumerate(range(len(state._engine.layout.cards))))
    new.update((spot.card, card) for spot, card in zip(spots, dealt, strict=True))
    twin = Twin(state.clone(), new)
    relabel(twin.state, new)
    _tidy(twin)
    return twin if twin.changed and _settled(twin.state) else None


def with_other_secrets(state: State, viewer: int, rng: Random) -> Twin | None:
    """The secret variables of the table and of the other seats are picked anew."""
    twin = Twin(state.clone(), dict(enumerate(range(len(state._engine.layout.cards)))))
    try:
        resample._pick_secrets(twin.state, viewer, rng)
    except ResampleError:
        return None
    slots = [variable.slot for variable in state._engine.layout.variables if variable.secret]
    differs = any(twin.state._table[slot] != state._table[slot] for slot in slots)
    return twin if differs and _settled(twin.state) else None


def known_cards(state: State, viewer: int) -> set[int]:
    return {card for card, handle in enumerate(state._table[KNOWN][viewer][:-1]) if handle > 0}


def _tidy(twin: Twin) -> None:
    """Untouched variables follow the card, not the place, and a shuffled zone is kept sorted."""
    table, program = twin.state._table, twin.state._engine.program
    for variable in program.layout.variables:
        if variable.owner == "card":
            column, initial = table[variable.slot], program.initial[variable.slot]
            for old, card in twin.new.items():
                if column[card] == initial[old]:
                    column[card] = initial[card]
    for zone, cards in enumerate(table[ZONES]):
        if cards and program.layout.zones[zone].visibility == "shuffled":
            top, bottom = table[PLACED].get(zone, (0, 0))
            end = len(cards) - bottom
            table[ZONES][zone] = (*cards[:top], *sorted(cards[top:end]), *cards[end:])


def _settled(state: State) -> bool:
    """List the legal moves again, and say whether the rules' assumptions allow this table."""
    engine, table = state._engine, state._table
    table[TICKS] = 0
    try:
        state._pause = state._pause and engine.relisted(table, state._pause)
    except FAULTS:
        return False
    return all(assume(table) != (False,) for assume, per_card in engine.assumptions if not per_card)
