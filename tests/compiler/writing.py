"""Small games, written in the test that plays them."""

from textwrap import dedent

import pytest

from referee import RulesError
from referee.game import Source, compile_sources, complete_upload

TABLE = """
seats 2
kind Gem:
    has worth: Int
kind Tool
card opal "Opal": Gem x2, worth 1
card ruby "Ruby": Gem x2, worth 5
card pick "Pick": Tool
zone bag: public
zone Seat.shelf: public, in play
zone Seat.hand: private
start in bag
"""


def game_of(text, options=None, **others):
    """A game on TABLE. Each keyword is another file."""
    files = {"base": TABLE + dedent(text)} | {name: dedent(other) for name, other in others.items()}
    return compile_sources([Source(name, body + "\n") for name, body in files.items()], options)


def on_kn(text, options=None):
    return compile_sources(complete_upload([("mine", dedent(text))]), options)


def said(state):
    return [event["text"] for event in state.history(None) if event["type"] == "say"]


def story(text, **others):
    """What a game says before its first decision or its end."""
    state = game_of(text, **others).start(seed=1)
    assert state.result is None or state.result.fault is None, state.result.fault
    return said(state)


def mistakes(compile_it, *args, **keywords):
    with pytest.raises(RulesError) as caught:
        compile_it(*args, **keywords)
    return caught.value.diagnostics


def line_of(text, part):
    """The line of `game_of(text)`'s base file on which `part` stands."""
    return next(number for number, line in enumerate((TABLE + dedent(text)).split("\n"), 1) if part in line)
