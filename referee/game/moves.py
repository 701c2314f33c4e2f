"""Moves as a seat sees them. They name cards by that seat's handles, and never by their true ids."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, overload

from referee.runtime.choices import Choice
from referee.runtime.layout import Layout, MoveInfo
from referee.runtime.program import RawMove
from referee.runtime.rendering import Renderer
from referee.runtime.types import Type

if TYPE_CHECKING:
    from referee.game.position import Position

# In a run of picks, the moves are `(PICK, item)` and `(DONE,)`.
PICK, DONE = -1, -2
_MOST_PLAIN_LISTS = 1000


@dataclass(frozen=True)
class Card:
    """A card as one seat knows it. `name` is None if the seat sees only its back."""

    handle: int
    name: str | None

    def __str__(self) -> str:
        return f"{self.name or '?'} [{self.handle}]"


class Moves(Sequence["Move"]):
    """A seat's legal moves at one moment. Most are never looked at, so each Move is made when it is asked for.

    `handles` is the seat's at that moment. If the position was blind, it is the count of decisions then, and they are
    worked out on demand. `State` sets the fields itself, since calling an `__init__` would double the cost.
    """

    __slots__ = ("handles", "moment", "position", "raw", "seat")

    raw: Sequence[RawMove]
    seat: int
    moment: Any
    position: "Position"
    handles: Sequence[int] | int

    def renderer(self) -> Renderer:
        if isinstance(self.handles, int):
            self.handles = self.position._handles_at(self.handles, self.seat)
        return Renderer(self.position._engine.layout, self.handles.__getitem__)

    def info(self, number: int) -> MoveInfo:
        return self.position._engine.layout.moves[number]

    def __len__(self) -> int:
        return len(self.raw)

    @overload
    def __getitem__(self, index: int) -> "Move": ...
    @overload
    def __getitem__(self, index: slice) -> "list[Move]": ...
    def __getitem__(self, index: Any) -> "Move | list[Move]":
        if type(index) is slice:
            return [self[at] for at in range(*index.indices(len(self.raw)))]
        move = Move()
        move._among = self
        move._raw = self.raw[index]
        return move

    def __iter__(self) -> Iterator["Move"]:
        return map(self.__getitem__, range(len(self.raw)))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Sequence) and list(self) == list(other)

    def __repr__(self) -> str:
        return repr(list(self))


class Run(Moves):
    """The next steps in a run of picks. Its `moment` is the pause, the move that is being made and the picks so far."""

    __slots__ = ()

    def info(self, number: int) -> MoveInfo:
        item = super().info(self.moment[1][0]).picks.inner
        return MoveInfo(PICK, "pick", [("item", item)]) if number == PICK else MoveInfo(DONE, "done")


class PlainMoves(dict[tuple[RawMove, ...], tuple["Move", ...]]):
    """Moves without parameters are the same in every state, so each list of them is made once. It is their `moment`."""

    seat = None

    def __init__(self, layout: Layout) -> None:
        self.moment = self
        self.info = layout.moves.__getitem__

    def __missing__(self, raws: tuple[RawMove, ...]) -> tuple["Move", ...]:
        moves = tuple(Move() for _ in raws)
        for move, raw in zip(moves, raws, strict=True):
            move._among, move._raw = self, raw
        if len(self) < _MOST_PLAIN_LISTS:
            self[raws] = moves
        return moves


class Move:
    """Two moves are equal if they have the same name and arguments, whichever state listed them."""

    __slots__ = ("_among", "_raw")

    _among: Any
    _raw: RawMove

    @property
    def _info(self) -> MoveInfo:
        info: MoveInfo = self._among.info(self._raw[0])
        return info

    @property
    def name(self) -> str:
        return self._info.name

    @property
    def args(self) -> tuple[Any, ...]:
        """A card is a Card, a seat is its number, and an enum member or a card's name is text.

        Where the move picks several things, the argument is None, and the picks follow as moves of their own.
        """
        pairs = zip(self._info.params, self._raw[1:], strict=True)
        return tuple(_plain(self._among.renderer(), value, of) for (_, of), value in pairs)

    def __str__(self) -> str:
        info = self._info
        return (
            self._among.renderer().move(info.name, info.params, self._raw[1:], handles=True)
            if info.params
            else info.name
        )

    def __repr__(self) -> str:
        return f"<Move {self}>"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Move) and self.name == other.name and self.args == other.args

    def __hash__(self) -> int:
        return hash((self.name, self.args))


def _plain(renderer: Renderer, value: Any, of: Type) -> Any:
    if isinstance(value, Choice):
        return None
    data = renderer.data(value, of)
    match of.form:
        case "card":
            return Card(data["handle"], data.get("name"))
        case "name":
            return data["name"]
        case "zone":
            return tuple(data.values())
    return value if of.form == "seat" else data
