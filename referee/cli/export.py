"""`referee export`: write a server's finished matches or an event to files, delete them, or back its database up."""

import argparse
import gzip
import os
import time
from pathlib import Path

from referee.cli.arguments import add_json, whole_number
from referee.cli.output import print_json, say
from referee.cli.server_files import add_db
from referee.cli.writing import add_force, add_output, check_outputs, write
from referee.errors import RefereeError, UsageError
from referee.ledger.folder import LOGS
from referee.replay import timestamp
from referee.saving import BACKUP, GZIP_LOG, LOG, Output, drafted, flush_to_disk
from referee.service.storage.deletion import Deletion
from referee.service.storage.export import back_up, finished_matches, log_of, opened, stored_event, write_event
from referee.service.storage.store import Store
from referee.text import printable
from referee.wording import counted


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("matches", metavar="MATCH_ID", nargs="*", help="these matches (default: all finished ones)")
    add_db(parser)
    parser.add_argument(
        "--out", metavar="FOLDER", type=Path, help="where to write (default logs, or event-ID for an event)"
    )
    parser.add_argument("--game", default="", type=printable, help="only matches of this game")
    parser.add_argument("--label", default="", type=printable, help="only matches with this label")
    parser.add_argument(
        "--older-than", type=whole_number(0, 36_500), metavar="DAYS", help="only matches that were made so long ago"
    )
    parser.add_argument("--event", type=printable, help="the event with this id instead, as a folder for referee audit")
    parser.add_argument("--delete", action="store_true", help="then delete what was exported, and free the space")
    parser.add_argument("--gzip", action="store_true", help="compress each log")
    add_output(parser, "--backup", kind=BACKUP, help="copy the whole SQLite database to FILE instead")
    add_force(parser)
    add_json(parser)


def run(args: argparse.Namespace) -> int:
    has_filters = args.game or args.label or args.older_than is not None
    if args.matches and has_filters:
        raise UsageError("give match ids or filters, not both")
    if args.backup is not None:
        if args.matches or has_filters or args.gzip:
            raise UsageError("--backup copies the whole database as it is, so it takes no match ids, filters or --gzip")
        if args.event is not None or args.delete:
            raise UsageError("--backup goes with neither --event nor --delete")
        return _back_up(args)
    if args.event is not None and (args.matches or has_filters or args.gzip):
        raise UsageError("--event writes a whole event as it is, so it takes no match ids, filters or --gzip")
    args.out = args.out or Path("logs" if args.event is None else f"event-{args.event}")
    with opened(args.db) as store:
        deletion = Deletion(store) if args.delete else None
        report, summary = (_export_logs if args.event is None else _export_event)(args, store, deletion)
        if deletion is not None:
            store.database.free_space()
    return _done(args, report, summary)


def _export_logs(args: argparse.Namespace, store: Store, deletion: Deletion | None) -> tuple[object, str]:
    made_before = None if args.older_than is None else timestamp(time.time() - args.older_than * 86_400)
    logs, keys, needed = [], [], 0
    for match in finished_matches(store, args.matches, {"game": args.game, "label": args.label}):
        if made_before is not None and match.terms.created_at > made_before:
            continue
        if deletion is not None and deletion.is_needed(match):
            if args.matches:
                raise RefereeError(f"match {match.terms.id} goes only with its event: give --event {match.terms.event}")
            needed += 1
            continue
        args.out.mkdir(parents=True, exist_ok=True)
        path, log = args.out / f"{match.terms.id}.jsonl{'.gz' * args.gzip}", log_of(store, match)
        output = Output(path, GZIP_LOG if args.gzip else LOG, force=args.force)
        write(output, gzip.compress(log, mtime=0) if args.gzip else log)
        logs.append({"match": match.terms.id, "path": str(path)})
        keys.append(match.key)
    args.out.mkdir(parents=True, exist_ok=True)  # Even for no logs, but not for a database that cannot be read.
    summary = f"Wrote {counted(len(logs), 'log')} to {args.out}"
    if deletion is None:
        return {"logs": logs}, summary
    flush_to_disk(args.out)
    deletion.delete_matches(keys)
    left = f" Matches that were left, since they go only with their --event: {needed:,}" if needed else ""
    summary += f", and deleted what was written from the database.{left}"
    return {"logs": logs, "deleted": len(keys), "left_for_events": needed}, summary


def _export_event(args: argparse.Namespace, store: Store, deletion: Deletion | None) -> tuple[object, str]:
    event = stored_event(store, args.event)
    if deletion is not None:
        deletion.check_event(event)
    ledger = write_event(store, event, args.out)
    logs = ledger.standings.matches
    report = {"event": event.id, "folder": str(args.out), "logs": logs, "complete": ledger.ended}
    summary = f"Wrote the ledger, {counted(logs, 'log')} and the standings to {args.out}"
    if deletion is None:
        return report, summary
    flush_to_disk(args.out / LOGS, (args.out / LOGS).iterdir())
    flush_to_disk(args.out)
    return report | {"deleted": deletion.delete_event(event)}, f"{summary}, and deleted the event."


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
