"""Weaves hooks, and the ends of `until`, into the rules and definitions that they belong to.

Hooks apply in tiers, as `order` lines say. Within a tier those of the game come first, by name, and then cards'
abilities: by seat from the active one, then by place on the table, then by name.
"""

from collections import defaultdict
from graphlib import CycleError, TopologicalSorter
from itertools import groupby

from referee.compiler import ir
from referee.compiler.check.hooks import Hook, Watched
from referee.compiler.check.symbols import Symbols
from referee.compiler.ir import operations as ops
from referee.compiler.link.linked import Entry
from referee.runtime.types import BOOL, VOID, list_of
from referee.syntax import tree
from referee.syntax.source import Mistake


def weave(symbols: Symbols, watched: list[Watched]) -> None:
    tiers, resets = _tiers(symbols), _resets(symbols)
    for one in watched:
        _weave_hooks(symbols, one, tiers, resets.get(one.target, ()))
    for rule, reset in resets.items():
        rule.body = (ir.Do(_moved_out(symbols, rule)), *reset)


def _moved_out(symbols: Symbols, function: ir.Function) -> ir.Call:
    """A call that does what the function does now, so that its body can be replaced."""
    core = symbols.module.function(function.name, function.place, function.params, function.result)
    core.body = function.body
    return ir.Call(core, tuple(map(ir.use, function.params)), function.place)


def _weave_hooks(symbols: Symbols, watched: Watched, tiers: dict[str, int], reset: ir.Block) -> None:
    """`reset` puts back the variables that last `until` this rule, which each `proceed` must do."""
    target, chain = watched.target, watched.chain

    def rank(hook: Hook) -> tuple[int, bool]:
        return tiers.get(hook.entry.name, 0), bool(hook.entry.bearer)

    def run(timing: str) -> ir.Block:
        hooks = sorted(
            (one for one in watched.hooks if one.timing == timing), key=lambda one: (rank(one), one.entry.name)
        )
        return tuple(line for _, group in groupby(hooks, rank) for line in _group(symbols, watched, list(group)))

    original = _moved_out(symbols, target)
    if target.result != VOID:
        target.body = (ir.Let(watched.value, original), *run("adjust"), ir.Return(ir.use(watched.value)))
        return
    target.body = (*run("before"), ir.Do(original), *run("after"))
    if replacements := run("instead of"):
        chain.params, chain.body = [*target.params, watched.used], (*replacements, *target.body, *reset)
        args: list[ir.Expr] = [*map(ir.use, target.params), ir.NewList((), watched.used.type)]
        target.body = (ir.Do(ir.Call(chain, tuple(args), target.place)),)


def _group(symbols: Symbols, watched: Watched, hooks: list[Hook]) -> ir.Block:
    """Hooks of one tier that all belong to the game, or all to cards."""
    body = tuple(ir.when(ir.every(*hook.tests), *hook.action, place=hook.entry.node.place) for hook in hooks)
    if not hooks[0].entry.bearer:
        return body
    bound = tuple(map(ir.use, dict.fromkeys(hook.bound for hook in hooks if hook.bound)))
    free = [hook for hook in hooks if not hook.bound]
    if len(bound) == 1 and not free:
        return ir.Let(watched.this, bound[0]), *body
    of = list_of(symbols.card)
    cards = ir.Const(tuple(sorted({card for hook in free for card in hook.bearers})), of)
    zones = ir.Const(symbols.zone_table(family for hook in free for family in hook.zones), list_of(BOOL))
    return (ir.For(watched.this, ir.apply(ops.BEARERS, cards, zones, ir.NewList(bound, of), of=of), body),)


def _tiers(symbols: Symbols) -> dict[str, int]:
    linked, report = symbols.linked, symbols.report
    earlier: dict[str, set[str]] = defaultdict(set)
    for node in linked.all(tree.Order):
        with report:
            for word in (node.first, node.second):
                if word not in symbols.resolution.uses:
                    raise report.unknown(word, "trigger or modifier", linked.names("trigger", "modifier"))
            if node.timing == "instead of":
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
                resets[symbols.function(action)] += [*forget, ir.when(ir.Changed(variable), ir.Reset(variable))]
    return {rule: tuple(lines) for rule, lines in resets.items()}
