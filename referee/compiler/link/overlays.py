"""Stacks house rules on a game: decides, for each name, which declaration is in force."""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from referee.compiler.link.families import spell_out
from referee.compiler.link.files import stem
from referee.compiler.link.hiding import bundled_files, give_way
from referee.compiler.link.linked import BEARERS, LANGUAGE_VERSION, Entry, Linked, Namespace, owned_name
from referee.compiler.link.ordering import ordered
from referee.compiler.link.privacy import set_apart
from referee.compiler.report import Report
from referee.syntax import tree
from referee.syntax.source import Mistake, Place
from referee.text import article

# Each form of declaration that has a name: the word for it, and the namespace of that name.
_NAMED: dict[type[tree.Node], tuple[str, Namespace]] = {
    tree.Option: ("option", "value"),
    tree.Card: ("card", "value"),
    tree.Zone: ("zone", "value"),
    tree.Variable: ("var", "value"),
    tree.OwnVariable: ("var", "value"),
    tree.Ability: ("ability", "value"),
    tree.Definition: ("def", "value"),
    tree.Enum: ("enum", "type"),
    tree.Kind: ("kind", "type"),
    tree.Record: ("record", "type"),
    tree.Rule: ("rule", "action"),
    tree.Move: ("move", "action"),
    tree.Check: ("check", "action"),
    tree.Decision: ("decision", "decision"),
    tree.Win: ("win", "win"),
    tree.Assume: ("assume", "assume"),
    tree.Trigger: ("trigger", "hook"),
    tree.Modifier: ("modifier", "hook"),
    tree.Display: ("display", "display"),
    tree.Seats: ("seats", "game"),
    tree.Teams: ("teams", "game"),
    tree.Start: ("start", "game"),
}
NAMESPACES = dict(_NAMED.values())
_BORNE = ("trigger", "modifier", "move", "var")


class _Claim(NamedTuple):
    """One file's wish to replace, remove or set something. For a removal, `node` is the name that it removes."""

    node: tree.Node
    word: str
    declaration: tree.Declaration | None = None

    @property
    def file(self) -> str:
        return self.node.place.source.name

    @property
    def place(self) -> Place:
        return (self.node.option if isinstance(self.node, tree.Setting) else self.node).place

    def shape(self) -> object:
        return None if isinstance(self.node, tree.Owned) else self.node.shape()


def link(files: Iterable[tree.File], report: Report) -> Linked:
    listed = list(files)
    for file in listed:
        report.errors.update(file.diagnostics)
        report.lost_names |= file.lost_names
    if "extends" in report.lost_names or any(found.code == "too_large" for found in report.errors):
        report.stop_on_errors()
    return _Linker(listed, report).run()


def word_of(node: tree.Named) -> str:
    return _NAMED[type(node)][0]


def key_of(node: tree.Named) -> tuple[Namespace, str]:
    """A hook without a name goes by its file's name and its line."""
    word, space = _NAMED[type(node)]
    match node:
        case tree.Seats() | tree.Teams() | tree.Start():
            return space, word
        case tree.Trigger() | tree.Modifier():
            return space, node.label.text if node.label else f"{node.place.source.name}:{node.place.line:07}"
        case tree.OwnVariable():
            return space, f"Card.{node.owned.name.text}"
        case tree.Zone() | tree.Variable() | tree.Display():
            return space, owned_name(node.owned)
    return space, node.name.text


