"""Spells out each family of cards, so that nothing after the linker knows that its cards were written as a loop."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import product
from math import prod

from msgspec import structs

from referee import limits
from referee.compiler.report import Report
from referee.syntax import tree
from referee.syntax.source import Mistake
from referee.wording import capitalised, words

# What one name of a family's loops stands for in one of its cards.
_Item = tree.Name | tree.Number
_Items = Mapping[str, _Item]


def spell_out(files: list[tree.File], report: Report) -> list[tree.File]:
    """`files` are in the order in which they apply."""
    speller = _Speller(files, report)
    return [
        replace(file, declarations=list(speller.declarations(file))) if any(file.each(tree.CardFamily)) else file
        for file in files
    ]


class _Speller:
    def __init__(self, files: list[tree.File], report: Report) -> None:
        self._report = report
        self._room = limits.FAMILY_PARTS
        self._enums = {node.name.text: node.members for file in files for node in file.each(tree.Enum)}
        for node in (node for file in files for node in file.each(tree.ExtendEnum)):
            if node.name.text in self._enums:
                self._enums[node.name.text] += node.members

    def declarations(self, file: tree.File) -> Iterator[tree.Declaration]:
        for one in file.declarations:
            if not isinstance(one.node, tree.CardFamily):
                yield one
                continue
            cards: list[tree.Card] = []
            with self._report:
                cards = self._cards(one.node)
            yield from (replace(one, node=card) for card in cards)

    def _cards(self, family: tree.CardFamily) -> list[tree.Card]:
        names = [loop.name.text for loop in family.loops]
        written = [card for card in family.cards if isinstance(card, tree.Card)]
        _check_names(family)
        sources = [self._items(loop.source) for loop in family.loops]
        self._room -= prod(map(len, sources)) * sum(1 for _ in family.walk())
        if self._room < 0:
            self._report.fatal(family.loops[0].place, "too_large", _TOO_LARGE)
        return [_card(card, dict(zip(names, items, strict=True))) for items in product(*sources) for card in written]

    def _items(self, source: tree.Expression) -> Sequence[_Item]:
        match source:
            case tree.Name(text=text):
                if text not in self._enums:
                    raise self._report.unknown(source, "enum", self._enums)
                return [tree.Name(source.place, member.text) for member in self._enums[text]]
            case tree.Range(low=tree.Number(value=low), high=tree.Number(value=high)):
                if high - low >= limits.CARDS:
                    self._report.fatal(source.place, "too_large", f"A game may have at most {limits.CARDS:,} cards.")
                return [tree.Number(source.place, number) for number in range(low, high + 1)]
            case tree.ListOf(items=items) if all(isinstance(item, tree.Name | tree.Number) for item in items):
                return [item for item in items if isinstance(item, tree.Name | tree.Number)]
        message = "A family of cards goes over an enum, numbers such as `1 to 9`, or a list of names or numbers."
        raise Mistake(source.place, "type", message)


_TOO_LARGE = f"Spelled out, families of cards may have {limits.FAMILY_PARTS:,} parts in all. Move abilities to a kind."


def _check_names(family: tree.CardFamily) -> None:
    """A loop's name is replaced wherever it is used, so nothing in the family may declare it again."""
    taken: set[str] = set()
    for node in family.walk():
        if isinstance(node, tree.FamilyLoop | tree.Parameter | tree.Let | tree.For | tree.Clause | tree.Offer):
            if node.name.text in taken:
                raise Mistake(node.name.place, "duplicate", f"This family of cards has a `{node.name.text}` already.")
            taken.update([node.name.text] if isinstance(node, tree.FamilyLoop) else [])


def _card(card: tree.Card, items: _Items) -> tree.Card:
    name = _name(card.name, items)
    if name.text[0].isdigit():
        message = f"This would be called `{name.text}`, and a name cannot start with a digit. Put a word first."
        raise Mistake(name.place, "syntax", message)
    traits = (_labelled(_filled(trait, items), name, items) for trait in card.traits)
    title = card.title and tree.Quoted(card.title.place, _title(card.title, items))
    return tree.Card(card.place, name, title, _word(card.kind, items), card.copies, tuple(traits))


def _spelled(item: _Item) -> str:
    return item.text if isinstance(item, tree.Name) else str(item.value)


def _name(pattern: tree.Name, items: _Items) -> tree.Name:
    """`rank_of_suit` becomes `two_of_clubs`. The items that the pattern has no place for go at its end."""
    parts = re.compile(f"(?<![^_])({'|'.join(map(re.escape, sorted(items, key=len, reverse=True)))})(?![^_])")
    placed = parts.findall(pattern.text)
    rest = (_spelled(item) for name, item in items.items() if name not in placed)
    return tree.Name(pattern.place, "_".join([parts.sub(lambda found: _spelled(items[found[0]]), pattern.text), *rest]))


def _title(pattern: tree.Quoted, items: _Items) -> str:
    def filled(gap: re.Match[str]) -> str:
        if gap[1] not in items:
            raise Mistake(pattern.place, "unknown_name", f"A title here can hold only {{{'}, {'.join(items)}}}.")
        return capitalised(words(_spelled(items[gap[1]])))

    return re.sub(r"[{｛]\s*([^{}｛｝]*?)\s*[}｝]", filled, pattern.text)


def _labelled(trait: tree.Trait, card: tree.Name, items: _Items) -> tree.Trait:
    """Each card's moves and hooks need names of their own. A hook that has none goes by its file and its line."""
    if isinstance(trait, tree.Marked):
        return structs.replace(trait, trait=_labelled(trait.trait, card, items))
    if isinstance(trait, tree.Move):
        return structs.replace(trait, name=_name(trait.name, items))
    if not isinstance(trait, tree.Hook):
        return trait
    unnamed = tree.Name(trait.place, f"{trait.place.source.name}:{trait.place.line:07}:{card.text}")
    return structs.replace(trait, label=_name(trait.label, items) if trait.label else unnamed)


def _word(name: tree.Name, items: _Items) -> tree.Name:
    item = items.get(name.text)
    return tree.Name(name.place, item.text if isinstance(item, tree.Name) else name.text)


def _filled(node: tree.Trait, items: _Items) -> tree.Trait:
    """A copy with each item in the place of its loop's name. What follows a dot, or names an attribute, stays."""

    def copied(part: object, field: str, declared: str) -> object:
        if isinstance(part, tuple):
            return tuple(copied(one, field, declared) for one in part)
        if isinstance(part, tree.Name):
            if isinstance(item := items.get(part.text), tree.Number) and "Expression" in declared:
                return tree.Number(part.place, item.value)
            return _word(part, {} if field in ("name", "label") else items)
        if isinstance(part, tree.Node):
            fields = (tree.Variable if isinstance(part, tree.Variable) else type(part)).__annotations__
            return type(part)(part.place, *map(copied, part.fields(), fields, fields.values()))
        return part

    filled = copied(node, "", "")
    assert isinstance(filled, type(node))
    return filled
