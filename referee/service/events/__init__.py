"""Competitions: their entrants, who is present, and the writing of their ledgers together with their matches."""
