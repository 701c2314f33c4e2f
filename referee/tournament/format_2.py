"""A tournament's folder of format 2, in which the ledger is the truth and the results and standings follow from it."""

import codecs
import os
import secrets
import time
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, Self

from referee.errors import UsageError
from referee.ledger import Head, Ledger, LedgerError, Outcome, Pairing, Standings
from referee.ledger.folder import FORMAT, LEDGER, log_file, standings_document
from referee.replay import Signer, timestamp
from referee.tournament.folder import Folder, whole_lines
from referee.tournament.schedule import Fixture, Schedule
from referee.tournament.scores import Score


class FolderWithLedger(Folder):
    FORMAT = FORMAT

    def __init__(self, path: Path, schedule: Schedule) -> None:
        super().__init__(path, schedule)
        self._ledger = Ledger()
        # The ids of the matches that were announced and then interrupted, by number.
        self._interrupted: dict[int, str] = {}

    def __enter__(self) -> Self:
        super().__enter__()
        try:
            self._entries = self._cleanup.enter_context((self.path / LEDGER).open("a+b"))
        except BaseException:
            self._cleanup.close()
            raise
        return self

    @property
    def standings(self) -> Standings:
        return self._ledger.standings

    def resume(self) -> None:
        ledger, lines = self._ledger, whole_lines(self._results)
        for pairing, outcome in self._follow():
            self._check_result(pairing, outcome, next(lines, None))
        if ledger.pairings > self.schedule.matches:
            raise self._too_few_rounds()
        # A crash may have come between a log and its entry.
        stored = self._played_at_least()
        for pairing in sorted(ledger.running.values(), key=lambda pairing: pairing.number):
            line = next(lines, None)
            if line is None and pairing.number > stored:
                self._interrupted[pairing.number] = pairing.match
                continue
            log = self._log(pairing.number)
            if not (
                log and log.header["match"] == pairing.match and log.header["key"] in ledger.keys and log.is_intact
            ):
                raise self._not_in_ledger(pairing.number)
            self._check_result(pairing, log.outcome, line)
            self._count(pairing, log.outcome)
        if next(lines, None) or stored > ledger.pairings:
            raise self._not_in_ledger(ledger.pairings + 1)
        self._begin()

    def announce(self, fixture: Fixture, match: str) -> None:
        seats, replaces = self.schedule.names(fixture), self._interrupted.pop(fixture.number, None)
        self._store(self._ledger.pair(*self._signing(), match, seats, replaces))
        self.keys.setdefault(self._ledger.key, fixture.number)

    def add(self, fixture: Fixture, log: bytes, outcome: Outcome, whys: Mapping[int, str]) -> Score:
        # No power cut may leave a log whose pairing is lost.
        os.fsync(self._entries.fileno())
        return super().add(fixture, log, outcome, whys)

    def document(self) -> dict[str, Any]:
        return standings_document(self._ledger)

    def end(self) -> None:
        if not self._ledger.ended:
            self._store(self._ledger.end(*self._signing()))
            os.fsync(self._entries.fileno())

    def _count(self, pairing: Pairing, outcome: Outcome) -> None:
        self._store(self._ledger.result(*self._signing(), outcome))

    def _follow(self) -> Iterator[tuple[Pairing, Outcome]]:
        ledger = self._ledger
        for number, line in whole_lines(self._entries):
            try:
                head = Head.parse(line.removeprefix(codecs.BOM_UTF8).strip())
                # To sign the next entry is to vouch for all before it.
                if not head.is_signed:
                    raise LedgerError("this entry was changed after it was signed")
                pairing = ledger.running.get(head.entry.get("match", ""))
                ledger.add(head)
                if head.type == "terms" and ledger.terms != self.schedule.terms(ledger.rounds):
                    raise LedgerError("these are the terms of another tournament")
                if head.type == "join" and head.entry["name"] not in self._names()[len(ledger.entrants) - 1 :][:1]:
                    raise LedgerError("this is a bot of another tournament")
            except LedgerError as error:
                raise UsageError(f"{self.path / LEDGER}:{number}: {error}. Restore the file") from None
            if head.type == "pairing":
                self.keys.setdefault(ledger.key, ledger.running[head.entry["match"]].number)
            elif head.type == "result" and pairing is not None:
                yield pairing, Outcome.of(head.entry)

    def _check_result(self, pairing: Pairing, outcome: Outcome, line: tuple[int, bytes] | None) -> None:
        number, log = pairing.number, self._log(pairing.number)
        if log is None:
            self.without_log.append(number)
        elif log.outcome != outcome:
            raise UsageError(
                f"{self.path / log_file(number)} is damaged, or of another match than the ledger's match {number}. "
                "Put the right log in its place, or take it out of the folder"
            )
        if line is None:
            self._add_result(pairing, outcome)
            return
        score = Score.parse(line[1], number, pairing.seats)
        if not (score and score.agrees_with(outcome) and score.outcome.forfeits == outcome.forfeits):
            raise self._not_the_result(line[0], number)

    def _not_in_ledger(self, number: int) -> UsageError:
        return UsageError(
            f"match {number} has been played, but {self.path / LEDGER} lacks its result, which "
            f"{self.path / log_file(number)} cannot make good. Restore them, or give another --out"
        )

    def _begin(self) -> None:
        """Write whichever of the terms, the entrants and the number of rounds the ledger does not have yet."""
        ledger, schedule = self._ledger, self.schedule
        if not ledger.size:
            self._store(ledger.open(*self._signing(), secrets.token_hex(12), schedule.terms(schedule.rounds)))
        for bot in schedule.bots[len(ledger.entrants) :]:
            self._store(ledger.join(*self._signing(), bot.name, bot.spec if bot.is_built_in else None))
        if ledger.rounds != schedule.rounds:
            self._store(ledger.set_rounds(*self._signing(), schedule.rounds))

    def _names(self) -> list[str]:
        return [bot.name for bot in self.schedule.bots]

    def _signing(self) -> tuple[Signer, str]:
        """The key and the time for the next entry. If the ledger's key is lost, a new one takes over first."""
        signer, now = self.signer, timestamp(time.time())
        if self._ledger.size and self._ledger.key != signer.public_key:
            self._store(self._ledger.take_over(signer, now))
        return signer, now

    def _store(self, head: Head) -> None:
        self._entries.write(head.line.encode() + b"\n")
        self._entries.flush()
