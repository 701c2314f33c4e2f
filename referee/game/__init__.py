"""Game and State: the library."""

from referee.compiler.link.files import bundled_names, complete_upload, rules_hash
from referee.compiler.link.linked import LANGUAGE_VERSION
from referee.game.game import Game, compile_sources, load
from referee.game.moves import Card, Move
from referee.game.state import State
from referee.game.view import View
from referee.runtime.budget import untimed
from referee.runtime.chance import Chance
from referee.runtime.events import Event
from referee.runtime.rendering import ALL_SEEING, Viewer
from referee.runtime.result import Fault, Result
from referee.syntax.source import Source

__all__ = [
    "ALL_SEEING",
    "LANGUAGE_VERSION",
    "Card",
    "Chance",
    "Event",
    "Fault",
    "Game",
    "Move",
    "Result",
    "Source",
    "State",
    "View",
    "Viewer",
    "bundled_names",
    "compile_sources",
    "complete_upload",
    "load",
    "rules_hash",
    "untimed",
]
