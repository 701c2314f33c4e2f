"""Built-in opponents for any game. docs/bots.md describes them."""

from random import Random
from typing import Any

from referee.bots.greedy import TRIALS, GreedyBot
from referee.bots.mcts import WALKS, SearchBot
from referee.bots.searcher import OnAbort, warn
from referee.bots.situation import Bot, Option, Situation
from referee.errors import UsageError
from referee.game import State
from referee.game.engines import checked_engine
from referee.text import suggestion

__all__ = ["BOT_NAMES", "Bot", "Situation", "make_bot", "play", "play_decision"]

BOT_NAMES = ("random", "greedy", "mcts")
MOST_BUDGET = 1_000_000
_QUICK = ":quick"


class RandomBot:
    """Uniform over the legal moves, and over the picks of a choice one at a time."""

    def __init__(self, rng: Random) -> None:
        self._rng = rng

    def decide(self, situation: Situation) -> Option:
        return situation.random_option(self._rng)


def make_bot(
    name: str, seed: int | None = None, *, even: bool = False, engine: str = "auto", on_abort: OnAbort = warn
) -> Bot:
    """`name` is one of BOT_NAMES. `greedy:N` and `mcts:N` set the budget. The same seed gives the same play.

    An `even` bot works as hard on a forced move as on a choice, so that its pace does not show which it has. A name
    that ends in `:quick` declines that. `on_abort` is told of each fault that aborts play in a sample, and how often.
    """
    chosen = checked_engine(engine)
    kind, colon, budget = name.removesuffix(_QUICK).partition(":")
    even = even and not is_quick(name)
    if kind not in BOT_NAMES:
        hint = suggestion(kind, BOT_NAMES) or f" The built-in bots are {', '.join(BOT_NAMES)}."
        raise UsageError(f"There is no bot `{name[:60]}`.{hint}")
    rng = Random(seed)
    if kind == "random":
        if colon:
            raise UsageError("`random` takes no budget.")
        return RandomBot(rng)
    searcher, usual = (GreedyBot, TRIALS) if kind == "greedy" else (SearchBot, WALKS)
    if colon and not (budget.isdecimal() and len(budget) < 10 and 1 <= int(budget) <= MOST_BUDGET):
        raise UsageError(f"The budget in `{name[:60]}` must be a whole number from 1 to {MOST_BUDGET:,}.")
    return searcher(rng, int(budget or usual), even=even, engine=chosen, on_abort=on_abort)


def is_quick(name: str) -> bool:
    return name.endswith(_QUICK)


def play(bot: Bot, state: State, seat: int) -> None:
    """Have the bot make the seat's whole decision."""
    state.submit_index(seat, *bot.decide(Situation(state, seat)))


def play_decision(bot: Bot, state: State, seat: int) -> tuple[str, dict[str, Any]]:
    """The bot's whole move, by name and arguments, as `State.submit` takes it. The state does not change."""
    situation = Situation(state, seat)
    index, picks = bot.decide(situation)
    move = situation.offered[index]
    args = dict(move["args"])
    if choice := move.get("choice"):
        args[choice["param"]] = [choice["candidates"][pick] for pick in picks]
    return move["name"], args
