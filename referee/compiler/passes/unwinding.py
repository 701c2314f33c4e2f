"""In rules that have a `game` statement, makes an ending leave only the innermost game.

An ending puts its result in a variable and returns. Whatever called it sees that and returns too, up to the function of
a `game`, whose caller takes the result, or up to where play started, which ends the match.
"""

from collections.abc import Iterator

from referee.compiler import ir
from referee.compiler.ir import operations as ops
from referee.compiler.ir.call_graph import CallGraph
from referee.compiler.ir.module import InnerGames, Module
from referee.runtime.types import RESULT

# The variables that tell what was under way when a game ended. None of that goes on afterwards.
_UNDER_WAY = ("pending", "resolving", "earlier")


def unwind_games(module: Module) -> None:
    if (games := module.inner_games) is None:
        return
    # The wins of a game that is over still hold on its table. Code outside the rules goes on calling `check_wins`.
    wins = module.check_wins
    wins.body = (ir.when(ir.Read(games.between), ir.Return()), *wins.body)
    own_wins = module.function(wins.name, wins.place, [])
    own_wins.body = wins.body
    dropped = tuple(ir.Reset(variable) for name, variable in module.own_variables.items() if name in _UNDER_WAY)

    def prepared(node: ir.Stmt) -> ir.Block:
        if isinstance(node, ir.Do) and ir.applied(node.value, ops.GAME_OVER):
            return *dropped, node
        return (ir.Do(ir.Call(own_wins, ())) if _callee(node) is wins else node,)

    for function in module.functions:
        function.body = ir.Rewrite(statement=prepared).block(function.body)

    graph, ending = CallGraph(one for one in module.functions if one is not wins), set[ir.Function]()
    for group in graph.components():
        lines = (line for function in group for line in ir.own_statements(function.body))
        if any(isinstance(line, ir.Finish) or _callee(line) in ending for line in lines):
            ending.update(set(group) - games.functions)
    for function in graph.edges:
        function.body = tuple(_unwinding(function.body, games, ending, outermost=function.starts))


def _callee(node: ir.Stmt) -> ir.Function | None:
    return node.value.function if isinstance(node, ir.Do) and isinstance(node.value, ir.Call) else None


def _unwinding(block: ir.Block, games: InnerGames, ending: set[ir.Function], *, outermost: bool) -> Iterator[ir.Stmt]:
    """`ending` has the functions after whose call the game may be over."""

    def inside(body: ir.Block) -> ir.Block:
        return tuple(_unwinding(body, games, ending, outermost=outermost))

    for index, node in enumerate(block):
        if isinstance(node, ir.Finish) and not outermost:
            yield from (ir.Write(games.result, None, node.result, node.place), ir.Return())
            continue
        yield node.mapped(lambda value: value, inside)
        # A call that counts towards the limit on depth comes up again first.
        if not any(map(_ascends, block[index + 1 : index + 2])) and _callee(block[index - _ascends(node)]) in ending:
            over = ir.negated(ir.apply(ops.IS_NONE, ir.Read(games.result)))
            yield ir.when(over, *(_end_of_match(games) if outermost else (ir.Return(),)))


def _ascends(node: ir.Stmt) -> bool:
    return isinstance(node, ir.Do) and bool(ir.applied(node.value, ops.ASCEND))


def _end_of_match(games: InnerGames) -> ir.Block:
    """A scenario may begin another match on the same table."""
    result = ir.Local("result", RESULT)
    taken = ir.Let(result, ir.apply(ops.UNWRAP, ir.Read(games.result), of=RESULT))
    return taken, ir.Write(games.result, None, ir.NO_VALUE), ir.Finish(ir.use(result))
