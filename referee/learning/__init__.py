"""A PettingZoo environment for any rule file. It needs the `learning` extra, and docs/bots.md describes it."""

from collections.abc import Mapping, Sequence
from os import PathLike

from referee.errors import UsageError
from referee.game import Game, load

try:
    from referee.learning.environment import CardGameEnv
except ModuleNotFoundError as error:
    if error.name not in ("gymnasium", "numpy", "pettingzoo"):
        raise
    raise ModuleNotFoundError(
        "referee.learning needs PettingZoo: install Referee with its `learning` extra", name=error.name
    ) from None

__all__ = ["CardGameEnv", "env"]


def env(
    rules: str | PathLike[str] | Game,
    options: Mapping[str, object] | None = None,
    *,
    house_rules: Sequence[str | PathLike[str]] = (),
    max_decisions: int | None = None,
    list_items: int = 32,
    render_mode: str | None = None,
) -> CardGameEnv:
    """`rules`, `options` and `house_rules` are as for `referee.load`. A `Game` that is already loaded will do too."""
    if isinstance(rules, Game) and (options or house_rules):
        raise UsageError("A Game has its options and house rules already. Give them to `referee.load`.")
    game = rules if isinstance(rules, Game) else load(rules, options, house_rules=house_rules)
    return CardGameEnv(game, max_decisions=max_decisions, list_items=list_items, render_mode=render_mode)
