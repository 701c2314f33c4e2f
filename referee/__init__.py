"""A referee for card games. docs/library.md describes what is named here, which is all that is public."""

import importlib

# Nothing is loaded until it is used, so that the command line takes charge of Ctrl-C first. Even `typing` is slow.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from referee.errors import Diagnostic, IllegalMove, RefereeError, ResampleError, RulesError, UsageError
    from referee.game import ALL_SEEING, Card, Game, Move, Result, State, View, load
else:

    def __getattr__(name):
        if name in ("errors", "game"):
            return importlib.import_module(f"referee.{name}")
        if name not in __all__:
            raise AttributeError(f"module 'referee' has no attribute {name!r}")
        globals()[name] = getattr(__getattr__("errors"), name, None) or getattr(__getattr__("game"), name)
        return globals()[name]

    def __dir__():
        return sorted({*globals(), *__all__})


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
