"""Plays any game at random. Try it: referee play --seats "python random_bot.py,random" """

import os
import random

from referee_client import Move, Turn, play

rng = random.Random(os.environ.get("REFEREE_BOT_SEED"))


def decide(turn: Turn) -> Move:
    # `at_random` fills in the picks of a move that has a choice: k of n, an ordering or a deck list.
    return rng.choice(turn.moves).at_random(rng)


if __name__ == "__main__":
    # The rules may ask more of a choice as a whole, so random picks can be refused. `decide` is then asked again.
    result = play(decide, retries=100)
    print(f"Winners: {list(result.winners)} ({result.reason})")
