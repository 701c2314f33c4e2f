"""A tournament on disk. Whenever it is stopped, even by `kill -9`, what is there can be resumed.

Matches are stored in their order, each first as a log and then as a result. One that has left either is finished, and
is never played again: a new deal in its place would let whoever keeps the folder choose among results.
"""

import json
import os
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import asdict
from functools import cached_property
from itertools import count
from pathlib import Path
from typing import Any, Self

from filelock import FileLock, Timeout

from referee.errors import UsageError
from referee.replay import Signer
from referee.replay.reading import read_file
from referee.saving import DRAFTS, save
from referee.text import excel_mark
from referee.tournament.schedule import Schedule
from referee.tournament.scores import Score, SealedLog

FORMAT = 1

_SETTINGS, _RESULTS, _LOGS, _LOCK = "tournament.json", "results.jsonl", "logs", ".lock"
_STANDINGS = "standings.json", "standings.csv"
# What a tournament that was killed before it had written its settings may have left, besides empty results.
_LEFTOVERS = _LOCK, DRAFTS, ".draft"


def log_file(number: int) -> str:
    return f"{_LOGS}/{number:06}.jsonl"


def output_file(number: int, seat: int) -> str:
    return f"stderr/{number:06}-seat{seat}.txt"


def default_folder(schedule: Schedule) -> Path:
    """This same tournament's folder if it was left unfinished, and otherwise a new one."""
    paths = (Path("tournament" if number == 1 else f"tournament-{number}") for number in count(1))
    return next(
        path
        for path in paths
        if not path.exists()
        or (_stored(path / _SETTINGS) == _settings(schedule) and not (path / _STANDINGS[0]).exists())
    )


