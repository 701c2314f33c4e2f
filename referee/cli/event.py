"""`referee event`: open, run and export a competition on a server."""

import argparse
import time
import uuid
from pathlib import Path

from referee.cli.arguments import add_rules, load_game, options_of, whole_number
from referee.cli.organising import Action, Done, add_action, argument, plain, run_action, table
from referee.cli.seating import add_clocks, clocks_of
from referee.client.hosting import ClockSettings, upload
from referee.client.organiser import Organiser
from referee.errors import UsageError
from referee.ledger.terms import MOST_ENTRANTS, MOST_ROUNDS
from referee.text import printable
from referee.v1 import event_pb2 as pb
from referee.v1.game_pb2 import Rules
from referee.v1.match_pb2 import ON_TIMEOUT_DEFAULT_MOVE
from referee.wording import counted

_FORMS = {"round-robin": pb.EVENT_FORM_ROUND_ROBIN, "swiss": pb.EVENT_FORM_SWISS, "ladder": pb.EVENT_FORM_LADDER}
_POLL_SECONDS = 0.5
_LARGEST = 2**32 - 1


def configure(parser: argparse.ArgumentParser) -> None:
    actions = parser.add_subparsers(title="actions", metavar="ACTION", required=True)

    def add(name: str, summary: str, action: Action) -> argparse.ArgumentParser:
        added = add_action(actions, name, summary, action)
        added.add_argument("event", metavar="EVENT", type=argument, help="the event's id")
        return added

    _add_terms(add_action(actions, "open", "open an event for sign-ups and practice, and print its id", _open))
    invite = add("invite", "print invitations, one a line", _invite)
    invite.add_argument("--count", type=whole_number(1, 1000), default=1, metavar="N", help="how many (default 1)")
    invite.add_argument(
        "--uses", type=whole_number(1, MOST_ENTRANTS), default=1, metavar="N", help="entrants for each (default 1)"
    )
    invite.add_argument("--revoke-earlier", action="store_true", help="make all earlier invitations worthless")
    add("start", "begin the pairing", _start)
    add("show", "tell how far an event has come, who is present, and the spectator token", _show)
    add("close", "stop the pairing for good; the running matches are played out", _close)
    export = add("export", "write the ledger, the logs and the standings to a folder, for referee audit", _export)
    export.add_argument("folder", metavar="FOLDER", type=Path, help="new, empty, or with an earlier export")
    export.add_argument("--wait", action="store_true", help="wait until the event has finished")
    remove = add("remove", "take an entrant out of the pairing", _remove)
    reissue = add("reissue", "revoke an entrant's token, and print a new one", _reissue)
    for about_an_entrant in (remove, reissue):
        about_an_entrant.add_argument("name", metavar="NAME", type=argument, help="the entrant's name")
    remove.add_argument("--undo", action="store_true", help="bring it back")
    add_action(actions, "list", "list the server's events", _list)


def run(args: argparse.Namespace) -> int:
    return run_action(args)


def _add_terms(parser: argparse.ArgumentParser) -> None:
    add_rules(parser)
    parser.add_argument("--form", choices=_FORMS, required=True, help="how entrants are paired")
    parser.add_argument("--title", default="", type=argument, help="what people call the event")
    for flag, most, summary in (
        ("--rounds", MOST_ROUNDS, "of a round robin (default 1) or a Swiss (default 5)"),
        ("--matches-at-once", 100, "the most that one entrant plays at once (default 4)"),
        ("--wait-seconds", _LARGEST, "how long a round robin or a Swiss stands still for the absent (default 300)"),
        ("--no-show-limit", _LARGEST, "missed matches in a row that take an entrant out of the pairing (default 3)"),
    ):
        parser.add_argument(flag, type=whole_number(1, most), metavar="N", help=summary)
    parser.add_argument("--forbid-search", action="store_true", help="keep bots from searching on the server")
    add_clocks(parser, ClockSettings(move=10, start=30, illegal_moves=20))
    parser.add_argument("--default-move", action="store_true", help="a late seat gets the default move, and plays on")


def _open(organiser: Organiser, args: argparse.Namespace) -> Done:
    clocks = clocks_of(args)
    if not clocks.start or not (clocks.move or clocks.bank):
        raise UsageError("an event must not wait for ever: it needs --start-seconds, and --move- or --bank-seconds")
    terms = pb.EventTerms(
        rules=Rules(hash=upload(organiser.connection, load_game(args)), options=options_of(args)),
        form=_FORMS[args.form],
        time_control=clocks.control,
        max_illegal_moves=clocks.illegal_moves,
        **{
            name: getattr(args, name)
            for name in ("title", "rounds", "matches_at_once", "wait_seconds", "no_show_limit", "forbid_search")
        },
    )
    if args.default_move:
        terms.time_control.on_timeout = ON_TIMEOUT_DEFAULT_MOVE
    opened = organiser.call(pb.OpenEventRequest(request_id=str(uuid.uuid4()), terms=terms))
    return Done(plain(opened), opened.event.id, f"To invite entrants: referee event invite {opened.event.id} --count N")


