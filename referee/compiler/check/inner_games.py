"""The `game` statement: a game inside a match. passes/unwinding.py makes an ending stop there."""

from collections.abc import Callable

from referee.compiler import ir
from referee.compiler.check import endings
from referee.compiler.check.scope import Scope
from referee.compiler.ir import operations as ops
from referee.compiler.ir.module import InnerGames, Module
from referee.runtime.types import BOOL, RESULT, optional
from referee.syntax import tree
from referee.syntax.source import Mistake


def game(node: tree.Game, scope: Scope, lower: Callable[[tree.Block, Scope], ir.Block]) -> ir.Block:
    """`lower` checks the block. The names that the statement gives to the result stay in `scope`."""
    symbols, place = scope.symbols, node.place
    inner, result = scope.child(in_loop=False), ir.Local("result", RESULT)
    parts = ((node.winners, ops.WINNERS), (node.payoffs, ops.PAYOFFS), (node.reason, ops.REASON))
    named = [ir.Let(scope.declare(name, part.result), ir.apply(part, ir.use(result))) for name, part in parts if name]
    if scope.in_scenario:
        raise Mistake(place, "misplaced", "`game` belongs in a rule. A scenario starts that with `begin`.")
    body = lower(node.body, inner)
    outside = ir.free_locals(*body)
    for line in ir.own_statements(body):
        if isinstance(line, ir.Assign) and line.local in outside:
            message = f"`{line.local.name}` was declared outside this game, which cannot change it. Use a `kept var`."
            raise Mistake(line.place or place, "not_assignable", message)
    block = symbols.module.function("game", place, outside)
    block.body = body
    games, whole = _games(symbols.module), endings.to_its_end(symbols, block)
    # A function with a `Return` is never inlined, and an ending must find this one to stop at.
    whole.body += (ir.Return(),)
    games.functions.add(whole)
    dropping = symbols.layout.dropping
    match_is_over = ir.negated(ir.apply(ops.IS_EMPTY, ir.Read(dropping.causes))) if dropping else ir.FALSE
    return (
        ir.when(ir.Read(games.between), ir.do(ops.NEW_GAME)),
        ir.Do(ir.Call(whole, tuple(map(ir.use, outside)), place), place),
        ir.Let(result, ir.apply(ops.UNWRAP, ir.Read(games.result), of=RESULT)),
        ir.when(match_is_over, ir.Finish(ir.use(result))),
        ir.Write(games.result, None, ir.NO_VALUE),
        ir.Write(games.between, None, ir.TRUE),
        ir.do(ops.GAME_OVER, ir.use(result)),
        *named,
    )


def _games(module: Module) -> InnerGames:
    if module.inner_games is None:
        result, between = module.own_variable("result", optional(RESULT)), module.own_variable("between", BOOL)
        module.inner_games = InnerGames(result, between, set())
    return module.inner_games
