"""A compiled set of rules, with its options fixed."""

import os
import secrets
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property, lru_cache
from typing import Any

from referee.compiler.build import Compiled, build
from referee.compiler.link.files import Rules, closed_set, gather, rules_hash
from referee.errors import UsageError
from referee.game.core.engine import Engine
from referee.game.core.position import Position
from referee.game.description import describe
from referee.game.state import State, state_of
from referee.runtime.budget import untimed
from referee.runtime.chance import Chance, seed_key
from referee.syntax.source import Source


class Game:
    """Compiled rules, from which states start. It never changes, so any number of states and threads may share it."""

    def __init__(self, compiled: Compiled) -> None:
        symbols = compiled.symbols
        base = symbols.linked.files[0].source
        self.compiled = compiled
        self.engine = Engine(compiled, self)
        self.name: str = base.name
        self.title: str = symbols.linked.title or base.name
        self.seats: int = symbols.layout.seats
        self.teams: tuple[tuple[int, ...], ...] = symbols.layout.teams
        self.sources = tuple(sorted((file.source for file in symbols.linked.files), key=lambda source: source.name))
        self.warnings = compiled.warnings

    @property
    def options(self) -> dict[str, Any]:
        """The value in force of every option."""
        return {name: one.shown(one.value) for name, one in self.compiled.symbols.options.items()}

    @cached_property
    def rules_hash(self) -> str:
        return rules_hash(self.sources)

    def describe(self) -> dict[str, Any]:
        """The game's options, cards, zones, moves and public names, as plain data."""
        return {"name": self.name, "title": self.title, "seats": self.seats, **describe(self.compiled)}

    def start(
        self, seed: int | None = None, *, key: bytes | None = None, chance: Chance | None = None, watch: bool = False
    ) -> State:
        """Play up to the first decision. With no `seed` or `key`, chance cannot be foreseen.

        `chance` stands in for the generator. With `watch`, the state collects events and chance outcomes as it goes.
        """
        if key is None:
            if seed is not None and not isinstance(seed, int):
                raise UsageError(f"A seed is a whole number, not {seed!r}.")
            key = secrets.token_bytes(32) if seed is None else seed_key(seed)
        elif not isinstance(key, bytes) or len(key) != 32:
            raise UsageError("A key has 32 bytes.")
        if watch or chance is not None:
            position = Position(self.engine, key)
            position.use_chance(chance)
            if watch:
                position.watch()
            position.begin()
            return state_of(position)
        # The same, untracked and written out, since a short game spends a hundredth of its time on each call.
        position = Position(self.engine, key, False)
        position.run(None, ())
        state = State()
        state.position, state.to_act, state.result = position, position.to_act, position.result
        return state

    def __reduce__(self) -> tuple[Any, ...]:
        return _unpickled, (self.sources, tuple(self.options.items()))

    def __deepcopy__(self, _: object) -> "Game":
        return self

    def __repr__(self) -> str:
        return f"<Game {' + '.join(source.name for source in self.sources)}>"


def load(rules: Rules, options: Mapping[str, object] | None = None, *, house_rules: Sequence[Rules] = ()) -> Game:
    """Compile a rule file, given by its path or its bundled name, with any house rules on top."""
    overlays = [house_rules] if isinstance(house_rules, str | os.PathLike) else house_rules
    return Game(build(gather([rules, *overlays]), options or {}))


def compile_sources(sources: Iterable[Source], options: Mapping[str, object] | None = None) -> Game:
    """Compile a complete set of files that are already in memory. It reads no other."""
    return Game(build(closed_set(sources), options or {}))


@lru_cache(maxsize=4)
def _unpickled(sources: tuple[Source, ...], options: tuple[tuple[str, object], ...]) -> Game:
    """Each pickled state brings its game along, and compiling takes far longer than unpickling."""
    with untimed():
        return compile_sources(sources, dict(options))
