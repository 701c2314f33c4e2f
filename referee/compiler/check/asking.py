"""Lowers the statements that wait for a seat: `ask` and `choose`."""

from referee.compiler import ir
from referee.compiler.check import drop_outs, expressions, guards
from referee.compiler.check.scope import Scope
from referee.compiler.check.symbols import Interruption, Symbols
from referee.compiler.ir import operations as ops
from referee.compiler.ir.module import PEEKED, DecisionCode
from referee.compiler.report import Reported
from referee.runtime.layout import DecisionInfo, MoveInfo
from referee.runtime.types import BOOL, INT, MOVE, SEAT, list_of, optional
from referee.syntax import tree
from referee.syntax.source import Mistake, Place

_MOVES = list_of(MOVE)


def new_decision(
    symbols: Symbols, node: tree.Decision | tree.Choose, seat: ir.Local, context: list[ir.Local]
) -> DecisionCode:
    """The bodies of its two functions come later."""
    module, name, place = symbols.module, node.name.text, node.name.place
    lister = module.function(name, place, [seat, *context], _MOVES)
    info = DecisionInfo(len(symbols.layout.decisions), name, node.prompt.text if node.prompt else "")
    info.lister, info.context = lister.symbol, tuple(local.type for local in context)
    symbols.layout.decisions.append(info)
    module.decisions[name] = DecisionCode(info, lister, module.function(name, place, [seat, ir.Local("move", MOVE)]))
    return module.decisions[name]


def decision_named(symbols: Symbols, name: tree.Name) -> DecisionCode:
    if not symbols.find("decision", name.text, name):
        raise symbols.report.unknown(name, "decision", symbols.linked.names("decision"))
    return symbols.module.decisions[name.text]


def ask(node: tree.Ask, scope: Scope, otherwise: ir.Block | None) -> ir.Block:
    symbols, place = scope.symbols, node.place
    decision = decision_named(symbols, node.decision)
    if node.together:
        if node.until or otherwise is not None:
            raise Mistake(place, "misplaced", "`ask together` takes no `until` or `otherwise`.")
        return _ask_together(symbols, decision, expressions.seats(node.who, scope), place)
    seat, moves, move = ir.Local("seat", SEAT), ir.Local("moves", _MOVES), ir.Local("move", MOVE)
    asked = ir.Let(seat, expressions.typed(node.who, scope, SEAT), place)
    before: ir.Block = (ir.CheckWins(), ir.Let(moves, ir.Call(decision.lister, (ir.use(seat),)), place))
    question = ir.Ask(ir.use(seat), ir.use(moves), decision.info)
    run = ir.Do(ir.Call(decision.dispatcher, (ir.use(seat), ir.use(move)), place), place)
    stuck, instead = _none_in(moves), _stuck(symbols, decision, seat, place) if otherwise is None else otherwise
    wait: ir.Stmt = ir.Wait(move, question, place)
    ends = _numbers_of(symbols, node.until, decision)
    final: ir.Expr = ir.apply(ops.IN, ir.apply(ops.MOVE_NUMBER, ir.use(move)), ir.Const(ends, list_of(INT)))
    if symbols.interruption:
        before, stuck, wait = _despite_drop_outs(symbols.interruption, before, question, move, place, ends)
        final = ir.Logic("or", (final, ir.apply(ops.IN, ir.use(seat), ir.Read(symbols.interruption.variables.out))))
    if not node.until:
        if otherwise is None and not symbols.interruption:
            return asked, *before, ir.when(stuck, *instead), wait, run
        return asked, *before, ir.If((ir.Arm(stuck, instead),), (wait, run))
    is_last = ir.Let(last := ir.Local("last", BOOL), final)
    body = (*before, ir.when(stuck, *instead, ir.Break()), wait, is_last, run, ir.when(ir.use(last), ir.Break()))
    return asked, ir.Loop(body, place)


