"""Works out operations whose operands are known, by the operations' own definitions.

What depends only on one card, seat or zone becomes a single lookup.
"""

from collections.abc import Callable, Sequence

from msgspec.structs import replace

from referee import limits
from referee.compiler import ir
from referee.compiler.ir import operations as ops
from referee.compiler.passes.sizes import Sizes
from referee.runtime.budget import RuleFault
from referee.runtime.types import BOOL, INT, Type, Value, sort_key

_LONGEST_LOOKUP = 2000
_LONGEST_CONSTANT = 1000
_LONGEST_SCAN = 100
_BY_CONSTANT = {ops.DIVIDE: ops.QUOTIENT, ops.MODULO: ops.REMAINDER}
_PAIRS = ((ops.EQUAL, ops.UNEQUAL), (ops.LESS, ops.AT_LEAST), (ops.GREATER, ops.AT_MOST))
_OPPOSITES = dict(_PAIRS) | {other: one for one, other in _PAIRS}


def folded(node: ir.Apply, sizes: Sizes) -> ir.Expr:
    """Its operands are simplified already."""
    cheaper = _cheaper(node, sizes)
    if cheaper is not node:
        return folded(cheaper, sizes) if isinstance(cheaper, ir.Apply) and cheaper not in node.args else cheaper
    operation, args, evaluate = node.operation, node.args, node.operation.evaluate
    if evaluate is None:
        return node
    values = [arg.value for arg in args if isinstance(arg, ir.Const)]
    if len(values) == len(args):
        if node.type.form == "list" and _length(node, sizes) > _LONGEST_CONSTANT:
            return node
        try:
            return ir.Const(evaluate(*values), node.type)
        except RuleFault:
            return node
    # A zone keeps its form, which tells the later passes its family.
    if node.type.form in ("list", "zone") or (
        operation.scans and any(sizes.length(a) > _LONGEST_SCAN for a in args[1:])
    ):
        return node
    return tabulated(node.type, args, evaluate) or node


def _cheaper(node: ir.Apply, sizes: Sizes) -> ir.Expr:
    """The same without a check that cannot fail, or else the node itself."""
    operation, args = node.operation, node.args
    if operation is ops.NOT and isinstance(inner := args[0], ir.Apply):
        if inner.operation in _OPPOSITES:
            return ir.Apply(_OPPOSITES[inner.operation], inner.args, BOOL)
    elif operation is ops.EQUAL and args[0].type == BOOL and args[1] is ir.FALSE:
        return ir.negated(args[0])
    elif operation in _BY_CONSTANT and isinstance(args[1], ir.Const) and args[1].value:
        return ir.Apply(_BY_CONSTANT[operation], args, node.type)
    elif operation is ops.ROLL and isinstance(args[0], ir.Const) and 1 <= args[0].number <= limits.DIE_SIDES:
        return ir.Apply(ops.SURE_ROLL, args, node.type, node.place)
    elif (
        (operation is ops.FITS and _surely_fits(args[0]))
        or (operation is ops.ALL_FIT and _all_surely_fit(args[0]))
        or (operation is ops.SHORT and isinstance(args[1], ir.Const) and sizes.length(args[0]) <= args[1].number)
        or (operation in (ops.NEED, ops.UNWRAP) and _surely_present(args[0]))
    ):
        return args[0]
    return node


def _length(node: ir.Apply, sizes: Sizes) -> int:
    match node:
        case ir.Apply(ops.RANGE, [ir.Const() as low, ir.Const() as high]):
            return high.number - low.number
    return sizes.length(node)


def _surely_present(value: ir.Expr) -> bool:
    return value.type.form not in ("optional", "none")


def _surely_fits(number: ir.Expr) -> bool:
    """Variables and attributes were within the limit when they were set."""
    match number:
        case ir.Select():
            return _surely_fits(number.yes) and _surely_fits(number.no)
        case ir.Apply(ops.MIN | ops.MAX, args):
            return all(map(_surely_fits, args))
        case ir.Apply(ops.QUOTIENT | ops.NEGATE | ops.ABS, args):
            return _surely_fits(args[0])
        case ir.Const(int(value)):
            return abs(value) <= limits.NUMBER
        case ir.Lookup(values=values) if len(values) <= _LONGEST_LOOKUP:
            return all(isinstance(value, int) and abs(value) <= limits.NUMBER for value in values)
    return isinstance(number, ir.Read) or bool(ir.applied(number, ops.COUNT, ops.ROLL, ops.SURE_ROLL, ops.FITS))


def _all_surely_fit(numbers: ir.Expr) -> bool:
    match numbers:
        case ir.Apply(ops.RANGE, items) | ir.NewList(items):
            return all(map(_surely_fits, items))
    return isinstance(numbers, ir.Read)


def tabulated(of: Type, args: Sequence[ir.Expr], combine: Callable[..., Value]) -> ir.Expr | None:
    """One lookup, for a function of constants and of lookups by the same local."""
    lookups = [arg for arg in args if isinstance(arg, ir.Lookup)]
    if not lookups or not isinstance(index := lookups[0].index, ir.Use) or len(lookups[0].values) > _LONGEST_LOOKUP:
        return None
    size, columns = len(lookups[0].values), []
    for arg in args:
        if isinstance(arg, ir.Lookup) and ir.is_use(arg.index, index.local):
            columns.append(arg.values)
        elif isinstance(arg, ir.Const):
            columns.append((arg.value,) * size)
        else:
            return None
    try:
        values = tuple(map(combine, *columns))
    except RuleFault:
        return None
    return ir.Const(values[0], of) if values and values.count(values[0]) == size else ir.Lookup(values, index, of)


def ranked(fold: ir.Fold) -> ir.Fold:
    """Where a sorted fold's key is several lookups, its rank among all such keys is quicker to make and compare."""
    match ir.yields_of(fold):
        case [ir.Yield(key=ir.NewList(parts) | ir.NewRecord(parts) as key)]:
            keys = tabulated(key.type, parts, lambda *values: values)
        case _:
            return fold
    if not isinstance(keys, ir.Lookup):
        return fold
    ranks = {one: rank for rank, one in enumerate(sorted(set(keys.values), key=sort_key))}
    rank = ir.Lookup(tuple(map(ranks.__getitem__, keys.values)), keys.index, INT)
    rewrite = ir.Rewrite(statement=lambda line: (replace(line, key=rank) if isinstance(line, ir.Yield) else line,))
    return replace(fold, body=rewrite.block(fold.body))
