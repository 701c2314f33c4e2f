"""Cards in workbooks. LibreOffice saved `printing` in three formats, and msoffcrypto-tool locked `password.xlsx`."""

import re
import zipfile
from pathlib import Path

import openpyxl
import pytest

from referee import load
from referee.authoring.workbook import WORKBOOK_BYTES, WORKBOOK_XML_BYTES, read_sheets
from referee.errors import UsageError
from tests.authoring.commands import referee  # noqa: F401

# ruff: noqa: F811

SAMPLES = Path(__file__).parents[1] / "samples/cards"
HEADER = ["name", "kind", "value"]


def workbook(*rows, **cells):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    for place, value in cells.items():
        book.active[place] = value
    book.save("cards.xlsx")
    return Path("cards.xlsx")


def rewritten(path, part, change):
    """A copy of a workbook, with one of its parts changed or added."""
    copy = Path(f"copy{path.suffix}")
    with zipfile.ZipFile(path) as old, zipfile.ZipFile(copy, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as new:
        parts = {name: old.read(name) for name in old.namelist()}
        for name, data in (parts | {part: change(parts.get(part, b""))}).items():
            new.writestr(name, data)
    return copy


def sheets(path):
    return read_sheets(path, path.read_bytes())


@pytest.mark.parametrize("name", ["printing.xlsx", "printing.ods"])
def test_sheets_titles_merged_cells_and_formulas_read_as_they_look(referee, name):
    ran = referee("cards", "kn_beta46", "--import", SAMPLES / name, "--whole-pool", "--json")
    knight = {"rank": "E", "series": "knight", "power": 3}
    assert [(card["title"], card["kind"], card["copies"], card["attributes"]) for card in ran.json["cards"]] == [
        ("竹中", "Character", 2, knight | {"hp": 5}),
        ("Page", "Character", 3, knight | {"hp": 4}),
        ("Long Bow", "Equipment", 1, {"value": 2}),
        ("Pebble", "Moon", 1, {}),
    ]
    assert [card["text"] for card in ran.json["cards"][2:]] == ["Two lines", "50%"]
    assert re.search(r"(?s)\[Read me\].* has no header.*\[Mistakes\].* is hidden.*\[Character\]:4:7.*`Added`", ran.err)


@pytest.mark.parametrize("name", ["printing.xlsx", "printing.ods"])
def test_a_date_a_failed_formula_and_a_sideways_merge_are_no_values(referee, name):
    ran = referee("cards", "kn_beta46", "--import", SAMPLES / name, "--sheet", "mistakes")
    assert (ran.status, ran.out) == (1, "")
    assert re.search(r"(?s)\[Mistakes\]:2:3: .*made a date.*:3:3: .*gives #DIV/0!.*:4:4: .*is merged", ran.err)


def test_a_formula_that_was_never_worked_out_is_not_taken_as_blank(referee):
    table = workbook(["name", "power"], ["Squire", "=1+2"])
    assert ":2:2: error: This formula has no value yet" in referee("cards", "kn_beta46", "--import", table).err


@pytest.mark.slow
def test_a_card_on_two_sheets_is_refused_until_one_is_chosen(referee):
    book = openpyxl.load_workbook(workbook(HEADER, ["Fan", "Equipment", 1]))
    book.copy_worksheet(book.active)["C2"] = 2
    book.save("cards.xlsx")
    command = "cards", "kn_beta46", "--import", "cards.xlsx"
    assert "also on line 2 of the sheet `Sheet`. To import only one, add --sheet" in referee(*command).err
    assert "Equipment x1, value 2" in referee(*command, "--sheet", "Sheet Copy").out
    assert "Its sheets are: Sheet, Sheet Copy." in referee(*command, "--sheet", "new").err


def test_a_file_that_cannot_be_read_says_why(referee):
    manifest = "META-INF/manifest.xml"
    causes = {
        SAMPLES / "printing.xls": "old format",
        SAMPLES / "password.xlsx": "has a password",
        rewritten(SAMPLES / "printing.ods", manifest, lambda _: b"<manifest:encryption-data/>"): "has a password",
        rewritten(SAMPLES / "printing.xlsx", "xl/worksheets/sheet2.xml", lambda xml: xml[:2000]): "cannot be read",
    }
    for path, cause in causes.items():
        with pytest.raises(UsageError, match=cause):
            sheets(path)


@pytest.mark.slow
def test_a_cell_in_the_far_corner_is_one_cell(referee):
    (sheet,) = sheets(workbook(["a"], XFD200000="b"))
    assert sheet.rows == {1: {1: "a"}, 200_000: {16_384: "b"}}


@pytest.mark.slow
def test_what_a_small_workbook_unpacks_to_is_limited(referee):
    xlsx, ods, strings = SAMPLES / "printing.xlsx", SAMPLES / "printing.ods", "xl/sharedStrings.xml"
    repeated = b'<table:table-row table:number-rows-repeated="900000000" '
    for path, part, change, unit in [
        (xlsx, strings, lambda xml: xml + b" " * WORKBOOK_XML_BYTES, "bytes when unpacked, without"),
        (xlsx, "xl/media/a.png", lambda _: bytes(WORKBOOK_BYTES), r"bytes when unpacked\."),
        (xlsx, strings, lambda xml: xml.replace(b">Name<", b">%s<" % (b"a" * 4_000_000)), "characters"),
        (xlsx, "xl/worksheets/sheet2.xml", lambda xml: xml.replace(b"C6:C7", b"C6:XFD1048576"), "cells"),
        (ods, "content.xml", lambda xml: xml.replace(b"<table:table-row ", repeated, 1), "cells"),
    ]:
        with pytest.raises(UsageError, match=f"more than [0-9,]+ {unit}"):
            sheets(rewritten(path, part, change))
    assert len(sheets(rewritten(xlsx, "xl/media/a.png", lambda _: bytes(2 * WORKBOOK_XML_BYTES)))) == 4


@pytest.mark.slow_except("hearts")
@pytest.mark.parametrize("game", ["hearts", "skirmish", "house/tokens"])
def test_exported_cards_come_back_unchanged(referee, game):
    referee("cards", game, "--xlsx", "out.xlsx")
    ran = referee("cards", game, "--import", "out.xlsx", "--whole-pool", "-o", "again.rules")
    assert ran.status == 0, ran.err
    assert load("again.rules").describe()["cards"] == load(game).describe()["cards"]


ODD = """seats 1
zone deck: shuffled
start in deck
rule main: nothing
kind Card:
    has note: Text = "usual", tags: [Text] = ["x"], size: Int? = 3
card a "A": Card x1, text "Its own text"
card b " B  b ": Card x1, note ""
card c "C": Card x1, tags ["one, two", "three"]
card d "C": Card x1, size none, tags []
"""


def test_values_that_a_cell_cannot_tell_apart_come_back_unchanged(referee):
    Path("odd.rules").write_text(ODD)
    referee("cards", "odd.rules", "--xlsx", "out.xlsx")
    assert referee("cards", "odd.rules", "--import", "out.xlsx", "-o", "again.rules").status == 0
    assert load("again.rules").describe()["cards"] == load("odd.rules").describe()["cards"]


def test_exported_text_stays_text(referee):
    titles = ["=1+1", "'=2", "+3", "007", "1-2", "#REF!", "TRUE"]
    cards = "".join(f'card c{at} "{title}": Card x1, note "{title}"\n' for at, title in enumerate(titles))
    base = "seats 1\nzone deck: shuffled\nstart in deck\nrule main: nothing\nkind Card:\n    has note: Text\n"
    Path("mine.rules").write_text(base + cards)
    referee("cards", "mine.rules", "--xlsx", "out.xlsx")
    column = openpyxl.load_workbook("out.xlsx").active["B"][1:]
    assert [(cell.value, cell.data_type) for cell in column] == [(title, "s") for title in titles]
    referee("cards", "mine.rules", "--import", "out.xlsx", "-o", "again.rules")
    assert load("again.rules").describe()["cards"] == load("mine.rules").describe()["cards"]


@pytest.mark.slow
def test_numbers_that_would_be_lost_are_an_error_that_names_their_column(referee):
    def run(*more):
        header = ["name", "kind", "rank", "series", "Attack", "Life", "Artist", *more]
        table = workbook(header, ["Page", "Character", "E", "knight", 3, 5, "Lin"])
        return referee("cards", "kn_beta46", "--import", table)

    ran = run()
    assert (ran.status, ran.out) == (1, "")
    assert re.findall(r"1:(\d): error: The column `(\w+)`.*`power` or `hp`", ran.err) == [
        ("5", "Attack"),
        ("6", "Life"),
    ]
    assert run("power", "hp").status == 0
