"""A game in progress, as programs use it."""

from collections import Counter
from collections.abc import Callable, Sequence
from random import Random
from typing import Any, TypeVar

from referee.data import Data
from referee.errors import IllegalMove, UsageError
from referee.game.arguments import Arguments, submit_named
from referee.game.core.decision import Decision
from referee.game.core.history import history, picking_event
from referee.game.core.playout import playout
from referee.game.core.position import Position
from referee.game.core.recall import information_key
from referee.game.core.sampling import resample
from referee.game.moves import Move, Moves, next_picks, plain_listing
from referee.game.view import View, view_data
from referee.runtime.events import Event
from referee.runtime.rendering import ALL_SEEING, Viewer
from referee.runtime.result import Fault, Result
from referee.runtime.slots import KNOWN, WATCH
from referee.runtime.teams import CAUSES, DropOut, team_outcome

Answer = TypeVar("Answer")


class State:
    """A game in progress. `to_act` is the seats that must decide, and `result` is None until the end.

    `position` is the core's own, which is not public. `to_act` and `result` are copied from it after each change, since
    a program's loop reads them at every move, and a property costs a call.
    """

    __slots__ = ("position", "result", "to_act")

    position: Position
    to_act: tuple[int, ...]
    result: Result | None

    @property
    def game(self) -> Any:
        """The Game that started it."""
        return self.position.engine.game

    @property
    def decisions(self) -> int:
        """The number of whole moves made."""
        return self.position.decisions

    @property
    def out(self) -> tuple[int, ...]:
        """The seats that have dropped out, if the rules have a trigger on `drop_out`."""
        return self.position.out

    # One move or pick at a time

    def legal_moves(self, seat: int) -> Sequence[Move]:
        """Empty if the seat is not to act. A choice of several things is a run of `pick` moves, and maybe `done`."""
        position = self.position
        if position.asked is seat:
            legal = position.listed
        elif seat in self.to_act:
            legal = position.legal(seat)
        else:
            return ()
        engine = position.engine
        if engine.is_plain[position.decision_number]:
            try:
                return engine.plain_moves[tuple(legal)]
            except KeyError:
                return plain_listing(engine, tuple(legal))
        moves: Moves | None
        if not engine.has_choice[position.decision_number] or (moves := next_picks(Decision(position, seat))) is None:
            moves = Moves()
            moves.raw = legal
        moves.moment = position.listed
        moves.seat = seat
        moves.position = position
        if engine.prints_slot:
            moves.prints = position.table[engine.prints_slot]
        known = position.table[KNOWN]
        moves.handles = position.decisions if known is None else known[seat].copy()
        return moves

    def apply(self, seat: int, move: Move) -> None:
        """Make a move, or raise IllegalMove and change nothing. The move may come from another state's list."""
        position = self.position
        try:
            # Most often, one seat is asked and makes a whole move that was just listed, and nobody watches.
            if (
                type(move) is Move
                and position.asked is seat
                and position.table[WATCH] is None
                and (
                    (move.raw in position.listed and not position.picking)
                    if move.listing.moment is position.engine
                    else move.listing.moment is position.listed
                    and not position.engine.has_choice[position.decision_number]
                )
            ):
                position.run(seat, move.raw)
            else:
                self._apply_any(Decision.due(position, seat), move)
        finally:
            self.to_act = position.to_act
            self.result = position.result

    def _apply_any(self, decision: Decision, move: Move) -> None:
        if not isinstance(move, Move):
            raise IllegalMove("unknown_move", f"{move!r:.60} is not a move. Take one from `legal_moves`.")
        picking = decision.picking()
        info = None if picking else decision.move_named(move.name)
        if not move.listing.is_of(decision):
            if info and not info.picks_at:
                submit_named(decision, info.name, move.args, by_handle=True)
                return
            listed = self.legal_moves(decision.seat)
            if move not in listed and picking:
                raise IllegalMove("bad_choice", f"{move} is not one of the picks that are open now.")
            if move not in listed:
                raise IllegalMove("not_available", f"{move} is not one of the legal moves.")
            move = listed[listed.index(move)]
        decision.take(move.raw)

    # A whole decision at a time, as on the wire and in a log. Each `submit` gives the move as a log names it.

    def decision(self, seat: int, *, labels: bool = True) -> Data | None:
        """What the seat is asked, with its whole moves, or None if it is not to act."""
        return Decision(self.position, seat).as_data(labels=labels) if seat in self.to_act else None

    def submit(self, seat: int, name: str, args: Arguments = ()) -> Data:
        """Make a whole move by its name, with its arguments in order or by name."""
        return self._changed_by(submit_named, Decision.due(self.position, seat), name, args, True)

    def submit_record(self, seat: int, name: str, args: Arguments) -> Data:
        """Make a move as a log names it, with cards by their true ids."""
        return self._changed_by(submit_named, Decision.due(self.position, seat), name, args, False)

    def submit_index(self, seat: int, index: int, picks: Sequence[int] = ()) -> Data:
        """Make the move at this index of `decision(seat)`. `picks` are indexes into its choice's candidates."""
        return self._changed_by(Decision.due(self.position, seat).submit_index, index, picks)

    def submit_default(self, seat: int) -> Data | None:
        """Make the first legal move that has the name of the decision's `default`, if there is one."""
        decision = Decision.due(self.position, seat)
        defaults = decision.defaults()
        return self._changed_by(decision.submit_listed, defaults[0]) if defaults else None

    def drop_out(self, seats: int | Sequence[int], cause: str = "resignation") -> None:
        """A seat resigns, or leaves by `timeout` or `forfeit`. Its team loses, and the rules may let others play on."""
        named = (*seats,) if isinstance(seats, Sequence) else (seats,)
        if not named or cause not in CAUSES:
            raise UsageError(f"Name a seat, and one of the causes {', '.join(CAUSES)}.")
        for seat in named:
            require_seat(self.position, seat)
            if self.result is not None:
                raise IllegalMove("game_over", "The game is over.")
            if seat in self.out:
                raise IllegalMove("not_now", f"Seat {seat} is out already.")
        self._changed_by(self.position.drop_out, DropOut(tuple(sorted(set(named))), cause))

    def end(self, reason: str, winners: Sequence[int] = (), fault: Fault | None = None) -> None:
        """End the game from outside, whatever its rules say. A game that is over stays as it ended."""
        for seat in winners:
            require_seat(self.position, seat)
        if self.result is None:
            layout = self.position.engine.layout
            result = team_outcome(layout.sides, tuple(range(layout.seats)), reason, tuple(winners), None)
            self._changed_by(self.position.end, result._replace(fault=fault))

    def _changed_by(self, change: Callable[..., Answer], *args: Any) -> Answer:
        try:
            return change(*args)
        finally:
            self.to_act = self.position.to_act
            self.result = self.position.result

    # What is known

    def view(self, seat: Viewer) -> View:
        """The present table as this seat knows it. None is a spectator."""
        self._require_viewer(seat)
        position = self.position
        position.track()
        return View(view_data(position, seat, position.engine.views.view(position.table, seat)))

    def history(self, seat: Viewer) -> list[Data]:
        """All that this seat has been told, oldest first: its information set."""
        self._require_viewer(seat)
        picking = picking_event(self.position, seat)
        return history(self.position, seat) + ([picking] if picking else [])

    def information_key(self, seat: int) -> bytes:
        """16 bytes that are equal for two states of a game exactly if the seat cannot tell them apart."""
        require_seat(self.position, seat)
        return information_key(self.position, seat)

    def take_events(self) -> list[Event]:
        """The events since this was last called, if the state was started with `watch`."""
        return self.position.take_events()

    def take_chance(self) -> list[Data]:
        """The chance outcomes since this was last called, if the state was started with `watch`."""
        return self.position.take_chance()

    def _require_viewer(self, seat: Viewer) -> None:
        if seat is not None and (type(seat) is not int or seat != ALL_SEEING):
            require_seat(self.position, seat)

    # Search

    def clone(self) -> "State":
        """An independent copy. It shares the chance callback, if there is one, and collects no events."""
        copy = State()
        copy.position = self.position.clone()
        copy.to_act = self.to_act
        copy.result = self.result
        return copy

    def resample(self, seat: int, seed: int | None = None, *, hurry: bool = False) -> "State":
        """A state that play could have reached, in which this seat has the same history, view and legal moves."""
        require_seat(self.position, seat)
        if seed is not None and not isinstance(seed, int):
            raise UsageError(f"A seed is a whole number, not {seed!r:.40}.")
        return state_of(resample(self.position, seat, seed, hurry))

    def estimate(self, seat: int) -> int | None:
        """How well the seat stands, by the rules' own `def estimate`. None if they have none."""
        require_seat(self.position, seat)
        return self.position.estimate(seat)

    def playout(self, rng: Random, most: int | None = None, counts: Counter[str] | None = None) -> None:
        """Make uniformly random moves until the game ends, or `most` of them. `counts` tallies them by name."""
        try:
            playout(self.position, rng, most, counts)
        finally:
            self.to_act = self.position.to_act
            self.result = self.position.result

    def __copy__(self) -> "State":
        return self.clone()

    def __deepcopy__(self, _: object) -> "State":
        return self.clone()

    def __repr__(self) -> str:
        return f"<State of {self.game.name} after {self.decisions} decisions: {self.result or f'to act {self.to_act}'}>"


def require_seat(position: Position, seat: object) -> None:
    seats = position.engine.layout.seats
    if type(seat) is not int or not 0 <= seat < seats:
        raise UsageError(f"There is no seat {seat!r:.40}. The seats are 0 to {seats - 1}.")


def state_of(position: Position) -> State:
    """The public face of a position. Moves are made through the State from then on."""
    state = State()
    state.position = position
    state.to_act = position.to_act
    state.result = position.result
    return state
