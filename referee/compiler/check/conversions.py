"""Which types fit where, and the code that makes them fit."""

from collections.abc import Sequence

from referee import limits
from referee.compiler import ir
from referee.compiler.check.options import wanted
from referee.compiler.check.symbols import Symbols
from referee.compiler.ir import operations as ops
from referee.runtime.types import INT, SEAT, Type, list_of, optional
from referee.syntax import tree
from referee.syntax.source import Mistake

_OF_KINDS = ("card", "name", "zone")


def fits(have: Type, want: Type) -> bool:
    """Whether a value can be used as it is."""
    if have is want or have == want or have.form == "nothing":
        return True
    if want.form == "optional":
        return have.form == "none" or fits(have.plain, want.inner)
    if have.form != want.form:
        return False
    return have.kinds <= want.kinds if have.form in _OF_KINDS else have.form == "list" and fits(have.inner, want.inner)


def is_unsettled(of: Type) -> bool:
    """Whether it is the type of `none` or of an empty list, which do not tell what a variable will hold."""
    return of.form == "none" or of.inner.form == "nothing" or (of.depth > 1 and "nothing" in of.forms)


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


def unify(symbols: Symbols, values: list[ir.Expr], nodes: Sequence[tree.Node]) -> tuple[list[ir.Expr], Type]:
    """Make values that stand side by side have one type."""
    forms = {value.type.plain.form for value in values}
    if "list" in forms:
        pairs = zip(values, nodes, strict=True)
        values = [as_list(symbols, value, node) if value.type.form == "zone" else value for value, node in pairs]
    if "seat" in forms:
        values = [_seat_number(symbols, value, node) for value, node in zip(values, nodes, strict=True)]
    shared = values[0].type
    for value, node in zip(values, nodes, strict=True):
        wider = common(symbols, shared, value.type)
        if wider is None:
            raise mismatch(value, shared.plain, node)
        shared = wider
    return values, shared


def present(value: ir.Expr, node: tree.Node, suffix: str = "") -> ir.Expr:
    """A value that may be none, where one is needed. If it is none, the match is aborted at this line."""
    if value.type.form != "optional":
        return value
    return ir.apply(ops.NEED, value, ir.text(node.excerpt()[:80] + suffix), of=value.type.inner, place=node.place)


def items_present(items: ir.Expr, node: tree.Node) -> ir.Expr:
    """The same for each item of a list."""
    return _narrowed(items, list_of(items.type.inner.plain), node) if items.type.inner.form == "optional" else items


def _narrowed(value: ir.Expr, want: Type, node: tree.Node, suffix: str = "") -> ir.Expr:
    """The value with no none inside it where `want` has no room for one. If it has one, the match is aborted."""
    if fits(value.type, want):
        return value
    if want.form != "optional":
        value = present(value, node, suffix)
    if value.type.form != "list" or want.plain.form != "list" or fits(value.type, want):
        return value
    one = ir.Local("item", value.type.inner)
    item = _narrowed(ir.use(one), want.plain.inner, node, f"{suffix}[…]")
    return ir.Fold("list", (ir.For(one, value, (ir.Yield(item),)),), list_of(item.type), node.place)


def without_none(items: ir.Expr, node: tree.Node) -> ir.Expr:
    """The items of a list that are not none."""
    if items.type.inner.form != "optional":
        return items
    one = ir.use(ir.Local("item", items.type.inner))
    kept = ir.when(ir.negated(ir.apply(ops.IS_NONE, one)), ir.Yield(ir.apply(ops.UNWRAP, one, of=one.type.plain)))
    return ir.Fold("list", (ir.For(one.local, items, (kept,)),), list_of(one.type.plain), node.place)


def new_list(items: Sequence[ir.Expr], of: Type, node: tree.Node) -> ir.Expr:
    listed = ir.NewList(tuple(items), of)
    return bounded(listed, node) if of.depth > 1 else listed


def written_items(value: ir.Expr) -> Sequence[ir.Expr] | None:
    """The items of what `new_list` made."""
    listed = limited.args[0] if (limited := ir.applied(value, ops.ALL_SHORT)) else value
    return listed.items if isinstance(listed, ir.NewList) else None


def convert(symbols: Symbols, value: ir.Expr, want: Type, node: tree.Node) -> ir.Expr:
    if fits(value.type, want):
        return value
    if want.form != "optional":
        value = present(value, node)
    if want.plain.form == "seat":
        value = _seat_number(symbols, value, node)
    elif want.plain.form == "list" and value.type.form == "zone":
        value = as_list(symbols, value, node)
    elif want.plain.form == "list" and (items := written_items(value)):
        value = new_list([convert(symbols, item, want.plain.inner, node) for item in items], want.plain, node)
    elif fits((narrowed := _narrowed(value, want, node)).type, want):
        value = narrowed
    if not fits(value.type, want):
        raise mismatch(value, want, node)
    return value


def _seat_number(symbols: Symbols, value: ir.Expr, node: tree.Node) -> ir.Expr:
    if not isinstance(value, ir.Const) or value.type != INT:
        return value
    if not 0 <= value.number < symbols.layout.seats:
        raise Mistake(node.place, "out_of_range", f"The seats are 0 to {symbols.layout.seats - 1}.")
    return ir.Const(value.number, SEAT)


def mismatch(value: ir.Expr, want: Type, node: tree.Node) -> Mistake:
    have = value.type.plain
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


def as_list(symbols: Symbols, value: ir.Expr, node: tree.Node) -> ir.Expr:
    value = present(value, node)
    if value.type.form == "zone":
        return ir.apply(ops.CARDS, value, of=list_of(symbols.card_type(value.type.kinds)))
    if value.type.form != "list":
        message = f"`{node.excerpt()[:60]}` is {wanted(value.type)}, but a list or a zone is needed."
        raise Mistake(node.place, "type", message)
    return value


def one_or_many(symbols: Symbols, value: ir.Expr, item: Type, node: tree.Node) -> ir.Expr:
    """A list, where a single value will do as well."""
    if value.type.plain.form in ("list", "zone"):
        return convert(symbols, value, list_of(item), node)
    return ir.NewList((convert(symbols, value, item, node),), list_of(item))


def bounded(value: ir.Expr, node: tree.Node) -> ir.Expr:
    """Hold a number or a list that may have grown to its limit."""
    if value.type.form == "list":
        operation = ops.SHORT if value.type.depth == 1 else ops.ALL_SHORT
        return ir.apply(operation, value, ir.number(limits.LIST_LENGTH), of=value.type, place=node.place)
    if value.type != INT or isinstance(value, ir.Const) or ir.applied(value, ops.COUNT, ops.ROLL, ops.FITS):
        return value
    return ir.apply(ops.FITS, value, place=node.place)


def in_range(value: ir.Expr, node: tree.Node) -> ir.Expr:
    """Hold every number in a value to the limit, as the value is kept in a variable or leaves the engine.

    Sums are not checked as they are worked out, which would be slow.
    """
    if "int" not in value.type.forms or value.type.plain.form == "table" or isinstance(value, ir.Const | ir.Read):
        return value
    return bounded(value, node) if value.type == INT else ir.apply(ops.ALL_FIT, value, of=value.type, place=node.place)
