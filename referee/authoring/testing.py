"""All that `referee test` does: scenarios, random games, the secrecy test, and the lines that never ran."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from random import Random

from referee.authoring import crashes
from referee.authoring.crashes import Script
from referee.authoring.scenarios import Failure, Trial, trials
from referee.authoring.secrecy import Leak, Secrecy, opening, traced
from referee.authoring.subject import Subject, is_test
from referee.authoring.tracing import Point, Tracer
from referee.compiler.build import build
from referee.errors import Diagnostic, UsageError
from referee.game import Fault, Game, State
from referee.runtime.chance import seed_key
from referee.runtime.program import FAULTS

# Random games stop once this many have been aborted, since each may have used a whole budget.
_MOST_ABORTS = 10


@dataclass
class Crash:
    """`games` is how many ended this way, `seed` that of the shortest, and `replay` a scenario that does the same."""

    fault: Fault
    games: int
    seed: int
    replay: str


@dataclass
class Findings:
    """`missed` is those of the author's `lines` that never ran, or never refused a move."""

    warnings: tuple[Diagnostic, ...] = ()
    scenarios: list[tuple[Trial, Failure | None]] = field(default_factory=list)
    reasons: Counter[str] = field(default_factory=Counter)
    decisions: int = 0
    crashes: list[Crash] = field(default_factory=list)
    pairs: int = 0
    leaks: list[Leak] = field(default_factory=list)
    lines: int = 0
    missed: list[Point] = field(default_factory=list)

    @property
    def passed(self) -> bool:
        return not (self.crashes or self.leaks or any(failure for _, failure in self.scenarios))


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
        state, script = _random_game(marked, tracer, secrecy, seed)
        findings.decisions += state.decisions
        findings.reasons[state.result.reason if state.result else "aborted"] += 1
        advance(1)
        if script.fault:
            aborted.setdefault((script.fault.file, script.fault.line), []).append((seed, script))
            if findings.reasons["aborted"] >= _MOST_ABORTS or script.fault.guard or state.decisions > crashes.LONGEST:
                break
    findings.crashes = [crash for line in sorted(aborted) if (crash := _crash(game, aborted[line]))]
    findings.pairs, findings.leaks = secrecy.pairs, [secrecy.leaks[line] for line in sorted(secrecy.leaks)]


def _random_game(game: Game, tracer: Tracer, secrecy: Secrecy, seed: int) -> tuple[State, Script]:
    rng, previous = Random(seed), opening(tracer, State.laid_out(game, seed_key(seed), None, watch=False))
    state, script = previous.after, Script(chance=[previous.chance])
    while state.result is None:
        try:
            step = traced(tracer, state, lambda after: after.playout(rng, 1))
        except UsageError as error:
            cause = error.__context__
            if not isinstance(cause, FAULTS):
                raise
            script.fault = game.engine.program.fault(cause)
            return state, script
        script.moves.append((step.seat, game.engine.record(step.move or ())))
        script.chance.append(step.chance)
        if state.decisions <= crashes.LONGEST:
            secrecy.examine(previous, step)
        if state.decisions == 1:
            # The bots' own lines run in no game.
            state.estimate(step.seat)
        state, previous = step.after, step
    script.fault = state.result.fault
    return state, script


def _crash(game: Game, alike: list[tuple[int, Script]]) -> Crash | None:
    seed, script = min(alike, key=lambda one: len(one[1].moves))
    assert script.fault is not None
    if len(script.moves) > crashes.LONGEST:
        return Crash(script.fault, len(alike), seed, crashes.last_moves(game, script))
    short = crashes.shortened(game, script)
    if script.fault.guard and not short.fault:
        # Only the slower, traced code ran out of time.
        return None
    return Crash(
        short.fault or script.fault, len(alike), seed, crashes.as_scenario(game, short if short.fault else script)
    )
