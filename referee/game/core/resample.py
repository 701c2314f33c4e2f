"""Deals anew all that one seat does not know.

Each card that the seat cannot name lies in a *spot*. The spots are put in an order that the seat could work out for
itself, and are filled from the sorted pool of unknown cards. So the result depends on the seat's knowledge and the
seed, and on nothing else.
"""

import secrets
from hashlib import sha256
from random import Random
from typing import Any, NamedTuple

from referee.errors import ResampleError
from referee.game.core.decision import DONE, Decision
from referee.game.core.position import Position, Resampled
from referee.game.core.relabel import relabel
from referee.runtime import slots
from referee.runtime.budget import Over, RuleFault
from referee.runtime.choices import Choice, with_picks
from referee.runtime.layout import Layout, RawMove, Variable
from referee.runtime.program import MACHINE_FAULTS
from referee.runtime.slots import KNOWN, ORIGINS, WHERE, ZONES, Table
from referee.runtime.types import sort_key

_ATTEMPTS = 200


class Spot(NamedTuple):
    """Where an unknown card lies. `card` is what truly lies there, and `kinds` are those that may."""

    card: int
    zone: int
    kinds: frozenset[str]


def resample(position: Position, seat: int, seed: int | None) -> Position:
    try:
        return _sample(position, seat, seed)
    except MACHINE_FAULTS as error:
        raise ResampleError(f"No sample could be dealt: {position.engine.program.fault(error)}") from None


def _sample(position: Position, seat: int, seed: int | None) -> Position:
    key = secrets.token_bytes(32) if seed is None else sha256(b"referee resample v1:%d" % seed).digest()
    rng = Random(key)
    engine = position.engine
    position.track()
    known, spots = _known(position, seat), unknown_spots(position, seat)
    # The seat knows what lies in a zone of its own that is `known`, so those cards only change places there.
    piles = [family.base + seat for family in engine.layout.families if family.known]
    own = [[spot.card for spot in spots if spot.zone == pile] for pile in piles]
    spots = [spot for spot in spots if spot.zone not in piles]
    fixed = _changed_or_gone(position)
    named = [card for card in (*known, *(card for cards in own for card in sorted(cards))) if card not in fixed]
    copies = _first_copies(engine.layout, named, fixed)
    pool = sorted(set(range(len(engine.layout.cards))) - set(copies.values()))
    allowed = allowed_cards(position, spots, pool)
    wanted = _told(position, seat)
    for _ in range(_ATTEMPTS):
        dealt = deal_to_spots(allowed, pool, rng)
        if dealt is None:
            break
        sample = position.clone()
        new = copies | {spot.card: card for spot, card in zip(spots, dealt, strict=True)}
        for cards in own:
            new.update(zip(cards, rng.sample(sorted(copies[card] for card in cards), len(cards)), strict=True))
        relabel(sample, new)
        _forget(sample, seat, dealt, key)
        try:
            pick_secrets(sample, seat, rng)
            if sample.to_act:
                sample.relist()
                if not all(map(sample.legal, sample.to_act)):
                    continue
                _pick_sealed(sample, seat, rng)
                engine.check_wins(sample.table)
        except MACHINE_FAULTS:
            raise
        except (Over, RuleFault, IndexError):
            continue
        if (not sample.to_act or assumptions_hold(sample)) and _told(sample, seat) == wanted:
            sample.trail = None
            sample.origin = Resampled(sample.clone(), seat, position.clone())
            return sample
    raise ResampleError(f"No deal was found that fits what seat {seat} knows. An `assume` in the rules may help.")


def assumptions_hold(position: Position) -> bool:
    """Whether the rules' assumptions about the whole table allow this one."""
    return all(assume(position.table) != (False,) for assume, per_card in position.engine.assumptions if not per_card)


def _told(position: Position, seat: int) -> object:
    """What a sample must agree on. The cards that the seat knows are kept, so only what is derived can differ."""
    engine = position.engine
    view = engine.views.view(position.table, seat) if engine.layout.displays else None
    renderer = position.renderer(seat)
    if seat not in position.to_act:
        return view

    def seen(move: RawMove) -> object:
        params = engine.layout.declared(move).params
        values = zip(move[1:], params, strict=True)
        return move[0], [
            (renderer.data(v.candidates, of), v[1:]) if isinstance(v, Choice) else renderer.data(v, of)
            for v, (_, of) in values
        ]

    return view, [seen(move) for move in position.legal(seat)]


def _known(position: Position, seat: int) -> list[int]:
    column = position.table[KNOWN][seat]
    return sorted((card for card, handle in enumerate(column[:-1]) if handle > 0), key=column.__getitem__)


def _changed_or_gone(position: Position) -> set[int]:
    """The cards that stay what and where they are: those that were created or transformed, or have left the game."""
    table, layout = position.table, position.engine.layout
    cards = range(len(layout.cards)) if layout.prints else ()
    return {card for card in cards if layout.print_of(table, card) != card or layout.zones[table[WHERE][card]].outside}


def _first_copies(layout: Layout, cards: list[int], fixed: set[int]) -> dict[int, int]:
    """Which copy of a card a seat holds is hidden too. So the cards that it knows become the first copies."""
    used: dict[int, int] = {}
    copies = {card: card for card in fixed}
    for card in cards:
        first = layout.cards[card].first
        while first + used.get(first, 0) in fixed:
            used[first] = used.get(first, 0) + 1
        copies[card] = first + used.get(first, 0)
        used[first] = used.get(first, 0) + 1
    return copies


