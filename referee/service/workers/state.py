"""What a worker holds between jobs: compiled games, matches and worlds. All of it can be made again."""

from collections.abc import Mapping
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

from cachetools import LRUCache

from referee.errors import RulesError, UsageError
from referee.game import Game, Source, compile_sources
from referee.service.failures import Invalid
from referee.service.workers.loaded_match import LoadedMatch
from referee.service.workers.worlds import Worlds

_GAMES_KEPT = 32


class RuleSet(NamedTuple):
    """The rule files of one game."""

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
        # By the match's id, and worlds then by seat.
        self.matches: dict[str, LoadedMatch] = {}
        self.worlds: dict[str, dict[int, Worlds]] = {}
        self.descriptions: WeakKeyDictionary[Game, bytes] = WeakKeyDictionary()
        self._games: LRUCache[tuple[Any, ...], Game] = LRUCache(_GAMES_KEPT)

    def game(self, variant: Variant) -> Game:
        game = self._games.get(variant.key) or compiled(variant)
        self.keep(variant, game)
        return game

    def has_compiled(self, variant: Variant) -> bool:
        return variant.key in self._games

    def keep(self, variant: Variant, game: Game) -> None:
        # Also under the options as a match stores them, which a request may spell otherwise or leave out.
        self._games[variant.key] = self._games[Variant(variant.rules, game.options).key] = game


def compiled(variant: Variant) -> Game:
    try:
        return compile_sources(variant.rules.sources, variant.options)
    except (RulesError, UsageError) as error:
        raise Invalid(str(error)) from None
