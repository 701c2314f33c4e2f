"""Moves as a seat sees them. They name cards by that seat's handles, and never by their true ids."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, overload

from referee.game.core.decision import DONE, PICK, Decision
from referee.game.core.engine import Engine
from referee.game.core.position import Picking, Position
from referee.runtime.choices import Choice
from referee.runtime.layout import MoveInfo, RawMove
from referee.runtime.rendering import Renderer
from referee.runtime.types import Type, mapped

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

    `moment` is the position's `listed` then. `handles` is the seat's then, or if the position was untracked its count
    of decisions, from which they are worked out on demand. There is no `__init__`, since calling one doubles the cost.
    """

    __slots__ = ("handles", "moment", "position", "prints", "raw", "seat")

    raw: Sequence[RawMove]
    seat: int
    moment: object
    position: Position
    handles: Sequence[int] | int
    # Set only where cards can change.
    prints: Sequence[int]

    def is_of(self, decision: Decision) -> bool:
        """Whether these are still the moves that are open in this decision."""
        return self.moment is decision.position.listed and self.seat == decision.seat and not decision.picking()

    def renderer(self) -> Renderer:
        if isinstance(self.handles, int):
            self.handles = self.position.handles_after(self.handles, self.seat)
        engine = self.position.engine
        return Renderer(engine.layout, self.handles.__getitem__, self.prints if engine.prints_slot else None)

    def info(self, number: int) -> MoveInfo:
        return self.position.engine.layout.moves[number]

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
        move.listing = self
        move.raw = self.raw[index]
        return move

    def __iter__(self) -> Iterator["Move"]:
        return map(self.__getitem__, range(len(self.raw)))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Sequence) and list(self) == list(other)

    def __repr__(self) -> str:
        return repr(list(self))


class NextPicks(Moves):
    """The moves that go on from `picking`, in a choice of several things."""

    __slots__ = ("picking",)

    picking: Picking

    def is_of(self, decision: Decision) -> bool:
        here = self.moment is decision.position.listed and self.seat == decision.seat
        return here and self.picking == decision.picking()

    def info(self, number: int) -> MoveInfo:
        item = super().info(self.picking.head[0]).picks.inner
        return MoveInfo(PICK, "pick", [("item", item)]) if number == PICK else MoveInfo(DONE, "done")


@dataclass(frozen=True, slots=True)
class _PlainListing:
    """Stands in for the Moves of a move without parameters. It belongs to no one moment, but to the game's engine."""

    moment: Engine

    def is_of(self, decision: Decision) -> bool:
        return False

    def info(self, number: int) -> MoveInfo:
        return self.moment.layout.moves[number]


def next_picks(decision: Decision) -> NextPicks | None:
    """The picks that are open, if the seat is in the middle of a choice. The caller sets the other fields."""
    if (picking := decision.picking()) is None:
        return None
    picks = NextPicks()
    picks.raw, picks.picking = decision.open_moves(), picking
    return picks


def plain_listing(engine: Engine, legal: tuple[RawMove, ...]) -> tuple["Move", ...]:
    """Moves without parameters are the same in every state, so the engine keeps each list of them."""
    moves = tuple(Move() for _ in legal)
    for move, raw in zip(moves, legal, strict=True):
        move.listing, move.raw = _PlainListing(engine), raw
    if len(engine.plain_moves) < _MOST_PLAIN_LISTS:
        engine.plain_moves[legal] = moves
    return moves


class Move:
    """One of a seat's legal moves. Two are equal if they have the same name and arguments, whichever state listed them.

    `raw`, which is the core's form of it, and the `listing` that it came from are not public.
    """

    __slots__ = ("listing", "raw")

    listing: Any
    raw: RawMove

    @property
    def _info(self) -> MoveInfo:
        info: MoveInfo = self.listing.info(self.raw[0])
        return info

    @property
    def name(self) -> str:
        return self._info.name

    @property
    def args(self) -> tuple[Any, ...]:
        """A card is a Card, a seat is its number, and an enum member or a card's name is text.

        A list is a tuple, and so is a record, with its fields in order.
        Where the move picks several things, the argument is None, and the picks follow as moves of their own.
        """
        pairs = zip(self._info.params, self.raw[1:], strict=True)
        return tuple(_plain(self.listing.renderer(), value, of) for (_, of), value in pairs)

    def __str__(self) -> str:
        info = self._info
        return (
            self.listing.renderer().move(info.name, info.params, self.raw[1:], handles=True)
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
    return mapped(value, of, partial(_single, renderer))


def _single(renderer: Renderer, value: Any, of: Type) -> Any:
    data = renderer.data(value, of)
    match of.form:
        case "card":
            return Card(data["handle"], data.get("name"))
        case "name":
            return data["name"]
        case "zone":
            return tuple(data.values())
    return value if of.form == "seat" else data
