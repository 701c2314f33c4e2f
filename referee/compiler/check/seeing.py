"""Who sees what a zone hides from the rest, and hints, which show one attribute of a card."""

from collections import defaultdict

from referee.compiler import ir
from referee.compiler.check import expressions
from referee.compiler.check.conversions import one_or_many
from referee.compiler.check.scope import Scope
from referee.compiler.check.symbols import Symbols
from referee.compiler.ir import operations as ops
from referee.compiler.ir.call_graph import CallGraph
from referee.compiler.ir.operations import Effect
from referee.compiler.link.linked import Symbol, declares, owned_name
from referee.runtime.layout import Family
from referee.runtime.types import SEAT, list_of
from referee.syntax import tree
from referee.syntax.source import Mistake


def check_seen_by(symbols: Symbols) -> None:
    """Each `seen by` becomes a function of the zone's holder, which is run when the rules are loaded."""
    added: dict[Symbol, list[tree.Expression]] = defaultdict(list)
    for node in symbols.linked.all(tree.ExtendZone):
        with symbols.report:
            symbol = symbols.resolution.uses.get(node.owned.name)
            if not declares(symbol, tree.Zone):
                known = symbols.linked.names("zone")
                raise symbols.report.unknown(node.owned.name, "zone", known, owned_name(node.owned))
            added[symbol] += filter(None, [node.trait.seats] if symbols.entry(node.owned.name) else [])
    for entry in symbols.linked.each(tree.Zone):
        own = [trait.seats for trait in entry.node.traits if trait.seats]
        if (own or added[entry]) and (family := symbols.families.get(entry.name)):
            with symbols.report:
                symbols.module.seen_by[family] = _seen_by(symbols, family, own, added[entry])


def _seen_by(symbols: Symbols, family: Family, own: list[tree.Expression], added: list[tree.Expression]) -> ir.Function:
    """The seats that `extend zone` has `added` see it as well as those that the zone names, or else its holder."""
    node = [*own, *added][-1]
    if len(own) > 1:
        raise Mistake(own[1].place, "duplicate", "A zone has one `seen by`. Join the lists with `+`.")
    if family.visibility not in ("public", "private"):
        raise Mistake(node.place, "type", f"Nobody sees into a {family.visibility} zone. Make it `private`.")
    this = [] if family.owner == "table" else [ir.Local("this", SEAT)]
    seats: ir.Expr = ir.NewList(() if own else tuple(map(ir.use, this)), list_of(SEAT))
    for part in (*own, *added):
        seats = ir.apply(ops.JOIN, seats, expressions.seats(part, Scope.of(symbols, this)), of=seats.type)
    function = symbols.module.function(family.name, node.place, this, list_of(SEAT))
    function.body = (ir.Return(seats, node.place),)
    CallGraph([function]).note_effects()
    if function.effects & ~Effect.FAILS:
        message = "Who sees a zone is settled before play, so it cannot depend on variables, cards or chance."
        raise Mistake(node.place, "impure", f"{message} Use `show` for what changes.")
    return function


def hint(node: tree.Hint, scope: Scope) -> ir.Block:
    symbols, name = scope.symbols, node.attribute
    given = expressions.expression(node.cards, scope)
    cards = one_or_many(symbols, given, symbols.card, node.cards)
    kinds = given.type.plain.kinds or given.type.plain.inner.kinds or symbols.card.kinds
    having = frozenset(kind for kind in kinds if name.text in symbols.kinds[kind].attributes)
    if not having:
        attributes = {one for kind in kinds for one in symbols.kinds[kind].attributes}
        raise symbols.report.unknown(name, "attribute", sorted(attributes))
    if any(design.kind in kinds - having for design in symbols.layout.designs):
        message = f"Not all of these cards have a `{name.text}`. Let the zone hold only `{symbols.card_type(having)}`."
        raise Mistake(name.place, "type", message)
    symbols.note_use(name, symbols.resolution.attributes.get(name.text))
    of = symbols.kinds[min(having)].attributes[name.text]
    if of.form not in ("int", "bool", "text", "enum"):
        message = f"Only a number, a truth value, a text or an enum member can be shown alone. `{name.text}` is {of}."
        raise Mistake(name.place, "type", message)
    symbols.note_use(name, symbols.resolution.attributes.get(name.text))
    symbols.layout.hinted[name.text] = of
    value = expressions.typed(node.value, scope, of) if node.value else ir.NO_VALUE
    audience = expressions.seats(node.audience, scope)
    return (ir.do(ops.HINT, cards, ir.text(name.text), value, audience, place=node.place),)
