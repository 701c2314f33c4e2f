"""What a seat sees, as plain Python. Names of zones, cards and values come from the rule files.

A value is None, a bool, an int, a str, a tuple of values, a `Card`, a `CardName`, a `SeatNumber` or a `ZoneName`. Which
of them a name holds is up to the game, so they are typed `Any`.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from referee.v1 import game_pb2


class SeatNumber(int):
    """A value that is a seat. It compares and indexes as its number."""


class CardName(str):
    """A value that is the name which all copies of a card share."""


@dataclass(frozen=True)
class ZoneName:
    """A value that is a zone. `seat` or `host`, a card's handle, says whose it is."""

    name: str
    seat: int | None = None
    host: int | None = None


@dataclass(frozen=True)
class Printed:
    """What is printed on a card. `kinds` holds its `kind` and every kind that this is a sort of."""

    name: str
    title: str
    kind: str
    kinds: frozenset[str]
    copies: int
    attributes: Mapping[str, Any]
    text: str


@dataclass(frozen=True)
class Game:
    """All that is fixed about a game. `description` has the rest: zones, moves, decisions and wins."""

    name: str
    title: str
    seats: int
    options: Mapping[str, Any]
    cards: Mapping[str, Printed] = field(repr=False)
    description: game_pb2.Game = field(repr=False)

    @property
    def teams(self) -> tuple[tuple[int, ...], ...]:
        """The seats that win and lose together. In a game without partners, each seat is a team."""
        return tuple(tuple(team.seats) for team in self.description.teams) or tuple(zip(range(self.seats)))

    def partners(self, seat: int) -> tuple[int, ...]:
        return tuple(other for team in self.teams if seat in team for other in team if other != seat)


@dataclass(frozen=True)
class Card:
    """A card as one viewer knows it. Cards are equal if their handles are. `name` is empty if it is not known."""

    handle: int
    name: str = field(default="", compare=False)
    face_down: bool = field(default=False, compare=False)
    position: int | None = field(default=None, compare=False)
    values: Mapping[str, Any] = field(default_factory=dict, compare=False)
    zones: Mapping[str, "Zone"] = field(default_factory=dict, compare=False)
    printed: Printed | None = field(default=None, compare=False, repr=False)
    # For each attribute of which the viewer was given a hint: the values that the hints leave open.
    hints: Mapping[str, tuple[Any, ...]] = field(default_factory=dict, compare=False, repr=False)

    def __getitem__(self, name: str) -> Any:
        """A value as it stands now, or else as it is printed."""
        if name in self.values or self.printed is None:
            return self.values[name]
        return self.printed.attributes[name]

    def get(self, name: str, default: Any = None) -> Any:
        try:
            return self[name]
        except KeyError:
            return default

    def is_a(self, kind: str) -> bool:
        return self.printed is not None and kind in self.printed.kinds


@dataclass(frozen=True)
class Zone:
    """Iterating gives the cards that the viewer can place here, which may be fewer than `count`."""

    name: str
    seat: int | None
    count: int
    cards: tuple[Card, ...]

    def __iter__(self) -> Iterator[Card]:
        return iter(self.cards)


@dataclass(frozen=True)
class Effect:
    """An effect that lasts, or that waits to be resolved. `text` and `until` are words for people."""

    text: str
    until: str
    on: Card | SeatNumber | None
    source: Card | None


@dataclass(frozen=True)
class View:
    """The present table. `seat` is None for a spectator, and `seats` holds each seat's values.

    `effects` last and `pending` ones wait, the oldest first. `out` has the seats that have dropped out.
    """

    seat: int | None
    active: int | None
    to_act: tuple[int, ...]
    decision: str
    values: Mapping[str, Any]
    seats: tuple[Mapping[str, Any], ...]
    zones: tuple[Zone, ...]
    effects: tuple[Effect, ...] = ()
    pending: tuple[Effect, ...] = ()
    out: tuple[int, ...] = ()

    @property
    def others(self) -> tuple[int, ...]:
        return tuple(seat for seat in range(len(self.seats)) if seat != self.seat)

    def zone(self, name: str, seat: int | None = None) -> Zone:
        """That seat's zone. With no seat, it is the table's or else the viewer's own."""
        for zone in self.zones:
            if zone.name == name and zone.seat in ((None, self.seat) if seat is None else (seat,)):
                return zone
        known = ", ".join(dict.fromkeys(zone.name for zone in self.zones))
        raise KeyError(f"there is no zone {name!r}{'' if seat is None else f' of seat {seat}'}; the zones are {known}")

    def cards(self) -> Iterator[Card]:
        """Every card that the viewer can place, also those in zones of other cards."""
        zones = list(self.zones)
        for zone in zones:
            for card in zone:
                zones.extend(card.zones.values())
                yield card


@dataclass(frozen=True)
class Event:
    """Something that happened. A story leaves out those with `detail`."""

    type: str
    text: str
    detail: bool
    fields: Mapping[str, Any]
    args: Mapping[str, Any]


@dataclass(frozen=True)
class Result:
    """`winners` is empty for a draw or an abort. `fault` names the line of a rule that went wrong."""

    winners: tuple[int, ...]
    reason: str
    payoffs: tuple[int, ...]
    fault: str | None = None
