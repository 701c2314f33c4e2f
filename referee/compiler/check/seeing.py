"""Who sees what a zone hides from the rest."""

from referee.compiler import ir
from referee.compiler.check import expressions
from referee.compiler.check.scope import Scope
from referee.compiler.check.symbols import Symbols
from referee.compiler.ir.call_graph import CallGraph
from referee.compiler.ir.operations import Effect
from referee.runtime.layout import Family
from referee.runtime.types import SEAT, list_of
from referee.syntax import tree
from referee.syntax.source import Mistake


def check_seen_by(symbols: Symbols) -> None:
    """Each `seen by` becomes a function of the zone's holder, which is run when the rules are loaded."""
    for entry in symbols.linked.each(tree.Zone):
        for trait in entry.node.traits:
            if trait.seats and (family := symbols.families.get(entry.name)):
                with symbols.report:
                    symbols.module.seen_by[family] = _seen_by(symbols, family, trait.seats)


def _seen_by(symbols: Symbols, family: Family, node: tree.Expression) -> ir.Function:
    if family in symbols.module.seen_by:
        raise Mistake(node.place, "duplicate", "A zone has one `seen by`. Join the lists with `+`.")
    if family.visibility not in ("public", "private"):
        raise Mistake(node.place, "type", f"Nobody sees into a {family.visibility} zone. Make it `private`.")
    this = [] if family.owner == "table" else [ir.Local("this", SEAT)]
    seats = expressions.seats(node, Scope.of(symbols, this))
    function = symbols.module.function(family.name, node.place, this, list_of(SEAT))
    function.body = (ir.Return(seats, node.place),)
    CallGraph([function]).note_effects()
    if function.effects & ~Effect.FAILS:
        message = "Who sees a zone is settled before play, so it cannot depend on variables, cards or chance."
        raise Mistake(node.place, "impure", f"{message} Use `show` for what changes.")
    return function
