"""Looks up names and sentences in one language. web/src/model does the same for browsers."""

import re
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property

from referee.data import Data
from referee.wording import capitalised, words

# A message's context and its text. A sentence has no context, and a name has what it is the name of.
Key = tuple[str, str]

# What can have a name. Cards, zones, abilities and rule files go by their titles.
NAMES = (
    "card", "member", "zone", "kind", "attribute", "variable", "move", "parameter", "decision", "ability", "win",
    "option", "record", "rule", "file",
)  # fmt: skip
# The context of the sentences that tell moves.
TOLD = "told"

_PLACEHOLDER = re.compile(r"\{\{|\}\}|\{([^{}]*)\}")
_WORDLESS = re.compile(r"[+-]?\d+|\?|")
# A comment's reference to a rulebook, such as [2.2] or [6.1 to 6.4].
_REFERENCE = re.compile(r" ?\[\d[\d.]*(?:(?:, | to )\d[\d.]*)*\]")
# The limits on reading one sentence. Past them it stays as it is.
_MOST_TRIES = 20_000
_DEEPEST = 12
_MOST_PLACEHOLDERS = 30


def parts(message: str) -> list[str]:
    """Plain text and the names of placeholders in turn, with plain text first and last."""
    found, at = [""], 0
    for mark in _PLACEHOLDER.finditer(message):
        found[-1] += message[at : mark.start()] + (mark[0][0] if mark[1] is None else "")
        found += [] if mark[1] is None else [mark[1], ""]
        at = mark.end()
    found[-1] += message[at:]
    return found


def filled(message: str, values: Mapping[str, object]) -> str:
    return "".join(str(values.get(part, "?")) if at % 2 else part for at, part in enumerate(parts(message)))


def escaped(text: str) -> str:
    """The message that says just this."""
    return text.replace("{", "{{").replace("}", "}}")


def for_players(doc: str) -> str:
    """A comment without what is meant for authors: references, and sentences that name code in backticks."""
    sentences = re.split(r"(?<=\. )|(?<=。)", _REFERENCE.sub("", " ".join(doc.split())))
    return "".join(sentence for sentence in sentences if "`" not in sentence).strip()


def move_message(name: str, params: Sequence[str]) -> str:
    """What a move's sentence is listed under. `me` is the seat that makes it."""
    return "{me}: " + name + (f"({', '.join(f'{{{param}}}' for param in params)})" if params else "")


