"""The language's types, and how their values are held.

Values are immutable. A seat, a zone, a card and an enum member are each a small integer. A card's name is the number of
its first copy, so one table of attributes serves both. A list is a tuple.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True, slots=True)
class Type:
    """`form` says which of the other fields matter.

    `enum` has `members`. `card`, `name` and `zone` have the `kinds` that the card may be. `list` and `optional` have an
    `item`. `table` has a `key` and an `item`.
    """

    form: str
    label: str = field(default="", compare=False)
    members: tuple[str, ...] = ()
    kinds: frozenset[str] = frozenset()
    item: "Type | None" = None
    key: "Type | None" = None

    @property
    def inner(self) -> "Type":
        return self.item or UNKNOWN

    @property
    def plain(self) -> "Type":
        """The type without its `?`."""
        return self.inner if self.form == "optional" else self

    def __str__(self) -> str:
        match self.form:
            case "list":
                return f"[{self.item}]"
            case "optional":
                return f"{self.item}?"
            case "table":
                return f"{{{self.key}: {self.item}}}"
            case "name" | "zone":
                return self.form.title() + ("" if self.label == "Card" else f" of {self.label}")
        return self.label


INT = Type("int", "Int")
BOOL = Type("bool", "Bool")
TEXT = Type("text", "Text")
SEAT = Type("seat", "Seat")
NONE = Type("none", "none")
# The items of `[]`.
NOTHING = Type("nothing", "nothing")
# A value that only generated code sees, and the type of a statement.
UNKNOWN = Type("unknown", "unknown")
# A move as the engine holds it: its number, then its arguments.
MOVE = Type("move", "move")


def list_of(item: Type) -> Type:
    return Type("list", item=item)


def optional(item: Type) -> Type:
    return item if item.form in ("optional", "none") else Type("optional", item=item)


def leaves(value: Any, of: Type) -> Iterator[tuple[Any, Type]]:
    """The single values inside a value, with their types."""
    if value is None:
        return
    of = of.plain
    if of.form == "list":
        for item in value:
            yield from leaves(item, of.inner)
    else:
        yield value, of
