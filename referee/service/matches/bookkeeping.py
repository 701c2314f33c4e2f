"""What the service remembers of a match besides its log. Each entry's note holds it, so it is as durable as a move."""

import hashlib
from collections.abc import Sequence
from typing import Any

import orjson

from referee.errors import IllegalMove
from referee.service import wire
from referee.service.matches.clocks import Clocks
from referee.service.terms import Terms
from referee.service.workers.actions import IfIllegal
from referee.service.workers.results import MatchStatus
from referee.v1.match_pb2 import PHASE_FINISHED, PHASE_PLAYING
from referee.v1.table_pb2 import Move

# A seat, the id of a decision, and the fingerprint of a move.
Answer = tuple[int, int, str]


class Bookkeeping:
    def __init__(self, terms: Terms, now: int = 0) -> None:
        self.clocks = Clocks(terms.control, terms.seats, now, [seat for seat, bot in enumerate(terms.bots) if bot])
        self._most_illegal = terms.max_illegal_moves
        self._accepted: list[dict[int, str]] = [{} for _ in range(terms.seats)]
        self._illegal = [0] * terms.seats
        self._last_illegal: dict[int, Answer] = {}

    def was_accepted(self, answer: Answer) -> bool:
        seat, decision, move = answer
        return self._accepted[seat].get(decision) == move

    def if_illegal(self, answer: Answer, may_be_retry: bool) -> IfIllegal:
        """What follows if this move turns out to be illegal."""
        seat = answer[0]
        if may_be_retry and self._last_illegal.get(seat) == answer:
            return "ignore"
        return "forfeit" if self._illegal[seat] + 1 == self._most_illegal else "log"

    def note(self, accepted: Answer | None = None, illegal: Answer | None = None, receipts: Sequence[str] = ()) -> str:
        """Count a move, and give the note for its entry. The clocks must have been advanced already."""
        note: dict[str, Any] = {"clocks": self.clocks.save()}
        if self.clocks.resume_at is not None:
            note["resume_at"] = self.clocks.resume_at
        if receipts:
            note["receipts"] = receipts
        if accepted:
            note["accepted"] = accepted
        if illegal:
            note["illegal"] = illegal
        self._count(accepted, illegal)
        return orjson.dumps(note).decode()

    def follow(self, text: str) -> None:
        """Take up the note of a stored entry."""
        note = orjson.loads(text)
        self.clocks.restore(note["clocks"])
        self.clocks.resume_at = note.get("resume_at")
        self._count(note.get("accepted"), note.get("illegal"))

    def _count(self, accepted: Answer | None, illegal: Answer | None) -> None:
        if accepted:
            seat, decision, move = accepted
            self._accepted[seat][decision] = move
        if illegal:
            seat, decision, move = illegal
            self._illegal[seat] += 1
            self._last_illegal[seat] = seat, decision, move


def last_receipts(note: str) -> list[str]:
    """The body of each seat's receipt, from the note of a finished match's last entry. Not every such note has them."""
    receipts: list[str] = orjson.loads(note).get("receipts", [])
    return receipts


def with_receipts(note: str, receipts: Sequence[str]) -> str:
    return orjson.dumps(orjson.loads(note) | {"receipts": receipts}).decode()


def fingerprint(move: Move) -> str:
    """A short text that is the same for a move and its retry, whatever their notes."""
    if move.note:
        move = Move.FromString(move.SerializeToString())
        move.ClearField("note")
    data = wire.encoded(move)
    return data.hex() if len(data) < 12 else hashlib.sha256(data).hexdigest()[:24]


def out_of_turn(status: MatchStatus, seat: int, decision: int) -> IllegalMove | None:
    """Why the seat cannot answer that decision now, if it cannot."""
    if status.phase == PHASE_FINISHED:
        return IllegalMove("game_over", "The match is over.")
    if status.phase != PHASE_PLAYING:
        return IllegalMove("not_started", "The match has not started.")
    if 0 < decision <= status.decisions_closed[seat]:
        return IllegalMove("stale", f"Your decision {decision} is no longer open.")
    if seat not in status.waiting:
        return IllegalMove("not_your_turn", "It is not your turn.")
    if decision != (due := status.decisions_closed[seat] + 1):
        return IllegalMove("not_your_turn", f"Your open decision is {due}, not {decision}.")
    return None
