"""Who sits where in each match. More rounds only add matches at the end, so a tournament can be made longer."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations

from referee.client.hosting import ClockSettings
from referee.client.players import Player
from referee.errors import UsageError
from referee.game import Game
from referee.ledger.seating import in_turn, meetings_in_a_round
from referee.ledger.terms import MOST_IN_ROUND_ROBIN, NO_CLOCKS, EventTerms

MOST_BOTS = MOST_IN_ROUND_ROBIN
MOST_MATCHES = 10_000_000


@dataclass(frozen=True)
class Fixture:
    """Matches count from 1. `lineup` has, for each seat, an index into the bots."""

    number: int
    lineup: tuple[int, ...]


@dataclass(frozen=True)
class Schedule:
    """In each round, every group of bots that fills a table meets once for each way to turn it round the table.

    With fewer bots than seats, they take the teams in turn, so that each bot has several seats. With `one_order` a
    group sits in the same order in every round, as it does in a folder of format 1.
    """

    game: Game
    bots: tuple[Player, ...]
    rounds: int
    seed: int | None
    clocks: ClockSettings
    one_order: bool = False

    def __post_init__(self) -> None:
        if self.game.seats < 2:
            raise UsageError(f"{self.game.title} has one seat, so no two bots can meet in it")
        if len(self.game.teams) < 2:
            raise UsageError(
                f"all seats of {self.game.title} are on one team, so no two bots can be opponents. "
                "To see how well bots play together, use `referee simulate --seats`"
            )
        if not 2 <= len(self.bots) <= MOST_BOTS:
            raise UsageError(f"a tournament takes from 2 to {MOST_BOTS} bots")
        if any(bot.is_human for bot in self.bots):
            raise UsageError("a tournament is for bots. To play one yourself, use `referee play --seats human,BOT`")
        if self.matches > MOST_MATCHES:
            raise UsageError(f"that is {self.matches:,} matches, and a tournament has at most {MOST_MATCHES:,}")

    @cached_property
    def matches(self) -> int:
        terms = self.terms(self.rounds)
        return self.rounds * math.comb(len(self.bots), terms.table_size) * meetings_in_a_round(terms)

    def terms(self, rounds: int) -> EventTerms:
        """The ledger's terms, for a tournament that was begun with so many rounds."""
        game, bots = self.game, len(self.bots)
        clocks = self.clocks if any(bot.command for bot in self.bots) else ClockSettings()
        return EventTerms(
            name=game.title,
            game=game.name,
            rules_hash=game.rules_hash,
            options=game.options,
            seats=game.seats,
            teams=game.teams,
            form="round_robin",
            rounds=rounds,
            table_size=game.seats if bots >= game.seats else min(bots, len(game.teams)),
            ranking="rating",
            time_control={name: getattr(clocks.control, name) for name in NO_CLOCKS if name.endswith("_ms")},
            max_illegal_moves=clocks.illegal_moves,
            fixed_seed=self.seed is not None,
            local=True,
        )

    def names(self, fixture: Fixture) -> tuple[str, ...]:
        return tuple(self.bots[index].name for index in fixture.lineup)

    def __iter__(self) -> Iterator[Fixture]:
        terms = self.terms(self.rounds)
        each = meetings_in_a_round(terms)
        lineups = (
            in_turn(terms, group, meeting if self.one_order else each * number + meeting)
            for number in range(self.rounds)
            for group in combinations(range(len(self.bots)), terms.table_size)
            for meeting in range(each)
        )
        return (Fixture(number, lineup) for number, lineup in enumerate(lineups, 1))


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
