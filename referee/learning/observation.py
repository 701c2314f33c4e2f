"""A view as one vector of numbers, laid out by the rules."""

from collections.abc import Callable, Sequence
from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from referee import limits
from referee.errors import UsageError
from referee.learning.numbering import Lying, NumberedView, Numbering
from referee.runtime.layout import Display, Variable
from referee.runtime.types import Type

Vector = NDArray[np.float32]
# The entries that are not 0, by index.
_Entries = dict[int, float]

MOST_FEATURES = 10_000_000
# How many items of a list are observed in order, unless the caller says otherwise.
LIST_ITEMS = 32
# One of up to so many things has an entry for each. One of more has a single entry, its number counted from 1. The
# limit is lower for a card's own values, which are repeated for every card.
_SPREAD, _SPREAD_ON_A_CARD = 1024, 16


class _Code(NamedTuple):
    """How a value of one type is written: `write(entries, at, seen, value)` fills what `suffixes` name."""

    suffixes: Sequence[str]
    write: Callable[[_Entries, int, NumberedView, Any], None]


class _Field(NamedTuple):
    at: int
    code: _Code


class Encoder:
    """The writer of one game's observations.

    `features` names each entry of the vector. From `cards_at` on, there is one row for each of `Numbering.cards`.
    """

    def __init__(self, numbering: Numbering, words: Sequence[str], list_items: int) -> None:
        if not 1 <= list_items <= limits.LIST_LENGTH:
            raise UsageError(f"`list_items` must be from 1 to {limits.LIST_LENGTH:,}.")
        self._numbering, self._list_items = numbering, list_items
        layout = numbering.layout
        self.features: list[str] = []
        self._viewer = self._add("viewer", [f"=seat {seat}" for seat in range(layout.seats)])
        by_seat = [f"={seat}" for seat in numbering.seats]
        self._active = self._add("active", by_seat)
        self._to_act = self._add("to_act", by_seat)
        self._decision = self._add("decision", [f"={decision.name}" for decision in layout.decisions])
        self._decisions = {decision.name: number for number, decision in enumerate(layout.decisions)}
        self._over = self._add("over", [""])
        self._winners = self._add("winners", by_seat)
        self._payoffs = self._add("payoff", [f" of {seat}" for seat in numbering.seats])
        self._said = self._add("said", [f" {word}" for word in words])
        self._last_said = self._add("said", [f"[{-1 - back}]" for back in range(list_items)])
        self._counts = self._add("count", [f" {numbering.zone_label(*zone)}" for zone in numbering.zones])
        lists = (("effects", layout.lasting), ("pending", layout.pending))
        self._effects = {name: self._add(name, [""]) for name, variable in lists if variable}
        shown: list[Variable | Display] = [*(one for one in layout.variables if not one.private), *layout.displays]
        self._table_values = {one.name: self._field(one.name, one, _SPREAD) for one in shown if one.owner == "table"}
        self._seat_values = [
            {one.name: self._field(f"{one.name} of {seat}", one, _SPREAD) for one in shown if one.owner == "seat"}
            for seat in numbering.seats
        ]

        # One card's entries are laid out on their own, and then repeated.
        table, self.features = self.features, []
        self._zone = self._add("zone", [f"={family.name}" for family in layout.families])
        self._families = {family.name: number for number, family in enumerate(layout.families)}
        self._seat = self._add("seat", by_seat)
        self._order, self._position, self._face_down, self._host = (
            self._add(name, [""]) for name in ("order", "position", "face_down", "host")
        )
        self._hosted_counts = self._add("count", [f" {name}" for name in numbering.hosted])
        fields = [(one, self._field(one.name, one, _SPREAD_ON_A_CARD)) for one in shown if one.owner == "card"]
        self._card_values = {(kind, one.name): field for one, field in fields for kind in one.kinds}
        self._name = self._add("name", [""] * bool(layout.prints))
        self._on_card = self._add("effects", [""] * bool(layout.lasting))
        # Views show these two only where they tell something.
        unusual = {"owner": layout.owners, "abilities": layout.abilities}
        self._unusual = {name: self._field(name, one, _SPREAD_ON_A_CARD) for name, one in unusual.items() if one}
        self._hints: dict[tuple[str, Any], int] = {}
        for name, of in layout.hinted.items():
            for value in layout.printed_values(name):
                label = of.members[value] if of.form == "enum" else value
                self._hints[name, label] = self._add(f"hinted {name}", [f"={label}"])
        row, self.cards_at = self.features, len(table)
        self._row = len(row)
        if (size := len(table) + len(row) * len(numbering.cards)) > MOST_FEATURES:
            raise UsageError(
                f"An observation of this game would have {size:,} numbers. The limit is {MOST_FEATURES:,}."
            )
        self.features = table + [f"{card}: {name}" for card in numbering.cards for name in row]

    def _add(self, name: str, suffixes: Sequence[str]) -> int:
        at = len(self.features)
        self.features += [name + suffix for suffix in suffixes]
        return at

    def _field(self, name: str, shown: Variable | Display, spread: int) -> _Field:
        code = self._code(shown.type, spread)
        return _Field(self._add(name, code.suffixes), code)

    def encode(self, seen: NumberedView, said: Sequence[int] = ()) -> Vector:
        """`said` is the words of the viewer's move so far, which take in the view's `picked`."""
        view = seen.view
        entries: _Entries = {self._viewer + seen.viewer: 1, self._active + seen.seat(view["active"]): 1}
        entries |= {self._to_act + seen.seat(seat): 1 for seat in view["to_act"]}
        if view["decision"] is not None:
            entries[self._decision + self._decisions[view["decision"]]] = 1
        if result := view["result"]:
            entries[self._over] = 1
            entries |= {self._winners + seen.seat(seat): 1 for seat in result["winners"]}
            entries |= {self._payoffs + seen.seat(seat): paid for seat, paid in enumerate(result["payoffs"])}
        for back, word in enumerate(reversed(said)):
            entries[self._said + word] = entries.get(self._said + word, 0) + 1
            if back < self._list_items:
                entries[self._last_said + back] = word + 1
        entries |= {self._counts + seen.zone(zone): zone["count"] for zone in view["zones"]}
        for name, value in view["values"].items():
            _write(entries, 0, self._table_values[name], seen, value)
        for seat, one in enumerate(view["seats"]):
            for name, value in one["values"].items():
                _write(entries, 0, self._seat_values[seen.seat(seat)][name], seen, value)
        for number, lying in seen.lying.items():
            self._card(entries, self.cards_at + number * self._row, seen, lying)
        entries |= {at: len(view[name]) for name, at in self._effects.items()}
        for effect in view.get("effects", ()):
            if effect.get("on", {}).get("handle"):
                at = self.cards_at + seen.card(effect["on"]) * self._row + self._on_card
                entries[at] = entries.get(at, 0) + 1
        vector = np.zeros(len(self.features), np.float32)
        vector[list(entries)] = list(entries.values())
        return vector

    def _card(self, entries: _Entries, row: int, seen: NumberedView, lying: Lying) -> None:
        card = lying.card
        entries[row + self._zone + self._families[lying.zone]] = 1
        entries[row + self._order] = lying.order + 1
        if self._numbering.layout.prints and "name" in card:
            entries[row + self._name] = self._numbering.names[card["name"]] + 1
        if lying.seat is not None:
            entries[row + self._seat + lying.seat] = 1
        if lying.host is not None:
            entries[row + self._host] = lying.host + 1
        if "position" in card:
            entries[row + self._position] = card["position"] + 1
        if card.get("face_down"):
            entries[row + self._face_down] = 1
        for name, values in card.get("hints", {}).items():
            entries |= {row + self._hints[name, value]: 1 for value in values}
        for below in card.get("zones", ()):
            entries[row + self._hosted_counts + self._numbering.hosted[below["zone"]]] = below["count"]
        for name, value in card.get("values", {}).items():
            kind = self._numbering.layout.design_named[card["name"]].kind
            _write(entries, row, self._card_values.get((kind, name)) or self._unusual[name], seen, value)

    def _code(self, of: Type, spread: int) -> _Code:
        if of.form == "optional" and of.inner.form in ("int", "bool", "list", "record"):
            return _flagged(self._code(of.inner, spread))
        of = of.plain
        if of.form == "record":
            return _side_by_side([f".{name}" for name in of.fields], [self._code(one, spread) for one in of.parts])
        if of.form == "list":
            return self._list_code(of.inner, spread) if of.depth == 1 else self._nested_code(of.inner)
        labels, number = self._enumerated(of)
        if labels is None or len(labels) > spread:
            return _Code([""], lambda entries, at, seen, value: entries.update({at: number(seen, value)}))
        suffixes = [f"={label}" for label in labels]
        return _Code(suffixes, lambda entries, at, seen, value: entries.update({at + number(seen, value) - 1: 1}))

    def _list_code(self, item: Type, spread: int) -> _Code:
        """Its length, its first items in order, and how often it has each thing."""
        most = self._list_items
        labels, number = self._enumerated(item.plain)
        counted = labels if labels is not None and len(labels) <= spread else ()

        def write(entries: _Entries, at: int, seen: NumberedView, items: list[Any]) -> None:
            entries[at] = len(items)
            for index, value in enumerate(items):
                if value is not None and index < most:
                    entries[at + 1 + index] = number(seen, value)
                if value is not None and counted:
                    tally = at + most + number(seen, value)
                    entries[tally] = entries.get(tally, 0) + 1

        return _Code([" length", *(f"[{index}]" for index in range(most)), *(f" has {one}" for one in counted)], write)

    def _nested_code(self, item: Type) -> _Code:
        """A list of lists or of records: its length, and its first items in order."""
        most = self._list_items
        first = _side_by_side([f"[{index}]" for index in range(most)], [self._code(item, _SPREAD_ON_A_CARD)] * most)

        def write(entries: _Entries, at: int, seen: NumberedView, items: list[Any]) -> None:
            entries[at] = len(items)
            first.write(entries, at + 1, seen, items)

        return _Code([" length", *first.suffixes], write)

    def _enumerated(self, of: Type) -> tuple[Sequence[str] | None, Callable[[NumberedView, Any], int]]:
        """The things of a type, if they can be listed, and the number of a value: from 1 among them, or itself."""
        numbering = self._numbering
        match of.form:
            case "enum":
                return of.members, lambda _, value: of.members.index(value) + 1
            case "seat":
                return numbering.seats, lambda seen, value: seen.seat(value["seat"]) + 1
            case "name":
                return list(numbering.names), lambda _, value: numbering.names[value["name"]] + 1
            case "text":
                return list(numbering.texts), lambda _, value: numbering.texts[value] + 1
            case "card":
                return ["unknown", *numbering.cards], _card_number
            case "zone":
                return None, _zone_number
        return None, lambda _, value: int(value)


