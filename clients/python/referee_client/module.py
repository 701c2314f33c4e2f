"""A match's rules as a WebAssembly module, running in this process. docs/module.md gives its interface."""

import json
import struct
from collections.abc import Callable
from hashlib import sha256
from typing import Any

from referee_client.errors import Aborted, BadModule

try:
    import wasmtime
except ImportError:
    raise BadModule("searching in this process needs wasmtime: install the client with its extra `wasm`") from None

_VERSION = 1
# Each module that this process has compiled, by its hash.
_modules: dict[str, "Module"] = {}


class Module:
    """A game's rules, compiled for this machine. Threads may share it."""

    def __init__(self, code: bytes) -> None:
        self.code, self.engine = code, wasmtime.Engine()
        try:
            self.compiled = wasmtime.Module(self.engine, code)
        except wasmtime.WasmtimeError as error:
            raise BadModule(f"the server's module cannot be compiled: {error}") from None


def module_of(digest: str, fetch: Callable[[], bytes]) -> Module:
    """The module with a hash, which is fetched and compiled only if it is new."""
    if digest not in _modules:
        if sha256(code := fetch()).hexdigest() != digest:
            raise BadModule("the server's module is not the one that its worlds are for: sample again")
        _modules[digest] = Module(code)
    return _modules[digest]


class Instance:
    """A running module. It is for one thread."""

    def __init__(self, module: Module) -> None:
        self._code, self._store = module.code, wasmtime.Store(module.engine)
        self._exports: dict[str, Any] = dict(wasmtime.Instance(self._store, module.compiled, []).exports(self._store))
        if (version := self.call("version")) != _VERSION:
            raise BadModule(f"the server's module has version {version}, and this client knows only version {_VERSION}")

    def call(self, name: str, *args: int) -> Any:
        """A trap raises Aborted."""
        if name not in self._exports:
            raise BadModule(f'the server\'s module has no export "{name}"')
        try:
            return self._exports[name](self._store, *args)
        except wasmtime.Trap:
            raise Aborted(f"`{name}` went past the module's limits on work, memory or numbers") from None

    def load(self, world: bytes) -> int:
        """Gives the number of a new world."""
        address = self.call("reserve", len(world))
        self._exports["memory"].write(self._store, world, address)
        number: int = self.call("load_world", address)
        if number < 0:
            raise BadModule("the server's worlds are not for its module")
        return number

    def numbers(self, address: int) -> tuple[int, ...]:
        """Reads a count, and that many numbers after it."""
        read = self._exports["memory"].read
        [count] = struct.unpack("<q", read(self._store, address, address + 8))
        return struct.unpack(f"<{count}q", read(self._store, address + 8, address + 8 + 8 * count))

    def fault(self, line: int) -> Aborted:
        """Why a world was aborted, given its `fault_line`."""
        if line < 1:
            return Aborted("the game had too many decisions")
        file, number = json.loads(_custom_section(self._code, b"referee"))["lines"][line - 1]
        return Aborted(f"a rule went wrong at {file}:{number}")


def _custom_section(code: bytes, name: bytes) -> bytes:
    """wasmtime does not give these. After a head of 8 bytes, each section is its kind, its size in LEB128, and that."""
    at, label = 8, bytes([len(name)]) + name
    while True:
        kind, size, shift = code[at], 0, 0
        while not shift or code[at] & 128:
            at += 1
            size, shift = size | (code[at] & 127) << shift, shift + 7
        if kind == 0 and code.startswith(label, at + 1):
            return code[at + 1 + len(label) : at + 1 + size]
        at += 1 + size
