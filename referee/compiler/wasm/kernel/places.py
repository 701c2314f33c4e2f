"""Where a card lies, and what it is."""

from referee.compiler.wasm.kernel.machine import (
    ACTIVE,
    ARMED,
    BASE,
    DIRTY,
    HIDDEN,
    VISIBILITY,
    Items,
    Word,
    game,
    m,
    push,
    table,
)
from referee.compiler.wasm.kernel.memory import collected
from referee.compiler.wasm.kernel.values import appended, distinct, in_order, index_of, join
from referee.runtime.slots import WIN_BITS


def recheck_wins() -> None:
    table[DIRTY] = table[ARMED] = (1 << WIN_BITS) - 1


def print_of(card: int) -> Word:
    return table[game.PRINTS + card] if game.PRINTS else card


def name_of(card: int) -> Word:
    return game.NAME[print_of(card)]


def visibility(zone: int) -> Word:
    return game.FAMILY[zone][VISIBILITY]


def seat_of(zone: int) -> Word:
    while game.HOST[zone] is not None:
        zone = table[game.WHERE + game.HOST[zone]]
    return game.SEAT[zone]


def place_of(card: int) -> Word:
    return index_of(table[game.ZONES + table[game.WHERE + card]], card)


def position(card: int) -> Word:
    """How far from the top the card lies: in a hidden zone, or in a shuffled one if its place is fixed."""
    zone = table[game.WHERE + card]
    if visibility(zone) == HIDDEN:
        return place_of(card)
    if not (pile := game.PILE[zone]) or not (table[pile] or table[pile + 1]):
        return None
    index = place_of(card)
    return index if index < table[pile] or index >= len(table[game.ZONES + zone]) - table[pile + 1] else None


def lying_in(zones: Items) -> Items:
    mark = m.stack
    for zone in range(len(zones)):
        if zones[zone]:
            for card in table[game.ZONES + zone]:
                push(card)
    return collected(mark)


def bearers(cards: Items, zones: Items, also: Items) -> Items:
    mark = m.stack
    for card in cards:
        if zones[table[game.WHERE + card]]:
            push(card)
    found = join(collected(mark), also)
    if len(found) < 2:
        return found
    for card in distinct(found):
        key = _turn_order(card)
        push(card)
        push(key)
    return in_order(mark)


def _turn_order(card: int) -> Items:
    zone = table[game.WHERE + card]
    if game.HOST[zone] is not None:
        return appended(appended(_turn_order(game.HOST[zone]), game.FAMILY[zone][BASE]), place_of(card))
    turn = game.SEATS if game.SEAT[zone] is None else (game.SEAT[zone] - table[ACTIVE] + game.SEATS) % game.SEATS
    return turn, game.FAMILY[zone][BASE], place_of(card)