def unknown_spots(position: Position, seat: int) -> list[Spot]:
    """The spots of the cards that the seat cannot name, in an order that it could work out for itself."""
    table, layout = position.table, position.engine.layout
    column = table[KNOWN][seat]
    hosted = [family for family in layout.families if family.owner == "card"]
    spots, fixed = [], _changed_or_gone(position)
    pending = [zone for zone, host in enumerate(layout.zone_hosts) if host is None]
    for zone in pending:
        family, cards = layout.zones[zone], table[ZONES][zone]
        in_order = family.visibility in ("public", "hidden")
        for card in cards if in_order else sorted(cards, key=lambda card: abs(column[card])):
            below = [other for other in hosted if table[ZONES][other.base + card]]
            pending += [other.base + card for other in below]
            if column[card] <= 0 and card not in fixed:
                kinds = family.holds.kinds.intersection(*(other.hosts for other in below))
                # If cards of some kinds lie face down here, a back is taken to be one of them.
                if column[card] < 0 and family.face_down and not position.engine.program.lays_face_down:
                    kinds &= family.face_down
                spots.append(Spot(card, zone, kinds))
    return spots


def allowed_cards(position: Position, spots: list[Spot], pool: list[int]) -> list[frozenset[int] | None]:
    """For each spot, the cards that may lie there, or None if any may."""
    table, designs = position.table, position.engine.layout.cards
    tests = [assume for assume, per_card in position.engine.assumptions if per_card]
    found: dict[tuple[int, frozenset[str]], frozenset[int] | None] = {}
    for _, zone, kinds in spots:
        if (zone, kinds) not in found:
            table[slots.TICKS] = 0
            cards = [card for card in pool if designs[card].kind in kinds]
            for test in tests:
                cards = [card for card in cards if test(table, card, zone) != (False,)]
            found[zone, kinds] = None if len(cards) == len(pool) else frozenset(cards)
    return [found[zone, kinds] for _, zone, kinds in spots]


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


def _forget(sample: Position, seat: int, dealt: list[int], key: bytes) -> None:
    """Clear all else that the seat does not know: the generator, others' knowledge, and how hidden cards are held."""
    table, program = sample.table, sample.engine.program
    layout, knowledge, own = program.layout, program.zones.knowledge, sample.table[KNOWN][seat]
    table[slots.KEY], table[slots.USED], table[slots.WORDS] = key, 0, 0
    table[slots.CALLBACK] = table[slots.ANSWERS] = table[slots.HELD] = None
    table[slots.RESAMPLED] = True
    table[slots.PEEKED] = False
    table[slots.DIRTY] = table[slots.ARMED] = program.initial[slots.DIRTY]
    unknown = [card for card, handle in enumerate(own[:-1]) if handle <= 0]
    for variable in layout.variables:
        if variable.owner == "card" and variable not in (
            layout.prints,
            layout.true_prints,
            layout.owners,
            layout.faces,
        ):
            column, initial = table[variable.slot], program.initial[variable.slot]
            for card in unknown:
                column[card] = initial[layout.print_of(table, card)]
    order = {card: index for index, card in enumerate(dealt)}
    lying: list[int] = []
    for zone, cards in enumerate(table[ZONES]):
        if not cards:
            continue
        visibility = layout.zones[zone].visibility
        if visibility == "shuffled":
            program.zones.sort_unplaced(table, zone)
        elif visibility == "private" and not knowledge.audience(table, zone)[0] >> seat & 1:
            table[ZONES][zone] = tuple(sorted(cards, key=lambda card: (order.get(card, -1), own[card])))
        if visibility != "public" and not knowledge.audience(table, zone)[0] >> seat & 1:
            table[slots.PEEKED] |= any(own[card] for card in cards)
        elif visibility != "public":
            table[slots.PEEKED] |= any(table[KNOWN][-1][card] for card in cards)
        if visibility in ("public", "private"):
            lying += table[ZONES][zone]
    # The others know what they can see, and no more.
    spectator = table[KNOWN][-1]
    for other in range(layout.seats):
        if other != seat:
            table[KNOWN][other] = column = spectator.copy()
            for card in lying:
                if knowledge.audience(table, table[WHERE][card])[1] >> other & 1:
                    column[-1] += not column[card]
                    column[card] = abs(column[card]) or column[-1]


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


def _pick_sealed(sample: Position, seat: int, rng: Random) -> None:
    """Others' moves that wait in a simultaneous decision are made anew, and their half-made choices are dropped."""
    sample.picking = {seat: sample.picking[seat]} if sample.picking and seat in sample.picking else None
    sealed = dict(sorted((sample.sealed or {}).items()))
    for other in [other for other in sealed if other != seat]:
        decision = Decision(sample, other)
        move = rng.choice(decision.moves)
        if at := sample.engine.layout.declared(move).picks_at:
            picks: tuple[Any, ...] = ()
            while (pick := rng.choice(decision.next_picks(move, picks)))[0] != DONE:
                picks = (*picks, pick[1])
            move = with_picks(move, at, move[at].settled(picks))
        sealed[other] = move
    sample.sealed = sealed or None
