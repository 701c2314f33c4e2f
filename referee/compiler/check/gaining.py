"""Which cards could have an ability, where abilities change. Working out those of every card in play would be slow."""

from collections.abc import Sequence

from referee.compiler import ir
from referee.compiler.check import abilities, effect_lists
from referee.compiler.check.symbols import Symbols
from referee.compiler.check.watched import Bearer
from referee.compiler.ir import operations as ops
from referee.runtime.types import EFFECT, INT, list_of, optional
from referee.syntax.source import Place


def possible_bearers(symbols: Symbols, bearers: Sequence[Bearer], zones: ir.Expr, place: Place) -> ir.Expr:
    """The cards in these zones on which one of the abilities is printed, or that a modifier could give it to."""
    of, wanted = list_of(symbols.card), {bearer.number for bearer in bearers}
    present = ir.apply(ops.LYING_IN, zones, of=of)
    lines = []
    if watched := symbols.watched.get(abilities.definition(symbols)):
        for hook in watched.hooks:
            if not any(
                isinstance(line, ir.Assign) and _may_give(line.value, line.local, wanted) for line in hook.action
            ):
                continue
            if not (hook.line and hook.pinned):
                return present
            lines.append(hook.line.number)
    card, affected = ir.Local("card", symbols.card), ir.Local("affected", list_of(optional(symbols.card)))
    tests = [symbols.printed(symbols.bearer_table(bearers), ir.use(card))]
    tests += [ir.apply(ops.IN, ir.use(card), ir.use(affected))] if lines else []
    loop = ir.For(card, present, (ir.when(ir.Logic("or", tuple(tests)), ir.Yield(ir.use(card))),))
    lets = (ir.Let(affected, _holders(symbols, lines, place)),) if lines else ()
    return ir.Fold("list", (*lets, loop), of, place)


def _may_give(new: ir.Expr, so_far: ir.Local, wanted: set[int]) -> bool:
    match new:
        case ir.Const():
            return not wanted.isdisjoint(new.items if new.type.form == "list" else [new.value])
        case ir.NewList(parts) | ir.Apply(ops.JOIN, parts):
            return any(_may_give(part, so_far, wanted) for part in parts)
        case ir.Apply(ops.SHORT | ops.WITHOUT, [items, _]):
            return _may_give(items, so_far, wanted)
    return not ir.is_use(new, so_far)


def _holders(symbols: Symbols, lines: list[int], place: Place) -> ir.Expr:
    """The cards that effects of these lines are on."""
    effect, card = ir.Local("effect", EFFECT), optional(symbols.card)
    made = ir.apply(ops.IN, ir.apply(ops.EFFECT_LINE, ir.use(effect)), ir.Const(tuple(lines), list_of(INT)))
    holder = ir.Yield(ir.apply(ops.EFFECT_CARD, ir.use(effect), of=card))
    return ir.Fold(
        "list", (ir.For(effect, effect_lists.lasting(symbols), (ir.when(made, holder),)),), list_of(card), place
    )
