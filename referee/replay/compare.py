"""Runs a log under its own rules and under others side by side, to find the first move at which they part."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from referee.errors import UsageError
from referee.game import ALL_SEEING, Game, State, Viewer
from referee.replay.audit import Observer, audit_log
from referee.replay.match_state import MatchState, Told
from referee.replay.records import LogError, Record, brief
from referee.replay.rerun import Rerun
from referee.replay.story import Story
from referee.story import Wording

_MOST_SHOWN = 8


@dataclass(frozen=True)
class Difference:
    """A point at which two sets of rules part.

    `move` counts from 1, and 0 is the deal. `logged` and `other` tell that move under each set of rules.
    """

    move: int
    line: int
    what: list[str]
    logged: list[str]
    other: list[str]


@dataclass
class Comparison:
    """A log's story, and where other rules first part from it."""

    story: Story
    difference: Difference | None = None
    # The first point at which a seat would be offered other moves. The match may well go the same all the same.
    other_choices: Difference | None = None


def compare(data: bytes, other_rules: Callable[[Game], Game]) -> Comparison:
    """`other_rules` is given the log's own game. The other game gets the same moves, cards and dice while it can."""
    observer = _OtherRules(other_rules)
    observer.found.story.verdict = audit_log(data, observer=observer)
    return observer.found


class _OtherRules(Observer):
    """An observer that plays each record under the other rules too."""

    _other: Rerun

    def __init__(self, other_rules: Callable[[Game], Game]) -> None:
        self.found = Comparison(Story())
        self._other_rules = other_rules

    def viewers(self, game: Game) -> Sequence[Viewer]:
        other = self._other_rules(game)
        if other.seats != game.seats:
            raise UsageError(f"the log has {game.seats} seats, and the other rules have {other.seats}")
        self.found.story.title, self.found.story.wording = game.title, Wording(game.describe())
        self._other = Rerun(other, [ALL_SEEING], same_odds=False)
        return [ALL_SEEING]

    def see(self, line: int, record: Record, match: MatchState, told: Told) -> None:
        if self.found.difference is not None or record["type"] == "refusal":
            return
        other, number = self._other.match, sum(match.moves_made)
        try:
            self._other.play(record)
        except LogError as error:
            # What followed a chance event that the log does not have would be made up, so it is not told.
            what = ["Under the other rules, " + error.message.rstrip(".") + "."]
            self.found.difference = Difference(number, line, what, _texts(told), [])
            return
        retold = other.take_told()
        if match.state is None or other.state is None:
            return
        if what := list(_table_differences(match, other))[:_MOST_SHOWN]:
            self.found.difference = Difference(number, line, what, _texts(told), _texts(retold))
        elif self.found.other_choices is None and match.result is None:
            what = list(_choice_differences(match.state, other.state))[:_MOST_SHOWN]
            self.found.other_choices = Difference(number, line, what, [], []) if what else None


def _texts(told: Told) -> list[str]:
    return [event["text"] for event in told[ALL_SEEING] if not event.get("detail")]


def _table_differences(logged: MatchState, other: MatchState) -> Iterator[str]:
    """A variable, a zone or a card that only one set of rules has is no difference until it changes something else."""
    ours, theirs = _facts(logged), _facts(other)
    for name, value in ours.items():
        if name in theirs and theirs[name] != value:
            yield f"{name}: {brief(value)} in the log, {brief(theirs[name])} under the other rules."


def _facts(match: MatchState) -> dict[str, Any]:
    assert match.state is not None
    view, result = match.state.view(ALL_SEEING).data, match.result
    facts: dict[str, Any] = {
        "The result": result and {name: result[name] for name in ("winners", "reason", "payoffs")},
        "The seats to act": view["to_act"],
        "The decision": view["decision"],
    }

    def add_values(values: dict[str, Any], whose: str) -> None:
        facts.update({f"`{name}`{whose}": _without_handles(value) for name, value in values.items()})

    def add_zones(zones: list[dict[str, Any]], host: str) -> None:
        for zone in zones:
            place = zone["zone"] + (f" of seat {zone['seat']}" if "seat" in zone else host)
            for card in zone.get("cards", ()):
                facts[f"The place of {card['id']}"] = place + (", face down" if card.get("face_down") else "")
                add_values(card.get("values", {}), f" of {card['id']}")
                add_zones(card.get("zones", []), f" of {card['id']}")

    add_values(view["values"], "")
    for seat, holder in enumerate(view["seats"]):
        add_values(holder["values"], f" of seat {seat}")
    add_zones(view["zones"], "")
    return facts


def _without_handles(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: item for key, item in value.items() if key not in ("handle", "host")}
    return [_without_handles(item) for item in value] if isinstance(value, list) else value


def _choice_differences(logged: State, other: State) -> Iterator[str]:
    for seat in logged.to_act:
        ours, theirs = (
            Counter(move["label"] for move in (state.decision(seat) or {"moves": ()})["moves"])
            for state in (logged, other)
        )
        yield from (f"Seat {seat} could also: {label}" for label in theirs - ours)
        yield from (f"Seat {seat} could no longer: {label}" for label in ours - theirs)