class _Linker:
    def __init__(self, files: list[tree.File], report: Report) -> None:
        self._report = report
        in_order, self._ancestors = ordered(files, report)
        in_order = set_apart(spell_out(in_order, report))
        self._linked = Linked(give_way(in_order, self._ancestors), bundled_files(self._ancestors))
        # By a namespace, or `setting`, `require`, `card` or `every`, and then by name.
        self._claims: dict[tuple[str, str], list[_Claim]] = defaultdict(list)

    def run(self) -> Linked:
        for file in self._linked.files:
            for declaration in file.declarations:
                with self._report:
                    self._take(declaration)
        preferred = self._preferred()
        standing = {key: self._standing(key[1], claims, preferred[key[1]]) for key, claims in self._claims.items()}
        # What stands under cards, kinds and abilities is read from those that are still in force.
        self._settle_all((key, claim) for key, claim in standing.items() if claim.word not in _BORNE)
        self._take_borne()
        self._settle_all((key, claim) for key, claim in standing.items() if claim.word in _BORNE)
        return self._linked

    def _take(self, declaration: tree.Declaration) -> None:
        node, marks = declaration.node, declaration.marks
        if "secret" in marks and not isinstance(node, tree.Variable | tree.Move):
            raise Mistake(node.place, "misplaced", "Only a `var` or a `move` can be secret.")
        if "kept" in marks and not isinstance(node, tree.Variable):
            raise Mistake(node.place, "misplaced", "Only a `var` can be kept from one game to the next.")
        if isinstance(node, tree.Named):
            self._declare(node, declaration)
            return
        match node:
            case tree.Title():
                self._linked.title = node.title.text
            case tree.Language(version=version) if version.value != LANGUAGE_VERSION:
                message = f"This file is in language {version.value}, but this Referee knows only {LANGUAGE_VERSION}."
                raise Mistake(node.place, "language_version", message)
            case tree.Setting():
                self._claims["setting", node.option.text].append(_Claim(node, "option"))
            case tree.NewRequire():
                if "replace" not in marks:
                    raise Mistake(node.place, "misplaced", "Write `replace require`, or add one with `extend move`.")
                self._claims["require", f"{node.owner.text}.{node.name.text}"].append(_Claim(node, "require"))
            case tree.Removal():
                self._remove(node)
            case tree.Change():
                self._change(node)
            case tree.ExtendGuard():
                (self._linked.first_lines if node.first else self._linked.added_lines)[node.name.text] += node.body
                self._linked.unnamed.append(node)
            case _:
                self._linked.unnamed.append(node)

    def _declare(self, node: tree.Named, declaration: tree.Declaration, bearer: tree.Name | None = None) -> None:
        word, key = word_of(node), key_of(node)
        if "replace" in declaration.marks:
            self._claims[key].append(_Claim(node, word, declaration))
        elif earlier := self._linked.entries.get(key):
            elsewhere = earlier.word == word and earlier.file != node.place.source.name
            hint = f" To change it, write `replace {word}`." if elsewhere else ""
            raise Mistake(node.place, "duplicate", f"`{key[1]}` is already declared at {earlier.original.place}.{hint}")
        else:
            place = (tree.name_of(node) or node).place
            self._linked.entries[key] = Entry(
                word, key[1], place, node, node, declaration.marks, declaration.doc, bearer
            )

    def _remove(self, node: tree.Removal) -> None:
        word = node.what.text
        if word not in NAMESPACES and word != "require":
            raise self._report.unknown(node.what, "kind of thing to remove called", [*NAMESPACES, "require"])
        for owned in node.targets:
            key = ("require", owned.dotted) if word == "require" else (NAMESPACES[word], owned_name(owned))
            self._claims[key].append(_Claim(owned, word))

    def _change(self, node: tree.Change) -> None:
        if node.what.text not in ("card", "every"):
            raise Mistake(node.what.place, "syntax", "Write `change card NAME:` or `change every KIND:`.")
        self._linked.unnamed.append(node)
        for trait in node.traits:
            if isinstance(trait, tree.Field):
                raise Mistake(trait.place, "misplaced", "A new attribute belongs in `extend kind`.")
            if isinstance(trait, tree.Attribute | tree.Start):
                attribute = trait.name.text if isinstance(trait, tree.Attribute) else "start"
                self._claims[node.what.text, f"{node.name.text}.{attribute}"].append(_Claim(trait, "card"))

    def _preferred(self) -> dict[str, list[str]]:
        """For each name that `prefer` lines mention, the files that they prefer, the latest line first."""
        preferred: dict[str, list[str]] = defaultdict(list)
        claimed = {name.rsplit(".", 1)[-1] for _, name in self._claims} | {name for _, name in self._claims}
        for node in reversed(self._linked.all(tree.Prefer)):
            for name in {name for owned in node.targets for name in (owned_name(owned), owned.dotted)}:
                preferred[name].append(stem(node.path.text))
            with self._report:
                if stem(node.path.text) not in self._ancestors:
                    path = tree.Name(node.path.place, node.path.text)
                    raise self._report.unknown(path, "file in this game called", self._ancestors)
                for owned in node.targets:
                    if owned.dotted not in claimed and owned_name(owned) not in claimed:
                        raise self._report.unknown(
                            tree.Name(owned.place, owned.dotted), "replaced thing called", claimed
                        )
        return preferred

    def _standing(self, name: str, claims: list[_Claim], preferred: list[str]) -> _Claim:
        """A claim gives way to one in a file that extends its own, or that is preferred. The rest must agree."""
        overruled = set[str]().union(*(self._ancestors[claim.file] for claim in claims))
        standing = [claim for claim in claims if claim.file not in overruled]
        choices = ([claim for claim in standing if claim.file == file] for file in preferred)
        first, *others = next(filter(None, choices), standing)
        for other in others:
            if other.shape() != first.shape():
                way = f" To choose, add a file that extends both and says `prefer {other.file} for {name}`."
                message = f"`{name}` is changed both here and at {first.place}."
                self._report.error(other.place, "conflict", message + (way if other.file != first.file else ""))
        return first

    def _settle_all(self, claims: Iterable[tuple[tuple[str, str], _Claim]]) -> None:
        for (space, name), claim in claims:
            node = claim.node
            if isinstance(node, tree.Setting):
                self._linked.settings.append(node)
            elif space == "require" and isinstance(node, tree.NewRequire | tree.Owned):
                self._linked.requirements[name] = node
            elif space in ("card", "every") and isinstance(node, tree.Attribute | tree.Start):
                self._linked.changes[space, name.split(".")[0]].append(node)
            else:
                with self._report:
                    self._settle(name, claim)

    def _settle(self, name: str, claim: _Claim) -> None:
        """Replace or remove an entry."""
        entry = self._linked.entries.get((NAMESPACES[claim.word], name))
        if entry is None:
            known = (one.name for one in self._linked.entries.values() if one.word == claim.word)
            last = name.rsplit(".", 1)[-1]
            at = next((one for one in claim.node.names() if one.text == last), tree.Name(claim.place, name))
            raise self._report.unknown(at, claim.word, known, name)
        if entry.word != claim.word:
            message = f"`{name}` is {article(entry.word)} `{entry.word}`, not {article(claim.word)} `{claim.word}`."
            raise Mistake(claim.place, "wrong_kind", message)
        if "private" in entry.marks and entry.file != claim.file:
            raise Mistake(claim.place, "private", f"`{name}` is private to {entry.place.source.label}.")
        if claim.declaration is None:
            entry.removed = True
            self._report.removed[name] = claim.place
        else:
            entry.node, entry.doc = claim.node, claim.declaration.doc or entry.doc
            entry.marks = claim.declaration.marks | (entry.marks & {"private"})

    def _take_borne(self) -> None:
        linked = self._linked
        bearers: list[tree.Card | tree.Kind | tree.Ability | tree.Change] = [
            *(one.node for one in linked.entries.values() if one.word in BEARERS and not one.removed),
            *(node.kind for node in linked.all(tree.ExtendKind)),
            *linked.all(tree.Change),
        ]
        for bearer in bearers:
            for trait in bearer.traits:
                if isinstance(trait, tree.Borne) and bearer.name.text not in self._report.removed:
                    node, marks = (trait.trait, trait.marks) if isinstance(trait, tree.Marked) else (trait, ())
                    with self._report:
                        self._declare(node, tree.Declaration(node, frozenset(marks), ""), bearer.name)
