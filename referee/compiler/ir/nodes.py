"""The nodes of the intermediate form. No node is changed once it is made: a pass makes new ones.

The parts of an expression are worked out once each, from left to right, unless its class says otherwise. A local is in
scope from its declaration to the end of that block.
"""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import ClassVar, Literal, Self

from msgspec import Struct, structs

from referee.compiler.ir.operations import PURE, Effect, Operation
from referee.runtime.layout import DecisionInfo, MoveInfo, Sentence, Variable
from referee.runtime.types import BOOL, FRAME, MOVE, QUESTION, VERDICT, VOID, Type, Value, optional, record_of
from referee.syntax.source import Place

# The annotations of fields that hold other nodes.
_MANY, _BLOCK, _ARMS = "tuple[Expr, ...]", "Block", "tuple[Arm, ...]"
_HOLDING_NODES = ("Expr", "Expr | None", _MANY, _BLOCK, _ARMS)


class Node(Struct, eq=False):
    """An expression, a statement, or an arm of an `If`.

    A class's annotations say which of its fields hold nodes, so no traversal has to be written for it.
    """

    # Those fields: their names, and their positions with their annotations.
    child_fields: ClassVar[tuple[str, ...]]
    child_positions: ClassVar[tuple[tuple[int, str], ...]]

    def __init_subclass__(cls) -> None:
        holding = {(at, of): name for at, (name, of) in enumerate(cls.__annotations__.items()) if of in _HOLDING_NODES}
        cls.child_fields, cls.child_positions = tuple(holding.values()), tuple(holding)
        for name, of in cls.__annotations__.items():
            if name not in cls.child_fields and re.search(r"\b(Expr|Stmt|Block|Arm|Node)\b", of):
                raise TypeError(f"No pass would find the nodes in {cls.__name__}.{name}. Use one of {_HOLDING_NODES}.")

    def children(self) -> list[Node]:
        found: list[Node] = []
        for name in self.child_fields:
            part = getattr(self, name)
            if type(part) is tuple:
                found += part
            elif part is not None:
                found.append(part)
        return found

    def mapped(self, expression: Callable[[Expr], Expr], block: Callable[[Block], Block]) -> Self:
        """A copy whose own expressions and blocks have gone through these functions, in order."""
        if not self.child_fields:
            return self
        parts = list(structs.astuple(self))
        for at, of in self.child_positions:
            if not (part := parts[at]):
                continue
            if of == _MANY:
                parts[at] = tuple(map(expression, part))
            elif of == _BLOCK:
                parts[at] = block(part)
            elif of == _ARMS:
                parts[at] = tuple([arm.mapped(expression, block) for arm in part])
            else:
                parts[at] = expression(part)
        return type(self)(*parts)

    def __repr__(self) -> str:
        parts = (getattr(self, name) for name in self.__struct_fields__ if name not in ("type", "place"))
        return f"{type(self).__name__}({', '.join(f'{part!r:.300}' for part in parts)})"


@dataclass(slots=True, eq=False, repr=False)
class Local:
    """A parameter or a local name. Only a `mutable` one can be assigned."""

    name: str
    type: Type
    mutable: bool = False

    def __repr__(self) -> str:
        return self.name


@dataclass(slots=True, eq=False, repr=False)
class Function:
    """A definition, a rule, or a part of one. `symbol` is its name to a back end, and holds no text of a user's."""

    symbol: str
    name: str
    place: Place
    params: list[Local]
    result: Type = VOID
    body: Block = ()
    # Whether play starts here, so that it must take and give frames even if it never waits.
    starts: bool = False
    # What a call of it may do, as last worked out from the call graph.
    effects: Effect = PURE

    def __repr__(self) -> str:
        return f"{self.symbol}<{self.name}>"


@dataclass(slots=True, eq=False, repr=False)
class Continuation(Function):
    """The rest of a rule, from a point where it may have waited. Its one parameter, if it has one, is the answer.

    It gets `saved` from its frame: first its caller's frame, then the locals that it still needs.
    """

    number: int = 0
    saved: tuple[Local, ...] = ()


@dataclass(frozen=True, eq=False, repr=False)
class Signal:
    """A step of a scenario, for whoever runs it to act on. `text` is the step as typed.

    kind            name                        values, whose `types` it has
    begin           the function to start       the rule's arguments
    fix             dice, draws or random       numbers, or cards or their names
    play, refuse    the move                    the seat, then its arguments (`because`: a requirement or a code)
    drop_out        nothing                     the seat
    expect          the comparison, or nothing  whether it holds, then both sides of a comparison
    expect_ask      the decision                the seats
    expect_finish   the reason                  the winners, the payoffs; None for those not stated
    """

    kind: Literal["begin", "fix", "play", "refuse", "drop_out", "expect", "expect_ask", "expect_finish"]
    place: Place
    text: str
    name: str
    types: tuple[Type, ...]
    because: str = ""


