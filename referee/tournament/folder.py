"""A tournament on disk. Whenever it is stopped, even by `kill -9`, what is there can be resumed.

Matches are stored in their order, each first as a log and then as a result. One that has left either is finished, and
is never played again: a new deal in its place would let whoever keeps the folder choose among results.
"""

import json
import os
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from contextlib import ExitStack
from dataclasses import asdict
from functools import cached_property
from pathlib import Path
from typing import Any, BinaryIO, ClassVar, Self

from filelock import FileLock, Timeout

from referee.errors import UsageError
from referee.ledger import Outcome, Pairing, Standings
from referee.ledger.folder import (
    LEDGER,
    LOGS,
    RESULTS,
    SETTINGS,
    STANDINGS_CSV,
    STANDINGS_JSON,
    json_line,
    log_file,
    result_row,
)
from referee.replay import Signer
from referee.replay.reading import read_file
from referee.saving import DRAFTS, save
from referee.tournament.schedule import Fixture, Schedule
from referee.tournament.scores import Score, SealedLog

_LOCK = ".lock"
# What a tournament that was killed before it had written its settings may have left, besides empty results.
_LEFTOVERS = _LOCK, DRAFTS, ".draft"


def output_file(number: int, seat: int) -> str:
    return f"stderr/{number:06}-seat{seat}.txt"


class Folder(ABC):
    """What the formats have in common. While it is open, no other tournament can use it.

    `keys` has each public key that signed a log, with the first match that it signed. `without_log` has the finished
    matches whose log is missing or damaged. These and `standings` are complete after `resume`.
    """

    FORMAT: ClassVar[int]

    def __init__(self, path: Path, schedule: Schedule) -> None:
        self.path = path
        self.schedule = schedule
        self.key_file = path / "referee.key"
        self.keys: dict[str, int] = {}
        self.without_log: list[int] = []
        self._cleanup = ExitStack()

    def __enter__(self) -> Self:
        path = self.path
        if path.exists() and not path.is_dir():
            raise UsageError(f"{path} is a file, and a tournament needs a folder")
        path.mkdir(parents=True, exist_ok=True)
        if not all(map(_is_leftover, path.iterdir())) and not (path / SETTINGS).exists():
            raise UsageError(f"{path} has other files in it: give --out a new or empty folder")
        with ExitStack() as cleanup:
            try:
                cleanup.enter_context(FileLock(path / _LOCK, timeout=0))
            except Timeout:
                raise UsageError(f"{path} is in use by a tournament that is still running") from None
            self._check_settings()
            self._results = cleanup.enter_context((path / RESULTS).open("a+b"))
            self._cleanup = cleanup.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._cleanup.close()

    @cached_property
    def signer(self) -> Signer:
        """Asking for it makes a key if there is none, so ask only with something to sign."""
        return Signer.from_file(self.key_file)

    @property
    @abstractmethod
    def standings(self) -> Standings: ...

    @abstractmethod
    def resume(self) -> None:
        """Take in the finished matches. Results that are missing at the end of their file are written again."""

    @abstractmethod
    def announce(self, fixture: Fixture, match: str) -> None:
        """The match with this id is about to be dealt."""

    @abstractmethod
    def document(self) -> dict[str, Any]:
        """The standings, as `standings.json` has them."""

    @abstractmethod
    def end(self) -> None:
        """All matches have been played."""

    @abstractmethod
    def _count(self, pairing: Pairing, outcome: Outcome) -> None:
        """Count the result of a match whose log has been stored."""

    def add(self, fixture: Fixture, log: bytes, outcome: Outcome, whys: Mapping[int, str]) -> Score:
        (self.path / LOGS).mkdir(exist_ok=True)
        save(self.path / log_file(fixture.number), log)
        pairing = Pairing(fixture.number, outcome.match, self.schedule.names(fixture))
        self._count(pairing, outcome)
        return self._add_result(pairing, outcome, whys)

    def clear_standings(self) -> None:
        for name in (STANDINGS_JSON, STANDINGS_CSV):
            (self.path / name).unlink(missing_ok=True)

    def _log(self, number: int) -> SealedLog | None:
        """None if it is missing or damaged."""
        file, game = self.path / log_file(number), self.schedule.game
        log = SealedLog.parse(read_file(str(file))) if file.is_file() else None
        if log and (log.header["rules_hash"], log.header["options"]) != (game.rules_hash, dict(game.options)):
            raise UsageError(
                f"{file} is the log of a match with other rules or options. "
                "Put the right log in its place, or take it out of the folder"
            )
        return log

    def _not_the_result(self, line: int, number: int) -> UsageError:
        return UsageError(
            f"{self.path / RESULTS}:{line}: this is not the result of match {number}, whose log is "
            f"{self.path / log_file(number)}. Restore the one that was changed. If the log is right, you can instead "
            "delete this line and all after it, to have them written again"
        )

    def _too_few_rounds(self) -> UsageError:
        return UsageError(f"{self.path} holds more than {self.schedule.matches:,} matches already: raise --rounds")

    def _add_result(self, pairing: Pairing, outcome: Outcome, whys: Mapping[int, str] | None = None) -> Score:
        row = result_row(pairing, outcome, whys)
        self._results.write(json_line(row))
        self._results.flush()
        return Score(**row)

    def _played_at_least(self) -> int:
        """By the standings, and by the numbers of the logs, even compressed ones. A power cut can leave empty ones."""
        counted = stored(self.path / STANDINGS_JSON).get("matches")
        numbers = [counted if type(counted) is int else 0]
        if (self.path / LOGS).is_dir():
            with os.scandir(self.path / LOGS) as entries:
                named = ((entry, entry.name.partition(".jsonl")[0]) for entry in entries)
                logs = (int(name) for entry, name in named if name.isdecimal() and entry.stat().st_size)
                numbers.append(max(logs, default=0))
        return max(numbers)

    def _check_settings(self) -> None:
        wanted, file = {"format": self.FORMAT, **settings_of(self.schedule)}, self.path / SETTINGS
        if not file.exists():
            save(file, json.dumps(wanted, indent=2, ensure_ascii=False).encode() + b"\n")
        found = stored(file)
        if found.get("format") != self.FORMAT:
            raise UsageError(f"{file} is damaged, or from a later version of Referee")
        if "bots" not in found and (self.path / LEDGER).exists():
            raise UsageError(f"{self.path} holds an event that a server has exported: give another --out")
        if other := [name.replace("_hash", "") for name in wanted if found.get(name) != wanted[name]]:
            raise UsageError(
                f"{self.path} holds a tournament that differs in its {', '.join(other)}: give another --out"
            )
        if any(bot.command for bot in self.schedule.bots):
            (self.path / output_file(1, 0)).parent.mkdir(exist_ok=True)


