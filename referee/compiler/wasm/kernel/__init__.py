"""What `referee/runtime` and `referee/game/core` do, for a module. Python never runs these files.

They are in a small part of Python, which `kernel_writer.py` translates together with each game. So a branch on a fact
of the game costs nothing, and a function that the game does not need is left out. Tests hold the two in lockstep.

Every value is one word of 64 bits: a number, `None`, or a pointer to a tuple. A tuple is its length and then its items.
"""
