"""Enums, options and the literal values that they and cards are written with."""

import unicodedata
from collections.abc import Mapping

from referee import limits
from referee.compiler import ir
from referee.compiler.check.symbols import BUILT_IN_TYPES, Option, Symbols, meaning
from referee.compiler.link.linked import Entry, declares
from referee.errors import UsageError
from referee.runtime.types import BOOL, INT, Type, Value
from referee.syntax import tree
from referee.syntax.source import Mistake
from referee.text import article, suggestion

_TRUTHS = {"true": True, "false": False}


def declare_enums(symbols: Symbols) -> None:
    linked, report = symbols.linked, symbols.report
    for name in BUILT_IN_TYPES:
        entry = linked.entries.get(("type", name))
        if entry and not entry.removed and (name != "Card" or entry.word != "kind"):
            report.error(entry.node.place, "duplicate", f"`{name}` is a built-in type.")
    members = {entry.name: list(entry.node.members) for entry in linked.each(tree.Enum)}
    for node in linked.all(tree.ExtendEnum):
        with report:
            if node.name.text not in members:
                raise report.unknown(node.name, "enum", members)
            members[node.name.text] += node.members
    for enum, words in members.items():
        symbols.enums[enum] = of = Type("enum", enum, tuple(word.text for word in words))
        for index, word in enumerate(words):
            if clash := linked.entries.get(("value", word.text)):
                report.error(word.place, "duplicate", f"`{word.text}` is already declared at {clash.original.place}.")
            elif word.text in symbols.members:
                report.error(word.place, "duplicate", f"`{word.text}` is already in {symbols.members[word.text].type}.")
            symbols.members[word.text] = ir.Const(index, of)


def literal(symbols: Symbols, node: tree.Expression, of: Type) -> Value:
    """A value that is fixed when the rules are compiled."""
    match node, of.plain.form:
        case tree.Name(text="none"), _ if of.form == "optional":
            return None
        case _, "int" | "bool" | "enum":
            return _countable(symbols, node, of.plain)
        case tree.Text(plain=str(text)), "text":
            return text
        case tree.ListOf(items=items), "list":
            return tuple(literal(symbols, item, of.plain.inner) for item in items)
        case tree.Name() as name, "name":
            design = symbols.designs.get(name.text)
            if design is None or design.kind not in of.plain.kinds:
                raise symbols.report.unknown(name, f"{of.plain.label} called", symbols.designs)
            return design.first
    raise _not_a(node, of.plain)


def whole_number(symbols: Symbols, node: tree.Expression) -> int:
    match node:
        case tree.Number(value=value):
            return value
        case tree.Negate(operand=tree.Number(value=value)):
            return -value
        case tree.Arithmetic(left=tree.Number(value=factor), sign="*", right=tree.Name() | tree.Number() as other):
            return factor * whole_number(symbols, other)
        case tree.Name(text="seats") if symbols.layout.seats:
            return symbols.layout.seats
        case tree.Name(text=text) if text in symbols.options and symbols.options[text].type == INT:
            return symbols.options[text].value
    raise _not_a(node, INT)


def _countable(symbols: Symbols, node: tree.Expression, of: Type) -> int:
    """A value of one of the types that an option can have."""
    if of == INT:
        return whole_number(symbols, node)
    if not isinstance(node, tree.Name) or (of == BOOL and node.text not in _TRUTHS):
        raise _not_a(node, of)
    if of == BOOL:
        return _TRUTHS[node.text]
    member = symbols.members.get(node.text)
    if member is None or member.type != of:
        hint = suggestion(node.text, of.members) or f" To add it, write `extend enum {of}: {node.text}`."
        raise Mistake(node.place, "unknown_name", f"There is no {of} called `{node.text}`.{hint}")
    return member.number


def _not_a(node: tree.Expression, of: Type) -> Mistake:
    return Mistake(node.place, "type", f"This should be {wanted(of)}, not `{node.excerpt()[:60]}`.")


def wanted(of: Type) -> str:
    """A type in words."""
    plain = {"int": "a whole number", "bool": "true or false", "text": "a text in quotes", "seat": "a seat"}
    return f"a list, {of}" if of.form == "list" else plain.get(of.form, f"{article(str(of))} {of}")


def declare_options(symbols: Symbols, given: Mapping[str, object]) -> None:
    for entry in symbols.linked.each(tree.Option):
        with symbols.report:
            symbols.options[entry.name] = _option(symbols, entry)
    for node in symbols.linked.settings:
        with symbols.report:
            option, chosen = setting(symbols, node)
            option.default = option.value = chosen
    for name, value in given.items():
        if name in symbols.options:
            symbols.options[name].value = _given(symbols.options[name], value)
        elif not symbols.report.errors:
            hint = suggestion(str(name), symbols.options) or f" It has: {', '.join(symbols.options) or 'none'}."
            raise UsageError(f"This game has no option `{str(name)[:100]}`.{hint}")


def setting(symbols: Symbols, node: tree.Setting | tree.With) -> tuple[Option, int]:
    if not declares(symbols.entry(node.option), tree.Option):
        raise symbols.report.unknown(node.option, "option", symbols.options)
    option = meaning(symbols.options, node.option.text)
    value = _countable(symbols, node.value, option.type)
    if problem := _out_of_range(option, value):
        raise Mistake(node.value.place, "out_of_range", problem)
    return option, value


def _option(symbols: Symbols, entry: Entry[tree.Option]) -> Option:
    node, default, of = entry.node, entry.node.default, INT
    if isinstance(default, tree.Name):
        if default.text not in _TRUTHS and default.text not in symbols.members:
            raise symbols.report.unknown(default, "value", [*_TRUTHS, *symbols.members])
        of = BOOL if default.text in _TRUTHS else symbols.members[default.text].type
    value = _countable(symbols, default, of)
    option = Option(entry.name, of, value, value, None, None, entry.doc)
    if of == INT:
        option.least = whole_number(symbols, node.least) if node.least else -limits.NUMBER
        option.most = whole_number(symbols, node.most) if node.most else limits.NUMBER
    elif node.least:
        raise Mistake(node.least.place, "type", "Only an option that is a number has a range.")
    if problem := _out_of_range(option, value):
        raise Mistake(default.place, "out_of_range", problem)
    return option


def _out_of_range(option: Option, value: int) -> str | None:
    if option.least is None or option.most is None or option.least <= value <= option.most:
        return None
    return f"The option `{option.name}` must be from {option.least:,} to {option.most:,}."


def _given(option: Option, value: object) -> int:
    """A value from outside the rules: as Python holds it, or as typed on a command line."""
    text = unicodedata.normalize("NFKC", value).strip() if isinstance(value, str) else ""
    if option.type == BOOL and (isinstance(value, bool) or text.lower() in _TRUTHS):
        return _TRUTHS.get(text.lower(), bool(value))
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
    entry = next(symbols.linked.each(tree.Seats), None)
    if entry is None:
        if "seats" not in symbols.report.lost_names:
            message = "A game says how many play, as in `seats 2`. A house rule starts with `extends`."
            symbols.report.error(symbols.top, "no_seats", message)
        return
    node = entry.node.count
    with symbols.report:
        if isinstance(node, tree.Name) and node.text not in symbols.options:
            raise symbols.report.unknown(node, "option", symbols.options)
        seats = symbols.options[node.text].value if isinstance(node, tree.Name) else whole_number(symbols, node)
        if type(seats) is not int or not 1 <= seats <= limits.SEATS:
            raise Mistake(node.place, "out_of_range", f"A game has from 1 to {limits.SEATS} seats.")
        symbols.layout.seats = seats
