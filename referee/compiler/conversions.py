"""Which types fit where, and the operations that make them fit."""

from referee import limits
from referee.compiler import ir
from referee.compiler.ir import Local, Op
from referee.compiler.options import wanted
from referee.compiler.symbols import Symbols
from referee.runtime.types import BOOL, INT, SEAT, Type, list_of, optional
from referee.syntax.source import Mistake
from referee.syntax.tree import Node

_OF_KINDS = ("card", "name", "zone")


def fits(have: Type, want: Type) -> bool:
    """Whether a value can be used as it is."""
    if have == want or have.form == "nothing":
        return True
    if want.form == "optional":
        return have.form == "none" or fits(have.plain, want.inner)
    if have.form != want.form:
        return False
    return have.kinds <= want.kinds if have.form in _OF_KINDS else have.form == "list" and fits(have.inner, want.inner)


def common(symbols: Symbols, one: Type, other: Type) -> Type | None:
    """The narrowest type that both fit."""
    if fits(one, other) or fits(other, one):
        return other if fits(one, other) else one
    if "none" in (one.form, other.form):
        return optional(other if one.form == "none" else one)
    if "optional" in (one.form, other.form):
        inner = common(symbols, one.plain, other.plain)
        return inner and optional(inner)
    if one.form == other.form == "list":
        inner = common(symbols, one.inner, other.inner)
        return inner and list_of(inner)
    if one.form == other.form and one.form in _OF_KINDS:
        return symbols.card_type(one.kinds | other.kinds, one.form)
    return None


def unify(symbols: Symbols, ops: list[Op], nodes: list[Node]) -> tuple[list[Op], Type]:
    """Make values that stand side by side have one type."""
    forms = {op.type.plain.form for op in ops}
    if "list" in forms:
        ops = [
            as_list(symbols, op, node) if op.type.form == "zone" else op for op, node in zip(ops, nodes, strict=True)
        ]
    if "seat" in forms:
        ops = [_seat_number(symbols, op, node) for op, node in zip(ops, nodes, strict=True)]
    shared = ops[0].type
    for op, node in zip(ops, nodes, strict=True):
        wider = common(symbols, shared, op.type)
        if wider is None:
            raise mismatch(op, shared.plain, node)
        shared = wider
    return ops, shared


def present(op: Op, node: Node) -> Op:
    """A value that may be none, where one is needed. If it is none, the match is aborted at this line."""
    if op.type.form != "optional":
        return op
    return ir.make("need", op.type.inner, op, data=node.excerpt()[:80], place=node.place)


def convert(symbols: Symbols, op: Op, want: Type, node: Node) -> Op:
    if fits(op.type, want):
        return op
    if want.form != "optional":
        op = present(op, node)
    if want.plain.form == "seat":
        op = _seat_number(symbols, op, node)
    elif want.plain.form == "list" and op.type.form == "zone":
        op = as_list(symbols, op, node)
    elif want.plain.form == "list" and op.code == "tuple":
        op = ir.pack(*(convert(symbols, item, want.plain.inner, node) for item in op.args), of=want.plain)
    if not fits(op.type, want):
        raise mismatch(op, want, node)
    return op


def _seat_number(symbols: Symbols, op: Op, node: Node) -> Op:
    if op.code != "const" or op.type != INT:
        return op
    if not 0 <= op.data < symbols.layout.seats:
        raise Mistake(node.place, "out_of_range", f"The seats are 0 to {symbols.layout.seats - 1}.")
    return ir.const(op.data, SEAT)


def mismatch(op: Op, want: Type, node: Node) -> Mistake:
    have = op.type.plain
    hint = ""
    if have.form == want.plain.form == "card" and have.kinds & want.plain.kinds:
        hint = f" Test it first with `is {want.plain}`."
    elif {have.form, want.form} == {"card", "name"}:
        hint = " To test which card it is, write `is`. In a scenario, `copy(…)` gives a card of a name."
    elif (have.form, want.form) == ("enum", "bool"):
        hint = " To allow several values, write them as in `x is A | B`."
    elif (have.form, want.form) == ("text", "enum"):
        hint = " Write it without quotes."
    found = "none" if have.form == "none" else wanted(have)
    return Mistake(node.place, "type", f"`{node.excerpt()[:60]}` is {found}, but {wanted(want.plain)} is needed.{hint}")