# Expressions


class Const(Node):
    """A fixed value."""

    value: Value
    type: Type

    @property
    def number(self) -> int:
        assert isinstance(self.value, int)
        return self.value

    @property
    def items(self) -> tuple[Value, ...]:
        assert isinstance(self.value, tuple)
        return self.value


class Use(Node):
    """The value of a local. A test may have shown it to be of fewer kinds than it was declared with."""

    local: Local
    type: Type


class Read(Node):
    """The value of a variable: the table's, or that of the seat or the card that `owner` gives."""

    variable: Variable
    owner: Expr | None = None

    @property
    def type(self) -> Type:
        return self.variable.type


class Lookup(Node):
    """One of some fixed values, of which there is one for every seat, card or zone."""

    values: tuple[Value, ...]
    index: Expr
    type: Type = BOOL


class Apply(Node):
    """One of the operations. One that can fail has the `place` that is then named."""

    operation: Operation
    args: tuple[Expr, ...]
    type: Type
    place: Place | None = None


class Call(Node):
    """A call of a function. A `counted` one may come back to its caller, and fails past the limit on depth.

    If the variable `looking_back` holds an earlier table, the function reads that one. It must change nothing.
    """

    function: Function
    args: tuple[Expr, ...]
    place: Place | None = None
    counted: bool = False
    looking_back: Variable | None = None

    @property
    def type(self) -> Type:
        return self.function.result


class Logic(Node):
    """`and` or `or` of any number of parts. It stops at the first that decides it."""

    operator: Literal["and", "or"]
    parts: tuple[Expr, ...]

    @property
    def type(self) -> Type:
        return BOOL


class Select(Node):
    """`yes` if the test holds, and otherwise `no`. The other one is not worked out."""

    test: Expr
    yes: Expr
    no: Expr
    type: Type


class With(Node):
    """A value, in the scope of some `Let`s."""

    lets: Block
    value: Expr

    @property
    def type(self) -> Type:
        return self.value.type


FoldKind = Literal["list", "sorted", "moves", "sum", "count", "last", "max", "min", "any", "all", "first"]


class Fold(Node):
    """What comes of all the items that the body yields. The body has only `Let`, `For`, `If`, `Yield` and ticks.

    `sorted` goes by each item's key, and keeps ties in order. `moves` is a list that is never stored. `count` works out
    only those items that use chance. With a `limit`, it fails at the item that passes it. An item then
    counts as one, and as one more for each item or field inside it, at every depth.
    """

    kind: FoldKind
    body: Block
    type: Type
    place: Place | None = None
    limit: int | None = None


class Try(Node):
    """The value, or none if working it out fails.

    The time guard still stops the match, as nothing in play may depend on it, unless this is `outside_play`.
    """

    value: Expr
    outside_play: bool = False

    @property
    def type(self) -> Type:
        return optional(self.value.type)


class NewList(Node):
    """A list of these items."""

    items: tuple[Expr, ...]
    type: Type


class NewRecord(Node):
    """Values of any types, held together: a record that the rules `declared`, or some to hand to the runtime."""

    items: tuple[Expr, ...]
    declared: Type | None = None

    @property
    def type(self) -> Type:
        return self.declared or record_of(*(item.type for item in self.items))


class Part(Node):
    """A field of a record, counting from 0."""

    record: Expr
    index: int

    @property
    def type(self) -> Type:
        return self.record.type.parts[self.index]


class NewMove(Node):
    """A legal move, as it is listed: a choice stands where its picks will go."""

    info: MoveInfo
    args: tuple[Expr, ...]

    @property
    def type(self) -> Type:
        return MOVE


class MoveArgument(Node):
    """An argument, counting from 0, of a move that was made and is known to be that of `info`."""

    move: Expr
    info: MoveInfo
    index: int

    @property
    def type(self) -> Type:
        return self.info.params[self.index][1]


class Completable(Node):
    """Whether a listed move's choice can be made in a way that `judge` accepts. It fails if the judge does."""

    judge: Function
    seat: Expr
    move: Expr
    info: MoveInfo
    context: tuple[Expr, ...]
    place: Place

    @property
    def type(self) -> Type:
        return BOOL


class Refusal(Node):
    """What a judge gives for an illegal move: see runtime/verdicts.py."""

    verdict: str
    index: int
    detail: Expr | None = None

    @property
    def type(self) -> Type:
        return VERDICT


