"""Abilities: those that are declared by name, and what stands under a card or a kind, which counts as one.

Where no card and no ability can change, who has one is a fixed table. Otherwise it is the definition `abilities`.
"""

from referee.compiler import ir
from referee.compiler.check.symbols import Symbols
from referee.compiler.check.watched import Bearer
from referee.compiler.link.linked import declares
from referee.compiler.report import Reported
from referee.runtime.layout import Design, Display
from referee.runtime.types import Type, list_of
from referee.syntax import tree
from referee.syntax.source import Mistake

ABILITIES = "abilities"


def declare_abilities(symbols: Symbols) -> None:
    linked = symbols.linked
    declared = [entry.name for entry in linked.each(tree.Ability)]
    borne = (entry for entry in linked.entries.values() if entry.word != "var" and not entry.removed)
    names = tuple(dict.fromkeys((*declared, *(entry.bearer.text for entry in borne if entry.bearer))))
    symbols.ability = Type("enum", "Ability", names)
    symbols.bearers = {name: Bearer(number) for number, name in enumerate(names)}
    symbols.members.update({name: ir.Const(names.index(name), symbols.ability) for name in declared})


def settle_bearers(symbols: Symbols) -> None:
    """Find which cards can have each ability, and on which it is printed."""
    for entry in symbols.linked.each(tree.Ability):
        with symbols.report:
            if stray := next((one for one in entry.node.traits if not isinstance(one, tree.Borne | tree.Broken)), None):
                message = "An ability holds triggers, modifiers, moves and variables. Describe it in a comment above."
                raise Mistake(stray.place, "misplaced", message)
    for name, bearer in symbols.bearers.items():
        with symbols.report:
            bearer.kinds = _kinds_of(symbols, name)
    printed = {design: _printed(symbols, design) for design in symbols.layout.designs if symbols.bearers}
    symbols.layout.printed_abilities = table = tuple(printed.get(design, ()) for design in symbols.layout.cards)
    cards: dict[int, list[int]] = {}
    for card, numbers in enumerate(table):
        for number in numbers:
            cards.setdefault(number, []).append(card)
    for bearer in symbols.bearers.values():
        bearer.cards = cards.get(bearer.number, ())


def bearer_kinds(symbols: Symbols, bearer: tree.Name) -> frozenset[str]:
    """The kinds of the cards that can have what stands under this kind, card or ability."""
    return _kinds_of(symbols, bearer.text)


def _kinds_of(symbols: Symbols, bearer: str) -> frozenset[str]:
    if bearer in symbols.kinds:
        return symbols.kinds[bearer].members
    if bearer in symbols.designs:
        return frozenset({symbols.designs[bearer].kind})
    if not declares(entry := symbols.linked.entries.get(("value", bearer)), tree.Ability):
        raise Reported
    written = entry.node.kinds
    return symbols.kinds_of(*written.options) if written else symbols.card.kinds


def designs_of(symbols: Symbols, bearer: str) -> frozenset[Design]:
    """The cards on which that is printed."""
    return frozenset(design for design in symbols.layout.designs if bearer in _names_on(symbols, design))


def _names_on(symbols: Symbols, design: Design) -> list[str]:
    listed = symbols.kinds[design.kind].attributes.get(ABILITIES) == list_of(symbols.ability)
    given = [symbols.ability.members[number] for number in design.attributes.get(ABILITIES, ())] if listed else []
    return [*given, *[design.name] * (design.name not in symbols.kinds), *symbols.kinds[design.kind].lineage]


def _printed(symbols: Symbols, design: Design) -> tuple[int, ...]:
    found = {name: symbols.bearers[name] for name in _names_on(symbols, design) if name in symbols.bearers}
    for name, bearer in found.items():
        if bearer.kinds and design.kind not in bearer.kinds:
            place, kinds = symbols.linked.entries["value", design.name].node.place, symbols.card_type(bearer.kinds)
            symbols.report.error(place, "type", f"`{name}` is an ability of {kinds}, and `{design.name}` is not that.")
    return tuple(bearer.number for bearer in found.values())


def bearer_named(symbols: Symbols, name: tree.Name) -> Bearer:
    bearer = symbols.bearers[name.text]
    if not bearer.kinds and symbols.report.errors:
        raise Reported
    return bearer


def can_change(symbols: Symbols) -> bool:
    return symbols.layout.prints is not None or "changing abilities" in symbols.resolution.needs


def definition(symbols: Symbols) -> ir.Function:
    """`abilities(card)`. Modifiers are woven into it as into any other."""
    if ABILITIES not in symbols.built_in:
        card, of = ir.Local("card", symbols.card), list_of(symbols.ability)
        symbols.built_in[ABILITIES] = function = symbols.module.function(ABILITIES, symbols.top, [card], of)
        function.body = (ir.Return(symbols.printed(symbols.layout.printed_abilities, ir.use(card), of)),)
    return symbols.built_in[ABILITIES]


def of_card(symbols: Symbols, card: ir.Expr) -> ir.Expr:
    return ir.Call(definition(symbols), (card,))


def show_changes(symbols: Symbols) -> None:
    """Views show a card's abilities while they are not those that are printed on it."""
    if "changing abilities" not in symbols.resolution.needs:
        return
    card, module, of = ir.Local("card", symbols.card), symbols.module, list_of(symbols.ability)
    attempt = ir.Try(ir.NewRecord((of_card(symbols, ir.use(card)),)), outside_play=True)
    module.abilities = function = module.function(ABILITIES, symbols.top, [card], attempt.type)
    function.body = (ir.Return(symbols.pure_at(attempt, symbols.top, "What a card's abilities are")),)
    symbols.layout.abilities = Display(ABILITIES, "card", of, symbols.card.kinds, None, function.symbol)
