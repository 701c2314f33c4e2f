"""The machinery under `State`, which sees every card. It is no part of the public library.

What is named here is all that `authoring`, `bots`, `simulate` and `learning` may use of it, with the runtime's
descriptions of a game and its values: `layout`, `types`, `choices`, `verdicts` and `rendering`. They reach a game's
Engine as `game.engine` and a state's Position as `state.position`, and never read a slot of the table.
"""

from referee.game.core.decision import Decision, Objection
from referee.game.core.engine import Engine
from referee.game.core.forks import Fork, advanced, answers_of, begun, without_generator
from referee.game.core.history import visible_pending, visible_values
from referee.game.core.loop import RunLoop
from referee.game.core.position import Position
from referee.game.core.recall import linked
from referee.game.core.sampling import Stock
from referee.game.core.twins import Twin
from referee.runtime.budget import Over
from referee.runtime.chance import CallbackError, seed_key
from referee.runtime.layout import RawMove
from referee.runtime.program import FAULTS, MACHINE_FAULTS
from referee.runtime.teams import DropOut

__all__ = [
    "FAULTS",
    "MACHINE_FAULTS",
    "CallbackError",
    "Decision",
    "DropOut",
    "Engine",
    "Fork",
    "Objection",
    "Over",
    "Position",
    "RawMove",
    "RunLoop",
    "Stock",
    "Twin",
    "advanced",
    "answers_of",
    "begun",
    "linked",
    "seed_key",
    "visible_pending",
    "visible_values",
    "without_generator",
]
