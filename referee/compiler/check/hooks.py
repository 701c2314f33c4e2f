"""Checks declared triggers, replacements and modifiers, and lowers each to its tests and its action."""

from referee.compiler import ir
from referee.compiler.check import abilities, deferring, expressions, watching
from referee.compiler.check.card_tests import bearer_test
from referee.compiler.check.scope import Scope
from referee.compiler.check.statements import statements
from referee.compiler.check.symbols import Symbols
from referee.compiler.check.watched import Hook, Watched
from referee.compiler.check.zones import family_named
from referee.compiler.ir import operations as ops
from referee.compiler.link.linked import Entry
from referee.syntax import tree
from referee.syntax.source import Mistake


def check_hooks(symbols: Symbols) -> None:
    for entry in symbols.linked.hooks():
        with symbols.report:
            if watched := watching.watched_by(symbols, entry.node):
                hook = _hook(symbols, watched, entry)
                watched.hooks.append(hook)


def _hook(symbols: Symbols, watched: Watched, entry: Entry[tree.Hook]) -> Hook:
    node, this = entry.node, ir.use(watched.this)
    hook = Hook(node.timing if isinstance(node, tree.Trigger) else "adjust", entry.name, node.place)
    scope = Scope.of(symbols, [symbols.me] if symbols.me in watched.target.params else [])
    if entry.bearer:
        scope.locals["this"], hook.bearer = this, abilities.bearer_named(symbols, entry.bearer)
        watching.require(hook, bearer_test(symbols, this, hook.bearer, ir.use(watched.has)), scope)
    elif node.zones:
        raise Mistake(node.zones[0].place, "misplaced", "`while in` belongs to the ability of a card or a kind.")
    _bind(watched, hook, node, scope)
    if entry.bearer and (node.zones or not hook.bound):
        in_play = [family for family in symbols.layout.families if family.in_play]
        hook.zones = [family_named(symbols, name) for name in node.zones] or in_play
        hook.tests.append(ir.Lookup(symbols.zone_table(hook.zones), ir.apply(ops.WHERE, this)))
    if isinstance(node, tree.Modifier):
        scope.locals["value"] = ir.use(watched.value)
        watching.require_written(hook, node.test, scope)
        hook.action = watching.adjustment(symbols, watched, hook, node, expressions.expression(node.amount, scope))
        return hook
    if node.timing == "instead of":
        # Each card that has the replacement has a mark of its own.
        mark: ir.Expr = ir.number(len(watched.hooks) * (len(symbols.layout.cards) + 1))
        mark = ir.apply(ops.ADD, mark, ir.apply(ops.NUMBER, this)) if entry.bearer else mark
        watching.replace_once(watched, hook, mark, scope)
    watching.require_written(hook, node.test, scope)
    if node.timing == "whenever":
        told = deferring.plain_text(node.label.text if node.label else f"after {node.target.text}")
        source = this if entry.bearer else ir.NO_VALUE
        hook.deferred = deferring.whenever(hook, node.body, scope, statements, source, told)
    else:
        own = [watched.this] if entry.bearer else []
        hook.action = watching.reaction(symbols, watched, hook, statements(node.body, scope), own)
    return hook


def _bind(watched: Watched, hook: Hook, node: tree.Hook, scope: Scope) -> None:
    watching.check_count(watched, node.target, node.params)
    _warn_of_names(scope.symbols, watched, node)
    for written, param in zip(node.params, watched.listed, strict=False):
        if written.name.text != "this":
            scope.locals[written.name.text] = ir.use(param)
            scope.note(written.name)
            watching.require_type(watched, hook, param, written.type, scope)
        elif "this" not in scope.locals or param.type.form != "card":
            raise Mistake(written.name.place, "misplaced", "`this` stands for a card, in that card's own ability.")
        else:
            hook.bound = param
            hook.tests.insert(0, ir.apply(ops.EQUAL, ir.use(watched.this), ir.use(param)))


def _warn_of_names(symbols: Symbols, watched: Watched, node: tree.Hook) -> None:
    """Parameters go by position, so a parameter's own name, used for something else, is likely a slip."""
    warn, uses, names = symbols.report.warn, symbols.resolution.uses, [param.name for param in watched.listed]
    listed, whole = [param.name for param in node.params], f"`{watched.target.name}({', '.join(names)})`"
    for word, name in zip(listed, names, strict=False):
        if word.text not in (name, "this") and word.text in names:
            warn(word.place, "misleading", f"Parameters go by position, so this is the `{name}` of {whole}.")
    unlisted = set(names[len(listed) :])
    for word in node.names() if unlisted else ():
        if word.text in unlisted and (meant := uses.get(word)) and (meant.word, meant.name) == ("var", word.text):
            warn(word.place, "misleading", f"This is the variable `{word.text}`. For the parameter, write {whole}.")
