"""`referee cards`: print each card's text, or import a table of cards."""

import argparse
import os
import shutil
import sys
import textwrap
import unicodedata
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path

from referee.authoring.card_list import Data, card_list, shown
from referee.authoring.importing import import_cards
from referee.authoring.saving import save
from referee.authoring.sheet import csv_table, html_sheet
from referee.authoring.wording import counted
from referee.cli.arguments import add_json, add_rules, load_game
from referee.cli.output import print_diagnostics, print_json, say
from referee.errors import UsageError
from referee.game import Game
from referee.text import printable

_WIDEST_COLUMN = 40


def configure(parser: argparse.ArgumentParser) -> None:
    add_rules(parser)
    parser.add_argument("--html", type=Path, metavar="FILE", help="write a sheet to print and cut up")
    parser.add_argument("--csv", type=Path, metavar="FILE", help="write a table to edit in a spreadsheet and import")
    parser.add_argument("--force", action="store_true", help="let --csv and --output overwrite a file")
    add_json(parser)
    group = parser.add_argument_group("importing")
    group.add_argument("--import", dest="table", type=Path, metavar="CSV", help="make a rule file from this table")
    group.add_argument("--output", "-o", type=Path, metavar="FILE", help="where to write it (default: print it)")
    group.add_argument("--whole-pool", action="store_true", help="remove the game's cards that the table does not list")
    group.add_argument("--encoding", metavar="NAME", help="the table's encoding, if not Unicode: big5, gbk, cp1252...")


def run(args: argparse.Namespace) -> int:
    if args.rules.lower().endswith((".csv", ".tsv", ".xlsx")):
        raise UsageError(f"To import a table, name its game first: referee cards GAME --import {args.rules}")
    if not args.table and (args.output or args.whole_pool or args.encoding):
        raise UsageError("--output, --whole-pool and --encoding go with --import.")
    game = load_game(args)
    _protect(args, game)
    data: Data = {}
    if args.table:
        game, data = _import(args, game)
    for path, render in ((args.html, html_sheet), (args.csv, csv_table)):
        if path:
            save(path, render(game))
            say(f"Wrote {path}: {_size(game)}.", sys.stderr)
    if args.json:
        print_json({"title": game.title, "cards": card_list(game), **data})
    elif not (args.table or args.html or args.csv):
        say("\n".join([*_table(card_list(game)), f"\n{game.title}: {_size(game)}."]))
    return 0


def _protect(args: argparse.Namespace, game: Game) -> None:
    """A table or a rule file may hold hours of typing."""
    inputs = [source.path for source in game.sources] + [args.table] * bool(args.table)
    for path in filter(None, (args.html, args.csv, args.output)):
        if path.is_file() and any(os.path.samefile(path, other) for other in inputs):
            raise UsageError(f"{path} is being read. Write to another file.")
        if path.is_file() and path is not args.html and not args.force:
            raise UsageError(f"{path} exists already. Add --force to overwrite it.")


def _import(args: argparse.Namespace, game: Game) -> tuple[Game, Data]:
    imported = import_cards(game, args.table, args.output, encoding=args.encoding, whole_pool=args.whole_pool)
    print_diagnostics(imported.warnings, sys.stderr)
    if args.output:
        save(args.output, imported.text)
        say(f"Wrote {args.output}. With it, the game has {_size(imported.game)}.", sys.stderr)
    elif not args.json:
        # A rule file is UTF-8, whatever the terminal is.
        sys.stdout.flush()
        sys.stdout.buffer.write("".join(f"{printable(line)}\n" for line in imported.text.split("\n")[:-1]).encode())
    return imported.game, {"rules": imported.text, "diagnostics": [asdict(one) for one in imported.warnings]}


def _size(game: Game) -> str:
    layout = game.engine.layout
    return f"{counted(len(layout.cards), 'card')}, {len(layout.designs):,} of them different"


def _table(cards: list[Data]) -> Iterator[str]:
    rows = [["Card", "Kind", "Copies", "Printed on it"]]
    for card in cards:
        values = (f"{name} {shown(value)}" for name, value in card["attributes"].items() if shown(value))
        rows.append([printable(card["title"]), card["kind"], str(card["copies"]), ", ".join(values)])
    widths = [min(max(map(_width, column)), _WIDEST_COLUMN) for column in zip(*rows, strict=True)]
    room = max(shutil.get_terminal_size().columns, 40) if sys.stdout.isatty() else sys.maxsize
    for row, card in zip(rows, [{"text": "", "rules": []}, *cards], strict=True):
        yield "  ".join(cell + " " * (width - _width(cell)) for cell, width in zip(row, widths, strict=True)).rstrip()
        for text in filter(None, (card["text"], *(f"[{rule['file']}] {rule['text']}" for rule in card["rules"]))):
            yield from textwrap.wrap(text, room, initial_indent="    ", subsequent_indent="    ")


def _width(text: str) -> int:
    return sum(0 if unicodedata.combining(char) else 1 + (unicodedata.east_asian_width(char) in "WF") for char in text)
