"""A game in progress, as programs use it."""

from collections import Counter
from collections.abc import Sequence
from random import Random
from typing import Any

from referee.errors import IllegalMove, UsageError
from referee.game import history, playout, resample
from referee.game.engine import Data, with_picks
from referee.game.moves import DONE, PICK, Move, Moves
from referee.game.position import Position
from referee.game.spelling import Arguments, spelled
from referee.game.view import View
from referee.runtime.choices import Picks
from referee.runtime.events import Event
from referee.runtime.eyes import ALL_SEEING
from referee.runtime.program import FAULTS, RawMove
from referee.runtime.slots import ACTIVE, KNOWN, TICKS, WATCH


class State(Position):
    """`to_act` is the seats that must decide, `result` is None until the end, and `decisions` counts whole moves."""

    __slots__ = ()

    # One step at a time

    def legal_moves(self, seat: int) -> Sequence[Move]:
        """Empty if the seat is not to act. A choice of several things is a run of `pick` moves, and maybe `done`."""
        if seat not in self.to_act:
            return ()
        pause, engine = self._pause, self._engine
        handles = self._table[KNOWN][seat].copy()
        if engine.has_choice[pause[4]] and (run := self._run_of(seat)):
            info = engine.layout.moves[run[0][0]]
            picks = self._next_picks(seat, *run)
            return Moves(engine.layout, picks, seat, handles, (pause, *run), info.params[info.choice][1].inner)
        return Moves(engine.layout, pause[3] if pause[2] is seat else self._legal(seat), seat, handles, pause, None)

    def apply(self, seat: int, move: Move) -> None:
        """Make a move, or raise IllegalMove and change nothing. The move may come from another state's list."""
        pause = self._pause
        if type(move) is Move and move._among.moment is pause and move._among.seat == seat == pause[2]:
            if not self._engine.has_choice[pause[4]]:
                self._commit(seat, move._raw)
                return
        self._require_turn(seat)
        if not isinstance(move, Move):
            raise IllegalMove("unknown_move", f"{move!r:.60} is not a move. Take one from `legal_moves`.")
        run = self._run_of(seat)
        if run is None:
            self._apply_head(seat, move)
            return
        listed = self.legal_moves(seat)
        among = move._among
        if (
            among.seat != seat
            or type(among.moment) is not tuple
            or among.moment[0] is not pause
            or among.moment[1:] != run
        ):
            if move not in listed:
                raise IllegalMove("bad_choice", f"{move} is not one of the picks that are open now.")
            move = listed[listed.index(move)]
        self._pick(seat, run[0], run[1] if move._raw[0] == DONE else (*run[1], move._raw[1]), move._raw[0] == DONE)

    def _apply_head(self, seat: int, move: Move) -> None:
        info = self._engine.move_named(self._pause, move.name)
        if info.choice is None:
            self.submit(seat, info.name, move.args)
            return
        listed = self.legal_moves(seat)
        if move not in listed:
            raise IllegalMove("not_available", f"{move} is not one of the legal moves.")
        self._pick(seat, listed[listed.index(move)]._raw, (), False)

    def _run_of(self, seat: int) -> tuple[RawMove, Picks] | None:
        """The choice that the seat is in the middle of. If it is the only legal move, it has begun already."""
        if self._runs and seat in self._runs:
            return self._runs[seat]
        moves = self._legal(seat)
        return (moves[0], ()) if len(moves) == 1 and self._engine.layout.moves[moves[0][0]].choice is not None else None

    def _next_picks(self, seat: int, head: RawMove, picks: Picks) -> list[RawMove]:
        try:
            return self._engine.next_picks(self._table, self._pause, seat, head, picks)
        except FAULTS as error:
            raise UsageError(f"The picks cannot be listed: {error} Use `submit` to make the whole choice.") from None

    def _pick(self, seat: int, head: RawMove, picks: Picks, done: bool) -> None:
        at = self._engine.layout.moves[head[0]].choice + 1
        if done or len(picks) == head[at].most:
            self._commit(seat, with_picks(head, at, head[at].settled(picks)))
        else:
            self._runs = (self._runs or {}) | {seat: (head, picks)}

    def _require_turn(self, seat: int) -> None:
        if self.result is not None:
            raise IllegalMove("game_over", "The game is over.")
        if seat not in self.to_act:
            waiting = " and ".join(f"seat {other}" for other in self.to_act)
            raise IllegalMove("not_your_turn", f"It is not your decision. The game is waiting for {waiting}.")

    # A whole decision at a time, as on the wire and in a log. Each `submit` gives the move as a log names it.

    def decision(self, seat: int) -> Data | None:
        return self._engine.offered(self._table, self._pause, seat) if seat in self.to_act else None

    def submit(self, seat: int, name: str, args: Arguments = ()) -> Data:
        """Make a whole move by its name, with its arguments in order or by name."""
        return self._submit_spelled(seat, name, args, by_handle=True)

    def submit_record(self, seat: int, name: str, args: Arguments) -> Data:
        return self._submit_spelled(seat, name, args, by_handle=False)

    def _submit_spelled(self, seat: int, name: str, args: Arguments, *, by_handle: bool) -> Data:
        self._require_turn(seat)
        engine, table = self._engine, self._table
        move = spelled(
            engine.layout, engine.move_named(self._pause, name), args, table[KNOWN][seat] if by_handle else None
        )
        return self._submit(seat, engine.admitted(table, self._pause, seat, move))

    def submit_index(self, seat: int, index: int, picks: Sequence[int] = ()) -> Data:
        """Make the move at this index of `decision(seat)`. `picks` are indexes into its choice's candidates."""
        self._require_turn(seat)
        moves = self._legal(seat)
        if not 0 <= index < len(moves):
            raise IllegalMove("unknown_move", f"There is no move {index}. The legal moves are 0 to {len(moves) - 1}.")
        move = moves[index]
        choice = self._engine.layout.moves[move[0]].choice
        if choice is None:
            if picks:
                raise IllegalMove("bad_choice", "This move takes no picks.")
            return self._submit(seat, move)
        candidates = move[choice + 1].candidates
        if not all(0 <= pick < len(candidates) for pick in picks):
            raise IllegalMove("bad_choice", f"The candidates are 0 to {len(candidates) - 1}.")
        move = with_picks(move, choice + 1, tuple(candidates[pick] for pick in picks))
        return self._submit(seat, self._engine.admitted(self._table, self._pause, seat, move))

    def submit_default(self, seat: int) -> Data | None:
        """Make the first legal move that has the name of the decision's `default`, if there is one."""
        self._require_turn(seat)
        engine = self._engine
        default = engine.decision(self._pause).default
        move = next((move for move in self._legal(seat) if default and move[0] == default.number), None)
        if move is None or default is None:
            return None
        if default.choice is not None:
            self._table[TICKS] = 0
            try:
                picks = engine.completed(self._table, self._pause, seat, move, ())
            except FAULTS:
                return None
            move = with_picks(move, default.choice + 1, move[default.choice + 1].settled(picks))
        return self._submit(seat, move)

    def _submit(self, seat: int, move: RawMove) -> Data:
        self._commit(seat, move)
        return self._engine.record(move)

    # What is known

    def view(self, seat: int | None) -> View:
        """The present table as this seat knows it. None is a spectator."""
        self._require_viewer(seat)
        engine, table, result = self._engine, self._table, self.result
        data = {
            "seat": seat,
            "active": table[ACTIVE],
            "to_act": list(self.to_act),
            "decision": engine.decision(self._pause).name if self._pause else None,
            **engine.viewer.view(table, seat),
            "result": result
            and {"winners": list(result.winners), "reason": result.reason, "payoffs": list(result.payoffs)},
        }
        if seat is not None and self._runs and seat in self._runs:
            head, picks = self._runs[seat]
            info = engine.layout.moves[head[0]]
            data["picked"] = engine.eyes(table, seat).data(picks, info.params[info.choice][1])
        return View(data)

    def history(self, seat: int | None) -> list[Data]:
        """All that this seat has been told, oldest first: its information set."""
        self._require_viewer(seat)
        return history.history(self, seat)

    def _require_viewer(self, seat: int | None) -> None:
        if seat is not None and seat != ALL_SEEING and seat not in range(self.game.seats):
            raise UsageError(f"There is no seat {seat!r}. The seats are 0 to {self.game.seats - 1}.")

    def take_events(self) -> list[Event]:
        """The events since this was last called, if the state was started with `watch`."""
        return [] if self._table[WATCH] is None else self._table[WATCH].take_events()  # type: ignore[no-any-return]

    def take_chance(self) -> list[Data]:
        """The chance outcomes since this was last called, if the state was started with `watch`."""
        recorder = self._table[WATCH]
        if recorder is None:
            return []
        chance: list[Data] = recorder.chance
        recorder.chance = []
        return chance

    # Search

    def resample(self, seat: int, seed: int | None = None) -> "State":
        """A state with the same view and legal moves for this seat, and all that it does not know dealt anew."""
        self._require_viewer(seat)
        return resample.resample(self, seat, seed)

    def estimate(self, seat: int) -> int | None:
        """How well the seat stands, by the rules' own `def estimate`. None if they have none."""
        self._table[TICKS] = 0
        found = self._engine.estimate and self._engine.estimate(self._table, seat)
        return found[0] if found else None

    def playout(self, rng: Random, most: int | None = None, counts: Counter[str] | None = None) -> None:
        """Make uniformly random moves until the game ends, or `most` of them. `counts` tallies them by name."""
        playout.playout(self, rng, most, counts)

    def __repr__(self) -> str:
        return f"<State of {self.game.name} after {self.decisions} decisions: {self.result or f'to act {self.to_act}'}>"
