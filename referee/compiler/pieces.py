"""Writes whole functions, cutting those that can pause into pieces. runtime/program.py says how the pieces are run."""

from collections.abc import Sequence
from dataclasses import dataclass

from referee.compiler import ir
from referee.compiler.ir import Function, Local, Op
from referee.compiler.wakes import Wakes
from referee.compiler.writer import Writer
from referee.runtime.types import BOOL, INT, UNKNOWN, Type
from referee.syntax.source import Place


@dataclass(eq=False)
class Piece:
    """The statements of `run` from `start` on, and where to go `after` them and on `break`. None means to return."""

    run: Sequence[Op]
    start: int
    saved: list[Local]
    after: "Piece | None"
    exit: "Piece | None"
    place: Place
    answer: Local | None = None
    number: int = 0


class PieceWriter(Writer):
    def __init__(
        self, place: Place, wakes: Wakes, chancy: set[Function], list_room: int, pausing: set[Function]
    ) -> None:
        super().__init__(place, wakes, chancy, list_room)
        # The types of each piece's saved locals. Number 0 is no piece: it marks a pause.
        self.frames: list[tuple[Type, ...]] = [()]
        self._pausing = pausing
        self._pending: list[Piece] = []
        self._pieces: dict[object, Piece] = {}
        self._pauses: dict[Op, bool] = {}
        self._last_uses: dict[int, tuple[Sequence[Op], dict[Local, int]]] = {}
        self._framed = False
        self._copying = 0
        self._exit: Piece | None = None

    def function(self, function: Function) -> None:
        self._framed = function in self._pausing
        self._pieces.clear()
        params = ["S", *["K"] * self._framed, *map(self.name, function.params)]
        with self.at(function.place), self.defining(f"{function.symbol}({', '.join(params)})"):
            if self._framed:
                self._flow(function.body.args, 0, list(function.params), None, None)
            else:
                self.statement(function.body)
        while self._pending:
            piece = self._pending.pop()
            answer = f", {self.name(piece.answer)}" if piece.answer else ""
            with self.at(piece.place), self.defining(f"p{piece.number}(S, F{answer})"):
                self.line(f"{', '.join(['_', 'K', *map(self.name, piece.saved)])} = F")
                scope = [*piece.saved, *([piece.answer] if piece.answer else [])]
                self._flow(piece.run, piece.start, scope, piece.after, piece.exit)

    def leave(self, op: Op) -> None:
        if not self._framed or (op.code == "break" and self._open_loops):
            super().leave(op)
        elif op.code == "finish":
            self.line(f"return (0, None, {self.value(op.args[0])})")
        else:
            self._go(self._exit if op.code == "break" else None)

    def _can_pause(self, op: Op) -> bool:
        if op not in self._pauses:
            if op.code == "do":
                self._pauses[op] = op.args[0].code == "call" and op.args[0].data in self._pausing
            else:
                inner = op.code in ("block", "if", "for", "loop") and any(map(self._can_pause, op.args))
                self._pauses[op] = inner or op.code == "pause"
        return self._pauses[op]

    def _frame(self, piece: Piece | None) -> str:
        if piece is None:
            return "K"
        if not piece.number:
            piece.number = len(self.frames)
            self.frames.append(tuple(local.type for local in piece.saved))
            self._pending.append(piece)
        return f"({', '.join([str(piece.number), 'K', *map(self.name, piece.saved)])})"

    def _go(self, piece: Piece | None) -> None:
        if piece and self._is_short(piece):
            self._copying, exit = self._copying + 1, self._exit
            self._flow(piece.run, piece.start, list(piece.saved), piece.after, piece.exit)
            self._copying, self._exit = self._copying - 1, exit
            return
        frame = self._frame(piece)
        if piece and self._leads_to_pause(piece):
            # It cannot come round again without pausing or leaving, so calling it will not pile up Python's stack.
            self.line(f"return p{piece.number}(S, {frame})")
        else:
            self.line(f"return {frame}")

    def _leads_to_pause(self, piece: Piece) -> bool:
        ahead = (piece.run[index] for index in range(piece.start, min(piece.start + 50, len(piece.run))))
        return next((op.code for op in ahead if self._can_pause(op)), "") == "pause"

    def _is_short(self, piece: Piece) -> bool:
        """Whether to write a piece again in place of going to it. Copies are small, and nest only twice."""
        if self._copying > 1 or self._open_loops or len(piece.run) - piece.start > 12:
            return False
        rest = piece.run[piece.start :]
        pausing = next((op for op in rest if self._can_pause(op)), None)
        return (pausing is None or pausing.code in ("pause", "loop")) and sum(1 for op in rest for _ in op.walk()) < 80

    def _piece(
        self, run: Sequence[Op], start: int, scope: list[Local], after: Piece | None, exit: Piece | None
    ) -> Piece:
        if (known := self._pieces.get((id(run), start, after, exit))) and start:
            return known
        if id(run) not in self._last_uses:
            self._last_uses[id(run)] = run, {local: at for at, op in enumerate(run) for local in ir.locals_in(op)}
        last_use = self._last_uses[id(run)][1]
        later = {local for piece in (after, exit) if piece for local in piece.saved}
        saved = [local for local in dict.fromkeys(scope) if last_use.get(local, -1) >= start or local in later]
        self._pieces[id(run), start, after, exit] = piece = Piece(run, start, saved, after, exit, self.place)
        return piece

    def _flow(self, run: Sequence[Op], start: int, scope: list[Local], after: Piece | None, exit: Piece | None) -> None:
        """Write statements up to the first that can pause, and then where to go."""
        for index in range(start, len(run)):
            op, self._exit = run[index], exit
            if not self._can_pause(op):
                self.statement(op)
                if op.code == "let":
                    scope = [*scope, op.data]
                elif op.code in ("return", "break", "finish"):
                    return
                continue
            with self.at(op.place):
                more = index + 1 < len(run) or op.code == "pause"
                self._pausing_statement(
                    op, scope, self._piece(run, index + 1, scope, after, exit) if more else after, exit
                )
            return
        self._go(after)

    def _pausing_statement(self, op: Op, scope: list[Local], after: Piece | None, exit: Piece | None) -> None:
        if op.code == "pause":
            assert after is not None
            after.answer = op.data
            values = [self.value(arg) for arg in op.args]
            self.line(f"return (0, {self._frame(after)}, {', '.join(values)})")
        elif op.code == "do":
            args = self.values(op.args[0].args)
            self.line(f"return {op.args[0].data.symbol}({', '.join(['S', self._frame(after), *args])})")
        elif op.code == "if":
            self.branches(op, lambda body: self._flow(body.args, 0, scope, after, exit))
            if not op.args[-1].args:
                self._go(after)
        elif op.code == "for":
            self._flow(_counting(op), 0, scope, after, exit)
        else:
            if (op, after) not in self._pieces:
                self._pieces[op, after] = again = self._piece(op.args[0].args, 0, scope, None, after)
                again.after = again
            self._go(self._pieces[op, after])


def _counting(loop: Op) -> tuple[Op, ...]:
    """A `for` that can pause keeps its place as a number, since an iterator is not plain data."""
    source, body = loop.args
    index, items = Local("index", INT, mutable=True), Local("items", INT if source.code == "times" else source.type)
    length = ir.use(items) if source.code == "times" else ir.make("count", INT, ir.use(items))
    item = ir.use(index) if source.code == "times" else ir.make("part", loop.data.type, ir.use(items), ir.use(index))
    passing = ir.block(
        ir.when(ir.make(">=", BOOL, ir.use(index), length), Op("break")),
        ir.let(loop.data, item),
        ir.assign(index, ir.make("+", INT, ir.use(index), ir.const(1))),
        body,
    )
    first = ir.let(items, source.args[0] if source.code == "times" else source)
    return first, ir.let(index, ir.const(0)), ir.make("loop", UNKNOWN, passing)
