"""Keeps private names out of other files' way, so that a game may add one without breaking anybody's house rule."""

from collections import defaultdict
from dataclasses import replace

from referee.syntax import tree

_UNSEEN_IN_PLAY = tree.Definition | tree.Variable | tree.Rule | tree.Check
_CAN_CLASH = _UNSEEN_IN_PLAY | tree.Option | tree.Card | tree.Zone | tree.Move


def set_apart(files: list[tree.File]) -> list[tree.File]:
    """Where another file declares the same name as a private one, the private one is renamed throughout its file."""
    declarers: dict[str, set[str]] = defaultdict(set)
    for file in files:
        for one in file.declarations:
            if isinstance(one.node, _CAN_CLASH) and "replace" not in one.marks:
                declarers[_name(one.node)].add(file.source.name)
    return [_without_clashes(file, declarers) for file in files]


def _name(node: _CAN_CLASH) -> str:
    return (node.owned if isinstance(node, tree.Zone | tree.Variable) else node).name.text


def _without_clashes(file: tree.File, declarers: dict[str, set[str]]) -> tree.File:
    private = (one.node for one in file.declarations if "private" in one.marks)
    names = (_name(node) for node in private if isinstance(node, _UNSEEN_IN_PLAY))
    clashing = {name for name in names if len(declarers[name]) > 1}

    def renamed(name: str) -> str:
        return f"{name}@{file.source.name}".replace(".", " ") if name in clashing else name

    if not clashing:
        return file
    return replace(file, declarations=[replace(one, node=one.node.renamed(renamed)) for one in file.declarations])
