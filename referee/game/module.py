"""A game's rules as a WebAssembly module, and its positions as that module's worlds."""

import inspect
import weakref
from array import array
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from hashlib import sha256
from typing import Any

import wasmtime

from referee import process_limits
from referee.compiler.wasm import linking
from referee.compiler.wasm.assembly import Words
from referee.compiler.wasm.kernel import machine
from referee.compiler.wasm.kernel import workspace as kernel_workspace
from referee.game import workspace
from referee.game.core.position import Position
from referee.game.game import Game
from referee.game.workspace import BeyondModule, Routine, Workspace

_STAND_INS = {
    function: getattr(kernel_workspace, name)
    for name, function in inspect.getmembers(workspace, inspect.isfunction)
    if function.__module__ == workspace.__name__ and not name.startswith("_")
}
# An instance that has grown larger than this is not kept for the next job.
_IDLE_BYTES = 16 << 20


class GameModule:
    """`binary` is the module. docs/module.md specifies it. One with `routines` is for this process's own use."""

    def __init__(self, game: Game, routines: Sequence[Routine] = (), draws_from: tuple[bool, ...] = ()) -> None:
        # Frames name functions of the compiled rules, so they fit only that very code.
        compiled = game.compiled
        stamp = int.from_bytes(sha256(f"{game.rules_hash}{game.options}{compiled.python}".encode()).digest()[:7])
        exported = [*routines, kernel_workspace.lay_out, kernel_workspace.load_samples] if routines else []
        additions = linking.Additions(exported, _STAND_INS, draws_from)
        self._written = linking.write(compiled.module, compiled.program, stamp, additions)
        # Instances that no workspace is using, each with the pointer to its last one.
        self._idle: list[tuple[Instance, int]] = []
        self.texts = list(self._written.facts.texts)
        self.binary = bytes(wasmtime.wat2wasm(self._written.text))

    def world(self, position: Position) -> bytes:
        """All of a position, hidden cards included. To give a seat something to search with, take one of a sample."""
        facts = self._written.facts
        words = facts.table_words(position.table)
        words[machine.DECISIONS] = position.decisions
        if position.result is None:
            pause = position.frame, position.asked, position.listed, position.decision_number, position.context
            words[machine.FRAME : machine.RESULT] = pause
        elif position.result.fault is None:
            words[machine.RESULT] = position.result[:3]
        for first, by_seat in ((facts.SEALED, position.sealed), (facts.PICKING, position.picking)):
            for seat, value in (by_seat or {}).items():
                words[first + seat] = value
        laid = Words(0, facts.texts)
        laid.words.append(facts.STAMP)
        laid.new(words)
        return laid.words.tobytes()

    def line(self, number: int) -> tuple[str, int] | None:
        """The file and line of a fault. None for a game that was too long."""
        return self._written.lines[number - 1] if number > 0 else None

    @cached_property
    def _native(self) -> tuple[wasmtime.Engine, wasmtime.Module]:
        config = wasmtime.Config()
        if process_limits.address_space_is_limited():
            # A server's workers have too few addresses for the 4 GiB that wasmtime would reserve, or for its threads.
            config.memory_reservation, config.memory_reservation_for_growth = 0, 16 << 20
            config.memory_guard_size, config.parallel_compilation = machine.PAGE, False
        engine = wasmtime.Engine(config)
        native = engine, wasmtime.Module(engine, self.binary)
        # This also runs when the program ends. Left to the interpreter's last moments, closing fails with a traceback.
        weakref.finalize(self, _close, self._idle, *native)
        return native

    def instance(self) -> "Instance":
        return Instance(*self._native)

    @contextmanager
    def workspace(
        self, words: Sequence[int], samples: Sequence[Position], seed: int, records: int
    ) -> Iterator[Workspace]:
        """This and its `run` may raise BeyondModule. Threads may each have one at the same time."""
        with _trapping():
            try:
                instance, earlier = self._idle.pop()
            except IndexError:
                instance, earlier = self.instance(), 0
            space = _ModuleWorkspace(instance, earlier, words, [*map(self.world, samples)], seed, records)
        yield space
        if instance.size <= _IDLE_BYTES:
            self._idle.append((instance, space.pointer))


class Instance:
    """A running module. Its exports are its methods."""

    def __init__(self, engine: wasmtime.Engine, module: wasmtime.Module) -> None:
        self._store = wasmtime.Store(engine)
        self._exports = wasmtime.Instance(self._store, module, []).exports(self._store)
        memory = self._exports["memory"]
        assert isinstance(memory, wasmtime.Memory)
        self._memory = memory

    def close(self) -> None:
        self._store.close()

    @property
    def size(self) -> int:
        """Of its memory, in bytes."""
        return self._memory.data_len(self._store)

    def call(self, name: str, *args: int) -> Any:
        function = self._exports[name]
        assert isinstance(function, wasmtime.Func)
        return function(self._store, *args)

    def given(self, data: bytes) -> int:
        """The address of a copy of these bytes, for the next call."""
        address: int = self.call("reserve", len(data))
        self.write(address, data)
        return address

    def saved(self, world: int) -> bytes:
        address = self.call("save_world", world)
        return self.read(address + 8, self.read(address, 1)[0]).tobytes()

    def read(self, address: int, count: int) -> "array[int]":
        return array("q", bytes(self._bytes()[address : address + 8 * count]))

    def write(self, address: int, data: bytes) -> None:
        self._bytes()[address : address + len(data)] = data

    def _bytes(self) -> memoryview:
        """Good until the next call. wasmtime's own `read` and `write` make a new class for each length."""
        return memoryview(self._memory.get_buffer_ptr(self._store)).cast("B")


class _ModuleWorkspace(Workspace):
    """This list has only the words that the caller gave. They are copied to the module and back around each call."""

    def __init__(
        self, instance: Instance, earlier: int, words: Sequence[int], worlds: list[bytes], seed: int, records: int
    ) -> None:
        super().__init__(words, (), seed)
        self._instance = instance
        data = b"".join((len(world) // 8).to_bytes(8, "little") + world for world in worlds)
        room = 2 * kernel_workspace.RECORD * records
        self.pointer: int = instance.call("lay_out", len(words) + len(data) // 8, room, earlier)
        if worlds:
            instance.write(self._address(len(words)), data)
            instance.call("load_samples", self.pointer, len(words), len(worlds), seed)

    def _address(self, index: int) -> int:
        return self.pointer - machine.POINTER + 8 + 8 * index

    def run(self, routine: Routine, *args: int) -> None:
        # The first word is the workspace's own.
        address, count = self._address(1), len(self) - 1
        self._instance.write(address, array("q", self[1:]).tobytes())
        try:
            with _trapping():
                self._instance.call(routine.__name__, self.pointer, *args)
        finally:
            self[1:] = self._instance.read(address, count)


def _close(idle: list[tuple[Instance, int]], engine: wasmtime.Engine, module: wasmtime.Module) -> None:
    """An instance that is in use keeps what it needs of the other two."""
    while idle:
        idle.pop()[0].close()
    module.close()
    engine.close()


@contextmanager
def _trapping() -> Iterator[None]:
    try:
        yield
    except (wasmtime.Trap, wasmtime.WasmtimeError, OverflowError) as error:
        raise BeyondModule from error
