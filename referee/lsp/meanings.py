"""What the names in a game's files mean, and what types they have, by where they stand."""

import unicodedata
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from typing import NamedTuple

from cachetools import LRUCache, cached

from referee.compiler.build import analyse
from referee.compiler.check.expressions import expression
from referee.compiler.check.scope import Scope
from referee.compiler.link.linked import Entry, Linked, Symbol, declares
from referee.compiler.report import Reported
from referee.errors import RulesError
from referee.lsp.workspace import path_key
from referee.runtime.types import Type
from referee.syntax import tree
from referee.syntax.source import Mistake, Place

# The word for a record's field, which only an editor takes for a symbol.
FIELD = "field"
# How much text the analyses that are kept may have come from.
_KEPT_CHARACTERS = 300_000


class Occurrence(NamedTuple):
    """A name as it is typed somewhere. `declares` is true where its symbol is first declared."""

    name: tree.Name
    symbol: Symbol
    declares: bool


def written(name: str) -> str:
    """A symbol's name as authors type it: with no owner before it, and no file after it."""
    return name.partition("@")[0].rpartition(".")[2]


def spelled(place: Place) -> str:
    return unicodedata.normalize("NFKC", place.excerpt())


def identity(symbol: Symbol) -> tuple[str, int, int, str]:
    """The same for one declaration in every game that has its file."""
    place = symbol.place
    return path_key(place.source.path), place.line, place.column, written(symbol.name)


class Meanings:
    """One analysis of a game. The first of its `files` is the one that extends the others."""

    def __init__(self, files: list[tree.File]) -> None:
        self.files = files
        self.diagnostics, self.names, self.symbols = analyse(files)

    def at(self, line: int, column: int) -> Occurrence | None:
        """The name that a cursor touches in the first file."""
        return next((one for one in self.occurrences(self.files[0]) if one.name.place.holds(line, column)), None)

    def occurrences(self, file: tree.File) -> list[Occurrence]:
        """In the order of the text."""
        return self._occurrences[file.source.name]

    def scope_at(self, node: tree.Node) -> Scope | None:
        """None if the checker did not get there."""
        if self.symbols is None or node not in (noted := self.symbols.locals_at or {}):
            return None
        return Scope(self.symbols, dict(noted[node]), in_scenario=True)

    def type_of(self, node: tree.Expression, scope: Scope | None = None) -> Type | None:
        if scope := self.scope_at(node) or scope:
            with suppress(Mistake, Reported, RulesError, RecursionError):
                return expression(node, scope).type
        return None

    def fields(self, record: Type) -> list[Symbol]:
        entry = self.symbols.linked.entries.get(("type", record.label)) if self.symbols else None
        return list(_fields(entry)) if declares(entry, tree.Record) else []

    @cached_property
    def _occurrences(self) -> dict[str, list[Occurrence]]:
        found = [
            *(Occurrence(*pair, True) for pair in self.names.declarations.items()),
            *(Occurrence(*pair, False) for pair in self.names.uses.items()),
            *self._unknown_to_the_compiler(),
        ]
        # A family of cards gives names that nobody typed, and many names for each place.
        typed = {one.name.place: one for one in reversed(found) if spelled(one.name.place) == written(one.name.text)}
        by_file = defaultdict(list)
        for place in sorted(typed, key=lambda place: (place.line, place.column)):
            by_file[place.source.name].append(typed[place])
        return by_file

    def _unknown_to_the_compiler(self) -> Iterator[Occurrence]:
        """Records' fields, the names in an `added` line, a family's enums, and a check's requirement in a scenario."""
        if self.symbols is None:
            return
        linked = self.symbols.linked
        for entry in linked.each(tree.Record):
            yield from (Occurrence(tree.Name(one.place, one.name), one, True) for one in _fields(entry))
        for node in list(self.symbols.locals_at or ()) if self.symbols.records else ():
            if isinstance(node, tree.Member) and node.name not in self.names.uses and (of := self.type_of(node.owner)):
                meant = (one for one in self.fields(of.plain) if one.name == node.name.text)
                yield from (Occurrence(node.name, one, False) for one in meant)
        declared = {(name.place.source.name, name.text): one for name, one in self.names.declarations.items()}
        declared |= {(entry.file, entry.name.rpartition(".")[2]): entry for entry in linked.entries.values()}
        for word in (word for added in linked.all(tree.Added) for word in added.words):
            if symbol := declared.get((word.place.source.name, word.text)):
                yield Occurrence(word, symbol, False)
        for loop in (loop for file in self.files for family in file.each(tree.CardFamily) for loop in family.loops):
            if isinstance(loop.source, tree.Name) and (enum := linked.entries.get(("type", loop.source.text))):
                yield Occurrence(loop.source, enum, False)
        for step in (node for scenario in linked.all(tree.Scenario) for node in scenario.walk()):
            if isinstance(step, tree.Play) and step.because and step.because not in self.names.uses:
                for name in refusals(linked, step.move.text):
                    if name.text == step.because.text and (symbol := self.names.declarations.get(name)):
                        yield Occurrence(step.because, symbol, False)


def refusals(linked: Linked, move: str) -> Iterator[tree.Name]:
    """The names of a move's requirements, and of those in the checks that it requires."""
    owners = [move]
    for owner in owners:
        entry = linked.entries.get(("action", owner))
        for line in linked.guard_lines(entry) if declares(entry, tree.Move) or declares(entry, tree.Check) else ():
            if isinstance(line, tree.Require):
                yield line.name
            elif isinstance(line, tree.RequireCheck) and line.name.text not in owners:
                owners.append(line.name.text)


def _fields(entry: Entry[tree.Record]) -> Iterator[Symbol]:
    return (Symbol(FIELD, param.name.text, param.name.place) for param in entry.node.params)


def texts_of(files: list[tree.File]) -> tuple[tuple[str, str], ...]:
    """Equal for two readings of a game between which nothing has changed."""
    return tuple((file.source.path, file.source.text) for file in files)


def _size(meanings: Meanings) -> int:
    """The largest game is kept too, though alone."""
    return min(sum(len(file.source.text) + 1000 for file in meanings.files), _KEPT_CHARACTERS)


@cached(LRUCache(_KEPT_CHARACTERS, _size), key=texts_of)
def meanings_of(files: list[tree.File]) -> Meanings:
    return Meanings(files)
