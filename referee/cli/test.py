"""`referee test`: scenarios, random games, the secrecy test, and the lines that never ran."""

import argparse
from collections.abc import Iterator
from dataclasses import asdict
from textwrap import indent
from typing import Any

from referee.authoring.subject import Subject
from referee.authoring.testing import Findings, examine
from referee.authoring.tracing import Point
from referee.cli.arguments import add_json, add_rules, options_of, whole_number
from referee.cli.output import print_diagnostics, print_json, say
from referee.cli.progress import progress
from referee.syntax.source import Place
from referee.wording import counted

_GAMES = 50


def configure(parser: argparse.ArgumentParser) -> None:
    add_rules(parser)
    count = whole_number(0, 1_000_000)
    parser.add_argument("--games", type=count, metavar="N", help=f"random games to play (default {_GAMES})")
    parser.add_argument("--seed", type=whole_number(0, 2**53), default=0, metavar="N", help="the first game's seed")
    parser.add_argument("--only", default="", metavar="TEXT", help="run just the scenarios with this in their names")
    parser.add_argument("--strict", action="store_true", help="fail on warnings, and on lines that never ran")
    add_json(parser)


def run(args: argparse.Namespace) -> int:
    subject = Subject(args.rules, options_of(args), args.house_rules)
    games = (0 if args.only else _GAMES) if args.games is None else args.games
    with progress("Playing", games) as advance:
        findings = examine(subject, games, args.seed, args.only, advance)
    if args.only:
        findings.lines, findings.missed = 0, []
    passed = findings.passed and not (args.strict and (findings.missed or findings.warnings))
    if args.json:
        print_json({"passed": passed, **_data(findings)})
    else:
        print_diagnostics(findings.warnings)
        say("\n".join([*_report(findings), "Passed." if passed else "FAILED."]))
    return int(not passed)


def _report(findings: Findings) -> Iterator[str]:
    failed = sum(1 for _, failure in findings.scenarios if failure)
    counts = f"{len(findings.scenarios) - failed} passed, {failed} failed."
    yield f"Scenarios: {counts if findings.scenarios else 'none. Write them in the file, or in NAME.test.rules.'}"
    for trial, failure in findings.scenarios:
        yield f"  FAIL  {trial.name}\n{indent(str(failure), ' ' * 8)}" if failure else f"  ok    {trial.name}"
    if findings.reasons:
        endings = ", ".join(f"{reason} {count}" for reason, count in findings.reasons.most_common())
        decisions = counted(findings.decisions, "decision")
        yield f"Random games: {findings.reasons.total()}, with {decisions}. Endings: {endings}."
        for crash in findings.crashes:
            yield f"  FAIL  {crash.fault}"
            games = counted(crash.games, "game")
            yield f"        This aborted {games}, such as that of seed {crash.seed}. To see it again:\n"
            yield f"{crash.replay}\n"
        for mismatch in findings.mismatches[:1]:
            when = f"the game of seed {mismatch.seed} after {counted(mismatch.decisions, 'decision')}"
            yield f"  FAIL  Referee's optimised code does not follow these rules in {when}."
            yield "        The fault is in Referee, not in the rules. Please report it with this file and seed."
        leaks = counted(len(findings.leaks), "leak") if findings.leaks else "no leak"
        compared = f"{leaks} in {counted(findings.pairs, 'pair')} of games that differ only in what a seat cannot see."
        yield f"Secrecy: {compared if findings.pairs else 'these games hid nothing.'}"
    for leak in findings.leaks:
        yield f"  FAIL  {leak.place}: {_typed(leak.place)}\n        {leak.message}"
        yield f"        in one game: {leak.one}\n        in another:  {leak.other}"
    if findings.leaks:
        yield "  If a line is meant to tell this, `show` the cards first, or end it with the comment `# reveals`."
    if findings.lines:
        yield f"Lines: {findings.lines - len(findings.missed)} of {findings.lines} ran."
    for point in findings.missed:
        yield f"  {point.place}: {_lack(point)}: {_typed(point.place)}"


def _typed(place: Place) -> str:
    return place.source.lines[place.line - 1].strip()[:160]


def _lack(point: Point) -> str:
    return {"require": "never refused a move", "finish": "never ended a game"}.get(point.code, "never ran")


def _at(place: Place) -> dict[str, Any]:
    return {"file": place.source.label, "line": place.line}


def _data(findings: Findings) -> dict[str, Any]:
    return {
        "diagnostics": [asdict(one) for one in findings.warnings],
        "scenarios": [
            {"name": trial.name, "file": trial.file, "line": trial.line, "passed": failure is None}
            | {"failure": failure and asdict(failure)}
            for trial, failure in findings.scenarios
        ],
        "games": findings.reasons.total(),
        "decisions": findings.decisions,
        "reasons": dict(findings.reasons),
        "crashes": [
            {"file": one.fault.file, "line": one.fault.line, "message": one.fault.message}
            | {"games": one.games, "seed": one.seed, "replay": one.replay}
            for one in findings.crashes
        ],
        "mismatches": [asdict(one) for one in findings.mismatches],
        "pairs": findings.pairs,
        "leaks": [
            _at(one.place) | {"kind": one.kind, "seat": one.seat, "message": one.message, "seen": [one.one, one.other]}
            for one in findings.leaks
        ],
        "lines": findings.lines,
        "never_ran": [_at(point.place) | {"message": _lack(point)} for point in findings.missed],
    }
