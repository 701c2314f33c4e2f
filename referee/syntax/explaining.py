"""Says in an author's words what is wrong where the grammar cannot take a word."""

from collections.abc import Callable, Iterable, Sequence

from referee.syntax.feeding import RESERVED, Feeder
from referee.syntax.source import Mistake, Source
from referee.syntax.tokens import Word
from referee.text import suggestion

_IN_WORDS = {
    "NAME": "a name",
    "INT": "a number",
    "STRING": "a text in quotes",
    "_NL": "the end of the line",
    "_INDENT": "an indented block",
    "_DEDENT": "the end of the block",
    "$END": "the end of the declaration",
}
_OPERATORS = RESERVED - {"else", "then", "when"} | {*"+-*/%<>.[(|?", "==", "!=", "<=", ">=", "has", "to"}
_MISTAKEN = {
    "/": " A comment starts with `#`.",
    "when": " A trigger starts with `after` or `before`.",
    "on": " A trigger starts with `after` or `before`.",
    "lose": " Write `win reason when … won by others(me)`.",
}
_FORMS = {
    "card": 'card fire_dragon "Fire Dragon": Kind x2, attribute 5',
    "remove": "remove card its_id",
    "require": 'require a_name: condition else "Why not."',
    "play": "play 0: a_move(…)",
    "refuse": "refuse 0: a_move(…) because a_requirement",
    "adjust": "adjust a_definition(…) by 1 when condition",
    "move": "move a_name(card in me.hand) in a_decision:",
    "record": "record Bid(seat: Seat, amount: Int)",
    "option": "option a_name = 3 from 1 to 9",
    "put": "put card in a_zone",
    "deal": "deal 2 from a_zone to another",
    "ask": "ask a_seat: a_decision",
}


def explained(source: Source, before: Feeder, line: Sequence[Word], index: int, *, outermost: bool = False) -> Mistake:
    """`before` is the parse up to `line`, which may end too soon. An `outermost` line starts a declaration."""

    def expected_at(stop: int) -> list[str]:
        feeder = before.fork()
        feeder.feed(line, 0, stop)
        return feeder.expected()

    line = [*line, line[-1]._replace(kind="_NL", text="", column=line[-1].end)]
    word = line[index]
    place = word.place(source)
    if word.kind == "_INDENT":
        return Mistake(place, "indentation", "This line is indented too far, or the line above it lacks its `:`.")
    if index and (line[index - 1].text, word.text) == ("otherwise", ":"):
        message = "`otherwise:` goes at the end of the line of an `ask` or a `choose`. After an `if`, write `else:`."
        return Mistake(line[index - 1].place(source), "syntax", message)
    if [one.text for one in line[index - 2 : index]] == ["=", "let"]:
        return Mistake(place, "syntax", "A definition that has `let` lines starts with `:`, and not with `=`.")
    expected = expected_at(index)
    keywords = [text for text in expected if text.isalpha() and text.islower()]
    if index == 0 and outermost:
        hint = f" To change an option, write `set {word.text} = …`." if line[1].text == "=" else ""
        hint = hint or _MISTAKEN.get(word.text) or suggestion(word.text, keywords)
        hint = hint or " A line that belongs to a rule must be indented under it."
        return Mistake(place, "syntax", f"No declaration starts with {_found(word)}.{hint}")
    hint = _hint(line, index, expected, lambda: expected_at(index - 1))
    hint = hint or (suggestion(word.text, keywords) if word.kind == "NAME" else "") or _form(line, index)
    return Mistake(place, "syntax", f"Expected {_listed(expected)}, but found {_found(word)}.{hint}")


def _hint(line: Sequence[Word], index: int, expected: list[str], before_that: Callable[[], list[str]]) -> str:
    word, before = line[index], line[index - 1]
    if word.text == "=" and "==" in expected:
        return " To compare, write `==`."
    if word.text in ("<", "<=", ">", ">=") and "and" in expected:
        return " Join two comparisons with `and`."
    if (before.text, word.text) == ("replace", "game"):
        return ' To change the title, write `game "…"` with no `replace`.'
    if (before.text, word.text) == ("else", "if"):
        return " Write `elif`."
    if not index or before.kind != "NAME":
        return ""
    if word.text in (":", "=") and {"INT", "STRING"} <= set(expected) and "not" not in expected:
        return f" An attribute is its name and then its value, with no `{word.text}` between them."
    hint = suggestion(before.text, (text for text in before_that() if text.islower()))
    return hint or (f" To run a rule, write `{before.text}(…)`." if "+=" in expected else "")


def _form(line: Sequence[Word], index: int) -> str:
    """An example of the kind of line that went wrong."""
    first = max((at + 1 for at in range(index) if line[at].kind.startswith("_")), default=0)
    return f" It goes like this: `{_FORMS[line[first].text]}`." if line[first].text in _FORMS else ""


def _listed(expected: Iterable[str]) -> str:
    options = set(expected)
    if {"NAME", "let"} <= options:
        return "a statement"
    shown = []
    if {"NAME", "INT", "["} <= options:
        shown.append("a value")
        options -= {"NAME", "INT", "STRING", "{", "not", "if", "(", "[", "-"}
    elif "*" in options or {".", "["} <= options:
        options = options - _OPERATORS or options
    shown += [_IN_WORDS.get(text, f"`{text}`") for text in sorted(options)]
    return shown[0] if len(shown) == 1 else f"{', '.join(shown[:-1])} or {shown[-1]}"


def _found(word: Word) -> str:
    return f"`{word.text}`" if word.kind in ("NAME", "SIGN", "INT") else _IN_WORDS[word.kind]
