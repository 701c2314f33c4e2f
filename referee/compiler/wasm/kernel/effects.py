"""runtime/effects.py. An effect has the same fields."""

from referee import limits
from referee.compiler.wasm.kernel.machine import PUBLIC, Items, Word, fail, game, m, push, table
from referee.compiler.wasm.kernel.memory import collected
from referee.compiler.wasm.kernel.places import name_of, recheck_wins, visibility
from referee.compiler.wasm.kernel.values import join, part, replaced

LINE_OF, SERIAL_OF, CARD_OF, SEAT_OF, SOURCE_OF, VALUES_OF = 0, 1, 2, 3, 4, 7


def new_effect(line: int, card: Word, seat: Word, source: Word, told: Items, values: Items) -> Items:
    name = name_of(source) if source is not None and _in_sight(source) else None
    return line, 0, card, seat, source, name, told, values


def effect_value(effect: Items, index: int) -> Word:
    return effect[VALUES_OF][index]


def _in_sight(card: int) -> bool:
    zone = table[game.WHERE + card]
    if visibility(zone) != PUBLIC or table[game.FACES + card]:
        return False
    return bool(game.HOST[zone] is None or visibility(table[game.WHERE + game.HOST[zone]]) == PUBLIC)


def _add(to: int, effects: Items) -> None:
    if len(table[to]) + len(effects) > limits.EFFECTS:
        fail()
    mark = m.stack
    for effect in effects:
        table[game.SERIAL] += 1
        push(replaced(effect, SERIAL_OF, table[game.SERIAL]))
    table[to] = join(table[to], collected(mark))
    recheck_wins()


def start_effect(effect: Items) -> None:
    _add(game.LASTING, (effect,))


def defer(effects: Items) -> None:
    _add(game.PENDING, effects)


def duplicate_effect(effect: Items) -> Items:
    _add(game.LASTING if game.LASTS[effect[LINE_OF]] else game.PENDING, (effect,))
    return replaced(effect, SERIAL_OF, table[game.SERIAL])


def cancel(effects: Items) -> None:
    if game.LASTING:
        table[game.LASTING] = _all_but(table[game.LASTING], effects)
    if game.PENDING:
        table[game.PENDING] = _all_but(table[game.PENDING], effects)
    recheck_wins()


def _all_but(effects: Items, ended: Items) -> Items:
    mark = m.stack
    for effect in effects:
        lasts = True
        for other in ended:
            lasts &= other[SERIAL_OF] != effect[SERIAL_OF]
        if lasts:
            push(effect)
    return collected(mark)


def _on_card(card: int) -> Items:
    mark = m.stack
    if game.LASTING:
        for effect in table[game.LASTING]:
            if effect[CARD_OF] == card:
                push(effect)
    return collected(mark)


def end_effects(card: int) -> None:
    if game.LASTING and len(ended := _on_card(card)):
        cancel(ended)


def copy_effects(card: int, copy: int) -> None:
    for effect in _on_card(card):
        values = part(effect[VALUES_OF], 0, len(effect[VALUES_OF]))
        for index in game.KEPT_CARDS[effect[LINE_OF]]:
            if values[index] == card:
                values[index] = copy
        start_effect(replaced(replaced(effect, CARD_OF, copy), VALUES_OF, values))
