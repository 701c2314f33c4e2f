"""Writes the Python for a module's functions."""

from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import NamedTuple, assert_never

from referee import limits
from referee.compiler import ir
from referee.compiler.ir import operations as ops
from referee.compiler.ir.module import Module
from referee.compiler.ir.operations import Effect
from referee.compiler.python.code import PythonText
from referee.compiler.python.spelling import EXPRESSIONS, STATEMENTS, TESTS
from referee.runtime import slots
from referee.runtime.layout import Variable

# How each fold starts, takes a value `{v}` with its key `{k}`, and ends. `{t}` holds what it has so far.
_FOLDS = {
    "list": ("[]", "{t}.append({v})", "tuple({t})"),
    "moves": ("[]", "{t}.append({v})", "{t}"),
    "sorted": ("[]", "{t}.append(({v}, {k}))", "in_order({t})"),
    "sum": ("0", "{t} += {v}", "{t}"),
    "count": ("0", "{t} += 1", "{t}"),
    "last": ("None", "{t} = {v}", "{t}"),
    "max": ("[]", "{t}.append({v})", "max({t}, default=None)"),
    "min": ("[]", "{t}.append({v})", "min({t}, default=None)"),
}
# How each search starts, the test for having stopped, and how it ends. `first` starts with `...`, as it may find none.
_SEARCHES = {
    "any": ("False", "{t}", "{t}"),
    "all": ("True", "not {t}", "{t}"),
    "first": ("...", "{t} is not ...", "(None if {t} is ... else {t})"),
}

# Python allows 100 levels of indentation and 200 of brackets. Nesting for speed stops well short of those.
_LONGEST_NEST = 5
_SHALLOW = 20
_TALLEST_EXPRESSION = 40
_LONGEST_ELIF = 20


def write(module: Module) -> PythonText:
    writer = _Writer(PythonText(module.top))
    for function in module.functions:
        writer.function(function)
    return writer.code


def _weighs(fold: ir.Fold) -> bool:
    """Whether what is inside its items counts towards its limit."""
    return fold.limit is not None and fold.type.depth > 1


class _OpenFold(NamedTuple):
    """A fold that is being written. `loops` is how many loops were open when it began."""

    node: ir.Fold
    result: str
    loops: int


