"""A name's type and description, for hovering and for lists of completions."""

from itertools import takewhile
from typing import Any, NamedTuple

from referee.compiler.check.symbols import Symbols
from referee.compiler.link.linked import Entry, Symbol
from referee.compiler.names.resolution import ATTRIBUTE, LOCAL, MEMBER
from referee.lsp import built_ins
from referee.lsp.meanings import FIELD, Meanings, Occurrence, written
from referee.syntax import tree
from referee.syntax.source import Place

_LONGEST = 300


class Description(NamedTuple):
    """`signature` is in the rule language, and `text` is plain."""

    signature: str
    text: str = ""


def hover(meanings: Meanings, line: int, column: int) -> tuple[Place, Description] | None:
    if found := meanings.at(line, column):
        if found.symbol.word == LOCAL:
            return found.name.place, _local(meanings, found)
        signature, text = described(meanings.symbols, found.symbol)
        return found.name.place, Description(signature, "\n".join(filter(None, (text, _origin(meanings, found)))))
    for node in meanings.files[0].walk():
        name = node.name if isinstance(node, tree.Call | tree.Member) else node
        if isinstance(name, tree.Name) and name.place.holds(line, column):
            known = _built_in(meanings, node).get(name.text)
            return (name.place, Description(*known)) if known else None
    return None


def described(symbols: Symbols | None, symbol: Symbol) -> Description:
    name = written(symbol.name)
    if isinstance(symbol, Entry):
        signature = (symbols and _signature(symbols, symbol)) or _line_of(symbol.node.place)
        return Description(signature, symbol.doc or _comment_above(symbol.node.place))
    if symbols and symbol.word == MEMBER and symbol.name in symbols.members:
        return Description(f"{name}: {symbols.members[symbol.name].type}")
    if symbols and symbol.word == ATTRIBUTE:
        having = {kind.name: kind for kind in symbols.kinds.values() if symbol.name in kind.attributes}
        highest = [one for one, kind in having.items() if having.keys().isdisjoint(kind.lineage[1:])]
        if highest:
            text = f"{_comment_above(symbol.place)} An attribute of {', '.join(highest)}."
            return Description(f"has {name}: {having[highest[0]].attributes[symbol.name]}", text.strip())
    return Description(_line_of(symbol.place), "" if symbol.word == FIELD else _comment_above(symbol.place))


def _signature(symbols: Symbols, entry: Entry[Any]) -> str | None:
    """For the declarations whose own first line may not show their types."""
    head = f"{entry.word} {written(entry.name)}"
    if entry in symbols.signatures:
        params = ", ".join(f"{written(param.name)}: {param.type}" for param in symbols.signatures[entry])
        function = symbols.functions.get(entry) if entry.word == "def" else None
        return head + (f"({params})" if params else "") + (f" -> {function.result}" if function else "")
    if variable := symbols.variables.get(entry):
        return f"var {entry.node.owned.excerpt()}: {variable.type}"
    if entry.word == "option" and (option := symbols.options.get(entry.name)):
        value = option.shown(option.value)
        bounds = f" from {option.least} to {option.most}" if entry.node.least else ""
        return f"{head}: {option.type} = {str(bool(value)).lower() if option.type.form == 'bool' else value}{bounds}"
    return None


def _local(meanings: Meanings, found: Occurrence) -> Description:
    """It has the type that tests have narrowed it to. Where that is not known, the one at its first use will do."""
    for name in (found.name, *meanings.names.uses_of(found.symbol)):
        if (scope := meanings.scope_at(name)) and (use := scope.locals.get(name.text)):
            return Description(f"{written(name.text)}: {use.type}")
    return Description(written(found.name.text))


def _origin(meanings: Meanings, found: Occurrence) -> str:
    symbol, here = found.symbol, found.name.place.source.name
    notes = [f"From {symbol.place.source.name}."] if symbol.place.source.name != here else []
    if isinstance(symbol, Entry) and symbol.replaced:
        notes.append(f"Replaced in {symbol.node.place.source.name}.")
    if isinstance(symbol, Entry) and symbol.removed and meanings.symbols:
        notes.append(f"Removed in {meanings.symbols.report.removed[symbol.name].source.name}.")
    return " ".join(notes)


def _built_in(meanings: Meanings, node: tree.Node) -> dict[str, tuple[str, str]]:
    if isinstance(node, tree.Call):
        return built_ins.FUNCTIONS | built_ins.SCENARIO_FUNCTIONS
    if isinstance(node, tree.Member):
        owner = meanings.type_of(node.owner)
        return built_ins.PROPERTIES.get(owner.plain.form, {}) if owner else {}
    return built_ins.VALUES


def _line_of(place: Place) -> str:
    return place.source.lines[place.line - 1].strip().rstrip(":：")[:_LONGEST]


def _comment_above(place: Place) -> str:
    above = (line.strip() for line in reversed(place.source.lines[max(0, place.line - 21) : place.line - 1]))
    comments = [line[1:].strip() for line in takewhile(lambda line: line.startswith(("#", "＃")), above)]
    return " ".join(reversed(comments))
