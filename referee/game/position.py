"""A game in progress, in the engine's own terms. `State` puts a seat's terms on top of it."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, Self

from referee import limits
from referee.game.engine import Engine, legal
from referee.game.result import Result
from referee.runtime.budget import Over
from referee.runtime.chance import Chance, SeamFailure
from referee.runtime.events import Recorder
from referee.runtime.primitives import ending
from referee.runtime.program import FAULTS, Fault, Pause, RawMove
from referee.runtime.slots import KEY, SEAM, STEPS, TICKS, WATCH, Table

if TYPE_CHECKING:
    from referee.game.game import Game

# The whole moves made so far, as nested triples: the earlier ones, a seat, its move. An ending from outside has the
# seat None, and its Result for a move.
Trail = tuple[Any, int | None, Any] | None


class Position:
    """`_origin` is where `_trail` starts: a key, or what history.py needs of the position that this was resampled from.

    `_sealed` holds the moves that wait for other seats' in a simultaneous decision, and `_runs` each seat's choice in
    progress. Both are replaced, never changed, so that clones can share them.
    """

    __slots__ = (
        "_engine",
        "_origin",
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
    _sealed: dict[int, RawMove] | None
    _runs: dict[int, tuple[RawMove, tuple[Any, ...]]] | None

    @classmethod
    def laid_out(cls, game: "Game", key: bytes, chance: Chance | None, watch: bool) -> Self:
        """The table before play, on which no rule has run."""
        self = cls.__new__(cls)
        self.game = game
        self._engine = engine = game.engine
        self._table = table = engine.program.copy(engine.program.initial)
        table[KEY] = self._origin = key
        table[SEAM] = chance
        if watch:
            table[WATCH] = Recorder(engine.layout)
        self.result = self._trail = self._sealed = self._runs = None
        self._pause = self.to_act = ()
        self.decisions = 0
        return self

    @classmethod
    def begin(cls, game: "Game", key: bytes, chance: Chance | None, watch: bool) -> Self:
        self = cls.laid_out(game, key, chance, watch)
        self._run(self._engine.main, None)
        return self

    def clone(self) -> Self:
        """An independent copy. It shares the chance seam, if there is one, and collects no events."""
        twin = type(self).__new__(type(self))
        twin.game = self.game
        twin._engine = self._engine
        twin._table = self._engine.program.copy(self._table)
        twin._table[WATCH] = None
        twin._pause = self._pause
        twin._origin = self._origin
        twin._trail = self._trail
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
        self._run(self._engine.program.pieces[pause[1][0]], pause[1], move)

    def _run(self, piece: Callable[..., Any], *args: Any) -> None:
        """Run the rules until they need a decision or end."""
        table, pieces = self._table, self._engine.program.pieces
        table[STEPS] = table[TICKS] = 0
        try:
            frame = piece(table, *args)
            while frame[0]:
                frame = pieces[frame[0]](table, frame)
        except Over as over:
            self._finish(Result(*over.args))
        except FAULTS as error:
            self._abort(self._engine.program.fault(error))
        except SeamFailure as failure:
            self._abort(Fault("", 0, "The chance seam failed.", guard=True))
            raise failure.__cause__ or failure from None
        else:
            self._pause = frame
            self.to_act = self._engine.alone[frame[2]] if type(frame[2]) is int else frame[2]
            if self.decisions >= limits.DECISIONS:
                self._abort_endless()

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
        """End the game from outside its rules, as a resignation does."""
        won, _, payoffs = ending(self.game.seats, reason, winners, None).args
        self._trail = (self._trail, None, Result(won, reason, payoffs, fault))
        self._finish(self._trail[2])

    def _legal(self, seat: int) -> Sequence[RawMove]:
        return legal(self._pause, seat)
