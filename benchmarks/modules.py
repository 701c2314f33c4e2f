"""Rules as WebAssembly modules in wasmtime, on one core, beside plain Python and OpenSpiel's C++."""

from collections.abc import Callable, Iterator
from typing import Any

import referee
from benchmarks.compiler import process
from benchmarks.engine import plain_playouts, rate
from benchmarks.measure import Figure, ratio
from referee.game.module import GameModule

# For each game that OpenSpiel has too: how many games make one repeat, and the target.
_PEERS = {"hearts": (1500, 1.0), "leduc_poker": (15_000, 2.0), "hanabi": (3000, 0.5), "gin_rummy": (40, 0.5)}
_READY = "import referee, referee.game.module as m; m.GameModule(referee.load('kn_beta46')).instance()"


def _random_games(name: str, games: int, *, in_decisions: bool = False) -> Callable[[], float]:
    """Each game is dealt by SHA-256 from a key of its own, as a match is."""
    instance = GameModule(referee.load(name)).instance()

    def work(seed: int) -> int:
        instance.call("seed_rollouts", 0, seed)
        decisions = int(instance.call("random_games", games))
        return decisions if in_decisions else games

    return rate(work)


def _open_spiel(name: str, games: int) -> Callable[[], float]:
    """Python makes two calls for each game, and all the rest is C++."""
    import pyspiel

    game: Any = pyspiel.load_game(name)
    bots = [pyspiel.make_uniform_random_bot(seat, seat) for seat in range(game.num_players())]

    def work(seed: int) -> int:
        for number in range(games):
            pyspiel.evaluate_bots(game.new_initial_state(), bots, seed * games + number)
        return games

    return rate(work)


def run(quick: bool) -> Iterator[Figure]:
    share, repeats = (20, 3) if quick else (1, 21)
    yield ratio(
        "KN random playouts, beside plain_kn.py",
        _random_games("kn_beta46", 2000 // share, in_decisions=True),
        plain_playouts(120 // share),
        repeats=repeats,
        unit="decisions a second",
        at_least=15,
    )
    for name, (games, target) in _PEERS.items():
        ours, theirs = _random_games(name, 2 * games // share), _open_spiel(name, games // share)
        yield ratio(f"{name}, beside OpenSpiel", ours, theirs, repeats=repeats, unit="games a second", at_least=target)
    yield ratio(
        "A process that makes KN a module and starts it, beside `referee check kn_beta46`",
        lambda: process("-c", _READY)[0],
        lambda: process("-m", "referee", "check", "kn_beta46")[0],
        repeats=repeats,
        unit="seconds",
        at_most=2,
    )
