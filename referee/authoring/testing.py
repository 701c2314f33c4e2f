"""All that `referee test` does: scenarios, random games, the secrecy test, and the lines that never ran."""

from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from random import Random

from referee import limits
from referee.authoring import crashes
from referee.authoring.crashes import Script
from referee.authoring.early_endings import EarlyEndings
from referee.authoring.scenarios import Failure, Trial, trials
from referee.authoring.secrecy import Leak, Secrecy, Transition, traced
from referee.authoring.subject import Subject, is_test
from referee.authoring.tracing import Point, Tracer
from referee.compiler.build import build
from referee.errors import Diagnostic, UsageError
from referee.game import ALL_SEEING, Event, Fault, Game, State, untimed
from referee.game.core import MACHINE_FAULTS, Position, seed_key
from referee.game.state import state_of

# Random games stop once this many have been aborted, since each may have used a whole budget.
_MOST_ABORTS = 10
# If the rules watch `drop_out`, a seat resigns in one of this many games.
_RESIGNING = 4


@dataclass
class Crash:
    """A line that aborted random games.

    `games` is how many ended this way, `seed` that of the shortest, and `replay` a scenario that does the same.
    """

    fault: Fault
    games: int
    seed: int
    replay: str


@dataclass
class Mismatch:
    """A fault in Referee: after this many decisions, the served and the traced code had played a game differently."""

    seed: int
    decisions: int


@dataclass
class Findings:
    """All that a test found. `missed` is those of the author's `lines` that never ran, or never refused a move."""

    warnings: tuple[Diagnostic, ...] = ()
    scenarios: list[tuple[Trial, Failure | None]] = field(default_factory=list)
    reasons: Counter[str] = field(default_factory=Counter)
    decisions: int = 0
    crashes: list[Crash] = field(default_factory=list)
    mismatches: list[Mismatch] = field(default_factory=list)
    pairs: int = 0
    leaks: list[Leak] = field(default_factory=list)
    lines: int = 0
    missed: list[Point] = field(default_factory=list)

    @property
    def passed(self) -> bool:
        return not (self.crashes or self.mismatches or self.leaks or any(failure for _, failure in self.scenarios))


def examine(
    subject: Subject, games: int, seed: int = 0, only: str = "", advance: Callable[[int], None] = lambda _: None
) -> Findings:
    """Game n is played with the seed `seed + n`. With `only`, run the scenarios that have it in their names."""
    game = Game(build(subject.files, subject.options))
    findings, tracer = Findings(game.warnings), Tracer()
    # Verdicts come from the code that matches are played with. The traced runs only mark lines.
    real = trials(subject, lambda files, options: Game(build(files, options)))
    for trial, traced_trial in zip(real, trials(subject, tracer.compile), strict=True):
        if only.casefold() in trial.name.casefold():
            findings.scenarios.append((trial, trial.run()))
            traced_trial.run()
    if only and not findings.scenarios:
        raise UsageError(f"No scenario has `{only}` in its name.")
    traced_game = tracer.compile(subject.files, subject.options)
    traced_game.describe()
    _play(game, traced_game, tracer, range(seed, seed + games), findings, advance)
    own = {file.source.name for file in subject.own if not is_test(file)}
    findings.lines, findings.missed = tracer.lines(own), tracer.missed(own)
    return findings


def _play(
    game: Game, traced_game: Game, tracer: Tracer, seeds: range, findings: Findings, advance: Callable[[int], None]
) -> None:
    secrecy = Secrecy(traced_game, tracer, Random(seeds.start))
    aborted: dict[tuple[str, int], list[tuple[int, Script]]] = {}
    early = EarlyEndings(game)
    for seed in seeds:
        shadow = _Shadow(traced_game, tracer, secrecy, seed)
        state, script = _random_game(game, shadow, seed, _resigns_at(game, seed))
        early.note(seed, state, script.moves)
        if shadow.mismatch:
            findings.mismatches.append(shadow.mismatch)
        findings.decisions += state.decisions
        findings.reasons[state.result.reason if state.result else "aborted"] += 1
        advance(1)
        if script.fault:
            aborted.setdefault((script.fault.file, script.fault.line), []).append((seed, script))
            if findings.reasons["aborted"] >= _MOST_ABORTS or script.fault.guard or state.decisions > crashes.LONGEST:
                break
    findings.warnings += tuple(early.warnings())
    findings.crashes = [_crash(game, aborted[line]) for line in sorted(aborted)]
    findings.pairs, findings.leaks = secrecy.pairs, [secrecy.leaks[line] for line in sorted(secrecy.leaks)]


