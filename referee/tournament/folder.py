"""A tournament on disk. Whenever it is stopped, even by `kill -9`, what is there can be resumed."""

import fcntl
import json
import os
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from itertools import count
from pathlib import Path
from typing import Any, Self

from referee.errors import UsageError
from referee.tournament.schedule import Schedule

FORMAT = 1

_SETTINGS, _RESULTS = "tournament.json", "results.jsonl"
_STANDINGS = "standings.json", "standings.csv"


@dataclass(frozen=True)
class Score:
    """How one match ended: a line of `results.jsonl`. `seats` holds the bots' names."""

    match: int
    seats: list[str]
    winners: list[int]
    reason: str
    payoffs: list[int]
    decisions: int
    forfeits: list[dict[str, Any]]


def log_file(number: int) -> str:
    return f"logs/{number:06}.jsonl"


def output_file(number: int, seat: int) -> str:
    return f"stderr/{number:06}-seat{seat}.txt"


def default_folder(schedule: Schedule) -> Path:
    """This same tournament's folder if it was left unfinished, and otherwise a new one."""
    paths = (Path("tournament" if number == 1 else f"tournament-{number}") for number in count(1))
    return next(
        path
        for path in paths
        if not path.exists() or (_stored(path) == _settings(schedule) and not (path / _STANDINGS[0]).exists())
    )


class Folder:
    """While it is open, no other tournament can use it."""

    def __init__(self, path: Path, schedule: Schedule) -> None:
        self.path = path
        self.key_file = path / "referee.key"
        self._schedule = schedule

    def __enter__(self) -> Self:
        path = self.path
        if path.exists() and not path.is_dir():
            raise UsageError(f"{path} is a file, and a tournament needs a folder")
        path.mkdir(parents=True, exist_ok=True)
        if not (path / _SETTINGS).exists() and any(entry.name not in (_RESULTS, ".draft") for entry in path.iterdir()):
            raise UsageError(f"{path} has other files in it: give --out a new or empty folder")
        self._results = (path / _RESULTS).open("a+b")
        try:
            self._claim()
        except BaseException:
            self._results.close()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        self._results.close()

    def resume(self) -> Iterator[Score]:
        """The matches that have been played. From the first whose result or log is not whole, all are played again."""
        self._results.seek(0)
        fixtures, whole = iter(self._schedule), 0
        for number, line in enumerate(self._results, 1):
            if (fixture := next(fixtures, None)) is None:
                raise UsageError(f"{self.path} holds more than {number - 1:,} matches already: raise --rounds")
            if not line.endswith(b"\n") or not _is_sealed(self.path / log_file(number)):
                break
            score = _score(line, [self._schedule.bots[index].name for index in fixture.lineup], number)
            if score is None:
                raise UsageError(f"{self.path / _RESULTS}:{number}: this is not the result of match {number}")
            whole += len(line)
            yield score
        self._results.truncate(whole)

    def add(self, score: Score, log: bytes) -> None:
        (self.path / log_file(score.match)).parent.mkdir(exist_ok=True)
        self._write(log_file(score.match), log)
        self._results.write(json.dumps(asdict(score), ensure_ascii=False).encode() + b"\n")
        self._results.flush()

    def set_standings(self, as_json: str, as_csv: str) -> None:
        self._write(_STANDINGS[1], as_csv.encode())
        self._write(_STANDINGS[0], as_json.encode())

    def clear_standings(self) -> None:
        for name in _STANDINGS:
            (self.path / name).unlink(missing_ok=True)

    def _claim(self) -> None:
        try:
            fcntl.flock(self._results, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise UsageError(f"{self.path} is in use by a tournament that is still running") from None
        wanted = _settings(self._schedule)
        if not (self.path / _SETTINGS).exists():
            self._write(_SETTINGS, json.dumps(wanted, indent=2, ensure_ascii=False).encode() + b"\n")
        stored = _stored(self.path)
        if stored.get("format") != FORMAT:
            raise UsageError(f"{self.path / _SETTINGS} is damaged, or from a later version of Referee")
        if other := [name.replace("_hash", "") for name in wanted if stored.get(name) != wanted[name]]:
            raise UsageError(
                f"{self.path} holds a tournament that differs in its {', '.join(other)}: give another --out"
            )
        if any(bot.command for bot in self._schedule.bots):
            (self.path / output_file(1, 0)).parent.mkdir(exist_ok=True)

    def _write(self, name: str, data: bytes) -> None:
        (self.path / ".draft").write_bytes(data)
        os.replace(self.path / ".draft", self.path / name)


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


def _stored(path: Path) -> dict[str, Any]:
    try:
        stored = json.loads((path / _SETTINGS).read_bytes())
    except (OSError, ValueError, RecursionError):
        return {}
    return stored if isinstance(stored, dict) else {}


def _score(line: bytes, seats: list[str], number: int) -> Score | None:
    try:
        score = Score(**json.loads(line))
        named = [*score.winners, *(forfeit["seat"] for forfeit in score.forfeits if forfeit["why"])]
        numbers = all(type(item) is int for item in (*named, *score.payoffs, score.decisions))
        fits = numbers and len(score.payoffs) == len(seats) and all(0 <= seat < len(seats) for seat in named)
    except (ValueError, TypeError, KeyError, RecursionError):
        return None
    return score if fits and isinstance(score.reason, str) and (score.match, score.seats) == (number, seats) else None


def _is_sealed(log: Path) -> bool:
    """After a power cut, a result may have reached the disk without its log."""
    try:
        with log.open("rb") as file:
            file.seek(max(0, log.stat().st_size - 400))
            return b'"seal"' in file.read()
    except FileNotFoundError:
        return False
