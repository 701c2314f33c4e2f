"""`referee withdraw`: take an entrant out of an event's pairing, or put it back."""

import argparse

from referee.cli.arguments import add_json
from referee.cli.output import print_json, say
from referee.cli.remote import add_entrant, add_kept, connected, entrant_token
from referee.v1.event_pb2 import GetEventRequest, WithdrawRequest
from referee_client.entrant import call_event, kept_folder, key_setting
from referee_client.kept import Kept


def configure(parser: argparse.ArgumentParser) -> None:
    add_entrant(parser)
    parser.add_argument("--undo", action="store_true", help="come back")
    add_kept(parser)
    add_json(parser)


def run(args: argparse.Namespace) -> int:
    token = entrant_token(args)
    with connected(args) as connection:
        event = call_event(connection, "GetEvent", GetEventRequest(token=token)).event
        kept = Kept(kept_folder(args.kept), event.id, key_setting())
        kept.add_head(call_event(connection, "Withdraw", WithdrawRequest(token=token, undo=args.undo)).head.json)
    if args.json:
        print_json({"event": event.id, "active": args.undo})
    else:
        say("You will be paired again." if args.undo else "You will not be paired again. Running matches go on.")
    return 0
