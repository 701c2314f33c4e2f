"""Makes a move that is given by its name and arguments."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

from referee import limits
from referee.errors import IllegalMove
from referee.game.core.decision import Decision, not_available
from referee.game.moves import Card
from referee.runtime.layout import Layout, MoveInfo, RawMove
from referee.runtime.rendering import Renderer, all_seeing, logged
from referee.runtime.slots import Table
from referee.runtime.types import Type

Arguments = Mapping[str, Any] | Sequence[Any]
_FORMS = {"int": "a whole number", "bool": "true or false", "text": "a text", "name": "a card's name", "list": "a list"}


def submit_named(decision: Decision, name: str, args: Arguments, by_handle: bool) -> dict[str, Any]:
    """Make the move. Its cards are given by the seat's handles, or else by their true ids, as in a log."""
    position = decision.position
    handles = position.handles(decision.seat) if by_handle else None
    reader = Reader(position.engine.layout, handles, position.table)
    return decision.submit(_raw_move(reader, decision.move_named(name), args))


def _raw_move(reader: "Reader", info: MoveInfo, args: Arguments) -> RawMove:
    names = [name for name, _ in info.params]
    if isinstance(args, Mapping):
        values = [args[name] for name in names] if args.keys() == set(names) else None
    else:
        values = list(args) if isinstance(args, list | tuple) and len(args) == len(names) else None
    if values is None:
        wanted = ", ".join(f"`{name}`" for name in names) or "no arguments"
        raise IllegalMove("bad_arguments", f"`{info.name}` takes {wanted}.")
    raw: list[Any] = [info.number]
    for index, ((name, of), value) in enumerate(zip(info.params, values, strict=True)):
        try:
            raw.append(reader.value(value, of, limits.PICKS if index == info.choice else limits.LIST_LENGTH))
        except TypeError:
            raise IllegalMove("bad_arguments", f"The `{name}` of `{info.name}` must be {_wanted(of)}.") from None
        except LookupError:
            raise not_available(info, index) from None
    return tuple(raw)


def _wanted(of: Type) -> str:
    if of.form == "record":
        return f"a list of its {', '.join(f'`{name}`' for name in of.fields)}"
    return _FORMS.get(of.form) or (f"one of {', '.join(of.members)}" if of.members else f"a {of.form}")


class Reader:
    """Reads the arguments of one move. Cards go by a seat's `handles`, or else by their true ids."""

    def __init__(self, layout: Layout, handles: Sequence[int] | None, table: Table) -> None:
        self._layout, self._handles, self._table = layout, handles, table

    def value(self, value: Any, of: Type, most: int = limits.LIST_LENGTH) -> Any:
        """Raises TypeError if it is not that kind of value, and LookupError if it is none that this game has."""
        if value is None and of.form in ("optional", "none"):
            return None
        layout, handles, of, name = self._layout, self._handles, of.plain, None
        if isinstance(value, Card):
            value, name = value.handle, value.name
        elif isinstance(value, Mapping) and of.form in ("card", "name", "seat"):
            value, name = value.get("handle" if of.form == "card" else of.form), value.get("name")
        match of.form, value:
            case "list", list() | tuple() if len(value) <= most:
                return tuple(self.value(item, of.inner) for item in value)
            case "record", list() | tuple() if len(value) == len(of.parts):
                return tuple(map(self.value, value, of.parts))
            case ("int" | "seat", int()) if type(value) is int:
                return value
            case ("bool", bool()) | ("text", str()):
                return value
            case "enum", str() if value in of.members:
                return of.members.index(value)
            case "name", str():
                return layout.design_named[value].first
            case "card", str() if handles is None:
                return layout.card_numbers[value]
            case "card", int() if handles is not None and type(value) is int:
                card = self._cards[value]
                if name and (handles[card] < 0 or name != layout.design(self._table, card).name):
                    raise LookupError
                return card
            case "zone", _:
                return self._zones[_key(value)]
        raise TypeError

    @cached_property
    def _cards(self) -> dict[int, int]:
        return {abs(handle): card for card, handle in enumerate((self._handles or ())[:-1]) if handle}

    @cached_property
    def _zones(self) -> dict[object, int]:
        """Each zone by each way to give it. Of those that look alike, the first is meant."""
        layout, handles, found = self._layout, self._handles, dict[object, int]()
        renderer = Renderer(layout, handles.__getitem__ if handles else all_seeing)
        for zone in reversed(range(len(layout.zones))):
            seen = renderer.zone(zone)
            ways = (_key(seen), tuple(seen.values())) if handles else (logged(layout, zone, Type("zone")),)
            found |= dict.fromkeys(ways, zone)
        return found


def _key(zone: Any) -> object:
    return frozenset(zone.items()) if isinstance(zone, Mapping) else zone
