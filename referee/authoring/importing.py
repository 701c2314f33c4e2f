"""Turns a table of cards into a rule file. The game that it extends says what the kinds and the columns mean."""

import os
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from referee import limits
from referee.authoring.spreadsheet import Row, Table, key, read_tables, tidy
from referee.authoring.vocabulary import CREATED, NOTHING, TOTALS, Vocabulary, whole
from referee.authoring.workbook import Unreadable
from referee.compiler.check.abilities import ABILITIES
from referee.compiler.check.options import wanted
from referee.compiler.link.files import SUFFIX, bundled_names, parents, stem
from referee.compiler.link.linked import declares
from referee.errors import Diagnostic, RulesError, UsageError
from referee.game import Game, Source, compile_sources
from referee.resources import data_folder
from referee.runtime.types import INT, Type
from referee.syntax.feeding import RESERVED
from referee.syntax.tree import Attribute, Card
from referee.text import printable, suggestion
from referee.translation import Translation
from referee.wording import quoted, typed

_TAKEN = RESERVED | {"true", "false", "none", "active", "seats", "me", "this", "value"}


@dataclass
class Imported:
    """`game` is the game with the new file on top."""

    text: str
    game: Game
    warnings: list[Diagnostic]


@dataclass
class _Card:
    """`cells` is by column: its number, and what is in it. `unused` has the other cells, by number."""

    table: Table
    line: int
    name: str
    title: str
    columns: list[str]
    cells: dict[str, tuple[int, str]]
    unused: dict[int, str]
    # Its numbers that the table has no column for, and that it does not have from the game either.
    defaults: list[str] = field(default_factory=list)


class _BadCell(Exception):
    pass


def import_cards(
    game: Game,
    table: Path,
    output: Path | None = None,
    *,
    encoding: str | None = None,
    whole_pool: bool = False,
    sheet: str | None = None,
    translations: Sequence[Translation] = (),
) -> Imported:
    """A row adds a card, or replaces the one with its id or name. With `whole_pool`, all others are removed."""
    importer = _Importer(game, translations)
    cards = importer.cards(importer.tables(table, encoding, sheet))
    top = str(table), 1
    lines = [
        (top, line) for line in (f"# Cards from {printable(table.name)}.", "", f"extends {_bases(game, output)}", "")
    ]
    lines += [((card.table.label, card.line), line) for card in cards for line in importer.declaration(card)]
    importer.refuse_lost_numbers(cards)
    if importer.errors:
        raise RulesError(importer.errors[: limits.DIAGNOSTICS])
    listed = {card.name for card in cards}
    if gone := [name for name in importer.symbols.layout.design_named if whole_pool and name not in listed]:
        lines += [(top, ""), (top, "# The table is the whole pool."), *((top, f"remove card {name}") for name in gone)]
    text = "".join(f"{line}\n" for _, line in lines)
    source = Source(stem(output.name) if output else "imported cards", text)
    try:
        return Imported(text, compile_sources([*game.sources, source], game.options), importer.warnings)
    except RulesError as error:
        found = []
        for one in error.diagnostics:
            label, line = lines[one.line - 1][0] if one.file == source.label else (None, 0)
            found.append(replace(one, file=label, line=line, column=1, source_line="") if label else one)
        raise RulesError(found) from None


def _bases(game: Game, output: Path | None) -> str:
    files = game.compiled.symbols.linked.files
    extended = {name for file in files for name in parents(file)}
    bundled = {str(data_folder("rules") / f"{name}{SUFFIX}"): name for name in bundled_names()}
    paths = (file.source.path for file in files if file.source.name not in extended)
    folder = output.parent if output else Path()
    return ", ".join(bundled.get(path) or quoted(Path(os.path.relpath(path, folder)).as_posix()) for path in paths)


def _exported(value: Any) -> str:
    """What is read from the cell to which a value was written."""
    return tidy(printable(typed(value)))


def _spelled(value: Any, of: Type) -> str:
    """A value of a game's description, in the rule language."""
    of = of.plain
    if value is None:
        return "none"
    if of.form == "list":
        return f"[{', '.join(_spelled(item, of.inner) for item in value)}]"
    return quoted(value) if of.form == "text" else typed(value)


