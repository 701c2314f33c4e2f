"""The server that referees matches over a network. docs/architecture.md follows a move through it."""
