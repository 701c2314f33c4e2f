"""`referee matches`: list and end a server's matches, and reissue a seat's token."""

import argparse

from referee.cli.arguments import whole_number
from referee.cli.organising import Done, add_action, argument, plain, run_action, table
from referee.client.organiser import Organiser
from referee.v1 import referee_pb2 as pb
from referee.v1.match_pb2 import PHASE_PLAYING, PHASE_REVEALING, PHASE_SEATING, PHASE_UNSPECIFIED, Match, Phase
from referee.v1.table_pb2 import Result

_SEAT = whole_number(0, 99)


def configure(parser: argparse.ArgumentParser) -> None:
    actions = parser.add_subparsers(title="actions", metavar="ACTION", required=True)
    listing = add_action(actions, "list", "list matches, oldest first", _list)
    listing.add_argument("--running", action="store_true", help="only those that are not over")
    listing.add_argument("--game", default="", type=argument, help="only matches of this game")
    labels = listing.add_mutually_exclusive_group()
    labels.add_argument("--label", default="", type=argument, help="only matches with this label")
    labels.add_argument("--event", type=argument, help="only the rated matches of the event with this id")
    end = add_action(actions, "end", "abort a match, or make seats forfeit it", _end)
    reissue = add_action(actions, "reissue", "revoke a seat's token, and print a new one", _reissue)
    for about_a_match in (end, reissue):
        about_a_match.add_argument("match", metavar="MATCH_ID", type=argument)
    ways = end.add_mutually_exclusive_group()
    ways.add_argument("--forfeit", type=_SEAT, action="append", metavar="SEAT", help="it loses (repeatable)")
    ways.add_argument("--note", default="", type=argument, help="why the match is aborted, for the log")
    reissue.add_argument("seat", metavar="SEAT", type=_SEAT, help="its number, from 0")


def run(args: argparse.Namespace) -> int:
    return run_action(args)


def _list(organiser: Organiser, args: argparse.Namespace) -> Done:
    label = f"event {args.event}" if args.event else args.label
    # In the order in which a match goes through them, so that none is missed.
    phases = [PHASE_SEATING, PHASE_REVEALING, PHASE_PLAYING] if args.running else [PHASE_UNSPECIFIED]
    requests = [pb.ListMatchesRequest(page_size=1000, phase=phase, game=args.game, label=label) for phase in phases]
    found = {match.id: match for request in requests for page in organiser.pages(request) for match in page.matches}
    matches = sorted(found.values(), key=lambda match: match.created_at)
    rows = [
        (one.id, one.created_at[:19], one.game, ", ".join(filter(None, one.players)), _state(one), one.label)
        for one in matches
    ]
    headings = "Match", "Made (UTC)", "Game", "Players", "State", "Label"
    return Done({"matches": [*map(plain, matches)]}, table(headings, rows) if rows else "There are no such matches.")


def _end(organiser: Organiser, args: argparse.Namespace) -> Done:
    reply = organiser.call(pb.EndMatchRequest(match_id=args.match, forfeit_seats=args.forfeit, note=args.note))
    if not reply.HasField("result"):
        return Done(plain(reply), "The rules let the other seats play on.")
    return Done(plain(reply), f"The match is over: {_in_words(reply.result)}.")


def _reissue(organiser: Organiser, args: argparse.Namespace) -> Done:
    reply = organiser.call(pb.ReissueSeatTokenRequest(match_id=args.match, seat=args.seat))
    return Done(plain(reply), reply.token)


def _state(match: Match) -> str:
    if match.HasField("result"):
        return _in_words(match.result)
    return Phase.Name(match.phase).removeprefix("PHASE_").lower()


def _in_words(result: Result) -> str:
    winners = " and ".join(f"seat {seat}" for seat in result.winners)
    return f"{result.reason}, won by {winners or 'nobody'}"
