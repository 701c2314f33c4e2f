"""Prints what the audit of an event has found."""

from referee.cli.output import complain, say
from referee.cli.standings import print_standings
from referee.ledger import Row
from referee.ledger.verdict import CHECKS, EventVerdict
from referee.replay.verdict import FAILED
from referee.text import printable


def print_event(verdict: EventVerdict) -> None:
    say("")
    _line(f"{verdict.path}: {_in_a_word(verdict)}")
    for name, title in CHECKS.items():
        status = verdict.checks[name]
        if verdict.has_ledger or status == FAILED:
            _line(f"  {status.upper() if status == FAILED else status.replace('_', ' '):9} {title}")
        problems = [problem for problem in verdict.problems if problem.check == name]
        for problem in problems:
            _line(f"{'':14}{problem.place}: {problem.message}")
        if more := verdict.failures[name] - len(problems):
            _line(f"{'':14}and {more:,} more")
    # Standings that follow from a false ledger could only mislead.
    if verdict.valid and (document := verdict.standings):
        say("")
        _line(f"{verdict.name}: {document['matches']:,} matches. By the ledger, the standings are:")
        print_standings([Row(**row) for row in document["standings"]], verdict.ranking)
        say("")
        _line(f"Head: entry {document['head']['number']:,}, {document['head']['hash']}")
        _line(f"Key: {', then '.join(document['keys'])}")
        if verdict.unproven:
            _line("Still unproven:")
        for doubt in verdict.unproven:
            _line(f"  - {doubt}")


def complain_of_event(verdict: EventVerdict) -> None:
    for problem in verdict.problems:
        complain(printable(f"{problem.place}: {problem.message} [{problem.check}]"))


def _in_a_word(verdict: EventVerdict) -> str:
    if verdict.problems:
        return "NOT VALID"
    if not verdict.has_ledger:
        return "the checks of the event are not made, since a folder of format 1 has no ledger"
    if not verdict.valid:
        return "not judged, since some of its logs were not"
    return "valid" if verdict.standings and verdict.standings["complete"] else "valid so far, and it has not ended"


def _line(text: str) -> None:
    say(printable(text))  # Even a line break in a name could pass for a line of the verdict.
