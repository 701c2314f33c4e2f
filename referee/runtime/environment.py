"""All that generated code can reach. It has none of Python's built-ins but those listed here."""

from collections.abc import Sequence
from operator import itemgetter
from typing import Any

from referee.runtime import budget, chance, choices, primitives, teams
from referee.runtime.changes import ChangingZones
from referee.runtime.hints import Hints
from referee.runtime.rendering import logged
from referee.runtime.slots import HELD, ORIGINS, Table
from referee.runtime.types import Type
from referee.runtime.zones import Zones

_PLAIN = (
    *(abs, dict, len, max, min, range, tuple),
    *(budget.Over, budget.RuleFault, budget.GuardFault),
    *(budget.descend, budget.fault, budget.nested, budget.step, budget.tick),
    *(
        primitives.by_zero,
        primitives.outcome,
        primitives.in_order,
        primitives.no_item,
        primitives.missing,
        primitives.span,
    ),
    *(primitives.large, primitives.in_range, primitives.too_long, primitives.too_many_moves, primitives.without),
    *(primitives.all_short, primitives.index_of, primitives.subsets, primitives.weight, primitives.with_item),
    *(chance.below, chance.roll, choices.choice, choices.possible),
    teams.team_outcome,
)


def environment(zones: Zones, initial: Table) -> dict[str, Any]:
    def random(table: Table, items: Sequence[Any], of: Type) -> Any:
        if not items:
            return None
        # Having named a card does not tell a seat whether chance now picks it.
        table[HELD] = None
        return items[chance.pick(table, "random", items, lambda value: logged(zones.layout, value, of), of)]

    knowledge = zones.knowledge
    methods = (zones.put, zones.put_all, zones.deal, zones.top, zones.shuffle, zones.show, zones.bearers)
    changes: tuple[Any, ...] = ()
    if isinstance(zones, ChangingZones):
        effects = zones.effects
        changes = (zones.create, zones.duplicate, zones.transform, zones.turn, zones.reset_cards)
        changes += (effects.new_effect, effects.start_effect, effects.defer, effects.duplicate_effect, effects.cancel)
    functions: tuple[Any, ...] = (
        *_PLAIN,
        *methods,
        *changes,
        zones.lying_in,
        moment,
        knowledge.seat_of,
        knowledge.offer,
        knowledge.offer_values,
        knowledge.hold,
        Hints(knowledge).hint,
        random,
        remember,
    )
    values = {
        "initial": initial,
        "zone_seats": zones.layout.zone_seats,
        "move_number": itemgetter(0),
        "__builtins__": {},
    }
    return {function.__name__: function for function in functions} | values


def moment(table: Table) -> Table:
    """The table as it is now, for code that only reads it."""
    return [part.copy() if type(part) is list else part for part in table]


def remember(table: Table, slot: int, owner: int | None, origin: Any) -> None:
    """Note what a secret variable's value was picked from: a list, a Choice, None if unknown, or False if no secret.

    With no `owner`, it holds for all of them.
    """
    origins = {key: one for key, one in table[ORIGINS].items() if key[0] != slot or owner not in (None, key[1])}
    table[ORIGINS] = origins if origin is False else origins | {(slot, owner): origin}
