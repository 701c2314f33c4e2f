"""`look`: how the rules ask for things to be shown. Nothing in play reads a look."""

from collections.abc import Collection, Iterator
from typing import Any

from referee.compiler.check import options
from referee.compiler.check.symbols import Symbols
from referee.compiler.link.linked import owned_name
from referee.runtime.layout import Design
from referee.runtime.types import Type
from referee.syntax import tree
from referee.syntax.source import Mistake
from referee.text import suggestion
from referee.wording import words

COLOURS = ("red", "orange", "yellow", "green", "blue", "purple", "brown", "grey", "white", "black")
_LAYOUTS = ("row", "pile", "piles", "middle")
_SWITCHES = {"hidden": True, "shown": False}
# The traits that take a text, and its most characters.
_TEXTS = {"title": 80, "symbol": 4, "corner": 4}
_FACE = ("symbol", "colour", "corner")
# What can have a look, and its traits.
TRAITS = {
    "card": _FACE,
    "kind": _FACE,
    "member": ("title", *_FACE),
    "attribute": ("title", "symbol", "corner", *_SWITCHES),
    "var": ("title", "symbol", *_SWITCHES),
    "zone": (*_LAYOUTS, *_SWITCHES),
    "move": ("title",),
    "win": ("title",),
}
_OWNERS = {"table": "", "seat": "Seat.", "card": "Card."}

Look = dict[str, Any]


def check_looks(symbols: Symbols) -> None:
    """Files are taken in the order in which they apply, so a house rule has the last word on each trait."""
    linked = symbols.linked
    if not (nodes := linked.all(tree.Look)):
        return
    changing = {
        file.source.name
        for file in linked.files
        if any("replace" in one.marks or isinstance(one.node, tree.Removal) for one in file.declarations)
    }
    known = _known(symbols)
    for node in nodes:
        # What a look is about may have been taken away by another file, which need not know of the look.
        lenient = bool(changing - {node.place.source.name})
        with symbols.report:
            _check(symbols, node, known, lenient)


def look_of(symbols: Symbols, what: str, name: str, owner: str = "table") -> Look:
    """A card's variable starts from the look of the attribute whose place it takes."""
    under = symbols.looks.get(("attribute", name), {}) if (what, owner) == ("var", "card") else {}
    look = under | symbols.looks.get((what, _OWNERS[owner] + name), {})
    return {trait: value for trait, value in look.items() if value and trait != "corners"}


def face_of(symbols: Symbols, design: Design) -> Look:
    """What a card takes from its kinds, then from its attributes' values, and last from its own look."""
    kind, looks, face = symbols.kinds[design.kind], symbols.looks, Look()
    for name in reversed(kind.lineage):
        face |= looks.get(("kind", name), {})
    for name, of in kind.attributes.items():
        if (value := design.attributes.get(name)) is None:
            continue
        member = of.plain.members[value] if of.plain.form == "enum" else None
        face |= looks.get(("member", member), {}) if member else {}
        if (corners := looks.get(("attribute", name), {}).get("corners")) is not None:
            face["corner"] = corners.get(value, words(member) if member else str(value))
    face |= looks.get(("card", design.name), {})
    return {trait: face[trait] for trait in _FACE if face.get(trait)}


def _known(symbols: Symbols) -> dict[str, Collection[str]]:
    layout = symbols.layout
    shown = [one for one in layout.variables if not one.private]
    return {
        "card": symbols.designs,
        "kind": symbols.kinds,
        "member": symbols.members,
        "attribute": {name for kind in symbols.kinds.values() for name in kind.attributes},
        "var": {_OWNERS[one.owner] + one.name for group in (shown, layout.displays) for one in group},
        "zone": {_OWNERS[one.owner] + one.name for one in layout.families},
        "move": layout.move_named,
        "win": set(symbols.linked.names("win")),
    }


def _check(symbols: Symbols, node: tree.Look, known: dict[str, Collection[str]], lenient: bool) -> None:
    what = _word(node.what)
    if what not in TRAITS:
        raise Mistake(node.what.place, "syntax", f"After `look` comes one of {', '.join(TRAITS)}.")
    look = dict(_trait(what, trait) for trait in node.traits)
    for target in node.targets:
        name = owned_name(target)
        if name in known[what]:
            symbols.looks.setdefault((what, name), {}).update(look)
            if "corners" in look:
                symbols.looks[what, name]["corners"] = dict(_corners(symbols, target, look["corners"], lenient))
        elif not lenient:
            noun = "variable or display in views called" if what == "var" else what
            raise symbols.report.unknown(target.name, noun, known[what], name)


def _trait(what: str, trait: tree.LookTrait) -> tuple[str, Any]:
    word, value = _word(trait.name), trait.value
    if word not in TRAITS[what]:
        problem = f"`look {what}` takes {', '.join(TRAITS[what])}.{suggestion(word, TRAITS[what])}"
        raise Mistake(trait.name.place, "unknown_name", problem)
    if (what, word) == ("attribute", "corner"):
        if not isinstance(value, tree.TableOf | None):
            raise Mistake(trait.place, "type", 'Write `corner`, or with the exceptions, `corner {11: "J"}`.')
        return "corners", value.pairs if value else ()
    if word in _TEXTS:
        return word, _text(word, value or trait)
    if word == "colour":
        if not isinstance(value, tree.Name) or _word(value) not in COLOURS:
            raise Mistake((value or trait).place, "type", f"A colour is one of {', '.join(COLOURS)}.")
        return word, _word(value)
    if value is not None:
        raise Mistake(value.place, "syntax", f"`{word}` takes no value. Put a comma after it.")
    return ("hidden", _SWITCHES[word]) if word in _SWITCHES else ("layout", word)


def _corners(
    symbols: Symbols, target: tree.Owned, pairs: tuple[tree.Pair, ...], lenient: bool
) -> Iterator[tuple[object, str]]:
    name = target.name.text
    of: Type = next(kind.attributes[name] for kind in symbols.kinds.values() if name in kind.attributes).plain
    if of.form not in ("int", "enum") and not lenient:
        raise Mistake(target.place, "type", "Only a number or a member of an enum can stand in a corner.")
    for pair in pairs:
        text = _text("corner", pair.value)
        try:
            yield options.literal(symbols, pair.key, of), text
        except Mistake:
            if not lenient:
                raise


def _text(trait: str, node: tree.Node) -> str:
    text = node.plain if isinstance(node, tree.Text) else None
    if text is None or len(text) > _TEXTS[trait]:
        raise Mistake(
            node.place, "type", f"A {trait} is a plain text in quotes, of at most {_TEXTS[trait]} characters."
        )
    return text


def _word(name: tree.Name) -> str:
    """The linker renames a private name throughout its file, and so also a word here that is spelled the same."""
    return name.text.partition("@")[0]
