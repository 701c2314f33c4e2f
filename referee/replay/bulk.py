"""Audits many logs on an executor's workers, each under a budget, since a log's rules are a stranger's code."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import BinaryIO

from referee.errors import UsageError
from referee.executor import Budget, Executor
from referee.game import untimed
from referee.process_limits import is_out_of_memory
from referee.replay.audit import Expected, audit_log
from referee.replay.reading import read_file, read_stream
from referee.replay.verdict import Verdict

# The same as the server gives an upload by default.
BUDGET = Budget(cpu_seconds=30, memory_bytes=1024 * 2**20)
LOG_ENDINGS = (".jsonl", ".jsonl.gz", ".ndjson", ".ndjson.gz")
# In an event's folder these only end as logs do.
_NO_LOGS = "results.jsonl", "ledger.jsonl"


@dataclass(frozen=True)
class LogFile:
    """A log to judge. `data` is None if a worker can read `path` itself; `error` says why nobody can.

    `expected` is for a log of which more is known than of the others.
    """

    path: str
    data: bytes | None = None
    error: str = ""
    expected: Expected | None = None


@dataclass(frozen=True)
class Audited:
    """The verdict on one file, or why it could not be read."""

    path: str
    verdict: Verdict
    unreadable: str = ""


def find_logs(paths: Iterable[str]) -> Iterator[LogFile]:
    """The files given, and the logs at any depth in the folders given, by name. Nothing is read yet."""
    for path in paths:
        if path == "-" or not os.path.isdir(path):
            yield LogFile(path)
            continue
        found = False
        for log in _logs_under(path):
            found = True
            yield log
        # An event has a ledger before it has a log.
        if not found and not os.path.exists(os.path.join(path, "ledger.jsonl")):
            yield LogFile(path, error=f"{path} holds no file whose name ends in .jsonl or .jsonl.gz")


def audit_logs(
    logs: Iterable[LogFile], expected: Expected, executor: Executor, stdin: BinaryIO | None = None
) -> Iterator[Audited]:
    """A report for each log, in order. One bad file never stops the rest."""

    def lost(log: LogFile, why: str) -> Audited:
        report = _judge(expected, log, run_rules=False)
        report.verdict.given_up = why
        return report

    remote = executor.scheduler is not None
    return executor.map(partial(_judge, expected), (_portable(log, remote, stdin) for log in logs), lost)


def _logs_under(top: str) -> Iterator[LogFile]:
    errors: list[OSError] = []
    for folder, folders, names in os.walk(top, onerror=errors.append):
        folders.sort()
        names.sort()
        if "tournament.json" in names or "ledger.jsonl" in names:
            names = [name for name in names if name not in _NO_LOGS]
        for name in names:
            if name.lower().endswith(LOG_ENDINGS) and not name.startswith("._"):  # macOS leaves `._` files in archives.
                path = os.path.join(folder, name)
                # Opening a pipe that someone left in the folder would wait for ever.
                yield LogFile(path) if os.path.isfile(path) else LogFile(path, error=f"{path} is not a plain file")
    for error in errors:
        yield LogFile(error.filename, error=f"cannot read {error.filename}: {error.strerror}")


def _portable(log: LogFile, remote: bool, stdin: BinaryIO | None) -> LogFile:
    """Read here what a worker could not: this process's own streams, and any file if the worker is far away."""
    if log.error or log.data is not None:
        return log
    if log.path == "-" and stdin is not None:
        return replace(log, data=read_stream(stdin))
    if not remote and os.path.isfile(log.path) and not log.path.startswith(("/dev/", "/proc/")):
        return log
    try:
        return replace(log, data=read_file(log.path))
    except UsageError as error:
        return replace(log, error=str(error))


def _judge(expected: Expected, log: LogFile, run_rules: bool = True) -> Audited:
    if log.error:
        return Audited(log.path, Verdict(), log.error)
    expected = log.expected or expected
    try:
        data = read_file(log.path) if log.data is None else log.data
    except UsageError as error:
        return Audited(log.path, Verdict(), str(error))
    try:
        with untimed():
            return Audited(log.path, audit_log(data, expected, run_rules=run_rules))
    except Exception as error:
        if is_out_of_memory(error):
            raise
        # A fault of ours that this log brings out must not keep the other logs from being judged.
        verdict = audit_log(data, expected, run_rules=False) if run_rules else Verdict()
        verdict.given_up = f"Referee itself failed on this log: {error!r:.200}"
        return Audited(log.path, verdict)
