"""How often each built-in bot beats another at KN, at its default budget, and for beside.py how fast `mcts` plays."""

import time
from collections import deque
from collections.abc import Iterator
from itertools import count

import referee
from benchmarks.measure import Figure, Workload
from referee.bots import greedy, mcts
from referee.simulate import Lineup, simulate
from referee.simulate.intervals import share

# The bots and KN's estimate were tuned on other games than this seed's.
SEED = 27_914
GREEDY, MCTS = f"greedy:{greedy.TRIALS}", f"mcts:{mcts.WALKS}"
PAIRINGS = ((GREEDY, "random", 0.70), (MCTS, GREEDY, 0.55), (MCTS, "random", 0.85))


def workloads() -> Iterator[Workload]:
    """The target is for the release e36d9cb, whose search ran in Python. The first game pays for making the module."""
    lineup, numbers = Lineup(referee.load("kn_beta46"), [MCTS]), count()

    def measure() -> float:
        began = time.process_time()
        return sum(lineup.play(SEED, next(numbers)).decisions for _ in range(4)) / (time.process_time() - began)

    # The two sides' games differ in length by luck, so their decisions are counted.
    yield Workload(f"Whole games of KN between two {MCTS}", "decisions a second", 9, measure, at_least=8)


def run(quick: bool) -> Iterator[Figure]:
    game, games = referee.load("kn_beta46"), 4 if quick else 400
    for bot, other, target in PAIRINGS:
        wins = draws = 0
        # Each deal is played from both seats. A bot keeps nothing from one game to the next.
        for seat, bots in enumerate(([bot, other], [other, bot])):
            tally = deque(simulate(Lineup(game, bots), range(games // 2), SEED), maxlen=1)[0]
            wins += tally.wins[seat]
            draws += tally.games - tally.wins.total()
        _, low, high = share(wins, games)
        note = f"{wins} wins and {draws} draws in {games} games, seats swapped; 95% interval {low:.3f} to {high:.3f}"
        yield Figure(f"share of games that {bot} wins against {other}", (wins / games,), at_least=target, note=note)
