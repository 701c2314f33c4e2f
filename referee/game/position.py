"""A game in progress, in the engine's own terms. `State` puts a seat's terms on top of it."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Self

from referee import limits
from referee.errors import UsageError
from referee.game.engine import Engine, legal
from referee.runtime.budget import Over, untimed
from referee.runtime.chance import CallbackError, Chance
from referee.runtime.events import Recorder
from referee.runtime.primitives import outcome
from referee.runtime.program import FAULTS, Pause, RawMove
from referee.runtime.result import Fault, Result
from referee.runtime.slots import ANSWERS, CALLBACK, KEY, KNOWN, STEPS, TICKS, WATCH, Table

if TYPE_CHECKING:
    from referee.game.game import Game

# The whole moves made so far, as nested triples: the earlier ones, a seat, its move. An ending from outside has the
# seat None, and its Result for a move.
Trail = tuple[Any, int | None, Any] | None


@dataclass(frozen=True)
class Resampled:
    """The origin of a resampled state. Only `seat` has a past there: the others' was dealt anew, and is not known."""

    start: "Position"
    seat: int
    source: "Position | None"


class Position:
    """`_origin` is where `_trail` starts: a key, a Resampled, or None if the trail cannot be played again.

    `_sealed` holds the moves that wait for other seats' in a simultaneous decision, and `_runs` each seat's choice in
    progress. Both are replaced, never changed, so that clones can share them.

    A position starts *blind*: it keeps no track of who knows what, since most playouts are never looked at. The first
    look plays the trail again with knowledge tracked, and from then on it keeps track.
    """

    __slots__ = (
        "_engine",
        "_origin",
        "_past",
        "_pause",
        "_runs",
        "_sealed",
        "_table",
        "_trail",
        "decisions",
        "game",
        "result",
        "to_act",
    )

    game: "Game"
    to_act: tuple[int, ...]
    result: Result | None
    decisions: int
    _engine: Engine
    _table: Table
    _pause: Pause
    _origin: Any
    _trail: Trail
    _past: list[list[list[int]]] | None
    _sealed: dict[int, RawMove] | None
    _runs: dict[int, tuple[RawMove, tuple[Any, ...]]] | None

    def __init__(self, game: "Game", key: bytes, initial: Table) -> None:
        self.game = game
        self._engine = engine = game.engine
        self._table = table = engine.program.copy(initial)
        table[KEY] = self._origin = key
        self.result = self._trail = self._sealed = self._runs = self._past = None
        self._pause = self.to_act = ()
        self.decisions = 0

    @classmethod
    def laid_out(cls, game: "Game", key: bytes, chance: Chance | None, watch: bool) -> Self:
        """The table before play, on which no rule has run."""
        self = cls(game, key, game.engine.program.initial)
        self._table[CALLBACK] = chance
        if watch:
            self._table[WATCH] = Recorder(game.engine.program.zones.knowledge)
        return self

    @classmethod
    def begin(cls, game: "Game", key: bytes, chance: Chance | None, watch: bool) -> Self:
        self = cls.laid_out(game, key, chance, watch)
        self._run(self._engine.main, None)
        return self

    def _know(self) -> list[list[int]]:
        """Every viewer's handles, which a blind position works out now."""
        if self._table[KNOWN] is None:
            *_, again = self._replayed()
            again._table[CALLBACK] = self._table[CALLBACK]
            self._table[:] = again._table
        known: list[list[int]] = self._table[KNOWN]
        return known

    def _handles_at(self, decisions: int, seat: int) -> list[int]:
        """A seat's handles as they were after that many decisions, for moves that were listed while blind."""
        if self._know() and decisions == self.decisions:
            return self._know()[seat].copy()
        if self._past is None or decisions >= len(self._past):
            past: list[list[list[int]]] = []
            for again in self._replayed():
                known = again._table[KNOWN]
                past.append(past[-1] if past and past[-1] == known else [*map(list.copy, known)])
            self._past = past
        return self._past[decisions][seat]

    def _replayed(self, *, watch: bool = False) -> Iterator["Position"]:
        """One position that plays the trail with knowledge tracked, given at the start and after each move."""
        answers = iter(unchained(self._table[ANSWERS]))
        seam = None if self._table[CALLBACK] is None else lambda *_: next(answers)[0]
        if isinstance(self._origin, Resampled):
            again, trail = self._origin.start.clone(), [(None, None), *unchained(self._trail)]
        else:
            again = Position.laid_out(self.game, self._origin, seam, False)
            trail = [(-1, None), *unchained(self._trail)]
        if watch:
            again._table[WATCH] = Recorder(self._engine.program.zones.knowledge)
        if self.result and self.result.fault and self.result.fault.guard and trail[-1][0] is not None:
            trail[-1] = (None, self.result)
        for seat, move in trail:
            if seat is not None:
                with untimed():
                    again._run(self._engine.main, None) if move is None else again._commit(seat, move)
                if again.result and again.result.fault and again.result.fault.guard:
                    raise MemoryError(again.result.fault)
            elif move is not None:
                again._finish(move)
            yield again

    def clone(self) -> Self:
        """An independent copy. It shares the chance callback, if there is one, and collects no events."""
        if self._table[KNOWN] is None:
            self._know()
        twin = type(self).__new__(type(self))
        twin.game = self.game
        twin._engine = self._engine
        twin._table = self._engine.program.copy(self._table)
        twin._table[WATCH] = None
        twin._pause = self._pause
        twin._origin = self._origin
        twin._trail = self._trail
        twin._past = None
        twin._sealed = self._sealed
        twin._runs = self._runs
        twin.to_act = self.to_act
        twin.result = self.result
        twin.decisions = self.decisions
        return twin

    def __copy__(self) -> Self:
        return self.clone()

    def __deepcopy__(self, _: object) -> Self:
        return self.clone()

    def __getstate__(self) -> dict[str, Any]:
        """For `pickle`, which cannot follow the long chains that the trail and the seam's answers are."""
        self._know()
        fields = {name: getattr(self, name) for name in Position.__slots__ if name not in ("_engine", "_past")}
        fields["_table"] = table = self._table.copy()
        table[WATCH], table[ANSWERS] = None, unchained(table[ANSWERS])
        return fields | {"_trail": unchained(self._trail)}

    def __setstate__(self, fields: dict[str, Any]) -> None:
        for name, value in fields.items():
            setattr(self, name, value)
        self._engine, self._past = self.game.engine, None
        self._trail, self._table[ANSWERS] = _chained(fields["_trail"]), _chained(self._table[ANSWERS])

    def _commit(self, seat: int, move: RawMove) -> None:
        """Make a whole move that is known to be legal."""
        table, pause = self._table, self._pause
        self._trail = (self._trail, seat, move)
        self.decisions += 1
        together = type(pause[2]) is not int
        if table[WATCH] is not None:
            table[WATCH].played(table, seat, move, sealed=together)
        if together:
            self._sealed = sealed = (self._sealed or {}) | {seat: move}
            self._runs = {other: run for other, run in (self._runs or {}).items() if other != seat} or None
            self.to_act = tuple(other for other in self.to_act if other != seat)
            if self.to_act:
                return
            move = tuple(sealed[other] for other in pause[2])
        self._sealed = self._runs = None
        self._run(self._engine.pieces[pause[1][0]], pause[1], move)

    def _run(self, piece: Callable[..., Any], *args: Any) -> None:
        """Run the rules until they need a decision or end."""
        table, pieces = self._table, self._engine.pieces
        before = None if table[WATCH] is None else self._engine.program.copy(table)
        table[STEPS] = table[TICKS] = 0
        try:
            frame = piece(table, *args)
            while frame[0]:
                frame = pieces[frame[0]](table, frame)
        except BaseException as stop:
            self._stopped(stop, before)
        else:
            self._paused(frame)

    def _paused(self, pause: Pause) -> None:
        if pause[1] is None:
            self._finish(pause[2])
            return
        self._pause = pause
        self.to_act = self._engine.alone[pause[2]] if type(pause[2]) is int else pause[2]
        if self.decisions >= limits.DECISIONS:
            self._abort_endless()

    def _stopped(self, stop: BaseException, before: Table | None = None) -> None:
        """A move that was stopped by anything but the rules is taken back, since a replay would not stop there."""
        if isinstance(stop, Over):
            self._finish(stop.args[0])
            return
        cause = "The chance callback failed." if isinstance(stop, CallbackError) else "The move was interrupted."
        fault = self._engine.program.fault(stop) if isinstance(stop, FAULTS) else Fault("", 0, cause, guard=True)
        if fault.guard and before is not None:
            self._table[:] = before
            self._table[WATCH].take_back()
        elif fault.guard and self._origin is not None:
            self._table[KNOWN] = None
        self._abort(fault)
        if not isinstance(stop, FAULTS):
            raise (stop.__cause__ or stop) if isinstance(stop, CallbackError) else stop from None

    def _cut_short(self, seat: int, move: RawMove, error: BaseException) -> None:
        """Abort, as the rules were stopped while they judged this move."""
        self._trail = (self._trail, seat, move)
        self.decisions += 1
        self._abort(self._engine.program.fault(error))

    def _abort_endless(self) -> None:
        program = self._engine.program
        file, line = program.lines[program.pieces[self._pause[1][0]].__code__.co_firstlineno - 1]
        self._abort(Fault(file, line, f"The game has not ended after {limits.DECISIONS:,} decisions."))

    def _abort(self, fault: Fault) -> None:
        self._finish(Result((), "aborted", (0,) * self.game.seats, fault))

    def _finish(self, result: Result) -> None:
        self.result = result
        self._pause = self.to_act = ()
        self._sealed = self._runs = None
        if self._table[WATCH] is not None:
            self._table[WATCH].ended(result.winners, result.reason, result.payoffs)

    def end(self, reason: str, winners: Sequence[int] = (), fault: Fault | None = None) -> None:
        """End the game from outside its rules, as a resignation does. A game that is over stays as it ended."""
        for seat in winners:
            self._require_seat(seat)
        if self.result is not None:
            return
        result = outcome(self.game.seats, reason, tuple(winners), None)._replace(fault=fault)
        self._trail = (self._trail, None, result)
        self._finish(result)

    def _require_seat(self, seat: object) -> None:
        if type(seat) is not int or not 0 <= seat < self.game.seats:
            raise UsageError(f"There is no seat {seat!r:.40}. The seats are 0 to {self.game.seats - 1}.")

    def _legal(self, seat: int) -> Sequence[RawMove]:
        return legal(self._pause, seat)


def unchained(chain: Any) -> list[Any]:
    """Nested tuples, each starting with the one before it, as a list of their other parts, oldest first."""
    found = []
    while chain is not None:
        found.append(chain[1:])
        chain = chain[0]
    return found[::-1]


def _chained(parts: list[Any]) -> Any:
    chain = None
    for part in parts:
        chain = (chain, *part)
    return chain
