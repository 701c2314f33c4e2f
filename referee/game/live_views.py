"""The views of a state that is looked at after every move, as a server's is."""

from typing import Any

from referee.game.state import State
from referee.runtime.view_cache import ViewCache


class LiveViews:
    """`data(seat)` equals `state.view(seat).data`, but shares its parts with earlier ones, and must not be changed."""

    def __init__(self, state: State) -> None:
        self._state = state
        self._cache = ViewCache(state._engine.views)
        self._seen: object = None

    def data(self, seat: int | None) -> dict[str, Any]:
        state = self._state
        if self._seen != state.decisions:
            state._know()
            self._cache.catch_up(state._table)
            self._seen = state.decisions
        return state._framed(seat, self._cache.view(state._table, seat)).data
