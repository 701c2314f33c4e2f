"""What the commands `help` and `rules` show."""

from rich.console import Group, RenderableType
from rich.padding import Padding
from rich.table import Column
from rich.text import Text

from referee.terminal.drawing import Drawing, Flow, columns
from referee.terminal.values import plain
from referee.text import printable
from referee.translation import Translation
from referee_client import wire

COMMANDS = "help", "rules", "table", "story", "resign", "quit"


def help_page(tr: Translation) -> RenderableType:
    return _rows(
        [
            ("7", tr("the move with that number")),
            (tr("NAME ARG, ARG"), tr("a move in words, which may be shortened; if it is not legal, you are told why")),
            (tr("? WORD"), tr("a card, an ability, a zone or a move in full")),
            (tr.name("command", "rules"), tr("the ways to win, the abilities and the options")),
            (tr.name("command", "table"), tr("the table and the moves again")),
            (tr.name("command", "story"), tr("all that has happened")),
            (tr.name("command", "resign"), tr("give up")),
            (tr.name("command", "quit"), tr("leave")),
        ]
    )


def rules_page(drawing: Drawing) -> RenderableType:
    """The rules in force. A way to win that is switched off is left out, and one without words gives its condition."""
    tr, wording, game = drawing.tr, drawing.wording, drawing.game.description
    wins = [(wording.title("win", w.name), tr.doc(w.doc) or w.condition) for w in game.wins if not w.impossible]
    house = [(tr.name("file", one.title, one.title), tr.doc(one.doc.partition("\n")[0])) for one in game.files[1:]]
    abilities = [(drawing.ability_title(one.name), tr.doc(one.doc)) for one in game.abilities]
    options, reader = [], wire.Reader(drawing.game.cards)
    for one in game.options:
        value, usual = (wording.value(plain(reader.value(its))) for its in (one.value, one.default_value))
        value = value if value == usual else tr("{value} (usually {usual})", value=value, usual=usual)
        options.append(printable(f"{tr.name('option', one.name)} {value}"))
    parts: list[tuple[str, RenderableType | None]] = [
        (tr("Ways to win"), _rows(wins) if wins else None),
        (tr("House rules"), _rows(house) if house else None),
        (tr("Abilities"), _rows(abilities) if abilities else None),
        (tr("Options"), Padding(Flow(options), (0, 0, 0, 2), expand=False) if options else None),
    ]
    shown = [part for title, body in parts if body for part in (Text(title, "bold cyan"), body)]
    return Group(*shown) if shown else Text(tr("The rules of this game do not describe themselves."))


def _rows(rows: list[tuple[str, str]]) -> RenderableType:
    grid = columns((0, 0, 0, 2), Column(style="bold", overflow="fold", max_width=32), pad_edge=True)
    for row in rows:
        grid.add_row(*(Text(printable(text)) for text in row))
    return grid
