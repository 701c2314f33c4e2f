"""Whole random games for simulate/lineup.py, each with a key and a policy of its own."""

from referee import limits
from referee.compiler.wasm.kernel.chance import seed_twister
from referee.compiler.wasm.kernel.endings import PAYOFFS_OF, REASON_OF, WINNERS_OF
from referee.compiler.wasm.kernel.exports import free, start
from referee.compiler.wasm.kernel.machine import DECISIONS, LOW_HALF, POINTER, RESULT, Items, game, table
from referee.compiler.wasm.kernel.memory import new
from referee.compiler.wasm.kernel.workspace import counted_playout

# The games that have been played. A trap leaves this, and their rows, in place.
PLAYED, FIRST_GAME = 1, 2
# For each game: the 32 bytes of its key, and the 32 of its policy's seed, little-endian.
GIVEN = 8
# A game's row, which goes on with each seat's payoff, each move's count and, if draws are noted, each card's drawers.
LENGTH, REASON, WINNERS, PAYOFFS = range(4)


def play_games(w: Items, games: int, width: int) -> None:
    """The rows follow what is given for all games, and are zeros at first."""
    for number in range(w[PLAYED], games):
        given, row = w + 8 * (FIRST_GAME + GIVEN * number), w + 8 * (FIRST_GAME + GIVEN * games + width * number)
        counts = row + 8 * (PAYOFFS + game.SEATS)
        _seed(given + 32)
        world = start(given + 8 - POINTER)
        counted_playout(limits.DECISIONS + game.SEATS, counts)
        result = table[RESULT]
        row[LENGTH], row[REASON] = table[DECISIONS], result[REASON_OF]
        for seat in result[WINNERS_OF]:
            row[WINNERS] |= 1 << seat
        for seat in range(game.SEATS):
            row[PAYOFFS + seat] = result[PAYOFFS_OF][seat]
        if game.DRAWERS:
            for card in range(game.CARDS):
                row[width - game.CARDS + card], game.DRAWERS[card] = game.DRAWERS[card], 0
        free(world)
        w[PLAYED] = number + 1


def _half(words: Items, index: int) -> int:
    return int(words[index >> 1] >> 32 * (index & 1) & LOW_HALF)


def _seed(words: Items) -> None:
    count = 8
    while count > 1 and not _half(words, count - 1):
        count -= 1
    key = new(count)
    for index in range(count):
        key[index] = _half(words, index)
    seed_twister(key)
