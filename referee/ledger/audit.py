"""Judges an event's folder: its ledger, a log for each match, what it publishes, and what entrants were told."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from referee.errors import UsageError
from referee.ledger import published
from referee.ledger.binding import departures
from referee.ledger.doubts import doubts
from referee.ledger.folder import (
    FORMAT,
    LEDGER,
    LOGS,
    RESULTS,
    SETTINGS,
    STANDINGS_CSV,
    STANDINGS_JSON,
    log_file,
    result_row,
    standings_document,
)
from referee.ledger.history import History
from referee.ledger.kept import Kept, contradiction
from referee.ledger.verdict import EventVerdict
from referee.replay.audit import Expected
from referee.replay.bulk import Audited
from referee.replay.receipts import Receipt
from referee.replay.records import brief
from referee.replay.verdict import PASSED

_LOG_NAME = re.compile(r"([0-9]{6,9})\.jsonl(\.gz)?")
# The checks of a log that are not about the log alone, and the event's check that each comes under.
_FROM_OUTSIDE = {"receipt": "same_story", "expected_rules": "expected_rules", "expected_key": "expected_key"}


class EventAudit:
    """Making it reads the ledger. Then judge each log by what is `expected_of` it, `see` the reports, and `finish`."""

    def __init__(self, path: str, expected: Expected, kept: Sequence[Kept]) -> None:
        self.verdict = EventVerdict(path)
        self._path, self._given, self._kept = Path(path), expected, kept
        self._logs = os.path.abspath(self._path / LOGS)
        self._history = History(expected.keys, (head.number for one in kept for head in one.heads.values()))
        self._receipts: dict[str, list[Receipt]] = defaultdict(list)
        for receipt in (*expected.receipts, *(receipt for one in kept for receipt in one.receipts)):
            self._receipts[receipt.body["match"]].append(receipt)
        # The matches for which a file has been seen in the right place.
        self._seen: set[int] = set()
        self._counts = Counter[str]()
        self._is_followed = self._read_ledger()

    def expected_of(self, path: str) -> Expected:
        history, given = self._history, self._given
        if not self._is_followed:
            receipts = tuple(receipt for found in self._receipts.values() for receipt in found)
            return replace(given, receipts=receipts, any_receipt=True)
        found = history.results.get(self._number_of(path))
        receipts = tuple(self._receipts.get(found[0].match, ())) if found else ()
        keys = (*given.keys, *history.ledger.keys) if history.is_vouched_for else given.keys
        return replace(given, keys=keys, receipts=receipts, any_receipt=True)

    def see(self, report: Audited) -> None:
        """Take the report on a log in the folder."""
        verdict, log = self.verdict, report.verdict
        if not verdict.has_ledger:
            return
        for name, check in _FROM_OUTSIDE.items():
            if name in log.problems:
                verdict.fail(check, report.path, str(log.problems[name]))
        own = (error for name, error in log.problems.items() if name not in _FROM_OUTSIDE)
        if error := min(own, key=lambda error: error.line or 0, default=None):
            verdict.fail("logs_valid", report.path, str(error))
        self._counts["unjudged"] += bool(report.unreadable or log.given_up)
        if self._is_followed:
            self._place(report)

    def see_outside(self, report: Audited) -> None:
        """Take the report on a log from elsewhere, such as one that an entrant saved."""
        log, history = report.verdict, self._history
        if self._is_followed and log.checks["self_signed"] == PASSED and log.header["key"] in history.ledger.keys:
            match = log.header["match"]
            if match in history.pairings and log.seal != self._ending_of(match):
                message = f"this is a signed ending of match {history.pairings[match].number} that the ledger lacks"
                self.verdict.fail("same_story", report.path, message)

    def is_witness(self, kept: Kept) -> bool:
        """Whether any of it is about this event, as far as that can be told."""
        return kept.bears_on(self._history) if self._is_followed else self.verdict.has_ledger or not kept.heads

    def finish(self) -> EventVerdict:
        verdict, history = self.verdict, self._history
        if not verdict.has_ledger:
            verdict.unproven.append("that these are all the matches, and the standings: format 1 has no ledger")
            return verdict
        if not self._counts["unjudged"]:
            verdict.settle("logs_valid")
        if not self._is_followed:
            return verdict
        for number in sorted(history.results.keys() - self._seen):
            players = " and ".join(dict.fromkeys(history.results[number][0].seats))
            verdict.fail("one_log_each", self._path / log_file(number), f"the log of {players} is missing")
        verdict.settle("one_log_each")
        if not self._counts["unjudged"]:
            verdict.settle("logs_as_announced")
            if self._given.sources and self._seen:
                verdict.settle("expected_rules")
        self._check_published()
        last_head = self._check_kept()
        if verdict.valid:
            verdict.unproven += doubts(history, verdict.checks, self._counts, last_head)
        return verdict

    def _read_ledger(self) -> bool:
        verdict, history, file = self.verdict, self._history, self._path / LEDGER
        version = (published.document_in(self._path / SETTINGS) or {}).get("format")
        if type(version) is int and version > FORMAT:
            raise UsageError(f"{self._path} has format {version}, and this version of Referee reads {FORMAT}")
        if not file.exists():
            if version == 1:
                verdict.has_ledger = False
            else:
                verdict.fail("ledger_intact", file, "the ledger is missing")
            return False
        if not history.read(file, verdict):
            return False
        ledger = history.ledger
        verdict.name, verdict.form, verdict.ranking = ledger.terms.name, ledger.terms.form, ledger.terms.ranking
        verdict.standings = standings_document(ledger)
        if history.is_vouched_for:
            verdict.settle("expected_key")
        elif self._given.keys and ledger.head:
            key = ledger.head.entry["key"]
            verdict.fail("expected_key", file, f"it is signed by {key}, to which no expected key handed over")
        return True

    def _number_of(self, path: str) -> int:
        """The match whose log belongs at this path, or 0."""
        folder, name = os.path.split(os.path.abspath(path))
        named = _LOG_NAME.fullmatch(name)
        return int(named[1]) if named and folder == self._logs else 0

    def _ending_of(self, match: str) -> str | None:
        """The hash that the ledger has for the log of an announced match."""
        history = self._history
        found = history.results.get(history.pairings[match].number)
        return found[1].log if found and match not in history.interrupted else None

    def _place(self, report: Audited) -> None:
        """Check that a log is the one log of the match that its name says."""
        history, log, number = self._history, report.verdict, self._number_of(report.path)
        is_due = number in history.results and number not in self._seen
        self._seen.add(number)
        if not log.header:
            return
        pairing = history.pairings.get(match := log.header["match"])
        if pairing is None:
            wrong = f"the ledger never announced its match, {brief(match)}"
        elif match in history.interrupted:
            wrong = f"this is an ending of match {pairing.number}, which the ledger says was interrupted"
        elif pairing.number not in history.results:
            wrong = f"match {pairing.number} has this log, and no result in the ledger"
        elif is_due and number == pairing.number:
            for departure in dict.fromkeys(departures(history.ledger, *history.results[number], log)):
                self.verdict.fail("logs_as_announced", report.path, departure)
            was_dealt = any(record["type"] == "start" for record in log.landmarks)
            self._counts["no entropy"] += was_dealt and not log.header["fixed_seed"] and not log.seats_with_entropy
            self._counts["outside rulings"] += bool(log.outside_rulings)
            return
        elif log.seal not in (None, self._ending_of(match)):
            wrong = f"this is a second ending of match {pairing.number}"
        elif is_due:
            wrong = f"this is the log of match {pairing.number}, and not of match {number}"
        else:
            wrong = f"this is a copy of the log of match {pairing.number}, which belongs at {log_file(pairing.number)}"
        self.verdict.fail("one_log_each", report.path, wrong)

    def _check_published(self) -> None:
        document, rows = self.verdict.standings, (result_row(*result) for result in self._history.results.values())
        assert document is not None
        path = self._path
        for check, name, differences in (
            ("results_correct", RESULTS, published.results_differences(path / RESULTS, rows)),
            ("standings_correct", STANDINGS_JSON, published.standings_differences(path / STANDINGS_JSON, document)),
            ("standings_correct", STANDINGS_CSV, published.table_differences(path / STANDINGS_CSV, document)),
            ("results_correct", SETTINGS, published.settings_differences(path / SETTINGS, self._history.ledger)),
        ):
            if (path / name).exists():
                for place, message in differences:
                    self.verdict.fail(check, place, message)
                if name != SETTINGS:
                    self.verdict.settle(check)

    def _check_kept(self) -> int:
        """Gives the number of the latest head. A receipt for a match that has a log was held against that."""
        verdict, history, last_head = self.verdict, self._history, 0
        for kept in self._kept:
            self._counts["passed over"] += kept.passed_over
            for place, head in kept.heads_of(history).items():
                last_head = max(last_head, head.number)
                if wrong := contradiction(head, history):
                    verdict.fail("same_story", place, wrong)
                    break  # Every later head differs too.
        for match, receipts in self._receipts.items():
            if match not in history.pairings:
                self._counts["other receipts"] += any(
                    receipt.body["key"] in history.ledger.keys for receipt in receipts
                )
            elif self._ending_of(match) is None:
                for receipt in receipts:
                    if receipt.body["final"] and receipt.is_signed:
                        message = f"it says that match {history.pairings[match].number} ended, and the ledger does not"
                        verdict.fail("same_story", receipt.path, message)
        if (last_head or not history.pairings.keys().isdisjoint(self._receipts)) and not self._counts["unjudged"]:
            verdict.settle("same_story")
        return last_head