def _write(entries: _Entries, start: int, field: _Field, seen: NumberedView, value: Any) -> None:
    if value is not None:
        field.code.write(entries, start + field.at, seen, value)


def _side_by_side(names: Sequence[str], codes: Sequence[_Code]) -> _Code:
    """The parts of a value, one after another."""
    *starts, size = accumulate((len(code.suffixes) for code in codes), initial=0)
    if size > MOST_FEATURES:
        raise UsageError(f"One value in this game's observation would have over {MOST_FEATURES:,} numbers, the limit.")

    def write(entries: _Entries, at: int, seen: NumberedView, parts: list[Any]) -> None:
        for start, code, part in zip(starts, codes, parts, strict=False):
            _write(entries, at, _Field(start, code), seen, part)

    return _Code([name + suffix for name, code in zip(names, codes, strict=True) for suffix in code.suffixes], write)


def _flagged(code: _Code) -> _Code:
    """For a type in which all zeros is a value, a first entry tells that from none."""

    def write(entries: _Entries, at: int, seen: NumberedView, value: Any) -> None:
        entries[at] = 1
        code.write(entries, at + 1, seen, value)

    return _Code([" is set", *code.suffixes], write)


def _card_number(seen: NumberedView, card: dict[str, Any]) -> int:
    return seen.card(card) + 2 if card["handle"] else 1


def _zone_number(seen: NumberedView, zone: dict[str, Any]) -> int:
    numbering = seen.numbering
    if "host" not in zone:
        return seen.zone(zone) + 1
    before = len(numbering.zones) + numbering.hosted[zone["zone"]] * (len(numbering.cards) + 1)
    return before + _card_number(seen, {"handle": zone["host"]})
