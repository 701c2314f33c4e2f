"""Games between random players, many to one call of a module."""

from array import array
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import compress
from typing import TYPE_CHECKING, NamedTuple

from referee.compiler.wasm.kernel import batches
from referee.game import Game, Result
from referee.game.engines import Purpose
from referee.game.workspace import BeyondModule

if TYPE_CHECKING:
    from referee.game.module import GameModule

_UNSEEN = ("shuffled", "hidden")
# One call takes and gives about this many words.
_WORDS_A_CALL = 50_000


class Played(NamedTuple):
    """A finished game. If draws were asked for, `drawn` has the seats that drew a copy of each card, as bits."""

    result: Result
    decisions: int
    drawn: dict[str, int]


def draws_from(game: Game) -> tuple[bool, ...]:
    """By zone. A seat draws a card that comes to one of its zones from one that nobody sees into."""
    return tuple(zone.visibility in _UNSEEN and not zone.outside for zone in game.engine.layout.zones)


def purpose(game: Game, with_draws: bool) -> Purpose:
    return Purpose((batches.play_games,), draws_from(game) if with_draws else ())


def in_module(
    module: "GameModule", game: Game, seeds: Sequence[tuple[bytes, bytes]], moves: Counter[str], with_draws: bool
) -> Iterator[Played]:
    """Each game has a key, and a seed for its players. This stops at one that the module cannot finish."""
    layout = game.engine.layout
    names = [card.name for card in layout.cards] if with_draws else []
    first_count = batches.PAYOFFS + game.seats
    first_card = first_count + len(layout.moves)
    width = first_card + len(names)
    step = max(1, _WORDS_A_CALL // (batches.GIVEN + width))
    for first in range(0, len(seeds), step):
        some = seeds[first : first + step]
        given = [0] * batches.FIRST_GAME + array("q", b"".join(key + seed[::-1] for key, seed in some)).tolist()
        words = given + [0] * (width * len(some))
        with suppress(BeyondModule), module.workspace(words, (), 0, 0) as w:
            words = w
            w.run(batches.play_games, len(some), width)
        rows = words[len(given) : len(given) + width * words[batches.PLAYED]]
        for column, info in enumerate(layout.moves, first_count):
            if count := sum(rows[column::width]):
                moves[info.name] += count
        winners = {
            bits: tuple(seat for seat in range(game.seats) if bits >> seat & 1)
            for bits in set(rows[batches.WINNERS :: width])
        }
        for at in range(0, len(rows), width):
            decisions, reason, won, *payoffs = rows[at : at + first_count]
            drawn: dict[str, int] = {}
            if names:
                drawers = rows[at + first_card : at + width]
                for name, seats in compress(zip(names, drawers, strict=True), drawers):
                    drawn[name] = drawn.get(name, 0) | seats
            yield Played(Result(winners[won], module.texts[reason], tuple(payoffs)), decisions, drawn)
        if words[batches.PLAYED] < len(some):
            return
