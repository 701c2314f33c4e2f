"""Lowers a trigger or a modifier that is written as a statement. It starts an effect, which is a record in the table.

The effect keeps the local names that it uses, as they are when it starts. Its hooks are woven in like any other, and
run once for each record that their line has made.
"""

from referee.compiler import ir
from referee.compiler.check import deferring, effect_lists, expressions, watching
from referee.compiler.check.conversions import bounded, convert
from referee.compiler.check.deferring import Told
from referee.compiler.check.scope import Scope
from referee.compiler.check.watched import Hook, Timing, Watched
from referee.compiler.check.watching import Lower
from referee.compiler.ir import operations as ops
from referee.runtime.layout import Sentence
from referee.runtime.types import INT, SEAT, TEXT, optional
from referee.syntax import tree

_ENDS: dict[str | None, Timing] = {None: "until", "next": "until next", "before": "until before"}
_END_WORDS = {None: "“{}” ends", "next": "the next “{}” ends", "before": "the next “{}” begins"}


def lasting(node: tree.Lasting, scope: Scope, lower: Lower) -> ir.Block:
    watched = watching.watched_by(scope.symbols, node)
    return _Effect(node, scope, lower).start(watched) if watched else ()


class _Effect:
    """One such statement, while it is being checked."""

    def __init__(self, node: tree.Lasting, scope: Scope, lower: Lower) -> None:
        self._node, self._outer, self._lower, self._symbols = node, scope, lower, scope.symbols
        # Each local that the effect could keep, with its value at the start. They are new ones, as the statement may
        # itself stand in a hook on the same rule.
        self._values: dict[ir.Local, ir.Expr] = {}
        self._locals: dict[str, ir.Use | None] = {
            name: use and self._keep(name, use, use.local.mutable) for name, use in scope.locals.items()
        }
        self._holders: list[ir.Expr] = []
        self._hooks: list[tuple[Watched, Hook]] = []

    def _keep(self, name: str, value: ir.Expr, mutable: bool = False) -> ir.Use:
        self._values[local := ir.Local(name, value.type, mutable)] = value
        return ir.use(local)

    def start(self, watched: Watched) -> ir.Block:
        node, symbols = self._node, self._symbols
        effect_lists.lasting(symbols)
        timing: Timing = node.timing if isinstance(node, tree.LastingTrigger) else "adjust"
        hook, scope = self._hook(watched, node, timing)
        # It is on the first card that its own brackets name, or else on the first seat.
        holder = min(self._holders, key=lambda one: one.type.plain.form, default=None)
        hook.pinned = holder is not None and node.holder is None
        holder = self._holder(node.holder) if node.holder else holder
        written = expressions.sentence(node.text, self._outer) if node.text else None
        source = self._keep("source", deferring.source(node, self._outer))
        if isinstance(node, tree.LastingModifier):
            told = self._modify(watched, hook, node, scope)
        else:
            told = deferring.plain_text(f"{node.timing} {node.target.text}")
            self._react(watched, hook, node, scope, source, written or told)
        sentence, values = written or told
        info = effect_lists.new_line(symbols, sentence, lasts=True, until=self._end())
        kept = self._used([part for _, one in self._hooks for part in _parts(one)])
        effect_lists.keep(info, kept, node.place)
        for on, one in self._hooks:
            one.line, one.kept = info, tuple(map(ir.Let, kept, effect_lists.kept_values(on.effect, info)))
            on.hooks.append(one)
        record = effect_lists.new_effect(info, holder, source, values, [*map(ir.use, kept)])
        lets = (ir.Let(local, self._values[local], node.place) for local in self._used([record]))
        return (ir.when(ir.TRUE, *lets, ir.do(ops.START_EFFECT, record, place=node.place)),)

    def _used(self, code: list[ir.Node]) -> list[ir.Local]:
        used = ir.locals_in(*code)
        return [local for local in self._values if local in used]

    def _hook(self, watched: Watched, node: tree.Lasting | tree.Until, timing: Timing) -> tuple[Hook, Scope]:
        symbols, hook = self._symbols, Hook(timing, node.target.text, node.place)
        scope = Scope.of(symbols, [symbols.me] if symbols.me in watched.target.params else [])
        scope.locals |= self._locals
        watching.check_count(watched, node.target, node.patterns)
        for pattern, param in zip(node.patterns, watched.listed, strict=False):
            if isinstance(name := pattern.value, tree.Name) and name in symbols.resolution.declarations:
                scope.locals[name.text] = ir.use(param)
                self._warn_if_hiding(name)
            else:
                hook.tests.append(ir.apply(ops.EQUAL, ir.use(param), self._pin(pattern.value, param)))
            watching.require_type(watched, hook, param, pattern.type, scope)
        self._hooks.append((watched, hook))
        return hook, scope

    def _pin(self, node: tree.Expression, param: ir.Local) -> ir.Expr:
        """The value that an argument must have."""
        symbols, value = self._symbols, expressions.expression(node, self._outer)
        wanted = symbols.card if param.type.plain.form == "card" else param.type.plain
        pinned = self._keep(
            param.name, convert(symbols, value, optional(wanted) if param.type.form == "optional" else wanted, node)
        )
        if pinned.type.plain.form in ("card", "seat"):
            self._holders.append(pinned)
        return pinned

    def _holder(self, node: tree.Expression) -> ir.Expr:
        value = expressions.expression(node, self._outer)
        wanted = self._symbols.card if value.type.plain.form == "card" else SEAT
        return self._keep("holder", convert(self._symbols, value, wanted, node))

    def _warn_if_hiding(self, name: tree.Name) -> None:
        if ("value", name.text) in self._symbols.linked.entries or name.text in self._symbols.members:
            message = f"Here `{name.text}` is a new name, and fits any value. For just that one, use `let` first."
            self._symbols.report.warn(name.place, "misleading", message)

    def _modify(self, watched: Watched, hook: Hook, node: tree.LastingModifier, scope: Scope) -> Told:
        """The amount is worked out at the start, unless it needs `value` or an argument."""
        scope.locals["value"] = ir.use(watched.value)
        watching.require_written(hook, node.test, scope)
        amount, name = expressions.expression(node.amount, scope), node.target.text.split("@")[0].replace("_", " ")
        needed = ir.free_locals(amount)
        live = not set(needed) <= self._values.keys()
        pairs = zip((pattern.value for pattern in node.patterns), watched.listed, strict=False)
        named = ((self._locals.get(word.text), param) for word, param in pairs if isinstance(word, tree.Name))
        as_arguments = ir.renaming({use.local: param for use, param in named if use})
        watching.refuse_circle(watched, node, *map(as_arguments.expression, (*hook.tests, *[amount] * live)))
        if live:
            hook.action = watching.adjustment(self._symbols, watched, hook, node, amount)
            return Sentence((f"{name} is changed",)), ir.NewRecord(())
        if node.how == "to" or watched.value.type.form == "list":
            amount = convert(self._symbols, amount, watched.value.type, node.amount)
        lets = tuple(ir.Let(local, self._values[local]) for local in needed)
        fixed = self._keep("amount", bounded(expressions.shown(ir.With(lets, amount), node.amount), node.amount))
        hook.action = watching.adjustment(self._symbols, watched, hook, node, fixed)
        if node.how == "to" or fixed.type != INT:
            return Sentence((f"{name} {'becomes' if node.how == 'to' else '+'} ", fixed.type)), ir.NewRecord((fixed,))
        sign = ir.Select(ir.apply(ops.LESS, fixed, ir.number(0)), ir.text(""), ir.text("+"), TEXT)
        return Sentence((f"{name} ", TEXT, INT)), ir.NewRecord((sign, fixed))

    def _react(
        self, watched: Watched, hook: Hook, node: tree.LastingTrigger, scope: Scope, source: ir.Expr, told: Told
    ) -> None:
        symbols, effect = self._symbols, ir.use(watched.effect)
        if node.timing == "instead of":
            watching.replace_once(watched, hook, ir.apply(ops.NEGATE, ir.apply(ops.EFFECT_SERIAL, effect)), scope)
        watching.require_written(hook, node.test, scope)
        if node.timing == "whenever":
            hook.deferred = deferring.whenever(
                hook, node.body, scope, self._lower, source, (told[0], self._keep("told", told[1]))
            )
        else:
            body = self._lower(node.body, scope)
            own = [*self._used([*body]), *[watched.effect] * (node.timing == "instead of")]
            hook.action = watching.reaction(symbols, watched, hook, body, own)
        if node.once and hook.deferred:
            self._hooks.append((watched, Hook("heard", hook.name, node.place, [*hook.tests], _ending(watched))))
        elif node.once:
            hook.tests.append(self._unspent(watched))
            hook.action = (*_ending(watched), *hook.action)

    def _unspent(self, watched: Watched) -> ir.Expr:
        """An effect also hears the event in which its card has left play, although that has ended it."""
        symbols, effect = self._symbols, ir.use(watched.effect)
        card = ir.apply(ops.EFFECT_CARD, effect)
        has_left = ir.negated(symbols.in_play(ir.apply(ops.UNWRAP, card, of=symbols.card)))
        lasts = ir.apply(ops.IN, effect, effect_lists.lasting(symbols))
        return ir.Logic("or", (lasts, ir.every(ir.negated(ir.apply(ops.IS_NONE, card)), has_left)))

    def _end(self) -> str:
        """Watches for the end of the effect, and gives that in words."""
        node = self._node.until
        if node is None or (watched := watching.watched_by(self._symbols, node)) is None:
            return ""
        hook, scope = self._hook(watched, node, _ENDS[node.moment])
        watching.require_written(hook, node.test, scope)
        hook.action = _ending(watched)
        return _END_WORDS[node.moment].format(node.target.text.split("@")[0].replace("_", " "))


def _ending(watched: Watched) -> ir.Block:
    return (effect_lists.cancel(watched.effect),)


def _parts(hook: Hook) -> list[ir.Node]:
    """All the code of a hook, to find the locals that it needs."""
    if (deferred := hook.deferred) is None:
        return [*hook.tests, *hook.action]
    return [*hook.tests, deferred.source, deferred.told, *map(ir.use, deferred.body.params)]
