"""runtime/changes.py, but for what moves cards."""

from referee.compiler.wasm.kernel.effects import end_effects
from referee.compiler.wasm.kernel.knowledge import follow
from referee.compiler.wasm.kernel.machine import (
    BASE,
    HOLDS,
    IN_PLAY,
    OF_TABLE,
    OWNER,
    PUBLIC,
    SHUFFLED,
    VISIBILITY,
    Items,
    Word,
    fail,
    game,
    table,
)
from referee.compiler.wasm.kernel.places import print_of, recheck_wins, seat_of, visibility

# The parts of an entry of CARD_VARIABLES.
COLUMN, _TIED_TO, _FROM_PRINT, _HAD_BY = range(4)


def _set(at: int, value: Word) -> None:
    if table[at] != value:
        table[at] = value
        recheck_wins()


def before_put(card: int, source: int, family: Items) -> None:
    if game.PRINTS and source == game.NEW:
        for variable in game.CARD_VARIABLES:
            if variable[_TIED_TO] is not None and variable[_TIED_TO] != family[BASE]:
                table[variable[COLUMN] + card] = game.INITIAL[variable[COLUMN] + print_of(card)]
    elif game.FAMILY[source] != family and not family[IN_PLAY]:
        end_effects(card)
        if game.TRUE_PRINTS and (before := table[game.TRUE_PRINTS + card]) is not None:
            table[game.TRUE_PRINTS + card] = None
            _reprint(card, before)


def after_put(card: int, zone: int, down: int) -> None:
    family = game.FAMILY[zone]
    if game.FACES:
        _set(game.FACES + card, down and family[VISIBILITY] == PUBLIC)
    if game.OWNERS and family[OWNER] == OF_TABLE and family[VISIBILITY] == SHUFFLED:
        _set(game.OWNERS + card, None)
    elif game.OWNERS and table[game.OWNERS + card] is None:
        _set(game.OWNERS + card, seat_of(zone))


def reset_cards(column: int) -> None:
    for card in range(game.CARDS):
        table[column + card] = game.INITIAL[column + print_of(card)]
    recheck_wins()


def _reprint(card: int, shown: int) -> None:
    was = print_of(card)
    table[game.PRINTS + card] = shown
    for variable in game.CARD_VARIABLES:
        if variable[_FROM_PRINT] or not variable[_HAD_BY][was]:
            table[variable[COLUMN] + card] = game.INITIAL[variable[COLUMN] + shown]
    recheck_wins()


def transform(card: int, name: int, for_now: int) -> None:
    holds = game.FAMILY[table[game.WHERE + card]][HOLDS]
    if holds is not None and not holds[name]:
        fail()
    if game.TRUE_PRINTS and not for_now:
        table[game.TRUE_PRINTS + card] = None
    elif game.TRUE_PRINTS and table[game.TRUE_PRINTS + card] is None:
        table[game.TRUE_PRINTS + card] = print_of(card)
    _reprint(card, name)


def turn(card: int, down: int) -> None:
    zone, turns = table[game.WHERE + card], table[game.FACES + card] != down
    _set(game.FACES + card, down)
    if game.TRACKED and turns and visibility(zone) == PUBLIC:
        follow(card, zone, down)