class _Writer:
    def __init__(self, code: PythonText) -> None:
        self.code = code
        self._heights: dict[ir.Node, int] = {}
        self._folds: list[_OpenFold] = []
        self._loops = 0

    def function(self, function: ir.Function) -> None:
        code, self._heights = self.code, {}
        frame = ["F"] if isinstance(function, ir.Continuation) else []
        with code.defining(function.symbol, ["S", *frame, *function.params], function.place):
            if isinstance(function, ir.Continuation):
                code.line(f"_, {', '.join(map(code.name, function.saved))} = F")
            self._block(function.body)

    # Expressions

    def _height(self, node: ir.Node) -> int:
        """How deep it nests as one Python expression. One that needs statements counts as too tall to be one."""
        if not node.child_fields:
            return 0
        if node not in self._heights:
            own = isinstance(node, ir.Fold | ir.Try) or (isinstance(node, ir.With) and node.lets)
            self._heights[node] = _TALLEST_EXPRESSION if own else 1 + max(map(self._height, node.children()), default=0)
        return self._heights[node]

    def _needs_statements(self, node: ir.Expr) -> bool:
        return self._height(node) >= _TALLEST_EXPRESSION

    def _values(self, nodes: Sequence[ir.Expr]) -> list[str]:
        """What comes before a part that needs statements is worked out first, to keep their order."""
        last = max((index for index, node in enumerate(nodes) if index and self._needs_statements(node)), default=0)
        texts = []
        for index, node in enumerate(nodes):
            text = self._value(node)
            early = index < last or self._height(node) % _TALLEST_EXPRESSION == _TALLEST_EXPRESSION - 1
            texts.append(self.code.temporary(text) if early and not isinstance(node, ir.Const | ir.Use) else text)
        return texts

    def _listed(self, nodes: Sequence[ir.Expr], *before: object) -> str:
        return "".join(f"{part}, " for part in (*before, *self._values(nodes)))

    def _value(self, node: ir.Expr) -> str:
        """A Python expression. Any statements that must run first are written now."""
        code = self.code
        match node:
            case ir.Use():
                return code.name(node.local)
            case ir.Const():
                return code.constant(node.value)
            case ir.Apply(ops.ADD, [start, ir.Fold("sum") as fold]):
                return self._fold(fold, self._value(start))
            case ir.Apply():
                return self._apply(node, EXPRESSIONS[node.operation])
            case ir.Read():
                return self._cell(node.variable, node.owner)
            case ir.Lookup():
                return f"{code.constant(node.values)}[{self._value(node.index)}]"
            case ir.Logic():
                return self._logic(node, self._value)
            case ir.Call(counted=True):
                return f"({code.mark(node.place)}nested({self._listed(node.args, 'S', node.function.symbol)}))"
            case ir.Call():
                table = f"S[{node.looking_back.slot}] or S" if node.looking_back else "S"
                return f"{node.function.symbol}({self._listed(node.args, table)})"
            case ir.Fold():
                return self._fold(node)
            case ir.Select():
                return self._select(node)
            case ir.With():
                self._block(node.lets)
                return self._value(node.value)
            case ir.Try():
                return self._try(node)
            case ir.NewList() | ir.NewRecord():
                return f"({self._listed(node.items)})"
            case ir.Part():
                return f"{self._value(node.record)}[{node.index}]"
            case ir.NewMove():
                return f"({self._listed(node.args, node.info.number)})"
            case ir.MoveArgument():
                return f"{self._value(node.move)}[{node.index + 1}]"
            case ir.Completable():
                seat, move, *rest = self._values((node.seat, node.move, *node.context))
                context = "".join(f"{one}, " for one in rest)
                args = f"{node.judge.symbol}, {seat}, {move}, {node.info.picks_at}, ({context})"
                return f"({code.mark(node.place)}possible(S, {args}))"
            case ir.Refusal():
                return f"({self._listed([node.detail or ir.NO_VALUE], code.constant(node.verdict), node.index)})"
            case ir.Changed(variable):
                return f"(S[{variable.slot}] != initial[{variable.slot}])"
            case ir.NewFrame():
                return f"({self._listed(node.values, node.continuation.number)})"
            case ir.Enter():
                return f"{node.continuation.symbol}(S, ({self._listed(node.values, node.continuation.number)}))"
            case ir.Suspend():
                return f"(0, {', '.join(self._values((node.frame, node.question)))})"
            # A question is written as the last items of the pause that holds it.
            case ir.Ask():
                return f"{self._listed((node.who, node.moves))}{node.decision.number}, ({self._listed(node.context)})"
            case ir.Tell():
                return f"{code.constant(node.signal)}, ({self._listed(node.values)})"
            case _:
                assert_never(node)

    def _test(self, node: ir.Expr) -> str:
        """A Python expression that is true or false as the node is, but need not be a bool."""
        if isinstance(node, ir.Apply) and node.operation in TESTS:
            return self._apply(node, TESTS[node.operation])
        if negation := ir.applied(node, ops.NOT):
            return f"(not {self._test(negation.args[0])})"
        return self._logic(node, self._test) if isinstance(node, ir.Logic) else self._value(node)

    def _apply(self, node: ir.Apply, spelling: str) -> str:
        code = self.code
        return spelling.format(
            *self._values(node.args),
            t=code.temporary() if "{t}" in spelling else "",
            at=code.mark(node.place) if "{at}" in spelling else "",
            item_type=code.constant(node.args[-1].type.inner) if "{item_type}" in spelling else "",
        )

    def _cell(self, variable: Variable, owner: ir.Expr | None) -> str:
        return f"S[{variable.slot}]" + (f"[{self._value(owner)}]" if owner else "")

    def _try(self, node: ir.Try) -> str:
        code = self.code
        result = code.temporary()
        with code.under("try:"):
            code.line(f"{result} = {self._value(node.value)}")
        if not node.outside_play:
            code.line("except GuardFault: raise")
        with code.under("except RuleFault:"):
            code.line(f"{result} = None")
        return result

    def _logic(self, node: ir.Logic, spell: Callable[[ir.Expr], str]) -> str:
        code, parts = self.code, node.parts
        if not any(map(self._needs_statements, parts[1:])):
            return f"({f' {node.operator} '.join(map(spell, parts)) or node.operator == 'and'})"
        # Each run of parts starts with one that needs statements. The first few runs nest, so as to leave quickly.
        starts = [index for index, part in enumerate(parts) if not index or self._needs_statements(part)]
        first, *runs = (ir.Logic(node.operator, parts[start:end]) for start, end in pairwise([*starts, len(parts)]))
        result, depth = code.temporary(self._logic(first, spell)), code.depth
        for run in runs:
            with code.under(f"if {result}:" if node.operator == "and" else f"if not {result}:"):
                code.line(f"{result} = {self._logic(run, spell)}")
            code.depth += code.depth < min(depth + _LONGEST_NEST, _SHALLOW)
        code.depth = depth
        return result

    def _select(self, node: ir.Select) -> str:
        code, test = self.code, self._value(node.test)
        if not (self._needs_statements(node.yes) or self._needs_statements(node.no)):
            return f"({self._value(node.yes)} if {test} else {self._value(node.no)})"
        result = code.temporary()
        for header, value in ((f"if {test}:", node.yes), ("else:", node.no)):
            with code.under(header):
                code.line(f"{result} = {self._value(value)}")
        return result

    def _fold(self, node: ir.Fold, start: str = "") -> str:
        empty, _, end = _FOLDS.get(node.kind) or _SEARCHES[node.kind]
        result = self.code.temporary(start or empty)
        if _weighs(node):
            self.code.line(f"{result}_ = 0")
        self._folds.append(_OpenFold(node, result, self._loops))
        self._block(node.body)
        self._folds.pop()
        return end.format(t=result)

    def _yield(self, node: ir.Yield) -> None:
        code, (fold, result, loops) = self.code, self._folds[-1]
        if fold.kind == "count":
            if ir.effects(node.value) & Effect.USES_CHANCE:
                code.line(self._value(node.value))
            code.line(f"{result} += 1")
            return
        value, key = [*self._values([node.value, *filter(None, [node.key])]), ""][:2]
        leave = "; break" if self._loops > loops else ""
        if fold.kind == "first":
            code.line(f"{result} = {value}{leave}")
        elif fold.kind in _SEARCHES:
            code.line(f"if {'' if fold.kind == 'any' else 'not '}{value}: {result} = {fold.kind == 'any'}{leave}")
        else:
            code.line(_FOLDS[fold.kind][1].format(t=result, v=value, k=key))
        if fold.limit is not None:
            size = f"len({result})"
            if _weighs(fold):
                code.line(f"{result}_ += weight({result}[-1]{'[0]' * (fold.kind == 'sorted')})")
                size += f" + {result}_"
            call = "too_many_moves()" if fold.kind == "moves" else f"too_long({limits.LIST_LENGTH})"
            code.line(f"if {size} > {fold.limit}: ({code.mark(node.place or fold.place)}{call})")

    # Statements

    def _block(self, block: ir.Block) -> None:
        """Once a search has stopped, its loops break, and what follows them is skipped."""
        code, stopped = self.code, ""
        search = self._folds[-1] if self._folds and self._folds[-1].node.kind in _SEARCHES else None
        for statement in block:
            outer, code.place = code.place, statement.place or code.place
            if stopped:
                with code.under(f"if not ({stopped}):"):
                    self._statement(statement)
            else:
                self._statement(statement)
            code.place = outer
            if search and not isinstance(statement, ir.Let | ir.Do):
                test = _SEARCHES[search.node.kind][1].format(t=search.result)
                if self._loops == search.loops:
                    stopped = test
                elif isinstance(statement, ir.For):
                    code.line(f"if {test}: break")

    def _statement(self, node: ir.Stmt) -> None:
        code = self.code
        match node:
            case ir.Let() | ir.Assign():
                code.line(f"{code.name(node.local)} = {self._value(node.value)}")
            case ir.If():
                self._if(node)
            case ir.Do():
                self._do(node.value)
            case ir.Return():
                code.line(f"return {self._value(node.value)}" if node.value else "return")
            case ir.Yield():
                self._yield(node)
            case ir.Write():
                value = self._value(node.value)
                code.line(f"{self._cell(node.variable, node.owner)} = {value}")
            case ir.For():
                self._loop(f"for {code.name(node.local)} in {self._value(node.items)}:", node.body)
            case ir.Repeat():
                self._loop(f"for {code.name(node.local)} in range({self._value(node.count)}):", node.body)
            case ir.Loop():
                self._loop("while True:", node.body)
            case ir.Break():
                code.line("break")
            case ir.Say():
                args = self._listed((node.values, node.audience), "S", code.constant(node.sentence))
                code.line(f"S[{slots.WATCH}].said({args})")
            case ir.Reset(variable):
                code.line(
                    f"S[{variable.slot}] = initial[{variable.slot}]{'' if variable.owner == 'table' else '.copy()'}"
                )
            case ir.Remember():
                parts = (node.owner or ir.NO_VALUE, node.origin or ir.FALSE)
                code.line(f"remember({self._listed(parts, 'S', node.variable.slot)})")
            case ir.Finish():
                code.line(f"raise Over({self._value(node.result)})")
            case ir.CheckWins() | ir.Wait():
                raise AssertionError(f"a pass should have replaced {node}")
            case _:
                assert_never(node)

    def _do(self, value: ir.Expr) -> None:
        code = self.code
        if not isinstance(value, ir.Apply) or value.operation not in STATEMENTS:
            code.line(self._value(value))
            return
        for line in STATEMENTS[value.operation]:
            code.line(line.format(*self._values(value.args), at=code.mark(value.place)))

    def _loop(self, header: str, body: ir.Block) -> None:
        self._loops += 1
        with self.code.under(header):
            self._block(body)
        self._loops -= 1

    def _if(self, node: ir.If) -> None:
        code, arms = self.code, node.arms
        if (only := node.only) and self._needs_statements(only.test):
            self._nested_tests(ir.conjuncts(only.test), only.body, _LONGEST_NEST if code.depth < _SHALLOW else 0)
        elif len(arms) < _LONGEST_ELIF and not any(self._needs_statements(arm.test) for arm in arms[1:]):
            for index, arm in enumerate(arms):
                with code.under(f"{'elif' if index else 'if'} {self._test(arm.test)}:"):
                    self._block(arm.body)
            if node.otherwise:
                with code.under("else:"):
                    self._block(node.otherwise)
        else:
            # Python's `elif` cannot run statements first, and it nests. So a flag says that no arm has been taken yet.
            undecided = code.temporary("True")
            for arm in arms:
                with code.under(f"if {undecided}:"), code.under(f"if {self._value(arm.test)}:"):
                    code.line(f"{undecided} = False")
                    self._block(arm.body)
            with code.under(f"if {undecided}:"):
                self._block(node.otherwise)

    def _nested_tests(self, tests: tuple[ir.Expr, ...], body: ir.Block, room: int) -> None:
        """`if a and b`, where b needs statements, is quickest as one `if` inside another."""
        if not tests:
            self._block(body)
            return
        count = next(
            (index for index in range(1, len(tests)) if room and self._needs_statements(tests[index])), len(tests)
        )
        with self.code.under(f"if {self._test(ir.Logic('and', tests[:count]))}:"):
            self._nested_tests(tests[count:], body, room - 1)
