"""All that a viewer has been told. No state pays for this as it plays: it is built on demand, by playing again."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from referee.game.position import Position, unchained
from referee.runtime.events import Recorder
from referee.runtime.slots import ANSWERS, SEAM, WATCH

Told = dict[str, Any]


@dataclass(frozen=True)
class Resampled:
    """The origin of a resampled state. Only `seat` has a past there: the others' was dealt anew, and is not known."""

    start: Position
    seat: int
    source: Position | None


def history(position: Position, viewer: int | None) -> list[Told]:
    origin, table = position._origin, position._table
    answers = iter(unchained(table[ANSWERS]))
    seam = None if table[SEAM] is None else lambda *_: next(answers)[0]
    told: list[Told] = []
    if isinstance(origin, Resampled):
        if viewer == origin.seat and origin.source is not None:
            told = history(origin.source, viewer)
        again = origin.start.clone()
        again._table[WATCH] = Recorder(again._engine.program.zones.knowledge)
    else:
        again = Position.begin(position.game, origin, seam, watch=True)
    values = _values(again, viewer) if told else {}
    move: Any
    for seat, move in [(-1, None), *unchained(position._trail)]:
        if seat is None:
            again._finish(move)
        elif move is not None and again.result is None:
            again._commit(seat, move)
        told += filter(None, (event.seen_by(viewer) for event in again._table[WATCH].take_events()))
        before, values = values, _values(again, viewer)
        if changed := {name: value for name, value in values.items() if name not in before or before[name] != value}:
            told.append({"type": "values", "changed": changed, "detail": True, "text": ""})
    return told


def _values(position: Position, viewer: int | None) -> Told:
    """Events do not tell of variables, so the history notes each that the viewer sees change."""
    view = position._engine.viewer.view(position._table, viewer)
    values = dict(view["values"])
    for number, seat in enumerate(view["seats"]):
        values.update((f"seat {number}.{name}", value) for name, value in seat["values"].items())
    for card in _cards(view["zones"]):
        values.update((f"card {card['handle']}.{name}", value) for name, value in card.get("values", {}).items())
    return values


def _cards(zones: list[Told]) -> Iterator[Told]:
    for zone in zones:
        for card in zone["cards"]:
            yield card
            yield from _cards(card.get("zones", []))
