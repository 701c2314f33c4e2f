"""Lists several moves in one pass, where all go over the same cards and each wants only some kinds of them."""

from collections.abc import Hashable
from typing import NamedTuple

from referee.compiler import ir
from referee.runtime.types import Value

_FEWEST = 3
_MOST = 30


class _Loop(NamedTuple):
    """`if guard: for card in cards: if wanted[card]: body`"""

    guard: ir.Expr
    card: ir.Local
    cards: ir.Expr
    wanted: tuple[Value, ...]
    body: ir.Block


def fused(moves: list[ir.Block]) -> ir.Block | None:
    """Each of `moves` is the simplified code that lists one move. The result lists them out of order, or is None."""
    loops = [_taken_apart(code) for code in moves]
    groups: dict[Hashable, list[int]] = {}
    for index, loop in enumerate(loops):
        groups.setdefault((ir.shape(loop.guard), ir.shape(loop.cards)) if loop else index, []).append(index)
    if not any(_FEWEST <= len(group) <= _MOST for group in groups.values()):
        return None
    lines: list[ir.Stmt] = []
    for group in groups.values():
        if _FEWEST <= len(group) <= _MOST:
            lines.append(_one_pass([loop for index in group if (loop := loops[index])]))
        else:
            lines += (line for index in group for line in moves[index])
    return tuple(lines)


def _taken_apart(code: ir.Block) -> _Loop | None:
    """Only code that cannot fail is taken, as the order of the moves decides which fault is met."""
    guard: ir.Expr = ir.TRUE
    match code:
        case [ir.If([ir.Arm(test, [inner])], ())]:
            guard, code = test, (inner,)
    match code:
        case [ir.For(card, cards, [ir.If([ir.Arm(test, body)], ())])]:
            first, *rest = ir.conjuncts(test)
            usable = not ir.declared_in(guard, cards) and ir.is_total(guard, *code)
            if isinstance(first, ir.Lookup) and ir.is_use(first.index, card) and usable:
                return _Loop(guard, card, cards, first.values, (ir.when(ir.every(*rest), *body),))
    return None


def _one_pass(loops: list[_Loop]) -> ir.Stmt:
    card = ir.Local("card", loops[0].card.type)
    # Moves that never want the same card go in different arms of one `if`, the most common first.
    groups: list[tuple[set[int], list[_Loop]]] = []
    for loop in loops:
        cards = {number for number, wanted in enumerate(loop.wanted) if wanted}
        overlapping = [group for group in groups if group[0] & cards]
        groups = [group for group in groups if not group[0] & cards]
        members = [member for _, others in overlapping for member in others]
        groups.append((cards.union(*(others for others, _ in overlapping)), [*members, loop]))
    arms = []
    for cards, members in sorted(groups, key=lambda group: -len(group[0])):
        union, lines = tuple(number in cards for number in range(len(loops[0].wanted))), list[ir.Stmt]()
        for member in members:
            body = ir.substituting(member.card, ir.use(card)).block(member.body)
            lines += body if member.wanted == union else [ir.when(ir.Lookup(member.wanted, ir.use(card)), *body)]
        arms.append(ir.Arm(ir.Lookup(union, ir.use(card)), tuple(lines)))
    return ir.when(loops[0].guard, ir.For(card, loops[0].cards, (ir.If(tuple(arms)),)))
