"""A match in sentences, as it happens."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from typing import TextIO

from referee.text import printable
from referee_client import Event, Result

_GOES = " goes from "


class Narrator:
    """Numbers the moves, and sets what follows from each beneath it."""

    def __init__(self, file: TextIO) -> None:
        self._file = file
        self._moves = 0

    def __call__(self, events: Sequence[Event]) -> None:
        for event, sentence in sentences(events):
            self._moves += event.type == "move"
            print(f"{self._moves if event.type == 'move' else '':>5}  {sentence}", file=self._file)
        self._file.flush()


def sentences(events: Iterable[Event]) -> Iterator[tuple[Event, str]]:
    """What a story tells of the events. Cards that go the same way in a row, as in a deal, share a sentence."""
    for way, run in groupby((event for event in events if not event.detail), key=_way):
        told = list(run)
        if way is None or len(told) == 1:
            yield from ((event, printable(event.text)) for event in told)
            continue
        named = [event.text.rpartition(_GOES)[0] for event in told if event.fields["card"].name]
        unseen = len(told) - len(named)
        *most, last = [*named, *([f"{unseen} {'unseen ' * bool(named)}card{'s' * (unseen > 1)}"] if unseen else [])]
        yield told[0], printable(f"{', '.join(most)}{' and ' * bool(most)}{last} go from {way}")


def _way(event: Event) -> str | None:
    return event.text.rpartition(_GOES)[2] if event.type == "put" and _GOES in event.text else None


def seat_name(seat: int, names: Sequence[str]) -> str:
    return f"seat {seat}" + (f" ({names[seat]})" if seat < len(names) and names[seat] else "")


def outcome(result: Result, names: Sequence[str]) -> str:
    if result.reason in ("aborted", "abandoned"):
        return f"The match was {result.reason}."
    winners = " and ".join(seat_name(seat, names) for seat in result.winners)
    who = f"Winner{'s' * (len(result.winners) > 1)}: {winners}" if winners else "Nobody wins"
    return f"{who}. Reason: {result.reason}. Payoffs: {', '.join(map(str, result.payoffs))}."
