"""The engine on one core, beside plain Python and OpenSpiel. Times are processor times."""

import copy
import random
import time
from collections.abc import Callable, Iterator
from itertools import count
from typing import Any

import referee
from benchmarks.baseline import plain_kn
from benchmarks.measure import Figure, Workload, ratio

HOUSE_RULES = (
    *("two_dice", "summoning_sickness", "bodyguard", "critical_hits", "recoil"),
    *("moon_shield", "war_hammer", "wheel_spins", "last_words", "poison"),
)
_MID_GAME = 85
_plain: Any = plain_kn


def rate(work: Callable[[int], int]) -> Callable[[], float]:
    """`work` takes a seed and says how much it did. Each repeat has a new seed."""
    seeds = count(1)

    def measured() -> float:
        started = time.process_time()
        done = work(next(seeds))
        return done / (time.process_time() - started)

    return measured


def plain_playouts(games: int) -> Callable[[], float]:
    return rate(lambda seed: _plain.simulate(games, seed)["decisions"])


def _playouts(game: referee.Game, games: int) -> Callable[[], float]:
    """As `referee simulate --engine python` plays."""

    def work(seed: int) -> int:
        rng, decisions = random.Random(seed), 0
        for number in range(games):
            state = game.start(seed * games + number)
            state.playout(rng)
            decisions += state.decisions
        return decisions

    return rate(work)


def _stepped(game: referee.Game, games: int) -> Callable[[], float]:
    """As the loop in the README plays."""

    def work(seed: int) -> int:
        choice, decisions = random.Random(seed).choice, 0
        for number in range(games):
            state = game.start(seed * games + number)
            while state.result is None:
                seat = state.to_act[0]
                state.apply(seat, choice(state.legal_moves(seat)))
                decisions += 1
        return decisions

    return rate(work)


def _open_spiel(games: int) -> Callable[[], float]:
    """Deals are drawn from `legal_actions`, the quickest way, and are not counted as decisions on either side."""
    import pyspiel

    game = pyspiel.load_game("leduc_poker")

    def work(seed: int) -> int:
        choice, decisions = random.Random(seed).choice, 0
        for _ in range(games):
            state = game.new_initial_state()
            while not state.is_terminal():
                decisions += not state.is_chance_node()
                state.apply_action(choice(state.legal_actions()))
        return decisions

    return rate(work)


def _plain_table() -> object:
    """The plain game's cards and seats in mid-game, without its generator, options or counts."""

    def choose(match: Any, moves: list[Any]) -> Any:
        if match.moves.total() == _MID_GAME:
            raise _plain.Over(None, "enough")
        return match.rng.choice(moves)

    match = _plain.Match(_plain.read_pool(), _plain.OPTIONS, random.Random(1), choose)
    match.play()
    return match.deck, match.discard, match.seats, match.star, match.hanged


def _copies(make: Callable[[], object], times: int) -> Callable[[], float]:
    def work(_: int) -> int:
        for _ in range(times):
            make()
        return times

    return rate(work)


def _stacked() -> referee.Game:
    return referee.load("kn_beta46", house_rules=[f"house/{name}" for name in HOUSE_RULES])


def _mid_game(kn: referee.Game) -> referee.State:
    state = kn.start(1)
    state.playout(random.Random(1), _MID_GAME)
    return state


def workloads() -> Iterator[Workload]:
    kn, games, repeats, unit = referee.load("kn_beta46"), 50, 101, "decisions a second"
    yield Workload("KN random playouts", unit, repeats, _playouts(kn, games))
    yield Workload("The same, a move at a time", unit, repeats, _stepped(kn, games))
    yield Workload("KN with ten house rules", unit, repeats, _playouts(_stacked(), games))
    yield Workload("Hearts random playouts", unit, repeats, _playouts(referee.load("hearts"), games // 2))
    yield Workload("Leduc through State", unit, repeats, _stepped(referee.load("leduc_poker"), 40 * games))
    yield Workload("Cloning KN in mid-game", "copies a second", repeats, _copies(_mid_game(kn).clone, 100 * games))


def run(quick: bool) -> Iterator[Figure]:
    games, repeats = (10, 3) if quick else (150, 21)
    kn = referee.load("kn_beta46")
    plain = plain_playouts(games)

    def beside(name: str, ours: Callable[[], float], theirs: Callable[[], float], target: float | None) -> Figure:
        unit = "copies a second" if "Cloning" in name else "decisions a second"
        return ratio(name, ours, theirs, repeats=repeats, unit=unit, at_least=target)

    yield beside("KN random playouts, beside plain_kn.py", _playouts(kn, games), plain, 1.0)
    yield beside("The same, a move at a time through legal_moves and apply", _stepped(kn, games), plain, None)
    yield beside("KN with ten house rules, beside KN alone", _playouts(_stacked(), games), _playouts(kn, games), 0.7)
    leduc = _stepped(referee.load("leduc_poker"), 40 * games)
    yield beside("Leduc through State, beside OpenSpiel", leduc, _open_spiel(40 * games), 0.8)
    state, table = _mid_game(kn), _plain_table()
    deep = _copies(lambda: copy.deepcopy(table), games // 3)
    yield beside("Cloning KN in mid-game, beside deepcopy", _copies(state.clone, 100 * games), deep, 100)
