"""Checks statements, and lowers them to the intermediate form."""

from collections.abc import Sequence
from typing import assert_never

from referee.compiler import ir
from referee.compiler.check import (
    asking,
    assignments,
    deferring,
    drop_outs,
    endings,
    expressions,
    inner_games,
    lasting,
    movement,
    scenarios,
    seeing,
)
from referee.compiler.check.built_ins import wrong_count
from referee.compiler.check.conversions import bounded
from referee.compiler.check.scope import Scope
from referee.compiler.ir import operations as ops
from referee.compiler.link.linked import Entry
from referee.runtime.types import INT
from referee.syntax import tree
from referee.syntax.source import Mistake
from referee.text import suggestion

# With brackets, these read as a call. They are one only if the game has a rule of that name.
_LIKE_CALLS: dict[str, type[tree.Destroy | tree.Cancel | tree.Resolve]] = {
    "destroy": tree.Destroy,
    "cancel": tree.Cancel,
    "resolve": tree.Resolve,
}


def statements(nodes: Sequence[tree.Statement], scope: Scope) -> ir.Block:
    """Check a run of statements. What they declare stays in `scope`."""
    lowered: list[ir.Stmt] = []
    last: ir.Block = ()
    for node in nodes:
        if _leaves(last):
            scope.symbols.report.warn(node.place, "unreachable", "This line can never run.")
        with scope.symbols.report:
            last = _statement(node, scope)
            lowered += last
    return tuple(lowered)


def _leaves(block: ir.Block) -> bool:
    return bool(block) and isinstance(block[-1], ir.Leaving)


def _statement(node: tree.Statement, scope: Scope) -> ir.Block:
    scope.note(node)
    match node:
        case tree.Run():
            return _run(node, scope)
        case tree.If():
            return (_if(node, scope),)
        case tree.For():
            return _for(node, scope)
        case tree.While():
            return (_while(node, scope),)
        case tree.Repeat():
            return (_repeat(node, scope),)
        case tree.Game():
            return inner_games.game(node, scope, statements)
        case tree.Let():
            return (assignments.let(node, scope),)
        case tree.Assign():
            return assignments.assign(node, scope)
        case tree.Put() | tree.PutAt():
            return movement.put(node, scope)
        case tree.Destroy():
            return movement.destroy(node, scope)
        case tree.Transform():
            return movement.transform(node, scope)
        case tree.Turn():
            return movement.turn(node, scope)
        case tree.LastingTrigger() | tree.LastingModifier():
            return lasting.lasting(node, scope, statements)
        case tree.Later():
            return deferring.later(node, scope, statements)
        case tree.AtOnce():
            return deferring.at_once(node, scope, statements)
        case tree.Cancel():
            return deferring.cancel(node, scope)
        case tree.Resolve():
            return deferring.resolve(node, scope)
        case tree.Deal():
            return movement.deal(node, scope)
        case tree.Shuffle():
            return movement.shuffle(node, scope)
        case tree.Show():
            return movement.show(node, scope)
        case tree.Hint():
            return seeing.hint(node, scope)
        case tree.Say():
            return _say(node, scope)
        case tree.Ask() | tree.Choose():
            otherwise = None if node.otherwise is None else statements(node.otherwise, scope.child(in_loop=False))
            return (
                asking.ask(node, scope, otherwise)
                if isinstance(node, tree.Ask)
                else asking.choose(node, scope, otherwise)
            )
        case tree.Finish():
            return (endings.finish(node, scope),)
        case tree.Proceed():
            return (_proceed(node, scope),)
        case tree.Simple():
            return _simple(node, scope)
        case tree.Begin() | tree.Fix() | tree.Play() | tree.Expect() | tree.ExpectAsk() | tree.ExpectFinish():
            return (scenarios.step(node, scope),)
        case tree.With():
            raise Mistake(node.place, "misplaced", "`with` belongs at the top of a `scenario`.")
        case tree.Require() | tree.RequireCheck():
            raise Mistake(node.place, "misplaced", "`require` belongs at the top of a `move`, or in a `check`.")
        case tree.Broken():
            scope.forget(node)
            return ()
        case _:
            assert_never(node)


def _lenient(node: tree.Expression, scope: Scope) -> ir.Expr:
    """A condition whose mistake does not hide those in the block under it."""
    with scope.symbols.report:
        return expressions.condition(node, scope)
    return ir.TRUE


def _if(node: tree.If, scope: Scope) -> ir.If:
    rest, arms = scope.child(), []
    for branch in node.branches:
        test = _lenient(branch.test, rest)
        arms.append(ir.Arm(test, statements(branch.body, rest.given(test))))
        rest.narrow(test, False)
    if all(_leaves(arm.body) for arm in arms):
        scope.locals.update(rest.locals)
    return ir.If(tuple(arms), statements(node.otherwise, rest.child()), node.place)


