"""The actions of a game: words, from which each move is spelled as its name and then its arguments."""

from collections.abc import Iterable, Iterator
from typing import Any

from referee.learning.places import Places, Sight
from referee.runtime.types import Type

Spelling = tuple[int, ...]

# Numbers have no fixed range, so they are spelled in this base. Most take one word.
_BASE = 100


class Vocabulary:
    """Only the types that some move takes have words. No value's spelling is the start of another's."""

    def __init__(self, places: Places) -> None:
        self._places = places
        moves = places.layout.moves
        words = [f"move {move.name}" for move in moves]
        words += ["done"] * any(move.choice is not None for move in moves)
        for of in dict.fromkeys(of.inner if of.form == "list" else of for move in moves for _, of in move.params):
            words += self._words_for(of)
        self._numbers = {word: number for number, word in enumerate(dict.fromkeys(words))}
        self.words = tuple(self._numbers)

    def _words_for(self, of: Type) -> Iterator[str]:
        places = self._places
        if of.form == "card" or (of.form == "zone" and places.hosted):
            yield from (f"card {card}" for card in places.cards)
        match of.form:
            case "zone":
                yield from (f"zone {places.zone_label(*zone)}" for zone in places.zones)
                yield from (f"zone {name} of" for name in places.hosted)
                yield from ["card unknown"] * bool(places.hosted)
            case "name":
                yield from (f"name {name}" for name in places.names)
            case "seat":
                yield from places.seats
            case "enum":
                yield from (f"{of}.{member}" for member in of.members)
            case "bool":
                yield from ("false", "true")
            case "text":
                yield from (f"text {text}" for text in places.texts)
            case "int":
                yield from (f"number {number}" for number in range(_BASE))
                yield from (f"hundreds {number}" for number in range(_BASE))
                yield "minus"

    def number(self, word: str) -> int:
        return self._numbers[word]

    def spell(self, sight: Sight, values: Iterable[tuple[Any, Type]]) -> Spelling:
        return tuple(self._numbers[word] for value, of in values for word in self._spelled(sight, value, of))

    def _spelled(self, sight: Sight, value: Any, of: Type) -> list[str]:
        places = self._places
        match of.form:
            case "card":
                return [f"card {places.cards[sight.card(value)]}"]
            case "zone" if "host" in value:
                host = places.cards[sight.card({"handle": value["host"]})] if value["host"] else "unknown"
                return [f"zone {value['zone']} of", f"card {host}"]
            case "zone":
                seat = sight.seat(value["seat"]) if "seat" in value else None
                return [f"zone {places.zone_label(value['zone'], seat)}"]
            case "name":
                return [f"name {value['name']}"]
            case "seat":
                return [places.seats[sight.seat(value["seat"])]]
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
