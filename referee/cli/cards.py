"""`referee cards`: print each card's text, or import a table of cards."""

import argparse
import shutil
import sys
import textwrap
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path

from referee.authoring.card_list import card_list, numbers, remarks
from referee.authoring.importing import CREATED, import_cards
from referee.authoring.sheet import csv_table, html_sheet, xlsx_table
from referee.cli.arguments import add_json, add_rules, load_game
from referee.cli.output import print_diagnostics, print_json, say
from referee.cli.writing import add_force, add_output, check_outputs, rule_files, write
from referee.data import Data
from referee.errors import UsageError
from referee.game import Game
from referee.saving import CARD_TABLE, PAGE, RULES
from referee.text import display_width, printable
from referee.wording import counted

_WIDEST_COLUMN = 40


def configure(parser: argparse.ArgumentParser) -> None:
    add_rules(parser)
    add_output(parser, "--html", kind=PAGE, help="write a sheet to print and cut up")
    add_output(parser, "--csv", kind=CARD_TABLE, help="write a table to edit in a spreadsheet and import")
    add_output(parser, "--xlsx", kind=CARD_TABLE, help="write that table as an Excel workbook")
    add_force(parser)
    add_json(parser)
    group = parser.add_argument_group("importing")
    group.add_argument(
        "--import", dest="table", type=Path, metavar="TABLE", help="make a rule file from an .xlsx, .ods or .csv file"
    )
    add_output(group, "--output", "-o", kind=RULES, help="where to write it (default: print it)")
    group.add_argument("--whole-pool", action="store_true", help="remove the game's cards that the table does not list")
    group.add_argument("--sheet", metavar="NAME", help="import only this sheet of a workbook")
    group.add_argument("--encoding", metavar="NAME", help="a CSV file's encoding, if not Unicode: big5, gbk, cp1252...")


def run(args: argparse.Namespace) -> int:
    if args.rules.lower().endswith((".csv", ".tsv", ".xlsx", ".xls", ".ods")):
        raise UsageError(f"To import a table, name its game first: referee cards GAME --import {args.rules}")
    if not args.table and (args.output or args.whole_pool or args.sheet or args.encoding):
        raise UsageError("--output, --whole-pool, --sheet and --encoding go with --import.")
    game = load_game(args)
    check_outputs(args, rules=rule_files(game), table=[args.table] if args.table else [])
    data: Data = {}
    if args.table:
        game, data = _import(args, game)
    for output, render in ((args.html, html_sheet), (args.csv, csv_table), (args.xlsx, xlsx_table)):
        if output:
            write(output, render(game))
            say(f"Wrote {output.path}: {_size(game)}.", sys.stderr)
    if args.json:
        print_json({"title": game.title, "cards": card_list(game), **data})
    elif not (args.table or args.html or args.csv or args.xlsx):
        say("\n".join([*_table(card_list(game)), f"\n{game.title}: {_size(game)}."]))
    return 0


def _import(args: argparse.Namespace, game: Game) -> tuple[Game, Data]:
    path = args.output and args.output.path
    imported = import_cards(
        game, args.table, path, encoding=args.encoding, whole_pool=args.whole_pool, sheet=args.sheet
    )
    print_diagnostics(imported.warnings, sys.stderr)
    if args.output:
        write(args.output, imported.text.encode())
        say(f"Wrote {path}. With it, the game has {_size(imported.game)}.", sys.stderr)
    elif not args.json:
        # A rule file is UTF-8, whatever the terminal is.
        sys.stdout.flush()
        sys.stdout.buffer.write("".join(f"{printable(line)}\n" for line in imported.text.split("\n")[:-1]).encode())
    return imported.game, {"rules": imported.text, "diagnostics": [asdict(one) for one in imported.warnings]}


def _size(game: Game) -> str:
    layout = game.engine.layout
    copies = [design.copies for design in layout.designs]
    created = f", and {copies.count(0):,} that can only be created" if 0 in copies else ""
    return f"{counted(sum(copies), 'card')}, {len(copies) - copies.count(0):,} of them different{created}"


def _table(cards: list[Data]) -> Iterator[str]:
    rows = [["Card", "Kind", "Copies", "Printed on it"]]
    for card in cards:
        values = (f"{name} {value}" for name, value in numbers(card).items())
        rows.append([printable(card["title"]), card["kind"], str(card["copies"] or CREATED), ", ".join(values)])
    widths = [min(max(map(display_width, column)), _WIDEST_COLUMN) for column in zip(*rows, strict=True)]
    room = max(shutil.get_terminal_size().columns, 40) if sys.stdout.isatty() else sys.maxsize
    told = ([*remarks(card), *(f"[{rule['file']}] {rule['text']}" for rule in card["rules"])] for card in cards)
    for row, texts in zip(rows, [[], *told], strict=True):
        yield "  ".join(
            cell + " " * (width - display_width(cell)) for cell, width in zip(row, widths, strict=True)
        ).rstrip()
        for text in texts:
            yield from textwrap.wrap(text, room, initial_indent="    ", subsequent_indent="    ")