def _for(node: tree.For, scope: Scope) -> ir.Block:
    inner, head = scope.child(in_loop=True), None
    inner.locals[node.name.text] = None
    with scope.symbols.report:
        listed = expressions.items(node.source, scope)
        local, tests = expressions.clause(node, listed, inner)
        if tests or node.key:
            # All are picked first, and then affected.
            picked = ir.Yield(ir.use(local), expressions.sort_key(node.key, inner))
            picking = ir.For(local, listed, (ir.when(ir.every(*tests), picked),))
            listed = ir.Fold("sorted" if node.key else "list", (picking,), listed.type, node.place)
        head = local, listed
    body = statements(node.body, inner)
    return (ir.For(*head, (ir.step(node.place), *body), node.place),) if head else ()


def _while(node: tree.While, scope: Scope) -> ir.Stmt:
    test = _lenient(node.test, scope)
    body = statements(node.body, scope.given(test).child(in_loop=True))
    return ir.Loop((ir.when(ir.negated(test), ir.Break()), ir.step(node.place), *body), node.place)


def _repeat(node: tree.Repeat, scope: Scope) -> ir.Stmt:
    body = (ir.step(node.place), *statements(node.body, scope.child(in_loop=True)))
    if node.count is None:
        return ir.Loop(body, node.place)
    count = bounded(expressions.typed(node.count, scope, INT), node.count)
    return ir.Repeat(ir.Local("", INT), count, body, node.place)


def _run(node: tree.Run, scope: Scope) -> ir.Block:
    symbols = scope.symbols
    word, given = (node.rule.name, node.rule.arguments) if isinstance(node.rule, tree.Call) else (node.rule, ())
    entry = symbols.resolution.uses.get(word) if isinstance(word, tree.Name) else None
    if isinstance(word, tree.Name) and word.text == drop_outs.RULE and entry is None:
        return (scenarios.drop_out(node, given, scope),)
    if isinstance(word, tree.Name) and not entry and word.text in _LIKE_CALLS and len(given) == 1:
        return _statement(_LIKE_CALLS[word.text](node.place, given[0]), scope)
    if not isinstance(word, tree.Name) or not isinstance(entry, Entry):
        raise _no_rule(node, word, scope)
    if entry.word != "rule":
        use = (
            "A seat makes it when it is asked."
            if entry.word == "move"
            else f"Write `require {word.text}(…)` in a move."
        )
        raise Mistake(word.place, "wrong_kind", f"`{word.text}` is a {entry.word}, not a rule. {use}")
    in_force, rule = symbols.entry(word), symbols.function(entry)
    args = expressions.arguments(node.rule, word.text, given, [param.type for param in rule.params], scope)
    return (ir.Do(ir.Call(rule, args, node.place), node.place),) if in_force else ()


def _no_rule(node: tree.Run, word: tree.Expression, scope: Scope) -> Exception:
    symbols, rules = scope.symbols, scope.symbols.linked.names("rule")
    if isinstance(word, tree.Name) and not symbols.find("value", word.text, word) and word.text not in scope.locals:
        return symbols.report.unknown(word, "rule", [*rules, "stop", "nothing", "break"])
    text = word.text if isinstance(word, tree.Name) else ""
    longer = [name for name in rules if name.startswith(f"{text}_")]
    hint = f" Did you mean `{longer[0]}`?" if longer else suggestion(text, rules)
    return Mistake(node.place, "no_effect", f"This works out a value, and then does nothing with it.{hint}")


def _proceed(node: tree.Proceed, scope: Scope) -> ir.Stmt:
    if scope.proceeding is None:
        raise Mistake(node.place, "misplaced", "`proceed` belongs in an `instead of`.")
    rule, args = scope.proceeding.rule, list(scope.proceeding.args)
    named = [index for index, param in enumerate(rule.params) if param.name]
    if len(node.arguments) > len(named):
        raise wrong_count(node, "proceed", f"at most {len(named)}", len(node.arguments))
    for index, given in zip(named, node.arguments, strict=False):
        args[index] = expressions.typed(given, scope, rule.params[index].type)
    return ir.Do(ir.Call(rule, tuple(args), node.place), node.place)


def _say(node: tree.Say, scope: Scope) -> ir.Block:
    sentence, values = expressions.sentence(node.text, scope)
    # Who is told is worked out whether or not anybody watches, so that a mistake in it aborts every match alike.
    audience = expressions.seats(node.audience, scope)
    seats = ir.Local("seats", audience.type)
    say = ir.Say(sentence, values, ir.use(seats), node.place)
    return ir.Let(seats, audience, node.place), ir.when(ir.apply(ops.WATCHED), say)


def _simple(node: tree.Simple, scope: Scope) -> ir.Block:
    match node.word:
        case "nothing":
            return ()
        case "check wins":
            return (ir.CheckWins(),)
        case "stop":
            return (ir.Return(None, node.place),)
    if not scope.in_loop:
        raise Mistake(node.place, "misplaced", "`break` belongs in a loop. To leave a rule, write `stop`.")
    return (ir.Break(node.place),)
