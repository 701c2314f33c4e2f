"""Enters an event with the random bot. Set REFEREE_ADDRESS, and REFEREE_TOKEN to the entrant's token."""

import random

from referee_client import Move, Turn, enter


def decide(turn: Turn) -> Move:
    return random.choice(turn.moves).at_random().with_note(f"one of {len(turn.moves)}")


if __name__ == "__main__":
    enter(decide, retries=100, on_report=print)
