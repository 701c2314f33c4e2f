"""A game in progress, in the engine's own terms. `State` puts a seat's terms on top of it."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple

from referee import limits
from referee.errors import RefereeError
from referee.game.core.engine import Engine, first_frame
from referee.game.core.loop import RunLoop, Trail
from referee.runtime import slots
from referee.runtime.budget import Over, untimed
from referee.runtime.chance import CallbackError, Chance, below
from referee.runtime.choices import Picks
from referee.runtime.events import Event, Recorder
from referee.runtime.layout import RawMove
from referee.runtime.program import FAULTS, Frame
from referee.runtime.rendering import Renderer, Viewer
from referee.runtime.result import Fault, Result
from referee.runtime.slots import ANSWERS, CALLBACK, KEY, KNOWN, WATCH, Table
from referee.runtime.teams import DropOut, team_outcome


class Picking(NamedTuple):
    """A choice in progress: the listed move, and what has been picked so far."""

    head: RawMove
    picks: Picks


class Script(NamedTuple):
    """The origin of a sample. Chance gave these `answers` until the trail had `entries`, and then went by the `key`."""

    key: bytes
    answers: tuple[int, ...]
    entries: int


class Bookmark(NamedTuple):
    """Where a replay ended: its position, and the true one's origin, trail and chance answers at that time."""

    again: "Position"
    origin: object
    trail: Trail
    answers: Any


