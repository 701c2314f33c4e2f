"""Runs scenarios. compiler/check/scenarios.py says how their steps reach this module."""

from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from referee import limits
from referee.authoring.subject import Subject, Suite
from referee.compiler.build import build
from referee.compiler.ir import Signal
from referee.compiler.ir.module import Scenario
from referee.compiler.link.files import Rules
from referee.errors import IllegalMove
from referee.game import ALL_SEEING, Game, Result
from referee.game.core import FAULTS, CallbackError, Decision, DropOut, Over, Position, RawMove, RunLoop, seed_key
from referee.runtime.rendering import logged
from referee.runtime.types import Type, inside
from referee.syntax.tree import File
from referee.text import suggestion

Compile = Callable[[list[File], Mapping[str, object]], Game]

# What a scenario ends with when it has run its last line.
_DONE = Result((), "done", ())
_FIXED_BY = {"dice": "roll", "draws": "draw", "random": "random"}
_STORY_LINES = 8
_ENDED_EARLY = "the game ended while the table was being set. To test an ending, start a rule with `begin`"


@dataclass(frozen=True)
class Failure:
    """Why a scenario failed. `step` is the line as typed, and `story` the last things that happened before it."""

    file: str
    line: int
    step: str
    expected: str
    actual: str
    story: tuple[str, ...] = ()

    def __str__(self) -> str:
        lines = [f"{self.file}:{self.line}: {self.step}", f"  expected: {self.expected}", f"  actual:   {self.actual}"]
        return "\n".join([*lines, *(["  just before:"] if self.story else []), *(f"    {one}" for one in self.story)])


@dataclass(frozen=True)
class Trial:
    """One scenario, ready to run."""

    name: str
    file: str
    line: int
    prepare: Callable[[], tuple[Game, Scenario]]

    def run(self) -> Failure | None:
        return _ScenarioRun(*self.prepare()).outcome()


def scenarios_of(
    rules: Rules, options: Mapping[str, object] | None = None, *, house_rules: Sequence[Rules] = ()
) -> list[Trial]:
    """The scenarios in a rule file and in the `NAME.test.rules` beside it."""
    return list(trials(Subject(rules, options, house_rules), lambda files, given: Game(build(files, given))))


def trials(subject: Subject, compile_game: Compile) -> Iterator[Trial]:
    for suite in subject.suites():
        yield from trials_in(suite, compile_game)


def trials_in(suite: Suite, compile_game: Compile) -> Iterator[Trial]:
    def prepare(game: Game, index: int) -> tuple[Game, Scenario]:
        if changed := game.compiled.module.scenarios[index].options:
            game = compile_game(suite.files, suite.options | changed)
        return game, game.compiled.module.scenarios[index]

    game = compile_game(suite.files, suite.options)
    for index, scenario in enumerate(game.compiled.module.scenarios):
        source, line = scenario.place.source, scenario.place.line
        if source.name == suite.name:
            yield Trial(scenario.name, source.label, line, partial(prepare, game, index))


class _Unmet(Exception):
    """What was expected, what happened, and the step to blame if it is not the present one."""

    def __init__(self, expected: str, actual: str, signal: Signal | None = None) -> None:
        self.expected, self.actual, self.signal = expected, actual, signal


