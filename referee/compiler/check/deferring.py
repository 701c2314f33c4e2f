"""Effects that wait: the bodies of `whenever` and `later`, and how they come to be resolved."""

from collections.abc import Sequence

from referee.compiler import ir
from referee.compiler.check import effect_lists, expressions
from referee.compiler.check.conversions import one_or_many
from referee.compiler.check.effect_lists import EFFECTS
from referee.compiler.check.scope import Scope
from referee.compiler.check.symbols import Symbols
from referee.compiler.check.watched import Deferred, Hook
from referee.compiler.check.watching import Lower
from referee.compiler.ir import operations as ops
from referee.compiler.ir.operations import Effect
from referee.compiler.link.linked import declares
from referee.runtime.layout import Sentence
from referee.runtime.types import BOOL, EFFECT, MOMENT, VOID, list_of, optional
from referee.syntax import tree
from referee.syntax.source import Mistake, Place

# A text, and the code that gives its values.
Told = tuple[Sentence, ir.Expr]

_RESOLVE, _RESOLVE_PENDING = "resolve", "resolve_pending"


def plain_text(name: str) -> Told:
    return Sentence((name.split("@")[0].replace("_", " "),)), ir.NewRecord(())


def source(node: tree.Lasting | tree.Later, scope: Scope) -> ir.Expr:
    """Under a card, that is `this`, unless `from` says otherwise."""
    if node.source:
        return expressions.typed(node.source, scope, optional(scope.symbols.card))
    this = scope.locals.get("this")
    return this if this and this.type.form == "card" else ir.NO_VALUE


def _deferred(symbols: Symbols, name: str, place: Place, body: ir.Block, by: ir.Expr, told: Told) -> Deferred:
    effect_lists.pending(symbols)
    function = symbols.module.function(name, place, ir.free_locals(*body))
    function.body = body
    symbols.deferred.append(
        deferred := Deferred(effect_lists.new_line(symbols, told[0], lasts=False), function, by, told[1])
    )
    symbols.module.deferred_at[deferred.info.number] = place
    effect_lists.keep(deferred.info, function.params, place)
    return deferred


def whenever(hook: Hook, body: tree.Block, scope: Scope, lower: Lower, by: ir.Expr, told: Told) -> Deferred:
    inner = scope.child()
    inner.past = past = scope.looking_back()
    deferred = _deferred(scope.symbols, hook.name, hook.place, lower(body, inner), by, told)
    deferred.recalled = past.recalled
    return deferred


def later(node: tree.Later, scope: Scope, lower: Lower) -> ir.Block:
    told = expressions.sentence(node.text, scope) if node.text else plain_text("")
    inner = Scope(scope.symbols, dict(scope.locals))
    deferred = _deferred(scope.symbols, "later", node.place, lower(node.body, inner), source(node, scope), told)
    return (ir.do(ops.DEFER, ir.NewList((record(scope.symbols, deferred),), EFFECTS), place=node.place),)


def record(symbols: Symbols, deferred: Deferred) -> ir.Expr:
    """The effect, with all that it keeps. If it recalls values, what each definition does must be known by now."""

    def kept(local: ir.Local) -> ir.Expr:
        if local not in deferred.recalled:
            return ir.use(local)
        card, value = deferred.recalled[local]
        if ir.effects(value) & Effect.USES_CHANCE:
            return ir.NO_VALUE
        attempt = ir.Try(ir.NewList((value,), list_of(value.type)))
        return ir.Select(symbols.in_play(ir.use(card)), attempt, ir.NO_VALUE, local.type)

    return effect_lists.new_effect(
        deferred.info, None, deferred.source, deferred.told, [kept(local) for local in deferred.body.params]
    )


def at_once(node: tree.AtOnce, scope: Scope, lower: Lower) -> ir.Block:
    """Only a `whenever` looks back to its start, so without one it is a plain block."""
    symbols, body = scope.symbols, lower(node.body, scope.child(in_loop=False))
    if "whenever" not in symbols.resolution.needs:
        return (ir.when(ir.TRUE, *body),)
    symbols.layout.earlier = earlier = symbols.module.own_variable("earlier", optional(MOMENT))
    outermost = ir.Local("outermost", BOOL)
    end = ir.when(ir.use(outermost), ir.Write(earlier, None, ir.NO_VALUE))
    body = ir.Rewrite(statement=lambda line: (end, line) if isinstance(line, ir.Return) else (line,)).block(body)
    start = ir.when(ir.use(outermost), ir.Write(earlier, None, ir.apply(ops.NOW)))
    return (ir.when(ir.TRUE, ir.Let(outermost, ir.apply(ops.IS_NONE, ir.Read(earlier))), start, *body, end),)


