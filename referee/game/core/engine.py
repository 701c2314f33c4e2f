"""What all positions of one game share: its code, and the tables that make running it quick."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any

from referee.compiler.build import Compiled
from referee.runtime.layout import RawMove
from referee.runtime.program import Frame
from referee.runtime.rendering import logged
from referee.runtime.slots import KNOWN, Table
from referee.runtime.views import ViewBuilder


class Engine:
    """One game's compiled rules, ready to run. `game` is the Game that has this as its `engine`."""

    def __init__(self, compiled: Compiled, game: Any) -> None:
        module, self.program = compiled.module, compiled.program
        assert module.main is not None
        self.layout = self.program.layout
        self.main: Callable[..., Any] = self.program.code[module.main.symbol]
        self.check_wins: Callable[[Table], None] = self.program.code[module.check_wins.symbol]
        self.estimate = self.program.code[module.estimate.symbol] if module.estimate else None
        self.last_rule = self.program.code[module.last_rule.symbol] if module.last_rule else None
        self.assumptions = [(self.program.code[one.symbol], bool(one.params)) for one in module.assumptions]
        self.game = game
        # The program has no continuation 0, so that number serves for the frame that starts a rule.
        self.continuations = [_enter, *self.program.continuations[1:]]
        self.start = first_frame(self.main)
        self.prints_slot = self.layout.prints.slot if self.layout.prints else 0
        self.alone = tuple((seat,) for seat in range(self.layout.seats))
        # By decision: whether any of its moves picks several things, and whether none has a parameter at all.
        self.has_choice = tuple(any(move.picks_at for move in one.moves) for one in self.layout.decisions)
        self.is_plain = tuple(not any(move.params for move in one.moves) for one in self.layout.decisions)
        # Lists of moves without parameters are the same in every state. `legal_moves` reads them here at every move of
        # a small game, so this is a bare dict, which game/moves.py fills up to a limit.
        self.plain_moves: dict[tuple[RawMove, ...], Sequence[Any]] = {}
        # The table before play with nobody's knowledge tracked, unless play itself depends on that.
        self.untracked = self.program.initial.copy()
        if not self.program.needs_knowledge:
            self.untracked[KNOWN] = None

    @cached_property
    def views(self) -> ViewBuilder:
        return ViewBuilder(self.program)

    def record(self, move: RawMove) -> dict[str, Any]:
        """A whole move as a log names it."""
        info = self.layout.declared(move)
        args = {name: logged(self.layout, value, of) for (name, of), value in zip(info.params, move[1:], strict=True)}
        return {"move": info.name, "args": args}

    def __reduce__(self) -> tuple[Any, ...]:
        return getattr, (self.game, "engine")


def first_frame(rule: Callable[..., Frame], caller: Frame | None = None) -> Frame:
    """The frame that starts a rule. The answer that it waits for is the rule's arguments."""
    return 0, rule, caller


def _enter(table: Table, frame: Frame, args: Sequence[Any]) -> Any:
    _, function, caller = frame
    # Python makes a call without a star much faster.
    return function(table, caller, *args) if args else function(table, caller)
