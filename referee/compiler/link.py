"""Stacks house rules on a game: decides, for each name, which declaration is in force.

Files are taken in an order of their own, each after those it extends and otherwise by name, so the order in which they
were given never matters.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from referee import limits
from referee.compiler.files import parents, path_text, stem
from referee.compiler.privacy import set_apart
from referee.compiler.report import Report
from referee.syntax.source import Mistake, Place
from referee.syntax.tree import Declaration, File, Node
from referee.text import article

LANGUAGE_VERSION = 1

# Each kind of declaration that has a name: the word for it, and the space in which that name is unique.
_NAMED = {
    "option": ("option", "value"),
    "card": ("card", "value"),
    "zone": ("zone", "value"),
    "variable": ("var", "value"),
    "define": ("def", "value"),
    "enum": ("enum", "type"),
    "kind": ("kind", "type"),
    "rule": ("rule", "action"),
    "move": ("move", "action"),
    "check": ("check", "action"),
    "decision": ("decision", "decision"),
    "win": ("win", "win"),
    "assume": ("assume", "assume"),
    "trigger": ("trigger", "hook"),
    "modifier": ("modifier", "hook"),
    "display": ("display", "display"),
    "seats": ("seats", "game"),
    "start": ("start", "game"),
}
_SPACES = dict(_NAMED.values()) | {"require": "require"}
_ANY = {"prefer", "order", "scenario", "extend_enum", "extend_kind", "extend_decision", "extend_guard"}


@dataclass(eq=False)
class Entry:
    """A named thing. `bearer` is the card or kind whose ability it is."""

    word: str
    name: str
    node: Node
    original: Node
    marks: frozenset[str] = frozenset()
    doc: str = ""
    bearer: Node | None = None
    removed: bool = False

    @property
    def file(self) -> str:
        return self.original.place.source.name


@dataclass(eq=False)
class Claim:
    """One file's wish to replace, remove or set something. `node` is None for a removal."""

    at: Node
    word: str
    node: Node | None
    declaration: Declaration | None = None

    @property
    def file(self) -> str:
        return self.at.place.source.name


@dataclass
class Linked:
    files: list[File]
    title: str = ""
    entries: dict[tuple[str, str], Entry] = field(default_factory=dict)
    # By space (`setting`, `require`, `attribute` or `every`) and name: the claim that stands.
    claims: dict[tuple[str, str], Claim] = field(default_factory=dict)
    # Declarations without a name of their own, by kind of node.
    others: dict[str, list[Node]] = field(default_factory=lambda: defaultdict(list))

    def each(self, *words: str) -> Iterator[Entry]:
        return (entry for entry in self.entries.values() if entry.word in words and not entry.removed)


def owned_name(owned: Node) -> str:
    """`hand` of a seat is `Seat.hand`. Whatever kind of card has `hp`, it is `Card.hp`."""
    first, second = owned.kids
    return str(first.text) if second is None else f"{'Seat' if first.text == 'Seat' else 'Card'}.{second.text}"


def link(files: Iterable[File], report: Report) -> Linked:
    listed = list(files)
    for file in listed:
        report.errors.update(file.diagnostics)
        report.lost_names |= file.lost_names
    if "extends" in report.lost_names or any(found.code == "too_large" for found in report.errors):
        report.stop_on_errors()
    return _Linker(set_apart(listed), report).run()


