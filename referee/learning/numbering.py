"""Fixed numbers for the things of a game, so that one number means the same in every state.

A seat is counted from the viewer's. A card that the viewer knows is the first, second, ... copy of its name that it can
place, and a face-down one is the first, second, ... back. A copy beyond those that the rules declare
is the first, second, ... extra. Cards are counted from the viewer's own zones round the
table, with the table's zones last. Handles, which depend on the course of the game, never appear.
"""

from collections import Counter
from collections.abc import Iterable
from functools import cached_property
from typing import NamedTuple

from referee.data import Data
from referee.game import Game
from referee.syntax.tree import Text


class Numbering:
    """The labels and numbers of one game's seats, cards, names and zones."""

    def __init__(self, game: Game) -> None:
        self._game = game
        self.layout = layout = game.engine.layout
        self.seats = [f"seat +{seat}" for seat in range(game.seats)]
        self.names = {design.name: number for number, design in enumerate(layout.designs)}
        has_backs = bool(layout.hinted) or any(family.backs for family in layout.families)
        backs = [f"back #{number + 1}" for number in range(len(layout.cards) * has_backs)]
        printed = layout.card_ids[: layout.spare.first if layout.spare else None]
        extras = [f"extra #{number + 1}" for number in range(len(layout.cards) if layout.prints else 0)]
        self.cards = [*printed, *extras, *backs]
        self.first_extra, self.first_back = len(printed), len(printed) + len(extras)
        # The zones of the table and of the seats, by name and seat.
        owners: dict[str, Iterable[int | None]] = {"table": [None], "seat": range(game.seats), "card": []}
        zones = [
            (family.name, seat) for family in layout.families for seat in owners[family.owner] if not family.outside
        ]
        self.zones = {zone: number for number, zone in enumerate(zones)}
        hosted = [family.name for family in layout.families if family.owner == "card"]
        self.hosted = {name: number for number, name in enumerate(hosted)}

    @cached_property
    def texts(self) -> dict[str, int]:
        """A value of the type Text is always written out somewhere in the rules."""
        files = self._game.compiled.symbols.linked.files
        texts = {node.plain or "" for file in files for node in file.walk() if isinstance(node, Text)}
        return {text: number for number, text in enumerate(sorted({"", *texts}))}

    def zone_label(self, name: str, seat: int | None) -> str:
        return name if seat is None else f"{name} of {self.seats[seat]}"


class Lying(NamedTuple):
    """A card of a view. `seat` is counted from the viewer's, and is that of the host for a card under another."""

    card: Data
    zone: str
    seat: int | None
    host: int | None
    order: int


class NumberedView:
    """One view, with its seats and cards numbered. `lying` is by the numbers of `Numbering.cards`."""

    def __init__(self, numbering: Numbering, view: Data, viewer: int) -> None:
        self.numbering, self.view, self.viewer = numbering, view, viewer
        self.lying: dict[int, Lying] = {}
        self._numbers: dict[int, int] = {}
        self._copies: Counter[str | None] = Counter()
        for zone in sorted(view["zones"], key=lambda zone: (0, self.seat(zone["seat"])) if "seat" in zone else (1, 0)):
            self._visit(zone, self.seat(zone["seat"]) if "seat" in zone else None, None)

    def _visit(self, zone: Data, seat: int | None, host: int | None) -> None:
        for order, card in enumerate(zone["cards"]):
            number = self.card(card)
            self.lying[number] = Lying(card, zone["zone"], seat, host, order)
            for below in card.get("zones", ()):
                self._visit(below, seat, number)

    def seat(self, seat: int) -> int:
        return (seat - self.viewer) % len(self.numbering.seats)

    def card(self, card: Data) -> int:
        """The number of a card that the viewer can follow."""
        number = self._numbers.get(card["handle"])
        if number is None:
            name, numbering = card.get("name"), self.numbering
            design = None if name is None else numbering.layout.design_named[name]
            first = design.first if design else numbering.first_back
            if design and self._copies[name] == design.slots:
                name, first = "", numbering.first_extra
            number = self._numbers[card["handle"]] = first + self._copies[name]
            self._copies[name] += 1
        return number

    def zone(self, zone: Data) -> int:
        """The number of a zone of the table or of a seat."""
        return self.numbering.zones[zone["zone"], self.seat(zone["seat"]) if "seat" in zone else None]