def _despite_drop_outs(
    code: Interruption, listing: ir.Block, question: ir.Ask, move: ir.Local, place: Place, until: tuple[int, ...] = ()
) -> tuple[ir.Block, ir.Expr, ir.Stmt]:
    """What gets one seat's answer, the test for its having had no legal move, and what then declares `move`."""
    held = ir.Local("held", optional(MOVE), mutable=True)
    made = drop_outs.stand_in(question, until, place)
    is_out = ir.apply(ops.IN, question.who, ir.Read(code.variables.out))
    body = (
        *listing,
        ir.when(ir.apply(ops.IS_EMPTY, question.moves), ir.Break()),
        ir.when(is_out, ir.step(place), ir.Assign(held, made), ir.Break()),
        *drop_outs.answer(code, question, held, place),
    )
    taken = ir.Let(move, ir.apply(ops.UNWRAP, ir.use(held), of=MOVE))
    return (ir.Let(held, ir.NO_VALUE), ir.Loop(body, place)), ir.apply(ops.IS_NONE, ir.use(held)), taken


def _numbers_of(symbols: Symbols, names: tuple[tree.Name, ...], decision: DecisionCode) -> tuple[int, ...]:
    numbers = {move.name: move.number for move in decision.info.moves}
    for name in names:
        if name.text not in numbers and name.text not in symbols.report.removed:
            if symbols.report.errors and symbols.entry(name):
                raise Reported
            raise symbols.report.unknown(name, f"move in `{decision.info.name}` called", numbers)
    return tuple(numbers[name.text] for name in names if name.text in numbers)


def _ask_together(symbols: Symbols, decision: DecisionCode, who: ir.Expr, place: Place) -> ir.Block:
    """Every seat decides before any move is run. The moves then run in the order in which the seats were listed."""
    code = symbols.interruption
    seats, moves = ir.Local("seats", list_of(SEAT), bool(code)), ir.Local("moves", _MOVES, bool(code))
    seat, listed, index = ir.Local("seat", SEAT), ir.Local("listed", _MOVES), ir.Local("index", INT)
    lists = ir.Local("lists", list_of(_MOVES))
    each = ir.For(seat, ir.use(seats), (ir.Yield(ir.Call(decision.lister, (ir.use(seat),))),))
    listing = (
        ir.CheckWins(),
        ir.Let(lists, ir.Fold("list", (each,), lists.type, place), place),
        ir.For(listed, ir.use(lists), (ir.when(_none_in(listed), *_no_move(decision, place)),)),
    )
    question = ir.Ask(ir.use(seats), ir.use(lists), decision.info)
    turn = tuple(ir.apply(ops.SURE_ITEM, ir.use(one), ir.use(index), of=one.type.inner) for one in (seats, moves))
    announce = ir.when(ir.apply(ops.WATCHED), ir.do(ops.ANNOUNCE, *turn))
    run = ir.Do(ir.Call(decision.dispatcher, turn, place), place)
    run_all = ir.Repeat(index, ir.apply(ops.COUNT, ir.use(seats)), (announce, run))
    distinct = ir.apply(ops.DISTINCT, who, of=seats.type)
    if code is None:
        asking = (*listing, ir.Wait(moves, question, place), run_all)
        return ir.Let(seats, distinct, place), ir.when(ir.negated(_none_in(seats)), *asking)
    everybody, absent, own = ir.Local("everybody", seats.type), ir.Local("absent", SEAT), ir.Local("own", _MOVES)
    present = ir.Assign(seats, ir.apply(ops.WITHOUT, ir.use(seats), ir.Read(code.variables.out), of=seats.type))
    made = drop_outs.stand_in(ir.Ask(ir.use(absent), ir.use(own), decision.info), (), place)
    for_absent = (
        ir.step(place),
        ir.Let(own, ir.Call(decision.lister, (ir.use(absent),))),
        ir.when(ir.negated(_none_in(own)), ir.Do(ir.Call(decision.dispatcher, (ir.use(absent), made), place))),
    )
    answer = drop_outs.answer(code, question, moves, place)
    return (
        ir.Let(everybody, distinct, place),
        ir.Let(seats, ir.use(everybody)),
        ir.Let(moves, ir.Const((), _MOVES)),
        ir.Loop((present, ir.when(_none_in(seats), ir.Break()), *listing, *answer), place),
        run_all,
        ir.For(absent, ir.apply(ops.WITHOUT, ir.use(everybody), ir.use(seats), of=seats.type), for_absent),
    )