class Changed(Node):
    """Whether a variable differs from its first value, for any owner."""

    variable: Variable

    @property
    def type(self) -> Type:
        return BOOL


class Ask(Node):
    """A decision for a seat with its legal moves, or for a list of seats with a list of moves for each."""

    who: Expr
    moves: Expr
    decision: DecisionInfo
    context: tuple[Expr, ...] = ()

    @property
    def type(self) -> Type:
        return QUESTION


class Tell(Node):
    """A scenario's signal, with its values. It has no answer."""

    signal: Signal
    values: tuple[Expr, ...]

    @property
    def type(self) -> Type:
        return QUESTION


# The next three come only from the pass that makes continuations.


class NewFrame(Node):
    """A continuation with the values of its `saved` locals."""

    continuation: Continuation
    values: tuple[Expr, ...]

    @property
    def type(self) -> Type:
        return FRAME


class Enter(Node):
    """Runs a continuation at once. That is the same as giving its frame to the run loop, and quicker."""

    continuation: Continuation
    values: tuple[Expr, ...]

    @property
    def type(self) -> Type:
        return FRAME


class Suspend(Node):
    """Stops the run loop with a question, and the frame to give the answer to."""

    frame: Expr
    question: Expr

    @property
    def type(self) -> Type:
        return FRAME


# Statements. `place` is the line that one was written as, if it was.


class Let(Node):
    """Declares a local."""

    local: Local
    value: Expr
    place: Place | None = None


class Assign(Node):
    """Changes a local."""

    local: Local
    value: Expr
    place: Place | None = None


class Write(Node):
    """Changes a variable. Working out `owner` has no effects."""

    variable: Variable
    owner: Expr | None
    value: Expr
    place: Place | None = None


class Reset(Node):
    """Gives a variable its first value, for every owner."""

    variable: Variable
    place: Place | None = None


class Remember(Node):
    """Notes what a secret variable was picked from, for `resample`: a list, a choice, or none if that is not known.

    With no `origin`, it holds no secret. With no `owner`, that is so for all.
    """

    variable: Variable
    owner: Expr | None
    origin: Expr | None
    place: Place | None = None


class Do(Node):
    """Works out a value for its effects."""

    value: Expr
    place: Place | None = None


class Say(Node):
    """Tells a sentence, with a record of its values or none, to some seats or to all. Only for when `WATCHED`."""

    sentence: Sentence
    values: Expr
    audience: Expr
    place: Place | None = None


class Arm(Node):
    """A test of an `If`, and what runs if it holds."""

    test: Expr
    body: Block


class If(Node):
    """Runs the first arm whose test holds."""

    arms: tuple[Arm, ...]
    otherwise: Block = ()
    place: Place | None = None

    @property
    def only(self) -> Arm | None:
        """The arm, if there is just one and nothing otherwise."""
        return self.arms[0] if len(self.arms) == 1 and not self.otherwise else None


class For(Node):
    """Runs the body for each item of a list."""

    local: Local
    items: Expr
    body: Block
    place: Place | None = None


class Repeat(Node):
    """Runs the body `count` times, with `local` counting from 0."""

    local: Local
    count: Expr
    body: Block
    place: Place | None = None


class Loop(Node):
    """Runs the body until it is left."""

    body: Block
    place: Place | None = None


class Break(Node):
    """Leaves the innermost loop."""

    place: Place | None = None


class Return(Node):
    """Leaves the function."""

    value: Expr | None = None
    place: Place | None = None


class Yield(Node):
    """Gives an item to the innermost fold, with its key if that is `sorted`."""

    value: Expr
    key: Expr | None = None
    place: Place | None = None


class Finish(Node):
    """Ends the game."""

    result: Expr
    place: Place | None = None


class CheckWins(Node):
    """Ends the game if a win condition holds. The pass that tracks wins replaces it."""

    place: Place | None = None


class Wait(Node):
    """Waits on a question, and declares its answer. The pass that makes continuations replaces it."""

    local: Local
    question: Expr
    place: Place | None = None


Expr = (
    Const | Use | Read | Lookup | Apply | Call | Logic | Select | With | Fold | Try | NewList | NewRecord | Part
    | NewMove | MoveArgument | Completable | Refusal | Changed | Ask | Tell | NewFrame | Enter | Suspend
)  # fmt: skip
Stmt = (
    Let | Assign | Write | Reset | Remember | Do | Say | If | For | Repeat | Loop | Break | Return | Yield | Finish
    | CheckWins | Wait
)  # fmt: skip
Block = tuple[Stmt, ...]
# The statements that declare their `local`, and those that leave their block.
Declaring = Let | For | Repeat | Wait
Leaving = Break | Return | Finish
