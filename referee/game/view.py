"""The table as one viewer knows it."""

import json
from dataclasses import dataclass
from typing import Any

from referee.game.core.history import picking_event
from referee.game.core.position import Position
from referee.runtime.rendering import Viewer


@dataclass(frozen=True)
class View:
    """One view. Its `data` is plain lists and dicts, laid out as docs/library.md says, and the caller's own copy."""

    data: dict[str, Any]

    def to_json(self) -> str:
        return json.dumps(self.data, ensure_ascii=False, separators=(",", ":"))


def view_data(position: Position, viewer: Viewer, shown: dict[str, Any]) -> dict[str, Any]:
    """The data of a whole view, given the part that shows the table."""
    result = position.result
    data = {
        "seat": viewer,
        "active": position.active,
        "to_act": list(position.to_act),
        "decision": position.decision.name if position.to_act else None,
        **shown,
        "result": result
        and {"winners": list(result.winners), "reason": result.reason, "payoffs": list(result.payoffs)},
    }
    if out := position.out:
        data["out"] = list(out)
    if picking := picking_event(position, viewer):
        data["picked"] = picking["picked"]
    return data
