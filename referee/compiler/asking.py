"""Lowers the statements that wait for a seat: `ask` and `choose`."""

from referee.compiler import expressions, guards, ir
from referee.compiler.conversions import one_or_many
from referee.compiler.ir import Function, Local, Op
from referee.compiler.report import Reported
from referee.compiler.symbols import ARMED, DIRTY, PEEKED, Decision, Scope, Symbols
from referee.runtime.layout import DecisionInfo
from referee.runtime.types import BOOL, INT, MOVE, SEAT, TEXT, UNKNOWN, list_of
from referee.syntax.source import Mistake, Place
from referee.syntax.tree import Node


def check_wins(symbols: Symbols) -> Op:
    return ir.when(ir.make("&", BOOL, ir.read(DIRTY), ir.read(ARMED)), ir.do(ir.call(symbols.wins)))


def new_decision(symbols: Symbols, word: Node, prompt: Node | None, seat: Local, context: list[Local]) -> Decision:
    info = DecisionInfo(len(symbols.layout.decisions), word.text, prompt.text if prompt else "")
    lister = symbols.function(word.text, word.place, [seat, *context], UNKNOWN)
    dispatcher = symbols.function(word.text, word.place, [seat, Local("move", MOVE)])
    info.lister, info.context = lister.symbol, tuple(local.type for local in context)
    symbols.layout.decisions.append(info)
    symbols.decisions[word.text] = Decision(info, lister, dispatcher)
    return symbols.decisions[word.text]


def decision_named(symbols: Symbols, word: Node) -> Decision:
    if not symbols.entry("decision", word.text, word):
        raise symbols.report.unknown(word, "decision", symbols.names("decision"))
    return symbols.decisions[word.text]


def ask(node: Node, scope: Scope, otherwise: Op | None) -> Op:
    together, who, word, until = node.kids
    symbols, place = scope.symbols, node.place
    decision = decision_named(symbols, word)
    if together:
        if until or otherwise:
            raise Mistake(place, "misplaced", "`ask together` takes no `until` or `otherwise`.")
        return _ask_together(
            symbols, decision, one_or_many(symbols, expressions.expression(who, scope), SEAT, who), place
        )
    seat, moves, move = Local("seat", SEAT), Local("moves", UNKNOWN), Local("move", MOVE)
    asked = ir.let(seat, expressions.typed(who, scope, SEAT), place)
    listing = [check_wins(symbols), ir.let(moves, ir.call(decision.lister, ir.use(seat)), place)]
    pause = _pause(move, ir.use(seat), ir.use(moves), decision, [], place)
    run = ir.do(ir.call(decision.dispatcher, ir.use(seat), ir.use(move)), place)
    stuck = ir.negated(ir.use(moves))
    if not until:
        if otherwise is None:
            return ir.block(asked, *listing, ir.when(stuck, _no_move(word.text, place)), pause, run)
        return ir.block(asked, *listing, ir.make("if", UNKNOWN, stuck, ir.block(otherwise), ir.block(pause, run)))
    ends = []
    for name in until.kids:
        found = [one.number for one in decision.info.moves if one.name == name.text]
        if not found and name.text not in symbols.report.removed:
            if symbols.report.errors and symbols.entry("action", name.text, name):
                raise Reported
            raise symbols.report.unknown(name, f"move in `{word.text}` called", (m.name for m in decision.info.moves))
        ends += found
    last = Local("last", BOOL)
    is_last = ir.let(last, ir.make("in", BOOL, part(move, 0), ir.const(tuple(ends), list_of(INT))))
    give_up = ir.when(stuck, otherwise or _no_move(word.text, place), Op("break"))
    body = ir.block(*listing, give_up, pause, is_last, run, ir.when(ir.use(last), Op("break")))
    return ir.block(asked, ir.make("loop", UNKNOWN, body, place=place))


