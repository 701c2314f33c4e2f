"""Each card as the rules in force have it: its numbers, its text, and the rules that the text may not know of."""

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import takewhile

from referee.compiler.check.abilities import ABILITIES
from referee.compiler.check.symbols import Symbols
from referee.compiler.link.linked import Entry, Linked
from referee.data import Data
from referee.game import Game
from referee.runtime.types import list_of
from referee.syntax import tree
from referee.syntax.source import Source
from referee.syntax.tree import Node
from referee.wording import ability_words, typed, words

_LONGEST_NOTE = 300
_SENTENCE = re.compile(r".*?(?:[.!?](?=\s|$)|[。！？]|$)")
# A rule that names a kind with more than this share of the cards is a rule of the game, not of those cards.
_NARROW = 1 / 4
_ABOUT_PLAY = tree.Hook | tree.Definition | tree.Rule | tree.Move | tree.Check | tree.Win


def card_list(game: Game) -> list[Data]:
    """`game.describe()`'s cards, each with more for a reader.

    `abilities` has its named ones, `moves` and `variables` the names of its own, and `rules` a `file`, a `line` and a
    `text` in prose for each.
    """
    symbols, described = game.compiled.symbols, game.describe()
    cards, abilities = described["cards"], {one["name"]: one for one in described["abilities"]}
    borne = [one for one in symbols.linked.entries.values() if not one.removed and "private" not in one.marks]
    moves, variables = (_by_bearer(one for one in borne if one.word == word) for word in ("move", "var"))
    prose, reworded = _Prose(symbols.linked), set(_reworded(symbols.linked))
    notes: dict[str, list[tuple[Node, str, bool]]] = defaultdict(list)
    for name, node, text, told in (*_abilities(symbols.linked, prose), *_mentions(symbols, prose)):
        notes[name].append((node, text, told))
    for card in cards:
        names = (card["name"], *symbols.kinds[card["kind"]].lineage)
        listed = symbols.kinds[card["kind"]].attributes.get(ABILITIES) == list_of(symbols.ability)
        given = card["attributes"].get(ABILITIES, ()) if listed else ()
        card["abilities"] = [abilities[name] for name in given]
        card["moves"] = [move for name in (*names, *given) for move in moves.get(name, ())]
        card["variables"] = [variable for name in (*names, *given) for variable in variables.get(name, ())]
        found = (note for name in names for note in notes.get(name, ()))
        lines: dict[tuple[str, str], int] = {}
        for node, text, told in sorted(found, key=lambda note: (note[0].place.source.name, note[0].place.line)):
            if not (told and card["text"]) and not any((node.place.source, name) in reworded for name in names):
                lines.setdefault((node.place.source.name, text), node.place.line)
        card["rules"] = [{"file": file, "line": line, "text": text} for (file, text), line in lines.items()]
    return cards  # type: ignore[no-any-return]


def numbers(card: Data) -> dict[str, str]:
    """The attributes to print on a card of that list. Its abilities are told in `remarks`."""
    values = {name: typed(value) for name, value in card["attributes"].items()}
    return {name: value for name, value in values.items() if value and not (name == ABILITIES and card["abilities"])}


def remarks(card: Data) -> Iterator[str]:
    """The sentences on a card of that list, without those of house rules."""
    yield from (ability_words(one["title"], one["doc"]) for one in card["abilities"])
    if card["text"]:
        yield card["text"]
    for noun, names in (("move", card["moves"]), ("variable", card["variables"])):
        if names:
            yield f"Its own {noun}{'s' * (len(names) > 1)}: {', '.join(map(words, names))}."


def _by_bearer(entries: Iterable[Entry[Node]]) -> dict[str, list[str]]:
    names: dict[str, list[str]] = defaultdict(list)
    for entry in entries:
        if entry.bearer:
            names[entry.bearer.text].append(entry.name.rpartition(".")[2])
    return names


class _Prose:
    """Words for a rule: the comment above it, or else how its house rule's file begins, or else what it bears on."""

    def __init__(self, linked: Linked) -> None:
        self._declarations = {file.source: file.declarations for file in linked.files}
        self._openings = {file.source: _opening(file.source) for file in linked.files[1:]}

    def of(self, node: Node) -> str:
        return _cut(self._comment(node) or self._openings.get(node.place.source) or f"It has {_bearing(node)}.")

    def of_loss(self, removal: Node, lost: Node) -> str:
        return _cut(self._comment(removal) or f"It no longer has {_bearing(lost)}, whatever its text says.")

    def _comment(self, node: Node) -> str:
        declarations = self._declarations[node.place.source]
        return declarations[bisect_right(declarations, node.place.line, key=lambda one: one.node.place.line) - 1].doc


def _opening(source: Source) -> str:
    """The first sentence of the comment that a file starts with."""
    comments = takewhile(lambda line: line.startswith(("#", "＃")) and line[1:].strip(), source.lines)
    sentence = _SENTENCE.match(" ".join(line[1:].strip() for line in comments))
    return sentence[0] if sentence else ""


def _bearing(node: Node) -> str:
    match node:
        case tree.Trigger():
            return f"an effect {node.timing} “{words(node.target.text)}”"
        case tree.Modifier():
            return f"an effect on “{words(node.target.text)}”"
        case tree.NewRequire():
            return f"an effect on “{words(node.owner.text)}”"
        case tree.Win():
            return f"a part in the win “{words(node.name.text)}”"
        case tree.Move():
            return f"a part in the move “{words(node.name.text)}”"
        case tree.Definition() | tree.Rule() | tree.Check() | tree.ExtendGuard():
            return f"a part in “{words(node.name.text)}”"
    return "an effect"


def _cut(text: str) -> str:
    return text if len(text) <= _LONGEST_NOTE else text[: _LONGEST_NOTE - 1] + "…"


# The name of a card or a kind, a rule about it, the words for that rule, and whether a text would make them needless.
_Note = tuple[str, Node, str, bool]


def _abilities(linked: Linked, prose: _Prose) -> Iterator[_Note]:
    declared = _declaring_files(linked)
    removed = {
        owned.dotted: node for file in linked.files for node in file.each(tree.Removal) for owned in node.targets
    }
    for entry in linked.entries.values():
        if entry.bearer and entry.removed and entry.name in removed:
            yield entry.bearer.text, removed[entry.name], prose.of_loss(removed[entry.name], entry.original), False
        elif entry.bearer and not entry.removed and entry.word != "var":
            own = not entry.replaced and declared.get(entry.bearer.text) == entry.node.place.source
            yield entry.bearer.text, entry.node, prose.of(entry.node), own


def _reworded(linked: Linked) -> Iterator[tuple[Source, str]]:
    """Each file that gives a new text to a card or a kind, with its name. That text tells of what the file does."""
    for file in linked.files:
        changes: list[tree.Change | tree.Kind] = [*file.each(tree.Change)]
        for node in (*changes, *(extension.kind for extension in file.each(tree.ExtendKind))):
            if any(isinstance(trait, tree.Attribute) and trait.name.text == "text" for trait in node.traits):
                yield file.source, node.name.text


def _declaring_files(linked: Linked) -> dict[str, Source]:
    """The file that declares each card and each kind, as it is in force."""
    return {entry.name: entry.node.place.source for form in (tree.Card, tree.Kind) for entry in linked.each(form)}


def _mentions(symbols: Symbols, prose: _Prose) -> Iterator[_Note]:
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
                yield name, node, prose.of(node), declared[name] is node.place.source
