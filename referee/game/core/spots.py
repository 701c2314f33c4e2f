"""Where the cards lie that one seat cannot name, which others may lie there, and what other secrets there may be."""

from random import Random
from typing import Any, NamedTuple

from referee.errors import ResampleError
from referee.game.core.position import Position
from referee.runtime import slots
from referee.runtime.choices import Choice
from referee.runtime.layout import Layout, Variable
from referee.runtime.slots import HINTS, KNOWN, ORIGINS, WHERE, ZONES, Table
from referee.runtime.types import sort_key


class Spot(NamedTuple):
    """Where an unknown card lies. `card` is what truly lies there, and `kinds` and `hints` say what may."""

    card: int
    zone: int
    kinds: frozenset[str]
    hints: tuple[tuple[str, tuple[Any, ...]], ...]


def assumptions_hold(position: Position) -> bool:
    """Whether the rules' assumptions about the whole table allow this one."""
    return all(assume(position.table) != (False,) for assume, per_card in position.engine.assumptions if not per_card)


def unknown_spots(position: Position, seat: int) -> list[Spot]:
    """The spots of the cards that the seat cannot name, in an order that it could work out for itself."""
    table, layout = position.table, position.engine.layout
    column = table[KNOWN][seat]
    hosted = [family for family in layout.families if family.owner == "card"]
    spots = []
    pending = [zone for zone, host in enumerate(layout.zone_hosts) if host is None and not layout.zones[zone].outside]
    for zone in pending:
        family, cards = layout.zones[zone], table[ZONES][zone]
        in_order = family.visibility in ("public", "hidden")
        for card in cards if in_order else sorted(cards, key=lambda card: abs(column[card])):
            below = [other for other in hosted if table[ZONES][other.base + card]]
            pending += [other.base + card for other in below]
            # A card that was created or transformed stays what and where it is.
            if column[card] <= 0 and layout.print_of(table, card) == card:
                kinds = family.holds.kinds.intersection(*(other.hosts for other in below))
                # If cards of some kinds lie face down here, a back is taken to be one of them.
                if column[card] < 0 and family.visibility == "public" and family.backs:
                    kinds &= family.backs
                spots.append(Spot(card, zone, kinds, table[HINTS].get((seat, -column[card]), ())))
    return spots


def allowed_cards(position: Position, spots: list[Spot], pool: list[int]) -> list[frozenset[int] | None]:
    """For each spot, the cards that may lie there, or None if any may."""
    table, designs = position.table, position.engine.layout.cards
    tests = [assume for assume, per_card in position.engine.assumptions if per_card]
    found: dict[tuple[Any, ...], frozenset[int] | None] = {}
    for _, zone, kinds, hints in spots:
        if (zone, kinds, hints) not in found:
            table[slots.TICKS] = 0
            cards = [card for card in pool if designs[card].kind in kinds]
            for name, values in hints:
                cards = [card for card in cards if designs[card].attributes.get(name) in values]
            for test in tests:
                cards = [card for card in cards if test(table, card, zone) != (False,)]
            found[zone, kinds, hints] = None if len(cards) == len(pool) else frozenset(cards)
    return [found[spot[1:]] for spot in spots]


def deal_to_spots(allowed: list[frozenset[int] | None], pool: list[int], rng: Random) -> list[int] | None:
    """A card for each spot. The most restricted spots go first, and take a card from an earlier spot if they must."""
    free = pool.copy()
    rng.shuffle(free)
    dealt = [-1] * len(allowed)
    restricted = {spot: cards for spot, cards in enumerate(allowed) if cards is not None}
    for spot in sorted(restricted, key=lambda spot: len(restricted[spot])):
        # A breadth-first search for a chain of spots, each giving its card to the one before, that ends at a free card.
        gives_to: dict[int, int | None] = {spot: None}
        queue = [spot]
        for needy in queue:
            if options := [card for card in free if card in restricted[needy]]:
                card = rng.choice(options)
                free.remove(card)
                taker: int | None = needy
                while taker is not None:
                    dealt[taker], card = card, dealt[taker]
                    taker = gives_to[taker]
                break
            holders = [other for other in restricted if other not in gives_to and dealt[other] in restricted[needy]]
            gives_to.update(dict.fromkeys(holders, needy))
            queue += holders
        else:
            return None
    return [free.pop() if card < 0 else card for card in dealt]


def pick_secrets(sample: Position, seat: int, rng: Random) -> None:
    """Pick anew each secret variable that is not the seat's own."""
    table, layout = sample.table, sample.engine.layout
    variables = {variable.slot: variable for variable in layout.variables if variable.secret}
    for (slot, owner), origin in sorted(table[ORIGINS].items(), key=lambda item: item[0]):
        variable = variables[slot]
        if variable.owner == "table":
            table[slot] = _guess(layout, variable, origin, rng)
        elif _owner(sample, table, variable, owner) != seat:
            table[slot][owner] = _guess(layout, variable, origin, rng)


def _owner(sample: Position, table: Table, variable: Variable, owner: int) -> int | None:
    knowledge = sample.engine.program.zones.knowledge
    return owner if variable.owner == "seat" else knowledge.seat_of(table, table[WHERE][owner])


def _guess(layout: Layout, variable: Variable, origin: Any, rng: Random) -> Any:
    of = variable.type.plain
    if isinstance(origin, Choice):
        pool = [one for one in sorted(origin.candidates, key=sort_key) for _ in range(min(origin.repeats, origin.most))]
        picks = rng.sample(pool, rng.randint(origin.least, origin.most))
        return tuple(picks if origin.ordered else sorted(picks, key=sort_key))
    names = [design.first for design in layout.designs if design.kind in of.kinds]
    ranges = {"bool": [False, True], "enum": range(len(of.members)), "seat": range(layout.seats), "name": names}
    if origin is None and of.form not in ranges:
        raise ResampleError(f"The secret `{variable.name}` was worked out, not picked, so it cannot be picked anew.")
    return rng.choice(sorted(origin if origin is not None else ranges[of.form], key=sort_key) or [None])
