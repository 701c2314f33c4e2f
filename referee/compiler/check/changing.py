"""What a game needs if its cards are created, transformed, owned or turned: see runtime/changes.py."""

from referee import limits
from referee.compiler import ir
from referee.compiler.check.symbols import Symbols
from referee.compiler.ir import operations as ops
from referee.runtime.layout import NEW, NOWHERE, Design, Family, Variable
from referee.runtime.types import BOOL, SEAT, list_of, optional

_OUTSIDE = {
    NOWHERE: ("nowhere", "Cards that are out of the game."),
    NEW: ("nowhere", "Created cards that have not been put anywhere yet."),
}


def declare_spare_cards(symbols: Symbols) -> None:
    """After the cards are declared, and before the zones."""
    layout, needs = symbols.layout, symbols.resolution.needs
    if "spare cards" in needs:
        first = sum(design.slots for design in layout.designs)
        layout.spare = Design("", "a card", "", limits.CREATED_CARDS, first, {}, NOWHERE)
    if "changing cards" in needs or not all(design.copies for design in layout.designs):
        layout.prints = symbols.module.own_variable(
            "prints", symbols.card_type(symbols.card.kinds, "name"), owner="card"
        )


def declare_outside(symbols: Symbols) -> None:
    """After the other zones."""
    families = symbols.layout.families
    for name, (title, doc) in _OUTSIDE.items() if symbols.layout.prints else ():
        base, none = sum(family.size for family in families), frozenset[str]()
        families.append(Family(name, "table", "hidden", False, base, 1, symbols.card, none, none, False, doc, title))


def nowhere(symbols: Symbols) -> ir.Const:
    return ir.Const(next(family.base for family in symbols.layout.families if family.name == NOWHERE), symbols.zone)


def in_the_game(symbols: Symbols, wanted: tuple[bool, ...], kinds: frozenset[str]) -> ir.Expr:
    """Every card that bears a print which is marked true, and that has not left the game."""
    card, of = ir.Local("card", symbols.card_type(kinds)), list_of(symbols.card_type(kinds))
    there = ir.negated(ir.apply(ops.LIES_IN, ir.use(card), nowhere(symbols)))
    test = ir.every(symbols.printed(wanted, ir.use(card)), there)
    loop = ir.For(card, ir.Const(tuple(range(len(wanted))), of), (ir.when(test, ir.Yield(ir.use(card))),))
    return ir.Fold("list", (loop,), of, symbols.top)


def owners(symbols: Symbols) -> Variable:
    symbols.layout.owners = variable = symbols.module.own_variable("owners", optional(SEAT), owner="card")
    return variable


def faces(symbols: Symbols) -> Variable:
    symbols.layout.faces = variable = symbols.module.own_variable("faces", BOOL, owner="card")
    return variable


def keep_true_prints(symbols: Symbols) -> None:
    of = optional(symbols.card_type(symbols.card.kinds, "name"))
    symbols.layout.true_prints = symbols.module.own_variable("true prints", of, owner="card")
