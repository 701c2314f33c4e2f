"""A table is one flat list, so that it clones quickly. These are the slots in it that every game has.

The game's variables follow. One that each seat or each card has is a list of its own, a column.
"""

from typing import Any, Final

Table = list[Any]

# For each zone, the tuple of its cards. For each card, its zone.
ZONES: Final = 0
WHERE: Final = 1
# For each viewer, its handle for each card: see knowledge.py. None while the table is untracked.
KNOWN: Final = 2
# The Recorder of events, or None when nobody is watching.
WATCH: Final = 3
# One bit for each win condition that reads something that has changed.
DIRTY: Final = 4
# Budgets: see budget.py.
STEPS: Final = 5
TICKS: Final = 6
DEPTH: Final = 7
DEADLINES: Final = 8
# The generator: its key, its current block as words, and how many words were used.
KEY: Final = 9
WORDS: Final = 10
USED: Final = 11
# The chance callback, and its answers so far as nested pairs (earlier answers, latest).
CALLBACK: Final = 12
ANSWERS: Final = 13
# For each shuffled zone with cards in fixed places: how many at the top and at the bottom. Replaced, never changed.
PLACED: Final = 14
# Whether anybody has ever known a card in a zone that they cannot see into.
PEEKED: Final = 15
# What each secret variable's value was picked from, by (slot, owner). Replaced, never changed.
ORIGINS: Final = 16
ACTIVE: Final = 17
# The seat that made the last move, and the cards that it named and can therefore follow. Kept only once PEEKED.
HELD: Final = 18
# What has been shown of cards' attributes, by (viewer, handle): see hints.py. Replaced, never changed.
HINTS: Final = 19
# One bit for each win condition whose gate has opened, such as a score that has reached its mark.
ARMED: Final = 20
FIRST_VARIABLE: Final = 21

# DIRTY and ARMED fit a machine word.
WIN_BITS: Final = 60
_ALL_WINS: Final = (1 << WIN_BITS) - 1


def recheck_wins(table: Table) -> None:
    """For a change that the compiler does not follow: any win condition may hold now."""
    table[DIRTY] = table[ARMED] = _ALL_WINS
