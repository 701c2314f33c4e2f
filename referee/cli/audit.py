"""`referee audit`: judge logs and whole events offline."""

import argparse
import csv
import json
import sys
import textwrap
from collections import Counter
from contextlib import ExitStack
from dataclasses import replace
from typing import Any

from referee.cli.arguments import add_json, add_overlays, load_game, whole_number
from referee.cli.event_report import complain_of_event, print_event
from referee.cli.output import complain, csv_output, say
from referee.cli.progress import add_workers, executor_of, progress
from referee.errors import RefereeError, UsageError
from referee.executor import Budget
from referee.ledger.bulk import EventAudits
from referee.ledger.verdict import EventVerdict
from referee.process_limits import CAVEAT
from referee.replay.audit import Expected
from referee.replay.bulk import BUDGET, Audited, audit_logs
from referee.replay.receipts import Receipt
from referee.replay.signing import public_key_from
from referee.replay.verdict import CHECKS
from referee.text import printable, spreadsheet_cell
from referee.wording import teams_words

_COLUMNS = (
    "path",
    "valid",
    *CHECKS,
    "line",
    "problem",
    "match",
    "game",
    "names",
    "winners",
    "reason",
    "decisions",
    "key",
)


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "logs",
        metavar="LOG",
        nargs="+",
        help="a log, plain or gzip; a folder of logs; a tournament's or event's folder; or - for stdin",
    )
    parser.add_argument(
        "--rules", metavar="RULES", help="the rules that were agreed; options not --set are the defaults"
    )
    add_overlays(parser)
    parser.add_argument(
        "--key", action="append", default=[], help="the organiser's public key, in hexadecimal or a file (repeatable)"
    )
    parser.add_argument("--receipt", metavar="FILE", action="append", default=[], help="a seat's receipt (repeatable)")
    parser.add_argument(
        "--kept",
        metavar="PATH",
        action="append",
        default=[],
        help="the file or folder in which an entrant kept an event's heads and receipts (repeatable)",
    )
    add_json(parser)
    parser.add_argument("--csv", action="store_true", help="print one row for each log")
    add_workers(parser)
    add_budget(parser)


def add_budget(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--cpu-seconds",
        type=whole_number(1, 86_400),
        default=BUDGET.cpu_seconds,
        metavar="N",
        help=f"the CPU time that one log may take{CAVEAT} (default %(default)s)",
    )
    parser.add_argument(
        "--memory-mb",
        type=whole_number(128, 2**20),
        default=BUDGET.memory_bytes >> 20,
        metavar="N",
        help=f"the memory that one log may take{CAVEAT} (default %(default)s)",
    )


def budget_of(args: argparse.Namespace) -> Budget:
    return Budget(args.cpu_seconds, args.memory_mb << 20)


def given_up(why: str) -> str:
    """Why a replay was not finished, with the flag that allows it more."""
    flag = "--cpu-seconds" if "CPU time" in why else "--memory-mb" if "memory" in why else None
    return f"the replay was given up: {why}" + (f". Allow more with {flag}" if flag else "")


def run(args: argparse.Namespace) -> int:
    if args.json and args.csv:
        raise UsageError("give --json or --csv, not both")
    if args.logs.count("-") > 1:
        raise UsageError("standard input can be read only once")
    expected = _expected(args)
    events = EventAudits(args.logs, expected, args.kept)
    total = sum(1 for _ in events.logs())
    is_one_log = total == 1 and not events
    expected = replace(expected, any_receipt=not is_one_log)
    printer = _Json() if args.json else _Csv() if args.csv else _Text(in_full=is_one_log)
    # The hash of the id of each match that no ledger speaks for, and how many logs repeated one.
    matches, repeated = set[int](), 0
    counts = Counter(valid=0, invalid=0, unreadable=0, not_judged=0)
    unused = list(expected.receipts) if expected.any_receipt else []
    interrupted = False
    try:
        with executor_of(args, budget_of(args)) as executor, progress("Auditing", total) as advance:
            for report in audit_logs(events.logs(), expected, executor, sys.stdin.buffer if "-" in args.logs else None):
                has_ledger = events.see(report)
                printer.add(report, has_ledger)
                if report.verdict.valid and not has_ledger:
                    repeated += (match := hash(report.verdict.header["match"])) in matches
                    matches.add(match)
                counts[_standing(report)] += 1
                unused = [receipt for receipt in unused if receipt.body["match"] != report.verdict.header.get("match")]
                advance(1)
    except KeyboardInterrupt:
        interrupted, unused = True, []
    except RefereeError as error:
        if not counts.total():
            raise
        complain(str(error))  # The cluster is gone. What was printed still needs its end.
        interrupted, unused = True, []
    verdicts = [] if interrupted else events.finish()
    summary = {**counts, "interrupted": interrupted, "receipts_without_log": [receipt.path for receipt in unused]}
    printer.close(summary | ({"repeated": repeated} if repeated else {}), verdicts)
    for receipt in unused:
        complain(printable(f"{receipt.path} is a receipt for the match {receipt.body['match']}, and no log is"))
    if interrupted:
        complain(f"interrupted after {counts.total():,} of {total:,} logs")
        return 130
    has_failed = counts["invalid"] or unused or any(verdict.problems for verdict in verdicts)
    return 2 if counts["unreadable"] or counts["not_judged"] else 1 if has_failed else 0


