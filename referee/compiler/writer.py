"""Writes the Python for expressions and for statements that cannot pause.

No text of a user's is ever written. Names are numbered, and every constant but a number or a truth value is passed in
by reference.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from itertools import pairwise

from referee import limits
from referee.compiler import ir
from referee.compiler.calls import is_chancy, may_fail
from referee.compiler.ir import Function, Local, Op
from referee.compiler.operators import OPERATORS
from referee.compiler.wakes import Wakes
from referee.runtime import budget, slots
from referee.runtime.layout import Variable
from referee.syntax.source import Place

# How each fold starts, takes a value `{v}` (with the key `{k}`), and ends. `{t}` holds what it has so far.
_FOLDS = {
    "list": ("[]", "{t}.append({v})", "tuple({t})"),
    "moves": ("[]", "{t}.append({v})", "{t}"),
    "sorted": ("[]", "{t}.append(({v}, {k})[::-1])", "in_order({t})"),
    "sum": ("0", "{t} += {v}", "{t}"),
    "count": ("0", "{t} += 1", "{t}"),
    "last": ("None", "{t} = {v}", "{t}"),
    "max": ("[]", "{t}.append({v})", "max({t}, default=None)"),
    "min": ("[]", "{t}.append({v})", "min({t}, default=None)"),
}
# Those that stop early: how they start, the test that stops them, what they then hold, and the test for having stopped.
# `first` starts with `...`, since the item that it finds may be none.
_SEARCHES = {
    "any": ("False", "{v}", "True", "{t}"),
    "all": ("True", "not {v}", "False", "not {t}"),
    "first": ("...", "", "{v}", "{t} is not ..."),
}
_STATEMENTS = ("fold", "bind", "then", "attempt")
_LONGEST_NEST = 5
# Python allows 100 levels of indentation. Nesting for speed stops well short of that.
_SHALLOW = 20


class Writer:
    """`chancy` is the functions that use chance."""

    def __init__(self, place: Place, wakes: Wakes, chancy: set[Function], list_room: int) -> None:
        self.lines: list[str] = []
        self.places: list[Place] = []
        self.constants: dict[str, object] = {}
        self.place = place
        self.depth = 0
        self.wakes, self._chancy, self._list_room = wakes, chancy, list_room
        self._constant_names: dict[int, str] = {}
        self._local_names: dict[Local, str] = {}
        self._temporaries = 0
        self._bulky: dict[Op, bool] = {}
        self._folds: list[tuple[Op, str]] = []
        # For each loop being written, the variable of the fold that it belongs to.
        self._open_loops: list[str] = []

    def line(self, text: str) -> None:
        self.lines.append(" " * self.depth + text)
        self.places.append(self.place)

    @contextmanager
    def under(self, header: str) -> Iterator[None]:
        self.line(header)
        self.depth += 1
        count = len(self.lines)
        yield
        if count == len(self.lines):
            self.line("pass")
        self.depth -= 1

    @contextmanager
    def at(self, place: Place | None) -> Iterator[None]:
        before, self.place = self.place, place or self.place
        yield
        self.place = before

    @contextmanager
    def defining(self, header: str) -> Iterator[None]:
        """A function. Most read zones more than once, so `Z` saves them a step."""
        with self.under(f"def {header}:"):
            start = len(self.lines)
            yield
            uses = sum(line.count("Z[") for line in self.lines[start:])
            if uses > 1:
                self.lines.insert(start, f" Z = S[{slots.ZONES}]")
                self.places.insert(start, self.place)
            elif uses:
                self.lines[start:] = [line.replace("Z[", f"S[{slots.ZONES}][") for line in self.lines[start:]]

    def name(self, local: Local) -> str:
        return self._local_names.setdefault(local, f"v{len(self._local_names)}")

    def temporary(self, value: str | None = None) -> str:
        self._temporaries += 1
        if value is not None:
            self.line(f"t{self._temporaries} = {value}")
        return f"t{self._temporaries}"

    def constant(self, value: object) -> str:
        if isinstance(value, Function):
            return value.symbol
        if value is None or isinstance(value, int):
            return f"({value})" if value and value < 0 else str(value)
        if type(value) is tuple and len(value) < 9 and all(type(item) is int for item in value):
            return repr(value)
        name = self._constant_names.setdefault(id(value), f"c{len(self._constant_names)}")
        self.constants[name] = value
        return name

    # Expressions

    def bulky(self, op: Op) -> bool:
        """Whether it needs statements of its own. Chance does, to keep its order, and so does what names its line."""
        if not op.args and op.code != "call":
            return False
        if op not in self._bulky:
            own = op.code in _STATEMENTS or self._is_chancy(op) or (op.code == "same" and op.place is not None)
            self._bulky[op] = own or any(map(self.bulky, op.args))
        return self._bulky[op]

    def _is_chancy(self, op: Op) -> bool:
        return is_chancy(op, self._chancy) and (op.code != "call" or bool(op.data.result))

    def value(self, op: Op) -> str:
        """A Python expression. Any statements that must run first are written now."""
        match op.code:
            case "const":
                return self.constant(op.data)
            case "local":
                return self.name(op.data)
            case "and" | "or":
                return self._logic(op)
            case "choose":
                return self._choose(op)
            case "fold":
                return self._fold(op)
            case "attempt":
                result = self.temporary()
                with self.under("try:"):
                    self.line(f"{result} = {self.value(op.args[0])}")
                if op.data != ir.OUTSIDE_PLAY:
                    self.line("except GuardFault: raise")
                with self.under("except RuleFault:"):
                    self.line(f"{result} = None")
                return result
            case "same" if op.place:
                with self.at(op.place):
                    text = self.value(op.args[0])
                    return text if text.isidentifier() and op.args[0].code != "local" else self.temporary(text)
        text = self._applied(op, self.values(op.args))
        return self.temporary(text) if self._is_chancy(op) else text

    def values(self, ops: Sequence[Op]) -> list[str]:
        """Operands, of which the first that fails gives the fault. Chance comes before that, as logs have it."""
        last = max((index for index, op in enumerate(ops) if self.bulky(op)), default=0)
        if last and any(self._is_chancy(one) for op in ops[1:] for one in op.walk()):
            last = 0
        texts = []
        for index, op in enumerate(ops):
            early = index < last and any(may_fail(one) or one.code == "call" for one in op.walk())
            texts.append(self.temporary(self.value(op)) if early else self.value(op))
        return texts

    def _applied(self, op: Op, args: list[str]) -> str:
        match op.code:
            case "read":
                return self._cell(op.data, args)
            case "lookup":
                return f"{self.constant(op.data)}[{args[0]}]"
            case "call":
                return f"{op.data.symbol}({', '.join(['S', *args])})"
            case "nested":
                return f"nested({', '.join(['S', op.data.symbol, *args])})"
            case "tuple":
                return f"({''.join(f'{arg}, ' for arg in args)})"
            case "bind":
                self.line(f"{self.name(op.data)} = {args[0]}")
                return "True"
            case "then" | "is":
                return args[-1]
        python = OPERATORS[op.code].python
        data = self.constant(op.data) if "{data}" in python else ""
        return python.format(*args, t=self.temporary() if "{t}" in python else "", data=data)

    def _cell(self, variable: Variable, owner: Sequence[str]) -> str:
        return f"S[{variable.slot}]" + "".join(f"[{index}]" for index in owner)

    def _logic(self, op: Op) -> str:
        if not any(map(self.bulky, op.args[1:])):
            return f"({f' {op.code} '.join([self.value(arg) for arg in op.args])})"
        # Each run of operands starts with one that needs statements. The first few runs nest, so as to leave quickly.
        starts = [index for index, arg in enumerate(op.args) if not index or self.bulky(arg)]
        runs = [op.with_args(op.args[start:end]) for start, end in pairwise([*starts, len(op.args)])]
        result, depth = self.temporary(self.value(runs[0])), self.depth
        for run in runs[1:]:
            with self.under(f"if {result}:" if op.code == "and" else f"if not {result}:"):
                self.line(f"{result} = {self.value(run)}")
            self.depth += self.depth < min(depth + _LONGEST_NEST, _SHALLOW)
        self.depth = depth
        return result

    def _choose(self, op: Op) -> str:
        test = self.value(op.args[0])
        if not any(map(self.bulky, op.args[1:])):
            return f"({self.value(op.args[1])} if {test} else {self.value(op.args[2])})"
        result = self.temporary()
        for header, arg in zip((f"if {test}:", "else:"), op.args[1:], strict=True):
            with self.under(header):
                self.line(f"{result} = {self.value(arg)}")
        return result

    def _fold(self, op: Op) -> str:
        result = self.temporary((_FOLDS.get(op.data) or _SEARCHES[op.data])[0])
        self._folds.append((op, result))
        self.statement(op.args[0])
        self._folds.pop()
        if op.data == "first":
            self.line(f"if {result} is ...: {result} = None")
        return _FOLDS[op.data][2].format(t=result) if op.data in _FOLDS else result

    def _yield(self, op: Op) -> None:
        fold, result = self._folds[-1]
        value, key = [*self.values(op.args), ""][:2]
        if fold.data in _FOLDS:
            self.line(_FOLDS[fold.data][1].format(t=result, v=value, k=key))
            if fold.args[1:]:
                with self.under(f"if len({result}) > {fold.args[1].data}:"):
                    self.line("too_many_moves()" if fold.data == "moves" else f"too_long({limits.LIST_LENGTH})")
            return
        _, test, found, _ = _SEARCHES[fold.data]
        # Outside a loop nothing breaks off, so only the first value may count.
        undecided = "" if result in self._open_loops or fold.data != "first" else f"{result} is ..."
        with self.under(f"if {test.format(v=value) or undecided or True}:"):
            self.line(f"{result} = {found.format(v=value)}")
            if result in self._open_loops:
                self.line("break")

    # Statements

    def statement(self, op: Op) -> None:
        with self.at(op.place):
            match op.code:
                case "block":
                    for one in op.args:
                        self.statement(one)
                case "let" | "assign":
                    self.line(f"{self.name(op.data)} = {self.value(op.args[0])}")
                case "expire":
                    self._expire(op.data)
                case "write":
                    self._write(op)
                case "do":
                    self.line(self.value(op.args[0]))
                case "if":
                    self.branches(op, self.statement)
                case "for" | "loop":
                    self._loop(op)
                case "yield":
                    self._yield(op)
                case "step":
                    self.line(f"S[{slots.STEPS}] = n = S[{slots.STEPS}] + 1")
                    self.line(f"if n > {budget.FREE_STEPS}: step(S)")
                case "tick":
                    self.line(f"S[{slots.TICKS}] = n = S[{slots.TICKS}] + {op.data}")
                    self.line(f"if n > {budget.FREE_TICKS}: tick(S, {op.data})")
                case _:
                    self.leave(op)

    def leave(self, op: Op) -> None:
        if op.code == "finish":
            self.line(f"raise Over({self.value(op.args[0])})")
        else:
            self.line(f"return {self.value(op.args[0])}" if op.args else op.code)

    def _expire(self, variable: Variable) -> None:
        slot = variable.slot
        if variable.secret:
            self.line(f"remember(S, {slot}, None, False)")
        # Comparing a column is much quicker than copying it.
        with self.under(f"if S[{slot}] != initial[{slot}]:"):
            self.line(f"S[{slot}] = initial[{slot}]{'' if variable.owner == 'table' else '.copy()'}")
            self._wake(variable)

    def _wake(self, variable: Variable, value: str = "") -> None:
        bits = self.wakes.variables.get(variable, 0)
        for sign, mark, bit in self.wakes.marks.get(variable, ()) if value else ():
            self.line(f"if {value} {sign} {mark}: S[{slots.ARMED}] |= {bit:#x}")
        if bits and self.wakes.marks.get(variable):
            self.line(f"S[{slots.DIRTY}] |= {bits:#x} & S[{slots.ARMED}]")
        elif bits:
            self.line(f"S[{slots.DIRTY}] |= {bits:#x}")

    def _write(self, op: Op) -> None:
        variable: Variable = op.data
        *owner, value = [self.value(arg) for arg in op.args]
        if variable.type.plain.form == "list" and self._list_room < limits.LIST_LENGTH:
            value = self.temporary(value)
            self.line(f"if {value} and len({value}) > {self._list_room}: too_long({self._list_room})")
        if variable in self.wakes.marks:
            value = self.temporary(value)
        self.line(f"{self._cell(variable, owner)} = {value}")
        self._wake(variable, value)

    def _loop(self, op: Op) -> None:
        header = "while True:" if op.code == "loop" else f"for {self.name(op.data)} in {self.value(op.args[0])}:"
        fold, result = self._folds[-1] if self._folds else (None, "")
        self._open_loops.append(result)
        with self.under(header):
            self.statement(op.args[-1])
        self._open_loops.pop()
        if fold and fold.data in _SEARCHES and result in self._open_loops:
            self.line(f"if {_SEARCHES[fold.data][3].format(t=result)}: break")

    def branches(self, op: Op, write: Callable[[Op], None]) -> None:
        *arms, otherwise = op.args
        tests, bodies = arms[::2], arms[1::2]
        if len(tests) == 1 and not otherwise.args and tests[0].code == "and" and self.bulky(tests[0]):
            self._nested_tests(list(tests[0].args), bodies[0], write, _LONGEST_NEST if self.depth < _SHALLOW else 0)
        elif len(tests) < 20 and not any(map(self.bulky, tests[1:])):
            for index, (test, body) in enumerate(zip(tests, bodies, strict=True)):
                with self.under(f"{'elif' if index else 'if'} {self.value(test)}:"):
                    write(body)
            if otherwise.args:
                with self.under("else:"):
                    write(otherwise)
        else:
            # Python's `elif` cannot run statements first, and it nests. So a flag says that no arm has been taken yet.
            undecided = self.temporary("True")
            for test, body in zip(tests, bodies, strict=True):
                with self.under(f"if {undecided}:"), self.under(f"if {self.value(test)}:"):
                    self.line(f"{undecided} = False")
                    write(body)
            with self.under(f"if {undecided}:"):
                write(otherwise)

    def _nested_tests(self, tests: list[Op], body: Op, write: Callable[[Op], None], room: int) -> None:
        """`if a and b`, where b needs statements, is quickest as one `if` inside another."""
        while tests and (tests[0].args[0] if tests[0].code == "same" else tests[0]).code == "bind":
            self.value(tests.pop(0))
        if not tests:
            write(body)
            return
        count = next((index for index in range(1, len(tests)) if room and self.bulky(tests[index])), len(tests))
        with self.under(f"if {self.value(Op('and', args=tuple(tests[:count])))}:"):
            self._nested_tests(tests[count:], body, write, room - 1)
