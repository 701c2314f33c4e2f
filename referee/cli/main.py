"""Finds the command, runs it, and turns failures into a message and an exit status."""

import argparse
import importlib
import os
import sys
from collections.abc import Sequence
from dataclasses import asdict

from referee.cli.output import complain, print_diagnostics, print_json
from referee.cli.streams import arguments, is_broken_pipe, set_up_streams
from referee.errors import RefereeError, RulesError, UsageError

# Each is a module here with `configure(parser)` and `run(args) -> int`. Only the one that is asked for is imported.
_GROUPS = {
    "Playing": {
        "play": "play a match on this computer, and write its log",
        "join": "take a seat in a match on a running server",
    },
    "Writing rules": {
        "check": "compile rule files and report every mistake",
        "test": "run scenarios, random games and the secrecy test",
        "simulate": "play many games, or compare two sets of rules",
        "describe": "list a game's options, zones, moves and public names",
        "cards": "print the cards, or import and export a spreadsheet of them",
        "translate": "make or update a translation's catalogue, and check it",
        "fmt": "lay out rule files in the one standard way",
        "lsp": "run the language server for an editor",
    },
    "Writing bots": {
        "conformance": "try a bot through whole matches and the faults it must survive",
        "tournament": "play a round robin between bots and rate them",
        "compile": "write rules as a WebAssembly module, for bots that search",
        "signup": "trade an invitation to an event for an entrant's token",
        "enter": "play every match of an event with a bot",
        "results": "show an event's standings, and save an entrant's logs",
        "withdraw": "take an entrant out of an event's pairing, or put it back",
    },
    "Auditing": {
        "audit": "judge logs, or a whole event, offline",
        "replay": "re-run a log and tell the story",
        "tables": "turn logs into tables, as SQLite or CSV",
    },
    "Organising": {
        "serve": "run the service, over gRPC and for browsers",
        "event": "open, run and export a competition on a server",
        "site": "make a static web site of a tournament or an exported event",
        "matches": "list and end a server's matches, or reissue a seat's token",
        "export": "write a server's logs or an event to files, and free their space",
        "rotate": "give a server a new signing key",
    },
}
COMMANDS = {name: summary for group in _GROUPS.values() for name, summary in group.items()}


def main(argv: Sequence[str] | None = None) -> int:
    return run(parse(argv))


def parse(argv: Sequence[str] | None = None) -> argparse.Namespace:
    """Load the command that is asked for, and read its arguments."""
    words = arguments() if argv is None else list(argv)
    set_up_streams()
    return _parser(words[0] if words else "").parse_args(words)


def run(args: argparse.Namespace) -> int:
    try:
        status: int = args.run(args)
        sys.stdout.flush()
    except RefereeError as error:
        _report(error, as_json=getattr(args, "json", False))
        return 2 if isinstance(error, UsageError) else 1
    except OSError as error:
        if is_broken_pipe(error):
            # The reader has gone, as `head` does. Keep Python's last flush from failing too.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            return 141
        place = f"{error.filename}: " if error.filename else ""
        _report(UsageError(f"{place}{error.strerror or error}"), as_json=getattr(args, "json", False))
        return 2
    except KeyboardInterrupt:
        complain("interrupted")
        return 130
    return status


def _parser(wanted: str) -> argparse.ArgumentParser:
    groups = (
        f"{title}:" + "".join(f"\n  {name:<13}{summary}" for name, summary in group.items())
        for title, group in _GROUPS.items()
    )
    parser = argparse.ArgumentParser(
        prog="referee",
        description="\n\n".join(["A referee for card games.", *groups]),
        epilog="Exit status: 0 for success, 1 when the input was judged and failed,\n"
        "2 for wrong usage or an unreadable file.",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    # Looking the version up takes longer than some commands do.
    version = "" if wanted in COMMANDS else importlib.import_module("importlib.metadata").version("referee")
    parser.add_argument("--version", action="version", version=f"referee {version}")
    commands = parser.add_subparsers(metavar="COMMAND", required=True, help="one of those above; each has --help")
    for name, summary in COMMANDS.items():
        command = commands.add_parser(name, description=summary[0].upper() + summary[1:] + ".")
        if name == wanted:
            module = importlib.import_module(f"referee.cli.{name}")
            module.configure(command)
            command.set_defaults(run=module.run)
    return parser


def _report(error: RefereeError, *, as_json: bool) -> None:
    diagnostics = error.diagnostics if isinstance(error, RulesError) else ()
    if diagnostics:
        print_diagnostics(diagnostics, sys.stderr)
    else:
        complain(str(error))
    if as_json:
        print_json({"error": str(error), "diagnostics": [asdict(found) for found in diagnostics]})
