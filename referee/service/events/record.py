"""A server's copy of an event's ledger, with what the service must know besides."""

from collections import Counter

from referee.ledger import Head, Ledger, Pairing


class EventRecord:
    """One thread at a time may use it. After a failed write it may be ahead of the database, and is thrown away."""

    def __init__(self) -> None:
        self.ledger = Ledger()
        # Why each entrant that is out of the pairing has left.
        self.left: dict[str, str] = {}
        self.withdrawals = Counter[str]()
        # The entrants for whom there is news. Whoever tells them empties it.
        self.concerned: set[str] = set()
        self._running: dict[str, Pairing] = {}

    def follow(self, line: str) -> None:
        self.note(self.ledger.follow(line))

    def note(self, head: Head) -> None:
        """Take note of an entry that the ledger has just taken in."""
        entry = head.entry
        if head.type == "join":
            self.left.pop(entry["name"], None)
        elif head.type == "leave":
            self.left[entry["name"]] = entry["cause"]
            self.withdrawals[entry["name"]] += entry["cause"] == "withdrew"
        elif head.type == "pairing":
            self._running[entry["match"]] = self.ledger.running[entry["match"]]
            self.concerned.update(entry["seats"])
        elif head.type == "result":
            self.concerned.update(self._running.pop(entry["match"]).seats)
