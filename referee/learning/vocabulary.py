"""The actions of a game: words, from which each move is spelled as its name and then its arguments."""

import operator
from collections.abc import Iterable, Iterator
from typing import Any

from referee.errors import IllegalMove
from referee.learning.numbering import NumberedView, Numbering
from referee.runtime.types import INT, Type, inside

Spelling = tuple[int, ...]

# Numbers have no fixed range, so they are spelled in this base. Most take one word.
_BASE = 100


def action_number(action: Any, count: int) -> int:
    """One of so many actions as a plain number. It may be given as one of NumPy's."""
    try:
        number = operator.index(action)
    except TypeError:
        number = -1
    if not 0 <= number < count:
        raise IllegalMove("unknown_move", f"The actions are 0 to {count - 1}, not {action!r:.60}.")
    return number


class Vocabulary:
    """One game's words.

    Only the types that some move takes have words. No value's spelling is the start of another's, so a list's
    starts with its length.
    """

    def __init__(self, numbering: Numbering) -> None:
        self._numbering = numbering
        moves = numbering.layout.moves
        words = [f"move {move.name}" for move in moves]
        words += ["done"] * any(move.choice is not None for move in moves)
        params = ((index == move.choice, of) for move in moves for index, of in enumerate(move.types))
        for of in dict.fromkeys(of.inner if picks else of for picks, of in params):
            words += self._words_for(of)
        self._numbers = {word: number for number, word in enumerate(dict.fromkeys(words))}
        self.words = tuple(self._numbers)

    def _words_for(self, of: Type) -> Iterator[str]:
        numbering = self._numbering
        if of.form == "card" or (of.form == "zone" and numbering.hosted):
            yield from (f"card {card}" for card in numbering.cards)
        match of.form:
            case "optional":
                yield from ("none", *self._words_for(of.inner))
            case "none":
                yield "none"
            case "list" | "record":
                yield from (word for part in of.parts or (INT, of.inner) for word in self._words_for(part))
            case "zone":
                yield from (f"zone {numbering.zone_label(*zone)}" for zone in numbering.zones)
                yield from (f"zone {name} of" for name in numbering.hosted)
                yield from ["card unknown"] * bool(numbering.hosted)
            case "name":
                yield from (f"name {name}" for name in numbering.names)
            case "seat":
                yield from numbering.seats
            case "enum":
                yield from (f"{of}.{member}" for member in of.members)
            case "bool":
                yield from ("false", "true")
            case "text":
                yield from (f"text {text}" for text in numbering.texts)
            case "int":
                yield from (f"number {number}" for number in range(_BASE))
                yield from (f"hundreds {number}" for number in range(_BASE))
                yield "minus"

    def number(self, word: str) -> int:
        return self._numbers[word]

    def spell(self, seen: NumberedView, values: Iterable[tuple[Any, Type]]) -> Spelling:
        return tuple(self._numbers[word] for value, of in values for word in self._spelled(seen, value, of))

    def _spelled(self, seen: NumberedView, value: Any, of: Type) -> list[str]:
        if value is None:
            return ["none"]
        numbering, of = self._numbering, of.plain
        match of.form:
            case "list" | "record":
                length = [(len(value), INT)] * (of.form == "list")
                return [word for part in (*length, *inside(value, of)) for word in self._spelled(seen, *part)]
            case "card":
                return [f"card {numbering.cards[seen.card(value)]}"]
            case "zone" if "host" in value:
                host = numbering.cards[seen.card({"handle": value["host"]})] if value["host"] else "unknown"
                return [f"zone {value['zone']} of", f"card {host}"]
            case "zone":
                seat = seen.seat(value["seat"]) if "seat" in value else None
                return [f"zone {numbering.zone_label(value['zone'], seat)}"]
            case "name":
                return [f"name {value['name']}"]
            case "seat":
                return [numbering.seats[seen.seat(value["seat"])]]
            case "enum":
                return [f"{of}.{value}"]
            case "bool":
                return ["true" if value else "false"]
            case "text":
                return [f"text {value}"]
        rest, last = divmod(abs(value), _BASE)
        words = [f"number {last}"]
        while rest:
            rest, digit = divmod(rest, _BASE)
            words.insert(0, f"hundreds {digit}")
        return ["minus"] * (value < 0) + words
