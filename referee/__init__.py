"""A referee for card games. docs/library.md describes what is named here, which is all that is public."""

from referee.errors import Diagnostic, IllegalMove, RefereeError, ResampleError, RulesError, UsageError
from referee.game import ALL_SEEING, Card, Game, Move, Result, State, View, load

__all__ = [
    "ALL_SEEING",
    "Card",
    "Diagnostic",
    "Game",
    "IllegalMove",
    "Move",
    "RefereeError",
    "ResampleError",
    "Result",
    "RulesError",
    "State",
    "UsageError",
    "View",
    "load",
]
