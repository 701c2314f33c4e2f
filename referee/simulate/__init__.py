"""Plays many games without a network. docs/simulate.md describes the command that this serves."""

from referee.simulate.comparison import Comparison, compare
from referee.simulate.lineup import Lineup
from referee.simulate.tally import Tally, simulate

__all__ = ["Comparison", "Lineup", "Tally", "compare", "simulate"]
