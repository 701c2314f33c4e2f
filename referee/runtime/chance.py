"""The generator, and the callback that can stand in for it. docs/log-format.md specifies the generator."""

from collections.abc import Callable, Sequence
from hashlib import sha256
from struct import Struct
from typing import Any, overload

from referee import limits
from referee.errors import UsageError
from referee.runtime.budget import fault
from referee.runtime.primitives import large
from referee.runtime.slots import ANSWERS, CALLBACK, KEY, USED, WATCH, WORDS, Table
from referee.runtime.types import VOID, Type

# Given `roll`, `draw` or `random` and the equally likely outcomes, it answers with the index of one.
Chance = Callable[[str, Sequence[Any]], int]

_words = Struct(">8I").unpack
_WORD = 1 << 32
# No word below this is ever rejected.
_SAFE = _WORD - limits.DIE_SIDES


class CallbackError(Exception):
    """An exception of the caller's chance callback, wrapped so that it is not taken for a fault in the rules."""


def seed_key(seed: int) -> bytes:
    return sha256(b"referee seed v1:%d" % seed).digest()


def below(table: Table, n: int) -> int:
    """The generator's next number from 0 to n - 1."""
    while True:
        used = table[USED]
        table[USED] = used + 1
        if not used & 7:
            table[WORDS] = _words(sha256(table[KEY] + (used >> 3).to_bytes(8)).digest())
        word: int = table[WORDS][used & 7]
        if word < _SAFE or word < _WORD - _WORD % n:
            return word % n


class Outcomes(Sequence[Any]):
    """Values as a log names them. Most are never looked at, so each is named on demand. `of` is their type."""

    def __init__(self, values: Sequence[Any], name: Callable[[Any], Any], of: Type) -> None:
        self.values, self.of = values, of
        self._name = name

    def __len__(self) -> int:
        return len(self.values)

    @overload
    def __getitem__(self, index: int) -> Any: ...
    @overload
    def __getitem__(self, index: slice) -> list[Any]: ...
    def __getitem__(self, index: int | slice) -> Any:
        if isinstance(index, slice):
            return [self._name(value) for value in self.values[index]]
        return self._name(self.values[index])


def pick(table: Table, kind: str, values: Sequence[Any], name: Callable[[Any], Any], of: Type = VOID) -> int:
    """One chance event: the index of one of `values`."""
    if table[CALLBACK] is None:
        index = below(table, len(values))
    else:
        try:
            index = table[CALLBACK](kind, Outcomes(values, name, of))
            if not isinstance(index, int) or not 0 <= index < len(values):
                raise UsageError(f"The chance callback answered {index!r} to a {kind} with {len(values)} outcomes.")
        except Exception as error:
            raise CallbackError from error
        table[ANSWERS] = (table[ANSWERS], index)
    if table[WATCH] is not None:
        table[WATCH].chance.append({"kind": kind, "n": len(values), "value": index, "outcome": name(values[index])})
    return index


def roll(table: Table, sides: int) -> int:
    if not 1 <= sides <= limits.DIE_SIDES:
        fault(f"A die has from 1 to {limits.DIE_SIDES:,} sides, not {large(sides)}.")
    if table[CALLBACK] is None and table[WATCH] is None:
        return below(table, sides) + 1
    value = pick(table, "roll", range(1, sides + 1), int) + 1
    if table[WATCH] is not None:
        table[WATCH].rolled(sides, value)
    return value
