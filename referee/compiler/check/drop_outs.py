"""The built-in rule `drop_out`, in a game that has a trigger on it. No other game has any of this.

A seat drops out while the rules wait for a decision. The engine then fills in `layout.dropping`, and lets the rules go
on with no answer. They run `drop_out`, and if the match is not over they ask the question afresh.

That makes each decision dearer, for nothing if only one team can be left and `drop_out` asks nobody. In such a game the
engine drops what was waiting, and runs the module's `last_rule`.
"""

from referee.compiler import ir
from referee.compiler.check import endings
from referee.compiler.check.symbols import Interruption, Symbols
from referee.compiler.check.teams import playing
from referee.compiler.ir import operations as ops
from referee.runtime.layout import Dropping
from referee.runtime.types import INT, SEAT, TEXT, list_of
from referee.syntax import tree
from referee.syntax.source import Place

RULE = "drop_out"
_NEVER_ASKING = tree.Finish | tree.If | tree.For | tree.Let | tree.Assign | tree.Say | tree.Show | tree.Proceed


def declare_drop_out(symbols: Symbols) -> None:
    if not (watching := symbols.resolution.watching_drop_out):
        return
    for node in watching:
        if isinstance(node, tree.Trigger | tree.LastingTrigger) and node.timing in ("after", "whenever"):
            message = f"`{RULE}` ends the match, so nothing runs after it. Write `instead of` or `before`."
            symbols.report.warn(node.target.place, "unreachable", message)
    symbols.drop_out, interruption = _code(symbols, watching[0].place)
    lines = (part for node in watching for part in node.walk() if isinstance(part, tree.Statement))
    if len(symbols.layout.teams) > 2 or not all(isinstance(line, _NEVER_ASKING) for line in lines):
        symbols.interruption = interruption
    else:
        symbols.module.last_rule = interruption.function
        interruption.function.starts = True


def _code(symbols: Symbols, place: Place) -> tuple[ir.Function, Interruption]:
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
    return rule, Interruption(interruption, dropping)


def answer(code: Interruption, question: ir.Ask, into: ir.Local, place: Place) -> ir.Block:
    """The end of a loop that puts a question. It is left once `into` has the answer."""
    given = ir.Local("given", into.type.plain)
    answered = ir.apply(ops.IS_EMPTY, ir.Read(code.variables.leaving))
    return (
        ir.Wait(given, question, place),
        ir.when(answered, ir.Assign(into, ir.use(given)), ir.Break()),
        ir.Do(ir.Call(code.function, (), place)),
    )


def stand_in(question: ir.Ask, until: tuple[int, ...], place: Place) -> ir.Expr:
    """The move of a seat that is out. `until` has the numbers of the moves that end the asking."""
    default = [question.decision.default.number] if question.decision.default else []
    wanted = sorted(dict.fromkeys([*default, *until]), key=lambda number: number not in until)
    parts = question.who, question.moves, ir.Const(tuple(wanted), list_of(INT)), ir.NewRecord(question.context)
    return ir.apply(ops.STAND_IN, *parts, place=place)
