"""Finds the events among the paths that an audit is given, and hands each log to the event in whose folder it lies."""

import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from referee.errors import UsageError
from referee.executor import Executor
from referee.ledger.audit import EventAudit
from referee.ledger.folder import LEDGER, LOGS, SETTINGS
from referee.ledger.kept import Kept
from referee.ledger.verdict import EventVerdict
from referee.replay.audit import Expected
from referee.replay.bulk import Audited, LogFile, audit_logs, find_logs


def audit_event(
    folder: str | os.PathLike[str], expected: Expected | None = None, kept: Iterable[str | os.PathLike[str]] = ()
) -> EventVerdict:
    """Judge one event's folder. The rules of its logs run in this process, with no budget."""
    path, expected = os.fspath(folder), expected or Expected()
    if path not in _folders(path):
        raise UsageError(f"{path} is not the folder of a tournament or an event")
    events = EventAudits([path], expected, [os.fspath(one) for one in kept])
    for report in audit_logs(events.logs(), expected, Executor(workers=1)):
        events.see(report)
    return events.finish()[0]


class EventAudits:
    """Making it reads the ledgers. Then judge the `logs`, `see` each report, and `finish`."""

    def __init__(self, paths: Sequence[str], expected: Expected, kept: Sequence[str]) -> None:
        folders = {os.path.abspath(folder): folder for path in paths for folder in _folders(path)}
        if kept and not folders:
            raise UsageError("--kept is for an event's whole folder, with its ledger. With logs alone, give --receipt")
        ledgers = {Path(folder, LEDGER).resolve() for folder in folders}
        self._paths = paths
        self._kept = [Kept.read(path, ledgers) for path in kept]
        self._kept_files = {file for one in self._kept for file in one.files}
        self._audits = {place: EventAudit(folder, expected, self._kept) for place, folder in folders.items()}

    def __bool__(self) -> bool:
        return bool(self._audits)

    def logs(self) -> Iterator[LogFile]:
        """Every log at or under the paths, whether or not it is an event's."""
        named: set[str] = set()
        for log in find_logs(self._paths):
            if self._kept_files and self._is_kept(log):
                continue
            if (audit := self._audit_of(log.path)) is None:
                yield log
            # To name a file twice does not make it a copy.
            elif (place := os.path.abspath(log.path)) not in named:
                named.add(place)
                yield replace(log, expected=audit.expected_of(log.path))

    def see(self, report: Audited) -> bool:
        """True if a ledger speaks for this log."""
        if (audit := self._audit_of(report.path)) is not None:
            audit.see(report)
            return audit.verdict.has_ledger
        for audit in self._audits.values():
            audit.see_outside(report)
        return False

    def finish(self) -> list[EventVerdict]:
        audits = self._audits.values()
        # An event that was made up from its first entry on has nothing in common with what its entrants kept.
        for kept in self._kept:
            if not any(audit.is_witness(kept) for audit in audits):
                for audit in audits:
                    audit.verdict.fail("same_story", kept.path, "what was kept here is all of some other event")
        return [audit.finish() for audit in audits]

    def _is_kept(self, log: LogFile) -> bool:
        return Path(log.path).resolve() in self._kept_files

    def _audit_of(self, path: str) -> EventAudit | None:
        if not self._audits or path == "-":
            return None
        place = os.path.abspath(path)
        while place not in self._audits and (parent := os.path.dirname(place)) != place:
            place = parent
        return self._audits.get(place)


def _folders(path: str) -> Iterator[str]:
    """The folders of tournaments and events at or under this path."""
    for folder, folders, names in os.walk(path):
        folders.sort()
        if LEDGER in names or (SETTINGS in names and LOGS in folders):
            yield folder
