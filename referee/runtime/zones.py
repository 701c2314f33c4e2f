"""Moves cards between zones.

A shuffled zone has no order until somebody looks. Its tuple holds the cards placed on top, then the unplaced cards
sorted by number, then those placed at the bottom. Each draw is one chance event over the unplaced cards.
"""

from bisect import bisect, insort
from collections.abc import Sequence
from itertools import chain, compress
from typing import Any, Final, NamedTuple

from referee.runtime.budget import fault
from referee.runtime.chance import below, pick
from referee.runtime.knowledge import Knowledge
from referee.runtime.layout import Family, Layout
from referee.runtime.slots import ACTIVE, CALLBACK, DIRTY, KNOWN, PEEKED, PLACED, WATCH, WHERE, ZONES, Table

# How a card is put down. FROM_TOP says that everybody saw where in a pile it came from.
FACE_DOWN: Final = 1
ON_TOP: Final = 2
AT_BOTTOM: Final = 4
FROM_TOP: Final = 8
# With ON_TOP, this times the number of cards that stay above it.
DEEPER: Final = 16


class _Facts(NamedTuple):
    """What `put` needs to know of a zone. Unpacking one tuple is the quickest way to get it all."""

    # The win conditions that read the zone, as bits of DIRTY.
    dirties: int
    # The slots of the variables that a card loses when it leaves.
    resets: tuple[int, ...]
    shuffled: bool
    # For each card: whether the zone may hold it, and whether it lies face down there. None if all may, and none does.
    holds: tuple[bool, ...] | None
    face_down: tuple[bool, ...] | None
    family: Family


