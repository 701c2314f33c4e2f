"""Moves as a seat sees them. They name cards by that seat's handles, and never by their true ids."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, overload

from referee.runtime.choices import Choice
from referee.runtime.eyes import Eyes
from referee.runtime.layout import Layout, MoveInfo
from referee.runtime.program import RawMove
from referee.runtime.types import Type

# In a run of picks, the moves are `(PICK, item)` and `(DONE,)`.
PICK, DONE = -1, -2


@dataclass(frozen=True)
class Card:
    """A card as one seat knows it. `name` is None if the seat sees only its back."""

    handle: int
    name: str | None

    def __str__(self) -> str:
        return f"{self.name or '?'} [{self.handle}]"


class Moves(Sequence["Move"]):
    """A seat's legal moves at one moment. Most are never looked at, so each Move is made when it is asked for."""

    __slots__ = ("handles", "layout", "moment", "picking", "raw", "seat")

    def __init__(
        self,
        layout: Layout,
        raw: Sequence[RawMove],
        seat: int,
        handles: Sequence[int],
        moment: object,
        picking: Type | None,
    ) -> None:
        self.layout = layout
        self.raw = raw
        self.seat = seat
        self.handles = handles
        self.moment = moment
        self.picking = picking

    def __len__(self) -> int:
        return len(self.raw)

    @overload
    def __getitem__(self, index: int) -> "Move": ...
    @overload
    def __getitem__(self, index: slice) -> "list[Move]": ...
    def __getitem__(self, index: int | slice) -> "Move | list[Move]":
        if type(index) is slice:
            return [Move(self, raw) for raw in self.raw[index]]
        return Move(self, self.raw[index])  # type: ignore[arg-type]

    def __iter__(self) -> Iterator["Move"]:
        return iter([Move(self, raw) for raw in self.raw])

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Sequence) and list(self) == list(other)

    def __repr__(self) -> str:
        return repr(list(self))


class Move:
    """Two moves are equal if they have the same name and arguments, whichever state listed them."""

    __slots__ = ("_among", "_raw")

    def __init__(self, among: Moves, raw: RawMove) -> None:
        self._among = among
        self._raw = raw

    @property
    def _info(self) -> MoveInfo:
        number, picking = self._raw[0], self._among.picking
        if picking is None:
            return self._among.layout.moves[number]  # type: ignore[no-any-return]
        return MoveInfo(PICK, "pick", [("item", picking)]) if number == PICK else MoveInfo(DONE, "done")

    @property
    def name(self) -> str:
        return self._info.name

    @property
    def args(self) -> tuple[Any, ...]:
        """A card is a Card, a seat is its number, and an enum member or a card's name is text.

        Where the move picks several things, the argument is None, and the picks follow as moves of their own.
        """
        eyes = Eyes(self._among.layout, self._among.handles.__getitem__)
        return tuple(_plain(eyes, value, of) for (_, of), value in zip(self._info.params, self._raw[1:], strict=True))

    def __str__(self) -> str:
        info, eyes = self._info, Eyes(self._among.layout, self._among.handles.__getitem__)
        return eyes.move(info.name, info.params, self._raw[1:], handles=True)

    def __repr__(self) -> str:
        return f"<Move {self}>"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Move) and self.name == other.name and self.args == other.args

    def __hash__(self) -> int:
        return hash((self.name, self.args))


def _plain(eyes: Eyes, value: Any, of: Type) -> Any:
    if isinstance(value, Choice):
        return None
    data = eyes.data(value, of)
    match of.form:
        case "card":
            return Card(data["handle"], data.get("name"))
        case "name":
            return data["name"]
        case "zone":
            return tuple(data.values())
    return value if of.form == "seat" else data
