"""Cards as they are printed: what their kinds give them, what they say themselves, and what house rules change."""

import re
from collections.abc import Iterable

from referee import limits
from referee.compiler.check import changing
from referee.compiler.check.kinds import CARD_TRAITS
from referee.compiler.check.options import literal, whole_number
from referee.compiler.check.symbols import Kind, Symbols
from referee.compiler.check.zones import declare_zones
from referee.compiler.link.linked import Entry, declares
from referee.runtime.layout import NOWHERE, Design
from referee.runtime.types import TEXT
from referee.syntax import tree
from referee.syntax.source import Mistake

# The value that a card is given for each attribute, and for each of CARD_TRAITS.
_Values = dict[str, tree.Expression]


def declare_cards_and_zones(symbols: Symbols) -> dict[Design, tree.Text]:
    """Returns the text of each card that has one. Zones come in between: cards have zones, and start in zones."""
    _check_changes(symbols)
    defaults = {name: _defaults(symbols, kind) for name, kind in symbols.kinds.items()}
    written: list[tuple[tree.Card, Design, _Values]] = []
    for entry in symbols.linked.each(tree.Card):
        with symbols.report:
            values = _values_of(symbols, entry.node, defaults)
            written.append((entry.node, _declare(symbols, entry, values), values))
    changing.declare_spare_cards(symbols)
    declare_zones(symbols)
    changing.declare_outside(symbols)
    start = next((entry.node.zone for entry in symbols.linked.each(tree.Start)), None)
    for node, design, values in written:
        _give_attributes(symbols, node, design, values)
        with symbols.report:
            _give_start(symbols, node, design, values.get("start", start))
    texts = ((design, values.get("text")) for _, design, values in written)
    return {design: text for design, text in texts if isinstance(text, tree.Text)}


def _values_of(symbols: Symbols, node: tree.Card, defaults: dict[str, _Values]) -> _Values:
    symbols.kinds_of(node.kind)
    kind, changes = symbols.kinds[node.kind.text], symbols.linked.changes
    _check_names(symbols, node.traits, kind)
    values = defaults[kind.name] | _own_values(node)
    values.update(_given(changes.get(("card", node.name.text), ())))
    # A card that is in no deck stays so.
    none = {"copies": copies} if isinstance(copies := values.get("copies"), tree.Number) and not copies.value else {}
    for above in reversed(kind.lineage):
        values.update(_given(changes.get(("every", above), ())))
    return values | none


def _declare(symbols: Symbols, entry: Entry[tree.Card], values: _Values) -> Design:
    node, designs = entry.node, symbols.layout.designs
    copies = whole_number(symbols, values["copies"]) if "copies" in values else 1
    if not 0 <= copies <= limits.COPIES:
        message = f"A card has from 0 to {limits.COPIES:,} copies."
        raise Mistake(values["copies"].place, "out_of_range", message)
    title = node.title.text if node.title else entry.name
    title = str(literal(symbols, values["title"], TEXT)) if "title" in values else title
    first = designs[-1].first + designs[-1].slots if designs else 0
    if first + copies > limits.CARDS:
        symbols.report.fatal(node.place, "too_large", f"A game may have at most {limits.CARDS:,} cards.")
    symbols.designs[entry.name] = design = Design(entry.name, title, node.kind.text, copies, first, {}, "", entry.doc)
    designs.append(design)
    return design


def _given(traits: Iterable[tree.Trait]) -> list[tuple[str, tree.Expression]]:
    """The value that each of these traits gives to a name."""
    found: list[tuple[str, tree.Expression]] = []
    for trait in traits:
        if isinstance(trait, tree.Attribute):
            found.append((trait.name.text, trait.value))
        elif isinstance(trait, tree.Start):
            found.append(("start", trait.zone))
        elif isinstance(trait, tree.Field) and trait.default:
            found.append((trait.name.text, trait.default))
    return found


def _own_values(node: tree.Card) -> _Values:
    values: _Values = {}
    if copies := node.copies:
        if not re.fullmatch(r"[xX]\d{1,15}", copies.text):
            hint = "Write the number of copies as in `x3`, and put a comma before each attribute."
            raise Mistake(copies.place, "syntax", f"`{copies.text}` is not a number of copies. {hint}")
        values["copies"] = tree.Number(copies.place, int(copies.text[1:]))
    if field := next((trait for trait in node.traits if isinstance(trait, tree.Field)), None):
        raise Mistake(field.place, "misplaced", "A new attribute belongs in a `kind`, not in a card.")
    for name, value in _given(node.traits):
        if name in values:
            raise Mistake(value.place, "duplicate", f"This card's `{name}` is given twice.")
        values[name] = value
    return values


def _check_names(symbols: Symbols, traits: Iterable[tree.Trait], kind: Kind) -> None:
    known = [*kind.attributes, *CARD_TRAITS]
    for trait in traits:
        if isinstance(trait, tree.Attribute) and trait.name.text not in known:
            with symbols.report:
                raise symbols.report.unknown(trait.name, f"attribute of {kind.name} called", known)


def _defaults(symbols: Symbols, kind: Kind) -> _Values:
    _check_names(symbols, kind.traits, kind)
    return {name: value for above in reversed(kind.lineage) for name, value in _given(symbols.kinds[above].traits)}


def _check_changes(symbols: Symbols) -> None:
    for node in symbols.linked.all(tree.Change):
        with symbols.report:
            kind, card = node.name, symbols.resolution.uses.get(node.name)
            if node.what.text == "card":
                if not declares(card, tree.Card):
                    raise symbols.report.unknown(node.name, "card", symbols.linked.names("card"))
                kind = card.node.kind
            symbols.kinds_of(kind)
            _check_names(symbols, node.traits, symbols.kinds[kind.text])


def _give_attributes(symbols: Symbols, node: tree.Card, design: Design, values: _Values) -> None:
    declared, report = symbols.kinds[design.kind].attributes, symbols.report
    # A misspelt attribute, or one on a line that did not parse, is most likely the one that seems to be missing.
    misspelt = values.keys() - declared.keys() - set(CARD_TRAITS)
    for name, of in declared.items():
        with report:
            if name in values:
                design.attributes[name] = literal(symbols, values[name], of)
            elif of.form == "optional":
                design.attributes[name] = None
            elif not misspelt and name not in report.lost_names:
                raise Mistake(node.place, "missing", f"`{design.name}` needs a `{name}`, as every {design.kind} does.")
    if "text" in values and not isinstance(values["text"], tree.Text):
        report.error(values["text"].place, "type", "A card's text goes in quotes.")


def _give_start(symbols: Symbols, node: tree.Card, design: Design, start: tree.Expression | None) -> None:
    if not design.copies:
        design.start = NOWHERE
        return
    if start is None:
        if "start" not in symbols.report.lost_names:
            raise Mistake(symbols.top, "missing", "Say where the cards begin, as in `start in deck`.")
        return
    word = start if isinstance(start, tree.Name) else tree.Name(start.place, start.excerpt())
    family = symbols.families.get(word.text)
    if family is None or family.owner != "table":
        raise symbols.report.unknown(word, "zone of the table called", (n for n in symbols.families if "." not in n))
    if design.kind not in family.holds.kinds:
        raise Mistake(node.place, "type", f"`{design.name}` starts in `{family.name}`, which cannot hold it.")
    design.start = family.name