def settings_of(schedule: Schedule) -> dict[str, Any]:
    """All that decides which match is which. The number of rounds does not."""
    return {
        "game": schedule.game.name,
        "rules_hash": schedule.game.rules_hash,
        "options": dict(schedule.game.options),
        "bots": [{"name": bot.name, "spec": bot.spec} for bot in schedule.bots],
        "seed": None if schedule.seed is None else str(schedule.seed),
        "clocks": asdict(schedule.clocks),
    }


def stored(file: Path) -> dict[str, Any]:
    return _object_in(file.read_bytes()) if file.is_file() else {}


def whole_lines(file: BinaryIO) -> Iterator[tuple[int, bytes]]:
    """Each line that is not blank, and its number. A last line that was cut short is taken out of the file."""
    file.seek(0)
    whole = 0
    for number, line in enumerate(file, 1):
        if not line.endswith(b"\n"):
            if not _object_in(line):
                file.truncate(whole)
                return
            file.write(b"\n")
        whole += len(line)
        if not line.isspace():
            yield number, line


def _is_leftover(entry: Path) -> bool:
    return any(map(entry.match, _LEFTOVERS)) or (entry.name == RESULTS and not entry.stat().st_size)


def _object_in(data: bytes) -> dict[str, Any]:
    """The JSON object, or an empty one if this is anything else."""
    try:
        found = json.loads(data)
    except (ValueError, RecursionError):
        return {}
    return found if isinstance(found, dict) else {}
