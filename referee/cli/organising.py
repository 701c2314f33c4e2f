"""What the commands of a server's organiser share: their actions, the connection with the key, and their output."""

import argparse
import sys
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from google.protobuf.json_format import MessageToDict
from google.protobuf.message import Message
from rich.console import Console
from rich.table import Table
from rich.text import Text

from referee.cli.arguments import add_json, organiser_key
from referee.cli.output import print_json, say
from referee.cli.remote import add_server, connected
from referee.client.organiser import Organiser
from referee.errors import UsageError
from referee.text import printable
from referee_client import ServerError


class Done(NamedTuple):
    """What an action has to say: with `--json`, and without. `hint` goes to standard error."""

    document: dict[str, Any]
    text: str
    hint: str = ""


Action = Callable[[Organiser, argparse.Namespace], Done]


def add_action(
    actions: "argparse._SubParsersAction[argparse.ArgumentParser]", name: str, summary: str, action: Action
) -> argparse.ArgumentParser:
    parser = actions.add_parser(name, help=summary, description=summary[0].upper() + summary[1:] + ".")
    add_server(parser)
    parser.add_argument(
        "--organiser-key-file", type=Path, metavar="FILE", help="holds the organiser key (or set REFEREE_ORGANISER_KEY)"
    )
    add_json(parser)
    parser.set_defaults(action=action)
    return parser


def run_action(args: argparse.Namespace) -> int:
    with connected(args, organiser_key(args.organiser_key_file)) as connection:
        try:
            done = args.action(Organiser(connection), args)
        except ServerError as error:
            if error.status != "UNAUTHENTICATED":
                raise
            cause = "this is not the" if connection.metadata else "this needs the"
            raise UsageError(f"{cause} server's organiser key: see --organiser-key-file") from None
    if args.json:
        print_json(done.document)
        return 0
    say(done.text)
    if done.hint:
        sys.stdout.flush()
        say(done.hint, sys.stderr)
    return 0


def plain(message: Message) -> dict[str, Any]:
    """As JSON, with the field names of the protos."""
    return MessageToDict(message, always_print_fields_with_no_presence=True, preserving_proto_field_name=True)


def argument(text: str) -> str:
    """An argparse type for text that goes into a request, whatever bytes the shell gave."""
    return text.encode(errors="replace").decode().strip()


def table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """It is never wrapped, so that an id can be copied."""
    laid_out = Table(*headings, box=None, pad_edge=False)
    for row in rows:
        laid_out.add_row(*(Text(printable(str(cell))) for cell in row))
    console = Console(width=10_000, color_system=None)
    with console.capture() as captured:
        console.print(laid_out)
    return "\n".join(line.rstrip() for line in captured.get().splitlines())
