"""Chooses between the two engines. They give the same results, so the choice is one of speed alone."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal, NamedTuple, TypeVar, get_args
from weakref import WeakKeyDictionary

from referee import process_limits
from referee.errors import UsageError
from referee.game.core.position import Position
from referee.game.game import Game
from referee.game.workspace import BeyondModule, Routine, Workspace

if TYPE_CHECKING:
    from referee.game.module import GameModule

EngineName = Literal["auto", "python", "wasm"]
ENGINES: tuple[EngineName, ...] = get_args(EngineName)
Answer = TypeVar("Answer")

# Making a module takes as long as this many random moves in Python, and one more for every few characters of code.
_MOVES_A_MODULE, _CHARACTERS_A_MOVE = 20_000, 2
# Larger code than this takes seconds to compile, which a bot on a clock may not have.
_MOST_CHARACTERS = 500_000
# wasmtime ends the process if it runs out of memory while it compiles.
_BYTES_TO_COMPILE = 256 << 20


class Purpose(NamedTuple):
    """What a module is made for. With `draws_from`, which marks zones, it notes the seats that draw each card."""

    routines: tuple[Routine, ...]
    draws_from: tuple[bool, ...] = ()


@dataclass
class _Use:
    """The moves that Python was asked to make for one game and purpose. Then the module, or why there is none."""

    moves: int = 0
    module: "GameModule | str | None" = None


_uses: WeakKeyDictionary[Game, dict[Purpose, _Use]] = WeakKeyDictionary()


def checked_engine(name: str) -> EngineName:
    for engine in ENGINES:
        if engine == name:
            return engine
    raise UsageError(f"There is no engine `{str(name)[:60]}`. The engines are {', '.join(ENGINES)}.")


def module_for(
    game: Game, purpose: Purpose, engine: EngineName, moves: int, whole: bool = False
) -> "GameModule | None":
    """The module to do a job in, or None for Python. The job is about as much work as that many random moves.

    `auto` makes a module once all such jobs have come to as much work as making it. If the job is the `whole` of what
    the caller has to do, it alone counts, so that the choice is always the same.
    """
    if engine == "python" or (engine == "auto" and whole and not _pays(game, moves)):
        return None
    use = _uses.setdefault(game, {}).setdefault(purpose, _Use())
    use.moves += moves
    if use.module is None and (engine == "wasm" or _pays(game, use.moves)):
        use.module = _made(game, purpose)
    if not isinstance(use.module, str):
        return use.module
    if engine == "wasm":
        raise UsageError(f"The WebAssembly engine cannot run {game.name}: {use.module}")
    return None


def _pays(game: Game, moves: int) -> bool:
    size = len(game.compiled.python)
    return size <= _MOST_CHARACTERS and moves >= _MOVES_A_MODULE + size // _CHARACTERS_A_MOVE


def _made(game: Game, purpose: Purpose) -> "GameModule | str":
    if not process_limits.has_room(_BYTES_TO_COMPILE):
        return f"it needs {_BYTES_TO_COMPILE >> 20} MiB of free memory."
    try:
        from wasmtime import WasmtimeError

        from referee.game.module import GameModule
    except (ImportError, OSError, RuntimeError) as error:
        return f"wasmtime does not load here ({error})."
    try:
        module = GameModule(game, *purpose)
        module.instance()
    except WasmtimeError as error:
        return f"wasmtime refuses its module ({' '.join(str(error).split())[:200]})."
    return module


def in_workspace(
    module: "GameModule | None",
    job: Callable[[Workspace], Answer],
    words: Sequence[int],
    samples: Sequence[Position],
    seed: int,
    records: int = 0,
) -> Answer:
    """Do a job in the module, or if that cannot finish it, from the start in Python. It has room for `records`."""
    if module:
        with suppress(BeyondModule), module.workspace(words, samples, seed, records) as w:
            return job(w)
    return job(Workspace(words, samples, seed))
