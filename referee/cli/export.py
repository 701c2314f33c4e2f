"""`referee export`: write the logs of a server's finished matches to files, or back its database up."""

import argparse
import gzip
import os
from pathlib import Path

from referee.cli.arguments import add_json
from referee.cli.output import print_json, say
from referee.cli.writing import add_force, add_output, check_outputs, write
from referee.errors import UsageError
from referee.saving import BACKUP, GZIP_LOG, LOG, Output, drafted
from referee.service.storage.export import back_up, finished_logs
from referee.text import printable
from referee.wording import counted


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
    add_output(parser, "--backup", kind=BACKUP, help="copy the whole SQLite database to FILE instead")
    add_force(parser)
    add_json(parser)


def run(args: argparse.Namespace) -> int:
    if args.matches and (args.game or args.label):
        raise UsageError("give match ids or filters, not both")
    if args.backup is not None:
        if args.matches or args.game or args.label or args.gzip:
            raise UsageError("--backup copies the whole database as it is, so it takes no match ids, filters or --gzip")
        return _back_up(args)
    logs = []
    for match, log in finished_logs(args.db, args.matches, {"game": args.game, "label": args.label}):
        args.out.mkdir(parents=True, exist_ok=True)
        path = args.out / f"{match}.jsonl{'.gz' * args.gzip}"
        output = Output(path, GZIP_LOG if args.gzip else LOG, force=args.force)
        write(output, gzip.compress(log, mtime=0) if args.gzip else log)
        logs.append({"match": match, "path": str(path)})
    args.out.mkdir(parents=True, exist_ok=True)  # Even for no logs, but not for a database that cannot be read.
    return _done(args, {"logs": logs}, f"Wrote {counted(len(logs), 'log')} to {args.out}")


def _back_up(args: argparse.Namespace) -> int:
    check_outputs(args, database=[os.path.realpath(args.db) + end for end in ("", "-wal", "-shm", "-lock")])
    path = args.backup.path
    if args.backup.is_stream:
        raise UsageError(f"{path}: a backup must go to a file")
    with drafted(path, private=True) as draft:
        back_up(args.db, draft)
    return _done(args, {"backup": str(path)}, f"Backed up to {path}. Keep a copy of the key file too.")


def _done(args: argparse.Namespace, report: object, summary: str) -> int:
    if args.json:
        print_json(report)
    else:
        say(summary)
    return 0