def choose(node: tree.Choose, scope: Scope, otherwise: ir.Block | None) -> ir.Block:
    """A decision with one move, declared on the spot. Its parameters stay in `scope`."""
    symbols, place, name = scope.symbols, node.place, node.name
    outer = scope.child()
    scope.locals.update(dict.fromkeys(offer.name.text for offer in node.offers))
    chooser = expressions.typed(node.who, outer, SEAT)
    if ("action", name.text) in symbols.linked.entries or name.text in symbols.module.decisions:
        raise Mistake(name.place, "duplicate", f"There is already a move, rule or decision called `{name.text}`.")
    seat = chooser.local if isinstance(chooser, ir.Use) else ir.Local("seat", SEAT)
    guard = guards.new_guard(outer, node, seat)
    scope.locals.update(outer.locals)
    if len(guard.offers) < len(node.offers):
        raise Reported
    guard.info.secret = node.secretly
    own = [seat, *(offer.local for offer in guard.offers)]
    guard.context = [local for local in ir.free_locals(*guard.expressions()) if local not in own]
    symbols.module.guards[guard.info] = guard
    decision = new_decision(symbols, node, seat, guard.context)
    decision.info.moves, decision.info.default = [guard.info], guard.info
    context = tuple(map(ir.use, guard.context))
    moves, move = ir.Local("moves", _MOVES), ir.Local("move", MOVE)
    before: ir.Block = (ir.CheckWins(), ir.Let(moves, ir.Call(decision.lister, (ir.use(seat), *context)), place))
    question, stuck = ir.Ask(ir.use(seat), ir.use(moves), decision.info, context), _none_in(moves)
    wait: ir.Stmt = ir.Wait(move, question, place)
    if symbols.interruption:
        before, stuck, wait = _despite_drop_outs(symbols.interruption, before, question, move, place)
    return (
        *(() if isinstance(chooser, ir.Use) else (ir.Let(seat, chooser, place),)),
        *before,
        ir.when(stuck, *(_stuck(symbols, decision, seat, place) if otherwise is None else otherwise), ir.Return()),
        wait,
        _hold(seat, move),
        *(ir.Let(offer.local, value) for offer, value in zip(guard.offers, _arguments(move, guard.info), strict=True)),
    )


def dispatch(dispatcher: ir.Function, moves: list[tuple[MoveInfo, ir.Function]]) -> None:
    """Give a decision's dispatcher its body. Each move comes with the function that does what it does."""
    if not moves:
        return
    seat, move = dispatcher.params
    number = ir.Local("number", INT)
    *arms, last = (
        ir.Arm(
            ir.apply(ops.EQUAL, ir.use(number), ir.number(info.number)),
            (ir.Do(ir.Call(effect, (ir.use(seat), *_arguments(move, info)), effect.place), effect.place),),
        )
        for info, effect in moves
    )
    chosen = (ir.If(tuple(arms), last.body),) if arms else last.body
    dispatcher.body = (_hold(seat, move), ir.Let(number, ir.apply(ops.MOVE_NUMBER, ir.use(move))), *chosen)


def _arguments(move: ir.Local, info: MoveInfo) -> list[ir.Expr]:
    return [ir.MoveArgument(ir.use(move), info, index) for index in range(len(info.params))]


def _hold(seat: ir.Local, move: ir.Local) -> ir.Stmt:
    return ir.when(ir.Read(PEEKED), ir.do(ops.HOLD, ir.use(seat), ir.use(move)))


def _none_in(items: ir.Local) -> ir.Expr:
    return ir.apply(ops.IS_EMPTY, ir.use(items))


def _stuck(symbols: Symbols, decision: DecisionCode, seat: ir.Local, place: Place) -> ir.Block:
    """A seat that is out may well have no move, as the rules may have taken its cards. That is no fault."""
    if symbols.interruption is None:
        return _no_move(decision, place)
    is_out = ir.apply(ops.IN, ir.use(seat), ir.Read(symbols.interruption.variables.out))
    return (ir.when(ir.negated(is_out), *_no_move(decision, place)),)


def _no_move(decision: DecisionCode, place: Place) -> ir.Block:
    message = (
        f"A seat has no legal move in `{decision.info.name}`. Add a move that is always legal, or an `otherwise:`."
    )
    return (ir.do(ops.FAULT, ir.text(message), place=place),)
