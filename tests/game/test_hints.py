"""Showing one attribute of a card."""

from random import Random

import pytest

from referee.errors import RulesError
from referee.game import Source, compile_sources
from referee.game.core import Twin
from referee.game.live_views import LiveViews
from referee.game.state import state_of
from tests.game.test_knowledge import all_told, dealt

RULES = """
seats 2
enum Suit: red, green, blue
kind Card:
    has suit: Suit, rank: Int, tags: [Int] = []
card r1: Card, suit red, rank 1
card r2: Card, suit red, rank 2
card g1: Card, suit green, rank 1
card g2: Card, suit green, rank 2
card b1: Card, suit blue, rank 1
card b2: Card, suit blue, rank 2
zone deck: shuffled
zone pile: public
zone Seat.hand: {zone}
start in deck
decision turn
move tell(hue in Suit) in turn:
    show whether suit of next(me).hand is hue
move whisper in turn:
    show rank of next(me).hand to me
move peek in turn:
    show suit of top(deck) to me
move mix in turn:
    put next(me).hand in deck
    deal 1 from deck to next(me).hand
move drop(card in me.hand) in turn:
    put card in pile
rule main:
    deal 3 from deck to seats[1].hand
    repeat 4:
        ask 0: turn
    ask 1: turn
    ask 0: turn
"""
FACING_AWAY = "public, face down, seen by others(this)"


def game_with(zone, more=""):
    return compile_sources([Source("game", RULES.format(zone=zone) + more)])


def hints(state, viewer, zone=3):
    return [card.get("hints") for card in state.view(viewer).data["zones"][zone]["cards"]]


def test_hints_add_up_and_tell_also_what_a_card_is_not():
    state = dealt(game_with(FACING_AWAY), "r1#1 g1#1 b2#1", (0, "tell", "red"))
    assert hints(state, 1) == [{"suit": ["red"]}, {"suit": ["green", "blue"]}, {"suit": ["green", "blue"]}]
    live = LiveViews(state)
    live.data(1)
    state.submit(0, "tell", ["blue"])
    assert hints(state, 1) == hints(state, None) == [{"suit": ["red"]}, {"suit": ["green"]}, {"suit": ["blue"]}]
    assert live.data(1) == state.view(1).data
    assert state.history(1)[-1] == {
        "type": "hint",
        "attribute": "suit",
        "value": "blue",
        "cards": [{"handle": 3}],
        "others": [{"handle": 1}, {"handle": 2}],
        "text": "Shown to everybody: card #3 has suit blue, and 2 others do not.",
    }


def test_a_hint_tells_nothing_but_the_attribute():
    one, other = (dealt(game_with(FACING_AWAY), deal, (0, "tell", "red")) for deal in ("r1#1 g1#1", "r2#1 b2#1"))
    assert all_told(one, 1) == all_told(other, 1)


def test_a_hint_goes_only_to_its_audience_and_does_not_tell_how_a_hand_is_held():
    deals = "r1#1 g2#1 b1#1", "b2#1 g1#1 r1#1"
    one, other = (dealt(game_with("private"), deal, (0, "whisper")) for deal in deals)
    assert hints(one, 0) == [{"rank": [1]}, {"rank": [1]}, {"rank": [2]}]
    assert all_told(one, 0) == all_told(other, 0)
    assert (hints(one, 1), hints(one, None)) == ([None] * 3, [])


def test_nobody_can_tell_which_of_two_hinted_cards_leaves_a_private_hand():
    moves = [(0, "whisper")] * 4 + [(1, "drop", "r1#1")]
    one, other = (dealt(game_with("private"), deal, *moves) for deal in ("r1#1 g1#1 b2#1", "g1#1 r1#1 b2#1"))
    assert all_told(one, 0) == all_told(other, 0)


def test_a_hint_lasts_while_the_card_can_be_followed():
    state = dealt(game_with(FACING_AWAY), "r1#1 g1#1 b2#1 b1#1", (0, "tell", "red"), (0, "peek"))
    assert hints(state, 0, zone=0) == [{"suit": ["blue"]}]
    state.submit(0, "mix")
    assert (hints(state, 0, zone=0), hints(state, 1)) == ([], [None])


def test_a_card_that_everybody_knows_shows_no_hints():
    state = dealt(game_with(FACING_AWAY), "r1#1 g1#1 b2#1", *[(0, "tell", "red")] * 4, (1, "drop", "g1#1"))
    assert (hints(state, 1, zone=1), hints(state, 1)) == ([None], [{"suit": ["red"]}, {"suit": ["green", "blue"]}])


def test_the_secrecy_test_keeps_to_hints_and_to_the_kinds_that_lie_face_down():
    more = "zone stash: public\nmove tuck(card in me.hand) in turn: put card in stash face down\n"
    state = dealt(game_with(FACING_AWAY, more), "r1#1 g1#1 b2#1", (0, "tell", "red"))
    twins = filter(None, (Twin.with_other_cards(state.position, 1, Random(seed)) for seed in range(30)))
    hands = [[card["name"] for card in state_of(twin.position).view(0).data["zones"][3]["cards"]] for twin in twins]
    assert {first for first, *_ in hands} == {"r1", "r2"}
    assert {name for _, *rest in hands for name in rest} == {"g1", "g2", "b1", "b2"}
    assert {one.name for one in state.game.engine.layout.families if one.laid_down} == {"stash"}


def test_whether_is_still_a_name():
    game_with("private", "after peek:\n    let whether = deck\n    show whether to me\n    show whether\n")


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("show sute of deck", "Did you mean `suit`"),
        ("show tags of deck", "Only a number"),
        ("show whether rank of deck is red", "is needed"),
        ("show rank of 3", "is needed"),
    ],
)
def test_a_hint_that_cannot_be_given_is_refused(line, cause):
    with pytest.raises(RulesError, match=cause):
        game_with("private", f"after peek: {line}\n")
