"""The table as one viewer knows it, as plain data."""

from collections.abc import Callable
from itertools import compress, filterfalse
from typing import Any, NamedTuple

from referee.data import Data
from referee.runtime.effects import is_seen, shown_effect
from referee.runtime.hints import shown_hints
from referee.runtime.layout import Display, Family, Variable
from referee.runtime.program import Program
from referee.runtime.rendering import ALL_SEEING, Renderer, Viewer, all_seeing
from referee.runtime.slots import HINTS, KNOWN, PLACED, TICKS, WHERE, ZONES, Table
from referee.runtime.types import Type

# A name, where its value is (a slot, or code that works it out), its type unless it is shown as it is, and
# whether only its owner sees it.
_Shown = tuple[str, int | Callable[..., Any], Type | None, bool]


class Packing(NamedTuple):
    """The form in which a view holds its zones. `zone` is given one whose cards have been through `card`."""

    card: Callable[[Data], Any]
    zone: Callable[[Data], Any]


AS_DATA = Packing(lambda card: card, lambda zone: zone)


class Ready(NamedTuple):
    """The packed zones and cards that one viewer's next view can use again."""

    packing: Packing
    zones: dict[int, Any]
    cards: dict[int, Any]


class ViewBuilder:
    """Builds views of one game's tables."""

    def __init__(self, program: Program) -> None:
        self.program = program
        self.layout = layout = program.layout
        self._knowledge = program.zones.knowledge
        self._sources: list[Variable | Display] = [*(v for v in layout.variables if not v.private), *layout.displays]
        self._table_values = self._shown("table", "", None)
        self._seat_values = self._shown("seat", "", None)
        self._card_plans: dict[tuple[str, Family], tuple[list[_Shown], list[Family]]] = {}
        zones = enumerate(layout.zones)
        self._top_zones = [zone for zone, family in zones if family.owner != "card" and not family.outside]
        self._effects = {
            name: one.slot for name, one in (("effects", layout.lasting), ("pending", layout.pending)) if one
        }
        self._borne = [one for one in layout.variables if one.bearers is not None]
        self._hosted = [family for family in layout.families if family.owner == "card"]
        self._names = [design.name for design in layout.cards]
        # Where no card has a value to show, most cards are a handle and a name, and `_zone` takes a short cut.
        self._bare = {
            family
            for family in layout.families
            if family.visibility != "shuffled"
            and not (layout.changes_cards or layout.abilities)
            and not any(one.owner == "card" and one.zone in (None, family) for one in self._sources)
        }

    def _shown(self, owner: str, kind: str, family: Family | None) -> list[_Shown]:
        return [
            (one.name, one.slot, _to_render(one.type), one.secret)
            if isinstance(one, Variable)
            else (one.name, self.program.code[one.function], _to_render(one.type), False)
            for one in self._sources
            if one.owner == owner and (owner != "card" or (kind in one.kinds and one.zone in (None, family)))
        ]

    def view(self, table: Table, viewer: Viewer) -> Data:
        """The `values`, `seats` and `zones` of a view."""
        return self.view_from(table, viewer, self.hosts(table), None)

    def hosts(self, table: Table) -> set[int]:
        """The cards that have anything in a zone of their own."""
        zones, cards = table[ZONES], range(len(self._names))
        return {card for one in self._hosted for card in compress(cards, zones[one.base : one.base + one.size])}

    def view_from(self, table: Table, viewer: Viewer, hosts: set[int], ready: Ready | None) -> Data:
        """`hosts` may have more cards than the method gives. `ready` is given the parts that it lacks."""
        table[TICKS] = 0
        renderer = self.renderer(table, viewer)
        zones = ready.zones if ready else {}
        for zone in filterfalse(zones.__contains__, self._top_zones):
            data = self._zone(table, renderer, viewer, zone, hosts, ready)
            zones[zone] = ready.packing.zone(data) if ready else data
        view = {
            "values": self._values(table, renderer, self._table_values, None, viewer == ALL_SEEING),
            "seats": [
                {"values": self._values(table, renderer, self._seat_values, seat, viewer in (seat, ALL_SEEING))}
                for seat in range(self.layout.seats)
            ],
            "zones": [*map(zones.__getitem__, self._top_zones)],
        }
        for name, slot in self._effects.items():
            view[name] = [shown_effect(renderer, effect) for effect in table[slot] if is_seen(renderer, effect)]
        return view

    def renderer(self, table: Table, viewer: Viewer) -> Renderer:
        prints = table[self.layout.prints.slot] if self.layout.prints else None
        if viewer == ALL_SEEING:
            return Renderer(self.layout, all_seeing, prints)
        return Renderer(self.layout, table[KNOWN][-1 if viewer is None else viewer].__getitem__, prints)

    def _values(self, table: Table, renderer: Renderer, shown: list[_Shown], owner: int | None, insider: bool) -> Data:
        values = {}
        for name, source, of, secret in shown:
            if secret and not insider:
                continue
            if isinstance(source, int):
                value = table[source] if owner is None else table[source][owner]
            else:
                found = source(table) if owner is None else source(table, owner)
                value = None if found is None else found[0]
            values[name] = value if of is None or value is None else renderer.data(value, of)
        return values

    def _zone(
        self, table: Table, renderer: Renderer, viewer: Viewer, zone: int, hosts: set[int], ready: Ready | None
    ) -> Data:
        family, cards = self.layout.zones[zone], table[ZONES][zone]
        data: Data = {"zone": family.name}
        if family.owner == "seat":
            data["seat"] = zone - family.base
        data["count"] = len(cards)
        if not cards:
            data["cards"] = []
            return data
        public = family.visibility == "public"
        if not public and viewer != ALL_SEEING:
            column = self.layout.seats if viewer is None else viewer
            if not self._knowledge.audience(table, zone)[0] >> column & 1:
                cards = sorted(filter(renderer.handle, cards), key=lambda card: abs(renderer.handle(card)))
        lacking = cards
        if ready and not (family.visibility == "shuffled" and table[PLACED]):
            lacking = [*filterfalse(ready.cards.__contains__, cards)]
        if family in self._bare and not table[HINTS] and viewer != ALL_SEEING and hosts.isdisjoint(lacking):
            names, known = self._names, table[KNOWN][-1 if viewer is None else viewer]
            face_up = table[KNOWN][-1] if public else known
            made = [
                {"handle": known[card], "name": names[card]}
                if known[card] > 0 and face_up[card] > 0
                else self._card(table, renderer, viewer, card, family, hosts)
                for card in lacking
            ]
        else:
            made = [self._card(table, renderer, viewer, card, family, hosts) for card in lacking]
        if ready:
            ready.cards.update(zip(lacking, map(ready.packing.card, made), strict=True))
            made = [*map(ready.cards.__getitem__, cards)]
        data["cards"] = made
        return data

    def _card(
        self, table: Table, renderer: Renderer, viewer: Viewer, card: int, family: Family, hosts: set[int]
    ) -> Data:
        handle, design = renderer.handle(card), renderer.design(card)
        data: Data = {"handle": handle, "name": design.name} if handle > 0 else {"handle": -handle}
        if viewer == ALL_SEEING:
            data["id"] = self.layout.card_ids[card]
        elif table[KNOWN][-1][card] <= 0 and (
            hints := table[HINTS].get((self.layout.seats if viewer is None else viewer, abs(handle)))
        ):
            data["hints"] = shown_hints(renderer, hints)
        if family.visibility == "public":
            if table[self.layout.faces.slot][card] if self.layout.faces else table[KNOWN][-1][card] < 0:
                data["face_down"] = True
        elif family.visibility == "shuffled" and (position := self._knowledge.position(table, card)) is not None:
            data["position"] = position
        plan = self._card_plans.get((design.kind, family))
        if plan is None:
            hosted = [other for other in self.layout.families if design.kind in other.hosts]
            hosted = self._hosted if self.layout.prints else hosted
            plan = self._card_plans[design.kind, family] = self._shown("card", design.kind, family), hosted
        shown, hosted = plan
        if shown and handle > 0:
            insider = viewer is not None and viewer in (ALL_SEEING, self._knowledge.seat_of(table, table[WHERE][card]))
            if values := self._values(table, renderer, shown, card, insider):
                data["values"] = values
        unusual = handle > 0 and (self._borne or self.layout.owners or self.layout.abilities)
        if unusual and (values := self.unusual(table, renderer, card, data.pop("values", {}))):
            data["values"] = values
        # An empty zone is left out, as having one would tell a face-down card's kind.
        if card in hosts and (filled := [other.base + card for other in hosted if table[ZONES][other.base + card]]):
            data["zones"] = [self._zone(table, renderer, viewer, zone, hosts, None) for zone in filled]
        return data

    def unusual(self, table: Table, renderer: Renderer, card: int, values: Data) -> Data:
        """Some values are shown only where they tell something: a borrowed card's owner, and changed abilities."""
        layout, zone, shown = self.layout, table[WHERE][card], self.layout.print_of(table, card)
        for one in self._borne:
            unused = table[one.slot][card] == self.program.initial[one.slot][shown]
            if unused and layout.cards[shown] not in (one.bearers or ()):
                values.pop(one.name, None)
        owner = table[layout.owners.slot][card] if layout.owners else None
        if owner is not None and self._knowledge.seat_of(table, zone) not in (None, owner):
            values.setdefault("owner", {"seat": owner})
        if layout.abilities and layout.zones[zone].in_play:
            found = self.program.code[layout.abilities.function](table, card)
            if found is not None and set(found[0]) != set(layout.printed_abilities[shown]):
                values.setdefault("abilities", renderer.data(dict.fromkeys(found[0]), layout.abilities.type))
        return values


def _to_render(of: Type) -> Type | None:
    return None if of.plain.form in ("int", "bool", "text") else of.plain
