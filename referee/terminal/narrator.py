"""A match in sentences, as it happens."""

from collections.abc import Sequence
from typing import TextIO

from referee.story import Storyteller, Wording
from referee.terminal.values import plain_event
from referee.text import printable
from referee_client import Event, Result


class Narrator:
    """Numbers the moves of a match, and sets what follows from each beneath it."""

    def __init__(self, wording: Wording, file: TextIO) -> None:
        self._teller = Storyteller(wording)
        self._file = file
        self._moves = 0

    def __call__(self, events: Sequence[Event]) -> None:
        for event_type, sentence in self._teller.tell(map(plain_event, events)):
            self._moves += event_type == "move"
            print(f"{self._moves if event_type == 'move' else '':>5}  {printable(sentence)}", file=self._file)
        self._file.flush()


def outcome(result: Result, names: Sequence[str], wording: Wording) -> str:
    tr = wording.tr
    if result.reason in ("aborted", "abandoned"):
        return tr("The match was aborted.") if result.reason == "aborted" else tr("The match was abandoned.")
    seats = tr.all_of([wording.seat(seat, names) for seat in result.winners])
    who = tr("Winners: {seats}", seats=seats) if result.winners[1:] else tr("Winner: {seat}", seat=seats)
    return tr(
        "{outcome}. Reason: {win}. Payoffs: {numbers}.",
        outcome=who if seats else wording.no_winner(result.payoffs),
        win=wording.title("win", result.reason),
        numbers=tr.listed(map(str, result.payoffs)),
    )
