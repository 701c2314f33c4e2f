"""Effects that last, and effects that wait to be resolved. Each is a plain record, in a list that the table holds."""

from collections.abc import Sequence
from typing import Any, Final, NamedTuple

from referee import limits
from referee.data import Data
from referee.runtime.budget import fault
from referee.runtime.layout import Layout, Variable
from referee.runtime.rendering import Renderer
from referee.runtime.slots import WATCH, WHERE, Table, recheck_wins

_NOT_NUMBERED: Final = 0


class Effect(NamedTuple):
    """`line` numbers the line of the rules that made it, and `serial` tells it from others that are alike.

    It is on a `card`, on a `seat` or on neither. `name` is its source's, if that lay in plain sight. `told` fills its
    text, and `values` are the local names that it keeps.
    """

    line: int
    serial: int
    card: int | None
    seat: int | None
    source: int | None
    name: int | None
    told: tuple[Any, ...] | None
    values: tuple[Any, ...]


class Effects:
    """The operations on one game's lists of effects."""

    def __init__(self, layout: Layout) -> None:
        self._layout = layout
        self._lists = [variable.slot for variable in (layout.lasting, layout.pending) if variable]

    def new_effect(
        self, table: Table, line: int, card: int | None, seat: int | None, source: int | None, *rest: Any
    ) -> Effect:
        name = None if source is None or not self._in_sight(table, source) else self._layout.design(table, source).first
        return Effect(line, _NOT_NUMBERED, card, seat, source, name, *rest)

    def _in_sight(self, table: Table, card: int) -> bool:
        layout, zone = self._layout, table[WHERE][card]
        if layout.zones[zone].visibility != "public" or (layout.faces and table[layout.faces.slot][card]):
            return False
        return (host := layout.zone_hosts[zone]) is None or layout.zones[table[WHERE][host]].visibility == "public"

    def start_effect(self, table: Table, effect: Effect) -> None:
        self._add(table, self._layout.lasting, (effect,))
        if table[WATCH] is not None:
            table[WATCH].affected(table, effect)

    def defer(self, table: Table, effects: Sequence[Effect]) -> None:
        self._add(table, self._layout.pending, effects)

    def duplicate_effect(self, table: Table, effect: Effect) -> Effect:
        assert self._layout.serial
        self.start_effect(table, effect) if self._layout.effects[effect.line].lasts else self.defer(table, (effect,))
        return effect._replace(serial=table[self._layout.serial.slot])

    def _add(self, table: Table, to: Variable | None, effects: Sequence[Effect]) -> None:
        assert to and self._layout.serial
        if len(table[to.slot]) + len(effects) > limits.EFFECTS:
            fault(f"More than {limits.EFFECTS:,} effects {'last' if to is self._layout.lasting else 'wait'} at once.")
        last = table[self._layout.serial.slot]
        table[to.slot] += tuple([effect._replace(serial=last + number) for number, effect in enumerate(effects, 1)])
        table[self._layout.serial.slot] = last + len(effects)
        recheck_wins(table)

    def cancel(self, table: Table, effects: Sequence[Effect]) -> None:
        ended = {effect.serial for effect in effects}
        for slot in self._lists:
            table[slot] = tuple([effect for effect in table[slot] if effect.serial not in ended])
        recheck_wins(table)

    def on_card(self, table: Table, card: int) -> list[Effect]:
        lasting = self._layout.lasting
        return [effect for effect in table[lasting.slot] if effect.card == card] if lasting else []

    def copy_effects(self, table: Table, card: int, copy: int) -> None:
        for effect in self.on_card(table, card):
            pairs = zip(effect.values, self._layout.effects[effect.line].types, strict=True)
            values = tuple(copy if of.plain.form == "card" and value == card else value for value, of in pairs)
            self._add(table, self._layout.lasting, [effect._replace(card=copy, values=values)])


def is_seen(renderer: Renderer, effect: Effect) -> bool:
    """An effect on a card goes with that card, so a viewer that cannot place the card does not see it."""
    return effect.card is None or renderer.handle(effect.card) != 0


def shown_effect(renderer: Renderer, effect: Effect) -> Data:
    info = renderer.layout.effects[effect.line]
    data: Data = {"text": renderer.sentence(info.text, effect.told)}
    if info.until:
        data["until"] = info.until
    if effect.card is not None:
        data["on"] = renderer.card(effect.card)
    elif effect.seat is not None:
        data["on"] = {"seat": effect.seat}
    if effect.source is not None:
        data["source"] = renderer.card(effect.source)
        if effect.name is not None:
            data["source"]["name"] = renderer.layout.cards[effect.name].name
    return data
