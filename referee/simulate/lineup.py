"""A game with a built-in bot in each seat, and the playing of it from a seed."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache, partial
from hashlib import sha256
from random import Random
from typing import TYPE_CHECKING, Any

from referee.bots import Situation, make_bot
from referee.bots.searcher import SEARCHING, OnAbort, Searcher, warn
from referee.errors import UsageError
from referee.game import Fault, Game, Source, State, compile_sources
from referee.game.engines import checked_engine, module_for
from referee.simulate import random_games
from referee.simulate.random_games import Played

if TYPE_CHECKING:
    from referee.game.module import GameModule

# A run's work is judged by one random game, cut off after this many decisions, and with so many moves in each.
_LONGEST_TRIAL, _OPTIONS = 1_000, 4
# Starting a game and noting its result are as much work as this many moves.
_MOVES_A_GAME = 4
# After a game that a module could not finish, it is given this many. The number doubles while all goes well.
_FEW_GAMES = 32


class Lineup:
    """`bots` has a name for each seat, or one name for them all. `work` is a whole run's, in random moves."""

    def __init__(self, game: Game, bots: Sequence[str] = ("random",), engine: str = "auto", work: int = 0) -> None:
        if len(bots) not in (1, game.seats):
            raise UsageError(f"{game.title} has {game.seats} seats, but {len(bots)} bots are named.")
        made = [make_bot(name, 0) for name in bots]
        self.game = game
        self.bots = tuple(bots) * (game.seats // len(bots))
        self._engine, self._work = checked_engine(engine), work
        self._all_random = set(bots) == {"random"}
        self._search = sum(bot.work(_OPTIONS) for bot in made if isinstance(bot, Searcher)) // len(made)

    def for_run(self, games: int, with_draws: bool = False) -> tuple["Lineup", str]:
        """The same, for a run of that many games, and the engine that it will use. Asking again changes nothing."""
        lineup = self
        if self._engine == "auto" and not self._work:
            state = self.game.start(0)
            state.playout(Random(0), _LONGEST_TRIAL)
            work = games * (_MOVES_A_GAME + state.decisions * (1 + self._search))
            lineup = Lineup(self.game, self.bots, "auto", work)
        return (lineup, "wasm") if lineup._module(with_draws) else (Lineup(self.game, self.bots, "python"), "python")

    def _module(self, with_draws: bool) -> "GameModule | None":
        if not (self._all_random or self._search):
            if self._engine == "wasm":
                raise UsageError("The WebAssembly engine cannot run `random:quick`. Name it `random`.")
            return None
        purpose = random_games.purpose(self.game, with_draws) if self._all_random else SEARCHING
        return module_for(self.game, purpose, self._engine, self._work, whole=True)

    def play(
        self,
        seed: int,
        number: int,
        moves: Counter[str] | None = None,
        *,
        watch: bool = False,
        on_abort: OnAbort = warn,
    ) -> State:
        """Play one game of a run. It depends on nothing but the seed and its number, so any worker may play it."""
        key, players = _seeds(seed, number)
        rng, state = Random(int.from_bytes(players)), self.game.start(key=key, watch=watch)
        if self._all_random:
            state.playout(rng, counts=moves)
            return state
        bots = [make_bot(name, rng.getrandbits(64), engine=self._engine, on_abort=on_abort) for name in self.bots]
        while state.result is None:
            seat = state.to_act[0]
            made = state.submit_index(seat, *bots[seat].decide(Situation(state, seat)))
            if moves is not None:
                moves[made["move"]] += 1
        return state

    def play_all(
        self,
        seed: int,
        games: range,
        moves: Counter[str],
        on_abort: Callable[[int, Fault, int], None],
        with_draws: bool = False,
    ) -> Iterator[Played]:
        """The same games as `play` gives, in a module where that is chosen. `on_abort` is first told the game."""
        module, most = self._module(with_draws), len(games)
        while games:
            if module and self._all_random:
                seeds = [_seeds(seed, number) for number in games[:most]]
                found = [*random_games.in_module(module, self.game, seeds, moves, with_draws)]
                yield from found
                games, most = games[len(found) :], 2 * most if len(found) == len(seeds) else _FEW_GAMES
                if len(found) == len(seeds):
                    continue
            state = self.play(seed, games[0], moves, watch=with_draws, on_abort=partial(on_abort, games[0]))
            assert state.result is not None
            yield Played(state.result, state.decisions, self._drawn(state) if with_draws else {})
            games = games[1:]

    def _drawn(self, state: State) -> dict[str, int]:
        layout, is_source = self.game.engine.layout, random_games.draws_from(self.game)
        drawn: dict[str, int] = {}
        for event in state.take_events():
            # Putting every event into words would take longer than playing the game.
            if movement := event.movement:
                card, source, zone = movement
                if (seat := layout.zone_seats[zone]) is not None and is_source[source]:
                    name = layout.cards[card].name
                    drawn[name] = drawn.get(name, 0) | 1 << seat
        return drawn

    def __reduce__(self) -> tuple[Any, ...]:
        return _restored, (self.game.sources, tuple(self.game.options.items()), self.bots, self._engine, self._work)


def _seeds(seed: int, number: int) -> tuple[bytes, bytes]:
    key = sha256(b"referee simulate v1:%d:%d" % (seed, number)).digest()
    # A hash apart from the table's generator, so the bots' seeds tell them nothing of the dice.
    return key, sha256(b"bots:" + key).digest()


@lru_cache(maxsize=4)
def _restored(sources: tuple[Source, ...], options: tuple[tuple[str, Any], ...], *rest: Any) -> Lineup:
    """A worker is sent the lineup with every batch, and compiles it once."""
    return Lineup(compile_sources(sources, dict(options)), *rest)