def _effects(node: tree.Expression, scope: Scope) -> ir.Expr:
    effects = one_or_many(scope.symbols, expressions.expression(node, scope), EFFECT, node)
    if not scope.symbols.layout.serial:
        effect_lists.lasting(scope.symbols)
    return effects


def cancel(node: tree.Cancel, scope: Scope) -> ir.Block:
    return (ir.do(ops.CANCEL, _effects(node.effects, scope), place=node.place),)


def resolve(node: tree.Resolve, scope: Scope) -> ir.Block:
    effect = ir.Local("effect", EFFECT)
    call = ir.Do(ir.Call(_resolver(scope.symbols), (ir.use(effect),), node.place), node.place)
    return (ir.For(effect, _effects(node.effects, scope), (ir.step(node.place), call), node.place),)


def _resolver(symbols: Symbols) -> ir.Function:
    """The rule that runs one pending effect. Its body comes last, from `finish`."""
    if _RESOLVE not in symbols.built_in:
        effect_lists.pending(symbols)
        symbols.built_in[_RESOLVE] = symbols.module.function(_RESOLVE, symbols.top, [ir.Local("effect", EFFECT)])
    return symbols.built_in[_RESOLVE]


def finish(symbols: Symbols) -> None:
    """Once all is woven: have pending effects resolved wherever the win conditions are looked at."""
    if not symbols.deferred:
        return
    module, layout, pending = symbols.module, symbols.layout, effect_lists.pending(symbols)
    _fill_resolver(_resolver(symbols), pending, symbols.deferred)
    resolving = symbols.module.own_variable("resolving", BOOL)
    settle = module.function(_RESOLVE_PENDING, symbols.top, [])
    settle.body = (ir.Write(resolving, None, ir.TRUE), _resolving_all(symbols), ir.Write(resolving, None, ir.FALSE))
    due = ir.every(ir.negated(ir.apply(ops.IS_EMPTY, pending)), ir.negated(ir.Read(resolving)))
    forget: list[ir.Stmt] = [ir.Write(layout.earlier, None, ir.NO_VALUE)] if layout.earlier else []
    first: ir.Block = (*forget, ir.when(due, ir.Do(ir.Call(settle, ()))))
    rewrite = ir.Rewrite(statement=lambda line: (*first, line) if isinstance(line, ir.CheckWins) else (line,))
    scenarios = {scenario.function for scenario in module.scenarios}
    for function in module.functions:
        function.body = rewrite.block(function.body)
        if function.symbol in scenarios:
            function.body = tuple(one for line in function.body for one in (line, *first * _sets_off(line)))
        elif function.starts:
            function.body = (ir.Write(resolving, None, ir.FALSE), *function.body)


def _sets_off(line: ir.Stmt) -> bool:
    """Whether a line of a scenario runs a rule."""
    return any(isinstance(node, ir.Call) and node.type == VOID for node in ir.walk(line))


def _fill_resolver(resolver: ir.Function, pending: ir.Expr, deferred: Sequence[Deferred]) -> None:
    (effect,) = resolver.params
    arms = (
        ir.Arm(
            effect_lists.made_by(effect, one.info),
            (ir.Do(ir.Call(one.body, tuple(effect_lists.kept_values(effect, one.info)), one.body.place)),),
        )
        for one in deferred
    )
    waits = ir.apply(ops.IN, ir.use(effect), pending)
    resolver.body = (ir.when(waits, effect_lists.cancel(effect), ir.If(tuple(arms))),)


def _resolving_all(symbols: Symbols) -> ir.Stmt:
    """The game's own `rule resolve_pending`, or else the oldest effect first."""
    entry = symbols.linked.entries.get(("action", _RESOLVE_PENDING))
    if declares(entry, tree.Rule) and not entry.removed:
        with symbols.report:
            if symbols.function(entry).params:
                raise Mistake(entry.node.place, "arguments", f"`{_RESOLVE_PENDING}` takes no parameters.")
            return ir.Do(ir.Call(symbols.function(entry), (), entry.node.place))
    pending, place = effect_lists.pending(symbols), symbols.deferred[0].body.place
    oldest = ir.Call(_resolver(symbols), (ir.apply(ops.SURE_ITEM, pending, ir.number(0), of=EFFECT),), place)
    return ir.Loop((ir.when(ir.apply(ops.IS_EMPTY, pending), ir.Break()), ir.step(place), ir.Do(oldest)), place)
