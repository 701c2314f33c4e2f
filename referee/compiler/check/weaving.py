"""Weaves hooks, and the ends of `until`, into the rules and definitions that they belong to.

Hooks apply in tiers, as `order` lines say. Within a tier those of the game come first, by name, then lasting effects,
the oldest first, and then cards' abilities: by seat from the active one, then by place on the table, then by name.
"""

from collections import defaultdict
from graphlib import CycleError, TopologicalSorter
from itertools import groupby

from referee.compiler import ir
from referee.compiler.check import abilities, deferring, effect_lists, gaining
from referee.compiler.check.effect_lists import EFFECTS
from referee.compiler.check.symbols import Symbols
from referee.compiler.check.watched import Hook, Timing, Watched
from referee.compiler.ir import operations as ops
from referee.compiler.ir.call_graph import CallGraph
from referee.compiler.link.linked import Entry
from referee.runtime.types import BOOL, VOID, list_of
from referee.syntax import tree
from referee.syntax.source import Mistake


def weave(symbols: Symbols) -> None:
    tiers, resets = _tiers(symbols), _resets(symbols)
    weavers = [_Weaver(symbols, watched, tiers) for watched in symbols.watched.values()]
    for weaver in (one for one in weavers if one.target.result != VOID):
        weaver.definition()
    if symbols.deferred:
        CallGraph(symbols.module.functions).note_effects()
    for weaver in (one for one in weavers if one.target.result == VOID):
        weaver.rule(resets.get(weaver.target, ()))
    for rule, reset in resets.items():
        rule.body = (ir.Do(_moved_out(symbols, rule)), *reset)
    deferring.finish(symbols)


def _moved_out(symbols: Symbols, function: ir.Function) -> ir.Call:
    """A call that does what the function does now, so that its body can be replaced."""
    core = symbols.module.function(function.name, function.place, function.params, function.result)
    core.body = function.body
    return ir.Call(core, tuple(map(ir.use, function.params)), function.place)


class _Weaver:
    """Gives one rule or definition its new body."""

    def __init__(self, symbols: Symbols, watched: Watched, tiers: dict[str, int]) -> None:
        self._symbols, self._watched, self._tiers = symbols, watched, tiers
        self.target = watched.target
        # What gives a card's abilities, if they can change.
        self._abilities = abilities.definition(symbols) if abilities.can_change(symbols) else None
        # The effects that lasted when the event began, and the abilities that its cards had.
        self._lasted = ir.Local("lasted", EFFECTS)
        self._had = {param: ir.Local("had", watched.has.type) for param in self.target.params}

    def definition(self) -> None:
        hooks = self._hooks("adjust")
        if self.target is not self._abilities:
            self._adjust(hooks)
            return
        # A card's ability that changes abilities works if the card has it before any such change.
        self._adjust([hook for hook in hooks if not hook.bearer])
        self._adjust([hook for hook in hooks if hook.bearer], before_these=True)

    def _adjust(self, hooks: list[Hook], *, before_these: bool = False) -> None:
        if hooks:
            original, value = _moved_out(self._symbols, self.target), self._watched.value
            self._abilities = original.function if before_these else self._abilities
            self.target.body = (ir.Let(value, original), *self._noted(self._run(hooks)), ir.Return(ir.use(value)))

    def rule(self, reset: ir.Block) -> None:
        """`reset` puts back the variables that last `until` this rule, which each `proceed` must do."""
        symbols, watched, target, run = self._symbols, self._watched, self.target, self._at
        listen, defer = self._whenever()
        body = (*listen, *run("before"), ir.Do(_moved_out(symbols, target)), *defer, *run("after"))
        if replacements := run("instead of"):
            watched.chain.params = [*target.params, watched.used]
            watched.chain.body = self._noted((*replacements, *body, *reset))
            args: list[ir.Expr] = [*map(ir.use, target.params), ir.NewList((), watched.used.type)]
            body = (ir.Do(ir.Call(watched.chain, tuple(args), target.place)),)
        target.body = self._noted(body)
        if any(hook.timing.startswith("until") for hook in watched.hooks):
            whole = ir.Do(_moved_out(symbols, target))
            # Those that end with this very event may have started in it.
            ending = ir.renaming({self._lasted: ir.Local("lasting", EFFECTS)}).block(self._noted(run("until")))
            target.body = (*self._noted((*run("until before"), whole, *run("until next"))), *ending)

    def _whenever(self) -> tuple[ir.Block, ir.Block]:
        """Who hears the event is settled as it begins. Their effects are deferred once the rule itself has run."""
        hooks, target, heard = self._hooks("whenever"), self.target, ir.Local("heard", EFFECTS)
        if not hooks:
            return (), ()
        for hook in hooks:
            hook.action = (ir.Yield(deferring.record(self._symbols, hook.deferred)),) if hook.deferred else ()
        listeners = self._symbols.module.function(target.name, target.place, target.params, EFFECTS)
        listeners.body = (ir.Return(ir.Fold("list", self._noted(self._run(hooks)), EFFECTS, hooks[0].place)),)
        call = ir.Call(listeners, tuple(map(ir.use, target.params)), looking_back=self._symbols.layout.earlier)
        defer = ir.when(
            ir.negated(ir.apply(ops.IS_EMPTY, ir.use(heard))), ir.do(ops.DEFER, ir.use(heard), place=hooks[0].place)
        )
        return (ir.Let(heard, call), *self._at("heard")), (defer,)

    def _noted(self, body: ir.Block) -> ir.Block:
        """The body, after what it needs to know of how things stood when it began."""
        used = ir.locals_in(*body)
        lets = [ir.Let(self._lasted, effect_lists.lasting(self._symbols))] if self._lasted in used else []
        if self._abilities:
            cards = (param for param, had in self._had.items() if had in used)
            lets += (ir.Let(self._had[card], ir.Call(self._abilities, (ir.use(card),))) for card in cards)
        return *lets, *body

    def _rank(self, hook: Hook) -> tuple[int, int]:
        return (0, 1) if hook.line else (self._tiers.get(hook.name, 0), 2 if hook.bearer else 0)

    def _hooks(self, timing: Timing) -> list[Hook]:
        hooks = (hook for hook in self._watched.hooks if hook.timing == timing)
        return sorted(hooks, key=lambda hook: (self._rank(hook), hook.name))

    def _at(self, timing: Timing) -> ir.Block:
        return self._run(self._hooks(timing))

    def _run(self, hooks: list[Hook]) -> ir.Block:
        return tuple(line for _, group in groupby(hooks, self._rank) for line in self._group(list(group)))

    def _group(self, hooks: list[Hook]) -> ir.Block:
        """Hooks of one tier that all belong to the game, all to effects, or all to cards."""
        each = [ir.when(ir.every(*hook.tests), *hook.action, place=hook.place) for hook in hooks]
        if hooks[0].line:
            effect, pairs = self._watched.effect, zip(hooks, each, strict=True)
            arms = (
                ir.Arm(effect_lists.made_by(effect, hook.line), (*hook.kept, run)) for hook, run in pairs if hook.line
            )
            return (ir.For(effect, ir.use(self._lasted), (ir.If(tuple(arms)),), hooks[0].place),)
        return self._for_bearers(hooks, tuple(each)) if hooks[0].bearer else tuple(each)

    def _for_bearers(self, hooks: list[Hook], body: ir.Block) -> ir.Block:
        symbols, this = self._symbols, self._watched.this
        bound = list(dict.fromkeys(hook.bound for hook in hooks if hook.bound))
        free = [hook for hook in hooks if not hook.bound]
        if self._abilities:
            has: ir.Expr = ir.Call(self._abilities, (ir.use(this),)) if free else ir.use(self._had[bound[-1]])
            for card in bound if free else bound[:-1]:
                has = ir.Select(ir.apply(ops.EQUAL, ir.use(this), ir.use(card)), ir.use(self._had[card]), has, has.type)
            body = (ir.Let(self._watched.has, has), *body)
        if len(bound) == 1 and not free:
            return ir.Let(this, ir.use(bound[0])), *body
        of = list_of(symbols.card)
        zones = ir.Const(symbols.zone_table(family for hook in free for family in hook.zones), list_of(BOOL))
        cards = ir.apply(
            ops.BEARERS, self._candidates(free, zones), zones, ir.NewList(tuple(map(ir.use, bound)), of), of=of
        )
        return (ir.For(this, cards, body),)

    def _candidates(self, hooks: list[Hook], zones: ir.Expr) -> ir.Expr:
        """Cards among which are all that have one of these hooks, and lie in the zones."""
        bearers = [hook.bearer for hook in hooks if hook.bearer]
        if self._abilities and hooks:
            return gaining.possible_bearers(self._symbols, bearers, zones, hooks[0].place)
        return ir.Const(
            tuple(sorted({card for bearer in bearers for card in bearer.cards})), list_of(self._symbols.card)
        )


