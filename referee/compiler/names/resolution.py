"""What each name refers to: the checker reads this, and so can an editor."""

from dataclasses import dataclass, field
from typing import Literal

from referee.compiler.link.linked import Symbol
from referee.syntax.source import Place
from referee.syntax.tree import Name, Node

# The words for the symbols that are not entries of the linker's.
LOCAL, MEMBER, ATTRIBUTE, REQUIREMENT, CHOICE = "local", "member", "attribute", "require", "choose"

# Cards are created; they are transformed or leave the game; their abilities are adjusted; there is a `whenever`.
Need = Literal["spare cards", "changing cards", "changing abilities", "whenever"]


@dataclass
class Resolution:
    """A name that is built in, or that means nothing, is in neither mapping."""

    declarations: dict[Name, Symbol] = field(default_factory=dict)
    uses: dict[Name, Symbol] = field(default_factory=dict)
    # Each attribute that some kind has, by its name.
    attributes: dict[str, Symbol] = field(default_factory=dict)
    # What the rules use that changes how all of them are compiled.
    needs: set[Need] = field(default_factory=set)
    # The first hook or effect that watches `put`, if one does.
    watching_put: Place | None = None
    # The hooks and effects that watch the built-in `drop_out`.
    watching_drop_out: list[Node] = field(default_factory=list)

    def at(self, file: str, line: int, column: int) -> Symbol | None:
        """The symbol that is declared or used there."""
        named = (*self.declarations.items(), *self.uses.items())
        here = (symbol for name, symbol in named if name.place.holds(line, column) and name.place.source.name == file)
        return next(here, None)

    def uses_of(self, symbol: Symbol) -> list[Name]:
        found = (name for name, meant in self.uses.items() if meant is symbol)
        return sorted(found, key=lambda name: (name.place.source.name, name.place.line, name.place.column))
