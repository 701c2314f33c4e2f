"""WebAssembly text, a function at a time, and the constants that lie in a module's memory."""

from array import array
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from struct import pack_into
from typing import Any

from referee.compiler.wasm.kernel.machine import FAULT, NONE, POINTER, STACK_BYTES

TABLE = STACK_BYTES
WRAP, WIDEN = "i32.wrap_i64", "i64.extend_i32_u"
# From a tuple to its length, and from a tuple's address and an index to the address of that item, less a word.
LENGTH = f"{WRAP} i64.load"
INDEXED = f"{WRAP} i32.const 3 i32.shl"
_NUMBERS = {int, bool}


def word(value: int) -> str:
    return f"i64.const {value}"


class Words:
    """Lays values out as a module holds them, starting at `address`. `texts` gives each text its number.

    The first word is the empty tuple.
    """

    def __init__(self, address: int, texts: Mapping[str, int]) -> None:
        self.words = array("q", [0])
        self._start, self._texts = POINTER + address, texts

    @property
    def end(self) -> int:
        return self._start + 8 * len(self.words)

    def of(self, value: Any) -> int:
        if isinstance(value, tuple):
            return self.new(value)
        if isinstance(value, int):
            return int(value)
        if value is None:
            return NONE
        if isinstance(value, str):
            return self._texts[value]
        return self.new((tuple(value), tuple(value.values())) if isinstance(value, Mapping) else value)

    def new(self, items: Any) -> int:
        """A tuple comes before those inside it."""
        words, of, empty = self.words, self.of, self._start
        if not items:
            return empty
        at = len(words)
        words.frombytes(bytes(8 + 8 * len(items)))
        laid = [
            item if type(item) in _NUMBERS else NONE if item is None else empty if item == () else of(item)
            for item in items
        ]
        pack_into(f"{1 + len(laid)}q", words, 8 * at, len(laid), *laid)
        return self._start + 8 * at


class Constants(Words):
    """The same, with each tuple laid out once."""

    def __init__(self, address: int, texts: Mapping[str, int]) -> None:
        super().__init__(address, texts)
        self._known: dict[object, tuple[int, Any]] = {}

    def of(self, value: Any) -> int:
        if not isinstance(value, tuple | Mapping):
            return super().of(value)
        if id(value) not in self._known:
            self._known[id(value)] = super().of(value), value
        return self._known[id(value)][0]

    def as_bytes(self, values: tuple[Any, ...]) -> int | None:
        """The address of a table of small numbers, which takes an eighth of the cache. None if they are not small."""
        if not all(isinstance(value, int) and 0 <= value < 256 for value in values):
            return None
        if (packed := bytes(values)) not in self._known:
            self._known[packed] = self.end - POINTER, None
            self.words.frombytes(packed + bytes(-len(packed) % 8))
        return self._known[packed][0]


class Body:
    """One function's instructions. All its parameters and locals are words.

    `catch` is the label to go to when the rules go wrong or end the game.
    """

    def __init__(self, symbol: str, params: Iterable[object], gives: bool) -> None:
        self._symbol, self._gives = symbol, gives
        self._locals = {param: index for index, param in enumerate(params)}
        self._params = len(self._locals)
        self._labels = 0
        self._parts: list[str] = []
        self.emit = self._parts.append
        self.catch = "$left"

    def local(self, name: object) -> int:
        return self._locals.setdefault(name, len(self._locals))

    def temporary(self) -> int:
        return self.local(object())

    def kept(self) -> str:
        """Take the top of the stack into a new local. Gives the instruction that reads it."""
        self.emit(f"local.set {(local := self.temporary())}")
        return f"local.get {local}"

    @contextmanager
    def block(self, kind: str = "block") -> Iterator[str]:
        """`kind` may be followed by its result. Gives the label."""
        self._labels += 1
        kind, _, result = kind.partition(" ")
        self.emit(f"{kind} {(label := f'$b{self._labels}')} {result}")
        yield label
        self.emit("end")

    @contextmanager
    def counting(self, counter: int, end: str, step: int = 1) -> Iterator[tuple[str, str]]:
        """A loop in which a local goes up to a limit. Gives the labels that leave it, and that end one pass."""
        with self.block() as out:
            self.emit(f"local.get {counter} {end} i64.ge_s br_if {out}")
            with self.block("loop") as again:
                with self.block() as onward:
                    yield out, onward
                self.emit(f"local.get {counter} {word(step)} i64.add local.tee {counter} {end} i64.lt_s br_if {again}")

    @contextmanager
    def each(self, local: int, *, is_work: bool = False) -> Iterator[tuple[str, str]]:
        """A loop in which a local is each item of the tuple that is on the stack."""
        at = self.temporary()
        self.emit(f"local.tee {at} {LENGTH}")
        count = self.kept()
        if is_work:
            self.worked(count)
        self.emit(f"local.get {at} {count} {word(3)} i64.shl i64.add")
        with self.counting(at, self.kept(), 8) as labels:
            self.emit(f"local.get {at} {WRAP} i64.load offset=8 local.set {local}")
            yield labels

    def worked(self, count: str) -> None:
        self.emit(f"global.get $work {count} i64.add global.set $work")

    def push(self) -> None:
        """Move the top of the stack to the scratch stack."""
        value, at = self.kept(), self.temporary()
        self.emit(f"global.get $stack {word(8)} i64.sub local.tee {at} global.set $stack")
        self.emit(f"local.get {at} {WRAP} {value} i64.store")

    def extreme(self, comparison: str) -> None:
        other, one = self.kept(), self.kept()
        self.emit(f"{one} {other} {one} {other} i64.{comparison} select")

    def absolute(self) -> None:
        value = self.kept()
        self.emit(f"{value} {word(0)} {value} i64.sub {value} {word(0)} i64.ge_s select")

    def failure(self) -> str:
        return f"{word(FAULT)} global.set $leaving br {self.catch}"

    def check(self) -> None:
        """After a call that may have been left early."""
        self.emit(f"global.get $leaving {WRAP} br_if {self.catch}")

    def text(self) -> str:
        params, result = " i64" * self._params, " (result i64)" * self._gives
        locals_ = " i64" * (len(self._locals) - self._params)
        ending = f"unreachable end {word(NONE)}" if self._gives else "end"
        head = f"func ${self._symbol} (param{params}){result} (local{locals_})"
        return f"({head}\nblock $left {' '.join(self._parts)} {ending})"
