"""Checks that a module is well formed. Tests run it after every pass, to pin a fault on the pass that made it.

Types are compared by how their values are held. The kinds of cards and the members of enums are the checker's business:
a pass may move a test ahead of the one that narrowed its card.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from typing import assert_never

from referee.compiler.ir import nodes as ir
from referee.compiler.ir import operations as ops
from referee.compiler.ir.module import Guard, Module
from referee.compiler.ir.operations import Effect
from referee.compiler.ir.walking import applied, effects, is_total
from referee.runtime.layout import Variable
from referee.runtime.types import (
    BOOL,
    CHOICE,
    FRAME,
    INT,
    MOVE,
    NONE,
    NOTHING,
    QUESTION,
    RESULT,
    SEAT,
    VOID,
    Type,
    Value,
    inside,
    list_of,
    optional,
    record_of,
)

_NUMBERED = ("seat", "card", "name", "zone", "enum")
_IN_FOLDS = ir.Let | ir.For | ir.If | ir.Yield | ir.Do


class Malformed(Exception):
    """A fault of the compiler's own."""


def verify(module: Module, after: str, gone: Collection[type[ir.Node]] = ()) -> None:
    """`after` names the last pass, and `gone` is the nodes that the passes so far have replaced."""
    verifier, where = _Verifier(module, gone), ""
    try:
        for function in module.functions:
            where = f"{function!r}, from {function.place}"
            verifier.function(function)
        for guard in () if module.judges else module.guards.values():
            where = f"the move {guard.info.name}"
            verifier.guard(guard)
    except Malformed as error:
        raise Malformed(f"after {after}, in {where}: {error}") from None


def holds(want: Type, have: Type) -> bool:
    """Whether a value of one type can stand where the other is wanted."""
    if have is want or have.form == "nothing":
        return True
    if want.form == "optional":
        return have.form == "none" or holds(want.inner, have.plain)
    if want.form != have.form or len(want.parts) != len(have.parts):
        return False
    return all(map(holds, want.parts, have.parts)) and (want.item is None or holds(want.inner, have.inner))


def _wider(one: Type, other: Type) -> Type | None:
    if holds(one, other) or holds(other, one):
        return one if holds(one, other) else other
    if "none" in (one.form, other.form):
        return optional(other if one.form == "none" else one)
    if "optional" in (one.form, other.form):
        inner = _wider(one.plain, other.plain)
        return inner and optional(inner)
    inner = _wider(one.inner, other.inner) if one.form == other.form == "list" else None
    return inner and list_of(inner)


def _matches(pattern: Type, have: Type, bound: dict[str, Type]) -> bool:
    """Whether a type fits a part of a signature. `bound` collects what `T` and `U` must be."""
    if pattern.form == "any":
        wider = _wider(bound.get(pattern.label, NOTHING), have)
        bound[pattern.label] = wider or NOTHING
        return wider is not None
    if pattern.form == "optional":
        return have.form == "none" or _matches(pattern.inner, have.plain, bound)
    if pattern.form != have.form:
        return have.form == "nothing"
    keys = pattern.key is None or have.key is None or _matches(pattern.key, have.key, bound)
    return keys and (pattern.item is None or _matches(pattern.item, have.inner, bound))


def _filled(pattern: Type, bound: dict[str, Type]) -> Type:
    if pattern.form == "any":
        return bound.get(pattern.label, NOTHING)
    if pattern.item is None:
        return pattern
    return (optional if pattern.form == "optional" else list_of)(_filled(pattern.item, bound))


def _is_a(value: Value, of: Type) -> bool:
    if value is None:
        return of.form in ("optional", "none")
    of = of.plain
    if isinstance(value, tuple):
        return of.depth > 0 and all(_is_a(*one) for one in inside(value, of))
    if isinstance(value, int):
        return of.form in (("bool",) if isinstance(value, bool) else ("int", *_NUMBERED))
    return of.form == ("text" if isinstance(value, str) else "table")


@dataclass(frozen=True)
class _Context:
    """What surrounds a node. `scope` grows as a block goes on."""

    result: Type
    scope: set[ir.Local]
    in_loop: bool = False
    fold: ir.Fold | None = None