def _ask_together(symbols: Symbols, decision: Decision, who: Op, place: Place) -> Op:
    """Every seat decides before any move is run. The moves then run in the order in which the seats were listed."""
    seats, lists, moves = Local("seats", list_of(SEAT)), Local("lists", UNKNOWN), Local("moves", list_of(MOVE))
    seat, listed, index = Local("seat", SEAT), Local("moves", UNKNOWN), Local("index", INT)
    listing = ir.fold("list", UNKNOWN, ir.each(seat, ir.use(seats), ir.give(ir.call(decision.lister, ir.use(seat)))))
    stuck = ir.when(ir.negated(ir.use(listed)), _no_move(decision.info.name, place))
    turn = (ir.make("part", SEAT, ir.use(seats), ir.use(index)), ir.make("part", MOVE, ir.use(moves), ir.use(index)))
    announce = ir.when(ir.make("watched", BOOL), ir.do(ir.make("announce", UNKNOWN, *turn)))
    indexes = ir.make("times", list_of(INT), ir.make("count", INT, ir.use(seats)))
    return ir.block(
        ir.let(seats, ir.make("distinct", seats.type, who), place),
        ir.when(
            ir.use(seats),
            check_wins(symbols),
            ir.let(lists, listing, place),
            ir.each(listed, ir.use(lists), stuck),
            _pause(moves, ir.use(seats), ir.use(lists), decision, [], place),
            ir.each(index, indexes, announce, ir.do(ir.call(decision.dispatcher, *turn), place)),
        ),
    )


def choose(node: Node, scope: Scope, otherwise: Op | None) -> tuple[Op, guards.Guard]:
    """A decision with one move, declared on the spot. Its parameters stay in `scope`."""
    secretly, who, word, offers, prompt = node.kids
    symbols, place = scope.symbols, node.place
    outer = scope.child()
    scope.names.update(dict.fromkeys(offer.kids[0].text for offer in offers.kids))
    chooser = expressions.typed(who, outer, SEAT)
    if symbols.linked.entries.get(("action", word.text)) or word.text in symbols.decisions:
        raise Mistake(word.place, "duplicate", f"There is already a move, rule or decision called `{word.text}`.")
    seat = chooser.data if chooser.code == "local" else Local("seat", SEAT)
    guard = guards.new_guard(outer, word, offers, seat)
    scope.names.update(outer.names)
    if len(guard.offers) < len(offers.kids):
        raise Reported
    guard.info.secret = bool(secretly)
    own = [seat, *(offer.local for offer in guard.offers)]
    origins = (offer.candidates(offer.source) for offer in guard.offers)
    guard.context = [local for local in ir.free_locals(*origins) if local not in own]
    decision = new_decision(symbols, word, prompt, seat, guard.context)
    decision.info.moves, decision.info.default = [guard.info], guard.info
    context = [ir.use(local) for local in guard.context]
    moves, move = Local("moves", UNKNOWN), Local("move", MOVE)
    lowered = ir.block(
        ir.block() if chooser.code == "local" else ir.let(seat, chooser, place),
        check_wins(symbols),
        ir.let(moves, ir.call(decision.lister, ir.use(seat), *context), place),
        ir.when(ir.negated(ir.use(moves)), otherwise or _no_move(word.text, place), ir.returning()),
        _pause(move, ir.use(seat), ir.use(moves), decision, context, place),
        _hold(seat, move),
        *(ir.let(offer.local, part(move, index)) for index, offer in enumerate(guard.offers, 1)),
    )
    return lowered, guard


def dispatch(dispatcher: Function, moves: list[guards.Guard]) -> None:
    """Give a decision's dispatcher its body."""
    seat, move = dispatcher.params
    number, arms = Local("number", INT), []
    for guard in moves:
        assert guard.body is not None
        args = (part(move, index + 1) for index in range(len(guard.offers)))
        arms += [ir.make("==", BOOL, ir.use(number), ir.const(guard.info.number))]
        arms += [ir.block(ir.do(ir.call(guard.body, ir.use(seat), *args), guard.place))]
    if arms:
        chosen = ir.make("if", UNKNOWN, *arms[:-2], arms[-1]) if len(moves) > 1 else arms[-1]
        dispatcher.body = ir.block(_hold(seat, move), ir.let(number, part(move, 0)), chosen)


def _hold(seat: Local, move: Local) -> Op:
    return ir.when(ir.read(PEEKED), ir.do(ir.make("hold", UNKNOWN, ir.use(seat), ir.use(move))))


def part(move: Local, index: int) -> Op:
    return ir.make("part", UNKNOWN, ir.use(move), ir.const(index))


def _pause(answer: Local, who: Op, moves: Op, decision: Decision, context: list[Op], place: Place) -> Op:
    return ir.make(
        "pause", UNKNOWN, who, moves, ir.const(decision.info.number), ir.pack(*context), data=answer, place=place
    )


def _no_move(decision: str, place: Place) -> Op:
    message = f"A seat has no legal move in `{decision}`. Add a move that is always legal, or an `otherwise:`."
    return ir.do(ir.make("fault", UNKNOWN, ir.const(message, TEXT)), place)
