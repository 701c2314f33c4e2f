"""Keeps private names out of other files' way, so that a game may add one without breaking anybody's house rule."""

from collections import defaultdict
from dataclasses import replace

from referee.syntax.tree import File, Node

_UNSEEN_IN_PLAY = ("define", "variable", "rule", "check")
_NAMED = (*_UNSEEN_IN_PLAY, "option", "card", "zone", "move")


def set_apart(files: list[File]) -> list[File]:
    """Where another file declares the same name as a private one, the private one is renamed throughout its file."""
    declarers: dict[str, set[str]] = defaultdict(set)
    for file in files:
        for one in file.declarations:
            if one.node.kind in _NAMED and "replace" not in one.marks:
                declarers[_name(one.node)].add(file.source.name)
    return [_without(file, declarers) for file in files]


def _name(declaration: Node) -> str:
    word = declaration.kids[0]
    return str(((word.kids[1] or word.kids[0]) if word.kind == "owned" else word).text)


def _without(file: File, declarers: dict[str, set[str]]) -> File:
    private = (one.node for one in file.declarations if "private" in one.marks and one.node.kind in _UNSEEN_IN_PLAY)
    clashing = {name for name in map(_name, private) if len(declarers[name]) > 1}

    def renamed(node: Node) -> Node:
        text = f"{node.text}@{file.source.name}".replace(".", " ") if node.text in clashing else node.text
        return replace(node, text=text, kids=[renamed(kid) if isinstance(kid, Node) else kid for kid in node.kids])

    if not clashing:
        return file
    return replace(file, declarations=[replace(one, node=renamed(one.node)) for one in file.declarations])
