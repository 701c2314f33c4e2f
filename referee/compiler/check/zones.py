"""Zones, and who has a zone or a variable."""

from typing import NamedTuple

from referee import limits
from referee.compiler import ir
from referee.compiler.check.kinds import CARD_MEMBERS
from referee.compiler.check.symbols import Symbols, meaning
from referee.compiler.link.linked import Entry, declares
from referee.runtime.layout import Family
from referee.runtime.types import SEAT
from referee.syntax import tree
from referee.syntax.source import Mistake

VISIBILITIES = ("public", "private", "hidden", "shuffled")


class Owner(NamedTuple):
    """`word` is `table`, `seat` or `card`, and `kinds` are those of the cards. `this` is empty for the table."""

    word: str
    kinds: frozenset[str]
    this: list[ir.Local]


def owner_of(symbols: Symbols, owned: tree.Owned) -> Owner:
    if owned.owner is None:
        return Owner("table", frozenset(), [])
    if owned.owner.text == "Seat":
        return Owner("seat", frozenset(), [ir.Local("this", SEAT)])
    return _cards_of(symbols, owned.name, symbols.kinds_of(owned.owner))


def borne_by(symbols: Symbols, owned: tree.Owned, kinds: frozenset[str]) -> Owner:
    """The owner of a variable that stands under a card, a kind or an ability."""
    if owned.owner:
        raise Mistake(owned.place, "misplaced", f"Here it is each card's own, so write just `var {owned.name.text}`.")
    return _cards_of(symbols, owned.name, kinds)


def _cards_of(symbols: Symbols, name: tree.Name, kinds: frozenset[str]) -> Owner:
    if name.text in CARD_MEMBERS:
        raise Mistake(name.place, "duplicate", f"Every card has a `{name.text}` already.")
    return Owner("card", kinds, [ir.Local("this", symbols.card_type(kinds))])


def declare_zones(symbols: Symbols) -> None:
    base = 0
    # Cards' zones come last, so that the others have small numbers.
    for entry in sorted(symbols.linked.each(tree.Zone), key=lambda entry: entry.name.startswith("Card.")):
        with symbols.report:
            family = _family(symbols, entry, base)
            base += family.size
            if base > limits.CELLS:
                symbols.report.fatal(
                    entry.node.owned.place, "too_large", f"A game may have {limits.CELLS:,} zones in all."
                )
            symbols.layout.families.append(family)
            symbols.families[entry.name] = family


def _family(symbols: Symbols, entry: Entry[tree.Zone], base: int) -> Family:
    node, name = entry.node, entry.node.owned.name.text
    owner, visibility = owner_of(symbols, node.owned), node.visibility.text
    if visibility not in VISIBILITIES:
        raise symbols.report.unknown(node.visibility, "visibility", VISIBILITIES)
    words = {trait.word for trait in node.traits}
    if visibility == "private" and owner.word == "table" and "seen by" not in words:
        message = "A zone of the table has no owner to see it. Write `hidden`, or say whom it is `seen by`."
        raise Mistake(node.visibility.place, "type", message)
    face_down: frozenset[str] = frozenset()
    for trait in (trait for trait in node.traits if trait.word == "face down"):
        if visibility != "public":
            raise Mistake(trait.place, "type", "Cards lie face down only in a public zone.")
        face_down |= symbols.kinds_of(*trait.kinds.options) if trait.kinds else symbols.card.kinds
    if "known" in words and (owner.word, visibility) != ("seat", "shuffled"):
        raise Mistake(node.owned.place, "type", "Only a seat's shuffled zone can be `known`.")
    return Family(
        name=name,
        owner=owner.word,
        visibility=visibility,
        in_play="in play" in words,
        base=base,
        size=symbols.module.count_of(owner.word),
        holds=symbols.card_type(symbols.kinds_of(*node.holds.options)) if node.holds else symbols.card,
        hosts=owner.kinds,
        face_down=face_down,
        known="known" in words,
        doc=entry.doc,
        title=node.title.text if node.title else name.replace("_", " "),
    )


def family_named(symbols: Symbols, name: tree.Name) -> Family:
    """A zone by its bare name, whoever has it."""
    if declares(entry := symbols.entry(name), tree.Zone):
        return meaning(symbols.families, entry.name)
    raise symbols.report.unknown(name, "zone", (family.name for family in symbols.layout.families))
