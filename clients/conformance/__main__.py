"""Tries a bot command on a server of its own, and says which checks it passes."""

import argparse
import math
import os
import shlex
import signal
import sys
import tempfile
import textwrap
from contextlib import ExitStack
from pathlib import Path

from clients.conformance.checks import CHECKS, PROOF_CHECKS
from clients.conformance.stage import Failure, Stage
from referee.cli.output import complain, say
from referee.errors import RefereeError, UsageError

_LONGEST_PATIENCE = 3600


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="python -m clients.conformance",
        description=__doc__,
        epilog="checks:\n" + "\n".join(f"  {name:22} {check.__doc__}" for name, check in CHECKS.items()),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("command", help='the bot\'s command line, such as "node bot.js"')
    parser.add_argument("--only", action="append", choices=CHECKS, metavar="CHECK", help="run this check; repeatable")
    parser.add_argument("--no-proofs", action="store_true", help="for a bot that adds no entropy and checks no receipt")
    parser.add_argument("--patience", type=_seconds, default=30, help="seconds to start, move or exit (default: 30)")
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="keep logs and the bot's output under this folder")
    return parser


def _seconds(text: str) -> float:
    seconds = float(text) if text.replace(".", "", 1).isdecimal() else math.nan
    if not 0.1 <= seconds <= _LONGEST_PATIENCE:
        raise argparse.ArgumentTypeError(f"give a number of seconds from 0.1 to {_LONGEST_PATIENCE}")
    return seconds


def _run(args: argparse.Namespace) -> int:
    try:
        command = shlex.split(args.command)
    except ValueError as error:
        raise UsageError(f"cannot read the command: {error}") from None
    if not command:
        raise UsageError("the command is empty")
    names = args.only or [name for name in CHECKS if not (args.no_proofs and name in PROOF_CHECKS)]
    failed = 0
    with ExitStack() as exits:
        if args.keep:
            args.keep.mkdir(parents=True, exist_ok=True)
            folder = tempfile.mkdtemp(prefix="conformance-", dir=args.keep)
        else:
            folder = exits.enter_context(tempfile.TemporaryDirectory(prefix="conformance-"))
        stage = exits.enter_context(Stage(Path(folder).resolve(), patience=args.patience, proofs=not args.no_proofs))
        for name in names:
            try:
                CHECKS[name](stage, command)
            except Failure as failure:
                failed += 1
                say(f"FAILED {name:22} {CHECKS[name].__doc__}\n{textwrap.indent(str(failure), ' ' * 7)}")
            else:
                say(f"passed {name:22} {CHECKS[name].__doc__}")
            sys.stdout.flush()
    say(f"{len(names) - failed} of {len(names)} passed." + (f" The files are in {folder}." if args.keep else ""))
    return 1 if failed else 0


def main() -> int:
    args = _parser().parse_args()
    # gRPC would otherwise report each connection that a bot drops, in the middle of the results.
    os.environ.setdefault("GRPC_VERBOSITY", "ERROR")
    # The bot has a process group of its own, so it is ended only if we leave in order.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        return _run(args)
    except (RefereeError, OSError) as error:
        complain(str(error))
        return 2
    except KeyboardInterrupt:
        return 130


if __name__ == "__main__":
    sys.exit(main())
