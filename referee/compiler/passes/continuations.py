"""Cuts each rule that can wait into continuations, so that a waiting game is plain data.

Such a rule takes its caller's frame, and gives the frame to go on with. runtime/program.py says how frames are run.
"""

from dataclasses import dataclass

from referee.compiler import ir
from referee.compiler.ir import operations as ops
from referee.compiler.ir.module import Module
from referee.compiler.ir.operations import Effect
from referee.runtime.types import FRAME, INT
from referee.syntax.source import Place

# A rest that is this short is written again wherever it follows, and copies lie this deep in each other at most.
_SHORT_STATEMENTS = 12
_SHORT_NODES = 70
_DEEPEST_COPY = 2
_LOOK_AHEAD = 50


def make_continuations(module: Module) -> None:
    waiting = {function for function in module.functions if function.starts or function.effects & Effect.WAITS}
    for function in module.functions.copy():
        if function in waiting:
            _Cutter(module, waiting, function).cut()


@dataclass(eq=False)
class _Rest:
    """The statements of `block` from `start` on, and where to go `after` them and on a break. None is the caller."""

    block: ir.Block
    start: int
    saved: list[ir.Local]
    after: "_Rest | None"
    exit: "_Rest | None"
    place: Place
    answer: ir.Local | None = None
    continuation: ir.Continuation | None = None


