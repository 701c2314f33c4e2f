"""`referee rotate`: give a server a new signing key, or retire its old ones."""

import argparse
import os
from pathlib import Path

from referee.cli.arguments import add_json
from referee.cli.output import print_json, say
from referee.cli.server_files import add_db, key_file_of
from referee.service.rotation import retire_keys, rotate_key
from referee.wording import counted


def configure(parser: argparse.ArgumentParser) -> None:
    add_db(parser)
    parser.add_argument(
        "--key-file",
        type=Path,
        metavar="FILE",
        default=os.environ.get("REFEREE_KEY_FILE") or None,
        help="the server's key file (default $REFEREE_KEY_FILE, or beside the database)",
    )
    parser.add_argument(
        "--retire", action="store_true", help="make no new key, but erase the old ones, which revokes their tokens"
    )
    add_json(parser)


def run(args: argparse.Namespace) -> int:
    file = key_file_of(args)
    key, older = (retire_keys if args.retire else rotate_key)(args.db, file)
    if args.json:
        print_json({"public_key": key, "retired" if args.retire else "replaced": older})
    elif args.retire:
        say(f"Erased {counted(len(older), 'old key')} from {file}. Restart every server with this file.")
    else:
        say(f"The new public key is {key}\nRestart every server with {file}, and back that file up again.")
    return 0
