"""Decisions and the moves that answer them."""

import random
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any


@dataclass(frozen=True)
class Choice:
    """A list still to be picked: from `min` to `max` of the candidates, each at most `repeats` times."""

    param: str
    min: int
    max: int
    ordered: bool
    repeats: int
    candidates: tuple[Any, ...]
    labels: tuple[str, ...]


@dataclass(frozen=True)
class Move:
    """One of a decision's legal moves, or one that you spell out: `Move("bid", {"card": card})`."""

    name: str
    args: Mapping[str, Any] = field(default_factory=dict, hash=False)
    label: str = ""
    index: int | None = None
    choice: Choice | None = None
    picks: tuple[int, ...] = ()
    note: str = field(default="", compare=False)

    def __getitem__(self, param: str) -> Any:
        return self.args[param]

    def __str__(self) -> str:
        return self.label or self.name

    def with_note(self, note: object) -> "Move":
        """This move, with a note for the replay. No other seat is told of it before the match is over."""
        return replace(self, note=str(note))

    def pick(self, indexes: Iterable[int]) -> "Move":
        """This move, with its choice filled by indexes into the candidates."""
        candidates, picks = self._choice.candidates, tuple(indexes)
        if not all(0 <= pick < len(candidates) for pick in picks):
            raise ValueError(f"{self.name} has {len(candidates)} candidates, so it cannot take the picks {picks}")
        return replace(self, picks=picks, args={**self.args, self._choice.param: tuple(candidates[i] for i in picks)})

    def choose(self, chosen: Iterable[Any]) -> "Move":
        """This move, with its choice filled by these candidates."""
        choice, taken, picks = self._choice, Counter[int](), []
        for item in chosen:
            equal = [index for index, candidate in enumerate(choice.candidates) if candidate == item]
            if not equal:
                raise ValueError(f"{item!r} is not a candidate of {self.name}")
            picks.append(min(equal, key=taken.__getitem__))
            taken[picks[-1]] += 1
        return self.pick(picks)

    def at_random(self, rng: random.Random | None = None) -> "Move":
        """This move, with its choice filled at random if it has one."""
        if (choice := self.choice) is None:
            return self
        dice = rng or random
        counts = [choice.repeats] * len(choice.candidates)
        size = dice.randint(choice.min, min(choice.max, sum(counts)))
        return self.pick(dice.sample(range(len(counts)), size, counts=counts) if size else ())

    @property
    def _choice(self) -> Choice:
        if self.choice is None:
            raise ValueError(f"{self.name} has no choice to fill")
        return self.choice


@dataclass(frozen=True)
class Decision:
    """A question to one seat. `moves` is never empty."""

    id: int
    name: str
    prompt: str
    moves: tuple[Move, ...]
