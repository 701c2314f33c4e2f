"""Turns a table of cards into a rule file. The game that it extends says what the kinds and the columns mean."""

import os
import re
import unicodedata
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

from referee import limits
from referee.authoring.spreadsheet import Row, key, read_rows
from referee.compiler.check.abilities import ABILITIES
from referee.compiler.check.options import wanted
from referee.compiler.link.files import SUFFIX, bundled_names, parents, stem
from referee.compiler.link.linked import declares
from referee.errors import Diagnostic, RulesError
from referee.game import Game, Source, compile_sources
from referee.resources import data_folder
from referee.runtime.types import INT, Type
from referee.syntax.feeding import RESERVED
from referee.syntax.tree import Card
from referee.text import printable, suggestion
from referee.wording import quoted, typed

# The columns that every game has, and other headers that mean the same. A game's own attribute comes first.
_COLUMNS = {
    "id": ("id", "cardid", "編號", "编号"),
    "name": ("name", "title", "card", "cardname", "名稱", "名称", "卡名"),
    "kind": ("kind", "type", "cardtype", "種類", "种类", "類型", "类型"),
    "copies": ("copies", "count", "quantity", "qty", "張數", "张数", "數量", "数量"),
    "text": ("text", "cardtext", "效果"),
}
_TRUTHS = {
    "true": "true",
    "yes": "true",
    "y": "true",
    "1": "true",
    "false": "false",
    "no": "false",
    "n": "false",
    "0": "false",
}
# In place of a number of copies, for a card that is in no deck. A 0 there removes the card.
CREATED = "created"
_NOTHING = ("", "-", "–", "—", "n/a", "#n/a", "na", "null")
_TAKEN = RESERVED | {"true", "false", "none", "active", "seats", "me", "this", "value"}
_WHOLE = re.compile(r"([-+]?)(\d{1,15})(?:[.,]00?)?")


@dataclass
class Imported:
    """`game` is the game with the new file on top."""

    text: str
    game: Game
    warnings: list[Diagnostic]


@dataclass
class _Card:
    """`cells` is by column: its number, and what is in it."""

    line: int
    name: str
    title: str
    cells: dict[str, tuple[int, str]]
    notes: list[str] = field(default_factory=list)


class _BadCell(Exception):
    pass


def import_cards(
    game: Game, table: Path, output: Path | None = None, *, encoding: str | None = None, whole_pool: bool = False
) -> Imported:
    """A row adds a card, or replaces the one with its id or name. With `whole_pool`, all others are removed."""
    importer = _Importer(game, table)
    rows = read_rows(table, encoding, importer.is_header)
    if len(rows) < 2:
        example = ", ".join(["name", "kind", "copies", *importer.attributes.values()])
        problem = "There are no cards under the header." if rows else f"No row is a header, such as: {example}."
        raise RulesError([Diagnostic(str(table), rows[0].line if rows else 1, 1, "csv", problem)])
    cards = importer.cards(rows)
    lines = [(1, f"# Cards from {printable(table.name)}."), (1, ""), (1, f"extends {_bases(game, output)}"), (1, "")]
    lines += [(card.line, line) for card in cards for line in importer.declaration(card)]
    if importer.errors:
        raise RulesError(importer.errors[: limits.DIAGNOSTICS])
    listed = {card.name for card in cards}
    if gone := [name for name in importer.symbols.layout.design_named if whole_pool and name not in listed]:
        lines += [(1, ""), (1, "# The table is the whole pool."), *((1, f"remove card {name}") for name in gone)]
    text = "".join(f"{line}\n" for _, line in lines)
    source = Source(stem(output.name) if output else "imported cards", text)
    try:
        return Imported(text, compile_sources([*game.sources, source], game.options), importer.warnings)
    except RulesError as error:
        raise RulesError(
            replace(one, file=str(table), line=lines[one.line - 1][0], column=1, source_line="")
            if one.file == source.label
            else one
            for one in error.diagnostics
        ) from None


def _bases(game: Game, output: Path | None) -> str:
    files = game.compiled.symbols.linked.files
    extended = {name for file in files for name in parents(file)}
    bundled = {str(data_folder("rules") / f"{name}{SUFFIX}"): name for name in bundled_names()}
    paths = (file.source.path for file in files if file.source.name not in extended)
    folder = output.parent if output else Path()
    return ", ".join(bundled.get(path) or quoted(Path(os.path.relpath(path, folder)).as_posix()) for path in paths)


