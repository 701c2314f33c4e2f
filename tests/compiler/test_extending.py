"""What a house rule adds to a win or to a move that is not its own."""

import pytest

from referee import IllegalMove
from tests.compiler.writing import game_of, mistakes

RACE = """
var Seat.steps = 0
decision turn
move step in turn:
    me.steps += 1
rule main:
    repeat 9:
        ask 0: turn
win near when me.steps >= 2
win far when me.steps >= 4
"""

GRAB = """
var limit = 9
decision turn
move pass in turn
check affordable(card: Gem):
    require cheap: card.worth < 5
move grab(card: Gem in bag) in turn:
    require affordable(card)
    require sane: limit == 9
    say "{limit}"
rule main:
    ask 0: turn
"""


def race(**others):
    state = game_of(RACE, **{name: f"extends base\n{text}" for name, text in others.items()}).start(1)
    while state.result is None:
        state.submit(0, "step")
    return state.result.reason, state.decisions


def test_a_win_needs_its_own_condition_and_every_added_one():
    assert race() == ("near", 2)
    assert race(odd="extend win near when me.steps % 2 == 1") == ("near", 3)
    assert race(odd="extend win near, far when me.steps % 2 == 1", late="extend win near when me.steps > 5") == (
        "far",
        5,
    )


def test_an_added_condition_holds_for_a_win_that_another_file_replaces_or_removes():
    odd = "extend win near when me.steps % 2 == 1"
    assert race(odd=odd, other="replace win near when me.steps >= 1") == ("near", 1)
    assert race(odd=odd, other="remove win near") == ("far", 4)


@pytest.mark.parametrize(
    ("line", "code"),
    [("extend win naer when true", "unknown_name"), ("extend win near when roll(2) == 1", "impure")],
)
def test_an_added_condition_names_a_win_and_uses_no_chance(line, code):
    assert [(one.line, one.code) for one in mistakes(race, mine=line)] == [(2, code)]


def refusal(text):
    state = game_of(GRAB, mine=f"extends base\n{text}").start(1)
    with pytest.raises(IllegalMove) as caught:
        state.submit_record(0, "grab", ["ruby#1"])
    return caught.value.requirement


@pytest.mark.parametrize("what", ["move grab", "check affordable"])
def test_a_requirement_added_first_is_the_one_that_a_refusal_names(what):
    assert refusal(f"extend {what}: require shut: false") == "cheap"
    assert refusal(f"extend {what} first: require shut: false") == "shut"


def test_a_let_added_first_does_not_change_what_the_moves_own_lines_mean():
    mine = "extends base\nextend move grab first:\n    let limit = 1\n    require low: card.worth <= limit"
    state = game_of(GRAB, mine=mine).start(1)
    state.submit_record(0, "grab", ["opal#1"])
    assert [event["text"] for event in state.history(None) if event["type"] == "say"] == ["9"]


def seers(*lines, zone="Seat.hand"):
    files = {f"mine{n}": f"extends base\nextend zone {zone}: seen by {line}" for n, line in enumerate(lines)}
    zones = game_of("rule main: nothing", three="extends base\nreplace seats 3", **files).describe()["zones"]
    return next(one["seen_by"] for one in zones if one["name"] == "hand")


def test_each_file_may_let_more_seats_see_a_zone():
    assert seers("next(this)") == [[0, 1], [1, 2], [0, 2]]
    assert seers("next(this)", "0") == [[0, 1], [0, 1, 2], [0, 2]]
    (found,) = mistakes(seers, "0", zone="Seat.hnad")
    assert (found.line, found.code) == (2, "unknown_name")
    assert "Seat.hand" in found.message
