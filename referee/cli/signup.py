"""`referee signup`: trade an invitation to an event for an entrant's token."""

import argparse
import sys

from referee.cli.arguments import add_json
from referee.cli.output import print_json, say
from referee.cli.remote import add_kept, add_server, command_line, connected, token_of
from referee_client import sign_up


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("invitation", metavar="INVITATION", help="what the organiser sent you")
    parser.add_argument("name", metavar="NAME", help="your name in the standings, which cannot be changed")
    add_server(parser)
    add_kept(parser)
    add_json(parser)
    parser.epilog = "The token alone goes to standard output. It is given only once, so save it."


def run(args: argparse.Namespace) -> int:
    invitation = token_of(args.invitation, "an INVITATION")
    with connected(args) as connection:
        token = sign_up(invitation, args.name.encode(errors="replace").decode(), connection, kept=args.kept)
    if args.json:
        print_json({"token": token})
    else:
        say(token)
        sys.stdout.flush()
        entering = command_line(args, "enter", "TOKEN", "--as", "BOT")
        say(f"Save this token, and keep it secret. To play:\n  {entering}", sys.stderr)
    return 0
