"""One seat's worlds: states that were resampled from what the seat knows, for it to search in."""

from typing import TYPE_CHECKING
from weakref import WeakKeyDictionary

from cachetools import LRUCache

from referee.errors import ResampleError
from referee.game import Game, State
from referee.replay import Match
from referee.replay.match_state import fault_record
from referee.service import wire
from referee.service.failures import Forbidden, NotFound, WrongPhase
from referee.v1 import search_pb2

if TYPE_CHECKING:
    from referee.game.module import GameModule

_modules: "WeakKeyDictionary[Game, GameModule]" = WeakKeyDictionary()


class Worlds:
    """The true state is used only to resample from."""

    def __init__(self, match: Match, seat: int, most: int) -> None:
        self.states: LRUCache[int, State] = LRUCache(most)
        self.seats = match.game.seats
        self._match = match
        self._seat = seat

    @property
    def module(self) -> "GameModule":
        """A worker's matches of the same rules and options share one game, and so one module."""
        try:
            from referee.game.module import GameModule
        except (ImportError, OSError, RuntimeError):
            raise Forbidden("This server makes no modules, since wasmtime does not load on its machine.") from None
        if (game := self._match.game) not in _modules:
            _modules[game] = GameModule(game)
        return _modules[game]

    @property
    def open_decision(self) -> int | None:
        """The id of the decision that the seat has to make in the match."""
        return self._match.decisions_closed[self._seat] + 1 if self._seat in self._match.waiting else None

    def find(self, world_id: int) -> State:
        if world_id not in self.states:
            raise NotFound(f"There is no world {world_id}. Resample to get a new one.")
        return self.states[world_id]

    def resampled(self, seed: int) -> State:
        if self._match.state is None or self._match.result is not None:
            raise WrongPhase("A match can be resampled only while it is being played.")
        try:
            return self._match.state.resample(self._seat, seed, hurry=True)
        except ResampleError as error:
            raise WrongPhase(str(error)) from None

    def play(self, state: State, move: wire.PlainMove) -> None:
        which, rest = move
        if which is None:
            raise wire.not_a_move()
        if isinstance(which, int):
            state.submit_index(self._mover(state), which, rest)
        else:
            state.submit(self._mover(state), which, rest)

    def message(self, world_id: int, with_view: bool, with_estimates: bool) -> search_pb2.World:
        state = self.states[world_id]
        seat, ended = self._mover(state), state.result
        world = search_pb2.World(id=world_id)
        if with_view:
            world.view.MergeFromString(wire.view(state.view(seat).data))
        if with_estimates:
            known = [one for one in map(state.estimate, range(self.seats)) if one is not None]
            world.estimates.extend(known if len(known) == self.seats else ())
        if ended is None:
            world.seat = seat
            world.decision.MergeFromString(wire.decision(state.decision(seat) or {}, 0))
        else:
            fault = ended.fault and fault_record(ended.fault)
            world.result.CopyFrom(wire.result(ended._asdict() | {"fault": fault}))
        return world

    def _mover(self, state: State) -> int:
        """The searching seat if it is asked, or else the first seat that is."""
        return state.to_act[0] if state.to_act and self._seat not in state.to_act else self._seat
