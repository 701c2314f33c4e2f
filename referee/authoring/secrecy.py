"""The secrecy test: a seat must be told the same in two games that differ only in what it may not know.

A game's effects may well depend on hidden cards: that is how they come to light. So a move is compared only if the
cards move alike in both games, and the cards that the seat sees by the next decision are the same in both.
"""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from random import Random
from typing import Any

from referee.authoring import refusals
from referee.authoring.tracing import Flow, Point, Tracer, fork
from referee.data import Data
from referee.game import Event, Game
from referee.game.core import Decision, Position, RawMove, Twin, visible_pending, visible_values
from referee.syntax.source import Mistake, Place
from referee.syntax.tokens import words

# Each line is tried this often when it first runs, and after that one move in so many is.
_EAGER = 25
_ONE_IN = 60
# The events whose words the rules choose.
_WORDED = ("say", "effect")
_ON_PURPOSE = re.compile(r"\s*reveals\b", re.IGNORECASE)
_SUBJECTS = {
    "requirement": "Whether a move is legal",
    "message": "A message",
    "question": "Who is asked, or what,",
    "variable": "A variable that views show",
    "display": "A value that views show",
}


@dataclass(frozen=True)
class Leak:
    """A line that tells a seat too much.

    `kind` is a key of _SUBJECTS. `one` and `other` are what the seat learns in two games that should look alike.
    """

    kind: str
    place: Place
    seat: int
    hidden: str
    one: str
    other: str

    @property
    def message(self) -> str:
        return f"{_SUBJECTS[self.kind]} depends on {self.hidden} that seat {self.seat} cannot see."


@dataclass
class Transition:
    """One whole move, and all that came of it. The start of the game is one with no move.

    `refused` is the requirements that failed in listing the next moves.
    """

    before: Position
    seat: int
    move: RawMove | None
    after: Position
    events: list[Event]
    chance: list[Data]
    flow: Flow
    refused: set[Point]

    def seen(self, viewer: int) -> set[int]:
        """The cards that the viewer was told of by name, or can name afterwards."""
        told = (event for event in self.events if event.audience is None or viewer in event.audience)
        named = {card for event in told for card, handles in event.handles.items() if handles[viewer] > 0}
        return named | {card for card, handle in enumerate(self.after.handles(viewer)[:-1]) if handle > 0}

    def told(self, viewer: int) -> list[tuple[Data, Point | None]]:
        """Each event that the viewer is told of, with the statement that caused it."""
        causes = {count: point for point, count in self.flow}
        found, cause = [], None
        for index, event in enumerate(self.events):
            cause = causes.get(index, cause)
            if told := event.seen_by(viewer):
                told.pop("detail", None)
                found.append((told, cause))
        return found


def traced(tracer: Tracer, before: Position, act: Callable[[Position], None]) -> Transition:
    """Make one move on a copy of the position."""
    after = before.clone()
    flow: Flow = []
    refused: set[Point] = set()
    tracer.flow, tracer.refusals, tracer.events = flow, refused, after.watch().events
    try:
        act(after)
    finally:
        tracer.flow, tracer.refusals = None, set()
    seat, move = after.last_move or (0, None)
    return Transition(before, seat, move, after, after.take_events(), after.take_chance(), flow, refused)


