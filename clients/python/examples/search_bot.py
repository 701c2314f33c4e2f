"""Plays any game with no copy of its rules. It needs wasmtime, and a server that was started with `--search`.

It fetches worlds that fit what its seat knows, plays random games in them after each legal move, and makes the move
that did best.
"""

import logging
import math
import os
import random
import statistics

from referee_client import Aborted, LocalWorld, Move, Refused, ServerError, Turn, play

# Worlds for each decision, and random games for each move or pick that is made.
WORLDS, GAMES = 4, 200

rng = random.Random(os.environ.get("REFEREE_BOT_SEED"))


def decide(turn: Turn) -> Move:
    if len(turn.moves) == 1 and not turn.moves[0].choice:
        return turn.moves[0]
    try:
        worlds = turn.sample(WORLDS, seed=rng.getrandbits(64))
    except ServerError as error:
        if error.status != "FAILED_PRECONDITION":
            raise
        logging.warning("%s", error)
        worlds = []
    # A choice of several things takes a round for each pick.
    while worlds:
        if worlds[0].answer:
            return worlds[0].answer
        moves = worlds[0].moves()
        best = max(moves, key=lambda move: mean_payoff(turn.seat, worlds, move, math.ceil(GAMES / len(moves))))
        worlds = [world for world in worlds if goes_on(world, best)]
    logging.warning("moving at random, with no world to search in")
    return rng.choice(turn.moves).at_random(rng)


def mean_payoff(seat: int, worlds: list[LocalWorld], move: int, count: int) -> float:
    """Meets every move with the same worlds and dice, so that luck does not set them apart."""
    payoffs, failures = [], []
    for game in range(count):
        with worlds[game % len(worlds)].copy() as trial:
            try:
                trial.reseed(game)
                trial.apply(move)
                trial.rollout()
                payoffs.append(trial.payoff(seat) or 0)
            except (Aborted, Refused) as error:
                failures.append(error)
    if failures:
        logging.warning("%d of %d games are not scored: %s", len(failures), count, failures[0])
    return statistics.fmean(payoffs) if payoffs else -math.inf


def goes_on(world: LocalWorld, move: int) -> bool:
    """A world may be aborted. It may also refuse a pick that another allows, if the rules look at hidden cards."""
    try:
        world.apply(move)
    except (Aborted, Refused) as error:
        logging.warning("a world is left out: %s", error)
        return False
    return True


if __name__ == "__main__":
    print(play(decide, retries=100))
