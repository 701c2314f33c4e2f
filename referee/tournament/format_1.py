"""A tournament's folder of format 1, which has results and logs but no ledger. It is finished as it was begun."""

from dataclasses import replace
from itertools import count
from pathlib import Path
from typing import Any

from referee.errors import UsageError
from referee.ledger import Outcome, Pairing, Standings
from referee.ledger.folder import RESULTS, STANDINGS_JSON, log_file
from referee.tournament.folder import Folder, stored, whole_lines
from referee.tournament.schedule import Fixture, Schedule
from referee.tournament.scores import Score, SealedLog


class FolderWithoutLedger(Folder):
    FORMAT = 1

    def __init__(self, path: Path, schedule: Schedule) -> None:
        super().__init__(path, replace(schedule, one_order=True))
        self._standings = Standings([bot.name for bot in schedule.bots], schedule.game.teams)
        self._numbers_by_id: dict[str, int] = {}
        self._ended = False

    @property
    def standings(self) -> Standings:
        return self._standings

    def resume(self) -> None:
        finished = self._played_at_least()
        lines, fixtures = whole_lines(self._results), iter(self.schedule)
        for number in count(1):
            line = next(lines, None)
            if line is None and number > finished:
                break
            if (fixture := next(fixtures, None)) is None:
                raise self._too_few_rounds()
            seats = self.schedule.names(fixture)
            self._standings.add(seats, self._finished(number, seats, line))
        if not self.keys and isinstance(key := stored(self.path / STANDINGS_JSON).get("key"), str):
            self.keys[key] = 1

    def announce(self, fixture: Fixture, match: str) -> None:
        self.keys.setdefault(self.signer.public_key, fixture.number)

    def document(self) -> dict[str, Any]:
        return {
            "game": self.schedule.game.name,
            "rules_hash": self.schedule.game.rules_hash,
            "key": next(iter(self.keys), None),
            "keys": list(self.keys),
            "complete": self._ended,
            "scheduled": self.schedule.matches,
            **self._standings.to_json(),
        }

    def end(self) -> None:
        self._ended = True

    def _count(self, pairing: Pairing, outcome: Outcome) -> None:
        self._standings.add(pairing.seats, outcome)

    def _finished(self, number: int, seats: tuple[str, ...], line: tuple[int, bytes] | None) -> Outcome:
        file, log = self.path / log_file(number), self._log(number)
        if log is not None:
            self._check_is_no_copy(log, number)
        if line is not None:
            score = Score.parse(line[1], number, seats)
            if score is None or (log and not (log.is_of(seats) and score.agrees_with(log.outcome))):
                raise self._not_the_result(line[0], number)
            outcome = log.outcome if log else score.outcome
        elif log and log.is_of(seats) and log.is_intact:
            outcome = log.outcome
            self._add_result(Pairing(number, outcome.match, seats), outcome)
        else:
            state = "damaged, or of another match" if file.exists() else "missing"
            raise UsageError(
                f"match {number} has been played, but {self.path / RESULTS} lacks its result, and {file} is "
                f"{state}. Restore either, or give another --out"
            )
        if log is None:
            self.without_log.append(number)
        else:
            self.keys.setdefault(log.header["key"], number)
        return outcome

    def _check_is_no_copy(self, log: SealedLog, number: int) -> None:
        if (first := self._numbers_by_id.setdefault(log.header["match"], number)) != number:
            raise UsageError(
                f"either {self.path / log_file(first)} or {self.path / log_file(number)} is a copy of the other. "
                "Put the right log in its place, or take it out of the folder"
            )
