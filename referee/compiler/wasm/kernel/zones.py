"""runtime/zones.py, and the making of cards."""

from referee.compiler.wasm.kernel.chance import below
from referee.compiler.wasm.kernel.changes import COLUMN, after_put, before_put
from referee.compiler.wasm.kernel.effects import copy_effects, end_effects
from referee.compiler.wasm.kernel.knowledge import follow, forget, hide_departure
from referee.compiler.wasm.kernel.machine import (
    BITS,
    DIRTY,
    DOWN,
    HOLDS,
    PEEKED,
    PRIVATE,
    PUBLIC,
    RESETS,
    VISIBILITY,
    Items,
    fail,
    game,
    table,
)
from referee.compiler.wasm.kernel.memory import table_items
from referee.compiler.wasm.kernel.places import name_of, place_of, recheck_wins
from referee.compiler.wasm.kernel.values import appended, ascending, inserted, removed, take
from referee.runtime.zones import AT_BOTTOM, DEEPER, FACE_DOWN, FROM_TOP, ON_TOP


def put(card: int, zone: int, how: int) -> None:
    _move(card, place_of(card), zone, how)


def _move(card: int, index: int, zone: int, how: int) -> None:
    """`index` is the card's place in the zone that it leaves."""
    source, family = table[game.WHERE + card], game.FAMILY[zone]
    left = game.FAMILY[source]
    if game.CHANGES:
        before_put(card, source, family)
        if game.FACES and left[VISIBILITY] != PUBLIC and table[game.FACES + card]:
            how |= FACE_DOWN
    shown = table[game.PRINTS + card] if game.PRINTS else card
    if family[HOLDS] is not None and not family[HOLDS][shown]:
        fail()
    if game.HOST[zone] is not None:
        _refuse_cycle(card, zone)

    if game.DRAWERS and game.DRAWS_FROM[source] and game.SEAT[zone] is not None:
        game.DRAWERS[card] |= 1 << game.SEAT[zone]

    cards = table[game.ZONES + source]
    table[game.ZONES + source] = removed(cards, index)
    if pile := game.PILE[source]:
        table[pile] -= index < table[pile]
        table[pile + 1] -= index >= len(cards) - table[pile + 1]
    if left != family:
        for column in left[RESETS]:
            table[column + card] = game.INITIAL[column + shown]

    down = False
    if game.TRACKED or game.CHANGES:
        down = how & FACE_DOWN != 0 or (family[DOWN] is not None and family[DOWN][shown])
    if game.TRACKED and table[PEEKED] and (not how & FROM_TOP or left[VISIBILITY] == PRIVATE):
        hide_departure(card, source, zone, down)
    table[game.WHERE + card] = zone
    if game.TRACKED:
        if game.PILE[zone] and not how & (ON_TOP | AT_BOTTOM):
            forget(appended(table[game.ZONES + zone], card) if table[PEEKED] else (card,))
        follow(card, zone, down)
    table[DIRTY] |= left[BITS] | family[BITS] | game.CARD_BITS[card]

    cards = table[game.ZONES + zone]
    if game.PILE[zone]:
        _put_in_shuffled(card, zone, how)
    elif how & ON_TOP:
        table[game.ZONES + zone] = inserted(cards, min(how // DEEPER, len(cards)), card)
    else:
        table[game.ZONES + zone] = appended(cards, card)
    if game.CHANGES:
        after_put(card, zone, down)


def _put_in_shuffled(card: int, zone: int, how: int) -> None:
    above = len(top(zone, how // DEEPER)) if how >= DEEPER else 0
    cards, pile = table[game.ZONES + zone], game.PILE[zone]
    if how & ON_TOP:
        table[game.ZONES + zone] = inserted(cards, above, card)
        table[pile + (above > table[pile])] += 1
    elif how & AT_BOTTOM:
        table[game.ZONES + zone] = appended(cards, card)
        table[pile + 1] += 1
    elif table[pile] or table[pile + 1]:
        table[game.ZONES + zone] = ascending(appended(cards, card))
        table[pile] = table[pile + 1] = 0
    else:
        low, high = 0, len(cards)
        while low < high:
            middle = (low + high) >> 1
            if cards[middle] < card:
                low = middle + 1
            else:
                high = middle
        table[game.ZONES + zone] = inserted(cards, low, card)


def _refuse_cycle(card: int, zone: int) -> None:
    for _ in range(100):
        if game.HOST[zone] is None:
            return
        if game.HOST[zone] == card:
            break
        zone = table[game.WHERE + game.HOST[zone]]
    fail()


def put_all(cards: Items, zone: int, how: int) -> None:
    for index in range(len(cards)):
        put(cards[len(cards) - 1 - index if how & ON_TOP else index], zone, how)


def deal(count: int, source: int, zone: int, how: int) -> None:
    pile = game.PILE[source]
    for _ in range(min(count, len(table[game.ZONES + source]))):
        cards = table[game.ZONES + source]
        unplaced = len(cards) - table[pile + 1] if pile and not table[pile] else 0
        index = below(unplaced) if unplaced else 0
        _move(cards[index], index, zone, how | FROM_TOP)


def top(zone: int, count: int) -> Items:
    cards, pile = table[game.ZONES + zone], game.PILE[zone]
    while pile and table[pile] < min(count, len(cards) - table[pile + 1]):
        index = table[pile] + below(len(cards) - table[pile + 1] - table[pile])
        table[game.ZONES + zone] = cards = inserted(removed(cards, index), table[pile], cards[index])
        table[pile] += 1
    return take(cards, count)


def shuffle(zone: int) -> None:
    if not (pile := game.PILE[zone]):
        fail()
    if table[pile] or table[pile + 1]:
        table[game.ZONES + zone] = ascending(table[game.ZONES + zone])
        table[pile] = table[pile + 1] = 0
    if game.TRACKED and table[PEEKED]:
        forget(table[game.ZONES + zone])


def create(name: int) -> int:
    waiting, index = table[game.ZONES + game.NOWHERE], 0
    while index < len(waiting) and waiting[index] < game.FIRST_SPARE:
        index += 1
    if index == len(waiting):
        fail()
    card: int = waiting[index]
    table[game.ZONES + game.NOWHERE] = removed(waiting, index)
    table[game.ZONES + game.NEW] = appended(table[game.ZONES + game.NEW], card)
    table[game.WHERE + card] = game.NEW
    for base in game.HOSTED:
        put_all(table[game.ZONES + base + card], game.NOWHERE, 0)
    if game.TRACKED:
        forget((card,))
    end_effects(card)
    _print_anew(table_items(), card, name)
    if game.EARLIER and table[game.EARLIER] is not None:
        _print_anew(table[game.EARLIER], card, name)
    if game.TRUE_PRINTS:
        table[game.TRUE_PRINTS + card] = None
    if game.OWNERS:
        table[game.OWNERS + card] = None
    recheck_wins()
    return card


def _print_anew(moment: Items, card: int, name: int) -> None:
    moment[game.PRINTS + card] = name
    for variable in game.CARD_VARIABLES:
        moment[variable[COLUMN] + card] = game.INITIAL[variable[COLUMN] + name]


def duplicate(card: int) -> int:
    copy = create(name_of(card))
    for variable in game.CARD_VARIABLES:
        table[variable[COLUMN] + copy] = table[variable[COLUMN] + card]
    copy_effects(card, copy)
    return copy
