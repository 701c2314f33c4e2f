"""A game in progress, as programs use it."""

from collections import Counter
from collections.abc import Sequence
from random import Random

from referee.errors import IllegalMove, UsageError
from referee.game import history, playout, resample
from referee.game.engine import Data, with_picks
from referee.game.moves import DONE, Move, Moves, Run
from referee.game.position import Position
from referee.game.spelling import Arguments, spelled
from referee.game.view import View
from referee.limits import DECISIONS
from referee.runtime.choices import Picks
from referee.runtime.events import Event
from referee.runtime.program import MACHINE_FAULTS, RawMove
from referee.runtime.rendering import ALL_SEEING
from referee.runtime.slots import ACTIVE, KNOWN, STEPS, TICKS, WATCH


class State(Position):
    """`to_act` is the seats that must decide, `result` is None until the end, and `decisions` counts whole moves."""

    __slots__ = ()

    # One step at a time

    def legal_moves(self, seat: int) -> Sequence[Move]:
        """Empty if the seat is not to act. A choice of several things is a run of `pick` moves, and maybe `done`."""
        if seat not in self.to_act:
            return ()
        pause, engine = self._pause, self._engine
        raw = pause[3] if pause[2] is seat else self._legal(seat)
        if engine.is_plain[pause[4]]:
            return engine.plain_moves[tuple(raw)]
        if engine.has_choice[pause[4]] and (run := self._run_of(seat)):
            moves: Moves = Run()
            moves.raw, moves.moment = self._next_picks(seat, *run), (pause, *run)
        else:
            moves = Moves()
            moves.raw = raw
            moves.moment = pause
        moves.seat = seat
        moves.position = self
        known = self._table[KNOWN]
        moves.handles = self.decisions if known is None else known[seat].copy()
        return moves

    def apply(self, seat: int, move: Move) -> None:
        """Make a move, or raise IllegalMove and change nothing. The move may come from another state's list."""
        pause, engine, table = self._pause, self._engine, self._table
        if not (
            type(move) is Move
            and pause
            and pause[2] is seat
            and (move._raw in pause[3] if move._among is engine.plain_moves else move._among.moment is pause)
            and not engine.has_choice[pause[4]]
            and table[WATCH] is None
        ):
            self._apply_with_care(seat, move)
            return
        # One seat makes a move that was just listed, and nobody watches. This is `_commit` and `_run` for that case.
        self._trail = (self._trail, seat, move._raw)
        self.decisions += 1
        table[STEPS] = table[TICKS] = 0
        frame, pieces = pause[1], engine.pieces
        try:
            frame = pieces[frame[0]](table, frame, move._raw)
            while frame[0]:
                frame = pieces[frame[0]](table, frame)
        except BaseException as stop:
            self._stopped(stop)
            return
        if type(frame[2]) is int and self.decisions < DECISIONS:
            self._pause = frame
            self.to_act = engine.alone[frame[2]]
        else:
            self._paused(frame)

    def _apply_with_care(self, seat: int, move: Move) -> None:
        self._require_turn(seat)
        if not isinstance(move, Move):
            raise IllegalMove("unknown_move", f"{move!r:.60} is not a move. Take one from `legal_moves`.")
        run = self._run_of(seat)
        if run is None:
            self._apply_head(seat, move)
            return
        among = move._among
        if not (
            type(among) is Run and among.seat == seat and among.moment[0] is self._pause and among.moment[1:] == run
        ):
            listed = self.legal_moves(seat)
            if move not in listed:
                raise IllegalMove("bad_choice", f"{move} is not one of the picks that are open now.")
            move = listed[listed.index(move)]
        self._pick(seat, run[0], run[1] if move._raw[0] == DONE else (*run[1], move._raw[1]), move._raw[0] == DONE)

    def _apply_head(self, seat: int, move: Move) -> None:
        info = self._engine.move_named(self._pause, move.name)
        if move._among.moment is not self._pause or move._among.seat != seat:
            if not info.at:
                self.submit(seat, info.name, move.args)
                return
            listed = self.legal_moves(seat)
            if move not in listed:
                raise IllegalMove("not_available", f"{move} is not one of the legal moves.")
            move = listed[listed.index(move)]
        if info.at:
            self._pick(seat, move._raw, (), False)
        else:
            self._commit(seat, move._raw)

    def _run_of(self, seat: int) -> tuple[RawMove, Picks] | None:
        """The choice that the seat is in the middle of. If it is the only legal move, it has begun already."""
        if self._runs and seat in self._runs:
            return self._runs[seat]
        moves = self._legal(seat)
        return (moves[0], ()) if len(moves) == 1 and self._engine.layout.moves[moves[0][0]].choice is not None else None

    def _next_picks(self, seat: int, head: RawMove, picks: Picks) -> list[RawMove]:
        try:
            return self._engine.next_picks(self._table, self._pause, seat, head, picks)
        except MACHINE_FAULTS as error:
            raise UsageError(f"The picks cannot be listed: {error} Use `submit` to make the whole choice.") from None

    def _pick(self, seat: int, head: RawMove, picks: Picks, done: bool) -> None:
        at = self._engine.layout.moves[head[0]].at
        if done or len(picks) == head[at].most:
            self._commit(seat, with_picks(head, at, head[at].settled(picks)))
        else:
            self._runs = (self._runs or {}) | {seat: (head, picks)}

    def _require_turn(self, seat: int) -> None:
        if self.result is not None:
            raise IllegalMove("game_over", "The game is over.")
        if type(seat) is not int or seat not in self.to_act:
            waiting = " and ".join(f"seat {other}" for other in self.to_act)
            raise IllegalMove("not_your_turn", f"It is not your decision. The game is waiting for {waiting}.")

    # A whole decision at a time, as on the wire and in a log. Each `submit` gives the move as a log names it.

    def decision(self, seat: int) -> Data | None:
        self._know()
        return self._engine.offered(self._table, self._pause, seat) if seat in self.to_act else None

    def submit(self, seat: int, name: str, args: Arguments = ()) -> Data:
        """Make a whole move by its name, with its arguments in order or by name."""
        return self._submit_spelled(seat, name, args, by_handle=True)

    def submit_record(self, seat: int, name: str, args: Arguments) -> Data:
        return self._submit_spelled(seat, name, args, by_handle=False)

    def _submit_spelled(self, seat: int, name: str, args: Arguments, *, by_handle: bool) -> Data:
        self._know()
        self._require_turn(seat)
        engine, table = self._engine, self._table
        move = spelled(
            engine.layout, engine.move_named(self._pause, name), args, table[KNOWN][seat] if by_handle else None
        )
        return self._submit_judged(seat, move)

    def submit_index(self, seat: int, index: int, picks: Sequence[int] = ()) -> Data:
        """Make the move at this index of `decision(seat)`. `picks` are indexes into its choice's candidates."""
        self._require_turn(seat)
        moves = self._legal(seat)
        if not isinstance(index, int) or not 0 <= index < len(moves):
            raise IllegalMove("unknown_move", f"There is no move {index}. The legal moves are 0 to {len(moves) - 1}.")
        move = moves[index]
        choice = self._engine.layout.moves[move[0]].choice
        if choice is None:
            if picks:
                raise IllegalMove("bad_choice", "This move takes no picks.")
            return self._submit(seat, move)
        candidates = move[choice + 1].candidates
        if not all(isinstance(pick, int) and 0 <= pick < len(candidates) for pick in picks):
            raise IllegalMove("bad_choice", f"The candidates are 0 to {len(candidates) - 1}.")
        self._know()
        move = with_picks(move, choice + 1, tuple(candidates[pick] for pick in picks))
        return self._submit_judged(seat, move)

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
            except MACHINE_FAULTS as error:
                move = with_picks(move, default.at, ())
                self._cut_short(seat, move, error)
                return engine.record(move)
            move = with_picks(move, default.choice + 1, move[default.choice + 1].settled(picks))
        return self._submit(seat, move)

    def _submit_judged(self, seat: int, move: RawMove) -> Data:
        try:
            move = self._engine.admitted(self._table, self._pause, seat, move)
        except MACHINE_FAULTS as error:
            self._cut_short(seat, move, error)
            return self._engine.record(move)
        return self._submit(seat, move)

    def _submit(self, seat: int, move: RawMove) -> Data:
        self._commit(seat, move)
        return self._engine.record(move)

    # What is known

    def view(self, seat: int | None) -> View:
        """The present table as this seat knows it. None is a spectator."""
        self._require_viewer(seat)
        self._know()
        return self._framed(seat, self._engine.views.view(self._table, seat))

    def _framed(self, seat: int | None, shown: Data) -> View:
        engine, table, result = self._engine, self._table, self.result
        data = {
            "seat": seat,
            "active": table[ACTIVE],
            "to_act": list(self.to_act),
            "decision": engine.decision(self._pause).name if self._pause else None,
            **shown,
            "result": result
            and {"winners": list(result.winners), "reason": result.reason, "payoffs": list(result.payoffs)},
        }
        if picked := self._picked(seat):
            data["picked"] = picked["picked"]
        return View(data)

    def history(self, seat: int | None) -> list[Data]:
        """All that this seat has been told, oldest first: its information set."""
        self._require_viewer(seat)
        picked = self._picked(seat)
        return history.history(self, seat) + ([picked] if picked else [])

    def _picked(self, seat: int | None) -> Data | None:
        """The choice that the seat is in the middle of, as the last event of its history."""
        if seat is None or not self._runs or seat not in self._runs:
            return None
        head, picks = self._runs[seat]
        self._know()
        info, renderer = self._engine.layout.moves[head[0]], self._engine.renderer(self._table, seat)
        text = renderer.move(info.name, info.params, head[1:], handles=True)
        return {"type": "picking", "move": text, "picked": renderer.data(picks, info.picks), "detail": True, "text": ""}

    def _require_viewer(self, seat: int | None) -> None:
        if seat is not None and (type(seat) is not int or seat != ALL_SEEING):
            self._require_seat(seat)

    def take_events(self) -> list[Event]:
        """The events since this was last called, if the state was started with `watch`."""
        return [] if self._table[WATCH] is None else self._table[WATCH].take_events()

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
        self._require_seat(seat)
        if seed is not None and not isinstance(seed, int):
            raise UsageError(f"A seed is a whole number, not {seed!r:.40}.")
        return resample.resample(self, seat, seed)

    def estimate(self, seat: int) -> int | None:
        """How well the seat stands, by the rules' own `def estimate`. None if they have none."""
        self._require_seat(seat)
        if self.result is not None:
            self._know()
        self._table[TICKS] = 0
        found = self._engine.estimate and self._engine.estimate(self._table, seat)
        return found[0] if found else None

    def playout(self, rng: Random, most: int | None = None, counts: Counter[str] | None = None) -> None:
        """Make uniformly random moves until the game ends, or `most` of them. `counts` tallies them by name."""
        playout.playout(self, rng, most, counts)

    def __repr__(self) -> str:
        return f"<State of {self.game.name} after {self.decisions} decisions: {self.result or f'to act {self.to_act}'}>"