def _tiers(symbols: Symbols) -> dict[str, int]:
    linked, report = symbols.linked, symbols.report
    earlier: dict[str, set[str]] = defaultdict(set)
    for node in linked.all(tree.Order):
        with report:
            for word in (node.first, node.second):
                if word not in symbols.resolution.uses:
                    raise report.unknown(word, "trigger or modifier", linked.names("trigger", "modifier"))
            if node.timing not in ("before", "after"):
                raise Mistake(node.place, "syntax", "Write `order … before …` or `order … after …`.")
            first, second = (node.first, node.second) if node.timing == "before" else (node.second, node.first)
            earlier[second.text].add(first.text)
    tiers: dict[str, int] = {}
    try:
        for name in TopologicalSorter(earlier).static_order():
            tiers[name] = max((tiers[other] + 1 for other in earlier.get(name, ())), default=0)
    except CycleError as error:
        circle = ", ".join(sorted(set(error.args[1])))
        report.error(linked.all(tree.Order)[-1].place, "cycle", f"These are ordered in a circle: {circle}.")
    return tiers


def _resets(symbols: Symbols) -> dict[ir.Function, ir.Block]:
    """A variable with `until` goes back to its first value when that rule, and all that it set off, has run."""
    resets: dict[ir.Function, list[ir.Stmt]] = defaultdict(list)
    for entry in symbols.linked.each(tree.Variable):
        if (word := entry.node.until) is None:
            continue
        with symbols.report:
            action = symbols.resolution.uses.get(word)
            if not isinstance(action, Entry) or action.word == "check":
                raise symbols.report.unknown(word, "rule or move", symbols.linked.names("rule", "move"))
            if not action.removed:
                variable = symbols.variable(entry)
                forget = [ir.Remember(variable, None, None)] if variable.secret else []
                # Comparing a column is much quicker than copying it.
                reset: ir.Stmt = ir.when(ir.Changed(variable), ir.Reset(variable))
                if symbols.layout.prints and variable.owner == "card":
                    reset = ir.do(ops.RESET_CARDS, ir.number(variable.slot))
                resets[symbols.function(action)] += [*forget, reset]
    return {rule: tuple(lines) for rule, lines in resets.items()}