class Position(RunLoop):
    """A table, the rules that are paused on it, and the moves that led there.

    Most games are played out with nobody looking, so a position may start *untracked*, keeping no account of who knows
    which card. The first look plays the `trail` again from the `origin` with tracking on, and takes that table. The
    origin is the key for chance, a Script, or None if the trail would not lead here again.

    `sealed` has the moves that wait for other seats' in a simultaneous decision, and `picking` each seat's choice in
    progress. Both are replaced and never changed, so that clones can share them.
    """

    __slots__ = ("origin", "past_handles", "picking", "recall", "samplers", "sealed")

    origin: bytes | Script | None
    sealed: dict[int, RawMove] | None
    picking: dict[int, Picking] | None
    # Every seat's handles after each move, once `handles_after` has played the trail again to find them.
    past_handles: list[list[list[int]]] | None
    # For each seat, what `resample` has last worked out here.
    samplers: dict[int, Any] | None
    # What `information_key` has last worked out, here or in the position that this one was cloned from.
    recall: Any

    def __init__(self, engine: Engine, key: bytes, tracked: bool = True) -> None:
        """The table before play, on which no rule has run."""
        self.engine = engine
        self.table = table = engine.program.copy(engine.program.initial if tracked else engine.untracked)
        table[KEY] = self.origin = key
        self.result = self.trail = self.sealed = self.picking = self.past_handles = self.samplers = self.recall = None
        self.frame = engine.start
        self.asked = self.listed = self.context = self.to_act = ()
        self.decisions = self.decision_number = 0

    # Playing

    def begin(self, args: Sequence[Any] = ()) -> None:
        """Run `main` up to its first decision."""
        self.run(None, args, None if self.table[WATCH] is None else self.engine.program.copy(self.table))

    def begin_again(self, rule: Callable[..., Frame], args: Sequence[Any]) -> None:
        """Drop whatever was going on, and begin this rule on the table as it stands. Scenarios do this."""
        self.result = self.sealed = self.picking = None
        self.table[slots.DEPTH] = 0
        self.frame = first_frame(rule)
        self.begin(args)

    def play(self, seat: int, move: RawMove, *, disposable: bool = False) -> None:
        """Make a whole move that is known to be legal. If it is cut short, a `disposable` position is left spoilt."""
        simultaneous, before = type(self.asked) is not int, None
        if self.table[WATCH] is not None:
            self.table[WATCH].begin_move()
            self.table[WATCH].played(self.table, seat, move, sealed=simultaneous)
            before = None if disposable else self.engine.program.copy(self.table)
        if not simultaneous:
            self.picking = None
            self.run(seat, move, before)
            return
        self._note(seat, move)
        sealed = (self.sealed or {}) | {seat: move}
        self.picking = {other: one for other, one in (self.picking or {}).items() if other != seat} or None
        self.to_act = tuple(other for other in self.to_act if other != seat)
        self.sealed = sealed if self.to_act else None
        if not self.to_act:
            self.run(None, tuple(sealed[other] for other in self.together), before)

    def redo(self, seat: int | None, move: RawMove | DropOut | Result) -> None:
        """Do what an entry of a trail says."""
        if isinstance(move, DropOut):
            self.drop_out(move)
        elif isinstance(move, Result):
            self.end(move)
        elif seat is not None:
            self.play(seat, move)

    def _note(self, seat: int, move: RawMove) -> None:
        self.trail = (self.trail, seat, move)
        self.decisions += 1

    def stopped(self, stop: BaseException, before: Table | None) -> None:
        """End the game at an exception, and raise it again unless it came from the rules.

        If a replay would not stop at the same point, the move is taken back. A watched position kept its table from
        `before` for that. Any other becomes untracked, so that the next look rebuilds it.
        """
        if isinstance(stop, Over):
            self.finish(stop.args[0])
            return
        cause = "The chance callback failed." if isinstance(stop, CallbackError) else "The move was interrupted."
        fault = self.engine.program.fault(stop) if isinstance(stop, FAULTS) else Fault("", 0, cause, guard=True)
        if fault.guard and before is not None:
            self.table[:] = before
            self.table[WATCH].take_back()
        elif fault.guard and self.origin is not None:
            self.table[KNOWN] = None
        self.abort(fault)
        if isinstance(stop, CallbackError):
            raise stop.__cause__ or stop from None
        if not isinstance(stop, FAULTS):
            raise stop

    def abort_at(self, seat: int, move: RawMove, error: BaseException) -> None:
        """Abort the game, because the rules ran out of time or memory while they judged this move."""
        self._note(seat, move)
        self.abort(self.engine.program.fault(error))

    def end(self, result: Result) -> None:
        """End the game from outside its rules."""
        self.trail = (self.trail, None, result)
        self.finish(result)

    def drop_out(self, drop_out: DropOut) -> None:
        """Take seats out of a game that waits for a decision, with their teams. The rules may say what follows."""
        layout, table, before = self.engine.layout, self.table, None
        playing = tuple(seat for seat in range(layout.seats) if seat not in self.out)
        leaving = tuple(seat for seat in playing if not set(layout.team_of[seat]).isdisjoint(drop_out.seats))
        if layout.dropping is None or set(drop_out.seats) == set(playing):
            others = tuple(seat for seat in playing if seat not in leaving)
            self.end(team_outcome(layout.sides, playing, drop_out.cause, others, None))
            return
        self.track()
        self.trail = (self.trail, None, drop_out)
        if table[WATCH] is not None:
            table[WATCH].begin_move()
            table[WATCH].announce(drop_out.told(leaving))
            before = self.engine.program.copy(table)
        table[layout.dropping.out.slot] = tuple(sorted(self.out + leaving))
        table[layout.dropping.leaving.slot] = leaving
        table[layout.dropping.causes.slot] += (drop_out.cause,)
        table[slots.HELD] = self.sealed = self.picking = None
        table[slots.DIRTY] |= self.engine.program.initial[slots.DIRTY]
        if self.engine.last_rule:
            self.frame, table[slots.DEPTH] = first_frame(self.engine.last_rule), 0
        self.run(None, None, before)

    def finish(self, result: Result) -> None:
        self.result = result
        self.frame = self.asked = self.listed = self.context = self.to_act = ()
        self.sealed = self.picking = None
        if self.table[WATCH] is not None:
            self.table[WATCH].ended(result.winners, result.reason, result.payoffs)

    def relist(self) -> None:
        """Work out the legal moves again, after the table was changed from outside."""
        if self.to_act:
            lister, table = self.engine.program.code[self.decision.lister], self.table
            table[slots.TICKS] = 0
            if type(self.asked) is int:
                self.listed = lister(table, self.asked, *self.context)
            else:
                self.listed = tuple(lister(table, seat) for seat in self.together)

    # How things stand

    def legal(self, seat: int) -> Sequence[RawMove]:
        moves: Sequence[RawMove] = self.listed if type(self.asked) is int else self.listed[self.together.index(seat)]
        return moves

    @property
    def together(self) -> tuple[int, ...]:
        """All seats of a simultaneous decision, whether or not they have answered. Empty at any other."""
        return self.asked if isinstance(self.asked, tuple) else ()

    def entries(self, since: Trail = None) -> list[tuple[int | None, Any]]:
        """The trail, or its part after `since`. A move that cut the game short counts as an ending from outside."""
        entries = _unlinked(self.trail, since)
        if entries and self.was_cut_short and not isinstance(entries[-1][1], Result):
            entries[-1] = (None, self.result)
        return entries

    @property
    def out(self) -> tuple[int, ...]:
        """The seats that have dropped out, in a game whose rules watch that."""
        dropping = self.engine.layout.dropping
        if dropping and self.was_cut_short:
            self.track()
        return self.table[dropping.out.slot] if dropping else ()

    @property
    def last_move(self) -> tuple[int, RawMove] | None:
        """The seat that made the latest whole move, and that move. None if the latest change was no move."""
        _, seat, move = self.trail or (None, None, ())
        return None if seat is None else (seat, move)

    @property
    def was_cut_short(self) -> bool:
        """Whether the game was aborted by something that a replay would not meet."""
        return bool(self.result and self.result.fault and self.result.fault.guard)

    @property
    def active(self) -> int:
        seat: int = self.table[slots.ACTIVE]
        return seat

    def zone_of(self, card: int) -> int:
        zone: int = self.table[slots.WHERE][card]
        return zone

    def estimate(self, seat: int) -> int | None:
        if self.result is not None:
            self.track()
        self.table[slots.TICKS] = 0
        found = self.engine.estimate and self.engine.estimate(self.table, seat)
        return found[0] if found else None

    # Chance

    def use_chance(self, callback: Chance | None) -> None:
        """Let a callback stand in for the generator. The position must be tracked."""
        self.table[CALLBACK] = callback

    def generate(self, n: int) -> int:
        """The generator's next number from 0 to n - 1, for a callback that has no answer of its own."""
        return below(self.table, n)

    def answers(self, since: Any = None) -> list[int]:
        """The callback's answers so far, or those after a bookmark's."""
        return [answer for (answer,) in _unlinked(self.table[ANSWERS], since)]

    def leave_script(self, key: bytes) -> None:
        """Let the generator take over from the callback, whose answers so far become the origin."""
        table = self.table
        self.origin = Script(key, tuple(self.answers()), len(self.entries()))
        table[KEY], table[slots.USED], table[slots.WORDS] = key, 0, 0
        table[CALLBACK] = table[ANSWERS] = table[WATCH] = None

    def adopt_answers(self, answers: Sequence[int]) -> None:
        """The reverse: let these, which are all its outcomes so far, count as a callback's answers."""
        self.origin, self.recall, self.table[ANSWERS] = bytes(32), None, _linked([(one,) for one in answers])

    def reseed(self, key: bytes) -> None:
        """Give a tracked position other dice and draws to come. It has no history after this."""
        self.table[KEY], self.table[slots.USED], self.origin = key, 0, None

    @property
    def has_used_chance(self) -> bool:
        """Whether the generator has been used since it got its key."""
        return bool(self.table[slots.USED])

    # Who knows what

    def watch(self) -> Recorder:
        """Collect events and chance outcomes from here on. The position must be tracked."""
        self.table[WATCH] = recorder = Recorder(self.engine.program.zones.knowledge)
        return recorder

    def take_events(self) -> list[Event]:
        return [] if self.table[WATCH] is None else self.table[WATCH].take_events()

    def take_chance(self) -> list[dict[str, Any]]:
        return [] if self.table[WATCH] is None else self.table[WATCH].take_chance()

    def track(self) -> None:
        """Keep account of who knows which card, as if that had been done from the start."""
        if self.table[KNOWN] is None:
            *_, again = self.replay()
            again.use_chance(self.table[CALLBACK])
            self.table[:] = again.table

    def handles(self, seat: int) -> list[int]:
        """The seat's column of handles, as runtime/knowledge.py describes it."""
        self.track()
        column: list[int] = self.table[KNOWN][seat]
        return column

    def handles_after(self, decisions: int, seat: int) -> list[int]:
        """A seat's handles as they were after that many decisions, for moves that were listed while untracked."""
        if decisions == self.decisions and not self.out:
            return self.handles(seat).copy()
        if self.past_handles is None or decisions >= len(self.past_handles):
            past: list[list[list[int]]] = []
            for again in self.replay():
                known = again.table[KNOWN]
                past.append(past[-1] if past and past[-1] == known else [*map(list.copy, known)])
            self.past_handles = past
        return self.past_handles[decisions][seat]

    def renderer(self, viewer: Viewer) -> Renderer:
        self.track()
        return self.engine.views.renderer(self.table, viewer)

    def bookmark(self, again: "Position") -> Bookmark:
        """`again` is what a replay of this position has ended with."""
        return Bookmark(again, self.origin, self.trail, self.table[ANSWERS])

    def replay(self, recorder: Recorder | None = None, since: Bookmark | None = None) -> Iterator["Position"]:
        """One tracked position that plays the trail again, untimed. It is given at the start and after each move.

        With a bookmark of the same origin, it plays only the moves that came after that.
        """
        origin = self.origin
        assert origin is not None
        script = origin if isinstance(origin, Script) and not since else None
        key = origin if isinstance(origin, bytes) else origin.key
        again = since.again.clone() if since else Position(self.engine, key)
        again.table[WATCH] = recorder
        if script or self.table[CALLBACK] is not None:
            answers = iter(script.answers if script else self.answers(since and since.answers))
            again.use_chance(lambda *_: next(answers))
        acts = [partial(again.redo, *entry) for entry in self.entries(since.trail if since else None)]
        if self.result and self.was_cut_short and not self.trail:
            acts.insert(0, partial(again.finish, self.result))
        elif not since:
            acts.insert(0, partial(again.begin))
        for entries, act in enumerate(acts):
            with untimed(limits.REPLAY_SECONDS):
                act()
            if script and entries == script.entries:
                again.table[CALLBACK] = again.table[ANSWERS] = None
            if again.was_cut_short and again.result and again.result != self.result:
                # A watched replay also works out what `say` lines tell, which an unwatched game has never done.
                raise RefereeError(f"The game cannot be played again: {again.result.fault}")
            yield again

    # Copies

    def clone(self) -> "Position":
        """An independent copy. It shares the chance callback, if there is one, and is not watched."""
        if self.table[KNOWN] is None:
            self.track()
        copy = _blank(Position)
        copy.engine = self.engine
        copy.table = self.engine.program.copy(self.table)
        copy.table[WATCH] = copy.past_handles = copy.samplers = None
        copy.frame = self.frame
        copy.asked = self.asked
        copy.listed = self.listed
        copy.decision_number = self.decision_number
        copy.context = self.context
        copy.to_act = self.to_act
        copy.result = self.result
        copy.decisions = self.decisions
        copy.origin = self.origin
        copy.trail = self.trail
        copy.sealed = self.sealed
        copy.picking = self.picking
        copy.recall = self.recall
        return copy

    def __getstate__(self) -> dict[str, Any]:
        """For `pickle`, which cannot follow linked lists as long as the trail and the callback's answers."""
        copy = self.clone()
        copy.table[ANSWERS] = _unlinked(copy.table[ANSWERS])
        fields = {name: getattr(copy, name) for name in (*RunLoop.__slots__, *Position.__slots__)}
        return fields | {"trail": _unlinked(copy.trail), "recall": None}

    def __setstate__(self, fields: dict[str, Any]) -> None:
        for name, value in fields.items():
            setattr(self, name, value)
        self.trail, self.table[ANSWERS] = _linked(fields["trail"]), _linked(self.table[ANSWERS])


_blank = object.__new__


def _unlinked(chain: Any, since: Any = None) -> list[Any]:
    """Nested tuples, each starting with the one before it, as a list of their other parts, oldest first."""
    found = []
    while chain is not since:
        found.append(chain[1:])
        chain = chain[0]
    return found[::-1]


def _linked(parts: list[Any]) -> Any:
    chain = None
    for part in parts:
        chain = (chain, *part)
    return chain
