"""How games end: `finish`, win conditions, and the draw when the first rule has run out."""

from collections import defaultdict

from referee.compiler import ir
from referee.compiler.check import expressions
from referee.compiler.check.scope import Scope
from referee.compiler.check.symbols import Symbols
from referee.compiler.ir import operations as ops
from referee.compiler.ir.module import Win
from referee.runtime.types import BOOL, INT, RESULT, SEAT, list_of
from referee.syntax import tree
from referee.syntax.source import Place


def finish(node: tree.Finish, scope: Scope) -> ir.Finish:
    return ir.Finish(_result(scope.symbols, node.reason.text, *outcome(node, scope), node.place), node.place)


def outcome(node: tree.Finish, scope: Scope) -> tuple[ir.Expr, ir.Expr]:
    """The winners and the payoffs, each none if it is not stated."""
    winners = expressions.seats(node.winners, scope)
    return winners, expressions.typed(node.payoffs, scope, list_of(INT)) if node.payoffs else ir.NO_VALUE


def _result(symbols: Symbols, reason: str, winners: ir.Expr, payoffs: ir.Expr, place: Place) -> ir.Expr:
    layout = symbols.layout
    if len(layout.teams) == layout.seats:
        return ir.apply(ops.NEW_RESULT, ir.number(layout.seats), ir.text(reason), winners, payoffs, place=place)
    sides, playing = ir.Const(layout.sides, list_of(INT)), ir.Const(tuple(range(layout.seats)), list_of(SEAT))
    return ir.apply(ops.TEAM_RESULT, sides, playing, ir.text(reason), winners, payoffs, place=place)


def whole_game(symbols: Symbols, rule: ir.Function) -> ir.Function:
    """A function that runs a rule as a whole game. If that ends and nobody has won, the game is a draw."""
    start = symbols.module.function(rule.name, rule.place, [ir.Local(one.name, one.type) for one in rule.params])
    start.starts = True
    run = ir.Do(ir.Call(rule, tuple(map(ir.use, start.params))), rule.place)
    draw = _result(symbols, "ended", ir.NO_VALUE, ir.NO_VALUE, rule.place)
    start.body = (run, ir.CheckWins(), ir.Finish(draw, rule.place))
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
    holds = ir.every(_condition(symbols, node.test), *added)
    winners: ir.Expr = ir.NewList((ir.use(me),), list_of(SEAT))
    if node.winners:
        winners = symbols.pure(expressions.seats(node.winners, Scope.of(symbols, [me])), node.test, "A win condition")
    win = Win(module.function(name, place, [me], BOOL), module.function(name, place, [me], RESULT))
    win.condition.body = (ir.Return(holds, node.test.place),)
    win.ending.body = (ir.Return(_result(symbols, name, winners, ir.NO_VALUE, place), place),)
    module.wins.append(win)