class _Linker:
    def __init__(self, files: list[File], report: Report) -> None:
        self.report = report
        self.ancestors: dict[str, set[str]] = {}
        self.linked = Linked(self._ordered(files))
        self.claims: dict[tuple[str, str], list[Claim]] = defaultdict(list)

    def _ordered(self, files: list[File]) -> list[File]:
        ordered: list[File] = []
        waiting = {file.source.name: file for file in sorted(files, key=lambda file: file.source.name)}
        for _ in range(limits.EXTENDS_DEPTH + 1):
            needs = {name: {stem(path_text(path)) for path in parents(file)} for name, file in waiting.items()}
            for name in [name for name in waiting if needs[name] <= self.ancestors.keys()]:
                self.ancestors[name] = needs[name].union(*(self.ancestors[parent] for parent in needs[name]))
                ordered.append(waiting.pop(name))
        for file in waiting.values():
            message = f"These files extend each other in a circle, or more than {limits.EXTENDS_DEPTH} deep: "
            self.report.error(parents(file)[0].place, "extends_cycle", message + ", ".join(waiting) + ".")
        bases = [file for file in ordered if not self.ancestors[file.source.name]]
        games = [file for file in bases if any(one.node.kind == "seats" and not one.marks for one in file.declarations)]
        for file in bases:
            if len(bases) > 1 and file is not (games or bases)[0]:
                game = (games or bases)[0].source.name
                message = f"This file and `{game}` are separate games. A house rule starts with `extends {game}`."
                self.report.error(Place(file.source, 1, 1), "no_extends", message)
        if waiting or len(bases) > 1:
            self.report.stop_on_errors()
        return ordered

    def run(self) -> Linked:
        for file in self.linked.files:
            for declaration in file.declarations:
                with self.report:
                    self._take(declaration)
        for key, claims in self.claims.items():
            with self.report:
                self._settle(key, self._winner(key, claims))
        claimed = {name.rsplit(".", 1)[-1] for _, name in self.claims} | {name for _, name in self.claims}
        for path, *names in (node.kids for node in self.linked.others["prefer"]):
            with self.report:
                if stem(path_text(path)) not in self.ancestors:
                    raise self.report.unknown(path, "file in this game called", self.ancestors, path_text(path))
                for owned in names:
                    if owned.words().replace(" ", ".") not in claimed and owned_name(owned) not in claimed:
                        raise self.report.unknown(owned, "replaced thing called", claimed, owned.excerpt())
        self._take_abilities()
        return self.linked

    def _take(self, declaration: Declaration) -> None:
        node, marks = declaration.node, declaration.marks
        if "secret" in marks and node.kind not in ("variable", "move"):
            raise Mistake(node.place, "misplaced", "Only a `var` or a `move` can be secret.")
        if node.kind in _NAMED:
            self._declare(declaration)
        elif node.kind in _ANY:
            self.linked.others[node.kind].append(node)
        elif node.kind == "game":
            self.linked.title = node.kids[0].text
        elif node.kind == "language" and int(node.kids[0].text) != LANGUAGE_VERSION:
            message = f"This file is in language {node.kids[0].text}, but this Referee knows only {LANGUAGE_VERSION}."
            raise Mistake(node.place, "language_version", message)
        elif node.kind == "setting":
            self.claims["setting", node.kids[0].text].append(Claim(node.kids[0], "option", node.kids[1]))
        elif node.kind == "new_require":
            if "replace" not in marks:
                raise Mistake(node.place, "misplaced", "Write `replace require`, or add one with `extend move`.")
            self.claims["require", f"{node.kids[0].text}.{node.kids[1].text}"].append(Claim(node, "require", node))
        elif node.kind == "removal":
            self._remove(node.kids[0], node.kids[1:])
        elif node.kind == "change":
            self._change(node)

    def _declare(self, declaration: Declaration, bearer: Node | None = None) -> None:
        node = declaration.node
        word, space = _NAMED[node.kind]
        name = self._name_of(node, word)
        if "replace" in declaration.marks:
            self.claims[space, name].append(Claim(node, word, node, declaration))
        elif earlier := self.linked.entries.get((space, name)):
            hint = f" To change it, write `replace {word}`." if earlier.file != node.place.source.name else ""
            message = f"`{name}` is already declared at {earlier.original.place}.{hint if earlier.word == word else ''}"
            raise Mistake(node.place, "duplicate", message)
        else:
            self.linked.entries[space, name] = Entry(word, name, node, node, declaration.marks, declaration.doc, bearer)

    def _name_of(self, node: Node, word: str) -> str:
        if word in ("seats", "start"):
            return word
        if word in ("trigger", "modifier"):
            label = node.kids[5 if word == "trigger" else 6]
            place = node.place
            return label.text if label else f"{place.source.name}:{place.line:07}"
        return owned_name(node.kids[0]) if node.kids[0].kind == "owned" else str(node.kids[0].text)

    def _remove(self, word: Node, names: list[Node]) -> None:
        if word.text not in _SPACES:
            raise self.report.unknown(word, "kind of thing to remove called", _SPACES)
        for owned in names:
            name = owned.words().replace(" ", ".") if word.text == "require" else owned_name(owned)
            self.claims[_SPACES[word.text], name].append(Claim(owned, word.text, None))

    def _change(self, node: Node) -> None:
        word, name, traits = node.kids
        if word.text not in ("card", "every"):
            raise Mistake(word.place, "syntax", "Write `change card NAME:` or `change every KIND:`.")
        self.linked.others["change"].append(node)
        space = "attribute" if word.text == "card" else "every"
        for trait in traits.kids:
            if trait.kind == "field":
                raise Mistake(trait.place, "misplaced", "A new attribute belongs in `extend kind`.")
            if trait.kind in ("attribute", "start"):
                attribute = trait.kids[0].text if trait.kind == "attribute" else "start"
                self.claims[space, f"{name.text}.{attribute}"].append(Claim(trait, "card", trait))

    def _winner(self, key: tuple[str, str], claims: list[Claim]) -> Claim:
        name = key[1]
        standing = [one for one in claims if not any(one.file in self.ancestors[other.file] for other in claims)]
        for path, *names in (node.kids for node in reversed(self.linked.others["prefer"])):
            meant = {text for owned in names for text in (owned_name(owned), owned.words().replace(" ", "."))}
            if name in meant and (preferred := [one for one in standing if one.file == stem(path_text(path))]):
                standing = preferred
                break
        first = standing[0]
        for other in standing[1:]:
            if _shape(other.node) != _shape(first.node):
                way = f" To choose, add a file that extends both and says `prefer {other.file} for {name}`."
                message = f"`{name}` is changed both here and at {first.at.place}."
                self.report.error(other.at.place, "conflict", message + (way if other.file != first.file else ""))
        return first

    def _settle(self, key: tuple[str, str], claim: Claim) -> None:
        space, name = key
        entry = self.linked.entries.get(key)
        if space in ("setting", "require", "attribute", "every") or (space == "hook" and entry is None):
            self.linked.claims[key] = claim
            return
        if entry is None or entry.word != claim.word:
            known = (one.name for one in self.linked.entries.values() if one.word == claim.word)
            if entry:
                raise Mistake(
                    claim.at.place,
                    "wrong_kind",
                    f"`{name}` is {article(entry.word)} `{entry.word}`, not {article(claim.word)} `{claim.word}`.",
                )
            at = next((kid for kid in claim.at.walk() if kid.text == name.rsplit(".", 1)[-1]), claim.at)
            raise self.report.unknown(at, claim.word, known, name)
        if "private" in entry.marks and entry.file != claim.file:
            raise Mistake(claim.at.place, "private", f"`{name}` is private to {entry.original.place.source.label}.")
        if claim.node is None or claim.declaration is None:
            entry.removed = True
            self.report.removed[name] = claim.at.place
        else:
            entry.node, entry.doc = claim.node, claim.declaration.doc or entry.doc
            entry.marks = claim.declaration.marks | (entry.marks & {"private"})

    def _take_abilities(self) -> None:
        """Abilities are read last, from the cards and kinds that are still in force."""
        bearers = [(entry.node.kids[0], entry.node.kids[-1]) for entry in self.linked.each("card", "kind")]
        bearers += [(node.kids[0].kids[0], node.kids[0].kids[-1]) for node in self.linked.others["extend_kind"]]
        bearers += [(node.kids[1], node.kids[2]) for node in self.linked.others["change"]]
        for bearer, body in bearers:
            for trait in body.kids if body and body.kind in ("traits", "card_body") else ():
                if trait.kind in ("trigger", "modifier") and bearer.text not in self.report.removed:
                    with self.report:
                        self._declare(Declaration(trait, frozenset(), ""), bearer)
        for key in [key for key in self.linked.claims if key[0] == "hook"]:
            claim = self.linked.claims.pop(key)
            with self.report:
                if key not in self.linked.entries:
                    known = (entry.name for entry in self.linked.each("trigger", "modifier"))
                    raise self.report.unknown(claim.at, claim.word, known, key[1])
                self._settle(key, claim)


def _shape(node: Node | None) -> list[object]:
    """What a node says, however it was typed."""
    parts = node.walk() if node else ()
    return [(one.kind, one.text, [kid if not isinstance(kid, Node) else 0 for kid in one.kids]) for one in parts]
