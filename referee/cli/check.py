"""`referee check`: compile, and report every mistake."""

import argparse
from dataclasses import asdict

from referee.cli.arguments import add_json, add_rules, load_game
from referee.cli.output import print_diagnostics, print_json, say
from referee.errors import RulesError
from referee.wording import counted


def configure(parser: argparse.ArgumentParser) -> None:
    add_rules(parser)
    parser.add_argument("--strict", action="store_true", help="fail on warnings too")
    add_json(parser)


def run(args: argparse.Namespace) -> int:
    try:
        found = load_game(args).warnings
    except RulesError as error:
        found = error.diagnostics
    errors = sum(one.severity == "error" for one in found)
    failed = bool(found if args.strict else errors)
    if args.json:
        print_json({"ok": not failed, "diagnostics": [asdict(one) for one in found]})
    else:
        print_diagnostics(found)
        counts = ((errors, "error"), (len(found) - errors, "warning"))
        say(f"{args.rules}: {', '.join(counted(*count) for count in counts if count[0]) or 'no mistakes found'}.")
    return int(failed)
