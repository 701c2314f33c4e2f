"""The views of a state that is looked at after every move, as a server's is."""

from typing import Any

from referee.game.state import State
from referee.game.view import view_data
from referee.runtime.rendering import Viewer
from referee.runtime.view_cache import ViewCache
from referee.runtime.views import AS_DATA, Packing


class LiveViews:
    """Cached views. `data(seat)` equals `state.view(seat).data`, but shares its parts, so nobody may change it.

    With a `packing`, its zones are in that form, so a card that lies still is packed only once.
    """

    def __init__(self, state: State, packing: Packing = AS_DATA) -> None:
        self._position = state.position
        self._cache = ViewCache(state.position.engine.views, packing)
        self._seen: object = None

    def data(self, seat: Viewer) -> dict[str, Any]:
        position = self._position
        if self._seen != position.decisions:
            position.track()
            self._cache.catch_up(position.table)
            self._seen = position.decisions
        return view_data(position, seat, self._cache.view(position.table, seat))