class Folder:
    """While it is open, no other tournament can use it.

    `keys` has each public key that signed a log, with the first match that it signed. `without_log` has the finished
    matches whose log is missing or damaged. Both are complete once `resume` has been run through.
    """

    def __init__(self, path: Path, schedule: Schedule) -> None:
        self.path = path
        self.key_file = path / "referee.key"
        self.keys: dict[str, int] = {}
        self.without_log: list[int] = []
        self._schedule = schedule
        self._numbers_by_id: dict[str, int] = {}

    def __enter__(self) -> Self:
        path = self.path
        if path.exists() and not path.is_dir():
            raise UsageError(f"{path} is a file, and a tournament needs a folder")
        path.mkdir(parents=True, exist_ok=True)
        if not all(map(_is_leftover, path.iterdir())) and not (path / _SETTINGS).exists():
            raise UsageError(f"{path} has other files in it: give --out a new or empty folder")
        with ExitStack() as cleanup:
            try:
                cleanup.enter_context(FileLock(path / _LOCK, timeout=0))
            except Timeout:
                raise UsageError(f"{path} is in use by a tournament that is still running") from None
            self._check_settings()
            self._results = cleanup.enter_context((path / _RESULTS).open("a+b"))
            self._cleanup = cleanup.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._cleanup.close()

    @cached_property
    def signer(self) -> Signer:
        """Asking for it makes a key if there is none, so ask only with a match to play."""
        return Signer.from_file(self.key_file)

    def resume(self) -> Iterator[Score]:
        """The finished matches. A result that is missing at the end of the file is written again from its log."""
        standings = _stored(self.path / _STANDINGS[0])
        finished = max(self._last_log(), standings["matches"] if type(standings.get("matches")) is int else 0)
        lines, fixtures = self._result_lines(), iter(self._schedule)
        for number in count(1):
            line = next(lines, None)
            if line is None and number > finished:
                break
            if (fixture := next(fixtures, None)) is None:
                raise UsageError(f"{self.path} holds more than {number - 1:,} matches already: raise --rounds")
            yield self._finished(number, [self._schedule.bots[index].name for index in fixture.lineup], line)
        if not self.keys and isinstance(standings.get("key"), str):
            self.keys[standings["key"]] = 1

    def add(self, score: Score, log: bytes) -> None:
        (self.path / _LOGS).mkdir(exist_ok=True)
        save(self.path / log_file(score.match), log)
        self._add_result(score)

    def set_standings(self, as_json: str, as_csv: str) -> None:
        save(self.path / _STANDINGS[1], (excel_mark([as_csv]) + as_csv).encode())
        save(self.path / _STANDINGS[0], as_json.encode())

    def clear_standings(self) -> None:
        for name in _STANDINGS:
            (self.path / name).unlink(missing_ok=True)

    def _finished(self, number: int, seats: list[str], line: tuple[int, bytes] | None) -> Score:
        file = self.path / log_file(number)
        log = SealedLog.parse(read_file(str(file))) if file.is_file() else None
        if log is not None:
            self._check_belongs(log, number)
        if line is not None:
            score, place = Score.parse(line[1], number, seats), f"{self.path / _RESULTS}:{line[0]}"
            if score is None or (log and not log.agrees_with(score)):
                raise UsageError(
                    f"{place}: this is not the result of match {number}, whose log is {file}. "
                    "Restore the one that was changed. If the log is right, you can instead delete this line and all "
                    "after it, to have them written again from the logs"
                )
        elif log and (score := log.score(number, seats)) and log.agrees_with(score):
            self._add_result(score)
        else:
            state = "damaged, or of another match" if file.exists() else "missing"
            raise UsageError(
                f"match {number} has been played, but {self.path / _RESULTS} lacks its result, and {file} is "
                f"{state}. Restore either, or give another --out"
            )
        if log is None:
            self.without_log.append(number)
        else:
            self.keys.setdefault(log.header["key"], number)
        return score

    def _check_belongs(self, log: SealedLog, number: int) -> None:
        """A log does not hold its number, but it does show other rules, or that it is a copy."""
        game, file = self._schedule.game, self.path / log_file(number)
        advice = "Put the right log in its place, or take it out of the folder"
        if (log.header["rules_hash"], log.header["options"]) != (game.rules_hash, dict(game.options)):
            raise UsageError(f"{file} is the log of a match with other rules or options. {advice}")
        if (first := self._numbers_by_id.setdefault(log.header["match"], number)) != number:
            raise UsageError(f"either {self.path / log_file(first)} or {file} is a copy of the other. {advice}")

    def _result_lines(self) -> Iterator[tuple[int, bytes]]:
        """Each line that is not blank, and its number. A last line that was cut short is taken out of the file."""
        self._results.seek(0)
        whole = 0
        for number, line in enumerate(self._results, 1):
            if not line.endswith(b"\n"):
                if not _object_in(line):
                    self._results.truncate(whole)
                    return
                self._results.write(b"\n")
            whole += len(line)
            if not line.isspace():
                yield number, line

    def _add_result(self, score: Score) -> None:
        self._results.write(json.dumps(asdict(score), ensure_ascii=False).encode() + b"\n")
        self._results.flush()

    def _last_log(self) -> int:
        """The highest number among the logs, even if they have been compressed. A power cut can leave empty ones."""
        if not (self.path / _LOGS).is_dir():
            return 0
        with os.scandir(self.path / _LOGS) as entries:
            named = ((entry, entry.name.partition(".jsonl")[0]) for entry in entries)
            return max((int(name) for entry, name in named if name.isdecimal() and entry.stat().st_size), default=0)

    def _check_settings(self) -> None:
        wanted = _settings(self._schedule)
        if not (self.path / _SETTINGS).exists():
            save(self.path / _SETTINGS, json.dumps(wanted, indent=2, ensure_ascii=False).encode() + b"\n")
        stored = _stored(self.path / _SETTINGS)
        if stored.get("format") != FORMAT:
            raise UsageError(f"{self.path / _SETTINGS} is damaged, or from a later version of Referee")
        if other := [name.replace("_hash", "") for name in wanted if stored.get(name) != wanted[name]]:
            raise UsageError(
                f"{self.path} holds a tournament that differs in its {', '.join(other)}: give another --out"
            )
        if any(bot.command for bot in self._schedule.bots):
            (self.path / output_file(1, 0)).parent.mkdir(exist_ok=True)


def _settings(schedule: Schedule) -> dict[str, Any]:
    """All that decides which match is which. The number of rounds does not."""
    return {
        "format": FORMAT,
        "game": schedule.game.name,
        "rules_hash": schedule.game.rules_hash,
        "options": dict(schedule.game.options),
        "bots": [{"name": bot.name, "spec": bot.spec} for bot in schedule.bots],
        "seed": None if schedule.seed is None else str(schedule.seed),
        "clocks": asdict(schedule.clocks),
    }


def _is_leftover(entry: Path) -> bool:
    return any(map(entry.match, _LEFTOVERS)) or (entry.name == _RESULTS and not entry.stat().st_size)


def _stored(file: Path) -> dict[str, Any]:
    return _object_in(file.read_bytes()) if file.is_file() else {}


def _object_in(data: bytes) -> dict[str, Any]:
    """The JSON object, or an empty one if this is anything else."""
    try:
        found = json.loads(data)
    except (ValueError, RecursionError):
        return {}
    return found if isinstance(found, dict) else {}
