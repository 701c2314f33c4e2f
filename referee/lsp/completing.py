"""What may be typed at a cursor."""

import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from msgspec import structs

from referee.compiler.check import looks
from referee.compiler.check.scope import Scope
from referee.compiler.check.symbols import BUILT_IN_TYPES, Symbols
from referee.compiler.check.zones import VISIBILITIES
from referee.compiler.link.files import SUFFIX, bundled_names, stem, with_bases
from referee.compiler.link.hiding import declared_names
from referee.compiler.link.linked import Entry, Symbol, declares
from referee.compiler.link.overlays import NAMESPACES, word_of
from referee.compiler.names.resolution import CHOICE, LOCAL, MEMBER, REQUIREMENT
from referee.errors import RefereeError
from referee.lsp import built_ins
from referee.lsp.describing import Description, described
from referee.lsp.finishing import MARKER, finished
from referee.lsp.meanings import Meanings, refusals, written
from referee.lsp.workspace import Workspace
from referee.runtime.types import INT, SEAT, Type
from referee.syntax import tree
from referee.syntax.source import Place, Source

KEYWORD, FILE = "keyword", "file"
_PATH = re.compile(r"""(?:extends|prefer)\s+(?:[^#＃]*[,，、]\s*)?["'“「]?(?P<typed>[\w/]*)""")
_TYPES = ("kind", "enum", "record")
# The declarations that a name can mean, by the form and the field in which it stands.
_MEANT: dict[tuple[type[tree.Node], str], tuple[str, ...]] = {
    **{(form, "target"): ("rule", "move") for form in (tree.Trigger, tree.LastingTrigger, tree.Until)},
    **{(form, "target"): ("def",) for form in (tree.Modifier, tree.LastingModifier)},
    **{(form, "zones"): ("zone",) for form in (tree.Trigger, tree.Modifier, tree.Move)},
    **{(form, "zone"): ("zone",) for form in (tree.Start, tree.Variable, tree.OwnVariable, tree.Display)},
    **{(form, "until"): ("rule", "move") for form in (tree.Variable, tree.OwnVariable)},
    **{(form, "option"): ("option",) for form in (tree.Setting, tree.With)},
    **{(form, "moves"): ("move",) for form in (tree.Decision, tree.ExtendDecision)},
    **{(form, "decision"): ("decision",) for form in (tree.Ask, tree.ExpectAsk)},
    **{(tree.Order, field): ("trigger", "modifier") for field in ("first", "second")},
    (tree.Ask, "until"): ("move",),
    (tree.Begin, "rule"): ("rule",),
    (tree.Card, "kind"): ("kind",),
    (tree.Decision, "default"): ("move",),
    (tree.ExtendDecision, "name"): ("decision",),
    (tree.ExtendEnum, "name"): ("enum",),
    (tree.ExtendWin, "wins"): ("win",),
    (tree.FamilyLoop, "source"): ("enum",),
    (tree.Finish, "reason"): ("win",),
    (tree.Kind, "parents"): ("kind",),
    (tree.Move, "decisions"): ("decision",),
    (tree.NewRequire, "owner"): ("move", "check"),
    (tree.Play, "move"): ("move",),
    (tree.RequireCheck, "name"): ("check",),
}
# The words that the grammar takes as names, and the checker as keywords.
_FIXED: dict[tuple[type[tree.Node], str], Iterable[str]] = {
    (tree.Change, "what"): ("card", "every"),
    (tree.Fix, "what"): ("dice", "draws", "random"),
    (tree.Look, "what"): looks.TRAITS,
    (tree.Removal, "what"): (*NAMESPACES, "require"),
    (tree.Zone, "visibility"): VISIBILITIES,
}


class Completion(NamedTuple):
    """`word` says what it is, as for a symbol."""

    text: str
    word: str
    description: Description = Description("")


