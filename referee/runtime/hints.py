"""Showing one attribute of cards, and not the cards themselves.

What a viewer has been shown is kept by its handle for the card, so it lasts for as long as it can follow that card.
"""

from collections.abc import Sequence
from typing import Any

from referee.data import Data
from referee.runtime.knowledge import Knowledge
from referee.runtime.rendering import Renderer, Viewer
from referee.runtime.slots import HINTS, KNOWN, PEEKED, WATCH, WHERE, Table
from referee.runtime.types import SEAT, Type, list_of
from referee.wording import counted, words

_CARD = Type("card")


class Hints:
    """The hints of one game. A table has, for each viewer and handle, the values that each attribute may still have."""

    def __init__(self, knowledge: Knowledge) -> None:
        self._knowledge = knowledge
        self._layout = layout = knowledge.layout
        self._values = {name: layout.printed_values(name) for name in layout.hinted}

    def hint(self, table: Table, cards: Sequence[int], name: str, value: Any, seats: Sequence[int] | None) -> None:
        """Show whether each card's attribute has this value, or with None which value it has."""
        if table[KNOWN] is None or not cards:
            return
        values = {card: self._layout.design(table, card).attributes[name] for card in cards}
        answers = values if value is None else {card: its != value for card, its in values.items()}
        viewers = range(self._layout.seats + 1) if seats is None else seats
        ordered = sorted(answers, key=lambda card: self._order(table, card, answers[card]))
        hints = dict(table[HINTS])
        for viewer in viewers:
            column = self._placed(table, viewer, ordered)
            for card in filter(column.__getitem__, ordered):
                shown = dict(hints.get((viewer, abs(column[card])), ()))
                if value in (None, values[card]):
                    shown[name] = (values[card],)
                else:
                    shown[name] = tuple(one for one in shown.get(name, self._values[name]) if one != value)
                hints[viewer, abs(column[card])] = tuple(sorted(shown.items()))
        table[HINTS] = hints
        if table[WATCH] is not None:
            for shown_value in sorted(set(values.values())) if value is None else (value,):
                having = [card for card in ordered if values[card] == shown_value]
                others = [] if value is None else [card for card in ordered if values[card] != value]
                table[WATCH].hinted(table, name, shown_value, having, others, seats)

    def _order(self, table: Table, card: int, answer: Any) -> tuple[Any, ...]:
        """By place where places show, and elsewhere by what is shown."""
        zone, unplaced, place = self._knowledge.showing_order(table, card)
        return zone, unplaced, answer if unplaced else place

    def _placed(self, table: Table, viewer: int, cards: Sequence[int]) -> list[int]:
        """The viewer's column, with a handle for each of the cards that a hint lets it follow."""
        knowledge, column = self._knowledge, table[KNOWN][viewer]
        knowledge.lose_backs(table, viewer, cards)
        for card in cards:
            in_a_hand = self._layout.zones[table[WHERE][card]].visibility == "private"
            if not column[card] and (in_a_hand or knowledge.position(table, card) is not None):
                column[-1] += 1
                column[card] = -column[-1]
                table[PEEKED] = True
        placed: list[int] = column
        return placed


def shown_hints(renderer: Renderer, hints: Sequence[tuple[str, Sequence[Any]]]) -> Data:
    """A card's `hints` in a view."""
    return {name: renderer.data(values, list_of(renderer.layout.hinted[name])) for name, values in hints}


def tell_hint(
    renderer: Renderer,
    _: Viewer,
    name: str,
    value: Any,
    having: Sequence[int],
    others: Sequence[int],
    seats: Sequence[int] | None,
) -> Data:
    of = renderer.layout.hinted[name]
    cards, rest = (sorted(some, key=lambda card: abs(renderer.handle(card))) for some in (having, others))
    to = "everybody" if seats is None else renderer.words(seats, list_of(SEAT))
    named = [_card_words(renderer, card) for card in cards]
    fact = f"{words(name)} {renderer.words(value, of)}"
    text = f"{', '.join(named)} {'has' if len(cards) == 1 else 'have'} {fact}"
    if rest:
        text += f", and {counted(len(rest), 'other')} {'does' if len(rest) == 1 else 'do'} not"
    return {
        "type": "hint",
        "attribute": name,
        "value": renderer.data(value, of),
        "cards": [renderer.card(card) for card in cards],
        "others": [renderer.card(card) for card in rest],
        "text": f"Shown to {to}: {text if cards else 'none of ' + counted(len(rest), 'card') + ' has ' + fact}.",
    }


def _card_words(renderer: Renderer, card: int) -> str:
    handle = renderer.handle(card)
    return f"card #{-handle}" if handle < 0 else renderer.words(card, _CARD)
