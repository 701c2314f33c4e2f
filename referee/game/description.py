"""A game as plain data, for people and for bots."""

from collections.abc import Iterable, Iterator
from typing import Any

from referee.compiler.build import Compiled
from referee.compiler.check.looks import face_of, look_of
from referee.compiler.check.symbols import Symbols
from referee.compiler.link.linked import Entry, declares
from referee.data import Data
from referee.game.catalogue import summary
from referee.game.numbers_in_force import win_facts, with_numbers
from referee.runtime.layout import Design
from referee.runtime.rendering import Renderer, all_seeing
from referee.runtime.types import Type
from referee.syntax import tree

_NAMELESS = ("seats", "teams", "start")


def describe(compiled: Compiled) -> Data:
    symbols, layout = compiled.symbols, compiled.program.layout
    renderer = Renderer(layout, all_seeing)
    variables = [one for one in layout.variables if not one.private]

    def look(what: str, name: str, owner: str = "table") -> Data:
        return _if_any("look", look_of(symbols, what, name, owner))

    def looks(what: str, names: Iterable[str]) -> Data:
        return _if_any("looks", {name: one for name in names if (one := look_of(symbols, what, name))})

    return {
        "files": [summary(file, symbols.linked.files[0].source.name) for file in symbols.linked.files],
        "teams": [*map(list, layout.teams)],
        "options": [
            {"name": one.name, "type": str(one.type), "value": one.shown(one.value)}
            | {"default": one.shown(one.default), "min": one.least, "max": one.most}
            | {"choices": list(one.type.members), "doc": one.doc}
            for one in symbols.options.values()
        ],
        "enums": [
            {"name": name, "members": list(of.members)} | looks("member", of.members)
            for name, of in symbols.enums.items()
        ],
        "records": [
            {"name": entry.name, "fields": _fields(symbols.records[entry]), "doc": entry.doc}
            for entry in symbols.linked.each(tree.Record)
        ],
        "kinds": [
            {"name": kind.name, "parents": list(kind.parents), "doc": kind.doc}
            | {"attributes": {name: str(of) for name, of in kind.attributes.items()}}
            | looks("attribute", kind.attributes)
            for kind in symbols.kinds.values()
            if kind.name != "Card" or "Card" in kind.members
        ],
        "cards": [
            {"name": design.name, "title": design.title, "kind": design.kind, "copies": design.copies}
            | {"attributes": _attributes(symbols, renderer, design), "text": card_text(compiled, design)}
            | _if_any("look", face_of(symbols, design))
            for design in layout.designs
        ],
        "abilities": [
            {"name": one.name, "title": one.node.title.text if one.node.title else one.name, "doc": one.doc}
            for one in symbols.linked.each(tree.Ability)
        ],
        "zones": [
            {"name": z.name, "title": z.title, "owner": z.owner, "visibility": z.visibility, "doc": z.doc}
            | _if_any("in_play", z.in_play)
            | look("zone", z.name, z.owner)
            | ({"seen_by": [list(seats) for seats in z.seen_by]} if z.seen_by else {})
            for z in layout.families
        ],
        "variables": [
            *(
                {"name": v.name, "owner": v.owner, "type": str(v.type), "secret": v.secret, "doc": v.doc}
                | ({"kept": True} if v.kept else {})
                | look("var", v.name, v.owner)
                for v in variables
            ),
            *(
                {"name": d.name, "owner": d.owner, "type": str(d.type), "secret": False, "doc": ""}
                | look("var", d.name, d.owner)
                for d in layout.displays
            ),
        ],
        "decisions": [
            {"name": decision.name, "prompt": decision.prompt, "moves": [move.name for move in decision.moves]}
            for decision in layout.decisions
        ],
        "moves": [
            {"name": move.name, "params": [{"name": name, "type": str(of)} for name, of in move.params]}
            | {"requirements": [name for name, _ in move.requirements], "doc": with_numbers(symbols, move.doc)}
            | look("move", move.name)
            for move in layout.moves
        ],
        "wins": [
            {"name": entry.name, **win_facts(symbols, entry), **look("win", entry.name)}
            for entry in symbols.linked.each(tree.Win)
        ],
        "names": list(_public_names(symbols)),
    }


def _if_any(key: str, value: object) -> Data:
    return {key: value} if value else {}


def _fields(record: Type) -> list[Data]:
    return [{"name": name, "type": str(of)} for name, of in zip(record.fields, record.parts, strict=True)]


def _attributes(symbols: Symbols, renderer: Renderer, design: Design) -> Data:
    types = symbols.kinds[design.kind].attributes
    return {name: renderer.data(value, types[name]) for name, value in design.attributes.items()}


def card_text(compiled: Compiled, design: Design) -> str:
    """The card's `text`, with the numbers and options in force."""
    if design not in compiled.module.texts:
        return ""
    sentence, function = compiled.module.texts[design]
    program = compiled.program
    values = program.code[function.symbol](program.initial.copy(), design.first)
    return Renderer(program.layout, all_seeing).sentence(sentence, values)


def _public_names(symbols: Symbols) -> Iterator[Data]:
    """All that a house rule can use, replace or remove."""
    for entry in symbols.linked.entries.values():
        if entry.removed or "private" in entry.marks or ":" in entry.name or entry.word in _NAMELESS:
            continue
        named = {"kind": entry.word, "name": entry.name, "signature": _signature(symbols, entry), "doc": entry.doc}
        yield named | ({"under": entry.bearer.text} if entry.bearer and entry.word in ("move", "var") else {})
        for name in symbols.linked.requirement_names(entry) if entry.word in ("move", "check") else ():
            yield {"kind": "require", "name": f"{entry.name}.{name}", "signature": f"{entry.name}.{name}", "doc": ""}


def _signature(symbols: Symbols, entry: Entry[Any]) -> str:
    if declares(entry, tree.Variable):
        owner = f"{symbols.card_type(symbols.variables[entry].kinds)}." if entry.bearer and not entry.replaced else ""
        return f"{owner}{entry.node.owned.dotted}: {symbols.variables[entry].type}"
    if declares(entry, tree.Zone):
        return f"{entry.node.owned.dotted} of {symbols.families[entry.name].holds}"
    if entry in symbols.records:
        return f"{entry.name}({', '.join('{name}: {type}'.format(**one) for one in _fields(symbols.records[entry]))})"
    function = symbols.functions.get(entry)
    params = symbols.signatures.get(entry, [])
    listed = f"({', '.join(f'{param.name}: {param.type}' for param in params)})" if params else ""
    return f"{entry.name}{listed}" + (f" -> {function.result}" if function and entry.word == "def" else "")
