"""A decision as a numbered menu, and what a person types as a move."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from itertools import combinations, groupby, pairwise
from typing import Any

from rich.cells import cell_len
from rich.columns import Columns
from rich.console import Console, ConsoleOptions, Group, RenderableType
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from referee.terminal.drawing import Drawing
from referee.text import nearest, printable
from referee.translation import UNTRANSLATED, Translation
from referee_client import Card, CardName, Choice, Decision, Move, SeatNumber

_MOST_OF_ONE_MOVE = 120
_MOST_COLUMNS = 10
_MOST_WORDS = 12
_PICK = re.compile(r"(\d{1,6})(?:[-~](\d{1,6})|[x×*](\d{1,4}))?", re.ASCII)
# What an input method types for punctuation, where Unicode's own folding leaves it as it is.
_PUNCTUATION = str.maketrans("、→【】〜—–−_", ",,[]~--- ", "\ufeff。「」『』“”")


class NotUnderstood(Exception):
    """What was typed is no move. The message says what would be."""


def folded(text: str) -> str:
    """Text as it is compared: full-width letters as plain ones, in lower case, with spaces for underscores."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().translate(_PUNCTUATION).split())


def is_command(text: str, command: str, tr: Translation) -> bool:
    """A command's English name works in every language. `text` is folded."""
    return text in (command, folded(tr.name("command", command)))


