"""Each card as the rules in force have it: its numbers, its text, and the rules that the text may not know of."""

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import takewhile
from typing import Any

from referee.compiler.check.abilities import ABILITIES
from referee.compiler.check.symbols import Symbols
from referee.compiler.link.linked import Entry, Linked
from referee.data import Data
from referee.game import Game
from referee.runtime.types import list_of
from referee.syntax import tree
from referee.syntax.source import Source
from referee.syntax.tree import Node
from referee.translation import UNTRANSLATED, Translation
from referee.translation.messages import for_players
from referee.wording import typed

_LONGEST_NOTE = 300
_SENTENCE = re.compile(r".*?(?:[.!?](?=\s|$)|[。！？]|$)")
# A rule that names a kind with more than this share of the cards is a rule of the game, not of those cards.
_NARROW = 1 / 4
_ABOUT_PLAY = tree.Hook | tree.Definition | tree.Rule | tree.Move | tree.Check | tree.Win


def card_list(game: Game, tr: Translation = UNTRANSLATED) -> list[Data]:
    """`game.describe()`'s cards, each with more for a reader.

    `abilities` has its named ones, `moves` and `variables` the names of its own, and `rules` a `file`, a `line` and a
    `text` in prose for each. Titles and texts are translated, and names are not.
    """
    symbols, described = game.compiled.symbols, game.describe()
    cards = described["cards"]
    abilities = {
        one["name"]: one | {"title": tr.name("ability", one["title"], one["title"]), "doc": _in(tr, one["doc"])}
        for one in described["abilities"]
    }
    borne = [one for one in symbols.linked.entries.values() if not one.removed and "private" not in one.marks]
    moves, variables = (_by_bearer(one for one in borne if one.word == word) for word in ("move", "var"))
    prose, reworded = _Prose(symbols.linked, described["files"], tr), set(_reworded(symbols.linked))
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
        card["title"], card["text"] = tr.name("card", card["title"], card["title"]), tr.text(card["text"])
    return cards  # type: ignore[no-any-return]


def numbers(card: Data, tr: Translation) -> dict[str, str]:
    """The attributes to print on a card of that list. Its abilities are told in `remarks`."""
    told = ABILITIES if card["abilities"] else None
    values = {name: _shown(value, tr) for name, value in card["attributes"].items() if name != told}
    return {tr.name("attribute", name, name): value for name, value in values.items() if value}


def remarks(card: Data, tr: Translation) -> Iterator[str]:
    """The sentences on a card of that list, without those of house rules."""
    for one in card["abilities"]:
        yield one["title"] + (tr(": ") + " ".join(one["doc"].split()) if one["doc"] else tr(". ").rstrip())
    if card["text"]:
        yield card["text"]
    if moves := [tr.name("move", name) for name in card["moves"]]:
        names = tr.listed(moves)
        yield tr("Its own moves: {names}.", names=names) if moves[1:] else tr("Its own move: {name}.", name=names)
    if kept := [tr.name("variable", name) for name in card["variables"]]:
        names = tr.listed(kept)
        yield (
            tr("Its own variables: {names}.", names=names) if kept[1:] else tr("Its own variable: {name}.", name=names)
        )


def file_titles(game: Game, tr: Translation) -> dict[str, str]:
    """What to call the file of a card's rule: its name, unless its title has a translation."""
    return {file["name"]: tr.name("file", file["title"], file["name"]) for file in game.describe()["files"]}


def _shown(value: Any, tr: Translation) -> str:
    if isinstance(value, list):
        return tr.listed(_shown(item, tr) for item in value)
    text = typed(value)
    return tr.text(text) if isinstance(value, bool) else tr.name("member", text, text)


def _in(tr: Translation, comment: str, otherwise: str = "") -> str:
    """A comment's translation. Without one it stays whole, as a list of cards is for authors too."""
    return tr.doc(comment) if tr.doc(comment) != for_players(comment) else otherwise or comment


def _by_bearer(entries: Iterable[Entry[Node]]) -> dict[str, list[str]]:
    names: dict[str, list[str]] = defaultdict(list)
    for entry in entries:
        if entry.bearer:
            names[entry.bearer.text].append(entry.name.rpartition(".")[2])
    return names


class _Prose:
    """Words for a rule: the comment above it, or else how its house rule's file begins, or else what it bears on."""

    def __init__(self, linked: Linked, files: list[Data], tr: Translation) -> None:
        self._tr = tr
        self._declarations = {file.source: file.declarations for file in linked.files}
        self._openings = {file.source: _opening(file.source) for file in linked.files[1:]}
        # A catalogue has a house rule's first paragraph, and not the comments within it.
        self._summaries = {file["name"]: file["doc"].partition("\n")[0] for file in files[1:]}

    def of(self, node: Node) -> str:
        tr, source = self._tr, node.place.source
        written = self._comment(node) or self._openings.get(source)
        if not written:
            return tr("It has {what}.", what=_bearing(node, tr))
        return _cut(_in(tr, written, _in(tr, self._summaries.get(source.name, ""), written)))

    def of_loss(self, removal: Node, lost: Node) -> str:
        tr = self._tr
        if self._comment(removal):
            return self.of(removal)
        return tr("It no longer has {what}, whatever its text says.", what=_bearing(lost, tr))

    def _comment(self, node: Node) -> str:
        declarations = self._declarations[node.place.source]
        return declarations[bisect_right(declarations, node.place.line, key=lambda one: one.node.place.line) - 1].doc


def _opening(source: Source) -> str:
    """The first sentence of the comment that a file starts with."""
    comments = takewhile(lambda line: line.startswith(("#", "＃")) and line[1:].strip(), source.lines)
    sentence = _SENTENCE.match(" ".join(line[1:].strip() for line in comments))
    return sentence[0] if sentence else ""


def _bearing(node: Node, tr: Translation) -> str:
    match node:
        case tree.Trigger():
            rule = tr("“{rule}”", rule=tr.name("rule", node.target.text))
            # The engine's catalogue has each timing.
            return tr("an effect {when}", when=tr(f"{node.timing} {{rule}}", rule=rule))
        case tree.Modifier():
            return tr("an effect on “{rule}”", rule=tr.name("rule", node.target.text))
        case tree.NewRequire():
            return tr("an effect on “{rule}”", rule=tr.name("rule", node.owner.text))
        case tree.Win():
            return tr("a part in the win “{win}”", win=tr.name("win", node.name.text))
        case tree.Move():
            return tr("a part in the move “{move}”", move=tr.name("move", node.name.text))
        case tree.Definition() | tree.Rule() | tree.Check() | tree.ExtendGuard():
            return tr("a part in “{rule}”", rule=tr.name("rule", node.name.text))
    return tr("an effect")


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