class Zones:
    """The operations that move, deal, shuffle and show one game's cards.

    Moving a card marks the win conditions that must be checked again. `zone_bits` has those that read each zone, by the
    zone's name, and `card_bits` those that read where a card lies. `initial` is the table before play.
    """

    def __init__(self, layout: Layout, zone_bits: dict[str, int], card_bits: dict[int, int], initial: Table) -> None:
        self.layout = layout
        self.knowledge = Knowledge(layout)
        self._initial = initial
        # The slot of each card's print, where cards can change: see changes.py.
        self._prints = 0
        self._name = layout.card_ids.__getitem__
        every_kind = {design.kind for design in layout.designs}
        by_family = {
            family: _Facts(
                zone_bits.get(family.name, 0),
                tuple(variable.slot for variable in layout.variables if variable.zone is family),
                family.visibility == "shuffled",
                None if family.holds.kinds >= every_kind else layout.of_kinds(family.holds.kinds),
                layout.of_kinds(family.face_down) if family.face_down else None,
                family,
            )
            for family in layout.families
        }
        facts = [by_family[family] for family in layout.zones]
        # Python unpacks a plain tuple faster than a named one.
        plain = {family: tuple(one) for family, one in by_family.items()}
        self._facts: tuple[tuple[Any, ...], ...] = tuple(plain[family] for family in layout.zones)
        self._hosts = layout.zone_hosts
        self._shuffled = tuple(one.shuffled for one in facts)
        self._zone_bits = tuple(one.dirties for one in facts)
        self._card_bits = tuple(card_bits.get(card, 0) for card in range(len(layout.cards)))
        # The fast paths of `put` and `deal` apply where nothing happens but that a card leaves one tuple for another.
        every, none = ((answer,) * len(layout.cards) for answer in (True, False))
        self._fast_exit = tuple(not (one.dirties or one.resets or one.shuffled) for one in facts)
        self._fast_entry = tuple(
            none if one.shuffled or one.family.owner == "card" else one.holds or every for one in facts
        )
        # A zone's bits if the fast path may deal from it, or to it, and otherwise None.
        self._deal_from = tuple(one.dirties if one.shuffled and not one.resets else None for one in facts)
        self._deal_to = tuple(
            bits if takes is every else None for bits, takes in zip(self._zone_bits, self._fast_entry, strict=True)
        )

    def put(self, table: Table, card: int, zone: int, how: int = 0) -> None:
        where, zones = table[WHERE], table[ZONES]
        source = where[card]
        if table[KNOWN] is None and self._fast_exit[source] and self._fast_entry[zone][card] and not how:
            # The most common case by far, and all that the rest would do in it.
            pile = [*zones[source]]
            pile.remove(card)
            zones[source] = tuple(pile)
            zones[zone] += (card,)
            where[card] = zone
            table[DIRTY] |= self._card_bits[card] | self._zone_bits[zone]
            return
        source_bits, resets, was_shuffled, _, _, left = self._facts[source]
        zone_bits, _, shuffled, holds, face_down, family = self._facts[zone]
        shown = table[self._prints][card] if self._prints else card
        if holds is not None and not holds[shown]:
            fault(f"`{family.name}` holds only {family.holds.label}, and {self.layout.cards[shown].title} is not that.")
        if (host := self._hosts[zone]) is not None and (host == card or self._hosts[where[host]] is not None):
            self._refuse_cycle(table, card, zone)

        cards = zones[source]
        if cards[-1] == card and not was_shuffled:
            zones[source] = cards[:-1]
        else:
            index = bisect(cards, card) - 1 if was_shuffled and not table[PLACED] else cards.index(card)
            zones[source] = cards[:index] + cards[index + 1 :]
            if was_shuffled and source in table[PLACED]:
                top, bottom = table[PLACED][source]
                self._place(table, source, top - (index < top), bottom - (index >= len(cards) - bottom))
        if resets and left is not family:
            for slot in resets:
                table[slot][card] = self._initial[slot][shown]

        if table[KNOWN] is not None:
            down = bool(how & FACE_DOWN) or (face_down is not None and face_down[shown])
            if table[PEEKED] and (not how & FROM_TOP or left.visibility == "private"):
                self.knowledge.hide_departure(table, card, source, zone, down)
            where[card] = zone
            before = None if table[WATCH] is None else [column[card] for column in table[KNOWN]]
            if shuffled and not how & (ON_TOP | AT_BOTTOM):
                self.knowledge.forget(table, (card, *zones[zone]) if table[PEEKED] else (card,))
            self.knowledge.follow(table, card, zone, down)
            if before is not None:
                table[WATCH].moved(table, card, source, zone, before, how)

        where[card] = zone
        table[DIRTY] |= source_bits | zone_bits | self._card_bits[card]
        if shuffled:
            self._put_in_shuffled(table, card, zone, how)
        elif how & ON_TOP:
            zones[zone] = (*zones[zone][: how // DEEPER], card, *zones[zone][how // DEEPER :])
        else:
            zones[zone] += (card,)

    def _put_in_shuffled(self, table: Table, card: int, zone: int, how: int) -> None:
        above = len(self.top(table, zone, how // DEEPER)) if how >= DEEPER else 0
        cards = table[ZONES][zone]
        top, bottom = table[PLACED].get(zone, (0, 0))
        if how & ON_TOP:
            table[ZONES][zone] = (*cards[:above], card, *cards[above:])
            self._place(table, zone, top + (above <= top), bottom + (above > top))
        elif how & AT_BOTTOM:
            table[ZONES][zone] = (*cards, card)
            self._place(table, zone, top, bottom + 1)
        elif top or bottom:
            table[ZONES][zone] = tuple(sorted((*cards, card)))
            self._place(table, zone, 0, 0)
        else:
            pile = list(cards)
            insort(pile, card)
            table[ZONES][zone] = tuple(pile)

    def _place(self, table: Table, zone: int, top: int, bottom: int) -> None:
        placed = {other: counts for other, counts in table[PLACED].items() if other != zone}
        table[PLACED] = placed | {zone: (top, bottom)} if top or bottom else placed

    def _refuse_cycle(self, table: Table, card: int, zone: int) -> None:
        for _ in range(100):
            host = self._hosts[zone]
            if host is None:
                return
            if host == card:
                break
            zone = table[WHERE][host]
        fault("A card cannot lie under itself, or under a pile of cards that lie 100 deep under each other.")

    def put_all(self, table: Table, cards: Sequence[int], zone: int, how: int = 0) -> None:
        """On top, the first of the cards ends up topmost."""
        for card in reversed(cards) if how & ON_TOP else cards:
            self.put(table, card, zone, how)

    def deal(self, table: Table, count: int, source: int, zone: int, how: int = 0) -> None:
        """Move cards one by one from the top of `source`, as long as it has any."""
        zones, source_bits, zone_bits = table[ZONES], self._deal_from[source], self._deal_to[zone]
        if table[KNOWN] is None and source_bits is not None and zone_bits is not None and not table[PLACED]:
            # The most common case by far, and all that `put` would do in it. An untracked table has no chance callback.
            while count > 0 and (cards := zones[source]):
                pile = [*cards]
                card = pile.pop(below(table, len(cards)))
                zones[source] = tuple(pile)
                zones[zone] += (card,)
                table[WHERE][card] = zone
                table[DIRTY] |= source_bits | zone_bits | self._card_bits[card]
                count -= 1
            return
        for _ in range(min(count, len(zones[source]))):
            cards = zones[source]
            if source_bits is None or table[PLACED]:
                card = self.top(table, source, 1)[0]
            elif table[CALLBACK] is not None or table[WATCH] is not None:
                card = cards[pick(table, "draw", cards, self._name)]
            else:
                card = cards[below(table, len(cards))]
            self.put(table, card, zone, how | FROM_TOP)

    def top(self, table: Table, zone: int, count: int) -> tuple[int, ...]:
        """The top cards of a zone. In a shuffled zone, this fixes their places."""
        cards: tuple[int, ...] = table[ZONES][zone]
        count = max(0, min(count, len(cards)))
        if self._shuffled[zone]:
            top, bottom = table[PLACED].get(zone, (0, 0))
            end = len(cards) - bottom
            while top < min(count, end):
                index = top + pick(table, "draw", cards[top:end], self._name)
                cards = (*cards[:top], cards[index], *cards[top:index], *cards[index + 1 :])
                top += 1
            table[ZONES][zone] = cards
            self._place(table, zone, top, bottom)
        return cards[:count]

    def shuffle(self, table: Table, zone: int) -> None:
        if not self._shuffled[zone]:
            fault(f"`{self.layout.zones[zone].name}` is not a shuffled zone.")
        table[ZONES][zone] = tuple(sorted(table[ZONES][zone]))
        self._place(table, zone, 0, 0)
        if table[KNOWN] is not None and table[PEEKED]:
            self.knowledge.forget(table, table[ZONES][zone])
        if table[WATCH] is not None:
            table[WATCH].shuffled(table, zone)

    def sort_unplaced(self, table: Table, zone: int) -> None:
        """Restore the order of a shuffled zone's tuple, after its cards were replaced by others."""
        cards, (top, bottom) = table[ZONES][zone], table[PLACED].get(zone, (0, 0))
        end = len(cards) - bottom
        table[ZONES][zone] = (*cards[:top], *sorted(cards[top:end]), *cards[end:])

    def show(self, table: Table, cards: Sequence[int], seats: Sequence[int] | None) -> None:
        """Show cards to some seats, or with None to everybody."""
        if table[KNOWN] is not None:
            viewers = range(self.layout.seats + 1) if seats is None else seats
            shown = self.knowledge.show(table, cards, viewers)
            if table[WATCH] is not None:
                table[WATCH].showed(table, shown, seats)

    def bearers(self, table: Table, cards: Sequence[int], zones: Sequence[bool], also: Sequence[int]) -> Sequence[int]:
        """Those of `cards` that lie in `zones`, and `also`, in the order in which their abilities apply."""
        where = table[WHERE]
        found = [card for card in cards if zones[where[card]]]
        if len(found) + len(also) < 2:
            return tuple(found or also)
        return tuple(sorted({*found, *also}, key=lambda card: self._turn_order(table, card)))

    def lying_in(self, table: Table, zones: Sequence[bool]) -> tuple[int, ...]:
        return tuple(chain.from_iterable(compress(table[ZONES], zones)))

    def _turn_order(self, table: Table, card: int) -> tuple[Any, ...]:
        """By seat from the active one, with the table's own zones last, and then by place."""
        zone = table[WHERE][card]
        place = (self.layout.zones[zone].base, table[ZONES][zone].index(card))
        host, seat, seats = self._hosts[zone], self.layout.zone_seats[zone], self.layout.seats
        if host is not None:
            return (*self._turn_order(table, host), *place)
        return (seats if seat is None else (seat - table[ACTIVE]) % seats, *place)
