"""`referee conformance`: try a bot command on a server of its own, and say which checks it passes."""

import argparse
import math
import os
import signal
import sys
import tempfile
import textwrap
from contextlib import ExitStack
from pathlib import Path

from referee.cli.arguments import add_json
from referee.cli.output import print_json, say
from referee.client.players import parse_command
from referee.conformance.checks import CHECKS, PROOF_CHECKS
from referee.conformance.stage import Failure, Stage

_LONGEST_PATIENCE = 3600


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("command", metavar="COMMAND", help='the bot\'s command line, such as bot.py or "node bot.js"')
    parser.add_argument("--only", action="append", choices=CHECKS, metavar="CHECK", help="run this check (repeatable)")
    parser.add_argument("--no-proofs", action="store_true", help="for a bot that adds no entropy and checks no receipt")
    parser.add_argument(
        "--patience", type=_seconds, default=30, metavar="SECONDS", help="to start, move or exit (default 30)"
    )
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="keep logs and the bot's output under this folder")
    add_json(parser)
    parser.epilog = "checks:\n" + "\n".join(f"  {name:22} {check.__doc__}" for name, check in CHECKS.items())
    parser.formatter_class = argparse.RawDescriptionHelpFormatter


def run(args: argparse.Namespace) -> int:
    command = parse_command(args.command)
    # gRPC would otherwise report each connection that a bot drops, in the middle of the results.
    os.environ.setdefault("GRPC_VERBOSITY", "ERROR")
    # The temporary folder is removed only if we leave in order.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    names = args.only or [name for name in CHECKS if not (args.no_proofs and name in PROOF_CHECKS)]
    failures: dict[str, str | None] = dict.fromkeys(names)
    with ExitStack() as exits:
        if args.keep:
            args.keep.mkdir(parents=True, exist_ok=True)
            folder = tempfile.mkdtemp(prefix="conformance-", dir=args.keep)
        else:
            folder = exits.enter_context(tempfile.TemporaryDirectory(prefix="conformance-"))
        stage = exits.enter_context(Stage(Path(folder).resolve(), patience=args.patience, proofs=not args.no_proofs))
        for name in failures:
            try:
                CHECKS[name](stage, command)
            except Failure as failure:
                failures[name] = str(failure)
            if not args.json:
                _tell(name, failures[name])
    passed = sum(failure is None for failure in failures.values())
    if args.json:
        checks = [{"check": name, "passed": failure is None, "failure": failure} for name, failure in failures.items()]
        print_json({"checks": checks, "folder": folder if args.keep else None})
    else:
        say(f"{passed} of {len(failures)} passed." + (f" The files are in {folder}." if args.keep else ""))
    return 0 if passed == len(failures) else 1


def _tell(name: str, failure: str | None) -> None:
    say(f"{'passed' if failure is None else 'FAILED'} {name:22} {CHECKS[name].__doc__}")
    if failure is not None:
        say(textwrap.indent(failure, " " * 7))
    sys.stdout.flush()


def _seconds(text: str) -> float:
    seconds = float(text) if text.replace(".", "", 1).isdecimal() else math.nan
    if not 0.1 <= seconds <= _LONGEST_PATIENCE:
        raise argparse.ArgumentTypeError(f"give a number of seconds from 0.1 to {_LONGEST_PATIENCE}")
    return seconds
