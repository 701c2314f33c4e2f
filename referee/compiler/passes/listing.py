"""From each move's one guard, builds both the code that lists legal moves and the code that explains a refusal."""

from referee import limits
from referee.compiler import ir
from referee.compiler.ir import operations as ops
from referee.compiler.ir.module import DecisionCode, Guard, Module, Offer, Requirement
from referee.compiler.passes.fusion import fused
from referee.compiler.passes.simplifying import Simplifier
from referee.compiler.passes.zone_facts import in_sight, is_distinct
from referee.runtime import verdicts
from referee.runtime.types import CHOICE, MOVE, VERDICT, list_of, optional

_MOVES = list_of(MOVE)

# A line of a guard as a lister has it: a `let`, or the test of a requirement.
_Line = ir.Let | ir.Expr


def build_judges(module: Module) -> None:
    """A judge gives none for a legal move, or the first reason against it, as runtime/verdicts.py describes."""
    for info, guard in module.guards.items():
        params = [guard.seat, *(offer.local for offer in guard.offers), *guard.context]
        module.judges[info] = judge = module.function(info.name, guard.place, params, optional(VERDICT))
        info.judge = judge.symbol
        offers = (line for index, offer in enumerate(guard.offers) for line in _judge_offer(offer, index))
        lines = (line if isinstance(line, ir.Let) else _judge_requirement(line) for line in guard.lines)
        judge.body = (*offers, *lines, ir.Return(ir.NO_VALUE))


def _unless(test: ir.Expr, refusal: ir.Refusal) -> ir.Stmt:
    return ir.when(ir.negated(test), ir.Return(refusal))


def _judge_offer(offer: Offer, index: int) -> ir.Block:
    value = ir.use(offer.local)
    if offer.pick:
        choice = ir.Local("choice", CHOICE)
        refusal = ir.Refusal(verdicts.BAD_PICKS, index, ir.use(choice))
        return ir.Let(choice, offer.candidates(), offer.place), _unless(
            ir.apply(ops.ALLOWS, ir.use(choice), value), refusal
        )
    return (
        _unless(ir.apply(ops.IN, value, offer.source), ir.Refusal(verdicts.NOT_OFFERED, index)),
        _unless(ir.every(*offer.tests), ir.Refusal(verdicts.UNSUITED, index)),
    )


def _judge_requirement(line: Requirement) -> ir.Stmt:
    return _unless(line.test, ir.Refusal(verdicts.REQUIREMENT, line.number, line.values))


def build_listers(module: Module, simplifier: Simplifier) -> None:
    for decision in module.decisions.values():
        _build_lister(module, decision, simplifier)


def _build_lister(module: Module, decision: DecisionCode, simplifier: Simplifier) -> None:
    lister, place = decision.lister, decision.lister.place
    each = [
        simplifier.block(_MoveLister(module, module.guards[info], simplifier).code()) for info in decision.info.moves
    ]
    together = fused(each) if simplifier.optimise else None
    body = together or tuple(line for block in each for line in block)
    moves = ir.Local("moves", _MOVES)
    too_many = ir.apply(ops.GREATER, ir.apply(ops.COUNT, ir.use(moves)), ir.number(limits.LEGAL_MOVES))
    may_be_too_many = simplifier.sizes.yields(body) > limits.LEGAL_MOVES
    lister.body = (
        ir.Let(moves, ir.Fold("moves", body, _MOVES, place)),
        ir.when(too_many if may_be_too_many else ir.FALSE, ir.do(ops.TOO_MANY_MOVES, place=place)),
        ir.Return(ir.apply(ops.BY_MOVE, ir.use(moves)) if together else ir.use(moves)),
    )
    simplifier.function(lister)


