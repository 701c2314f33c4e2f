"""Parses a file, one declaration at a time."""

from collections.abc import Sequence
from functools import lru_cache, partial

from lark import Token, Tree

from referee import limits
from referee.syntax import tree
from referee.syntax.builder import Builder
from referee.syntax.explaining import explained
from referee.syntax.feeding import Feeder, Start
from referee.syntax.lexer import Chunk, chunks
from referee.syntax.recovery import repaired
from referee.syntax.source import Mistake, Source
from referee.syntax.tokens import Word, words

_CACHED_BYTES = 50_000


def parse(source: Source) -> tree.File:
    """Parse all that can be parsed. The result is shared, so nobody may change it."""
    return _parse_small(source, source.path) if len(source.text) < _CACHED_BYTES else _parse(source)


@lru_cache(maxsize=64)
def _parse_small(source: Source, _label: str) -> tree.File:
    return _parse(source)


def _parse(source: Source) -> tree.File:
    file = tree.File(source)
    builder = Builder(source, partial(_gap, source))
    for chunk in chunks(source):
        mistakes = [*chunk.mistakes, *(_add(file, chunk, builder) if chunk.words else ())]
        file.diagnostics += [mistake.diagnostic for mistake in mistakes]
        if len(file.diagnostics) >= limits.DIAGNOSTICS:
            break
    return file


def _add(file: tree.File, chunk: Chunk, builder: Builder) -> list[Mistake]:
    """Add to the file as much of a declaration as parses, and give the mistakes in the rest."""
    mistakes: list[Mistake] = []
    parsed = _parsed(chunk.words, "declaration")
    if parsed is None:
        line, mistakes = repaired(file.source, chunk.words)
        file.lost_names.update(word.text for word in line if word.kind == "LOST")
        parsed = _parsed(line, "declaration")
        assert parsed is not None
    try:
        declaration = builder.declaration(parsed, chunk.doc, mistakes)
    except Mistake as mistake:
        file.lost_names.update(word.text for word in chunk.words if word.kind == "NAME")
        return [*mistakes, mistake]
    if isinstance(declaration.node, tree.Broken):
        # A broken kind loses its attributes too.
        file.lost_names.update(line.name.text for line in declaration.node.body if isinstance(line, tree.Field))
    file.declarations.append(declaration)
    return mistakes


def _parsed(line: Sequence[Word], start: Start) -> Tree[Token] | None:
    feeder = Feeder.building(start)
    return feeder.end() if feeder.feed(line) is None else None


def _gap(source: Source, number: int, start: int, stop: int) -> Tree[Token]:
    """The expression between a text's braces."""
    line = list(words(source, number, start, stop))
    if not line or line[-1].kind == "COMMENT":
        raise Mistake(source.place(number, start, stop + 2), "syntax", "These braces hold no value.")
    if (parsed := _parsed(line, "expr")) is not None:
        return parsed
    refused = Feeder.recognising("expr").feed(line)
    raise explained(source, Feeder.recognising("expr"), line, len(line) if refused is None else refused)
