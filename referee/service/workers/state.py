"""The far side of the worker: the only part of the service that runs rules.

The server has one dealer for bundled rules, and each worker process has its own. Arguments and results are plain data.
"""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

from referee.errors import Diagnostic, RulesError, UsageError
from referee.game import Game, Source, Viewer, compile_sources, complete_upload
from referee.replay import Commitment, Match
from referee.service import wire
from referee.service.failures import Invalid, raise_machine_trouble
from referee.service.workers.loaded_match import LoadedMatch
from referee.service.workers.worlds import Worlds

_GAMES_KEPT = 32


class RuleSet(NamedTuple):
    hash: str
    sources: tuple[Source, ...]
    # Whether every file is one of this installation's own, and so may run in the server's process.
    bundled: bool


class Variant(NamedTuple):
    """Rules with values for their options."""

    rules: RuleSet
    options: Mapping[str, Any]

    @property
    def key(self) -> tuple[Any, ...]:
        return self.rules.hash, *sorted(self.options.items())


class WorkerState:
    def __init__(self) -> None:
        self._games: dict[tuple[Any, ...], Game] = {}
        self._descriptions: WeakKeyDictionary[Game, bytes] = WeakKeyDictionary()
        self._matches: dict[str, LoadedMatch] = {}
        self._worlds: dict[str, dict[int, Worlds]] = {}

    def check(
        self, files: Sequence[tuple[str, bytes]], bundled: Sequence[str]
    ) -> tuple[tuple[Source, ...], Sequence[Diagnostic]]:
        """An upload's sources, or none if it has errors, and the diagnostics."""
        try:
            game = compile_sources(complete_upload(files, bundled))
        except RulesError as error:
            raise_machine_trouble(error)
            return (), error.diagnostics
        except UsageError as error:
            raise_machine_trouble(error)
            raise Invalid(str(error)) from None
        return game.sources, game.warnings

    def facts(self, variant: Variant) -> tuple[str, int, dict[str, Any]]:
        """The game's name, its number of seats, and every option's value."""
        game = self._game(variant)
        return game.name, game.seats, dict(game.options)

    def describe(self, variant: Variant) -> bytes:
        game = self._game(variant)
        if game not in self._descriptions:
            self._descriptions[game] = wire.encoded(wire.game(game.describe(), variant.rules.hash))
        return self._descriptions[game]

    def header(self, variant: Variant, commitment: Commitment, time: str, settings: Mapping[str, Any]) -> str:
        """The first line of a new match. It shows only the commitment, so the secret is not needed."""
        return Match(self._game(variant), bytes(32), viewers=()).open(commitment, time, settings).lines[0]

    def lay(self, variant: Variant, match_id: str, secret: bytes, seed: int | None, viewers: Sequence[Viewer]) -> None:
        """Begin an empty table, which is then to follow the stored lines."""
        self.clear(match_id)
        self._matches[match_id] = LoadedMatch(Match(self._game(variant), secret, seed, viewers=viewers))

    def at_table(self, match_id: str, method: str, *arguments: Any) -> Any:
        return getattr(self._matches[match_id], method)(*arguments)

    def in_worlds(self, match_id: str, seat: int, most: int, method: str, *arguments: Any) -> Any:
        worlds = self._worlds.setdefault(match_id, {})
        if seat not in worlds:
            worlds[seat] = Worlds(self._matches[match_id].match, seat, most)
        return getattr(worlds[seat], method)(*arguments)

    def clear(self, match_id: str) -> None:
        self._matches.pop(match_id, None)
        self._worlds.pop(match_id, None)

    def has_compiled(self, variant: Variant) -> bool:
        return variant.key in self._games

    def keep(self, variant: Variant, game: Game) -> None:
        # Also under the options as a match stores them, which a request may spell otherwise or leave out.
        for key in (variant.key, Variant(variant.rules, game.options).key):
            self._games.pop(key, None)
            self._games[key] = game
        while len(self._games) > _GAMES_KEPT:
            del self._games[next(iter(self._games))]

    def _game(self, variant: Variant) -> Game:
        game = self._games.get(variant.key) or compiled(variant)
        self.keep(variant, game)
        return game


def compiled(variant: Variant) -> Game:
    try:
        return compile_sources(variant.rules.sources, variant.options)
    except (RulesError, UsageError) as error:
        raise_machine_trouble(error)
        raise Invalid(str(error)) from None
