"""Tests of what a card is, and of where it lies."""

from referee.compiler import ir
from referee.compiler.check import abilities
from referee.compiler.check.options import wanted
from referee.compiler.check.symbols import Narrowing, Symbols, meaning
from referee.compiler.check.watched import Bearer
from referee.compiler.ir import operations as ops
from referee.compiler.link.linked import declares
from referee.runtime.layout import Design
from referee.runtime.types import INT, list_of, optional
from referee.syntax import tree
from referee.syntax.source import Mistake


def kind_test(symbols: Symbols, subject: ir.Expr, kinds: tree.Kinds) -> ir.Expr:
    """Whether a card, or a card's name, is of one of these kinds or cards, or has one of these abilities."""
    of, maybe_none = subject.type.plain, subject.type.form == "optional"
    if of.form not in ("card", "name"):
        raise Mistake(kinds.place, "type", f"Only a card can be a `{kinds.excerpt()}`, and this is {wanted(of)}.")
    whole, designs, borne = _meant(symbols, kinds)
    held = subject.local if isinstance(subject, ir.Use) else ir.Local("card", subject.type)
    card = ir.apply(ops.UNWRAP, ir.use(held), of=of) if maybe_none else ir.use(held)
    tests: list[ir.Expr] = []
    if whole:
        surely = of.kinds <= whole and not symbols.layout.prints
        tests.append(ir.TRUE if surely else symbols.printed(symbols.kind_table(whole), card))
    if designs:
        name, firsts = symbols.printed(symbols.name_table(), card, INT), tuple(design.first for design in designs)
        among = (ops.IN, ir.Const(firsts, list_of(INT))) if designs[1:] else (ops.EQUAL, ir.number(firsts[0]))
        tests.append(ir.apply(among[0], name, among[1]))
    tests += (_bears(symbols, card, bearer, None) for bearer in borne)
    test: ir.Expr = ir.Logic("or", tuple(tests))
    if maybe_none:
        test = ir.every(ir.negated(ir.apply(ops.IS_NONE, ir.use(held))), test)
    if not isinstance(subject, ir.Use):
        return ir.With((ir.Let(held, subject),), test)
    possible = whole.union((design.kind for design in designs), *(bearer.kinds for bearer in borne)) & of.kinds
    no, yes = (symbols.card_type(left, of.form) for left in (of.kinds - whole, possible))
    told = Narrowing(held, optional(no), optional(yes)) if maybe_none else Narrowing(held, no, yes)
    symbols.narrowings[test] = None if held.mutable else told
    return test


def bearer_test(symbols: Symbols, card: ir.Use, bearer: Bearer, has: ir.Expr | None = None) -> ir.Expr:
    """Whether a card has what stands under a card, a kind or an ability. `has` may give its abilities."""
    test = _bears(symbols, card, bearer, has)
    symbols.narrowings[test] = Narrowing(card.local, card.type, symbols.card_type(bearer.kinds & card.type.kinds))
    return test


def _bears(symbols: Symbols, card: ir.Expr, bearer: Bearer, has: ir.Expr | None) -> ir.Expr:
    if card.type.form == "name" or not abilities.can_change(symbols):
        return ir.Lookup(symbols.bearer_table([bearer]), card)
    among = ir.apply(ops.IN, ir.Const(bearer.number, symbols.ability), has or abilities.of_card(symbols, card))
    return ir.every(symbols.printed(symbols.kind_table(bearer.kinds), card), among)


def _meant(symbols: Symbols, kinds: tree.Kinds) -> tuple[frozenset[str], list[Design], list[Bearer]]:
    whole: frozenset[str] = frozenset()
    designs, borne = [], []
    for word in kinds.options:
        if word.text in symbols.kinds:
            whole |= symbols.kinds_of(word)
        elif declares(entry := symbols.find("value", word.text, word), tree.Card):
            symbols.note_use(word, entry)
            designs.append(meaning(symbols.designs, entry.name))
        elif declares(entry, tree.Ability):
            symbols.note_use(word, entry)
            borne.append(abilities.bearer_named(symbols, word))
        else:
            known = [*symbols.kinds, *symbols.designs, *symbols.linked.names("ability")]
            raise symbols.report.unknown(word, "kind or card called", known)
    return whole, designs, borne


def membership(symbols: Symbols, card: ir.Expr, among: ir.Expr) -> ir.Expr | None:
    """`card in zone` looks at where the card is, rather than through the zone. None if that cannot be done."""
    if among.type.form == "zone":
        return ir.apply(ops.LIES_IN, card, among)
    if family := symbols.whole_families.get(among):
        return ir.Lookup(symbols.zone_table([family]), ir.apply(ops.WHERE, card))
    return None
