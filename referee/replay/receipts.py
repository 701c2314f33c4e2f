"""A seat's signed receipt, held against a log."""

from dataclasses import dataclass

from referee.errors import UsageError
from referee.replay.canonical import ZERO_HASH, canonical
from referee.replay.match_state import MatchState
from referee.replay.reading import as_utf8, parse_object, read_file
from referee.replay.records import (
    FORMAT_VERSION,
    OBJECT,
    RECEIPT_FIELDS,
    SIGNATURE,
    LogError,
    Record,
    brief,
    check_fields,
)
from referee.replay.signing import RECEIPT_PREFIX, verifies


@dataclass(frozen=True)
class Receipt:
    """A server's signed statement of what one seat had been told. `path` is the file that it came from."""

    body: Record
    signature: str
    path: str = ""

    @classmethod
    def parse(cls, data: bytes, path: str = "") -> "Receipt":
        try:
            found = parse_object(as_utf8(data))
            check_fields(found, {"receipt": OBJECT, "signature": SIGNATURE}, "the file")
            if found["receipt"].get("format", FORMAT_VERSION) != FORMAT_VERSION:
                raise LogError(f"this version of Referee reads format {FORMAT_VERSION} only")
            check_fields(found["receipt"], RECEIPT_FIELDS, "the receipt")
        except LogError as error:
            raise UsageError(f"{path or 'this'} is not a receipt: {error}") from None
        return cls(found["receipt"], found["signature"], path)

    @classmethod
    def from_file(cls, path: str) -> "Receipt":
        return cls.parse(read_file(path), path)

    @property
    def is_signed(self) -> bool:
        """Whether the signature is good, and by the key that the receipt names."""
        return verifies(self.body["key"], self.signature, RECEIPT_PREFIX + canonical(self.body))


class ReceiptCheck:
    """Watches a replay for the point that a receipt speaks of."""

    def __init__(self, receipt: Receipt) -> None:
        self.receipt = receipt
        self.seat: int = receipt.body["seat"]
        self._running_hash = None if receipt.body["events"] else ZERO_HASH
        self._line: int | None = None

    def note(self, match: MatchState, seat: int, line: int) -> None:
        if seat == self.seat and match.events_told[seat] == self.receipt.body["events"]:
            self._running_hash, self._line = match.running_hashes[seat], line

    def check_terms(self, header: Record, line: int) -> None:
        body = self.receipt.body
        if not self.receipt.is_signed:
            raise LogError(f"the signature on seat {self.seat}'s receipt is false, so it shows nothing about the log")
        for field in ("match", "key", "rules_hash", "options", "commitment"):
            if canonical(body[field]) != canonical(header.get(field)):
                theirs = brief(header.get(field))
                raise LogError(f"`{field}` is {theirs} in the log, and {brief(body[field])} in the receipt", line)
        if self.seat >= header["seats"] or len(body["entropy_hashes"]) != header["seats"]:
            raise LogError("the receipt is for a match with another number of seats", line)

    def check_play(self, match: MatchState) -> None:
        body, seat = self.receipt.body, self.seat
        entropy = match.entropies[seat]
        if body["entropy"] is not None and body["entropy"] != (entropy and entropy.hex()):
            raise LogError(f"the log lacks the entropy that seat {seat} revealed")
        # A receipt from before the reveal may be older than some seats' joining.
        all_in = body["entropy"] is not None or body["events"] > 0
        for other, (ours, theirs) in enumerate(zip(body["entropy_hashes"], match.entropy_hashes, strict=True)):
            if ours != theirs and (all_in or ours is not None):
                raise LogError(f"seat {other}'s entropy hash is not the one in seat {seat}'s receipt")
        told = match.events_told[seat]
        if self._running_hash is None:
            raise LogError(f"seat {seat} has a receipt for {body['events']} events, and the log gives it only {told}")
        if self._running_hash.hex() != body["running_hash"]:
            raise LogError(f"at or before this line, the log is not what seat {seat} sent and was told", self._line)
        if body["final"] and told != body["events"]:
            raise LogError(f"seat {seat}'s receipt says that the match ended here, and the log goes on", self._line)
