"""Tests of what a card is, and of where it lies."""

from referee.compiler import ir
from referee.compiler.check.options import wanted
from referee.compiler.check.symbols import Narrowing, Symbols, meaning
from referee.compiler.ir import operations as ops
from referee.compiler.link.linked import declares
from referee.runtime.layout import Design
from referee.runtime.types import INT, list_of, optional
from referee.syntax import tree
from referee.syntax.source import Mistake


def kind_test(symbols: Symbols, subject: ir.Expr, kinds: tree.Kinds) -> ir.Expr:
    """Whether a card, or a card's name, is of one of these kinds or is one of these cards."""
    of, maybe_none = subject.type.plain, subject.type.form == "optional"
    if of.form not in ("card", "name"):
        raise Mistake(kinds.place, "type", f"Only a card can be a `{kinds.excerpt()}`, and this is {wanted(of)}.")
    whole, designs = _kinds_and_cards(symbols, kinds)
    held = subject.local if isinstance(subject, ir.Use) else ir.Local("card", subject.type)
    card = ir.apply(ops.UNWRAP, ir.use(held), of=of) if maybe_none else ir.use(held)
    tests: list[ir.Expr] = []
    if whole:
        tests.append(ir.TRUE if of.kinds <= whole else ir.Lookup(symbols.kind_table(whole), card))
    if designs:
        name, firsts = ir.Lookup(symbols.name_table(), card, INT), tuple(design.first for design in designs)
        among = (ops.IN, ir.Const(firsts, list_of(INT))) if designs[1:] else (ops.EQUAL, ir.number(firsts[0]))
        tests.append(ir.apply(among[0], name, among[1]))
    test: ir.Expr = ir.Logic("or", tuple(tests))
    if maybe_none:
        test = ir.every(ir.negated(ir.apply(ops.IS_NONE, ir.use(held))), test)
    if not isinstance(subject, ir.Use):
        return ir.With((ir.Let(held, subject),), test)
    possible = (whole | {design.kind for design in designs}) & of.kinds
    no, yes = (symbols.card_type(left, of.form) for left in (of.kinds - whole, possible))
    told = Narrowing(held, optional(no), optional(yes)) if maybe_none else Narrowing(held, no, yes)
    symbols.narrowings[test] = None if held.mutable else told
    return test


def _kinds_and_cards(symbols: Symbols, kinds: tree.Kinds) -> tuple[frozenset[str], list[Design]]:
    whole: frozenset[str] = frozenset()
    designs = []
    for word in kinds.options:
        if word.text in symbols.kinds:
            whole |= symbols.kinds_of(word)
        elif declares(entry := symbols.find("value", word.text, word), tree.Card):
            symbols.note_use(word, entry)
            designs.append(meaning(symbols.designs, entry.name))
        else:
            raise symbols.report.unknown(word, "kind or card called", [*symbols.kinds, *symbols.designs])
    return whole, designs


def membership(symbols: Symbols, card: ir.Expr, among: ir.Expr) -> ir.Expr | None:
    """`card in zone` looks at where the card is, rather than through the zone. None if that cannot be done."""
    if among.type.form == "zone":
        return ir.apply(ops.LIES_IN, card, among)
    if family := symbols.whole_families.get(among):
        return ir.Lookup(symbols.zone_table([family]), ir.apply(ops.WHERE, card))
    return None
