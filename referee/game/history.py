"""All that a viewer has been told. No state pays for this as it plays: it is built on demand, by playing again."""

from collections.abc import Iterator
from typing import Any

from referee.game.position import Position, Resampled
from referee.runtime.slots import WATCH

Data = dict[str, Any]


def history(position: Position, viewer: int | None) -> list[Data]:
    origin = position._origin
    told: list[Data] = []
    values: Data = {}
    if isinstance(origin, Resampled) and viewer == origin.seat and origin.source is not None:
        told, values = history(origin.source, viewer), _values(origin.start, viewer)
    for again in position._replayed(watch=True):
        told += filter(None, (event.seen_by(viewer) for event in again._table[WATCH].take_events()))
        before, values = values, _values(again, viewer)
        if changed := {name: value for name, value in values.items() if name not in before or before[name] != value}:
            told.append({"type": "values", "changed": changed, "detail": True, "text": ""})
    return told


def _values(position: Position, viewer: int | None) -> Data:
    """Events do not tell of variables, so the history notes each that the viewer sees change."""
    view = position._engine.views.view(position._table, viewer)
    values = dict(view["values"])
    for number, seat in enumerate(view["seats"]):
        values.update((f"seat {number}.{name}", value) for name, value in seat["values"].items())
    for card in _cards(view["zones"]):
        values.update((f"card {card['handle']}.{name}", value) for name, value in card.get("values", {}).items())
    return values


def _cards(zones: list[Data]) -> Iterator[Data]:
    for zone in zones:
        for card in zone["cards"]:
            yield card
            yield from _cards(card.get("zones", []))