class Secrecy:
    """The test of one traced game's random moves. `pairs` counts the twins that were compared."""

    def __init__(self, game: Game, tracer: Tracer, rng: Random) -> None:
        self.leaks: dict[tuple[str, int], Leak] = {}
        self.pairs = 0
        self._game, self._tracer, self._rng = game, tracer, rng
        self._tries: Counter[object] = Counter()

    def examine(self, transition: Transition, next_move: Transition | None) -> None:
        if self._due(("transition", point) for point, _ in transition.flow):
            for viewer in range(self._game.seats):
                kept = transition.seen(viewer) | (next_move.seen(viewer) if next_move else set())
                for twin, hidden in self._twins(transition.before, viewer, kept):
                    self._compare_transitions(transition, twin, viewer, hidden)
        position = transition.after
        if position.result is None and self._due(
            [*transition.refused, *{m[0] for s in position.to_act for m in position.legal(s)}]
        ):
            self._examine_table(position)

    def _examine_table(self, position: Position) -> None:
        for viewer in range(self._game.seats):
            for twin, hidden in self._twins(position, viewer, set()):
                self._compare_displays(position, twin.position, viewer, hidden)
                if viewer in position.to_act and (
                    found := refusals.difference(self._game, position, twin, viewer, self._rng)
                ):
                    self._note(Leak(found.kind, found.place, viewer, hidden, found.one, found.other))

    def _due(self, features: Any) -> bool:
        """Rare lines would slip through a plain sample, so each gets its share of tries."""
        fresh = [one for one in set(features) if self._tries[one] < _EAGER]
        self._tries.update(fresh)
        return bool(fresh) or not self._rng.randrange(_ONE_IN)

    def _twins(self, position: Position, viewer: int, kept: set[int]) -> Iterator[tuple[Twin, str]]:
        cards = Twin.with_other_cards(position, viewer, self._rng, kept)
        has_secrets = any(variable.secret for variable in position.engine.layout.variables)
        secrets = Twin.with_other_secrets(position, viewer, self._rng) if has_secrets else None
        for twin, hidden in ((cards, "cards"), (secrets, "a secret")):
            if twin:
                self.pairs += 1
                yield twin, hidden

    def _note(self, leak: Leak, *also: Point | None) -> None:
        if not any(map(_on_purpose, (leak.place, *(point.place for point in also if point)))):
            self.leaks.setdefault((leak.place.source.name, leak.place.line), leak)

    def _compare_displays(self, position: Position, twin: Position, viewer: int, hidden: str) -> None:
        module = self._game.compiled.module
        if module.displays:
            places = {
                info.name: one.place for info, one in zip(position.engine.layout.displays, module.displays, strict=True)
            }
            for name, *values in _changes(position, twin, viewer):
                if name in places:
                    self._note(Leak("display", places[name], viewer, hidden, *values))

    def _compare_transitions(self, transition: Transition, twin: Twin, viewer: int, hidden: str) -> None:
        other = self._repeated(transition, twin)
        if (
            other is None
            or transition.after.result
            or other.after.result
            or other.seen(viewer).intersection(twin.changed)
        ):
            return
        runs = (transition, other)
        told = [run.told(viewer) for run in runs]
        moved = [[one for one, _ in events if one["type"] not in _WORDED] for events in told]
        asked = [_question(run.after) for run in runs]
        # A question in one game holds back what the other goes on to do.
        alike = all(a == b for a, b in zip(*moved, strict=False)) if asked[0] != asked[1] else moved[0] == moved[1]
        if not alike:
            return
        parting = fork(transition.flow, other.flow)
        changes = list(_changes(transition.after, other.after, viewer))
        unlike = next((pair for pair in zip(*told, strict=False) if pair[0][0] != pair[1][0]), None)
        # Saying it, or setting a variable to it, is the only way to reveal a secret.
        written = {a.writes for (a, _), (b, _) in zip(transition.flow, other.flow, strict=False) if a is b}
        if hidden != "cards" and (unlike or asked[0] == asked[1] or any(name in written for name, *_ in changes)):
            return
        if asked[0] != asked[1]:
            asks = [run.flow[-1][0] if run.flow else None for run in runs]
            if blamed := parting or asks[0]:
                where = (
                    f"{one} ({ask.place.source.name}.rules:{ask.place.line})" if ask else one
                    for one, ask in zip(asked, asks, strict=True)
                )
                self._note(Leak("question", blamed.place, viewer, hidden, *where), *asks)
        elif unlike or len(told[0]) != len(told[1]):
            shared = min(map(len, told))
            pair = unlike or [events[shared] if events[shared:] else ({}, None) for events in told]
            causes = [cause if one.get("type") in _WORDED else None for one, cause in pair]
            if blamed := causes[0] if causes[0] is causes[1] else parting or causes[0] or causes[1]:
                texts = (
                    f'it is told "{one["text"]}"' if one.get("type") in _WORDED else "it is not" for one, _ in pair
                )
                self._note(Leak("message", blamed.place, viewer, hidden, *_stated_first(*texts)), *causes)
        else:
            for name, *values in changes:
                writes = [next((p for p, _ in reversed(run.flow) if p.writes == name), None) for run in runs]
                if any(writes) and (blamed := writes[0] if writes[0] is writes[1] else parting):
                    self._note(Leak("variable", blamed.place, viewer, hidden, *values), *writes)
                    # Other variables may only follow from this one.
                    break
            else:
                self._compare_pending(transition.after, other.after, viewer, hidden, parting)

    def _compare_pending(self, one: Position, twin: Position, viewer: int, hidden: str, parting: Point | None) -> None:
        ours, theirs = visible_pending(one, viewer), visible_pending(twin, viewer)
        if unlike := (ours - theirs) or (theirs - ours):
            line, text = next(iter(unlike))
            place = self._game.compiled.module.deferred_at[line]
            said = f'"{text}" is pending', "it is not"
            self._note(Leak("display", place, viewer, hidden, *said), parting)

    def _repeated(self, transition: Transition, twin: Twin) -> Transition | None:
        """The same move and chance outcomes in the twin. None if a seat's move shows that the twin cannot be."""
        position, move = twin.position, transition.move and twin.move(transition.move)
        made = [(transition.seat, move), *(position.sealed or {}).items()] if move else []
        if not all(Decision(position, seat).objection(one) is None for seat, one in made):
            return None
        drawn = iter(transition.chance)

        def chance(_: str, outcomes: Sequence[Any]) -> int:
            past: Data = next(drawn, {"outcome": None, "value": 0})
            wanted = twin.outcome(past["outcome"])
            if past["value"] < len(outcomes) and outcomes[past["value"]] == wanted:
                return int(past["value"])
            return (
                outcomes.index(wanted) if type(wanted) is str and wanted in outcomes else past["value"] % len(outcomes)
            )

        position.use_chance(chance)
        if move is None:
            return traced(self._tracer, position, Position.begin)
        return traced(self._tracer, position, lambda after: after.play(transition.seat, move))