def _expected(args: argparse.Namespace) -> Expected:
    expected = Expected(
        keys=tuple(map(public_key_from, args.key)), receipts=tuple(map(Receipt.from_file, args.receipt))
    )
    if args.rules is None:
        if args.house_rules or args.settings:
            raise UsageError("--with and --set describe the expected rules, so they need --rules")
        return expected
    game = load_game(args)
    return replace(expected, sources=tuple(game.sources), options=dict(game.options))


def _standing(report: Audited) -> str:
    verdict = report.verdict
    if report.unreadable:
        return "unreadable"
    return "valid" if verdict.valid else "not_judged" if verdict.given_up and not verdict.problems else "invalid"


def _entry(report: Audited) -> dict[str, Any]:
    error = report.unreadable or (report.verdict.given_up and given_up(report.verdict.given_up))
    return {"path": report.path, **report.verdict.to_json(), "error": error or None}


def _line(text: str) -> None:
    say(printable(text))  # Even a line break in a name could pass for a line of the verdict.


# Each of these prints as it goes, so that memory does not grow with the number of logs.
class _Text:
    def __init__(self, in_full: bool) -> None:
        self._in_full = in_full
        self._unproven: Counter[str] = Counter()

    def add(self, report: Audited, has_ledger: bool) -> None:
        verdict = report.verdict
        if report.unreadable:
            complain(printable(report.unreadable))
            return
        if not has_ledger:  # The event's report has these.
            self._unproven.update(verdict.unproven)
        first = verdict.first_problem
        if first is not None:
            _line(f"{report.path}: NOT VALID: {first[1]} [{first[0]}]")
        if verdict.given_up:
            _line(f"{report.path}: {'moves ' * bool(first)}not judged: {given_up(verdict.given_up)}")
        elif first is None and self._in_full:
            _line(f"{report.path}: valid")
        if not self._in_full:
            return
        for name, title in CHECKS.items():
            status, problem = verdict.checks[name].replace("_", " "), verdict.problems.get(name)
            _line(f"  {status.upper() if problem else status:9} {title}" + (f": {problem}" if problem else ""))
        if verdict.valid and verdict.result is not None:
            winners = ", ".join(
                f"seat {seat} ({verdict.names.get(seat) or 'unnamed'})" for seat in verdict.result["winners"]
            )
            _line(f"Match {verdict.header['match']} of {verdict.header['game']}, {verdict.decisions:,} decisions.")
            if teams := teams_words(verdict.teams):
                _line(teams)
            _line(f"Won by {winners or 'nobody'}: {verdict.result['reason']}.")
            _line(f"Key: {verdict.header['key']}")

    def close(self, summary: dict[str, Any], events: list[EventVerdict]) -> None:
        if not self._in_full:
            counts = "{valid:,} valid, {invalid:,} not valid, {unreadable:,} unreadable"
            counts += ", {not_judged:,} not judged." if summary["not_judged"] else "."
            _line(("Logs: " * bool(events) + counts).format(**summary))
        if "repeated" in summary:
            _line(f"Copies or other endings of a match that was counted already: {summary['repeated']:,}.")
        if self._unproven:
            _line("Still unproven:")
        for doubt, count in self._unproven.items():
            _line(f"  - {doubt}" if self._in_full else f"  - for {count:,}: {doubt}")
        for event in events:
            print_event(event)


class _Json:
    def __init__(self) -> None:
        self._lead = '{\n  "logs": [\n'

    def add(self, report: Audited, _: bool) -> None:
        sys.stdout.write(self._lead + textwrap.indent(json.dumps(_entry(report), indent=2), "    "))
        self._lead = ",\n"

    def close(self, summary: dict[str, Any], events: list[EventVerdict]) -> None:
        judged = textwrap.indent(json.dumps([event.to_json() for event in events], indent=2), "  ").lstrip()
        print(self._lead.removesuffix(",\n") + f'\n  ],\n  "events": {judged},\n  "summary": {json.dumps(summary)}\n}}')


class _Csv:
    def __init__(self) -> None:
        self._output = ExitStack()
        self._writer = csv.writer(self._output.enter_context(csv_output()), lineterminator="\n")
        self._writer.writerow(_COLUMNS)

    def add(self, report: Audited, _: bool) -> None:
        entry = _entry(report)
        first = entry["problems"][0] if entry["problems"] else {}
        entry |= entry["checks"] | {
            "valid": str(entry["valid"]).lower(),
            "line": first.get("line"),
            "problem": first.get("message", entry["error"]),
            "names": " / ".join(entry["names"]),
            "winners": " ".join(map(str, entry["winners"] or ())),
        }
        self._writer.writerow("" if entry[name] is None else spreadsheet_cell(str(entry[name])) for name in _COLUMNS)

    def close(self, summary: dict[str, Any], events: list[EventVerdict]) -> None:
        self._output.close()
        for event in events:
            complain_of_event(event)
