"""A ledger's file, read to its end with every signature checked, and what an audit must remember of its entries."""

from collections import Counter
from collections.abc import Iterable
from pathlib import Path

from referee.ledger.entries import Head, LedgerError
from referee.ledger.ledger import Ledger, Pairing
from referee.ledger.outcome import Outcome
from referee.ledger.reading import lines_of
from referee.ledger.verdict import EventVerdict


class History:
    """`keys` are those that the auditor trusts, and `wanted` the numbers of the entries to keep whole."""

    def __init__(self, keys: Iterable[str], wanted: Iterable[int]) -> None:
        self.ledger = Ledger()
        # Every match that was announced, by id, and every one that has a result, by number.
        self.pairings: dict[str, Pairing] = {}
        self.results: dict[int, tuple[Pairing, Outcome]] = {}
        self.interrupted: set[str] = set()
        self.entries: dict[int, Head | None] = dict.fromkeys(wanted)
        # How often the organiser did each thing that rests on its word alone.
        self.rulings = Counter[str]()
        self._trusted = set(keys)

    @property
    def is_vouched_for(self) -> bool:
        """Whether a trusted key, or one that it handed over to, signed the last entry, and so all before it."""
        return self.ledger.head is not None and self.ledger.head.entry["key"] in self._trusted

    def read(self, file: Path, verdict: EventVerdict) -> bool:
        """False if the ledger cannot be followed to its end. The verdict then says why."""
        ledger = self.ledger
        for number, line in lines_of(file):
            check, old_key = "ledger_intact", ledger.key
            try:
                head = Head.parse(line)
                if not head.is_signed:
                    raise LedgerError("this entry was changed, or its signature is false")
                ledger.check_link(head)
                ledger.check_key(head)
                check = "entries_allowed"
                ledger.add(head)
            except LedgerError as error:
                verdict.fail(check, f"{file}:{number}", error.message)
                return False
            self._note(head, old_key)
        if not ledger.size:
            verdict.fail("ledger_intact", file, "the ledger is empty")
            return False
        verdict.settle("ledger_intact", "entries_allowed")
        return True

    def _note(self, head: Head, old_key: str) -> None:
        entry = head.entry
        if head.number in self.entries:
            self.entries[head.number] = head
        if head.type == "pairing":
            self.pairings[entry["match"]] = self.ledger.running[entry["match"]]
            if "replaces" in entry:
                self.interrupted.add(entry["replaces"])
        elif head.type == "result":
            pairing = self.pairings[entry["match"]]
            self.results[pairing.number] = pairing, Outcome.of(entry)
        elif head.type == "key":
            self.rulings["taken over"] += entry["key"] != old_key
            if entry["key"] in self._trusted:
                self._trusted.add(entry["next_key"])
        elif head.type == "leave":
            self.rulings[entry["cause"]] += 1
        elif head.type == "rounds":
            self.rulings["rounds"] += 1
