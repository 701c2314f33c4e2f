"""Rules, checks, moves and decisions. All signatures come before any body, as bodies use each other in any order."""

from functools import reduce
from typing import NamedTuple

from referee.compiler import ir
from referee.compiler.check import abilities, asking, guards, references
from referee.compiler.check.card_tests import bearer_test
from referee.compiler.check.definitions import parameters
from referee.compiler.check.scope import Scope
from referee.compiler.check.statements import statements
from referee.compiler.check.symbols import Symbols
from referee.compiler.check.zones import family_named
from referee.compiler.ir import operations as ops
from referee.compiler.ir.module import Guard, Offer
from referee.compiler.link.linked import Entry, declares, split_move
from referee.runtime.layout import MoveInfo
from referee.runtime.types import list_of
from referee.syntax import tree
from referee.syntax.source import Mistake


class _Body(NamedTuple):
    """Lines that are yet to be checked, and added to a function."""

    function: ir.Function
    lines: tree.Block
    scope: Scope


def check_actions(symbols: Symbols) -> None:
    linked, report = symbols.linked, symbols.report
    bodies = _declare_rules_and_checks(symbols)
    for check in linked.each(tree.Check):
        # It is checked again wherever it is required. This finds the mistakes in one that nothing requires.
        with report:
            if check in symbols.signatures:
                unused = Guard(MoveInfo(0, check.name), symbols.me, check.node.place)
                guards.require_all(unused, check, Scope.of(symbols, symbols.signatures[check]))
    guards.check_overlays(symbols)
    for decision in linked.each(tree.Decision):
        asking.new_decision(symbols, decision.node, symbols.me, []).info.doc = decision.doc
    for move in linked.each(tree.Move):
        with report:
            bodies.append(_declare_move(symbols, move))
    _fill_decisions(symbols)
    for function, lines, scope in bodies:
        function.body += statements(lines, scope)


def _declare_rules_and_checks(symbols: Symbols) -> list[_Body]:
    """Those that are removed are declared too, as what calls them must still be right."""
    bodies = []
    for entry in symbols.linked.entries.values():
        with symbols.report:
            if declares(entry, tree.Check):
                symbols.signatures[entry] = parameters(symbols, entry)
            elif declares(entry, tree.Rule):
                symbols.signatures[entry] = params = parameters(symbols, entry)
                symbols.functions[entry] = rule = symbols.module.function(entry.name, entry.node.place, params)
                bodies += [] if entry.removed else [_Body(rule, entry.node.body, Scope.of(symbols, rule.params))]
    return bodies


def _declare_move(symbols: Symbols, entry: Entry[tree.Move]) -> _Body:
    scope = Scope.of(symbols, [symbols.me])
    if entry.node.zones and not entry.bearer:
        raise Mistake(entry.node.zones[0].place, "misplaced", "`while in` belongs to a move that stands under a card.")
    own = [_this(scope, entry.node, entry.bearer)] if entry.bearer else []
    guard = guards.new_guard(scope, entry.node, symbols.me, *own)
    guard.info.secret, guard.info.doc = "secret" in entry.marks, entry.doc
    first, rest = split_move(entry.node)
    for line in first:
        if not isinstance(line, tree.Require | tree.RequireCheck | tree.Let | tree.Broken) or (
            isinstance(line, tree.Let) and line.mutable
        ):
            raise Mistake(line.place, "misplaced", "A move's `require` lines come first, before anything that it does.")
    guards.require_all(guard, entry, scope)
    symbols.signatures[entry] = params = [offer.local for offer in guard.offers]
    effect = symbols.module.function(entry.name, entry.node.place, [symbols.me, *params])
    effect.body = tuple(line for line in guard.lines if isinstance(line, ir.Let))
    if len(guard.offers) == len(own) + len(entry.node.offers):
        symbols.module.guards[guard.info], symbols.functions[entry] = guard, effect
    return _Body(effect, rest, scope)


def _this(scope: Scope, node: tree.Move, under: tree.Name) -> Offer:
    """The first parameter of a card's own move: one of the mover's cards that has it, or one of the table's."""
    symbols, me = scope.symbols, ir.use(scope.symbols.me)
    bearer, of = abilities.bearer_named(symbols, under), list_of(symbols.card)
    seen = (one for one in symbols.layout.families if one.in_play and one.visibility in ("public", "private"))
    families = [family_named(symbols, name) for name in node.zones] or [f for f in seen if f.holds.kinds & bearer.kinds]
    if not families:
        raise Mistake(
            node.name.place, "missing", "No zone of this card is `in play`. Say where, as in `while in hand`."
        )
    this = ir.Local("this", symbols.card)
    tests = [bearer_test(symbols, ir.use(this), bearer)]
    this.type = symbols.card_type(bearer.kinds)
    parts = []
    for family in families:
        zone = references.zone_of(symbols, family, me if family.owner == "seat" else ir.number(0))
        parts.append(
            references.everybodys(symbols, family) if family.owner == "card" else ir.apply(ops.CARDS, zone, of=of)
        )
    if any(family.owner == "card" for family in families):
        controller = ir.apply(ops.SEAT_OF, ir.apply(ops.WHERE, ir.use(this)))
        tests.append(ir.Logic("or", (ir.apply(ops.IS_NONE, controller), ir.apply(ops.EQUAL, controller, me))))
    scope.locals["this"] = ir.use(this)
    source = reduce(lambda one, other: ir.apply(ops.JOIN, one, other, of=of), parts)
    return Offer(this, this, source, tests, None, node.name.place)


def _fill_decisions(symbols: Symbols) -> None:
    """Put moves into their decisions, in the order in which the moves were declared."""
    linked = symbols.linked
    known = {info.name: info for info in symbols.module.guards}
    for decision, move in _memberships(symbols):
        with symbols.report:
            info, entry = asking.decision_named(symbols, decision).info, linked.entries.get(("action", move.text))
            if not declares(entry, tree.Move):
                raise symbols.report.unknown(move, "move", known)
            info.moves += [known[move.text]] if move.text in known else []
    for node in (entry.node for entry in linked.each(tree.Decision)):
        info, _, dispatcher = symbols.module.decisions[node.name.text]
        info.moves = sorted(set(info.moves), key=lambda one: one.number)
        info.default = known.get(node.default.text) if node.default else None
        asking.dispatch(
            dispatcher, [(one, symbols.functions[linked.entries["action", one.name]]) for one in info.moves]
        )


def _memberships(symbols: Symbols) -> list[tuple[tree.Name, tree.Name]]:
    """Each decision's name with that of a move in it, wherever that is said."""
    linked, found = symbols.linked, list[tuple[tree.Name, tree.Name]]()
    for entry in linked.each(tree.Move):
        found += [(decision, entry.node.name) for decision in entry.node.decisions or entry.original.decisions]
    for node in (entry.node for entry in linked.each(tree.Decision)):
        found += [(node.name, move) for move in (*node.moves, node.default) if move]
    return found + [(node.name, move) for node in linked.all(tree.ExtendDecision) for move in node.moves]
