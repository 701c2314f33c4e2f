"""Each card as the rules in force have it: its numbers, its text, and the rules that the text may not know of."""

import re
from collections import defaultdict
from collections.abc import Iterator

from referee.compiler.check.symbols import Symbols
from referee.compiler.link.linked import Linked
from referee.data import Data
from referee.game import Game
from referee.syntax import tree
from referee.syntax.source import Source
from referee.syntax.tokens import words
from referee.syntax.tree import Node

_LONGEST_RULE = 300
# A rule that names a kind with more than this share of the cards is a rule of the game, not of those cards.
_NARROW = 1 / 4
_ABOUT_PLAY = tree.Hook | tree.Definition | tree.Rule | tree.Move | tree.Check | tree.Win


def card_list(game: Game) -> list[Data]:
    """`game.describe()`'s cards. Each also has `rules`: a `file`, a `line` and that line's `text` for each."""
    symbols, cards = game.compiled.symbols, game.describe()["cards"]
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
    declared = _declaring_files(linked)
    removed = {
        owned.dotted: node for file in linked.files for node in file.each(tree.Removal) for owned in node.targets
    }
    for entry in linked.entries.values():
        if entry.bearer and entry.removed and entry.name in removed:
            yield entry.bearer.text, removed[entry.name], f"no longer: {_typed(entry.original)}", False
        elif entry.bearer and not entry.removed:
            own = not entry.replaced and declared.get(entry.bearer.text) == entry.node.place.source
            yield entry.bearer.text, entry.node, "now: " * entry.replaced + _typed(entry.node), own


def _declaring_files(linked: Linked) -> dict[str, Source]:
    """The file that declares each card and each kind, as it is in force."""
    return {entry.name: entry.node.place.source for form in (tree.Card, tree.Kind) for entry in linked.each(form)}


def _mentions(symbols: Symbols) -> Iterator[_Note]:
    """What house rules say of a card, or of a narrow kind, outside its own abilities."""
    linked, designs = symbols.linked, symbols.layout.designs
    sizes: dict[str, int] = defaultdict(int)
    for design in designs:
        for name in (design.name, *symbols.kinds[design.kind].lineage):
            sizes[name] += 1
    narrow = {name for name, size in sizes.items() if size <= max(1, _NARROW * len(designs))}
    entries = [entry for entry in linked.entries.values() if not entry.removed]
    nodes: list[Node] = [entry.node for entry in entries if isinstance(entry.node, _ABOUT_PLAY) and not entry.bearer]
    nodes += linked.all(tree.ExtendGuard)
    nodes += [node for node in linked.requirements.values() if isinstance(node, tree.NewRequire)]
    declared = _declaring_files(linked)
    for node in nodes:
        if node.place.source is not linked.files[0].source:
            own = node.name.text if isinstance(node, tree.Move) else None
            for name in ({one.text for one in node.names()} & narrow & declared.keys()) - {own}:
                yield name, node, _typed(node), declared[name] is node.place.source


def _typed(node: Node) -> str:
    """A declaration on one line, without its comments and its label."""
    source, text = node.place.source, ""
    starts = {line.place.line for line in node.walk() if isinstance(line, tree.Statement)}
    for number in range(node.place.line, max(one.place.line for one in node.walk()) + 1):
        code = [word for word in words(source, number) if word.kind != "COMMENT"]
        if code:
            start = node.place.column if number == node.place.line else code[0].column
            text += "; " if number in starts and text and not text.endswith(":") else " " * bool(text)
            text += source.lines[number - 1][start - 1 : code[-1].end - 1]
    if isinstance(node, tree.Hook) and (label := node.label):
        text = re.sub(rf"\sas\s+{re.escape(label.text)}\b", "", text, count=1)
    return text if len(text) <= _LONGEST_RULE else text[: _LONGEST_RULE - 1] + "…"
