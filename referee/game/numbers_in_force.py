"""Puts the numbers that a game is played with into its ways to win, and into the comments on them."""

import re

from referee.compiler.check.symbols import Symbols
from referee.compiler.link.linked import Entry, Symbol, declares
from referee.data import Data
from referee.syntax import tree
from referee.wording import typed

_DEEPEST = 8


def with_numbers(symbols: Symbols, doc: str) -> str:
    """A name in backticks gives way to its value, if that is a fixed number. If rules adjust it, that is said."""
    adjusted = False

    def number(found: re.Match[str]) -> str:
        nonlocal adjusted
        entry = symbols.linked.entries.get(("value", found[1]))
        fixed = _fixed(symbols, entry, _DEEPEST)
        value = fixed or (_value(symbols, entry.node.value, _DEEPEST) if declares(entry, tree.Definition) else None)
        if not (value and value.lstrip("-").isdecimal()):
            return found[0]
        adjusted |= not fixed
        return value

    return re.sub(r"`(\w+)`", number, doc) + " Other rules can change this number." * adjusted


def win_facts(symbols: Symbols, win: Entry[tree.Win]) -> Data:
    added = (node for node in symbols.linked.all(tree.ExtendWin) if win.name in (name.text for name in node.wins))
    tests = [part for test in (win.node.test, *(node.test for node in added)) for part in _all_of(test)]
    spelled = [_spelled(symbols, test) for test in tests]
    needs_brackets = [len(tests) > 1 and isinstance(test, tree.Logic | tree.Conditional) for test in tests]
    parts = [f"({text})" if loose else text for text, loose in zip(spelled, needs_brackets, strict=True)]
    condition = " and ".join(part for part in parts if part != "true") or "true"
    facts = {"doc": with_numbers(symbols, win.doc), "condition": condition}
    return facts | ({"impossible": True} if "false" in spelled else {})


def _all_of(test: tree.Expression) -> tuple[tree.Expression, ...]:
    return test.parts if isinstance(test, tree.Logic) and test.operator == "and" else (test,)


def _spelled(symbols: Symbols, test: tree.Expression) -> str:
    """The text as it was typed, but for comments, with each fixed value in the place of what gives it."""
    at = test.place
    lines = list(at.source.lines[at.line - 1 : at.end_line])
    lines[-1] = lines[-1][: at.end_column - 1]
    for node, value in reversed(_fixed_parts(symbols, test)):
        place, line = node.place, lines[node.place.line - at.line]
        lines[place.line - at.line] = line[: place.column - 1] + value + line[place.end_column - 1 :]
    lines[0] = lines[0][at.column - 1 :]
    return " ".join(filter(None, (re.sub("[#＃][^\"“”']*$", "", line).strip() for line in lines)))


def _fixed_parts(symbols: Symbols, node: tree.Node) -> list[tuple[tree.Node, str]]:
    if node.place.line == node.place.end_line and (value := _value(symbols, node, _DEEPEST)):
        return [(node, value)]
    parts = [node.name] if isinstance(node, tree.Member) else []
    return [found for child in node.children() if child not in parts for found in _fixed_parts(symbols, child)]


def _value(symbols: Symbols, node: tree.Node, depth: int) -> str | None:
    match node:
        case tree.Number(value=number):
            return str(number)
        case tree.Name(text="true" | "false"):
            return node.text
        case tree.Name():
            return _fixed(symbols, symbols.resolution.uses.get(node), depth)
        case tree.Call() | tree.Member():
            return _fixed(symbols, symbols.resolution.uses.get(node.name), depth)
    return None


def _fixed(symbols: Symbols, entry: Symbol | None, depth: int) -> str | None:
    """The value of an option, or of a definition that only stands for one and that nothing adjusts."""
    if declares(entry, tree.Option) and (option := symbols.options.get(entry.name)):
        return typed(option.shown(option.value))
    if depth and declares(entry, tree.Definition) and symbols.functions.get(entry) not in (None, *symbols.watched):
        return _value(symbols, entry.node.value, depth - 1)
    return None
