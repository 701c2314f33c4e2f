"""How games end: `finish`, win conditions, and the draw when the first rule has run out."""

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
    return ir.apply(ops.NEW_RESULT, ir.number(symbols.layout.seats), ir.text(reason), winners, payoffs, place=place)


def whole_game(symbols: Symbols, rule: ir.Function) -> ir.Function:
    """A function that runs a rule as a whole game. If that ends and nobody has won, the game is a draw."""
    start = symbols.module.function(rule.name, rule.place, [ir.Local(one.name, one.type) for one in rule.params])
    start.starts = True
    run = ir.Do(ir.Call(rule, tuple(map(ir.use, start.params))), rule.place)
    draw = _result(symbols, "ended", ir.NO_VALUE, ir.NO_VALUE, rule.place)
    start.body = (run, ir.CheckWins(), ir.Finish(draw, rule.place))
    return start


def check_win(symbols: Symbols, node: tree.Win) -> None:
    name, place, module, me = node.name.text, node.place, symbols.module, symbols.me
    holds = symbols.pure(expressions.condition(node.test, Scope.of(symbols, [me])), node.test, "A win condition")
    winners: ir.Expr = ir.NewList((ir.use(me),), list_of(SEAT))
    if node.winners:
        winners = symbols.pure(expressions.seats(node.winners, Scope.of(symbols, [me])), node.test, "A win condition")
    win = Win(module.function(name, place, [me], BOOL), module.function(name, place, [me], RESULT))
    win.condition.body = (ir.Return(holds, node.test.place),)
    win.ending.body = (ir.Return(_result(symbols, name, winners, ir.NO_VALUE, place), place),)
    module.wins.append(win)
