"""Lists several moves in one pass, where all go over the same cards and each wants only some kinds of them."""

from collections.abc import Hashable

from referee.compiler import ir
from referee.compiler.ir import Local, Op
from referee.runtime.types import UNKNOWN

_FEWEST = 3
_MOST = 30


def fused(moves: list[Op]) -> list[Op] | None:
    """Each of `moves` is the simplified code that lists one move. The result lists them out of order, or is None."""
    groups: dict[Hashable, list[Op]] = {}
    for op in moves:
        parts = _parts(op)
        groups.setdefault((ir.shape(parts[0]), ir.shape(parts[1].args[0])) if parts else op, []).append(op)
    if not any(_FEWEST <= len(group) <= _MOST for group in groups.values()):
        return None
    return [op for group in groups.values() for op in ([_one_pass(group)] if _FEWEST <= len(group) <= _MOST else group)]


def _parts(op: Op) -> tuple[Op, Op, tuple[bool, ...], Op] | None:
    """Takes apart `if guard: for card in cards: if table[card] and …: …`."""
    guard = ir.TRUE
    match op:
        case Op("if", _, [test, Op("block", _, [inner]), Op("block", _, [])]):
            guard, op = test, inner
    match op:
        case Op("for", _, [cards, Op("block", _, [Op("if", _, [test, body, Op("block", _, [])]) as filtered])]):
            first, *rest = test.args if test.code == "and" else (test,)
            declares = any(one.code in ("bind", "fold") for part in (guard, cards) for one in part.walk())
            if first.code == "lookup" and first.args[0].data is op.data and not declares:
                return guard, op, first.data, filtered.with_args((ir.every(*rest), body, ir.block()))
    return None


def _one_pass(group: list[Op]) -> Op:
    parts = [part for part in map(_parts, group) if part]
    guard, loop, _, _ = parts[0]
    card = Local("card", loop.data.type)
    # Moves that never want the same card go in different arms of one `if`, the most common first.
    arms: list[tuple[set[int], list[tuple[tuple[bool, ...], Op]]]] = []
    for _, own, table, body in parts:
        cards = {number for number, wanted in enumerate(table) if wanted}
        overlapping = [arm for arm in arms if arm[0] & cards]
        members = [member for arm in overlapping for member in arm[1]]
        arms = [arm for arm in arms if not arm[0] & cards]
        members.append((table, ir.substituted(body, own.data, ir.use(card))))
        arms.append((cards.union(*(arm[0] for arm in overlapping)), members))
    chain = []
    for cards, members in sorted(arms, key=lambda arm: -len(arm[0])):
        union = tuple(number in cards for number in range(len(members[0][0])))
        tests = (body if table == union else ir.when(ir.lookup(table, ir.use(card)), body) for table, body in members)
        chain += [ir.lookup(union, ir.use(card)), ir.block(*tests)]
    return ir.when(guard, ir.each(card, loop.args[0], ir.make("if", UNKNOWN, *chain, ir.block()), place=loop.place))
