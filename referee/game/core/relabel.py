"""Swaps the identities of cards throughout a position: in its zones, its variables and its paused rules."""

from typing import Any

from referee.game.core.position import Picking, Position
from referee.runtime.choices import Choice
from referee.runtime.effects import Effect
from referee.runtime.layout import Layout
from referee.runtime.program import Frame
from referee.runtime.slots import KNOWN, ORIGINS, WHERE, ZONES
from referee.runtime.types import MOVE, Type, inside, list_of

_HOLDS_CARDS = frozenset({"card", "zone", "move", "effect"})


class Relabelling:
    """Maps values to those in which each card is replaced by `new[card]`."""

    def __init__(self, layout: Layout, new: dict[int, int]) -> None:
        self.layout = layout
        self.new = new
        self.old = sorted(new, key=new.__getitem__)

    def zone(self, zone: int) -> int:
        host = self.layout.zone_hosts[zone]
        return zone if host is None else zone - host + self.new[host]

    def column(self, column: list[Any]) -> list[Any]:
        return [*map(column.__getitem__, self.old)]

    def value(self, value: Any, of: Type) -> Any:
        of = of.plain
        if value is None or of.forms.isdisjoint(_HOLDS_CARDS):
            return value
        if isinstance(value, Choice):
            return value._replace(candidates=self.value(value.candidates, of))
        if of.depth:
            return tuple(self.value(*one) for one in inside(value, of))
        if of.form == "effect":
            return self._effect(value)
        if of.form == "move":
            params = self.layout.declared(value).params
            return (value[0], *(self.value(arg, kind) for arg, (_, kind) in zip(value[1:], params, strict=True)))
        return self.new[value] if of.form == "card" else self.zone(value)

    def _effect(self, effect: Effect) -> Effect:
        info = self.layout.effects[effect.line]
        card, source = (None if one is None else self.new[one] for one in (effect.card, effect.source))
        told = effect.told and tuple(map(self.value, effect.told, info.text.types))
        values = tuple(map(self.value, effect.values, info.types))
        return effect._replace(card=card, source=source, told=told, values=values)


def relabel(position: Position, new: dict[int, int]) -> None:
    """Put `new[card]` in the place of every card. The legal moves must be listed again afterwards."""
    position.track()
    program, table = position.engine.program, position.table
    layout = program.layout
    swap = Relabelling(layout, new)
    zones: list[tuple[int, ...]] = [()] * len(table[ZONES])
    for zone, cards in enumerate(table[ZONES]):
        if cards:
            zone = swap.zone(zone)
            zones[zone] = cards = tuple(map(new.__getitem__, cards))
            for card in cards:
                table[WHERE][card] = zone
    table[ZONES] = zones
    table[KNOWN] = [[*swap.column(column), column[-1]] for column in table[KNOWN]]
    by_slot = {variable.slot: variable for variable in layout.variables}
    for slot, variable in by_slot.items():
        if variable.owner == "table":
            table[slot] = swap.value(table[slot], variable.type)
            continue
        column = swap.column(table[slot]) if variable.owner == "card" else table[slot]
        if variable in (layout.prints, layout.true_prints):
            # A card that bears its own print goes on doing so.
            column = [
                card if shown == old else shown for card, (old, shown) in enumerate(zip(swap.old, column, strict=True))
            ]
        of = variable.type.plain
        table[slot] = [swap.value(value, of) for value in column] if of.forms & _HOLDS_CARDS else column
    origins = {}
    for (slot, owner), origin in table[ORIGINS].items():
        of = by_slot[slot].type.plain
        origins[slot, new[owner] if by_slot[slot].owner == "card" else owner] = swap.value(
            origin, of if isinstance(origin, Choice) else list_of(of)
        )
    table[ORIGINS] = origins
    position.origin = None
    if position.to_act:
        context = zip(position.context, position.decision.context, strict=True)
        position.frame = _frames(swap, position)
        position.context = tuple(swap.value(*one) for one in context)
    if position.sealed:
        position.sealed = {seat: swap.value(move, MOVE) for seat, move in position.sealed.items()}
    if position.picking:
        position.picking = {
            seat: Picking(
                swap.value(head, MOVE),
                swap.value(picks, layout.declared(head).picks),
            )
            for seat, (head, picks) in position.picking.items()
        }


def _frames(swap: Relabelling, position: Position) -> Frame:
    stack = []
    frame: Any = position.frame
    while frame is not None:
        number, frame, *saved = frame
        stack.append((number, saved))
    for number, saved in reversed(stack):
        types = position.engine.program.frames[number]
        frame = (number, frame, *(swap.value(value, of) for value, of in zip(saved, types, strict=True)))
    return tuple(frame)
