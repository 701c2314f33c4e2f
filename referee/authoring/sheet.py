"""A game's cards as a page to print and cut up, or as a table for a spreadsheet."""

import csv
import io
import re
import unicodedata
import zlib
from collections.abc import Iterable, Iterator

from referee.authoring.card_list import card_list, file_titles, numbers, remarks
from referee.authoring.vocabulary import CREATED
from referee.authoring.workbook import xlsx
from referee.data import Data
from referee.game import Game
from referee.templates import template
from referee.text import printable, spreadsheet_cell
from referee.translation import Translation
from referee.wording import typed

_PER_PAGE = 9
# In points: the inside of a card, and the sizes of type to try.
_WIDTH, _HEIGHT = 160, 230
_SIZES = [quarters / 4 for quarters in range(40, 11, -1)]
_LINE, _GAP = 1.3, 0.6
_LONGEST_EDITION = 120
# A word, a space, or a character that a line may break after.
_PIECE = re.compile(r"[!-~\u00a1-\u2e7f]+|.")


def html_sheet(game: Game, tr: Translation) -> bytes:
    """Every copy of every card, at the size of a poker card, nine to a page. A card that is in no deck comes once."""
    edition = _edition(game, tr)
    short = edition if len(edition) <= _LONGEST_EDITION else f"{edition[:_LONGEST_EDITION]}…"
    files = file_titles(game, tr)
    faces = [face for card in card_list(game, tr) for face in [_face(card, short, files, tr)] * (card["copies"] or 1)]
    pages = [faces[at : at + _PER_PAGE] for at in range(0, len(faces), _PER_PAGE)]
    return (template(__package__, "sheet.html").render(edition=edition, pages=pages, tr=tr) + "\n").encode()


def _edition(game: Game, tr: Translation) -> str:
    """The game with its house rules and changed options, so that cards from two sheets can be told apart."""
    described = game.describe()
    changes = [tr.name("file", file["title"], file["title"]) for file in described["files"][1:]]
    changed = (one for one in described["options"] if one["value"] != one["default"])
    changes += [f"{tr.name('option', one['name'], one['name'])}={tr.text(typed(one['value']))}" for one in changed]
    title = tr.name("file", game.title, game.title)
    return tr("{game} with {changes}", game=title, changes=tr.listed(changes)) if changes else title


def _face(card: Data, edition: str, files: dict[str, str], tr: Translation) -> Data:
    # A card's name in the rules is no use to those who read a translation.
    foot = [*[card["name"]] * (tr.language == "en"), *[tr("in no deck: created in play")] * (not card["copies"])]
    face = card | {"numbers": numbers(card, tr), "texts": list(remarks(card, tr)), "foot": " · ".join([*foot, edition])}
    face["kind"] = tr.name("kind", card["kind"], card["kind"])
    face["rules"] = [rule | {"file": files[rule["file"]]} for rule in card["rules"]]
    size = next((size for size in _SIZES if _height(face, _WIDTH / size) * size <= _HEIGHT), _SIZES[-1])
    return face | {"size": size, "hue": zlib.crc32(card["kind"].encode()) % 360}


def _height(face: Data, width: float) -> float:
    """Of a card as sheet.html lays it out. Lengths are in ems."""

    def block(text: str, size: float, inset: float = 0) -> float:
        return _lines(map(_width, _PIECE.findall(text)), (width - inset) / size) * size * _LINE

    boxes = [max(0.7 * _width(name), 1.3 * _width(value)) + 1.1 for name, value in face["numbers"].items()]
    spilt = sum(block(value, 1.3, 1) - 1.3 * _LINE for value in face["numbers"].values())
    parts = [
        1 + block(face["title"], 1.45, 1.4) + block(face["kind"], 1, 1.4),
        3.5 * _lines(boxes, width) + spilt if boxes else 0,
        *(block(text, 1) for text in face["texts"]),
        *(block(f"{rule['file']}:  {rule['text']}", 0.8, 0.8) for rule in face["rules"]),
        block(face["foot"], 0.65),
    ]
    return sum(parts) + _GAP * (len(parts) - 1)


def _lines(pieces: Iterable[float], room: float) -> float:
    lines, used = 1.0, 0.0
    for piece in pieces:
        if used and used + piece > room:
            lines, used = lines + 1, 0
        more, used = divmod(used + piece, room) if piece > room else (0, used + piece)
        lines += more
    return lines


def _width(text: str) -> float:
    """In the widest of the usual typefaces, since the page cannot know which it gets."""

    def of(char: str) -> float:
        if unicodedata.east_asian_width(char) in "WF" or char in "mwMW@%":
            return 1
        return 0.35 if char in " ijlftrI.,:;!'()-" else 0.72 if char.isupper() or not char.isalnum() else 0.62

    return sum(map(of, text))


def csv_table(game: Game, tr: Translation) -> bytes:
    """The mark tells Excel that it is UTF-8."""
    file = io.StringIO()
    rows = ([spreadsheet_cell(cell) if isinstance(cell, str) else cell for cell in row] for row in _rows(game, tr))
    csv.writer(file).writerows(rows)
    return file.getvalue().encode("utf-8-sig")


def xlsx_table(game: Game, tr: Translation) -> bytes:
    return xlsx("Cards", _rows(game, tr))


def _rows(game: Game, tr: Translation) -> Iterator[list[int | str]]:
    """What importing reads. Texts are left out, since they follow from the rules."""
    cards, kinds = game.describe()["cards"], game.compiled.symbols.kinds
    columns = list(dict.fromkeys(name for card in cards for name in card["attributes"]))
    own = ["id", "name", "kind", "copies"]
    header = [*(tr.name("column", name) for name in own), *(tr.name("attribute", name, name) for name in columns)]
    yield [*header] if len(set(header)) == len(header) else [*own, *columns]
    for card in cards:
        kind, types = card["kind"], kinds[card["kind"]].attributes
        values = [card["name"], tr.name("card", card["title"], card["title"]), tr.name("kind", kind, kind)]
        values.append(card["copies"] or tr.name("column", CREATED))
        for name in columns:
            value = card["attributes"].get(name)
            is_member = isinstance(value, str) and types[name].plain.members
            values.append(tr.name("member", value, value) if is_member else value)
        yield [value if type(value) is int else printable(typed(value)) for value in values]
