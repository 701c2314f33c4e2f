"""Where a name is declared, and where it is used."""

import unicodedata
from collections.abc import Collection, Iterator
from contextlib import suppress

from referee.compiler.link.files import extended, stem
from referee.compiler.link.linked import Entry, Symbol
from referee.compiler.names.resolution import LOCAL
from referee.errors import RefereeError
from referee.lsp.meanings import Meanings, Occurrence, identity, meanings_of, written
from referee.lsp.workspace import Workspace, is_bundled, path_key
from referee.syntax import tree
from referee.syntax.source import Place


def definitions(meanings: Meanings, line: int, column: int) -> list[Place]:
    """What a house rule has replaced comes after its replacement. After `extends`, a name means a file."""
    for path in extended(meanings.files[0]):
        if path.place.holds(line, column):
            return [file.source.place(1, 1, 1) for file in meanings.files if file.source.name == stem(path.text)]
    if not (found := meanings.at(line, column)):
        return []
    symbol = found.symbol
    if isinstance(symbol, Entry) and symbol.replaced:
        replacement = (tree.name_of(symbol.node) or symbol.node).place
        return [symbol.place] if replacement == found.name.place else [replacement, symbol.place]
    return [symbol.place]


def references(workspace: Workspace, path: str, symbol: Symbol) -> Iterator[Occurrence]:
    for meanings in games_with(workspace, path, symbol, [written(symbol.name)]):
        yield from occurrences_of(meanings, symbol)


def occurrences_of(meanings: Meanings, symbol: Symbol) -> list[Occurrence]:
    """Those in the game's first file."""
    wanted = identity(symbol)
    return [one for one in meanings.occurrences(meanings.files[0]) if identity(one.symbol) == wanted]


def games_with(workspace: Workspace, path: str, symbol: Symbol, words: Collection[str]) -> Iterator[Meanings]:
    """The game of each file that has one of these words, and is the symbol's file or extends it.

    House rules need not go together, and one hides what it replaces. So each file is read in its own game.
    """
    home = symbol.place.source.path
    for one in workspace.around(path, bundled=is_bundled(home)):
        with suppress(RefereeError):
            text = unicodedata.normalize("NFKC", workspace.source(one).text)
            if any(word in text for word in words):
                files = workspace.game(one)
                paths = [path_key(file.source.path) for file in files]
                if path_key(home) in (paths if symbol.word != LOCAL or _shares_locals(files[0]) else paths[:1]):
                    yield meanings_of(files)


def _shares_locals(file: tree.File) -> bool:
    return any(isinstance(one.node, tree.ExtendGuard | tree.NewRequire) for one in file.declarations)
