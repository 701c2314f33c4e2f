"""Checks statements, and lowers them to the intermediate form."""

from collections.abc import Callable, Sequence

from referee.compiler import asking, expressions, ir, movement, scenarios
from referee.compiler.conversions import bounded, convert, in_range
from referee.compiler.functions import wrong_count
from referee.compiler.ir import Local, Op
from referee.compiler.symbols import Scope
from referee.runtime.types import BOOL, INT, NONE, UNKNOWN, list_of
from referee.syntax.source import Mistake
from referee.syntax.tree import Node
from referee.text import suggestion

_ENDS = ("return", "break", "finish")


def statements(nodes: Sequence[Node], scope: Scope) -> Op:
    """Check a run of statements. What they declare stays in `scope`."""
    lowered: list[Op] = []
    for node in nodes:
        if lowered and _leaves(lowered[-1]):
            scope.symbols.report.warn(node.place, "unreachable", "This line can never run.")
        with scope.symbols.report:
            checker = scenarios.step if node.kind in scenarios.STEPS else _CHECKERS[node.kind]
            lowered.append(checker(node, scope))
    return ir.block(*lowered)


def _block(node: Node, scope: Scope, **changes: bool) -> Op:
    return statements(node.kids, scope.child(**changes))


def _leaves(op: Op) -> bool:
    return _leaves(op.args[-1]) if op.code == "block" and op.args else op.code in _ENDS


def _lenient(node: Node, scope: Scope) -> Op:
    """A condition whose mistake does not hide those in the block under it."""
    with scope.symbols.report:
        return expressions.condition(node, scope)
    return ir.TRUE


def _if(node: Node, scope: Scope) -> Op:
    *arms, otherwise = node.kids
    rest, parts = scope.child(), list[Op]()
    for test, body in zip(arms[::2], arms[1::2], strict=True):
        op = _lenient(test, rest)
        own_line = ir.make("same", BOOL, op, place=test.place) if parts else op
        parts += [own_line, _block(body, rest.given(op))]
        rest.narrow(op, False)
    if all(map(_leaves, parts[1::2])):
        scope.names.update(rest.names)
    return ir.make("if", UNKNOWN, *parts, _block(otherwise, rest) if otherwise else ir.block(), place=node.place)


def _for(node: Node, scope: Scope) -> Op:
    word, kinds, source, test, key, body = node.kids
    inner, loop = scope.child(in_loop=True), None
    inner.names[word.text] = None
    with scope.symbols.report:
        listed = expressions.items(source, scope)
        local, tests = expressions.clause(word, kinds, listed, test, inner)
        if tests or key:
            # All are picked first, and then affected.
            one = ir.give(ir.use(local), expressions.sort_key(key, inner)) if key else ir.give(ir.use(local))
            picking = ir.each(local, listed, ir.when(ir.every(*tests), one))
            listed = ir.fold("sorted" if key else "list", listed.type, picking)
        loop = local, listed
    lowered = statements(body.kids, inner)
    return ir.each(*loop, Op("step"), lowered, place=node.place) if loop else ir.block()


def _while(node: Node, scope: Scope) -> Op:
    test = _lenient(node.kids[0], scope)
    body = _block(node.kids[1], scope.given(test), in_loop=True)
    return ir.make(
        "loop", UNKNOWN, ir.block(ir.when(ir.negated(test), Op("break")), Op("step"), body), place=node.place
    )


def _repeat(node: Node, scope: Scope) -> Op:
    count, body = node.kids
    lowered = ir.block(Op("step"), _block(body, scope, in_loop=True))
    if count is None:
        return ir.make("loop", UNKNOWN, lowered, place=node.place)
    times = ir.make("times", list_of(INT), bounded(expressions.typed(count, scope, INT), count))
    return ir.each(Local("", INT), times, lowered, place=node.place)


def _let(node: Node, scope: Scope) -> Op:
    word, declared, source = node.kids
    before = scope.child()
    scope.names[word.text] = None
    of = scope.symbols.type(declared) if declared else None
    value = expressions.typed(source, before, of) if of else expressions.expression(source, before)
    if node.kind == "local" and not of and (value.type.form == "none" or value.type.inner.form == "nothing"):
        raise Mistake(
            word.place, "type", f"Say what it will hold, as in `var {word.text}: Card? = none` or `: [Card]`."
        )
    local = scope.declare(word, of or value.type, mutable=node.kind == "local")
    return ir.let(local, value, node.place)


def _assign(node: Node, scope: Scope) -> Op:
    left, assigner, right = node.kids
    target, value = expressions.several([left, right], scope)
    if target.code != "read" and not (target.code == "local" and target.data.mutable):
        hints = {
            "local": "Declare it with `var`, not `let`.",
            "lookup": "What is printed on a card is fixed.",
            "call": "It is a definition: use `adjust`.",
        }
        hint = "Move cards with `put`." if target.type.form == "zone" else hints.get(target.code, "Only a `var` can.")
        raise Mistake(left.place, "not_assignable", f"`{left.excerpt()}` cannot be changed. {hint}")
    lowered = []
    if target.args and target.args[0].code not in ("local", "const"):
        owner = Local("owner", target.args[0].type)
        lowered.append(ir.let(owner, target.args[0], node.place))
        target = target.with_args((ir.use(owner),))
    given = value
    if assigner.words() != "=":
        value = expressions.arithmetic(scope, assigner.words()[0], [target, value], [left, right], node)
    value = in_range(convert(scope.symbols, value, target.data.type, right), node)
    if target.code == "local":
        return ir.assign(target.data, value, node.place)
    if target.data.secret:
        source = _origin(given) if assigner.words() == "=" else ir.const(None, NONE)
        remember = ir.make("remember", UNKNOWN, *(target.args or [ir.const(0)]), source, data=target.data.slot)
        lowered.append(ir.do(remember, node.place))
    return ir.block(*lowered, ir.write(target.data, *target.args, value, place=node.place))