def _has_more_than_values(card: Card) -> bool:
    """Whether replacing it would drop the abilities or the text that it was declared with."""
    has_text = any(isinstance(trait, Attribute) and trait.name.text == "text" for trait in card.traits)
    return has_text or card.place.end_line > card.place.line


class _Importer:
    def __init__(self, game: Game, translations: Sequence[Translation]) -> None:
        self.symbols, described = game.compiled.symbols, game.describe()
        self.words = words = Vocabulary(described, translations)
        self.columns = words.columns
        self.present = {card["name"]: card for card in described["cards"]}
        self.titles = {
            title.casefold(): name
            for name, card in self.present.items()
            for title in words.names("card", card["title"])
        } | {card["title"].casefold(): name for name, card in self.present.items()}
        self.abilities = tuple(one["name"] for one in described["abilities"])
        self.errors: list[Diagnostic] = []
        self.warnings: list[Diagnostic] = []

    def is_header(self, cells: list[str]) -> bool:
        found = {self.columns.get(key(cell)) for cell in cells} - {None}
        return len(found) > 1 and bool(found & {"id", "name"})

    def error(self, table: Table, line: int, column: int, code: str, message: str) -> None:
        self.errors.append(Diagnostic(table.label, line, column + 1, code, message))

    def warn(self, table: Table, line: int, column: int, message: str) -> None:
        self.warnings.append(Diagnostic(table.label, line, column + 1, "unused", message, "warning"))

    def tables(self, path: Path, encoding: str | None, sheet: str | None) -> list[Table]:
        """The sheet that is asked for, or else each that has a header and is not hidden."""
        every = read_tables(path, encoding, self.is_header)
        if sheet is not None:
            names = ", ".join(table.sheet for table in every)
            every = [table._replace(hidden=False) for table in every if table.sheet.casefold() == sheet.casefold()]
            if not every:
                raise UsageError(f"{path} has no sheet `{sheet}`." + (f" Its sheets are: {names}." if names else ""))
        tables = [table for table in every if table.rows and not table.hidden]
        if not any(table.rows[1:] for table in tables):
            example = ", ".join(["name", "kind", "copies", *self.words.attributes])
            problem = "There are no cards under the header." if tables else f"No row is a header, such as: {example}."
            label, line = (tables[0].label, tables[0].rows[0].line) if tables else (str(path), 1)
            raise RulesError([Diagnostic(label, line, 1, "csv", problem)])
        for table in every:
            if table.hidden or not table.rows:
                why = "is hidden" if table.rows else "has no header"
                self.warn(table, 1, 0, f"This sheet is left out, as it {why}.")
        return tables

    def cards(self, tables: list[Table]) -> list[_Card]:
        headed = [(table, list(self._header(table))) for table in tables]
        if self.errors:
            raise RulesError(self.errors[: limits.DIAGNOSTICS])
        cards: dict[str, _Card] = {}
        for table, columns in headed:
            header, *body = table.rows
            if body and self._is_total(body[-1]):
                self.warn(table, body.pop().line, 0, "This row is left out, as it is a total.")
            for row in body:
                remark = row.cells[0].startswith("#") and not any(row.cells[1:])
                repeated = row.cells == header.cells[: len(row.cells)] and self.is_header(row.cells)
                card = None if remark or repeated else self._card(table, row, columns)
                if card and (earlier := cards.setdefault(card.name, card)) is not card:
                    cure = ". Use `copies`, or give each its own `id`."
                    if earlier.table is not table:
                        cure = f" of the sheet `{earlier.table.sheet}`. To import only one, add --sheet NAME."
                    self.error(table, row.line, 0, "duplicate", f"`{card.name}` is also on line {earlier.line}{cure}")
        self.titles |= {card.title.casefold(): card.name for card in cards.values()}
        return list(cards.values())

    def _is_total(self, row: Row) -> bool:
        label, *numbers = filter(None, row.cells)
        is_label = key(label) in TOTALS and label.casefold() not in self.titles
        return is_label and bool(numbers) and all(whole(cell) is not None for cell in numbers)

    def _header(self, table: Table) -> Iterator[str]:
        """What each column holds, or nothing if the game has no use for it."""
        header = table.rows[0]
        seen = {self.columns.get(key(cell)) for cell in header.cells}
        absent = [one for name, headers in self.words.headers.items() if name not in seen for one in headers]
        used: set[str] = set()
        for index, cell in enumerate(header.cells):
            name = self.columns.get(key(cell), "")
            lacking = f"Cards in this game have no `{cell[:60]}`"
            if name and name in used:
                self.error(table, header.line, index, "duplicate", f"There are two columns for `{name}`.")
            elif cell and not name and (hint := suggestion(cell, absent)):
                self.error(table, header.line, index, "unknown_name", f"{lacking}.{hint}")
            elif cell and not name:
                self.warn(table, header.line, index, f"{lacking}, so that column is kept only as comments.")
            used.add(name)
            yield name

    def _card(self, table: Table, row: Row, columns: list[str]) -> _Card | None:
        if any(row.cells[len(columns) :]):
            message = "This row has more cells than the header. Put quotes around a cell that holds the separator."
            self.error(table, row.line, len(columns), "csv", message)
            return None
        filled = list(enumerate(zip(columns, row.cells, strict=False)))
        if unreadable := [(at, cell) for at, (name, cell) in filled if name and isinstance(cell, Unreadable)]:
            for at, cell in unreadable:
                self.error(table, row.line, at, "type", cell.why)
            return None
        cells = {name: (at, cell) for at, (name, cell) in filled if name and cell}
        given = cells.pop("id", (0, ""))[1] if "id" not in self.words.attributes else ""
        title = cells.pop("name", (0, ""))[1]
        if not (given or title):
            self.error(table, row.line, 0, "missing", "This row has no name.")
            return None
        name = self._name(given) if given else self.titles.get(title.casefold()) or self._name(title.lower())
        known = self.symbols.layout.design_named.get(name)
        if given and known and title in map(_exported, self.words.names("card", known.title)):
            # A table as it was exported renames nothing, in any language.
            title = known.title
        unused = {at: cell for at, (used, cell) in filled if cell and not used}
        return _Card(table, row.line, name, title or (known.title if known else given), columns, cells, unused)

    def refuse_lost_numbers(self, cards: list[_Card]) -> None:
        """A column of numbers that is not understood must not give a pool of cards that all have the default."""
        columns: dict[tuple[str, int], list[tuple[_Card, str]]] = defaultdict(list)
        for card in cards:
            for at, cell in card.unused.items():
                if cell.casefold() not in NOTHING:
                    columns[card.table.label, at].append((card, cell))
        for (_, at), cells in columns.items():
            numbered = [card for card, cell in cells if whole(cell) is not None]
            wanting = dict.fromkeys(f"`{name}`" for card in numbered for name in card.defaults)
            if wanting and 2 * len(numbered) > len(cells):
                table = numbered[0].table
                line, headers = table.rows[0]
                column = f"The column `{headers[at][:60]}`" if headers[at] else f"Column {at + 1}, which has no header,"
                message = (
                    f"{column} holds numbers that would not be used, while no column gives {' or '.join(wanting)}. "
                    "Rename it. If the defaults are meant, add an empty column for each."
                )
                self.error(table, line, at, "unknown_name", message)

    def _name(self, text: str) -> str:
        """A name that the language can take, and that means nothing else in the game."""
        plain = re.sub(r"['’]", "", unicodedata.normalize("NFKC", text))
        name = plain if re.fullmatch(r"\w+", plain) else re.sub(r"\W+", "_", plain).strip("_")
        name = (name if re.match(r"[^\W\d]", name) else f"card_{name}")[: limits.NAME_LENGTH - 10]
        entry = self.symbols.linked.entries.get(("value", name))
        taken = name in _TAKEN or name in self.symbols.members or (entry and (entry.word != "card" or entry.removed))
        return f"{name}_card" if taken else name

    def declaration(self, card: _Card) -> list[str]:
        present = self.present.get(card.name)
        kinds = self.words.kinds
        usual = present["kind"] if present else kinds[0] if len(kinds) == 1 else self.words.kind(card.table.sheet) or ""
        at, given = card.cells.pop("kind", (0, usual))
        kind = self.words.kind(given)
        if kind is None:
            hint = suggestion(given, (one for name in kinds for one in self.words.names("kind", name)))
            hint = hint or f" The kinds are: {', '.join(kinds)}."
            problem = f"There is no kind `{given[:60]}`." if given else f"`{card.title[:60]}` has no kind."
            self.error(card.table, card.line, at, "unknown_name", problem + hint)
            return []
        types, kept = self.symbols.kinds[kind].attributes, {}
        if present and present["kind"] == kind:
            # What the table has no column for stays as it is. So does what it has as it was exported, since a cell
            # cannot tell every value from every other.
            for name, value in present["attributes"].items():
                if name not in card.columns or card.cells.get(name, (0, ""))[1] == _exported(value):
                    kept[name] = _spelled(value, types[name])
            card.cells.setdefault("copies", (0, str(present["copies"] or CREATED)))
        else:
            card.defaults = [name for name, of in types.items() if of.plain == INT and name not in card.columns]
        created = self.words.is_created(card.cells.get("copies", (0, ""))[1])
        if created:
            card.cells["copies"] = (0, "0")
        values = dict(self._values(card, kind, kept))
        copies, text = values.pop("copies", "1"), values.pop("text", None)
        listed = "".join(f", {name} {value}" for name, value in values.items())
        headers = card.table.rows[0].cells
        others = "; ".join(f"{headers[at]}: {cell}" if headers[at] else cell for at, cell in card.unused.items())
        notes = f"  # {printable(others)[:200]}".rstrip() if others else ""
        entry = self.symbols.linked.entries.get(("value", card.name))
        if copies == "0" and not created:
            return [f"remove card {card.name}{notes}"] if entry else []
        if declares(entry, Card) and entry.node.kind.text == kind and _has_more_than_values(entry.node):
            listed += f", text {text}" if text else ""
            if ABILITIES not in values and present and present["attributes"].get(ABILITIES):
                listed += f", {ABILITIES} []"
            return [f"change card {card.name}: title {quoted(card.title)}, copies {copies}{listed}{notes}"]
        head = f"{'replace ' * bool(entry)}card {card.name} {quoted(card.title)}: {kind} x{copies}{listed}{notes}"
        return [head, f"    text {text}"] if text else [head]

    def _values(self, card: _Card, kind: str, kept: dict[str, str]) -> Iterator[tuple[str, str]]:
        types = {**self.symbols.kinds[kind].attributes, "copies": INT, "text": Type("text")}
        # In the kind's order, so that the order of the columns does not matter.
        for name in (*types, *(name for name in card.cells if name not in types)):
            at, cell = card.cells.get(name, (0, ""))
            of = types.get(name)
            if name in kept:
                yield name, kept[name]
                continue
            is_blank = name != "copies" and cell.casefold() in NOTHING and not (of and self._fits(cell, of, name))
            if not cell or is_blank:
                continue
            try:
                if of is None:
                    raise _BadCell(f"A {kind} has no `{name}`. Leave this cell empty.")
                yield name, self._literal(cell.lstrip("xX×ｘＸ") if name == "copies" else cell, of, name)
            except _BadCell as error:
                self.error(card.table, card.line, at, "type", str(error))

    def _fits(self, cell: str, of: Type, column: str) -> bool:
        """Whether a mark for an empty cell is also a value of the column."""
        if of.plain.form == "bool":
            return self.words.truth(cell) is not None
        return of.plain.form == "text" or self.words.member(cell, of.plain.members, column) is not None

    def _literal(self, cell: str, of: Type, column: str) -> str:
        of = of.plain
        if of.form == "text":
            return quoted(cell)
        if of.form == "list":
            items = (item.strip() for item in re.split("[,;|，、；]", cell))
            return f"[{', '.join(self._literal(item, of.inner, column) for item in items if item)}]"
        if of.form == "int" and (number := whole(cell)) is not None:
            return str(number)
        if of.form == "bool" and (truth := self.words.truth(cell)):
            return truth
        if of.form == "name":
            return self.titles.get(cell.casefold()) or self._name(cell)
        context, members = ("ability", self.abilities) if of == self.symbols.ability else ("member", of.members)
        if member := self.words.member(cell, members, column, context):
            return member
        expected = f"one of {', '.join(members)}" if members else wanted(of)
        raise _BadCell(f"`{column}` must be {expected}, not `{cell[:60]}`.")
