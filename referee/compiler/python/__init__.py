"""The Python back end. It only spells out the intermediate form, as text, which Python compiles quickest.

No text of a user's is ever written. Names are numbered, and every constant but a number or a truth value is passed in
by reference.
"""
