"""A story is told from the fields of events, and leaves out no card that a viewer has not been told of."""

import random

import pytest

from referee.game import ALL_SEEING
from referee.story import Storyteller, Wording
from referee.wording import typed
from tests.bots.small_games import written

WORDING = Wording(
    {part: [] for part in ("moves", "wins")}
    | {"title": "", "cards": [{"name": "ox", "title": "old ox"}, {"name": "cat", "title": "Cat goes from here"}]}
    | {"zones": [{"name": "deck"}, {"name": "hand"}, {"name": "under", "title": "load"}]}
)
DRAFT = """
seats 2
kind Thing
card a "A": Thing x8
zone deck: shuffled
zone Seat.pack: private
zone Seat.kept: shuffled
start in deck
decision drafting
secret move keep(card in me.pack) in drafting:
    put card in me.kept
rule main:
    for s in seats:
        deal 3 from deck to s.pack
    ask together seats: drafting
    put seats[1].pack in seats[0].pack
"""
DECK, HAND = {"zone": "deck"}, {"zone": "hand", "seat": 1}


def put(handle, name=None, source=DECK, goal=HAND, **more):
    card = {"handle": handle} | ({"name": name} if name else {})
    return {"type": "put", "card": card, "from": source, "to": goal, "text": f"任何字 {handle}", **more}


def told(*events):
    return [text for _, text in Storyteller(WORDING).tell(events)]


def test_cards_that_go_the_same_way_share_a_sentence_whatever_their_own_sentences_say():
    assert told(put(1, "ox"), put(0), put(2, "cat"), put(0)) == [
        "Old ox, Cat goes from here and 2 unseen cards go from the deck to seat 1's hand."
    ]
    assert told(put(0), put(0), put(3, goal=DECK)) == ["2 cards go from the deck to seat 1's hand.", "任何字 3"]


def test_cards_that_are_created_or_destroyed_together_are_told_so():
    rules = """
seats 1
kind Thing
card imp "Imp": Thing x0
zone field: public
rule main:
    repeat 2: put create(imp) in field
    for c in field: destroy c
    finish done
"""
    game = written(rules)
    sentences = [text for _, text in Storyteller(Wording(game.describe())).tell(game.start(1).history(ALL_SEEING))]
    assert sentences[:2] == ["Imp and Imp are created, and go to the field.", "Imp and Imp are destroyed in the field."]


def test_many_copies_of_a_card_are_counted():
    assert told(*(put(handle, "ox") for handle in range(1, 6)), put(6, "cat"), put(0)) == [
        "Old ox ×5, Cat goes from here and 1 unseen card go from the deck to seat 1's hand."
    ]


def test_a_host_is_named_if_an_event_has_named_it():
    load = [put(0, source={"zone": "under", "host": 7})] * 2
    assert told(put(7, "ox", detail=True), *load) == ["2 cards go from old ox's load to seat 1's hand."]
    assert told(*load) == ["任何字 0"] * 2


@pytest.mark.parametrize("rules", [DRAFT, DRAFT.replace("secret ", "")], ids=["secret", "open"])
@pytest.mark.parametrize(("viewer", "seats"), [(None, [0, 1]), (0, [1]), (1, [0]), (ALL_SEEING, [])])
def test_a_card_that_a_move_puts_is_told_to_just_those_whom_the_move_did_not_tell(rules, viewer, seats):
    state = written(rules).start(1)
    state.playout(random.Random(1))
    story = [text for _, text in Storyteller(Wording(state.game.describe())).tell(state.history(viewer))]
    assert [seat for seat in (0, 1) if any(f"to seat {seat}'s kept" in text for text in story)] == seats


def test_a_value_reads_the_same_in_a_view_as_in_an_event():
    game = written("""
seats 2
enum Mood: calm, yes
kind Thing
card ox "old ox": Thing
zone market_row: public
zone Seat.hand: private
start in market_row
var amount = 3
var who: Seat = active
var mood: Mood = yes
var nobody: Seat? = none
var few = [1, 2]
var empty: [Int] = []
var named = ox
decision turn
move wait in turn: nothing
rule main:
    say "{amount}|{who}|{mood}|{nobody}|{few}|{empty}|{named}|{market_row}|{active.hand}"
    ask active: turn
""")
    state = game.start(1)
    values = [*state.view(0).data["values"].values(), {"zone": "market_row"}, {"zone": "hand", "seat": 0}]
    said = next(event["text"] for event in state.history(0) if event["type"] == "say")
    assert said.split("|") == [Wording(game.describe()).value(value) for value in values]


def test_values_are_worded_for_players_and_typed_for_authors():
    values = [True, None, 3, {"name": "ox"}, {"handle": 4}, {"seat": 0}, {"zone": "under", "seat": 1}, []]
    assert WORDING.value(values) == "yes, none, 3, old ox, a card, seat 0, seat 1's load, []"
    assert WORDING.value([]) == "nothing"
    assert list(map(typed, [False, None, [3, {"name": "ox"}]])) == ["false", "", "3, ox"]
