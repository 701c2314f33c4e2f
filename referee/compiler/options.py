"""Enums, options and the literal values that they and cards are written with."""

import unicodedata
from collections.abc import Mapping
from typing import Any

from referee import limits
from referee.compiler import ir
from referee.compiler.link import Entry
from referee.compiler.symbols import BUILT_IN_TYPES, Option, Symbols
from referee.errors import UsageError
from referee.runtime.types import BOOL, INT, Type
from referee.syntax.source import Mistake
from referee.syntax.tree import Node
from referee.text import article, suggestion

_TRUTHS = {"true": True, "false": False}


def declare_enums(symbols: Symbols) -> None:
    report = symbols.report
    for entry in symbols.linked.each("enum", "kind"):
        if entry.name in BUILT_IN_TYPES and (entry.name != "Card" or entry.word == "enum"):
            report.error(entry.node.place, "duplicate", f"`{entry.name}` is a built-in type.")
    members = {entry.name: list(entry.node.kids[1].kids) for entry in symbols.linked.each("enum")}
    for name, added in (node.kids for node in symbols.linked.others["extend_enum"]):
        with report:
            if name.text not in members:
                raise report.unknown(name, "enum", members)
            members[name.text] += added.kids
    for enum, words in members.items():
        symbols.enums[enum] = of = Type("enum", enum, tuple(word.text for word in words))
        for index, word in enumerate(words):
            if clash := symbols.linked.entries.get(("value", word.text)):
                report.error(word.place, "duplicate", f"`{word.text}` is already declared at {clash.original.place}.")
            elif word.text in symbols.members:
                report.error(word.place, "duplicate", f"`{word.text}` is already in {symbols.members[word.text].type}.")
            symbols.members[word.text] = ir.const(index, of)


def literal(symbols: Symbols, node: Node, of: Type) -> Any:
    if node.kind == "name" and node.text == "none" and of.form == "optional":
        return None
    of = of.plain
    match node.kind, of.form:
        case "number", "int":
            return int(node.text)
        case "multiple", "int":
            return int(node.kids[0].text) * literal(symbols, node.kids[1], INT)
        case "name", "int" if node.text == "seats" and symbols.layout.seats:
            return symbols.layout.seats
        case "name", "int" if node.text in symbols.options and symbols.options[node.text].type == INT:
            return symbols.options[node.text].value
        case "negate", "int":
            return -int(node.kids[0].text)
        case "text", "text" if all(isinstance(piece, str) for piece in node.kids):
            return "".join(node.kids)
        case "list", "list":
            return tuple(literal(symbols, item, of.inner) for item in node.kids)
        case "name", "bool" if node.text in _TRUTHS:
            return _TRUTHS[node.text]
        case "name", "enum":
            member = symbols.members.get(node.text)
            if member is None or member.type != of:
                hint = suggestion(node.text, of.members) or f" To add it, write `extend enum {of}: {node.text}`."
                raise Mistake(node.place, "unknown_name", f"There is no {of} called `{node.text}`.{hint}")
            return member.data
        case "name", "name":
            design = symbols.layout.design_named.get(node.text)
            if design is None or design.kind not in of.kinds:
                raise symbols.report.unknown(node, f"{of.label} called", symbols.layout.design_named)
            return design.first
    raise Mistake(node.place, "type", f"This should be {wanted(of)}, not `{node.excerpt()[:60]}`.")


def wanted(of: Type) -> str:
    plain = {"int": "a whole number", "bool": "true or false", "text": "a text in quotes", "seat": "a seat"}
    return f"a list, {of}" if of.form == "list" else plain.get(of.form, f"{article(str(of))} {of}")


