"""runtime/knowledge.py and runtime/hints.py, for games in which the order of the legal moves depends on them."""

from referee.compiler.wasm.kernel.machine import (
    AUDIENCES,
    HELD,
    HINTED,
    PEEKED,
    PRIVATE,
    PUBLIC,
    Items,
    Word,
    fail,
    game,
    m,
    push,
    table,
)
from referee.compiler.wasm.kernel.memory import collected, is_tuple, new
from referee.compiler.wasm.kernel.places import name_of, place_of, position, print_of, seat_of, visibility
from referee.compiler.wasm.kernel.values import (
    ascending,
    compare,
    distinct,
    get,
    in_order,
    index_of,
    inserted,
    removed,
    span,
)

# The shape of a type says where its cards are: nowhere, here, or inside. A list's shape is a tuple of its items' shape,
# and a record's has that of each field after one more word.
NO_CARDS, A_CARD = 0, 1
# An audience has the viewers that see into a zone, and this much higher those that see its face-down cards.
INSIDERS = 20


def _column(viewer: int) -> int:
    return game.KNOWN + viewer * (game.CARDS + 1)


def _audience(zone: int) -> int:
    seat, host = seat_of(zone), game.HOST[zone]
    audience: int = game.FAMILY[zone][AUDIENCES][game.SEATS if seat is None else seat]
    if host is not None and (
        game.HOST[table[game.WHERE + host]] is not None or visibility(table[game.WHERE + host]) != PUBLIC
    ):
        for viewer in range(game.SEATS + 1):
            if not table[_column(viewer) + host]:
                audience &= ~((1 + (1 << INSIDERS)) << viewer)
    return audience


def _issued(column: int) -> Word:
    table[column + game.CARDS] += 1
    return table[column + game.CARDS]


def follow(card: int, zone: int, down: int) -> None:
    watchers = _audience(zone)
    seers = watchers >> INSIDERS if down else watchers
    for viewer in range(game.SEATS + 1):
        at = _column(viewer) + card
        if watchers >> viewer & 1:
            if not table[at]:
                table[at] = -_issued(_column(viewer))
            if seers >> viewer & 1:
                table[at] = abs(table[at])
        elif table[at] < 0:
            table[at] = 0
        elif table[at]:
            table[PEEKED] = 1
    for base in game.HOSTED:
        for attached in table[game.ZONES + base + card]:
            follow(attached, base + card, table[_column(game.SEATS) + attached] <= 0)


def hide_departure(card: int, source: int, zone: int, down: int) -> None:
    seers, insiders, held = _audience(zone) >> (INSIDERS if down else 0), _audience(source), table[HELD]
    if held is not None and (index := index_of(held[1], card)) is not None:
        insiders |= 1 << held[0]
        table[HELD] = (held[0], removed(held[1], index))
    were_there, pile = inserted(table[game.ZONES + source], 0, card), visibility(source) != PRIVATE
    for viewer in range(game.SEATS + 1):
        column = _column(viewer)
        if insiders >> viewer & 1:
            continue
        if not seers >> viewer & 1 or (pile and not table[column + card]):
            for other in were_there:
                table[column + other] = 0
        elif not pile:
            _take_first_known(column, were_there)


def _take_first_known(column: int, were_there: Items) -> None:
    """Copies look alike, so the first of these cards counts as the one of its name that was known first."""
    mark, name = m.stack, name_of(were_there[0])
    for other in were_there:
        table[column + other] = max(table[column + other], 0)
        if name_of(other) == name:
            push(table[column + other])
            push(table[column + other] if table[column + other] else table[column + game.CARDS] + 1)
    handles, index = in_order(mark), 0
    for other in were_there:
        if name_of(other) == name:
            table[column + other] = handles[index]
            index += 1


def _inner_shape(shape: Items, index: int) -> Word:
    return shape[0] if len(shape) == 1 else shape[index + 1]


def _push_cards(value: Word, shape: Word) -> None:
    if value is not None and is_tuple(shape):
        for index in range(len(value)):
            _push_cards(value[index], _inner_shape(shape, index))
    elif value is not None and shape == A_CARD:
        push(value)


