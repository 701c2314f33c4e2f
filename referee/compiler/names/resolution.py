"""What each name refers to: the checker reads this, and so can an editor."""

from dataclasses import dataclass, field

from referee.compiler.link.linked import Symbol
from referee.syntax.tree import Name

# The words for the symbols that are not entries of the linker's.
LOCAL, MEMBER, ATTRIBUTE, REQUIREMENT, CHOICE = "local", "member", "attribute", "require", "choose"


@dataclass
class Resolution:
    """A name that is built in, or that means nothing, is in neither mapping."""

    declarations: dict[Name, Symbol] = field(default_factory=dict)
    uses: dict[Name, Symbol] = field(default_factory=dict)
    # Each attribute that some kind has, by its name.
    attributes: dict[str, Symbol] = field(default_factory=dict)

    def at(self, file: str, line: int, column: int) -> Symbol | None:
        """The symbol that is declared or used there."""
        named = (*self.declarations.items(), *self.uses.items())
        here = (symbol for name, symbol in named if name.place.holds(line, column) and name.place.source.name == file)
        return next(here, None)

    def uses_of(self, symbol: Symbol) -> list[Name]:
        found = (name for name, meant in self.uses.items() if meant is symbol)
        return sorted(found, key=lambda name: (name.place.source.name, name.place.line, name.place.column))
