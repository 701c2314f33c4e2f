"""Turns a view into lines of text for any game, as `referee replay --at` prints them."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

from referee.game import Game
from referee.story import Wording
from referee.wording import capitalised


class Drawing:
    """All that it draws comes from the view and from the game's description, which is public."""

    def __init__(self, game: Game, wording: Wording) -> None:
        self._wording, self._tr = wording, wording.tr
        self._partners = {seat: [other for other in team if other != seat] for team in game.teams for seat in team}

    def lines(self, view: dict[str, Any], names: Sequence[str]) -> Iterator[str]:
        """The area that the seats share, and then each one's own."""
        tr, effects = self._tr, self._effects(view)
        for seat, holder in [(None, view), *enumerate(view["seats"])]:
            title = tr("Table") if seat is None else capitalised(self._wording.seat(seat, names))
            if seat in view["to_act"]:
                title = tr(
                    "{seat}, to decide {decision}", seat=title, decision=tr.name("decision", view["decision"] or "")
                ).rstrip()
            values = [*self._standing(view, seat), *self._values(holder["values"])]
            yield title + (self._pairs(values) if values else "")
            for zone in view["zones"]:
                if zone.get("seat") == seat:
                    yield from self._zone_lines(zone, "  ")
            yield from (f"  {kind}" + tr(": ") + text for kind, text in effects.get(seat, ()))

    def _effects(self, view: dict[str, Any]) -> dict[int | None, list[list[str]]]:
        """By area. A lasting effect goes with the seat or the card that it is on, and those that wait in one row."""
        found: dict[int | None, list[list[str]]] = {}
        holders = dict(_holders(view["zones"])) if view.get("effects") else {}
        for key, kind in (("effects", self._tr("lasting")), ("pending", self._tr("pending"))):
            for effect in view.get(key, ()):
                on = effect.get("on", {})
                area = on.get("seat", holders.get(on.get("handle"))) if key == "effects" else None
                named = (self._wording.value(effect[part]) if part in effect else None for part in ("on", "source"))
                found.setdefault(area, []).append(
                    [kind, self._wording.effect(effect["text"], effect.get("until", ""), *named)]
                )
        return found

    def _standing(self, view: dict[str, Any], seat: int | None) -> Iterator[list[str]]:
        if seat is not None and (partners := self._partners[seat]):
            yield [self._tr("with {seats}", seats=self._tr.listed(map(self._wording.seat, partners))), ""]
        if seat in view.get("out", ()):
            yield [self._tr("out"), ""]

    def _values(self, values: dict[str, Any]) -> list[list[str]]:
        """Names and values. What is false or empty is left out, and what is true is shown by its name alone."""
        shown = ((name, value) for name, value in values.items() if value is not False and value not in (None, [], ""))
        return [
            [self._tr.name("variable", name), "" if value is True else self._wording.value(value)]
            for name, value in shown
        ]

    def _pairs(self, values: list[list[str]]) -> str:
        return self._tr(": ") + self._tr.clauses(f"{name} {value}" if value else name for name, value in values)

    def _zone_lines(self, zone: dict[str, Any], indent: str) -> Iterator[str]:
        """Cards with nothing to say of them share the zone's line, and each of the others gets its own."""
        tr, cards = self._tr, zone.get("cards", ())
        told = [
            (self._title(card), self._facts(card), [z for z in card.get("zones", ()) if z["count"]]) for card in cards
        ]
        plain = Counter(title for title, facts, zones in told if not (facts or zones))
        listed = [title if count == 1 else f"{title} x{count}" for title, count in plain.items()]
        if cards and (unseen := zone["count"] - len(cards)):
            listed.append(tr("{number} unseen", number=unseen))
        heading = tr("{what} ({note})", what=self._wording.zones[zone["zone"]], note=zone["count"])
        yield indent + heading + (tr(": ") + tr.listed(listed) if listed else "")
        for title, facts, zones in told:
            if facts or zones:
                yield f"{indent}  {title}" + (self._pairs(facts) if facts else "")
                for inner in zones:
                    yield from self._zone_lines(inner, indent + "    ")

    def _facts(self, card: dict[str, Any]) -> list[list[str]]:
        tr, hints = self._tr, card.get("hints", {}).items()
        hinted = [
            [tr("hinted {attribute}", attribute=tr.name("attribute", name)), self._wording.value(left)]
            for name, left in hints
        ]
        return self._values(card.get("values", {})) + hinted

    def _title(self, card: dict[str, Any]) -> str:
        if "name" not in card:
            return self._tr("a face-down card") if card.get("face_down") else self._tr("an unseen card")
        return self._wording.cards[card["name"]] + (" " + self._tr("(face down)") if card.get("face_down") else "")


def _holders(zones: list[dict[str, Any]], seat: int | None = None) -> Iterator[tuple[int, int | None]]:
    """Each card's handle, and the seat in whose area it lies."""
    for zone in zones:
        for card in zone.get("cards", ()):
            yield card["handle"], zone.get("seat", seat)
            yield from _holders(card.get("zones", []), zone.get("seat", seat))
