"""`referee tables`: turn logs into tables of matches, seats, moves and events."""

import argparse
import sys
from collections import Counter
from contextlib import AbstractContextManager, ExitStack
from dataclasses import replace
from hashlib import sha256
from pathlib import Path

import orjson

from referee.cli.arguments import add_json
from referee.cli.audit import add_budget, budget_of, given_up
from referee.cli.output import complain, print_json, say
from referee.cli.progress import add_workers, executor_of, progress
from referee.cli.writing import add_force, add_output, check_outputs
from referee.errors import UsageError
from referee.replay.bulk import LogFile, find_logs
from referee.replay.reading import read_file, read_stream
from referee.replay.table_files import AddRows, csv_tables, sqlite_tables
from referee.replay.tables import TABLES, Tabulated, tabulate
from referee.saving import FileKind, Output
from referee.text import printable
from referee.wording import counted

# People add views and columns to these, so only --force replaces one.
_TABLES = FileKind("tables")


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("logs", metavar="LOG", nargs="+", help="a log, plain or gzip; a folder of logs; or - for stdin")
    add_output(parser, "--sqlite", kind=_TABLES, help="write the tables as one SQLite database")
    parser.add_argument("--csv", type=Path, metavar="FOLDER", help="write a CSV file for each table in this folder")
    add_force(parser)
    add_json(parser)
    add_workers(parser)
    add_budget(parser)


def run(args: argparse.Namespace) -> int:
    if args.logs.count("-") > 1:
        raise UsageError("standard input can be read only once")
    logs = list(find_logs(args.logs))
    writers = _writers(args, logs)
    counts, problems, status = Counter(dict.fromkeys(TABLES, 0)), [], 0
    seen: dict[str, tuple[str, bytes]] = {}
    with ExitStack() as stack:
        adders = [stack.enter_context(writer) for writer in writers]
        executor = stack.enter_context(executor_of(args, budget_of(args)))
        advance = stack.enter_context(progress("Reading", len(logs)))
        for found in executor.map(tabulate, map(_read, logs), _lost):
            if _is_new(found, seen):
                for table, rows in found.rows.items():
                    counts[table] += len(rows)
                    for add in adders:
                        add(table, rows)
            if found.problem:
                complain(printable(found.problem))
                problems.append(found.problem)
                status = max(status, 2 if found.unreadable else 1)
            advance(1)
        if status and not seen:
            raise UsageError("there is no match in these files, so nothing was written")
    places = [str(place) for place in (args.sqlite and args.sqlite.path, args.csv) if place]
    if args.json:
        print_json({"rows": counts, "written": places, "problems": problems})
    else:
        matches = f"{counts['matches']:,} match{'es' * (counts['matches'] != 1)}"
        sizes = f"{matches}, {counted(counts['moves'], 'move')} and {counted(counts['events'], 'event')}"
        say(printable(f"Wrote {sizes} to {' and '.join(places)}."))
    return status


def _writers(args: argparse.Namespace, logs: list[LogFile]) -> list[AbstractContextManager[AddRows]]:
    if args.sqlite is None and args.csv is None:
        raise UsageError("say where the tables go: give --sqlite FILE or --csv FOLDER")
    read = [0 if log.path == "-" else log.path for log in logs]
    check_outputs(args, log=read)
    writers: list[AbstractContextManager[AddRows]] = []
    if args.sqlite is not None:
        if args.sqlite.is_stream:
            raise UsageError(f"{args.sqlite.path}: a database must go to a file")
        writers.append(sqlite_tables(args.sqlite.path))
    if args.csv is not None:
        if args.csv.exists() and not args.csv.is_dir():
            raise UsageError(f"{args.csv}: --csv takes a folder, since it writes a file for each table")
        args.csv.mkdir(parents=True, exist_ok=True)
        paths = {table: args.csv / f"{table}.csv" for table in TABLES}
        for path in paths.values():
            Output(path, _TABLES, force=args.force, inputs={"log": read})
        writers.append(csv_tables(paths))
    return writers


def _read(log: LogFile) -> LogFile:
    if log.error:
        return log
    try:
        return replace(log, data=read_stream(sys.stdin.buffer) if log.path == "-" else read_file(log.path))
    except UsageError as error:
        return replace(log, error=str(error))


def _is_new(found: Tabulated, seen: dict[str, tuple[str, bytes]]) -> bool:
    """A match is counted once. A second log of it is a problem, unless it is a copy."""
    if found.match is None:
        return False
    digest = sha256(orjson.dumps([rows for table, rows in found.rows.items() if table != "matches"])).digest()
    if found.match not in seen:
        seen[found.match] = found.path, digest
        return True
    if (first := seen[found.match])[1] != digest:
        found.problem = f"{found.path} is left out: {first[0]} is a different log of the match {found.match}"
    return False


def _lost(log: LogFile, why: str) -> Tabulated:
    return Tabulated(log.path, problem=f"{log.path}: {given_up(why)}", unreadable=True)