class _MoveLister:
    """Builds the loops that yield one move's legal forms."""

    def __init__(self, module: Module, guard: Guard, simplifier: Simplifier) -> None:
        self._module, self._guard, self._simplifier = module, guard, simplifier

    def code(self) -> ir.Block:
        guard, info = self._guard, self._guard.info
        self._simplifier.start_afresh()
        before, *inside = self._lines_by_loop()
        # In a list of legal moves, a choice stands where its picks will go.
        locals_ = [ir.Local("choice", CHOICE) if offer.pick else offer.local for offer in guard.offers]
        move = ir.NewMove(info, tuple(map(ir.use, locals_)))
        body: ir.Block = (ir.Yield(move, place=guard.place),)
        if info.checks_picks:
            context = tuple(map(ir.use, guard.context))
            body = (
                ir.when(
                    ir.Completable(self._module.judges[info], ir.use(guard.seat), move, info, context, guard.place),
                    *body,
                ),
            )
        for offer, local, lines in reversed(list(zip(guard.offers, locals_, inside, strict=True))):
            source = self._source(offer)
            if offer.pick:
                enough = ir.apply(ops.HAS_ENOUGH, ir.use(local))
                body = _guarded([ir.Let(local, offer.candidates(source)), enough, *lines], body)
            else:
                body = (ir.For(local, source, _guarded([*offer.tests, *lines], body), offer.place),)
        return _guarded(before, body)

    def _lines_by_loop(self) -> list[list[_Line]]:
        """The lines to run before any loop, and inside each. Only one that cannot fail moves ahead of its turn."""
        guard, offers = self._guard, self._guard.offers
        levels: list[list[_Line]] = [[] for _ in range(len(offers) + 1)]
        level_of = {offer.local: index for index, offer in enumerate(offers, 1)}
        picked = {offer.local for offer in offers if offer.pick}
        for line in self._simplified_lines():
            needs, total = ir.free_locals(line), self._simplifier.optimise and ir.is_total(line)
            # Those that depend on the picks are left to the judge. So is one that may fail, if it comes after such a
            # line: that one may be its guard.
            if picked.intersection(needs) or (guard.info.checks_picks and not total):
                guard.info.checks_picks = True
                picked.update([line.local] if isinstance(line, ir.Let) else [])
                continue
            level = max((level_of.get(local, 0) for local in needs), default=0) if total else len(offers)
            if not level and offers and offers[0].tests and any(map(_searches, ir.walk(line))):
                # A search is dear, and often no card passes the first filter.
                level = 1
            if isinstance(line, ir.Let):
                level_of[line.local] = level
            levels[level].append(line)
        return levels

    def _simplified_lines(self) -> list[_Line]:
        lines: list[_Line] = []
        for line in self._guard.lines:
            if isinstance(line, ir.Let):
                lines += (one for one in self._simplifier.block((line,)) if isinstance(one, ir.Let))
            else:
                lines.append(self._simplifier.expression(line.test))
        return lines

    def _source(self, offer: Offer) -> ir.Expr:
        """Each thing gives one move. Cards that the seat might not see are put in an order that tells it nothing."""
        source, seat = self._simplifier.expression(offer.source), self._guard.seat
        if "card" in source.type.forms and not in_sight(self._module.layout, source, seat):
            operation = ops.OFFER if source.type.depth == 1 else ops.OFFER_VALUES
            return ir.apply(operation, ir.use(seat), source, of=source.type, place=offer.place)
        return source if is_distinct(source) else ir.apply(ops.DISTINCT, source, of=source.type)


def _searches(node: ir.Node) -> bool:
    return isinstance(node, ir.Fold) or bool(ir.applied(node, ops.LIES_IN, ops.LIES_AMONG))


def _guarded(lines: list[_Line], body: ir.Block) -> ir.Block:
    """Run the body if every test holds. Each `let` is in scope for the lines after it."""
    if not any(isinstance(line, ir.Let) for line in lines):
        return (ir.when(ir.every(*(line for line in lines if not isinstance(line, ir.Let))), *body),)
    tests: list[ir.Expr] = []
    for line in reversed(lines):
        if isinstance(line, ir.Let):
            body, tests = (line, *((ir.when(ir.every(*tests), *body),) if tests else body)), []
        else:
            tests.insert(0, line)
    return (ir.when(ir.every(*tests), *body),)
