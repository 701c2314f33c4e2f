"""Arguments that several commands share."""

import argparse
import os
from collections.abc import Callable
from pathlib import Path

from referee.decoding import text_of
from referee.errors import UsageError
from referee.game import Game, load


def add_rules(parser: argparse.ArgumentParser, *, default: str | None = None) -> None:
    """Add `RULES`, `--with` and `--set`."""
    summary = "a rule file, or a bundled name such as kn_beta46 or house/two_dice"
    if default is None:
        parser.add_argument("rules", metavar="RULES", help=summary)
    else:
        parser.add_argument("rules", metavar="RULES", nargs="?", default=default, help=f"{summary} (default {default})")
    add_overlays(parser)


def add_overlays(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--with", dest="house_rules", metavar="RULES", action="append", default=[], help="add a house rule (repeatable)"
    )
    parser.add_argument(
        "--set", dest="settings", metavar="OPTION=VALUE", action="append", default=[], help="set an option (repeatable)"
    )


def add_json(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print one JSON document and nothing else")


def options_of(args: argparse.Namespace) -> dict[str, str]:
    options = {}
    for setting in args.settings:
        name, equals, value = setting.replace("＝", "=").partition("=")
        if not equals:
            raise UsageError(f"--set {setting}: write it as OPTION=VALUE")
        options[name.strip()] = value.strip()
    return options


def load_game(args: argparse.Namespace) -> Game:
    return load(args.rules, options_of(args), house_rules=args.house_rules)


def organiser_key(file: Path | None) -> str | None:
    """The key in this file, or else in the environment."""
    if file is None:
        return os.environ.get("REFEREE_ORGANISER_KEY", "").strip() or None
    with file.open("rb") as stream:
        data = stream.read(4096)
    try:
        return text_of(data).strip()
    except UnicodeDecodeError:
        raise UsageError(f"{file}: the organiser key must be ASCII text") from None


def whole_number(least: int, most: int) -> Callable[[str], int]:
    """An argparse type for a number in a range."""

    def parse(text: str) -> int:
        try:
            number = int(text)
        except ValueError:
            raise argparse.ArgumentTypeError(f"{text!r} is not a whole number") from None
        if not least <= number <= most:
            raise argparse.ArgumentTypeError(f"must be from {least:,} to {most:,}")
        return number

    return parse
