"""Turns a view into lines of text for any game, as `referee replay --at` prints them."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

from referee.game import Game
from referee.wording import Titles, effect_words, seat_words, worded, words


class Drawing:
    """All that it draws comes from the view and from the game's description, which is public."""

    def __init__(self, game: Game) -> None:
        description = game.describe()
        self._titles = Titles.of(description)
        self._partners = {seat: [other for other in team if other != seat] for team in game.teams for seat in team}

    def lines(self, view: dict[str, Any], names: dict[int, str]) -> Iterator[str]:
        """The area that the seats share, and then each one's own."""
        effects = self._effects(view)
        for seat, holder in [(None, view), *enumerate(view["seats"])]:
            title = "Table" if seat is None else f"Seat {seat}" + (f" ({names[seat]})" if names.get(seat) else "")
            if seat in view["to_act"]:
                title += f", to decide {words(view['decision'] or '')}".rstrip()
            values = [*self._standing(view, seat), *self._values(holder["values"])]
            yield title + (f": {_pairs(values)}" if values else "")
            for zone in view["zones"]:
                if zone.get("seat") == seat:
                    yield from _zone_lines(self._zone(zone), "  ")
            yield from (f"  {kind}: {text}" for kind, text in effects.get(seat, ()))

    def _effects(self, view: dict[str, Any]) -> dict[int | None, list[list[str]]]:
        """By area. A lasting effect goes with the seat or the card that it is on, and those that wait in one row."""
        found: dict[int | None, list[list[str]]] = {}
        holders = dict(_holders(view["zones"])) if view.get("effects") else {}
        for kind, effects in (("lasting", view.get("effects", ())), ("pending", view.get("pending", ()))):
            for effect in effects:
                on = effect.get("on", {})
                area = on.get("seat", holders.get(on.get("handle"))) if kind == "lasting" else None
                named = (worded(effect[part], self._titles) if part in effect else None for part in ("on", "source"))
                found.setdefault(area, []).append([kind, effect_words(effect["text"], effect.get("until", ""), *named)])
        return found

    def _standing(self, view: dict[str, Any], seat: int | None) -> Iterator[list[str]]:
        if seat is not None and (partners := self._partners[seat]):
            yield ["with", ", ".join(map(seat_words, partners))]
        if seat in view.get("out", ()):
            yield ["out", ""]

    def _values(self, values: dict[str, Any]) -> list[list[str]]:
        """Names and values. What is false or empty is left out, and what is true is shown by its name alone."""
        shown = ((name, value) for name, value in values.items() if value is not False and value not in (None, [], ""))
        return [[words(name), "" if value is True else worded(value, self._titles)] for name, value in shown]

    def _zone(self, zone: dict[str, Any]) -> dict[str, Any]:
        return {
            "name": words(zone["zone"]),
            "count": zone["count"],
            "cards": [self._card(card) for card in zone.get("cards", ())],
        }

    def _card(self, card: dict[str, Any]) -> dict[str, Any]:
        hints = {f"hinted_{name}": values for name, values in card.get("hints", {}).items()}
        drawn = {
            "title": self._titles.cards.get(card.get("name", "")),
            "face_down": card.get("face_down"),
            "values": self._values(card.get("values", {})) + self._values(hints),
            "zones": [self._zone(zone) for zone in card.get("zones", ()) if zone["count"]],
        }
        return {key: value for key, value in drawn.items() if value}


def _holders(zones: list[dict[str, Any]], seat: int | None = None) -> Iterator[tuple[int, int | None]]:
    """Each card's handle, and the seat in whose area it lies."""
    for zone in zones:
        for card in zone.get("cards", ()):
            yield card["handle"], zone.get("seat", seat)
            yield from _holders(card.get("zones", []), zone.get("seat", seat))


def _pairs(values: list[list[str]]) -> str:
    return ", ".join(f"{name} {value}" if value else name for name, value in values)


def _zone_lines(zone: dict[str, Any], indent: str) -> Iterator[str]:
    """Cards with nothing to say of them share the zone's line, and each of the others gets its own."""
    rich = [card for card in zone["cards"] if "values" in card or "zones" in card]
    plain = Counter(_title(card) for card in zone["cards"] if "values" not in card and "zones" not in card)
    listed = [title if count == 1 else f"{title} x{count}" for title, count in plain.items()]
    if zone["cards"] and (unseen := zone["count"] - len(zone["cards"])):
        listed.append(f"{unseen} unseen")
    yield f"{indent}{zone['name']} ({zone['count']})" + (f": {', '.join(listed)}" if listed else "")
    for card in rich:
        yield f"{indent}  {_title(card)}" + (f": {_pairs(card['values'])}" if "values" in card else "")
        for inner in card.get("zones", ()):
            yield from _zone_lines(inner, indent + "    ")


def _title(card: dict[str, Any]) -> str:
    if "title" not in card:
        return "a face-down card" if "face_down" in card else "an unseen card"
    return str(card["title"]) + (" (face down)" if "face_down" in card else "")
