"""A game with a built-in bot in each seat, and the playing of it from a seed."""

from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from hashlib import sha256
from random import Random
from typing import Any

from referee.bots import Situation, make_bot
from referee.errors import UsageError
from referee.game import Game, Source, State, compile_sources


class Lineup:
    """`bots` has a name for each seat, or one name for them all."""

    def __init__(self, game: Game, bots: Sequence[str] = ("random",)) -> None:
        if len(bots) not in (1, game.seats):
            raise UsageError(f"{game.title} has {game.seats} seats, but {len(bots)} bots are named.")
        for name in bots:
            make_bot(name, 0)
        self.game = game
        self.bots = tuple(bots) * (game.seats // len(bots))
        self._all_random = set(bots) == {"random"}

    def play(self, seed: int, number: int, moves: Counter[str] | None = None, *, watch: bool = False) -> State:
        """Play one game of a run. It depends on nothing but the seed and its number, so any worker may play it."""
        key = sha256(b"referee simulate v1:%d:%d" % (seed, number)).digest()
        # A hash apart from the table's generator, so the bots' seeds tell them nothing of the dice.
        rng = Random(int.from_bytes(sha256(b"bots:" + key).digest()))
        state = self.game.start(key=key, watch=watch)
        if self._all_random:
            state.playout(rng, counts=moves)
            return state
        bots = [make_bot(name, rng.getrandbits(64)) for name in self.bots]
        while state.result is None:
            seat = state.to_act[0]
            made = state.submit_index(seat, *bots[seat].decide(Situation(state, seat)))
            if moves is not None:
                moves[made["move"]] += 1
        return state

    def __reduce__(self) -> tuple[Any, ...]:
        return _restored, (self.game.sources, tuple(self.game.options.items()), self.bots)


@lru_cache(maxsize=4)
def _restored(sources: tuple[Source, ...], options: tuple[tuple[str, Any], ...], bots: tuple[str, ...]) -> Lineup:
    """A worker is sent the lineup with every batch, and compiles it once."""
    return Lineup(compile_sources(sources, dict(options)), bots)
