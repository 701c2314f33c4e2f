"""A game's cards as a page to print and cut up, or as a table for a spreadsheet."""

import csv
import io
import unicodedata
import zlib
from pathlib import Path

from jinja2 import Environment, StrictUndefined

from referee.authoring.card_list import card_list, numbers, remarks
from referee.authoring.importing import CREATED
from referee.data import Data
from referee.game import Game
from referee.text import printable, spreadsheet_cell
from referee.wording import typed

_PER_PAGE = 9
# The type size in points for a card with up to so many columns of text.
_SIZES = ((340, 10), (560, 8), (900, 6), (1700, 4.5))
_SMALLEST = 3


def html_sheet(game: Game) -> str:
    """Every copy of every card, at the size of a poker card, nine to a page. A card that is in no deck comes once."""
    faces = [face for card in card_list(game) for face in [_face(card)] * (card["copies"] or 1)]
    pages = [faces[at : at + _PER_PAGE] for at in range(0, len(faces), _PER_PAGE)]
    environment = Environment(autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True)
    environment.finalize = lambda value: printable(str(value))
    template = environment.from_string(Path(__file__).with_name("sheet.html").read_text(encoding="utf-8"))
    return template.render(title=game.title, pages=pages) + "\n"


def _face(card: Data) -> Data:
    values = numbers(card)
    texts = list(remarks(card))
    lines = [
        card["title"] * 3,
        *texts,
        *values.values(),
        *(rule["file"] + rule["text"] for rule in card["rules"]),
    ]
    room = sum(25 + sum(1 + (unicodedata.east_asian_width(char) in "WF") for char in line) for line in lines)
    size = next((points for most, points in _SIZES if room <= most), _SMALLEST)
    return card | {"numbers": values, "texts": texts, "size": size, "hue": zlib.crc32(card["kind"].encode()) % 360}


def csv_table(game: Game) -> str:
    """What importing reads. Texts are left out, since they follow from the rules. The mark tells Excel it is UTF-8."""
    cards = game.describe()["cards"]
    columns = list(dict.fromkeys(name for card in cards for name in card["attributes"]))
    file = io.StringIO()
    writer = csv.writer(file)
    writer.writerow(["id", "name", "kind", "copies", *columns])
    for card in cards:
        values = [card["name"], card["title"], card["kind"], card["copies"] or CREATED]
        values += map(card["attributes"].get, columns)
        writer.writerow(value if type(value) is int else spreadsheet_cell(typed(value)) for value in values)
    return "\ufeff" + file.getvalue()