class Menu:
    def __init__(self, decision: Decision, drawing: Drawing) -> None:
        self._drawing, self._tr = drawing, drawing.tr
        self._params = {move.name: move.params for move in drawing.game.description.moves}
        # Copies of a card that nothing tells apart make one entry.
        entries: dict[tuple[str, ...], Move] = {}
        for move in decision.moves:
            entries.setdefault((move.name, *self._shown(move), *map(str, self._places(move))), move)
        self.moves = [
            move
            for _, group in groupby(entries.values(), key=lambda move: move.name)
            for move in sorted(group, key=lambda move: [drawing.place_in_hand(item) for item in self._values(move)])
        ]

    @property
    def only_choice(self) -> bool:
        """Whether there is nothing to ask but one move's picks."""
        return len(self.moves) == 1 and self.moves[0].choice is not None

    def draw(self) -> RenderableType:
        groups = [list(group) for _, group in groupby(enumerate(self.moves, 1), key=lambda entry: entry[1].name)]
        width = max((cell_len(self._title(move.name)) for move in self.moves if move.args), default=0)
        return Padding(Group(*(part for group in groups for part in self._group(group, width))), (0, 0, 0, 2))

    def read(self, typed: str) -> Move:
        """A number from the menu, or a move in words. That need not be legal: the referee then says why not."""
        tr, text = self._tr, folded(typed)
        if not text and len(self.moves) == 1:
            return self.moves[0]
        if text.isdecimal() and len(text) < 10 and 1 <= int(text) <= len(self.moves):
            return self.moves[int(text) - 1]
        if not text or text.isdecimal():
            raise NotUnderstood(tr("Type a number from 1 to {last}, a move in words, or `help`.", last=len(self.moves)))
        name, rest = self._name(text)
        legal = [move for move in self.moves if move.name == name]
        fitting = [move for move in legal if not rest or self._fits(rest, self._values(move))]
        # The first argument alone may be enough.
        fitting = fitting or [move for move in legal if self._fits(rest, self._values(move)[:1])]
        # An entry can always be typed as it reads.
        exact = [move for move in legal if _words(folded(" ".join(self._shown(move)))) == _words(rest)]
        if len(exact or fitting) == 1:
            return (exact or fitting)[0]
        if fitting:
            numbers = [str(self.moves.index(move) + 1) for move in fitting[:12]] + ["…"] * (len(fitting) > 12)
            raise NotUnderstood(tr("That could be {numbers}. Type the number.", numbers=tr.listed(numbers)))
        return self._spelled(name, rest)

    def form(self, name: str) -> str:
        """How a move is typed in full."""
        params = (self._drawing.name("parameter", param.name).upper() for param in self._params[name])
        return f"{self._title(name)} {self._tr.clauses(params)}".strip()

    def _title(self, name: str) -> str:
        return self._drawing.name("move", name)

    def _group(self, entries: list[tuple[int, Move]], width: int) -> Iterator[RenderableType]:
        """The entries of one move. `width` is that of the longest name."""
        number, first = entries[0]
        tr, name = self._tr, self._title(first.name)
        params = [self._drawing.name("parameter", p.name) for p in self._params[first.name] if p.name in first.args]
        label = Text(f"    {name}", "bold")
        shown = [(number, self._shown(move)) for number, move in entries[:_MOST_OF_ONE_MOVE]]
        values = [self._values(move)[0] for _, move in entries] if len(params) == 1 else []
        if not params:
            yield _numbered(number, name, "bold") + Text("  " + tr("choose next") if first.choice else "", "dim")
        elif len(values) > 5 and all(type(value) is int for value in values) and _is_a_run(values):
            ends = {"parameter": params[0], "least": values[0], "most": values[-1], "move": name}
            yield label + Text(
                "  " + tr("{parameter} from {least} to {most}: type `{move} {least}`", **ends), "not bold"
            )
            return
        elif (matrix := _Matrix(shown)).helps:
            yield label + Text(f"  {' → '.join(params)}", "dim not bold")
            yield Padding(matrix, (0, 0, 0, 4))
        else:
            grid = Table.grid(padding=(0, 1, 0, 0))
            grid.add_column(width=width + 4)
            grid.add_row(label, Columns([_numbered(n, " → ".join(texts)) for n, texts in shown], padding=(0, 1)))
            yield grid
        if len(entries) > len(shown):
            yield Text("      " + tr("and {number} more: type them in words", number=len(entries) - len(shown)), "dim")

    def _values(self, move: Move) -> list[Any]:
        return [move[param.name] for param in self._params[move.name] if param.name in move.args]

    def _shown(self, move: Move) -> list[str]:
        return list(map(self._drawing.value, self._values(move)))

    def _places(self, move: Move) -> list[object]:
        return [
            self._drawing.places.get(item.handle) for item in _singles(self._values(move)) if isinstance(item, Card)
        ]

    def _name(self, text: str) -> tuple[str, str]:
        """The move that the text starts with, and the rest. A name may be short, or left out if it is the only one."""
        tr, offered = self._tr, list(dict.fromkeys(move.name for move in self.moves))
        spellings = [(folded(word), name) for name in self._params for word in (self._title(name), name)]
        # Of two moves that read the same, the one on offer is meant.
        spellings.sort(key=lambda pair: (-len(pair[0]), pair[1] not in offered))
        for word, name in spellings:
            if f"{text} ".startswith(f"{word} "):
                return name, text[len(word) :].strip()
        first, _, rest = text.partition(" ")
        for names in (offered, self._params):
            for word, name in spellings:
                # Chinese is typed without spaces.
                if name in names and not word.isascii() and text.startswith(word):
                    return name, text[len(word) :].lstrip(" ,:")
            for start, after in ((text, ""), (first, rest)):
                found = [name for name in names if any(word.startswith(start) for word, of in spellings if of == name)]
                if len(found) == 1:
                    return found[0], after
                if found:
                    either = tr(" or ").join(map(self._title, found))
                    unclear, untimely = tr("That could be {moves}.", moves=either), self._not_now(either)
                    raise NotUnderstood(unclear if names is offered else untimely)
            if len(offered) == 1 and self._could_be_arguments(offered[0], text):
                return offered[0], text
        hint = did_you_mean(first, map(self._title, self._params), tr)
        raise NotUnderstood(tr("There is no move `{word}`.{hint} Try `help`.", word=printable(first[:40]), hint=hint))

    def _not_now(self, move: str) -> str:
        return self._tr("You cannot {move} now.", move=move)

    def _could_be_arguments(self, name: str, text: str) -> bool:
        return bool(self._arguments(name, text)) or any(self._fits(text, self._values(move)) for move in self.moves)

    def _fits(self, text: str, values: Sequence[Any]) -> bool:
        """A list or a record is typed as its items, with or without brackets. One list of cards may be in any order."""
        if any(isinstance(value, tuple) for value in values):
            text = re.sub(r"[][]", " ", text)
        singles = list(_singles(values))
        any_order = (
            len(values) == 1 and 1 < len(singles) <= _MOST_WORDS and all(isinstance(one, Card) for one in singles)
        )
        fit = self._names_each if any_order else lambda parts, _: all(map(self._names, parts, singles))
        return any(fit(parts, singles) for parts in _splits(text, len(singles)))

    def _names_each(self, parts: Sequence[str], cards: Sequence[Card]) -> bool:
        """Each part takes a card that it names. Those that name the fewest go first."""
        taken: set[int] = set()
        for named in sorted(
            ([at for at, card in enumerate(cards) if self._names(part, card)] for part in parts), key=len
        ):
            taken.update([at for at in named if at not in taken][:1])
        return len(taken) == len(cards)

    def _names(self, text: str, value: Any) -> bool:
        if isinstance(value, Card) and (tagged := re.fullmatch(r".*#(\d{1,9})", text)):
            return value.handle == int(tagged[1])
        shown = folded(self._drawing.value(value))
        if isinstance(value, Card | CardName):
            name = folded(value.name if isinstance(value, Card) else value)
            return any(f" {text}" in f" {known}" for known in (shown, name)) or (not text.isascii() and text in shown)
        if isinstance(value, SeatNumber):
            return text.replace(" ", "") in (shown.replace(" ", ""), str(int(value)), f"seat{int(value)}")
        return text == shown or (isinstance(value, str) and text == folded(value))

    def _arguments(self, name: str, text: str) -> dict[str, Any] | None:
        params = self._params[name]
        if len(params) == 1 and (listed := re.fullmatch(r"\[([^][]*)\]", params[0].type)):
            items = [self._guess(part.strip(), listed[1]) for part in text.strip("[]").split(",")]
            return {params[0].name: tuple(options[0] for options in items)} if text and all(items) else None
        for parts in _splits(text, len(params)):
            found = [self._guess(part, param.type) for part, param in zip(parts, params, strict=True)]
            if all(found):
                # The first card of a move is most often one that the seat holds, and a later one is on the table.
                args = [options[0] if place == 0 else options[-1] for place, options in enumerate(found)]
                return {param.name: arg for param, arg in zip(params, args, strict=True)}
        return None

    def _spelled(self, name: str, text: str) -> Move:
        if (args := self._arguments(name, text)) is not None:
            return Move(name, args)
        tr, form = self._tr, self.form(name)
        problem = tr("That fits no legal move.") if text else self._not_now(self._title(name))
        raise NotUnderstood(problem + tr(" To be told why, type it in full: `{form}`.", form=form))

    def _guess(self, text: str, type_name: str) -> list[Any]:
        game, view, type_name = self._drawing.game, self._drawing.view, type_name.rstrip("?")
        if any(record.name == type_name for record in game.description.records):
            return []
        if type_name == "Int":
            return [int(text)] if re.fullmatch(r"-?\d{1,15}", text) else []
        known: dict[str, Sequence[Any]] = {enum.name: enum.members for enum in game.description.enums}
        known |= {"Bool": (True, False), "Seat": list(map(SeatNumber, range(game.seats)))}
        known |= {"Name": list(map(CardName, game.cards))}
        if type_name in known:
            return [value for value in known[type_name] if self._names(text, value)]
        places = self._drawing.places
        cards = [card for card in view.cards() if self._names(text, card)]
        # Cards in the shared zones, such as a discard pile, are meant only if there is no other.
        owned = [card for card in cards if places[card.handle][1] is not None or places[card.handle][2]] or cards
        return sorted(owned, key=lambda card: bool(card.values))


