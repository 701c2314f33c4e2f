"""`referee cards`: print each card's text, or import a table of cards."""

import argparse
import shutil
import sys
import textwrap
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path

from referee.authoring.card_list import card_list, file_titles, numbers, remarks
from referee.authoring.importing import import_cards
from referee.authoring.sheet import csv_table, html_sheet, xlsx_table
from referee.authoring.vocabulary import CREATED
from referee.cli.arguments import add_json, add_rules, load_game
from referee.cli.language import add_language, folders_of, translation_for
from referee.cli.output import print_diagnostics, print_json, say
from referee.cli.writing import add_force, add_output, check_outputs, rule_files, write
from referee.data import Data
from referee.errors import UsageError
from referee.game import Game
from referee.saving import CARD_TABLE, PAGE, RULES
from referee.text import display_width, printable
from referee.translation import UNTRANSLATED, Translation
from referee.translation.catalogues import Catalogues

_WIDEST_COLUMN = 40


def configure(parser: argparse.ArgumentParser) -> None:
    add_rules(parser)
    add_output(parser, "--html", kind=PAGE, help="write a sheet to print and cut up")
    add_output(parser, "--csv", kind=CARD_TABLE, help="write a table to edit in a spreadsheet and import")
    add_output(parser, "--xlsx", kind=CARD_TABLE, help="write that table as an Excel workbook")
    add_force(parser)
    add_language(parser)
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
    tr = translation_for(args, game)
    data: Data = {}
    if args.table:
        game, data = _import(args, game, tr)
        tr = tr.knowing(game.describe())
    # A program may read a table, so the system's language does not change it.
    asked = tr if args.lang else UNTRANSLATED
    outputs = (args.html, html_sheet, tr), (args.csv, csv_table, asked), (args.xlsx, xlsx_table, asked)
    for output, render, language in outputs:
        if output:
            write(output, render(game, language))
            say(tr("Wrote {path}: {cards}.", path=output.path, cards=_size(game, tr)), sys.stderr)
    title = tr.name("file", game.title, game.title)
    if args.json:
        print_json({"title": title, "cards": card_list(game, tr), **data})
    elif not (args.table or args.html or args.csv or args.xlsx):
        say("\n".join([*_table(game, tr), "", tr("{game}: {cards}.", game=title, cards=_size(game, tr))]))
    return 0


def _import(args: argparse.Namespace, game: Game, tr: Translation) -> tuple[Game, Data]:
    path = args.output and args.output.path
    catalogues = Catalogues(folders_of(game))
    names = [file["name"] for file in game.describe()["files"]]
    every = [catalogues.translation([tag], names) or UNTRANSLATED for tag in catalogues.languages(names)]
    imported = import_cards(
        game, args.table, path, encoding=args.encoding, whole_pool=args.whole_pool, sheet=args.sheet, translations=every
    )
    print_diagnostics(imported.warnings, sys.stderr)
    if args.output:
        write(args.output, imported.text.encode())
        say(tr("Wrote {path}. With it, the game has {cards}.", path=path, cards=_size(imported.game, tr)), sys.stderr)
    elif not args.json:
        # A rule file is UTF-8, whatever the terminal is.
        sys.stdout.flush()
        sys.stdout.buffer.write("".join(f"{printable(line)}\n" for line in imported.text.split("\n")[:-1]).encode())
    return imported.game, {"rules": imported.text, "diagnostics": [asdict(one) for one in imported.warnings]}


def _size(game: Game, tr: Translation) -> str:
    copies = [design.copies for design in game.engine.layout.designs]
    total, created = sum(copies), copies.count(0)
    cards = tr("1 card") if total == 1 else tr("{number} cards", number=f"{total:,}")
    size = tr("{cards}, {number} of them different", cards=cards, number=f"{len(copies) - created:,}")
    return tr("{cards}, and {number} that can only be created", cards=size, number=f"{created:,}") if created else size


def _table(game: Game, tr: Translation) -> Iterator[str]:
    cards, files = card_list(game, tr), file_titles(game, tr)
    rows = [[tr("Card"), tr("Kind"), tr("Copies"), tr("Printed on it")]]
    for card in cards:
        values = tr.clauses(f"{name} {value}" for name, value in numbers(card, tr).items())
        cells = card["title"], tr.name("kind", card["kind"], card["kind"]), card["copies"] or tr.name("column", CREATED)
        rows.append([printable(str(cell)) for cell in (*cells, values)])
    widths = [min(max(map(display_width, column)), _WIDEST_COLUMN) for column in zip(*rows, strict=True)]
    room = max(shutil.get_terminal_size().columns, 40) if sys.stdout.isatty() else sys.maxsize
    told = ([*remarks(card, tr), *(f"[{files[one['file']]}] {one['text']}" for one in card["rules"])] for card in cards)
    for row, texts in zip(rows, [[], *told], strict=True):
        yield "  ".join(
            cell + " " * (width - display_width(cell)) for cell, width in zip(row, widths, strict=True)
        ).rstrip()
        for text in texts:
            yield from textwrap.wrap(text, room, initial_indent="    ", subsequent_indent="    ")
