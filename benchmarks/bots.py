"""How often each built-in bot beats another at KN, at its default budget."""

from collections import deque
from collections.abc import Iterator

import referee
from benchmarks.measure import Figure
from referee.bots import greedy, mcts
from referee.simulate import Lineup, simulate
from referee.simulate.intervals import share

# The bots and KN's estimate were tuned on other games than this seed's.
SEED = 27_914
GREEDY, MCTS = f"greedy:{greedy.TRIALS}", f"mcts:{mcts.WALKS}"
PAIRINGS = ((GREEDY, "random", 0.70), (MCTS, GREEDY, 0.55), (MCTS, "random", 0.85))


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
