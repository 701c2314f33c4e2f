"""The rules and definitions that are watched, and the hooks on them, as they are kept until they are woven in."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

from referee.compiler import ir
from referee.compiler.ir.module import Module
from referee.runtime.layout import EffectInfo, Family
from referee.runtime.types import EFFECT, INT, Type, list_of
from referee.syntax import tree
from referee.syntax.source import Place

# The last four end a lasting effect: `heard` is for a `whenever` that works once.
Timing = tree.Timing | Literal["adjust", "until", "until next", "until before", "heard"]


@dataclass(eq=False)
class Bearer:
    """A card, a kind or an ability. What stands under it is one member of the enum `Ability`.

    `kinds` are those of the cards that can have it, and `cards` those on which it is printed.
    """

    number: int
    kinds: frozenset[str] = frozenset()
    cards: Sequence[int] = ()


@dataclass(eq=False)
class Deferred:
    """The body of a `whenever` or a `later`. `recalled` has the code for each value that it keeps as it was."""

    info: EffectInfo
    body: ir.Function
    source: ir.Expr
    told: ir.Expr
    recalled: dict[ir.Local, tuple[ir.Local, ir.Expr]] = field(default_factory=dict)


@dataclass(eq=False)
class Hook:
    """A trigger, a replacement or a modifier: the game's own, a `bearer`'s, or that of the effects that a `line` makes.

    A bearer's is `bound` if `this` is one of the arguments, and otherwise works in `zones`. That of an effect starts by
    declaring the locals that the effect has `kept`, and is `pinned` if it is for just the card or seat that it is on.
    A `whenever` has no action, but is `deferred`.
    """

    timing: Timing
    name: str
    place: Place
    tests: list[ir.Expr] = field(default_factory=list)
    action: ir.Block = ()
    bearer: Bearer | None = None
    bound: ir.Local | None = None
    zones: list[Family] = field(default_factory=list)
    line: EffectInfo | None = None
    kept: ir.Block = ()
    pinned: bool = False
    deferred: Deferred | None = None


class Watched:
    """A rule or a definition, with the hooks on it. They share its parameters, and the locals here."""

    def __init__(self, module: Module, target: ir.Function, me: ir.Local, card: Type, abilities: Type) -> None:
        self.target = target
        self.hooks: list[Hook] = []
        # The card or the effect whose turn it is, and that card's abilities where those can change.
        self.this = ir.Local("this", card)
        self.has = ir.Local("has", abilities)
        self.effect = ir.Local("effect", EFFECT)
        self.value = ir.Local("value", target.result, mutable=True)
        # The replacements that have already had their turn at this event.
        self.used = ir.Local("", list_of(INT))
        # What `proceed` calls. `me`, which a move's hooks do not list, and the other parameters that users never see
        # have no name here.
        params = [ir.Local("" if param is me else param.name, param.type) for param in target.params]
        self.chain = module.function(target.name, target.place, [*params, self.used])
        self.listed = [param for param, seen in zip(target.params, params, strict=True) if seen.name]
