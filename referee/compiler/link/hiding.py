"""Lets the language and the bundled files gain names without breaking a file that already uses one for itself.

A user's declaration hides the later name in all of the user's files. The bundled files go on meaning the later one.
"""

from collections.abc import Iterator, Mapping
from dataclasses import replace

from referee.compiler.link.files import bundled_names, stem
from referee.syntax import tree

# The built-in names that the first release did not have. The checker looks for a declaration before it takes a word
# for one of these.
LATER_BUILT_INS = frozenset(
    {
        *("create", "duplicate", "nowhere", "owner", "face_down"),
        *("abilities", "Ability", "effects", "Effect", "source", "pending", "resolve_pending"),
        *("index_of", "subsets"),
        *("team", "partners", "opponents", "playing", "drop_out"),
    }
)


def bundled_files(ancestors: Mapping[str, set[str]]) -> frozenset[str]:
    """The files of a game that come with Referee. They go by name, since a log may hold an older text of one."""
    names = set(map(stem, bundled_names()))
    return frozenset(name for name, above in ancestors.items() if name in names and above <= names)


def give_way(files: list[tree.File], ancestors: Mapping[str, set[str]]) -> list[tree.File]:
    """Where another file declares a name that is listed as `added`, the added one is renamed."""
    added = {file.source.name: {name.text for node in file.each(tree.Added) for name in node.words} for file in files}
    elsewhere = {here: {name for one in added.keys() - {here} for name in added[one]} for here in added}
    if not any(elsewhere[file.source.name] and elsewhere[file.source.name] & {*declared_names(file)} for file in files):
        return files
    own = {file.source.name: set(declared_names(file)) - added[file.source.name] for file in files}
    bundled, taken = bundled_files(ancestors), set[str]().union(*own.values())

    def renamed(file: tree.File) -> tree.File:
        here = file.source.name
        seen = sorted({here, *ancestors[here]}) if here in bundled else [here]
        hidden = taken.difference(*(own[one] for one in seen))
        names = {name: f"{name}@{one}".replace(".", " ") for one in seen for name in added[one] & hidden}
        if not names:
            return file
        nodes = (one.node.renamed(lambda name: names.get(name, name)) for one in file.declarations)
        pairs = zip(file.declarations, nodes, strict=True)
        return replace(file, declarations=[replace(one, node=node) for one, node in pairs])

    return [renamed(file) for file in files]


def declared_names(file: tree.File) -> Iterator[str]:
    """The names that a file brings into a game, apart from local ones and those of its own moves' requirements."""
    for declaration in file.declarations:
        top = declaration.node
        if isinstance(top, tree.Named) and "replace" not in declaration.marks and (name := tree.name_of(top)):
            yield from () if isinstance(top, tree.Display) else (name.text,)
        for node in top.walk():
            match node:
                case tree.Enum() | tree.ExtendEnum():
                    yield from (member.text for member in node.members)
                case tree.Field() | tree.Choose():
                    yield node.name.text
                case tree.Move() | tree.OwnVariable() if node is not top and (name := tree.name_of(node)):
                    yield name.text
                case tree.Require() if isinstance(top, tree.ExtendGuard):
                    yield node.name.text
                case tree.Trigger(label=tree.Name() as label) | tree.Modifier(label=tree.Name() as label):
                    yield from () if node is top else (label.text,)