def completions(workspace: Workspace, path: str, line: int, column: int) -> tuple[Place, list[Completion]]:
    """The part of a word that is typed before the cursor, and what could stand there, the likeliest first."""
    source = workspace.source(path)
    source = source if line <= len(source.lines) else Source(source.name, source.text + "\n", source.path)
    text = source.lines[line - 1]
    before = text[: column - 1]
    if naming_file := _PATH.fullmatch(before):
        return source.place(line, naming_file.start("typed") + 1, column), list(_files(source))
    start, end = len(before) - _word_length(before[::-1]), len(before) + _word_length(text[column - 1 :])
    found: list[Completion] = []
    if not before[start:][:1].isdigit():
        keywords, marked = finished(source, line, start, end)
        with suppress(RefereeError):
            found += _Cursor(with_bases([marked], workspace.source)).names() if marked else ()
        found += _keywords(keywords)
    unique: dict[str, Completion] = {}
    for one in found:
        if MARKER not in one.text and one.text != "_":
            unique.setdefault(one.text, one)
    return source.place(line, start + 1, column), list(unique.values())


def _word_length(text: str) -> int:
    return len(re.split(r"\W", text, maxsplit=1)[0])


def _keywords(texts: Iterable[str]) -> Iterator[Completion]:
    return (Completion(text, KEYWORD) for text in texts)


def _built_in(word: str, table: Mapping[str, tuple[str, str]]) -> Iterator[Completion]:
    return (Completion(name, word, Description(*told)) for name, told in table.items())


def _files(source: Source) -> Iterator[Completion]:
    beside = sorted(stem(path.name) for path in Path(source.path).parent.glob(f"*{SUFFIX}"))
    names = (name for name in beside if name != source.name and name.isidentifier())
    return (Completion(name, FILE) for name in dict.fromkeys([*names, *bundled_names()]))


def _hollow(file: tree.File, kept: tree.Declaration | None) -> tree.File:
    """Without the parts that `kept` cannot see into, a game is checked in half the time."""
    guards = kept and isinstance(kept.node, tree.ExtendGuard | tree.NewRequire | tree.Removal | tree.Scenario)

    def emptied(node: tree.Node) -> Any:
        match node:
            case tree.Rule() | tree.Trigger() | tree.Scenario():
                return structs.replace(node, body=())
            case tree.Move() | tree.Check() if not guards:
                return structs.replace(node, body=())
            case tree.Win():
                return structs.replace(node, test=tree.Name(node.place, "false"))
            case tree.Card() | tree.Kind() | tree.Ability():
                return structs.replace(node, traits=tuple(map(emptied, node.traits)))
        return node

    declarations = [one if one is kept else replace(one, node=emptied(one.node)) for one in file.declarations]
    return replace(file, declarations=declarations)


def _way_to_marker(node: tree.Node) -> list[tree.Node]:
    """From a node down to the marker in it. Empty if it has none."""
    if isinstance(node, tree.Name):
        return [node] if MARKER in node.text else []
    return next(([node, *way] for child in node.children() if (way := _way_to_marker(child))), [])


