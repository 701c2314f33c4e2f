"""Lowers the steps that only a scenario has.

A scenario is compiled as a rule with frames of its own, on the same table as the game. Each of these steps makes it
wait with a signal, and whoever runs the scenario acts on the signal and lets it go on.
"""

from typing import Literal, assert_never

from referee.compiler import ir
from referee.compiler.check import endings, expressions
from referee.compiler.check.scope import Scope
from referee.compiler.link.linked import declares
from referee.runtime.types import INT, NONE, SEAT, Type, list_of
from referee.syntax import tree
from referee.syntax.source import Mistake

# The `name` of a signal, and its values.
_Parts = tuple[str, list[ir.Expr]]


def step(node: tree.ScenarioStep, scope: Scope) -> ir.Wait:
    if not scope.in_scenario:
        raise Mistake(node.place, "misplaced", f"`{node.excerpt().split()[0]}` belongs in a `scenario`.")
    kind: Literal["begin", "fix", "play", "refuse", "expect", "expect_ask", "expect_finish"]
    match node:
        case tree.Begin():
            kind, (name, values) = "begin", _begin(node, scope)
        case tree.Fix():
            kind, (name, values) = "fix", _fix(node, scope)
        case tree.Play():
            kind, (name, values) = node.verb, _move(node, scope)
        case tree.Expect():
            kind, (name, values) = "expect", _expect(node.test, scope)
        case tree.ExpectAsk():
            if node.decision.text not in scope.symbols.module.decisions:
                raise scope.symbols.report.unknown(node.decision, "decision", scope.symbols.module.decisions)
            kind, name, values = "expect_ask", node.decision.text, [expressions.seats(node.who, scope)]
        case tree.ExpectFinish():
            kind, name, values = "expect_finish", node.finish.reason.text, [*endings.outcome(node.finish, scope)]
        case _:
            assert_never(node)
    because = node.because.text if isinstance(node, tree.Play) and node.because else ""
    signal = ir.Signal(kind, node.place, node.excerpt(), name, tuple(value.type for value in values), because)
    return ir.Wait(ir.Local("answer", NONE), ir.Tell(signal, tuple(values)), node.place)


def drop_out(node: tree.Run, given: tuple[tree.Expression, ...], scope: Scope) -> ir.Wait:
    if not scope.in_scenario:
        message = "Only a scenario can make a seat drop out. To say what follows, write `instead of drop_out(me):`."
        raise Mistake(node.place, "misplaced", message)
    seat = expressions.arguments(node.rule, "drop_out", given, [SEAT], scope)
    signal = ir.Signal("drop_out", node.place, node.excerpt(), "", (SEAT,))
    return ir.Wait(ir.Local("answer", NONE), ir.Tell(signal, seat), node.place)


def _begin(node: tree.Begin, scope: Scope) -> _Parts:
    symbols, word = scope.symbols, node.rule or tree.Name(node.place, "main")
    entry = symbols.find("action", word.text, word)
    if not declares(entry, tree.Rule):
        raise symbols.report.unknown(word, "rule", symbols.linked.names("rule"))
    rule = symbols.function(entry)
    args = expressions.arguments(node, word.text, node.arguments, [param.type for param in rule.params], scope)
    return endings.whole_game(symbols, rule).symbol, list(args)


def _fix(node: tree.Fix, scope: Scope) -> _Parts:
    what = node.what.text
    if what not in ("dice", "draws", "random"):
        raise Mistake(node.what.place, "syntax", "Write `fix dice`, `fix draws` or `fix random`.")
    if what == "dice":
        return what, [expressions.typed(one, scope, INT) for one in node.values]
    values = expressions.several(node.values, scope)
    for value, at in zip(values, node.values, strict=True):
        if what == "draws" and (value.type.item or value.type).form not in ("card", "name"):
            raise Mistake(at.place, "type", "A draw is fixed by a card or a card's name.")
    return what, values


def _move(node: tree.Play, scope: Scope) -> _Parts:
    symbols, name = scope.symbols, node.move.text
    info = next((move for move in symbols.layout.moves if move.name == name), None)
    if info is None:
        raise symbols.report.unknown(node.move, "move", (move.name for move in symbols.layout.moves))

    def loosened(of: Type) -> Type:
        """A scenario may offer any card, to see it refused."""
        if of.form == "list":
            return list_of(loosened(of.inner))
        return symbols.card_type(symbols.card.kinds, of.form) if of.kinds else of

    seat, wanted = expressions.typed(node.who, scope, SEAT), [loosened(of) for _, of in info.params]
    return name, [seat, *expressions.arguments(node, name, node.arguments, wanted, scope)]


def _expect(node: tree.Expression, scope: Scope) -> _Parts:
    test = scope.symbols.pure(expressions.condition(node, scope), node, "An expectation")
    if not isinstance(node, tree.Comparison):
        return "", [test]
    sides = [node.left, node.right]
    return node.sign, [test, *map(expressions.shown, expressions.several(sides, scope), sides)]
