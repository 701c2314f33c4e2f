"""Who sits where in each match. More rounds only add matches at the end, so a tournament can be made longer."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations

from referee.client.hosting import ClockSettings
from referee.client.players import Player
from referee.errors import UsageError
from referee.game import Game

MOST_BOTS = 128
MOST_MATCHES = 10_000_000


@dataclass(frozen=True)
class Fixture:
    """Matches count from 1. `lineup` has, for each seat, an index into the bots."""

    number: int
    lineup: tuple[int, ...]


@dataclass(frozen=True)
class Schedule:
    """In each round, every group of bots that fills a table meets once for each way to turn it round the table.

    With fewer bots than seats, they take the seats in turn, so that each bot has several.
    """

    game: Game
    bots: tuple[Player, ...]
    rounds: int
    seed: int | None
    clocks: ClockSettings

    def __post_init__(self) -> None:
        if self.game.seats < 2:
            raise UsageError(f"{self.game.title} has one seat, so no two bots can meet in it")
        if not 2 <= len(self.bots) <= MOST_BOTS:
            raise UsageError(f"a tournament takes from 2 to {MOST_BOTS} bots")
        if any(bot.is_human for bot in self.bots):
            raise UsageError("a tournament is for bots. To play one yourself, use `referee play --seats human,BOT`")
        if self.matches > MOST_MATCHES:
            raise UsageError(f"that is {self.matches:,} matches, and a tournament has at most {MOST_MATCHES:,}")

    @property
    def matches(self) -> int:
        return self.rounds * math.comb(len(self.bots), self._group) * self._group

    def __iter__(self) -> Iterator[Fixture]:
        lineups = (
            tuple(group[(seat + turn) % self._group] for seat in range(self.game.seats))
            for _ in range(self.rounds)
            for group in combinations(range(len(self.bots)), self._group)
            for turn in range(self._group)
        )
        return (Fixture(number, lineup) for number, lineup in enumerate(lineups, 1))

    @property
    def _group(self) -> int:
        return min(len(self.bots), self.game.seats)


def named_apart(bots: list[Player]) -> tuple[Player, ...]:
    """The second `greedy` becomes `greedy-2`."""
    apart: dict[str, Player] = {}
    for bot in bots:
        name, copy = bot.name, 1
        while name in apart:
            copy += 1
            name = f"{bot.name}-{copy}"
        apart[name] = Player(name, bot.spec, bot.command)
    return tuple(apart.values())
