"""Values in words. A value is plain data, as views, events and a game's description hold it."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

Data = Mapping[str, Any]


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
            return ", ".join(worded(item, titles) for item in value)
        case {"zone": zone}:
            return words(zone) + (f" of seat {value['seat']}" if "seat" in value else "")
        case {"seat": seat}:
            return f"seat {seat}"
        case {"name": name}:
            return titles.cards[name]
        case dict():
            return "a card"
        case bool():
            return "yes" if value else "no"
    return "none" if value is None else str(value)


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


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
