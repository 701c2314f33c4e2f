"""Weaves triggers, replacements and modifiers into the rules and definitions that they watch.

They apply in tiers, as `order` lines say. Within a tier those of the game come first, by name, and then cards'
abilities: by seat from the active one, then by place on the table, then by name.
"""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from graphlib import CycleError, TopologicalSorter
from itertools import groupby

from referee.compiler import expressions, ir
from referee.compiler.cards import family_named
from referee.compiler.conversions import convert, fits, kind_test
from referee.compiler.ir import Function, Local, Op
from referee.compiler.link import Entry
from referee.compiler.statements import statements
from referee.compiler.symbols import Scope, Symbols
from referee.runtime.layout import Family
from referee.runtime.types import BOOL, INT, UNKNOWN, list_of
from referee.syntax.source import Mistake
from referee.syntax.tree import Node
from referee.text import article


@dataclass(eq=False)
class Hook:
    """An ability has `bearers`. It is `bound` if `this` is one of the arguments, and otherwise works in `zones`."""

    entry: Entry
    timing: str
    tests: list[Op]
    action: Op
    bearers: range | list[int]
    bound: Local | None
    zones: list[Family]


class Weaving:
    """The hooks on one rule or definition. They share its parameters."""

    def __init__(self, symbols: Symbols, target: Function) -> None:
        self.symbols, self.target = symbols, target
        self.hooks: list[Hook] = []
        self.this = Local("this", symbols.card)
        self.value = Local("value", target.result or UNKNOWN, mutable=True)
        # The replacements that have already had their turn at this event.
        self.used = Local("", list_of(INT))
        # `me`, which a move's hooks do not list, and the other parameters that users never see, have no name here.
        params = [Local("" if param is symbols.me else param.name, param.type) for param in target.params]
        self.chain = symbols.function(target.name, target.place, [*params, self.used])

    def add(self, entry: Entry) -> None:
        symbols, node = self.symbols, entry.node
        params, zones, when = (node.kids[index] for index in ((2, 3, 4) if node.kind == "trigger" else (1, 4, 5)))
        scope = Scope(symbols, {"me": ir.use(symbols.me)} if symbols.me in self.target.params else {})
        tests: list[Op] = []
        bearers: range | list[int] = []
        if entry.bearer:
            scope.names["this"] = ir.use(self.this)
            tests.append(kind_test(symbols, ir.use(self.this), entry.bearer))
            scope.narrow(tests[0], True)
            bearers = self._bearers(entry.bearer.text)
        elif zones:
            raise Mistake(zones.place, "misplaced", "`while in` belongs to the ability of a card or a kind.")
        bound = self._bind(entry, params, scope, tests)
        families = [family_named(symbols, word) for word in zones.kids] if zones else []
        if entry.bearer and not zones and not bound:
            families = [family for family in symbols.layout.families if family.in_play]
        if entry.bearer and (zones or not bound):
            tests.append(ir.lookup(symbols.zone_table(families), ir.make("where", INT, ir.use(self.this))))
        if node.kind == "modifier":
            scope.names["value"] = ir.use(self.value)
        with symbols.report:
            if when:
                tests.append(expressions.condition(when, scope))
                scope.narrow(tests[-1], True)
        timing = node.kids[0].words() if node.kind == "trigger" else "adjust"
        action = self._adjustment(node, scope) if timing == "adjust" else self._reaction(entry, timing, scope, tests)
        for op in (op for part in (*tests, action) for op in part.walk()) if timing == "adjust" else ():
            if op.code == "call" and op.data is self.target and [arg.data for arg in op.args] == self.target.params:
                message = (
                    f"A modifier of `{self.target.name}` cannot ask for that same value. `value` is what it is so far."
                )
                raise Mistake(op.place or node.place, "cycle", message)
        self.hooks.append(Hook(entry, timing, tests, action, bearers, bound, families))

    def _bearers(self, name: str) -> range | list[int]:
        if name in self.symbols.kinds:
            return [card for card, has in enumerate(self.symbols.kind_table(self.symbols.kinds[name].members)) if has]
        design = self.symbols.layout.design_named[name]
        return range(design.first, design.first + design.copies)

    def _bind(self, entry: Entry, params: Node | None, scope: Scope, tests: list[Op]) -> Local | None:
        """Name as many of the parameters as the hook lists. A kind after one is a condition."""
        symbols, bound = self.symbols, None
        own = [param for param, seen in zip(self.target.params, self.chain.params, strict=False) if seen.name]
        if params and len(params.kids) > len(own):
            listed = ", ".join(f"{param.name}: {param.type}" for param in own)
            raise Mistake(params.place, "arguments", f"Too many names here: it is `{self.target.name}({listed})`.")
        self._warn_of_names(entry, [one.kids[0] for one in params.kids] if params else [], own)
        for (word, of), param in zip((one.kids for one in params.kids) if params else (), own, strict=False):
            if word.text == "this":
                if "this" not in scope.names or param.type.form != "card":
                    raise Mistake(word.place, "misplaced", "`this` stands for a card, in that card's own ability.")
                bound = param
                tests.insert(0, ir.make("==", BOOL, ir.use(self.this), ir.use(param)))
                continue
            scope.names[word.text] = ir.use(param)
            if of and of.kind == "kinds" and param.type.plain.form in ("card", "name"):
                tests.append(kind_test(symbols, ir.use(param), of))
                scope.narrow(tests[-1], True)
            elif of and not fits(param.type, symbols.type(of)):
                raise Mistake(of.place, "type", f"In `{self.target.name}`, this is `{param.name}: {param.type}`.")
        return bound

    def _warn_of_names(self, entry: Entry, listed: list[Node], own: list[Local]) -> None:
        """Parameters go by position, so a parameter's own name, used for something else, is likely a slip."""
        names, warn = [param.name for param in own], self.symbols.report.warn
        whole = f"`{self.target.name}({', '.join(names)})`"
        for word, name in zip(listed, names, strict=False):
            if word.text != name and word.text in names:
                warn(word.place, "misleading", f"Parameters go by position, so this is the `{name}` of {whole}.")
        unlisted = set(names[len(listed) :]) - {word.text for word in listed}
        for node in entry.node.walk():
            variable = self.symbols.linked.entries.get(("value", node.text))
            if node.kind == "name" and node.text in unlisted and variable and variable.word == "var":
                warn(node.place, "misleading", f"This is the variable `{node.text}`. For the parameter, write {whole}.")

    def _adjustment(self, node: Node, scope: Scope) -> Op:
        _, _, how, amount, *_ = node.kids
        value = expressions.expression(amount, scope)
        if how.words() == "by":
            value = expressions.arithmetic(scope, "+", [ir.use(self.value), value], [node.kids[0], amount], node)
        return ir.assign(self.value, convert(self.symbols, value, self.value.type, amount), node.place)

    def _reaction(self, entry: Entry, timing: str, scope: Scope, tests: list[Op]) -> Op:
        params = [*self.target.params, *([self.this] if entry.bearer else [])]
        args = [ir.use(param) for param in params]
        if timing == "instead of":
            # Each replacement, of each card that has it, applies to an event once.
            mark = ir.const(len(self.hooks) * (len(self.symbols.layout.cards) + 1))
            mark = ir.make("+", INT, mark, ir.use(self.this)) if entry.bearer else mark
            fresh = ir.negated(ir.make("in", BOOL, mark, ir.use(self.used)))
            tests.insert(len(tests) - bool(entry.node.kids[4]), fresh)
            used = ir.make("join", self.used.type, ir.use(self.used), ir.pack(mark))
            scope.proceed = self.chain, [*args[: len(self.target.params)], used]
            params, args = [*params, self.used], [*args, ir.use(self.used)]
        body = self.symbols.function(entry.name, entry.node.place, params)
        body.body = statements(entry.node.kids[-1].kids, scope)
        return ir.block(ir.do(ir.call(body, *args), entry.node.place), *[ir.returning()] * (timing == "instead of"))

    def weave(self, tiers: dict[str, int], reset: Op) -> None:
        """`reset` puts back the variables that last `until` this rule, which each `proceed` must do."""
        symbols, target = self.symbols, self.target
        hooks = sorted(
            self.hooks, key=lambda hook: (tiers.get(hook.entry.name, 0), bool(hook.entry.bearer), hook.entry.name)
        )

        def run(timing: str) -> Op:
            groups = groupby(
                (hook for hook in hooks if hook.timing == timing),
                key=lambda hook: (tiers.get(hook.entry.name, 0), bool(hook.entry.bearer)),
            )
            return ir.block(*(self._group(list(group)) for _, group in groups))

        core = symbols.function(target.name, target.place, target.params, target.result)
        core.body = target.body
        original = ir.call(core, *map(ir.use, target.params))
        if target.result is not None:
            target.body = ir.block(ir.let(self.value, original), run("adjust"), ir.returning(ir.use(self.value)))
            return
        target.body = ir.block(run("before"), ir.do(original), run("after"))
        if any(hook.timing == "instead of" for hook in hooks):
            self.chain.params = [*target.params, self.used]
            self.chain.body = ir.block(run("instead of"), target.body, reset)
            target.body = ir.block(ir.do(ir.call(self.chain, *map(ir.use, target.params), ir.pack())))

    def _group(self, hooks: list[Hook]) -> Op:
        body = [
            ir.make("if", UNKNOWN, ir.every(*h.tests), ir.block(h.action), ir.block(), place=h.entry.node.place)
            for h in hooks
        ]
        if not hooks[0].entry.bearer:
            return ir.block(*body)
        bound = list(dict.fromkeys(hook.bound for hook in hooks if hook.bound))
        free = [hook for hook in hooks if not hook.bound]
        if len(bound) == 1 and not free:
            return ir.block(ir.let(self.this, ir.use(bound[0])), *body)
        cards = ir.const(tuple(sorted({card for hook in free for card in hook.bearers})), list_of(self.this.type))
        zones = ir.const(self.symbols.zone_table(family for hook in free for family in hook.zones), UNKNOWN)
        return ir.each(self.this, ir.make("bearers", cards.type, cards, zones, ir.pack(*map(ir.use, bound))), *body)