def _invite(organiser: Organiser, args: argparse.Namespace) -> Done:
    request = pb.InviteRequest(
        event_id=args.event, count=args.count, uses=args.uses, revoke_earlier=args.revoke_earlier
    )
    reply = organiser.call(request)
    return Done(plain(reply), "\n".join(reply.invitations))


def _start(organiser: Organiser, args: argparse.Namespace) -> Done:
    reply = organiser.call(pb.StartEventRequest(event_id=args.event))
    return Done(plain(reply), _in_words(reply.event))


def _close(organiser: Organiser, args: argparse.Namespace) -> Done:
    reply = organiser.call(pb.CloseEventRequest(event_id=args.event))
    return Done(plain(reply), _in_words(reply.event))


def _show(organiser: Organiser, args: argparse.Namespace) -> Done:
    reply = organiser.call(pb.GetEventRequest(event_id=args.event))
    standings = organiser.call(pb.GetStandingsRequest(event_id=args.event)).standings
    is_ladder = reply.event.terms.form == pb.EVENT_FORM_LADDER
    rows = [
        (
            row.rank,
            row.name,
            (row.rating_floor if is_ladder else f"{row.points:,.2f}") if row.played or row.byes else "-",
            f"{row.rating} ± {row.uncertainty}" if row.played else "-",
            row.played,
            row.no_shows,
            ("present" if row.present else "away") if row.active else "out",
        )
        for row in standings
    ]
    headings = "#", "Bot", "Floor" if is_ladder else "Points", "Rating", "Played", "Missed", "Now"
    lines = [
        _in_words(reply.event),
        f"Public key: {reply.event.public_key}",
        f"Spectator token: {reply.spectator_token}",
        *(["", table(headings, rows)] if rows else []),
    ]
    return Done(plain(reply) | {"standings": [*map(plain, standings)]}, "\n".join(lines))


def _export(organiser: Organiser, args: argparse.Namespace) -> Done:
    asking = pb.GetEventRequest(event_id=args.event)
    while args.wait and organiser.call(asking).event.phase != pb.EVENT_PHASE_FINISHED:
        time.sleep(_POLL_SECONDS)
    ledger = organiser.export(args.event, args.folder)
    logs, so_far = ledger.standings.matches, "" if ledger.ended else " so far"
    return Done(
        {"event": ledger.event, "folder": str(args.folder), "logs": logs, "complete": ledger.ended},
        f"Wrote the ledger, {counted(logs, 'log')} and the standings{so_far} to {args.folder}",
        f"To check it all: referee audit {args.folder} --key {ledger.key}",
    )


def _remove(organiser: Organiser, args: argparse.Namespace) -> Done:
    reply = organiser.call(pb.WithdrawRequest(event_id=args.event, name=args.name, undo=args.undo))
    now = "is in the pairing" if args.undo else "is out of the pairing. Its running matches go on"
    return Done(plain(reply), f"{printable(args.name)} {now}.")


def _reissue(organiser: Organiser, args: argparse.Namespace) -> Done:
    reply = organiser.call(pb.ReissueEntrantTokenRequest(event_id=args.event, name=args.name))
    return Done(plain(reply), reply.token)


def _list(organiser: Organiser, _: argparse.Namespace) -> Done:
    events = [event for page in organiser.pages(pb.ListEventsRequest()) for event in page.events]
    rows = [
        (one.id, _phase(one), _form(one), one.game, one.entrants, one.matches_finished, one.terms.title)
        for one in events
    ]
    headings = "Event", "Phase", "Form", "Game", "Entrants", "Played", "Title"
    return Done({"events": [*map(plain, events)]}, table(headings, rows) if rows else "There are no events.")


def _in_words(event: pb.EventInfo) -> str:
    title, is_on = event.terms.title or event.id, event.phase != pb.EVENT_PHASE_FINISHED
    stage = f", in round {event.round} of {event.terms.rounds}" if event.round and is_on else ""
    matches = f"{event.matches_finished:,} finished, {event.matches_running:,} running"
    about = f"{title} ({event.game}, {_form(event)}): {_phase(event)}{stage}."
    return printable(f"{about} Entrants: {event.entrants:,}. Matches: {matches}.")


def _phase(event: pb.EventInfo) -> str:
    return pb.EventPhase.Name(event.phase).removeprefix("EVENT_PHASE_").lower()


def _form(event: pb.EventInfo) -> str:
    return next(name for name, form in _FORMS.items() if form == event.terms.form)