class _ScenarioRun:
    """One scenario, whose code runs on the same table as the game that it tests, and pauses at each step."""

    def __init__(self, game: Game, scenario: Scenario) -> None:
        self.scenario = scenario
        self.game, self.engine = game, game.engine
        self.fixed: dict[str, deque[tuple[Any, Type, Signal]]] = {kind: deque() for kind in _FIXED_BY.values()}
        self.position = Position(game.engine, seed_key(0))
        self.position.use_chance(self._chance)
        self.position.watch()
        self.renderer = self.position.renderer(ALL_SEEING)
        self.story: deque[str] = deque(maxlen=_STORY_LINES)
        self.signal: Signal | None = None
        # The step in which the game was aborted, until a step says that this was expected.
        self.aborted_in: Signal | None = None

    def outcome(self) -> Failure | None:
        try:
            try:
                self._steps()
            except CallbackError as failure:
                raise failure.__cause__ or failure from None
        except _Unmet as unmet:
            place = (unmet.signal or self.signal or self.scenario).place
            return self._failure(place.source.label, place.line, unmet.expected, unmet.actual)
        except (Over, *FAULTS) as error:
            fault = self.engine.program.fault(error)
            actual = _ENDED_EARLY if isinstance(error, Over) else fault.message
            return self._failure(fault.file, fault.line, "this line to run", actual)
        return None

    def _failure(self, file: str, line: int, expected: str, actual: str) -> Failure:
        self._listen()
        lines = next((source.lines for source in self.game.sources if source.label == file), [])
        return Failure(file, line, "".join(lines[line - 1 : line]).strip(), expected, actual, tuple(self.story))

    def _listen(self) -> None:
        told = (event.seen_by(ALL_SEEING) for event in self.position.take_events()[-100:])
        self.story += (one["text"] for one in told if one and not one.get("detail") and one["type"] != "end")
        self.position.take_chance()

    def _steps(self) -> None:
        steps: dict[str, Callable[..., None]] = {
            "begin": self._begin,
            "fix": self._fix,
            "play": self._play,
            "refuse": self._refuse,
            "drop_out": self._drop_out,
            "expect": self._expect,
            "expect_ask": self._expect_ask,
            "expect_finish": self._expect_finish,
        }
        script = RunLoop(self.engine, self.position.table, self.engine.program.code[self.scenario.function], _DONE)
        script.run(None, ())
        for _ in range(limits.DECISIONS):
            if script.result is _DONE:
                break
            if script.result is not None:
                raise _Unmet("the scenario to go on", _ENDED_EARLY)
            if not isinstance(script.asked, Signal):
                advice = "Start such a rule with `begin`, as in `begin RULE(…)`"
                raise _Unmet("no decision while the table is set", f"a rule asks `{script.decision.name}`. {advice}")
            self.signal = signal = script.asked
            if signal.kind == "expect_finish" and signal.name == "aborted":
                self.aborted_in = None
            self._require_no_abort()
            before = self.position.result
            steps[signal.kind](signal, *script.listed)
            if self.position.result is not before and self.position.result and self.position.result.fault:
                self.aborted_in = signal
            self._listen()
            script.run(None, None)
        else:
            raise _Unmet("the scenario to end", f"it is still going after {limits.DECISIONS:,} steps")
        self._require_no_abort()
        for queue in self.fixed.values():
            if queue:
                left = ", ".join(self._words(value, of) for value, of, _ in queue)
                raise _Unmet("all that was fixed to be used", f"never used: {left}", queue[0][2])

    def _require_no_abort(self) -> None:
        if self.aborted_in:
            raise _Unmet("the game to go on", self._situation(), self.aborted_in)

    def _chance(self, kind: str, outcomes: Sequence[Any]) -> int:
        if not self.fixed[kind]:
            return self.position.generate(len(outcomes))
        value, of, signal = self.fixed[kind].popleft()
        wanted = logged(self.engine.layout, value, of)
        if kind == "roll":
            if not 1 <= wanted <= len(outcomes):
                raise _Unmet(f"a roll of {wanted}", f"the die has {len(outcomes)} sides", signal)
            return int(wanted) - 1
        for index, outcome in enumerate(outcomes):
            if outcome == wanted or (of.plain.form == "name" and str(outcome).partition("#")[0] == wanted):
                return index
        raise _Unmet(f"{self._words(value, of)} to come up", "it is not among those that can", signal)

    # The steps

    def _begin(self, signal: Signal, *args: Any) -> None:
        self.position.begin_again(self.engine.program.code[signal.name], args)

    def _fix(self, signal: Signal, *values: Any) -> None:
        for value, of in zip(values, signal.types, strict=True):
            items = [(item, of.inner) for item in value] if of.form == "list" else [(value, of)]
            self.fixed[_FIXED_BY[signal.name]] += ((*item, signal) for item in items)

    def _play(self, signal: Signal, seat: int, *args: Any) -> None:
        try:
            move = self._admitted(signal, seat, args)
        except IllegalMove as refusal:
            raise _Unmet("the move to be legal", self._refused(refusal)) from None
        self.position.play(seat, move)

    def _refuse(self, signal: Signal, seat: int, *args: Any) -> None:
        expected = f"a refusal because {signal.because}" if signal.because else "a refusal"
        try:
            self._admitted(signal, seat, args)
        except IllegalMove as refusal:
            # A move that is merely out of turn would be refused whatever the rules said of it.
            untimely = refusal.code in ("game_over", "not_your_turn", "not_now")
            if signal.because in (refusal.code, refusal.requirement) or not (signal.because or untimely):
                return
            known = (name for name, _ in self.engine.layout.move_named[signal.name].requirements)
            hint = suggestion(signal.because, known) if signal.because else f" If so, add `because {refusal.code}`."
            expected = expected if signal.because else "a refusal by the rules of the move"
            raise _Unmet(expected, self._refused(refusal) + hint) from None
        raise _Unmet(expected, "the move is legal")

    def _drop_out(self, _: Signal, seat: int) -> None:
        if not self.position.to_act:
            raise _Unmet("a decision", self._situation())
        if seat in self.position.out:
            raise _Unmet(f"seat {seat} to be playing", "it is out already")
        self.position.drop_out(DropOut((seat,), "resignation"))

    def _admitted(self, signal: Signal, seat: int, args: Sequence[Any]) -> RawMove:
        position = self.position
        if not position.to_act and position.result is None:
            raise _Unmet("a decision", self._situation())
        # The scenario may have changed the table since the game paused.
        position.relist()
        decision = Decision.due(position, seat)
        return decision.admitted((decision.move_named(signal.name).number, *args))

    def _refused(self, refusal: IllegalMove) -> str:
        detail = self._situation() if refusal.code in ("game_over", "not_your_turn") else refusal.message
        return f"refused because {refusal.requirement or refusal.code}: {detail}"

    def _expect(self, signal: Signal, holds: bool, *sides: Any) -> None:
        if holds:
            return
        if not sides:
            raise _Unmet("true", "false")
        left, right = (self._words(value, of) for value, of in zip(sides, signal.types[1:], strict=True))
        if signal.name in ("in", "not in") and signal.types[1].form == "card" and sides[0] is not None:
            raise _Unmet(f"{left} {signal.name} {right}", f"it is in {self._zone_of(sides[0])}")
        raise _Unmet(right if signal.name == "==" else f"{signal.name} {right}", left)

    def _zone_of(self, card: int) -> str:
        return self.renderer.words(self.position.zone_of(card), Type("zone"))

    def _expect_ask(self, signal: Signal, seats: Sequence[int]) -> None:
        position = self.position
        if not position.to_act or (position.decision.name, {*position.to_act}) != (signal.name, {*seats}):
            raise _Unmet(_asking(seats, signal.name), self._situation())

    def _expect_finish(self, signal: Signal, winners: Sequence[int] | None, payoffs: Sequence[int] | None) -> None:
        result = self.position.result
        if (
            result is None
            or result.reason != signal.name
            or (winners is not None and set(winners) != set(result.winners))
            or (payoffs is not None and tuple(payoffs) != result.payoffs)
        ):
            raise _Unmet(_ending(signal.name, winners, payoffs), self._situation())

    def _situation(self) -> str:
        position, result = self.position, self.position.result
        if result and result.fault:
            return f"the game was aborted at {result.fault}"
        if result and result.reason == "ended":
            return "the rule that was begun has ended"
        if result:
            return _ending(result.reason, result.winners, result.payoffs)
        if position.to_act:
            return _asking(position.to_act, position.decision.name)
        return "the game has not begun. Add `begin` above this line"

    def _words(self, value: Any, of: Type) -> str:
        """Copies of a card are told apart."""
        of = of.plain
        if value is not None and of.depth:
            items = ", ".join(self._words(*one) for one in inside(value, of))
            return f"[{items}]" if of.form == "list" else f"{of}({items})"
        if value is not None and of.form in ("card", "name"):
            return str(logged(self.engine.layout, value, of))
        return self.renderer.words(value, of)


def _seats(seats: Sequence[int]) -> str:
    return " and ".join(f"seat {seat}" for seat in seats) or "nobody"


def _asking(seats: Sequence[int], decision: str) -> str:
    return f"`{decision}` is asked of {_seats(seats)}"


def _ending(reason: str, winners: Sequence[int] | None, payoffs: Sequence[int] | None) -> str:
    won = "" if winners is None else f", won by {_seats(winners)}"
    return f"the game ends with `{reason}`{won}" + ("" if payoffs is None else f", paying {list(payoffs)}")
