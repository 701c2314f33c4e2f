"""Any rule file as a tree of nodes, an OpenSpiel game or a PettingZoo environment. docs/research.md describes them."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from os import PathLike
from typing import TYPE_CHECKING, Any

from referee.errors import AbortedGameWarning, UsageError
from referee.game import Game, load
from referee.learning.nodes import GameTree, Node
from referee.learning.observation import LIST_ITEMS

if TYPE_CHECKING:
    from referee.learning.environment import CardGameEnv
    from referee.learning.spiel import SpielGame

__all__ = ["AbortedGameWarning", "CardGameEnv", "GameTree", "Node", "env", "game_tree", "open_spiel"]

_Path = str | PathLike[str]


def game_tree(
    rules: _Path | Game,
    options: Mapping[str, object] | None = None,
    house_rules: Sequence[_Path] = (),
    *,
    list_items: int = LIST_ITEMS,
) -> GameTree:
    """`rules`, `options` and `house_rules` are as for `referee.load`. A `Game` that is already loaded will do too."""
    return GameTree(_loaded(rules, options, house_rules), list_items)


def open_spiel(
    rules: _Path | Game, options: Mapping[str, object] | None = None, house_rules: Sequence[_Path] = ()
) -> "SpielGame":
    """The same tree as a `pyspiel.Game`."""
    with _needing("OpenSpiel", "open-spiel", "pyspiel"):
        from referee.learning.spiel import SpielGame
    return SpielGame(_loaded(rules, options, house_rules))


def env(
    rules: _Path | Game,
    options: Mapping[str, object] | None = None,
    *,
    house_rules: Sequence[_Path] = (),
    max_decisions: int | None = None,
    list_items: int = LIST_ITEMS,
    render_mode: str | None = None,
) -> "CardGameEnv":
    """A PettingZoo environment with the same actions and observations."""
    game = _loaded(rules, options, house_rules)
    return _environment()(game, max_decisions=max_decisions, list_items=list_items, render_mode=render_mode)


def __getattr__(name: str) -> Any:
    if name != "CardGameEnv":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return _environment()


def _environment() -> "type[CardGameEnv]":
    with _needing("PettingZoo", "learning", "gymnasium", "pettingzoo"):
        from referee.learning.environment import CardGameEnv
    return CardGameEnv


def _loaded(rules: _Path | Game, options: Mapping[str, object] | None, house_rules: Sequence[_Path]) -> Game:
    if isinstance(rules, Game) and (options or house_rules):
        raise UsageError("A Game has its options and house rules already. Give them to `referee.load`.")
    return rules if isinstance(rules, Game) else load(rules, options, house_rules=house_rules)


@contextmanager
def _needing(library: str, extra: str, *modules: str) -> Iterator[None]:
    try:
        yield
    except ModuleNotFoundError as error:
        if error.name not in modules:
            raise
        message = f"This part of referee.learning needs {library}: install Referee with its `{extra}` extra"
        raise ModuleNotFoundError(message, name=error.name) from None