class _Cutter:
    def __init__(self, module: Module, waiting: set[ir.Function], function: ir.Function) -> None:
        self._module, self._waiting, self._function = module, waiting, function
        self._caller = ir.Local("caller", FRAME)
        self._pending: list[_Rest] = []
        self._rests: dict[tuple[object, ...], _Rest] = {}
        self._waits: dict[ir.Stmt, bool] = {}
        # By the identity of a block, which is kept alive here: the index of the last statement to use each local.
        self._last_uses: dict[int, tuple[ir.Block, dict[ir.Local, int]]] = {}
        self._copying = 0

    def cut(self) -> None:
        function = self._function
        function.body = self._flow(function.body, 0, list(function.params), None, None)
        function.params, function.result = [self._caller, *function.params], FRAME
        while self._pending:
            rest = self._pending.pop()
            assert rest.continuation is not None
            scope = [*rest.saved, *rest.continuation.params]
            rest.continuation.body = self._flow(rest.block, rest.start, scope, rest.after, rest.exit)

    def _can_wait(self, node: ir.Stmt) -> bool:
        if node not in self._waits:
            self._waits[node] = any(
                isinstance(one, ir.Wait) or self._waiting_call(one) for one in ir.own_statements((node,))
            )
        return self._waits[node]

    def _waiting_call(self, node: ir.Stmt) -> ir.Call | None:
        call = node.value if isinstance(node, ir.Do) else None
        return call if isinstance(call, ir.Call) and call.function in self._waiting else None

    def _flow(
        self, block: ir.Block, start: int, scope: list[ir.Local], after: _Rest | None, exit: _Rest | None
    ) -> ir.Block:
        """The statements up to the first that can wait, and then the way on."""
        lines: list[ir.Stmt] = []
        scope = scope.copy()
        for index in range(start, len(block)):
            node = block[index]
            if self._can_wait(node):
                more = index + 1 < len(block) or isinstance(node, ir.Wait)
                rest = self._rest(block, index + 1, scope, after, exit, node.place) if more else after
                return *lines, *self._waiting_statement(node, scope, rest, exit)
            lines += self._plain(node, exit, in_loop=False)
            if isinstance(node, ir.Leaving):
                return tuple(lines)
            scope += [node.local] if isinstance(node, ir.Let) else []
        return *lines, *self._go(after)

    def _plain(self, node: ir.Stmt, exit: _Rest | None, *, in_loop: bool) -> ir.Block:
        """A statement that cannot wait. Where it leaves the rule, or a loop that can wait, it gives a frame."""
        match node:
            case ir.Finish(result, place):
                return (ir.Return(ir.apply(ops.ENDED, result), place),)
            case ir.Return():
                return self._go(None)
            case ir.Break() if not in_loop:
                return self._go(exit)
            case ir.If() | ir.For() | ir.Repeat() | ir.Loop():
                inside = in_loop or not isinstance(node, ir.If)

                def plain(block: ir.Block) -> ir.Block:
                    return tuple(line for one in block for line in self._plain(one, exit, in_loop=inside))

                return (node.mapped(lambda value: value, plain),)
        return (node,)

    def _waiting_statement(
        self, node: ir.Stmt, scope: list[ir.Local], after: _Rest | None, exit: _Rest | None
    ) -> ir.Block:
        match node:
            case ir.Wait():
                assert after is not None
                after.answer = node.local
                return (ir.Return(ir.Suspend(self._frame(after), node.question), node.place),)
            case ir.Do(ir.Call(function, args, place)):
                return (ir.Return(ir.Call(function, (self._frame(after), *args), place), node.place),)
            case ir.If():
                arms = tuple(ir.Arm(arm.test, self._flow(arm.body, 0, scope, after, exit)) for arm in node.arms)
                return ir.If(arms, (), node.place), *self._flow(node.otherwise, 0, scope, after, exit)
            case ir.For() | ir.Repeat():
                return self._flow(_counted(node), 0, scope, after, exit)
        assert isinstance(node, ir.Loop)
        if (node, after) not in self._rests:
            self._rests[node, after] = again = self._rest(node.body, 0, scope, None, after, node.place)
            again.after = again
        return self._go(self._rests[node, after])

    def _rest(
        self,
        block: ir.Block,
        start: int,
        scope: list[ir.Local],
        after: _Rest | None,
        exit: _Rest | None,
        place: Place | None,
    ) -> _Rest:
        key = id(block), start, after, exit
        if start and key in self._rests:
            return self._rests[key]
        if id(block) not in self._last_uses:
            self._last_uses[id(block)] = (
                block,
                {local: at for at, one in enumerate(block) for local in ir.locals_in(one)},
            )
        last_use = self._last_uses[id(block)][1]
        later = {local for rest in (after, exit) if rest for local in rest.saved}
        saved = [local for local in dict.fromkeys(scope) if last_use.get(local, -1) >= start or local in later]
        self._rests[key] = rest = _Rest(block, start, saved, after, exit, place or self._function.place)
        return rest

    def _frame(self, rest: _Rest | None) -> ir.Expr:
        if rest is None:
            return ir.use(self._caller)
        continuation = self._continuation(rest)
        return ir.NewFrame(continuation, tuple(map(ir.use, continuation.saved)))

    def _continuation(self, rest: _Rest) -> ir.Continuation:
        if rest.continuation is None:
            # Number 0 is no continuation: it marks a pause.
            number, params = len(self._module.continuations) + 1, [rest.answer] if rest.answer else []
            saved = (self._caller, *rest.saved)
            made = ir.Continuation(
                f"p{number}", self._function.name, rest.place, params, FRAME, number=number, saved=saved
            )
            self._module.continuations.append(made)
            self._module.functions.append(made)
            self._pending.append(rest)
            rest.continuation = made
        return rest.continuation

    def _go(self, rest: _Rest | None) -> ir.Block:
        if rest and self._is_short(rest):
            self._copying += 1
            copy = self._flow(rest.block, rest.start, rest.saved, rest.after, rest.exit)
            self._copying -= 1
            return copy
        if rest and isinstance(self._first_to_wait(rest, _LOOK_AHEAD), ir.Wait):
            # It cannot come round again without waiting or leaving, so entering it will not pile up calls.
            continuation = self._continuation(rest)
            return (ir.Return(ir.Enter(continuation, tuple(map(ir.use, continuation.saved)))),)
        return (ir.Return(self._frame(rest)),)

    def _first_to_wait(self, rest: _Rest, within: int) -> ir.Stmt | None:
        return next(filter(self._can_wait, rest.block[rest.start : rest.start + within]), None)

    def _is_short(self, rest: _Rest) -> bool:
        if self._copying >= _DEEPEST_COPY or len(rest.block) - rest.start > _SHORT_STATEMENTS:
            return False
        simple = isinstance(self._first_to_wait(rest, _SHORT_STATEMENTS), ir.Wait | ir.Loop | None)
        return simple and ir.size(*rest.block[rest.start :]) < _SHORT_NODES


def _counted(loop: ir.For | ir.Repeat) -> ir.Block:
    """A loop that can wait keeps its place as a number, which a frame can hold."""
    index, whole = ir.Local("index", INT, mutable=True), loop.items if isinstance(loop, ir.For) else loop.count
    held = ir.Local("whole", whole.type)
    length: ir.Expr = ir.use(held)
    item: ir.Expr = ir.use(index)
    if isinstance(loop, ir.For):
        length, item = ir.apply(ops.COUNT, length), ir.apply(ops.SURE_ITEM, length, item, of=loop.local.type)
    body = (
        ir.when(ir.apply(ops.AT_LEAST, ir.use(index), length), ir.Break()),
        ir.Let(loop.local, item),
        ir.Assign(index, ir.apply(ops.ADD, ir.use(index), ir.number(1))),
        *loop.body,
    )
    return ir.Let(held, whole, loop.place), ir.Let(index, ir.number(0)), ir.Loop(body, loop.place)
