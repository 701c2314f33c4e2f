"""Values as one viewer sees them: as plain data, and in words. All that leaves the engine passes through here."""

from collections.abc import Callable, Sequence
from typing import Any, Final

from referee.runtime.layout import Design, Layout, Sentence
from referee.runtime.types import SEAT, Type, inside
from referee.wording import capitalised, seat_words, zone_words

# Whom something is shown to: a seat's number, None for a spectator, or ALL_SEEING.
Viewer = int | None
ALL_SEEING: Final = -1

_OWNERS = {"seat": SEAT, "card": Type("card")}


def all_seeing(card: int) -> int:
    return card + 1


class Renderer:
    """Renders values for one viewer. `handle` gives that viewer's handle for a card, as knowledge.py defines it.

    Where cards can change, `prints` has each card's print.
    """

    __slots__ = ("handle", "layout", "prints")

    def __init__(self, layout: Layout, handle: Callable[[int], int], prints: Sequence[int] | None = None) -> None:
        self.layout = layout
        self.handle = handle
        self.prints = prints

    def design(self, card: int) -> Design:
        return self.layout.cards[card if self.prints is None else self.prints[card]]

    def card(self, card: int) -> dict[str, Any]:
        handle = self.handle(card)
        return {"handle": handle, "name": self.design(card).name} if handle > 0 else {"handle": -handle}

    def zone(self, zone: int) -> dict[str, Any]:
        family = self.layout.zones[zone]
        if family.owner == "table":
            return {"zone": family.name}
        if family.owner == "seat":
            return {"zone": family.name, "seat": zone - family.base}
        return {"zone": family.name, "host": abs(self.handle(zone - family.base))}

    def data(self, value: Any, of: Type) -> Any:
        form = of.form
        if value is None or form in ("int", "bool", "text"):
            return value
        match form:
            case "card":
                return self.card(value)
            case "enum":
                return of.members[value]
            case "optional":
                return self.data(value, of.inner)
            case "list":
                item = of.inner
                if item.form == "enum":
                    return [*map(item.members.__getitem__, value)]
                return [self.data(one, item) for one in value]
            case "record":
                return [self.data(*one) for one in inside(value, of)]
            case "seat":
                return {"seat": value}
            case "name":
                return {"name": self.layout.cards[value].name}
        return self.zone(value)

    def words(self, value: Any, of: Type, *, handles: bool = False) -> str:
        """With `handles`, two copies of a card read differently."""
        if value is None:
            return "none"
        match of.form:
            case "card":
                handle = self.handle(value)
                title = self.design(value).title if handle > 0 else "a face-down card" if handle else "a card"
                return f"{title} [{abs(handle)}]" if handles and handle else title
            case "optional":
                return self.words(value, of.inner, handles=handles)
            case "name":
                return self.layout.cards[int(value)].title
            case "enum":
                return str(of.members[value])
            case "seat":
                return seat_words(value)
            case "bool":
                return "true" if value else "false"
            case "list":
                return self._items_words(value, of, handles) or "nothing"
            case "record":
                return f"{of}({self._items_words(value, of, handles)})"
            case "zone":
                return self._zone_words(value)
        return str(value)

    def _items_words(self, value: Any, of: Type, handles: bool) -> str:
        """A list inside another value is in brackets."""
        return ", ".join(
            f"[{self._items_words(item, its.plain, handles)}]"
            if item is not None and its.plain.form == "list"
            else self.words(item, its, handles=handles)
            for item, its in inside(value, of)
        )

    def _zone_words(self, zone: int) -> str:
        family = self.layout.zones[zone]
        owner = None if family.owner == "table" else self.words(zone - family.base, _OWNERS[family.owner])
        return zone_words(family.title, owner)

    def sentence(self, sentence: Sentence, values: Sequence[Any] | None) -> str:
        """`values` is None if working them out failed. Words never stop a game, so the gaps then show `?`."""
        filling = iter(values or ())
        text = "".join(
            piece if isinstance(piece, str) else "?" if values is None else self.words(next(filling), piece)
            for piece in sentence.pieces
        )
        return capitalised(text) if sentence.pieces and not isinstance(sentence.pieces[0], str) else text

    def move(self, name: str, params: Sequence[tuple[str, Type]], args: Sequence[Any], *, handles: bool) -> str:
        if not params:
            return name
        shown = []
        for (_, of), value in zip(params, args, strict=True):
            if of.form != "list":
                shown.append(self.words(value, of, handles=handles))
            else:
                shown.append(f"[{self.words(value, of, handles=handles)}]" if type(value) is tuple else "...")
        return f"{name}({', '.join(shown)})"


def logged(layout: Layout, value: Any, of: Type) -> Any:
    """A value as a log names it: by true ids, never by handles."""
    if value is None:
        return None
    of = of.plain
    match of.form:
        case "card":
            return layout.card_ids[value]
        case "name":
            return layout.cards[value].name
        case "enum":
            return of.members[value]
        case "list" | "record":
            return [logged(layout, *one) for one in inside(value, of)]
        case "zone":
            family, host = layout.zones[value], layout.zone_hosts[value]
            owner = layout.zone_seats[value] if host is None else layout.card_ids[host]
            return family.name if owner is None else f"{owner}.{family.name}"
    return value
