"""Lowers the steps that only a scenario has.

A scenario is compiled as a rule with frames of its own, on the same table as the game. Each of these steps pauses it
with `(0, frame, Signal, values)`, and whoever runs the scenario acts on the signal and resumes the frame.
"""

from dataclasses import dataclass, field
from typing import Any

from referee.compiler import expressions, ir
from referee.compiler.asking import check_wins
from referee.compiler.conversions import one_or_many
from referee.compiler.ir import Function, Local, Op
from referee.compiler.symbols import Scope, Symbols
from referee.runtime.types import INT, NONE, SEAT, TEXT, UNKNOWN, Type, list_of
from referee.syntax.source import Mistake, Place
from referee.syntax.tree import Node

STEPS = ("begin", "fix", "play", "refuse", "expect", "expect_ask", "expect_finish")


@dataclass(frozen=True)
class Signal:
    """`text` is the step as typed, and `types` are those of the values that come with it.

    kind            name                        values
    begin           the function to start       the rule's arguments
    fix             dice, draws or random       numbers, or cards or their names
    play, refuse    the move                    the seat, then its arguments (`because`: a requirement or a code)
    expect          the comparison, or nothing  whether it holds, then both sides of a comparison
    expect_ask      the decision                the seats
    expect_finish   the reason                  the winners, the payoffs; None for those not stated
    """

    kind: str
    place: Place
    text: str
    name: str
    types: tuple[Type, ...]
    because: str = ""


@dataclass(eq=False)
class Scenario:
    """`options` are those that it must run with. They are not applied to the game that it was compiled in."""

    name: str
    place: Place
    function: str
    options: dict[str, Any] = field(default_factory=dict)


def finish(symbols: Symbols, reason: str, winners: Op | None, payoffs: Op | None, place: Place) -> Op:
    none = ir.const(None, NONE)
    seats = ir.const(symbols.layout.seats)
    ending = ir.make("ending", UNKNOWN, seats, ir.const(reason, TEXT), winners or none, payoffs or none)
    return ir.make("finish", UNKNOWN, ending, place=place)


def outcome(node: Node, scope: Scope) -> tuple[Op | None, Op | None]:
    """The winners and the payoffs of a `finish`."""
    _, winners, payoffs = node.kids
    return (
        winners and one_or_many(scope.symbols, expressions.expression(winners, scope), SEAT, winners),
        payoffs and expressions.typed(payoffs, scope, list_of(INT)),
    )


def starter(symbols: Symbols, rule: Function) -> Function:
    """Runs a rule as a whole game. If it ends and nobody has won, the game is a draw."""
    start = symbols.function(rule.name, rule.place, [Local(param.name, param.type) for param in rule.params])
    start.starts = True
    run = ir.do(ir.call(rule, *map(ir.use, start.params)), rule.place)
    start.body = ir.block(run, check_wins(symbols), finish(symbols, "ended", None, None, rule.place))
    return start


def step(node: Node, scope: Scope) -> Op:
    if not scope.in_scenario:
        raise Mistake(node.place, "misplaced", f"`{node.excerpt().split()[0]}` belongs in a `scenario`.")
    symbols, because = scope.symbols, ""
    match node.kind:
        case "begin":
            name, values = _begin(node, scope)
        case "fix":
            name, values = _fix(node, scope)
        case "play" | "refuse":
            name, values = _move(node, scope)
            because = node.kids[3].text if node.kind == "refuse" and node.kids[3] else ""
        case "expect":
            name, values = _expect(node.kids[0], scope)
        case "expect_ask":
            who, word = node.kids
            if word.text not in symbols.decisions:
                raise symbols.report.unknown(word, "decision", symbols.decisions)
            name, values = word.text, [one_or_many(symbols, expressions.expression(who, scope), SEAT, who)]
        case _:
            name = node.kids[0].kids[0].text
            values = [value or ir.const(None, NONE) for value in outcome(node.kids[0], scope)]
    signal = Signal(node.kind, node.place, node.excerpt(), name, tuple(value.type for value in values), because)
    answer = Local("answer", UNKNOWN)
    return ir.make("pause", UNKNOWN, ir.const(signal, UNKNOWN), ir.pack(*values), data=answer, place=node.place)


def _begin(node: Node, scope: Scope) -> tuple[str, list[Op]]:
    symbols, word, given = scope.symbols, *node.kids
    name = word.text if word else "main"
    entry = symbols.entry("action", name, node)
    if entry is None or entry.word != "rule":
        raise symbols.report.unknown(word or node, "rule", symbols.names("rule"), name)
    rule = symbols.meaning(entry)
    return starter(symbols, rule).symbol, expressions.arguments(node, name, given, [p.type for p in rule.params], scope)


def _fix(node: Node, scope: Scope) -> tuple[str, list[Op]]:
    word, *nodes = node.kids
    if word.text not in ("dice", "draws", "random"):
        raise Mistake(word.place, "syntax", "Write `fix dice`, `fix draws` or `fix random`.")
    if word.text == "dice":
        return word.text, [expressions.typed(one, scope, INT) for one in nodes]
    values = expressions.several(nodes, scope)
    for value, at in zip(values, nodes, strict=True):
        if word.text == "draws" and (value.type.item or value.type).form not in ("card", "name"):
            raise Mistake(at.place, "type", "A draw is fixed by a card or a card's name.")
    return word.text, values


def _move(node: Node, scope: Scope) -> tuple[str, list[Op]]:
    symbols, (who, word, given, *_) = scope.symbols, node.kids
    info = next((move for move in symbols.layout.moves if move.name == word.text), None)
    if info is None:
        raise symbols.report.unknown(word, "move", (move.name for move in symbols.layout.moves))

    def loosened(of: Type) -> Type:
        """A scenario may offer any card, to see it refused."""
        if of.form == "list":
            return list_of(loosened(of.inner))
        return symbols.card_type(symbols.card.kinds, of.form) if of.kinds else of

    wanted = [loosened(of) for _, of in info.params]
    return word.text, [
        expressions.typed(who, scope, SEAT),
        *expressions.arguments(node, word.text, given, wanted, scope),
    ]


def _expect(node: Node, scope: Scope) -> tuple[str, list[Op]]:
    test = scope.symbols.pure(expressions.condition(node, scope), node, "An expectation")
    if node.kind != "comparison":
        return "", [test]
    left, comparer, right = node.kids
    sides = [
        expressions.shown(op, at)
        for op, at in zip(expressions.several([left, right], scope), (left, right), strict=True)
    ]
    return comparer.words(), [test, *sides]
