"""The typed intermediate form: one kind of node for expressions and statements, and nothing of Python.

Expressions, with what `data` holds in brackets:

    const [value]           local [Local]            read: owner? [Variable]
    call: args [Function]   nested: args [Function], a call that may come back to its caller
    and, or: args           choose: test, yes, no    lookup: index [tuple]      is: test [what it tells of a local]
    fold: loops [how]       bind: value [Local], which is always true           then: binds, value
    attempt: a value, or none if working it out fails                           and those in operators.py

Statements:

    block: statements       let, assign: value [Local]      write: owner?, value [Variable]     do: expression
    if: test, block, ..., else block      for: items, block [Local]      loop: block      break      return: value?
    yield: value, key?, which adds to the enclosing fold    finish: ending        step, tick: see runtime/budget.py
    pause: values [Local for the answer]: see runtime/program.py               expire [Variable]
"""

from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass, field
from typing import Any

from referee.runtime.layout import Variable
from referee.runtime.types import BOOL, INT, UNKNOWN, Type
from referee.syntax.source import Place


@dataclass(slots=True, eq=False)
class Local:
    name: str
    type: Type
    mutable: bool = False
    # For a move's parameter: what it was picked from.
    origin: "Op | None" = None


@dataclass(slots=True, eq=False)
class Op:
    code: str
    type: Type = UNKNOWN
    args: tuple["Op", ...] = ()
    data: Any = None
    place: Place | None = None

    def walk(self) -> Iterator["Op"]:
        pending = [self]
        while pending:
            op = pending.pop()
            yield op
            pending += op.args

    def with_args(self, args: tuple["Op", ...]) -> "Op":
        return Op(self.code, self.type, args, self.data, self.place)

    def rewritten(self, change: Callable[["Op"], "Op"]) -> "Op":
        """Apply `change` to every node, from the leaves up."""
        return change(self.with_args(tuple([arg.rewritten(change) for arg in self.args])) if self.args else self)


@dataclass(slots=True, eq=False)
class Function:
    """A definition, a rule, or a part of one. `symbol` is its name in generated code, and holds no text of a user's."""

    symbol: str
    name: str
    place: Place
    params: list[Local]
    result: Type | None = None
    body: Op = field(default_factory=lambda: Op("block"))
    # Whether play starts here, so that it must take and return frames even if it never pauses.
    starts: bool = False


def const(value: Any, of: Type = INT) -> Op:
    return Op("const", of, (), value)


# An `attempt` lets the time guard stop the match, unless it has this mark: it is not part of any move.
OUTSIDE_PLAY = "outside play"
_STATEMENTS = ("let", "assign", "write", "do", "if", "for", "loop", "return", "yield", "finish", "step", "pause")
TRUE = const(True, BOOL)
FALSE = const(False, BOOL)


def use(local: Local) -> Op:
    return Op("local", local.type, (), local)


def make(code: str, of: Type, *args: Op, data: Any = None, place: Place | None = None) -> Op:
    return Op(code, of, args, data, place)


def block(*statements: Op) -> Op:
    flat = [inner for one in statements for inner in (one.args if one.code == "block" else (one,))]
    return Op("block", UNKNOWN, tuple(flat))


def when(test: Op, *statements: Op) -> Op:
    return Op("if", UNKNOWN, (test, block(*statements), block()))


def every(*tests: Op) -> Op:
    return Op("and", BOOL, tests) if len(tests) > 1 else tests[0] if tests else TRUE


def negated(test: Op) -> Op:
    return Op("not", BOOL, (test,))


def let(local: Local, value: Op, place: Place | None = None) -> Op:
    return Op("let", UNKNOWN, (value,), local, place)


def assign(local: Local, value: Op, place: Place | None = None) -> Op:
    return Op("assign", UNKNOWN, (value,), local, place)


def each(local: Local, items: Op, *statements: Op, place: Place | None = None) -> Op:
    return Op("for", UNKNOWN, (items, block(*statements)), local, place)


def call(function: Function, *args: Op, place: Place | None = None) -> Op:
    return Op("call", function.result or UNKNOWN, args, function, place)


def do(effect: Op, place: Place | None = None) -> Op:
    return Op("do", UNKNOWN, (effect,), None, place or effect.place)


def returning(*value: Op, place: Place | None = None) -> Op:
    return Op("return", UNKNOWN, value, None, place)


def read(variable: Variable, *owner: Op) -> Op:
    return Op("read", variable.type, owner, variable)


def write(variable: Variable, *owner_and_value: Op, place: Place | None = None) -> Op:
    return Op("write", UNKNOWN, owner_and_value, variable, place)


def lookup(table: tuple[Any, ...], index: Op, of: Type = BOOL) -> Op:
    return Op("lookup", of, (index,), table)


def fold(how: str, of: Type, loops: Op) -> Op:
    """`how` is list, sorted, moves, sum, count, any, all, first, last, max or min."""
    return Op("fold", of, (loops,), how)


def give(*value_and_key: Op) -> Op:
    return Op("yield", UNKNOWN, value_and_key)


def pack(*values: Op, of: Type = UNKNOWN) -> Op:
    return Op("tuple", of, values)


def shape(op: Op) -> Hashable:
    """Equal for expressions that are written alike."""
    data = op.data if op.data is None or isinstance(op.data, int | str) else id(op.data)
    return op.code, data, tuple(map(shape, op.args))


def placed(op: Op, place: Place | None) -> Op:
    """Give each statement the place that it takes from those around it, so that it keeps its line wherever it goes."""
    if op.code in _STATEMENTS:
        place = op.place or place
        return Op(op.code, op.type, tuple([placed(arg, place) for arg in op.args]), op.data, place)
    inner = op.place or place if op.code == "same" else place
    return op.with_args(tuple([placed(arg, inner) for arg in op.args])) if op.args else op


def substituted(op: Op, local: Local, value: Op) -> Op:
    return op.rewritten(lambda one: value if one.code == "local" and one.data is local else one)


def free_locals(*ops: Op) -> list[Local]:
    """The locals that are read or set here, and declared elsewhere."""
    own = {one.data for op in ops for one in op.walk() if one.code in ("for", "let", "bind")}
    return [local for local in {local: None for op in ops for local in locals_in(op)} if local not in own]


def locals_in(op: Op) -> dict[Local, None]:
    """The locals that are read or set, in a fixed order."""
    return {one.data: None for one in op.walk() if one.code in ("local", "assign")}
