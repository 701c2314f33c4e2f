"""Cards that are created, transformed, owned or turned. A game that does none of this keeps the plain `Zones`.

A card is a slot. Its *print* is the card whose name, kind and attributes it bears: at first itself. A created card
takes one of the spare slots, which wait nowhere, the longest unused first.
"""

from referee import limits
from referee.runtime.budget import fault
from referee.runtime.effects import Effects
from referee.runtime.layout import NEW, NOWHERE, Layout
from referee.runtime.slots import KNOWN, WATCH, WHERE, ZONES, Table, recheck_wins
from referee.runtime.zones import FACE_DOWN, Zones


class ChangingZones(Zones):
    """Zones in which moving a card may also change it."""

    def __init__(self, layout: Layout, zone_bits: dict[str, int], card_bits: dict[int, int], initial: Table) -> None:
        super().__init__(layout, zone_bits, card_bits, initial)
        self.effects = Effects(layout)
        self._fast_exit, self._deal_to = (False,) * len(layout.zones), (None,) * len(layout.zones)
        self._outside = {family.name: family.base for family in layout.families if family.outside}
        own = (layout.prints, layout.true_prints, layout.owners, layout.faces)
        self._variables = [one for one in layout.variables if one.owner == "card" and one not in own]
        if layout.prints:
            self._prints = layout.prints.slot
            initial[layout.prints.slot] = list(range(len(layout.cards)))
        if layout.faces:
            places = zip(layout.cards, initial[WHERE], strict=True)
            initial[layout.faces.slot] = [design.kind in layout.zones[zone].face_down for design, zone in places]

    def put(self, table: Table, card: int, zone: int, how: int = 0) -> None:
        layout = self.layout
        left, family = layout.zones[table[WHERE][card]], layout.zones[zone]
        if left.name == NEW:
            self._reset(table, card, [one.slot for one in self._variables if one.zone not in (None, family)])
        elif left is not family and not family.in_play:
            self._leave_play(table, card)
        if layout.faces and left.visibility != "public" and table[layout.faces.slot][card]:
            how |= FACE_DOWN
        super().put(table, card, zone, how)
        if layout.faces:
            down = bool(how & FACE_DOWN) or layout.design(table, card).kind in family.face_down
            self._set(table, layout.faces.slot, card, down and family.visibility == "public")
        if layout.owners and family.owner == "table" and family.visibility == "shuffled":
            self._set(table, layout.owners.slot, card, None)
        elif layout.owners and table[layout.owners.slot][card] is None:
            self._set(table, layout.owners.slot, card, self.knowledge.seat_of(table, zone))

    def _set(self, table: Table, slot: int, card: int, value: object) -> None:
        if table[slot][card] != value:
            table[slot][card] = value
            recheck_wins(table)

    def _leave_play(self, table: Table, card: int) -> None:
        if ended := self.effects.on_card(table, card):
            self.effects.cancel(table, ended)
        if (true_prints := self.layout.true_prints) and (before := table[true_prints.slot][card]) is not None:
            table[true_prints.slot][card] = None
            self._reprint(table, card, before)

    def _reset(self, table: Table, card: int, slots: list[int]) -> None:
        shown = self.layout.print_of(table, card)
        for slot in slots:
            table[slot][card] = self._initial[slot][shown]

    def reset_cards(self, table: Table, slot: int) -> None:
        """Give a variable of every card the first value of its print."""
        table[slot] = [*map(self._initial[slot].__getitem__, table[self._prints])]
        recheck_wins(table)

    def _set_print(self, table: Table, card: int, shown: int) -> None:
        """The column is replaced and never changed, since events keep it as it was."""
        table[self._prints] = prints = table[self._prints].copy()
        prints[card] = shown
        recheck_wins(table)

    def create(self, table: Table, name: int) -> int:
        layout, zones = self.layout, table[ZONES]
        nowhere, new = self._outside[NOWHERE], self._outside[NEW]
        card: int | None = next((one for one in zones[nowhere] if layout.cards[one] is layout.spare), None)
        if card is None:
            fault(f"More than {limits.CREATED_CARDS} created cards are in the game at once. `destroy` some.")
        index = zones[nowhere].index(card)
        zones[nowhere], zones[new] = zones[nowhere][:index] + zones[nowhere][index + 1 :], (*zones[new], card)
        table[WHERE][card] = new
        for family in layout.families:
            # What was left under the slot's last card goes the way that it went.
            self.put_all(table, zones[family.base + card] if family.owner == "card" else (), nowhere)
        if table[KNOWN] is not None:
            self.knowledge.forget(table, (card,))
        if ended := self.effects.on_card(table, card):
            self.effects.cancel(table, ended)
        # What looks back to the start of an `at once` must find the new card too.
        earlier = table[layout.earlier.slot] if layout.earlier else None
        for one in (table, earlier) if earlier else (table,):
            self._set_print(one, card, name)
            self._reset(one, card, [variable.slot for variable in self._variables])
        for variable in filter(None, (layout.true_prints, layout.owners)):
            table[variable.slot][card] = None
        return card

    def duplicate(self, table: Table, card: int) -> int:
        copy = self.create(table, self.layout.design(table, card).first)
        for variable in self._variables:
            table[variable.slot][copy] = table[variable.slot][card]
        self.effects.copy_effects(table, card, copy)
        return copy

    def transform(self, table: Table, card: int, name: int, for_now: bool) -> None:
        layout, family = self.layout, self.layout.zones[table[WHERE][card]]
        if layout.cards[name].kind not in family.holds.kinds:
            fault(f"`{family.name}` holds only {family.holds.label}, and {layout.cards[name].title} is not that.")
        if true_prints := layout.true_prints:
            before = table[true_prints.slot][card]
            now = table[self._prints][card]
            table[true_prints.slot][card] = None if not for_now else now if before is None else before
        self._reprint(table, card, name)

    def _reprint(self, table: Table, card: int, shown: int) -> None:
        was = self.layout.design(table, card)
        self._set_print(table, card, shown)
        self._reset(table, card, [one.slot for one in self._variables if one.from_print or was.kind not in one.kinds])
        if table[WATCH] is not None:
            table[WATCH].transformed(table, card, was)

    def turn(self, table: Table, card: int, down: bool) -> None:
        """Outside a public zone nobody sees this, and it says how the card is laid when it is next put."""
        assert self.layout.faces
        zone, faces = table[WHERE][card], self.layout.faces.slot
        turns = table[faces][card] != down and self.layout.zones[zone].visibility == "public"
        self._set(table, faces, card, down)
        if not turns:
            return
        if table[KNOWN] is not None:
            self.knowledge.follow(table, card, zone, down)
        if table[WATCH] is not None:
            table[WATCH].turned(table, card, down)
