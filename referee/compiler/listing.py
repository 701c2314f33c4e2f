"""From each move's one guard, builds both the code that lists legal moves and the code that explains a refusal."""

from collections.abc import Callable
from itertools import pairwise

from referee import limits
from referee.compiler import fusion, ir
from referee.compiler.guards import Guard, Offer, Step
from referee.compiler.ir import Function, Local, Op
from referee.compiler.sizes import Sizes
from referee.compiler.symbols import Symbols
from referee.runtime import verdicts
from referee.runtime.layout import Family, Layout
from referee.runtime.types import BOOL, INT, NONE, TEXT, UNKNOWN

_SEARCHING = ("fold", "lies_in", "lies_among")


def build_judge(symbols: Symbols, guard: Guard) -> Function:
    """Gives none for a legal move, or its first fault in source order, as runtime/verdicts.py describes."""
    params = [guard.seat, *(offer.local for offer in guard.offers), *guard.context]
    judge = symbols.function(guard.info.name, guard.place, params, UNKNOWN)
    guard.info.judge = judge.symbol

    def unless(test: Op, verdict: str, index: int, detail: Op = ir.FALSE) -> Op:
        return ir.when(ir.negated(test), ir.returning(ir.pack(ir.const(verdict, TEXT), ir.const(index), detail)))

    body = []
    for index, offer in enumerate(guard.offers):
        value = ir.use(offer.local)
        if offer.pick:
            spec = Local("choice", UNKNOWN)
            body.append(ir.let(spec, offer.candidates(offer.source), offer.place))
            body.append(unless(ir.make("allows", BOOL, ir.use(spec), value), verdicts.BAD_PICKS, index, ir.use(spec)))
        else:
            body.append(unless(ir.make("in", BOOL, value, offer.source), verdicts.NOT_OFFERED, index))
            body.append(unless(ir.every(*offer.tests), verdicts.UNSUITED, index))
    for step in guard.steps:
        if step.message is None:
            body.append(ir.let(step.test.data, step.test.args[0], step.place))
        else:
            body.append(unless(step.test, verdicts.REQUIREMENT, step.number, step.message))
            body[-1].place = step.place
    judge.body = ir.block(*body, ir.returning(ir.const(None, NONE)))
    return judge