class _Cursor:
    """A game whose first file has the marker."""

    def __init__(self, files: list[tree.File]) -> None:
        self._files = files
        kept = next((one for one in files[0].declarations if _way_to_marker(one.node)), None)
        self._meanings = Meanings([_hollow(file, kept) for file in files])
        self._replaces = kept is not None and "replace" in kept.marks
        # The linker copies a declaration in which it renames something.
        linked = self._meanings.symbols.linked.files if self._meanings.symbols else []
        own = (one.node for file in linked if file.source is files[0].source for one in file.declarations)
        self._way = next(filter(None, map(_way_to_marker, own)), _way_to_marker(kept.node) if kept else [])

    @property
    def _symbols(self) -> Symbols:
        assert self._meanings.symbols
        return self._meanings.symbols

    def names(self) -> Iterator[Completion]:
        if not self._way or not self._meanings.symbols:
            return
        *_, above, parent, marker = self._way[0], *self._way
        values = zip(parent.__struct_fields__[1:], parent.fields(), strict=True)
        field = next(name for name, value in values if marker in (value if isinstance(value, tuple) else (value,)))
        role = type(parent), field
        yield from _keywords(_FIXED.get(role, ()))
        yield from self._declared(*_MEANT.get(role, ()))
        match parent, field:
            case tree.Member(owner=owner), "name":
                yield from self._properties(self._meanings.type_of(owner, self._scope()))
            case tree.Hint(), "attribute":
                yield from self._attributes(self._symbols.card.kinds, all_of=False)
            case tree.Attribute(), "name":
                yield from self._traits(above)
            case ((tree.Attribute() | tree.Setting() | tree.With()), "value"):
                yield from self._literals(parent)
            case tree.ListOf(), _ if isinstance(above, tree.Attribute):
                yield from self._literals(above)
            case tree.Change(what=what), "name":
                yield from self._declared("card" if what.text == "card" else "kind")
            case tree.ExtendGuard(what=what), "name":
                yield from self._declared(what)
            case tree.Kind(), "name" if isinstance(above, tree.ExtendKind):
                yield from self._declared("kind")
            case tree.NewRequire(owner=move), "name":
                yield from self._requirements(move.text)
            case tree.Play(move=move), "because":
                yield from self._named(REQUIREMENT, refusals(self._symbols.linked, move.text))
            case tree.Finish(), "reason":
                yield from self._named("win", (node.reason for node in self._nodes() if isinstance(node, tree.Finish)))
            case (tree.Play(), "move") | (tree.ExpectAsk(), "decision"):
                yield from self._choices()
            case ((tree.Trigger() | tree.LastingTrigger() | tree.Until()), "target"):
                yield from _keywords(("put", "drop_out"))
            case tree.Parameter(), "name" if isinstance(above, tree.Hook):
                yield from self._watched_parameter(above.target, above.params.index(parent))
                yield from _keywords(["this"] if above is not self._way[0] else [])
            case tree.Added(), _:
                yield from (Completion(name, "") for name in declared_names(self._files[0]))
            case tree.LookTrait(), "name" if isinstance(above, tree.Look):
                yield from _keywords(looks.TRAITS.get(above.what.text, ()))
            case tree.LookTrait(name=trait), "value":
                yield from _keywords(looks.COLOURS if trait.text == "colour" else ())
            case tree.Owned() as owned, _:
                yield from self._owned(owned, above, field)
            case ((tree.Kinds() | tree.OfType()), _):
                yield from self._kinds(above)
            case (tree.Run(), _) | (tree.Call(), "name") if tree.Run in (type(parent), type(above)):
                yield from self._declared("rule")
                yield from self._locals()
                yield from self._declared("var", owner="")
                yield from _built_in("var", {"active": built_ins.VALUES["active"]})
            case _, "name" if self._replaces and parent is self._way[0] and isinstance(parent, tree.Named):
                yield from self._declared(word_of(parent))
            case _ if role not in _MEANT and (isinstance(parent, tree.Call) or _holds_expressions(parent, field)):
                yield from self._values()

    def _offered(self, symbols: Iterable[Symbol]) -> Iterator[Completion]:
        return (Completion(written(one.name), one.word, described(self._symbols, one)) for one in symbols)

    def _named(self, word: str, names: Iterable[tree.Name]) -> Iterator[Completion]:
        return self._offered(Symbol(word, name.text, name.place) for name in names)

    def _choices(self) -> Iterator[Completion]:
        return self._named(CHOICE, (node.name for node in self._nodes() if isinstance(node, tree.Choose)))

    def _nodes(self) -> Iterator[tree.Node]:
        return (node for file in self._files for node in file.walk())

    def _entries(self, *words: str) -> Iterator[Entry[tree.Node]]:
        """Those that this file can name."""
        here = self._files[0].source.name
        for entry in self._symbols.linked.entries.values():
            mine = entry.file == here or not ("private" in entry.marks or "@" in entry.name)
            if entry.word in words and mine and ":" not in entry.name and (not entry.removed or self._removes):
                yield entry

    @property
    def _removes(self) -> bool:
        return isinstance(self._way[0], tree.Removal)

    def _declared(self, *words: str, owner: str | None = None) -> Iterator[Completion]:
        """`owner` is `Seat`, `Card`, empty for the table, or None for any."""
        return self._offered(one for one in self._entries(*words) if owner in (None, one.name.rpartition(".")[0]))

    def _scope(self) -> Scope:
        """A mistake can stop the checker short of the marker, so each expression on the way gets a try of its own."""
        scope = Scope(self._symbols, in_scenario=True)
        for node in self._way:
            if isinstance(node, tree.Expression) and not self._meanings.scope_at(node):
                self._meanings.type_of(node, scope)
            scope = self._meanings.scope_at(node) or scope
        return scope

    def _locals(self) -> Iterator[Completion]:
        for name, use in reversed(self._scope().locals.items()):
            if name:
                yield Completion(written(name), LOCAL, Description(f"{written(name)}: {use.type}" if use else ""))

    def _watched_parameter(self, target: tree.Name, index: int) -> Iterator[Completion]:
        """The name that the watched declaration has for it."""
        watched = self._meanings.names.uses.get(target)
        for param in self._symbols.signatures.get(watched, [])[index : index + 1] if watched else ():
            yield Completion(param.name, LOCAL, Description(f"{param.name}: {param.type}"))

    def _members(self, of: Type | None = None) -> Iterator[Completion]:
        declared = self._meanings.names.declarations.values()
        return self._offered(one for one in declared if one.word == MEMBER and (not of or one.name in of.members))

    def _values(self) -> Iterator[Completion]:
        yield from self._locals()
        yield from self._declared("var", owner="")
        yield from self._declared("def", "zone", "option")
        yield from _built_in("var", built_ins.VALUES)
        yield from _built_in("def", built_ins.FUNCTIONS)
        if isinstance(self._way[0], tree.Scenario) or self._files[0].source.name.endswith(".test"):
            yield from _built_in("def", built_ins.SCENARIO_FUNCTIONS)
        yield from self._members()
        yield from self._declared("card", "ability", *_TYPES)

    def _kinds(self, above: tree.Node) -> Iterator[Completion]:
        if isinstance(above, tree.Test):
            subject = self._meanings.type_of(above.subject, self._scope())
            if subject and subject.plain.form == "enum":
                yield from self._members(subject.plain)
            else:
                yield from self._declared("kind", "card", "ability")
            yield from _keywords(["none"] if subject and subject.form == "optional" else [])
        else:
            yield from self._declared(*_TYPES)
            yield from (Completion(name, "kind") for name in (*BUILT_IN_TYPES, "Ability", "Effect"))
            filters = isinstance(above, tree.Clause | tree.For | tree.Offer | tree.Pattern) or (
                isinstance(above, tree.Parameter) and isinstance(self._way[-4], tree.Hook)
            )
            yield from self._declared("card", "ability") if filters else ()

    def _properties(self, of: Type | None) -> Iterator[Completion]:
        """Of something whose type is not known, all that a card or a seat could have."""
        symbols = self._symbols
        for owner in (of.plain,) if of else (symbols.card, SEAT):
            for entry in self._entries("var", "zone", "def"):
                if _applies(symbols, entry, owner, surely=of is not None):
                    yield from self._offered([entry])
            if owner.form in ("card", "name"):
                yield from self._attributes(owner.kinds, all_of=of is not None)
            yield from self._offered(self._meanings.fields(owner) if owner.form == "record" else ())
            yield from _built_in("attribute", built_ins.PROPERTIES.get(owner.form, {}))

    def _attributes(self, kinds: frozenset[str], *, all_of: bool) -> Iterator[Completion]:
        having = all if all_of else any
        return self._offered(
            symbol
            for name, symbol in self._meanings.names.attributes.items()
            if having(name in self._symbols.kinds[kind].attributes for kind in kinds)
        )

    def _traits(self, bearer: tree.Node) -> Iterator[Completion]:
        symbols, kind = self._symbols, "Card"
        match bearer:
            case tree.Card():
                kind = bearer.kind.text
            case tree.Change(what=tree.Name(text="card")):
                entry = symbols.linked.entries.get(("value", bearer.name.text))
                kind = entry.node.kind.text if declares(entry, tree.Card) else kind
            case tree.Kind() | tree.Change():
                kind = bearer.name.text
        yield from self._attributes(frozenset({kind if kind in symbols.kinds else "Card"}), all_of=True)
        yield from _keywords(("text", "title", "copies", *["abilities"] * bool(symbols.linked.names("ability"))))

    def _literals(self, node: tree.Attribute | tree.Setting | tree.With) -> Iterator[Completion]:
        symbols = self._symbols
        if isinstance(node, tree.Attribute):
            tables = ({"copies": INT}, *(kind.attributes for kind in symbols.kinds.values()))
            of = next((table[node.name.text] for table in tables if node.name.text in table), None)
        else:
            of = symbols.options[node.option.text].type if node.option.text in symbols.options else None
        if of is None:
            return
        of = (of.plain.item or of).plain
        if of.form == "int":
            yield from self._declared("option")
        elif of.form == "bool":
            yield from _keywords(("true", "false"))
        elif of.form == "name":
            yield from self._declared("card")
        elif of.form == "enum":
            yield from self._declared("ability") if of == symbols.ability else self._members(of)

    def _requirements(self, owner: str) -> Iterator[Completion]:
        linked = self._symbols.linked
        entry = linked.entries.get(("action", owner))
        lines = linked.guard_lines(entry) if declares(entry, tree.Move) or declares(entry, tree.Check) else ()
        return self._named(
            REQUIREMENT, (one.name for one in lines if isinstance(one, tree.Require | tree.RequireCheck))
        )

    def _owned(self, owned: tree.Owned, above: tree.Node, field: str) -> Iterator[Completion]:
        match above:
            case tree.Removal(what=tree.Name(text="require")):
                named = field == "name" and owned.owner
                yield from self._requirements(named.text) if named else self._declared("move", "check")
                return
            case tree.Removal(what=what):
                words = [what.text]
            case tree.Look(what=tree.Name(text="member")):
                yield from self._members()
                return
            case tree.Look(what=tree.Name(text="attribute")):
                yield from self._attributes(self._symbols.card.kinds, all_of=False)
                return
            case tree.Look(what=what):
                words = [what.text]
                if field == "name" and what.text == "var":
                    yield from self._named("def", (one.owned.name for one in self._symbols.linked.all(tree.Display)))
                elif what.text == "move":
                    yield from self._choices()
            case tree.Prefer():
                words = list(NAMESPACES)
            case tree.ExtendZone():
                words = ["zone"]
            case tree.Display():
                yield from self._declared("def") if field == "name" else ()
                words = []
            case _:
                words = [word_of(above)] if self._replaces and isinstance(above, tree.Named) else []
        if field == "name":
            owner = owned.owner and ("Seat" if owned.owner.text == "Seat" else "Card")
            yield from self._declared(*words, owner=owner or "")
        if (field == "owner" or not owned.owner) and (not words or {"var", "zone"} & set(words)):
            yield Completion("Seat", "kind")
            yield from self._declared("kind")


def _holds_expressions(node: tree.Node, field: str) -> bool:
    return any("Expression" in vars(form).get("__annotations__", {}).get(field, "") for form in type(node).__mro__)


def _applies(symbols: Symbols, entry: Entry[tree.Node], owner: Type, *, surely: bool) -> bool:
    """Whether a variable, a zone or a definition can follow a dot after a value of this type."""
    if entry.word == "def":
        params = symbols.signatures.get(entry, [])
        taken = params[0].type.plain if len(params) == 1 else None
        if taken is None or taken.form != owner.form or (not taken.kinds and taken != owner):
            return False
        kinds = taken.kinds
    elif not entry.name.startswith(f"{owner.form.title()}."):
        return False
    elif entry.word == "var":
        kinds = symbols.variables[entry].kinds if entry in symbols.variables else owner.kinds
    else:
        kinds = symbols.families[entry.name].hosts if entry.name in symbols.families else owner.kinds
    return owner.kinds <= kinds or not surely
