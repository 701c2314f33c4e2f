"""What `play`, `join` and `tournament` share: the flags for clocks and seeds."""

import argparse

from referee.cli.arguments import whole_number
from referee.client.hosting import ClockSettings
from referee.errors import UsageError

_MOST_SECONDS = 1_000_000


def add_seed(parser: argparse._ActionsContainer, summary: str) -> None:
    parser.add_argument("--seed", type=whole_number(0, 2**64 - 1), metavar="N", help=summary)


def add_clocks(parser: argparse.ArgumentParser, defaults: ClockSettings, title: str = "clocks") -> None:
    group = parser.add_argument_group(title, "A seat that goes over a limit forfeits. 0 is no limit.")
    for name, summary in (
        ("move", "for one decision"),
        ("bank", "for all of a seat's decisions"),
        ("increment", "added to the bank after each decision"),
        ("start", "for taking the seat"),
    ):
        default = getattr(defaults, name)
        group.add_argument(
            f"--{name}-seconds", type=_seconds, default=default, metavar="S", help=f"{summary} (default {default:g})"
        )
    group.add_argument(
        "--illegal-moves",
        type=whole_number(0, 10**6),
        default=defaults.illegal_moves,
        metavar="N",
        help=f"how many illegal moves lose the match (default {defaults.illegal_moves})",
    )


def clocks_of(args: argparse.Namespace) -> ClockSettings:
    if args.increment_seconds and not args.bank_seconds:
        raise UsageError("--increment-seconds adds to a bank, so it needs --bank-seconds")
    return ClockSettings(
        args.move_seconds, args.bank_seconds, args.increment_seconds, args.start_seconds, args.illegal_moves
    )


def _seconds(text: str) -> float:
    try:
        seconds = float(text)
    except ValueError:
        raise argparse.ArgumentTypeError(f"{text!r} is not a number of seconds") from None
    if not (seconds == 0 or 0.001 <= seconds <= _MOST_SECONDS):
        raise argparse.ArgumentTypeError(f"must be 0, or from 0.001 to {_MOST_SECONDS:,}")
    return seconds
