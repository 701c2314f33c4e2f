"""Renames a symbol in all of the author's files. The result is checked before it is offered."""

from collections import Counter

from referee.errors import RefereeError
from referee.lsp.meanings import Meanings, Occurrence, identity, meanings_of, spelled, written
from referee.lsp.navigating import games_with, occurrences_of
from referee.lsp.workspace import Workspace, is_bundled
from referee.syntax.feeding import RESERVED
from referee.syntax.source import Mistake, Place, Source
from referee.syntax.tokens import words


def renamable(meanings: Meanings, line: int, column: int) -> Occurrence:
    """The name at a cursor. It is an error that says why, if that cannot be renamed."""
    if not (found := meanings.at(line, column)):
        raise RefereeError("Only a name that a rule file declares can be renamed.")
    name, place = written(found.symbol.name), found.symbol.place
    if is_bundled(place.source.path):
        raise RefereeError(f"`{name}` is declared in {place.source.name}, which comes with Referee.")
    if spelled(place) != name:
        raise RefereeError(f"`{name}` is not written out where it is declared, so it cannot be renamed.")
    return found


def renamed(workspace: Workspace, path: str, line: int, column: int, new: str) -> list[Place]:
    """The places at which to write the new name."""
    symbol = renamable(meanings_of(workspace.game(path)), line, column).symbol
    old = written(symbol.name)
    games = list(games_with(workspace, path, symbol, (old, _as_name(new))))
    places: dict[Source, list[Place]] = {}
    texts = {}
    for game in games:
        source = game.files[0].source
        # Past a mistake, some uses of the name may not have been seen.
        if error := next((one for one in game.diagnostics if one.severity == "error"), None):
            raise RefereeError(f"Mend this first: {error.file}:{error.line}: {error.message}")
        places[source] = [one.name.place for one in occurrences_of(game, symbol)]
        texts[source.path] = _rewritten(source, places[source], new)
    edited = workspace.edited(texts)
    for game in games:
        after = Meanings(edited.game(game.files[0].source.path))
        known = Counter((one.file, one.line, one.code) for one in game.diagnostics)
        if fresh := next((one for one in after.diagnostics if not known[one.file, one.line, one.code]), None):
            raise RefereeError(f"`{old}` cannot become `{new}`. {fresh.file}:{fresh.line}: {fresh.message}")
        if _bindings(after) != _bindings(game):
            where = game.files[0].source.name
            raise RefereeError(f"`{old}` cannot become `{new}`, as that would change what a name means in {where}.")
    return [place for found in places.values() for place in found]


def _as_name(text: str) -> str:
    try:
        found = list(words(Source("", text), 1))
    except Mistake as mistake:
        raise RefereeError(mistake.diagnostic.message) from None
    if [(word.kind, word.end - word.column) for word in found] != [("NAME", len(text))]:
        raise RefereeError("A name is one word of letters, digits and `_`.")
    if found[0].text in RESERVED:
        raise RefereeError(f"`{text}` is a reserved word.")
    return found[0].text


def _rewritten(source: Source, places: list[Place], new: str) -> str:
    lines = list(source.lines)
    for place in reversed(places):
        text = lines[place.line - 1]
        lines[place.line - 1] = text[: place.column - 1] + new + text[place.end_column - 1 :]
    return "\n".join(lines)


def _bindings(meanings: Meanings) -> list[tuple[int, int]]:
    """Which names mean the same thing, whatever they are called."""
    numbers: dict[object, int] = {}
    found = (one for file in meanings.files for one in meanings.occurrences(file))
    return [(one.name.place.line, numbers.setdefault(identity(one.symbol), len(numbers))) for one in found]
