"""Checks triggers, replacements and modifiers, and lowers each to its tests and its action."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from referee.compiler import ir
from referee.compiler.check import drop_outs, expressions, operators
from referee.compiler.check.card_tests import kind_test
from referee.compiler.check.conversions import convert, fits
from referee.compiler.check.scope import Proceeding, Scope
from referee.compiler.check.statements import statements
from referee.compiler.check.symbols import Symbols
from referee.compiler.check.zones import family_named
from referee.compiler.ir import operations as ops
from referee.compiler.link.linked import Entry
from referee.runtime.layout import Family
from referee.runtime.types import INT, list_of
from referee.syntax import tree
from referee.syntax.source import Mistake
from referee.text import article

_HOW_TO_CHANGE = {"def": "`adjust`", "check": "`extend check`", "option": "`set`", "card": "`change card`"}


@dataclass(eq=False)
class Hook:
    """An ability has `bearers`. It is `bound` if `this` is one of the arguments, and otherwise works in `zones`."""

    entry: Entry[tree.Hook]
    tests: list[ir.Expr] = field(default_factory=list)
    action: ir.Block = ()
    bearers: Sequence[int] = ()
    bound: ir.Local | None = None
    zones: list[Family] = field(default_factory=list)

    @property
    def timing(self) -> str:
        return self.entry.node.timing if isinstance(self.entry.node, tree.Trigger) else "adjust"


class Watched:
    """A rule or a definition, with the hooks on it. They share its parameters."""

    def __init__(self, symbols: Symbols, target: ir.Function) -> None:
        self._symbols = symbols
        self.target = target
        self.hooks: list[Hook] = []
        self.this = ir.Local("this", symbols.card)
        self.value = ir.Local("value", target.result, mutable=True)
        # The replacements that have already had their turn at this event.
        self.used = ir.Local("", list_of(INT))
        # What `proceed` calls. `me`, which a move's hooks do not list, and the other parameters that users never see
        # have no name here.
        params = [ir.Local("" if param is symbols.me else param.name, param.type) for param in target.params]
        self.chain = symbols.module.function(target.name, target.place, [*params, self.used])

    def add(self, entry: Entry[tree.Hook]) -> None:
        symbols, node, hook = self._symbols, entry.node, Hook(entry)
        scope = Scope.of(symbols, [symbols.me] if symbols.me in self.target.params else [])
        if entry.bearer:
            scope.locals["this"] = ir.use(self.this)
            self._require(
                hook, kind_test(symbols, ir.use(self.this), tree.Kinds(entry.bearer.place, (entry.bearer,))), scope
            )
            hook.bearers = self._bearers(entry.bearer.text)
        elif node.zones:
            raise Mistake(node.zones[0].place, "misplaced", "`while in` belongs to the ability of a card or a kind.")
        self._bind(hook, scope)
        if entry.bearer and (node.zones or not hook.bound):
            in_play = [family for family in symbols.layout.families if family.in_play]
            hook.zones = [family_named(symbols, name) for name in node.zones] or in_play
            hook.tests.append(ir.Lookup(symbols.zone_table(hook.zones), ir.apply(ops.WHERE, ir.use(self.this))))
        if isinstance(node, tree.Modifier):
            scope.locals["value"] = ir.use(self.value)
        elif node.timing == "instead of":
            self._replace_once(hook, scope)
        with symbols.report:
            if node.test:
                self._require(hook, expressions.condition(node.test, scope), scope)
        hook.action = (
            self._adjustment(hook, node, scope)
            if isinstance(node, tree.Modifier)
            else self._reaction(entry, node, scope)
        )
        self.hooks.append(hook)

    def _require(self, hook: Hook, test: ir.Expr, scope: Scope) -> None:
        hook.tests.append(test)
        scope.narrow(test, True)

    def _bearers(self, name: str) -> Sequence[int]:
        symbols = self._symbols
        if name in symbols.kinds:
            return [card for card, has in enumerate(symbols.kind_table(symbols.kinds[name].members)) if has]
        design = symbols.designs[name]
        return range(design.first, design.first + design.copies)

    def _bind(self, hook: Hook, scope: Scope) -> None:
        """Name as many of the parameters as the hook lists. A kind after one is a condition."""
        symbols, listed = self._symbols, hook.entry.node.params
        own = [param for param, seen in zip(self.target.params, self.chain.params, strict=False) if seen.name]
        if len(listed) > len(own):
            whole = f"{self.target.name}({', '.join(f'{param.name}: {param.type}' for param in own)})"
            name = hook.entry.node.target.place
            brackets = name.source.place(name.line, name.end_column).through(listed[-1].place)
            raise Mistake(brackets, "arguments", f"Too many names here: it is `{whole}`.")
        self._warn_of_names(hook.entry.node, [param.name for param in own])
        for node, param in zip(listed, own, strict=False):
            if node.name.text == "this":
                if "this" not in scope.locals or param.type.form != "card":
                    raise Mistake(node.name.place, "misplaced", "`this` stands for a card, in that card's own ability.")
                hook.bound = param
                hook.tests.insert(0, ir.apply(ops.EQUAL, ir.use(self.this), ir.use(param)))
                continue
            scope.locals[node.name.text] = ir.use(param)
            if isinstance(node.type, tree.Kinds) and param.type.plain.form in ("card", "name"):
                self._require(hook, kind_test(symbols, ir.use(param), node.type), scope)
            elif node.type and not fits(param.type, symbols.type(node.type)):
                raise Mistake(
                    node.type.place, "type", f"In `{self.target.name}`, this is `{param.name}: {param.type}`."
                )

    def _warn_of_names(self, node: tree.Hook, names: list[str]) -> None:
        """Parameters go by position, so a parameter's own name, used for something else, is likely a slip."""
        warn, uses = self._symbols.report.warn, self._symbols.resolution.uses
        listed, whole = [param.name for param in node.params], f"`{self.target.name}({', '.join(names)})`"
        for word, name in zip(listed, names, strict=False):
            if word.text != name and word.text in names:
                warn(word.place, "misleading", f"Parameters go by position, so this is the `{name}` of {whole}.")
        unlisted = set(names[len(listed) :])
        for word in node.names() if unlisted else ():
            if word.text in unlisted and (meant := uses.get(word)) and (meant.word, meant.name) == ("var", word.text):
                warn(word.place, "misleading", f"This is the variable `{word.text}`. For the parameter, write {whole}.")

    def _adjustment(self, hook: Hook, node: tree.Modifier, scope: Scope) -> ir.Block:
        symbols, target = self._symbols, self.target
        value = expressions.expression(node.amount, scope)
        if node.how == "by":
            value = operators.arithmetic(symbols, "+", [ir.use(self.value), value], [node.target, node.amount], node)
        for call in ir.walk(*hook.tests, value):
            if isinstance(call, ir.Call) and call.function is target and all(map(ir.is_use, call.args, target.params)):
                message = f"A modifier of `{target.name}` cannot ask for that same value. `value` is what it is so far."
                raise Mistake(call.place or node.place, "cycle", message)
        return (ir.Assign(self.value, convert(symbols, value, self.value.type, node.amount), node.place),)

    def _replace_once(self, hook: Hook, scope: Scope) -> None:
        """Each replacement, of each card that has it, applies to an event once."""
        mark: ir.Expr = ir.number(len(self.hooks) * (len(self._symbols.layout.cards) + 1))
        if hook.entry.bearer:
            mark = ir.apply(ops.ADD, mark, ir.apply(ops.NUMBER, ir.use(self.this)))
        hook.tests.append(ir.negated(ir.apply(ops.IN, mark, ir.use(self.used))))
        used = ir.apply(ops.JOIN, ir.use(self.used), ir.NewList((mark,), self.used.type), of=self.used.type)
        scope.proceeding = Proceeding(self.chain, [*map(ir.use, self.target.params), used])

    def _reaction(self, entry: Entry[tree.Hook], node: tree.Trigger, scope: Scope) -> ir.Block:
        replaces = node.timing == "instead of"
        params = [*self.target.params, *[self.this] * bool(entry.bearer), *[self.used] * replaces]
        body = self._symbols.module.function(entry.name, node.place, params)
        body.body = statements(node.body, scope)
        return ir.Do(ir.Call(body, tuple(map(ir.use, params)), node.place), node.place), *[ir.Return()] * replaces


def check_hooks(symbols: Symbols) -> list[Watched]:
    watched: dict[ir.Function, Watched] = {}
    for entry in symbols.linked.hooks():
        with symbols.report:
            if target := _target(symbols, entry.node):
                if target not in watched:
                    watched[target] = Watched(symbols, target)
                watched[target].add(entry)
    return list(watched.values())


def _target(symbols: Symbols, node: tree.Hook) -> ir.Function | None:
    """None if it was removed."""
    word, modifier = node.target, isinstance(node, tree.Modifier)
    value, action = symbols.find("value", word.text, word), symbols.find("action", word.text, word)
    entry = value if modifier else action
    if entry and entry.word in ("def", "rule", "move"):
        return symbols.function(entry)
    if not modifier and word.text == "put":
        return symbols.put
    if not modifier and word.text == drop_outs.RULE and symbols.drop_out:
        return symbols.drop_out.rule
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
