"""How games end: `finish`, win conditions, and the draw when the first rule has run out."""

from collections import defaultdict

from referee.compiler import ir
from referee.compiler.check import expressions
from referee.compiler.check.scope import Scope
from referee.compiler.check.symbols import Symbols
from referee.compiler.check.teams import playing
from referee.compiler.ir import operations as ops
from referee.compiler.ir.module import Win
from referee.runtime.types import BOOL, INT, RESULT, SEAT, TEXT, list_of, optional
from referee.syntax import tree
from referee.syntax.source import Place


def finish(node: tree.Finish, scope: Scope) -> ir.Finish:
    return ir.Finish(result(scope.symbols, node.reason.text, *outcome(node, scope), node.place), node.place)


def outcome(node: tree.Finish, scope: Scope) -> tuple[ir.Expr, ir.Expr]:
    """The winners and the payoffs, each none if it is not stated."""
    winners = expressions.seats(node.winners, scope)
    return winners, expressions.typed(node.payoffs, scope, list_of(INT)) if node.payoffs else ir.NO_VALUE


def result(symbols: Symbols, reason: str, winners: ir.Expr, payoffs: ir.Expr, place: Place) -> ir.Expr:
    layout = symbols.layout

    def made(reason: ir.Expr, seats: ir.Expr | None, *stated: ir.Expr) -> ir.Expr:
        """`seats` are those that can win, if not all can."""
        if seats is None and len(layout.teams) == layout.seats:
            return ir.apply(ops.NEW_RESULT, ir.number(layout.seats), reason, *stated, place=place)
        sides, everybody = ir.Const(layout.sides, list_of(INT)), ir.Const(tuple(range(layout.seats)), list_of(SEAT))
        return ir.apply(ops.TEAM_RESULT, sides, seats or everybody, reason, *stated, place=place)

    if (dropping := layout.dropping) is None:
        return made(ir.text(reason), None, winners, payoffs)
    lets = tuple(ir.Let(ir.Local("stated", value.type), value) for value in (winners, payoffs))
    stated = [ir.use(let.local) for let in lets]
    # An ending that comes of a drop-out has its cause for a reason.
    reasons = ir.apply(ops.JOIN, ir.Const((reason,), list_of(TEXT)), ir.Read(dropping.causes), of=list_of(TEXT))
    cause = ir.apply(ops.UNWRAP, ir.apply(ops.LAST, reasons, of=optional(TEXT)), of=TEXT)
    usual, depleted = made(ir.text(reason), None, *stated), made(cause, playing(symbols), *stated)
    return ir.With(lets, ir.Select(ir.apply(ops.IS_EMPTY, ir.Read(dropping.out)), usual, depleted, RESULT))


def to_its_end(symbols: Symbols, rule: ir.Function) -> ir.Function:
    """A function that runs a rule as a game. If that ends and nobody has won, the game is a draw."""
    game = symbols.module.function(rule.name, rule.place, [ir.Local(one.name, one.type) for one in rule.params])
    run = ir.Do(ir.Call(rule, tuple(map(ir.use, game.params))))
    game.body = (run, ir.CheckWins(), ir.Finish(result(symbols, "ended", ir.NO_VALUE, ir.NO_VALUE, rule.place)))
    return game


def whole_game(symbols: Symbols, rule: ir.Function) -> ir.Function:
    """The same for a rule at which play starts."""
    start = to_its_end(symbols, rule)
    start.starts = True
    return start


def check_wins(symbols: Symbols) -> None:
    linked, report = symbols.linked, symbols.report
    added: dict[str, list[ir.Expr]] = defaultdict(list)
    for node in linked.all(tree.ExtendWin):
        for name in node.wins:
            with report:
                # A win that another house rule has removed needs no more conditions.
                if name not in symbols.resolution.uses:
                    raise report.unknown(name, "win", linked.names("win"))
                added[name.text].append(_condition(symbols, node.test))
    for win in linked.each(tree.Win):
        with report:
            _check_win(symbols, win.node, added[win.name])


def _condition(symbols: Symbols, test: tree.Expression) -> ir.Expr:
    return symbols.pure(expressions.condition(test, Scope.of(symbols, [symbols.me])), test, "A win condition")


def _check_win(symbols: Symbols, node: tree.Win, added: list[ir.Expr]) -> None:
    name, place, module, me = node.name.text, node.place, symbols.module, symbols.me
    if dropping := symbols.layout.dropping:
        added = [*added, ir.negated(ir.apply(ops.IN, ir.use(me), ir.Read(dropping.out)))]
    holds = ir.every(_condition(symbols, node.test), *added)
    winners: ir.Expr = ir.NewList((ir.use(me),), list_of(SEAT))
    if node.winners:
        winners = symbols.pure(expressions.seats(node.winners, Scope.of(symbols, [me])), node.test, "A win condition")
    win = Win(module.function(name, place, [me], BOOL), module.function(name, place, [me], RESULT))
    win.condition.body = (ir.Return(holds, node.test.place),)
    win.ending.body = (ir.Return(result(symbols, name, winners, ir.NO_VALUE, place), place),)
    module.wins.append(win)
