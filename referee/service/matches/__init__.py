"""Matches in play: the lobby, a room for each match, its clocks and its streams."""