class _Verifier:
    def __init__(self, module: Module, gone: Collection[type[ir.Node]]) -> None:
        self._gone = gone
        self._functions = set(module.functions)
        self._tables: set[tuple[int, Type]] = set()

    def function(self, function: ir.Function) -> None:
        saved = function.saved if isinstance(function, ir.Continuation) else ()
        self._block(function.body, _Context(function.result, {*function.params, *saved}))
        # The bodies of listers are empty until the pass that builds them.
        _require(function.result == VOID or not function.body or _leaves(function.body), "it may give no value")

    def guard(self, guard: Guard) -> None:
        at = _Context(VOID, {guard.seat, *guard.context})
        for offer in guard.offers:
            self._expression(offer.candidates(), at)
            at.scope.add(offer.local)
        for line in guard.lines:
            if isinstance(line, ir.Let):
                self._statement(line, at)
            else:
                self._typed(line.test, BOOL, at)
                self._typed(line.values, optional(record_of(*guard.info.requirements[line.number][1].types)), at)

    def _block(self, block: ir.Block, at: _Context, *declared: ir.Local) -> None:
        inner = replace(at, scope={*at.scope, *declared})
        for statement in block:
            self._statement(statement, inner)

    def _statement(self, node: ir.Stmt, at: _Context) -> None:
        _require(type(node) not in self._gone, "a pass should have replaced this", node)
        _require(at.fold is None or isinstance(node, _IN_FOLDS), "this cannot stand in a fold", node)
        match node:
            case ir.Let():
                self._typed(node.value, node.local.type, at)
                at.scope.add(node.local)
            case ir.Assign():
                _require(node.local.mutable and node.local in at.scope, "this local cannot be changed here", node)
                self._typed(node.value, node.local.type, at)
            case ir.Write():
                self._owner(node.variable, node.owner, at)
                _require(node.owner is None or is_total(node.owner), "the owner has effects", node)
                self._typed(node.value, node.variable.type, at)
            case ir.Remember():
                for part in filter(None, (node.owner, node.origin)):
                    self._expression(part, at)
                origin = node.origin.type if node.origin else NONE
                _require(origin.plain.form in ("list", "choice", "none"), "nothing can be picked from this", node)
            case ir.Do():
                _require(at.fold is None or bool(applied(node.value, ops.TICK)), "this cannot stand in a fold", node)
                self._expression(node.value, at, statement=True)
            case ir.Say():
                self._typed(node.values, optional(record_of(*node.sentence.types)), at)
                self._typed(node.audience, optional(list_of(SEAT)), at)
            case ir.If():
                for arm in node.arms:
                    self._typed(arm.test, BOOL, at)
                    self._block(arm.body, at)
                self._block(node.otherwise, at)
            case ir.For():
                self._typed(node.items, list_of(node.local.type), at)
                self._block(node.body, replace(at, in_loop=True), node.local)
            case ir.Repeat():
                self._typed(node.count, INT, at)
                self._block(node.body, replace(at, in_loop=True), node.local)
            case ir.Loop():
                self._block(node.body, replace(at, in_loop=True))
            case ir.Break():
                _require(at.in_loop, "there is no loop to leave", node)
            case ir.Return():
                _require((node.value is None) == (at.result == VOID), f"the function gives {at.result}", node)
                if node.value:
                    self._typed(node.value, at.result, at)
            case ir.Yield():
                self._yield(node, at)
            case ir.Finish():
                self._typed(node.result, RESULT, at)
            case ir.Wait():
                self._typed(node.question, QUESTION, at)
                at.scope.add(node.local)
            case ir.Reset() | ir.CheckWins():
                pass
            case _:
                assert_never(node)

    def _yield(self, node: ir.Yield, at: _Context) -> None:
        if at.fold is None:
            raise Malformed(f"there is no fold to take this: {node}")
        kind, of = at.fold.kind, at.fold.type
        _require((node.key is not None) == (kind == "sorted"), "only a sorted fold has keys", node)
        if node.key:
            self._expression(node.key, at)
        wanted = node.value.type if kind == "count" else of.inner if kind in ("list", "sorted", "moves") else of
        self._typed(node.value, wanted.plain if kind in ("max", "min") else wanted, at)

    def _typed(self, node: ir.Expr, want: Type, at: _Context) -> None:
        self._expression(node, at)
        _require(holds(want, node.type), f"this is {node.type}, where {want} is wanted", node)

    def _all_typed(self, nodes: Sequence[ir.Expr], wanted: Sequence[Type], at: _Context) -> None:
        _require(len(nodes) == len(wanted), f"{len(nodes)} values are given for {len(wanted)}")
        for node, want in zip(nodes, wanted, strict=True):
            self._typed(node, want, at)

    def _owner(self, variable: Variable, owner: ir.Expr | None, at: _Context) -> None:
        _require((owner is None) == (variable.owner == "table"), f"`{variable.name}` belongs to a {variable.owner}")
        if owner:
            self._typed(owner, SEAT if variable.owner == "seat" else ops.CARD, at)

    def _expression(self, node: ir.Expr, at: _Context, *, statement: bool = False) -> None:
        _require(statement or node.type != VOID, "this has no value", node)
        match node:
            case ir.Const():
                self._constants((node.value,), id(node.value), node)
            case ir.Use():
                _require(node.local in at.scope, "this local is not in scope", node)
                _require(holds(node.type, node.local.type), f"this local is {node.local.type}", node)
            case ir.Read():
                self._owner(node.variable, node.owner, at)
            case ir.Lookup():
                self._expression(node.index, at)
                _require(node.index.type.form in (*_NUMBERED, "nothing"), "this cannot index a table", node.index)
                self._constants(node.values, -id(node.values), node)
            case ir.Apply():
                self._apply(node, at)
            case ir.Call():
                _require(node.function in self._functions, "this function is not in the module", node)
                self._all_typed(node.args, [param.type for param in node.function.params], at)
            case ir.Logic():
                self._all_typed(node.parts, [BOOL] * len(node.parts), at)
            case ir.Select():
                self._all_typed((node.test, node.yes, node.no), (BOOL, node.type, node.type), at)
            case ir.With():
                inner = replace(at, scope=set(at.scope))
                for let in node.lets:
                    _require(isinstance(let, ir.Let), "only a Let can stand here", let)
                    self._statement(let, inner)
                self._expression(node.value, inner)
            case ir.Fold():
                _require(node.limit is None or node.place is not None, "this can fail, and has no place", node)
                self._block(node.body, replace(at, fold=node, in_loop=False))
            case ir.Try():
                self._expression(node.value, at)
                _require(not effects(node) & Effect.USES_CHANCE, "chance cannot be taken back", node)
            case ir.NewList():
                self._all_typed(node.items, [node.type.inner] * len(node.items), at)
            case ir.NewMove():
                params = enumerate(node.info.params)
                self._all_typed(node.args, [CHOICE if n == node.info.choice else of for n, (_, of) in params], at)
            case ir.MoveArgument():
                self._typed(node.move, MOVE, at)
            case ir.Completable():
                context = [param.type for param in node.judge.params[1 + len(node.info.params) :]]
                self._all_typed((node.seat, node.move, *node.context), (SEAT, MOVE, *context), at)
            case ir.Ask():
                one, moves = node.who.type.form != "list", list_of(MOVE)
                asked = (SEAT, moves) if one else (list_of(SEAT), list_of(moves))
                self._all_typed((node.who, node.moves, *node.context), (*asked, *node.decision.context), at)
            case ir.Tell():
                self._all_typed(node.values, node.signal.types, at)
            case ir.NewFrame() | ir.Enter():
                _require(node.continuation in self._functions, "this continuation is not in the module", node)
                self._all_typed(node.values, [local.type for local in node.continuation.saved], at)
            case ir.Suspend():
                self._all_typed((node.frame, node.question), (FRAME, QUESTION), at)
            case ir.NewRecord():
                self._all_typed(node.items, node.type.parts, at)
            case ir.Part():
                self._expression(node.record, at)
                _require(node.index < len(node.record.type.parts), "there is no such field", node)
            case ir.Refusal():
                if node.detail:
                    self._expression(node.detail, at)
            case ir.Changed():
                pass
            case _:
                assert_never(node)

    def _apply(self, node: ir.Apply, at: _Context) -> None:
        operation, bound = node.operation, dict[str, Type]()
        _require(len(node.args) == len(operation.params), "the count of operands is wrong", node)
        for arg, pattern in zip(node.args, operation.params, strict=True):
            self._expression(arg, at)
            _require(_matches(pattern, arg.type, bound), f"an operand is {arg.type}, where {pattern} is wanted", node)
        result = _filled(operation.result, bound)
        _require(holds(node.type, result), f"this gives {result}, not {node.type}", node)
        _require(
            node.place is not None or not operation.effects & Effect.FAILS, "this can fail, and has no place", node
        )

    def _constants(self, values: Sequence[Value], key: int, node: ir.Expr) -> None:
        """Tables are long and shared, so each is gone through once."""
        if (key, node.type) not in self._tables:
            self._tables.add((key, node.type))
            _require(all(_is_a(value, node.type) for value in values), f"this is not {node.type}", node)


def _leaves(block: ir.Block) -> bool:
    """Whether the end of a block is never reached."""
    if not block or not isinstance(last := block[-1], ir.If):
        return bool(block) and isinstance(block[-1], ir.Return | ir.Finish)
    return all(_leaves(arm.body) for arm in last.arms) and _leaves(last.otherwise)


def _require(truth: bool, problem: str, node: ir.Node | None = None) -> None:
    if not truth:
        raise Malformed(problem if node is None else f"{problem}: {node}")
