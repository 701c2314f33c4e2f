"""`referee site`: make a static site of a tournament or an exported event, which any web server can show."""

import argparse
from pathlib import Path

from referee.cli.arguments import add_json, whole_number
from referee.cli.output import print_json, say
from referee.cli.progress import progress
from referee.ledger.site import INDEX, Site
from referee.text import printable
from referee.wording import counted


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", metavar="FOLDER", type=Path, help="a tournament's folder, or an exported event")
    parser.add_argument("--out", metavar="FOLDER", type=Path, help="where to write (default FOLDER-site)")
    parser.add_argument(
        "--replays",
        type=whole_number(0, 10**9),
        default=1_000,
        metavar="N",
        help="make a replay page for so many of the last matches (default 1000)",
    )
    add_json(parser)


def run(args: argparse.Namespace) -> int:
    out = args.out or Path(f"{args.folder.resolve() if args.folder.name in ('', '..') else args.folder}-site")
    site = Site(args.folder, out)
    numbers = site.lacking_replays(args.replays)
    with progress("Making replays", len(numbers)) as advance:
        for number in numbers:
            site.add_replay(number)
            advance(1)
    site.write_pages()
    if args.json:
        print_json({"index": str(out / INDEX), "replays": len(numbers)})
    else:
        say(printable(f"Wrote {out / INDEX}, the entrants' pages and {counted(len(numbers), 'new replay')}."))
    return 0
