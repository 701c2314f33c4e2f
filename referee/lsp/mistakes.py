"""The mistakes to show in one file, and the edits that mend misspelt names."""

import re
from difflib import SequenceMatcher
from typing import NamedTuple

from referee.compiler.build import build
from referee.compiler.link.files import extended
from referee.errors import Diagnostic, RefereeError, RulesError
from referee.lsp.meanings import meanings_of
from referee.lsp.workspace import Workspace
from referee.syntax.parser import parse
from referee.syntax.source import Place, Source

_SUGGESTION = re.compile(r"Did you mean `([^`]+)`\?")
_NAMES = re.compile(r"\w+"), re.compile(r"\w+(?:[./．／]\w+)+")


class Shown(NamedTuple):
    """A diagnostic for the file. If its `cause` lies in another file, it stands on the `extends` line."""

    diagnostic: Diagnostic
    cause: Diagnostic | None = None


def mistakes(workspace: Workspace, path: str, *, thorough: bool = False) -> list[Shown]:
    """To be `thorough` is to work out variables' first values too, which takes all of the compiler."""
    try:
        files = workspace.game(path)
        found = meanings_of(files).diagnostics
        if thorough and not any(one.severity == "error" for one in found):
            build(files, {})
    except RulesError as error:
        found = list(error.diagnostics)
    except RefereeError as error:
        return [Shown(_extends(workspace.source(path)).diagnostic("unknown_file", str(error)))]
    return [Shown(one) if one.file == path else _from_elsewhere(workspace.source(path), one) for one in found]


def _extends(source: Source) -> Place:
    paths = extended(parse(source))
    return paths[0].place.through(paths[-1].place) if paths else source.place(1, 1)


def _from_elsewhere(source: Source, cause: Diagnostic) -> Shown:
    name = re.split(r"[/\\]", cause.file)[-1]
    return Shown(
        _extends(source).diagnostic(cause.code, f"{name}:{cause.line}: {cause.message}", cause.severity), cause
    )


def mending(source: Source, found: Diagnostic) -> tuple[Place, str] | None:
    """The name that a message suggests, and the place of the one most like it, in the mistake or just before."""
    if not (suggested := _SUGGESTION.search(found.message)):
        return None
    meant, text = suggested[1], source.lines[found.line - 1]
    start, end = found.column - 1, found.end_column - 1 if found.end_line == found.line else len(text)
    spans = [name.span() for pattern in _NAMES for name in pattern.finditer(text)]
    near = [span for span in spans if span[0] < end and span[1] > start]
    if found.code == "syntax":
        near += sorted(span for span in spans if span[1] <= start)[-1:]
    if not text[start:][:1].isalnum() and (found.code == "unknown_file" or "no file" in found.message):
        near = [(start + 1, end - 1)]
    likeness = {
        (first, last): SequenceMatcher(None, text[first:last].casefold(), meant.casefold()).ratio()
        for first, last in near
        if text[first:last] != meant
    }
    if not likeness:
        return None
    first, last = max(likeness, key=likeness.__getitem__)
    return source.place(found.line, first + 1, last + 1), meant
