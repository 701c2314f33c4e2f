"""The language's types, and how their values are held.

Values are immutable. A seat, a zone, a card and an enum member are each a small integer. A card's name is the number of
its first copy, so one table of attributes serves both. A list is a tuple, and so is a record.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

Value = int | str | None | tuple["Value", ...] | Mapping["Value", "Value"]

Form = Literal[
    # What rule files can write
    "int", "bool", "text", "seat", "enum", "card", "name", "zone", "list", "record", "table", "optional", "none",
    "nothing", "effect",
    # What only compiled code holds
    "move", "choice", "verdict", "result", "question", "frame", "moment", "void", "any",
]  # fmt: skip


@dataclass(frozen=True, slots=True)
class Type:
    """`form` says which of the other fields matter.

    `enum` has `members`. `card`, `name` and `zone` have the `kinds` that the card may be. `list` and `optional` have an
    `item`. `table` has a `key` and an `item`. `record` has `parts`, and `fields` name them if the rules declared it.
    """

    form: Form
    label: str = field(default="", compare=False)
    members: tuple[str, ...] = ()
    kinds: frozenset[str] = frozenset()
    item: "Type | None" = None
    key: "Type | None" = None
    parts: "tuple[Type, ...]" = ()
    fields: tuple[str, ...] = ()
    # Its own form and that of every type inside it, and how deep lists and records lie inside each other there.
    forms: frozenset[Form] = field(init=False, compare=False, repr=False)
    depth: int = field(init=False, compare=False, repr=False)
    # Whether a card or a zone may be in it, so that it looks different to each viewer.
    holds_cards: bool = field(init=False, compare=False, repr=False)

    def __post_init__(self) -> None:
        inner = (self.item,) if self.item else self.parts
        object.__setattr__(self, "forms", frozenset({self.form}).union(*(one.forms for one in inner)))
        object.__setattr__(self, "holds_cards", not self.forms.isdisjoint(("card", "zone")))
        deepest = max((one.depth for one in inner), default=0)
        object.__setattr__(self, "depth", deepest + (self.form in ("list", "record")))

    @property
    def inner(self) -> "Type":
        return self.item or VOID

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
            case "record":
                return self.label or f"({', '.join(map(str, self.parts))})"
            case "name" | "zone":
                return self.form.title() + ("" if self.label == "Card" else f" of {self.label}")
        return self.label or self.form


INT = Type("int", "Int")
BOOL = Type("bool", "Bool")
TEXT = Type("text", "Text")
SEAT = Type("seat", "Seat")
NONE = Type("none", "none")
# An effect that lasts or waits: see effects.py.
EFFECT = Type("effect", "Effect")
# The items of `[]`.
NOTHING = Type("nothing", "nothing")
# What something gives that is run only for its effect.
VOID = Type("void")
# A move as the engine holds it: its number, then its arguments.
MOVE = Type("move")
# What a move's `pick` may pick: see choices.py.
CHOICE = Type("choice")
# Why a move is not legal: see verdicts.py.
VERDICT = Type("verdict")
# How a game has ended.
RESULT = Type("result")
# What a rule waits for, and where play goes on: see program.py.
QUESTION = Type("question")
FRAME = Type("frame")
# The whole table as it was at some moment.
MOMENT = Type("moment")


def list_of(item: Type) -> Type:
    return Type("list", item=item)


def optional(item: Type) -> Type:
    return item if item.form in ("optional", "none") else Type("optional", item=item)


def record_of(*parts: Type) -> Type:
    return Type("record", parts=parts)


def filler(of: Type) -> Value:
    """What a variable of this type holds if nothing else is said."""
    fillers: dict[Form, Value] = {"optional": None, "list": (), "bool": False, "text": ""}
    return tuple(map(filler, of.parts)) if of.form == "record" else fillers.get(of.form, 0)


def inside(value: Any, of: Type) -> Iterable[tuple[Any, Type]]:
    """The items of a list or the fields of a record, with their types."""
    return zip(value, of.parts, strict=True) if of.form == "record" else ((item, of.inner) for item in value)


def mapped(value: Any, of: Type, change: Callable[[Any, Type], Any]) -> Any:
    """The value with each single value inside it changed."""
    if value is None:
        return None
    of = of.plain
    return tuple(mapped(*one, change) for one in inside(value, of)) if of.depth else change(value, of)


def sort_key(value: Any) -> Any:
    """What to sort values of one type by, since none compares with nothing else."""
    return () if value is None else (tuple(map(sort_key, value)) if type(value) is tuple else value,)


def leaves(value: Any, of: Type) -> Iterator[tuple[Any, Type]]:
    """The single values inside a value, with their types."""
    if value is None:
        return
    of = of.plain
    if of.depth:
        for one in inside(value, of):
            yield from leaves(*one)
    else:
        yield value, of
