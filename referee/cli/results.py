"""`referee results`: an event's standings, and an entrant's own matches and logs."""

import argparse
import re
from collections.abc import Iterator
from dataclasses import asdict, fields
from functools import partial
from itertools import islice
from pathlib import Path

from referee.cli.arguments import add_json
from referee.cli.output import print_json, say
from referee.cli.remote import add_entrant, connected, entrant_token, report_document
from referee.cli.standings import print_standings
from referee.client.organiser import pages
from referee.errors import RefereeError, UsageError
from referee.ledger import Row
from referee.saving import LOG, Output
from referee.text import printable
from referee.v1 import event_pb2 as pb
from referee.wording import counted
from referee_client import Connection, Report, fetch_log, wire
from referee_client.entrant import call_event

_LATEST = 10


def configure(parser: argparse.ArgumentParser) -> None:
    add_entrant(parser)
    parser.add_argument(
        "--logs", type=Path, metavar="FOLDER", help="save each log of yours that is not there yet, as MATCH_ID.jsonl"
    )
    add_json(parser)
    parser.epilog = "The event's spectator token works too. It has no matches of its own, and --logs gives it all."


def run(args: argparse.Namespace) -> int:
    token = entrant_token(args)
    if args.logs is not None and args.logs.exists() and not args.logs.is_dir():
        raise UsageError(f"{args.logs}: --logs takes a folder, since it writes a file for each match")
    with connected(args) as connection:
        about = call_event(connection, "GetEvent", pb.GetEventRequest(token=token))
        standings = call_event(connection, "GetStandings", pb.GetStandingsRequest(token=token)).standings
        latest = list(islice(_finished(connection, token, about.name), _LATEST)) if about.name else []
        saved = [] if args.logs is None else _save_logs(connection, token, about.name, args.logs)
    event, rows = about.event, list(map(_row, standings))
    reports = [_report(pairing, about.name) for pairing in latest]
    phase = pb.EventPhase.Name(event.phase).removeprefix("EVENT_PHASE_").lower()
    if args.json:
        facts = {"event": event.id, "phase": phase, "name": about.name or None, "standings": list(map(asdict, rows))}
        print_json(facts | {"latest": list(map(report_document, reports)), "logs": list(map(str, saved))})
        return 0
    matches = f"{event.matches_finished:,} finished, {event.matches_running:,} running"
    say(printable(f"{event.terms.title or event.id} ({event.game}) is {phase}. Matches: {matches}.") + "\n")
    print_standings(rows, "rating_floor" if event.terms.form == pb.EVENT_FORM_LADDER else "points")
    if reports:
        say("\n".join(["", printable(f"The latest of {about.name}:"), *(printable(f"  {one}") for one in reports)]))
    if args.logs is not None:
        say("\n" + printable(f"Saved {counted(len(saved), 'new log')} in {args.logs}."))
    return 0


def _finished(connection: Connection, token: str, name: str) -> Iterator[pb.Pairing]:
    """Newest first. With no name, those of every entrant."""
    request = pb.ListPairingsRequest(token=token, name=name)
    for page in pages(partial(call_event, connection, "ListPairings"), request):
        yield from (pairing for pairing in page.pairings if pairing.match.HasField("result"))


def _save_logs(connection: Connection, token: str, name: str, folder: Path) -> list[Path]:
    folder.mkdir(parents=True, exist_ok=True)
    saved = []
    for pairing in _finished(connection, token, name):
        if not re.fullmatch("[0-9a-f]{24}", pairing.match.id):
            raise RefereeError(f"the server's id of a match is not 24 hexadecimal digits: {pairing.match.id[:50]!r}")
        if not (path := folder / f"{pairing.match.id}.jsonl").exists():
            Output(path, LOG).write(fetch_log(connection, pairing.spectator_token))
            saved.append(path)
    return saved


def _row(standing: pb.Standing) -> Row:
    score = (standing.wins + standing.draws / 2) / max(1, standing.played)
    return Row(score=score, **{one.name: getattr(standing, one.name) for one in fields(Row) if one.name != "score"})


def _report(pairing: pb.Pairing, name: str) -> Report:
    match, players = pairing.match, tuple(pairing.match.players)
    return Report(match.id, players.index(name), players, False, wire.result(match.result), pairing.spectator_token)
