"""A whole game in the intermediate form: what the checker makes, the passes change, and a back end spells out."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from referee.compiler.ir import operations as ops
from referee.compiler.ir.making import apply, every, use, when
from referee.compiler.ir.nodes import Const, Continuation, Expr, Fold, For, Function, Let, Local, Yield
from referee.compiler.ir.walking import substituting
from referee.runtime import slots
from referee.runtime.layout import DecisionInfo, Design, Family, Layout, MoveInfo, Sentence, Variable
from referee.runtime.types import BOOL, INT, SEAT, VOID, Type, Value, filler, list_of
from referee.syntax.source import Place

# The parts of a table that every game has and that compiled code reads: see runtime/slots.py.
ACTIVE = Variable("active", "table", slots.ACTIVE, SEAT)
DIRTY = Variable("dirty", "table", slots.DIRTY, INT)
ARMED = Variable("armed", "table", slots.ARMED, INT)
PEEKED = Variable("peeked", "table", slots.PEEKED, BOOL)


class Pick(NamedTuple):
    """How a parameter picks several things. `most` is none for `pick all`."""

    least: Expr
    most: Expr
    ordered: Expr
    repeats: Expr


@dataclass(eq=False)
class Offer:
    """A move's parameter: `item` goes over `source` and must pass `tests`. With a `pick`, `local` is a list of such."""

    local: Local
    item: Local
    source: Expr
    tests: list[Expr]
    pick: Pick | None
    place: Place

    def candidates(self, source: Expr | None = None) -> Expr:
        """The list of all that could be taken, or the choice among them. `source` may stand in for its own."""
        one = Local(self.item.name, self.item.type)
        passes = substituting(self.item, use(one)).expression(every(*self.tests))
        loop = For(one, source or self.source, (when(passes, Yield(use(one))),))
        listed = Fold("list", (loop,), list_of(self.item.type), self.place)
        return apply(ops.NEW_CHOICE, listed, *self.pick, place=self.place) if self.pick else listed


@dataclass(eq=False)
class Requirement:
    """A `require` line. `number` is its index in its MoveInfo, and `values` fill its message."""

    test: Expr
    number: int
    values: Expr
    place: Place


@dataclass(eq=False)
class Guard:
    """What makes a move legal. `context` is the locals of the enclosing rule that a `choose` uses."""

    info: MoveInfo
    seat: Local
    place: Place
    offers: list[Offer] = field(default_factory=list)
    lines: list[Requirement | Let] = field(default_factory=list)
    context: list[Local] = field(default_factory=list)

    @property
    def requirements(self) -> list[Requirement]:
        return [line for line in self.lines if isinstance(line, Requirement)]

    def expressions(self) -> list[Expr]:
        parts = [(line.value,) if isinstance(line, Let) else (line.test, line.values) for line in self.lines]
        return [*(offer.candidates() for offer in self.offers), *(one for part in parts for one in part)]


class DecisionCode(NamedTuple):
    """`lister` gives a seat's legal moves, and `dispatcher` runs the one that it made."""

    info: DecisionInfo
    lister: Function
    dispatcher: Function


class Win(NamedTuple):
    """Each function takes a seat. `ending` gives the result if `condition` holds."""

    condition: Function
    ending: Function


class InnerGames(NamedTuple):
    """`functions` are those that `game` statements call. A game's `result` is set while it is being left."""

    result: Variable
    between: Variable
    functions: set[Function]


@dataclass(eq=False)
class Scenario:
    """`options` are those that it must run with. They are not applied to the game that it was compiled in."""

    name: str
    place: Place
    function: str
    options: dict[str, Value] = field(default_factory=dict)


class Module:
    """`top` is the place that is named for what belongs to no line."""

    def __init__(self, top: Place) -> None:
        self.top = top
        self.layout = Layout()
        self.functions: list[Function] = []
        self.guards: dict[MoveInfo, Guard] = {}
        self.decisions: dict[str, DecisionCode] = {}
        self.wins: list[Win] = []
        self.inner_games: InnerGames | None = None
        self.own_variables: dict[str, Variable] = {}
        # Where each trigger and modifier is written, and what a message calls it.
        self.hook_titles: list[tuple[Place, str]] = []
        # Where each `whenever` and `later` is written, by its number among the effects.
        self.deferred_at: dict[int, Place] = {}
        self._symbols = 0

        # What code outside the rules calls.
        self.main: Function | None = None
        self.check_wins = self.function("wins", top, [])
        # Ends the match when a seat drops out, if play cannot go on after that.
        self.last_rule: Function | None = None
        self.estimate: Function | None = None
        self.abilities: Function | None = None
        self.assumptions: list[Function] = []
        self.seen_by: dict[Family, Function] = {}
        self.displays: list[Function] = []
        self.texts: dict[Design, tuple[Sentence, Function]] = {}
        self.scenarios: list[Scenario] = []
        # Each variable's first value, or the function that gives it from the owner. They are worked out in this order.
        self.first_values: dict[Variable, Const | Function] = {}

        # What the passes add. The masks are of the win conditions that read each family of zones, and where a card is.
        self.judges: dict[MoveInfo, Function] = {}
        self.zone_masks: dict[str, int] = {}
        self.card_masks: dict[int, int] = {}
        self.continuations: list[Continuation] = []

    def function(self, name: str, place: Place, params: Iterable[Local], result: Type = VOID) -> Function:
        self.functions.append(Function(f"f{self._symbols}", name, place, list(params), result))
        self._symbols += 1
        return self.functions[-1]

    def own_variable(self, name: str, of: Type, *, owner: str = "table", kept: bool = False) -> Variable:
        """A variable that no file declares, made when first asked for. It has no slot until `place_own_variables`."""
        if name not in self.own_variables:
            self.own_variables[name] = variable = Variable(f"({name})", owner, -1, of, private=True, kept=kept)
            self.first_values[variable] = Const(filler(of), of)
        return self.own_variables[name]

    def place_own_variables(self) -> None:
        for variable in self.own_variables.values():
            variable.slot = slots.FIRST_VARIABLE + len(self.layout.variables)
            self.layout.variables.append(variable)

    def entry_points(self) -> list[Function]:
        """The functions that code outside the rules calls, but for scenarios and the listers and judges of moves."""
        first_values = (one for one in self.first_values.values() if isinstance(one, Function))
        texts = (function for _, function in self.texts.values())
        named = (self.main, self.last_rule, self.estimate, self.abilities, self.check_wins)
        return [*filter(None, named), *first_values, *self.displays, *self.assumptions, *self.seen_by.values(), *texts]

    def count_of(self, owner: str) -> int:
        """How many there are of a zone or a variable that belongs to the `table`, to each `seat` or to each `card`."""
        return len(self.layout.cards) if owner == "card" else self.layout.seats if owner == "seat" else 1