def _resigns_at(game: Game, seed: int) -> int | None:
    """After how many decisions a seat resigns in the game of this seed: at any point of the game as it would go."""
    if game.engine.layout.dropping is None or seed % _RESIGNING != _RESIGNING - 1:
        return None
    rng, state = Random(seed), game.start(seed)
    with suppress(UsageError):
        state.playout(rng, crashes.LONGEST)
    return rng.randrange(state.decisions or 1)


def _random_game(game: Game, shadow: "_Shadow", seed: int, resigns_at: int | None) -> tuple[State, Script]:
    rng, state = Random(seed), game.start(seed, watch=True)
    script = Script(chance=[state.take_chance()])
    shadow.follow(state.position, Position.begin)
    while state.result is None:
        if len(script.moves) == resigns_at:
            seat = Random(-seed).randrange(game.seats)
            state.drop_out(seat)
            script.moves.append((seat, crashes.RESIGNS))
            script.chance.append(state.take_chance())
            shadow.follow(state.position, partial(crashes.resign, seat), examined=False)
            continue
        try:
            state.playout(rng, 1)
        except UsageError as error:
            cause = error.__context__
            if not isinstance(cause, MACHINE_FAULTS):
                raise
            script.fault = game.engine.program.fault(cause)
            return state, script
        assert state.position.last_move is not None
        seat, move = state.position.last_move
        script.moves.append((seat, game.engine.record(move)))
        script.chance.append(state.take_chance())
        shadow.follow(state.position, shadow.move)
    script.fault = state.result.fault
    return state, script


class _Shadow:
    """A game in traced code that keeps step with one in served code. It marks lines and feeds the secrecy test."""

    def __init__(self, traced_game: Game, tracer: Tracer, secrecy: Secrecy, seed: int) -> None:
        self.mismatch: Mismatch | None = None
        self._tracer, self._secrecy, self._seed = tracer, secrecy, seed
        self._position: Position | None = Position(traced_game.engine, seed_key(seed))
        self._rng = Random(seed)
        self._previous: Transition | None = None

    def follow(self, served: Position, act: Callable[[Position], None], *, examined: bool = True) -> None:
        """Do what `served` has just done, and compare the two. It stops following once they may have parted.

        The secrecy test makes a move again in other worlds, so what is no move is not `examined`.
        """
        events, before, self._position = served.take_events(), self._position, None
        if before is None:
            return
        # Listing picks raises UsageError when it runs out of time.
        with suppress(UsageError, *MACHINE_FAULTS):
            with untimed(0 if served.was_cut_short else limits.REPLAY_SECONDS):
                latest = traced(self._tracer, before, act)
            if served.was_cut_short or latest.after.was_cut_short:
                return
            if _observed(served, events) != _observed(latest.after, latest.events):
                self.mismatch = Mismatch(self._seed, served.decisions)
                return
            previous, self._previous, self._position = self._previous, latest if examined else None, latest.after
            if previous and examined and before.decisions <= crashes.LONGEST:
                self._secrecy.examine(previous, latest)
            if before.decisions == 1:
                # The bots' own lines run in no game.
                before.estimate(latest.seat)

    def move(self, position: Position) -> None:
        state_of(position).playout(self._rng, 1)


def _observed(position: Position, events: list[Event]) -> object:
    if position.result and position.result.fault:
        return position.result.reason
    legal = [list(position.legal(seat)) for seat in position.to_act]
    return legal, state_of(position).view(ALL_SEEING), [event.seen_by(ALL_SEEING) for event in events]


def _crash(game: Game, alike: list[tuple[int, Script]]) -> Crash:
    seed, script = min(alike, key=lambda one: len(one[1].moves))
    assert script.fault is not None
    if len(script.moves) > crashes.LONGEST:
        return Crash(script.fault, len(alike), seed, crashes.last_moves(game, script))
    short = crashes.shortened(game, script)
    return Crash(
        short.fault or script.fault, len(alike), seed, crashes.as_scenario(game, short if short.fault else script)
    )
