"""A match in sentences, as it happens."""

from collections.abc import Sequence
from typing import TextIO

from referee.story import Storyteller
from referee.terminal.values import plain_event, titles_of
from referee.text import printable
from referee.v1.referee_pb2 import DescribeGameRequest
from referee.wording import shared_score
from referee_client import Connection, Event, Result, wire


class Narrator:
    """Numbers the moves of a token's match, and sets what follows from each beneath it."""

    def __init__(self, token: str, connection: Connection, file: TextIO) -> None:
        described = connection.call(lambda stub: stub.DescribeGame, DescribeGameRequest(token=token)).game
        self._teller = Storyteller(titles_of(wire.game(described)))
        self._file = file
        self._moves = 0

    def __call__(self, events: Sequence[Event]) -> None:
        for event_type, sentence in self._teller.tell(map(plain_event, events)):
            self._moves += event_type == "move"
            print(f"{self._moves if event_type == 'move' else '':>5}  {printable(sentence)}", file=self._file)
        self._file.flush()


def seat_name(seat: int, names: Sequence[str]) -> str:
    return f"seat {seat}" + (f" ({names[seat]})" if seat < len(names) and names[seat] else "")


def outcome(result: Result, names: Sequence[str]) -> str:
    if result.reason in ("aborted", "abandoned"):
        return f"The match was {result.reason}."
    nobody = shared_score(result.payoffs) or "Nobody wins"
    winners = " and ".join(seat_name(seat, names) for seat in result.winners)
    who = f"Winner{'s' * (len(result.winners) > 1)}: {winners}" if winners else nobody
    return f"{who}. Reason: {result.reason}. Payoffs: {', '.join(map(str, result.payoffs))}."
