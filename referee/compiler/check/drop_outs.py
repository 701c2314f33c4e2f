"""The built-in rule `drop_out`, in a game that has a trigger on it. No other game has any of this.

A seat drops out while the rules wait for a decision. The engine then fills in `layout.dropping`, and lets the rules go
on with no answer. They run `drop_out`, and if the match is not over they ask the question afresh.
"""

from referee.compiler import ir
from referee.compiler.check import endings
from referee.compiler.check.symbols import DropOutCode, Symbols
from referee.compiler.check.teams import playing
from referee.compiler.ir import operations as ops
from referee.runtime.layout import DecisionInfo, Dropping
from referee.runtime.types import INT, SEAT, TEXT, list_of
from referee.syntax import tree
from referee.syntax.source import Place

RULE = "drop_out"


def declare_drop_out(symbols: Symbols) -> None:
    for node in (entry.node for entry in symbols.linked.each(tree.Trigger) if entry.node.target.text == RULE):
        if node.target in symbols.resolution.uses:
            continue
        if node.timing == "after":
            message = f"`{RULE}` ends the match, so nothing runs after it. Write `instead of` or `before`."
            symbols.report.warn(node.target.place, "unreachable", message)
        symbols.drop_out = symbols.drop_out or _code(symbols, node.place)


def _code(symbols: Symbols, place: Place) -> DropOutCode:
    module, layout = symbols.module, symbols.layout
    types = {"out": list_of(SEAT), "leaving": list_of(SEAT), "causes": list_of(TEXT)}
    layout.dropping = dropping = Dropping(*(module.own_variable(*one, kept=True) for one in types.items()))

    def the_others_win() -> ir.Stmt:
        return ir.Finish(endings.result(symbols, "", playing(symbols), ir.NO_VALUE, place))

    rule = module.function(RULE, place, [ir.Local("me", SEAT)])
    rule.body = (the_others_win(),)
    seat, other, leaving = ir.Local("seat", SEAT), ir.Local("seat", SEAT), ir.Local("leaving", list_of(SEAT))
    side = ir.Yield(ir.Lookup(layout.sides, ir.use(other), INT))
    sides = ir.Fold("list", (ir.For(other, playing(symbols), (side,)),), list_of(INT), place)
    teams = ir.apply(ops.COUNT, ir.apply(ops.DISTINCT, sides, of=sides.type))
    earlier = ir.apply(ops.SUBTRACT, ir.apply(ops.COUNT, ir.Read(dropping.causes)), ir.number(1))
    interruption = module.function(RULE, place, [])
    interruption.body = (
        ir.Let(leaving, ir.Read(dropping.leaving)),
        ir.Write(dropping.leaving, None, ir.Const((), leaving.type)),
        ir.For(seat, ir.use(leaving), (ir.Do(ir.Call(rule, (ir.use(seat),), place)),)),
        ir.when(ir.apply(ops.LESS, teams, ir.number(2)), the_others_win()),
        ir.Write(dropping.causes, None, ir.apply(ops.TAKE, ir.Read(dropping.causes), earlier, of=types["causes"])),
    )
    return DropOutCode(rule, interruption, dropping)


def answer(code: DropOutCode, question: ir.Ask, into: ir.Local, place: Place) -> ir.Block:
    """The end of a loop that puts a question. It is left once `into` has the answer."""
    given = ir.Local("given", into.type.plain)
    answered = ir.apply(ops.IS_EMPTY, ir.Read(code.variables.leaving))
    return (
        ir.Wait(given, question, place),
        ir.when(answered, ir.Assign(into, ir.use(given)), ir.Break()),
        ir.Do(ir.Call(code.interruption, (), place)),
    )


def stand_in(
    seat: ir.Expr, moves: ir.Expr, decision: DecisionInfo, context: tuple[ir.Expr, ...], place: Place
) -> ir.Expr:
    return ir.apply(ops.STAND_IN, seat, moves, ir.number(decision.number), ir.NewRecord(context), place=place)
