"""Zones that other seats see, and that their holder does not."""

import pytest

from referee.errors import RulesError
from referee.game import Source, compile_sources

RULES = """
seats 4
card low: Card x4
card high: Card x4
zone deck: shuffled
zone Seat.hand: {zone}
start in deck
var turns = 0
def across(me: Seat) = next(next(me))
decision turn
move wait in turn
rule main:
    for seat in seats:
        deal 2 from deck to seat.hand
    ask active: turn
"""


def game_with(zone, more=""):
    return compile_sources([Source("game", RULES.format(zone=zone) + more)])


def sight(state, viewer):
    """For each hand: how many of its cards the viewer can place, and how many it can name."""
    hands = [zone["cards"] for zone in state.view(viewer).data["zones"] if zone["zone"] == "hand"]
    return [(len(cards), sum("name" in card for card in cards)) for cards in hands]


def test_partners_see_each_others_private_hands_and_nobody_else_does():
    game = game_with("private, seen by [this, across(this)]")
    assert sight(game.start(1), 1) == [(0, 0), (2, 2), (0, 0), (2, 2)]
    assert sight(game.start(1), None) == [(0, 0)] * 4
    assert game.describe()["zones"][1]["seen_by"] == [[0, 2], [1, 3], [0, 2], [1, 3]]


def test_a_holder_sees_only_the_backs_of_cards_that_face_the_others():
    state = game_with("public, face down, seen by others(this)").start(1)
    assert sight(state, 1) == [(2, 2), (2, 0), (2, 2), (2, 2)]
    assert sight(state, None) == [(2, 0)] * 4
    assert state.resample(1, 5).view(1) == state.view(1)


def test_a_zone_of_the_table_can_be_seen_by_some_seats():
    game = game_with("private", "zone kitty: private, seen by 2\nbefore main: deal 1 from deck to kitty")
    kitties = [
        [zone for zone in game.start(1).view(seat).data["zones"] if zone["zone"] == "kitty"] for seat in range(4)
    ]
    assert [len(zone["cards"]) for [zone] in kitties] == [0, 0, 1, 0]


@pytest.mark.parametrize(
    ("zone", "cause"),
    [
        ("private, seen by others(this)", "seen by its holder"),
        ("private, seen by [this, active]", "settled before play"),
        ("public, seen by [random(seats)]", "settled before play"),
        ("hidden, seen by seats", "Nobody sees into a hidden zone"),
        ("private, seen by seats, seen by this", "one `seen by`"),
        ("private, seen by seats[9]", "no item 9"),
    ],
)
def test_a_list_of_seers_that_cannot_be_is_refused_at_its_line(zone, cause):
    with pytest.raises(RulesError) as caught:
        game_with(zone)
    [found] = caught.value.diagnostics
    assert (found.line, cause in found.message) == (6, True)
