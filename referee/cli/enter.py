"""`referee enter`: play every match of an event with a built-in bot or a bot command."""

import argparse
import logging
import signal
import sys
from collections.abc import Callable
from typing import Any

from referee.cli.arguments import add_json, whole_number
from referee.cli.output import print_json, say
from referee.cli.remote import add_entrant, add_kept, bot_settings, connected, entrant_token, report_document
from referee.client.entering import BuiltInEntrant, CommandEntrant
from referee.client.players import Player, parse_player
from referee.errors import UsageError
from referee.replay.signing import public_key_from
from referee.text import printable
from referee.v1.event_pb2 import EventInfo, GetEventRequest
from referee.v1.referee_pb2 import GetServerRequest
from referee_client import Connection, Report, Result
from referee_client.attendance import Attendance, Sitting
from referee_client.entrant import MOST_AT_ONCE, at_once_setting, call_event, kept_folder, key_setting

# Long enough for a server that is being started again.
_FIRST_PATIENCE = 30


def configure(parser: argparse.ArgumentParser) -> None:
    add_entrant(parser)
    parser.add_argument(
        "--as",
        dest="player",
        required=True,
        metavar="PLAYER",
        help="a built-in bot, or a command for each match",
    )
    add_kept(parser)
    parser.add_argument(
        "--matches-at-once",
        type=whole_number(1, MOST_AT_ONCE),
        metavar="N",
        help="as far as the event allows (default REFEREE_MATCHES_AT_ONCE, or 4)",
    )
    parser.add_argument("--accept-practice", action="store_true", help="let other entrants practise against this bot")
    parser.add_argument(
        "--key",
        dest="keys",
        action="append",
        default=[],
        metavar="KEY",
        help="a public key that may sign, in hexadecimal or a file (repeatable; default REFEREE_SERVER_KEY, or any)",
    )
    add_json(parser)


def run(args: argparse.Namespace) -> int:
    token = entrant_token(args)
    player = parse_player(args.player)
    if player.is_human:
        raise UsageError("--as takes a built-in bot or a bot command, not `human`")
    out, reports = sys.stderr if args.json else sys.stdout, list[dict[str, Any]]()

    def tell(report: Report) -> None:
        say(printable(str(report)), out)
        out.flush()
        if args.json:
            reports.append(report_document(report))

    logging.basicConfig(format="referee: %(message)s")
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    folder = kept_folder(args.kept)
    with connected(args, first_patience=_FIRST_PATIENCE) as connection:
        key = ",".join(map(public_key_from, args.keys)) or key_setting()
        about = call_event(connection, "GetEvent", GetEventRequest(token=token))
        if not about.name:
            raise UsageError("this is not an entrant's token. `referee signup` trades an invitation for one.")
        event = about.event
        play, at_once = _player(args, player, event, connection, key), args.matches_at_once or at_once_setting()
        say(
            printable(f"Entering {event.terms.title or event.id} as {about.name}. Heads and receipts go to {folder}."),
            out,
        )
        out.flush()
        Attendance(token, connection, play, folder, at_once, args.accept_practice, key, tell, persistent=True).run()
    if args.json:
        print_json({"event": event.id, "kept": str(folder), "matches": reports})
    else:
        say(printable(f"The event has finished. To check its export: referee audit FOLDER --kept {folder}"))
    return 0


def _player(
    args: argparse.Namespace, player: Player, event: EventInfo, connection: Connection, key: str | None
) -> Callable[[Sitting], Result]:
    if player.command:
        return CommandEntrant(player.command, connection, bot_settings(args))
    offered = connection.call(lambda stub: stub.GetServer, GetServerRequest()).search
    if player.spec.partition(":")[0] != "random" and (event.terms.forbid_search or not offered):
        raise UsageError(f"{player.spec} looks ahead, which this event does not allow")
    return BuiltInEntrant(player.spec, connection, key)
