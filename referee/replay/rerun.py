"""Plays a log's records again, with its chance taken from the log.

Whether that chance came from the committed secret is a check of its own. So a log that was cut before the secret, or
one whose dice were loaded, can still be judged move by move.
"""

from collections.abc import Iterable, Sequence
from functools import lru_cache

import orjson

from referee.errors import RefereeError
from referee.game import Game, Source, compile_sources
from referee.replay.canonical import canonical
from referee.replay.proceedings import Proceedings, Viewer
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
    def __init__(self, game: Game, viewers: Iterable[Viewer] = (), *, same_odds: bool = True) -> None:
        """Without `same_odds`, the rules may be others than the log's: each logged card or number comes if it can."""
        due: list[Record] = []

        # Where the log has no fitting event any outcome will do, as `redo` then finds the difference.
        def by_value(kind: str, outcomes: Sequence[int | str]) -> int:
            value: int = due.pop()["value"] if due else 0
            return value if value < len(outcomes) else 0

        def by_outcome(kind: str, outcomes: Sequence[int | str]) -> int:
            outcome = due.pop()["outcome"] if due else None
            fits = type(outcome) is type(outcomes[0]) and outcome in outcomes
            return outcomes.index(outcome) if fits else 0

        chance = by_value if same_odds else by_outcome
        self.proceedings = Proceedings(game, lambda: game.start(chance=chance, watch=True), viewers)
        self._due = due
        self._same_odds = same_odds

    def play(self, record: Record) -> None:
        self._due[:] = reversed(record.get("chance", ()))
        self.proceedings.redo(record, same_odds=self._same_odds)