class Translation:
    """The messages of one language. What it does not have stays as it is."""

    def __init__(self, language: str, messages: Mapping[Key, str]) -> None:
        self.language = language
        self.messages = messages

    def __call__(self, message: str, /, **values: object) -> str:
        """One of Referee's own sentences. `referee translate` finds these where the translation is called `tr`."""
        return filled(self.messages.get(("", message), message), values)

    def name(self, context: str, name: str, otherwise: str = "") -> str:
        """`otherwise` is what to call it if there is no translation, where that is not its name in words."""
        found = self.messages.get((context, escaped(words(name))))
        return filled(found, {}) if found else otherwise or words(name)

    def listed(self, items: Iterable[str]) -> str:
        """`a, b, c`"""
        return self.name("list", ", ").join(items)

    def clauses(self, items: Iterable[str]) -> str:
        """Facts with commas between them. Chinese has another comma for those than for a list."""
        tr = self
        return tr(", ").join(items)

    def all_of(self, items: Sequence[str]) -> str:
        """`a, b and c`"""
        tr = self
        return tr("{some} and {last}", some=self.listed(items[:-1]), last=items[-1]) if items[1:] else "".join(items)

    def text(self, text: str) -> str:
        """A sentence that the referee has made: an event's, a refusal, a prompt, an effect or a card's text.

        It is translated only if all of it reads as a message whose placeholders hold numbers, names or other messages.
        """
        return _Reading(self).phrase(text) or text

    def value(self, text: str) -> str:
        """The same for a value, or a list of them."""
        return _Reading(self).value(text, "") or text

    def doc(self, doc: str) -> str:
        """A comment in the rules, or a paragraph of a file's, as a player reads it."""
        return self.text(for_players(doc))

    def knowing(self, description: Data) -> "Translation":
        """With a game's names standing for themselves, so that a sentence is read even if they have no translation."""
        names = [("card", one["title"]) for one in description["cards"]]
        names += [("zone", one.get("title") or one["name"]) for one in description["zones"]]
        names += [("member", member) for one in description["enums"] for member in one["members"]]
        names += [("attribute", name) for one in description["kinds"] for name in one["attributes"]]
        names += [("parameter", param["name"]) for one in description["moves"] for param in one["params"]]
        names += [(what, one["name"]) for what in ("move", "record") for one in description.get(f"{what}s", ())]
        known = {(context, escaped(words(name))): escaped(name) for context, name in names}
        return Translation(self.language, {**known, **self.messages})

    @cached_property
    def templates(self) -> list[tuple[list[str], str]]:
        """The sentences that have placeholders, in `parts`, each with its translation. The wordiest come first."""
        split = (
            (parts(message), translated) for (context, message), translated in self.messages.items() if not context
        )
        usable = (one for one in split if 0 < len(one[0]) // 2 <= _MOST_PLACEHOLDERS)
        return sorted(usable, key=lambda one: -len("".join(one[0][::2])))


UNTRANSLATED = Translation("en", {})


class _Reading:
    """The search for the messages that one sentence was made of."""

    def __init__(self, translation: Translation) -> None:
        self._translation = translation
        self._read: dict[str, str | None] = {}
        self._tries = self._depth = 0

    def phrase(self, text: str) -> str | None:
        if text not in self._read and self._depth < _DEEPEST:
            # While a text is being read, it is no part of itself.
            self._read[text] = None
            self._depth += 1
            forms = dict.fromkeys((text, text[:1].lower() + text[1:]))
            readings = ((form, read(form)) for read in (self._exactly, self._by_template) for form in forms)
            found = (one if form == text else capitalised(one) for form, one in readings if one is not None)
            self._read[text] = next(found, None)
            self._depth -= 1
        return self._read.get(text)

    def _exactly(self, text: str) -> str | None:
        found = self._translation.messages.get(("", escaped(text)))
        return filled(found, {}) if found else None

    def _by_template(self, text: str) -> str | None:
        for pieces, translated in self._translation.templates:
            fits = text.startswith(pieces[0]) and text.endswith(pieces[-1])
            if fits and (values := self._values(text[len(pieces[0]) :], pieces[1:])) is not None:
                return filled(translated, values)
        return None

    def _values(self, text: str, pieces: list[str]) -> dict[str, str] | None:
        """What fills each placeholder, translated. `pieces` begin with one, and the text begins with its value."""
        name, after, *rest = pieces
        end = text.find(after) if rest else len(text) - len(after) if text.endswith(after) else -1
        while end >= 0 and self._tries < _MOST_TRIES:
            self._tries += 1
            if (value := self.value(text[:end], name)) is not None:
                values = self._values(text[end + len(after) :], rest) if rest else {}
                if values is not None:
                    return values | {name: value}
            end = text.find(after, end + 1) if rest else -1
        return None

    def value(self, text: str, placeholder: str) -> str | None:
        """`{number}` holds only that, or `seat {number}` would take in all of `seat 0's hand`."""
        if placeholder == "number":
            return text if _WORDLESS.fullmatch(text) else None
        if (found := self._single(text, placeholder)) is not None or ", " not in text:
            return found
        items, item = list[str](), ""
        for piece in text.split(", "):
            # A title may have a comma in it.
            item += piece
            found = self._single(item, placeholder) if item else None
            items, item = (items, f"{item}, ") if found is None else ([*items, found], "")
        return None if item else self._translation.listed(items)

    def _single(self, text: str, placeholder: str) -> str | None:
        """A placeholder such as `{zone}` or `{moves}` says what kind of name it holds, and `{code}` holds anything."""
        kind = placeholder.removesuffix("s")
        if placeholder == "code" or _WORDLESS.fullmatch(text):
            return text
        for context in (*[kind] * (kind in NAMES), "card", "member"):
            for name in (text, text[:1].lower() + text[1:]):
                if found := self._translation.messages.get((context, escaped(words(name)))):
                    return filled(found, {})
        return self.phrase(text)