class Lister:
    """`simplify` simplifies a run of a guard's tests together, and `total` says whether one cannot fail."""

    def __init__(
        self, symbols: Symbols, sizes: Sizes, simplify: Callable[[list[Op]], list[Op]], total: Callable[[Op], bool]
    ) -> None:
        self.symbols, self.sizes, self.simplify, self.total = symbols, sizes, simplify, total

    def fill(self, lister: Function, moves: list[tuple[Guard, Function]]) -> None:
        each = ir.block(*(self.simplify([self._loops(guard, judge)])[0] for guard, judge in moves)).args
        together = fusion.fused(list(each))
        loops = ir.block(*(together or each))
        found = Local("moves", UNKNOWN)
        too_many = ir.make(">", BOOL, ir.make("count", INT, ir.use(found)), ir.const(limits.LEGAL_MOVES))
        if self.sizes.yields(loops) <= limits.LEGAL_MOVES:
            too_many = ir.FALSE
        lister.body = ir.block(
            ir.let(found, ir.fold("moves", UNKNOWN, loops)),
            ir.when(too_many, ir.do(ir.make("too_many_moves", UNKNOWN))),
            *([ir.do(ir.make("by_move", UNKNOWN, ir.use(found)))] if together else []),
            ir.returning(ir.use(found)),
        )

    def _loops(self, guard: Guard, judge: Function) -> Op:
        levels = self._hoisted(guard)
        move = ir.pack(ir.const(guard.info.number), *(ir.use(offer.local) for offer in guard.offers))
        body = ir.give(move)
        if guard.info.checks_picks:
            at, context = ir.const((guard.info.choice or 0) + 1), ir.pack(*map(ir.use, guard.context))
            body = ir.when(ir.make("possible", BOOL, ir.use(guard.seat), move, at, context, data=judge), body)
        for offer, steps in zip(reversed(guard.offers), reversed(levels[1:]), strict=True):
            source = self._source(guard, offer)
            if offer.pick:
                bind = ir.make("bind", BOOL, offer.candidates(source), data=offer.local)
                enough = ir.make("<=", BOOL, *(ir.make("part", INT, ir.use(offer.local), ir.const(n)) for n in (1, 2)))
                body = ir.when(ir.every(bind, enough, *steps), body)
            else:
                body = ir.each(offer.local, source, ir.when(ir.every(*offer.tests, *steps), body), place=offer.place)
        return ir.placed(ir.when(ir.every(*levels[0]), body), guard.place)

    def _hoisted(self, guard: Guard) -> list[list[Op]]:
        """The tests to make before any loop, and inside each. Only one that cannot fail moves ahead of its turn."""
        levels: list[list[Op]] = [[] for _ in range(len(guard.offers) + 1)]
        level_of = {offer.local: index for index, offer in enumerate(guard.offers, 1)}
        picked = {offer.local for offer in guard.offers if offer.pick}
        steps: list[Step] = guard.steps
        for step, test in zip(steps, self.simplify([step.test for step in steps]), strict=True):
            needs = ir.free_locals(test)
            # A step that might fail also waits for the picks, if a step before it does: that one may be its guard.
            if picked.intersection(needs) or (guard.info.checks_picks and not self.total(test)):
                guard.info.checks_picks = True
                picked.update([test.data] if test.code == "bind" else [])
                continue
            level = max((level_of.get(local, 0) for local in needs), default=0) if self.total(test) else len(levels) - 1
            if (
                not level
                and guard.offers
                and guard.offers[0].tests
                and any(op.code in _SEARCHING for op in test.walk())
            ):
                # A search is dear, and often no card passes the first filter.
                level = 1
            if test.code == "bind":
                level_of[test.data] = level
            levels[level].append(Op("same", BOOL, (test,), None, step.place) if not self.total(test) else test)
        return levels

    def _source(self, guard: Guard, offer: Offer) -> Op:
        """Each thing gives one move. Cards that the seat might not see are put in an order that tells it nothing."""
        source = self.simplify([offer.source])[0]
        if source.type.inner.form == "card" and not self._in_sight(source, guard.seat):
            return ir.make("offer", source.type, ir.use(guard.seat), source, place=offer.place)
        return source if _distinct(source) else ir.make("distinct", source.type, source)

    def _in_sight(self, op: Op, seat: Local) -> bool:
        match op.code:
            case "cards":
                zone = op.args[0]
                family = family_of(self.symbols.layout, zone)
                visibility = family and family.visibility
                own = zone.code == "zone" and zone.args[0].data is seat
                return visibility == "public" or (visibility == "private" and own)
            case "join" | "short":
                return all(self._in_sight(part, seat) for part in op.args)
            case "fold" if op.data == "list":
                loops = {loop.data: loop.args[0] for loop in op.walk() if loop.code == "for"}
                given = [one.args[0] for one in _own(op.args[0]) if one.code == "yield"]
                return all(
                    one.code == "local" and one.data in loops and self._in_sight(loops[one.data], seat) for one in given
                )
        return False


def family_of(layout: Layout, zone: Op) -> Family | None:
    """The family of a zone, or of a fixed list of zones, if that is known before play."""
    if zone.code not in ("const", "zone"):
        return None
    families = {
        layout.zones[one]
        for one in (zone.data if zone.type.form == "list" else (zone.data,))
        if one < len(layout.zones)
    }
    return families.pop() if len(families) == 1 else None


def _own(loops: Op) -> list[Op]:
    """The statements of a fold, without those of folds in its expressions."""
    inner = (one for part in loops.args if part.code in ("block", "for", "if", "yield") for one in _own(part))
    return [loops, *(inner if loops.code != "yield" else ())]


def _distinct(op: Op) -> bool:
    """Whether a list surely holds nothing twice."""
    return _families(op) is not None or op.code == "span" or (op.code == "const" and len(set(op.data)) == len(op.data))


def _families(op: Op) -> set[int] | None:
    """The zones, or families of zones, that a list of distinct cards is drawn from. None if it is not surely that."""
    if op.code == "cards":
        return {op.args[0].data} if op.args[0].code in ("const", "zone") else None
    if op.code == "join":
        one, other = map(_families, op.args)
        exact = all(part.code == "const" for cards in op.walk() if cards.code == "cards" for part in cards.args)
        general = all(part.code == "zone" for cards in op.walk() if cards.code == "cards" for part in cards.args)
        return one | other if one and other and not one & other and (exact or general) else None
    if op.code == "fold" and op.data == "list":
        # `[x for a in A for x in a.zone]`, with any filters: each loop goes over the zone of the one before.
        steps = [one for one in _own(op.args[0]) if one.code in ("for", "yield")]
        if len(steps) < 2 or steps[-1].code != "yield" or steps[-1].args[0].data is not steps[-2].data:
            return None
        loops = steps[:-1]
        for outer, inner in pairwise(loops):
            zone = inner.args[0].args[0] if inner.code == "for" and inner.args[0].code == "cards" else None
            if outer.code != "for" or zone is None or zone.code != "zone" or zone.args[0].data is not outer.data:
                return None
        return _families(loops[-1].args[0]) if _families(loops[0].args[0]) else None
    return None
