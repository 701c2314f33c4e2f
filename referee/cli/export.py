"""`referee export`: write the logs of a server's finished matches to files, or back its database up."""

import argparse
import os
from pathlib import Path

from referee.cli.arguments import add_json
from referee.cli.output import print_json, say
from referee.errors import UsageError
from referee.service.archive import back_up, export_logs
from referee.text import printable


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("matches", metavar="MATCH_ID", nargs="*", help="these matches (default: all finished ones)")
    parser.add_argument(
        "--db",
        metavar="PATH_OR_URL",
        default=os.environ.get("REFEREE_DB") or "referee.db",
        help="the server's database, which may be in use (default $REFEREE_DB, or referee.db)",
    )
    parser.add_argument(
        "--out", metavar="FOLDER", type=Path, default=Path("logs"), help="where to write (default logs)"
    )
    parser.add_argument("--game", default="", type=printable, help="only matches of this game")
    parser.add_argument("--label", default="", type=printable, help="only matches with this label")
    parser.add_argument("--gzip", action="store_true", help="compress each log")
    parser.add_argument("--backup", metavar="FILE", type=Path, help="copy the whole SQLite database to FILE instead")
    add_json(parser)


def run(args: argparse.Namespace) -> int:
    if args.matches and (args.game or args.label):
        raise UsageError("give match ids or filters, not both")
    if args.backup is not None:
        if args.matches or args.game or args.label or args.gzip:
            raise UsageError("--backup copies the whole database as it is, so it takes no match ids, filters or --gzip")
        back_up(args.db, args.backup)
        report, summary = {"backup": str(args.backup)}, f"Backed up to {args.backup}. Keep a copy of the key file too."
        return _done(args, report, summary)
    written = export_logs(args.db, args.out, args.matches, {"game": args.game, "label": args.label}, compress=args.gzip)
    logs = [{"match": match_id, "path": str(file)} for match_id, file in written]
    return _done(args, {"logs": logs}, f"Wrote {len(logs):,} log{'' if len(logs) == 1 else 's'} to {args.out}")


def _done(args: argparse.Namespace, report: object, summary: str) -> int:
    if args.json:
        print_json(report)
    else:
        say(summary)
    return 0
