"""Finds the files of a game, and settles which declaration of each name is in force."""
