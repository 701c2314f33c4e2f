"""The flags of the commands that work on a server's own files."""

import argparse
import os
from pathlib import Path


def add_db(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--db",
        metavar="PATH_OR_URL",
        default=os.environ.get("REFEREE_DB") or "referee.db",
        help="the server's database, which may be in use (default $REFEREE_DB, or referee.db)",
    )


def key_file_of(args: argparse.Namespace) -> Path:
    """By default it lies beside the database."""
    beside = Path("referee.key") if "://" in args.db else Path(f"{args.db.removesuffix('.db')}.key")
    return args.key_file or beside