def _question(position: Position) -> str:
    seats = " and ".join(f"seat {seat}" for seat in position.to_act)
    return f"`{position.decision.name}` is asked of {seats}"


def _stated_first(one: str, other: str) -> tuple[str, str]:
    return (other, one) if one == "it is not" else (one, other)


def _changes(position: Position, twin: Position, viewer: int) -> Iterator[tuple[str, str, str]]:
    """The bare name of each value that the viewer sees differently, and the two values in words."""
    ours, theirs = visible_values(position, viewer), visible_values(twin, viewer)
    for name in ours:
        if name in theirs and ours[name] != theirs[name]:
            bare = name.rsplit(".", 1)[-1]
            yield bare, f"`{bare}` is {_plain(ours[name])}", f"`{bare}` is {_plain(theirs[name])}"


def _plain(value: Any) -> str:
    if isinstance(value, list):
        return f"[{', '.join(map(_plain, value))}]"
    if isinstance(value, dict):
        return str(value.get("name") or " ".join(f"{key} {part}" for key, part in value.items()))
    return str(value).lower() if value is None or isinstance(value, bool) else str(value)


def _on_purpose(place: Place) -> bool:
    try:
        last = [*words(place.source, place.line)][-1]
    except (Mistake, IndexError):
        return False
    return last.kind == "COMMENT" and bool(_ON_PURPOSE.match(last.text))
