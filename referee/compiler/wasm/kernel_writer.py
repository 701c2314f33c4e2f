"""Translates the kernel, which is a small part of Python, to WebAssembly for one game.

It has numbers, tuples, `None`, locals, `if`, `while`, `for` and calls. `and`, `or`, `not` and comparisons give 0 or 1,
`==` compares pointers, and `//` and `%` round towards 0. A function is written when it is first called.
"""

import ast
import inspect
import operator
from collections.abc import Callable, Mapping
from functools import cache
from types import FunctionType, ModuleType
from typing import Any, NamedTuple

from referee.compiler.wasm.assembly import INDEXED, LENGTH, TABLE, WIDEN, WRAP, Body, Constants, word
from referee.compiler.wasm.kernel import machine, memory
from referee.compiler.wasm.kernel.machine import POINTER, Facts

_ARITHMETIC: dict[type, tuple[str, Callable[[int, int], int]]] = {
    ast.Add: ("add", operator.add),
    ast.Sub: ("sub", operator.sub),
    ast.Mult: ("mul", operator.mul),
    ast.FloorDiv: ("div_s", operator.floordiv),
    ast.Mod: ("rem_s", operator.mod),
    ast.BitAnd: ("and", operator.and_),
    ast.BitOr: ("or", operator.or_),
    ast.BitXor: ("xor", operator.xor),
    ast.LShift: ("shl", operator.lshift),
    ast.RShift: ("shr_s", operator.rshift),
}
_COMPARISONS = {ast.Eq: "eq", ast.Is: "eq", ast.NotEq: "ne", ast.IsNot: "ne"}
_COMPARISONS |= {ast.Lt: "lt_s", ast.LtE: "le_s", ast.Gt: "gt_s", ast.GtE: "ge_s"}
# What follows the arguments of a call that is only a few instructions, what follows each, and whether it has a value.
_INLINE = {
    "len": (LENGTH, (), True),
    "int": ("", (), True),
    "load": (LENGTH, (), True),
    "store": ("i64.store", (WRAP,), False),
    "copy_bytes": ("memory.copy", (WRAP, WRAP, WRAP), False),
    "grow_memory": ("memory.grow i64.extend_i32_s", (WRAP,), True),
    "hash_block": ("call $hash_block", (), False),
    "beyond": ("unreachable", (), False),
    "scaled": (
        "f64.mul i64.trunc_sat_f64_s",
        ("f64.convert_i64_s f64.const 0x1p-53 f64.mul", "f64.convert_i64_s"),
        True,
    ),
}
_OF_THE_GAME = (machine.main, machine.resume, machine.judge, machine.estimated)
# A function that is only a `return` of this many nodes is written wherever it is called, as is one marked `inline`.
_TINY = 22


class Routine(NamedTuple):
    """A function of the kernel. One that `fails` may be left early."""

    symbol: str
    gives: bool
    fails: bool


@cache
def _definitions(module: ModuleType) -> dict[str, ast.FunctionDef]:
    return {node.name: node for node in ast.parse(inspect.getsource(module)).body if isinstance(node, ast.FunctionDef)}


def _definition(function: FunctionType) -> ast.FunctionDef:
    module = inspect.getmodule(function)
    assert module is not None
    return _definitions(module)[function.__name__]


@cache
def _is_inlined(function: FunctionType) -> bool:
    node = _definition(function)
    *before, last = node.body[bool(ast.get_docstring(node)) :]
    is_tiny = not before and isinstance(last, ast.Return) and sum(1 for _ in ast.walk(last)) <= _TINY
    return is_tiny or bool(node.decorator_list)


