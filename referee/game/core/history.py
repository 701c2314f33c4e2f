"""All that a viewer has been told. No position pays for this as it plays: it is built on demand, by playing again."""

from collections import Counter
from collections.abc import Iterator

from referee.data import Data
from referee.game.core.position import Position
from referee.runtime.effects import is_seen, shown_effect
from referee.runtime.events import Recorder
from referee.runtime.rendering import Viewer


def history(position: Position, viewer: Viewer) -> list[Data]:
    """The events of whole moves."""
    told: list[Data] = []
    values: Data = {}
    for again in position.replay(Recorder(position.engine.program.zones.knowledge)):
        told += filter(None, (event.seen_by(viewer) for event in again.take_events()))
        # Events do not tell of variables, so the history notes each that the viewer sees change.
        before, values = values, visible_values(again, viewer)
        if changed := {name: value for name, value in values.items() if name not in before or before[name] != value}:
            told.append({"type": "values", "changed": changed, "detail": True, "text": ""})
    return told


def picking_event(position: Position, viewer: Viewer) -> Data | None:
    """The choice that the viewer is in the middle of, as the last event of its history."""
    if viewer is None or not position.picking or viewer not in position.picking:
        return None
    head, picks = position.picking[viewer]
    info, renderer = position.engine.layout.declared(head), position.renderer(viewer)
    text = renderer.move(info.name, info.params, head[1:], handles=True)
    return {"type": "picking", "move": text, "picked": renderer.data(picks, info.picks), "detail": True, "text": ""}


def visible_values(position: Position, viewer: Viewer) -> Data:
    """Each variable and displayed value in the viewer's view, by a name such as `seat 0.score`."""
    view = position.engine.views.view(position.table, viewer)
    values = dict(view["values"])
    values.update((f"({name})", view[name]) for name in ("effects", "pending") if name in view)
    for number, seat in enumerate(view["seats"]):
        values.update((f"seat {number}.{name}", value) for name, value in seat["values"].items())
    for card in _cards(view["zones"]):
        values.update((f"card {card['handle']}.{name}", value) for name, value in card.get("values", {}).items())
    return values


def visible_pending(position: Position, viewer: Viewer) -> Counter[tuple[int, str]]:
    """The number of the line and the text of each pending effect that the viewer sees."""
    variable, renderer = position.engine.layout.pending, position.renderer(viewer)
    effects = position.table[variable.slot] if variable else ()
    return Counter((one.line, shown_effect(renderer, one)["text"]) for one in effects if is_seen(renderer, one))


def _cards(zones: list[Data]) -> Iterator[Data]:
    for zone in zones:
        for card in zone["cards"]:
            yield card
            yield from _cards(card.get("zones", []))
