"""Rules that compile and may yet abort a match: the warning beforehand, and the fault that names the cause."""

import pytest

from referee import limits
from referee.runtime.budget import untimed
from tests.compiler.writing import game_of, line_of

POWER = """
def power(c: Card) -> Int = 1
def strongest = max(power(c) for c in shelf)
rule main:
    put bag in active.shelf
    say "{strongest}"
    active = seats[power(shelf[0]) % 2]
"""


@pytest.mark.parametrize(
    ("modifier", "circle"),
    [
        ("change card opal:\n adjust power(this) by sum(power(o) for o in shelf - this)", "`power`, Opal, `power`"),
        ("adjust power(c: Gem) by strongest", "`power`, `adjust power`, `strongest`, `power`"),
    ],
)
def test_a_modifier_that_asks_for_itself_gets_a_warning_that_names_the_circle(modifier, circle):
    game = game_of(POWER + modifier)
    (warning,) = game.warnings
    assert warning.code == "circle" and f": {circle}." in warning.message
    assert "in a circle" in game.start(seed=1).result.fault.message


@pytest.mark.parametrize(
    "modifier",
    [
        "adjust power(c: Gem) by sum(power(o) for o: Tool in shelf)",
        "change card opal:\n adjust power(c) by sum(power(o) for o: Tool in shelf) when c == this",
        "change card pick:\n adjust power(this) by sum(power(o) for o in shelf if o != this)",
        "change card opal:\n adjust power(this) by sum(o.printed.worth for o: Gem in shelf)",
    ],
)
def test_one_that_cannot_meet_itself_gets_none(modifier):
    game = game_of(POWER + modifier)
    assert game.warnings == () and game.start(seed=1).result.fault is None


@pytest.mark.parametrize("step", ["nothing", "if count(bag) > 9: ask active: idle"], ids=["plain", "waiting"])
def test_triggers_that_set_each_other_off_are_named_by_card_and_line(step):
    text = f"""
decision idle
move wait in idle
rule ping:
    {step}
rule pong:
    {step}
change card opal:
    after ping: pong()
change card pick:
    after pong:
        ping()
rule main:
    put bag in active.shelf
    pong()
"""
    opal, pick = (f"base.rules:{line_of(text, part)}" for part in ("after ping", "after pong"))
    assert game_of(text).start(seed=1).result.fault.message.endswith(f": Opal ({opal}), Pick ({pick}), Opal ({opal}).")


MELD = """
card plain: Tool x19
decision turn
move wait in turn
move meld(cards in me.hand pick PICK) in turn:
    let size = count(cards)
    require never: TEST
rule main:
    put bag in active.hand
    ask active: turn
"""


def meld(pick, test="size > 99"):
    return game_of(MELD.replace("PICK", pick).replace("TEST", test))


@pytest.mark.parametrize(
    ("pick", "test", "warned"),
    [
        ("3 to 13", "size > 99", True),
        ("all in order", "cards[0] is Gem", True),
        ("3 to 5", "size > 99", False),
        ("3 to 13", "me == active", False),
    ],
)
def test_a_requirement_on_a_pick_with_many_ways_gets_a_warning(pick, test, warned):
    assert [one.code for one in meld(pick, test).warnings] == ["search"] * warned


def test_the_search_for_a_pick_stops_at_its_limit_but_not_in_a_replay(monkeypatch):
    game = meld("2")
    monkeypatch.setattr(limits, "TRIES", 100)
    fault = game.start(seed=1).result.fault
    assert fault.guard and fault.line == line_of(MELD, "move meld") and "100 ways" in fault.message
    with untimed():
        assert game.start(seed=1).result is None