def hold(seat: int, move: Items) -> None:
    if game.TRACKED:
        mark = m.stack
        _push_cards(move, game.SHAPE[move[0]])
        table[HELD] = (seat, ascending(distinct(collected(mark))))


def forget(cards: Items) -> None:
    for viewer in range(game.SEATS + 1):
        for card in cards:
            table[_column(viewer) + card] = 0


def _viewers(seats: Items) -> Items:
    return span(0, game.SEATS) if seats is None else seats


def _showing_order(card: int, unplaced: Word) -> Items:
    zone = table[game.WHERE + card]
    return (
        (zone, 0, place_of(card)) if visibility(zone) == PUBLIC or position(card) is not None else (zone, 1, unplaced)
    )


def _lose_backs(viewer: int, cards: Items) -> None:
    if table[HINTED]:
        for card in cards:
            zone = table[game.WHERE + card]
            if visibility(zone) == PRIVATE and not _audience(zone) >> viewer & 1:
                for other in table[game.ZONES + zone]:
                    table[_column(viewer) + other] = max(table[_column(viewer) + other], 0)


def show(cards: Items, seats: Items) -> None:
    if game.TRACKED:
        mark = m.stack
        for card in distinct(cards):
            key = _showing_order(card, name_of(card))
            push(card)
            push(key)
        shown = in_order(mark)
        for viewer in _viewers(seats):
            _lose_backs(viewer, shown)
            for card in shown:
                if not table[_column(viewer) + card]:
                    table[_column(viewer) + card] = _issued(_column(viewer))
                    table[PEEKED] = 1
                table[_column(viewer) + card] = abs(table[_column(viewer) + card])


def hint(cards: Items, name: int, value: Word, seats: Items) -> None:
    """What was shown matters to no rule. But a hint lets viewers follow the cards' backs."""
    if game.TRACKED:
        mark, values = m.stack, get(game.HINTS, name)
        for card in distinct(cards):
            its = values[print_of(card)]
            key = _showing_order(card, its if value is None else compare(its, value) != 0)
            push(card)
            push(key)
        ordered, hinted = in_order(mark), table[HINTED]
        for viewer in _viewers(seats):
            _lose_backs(viewer, ordered)
            for card in ordered:
                at = _column(viewer) + card
                if not table[at] and (visibility(table[game.WHERE + card]) == PRIVATE or position(card) is not None):
                    table[at] = -_issued(_column(viewer))
                    table[PEEKED] = 1
                hinted |= table[at] != 0
        table[HINTED] = hinted


def _has_no_place(seat: int, card: int) -> bool:
    return not _audience(table[game.WHERE + card]) >> seat & 1 and position(card) is None


def sees(seat: int, card: int) -> bool:
    return bool(table[_column(seat) + card] > 0)


def offer(seat: int, cards: Items) -> Items:
    offered, mark = distinct(cards), m.stack
    for card in offered:
        if not table[_column(seat) + card]:
            fail()
        if _has_no_place(seat, card):
            push(card)
            push(table[_column(seat) + card])
    by_handle, taken = in_order(mark), 0
    for index in range(len(offered) if len(by_handle) else 0):
        if _has_no_place(seat, offered[index]):
            offered[index] = by_handle[taken]
            taken += 1
    return offered


def _as_seen(seat: int, value: Word, shape: Word) -> Word:
    if value is None or shape == NO_CARDS:
        return value
    if shape == A_CARD:
        return table[_column(seat) + value]
    seen = new(len(value))
    for index in range(len(value)):
        seen[index] = _as_seen(seat, value[index], _inner_shape(shape, index))
    return seen


def offer_values(seat: int, values: Items, shape: Word) -> Items:
    mark, offered, placed = m.stack, distinct(values), True
    for value in values:
        _push_cards(value, shape)
    for card in offer(seat, collected(mark)):
        placed &= not _has_no_place(seat, card)
    if placed:
        return offered
    for value in offered:
        key = _as_seen(seat, value, shape)
        push(value)
        push(key)
    return in_order(mark)
