"""English for names, counts and values. referee/story.py words a match for players, in their language."""

import re
from collections.abc import Sequence
from typing import Any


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


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