def as_list(symbols: Symbols, op: Op, node: Node) -> Op:
    op = present(op, node)
    if op.type.form == "zone":
        return ir.make("cards", list_of(symbols.card_type(op.type.kinds)), op)
    if op.type.form != "list":
        raise Mistake(
            node.place, "type", f"`{node.excerpt()[:60]}` is {wanted(op.type)}, but a list or a zone is needed."
        )
    return op


def one_or_many(symbols: Symbols, op: Op, item: Type, node: Node) -> Op:
    """A list, where a single value will do as well."""
    if op.type.plain.form in ("list", "zone"):
        return convert(symbols, op, list_of(item), node)
    return ir.pack(convert(symbols, op, item, node), of=list_of(item))


def bounded(op: Op, node: Node) -> Op:
    """Hold a number or a list that may have grown to its limit."""
    if op.type.form == "list":
        return ir.make("short", op.type, op, data=limits.LIST_LENGTH, place=node.place)
    if op.type == INT and op.code not in ("const", "count", "roll", "fits"):
        return ir.make("fits", INT, op, place=node.place)
    return op


def in_range(op: Op, node: Node) -> Op:
    """Hold every number in a value to the limit, as the value is kept in a variable or leaves the engine.

    Sums are not checked as they are worked out, which would be slow.
    """
    single = op.type.plain.inner.plain if op.type.plain.form == "list" else op.type.plain
    if single != INT or op.code in ("const", "read"):
        return op
    return bounded(op, node) if op.type == INT else ir.make("in_range", op.type, op)


def kind_test(symbols: Symbols, subject: Op, kinds: Node) -> Op:
    """Whether a card, or a card's name, is of one of these kinds or is one of these cards."""
    of = subject.type.plain
    if of.form not in ("card", "name"):
        raise Mistake(kinds.place, "type", f"Only a card can be a `{kinds.excerpt()}`, and this is {wanted(of)}.")
    whole: frozenset[str] = frozenset()
    designs = []
    for word in kinds.kids or [kinds]:
        if word.text in symbols.kinds:
            whole |= symbols.kinds_of(word)
        elif (entry := symbols.entry("value", word.text, word)) and entry.word == "card":
            designs.append(symbols.meaning(entry))
        else:
            raise symbols.report.unknown(word, "kind or card called", [*symbols.kinds, *symbols.layout.design_named])
    possible = (whole | {design.kind for design in designs}) & of.kinds

    held = subject.data if subject.code == "local" else Local("card", subject.type)
    card = ir.use(held)
    tests = [ir.TRUE if of.kinds <= whole else ir.lookup(symbols.kind_table(whole), card)] if whole else []
    if designs:
        firsts = ir.const(tuple(design.first for design in designs), list_of(INT))
        name = ir.lookup(symbols.name_table(), card, INT)
        tests.append(
            ir.make("in", BOOL, name, firsts) if designs[1:] else ir.make("==", BOOL, name, ir.const(firsts.data[0]))
        )
    test = ir.make("or", BOOL, *tests) if tests else ir.FALSE
    if subject.type.form == "optional":
        test = ir.every(ir.negated(ir.make("is_none", BOOL, card)), test)
    if subject.code != "local":
        return ir.make("then", BOOL, ir.make("bind", BOOL, subject, data=held), test)
    no, yes = (symbols.card_type(left, of.form) for left in (of.kinds - whole, possible))
    if subject.type.form == "optional":
        no, yes = optional(no), optional(yes)
    return ir.make("is", BOOL, test, data=None if held.mutable else (held, no, yes))
