"""All that `referee test` does: scenarios, random games, the secrecy test, and the lines that never ran."""

from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from random import Random

from referee.authoring import crashes
from referee.authoring.crashes import Script
from referee.authoring.scenarios import Failure, Trial, trials
from referee.authoring.secrecy import Leak, Secrecy, Transition, opening, traced
from referee.authoring.subject import Subject, is_test
from referee.authoring.tracing import Point, Tracer
from referee.compiler.build import build
from referee.errors import Diagnostic, UsageError
from referee.game import ALL_SEEING, Event, Fault, Game, State, untimed
from referee.runtime.chance import seed_key
from referee.runtime.program import MACHINE_FAULTS

# Random games stop once this many have been aborted, since each may have used a whole budget.
_MOST_ABORTS = 10
# Traced code is slower than what is served, so it has this many seconds for a move that the served code made in time.
_TRACED_SECONDS = 30


@dataclass
class Crash:
    """`games` is how many ended this way, `seed` that of the shortest, and `replay` a scenario that does the same."""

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
    """`missed` is those of the author's `lines` that never ran, or never refused a move."""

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
    for trial, marking in zip(real, trials(subject, tracer.compile), strict=True):
        if only.casefold() in trial.name.casefold():
            findings.scenarios.append((trial, trial.run()))
            marking.run()
    if only and not findings.scenarios:
        raise UsageError(f"No scenario has `{only}` in its name.")
    marked = tracer.compile(subject.files, subject.options)
    marked.describe()
    _play(game, marked, tracer, range(seed, seed + games), findings, advance)
    own = {file.source.name for file in subject.own if not is_test(file)}
    findings.lines, findings.missed = tracer.lines(own), tracer.missed(own)
    return findings


def _play(
    game: Game, marked: Game, tracer: Tracer, seeds: range, findings: Findings, advance: Callable[[int], None]
) -> None:
    secrecy = Secrecy(tracer, Random(seeds.start))
    aborted: dict[tuple[str, int], list[tuple[int, Script]]] = {}
    for seed in seeds:
        shadow = _Shadow(marked, tracer, secrecy, seed)
        state, script = _random_game(game, shadow, seed)
        if shadow.mismatch:
            findings.mismatches.append(shadow.mismatch)
        findings.decisions += state.decisions
        findings.reasons[state.result.reason if state.result else "aborted"] += 1
        advance(1)
        if script.fault:
            aborted.setdefault((script.fault.file, script.fault.line), []).append((seed, script))
            if findings.reasons["aborted"] >= _MOST_ABORTS or script.fault.guard or state.decisions > crashes.LONGEST:
                break
    findings.crashes = [_crash(game, aborted[line]) for line in sorted(aborted)]
    findings.pairs, findings.leaks = secrecy.pairs, [secrecy.leaks[line] for line in sorted(secrecy.leaks)]


def _random_game(game: Game, shadow: "_Shadow", seed: int) -> tuple[State, Script]:
    rng, state = Random(seed), game.start(seed, watch=True)
    script = Script(chance=[state.take_chance()])
    shadow.follow(state)
    while state.result is None:
        try:
            state.playout(rng, 1)
        except UsageError as error:
            cause = error.__context__
            if not isinstance(cause, MACHINE_FAULTS):
                raise
            script.fault = game.engine.program.fault(cause)
            return state, script
        _, seat, move = state._trail or (None, 0, ())
        script.moves.append((seat or 0, game.engine.record(move)))
        script.chance.append(state.take_chance())
        shadow.follow(state)
    script.fault = state.result.fault
    return state, script


class _Shadow:
    """A game in traced code that keeps step with one in served code. It marks lines and feeds the secrecy test."""

    def __init__(self, marked: Game, tracer: Tracer, secrecy: Secrecy, seed: int) -> None:
        self.mismatch: Mismatch | None = None
        self._tracer, self._secrecy, self._seed = tracer, secrecy, seed
        self._state = State.laid_out(marked, seed_key(seed), None, watch=False)
        self._rng = Random(seed)
        self._previous: Transition | None = None

    def follow(self, served: State) -> None:
        """Do what `served` has just done, and compare the two."""
        events = served.take_events()
        if self.mismatch or self._state.result:
            return
        try:
            with untimed(0 if _overran(served) else _TRACED_SECONDS):
                if self._previous is None:
                    step = opening(self._tracer, self._state)
                else:
                    step = traced(self._tracer, self._state, lambda after: after.playout(self._rng, 1))
        except UsageError:
            self._state.end("aborted")
            return
        previous, self._previous, self._state = self._previous, step, step.after
        if _overran(served) or _overran(step.after):
            return
        with suppress(*MACHINE_FAULTS):
            if _observed(served, events) != _observed(step.after, step.events):
                self.mismatch = Mismatch(self._seed, served.decisions)
            elif previous and previous.after.decisions <= crashes.LONGEST:
                self._secrecy.examine(previous, step)
            if served.decisions == 1:
                # The bots' own lines run in no game.
                step.before.estimate(step.seat)


def _overran(state: State) -> bool:
    return bool(state.result and state.result.fault and state.result.fault.guard)


def _observed(state: State, events: list[Event]) -> object:
    if state.result and state.result.fault:
        return state.result.reason
    legal = [list(state._legal(seat)) for seat in state.to_act]
    return legal, state.view(ALL_SEEING), [event.seen_by(ALL_SEEING) for event in events]


def _crash(game: Game, alike: list[tuple[int, Script]]) -> Crash:
    seed, script = min(alike, key=lambda one: len(one[1].moves))
    assert script.fault is not None
    if len(script.moves) > crashes.LONGEST:
        return Crash(script.fault, len(alike), seed, crashes.last_moves(game, script))
    short = crashes.shortened(game, script)
    return Crash(
        short.fault or script.fault, len(alike), seed, crashes.as_scenario(game, short if short.fault else script)
    )
