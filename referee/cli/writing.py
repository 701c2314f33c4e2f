"""The flags that name a file to write. Each is declared with `add_output`, and written through an `Output`."""

import argparse
import os
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from referee.cli.output import say
from referee.errors import UsageError
from referee.game import Game
from referee.saving import File, FileKind, Output, is_writable


class Requested(NamedTuple):
    """An output flag's value, until `check_outputs` has made an `Output` of it."""

    path: Path
    kind: FileKind


def add_output(parser: argparse._ActionsContainer, *flags: str, kind: FileKind, help: str) -> None:
    parser.add_argument(*flags, type=lambda text: Requested(Path(text), kind), metavar="FILE", help=help)


def add_force(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--force", action="store_true", help="overwrite a file that is in the way, but never an input")


def check_outputs(args: argparse.Namespace, **inputs: Iterable[File]) -> None:
    """Put an `Output` in the place of each output flag's value. Each keyword is a noun for some of the inputs."""
    taken = {noun: list(files) for noun, files in inputs.items()}
    for name, value in vars(args).items():
        if isinstance(value, Requested):
            setattr(args, name, Output(value.path, value.kind, force=args.force, inputs=taken))
            taken[f"file for --{name}"] = [value.path]


def rule_files(game: Game) -> list[str]:
    """All that the game was read from, with the files that were reached through `extends`."""
    return [source.path for source in game.sources]


def bot_files(*commands: Iterable[str]) -> list[str]:
    return [word for command in commands for word in command if os.path.isfile(word)]


def check_default_folder(log: Output | None) -> None:
    """A log's default name is known only once there is a match, but its folder must be writable before."""
    if log is None and not is_writable(Path()):
        raise UsageError("this folder is read-only: give --log")


def write(output: Output, data: bytes) -> None:
    if (kept := output.write(data)) is not None:
        say(f"Kept the earlier {output.path} as {kept}.", sys.stderr)