class _Matrix:
    """Many moves of several arguments, as a row for each first argument and a column for the rest."""

    def __init__(self, shown: list[tuple[int, list[str]]]) -> None:
        self._numbers = {(texts[0], ", ".join(texts[1:])): number for number, texts in shown}
        self._rows, self._columns = (list(dict.fromkeys(key[side] for key in self._numbers)) for side in (0, 1))
        self.helps = len(self._numbers) == len(shown) > max(len(self._rows), 4) and len(self._columns) <= _MOST_COLUMNS

    def __rich_console__(self, _: Console, options: ConsoleOptions) -> Iterator[Table]:
        # Headings go on one line if they can, then a word to a line, and only then are words broken.
        room = options.max_width - max(map(cell_len, self._rows)) - len(self._columns)
        widths = [max(3, cell_len(column)) for column in self._columns]
        if sum(widths) > room:
            widths = [max([3, *map(cell_len, column.split())]) for column in self._columns]
        while sum(widths) > room and max(widths) > 3:
            widths[widths.index(max(widths))] -= 1
        table = Table(box=None, padding=(0, 1, 0, 0), pad_edge=False, header_style="none")
        table.add_column(overflow="fold")
        for column, width in zip(self._columns, widths, strict=True):
            table.add_column(Text(column), width=width, justify="center", style="bold cyan", overflow="fold")
        for row in self._rows:
            table.add_row(Text(row), *(str(self._numbers.get((row, column), "")) for column in self._columns))
        yield table