def declare_options(symbols: Symbols, given: Mapping[str, object]) -> None:
    for entry in symbols.linked.each("option"):
        symbols.checked[entry] = None
        with symbols.report:
            symbols.checked[entry] = symbols.options[entry.name] = _option(symbols, entry)
    for (space, _), claim in symbols.linked.claims.items():
        if space == "setting" and claim.node:
            with symbols.report:
                option, value = setting(symbols, claim.at, claim.node)
                option.default = option.value = value
    for name, value in given.items():
        if name in symbols.options:
            symbols.options[name].value = _given(symbols.options[name], value)
        elif not symbols.report.errors:
            hint = suggestion(str(name), symbols.options) or f" It has: {', '.join(symbols.options) or 'none'}."
            raise UsageError(f"This game has no option `{str(name)[:100]}`.{hint}")


def setting(symbols: Symbols, name: Node, node: Node) -> tuple[Option, Any]:
    entry = symbols.entry("value", name.text, name)
    if entry is None or entry.word != "option":
        raise symbols.report.unknown(name, "option", symbols.options)
    option: Option = symbols.meaning(entry)
    value = literal(symbols, node, option.type)
    if problem := _out_of_range(option, value):
        raise Mistake(node.place, "out_of_range", problem)
    return option, value


def _option(symbols: Symbols, entry: Entry) -> Option:
    _, default, least, most = entry.node.kids
    of = INT
    if default.kind == "name":
        if default.text not in _TRUTHS and default.text not in symbols.members:
            raise symbols.report.unknown(default, "value", [*_TRUTHS, *symbols.members])
        of = BOOL if default.text in _TRUTHS else symbols.members[default.text].type
    value = literal(symbols, default, of)
    option = Option(entry.name, of, value, value, None, None, entry.doc)
    if of == INT:
        option.least = literal(symbols, least, INT) if least else -limits.NUMBER
        option.most = literal(symbols, most, INT) if most else limits.NUMBER
    elif least:
        raise Mistake(least.place, "type", "Only an option that is a number has a range.")
    if problem := _out_of_range(option, value):
        raise Mistake(default.place, "out_of_range", problem)
    return option


def _out_of_range(option: Option, value: int) -> str | None:
    if option.least is None or option.most is None or option.least <= value <= option.most:
        return None
    return f"The option `{option.name}` must be from {option.least:,} to {option.most:,}."


def _given(option: Option, value: object) -> Any:
    """A value from outside the rules: as Python holds it, or as typed on a command line."""
    text = unicodedata.normalize("NFKC", value).strip() if isinstance(value, str) else ""
    if option.type == BOOL and (isinstance(value, bool) or text.lower() in _TRUTHS):
        return _TRUTHS.get(text.lower(), value)
    if text in option.type.members:
        return option.type.members.index(text)
    if option.type == INT and (type(value) is int or (text.removeprefix("-").isdecimal() and len(text) < 100)):
        number = value if isinstance(value, int) else int(text)
        if problem := _out_of_range(option, number):
            raise UsageError(problem)
        return number
    expected = f"one of {', '.join(option.type.members)}" if option.type.members else wanted(option.type)
    raise UsageError(f"The option `{option.name}` must be {expected}, not {str(value)[:60]!r}.")


def declare_seats(symbols: Symbols) -> None:
    symbols.layout.seats = 2
    entry = symbols.linked.entries.get(("game", "seats"))
    if entry is None or entry.removed:
        if "seats" not in symbols.report.lost_names:
            message = "A game says how many play, as in `seats 2`. A house rule starts with `extends`."
            symbols.report.error(symbols.top, "no_seats", message)
        return
    node = entry.node.kids[0]
    with symbols.report:
        if node.kind == "name" and node.text not in symbols.options:
            raise symbols.report.unknown(node, "option", symbols.options)
        seats = symbols.options[node.text].value if node.kind == "name" else literal(symbols, node, INT)
        if type(seats) is not int or not 1 <= seats <= limits.SEATS:
            raise Mistake(node.place, "out_of_range", f"A game has from 1 to {limits.SEATS} seats.")
        symbols.layout.seats = seats