def _origin(value: Op) -> Op:
    """What a secret was picked from, so that `resample` can pick again. False if it is no secret, none if unknown."""
    if value.code == "const" or (value.code == "tuple" and all(part.code == "const" for part in value.args)):
        return ir.FALSE
    source = value.data.origin if value.code == "local" else value.args[0] if value.code == "random" else None
    if source is None or any(
        op.code in ("call", "roll", "random", "top") for op in source.walk() if value.code == "random"
    ):
        return ir.const(None, NONE)
    return ir.make("attempt", UNKNOWN, source)


def _call(node: Node, scope: Scope) -> Op:
    symbols, call = scope.symbols, node.kids[0]
    word, given = call.kids if call.kind == "call" else (call, None)
    entry = symbols.linked.entries.get(("action", word.text)) if word.kind in ("name", "word") else None
    if entry is None:
        if word.kind not in ("name", "word") or symbols.entry("value", word.text, word) or word.text in scope.names:
            rules = [name for name in symbols.names("rule") if name.startswith(f"{word.text}_")]
            hint = f" Did you mean `{rules[0]}`?" if rules else suggestion(word.text, symbols.names("rule"))
            raise Mistake(node.place, "no_effect", f"This works out a value, and then does nothing with it.{hint}")
        raise symbols.report.unknown(word, "rule", [*symbols.names("rule"), "stop", "nothing", "break"])
    if entry.word != "rule":
        use = (
            "A seat makes it when it is asked."
            if entry.word == "move"
            else f"Write `require {word.text}(…)` in a move."
        )
        raise Mistake(word.place, "wrong_kind", f"`{word.text}` is a {entry.word}, not a rule. {use}")
    symbols.entry("action", word.text, word)
    rule = symbols.meaning(entry)
    args = expressions.arguments(call, word.text, given, [param.type for param in rule.params], scope)
    return ir.block() if entry.removed else ir.do(ir.call(rule, *args), node.place)


def _proceed(node: Node, scope: Scope) -> Op:
    if scope.proceed is None:
        raise Mistake(node.place, "misplaced", "`proceed` belongs in an `instead of`.")
    rest, unchanged = scope.proceed
    nodes = node.kids[0].kids if node.kids[0] else []
    named = [index for index, param in enumerate(rest.params) if param.name]
    if len(nodes) > len(named):
        raise wrong_count(node, "proceed", f"at most {len(named)}", len(nodes))
    args = list(unchanged)
    for index, given in zip(named, nodes, strict=False):
        args[index] = expressions.typed(given, scope, rest.params[index].type)
    return ir.do(ir.call(rest, *args), node.place)


def _say(node: Node, scope: Scope) -> Op:
    text, to = node.kids
    sentence, values = expressions.sentence(text, scope)
    # Who is told is worked out whether or not anybody watches, so that a mistake in it aborts every match alike.
    seats = Local("seats", UNKNOWN)
    say = ir.do(ir.make("say", UNKNOWN, values, ir.use(seats), data=sentence), node.place)
    return ir.block(ir.let(seats, movement.audience(to, scope), node.place), ir.when(ir.make("watched", BOOL), say))


def _ask(node: Node, scope: Scope) -> Op:
    otherwise = None
    if node.kind == "ask_otherwise":
        node, fallback = node.kids
        otherwise = _block(fallback, scope, in_loop=False)
    if node.kind == "ask":
        return asking.ask(node, scope, otherwise)
    lowered, guard = asking.choose(node, scope, otherwise)
    scope.symbols.guards[guard.info] = guard
    return lowered


def _finish(node: Node, scope: Scope) -> Op:
    return scenarios.finish(scope.symbols, node.kids[0].text, *scenarios.outcome(node, scope), node.place)


def _break(node: Node, scope: Scope) -> Op:
    if not scope.in_loop:
        raise Mistake(node.place, "misplaced", "`break` belongs in a loop. To leave a rule, write `stop`.")
    return Op("break", place=node.place)


def _misplaced(node: Node, _: Scope) -> Op:
    if node.kind == "use_option":
        raise Mistake(node.place, "misplaced", "`with` belongs at the top of a `scenario`.")
    raise Mistake(node.place, "misplaced", "`require` belongs at the top of a `move`, or in a `check`.")


_CHECKERS: dict[str, Callable[[Node, Scope], Op]] = {
    "if_statement": _if,
    "for_statement": _for,
    "while_statement": _while,
    "repeat_statement": _repeat,
    "let": _let,
    "local": _let,
    "assign": _assign,
    "postfix_statement": _call,
    "proceed": _proceed,
    "put": movement.put,
    "deal": movement.deal,
    "shuffle": movement.shuffle,
    "show": movement.show,
    "say": _say,
    "ask": _ask,
    "choose": _ask,
    "ask_otherwise": _ask,
    "finish": _finish,
    "check_wins": lambda _, scope: asking.check_wins(scope.symbols),
    "stop": lambda node, _: ir.returning(place=node.place),
    "break": _break,
    "nothing": lambda *_: ir.block(),
    "require": _misplaced,
    "require_check": _misplaced,
    "use_option": _misplaced,
}