def draw_choice(choice: Choice, drawing: Drawing) -> Iterator[RenderableType]:
    yield Columns([_numbered(n, drawing.value(item)) for n, item in enumerate(choice.candidates, 1)], padding=(0, 1))
    tr = drawing.tr
    parts = [tr("Pick {number}", number=choice.min)]
    if choice.min != choice.max:
        parts = [tr("Pick {least} to {most}", least=choice.min, most=choice.max)]
    parts += [tr("in order")] * choice.ordered
    parts += [tr("each up to {number} times (`3x2` is number 3 twice)", number=choice.repeats)] * (choice.repeats > 1)
    how = tr("Type numbers such as `2 1 4-6`, or `all`, `random` or `back`.")
    yield Text(tr.clauses(parts) + tr(". ") + how, "bold")


def read_picks(typed: str, move: Move, tr: Translation = UNTRANSLATED) -> Move:
    choice, text, picks = move.choice, folded(typed), list[int]()
    assert choice is not None
    if is_command(text, "random", tr):
        return move.at_random()
    size = len(choice.candidates)
    for word in _words(f"1-{size}" if is_command(text, "all", tr) else "" if is_command(text, "none", tr) else text):
        found = _PICK.fullmatch(word)
        if found is None or not all(1 <= int(n) <= size for n in found.group(1, 2) if n):
            raise NotUnderstood(tr("`{word}` is not a number from 1 to {last}.", word=printable(word[:40]), last=size))
        first, last = int(found[1]) - 1, int(found[2] or found[1]) - 1
        step = 1 if first <= last else -1
        picks += [*range(first, last + step, step)] * int(found[3] or 1)
    if (number := len(picks)) < choice.min:
        raise NotUnderstood(
            tr("That is {number}, and you must pick at least {least}.", number=number, least=choice.min)
        )
    if number > choice.max:
        raise NotUnderstood(tr("That is {number}, and you must pick at most {most}.", number=number, most=choice.max))
    if too_often := [pick for pick in picks if picks.count(pick) > choice.repeats]:
        raise NotUnderstood(tr("Number {number} is there too often.", number=too_often[0] + 1))
    return move.pick(picks)


def did_you_mean(word: str, known: Iterable[str], tr: Translation) -> str:
    best = nearest(word, (name for name in known if name != word))
    return tr(" Did you mean `{word}`?", word=printable(best)) if best else ""


def _numbered(number: int, text: str, style: str = "") -> Text:
    return Text.assemble((f"{number:>3}", "bold cyan"), " ", (text, style))


def _is_a_run(numbers: list[int]) -> bool:
    return all(after == before + 1 for before, after in pairwise(numbers))


def _singles(values: Sequence[Any]) -> Iterator[Any]:
    for value in values:
        yield from _singles(value) if isinstance(value, tuple) else (value,)


def _words(text: str) -> list[str]:
    return re.findall(r"[^\s,]+", text)


def _splits(text: str, count: int) -> Iterator[list[str]]:
    """Each way to read the text as that many arguments, since a card's title may be several words."""
    parts = _words(text)
    if len(by_commas := [part.strip() for part in text.split(",")]) == count > 1 and all(by_commas):
        yield by_commas
        return
    if len(parts) == count:
        yield parts
        return
    if count == 0 or len(parts) > _MOST_WORDS:
        return
    for cuts in combinations(range(1, len(parts)), count - 1) if parts else ():
        yield [" ".join(parts[start:end]) for start, end in pairwise([0, *cuts, len(parts)])]
