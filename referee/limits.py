"""How much is allowed. docs/language.md states each of these for the authors of rule files.

A limit may rise in a later release and never fall, since stored rule files and logs must keep working.
"""

# Rule files
FILE_BYTES = 2_000_000
TOTAL_BYTES = 4_000_000
FILES = 64
EXTENDS_DEPTH = 16
TOKENS = 400_000
NAME_LENGTH = 100
TEXT_LENGTH = 2_000
BRACKET_DEPTH = 30
BLOCK_DEPTH = 16
TREE_DEPTH = 100
LOOP_DEPTH = 12
CALL_CHAIN = 200
LOCALS = 250
PARAMETERS = 30
REQUIREMENTS = 2_000
DIAGNOSTICS = 200
# The nodes of the syntax tree that families of cards come to, once they are spelled out.
FAMILY_PARTS = 400_000
# How deep lists and records lie inside each other, and the fields of a record with those of the records inside it.
VALUE_DEPTH = 6
FIELDS = 100

# The table
SEATS = 16
COPIES = 1_000
CARDS = 50_000
# Created cards that are in the game at one time. Which slot a card takes is in logs, so this is fixed for language 1.
CREATED_CARDS = 250
KINDS = 500
# Zones and variables, counting one for each card or seat that has it. It bounds the memory of a state.
CELLS = 1_000_000
# The list items that all variables hold together.
LIVE_ITEMS = 2_000_000

# Play
NUMBER = 10**15
DIE_SIDES = 10**9
# In a list of lists or of records, it counts the items and the fields at every depth.
LIST_LENGTH = 100_000
LEGAL_MOVES = 20_000
PICKS = 1_000
# Effects that last at one time, and those that wait.
EFFECTS = 1_000
# The ways to make a choice that are tried, to find one that its requirements allow. A replay is not held to it.
TRIES = 200_000
# Passes through a loop, and calls of a rule that can call itself, from one decision to the next.
STEPS = 100_000
RECURSION = 200
DECISIONS = 100_000
# Processor time from one decision to the next. Unlike the others it is not deterministic.
GUARD_SECONDS = 2.0
# The same for a move that was accepted once and is played again, maybe by a slower machine or in slower code.
REPLAY_SECONDS = 30.0
# A sample is given up after this many playings of the game so far, and this many moves besides.
SAMPLE_PLAYINGS = 1_000
SAMPLE_STEPS = 200_000
# One whose clock is running gives up this many times sooner.
SAMPLE_HURRY = 10
