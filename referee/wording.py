"""Values in words. A value is plain data, as views, events and a game's description hold it.

The text of an event is made from the engine's own values, in runtime/rendering.py, and reads as `worded` does. The one
difference is that it says `true` and `false`, which stays because receipts hash that text.
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

from referee.data import Data


@dataclass(frozen=True)
class Titles:
    """What people call each card and each zone of a game, by its name in the rules."""

    cards: Mapping[str, str]
    zones: Mapping[str, str]

    @classmethod
    def of(cls, description: Data) -> Self:
        return cls(*({one["name"]: one["title"] for one in description[part]} for part in ("cards", "zones")))


def worded(value: Any, titles: Titles) -> str:
    """A value as a player reads it."""
    match value:
        case list():
            return ", ".join(_item_worded(item, titles) for item in value) or "nothing"
        case {"zone": zone, "seat": seat}:
            return zone_words(titles.zones[zone], seat_words(seat))
        case {"zone": zone}:
            return zone_words(titles.zones[zone], "a card" if "host" in value else None)
        case {"seat": seat}:
            return seat_words(seat)
        case {"name": name}:
            return titles.cards[name]
        case dict():
            return "a card"
        case bool():
            return "yes" if value else "no"
    return "none" if value is None else str(value)


def _item_worded(item: Any, titles: Titles) -> str:
    """Plain data holds a record as a list, so either is in brackets inside another."""
    return f"[{worded(item, titles) if item else ''}]" if isinstance(item, list) else worded(item, titles)


def seat_words(seat: int) -> str:
    return f"seat {seat}"


def teams_words(teams: Sequence[Sequence[int]]) -> str:
    """A sentence that says who plays with whom. It is empty if every seat plays alone."""
    if all(len(team) == 1 for team in teams):
        return ""
    sides = (f"seats {', '.join(map(str, first))} and {last}" if first else seat_words(last) for *first, last in teams)
    return "All seats are one team." if len(teams) == 1 else f"Teams: {' against '.join(sides)}."


def shared_score(payoffs: Sequence[int]) -> str | None:
    """For a game without a winner. If all are paid the same, and that is not nothing, it is no draw."""
    return f"A shared score of {payoffs[0]}" if len(payoffs) > 1 and payoffs[0] and len(set(payoffs)) == 1 else None


def zone_words(title: str, owner: str | None) -> str:
    """`owner` is the seat or the card that has the zone, in words."""
    return f"the {title}" if owner is None else f"{owner}'s {title}"


def effect_words(text: str, until: str, on: str | None, source: str | None) -> str:
    """An effect in a view. `on` and `source` are in words already. One that the rules do not describe has no text."""
    what = (text.rstrip(".") or "an effect") + (f" on {on}" if on else "") + (f", from {source}" if source else "")
    return what + (f", until {until}" if until else "")


def capitalised(text: str) -> str:
    return text[:1].upper() + text[1:]


def typed(value: Any) -> str:
    """An option's or an attribute's value as an author types it, after `--set` or in a table's cell."""
    match value:
        case list():
            return ", ".join(map(typed, value))
        case {"name": name}:
            return str(name)
        case bool():
            return "true" if value else "false"
    return "" if value is None else str(value)


def quoted(text: str) -> str:
    """A text in the rule language that means just these characters."""
    return '"' + re.sub(r'[\\"{}｛｝]', r"\\\g<0>", text) + '"'


def words(name: str) -> str:
    return name.replace("_", " ")


def ability_words(title: str, description: str) -> str:
    return f"{title}: {' '.join(description.split())}" if description else f"{title}."


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
