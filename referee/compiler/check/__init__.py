"""Checks the types of a linked game, and lowers it to the intermediate form. `game.py` goes through it in order."""
