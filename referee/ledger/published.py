"""Holds the files that people read, which nobody has signed, against what follows from the ledger."""

import csv
import json
from collections.abc import Iterable, Iterator, Mapping
from itertools import zip_longest
from pathlib import Path
from typing import Any

from referee.ledger.ledger import Ledger
from referee.ledger.reading import lines_of
from referee.ledger.standings import Row, as_csv

# A place, and what is wrong there.
Differences = Iterator[tuple[str, str]]

_MOST_BYTES = 2**25


def document_in(file: Path) -> dict[str, Any] | None:
    """The JSON object in a file, or None if it has anything else."""
    try:
        return _object_in(file.read_bytes()) if file.is_file() and file.stat().st_size <= _MOST_BYTES else None
    except OSError:
        return None


def results_differences(file: Path, rows: Iterable[Mapping[str, Any]]) -> Differences:
    def comparable(row: Mapping[str, Any]) -> dict[str, Any]:
        """Why a seat forfeited is the organiser's word."""
        forfeits = row.get("forfeits")
        if type(forfeits) is list and all(type(forfeit) is dict for forfeit in forfeits):
            forfeits = [forfeit.get("seat") for forfeit in forfeits]
        return {**row, "forfeits": forfeits}

    for line, row in zip_longest(lines_of(file), rows):
        if line is None:
            assert row is not None
            yield str(file), f"it lacks the result of match {row['match']}"
        elif row is None:
            yield f"{file}:{line[0]}", "the ledger has no more results"
        elif (found := _object_in(line[1])) is None:
            yield f"{file}:{line[0]}", "this is not a result"
        else:
            yield from _differences(f"{file}:{line[0]}", comparable(found), comparable(row))


def settings_differences(file: Path, ledger: Ledger) -> Differences:
    if (found := document_in(file)) is None:
        yield str(file), "this is not a JSON object"
        return
    terms = ledger.terms
    wanted: dict[str, Any] = {"game": terms.game, "rules_hash": terms.rules_hash, "options": terms.options}
    if type(bots := found.get("bots")) is list and ledger.pairings:
        found["bots"] = [bot.get("name") if type(bot) is dict else bot for bot in bots]
        wanted["bots"] = list(ledger.entrants)
    yield from _differences(str(file), found, wanted)


def standings_differences(file: Path, document: Mapping[str, Any]) -> Differences:
    found = document_in(file) or {}
    rows = found.get("standings")
    if type(rows) is not list or not all(type(row) is dict for row in rows):
        yield str(file), "these are not standings"
        return
    for rank, (theirs, ours) in enumerate(zip_longest(rows, document["standings"]), 1):
        yield from _row_differences(f"{file}: row {rank}", theirs, ours)
    yield from _differences(str(file), found, {name: value for name, value in document.items() if name != "standings"})


def table_differences(file: Path, document: Mapping[str, Any]) -> Differences:
    """A spreadsheet may have saved the table again, and written 2 for 2.0."""

    def rows(lines: Iterable[str]) -> Iterator[dict[str, Any]]:
        for row in csv.DictReader(lines):
            yield {column: cell if column == "name" else _number(cell) for column, cell in row.items()}

    wanted = rows(as_csv(Row(**row) for row in document["standings"]).split("\n"))
    try:
        found = rows(line.decode(errors="replace") for _, line in lines_of(file))
        for rank, (theirs, ours) in enumerate(zip_longest(found, wanted), 1):
            yield from _row_differences(f"{file}: row {rank}", theirs, ours)
    except csv.Error as error:
        yield str(file), f"this is not a table: {error}"


def _row_differences(place: str, found: Mapping[str, Any] | None, wanted: Mapping[str, Any] | None) -> Differences:
    if wanted is None:
        yield place, "the ledger has no more entrants"
    elif found is None:
        yield place, f"the row of {_shown(wanted['name'])} is missing"
    else:
        yield from _differences(place, found, wanted)


def _differences(place: str, found: Mapping[str, Any], wanted: Mapping[str, Any]) -> Differences:
    for name, value in wanted.items():
        if found.get(name) != value:
            yield place, f"`{name}` is {_shown(found.get(name))}, and by the ledger it is {_shown(value)}"
            return


def _shown(value: Any) -> str:
    text = json.dumps(value, ensure_ascii=False)
    return text if len(text) <= 120 else text[:117] + "..."


def _number(cell: Any) -> Any:
    try:
        number = float(cell)
    except (ValueError, TypeError):
        return cell
    return int(number) if number.is_integer() else number


def _object_in(data: bytes) -> dict[str, Any] | None:
    def once_each(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        # Readers differ on which of two values they take.
        if len(made := dict(pairs)) < len(pairs):
            raise ValueError("a key is there twice")
        return made

    try:
        found = json.loads(data, object_pairs_hook=once_each)
    except (ValueError, RecursionError):
        return None
    return found if type(found) is dict else None