class Kernel:
    """The functions that one module has needed so far. A call of a key of `stand_ins` goes to its value."""

    def __init__(self, facts: Facts, constants: Constants, stand_ins: Mapping[Any, Any]) -> None:
        self.facts, self.constants, self._stand_ins = facts, constants, stand_ins
        self.texts: list[str] = []
        self._routines = {one: Routine(one.__name__, gives=True, fails=True) for one in _OF_THE_GAME}

    def routine(self, function: Any) -> Routine:
        if function not in self._routines:
            node = _definition(function)
            symbol = f"{function.__module__.rpartition('.')[2]}.{node.name}"
            # While it is being written, a call of it is taken to fail. That only adds a test.
            self._routines[function] = routine = Routine(symbol, function.__annotations__["return"] is not None, True)
            body = Body(symbol, (param.arg for param in node.args.args), routine.gives)
            writer = _Function(self, body, function)
            writer.block(node.body)
            self.texts.append(body.text())
            self._routines[function] = routine._replace(fails=writer.fails)
        return self._routines[function]

    def call(self, body: Body, function: Any, before_failing: str = "") -> Routine:
        """With its arguments on the stack. If it fails, the caller is left too."""
        function = self._stand_ins.get(function, function)
        if _is_inlined(function):
            return _Function(self, body, function).in_place(before_failing)
        routine = self.routine(function)
        body.emit(f"{before_failing * routine.fails} call ${routine.symbol}")
        if routine.fails:
            body.check()
        return routine

    def new_tuple(self, body: Body, size: int) -> None:
        """Of that many values on the stack."""
        if not size:
            body.emit(word(self.constants.of(())))
            return
        items = [body.kept() for _ in range(size)]
        body.emit(word(size))
        self.call(body, memory.new)
        made = body.kept()
        for index, item in enumerate(reversed(items), 1):
            body.emit(f"{made} {WRAP} {item} i64.store offset={8 * index}")
        body.emit(made)


