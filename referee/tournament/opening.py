"""Finds the folder that a command means, and takes it up in its own format and under the rules that it began with."""

from collections.abc import Mapping
from dataclasses import replace
from itertools import count
from pathlib import Path

from referee.errors import RefereeError
from referee.ledger.folder import SETTINGS, STANDINGS_JSON
from referee.tournament.earlier_rules import earlier_rules
from referee.tournament.folder import Folder, settings_of, stored
from referee.tournament.format_1 import FolderWithoutLedger
from referee.tournament.format_2 import FolderWithLedger
from referee.tournament.schedule import Schedule


def folder_for(path: Path | None, schedule: Schedule, options: Mapping[str, str]) -> Folder:
    """Without a path: this same tournament's folder if it was left unfinished, and otherwise a new one.

    `options` are those that the user has set. The folder's own schedule is the one to play.
    """
    if path is None:
        paths = (Path("tournament" if number == 1 else f"tournament-{number}") for number in count(1))
        path = next(path for path in paths if not path.exists() or _is_unfinished(path, schedule, options))
    kind = FolderWithoutLedger if stored(path / SETTINGS).get("format") == 1 else FolderWithLedger
    return kind(path, _as_begun(path, schedule, options))


def _is_unfinished(path: Path, schedule: Schedule, options: Mapping[str, str]) -> bool:
    if (path / STANDINGS_JSON).exists():
        return False
    found = stored(path / SETTINGS)
    return all(found.get(name) == value for name, value in settings_of(_as_begun(path, schedule, options)).items())


def _as_begun(path: Path, schedule: Schedule, options: Mapping[str, str]) -> Schedule:
    found = stored(path / SETTINGS)
    if found.get("game") != schedule.game.name or found.get("rules_hash") == schedule.game.rules_hash:
        return schedule
    try:
        return replace(
            schedule, game=earlier_rules(path, found.get("rules_hash"), schedule.game, options) or schedule.game
        )
    except RefereeError:  # Such as an option that those rules did not have. It is then another tournament.
        return schedule
