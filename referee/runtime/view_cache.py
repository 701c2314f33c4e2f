"""Views of one table as it changes. A move touches few cards, so the rest of the last view is used again."""

from collections.abc import Sequence
from itertools import chain, compress, count
from operator import ne
from typing import Any

from referee.data import Data
from referee.runtime.rendering import Viewer
from referee.runtime.slots import HINTS, KNOWN, PLACED, TICKS, WHERE, ZONES, Table
from referee.runtime.views import Packing, Ready, ViewBuilder


class ViewCache:
    """A cache of the parts of one table's views. Its views share those parts, so nobody may change them."""

    def __init__(self, views: ViewBuilder, packing: Packing) -> None:
        self._packing = packing
        self._views = views
        self._layout = layout = views.layout
        self._code = views.program.code
        shown = [one for one in layout.variables if one.owner == "card" and not one.private]
        self._slots = [WHERE, *(one.slot for one in (*shown, layout.prints, layout.owners, layout.faces) if one)]
        self._displays = [one for one in layout.displays if one.owner == "card"]
        # A value that holds another card changes with that card's handle, which is not worth keeping track of.
        types = [one.type for one in shown] + [one.type for one in self._displays]
        self._reusable = not any(of.holds_cards for of in types)
        self._in_play = [zone for zone, family in enumerate(layout.zones) if family.in_play] if layout.abilities else []
        self._columns: list[Sequence[Any]] = []
        self._zones: list[tuple[int, ...]] = []
        self._placed: object = None
        self._hints: object = None
        self._displayed: dict[tuple[str, int], Any] = {}
        # The cards that have, or once had, anything under them.
        self._hosts: set[int] = set()
        self._kept: dict[Viewer, Ready] = {}

    def catch_up(self, table: Table) -> None:
        """Forget the data of whatever has changed. Call this after the table changes, before any `view`."""
        if not self._reusable:
            self._kept, self._hosts = {}, self._views.hosts(table)
            return
        columns = [*table[KNOWN], *(table[slot] for slot in self._slots)]
        if table[PLACED] is not self._placed or table[HINTS] is not self._hints:
            self._kept.clear()
        if not self._columns:
            self._columns, self._zones = [[] for _ in columns], [()] * len(table[ZONES])
        cards = self._displayed_anew(table)
        for index, column in enumerate(columns):
            if column != self._columns[index]:
                cards.update(compress(range(len(self._layout.cards)), map(ne, column, self._columns[index])))
                self._columns[index] = column[:]
        zones = set(compress(count(), map(ne, table[ZONES], self._zones))) if table[ZONES] != self._zones else set()
        if zones:
            self._zones = table[ZONES].copy()
        self._placed, self._hints = table[PLACED], table[HINTS]
        where, hosts = table[WHERE], self._layout.zone_hosts
        for zone in zones:
            # A card's data holds all that lies under it.
            if (host := hosts[zone]) is not None:
                cards.add(host)
                self._hosts.add(host)
        for card in list(cards):
            while (host := hosts[where[card]]) is not None:
                cards.add(card := host)
            zones.add(where[card])
        for _, kept_zones, kept_cards in self._kept.values():
            for zone in zones:
                kept_zones.pop(zone, None)
            for card in cards:
                kept_cards.pop(card, None)

    def _displayed_anew(self, table: Table) -> set[int]:
        """Displayed values and abilities may depend on anything, so all are worked out. Gives the cards that differ."""
        table[TICKS] = 0
        now, layout = {}, self._layout
        for display in self._displays:
            family, work_out = display.zone, self._code[display.function]
            for cards in table[ZONES][family.base : family.base + family.size] if family else table[ZONES]:
                for card in cards:
                    if layout.cards[layout.print_of(table, card)].kind in display.kinds:
                        now[display.name, card] = work_out(table, card)
        if layout.abilities:
            work_out = self._code[layout.abilities.function]
            for card in chain.from_iterable(map(table[ZONES].__getitem__, self._in_play)):
                now["", card] = work_out(table, card)
        before, self._displayed = self._displayed, now
        return set() if now == before else {card for (_, card), _ in now.items() ^ before.items()}

    def view(self, table: Table, viewer: Viewer) -> Data:
        """What `ViewBuilder.view` gives, with its zones packed."""
        if viewer not in self._kept:
            self._kept[viewer] = Ready(self._packing, {}, {})
        return self._views.view_from(table, viewer, self._hosts, self._kept[viewer])