class _Function:
    def __init__(self, kernel: Kernel, body: Body, function: FunctionType) -> None:
        self._kernel, self._body, self._emit, self._function = kernel, body, body.emit, function
        self._names, self._locals = function.__globals__, function.__code__.co_varnames
        # Tells the locals of a function that is written in place from its caller's.
        self._scope: object = None
        self._loops: list[tuple[str, str]] = []
        self._return, self._before_failing = "return", ""
        self.fails = False

    def in_place(self, before_failing: str) -> Routine:
        node, gives = _definition(self._function), self._function.__annotations__["return"] is not None
        self._scope, self._before_failing = object(), before_failing
        for param in reversed(node.args.args):
            self._emit(f"local.set {self._local(param.arg)}")
        with self._body.block("block (result i64)" if gives else "block") as done:
            self._return = f"br {done}"
            self.block(node.body)
            self._emit("unreachable" * gives)
        return Routine(node.name, gives, self.fails)

    def _local(self, name: str) -> int:
        return self._body.local(name if self._scope is None else (self._scope, name))

    def _fixed(self, node: ast.expr) -> int | None:
        """The word that it always has, if it has one."""
        match node:
            case ast.Constant(value=value):
                return self._kernel.constants.of(value)
            case ast.Name(id=name) if name not in self._locals:
                return self._kernel.constants.of(self._names[name])
            case ast.Attribute(value=ast.Name(id=owner), attr=name) if owner != "m":
                return self._kernel.constants.of(
                    getattr(self._kernel.facts if owner == "game" else self._names[owner], name)
                )
            case ast.UnaryOp(op=ast.USub(), operand=operand) if (number := self._fixed(operand)) is not None:
                return -number
            case ast.BinOp() if (left := self._fixed(node.left)) is not None:
                right = self._fixed(node.right)
                return None if right is None else _ARITHMETIC[type(node.op)][1](left, right)
            case ast.BoolOp(op=ast.And(), values=[first, *_]) if self._fixed(first) == 0:
                return 0
            case ast.BoolOp(op=ast.Or(), values=parts) if all(self._fixed(part) == 0 for part in parts):
                return 0
        return None

    # Expressions

    def _value(self, node: ast.expr) -> None:
        emit, body = self._emit, self._body
        if (fixed := self._fixed(node)) is not None:
            emit(word(fixed))
            return
        match node:
            case ast.Name():
                emit(f"local.get {self._local(node.id)}")
            case ast.Attribute():
                emit(f"global.get ${node.attr}")
            case ast.Subscript():
                emit(f"i64.load offset={self._address(node)}")
            case ast.BinOp():
                self._value(node.left)
                self._value(node.right)
                emit(f"i64.{_ARITHMETIC[type(node.op)][0]}")
            case ast.UnaryOp(op=ast.USub() | ast.Invert()):
                emit(word(-isinstance(node.op, ast.Invert)))
                self._value(node.operand)
                emit("i64.sub")
            case ast.Call():
                self._call(node)
            case ast.NamedExpr():
                self._value(node.value)
                emit(f"local.tee {self._local(node.target.id)}")
            case ast.Tuple():
                for item in node.elts:
                    self._value(item)
                self._kernel.new_tuple(body, len(node.elts))
            case ast.IfExp() if (fixed := self._fixed(node.test)) is not None:
                self._value(node.body if fixed else node.orelse)
            case ast.IfExp():
                self._test(node.test)
                with body.block("if (result i64)"):
                    self._value(node.body)
                    emit("else")
                    self._value(node.orelse)
            case ast.Compare() | ast.BoolOp() | ast.UnaryOp(op=ast.Not()):
                self._test(node)
                emit(WIDEN)
            case _:
                raise SyntaxError(f"the kernel cannot have `{ast.unparse(node)}`")

    def _test(self, node: ast.expr) -> None:
        emit = self._emit
        match node:
            case ast.Compare(ops=[_, _], comparators=[middle, last]):
                # What stands in the middle is worked out twice.
                halves = ast.Compare(node.left, node.ops[:1], [middle]), ast.Compare(middle, node.ops[1:], [last])
                self._test(ast.BoolOp(ast.And(), list(halves)))
            case ast.Compare(ops=[comparison], comparators=[right]):
                self._value(node.left)
                self._value(right)
                emit(f"i64.{_COMPARISONS[type(comparison)]}")
            case ast.UnaryOp(op=ast.Not()):
                self._test(node.operand)
                emit("i32.eqz")
            case ast.BoolOp(values=[only]):
                self._test(only)
            case ast.BoolOp(values=[first, *rest]) if self._fixed(node) is None:
                both = isinstance(node.op, ast.And)
                self._test(first)
                with self._body.block("if (result i32)"):
                    emit("" if both else "i32.const 1 else")
                    self._test(ast.BoolOp(node.op, rest))
                    emit("else i32.const 0" if both else "")
            case _:
                self._value(node)
                emit(f"{word(0)} i64.ne")

    def _address(self, node: ast.Subscript) -> int:
        """Puts an address on the stack, and gives the offset that goes with it."""
        is_table = isinstance(node.value, ast.Name) and node.value.id == "table"
        base = TABLE + POINTER - 8 if is_table else self._fixed(node.value)
        offset, index = 8 if base is None else base - POINTER + 8, node.slice
        if (fixed := self._fixed(index)) is None and isinstance(index, ast.BinOp) and isinstance(index.op, ast.Add):
            first = self._fixed(index.left)
            offset, index = (offset, index) if first is None else (offset + 8 * first, index.right)
        if base is None:
            self._value(node.value)
            self._emit(WRAP)
        if fixed is None:
            self._value(index)
            self._emit(INDEXED + " i32.add" * (base is None))
        elif base is not None:
            self._emit("i32.const 0")
        return offset + 8 * (fixed or 0)

    def _call(self, node: ast.Call, *, checked: bool = True) -> bool:
        """Gives whether it has a value."""
        assert isinstance(node.func, ast.Name)
        name, body = node.func.id, self._body
        match name, node.args:
            case "attempt", [ast.Call() as inner]:
                return self._call(inner, checked=False)
            case "bool", [test]:
                self._test(test)
                self._emit(WIDEN)
                return True
        ending, between, gives = _INLINE.get(name, ("", (), name not in ("fail", "push")))
        for index, arg in enumerate(node.args):
            self._value(arg)
            self._emit(between[index] if index < len(between) else "")
        if name in _INLINE:
            self._emit(ending)
        elif name in ("min", "max"):
            body.extreme("lt_s" if name == "min" else "gt_s")
        elif name in ("abs", "push"):
            body.absolute() if name == "abs" else body.push()
        elif name == "fail":
            self.fails = True
            self._emit(f"{self._before_failing} {body.failure()}")
        elif checked:
            routine = self._kernel.call(body, self._names[name], self._before_failing)
            self.fails |= routine.fails and self._names[name] is not self._function
            return routine.gives
        else:
            routine = self._kernel.routine(self._names[name])
            self._emit(f"call ${routine.symbol}")
            return routine.gives
        return gives

    # Statements

    def block(self, block: list[ast.stmt]) -> None:
        for statement in block:
            self._statement(statement)

    def _statement(self, node: ast.stmt) -> None:
        emit, body = self._emit, self._body
        match node:
            case ast.Expr(value=ast.Call() as call):
                emit("drop" if self._call(call) else "")
            case ast.Expr(value=ast.Constant()):
                pass
            case ast.Assign(targets=[ast.Tuple(elts=targets)], value=ast.Tuple(elts=values)):
                for target, value in zip(targets, [*map(self._kept, values)], strict=True):
                    self._assign(target, value)
            case ast.Assign():
                kept = self._kept(node.value)
                for target in node.targets:
                    self._assign(target, kept)
            case ast.AnnAssign(value=ast.expr() as given):
                self._assign(node.target, self._kept(given))
            case ast.AugAssign():
                self._assign(node.target, self._kept(ast.BinOp(node.target, node.op, node.value)))
            case ast.If() if (fixed := self._fixed(node.test)) is not None:
                self.block(node.body if fixed else node.orelse)
            case ast.If():
                self._test(node.test)
                with body.block("if"):
                    self.block(node.body)
                    emit("else" if node.orelse else "")
                    self.block(node.orelse)
            case ast.While():
                with body.block() as out, body.block("loop") as again:
                    self._test(node.test)
                    emit(f"i32.eqz br_if {out}")
                    self._passes(node, (out, again))
                    emit(f"br {again}")
            case ast.For(target=ast.Name(id=name), iter=ast.Call(func=ast.Name(id="range"), args=[*start, end])):
                limit, counter = self._kept(end), self._local(name)
                self._assign(node.target, self._kept(start[0]) if start else word(0))
                with body.counting(counter, limit) as labels:
                    self._passes(node, labels)
            case ast.For(target=ast.Name(id=name)):
                self._value(node.iter)
                with body.each(self._local(name)) as labels:
                    self._passes(node, labels)
            case ast.Break() | ast.Continue():
                emit(f"br {self._loops[-1][isinstance(node, ast.Continue)]}")
            case ast.Return():
                if node.value:
                    self._value(node.value)
                emit(self._return)
            case _:
                raise SyntaxError(f"the kernel cannot have `{ast.unparse(node)}`")

    def _passes(self, loop: ast.For | ast.While, labels: tuple[str, str]) -> None:
        self._loops.append(labels)
        self.block(loop.body)
        self._loops.pop()

    def _kept(self, node: ast.expr) -> str:
        self._value(node)
        return self._body.kept()

    def _assign(self, target: ast.expr, value: str) -> None:
        match target:
            case ast.Name():
                self._emit(f"{value} local.set {self._local(target.id)}")
            case ast.Attribute():
                self._emit(f"{value} global.set ${target.attr}")
            case ast.Subscript():
                offset = self._address(target)
                self._emit(f"{value} i64.store offset={offset}")