class _Importer:
    def __init__(self, game: Game, table: Path) -> None:
        self.label = str(table)
        self.symbols = symbols = game.compiled.symbols
        self.kinds = {key(name): name for name, kind in symbols.kinds.items() if name != "Card" or name in kind.members}
        self.attributes = {key(name): name for kind in symbols.kinds.values() for name in kind.attributes}
        self.columns = {key(one): name for name, headers in _COLUMNS.items() for one in headers} | self.attributes
        self.titles = {design.title.casefold(): design.name for design in symbols.layout.designs}
        described = game.describe()
        self.present = {card["name"]: card for card in described["cards"]}
        self.abilities = {one["title"].casefold(): one["name"] for one in described["abilities"]}
        self.given: set[str] = set()
        self.errors: list[Diagnostic] = []
        self.warnings: list[Diagnostic] = []

    def is_header(self, cells: list[str]) -> bool:
        found = {self.columns.get(key(cell)) for cell in cells} - {None}
        return len(found) > 1 and bool(found & {"id", "name"})

    def error(self, line: int, column: int, code: str, message: str) -> None:
        self.errors.append(Diagnostic(self.label, line, column + 1, code, message))

    def cards(self, rows: list[Row]) -> list[_Card]:
        header, *body = rows
        columns = list(self._header(header))
        self.given = set(columns)
        cards: dict[str, _Card] = {}
        for row in body:
            remark = row.cells[0].startswith("#") and not any(row.cells[1:])
            card = None if remark or row.cells == header.cells else self._card(row, header, columns)
            if card and (earlier := cards.setdefault(card.name, card)) is not card:
                message = f"`{card.name}` is also on line {earlier.line}. Use `copies`, or give each its own `id`."
                self.error(row.line, 0, "duplicate", message)
        self.titles |= {card.title.casefold(): card.name for card in cards.values()}
        return list(cards.values())

    def _header(self, header: Row) -> Iterator[str]:
        """What each column holds, or nothing if the game has no use for it."""
        seen = {self.columns.get(key(cell)) for cell in header.cells}
        absent = [name for name in (*_COLUMNS, *self.attributes.values()) if name not in seen]
        used: set[str] = set()
        for index, cell in enumerate(header.cells):
            name = self.columns.get(key(cell), "")
            if name and name in used:
                self.error(header.line, index, "duplicate", f"There are two columns for `{name}`.")
            elif not name and (hint := suggestion(cell, absent)):
                self.error(header.line, index, "unknown_name", f"Cards in this game have no `{cell}`.{hint}")
            elif not name and cell:
                message = f"Cards in this game have no `{cell[:60]}`, so that column is kept only as comments."
                self.warnings.append(Diagnostic(self.label, header.line, index + 1, "unused", message, "warning"))
            used.add(name)
            yield name
        if self.errors:
            raise RulesError(self.errors)

    def _card(self, row: Row, header: Row, columns: list[str]) -> _Card | None:
        if any(row.cells[len(columns) :]):
            message = "This row has more cells than the header. Put quotes around a cell that holds the separator."
            self.error(row.line, len(columns), "csv", message)
            return None
        cells = {
            name: (at, cell) for at, (name, cell) in enumerate(zip(columns, row.cells, strict=False)) if name and cell
        }
        given = cells.pop("id", (0, ""))[1] if "id" not in self.attributes.values() else ""
        title = cells.pop("name", (0, ""))[1]
        if not (given or title):
            self.error(row.line, 0, "missing", "This row has no name.")
            return None
        name = self._name(given) if given else self.titles.get(title.casefold()) or self._name(title.lower())
        others = zip(columns, header.cells, row.cells, strict=False)
        notes = [f"{label}: {cell}" if label else cell for used, label, cell in others if cell and not used]
        known = self.symbols.layout.design_named.get(name)
        return _Card(row.line, name, title or (known.title if known else given), cells, notes)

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
        usual = present["kind"] if present else next(iter(self.kinds.values())) if len(self.kinds) == 1 else ""
        at, given = card.cells.pop("kind", (0, usual))
        kind = self.kinds.get(key(given))
        if kind is None:
            hint = suggestion(given, self.kinds.values()) or f" The kinds are: {', '.join(self.kinds.values())}."
            problem = f"There is no kind `{given[:60]}`." if given else f"`{card.title[:60]}` has no kind."
            self.error(card.line, at, "unknown_name", problem + hint)
            return []
        if present and present["kind"] == kind:
            # What the table has no column for stays as it is.
            kept = {name: value for name, value in present["attributes"].items() if name not in self.given}
            card.cells = {
                name: (0, typed(value)) for name, value in (kept | {"copies": present["copies"] or CREATED}).items()
            } | card.cells
        created = card.cells.get("copies", (0, ""))[1].casefold() == CREATED
        if created:
            card.cells["copies"] = (0, "0")
        values = dict(self._values(card, kind))
        copies, text = values.pop("copies", "1"), values.pop("text", None)
        listed = "".join(f", {name} {value}" for name, value in values.items())
        notes = f"  # {printable('; '.join(card.notes))[:200]}".rstrip() if card.notes else ""
        entry = self.symbols.linked.entries.get(("value", card.name))
        if copies == "0" and not created:
            return [f"remove card {card.name}{notes}"] if entry else []
        if declares(entry, Card) and entry.node.place.end_line > entry.node.place.line and entry.node.kind.text == kind:
            # Replacing it would drop the abilities that it was declared with.
            listed += f", text {text}" if text else ""
            if ABILITIES not in values and present and present["attributes"].get(ABILITIES):
                listed += f", {ABILITIES} []"
            return [f"change card {card.name}: title {quoted(card.title)}, copies {copies}{listed}{notes}"]
        head = f"{'replace ' * bool(entry)}card {card.name} {quoted(card.title)}: {kind} x{copies}{listed}{notes}"
        return [head, f"    text {text}"] if text else [head]

    def _values(self, card: _Card, kind: str) -> Iterator[tuple[str, str]]:
        types = {**self.symbols.kinds[kind].attributes, "copies": INT, "text": Type("text")}
        # In the kind's order, so that the order of the columns does not matter.
        for name in (*types, *(name for name in card.cells if name not in types)):
            at, cell = card.cells.get(name, (0, ""))
            of = types.get(name)
            members = of.plain.members if of else ()
            blank = (
                cell.casefold() in _NOTHING and not (of and of.plain.form == "text") and _find(cell, members) is None
            )
            if not cell or (blank and name != "copies"):
                continue
            try:
                if of is None:
                    raise _BadCell(f"A {kind} has no `{name}`. Leave this cell empty.")
                yield name, self._literal(cell.lstrip("xX×") if name == "copies" else cell, of, name)
            except _BadCell as error:
                self.error(card.line, at, "type", str(error))

    def _literal(self, cell: str, of: Type, column: str) -> str:
        of, plain = of.plain, unicodedata.normalize("NFKC", cell).replace("−", "-")
        if of.form == "text":
            return quoted(cell)
        if of.form == "list":
            items = (item.strip() for item in re.split("[,;|，、]", cell))
            return f"[{', '.join(self._literal(item, of.inner, column) for item in items if item)}]"
        if of.form == "int" and (found := _WHOLE.fullmatch(plain)):
            return str(int(found[1] + found[2]))
        if of.form == "bool" and plain.casefold() in _TRUTHS:
            return _TRUTHS[plain.casefold()]
        if of.form == "name":
            return self.titles.get(cell.casefold()) or self._name(cell)
        members = of.members
        if of == self.symbols.ability:
            members = tuple(self.abilities.values())
            plain = self.abilities.get(cell.casefold(), plain)
        if member := _find(plain, members):
            return member
        expected = f"one of {', '.join(members)}" if members else wanted(of)
        raise _BadCell(f"`{column}` must be {expected}, not `{cell[:60]}`.")


def _find(cell: str, members: Iterable[str]) -> str | None:
    """Case and spacing may differ, but no sign is dropped: `A+` is not `A`."""
    loose = re.sub(r"[\s_]|(?<=\w)-(?=\w)", "", cell).casefold()
    alike = [member for member in members if member.replace("_", "").casefold() == loose]
    return cell if cell in alike else alike[0] if len(alike) == 1 else None
