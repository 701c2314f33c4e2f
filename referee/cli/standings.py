"""Prints an event's standings as a table."""

import sys
from collections.abc import Sequence

from rich.console import Console
from rich.table import Table
from rich.text import Text

from referee.ledger import Row
from referee.text import printable


def print_standings(rows: Sequence[Row], ranking: str | None = "rating") -> None:
    """What the rows are ranked by comes first."""
    first = {"points": ["Points"], "rating_floor": ["Floor"]}.get(ranking or "", [])
    table = Table(box=None, pad_edge=False)
    headings = "Rating", "±", "Score", "Played", "Won", "Drawn", "Lost", "Forfeits"
    for heading in ("#", "Bot", *first, *headings):
        table.add_column(heading, justify="left" if heading == "Bot" else "right", overflow="fold")
    for row in rows:
        counts = (f"{count:,}" for count in (row.played, row.wins, row.draws, row.losses, row.forfeits))
        rating, margin, floor = map(str, (row.rating, row.uncertainty, row.rating_floor)) if row.played else "---"
        merit = f"{row.points:,.2f}" if ranking == "points" else floor
        figures = *[merit] * len(first), rating, margin, f"{row.score:.1%}"
        table.add_row(str(row.rank), Text(printable(row.name)), *figures, *counts)
    Console(highlight=False, width=None if sys.stdout.isatty() else 200).print(table)
