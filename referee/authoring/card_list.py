"""Each card as the rules in force have it: its numbers, its text, and the rules that the text may not know of."""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from referee.compiler.link import Linked
from referee.compiler.symbols import Symbols
from referee.game import Game
from referee.syntax.tokens import words
from referee.syntax.tree import Node

Data = dict[str, Any]

_LONGEST_RULE = 300
# A rule that names a kind with more than this share of the cards is a rule of the game, not of those cards.
_NARROW = 1 / 4
_ABOUT_PLAY = ("trigger", "modifier", "define", "rule", "move", "check", "win")


def card_list(game: Game) -> list[Data]:
    """`game.describe()`'s cards. Each also has `rules`: a `file`, a `line` and that line's `text` for each."""
    symbols, cards = game.compiled.checked.symbols, game.describe()["cards"]
    notes: dict[str, list[tuple[Node, str, bool]]] = defaultdict(list)
    for name, node, text, told in (*_abilities(symbols.linked), *_mentions(symbols)):
        notes[name].append((node, text, told))
    for card in cards:
        found = (note for name in (card["name"], *symbols.kinds[card["kind"]].lineage) for note in notes.get(name, ()))
        lines = {
            (node.place.source.name, node.place.line): text for node, text, told in found if not (told and card["text"])
        }
        card["rules"] = [{"file": file, "line": line, "text": text} for (file, line), text in sorted(lines.items())]
    return cards  # type: ignore[no-any-return]


# The name of a card or a kind, a rule about it, that rule's words, and whether the card's own text would tell of it.
_Note = tuple[str, Node, str, bool]


def _abilities(linked: Linked) -> Iterator[_Note]:
    declared = {entry.name: entry.node.place.source for entry in linked.each("card", "kind")}
    removals = (one.node for file in linked.files for one in file.declarations if one.node.kind == "removal")
    removed = {owned.words(): node for node in removals for owned in node.kids[1:]}
    for entry in linked.entries.values():
        if entry.bearer and entry.removed and entry.name in removed:
            yield entry.bearer.text, removed[entry.name], f"no longer: {_typed(entry.original)}", False
        elif entry.bearer and not entry.removed:
            replaced = entry.node is not entry.original
            own = not replaced and declared.get(entry.bearer.text) == entry.node.place.source
            yield entry.bearer.text, entry.node, "now: " * replaced + _typed(entry.node), own


def _mentions(symbols: Symbols) -> Iterator[_Note]:
    """What house rules say of a card, or of a narrow kind, outside its own abilities."""
    linked, designs = symbols.linked, symbols.layout.designs
    sizes: dict[str, int] = defaultdict(int)
    for design in designs:
        for name in (design.name, *symbols.kinds[design.kind].lineage):
            sizes[name] += 1
    narrow = {name for name, size in sizes.items() if size <= max(1, _NARROW * len(designs))}
    entries = [entry for entry in linked.entries.values() if not entry.removed]
    nodes = [entry.node for entry in entries if entry.node.kind in _ABOUT_PLAY and not entry.bearer]
    nodes += linked.others["extend_guard"]
    nodes += [claim.node for (space, _), claim in linked.claims.items() if space == "require" and claim.node]
    declared = {entry.name: entry.node.place.source for entry in linked.each("card", "kind")}
    for node in nodes:
        if node.place.source is not linked.files[0].source:
            named = (kid for one in node.walk() for kid in (one.kids if one.kind == "kinds" else [one]))
            for name in {kid.text for kid in named if kid.kind in ("name", "word") and kid.text in narrow}:
                if name in declared and not (node.kids[0].text == name and node.kind == "move"):
                    yield name, node, _typed(node), declared[name] is node.place.source


def _typed(node: Node) -> str:
    """A declaration on one line, without its comments and its label."""
    source, text = node.place.source, ""
    starts = {line.place.line for one in node.walk() if one.kind == "block" for line in one.kids}
    for number in range(node.place.line, max(one.place.line for one in node.walk()) + 1):
        code = [word for word in words(source, number) if word.kind != "COMMENT"]
        if code:
            start = node.place.column if number == node.place.line else code[0].column
            text += "; " if number in starts and text and not text.endswith(":") else " " * bool(text)
            text += source.lines[number - 1][start - 1 : code[-1].end - 1]
    if node.kind in ("trigger", "modifier") and (label := node.kids[5 if node.kind == "trigger" else 6]):
        text = re.sub(rf"\sas\s+{re.escape(label.text)}\b", "", text, count=1)
    return text if len(text) <= _LONGEST_RULE else text[: _LONGEST_RULE - 1] + "…"
