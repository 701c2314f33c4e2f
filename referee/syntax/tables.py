"""Lark's parser for `grammar/rules.lark`.

Building its tables takes most of a second, so they are generated (`make tables`) and kept as JSON beside the grammar.
Lark's own cache would unpickle them from a shared temporary folder. With another grammar or another minor version of
Lark, they are built afresh.
"""

import hashlib
import json
from functools import cache
from operator import itemgetter
from typing import Any

import lark
from lark.grammar import Rule
from lark.lexer import TerminalDef

from referee.resources import data_folder

GRAMMAR = data_folder("grammar") / "rules.lark"
TABLES = data_folder("grammar") / "rules.tables.json"


def build(*, strict: bool = False) -> lark.Lark:
    text = GRAMMAR.read_text("utf-8")
    start = ["declaration", "expr"]
    return lark.Lark(text, parser="lalr", lexer="basic", start=start, propagate_positions=True, strict=strict)


def stamp() -> str:
    digest = hashlib.sha256(GRAMMAR.read_text("utf-8").encode()).hexdigest()
    return f"lark {lark.__version__.rsplit('.', 1)[0]}, grammar {digest}"


@cache
def parser() -> lark.Lark:
    """Most steps of a parse only hand an expression up to the next level of precedence, so those get a short cut."""
    loaded = _loaded()
    callbacks: dict[Any, Any] = loaded.parse_interactive(start="expr").parser_state.parse_conf.callbacks
    for rule in loaded.rules:
        only = rule.expansion[0] if len(rule.expansion) == 1 else None
        if only and rule.options.expand1 and not rule.alias and not only.is_term and not only.name.startswith("_"):
            callbacks[rule] = itemgetter(0)
    return loaded


def _loaded() -> lark.Lark:
    stored = json.loads(TABLES.read_bytes())
    if stored["stamp"] != stamp():
        return build()
    # JSON has made strings of the numbers that were keys.
    table = stored["data"]["parser"]["parser"]
    table["tokens"] = _numbered(table["tokens"])
    table["states"] = {int(state): _numbered(row) for state, row in table["states"].items()}
    return lark.Lark.load({"data": stored["data"], "memo": _numbered(stored["memo"])})


def _numbered(items: dict[str, Any]) -> dict[int, Any]:
    return {int(key): value for key, value in items.items()}


def write() -> None:
    data, memo = build(strict=True).memo_serialize([TerminalDef, Rule])
    TABLES.write_text(json.dumps({"stamp": stamp(), "data": data, "memo": memo}, separators=(",", ":")) + "\n")
