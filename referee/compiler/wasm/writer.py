"""Writes one function of the intermediate form as WebAssembly."""

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple, assert_never

from referee import limits
from referee.compiler import ir
from referee.compiler.ir import operations as ops
from referee.compiler.wasm.assembly import INDEXED, LENGTH, TABLE, WIDEN, WRAP, Body, word
from referee.compiler.wasm.facts import GameFacts, shape
from referee.compiler.wasm.kernel import choices, machine, memory, values
from referee.compiler.wasm.kernel.machine import LARGEST, NONE, OVER, POINTER
from referee.compiler.wasm.kernel_writer import Kernel
from referee.compiler.wasm.spelling import ROUTINES, TESTS, VALUES
from referee.runtime.layout import Variable
from referee.runtime.types import VOID, Type
from referee.syntax.source import Place

_COMPOUND = frozenset({"list", "record", "table", "effect", "move", "choice", "result"})
_GATHERING = ("list", "moves", "sorted")
# What each other fold starts with.
_EMPTY = {"sum": 0, "count": 0, "any": 0, "all": 1, "first": NONE, "last": NONE, "max": NONE, "min": NONE}
_OTHER_TESTS = (ops.NOT, ops.EQUAL, ops.UNEQUAL, ops.IN, ops.LIES_IN, ops.LIES_AMONG)
_SHORTEST_SEARCH = 5


class Context(NamedTuple):
    """What a module's functions share. A call of one that `leaves` is checked. `lines` are those of faults."""

    kernel: Kernel
    facts: GameFacts
    leaves: set[ir.Function]
    lines: dict[tuple[str, int], int]


class _OpenFold(NamedTuple):
    """`result` holds what it has so far, or where the scratch stack was. `done` is the label that ends it."""

    node: ir.Fold
    result: int
    done: str
    weight: int


def parameters(function: ir.Function) -> list[ir.Local]:
    """A continuation takes what its frame has saved, and then its answer."""
    return [*function.saved, *function.params] if isinstance(function, ir.Continuation) else function.params


def is_told(node: ir.Node) -> bool:
    """Whether it only tells viewers something, or helps `resample`. A module does neither."""
    return isinstance(node, ir.Remember) or (
        isinstance(node, ir.If) and node.only is not None and bool(ir.applied(node.only.test, ops.WATCHED))
    )


def write_function(context: Context, function: ir.Function) -> str:
    body = Body(function.symbol, parameters(function), function.result != VOID)
    _Writer(context, body, function.place).block(function.body)
    return body.text()


