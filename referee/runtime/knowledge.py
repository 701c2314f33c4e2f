"""Who knows which card.

Each viewer (the seats, then the spectator) has a column with its own handle for each card: positive if it knows the
card, negative if it can only follow its back, and 0 if it cannot place it at all. The column's last item is the count
of handles issued. A viewer's handles depend only on what it has seen, so they tell it nothing more.
"""

from collections.abc import Iterable, Sequence
from functools import partial
from typing import Any

from referee.runtime.budget import fault
from referee.runtime.layout import Family, Layout, RawMove
from referee.runtime.slots import HELD, HINTS, KNOWN, PEEKED, PLACED, WHERE, ZONES, Table
from referee.runtime.types import Type, leaves, mapped, sort_key


class Knowledge:
    """The operations that keep the viewers' handles up to date. A set of viewers is a bit mask."""

    def __init__(self, layout: Layout) -> None:
        self.layout = layout
        self.everyone = (1 << layout.seats + 1) - 1
        self._seats, self._hosts, self._families = layout.zone_seats, layout.zone_hosts, layout.zones
        self._card_families = [family for family in layout.families if family.owner == "card"]
        # For the zones of the table and the seats: who sees the cards' places, and who sees face-down cards.
        self._audiences: list[tuple[int, int] | None] = []

    def find_audiences(self) -> None:
        """Call this before play, once each zone's `seen_by` is known."""
        self._audiences = [
            None if host is not None else self.audience_of(family, seat)
            for family, seat, host in zip(self._families, self._seats, self._hosts, strict=True)
        ]

    def audience_of(self, family: Family, seat: int | None) -> tuple[int, int]:
        owner = 0 if seat is None else 1 << seat
        if family.seen_by and (seat is not None or family.owner == "table"):
            owner = sum(1 << seer for seer in family.seen_by[seat or 0])
        watchers = self.everyone if family.visibility == "public" else owner if family.visibility == "private" else 0
        return watchers, watchers & owner

    def audience(self, table: Table, zone: int) -> tuple[int, int]:
        """The viewers that see into a zone, and those of them that also see its face-down cards."""
        fixed = self._audiences[zone]
        if fixed is not None:
            return fixed
        host = self._families[zone].base
        watchers, owner = self.audience_of(self._families[zone], self.seat_of(table, zone))
        if (self._audiences[table[WHERE][zone - host]] or (0, 0))[0] != self.everyone:
            watchers &= sum(1 << viewer for viewer, column in enumerate(table[KNOWN]) if column[zone - host])
        return watchers, owner & watchers

    def seat_of(self, table: Table, zone: int) -> int | None:
        """The seat that has this zone, or that has the card that has it."""
        while (host := self._hosts[zone]) is not None:
            zone = table[WHERE][host]
        return self._seats[zone]

    def follow(self, table: Table, card: int, zone: int, down: bool) -> None:
        """Update everybody's handle for a card that has come to a zone."""
        watchers, owner = self._audiences[zone] or self.audience(table, zone)
        seers = owner if down else watchers
        for column in table[KNOWN]:
            handle = column[card]
            if watchers & 1:
                if not handle:
                    column[-1] = handle = column[-1] + 1
                    column[card] = handle if seers & 1 else -handle
                elif handle < 0 and seers & 1:
                    column[card] = -handle
            elif handle < 0:
                column[card] = 0
            elif handle:
                table[PEEKED] = True
            watchers >>= 1
            seers >>= 1
        for family in self._card_families:
            # What lies under the card may have a new controller, or have gone out of sight with it.
            for attached in table[ZONES][family.base + card]:
                self.follow(table, attached, family.base + card, table[KNOWN][-1][attached] <= 0)

    def hide_departure(self, table: Table, card: int, source: int, zone: int, down: bool) -> None:
        """A card has left `source`. Those who knew some cards there, but cannot see in, do not see which it was."""
        watchers, owner = self.audience(table, zone)
        seers, insiders = owner if down else watchers, self.audience(table, source)[0]
        if table[HELD] is not None and card in table[HELD][1]:
            holder, held = table[HELD]
            insiders |= 1 << holder
            table[HELD] = (holder, held - {card})
        were_there = (card, *table[ZONES][source])
        design = partial(self.layout.design, table)
        for viewer, column in enumerate(table[KNOWN]):
            if insiders >> viewer & 1:
                continue
            pile = self._families[source].visibility != "private"
            if not seers >> viewer & 1 or (pile and not column[card]):
                for other in were_there:
                    column[other] = 0
            elif not pile:
                for other in were_there:
                    column[other] = max(column[other], 0)
                # Copies look alike, so the one that appears counts as the one that was known first.
                alike = [other for other in were_there if design(other) is design(card)]
                handles = sorted((column[other] for other in alike), key=lambda handle: (not handle, handle))
                for other, handle in zip(alike, handles, strict=True):
                    column[other] = handle

    def hold(self, table: Table, seat: int, move: RawMove) -> None:
        """A seat sees where the cards that it has just named go next, even if nobody else does."""
        args = zip(move[1:], self.layout.declared(move).params, strict=True)
        named = (one for value, (_, of) in args for one, kind in leaves(value, of) if kind.form == "card")
        table[HELD] = (seat, frozenset(named))

    def forget(self, table: Table, cards: Sequence[int]) -> None:
        for column in table[KNOWN]:
            for card in cards:
                column[card] = 0

    def show(self, table: Table, cards: Sequence[int], viewers: Iterable[int]) -> list[int]:
        """Let viewers know these cards. Returns them in the order shown, which does not tell how a hand is held."""
        shown = sorted(dict.fromkeys(cards), key=lambda card: self.showing_order(table, card))
        for viewer in viewers:
            self.lose_backs(table, viewer, shown)
            column = table[KNOWN][viewer]
            for card in shown:
                if not column[card]:
                    column[-1] += 1
                    table[PEEKED] = True
                column[card] = abs(column[card]) or column[-1]
        return shown

    def lose_backs(self, table: Table, viewer: int, cards: Sequence[int]) -> None:
        """More is shown of these cards. In a private zone, nobody can tell which are those of an earlier hint."""
        column = table[KNOWN][viewer]
        for zone in {table[WHERE][card] for card in cards} if table[HINTS] else ():
            if self._families[zone].visibility == "private" and not self.audience(table, zone)[0] >> viewer & 1:
                for card in table[ZONES][zone]:
                    column[card] = max(column[card], 0)

    def showing_order(self, table: Table, card: int) -> tuple[int, int, int]:
        """The card's zone, whether its place there is hidden, and its place or else its name."""
        zone = table[WHERE][card]
        if self._families[zone].visibility == "public" or self.position(table, card) is not None:
            return zone, 0, table[ZONES][zone].index(card)
        return zone, 1, self.layout.design(table, card).first

    def position(self, table: Table, card: int) -> int | None:
        """How far from the top the card lies: in a hidden zone, or in a shuffled one if its place is fixed."""
        zone = table[WHERE][card]
        if self._families[zone].visibility == "hidden":
            top, bottom = len(table[ZONES][zone]), 0
        elif zone in table[PLACED]:
            top, bottom = table[PLACED][zone]
        else:
            return None
        index: int = table[ZONES][zone].index(card)
        return index if index < top or index >= len(table[ZONES][zone]) - bottom else None

    def offer(self, table: Table, seat: int, cards: Sequence[int]) -> tuple[int, ...]:
        """Cards that a move may name, in an order that tells the seat nothing new."""
        column = table[KNOWN][seat]
        if not all(column[card] for card in cards):
            fault(f"This offers seat {seat} a card that it cannot see. `show` it first, or take one with `random`.")
        unordered = {card for card in cards if self._has_no_place(table, seat, card)}
        by_handle = iter(sorted(unordered, key=column.__getitem__))
        return tuple(next(by_handle) if card in unordered else card for card in dict.fromkeys(cards))

    def offer_values(self, table: Table, seat: int, values: Sequence[Any], of: Type) -> tuple[Any, ...]:
        """The same for lists or records of this type that hold cards."""
        cards = [card for value in values for card, its in leaves(value, of) if its.form == "card"]
        column, distinct = table[KNOWN][seat], tuple(dict.fromkeys(values))
        if not any(self._has_no_place(table, seat, card) for card in self.offer(table, seat, cards)):
            return distinct

        def as_seen(value: Any) -> Any:
            return sort_key(mapped(value, of, lambda one, its: column[one] if its.form == "card" else one))

        return tuple(sorted(distinct, key=as_seen))

    def _has_no_place(self, table: Table, seat: int, card: int) -> bool:
        """Whether the seat cannot tell where in its zone the card lies."""
        return not self.audience(table, table[WHERE][card])[0] >> seat & 1 and self.position(table, card) is None
