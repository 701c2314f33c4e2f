"""Short ways to make common nodes."""

from referee.compiler.ir import operations as ops
from referee.compiler.ir.nodes import Apply, Arm, Const, Do, Expr, If, Local, Logic, Stmt, Use
from referee.compiler.ir.operations import Operation
from referee.runtime.types import BOOL, INT, NONE, TEXT, Type
from referee.syntax.source import Place

TRUE = Const(True, BOOL)
FALSE = Const(False, BOOL)
NO_VALUE = Const(None, NONE)


def number(value: int) -> Const:
    return Const(value, INT)


def text(value: str) -> Const:
    return Const(value, TEXT)


def use(local: Local) -> Use:
    return Use(local, local.type)


def apply(operation: Operation, *args: Expr, of: Type | None = None, place: Place | None = None) -> Apply:
    """`of` is the type of the result, where the operation's signature leaves that open."""
    return Apply(operation, args, of or operation.result, place)


def do(operation: Operation, *args: Expr, place: Place | None = None) -> Do:
    return Do(Apply(operation, args, operation.result, place), place)


def step(place: Place) -> Do:
    """One of the steps that the rules may take between two decisions."""
    return Do(Apply(ops.STEP, (), ops.STEP.result, place))


def negated(test: Expr) -> Apply:
    return Apply(ops.NOT, (test,), BOOL)


def every(*tests: Expr) -> Expr:
    return Logic("and", tests) if len(tests) > 1 else tests[0] if tests else TRUE


def when(test: Expr, *body: Stmt, place: Place | None = None) -> If:
    return If((Arm(test, body),), (), place)
