"""`referee test`: scenarios."""

import argparse

from referee.authoring.scenarios import scenarios_of
from referee.cli.arguments import add_rules, options_of
from referee.cli.output import say


def configure(parser: argparse.ArgumentParser) -> None:
    add_rules(parser)


def run(args: argparse.Namespace) -> int:
    failed = False
    for trial in scenarios_of(args.rules, options_of(args), house_rules=args.house_rules):
        failure = trial.run()
        failed |= bool(failure)
        say(f"FAIL  {trial.name}\n{failure}" if failure else f"ok    {trial.name}")
    return int(failed)
