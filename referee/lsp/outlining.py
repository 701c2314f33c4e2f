"""A file's declarations as a tree of headings."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from referee.compiler.link.overlays import word_of
from referee.compiler.names.resolution import ATTRIBUTE, MEMBER, REQUIREMENT
from referee.syntax import tree
from referee.syntax.source import Place


class Heading(NamedTuple):
    """`word` says what it is, as for a symbol. `named` is the part of `whole` that names it."""

    name: str
    word: str
    detail: str
    whole: Place
    named: Place
    inner: list["Heading"]


def outline(file: tree.File) -> list[Heading]:
    return [heading for one in file.declarations for heading in _headings(one.node, sorted(one.marks))]


def _headings(node: tree.Node, marks: Iterable[str] = ()) -> Iterator[Heading]:
    def heading(
        named: tree.Node, word: str, inner: Iterable[tree.Node] = (), *, text: str = "", how: str = ""
    ) -> Heading:
        parts = [one for part in inner for one in _headings(part)]
        detail = " ".join([*marks, how or word])
        return Heading(text.strip() or named.excerpt(), word, detail, node.place, named.place, parts)

    match node:
        case tree.Name():
            yield heading(node, MEMBER)
        case tree.Field():
            yield heading(node.name, ATTRIBUTE)
        case tree.Require():
            yield heading(node.name, REQUIREMENT)
        case tree.Marked():
            yield from _headings(node.trait, node.marks)
        case tree.CardFamily():
            yield from (one for card in node.cards for one in _headings(card))
        case tree.Scenario():
            yield heading(node.title, "scenario", text=node.title.text)
        case tree.Trigger() | tree.Modifier():
            text = f"{node.timing if isinstance(node, tree.Trigger) else 'adjust'} {node.target.text}"
            yield heading(node.target, word_of(node), text=f"{text} as {node.label.text}" if node.label else text)
        case tree.Zone() | tree.Variable() | tree.Display():
            yield heading(node.owned, word_of(node))
        case tree.Enum():
            yield heading(node.name, "enum", node.members)
        case tree.Kind() | tree.Card() | tree.Ability():
            yield heading(node.name, word_of(node), node.traits)
        case tree.Move() | tree.Check():
            yield heading(node.name, word_of(node), node.body)
        case tree.Setting():
            yield heading(node.option, "option", how="set")
        case tree.Change():
            word = "card" if node.what.text == "card" else "kind"
            yield heading(node.name, word, node.traits, how=f"change {node.what.text}")
        case tree.ExtendKind():
            yield heading(node.kind.name, "kind", node.kind.traits, how="extend kind")
        case tree.ExtendEnum():
            yield heading(node.name, "enum", node.members, how="extend enum")
        case tree.ExtendGuard():
            yield heading(node.name, node.what, node.body, how=f"extend {node.what}")
        case tree.ExtendDecision():
            yield heading(node.name, "decision", how="extend decision")
        case tree.ExtendZone():
            yield heading(node.owned, "zone", how="extend zone")
        case tree.ExtendWin():
            yield from (heading(win, "win", how="extend win") for win in node.wins)
        case tree.NewRequire():
            yield heading(node.name, REQUIREMENT, text=f"{node.owner.text}.{node.name.text}")
        case tree.Removal(what=what):
            yield from (heading(owned, what.text, how=f"remove {what.text}") for owned in node.targets)
        case _ if isinstance(node, tree.Named) and (name := tree.name_of(node)):
            yield heading(name, word_of(node))