class _Writer:
    def __init__(self, context: Context, body: Body, place: Place) -> None:
        self._kernel, self._facts, self._leaves, self._lines = context
        self._body, self._emit, self._place = body, body.emit, place
        self._folds: list[_OpenFold] = []
        self._loops: list[str] = []

    # Leaving early

    def _at(self, place: Place | None) -> str:
        place = place or self._place
        return (
            f"{word(self._lines.setdefault((place.source.label, place.line), len(self._lines) + 1))} global.set $line"
        )

    def _fail_if(self, test: str, place: Place | None) -> None:
        self._emit(f"{test} if {self._at(place)} {self._body.failure()} end")

    def _routine(self, function: Callable[..., Any], place: Place | None = None) -> None:
        self._kernel.call(self._body, function, self._at(place))

    # Expressions

    def _values(self, nodes: Iterable[ir.Expr]) -> None:
        for node in nodes:
            self._value(node)

    def _kept(self, node: ir.Expr) -> str:
        self._value(node)
        return self._body.kept()

    def _tuple(self, items: tuple[ir.Expr, ...], *before: int) -> None:
        if len(items) > limits.PARAMETERS:
            self._emit("global.get $stack")
            for part in (*before, *items):
                self._emit(word(part)) if isinstance(part, int) else self._value(part)
                self._body.push()
            self._routine(memory.collected)
        elif all(isinstance(item, ir.Const) for item in items):
            fixed = (item.value for item in items if isinstance(item, ir.Const))
            self._emit(word(self._kernel.constants.of((*before, *fixed))))
        else:
            self._emit(" ".join(map(word, before)))
            self._values(items)
            self._kernel.new_tuple(self._body, len(before) + len(items))

    def _value(self, node: ir.Expr) -> None:
        emit, body = self._emit, self._body
        match node:
            case ir.Use():
                emit(f"local.get {body.local(node.local)}")
            case ir.Const():
                emit(word(self._kernel.constants.of(node.value)))
            case ir.Apply() if node.operation not in TESTS and node.operation not in _OTHER_TESTS:
                self._apply(node)
            case ir.Apply() | ir.Logic():
                self._test(node)
                emit(WIDEN)
            case ir.Read():
                emit(f"i64.load offset={self._cell(node.variable, node.owner)}")
            case ir.Lookup():
                self._lookup(node)
            case ir.Call():
                self._call(node)
            case ir.Fold():
                self._fold(node)
            case ir.Select():
                self._test(node.test)
                with body.block("if (result i64)"):
                    self._value(node.yes)
                    emit("else")
                    self._value(node.no)
            case ir.With():
                self.block(node.lets)
                self._value(node.value)
            case ir.Try():
                self._try(node)
            case ir.NewList() | ir.NewRecord():
                self._tuple(node.items)
            case ir.NewMove():
                self._tuple(node.args, node.info.number)
            case ir.NewFrame():
                self._tuple(node.values, node.continuation.number)
            case ir.Part():
                self._value(node.record)
                emit(f"{WRAP} i64.load offset={8 + 8 * node.index}")
            case ir.MoveArgument():
                self._value(node.move)
                emit(f"{WRAP} i64.load offset={16 + 8 * node.index}")
            case ir.Completable():
                self._values((node.seat, node.move))
                self._tuple(node.context)
                self._routine(choices.possible, node.place)
            case ir.Refusal() | ir.Changed():
                # Only whether a move is refused matters here, and putting a variable back is as quick as comparing it.
                emit(word(1))
            case ir.Enter():
                self._values(node.values)
                emit(f"{word(NONE) * len(node.continuation.params)} call ${node.continuation.symbol}")
            case ir.Suspend():
                self._suspend(node)
            case ir.Ask() | ir.Tell():
                raise AssertionError(f"only a pause of the game's holds {node}")
            case _:
                assert_never(node)

    def _test(self, node: ir.Expr) -> None:
        """Leaves 0 or 1, of 32 bits."""
        emit = self._emit
        match node:
            case ir.Logic():
                both = node.operator == "and"
                with self._body.block("block (result i32)") as decided:
                    for part in node.parts:
                        emit(f"i32.const {int(not both)}")
                        self._test(part)
                        emit(f"{'i32.eqz' * both} br_if {decided} drop")
                    emit(f"i32.const {int(both)}")
            case ir.Apply(ops.NOT, [inner]):
                self._test(inner)
                emit("i32.eqz")
            case ir.Apply(ops.EQUAL | ops.UNEQUAL):
                self._values(node.args)
                if all(_is_compound(arg.type) for arg in node.args):
                    self._routine(values.compare)
                    emit(word(0))
                emit("i64.eq" if node.operation is ops.EQUAL else "i64.ne")
            case ir.Apply(ops.LIES_IN, [card, zone]):
                self._where(card)
                self._value(zone)
                emit("i64.eq")
            case ir.Apply(ops.IN | ops.LIES_AMONG, [item, items]):
                self._value(item) if node.operation is ops.IN else self._where(item)
                self._among(self._body.kept(), items)
            case ir.Apply() if node.operation in TESTS:
                self._values(node.args)
                emit(TESTS[node.operation])
            case _:
                self._value(node)
                emit(WRAP)

    def _unless(self, node: ir.Expr, label: str, truth: bool = True) -> None:
        """Go to the label unless the test has this truth."""
        if isinstance(node, ir.Logic) and (node.operator == "and") == truth:
            for part in node.parts:
                self._unless(part, label, truth)
        elif isinstance(node, ir.Logic):
            with self._body.block() as decided:
                for part in node.parts:
                    self._unless(part, decided, not truth)
                self._emit(f"br {label}")
        elif negation := ir.applied(node, ops.NOT):
            self._unless(negation.args[0], label, not truth)
        else:
            self._test(node)
            self._emit(f"{'i32.eqz' * truth} br_if {label}")

    def _among(self, item: str, items: ir.Expr) -> None:
        if isinstance(items, ir.Const) and len(items.items) < _SHORTEST_SEARCH and not _is_compound(items.type.inner):
            tests = (f"{item} {word(self._kernel.constants.of(one))} i64.eq i32.or" for one in items.items)
            self._emit(f"i32.const 0 {' '.join(tests)}")
            return
        self._value(items)
        self._emit(item)
        self._routine(values.index_of)
        self._emit(f"{word(NONE)} i64.ne")

    def _column(self, first: int, index: ir.Expr | None) -> int:
        """Puts an address on the stack, and gives the offset that goes with it."""
        if index is None or isinstance(index, ir.Const):
            self._emit("i32.const 0")
            return TABLE + 8 * (first + (index.number if index else 0))
        if (owned := ir.applied(index, ops.ZONE_OF)) and isinstance(base := owned.args[0], ir.Const):
            return self._column(first + base.number, owned.args[1])
        self._value(index)
        self._emit(INDEXED)
        return TABLE + 8 * first

    def _cell(self, variable: Variable, owner: ir.Expr | None) -> int:
        return self._column(self._facts.words[variable.slot], owner)

    def _where(self, card: ir.Expr) -> None:
        self._emit(f"i64.load offset={self._column(self._facts.WHERE, card)}")

    def _lookup(self, node: ir.Lookup) -> None:
        self._value(node.index)
        if (address := self._kernel.constants.as_bytes(node.values)) is not None:
            self._emit(f"{WRAP} i64.load8_u offset={address}")
        else:
            self._emit(f"{INDEXED} i64.load offset={self._kernel.constants.of(node.values) - POINTER + 8}")

    def _apply(self, node: ir.Apply) -> None:
        emit, body, operation, args = self._emit, self._body, node.operation, node.args
        match operation, args:
            case ops.CARDS, [zone]:
                emit(f"i64.load offset={self._column(self._facts.ZONES, zone)}")
            case ops.WHERE, [card]:
                self._where(card)
            case ((ops.ADD | ops.SUBTRACT), _):
                self._values(args)
                emit("i64.add" if operation is ops.ADD else "i64.sub")
                if not all(map(_is_small, args)):
                    self._within_a_word()
            case ops.MULTIPLY, _ if any(_is_tiny(one) and _is_small(other) for one, other in (args, args[::-1])):
                self._values(args)
                emit("i64.mul")
            case ((ops.QUOTIENT | ops.REMAINDER), [number, ir.Const(int(divisor))]) if divisor > 0:
                whole, by = self._kept(number), word(divisor)
                borrow = f"{whole} {by} i64.rem_s {word(63)} i64.shr_s"
                emit(
                    f"{whole} {by} i64.div_s {borrow} i64.add"
                    if operation is ops.QUOTIENT
                    else f"{whole} {by} i64.rem_s {borrow} {by} i64.and i64.add"
                )
            case ((ops.MAX | ops.MIN | ops.ABS), _):
                self._values(args)
                body.absolute() if operation is ops.ABS else body.extreme("gt_s" if operation is ops.MAX else "lt_s")
            case ops.FITS, [number]:
                kept = self._kept(number)
                self._fail_if(f"{kept} {word(limits.NUMBER)} i64.add {word(2 * limits.NUMBER)} i64.gt_u", node.place)
                emit(kept)
            case ops.NEED, [value, _]:
                self._fail_if(f"{(kept := self._kept(value))} {word(NONE)} i64.eq", node.place)
                emit(kept)
            case ops.SHORT, [items, most]:
                kept = self._kept(items)
                self._fail_if(f"{kept} {LENGTH} {self._kept(most)} i64.gt_s", node.place)
                emit(kept)
            case ((ops.ITEM | ops.SURE_ITEM), [items, index]):
                kept, at = self._kept(items), self._kept(index)
                if operation is ops.ITEM:
                    self._fail_if(f"{at} {kept} {LENGTH} i64.ge_u", node.place)
                emit(f"{kept} {WRAP} {at} {INDEXED} i32.add i64.load offset=8")
            case ((ops.FAULT | ops.TOO_MANY_MOVES), _):
                self._fail_if("i32.const 1", node.place)
            case ops.RESET_CARDS, [ir.Const() as slot]:
                emit(word(self._facts.words[slot.number]))
                self._routine(ROUTINES[operation])
            case _ if operation in VALUES:
                self._values(args)
                emit(VALUES[operation])
            case _:
                self._values(args)
                if operation is ops.OFFER_VALUES:
                    emit(word(self._kernel.constants.of(shape(args[-1].type.inner))))
                self._routine(ROUTINES[operation], node.place)

    def _within_a_word(self) -> None:
        """Python's sums have no bound. One that a word might not hold is beyond a module."""
        total = self._body.kept()
        self._emit(f"{total} {word(LARGEST)} i64.add {word(2 * LARGEST)} i64.gt_u if unreachable end {total}")

    def _call(self, node: ir.Call) -> None:
        self._values(node.args)
        moment = ""
        if node.looking_back:
            self._emit(moment := self._kept(ir.Read(node.looking_back)))
            self._routine(memory.exchange)
        if node.counted:
            self._routine(values.descend, node.place)
        self._emit(f"call ${node.function.symbol}")
        if node.counted:
            self._routine(values.ascend)
        if moment:
            self._emit(moment)
            self._routine(memory.exchange)
        if node.function in self._leaves:
            self._body.check()

    def _try(self, node: ir.Try) -> None:
        body, outer = self._body, self._body.catch
        self._emit("global.get $stack")
        stack = body.kept()
        with body.block("block (result i64)") as done:
            with body.block() as body.catch:
                self._value(node.value)
                self._emit(f"br {done}")
            self._emit(f"{word(0)} global.set $leaving {stack} global.set $stack {word(NONE)}")
        body.catch = outer

    def _suspend(self, node: ir.Suspend) -> None:
        ask = node.question
        assert isinstance(ask, ir.Ask)
        parts = (node.frame, ask.who, ask.moves, ir.number(ask.decision.number), ir.NewRecord(ask.context))
        for at, part in zip(
            (machine.FRAME, machine.ASKED, machine.LISTED, machine.DECISION, machine.CONTEXT), parts, strict=True
        ):
            self._store(at, part)
        self._emit(word(NONE))

    def _store(self, first: int, value: ir.Expr, index: ir.Expr | None = None) -> None:
        kept = self._kept(value)
        offset = self._column(first, index)
        self._emit(f"{kept} i64.store offset={offset}")

    def _fold(self, node: ir.Fold) -> None:
        body, gathers = self._body, node.kind in _GATHERING
        result, weight = body.temporary(), body.temporary()
        self._emit(f"{'global.get $stack' if gathers else word(_EMPTY[node.kind])} local.set {result}")
        self._emit(f"{word(0)} local.set {weight}" if node.limit is not None else "")
        with body.block() as done:
            self._folds.append(_OpenFold(node, result, done, weight))
            self.block(node.body)
            self._folds.pop()
        self._emit(f"local.get {result}")
        if gathers:
            self._routine(values.in_order if node.kind == "sorted" else memory.collected)

    def _yield(self, node: ir.Yield) -> None:
        emit, body, (fold, result, done, weight) = self._emit, self._body, self._folds[-1]
        if fold.kind in ("any", "all"):
            with body.block() as onward:
                self._unless(node.value, onward, fold.kind == "any")
                emit(f"{word(int(fold.kind == 'any'))} local.set {result} br {done}")
            return
        if fold.kind == "count":
            if ir.effects(node.value) & ops.Effect.USES_CHANCE:
                self._kept(node.value)
            emit(f"local.get {result} {word(1)} i64.add local.set {result}")
            return
        value = self._kept(node.value)
        if fold.kind in _GATHERING:
            for part in (value, *([self._kept(node.key)] if node.key else [])):
                emit(part)
                body.push()
            if fold.limit is not None:
                emit(f"local.get {weight} {word(1)} i64.add")
                if fold.type.depth > 1:
                    emit(value)
                    self._routine(values.weight)
                    emit("i64.add")
                self._fail_if(f"local.tee {weight} {word(fold.limit)} i64.gt_s", node.place or fold.place)
            return
        emit(value)
        if fold.kind == "sum":
            emit(f"local.get {result} i64.add")
            self._within_a_word()
        elif fold.kind in ("max", "min"):
            # None is below every number, so it would be the least.
            emit(f"{value} local.get {result} local.get {result} {word(NONE)} i64.eq select")
            body.extreme("gt_s" if fold.kind == "max" else "lt_s")
        emit(f"local.set {result} {f'br {done}' if fold.kind == 'first' else ''}")

    # Statements

    def block(self, block: ir.Block) -> None:
        for statement in block:
            outer, self._place = self._place, statement.place or self._place
            if not is_told(statement):
                self._statement(statement)
            self._place = outer

    def _statement(self, node: ir.Stmt) -> None:
        emit, body = self._emit, self._body
        match node:
            case ir.Let() | ir.Assign():
                self._value(node.value)
                emit(f"local.set {body.local(node.local)}")
            case ir.If():
                self._if(node)
            case ir.Do():
                self._value(node.value)
                emit("drop" if node.value.type != VOID else "")
            case ir.Return():
                if node.value:
                    self._value(node.value)
                emit("return")
            case ir.Yield():
                self._yield(node)
            case ir.Write():
                self._store(self._facts.words[node.variable.slot], node.value, node.owner)
            case ir.For():
                self._value(node.items)
                with body.each(body.local(node.local), is_work=True) as (out, _):
                    self._passes(node.body, out)
            case ir.Repeat():
                count, counter = self._kept(node.count), body.temporary()
                emit(f"{word(0)} local.set {counter}")
                with body.counting(counter, count) as (out, _):
                    emit(f"local.get {counter} local.set {body.local(node.local)}")
                    self._passes(node.body, out)
            case ir.Loop():
                with body.block() as out, body.block("loop") as again:
                    self._passes(node.body, out)
                    emit(f"br {again}")
            case ir.Break():
                emit(f"br {self._loops[-1]}")
            case ir.Reset():
                self._reset(node.variable)
            case ir.Finish():
                self._store(machine.RESULT, node.result)
                emit(f"{word(OVER)} global.set $leaving br {body.catch}")
            case ir.Say() | ir.Remember() | ir.CheckWins() | ir.Wait():
                raise AssertionError(f"a module has no {node}")
            case _:
                assert_never(node)

    def _passes(self, block: ir.Block, out: str) -> None:
        self._loops.append(out)
        self.block(block)
        self._loops.pop()

    def _if(self, node: ir.If) -> None:
        with self._body.block() as done:
            for arm in node.arms:
                with self._body.block() as otherwise:
                    self._unless(arm.test, otherwise)
                    self.block(arm.body)
                    self._emit(f"br {done}")
            self.block(node.otherwise)

    def _reset(self, variable: Variable) -> None:
        facts = self._facts
        first, count = (
            facts.words[variable.slot],
            {"table": 1, "seat": facts.SEATS, "card": facts.CARDS}[variable.owner],
        )
        self._emit(
            " ".join(map(word, (POINTER + TABLE - 8, first, self._kernel.constants.of(facts.INITIAL), first, count)))
        )
        self._routine(memory.copy_items)


def _is_compound(of: Type) -> bool:
    return of.plain.form in _COMPOUND


def _is_small(number: ir.Expr) -> bool:
    """Whether it is surely within the limit on numbers."""
    return isinstance(number, ir.Read | ir.Lookup) or _is_tiny(number) or bool(ir.applied(number, ops.COUNT, ops.FITS))


def _is_tiny(number: ir.Expr) -> bool:
    return isinstance(number, ir.Const) and abs(number.number) <= LARGEST // limits.NUMBER
