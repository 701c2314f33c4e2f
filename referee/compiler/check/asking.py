"""Lowers the statements that wait for a seat: `ask` and `choose`."""

from referee.compiler import ir
from referee.compiler.check import expressions, guards
from referee.compiler.check.scope import Scope
from referee.compiler.check.symbols import Symbols
from referee.compiler.ir import operations as ops
from referee.compiler.ir.module import PEEKED, DecisionCode
from referee.compiler.report import Reported
from referee.runtime.layout import DecisionInfo, MoveInfo
from referee.runtime.types import BOOL, INT, MOVE, SEAT, list_of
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
        return _ask_together(decision, expressions.seats(node.who, scope), place)
    seat, moves, move = ir.Local("seat", SEAT), ir.Local("moves", _MOVES), ir.Local("move", MOVE)
    asked = ir.Let(seat, expressions.typed(node.who, scope, SEAT), place)
    listing = (ir.CheckWins(), ir.Let(moves, ir.Call(decision.lister, (ir.use(seat),)), place))
    wait = ir.Wait(move, ir.Ask(ir.use(seat), ir.use(moves), decision.info), place)
    run = ir.Do(ir.Call(decision.dispatcher, (ir.use(seat), ir.use(move)), place), place)
    stuck, instead = _none_in(moves), _no_move(decision, place) if otherwise is None else otherwise
    if not node.until:
        if otherwise is None:
            return asked, *listing, ir.when(stuck, *instead), wait, run
        return asked, *listing, ir.If((ir.Arm(stuck, otherwise),), (wait, run))
    last, ends = ir.Local("last", BOOL), ir.Const(_numbers_of(symbols, node.until, decision), list_of(INT))
    is_last = ir.Let(last, ir.apply(ops.IN, ir.apply(ops.MOVE_NUMBER, ir.use(move)), ends))
    body = (*listing, ir.when(stuck, *instead, ir.Break()), wait, is_last, run, ir.when(ir.use(last), ir.Break()))
    return asked, ir.Loop(body, place)


def _numbers_of(symbols: Symbols, names: tuple[tree.Name, ...], decision: DecisionCode) -> tuple[int, ...]:
    numbers = {move.name: move.number for move in decision.info.moves}
    for name in names:
        if name.text not in numbers and name.text not in symbols.report.removed:
            if symbols.report.errors and symbols.entry(name):
                raise Reported
            raise symbols.report.unknown(name, f"move in `{decision.info.name}` called", numbers)
    return tuple(numbers[name.text] for name in names if name.text in numbers)


def _ask_together(decision: DecisionCode, who: ir.Expr, place: Place) -> ir.Block:
    """Every seat decides before any move is run. The moves then run in the order in which the seats were listed."""
    seats, lists, moves = (
        ir.Local("seats", list_of(SEAT)),
        ir.Local("lists", list_of(_MOVES)),
        ir.Local("moves", _MOVES),
    )
    seat, listed, index = ir.Local("seat", SEAT), ir.Local("listed", _MOVES), ir.Local("index", INT)
    each = ir.For(seat, ir.use(seats), (ir.Yield(ir.Call(decision.lister, (ir.use(seat),))),))
    turn = tuple(ir.apply(ops.SURE_ITEM, ir.use(one), ir.use(index), of=one.type.inner) for one in (seats, moves))
    announce = ir.when(ir.apply(ops.WATCHED), ir.do(ops.ANNOUNCE, *turn))
    run = ir.Do(ir.Call(decision.dispatcher, turn, place), place)
    return (
        ir.Let(seats, ir.apply(ops.DISTINCT, who, of=seats.type), place),
        ir.when(
            ir.negated(_none_in(seats)),
            ir.CheckWins(),
            ir.Let(lists, ir.Fold("list", (each,), lists.type, place), place),
            ir.For(listed, ir.use(lists), (ir.when(_none_in(listed), *_no_move(decision, place)),)),
            ir.Wait(moves, ir.Ask(ir.use(seats), ir.use(lists), decision.info), place),
            ir.Repeat(index, ir.apply(ops.COUNT, ir.use(seats)), (announce, run)),
        ),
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
    return (
        *(() if isinstance(chooser, ir.Use) else (ir.Let(seat, chooser, place),)),
        ir.CheckWins(),
        ir.Let(moves, ir.Call(decision.lister, (ir.use(seat), *context)), place),
        ir.when(_none_in(moves), *(_no_move(decision, place) if otherwise is None else otherwise), ir.Return()),
        ir.Wait(move, ir.Ask(ir.use(seat), ir.use(moves), decision.info, context), place),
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


def _no_move(decision: DecisionCode, place: Place) -> ir.Block:
    message = (
        f"A seat has no legal move in `{decision.info.name}`. Add a move that is always legal, or an `otherwise:`."
    )
    return (ir.do(ops.FAULT, ir.text(message), place=place),)
