"""Finds another course of the game that looks the same to one seat.

A sample is played from the start by the rules themselves, with other hidden draws and moves, and is held against the
seat's own experience at every step. So it is a state that the rules can reach, whatever they do. Only `observing` reads
the true game, and it passes on only what the seat was shown, so a sample depends on nothing else.

    observing   what the seat was told at each step, and how it saw the cards move
    paths       the ways that unseen cards may have taken, as a graph
    plans       one way for every card, drawn at random
    guiding     chance by a plan, and the choices that a plan leaves open
    moving      the other seats' moves by a plan
    attempts    plays the game again, and compares each step, with `sight` for the values
    search      changes the plan and the other hidden choices until every step agrees
    samples     `resample`, and a bot's stock of samples
"""

from referee.game.core.sampling.samples import Stock, resample

__all__ = ["Stock", "resample"]
