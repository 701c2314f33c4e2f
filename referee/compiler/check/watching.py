"""What declared hooks and lasting effects share: finding what they watch, naming its arguments, and their actions."""

from collections.abc import Callable, Sequence

from referee.compiler import ir
from referee.compiler.check import abilities, drop_outs, expressions, operators
from referee.compiler.check.card_tests import kind_test
from referee.compiler.check.conversions import convert, fits
from referee.compiler.check.scope import Proceeding, Scope
from referee.compiler.check.symbols import Symbols
from referee.compiler.check.watched import Hook, Watched
from referee.compiler.ir import operations as ops
from referee.runtime.types import list_of
from referee.syntax import tree
from referee.syntax.source import Mistake
from referee.text import article

# Lowers a block of statements. It is passed in, since effects are statements that have blocks.
Lower = Callable[[Sequence[tree.Statement], Scope], ir.Block]

_HOW_TO_CHANGE = {"def": "`adjust`", "check": "`extend check`", "option": "`set`", "card": "`change card`"}


def watched_by(symbols: Symbols, node: tree.Hook | tree.Lasting | tree.Until) -> Watched | None:
    """None if it was removed."""
    target = _target(symbols, node.target, isinstance(node, tree.Modifier | tree.LastingModifier))
    if target and target not in symbols.watched:
        symbols.watched[target] = Watched(symbols.module, target, symbols.me, symbols.card, list_of(symbols.ability))
    return symbols.watched[target] if target else None


def _target(symbols: Symbols, word: tree.Name, modifier: bool) -> ir.Function | None:
    value, action = symbols.find("value", word.text, word), symbols.find("action", word.text, word)
    entry = value if modifier else action
    if entry and entry.word in ("def", "rule", "move"):
        return symbols.function(entry)
    if not modifier and word.text == "put":
        return symbols.put
    if not modifier and word.text == drop_outs.RULE and symbols.drop_out:
        return symbols.drop_out
    if modifier and word.text == "abilities" and not value:
        return abilities.definition(symbols)
    if other := action or value:
        use = _HOW_TO_CHANGE.get(other.word, "`before`, `after` or `instead of`" if action else "")
        message = f"`{word.text}` is {article(other.word)} `{other.word}`." + (use and f" Change it with {use}.")
        raise Mistake(word.place, "wrong_kind", message)
    if modifier and symbols.find("value", f"Card.{word.text}", word):
        message = f"`{word.text}` is no definition. Change it in a trigger, as in `c.{word.text} += 1`."
        raise Mistake(word.place, "wrong_kind", message)
    if word.text in symbols.report.removed:
        return None
    known = symbols.linked.names("def") if modifier else [*symbols.linked.names("rule", "move"), "put", drop_outs.RULE]
    raise symbols.report.unknown(word, "definition" if modifier else "rule or move", known)


def check_count(watched: Watched, word: tree.Name, listed: Sequence[tree.Node]) -> None:
    """A hook lists as many of the parameters as it needs."""
    if len(listed) > len(watched.listed):
        whole = f"{watched.target.name}({', '.join(f'{param.name}: {param.type}' for param in watched.listed)})"
        brackets = word.place.source.place(word.place.line, word.place.end_column).through(listed[-1].place)
        raise Mistake(brackets, "arguments", f"Too many names here: it is `{whole}`.")


def require(hook: Hook, test: ir.Expr, scope: Scope) -> None:
    hook.tests.append(test)
    scope.narrow(test, True)


def require_written(hook: Hook, test: tree.Expression | None, scope: Scope) -> None:
    with scope.symbols.report:
        if test:
            require(hook, expressions.condition(test, scope), scope)


def require_type(watched: Watched, hook: Hook, param: ir.Local, written: tree.TypeName | None, scope: Scope) -> None:
    """A kind after a parameter is a condition."""
    if isinstance(written, tree.Kinds) and param.type.plain.form in ("card", "name"):
        require(hook, kind_test(scope.symbols, ir.use(param), written), scope)
    elif written and not fits(param.type, scope.symbols.type(written)):
        raise Mistake(written.place, "type", f"In `{watched.target.name}`, this is `{param.name}: {param.type}`.")


def adjustment(
    symbols: Symbols, watched: Watched, hook: Hook, node: tree.Modifier | tree.LastingModifier, value: ir.Expr
) -> ir.Block:
    if node.how == "by":
        value = operators.arithmetic(symbols, "+", [ir.use(watched.value), value], [node.target, node.amount], node)
    refuse_circle(watched, node, *hook.tests, value)
    return (ir.Assign(watched.value, convert(symbols, value, watched.value.type, node.amount), node.place),)


def refuse_circle(watched: Watched, node: tree.Node, *code: ir.Expr) -> None:
    target = watched.target
    for call in ir.walk(*code):
        if isinstance(call, ir.Call) and call.function is target and all(map(ir.is_use, call.args, target.params)):
            message = f"A modifier of `{target.name}` cannot ask for that same value. `value` is what it is so far."
            raise Mistake(call.place or node.place, "cycle", message)


def replace_once(watched: Watched, hook: Hook, mark: ir.Expr, scope: Scope) -> None:
    """Each replacement applies to an event once. `mark` tells it from all others."""
    hook.tests.append(ir.negated(ir.apply(ops.IN, mark, ir.use(watched.used))))
    used = ir.apply(ops.JOIN, ir.use(watched.used), ir.NewList((mark,), watched.used.type), of=watched.used.type)
    scope.proceeding = Proceeding(watched.chain, [*map(ir.use, watched.target.params), used])


def reaction(symbols: Symbols, watched: Watched, hook: Hook, body: ir.Block, own: Sequence[ir.Local]) -> ir.Block:
    """A trigger's body is a function of the event's arguments and its `own` locals, so that `stop` leaves only it."""
    replaces = hook.timing == "instead of"
    params = [*watched.target.params, *own, *[watched.used] * replaces]
    function = symbols.module.function(hook.name, hook.place, params)
    function.body = body
    return ir.Do(ir.Call(function, tuple(map(ir.use, params)), hook.place), hook.place), *[ir.Return()] * replaces
