"""A game's rules as a WebAssembly module, and its positions as that module's worlds."""

from functools import cached_property
from hashlib import sha256
from typing import Any

import wasmtime

from referee.compiler.wasm import linking
from referee.compiler.wasm.assembly import Words
from referee.compiler.wasm.kernel import machine
from referee.game.core.position import Position
from referee.game.game import Game


class GameModule:
    """`binary` is the module. docs/module.md specifies it."""

    def __init__(self, game: Game) -> None:
        # Frames name functions of the compiled rules, so they fit only that very code.
        compiled = game.compiled
        stamp = int.from_bytes(sha256(f"{game.rules_hash}{game.options}{compiled.python}".encode()).digest()[:7])
        self._written = linking.write(compiled.module, compiled.program, stamp)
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
        engine = wasmtime.Engine()
        return engine, wasmtime.Module(engine, self.binary)

    def instance(self) -> "Instance":
        return Instance(*self._native)


class Instance:
    """A running module. Its exports are its methods."""

    def __init__(self, engine: wasmtime.Engine, module: wasmtime.Module) -> None:
        self._store = wasmtime.Store(engine)
        self._exports = wasmtime.Instance(self._store, module, []).exports(self._store)
        memory = self._exports["memory"]
        assert isinstance(memory, wasmtime.Memory)
        self._memory = memory

    def call(self, name: str, *args: int) -> Any:
        function = self._exports[name]
        assert isinstance(function, wasmtime.Func)
        return function(self._store, *args)

    def given(self, data: bytes) -> int:
        """The address of a copy of these bytes, for the next call."""
        address: int = self.call("reserve", len(data))
        self._memory.write(self._store, data, address)
        return address

    def saved(self, world: int) -> bytes:
        address = self.call("save_world", world)
        count = int.from_bytes(self._memory.read(self._store, address, address + 8), "little")
        return bytes(self._memory.read(self._store, address + 8, address + 8 + 8 * count))
