"""Plays a log's records again, with its chance taken from the log.

Whether that chance came from the committed secret is a check of its own. So a log that was cut before the secret, or
one whose dice were loaded, can still be judged move by move.
"""

from collections.abc import Iterable, Sequence
from functools import lru_cache, partial
from typing import Any

import orjson

from referee.errors import RefereeError
from referee.game import Game, Source, State, Viewer, compile_sources
from referee.replay.canonical import canonical
from referee.replay.match_state import MatchState
from referee.replay.records import LogError, Record, brief


def embedded_game(header: Record, sources: Iterable[Source]) -> Game:
    """Compile a log's own rules. Nothing is read from disk, so later edits to the bundled files change nothing."""
    try:
        game = _compiled(tuple(sources), canonical(header["options"]))
    except RefereeError as error:
        raise LogError(f"the log's rules do not compile: {str(error).splitlines()[0][:300]}") from None
    for field, value in (("game", game.name), ("seats", game.seats), ("options", game.options)):
        if canonical(header[field]) != canonical(value):
            raise LogError(f"the header has the {field} {brief(header[field])}, and its rules give {brief(value)}")
    return game


@lru_cache(maxsize=8)
def _compiled(sources: tuple[Source, ...], options: bytes) -> Game:
    return compile_sources(sources, orjson.loads(options))


class Rerun:
    """A `match` that is driven by the records of a log."""

    def __init__(self, game: Game, viewers: Iterable[Viewer] = (), *, same_odds: bool = True) -> None:
        """Without `same_odds`, the rules may be others than the log's: each logged card or number comes if it can."""
        self._chance = chance = _LoggedChance(same_odds)
        watching = list(viewers)
        # With no viewer the engine makes no events, which is most of the cost of a move.
        deal = partial(game.start, chance=chance.pick, watch=bool(watching))
        self.match = MatchState(game, deal, watching, chance.take)

    def play(self, record: Record) -> None:
        self._chance.due = record.get("chance", ())
        self.match.redo(record, same_odds=self._chance.same_odds)


class _LoggedChance:
    """Answers the rules from one record's chance events, and notes what they really asked for."""

    def __init__(self, same_odds: bool) -> None:
        self.same_odds = same_odds
        self.due: Sequence[Record] = ()
        self._given: list[Record] = []

    def pick(self, kind: str, outcomes: Sequence[Any]) -> int:
        # Where the log has no fitting event any outcome will do, as `redo` then finds the difference.
        value, n = 0, len(outcomes)
        if len(self._given) < len(self.due):
            event = self.due[len(self._given)]
            if self.same_odds:
                value = event["value"] if event["value"] < n else 0
            elif kind == "roll":  # A die may have too many sides to search.
                value = event["value"] if event["kind"] == "roll" and event["value"] < n else 0
            elif event["outcome"] in outcomes:
                value = outcomes.index(event["outcome"])
        self._given.append({"kind": kind, "n": n, "value": value, "outcome": outcomes[value]})
        return value

    def take(self, state: State) -> list[Record]:
        state.take_chance()  # A watched state keeps a list of its own.
        given, self._given = self._given, []
        return given