def check_hooks(symbols: Symbols) -> Callable[[dict[Function, Op]], None]:
    """Check every hook. The function returned weaves them in, once all the bodies that they wrap are checked."""
    weavings: dict[Function, Weaving] = {}
    for entry in symbols.linked.each("trigger", "modifier"):
        with symbols.report:
            if (target := _target(symbols, entry)) is not None:
                if target not in weavings:
                    weavings[target] = Weaving(symbols, target)
                weavings[target].add(entry)
    tiers = _tiers(symbols)

    def weave(resets: dict[Function, Op]) -> None:
        for target, weaving in weavings.items():
            weaving.weave(tiers, resets.get(target, ir.block()))

    return weave


def target_word(entry: Entry) -> Node:
    word: Node = entry.node.kids[entry.word == "trigger"]
    return word


def _target(symbols: Symbols, entry: Entry) -> Function | None:
    word, modifier = target_word(entry), entry.word == "modifier"
    definition, action = symbols.entry("value", word.text, word), symbols.entry("action", word.text, word)
    found: Function | None = None
    if modifier and definition and definition.word == "def":
        found = symbols.meaning(definition)
    elif not modifier and action and action.word != "check":
        found = symbols.meaning(action)
    elif not modifier and word.text == "put":
        found = symbols.put
    elif other := action or definition:
        uses = {"def": "`adjust`", "check": "`extend check`", "option": "`set`", "card": "`change card`"}
        use = uses.get(other.word, "`before`, `after` or `instead of`" if action else "")
        raise Mistake(
            word.place,
            "wrong_kind",
            f"`{word.text}` is {article(other.word)} `{other.word}`." + (use and f" Change it with {use}."),
        )
    elif modifier and symbols.entry("value", f"Card.{word.text}", word):
        raise Mistake(
            word.place,
            "wrong_kind",
            f"`{word.text}` is no definition. Change it in a trigger, as in `c.{word.text} += 1`.",
        )
    elif word.text not in symbols.report.removed:
        known = symbols.names("def") if modifier else [*symbols.names("rule", "move"), "put"]
        raise symbols.report.unknown(word, "definition" if modifier else "rule or move", known)
    return found


def _tiers(symbols: Symbols) -> dict[str, int]:
    earlier: dict[str, set[str]] = defaultdict(set)
    for node in symbols.linked.others["order"]:
        with symbols.report:
            first, timing, second = node.kids
            for word in (first, second):
                if ("hook", word.text) not in symbols.linked.entries:
                    raise symbols.report.unknown(word, "trigger or modifier", symbols.names("trigger", "modifier"))
            if timing.words() == "instead of":
                raise Mistake(timing.place, "syntax", "Write `order … before …` or `order … after …`.")
            first, second = (first, second) if timing.words() == "before" else (second, first)
            earlier[second.text].add(first.text)
    tiers: dict[str, int] = {}
    try:
        for name in TopologicalSorter(earlier).static_order():
            tiers[name] = max((tiers[other] + 1 for other in earlier.get(name, ())), default=0)
    except CycleError as error:
        circle = ", ".join(sorted(set(error.args[1])))
        symbols.report.error(
            symbols.linked.others["order"][-1].place, "cycle", f"These are ordered in a circle: {circle}."
        )
    return tiers
