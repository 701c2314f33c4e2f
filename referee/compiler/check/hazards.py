"""Warns of rules that compile and may well abort a match: modifiers in a circle, and picks that are hard to find."""

from collections.abc import Iterator
from math import comb, perm

from referee import limits
from referee.compiler import ir
from referee.compiler.check.symbols import Symbols
from referee.compiler.check.watched import Hook, Watched
from referee.compiler.ir import operations as ops
from referee.compiler.ir.call_graph import callees
from referee.compiler.ir.module import Guard, Offer, Requirement
from referee.compiler.link.linked import Entry
from referee.syntax import tree

# What a pick is taken to go over, unless it is known to be fewer.
_LARGE_HAND = 20


def warn_of_hazards(symbols: Symbols) -> None:
    for one in symbols.watched.values():
        _warn_of_circles(symbols, one)
    for guard in symbols.module.guards.values():
        _warn_of_search(symbols, guard)


def note_hooks(symbols: Symbols) -> None:
    """For naming a circle that play has run into."""
    symbols.module.hook_titles = [(entry.node.place, _title(symbols, entry)) for entry in symbols.linked.hooks()]


def _title(symbols: Symbols, entry: Entry[tree.Hook]) -> str:
    if entry.bearer:
        design = symbols.designs.get(entry.bearer.text)
        return design.title if design else entry.bearer.text
    verb = entry.node.timing if isinstance(entry.node, tree.Trigger) else "adjust"
    return f"`{verb} {entry.node.target.text}`"


# Modifiers that ask for what they modify


def _warn_of_circles(symbols: Symbols, watched: Watched) -> None:
    target = watched.target
    modifiers = [hook for hook in watched.hooks if hook.timing == "adjust" and not hook.line]
    asking = {hook: calls for hook in modifiers if (calls := list(_calls_back(hook, target)))}
    for hook, calls in asking.items():
        # One card cannot meet a copy of itself.
        others = (other for other in asking if other is not hook or not hook.bearer or len(hook.bearer.cards) != 1)
        reached = [_kinds_changed(symbols, watched, other) for other in others]
        entry = symbols.linked.entries["hook", hook.name]
        for call, way in calls:
            if any(_may_apply(call, kinds) for kinds in reached):
                names = [f"`{name}`" for name in dict.fromkeys(way) if name != target.name]
                circle = ", ".join([f"`{target.name}`", _title(symbols, entry), *names, f"`{target.name}`"])
                cure = "Use a value that this does not modify, such as a card's `.printed` one."
                message = f"This can go round in a circle and abort the match: {circle}. {cure}"
                symbols.report.warn(entry.node.target.place, "circle", message)
                break


def _calls_back(hook: Hook, target: ir.Function) -> Iterator[tuple[ir.Call, tuple[str, ...]]]:
    """Each call of the target that a modifier leads to, with the definitions on the way."""
    pending: list[tuple[tuple[ir.Node, ...], tuple[str, ...]]] = [((*hook.tests, *hook.action), ())]
    seen = {target}
    for code, way in pending:
        yield from ((node, way) for node in ir.walk(*code) if isinstance(node, ir.Call) and node.function is target)
        fresh = [function for function in callees(*code) if function not in seen]
        seen.update(fresh)
        pending += [(function.body, (*way, function.name)) for function in fresh]


def _kinds_changed(symbols: Symbols, watched: Watched, hook: Hook) -> list[frozenset[str]]:
    """For each parameter, the kinds of card that the modifier's conditions let through."""
    kinds = {local: local.type.plain.kinds for local in (*watched.target.params, watched.this)}
    tests = [part for test in hook.tests for part in (test, *ir.conjuncts(test))]
    for told in filter(None, map(symbols.narrowings.get, tests)):
        if told.local in kinds:
            kinds[told.local] &= told.yes.plain.kinds
    for equal in filter(None, (ir.applied(test, ops.EQUAL) for test in tests)):
        sides = [side.local for side in equal.args if isinstance(side, ir.Use) and side.local in kinds]
        if len(sides) == 2:
            kinds |= dict.fromkeys(sides, kinds[sides[0]] & kinds[sides[1]])
    return [kinds[param] for param in watched.target.params]


def _may_apply(call: ir.Call, changed: list[frozenset[str]]) -> bool:
    given = (arg.type.plain.kinds for arg in call.args)
    return all(kinds & its for kinds, its in zip(given, changed, strict=True) if kinds)


# Picks that must be searched for


def _warn_of_search(symbols: Symbols, guard: Guard) -> None:
    if guard.info.choice is None:
        return
    offer = guard.offers[guard.info.choice]
    picked = {offer.local}
    for line in guard.lines:
        if isinstance(line, Requirement):
            if picked.intersection(ir.free_locals(line.test)) and _ways(symbols, offer) > limits.TRIES:
                message = (
                    f"To list `{guard.info.name}`, ways to pick `{offer.local.name}` are tried until one passes this. "
                    f"The match is aborted after {limits.TRIES:,}, or sooner for time. If few pass, drop `pick` and go "
                    "over a list of those that do, as in `meld in melds(me.hand)`."
                )
                symbols.report.warn(line.place, "search", message)
                return
        elif picked.intersection(ir.free_locals(line.value)):
            picked.add(line.local)


def _ways(symbols: Symbols, offer: Offer) -> int:
    """About how many ways there are to make the choice."""
    assert offer.pick
    size = min(_LARGE_HAND, len(symbols.layout.cards)) if offer.item.type.form == "card" else _LARGE_HAND
    match offer.source:
        case ir.Const() as fixed:
            size = min(len(fixed.items), limits.PICKS)
        case ir.Apply(ops.TAKE | ops.TOP, [_, ir.Const() as count]):
            size = min(size, count.number)
    least, most, ordered, repeats = offer.pick
    room = min(size * (repeats.number if isinstance(repeats, ir.Const) else 1), limits.PICKS)
    low, high = (room, room) if most is ir.NO_VALUE else (_known(least, 0), min(_known(most, room), room))
    count_of = perm if isinstance(ordered, ir.Const) and ordered.value else comb
    return sum(count_of(room, picks) for picks in range(max(low, 0), high + 1))


def _known(number: ir.Expr, otherwise: int) -> int:
    return number.number if isinstance(number, ir.Const) else otherwise
