"""Cards that are created, destroyed, transformed, owned, turned and placed."""

import pytest

from referee import limits
from tests.compiler.writing import game_of, line_of, mistakes, story

CARDS = """
card shard "Shard": Gem x0, worth 2
var Gem.shine in shelf = 10 * this.worth
var Gem.marked = false until pause
decision wait
move pass in wait
rule pause: nothing
"""


def texts(state, viewer):
    return [event["text"] for event in state.history(viewer) if event["text"]]


def cards_in(state, viewer, name, seat=None):
    zones = state.view(viewer).data["zones"]
    return next(zone["cards"] for zone in zones if (zone["zone"], zone.get("seat")) == (name, seat))


def test_a_created_card_is_like_any_other_until_it_is_destroyed():
    main = """rule main:
    say "{count(cards(Gem))} {count(cards(shard))}"
    let made = create(shard)
    put made in seats[0].shelf
    say "{count(cards(Gem))} {made.name} {made.shine} {made is shard} {made is Tool}"
    destroy [made, cards(opal)[0]]
    say "{count(cards(Gem))} {made in nowhere}"
"""
    assert story(CARDS + main) == [
        "4 0",
        "5 Shard 20 true false",
        "3 true",
    ]


def test_others_are_not_told_what_is_created_in_a_hand_and_no_view_has_the_engines_zones():
    state = game_of(CARDS + "rule main:\n put create(shard) in seats[0].hand\n ask 0: wait").start(1)
    assert texts(state, 0) == ["Shard is created, and goes to seat 0's hand."]
    assert texts(state, 1) == ["A card is created, and goes to seat 0's hand."]
    assert {zone["zone"] for zone in state.view(0).data["zones"]} == {"bag", "shelf", "hand"}


def test_a_slot_that_is_used_again_keeps_nothing_of_its_last_card():
    state = game_of(
        CARDS
        + f"""rule main:
    repeat {limits.CREATED_CARDS}:
        let old = create(shard)
        put old in seats[1].shelf
        old.marked = true
        destroy old
    let new = create(ruby)
    put new in seats[0].hand
    say "{{new.marked}} {{new.shine}} {{new.owner}}"
    ask 0: wait"""
    ).start(1)
    assert texts(state, 1)[:2] == [
        "Shard is created, and goes to seat 1's shelf.",
        "Shard is destroyed in seat 1's shelf.",
    ]
    assert texts(state, 1)[-2:] == ["A card is created, and goes to seat 0's hand.", "False 50 seat 0"]


@pytest.mark.parametrize("extra", [0, 1])
def test_the_limit_on_created_cards(extra):
    text = CARDS + f"rule main:\n repeat {limits.CREATED_CARDS + extra}:\n  put create(shard) in bag"
    fault = game_of(text).start(1).result.fault
    assert (fault and (fault.line, "`destroy` some" in fault.message)) == (
        (line_of(text, "put create"), True) if extra else None
    )


def test_a_duplicate_has_the_variables_and_the_effects_of_its_model():
    main = """def glow(g: Gem) = g.worth
rule main:
    let model = cards(ruby)[0]
    put model in seats[0].shelf
    model.shine = 7
    adjust glow(model) by 1
    let twin = duplicate(model)
    let held = duplicate(model)
    put twin in seats[1].shelf
    put held in seats[1].hand
    cancel model.effects
    say "{twin.shine} {twin.glow} {twin.owner}, {held.shine}, {model.glow}"
"""
    assert story(CARDS + main) == ["7 6 seat 1, 50, 5"]


def test_a_transformed_card_keeps_what_does_not_come_from_its_print():
    main = """rule main:
    let gem = cards(opal)[0]
    put gem in seats[0].shelf
    gem.marked = true
    gem.shine = 3
    transform gem into ruby
    say "{gem} {gem.worth} {gem.shine} {gem.marked} {count(cards(ruby))}"
    gem.shine = 3
    pause()
    put gem in bag
    say "{gem} {gem.shine} {gem.marked}"
"""
    assert story(CARDS + main) == ["Ruby 5 50 true 3", "Ruby 50 false"]


def test_each_event_and_move_names_a_card_as_it_was_then():
    main = """move hex(gem in me.shelf) in wait:
    transform gem into shard while in play
    transform gem into ruby while in play
    put gem in bag
rule main:
    put cards(opal)[0] in seats[0].shelf
    ask 0: wait
"""
    state = game_of(CARDS + main).start(1)
    moves = state.legal_moves(0)
    state.apply(0, moves[1])
    assert "Opal" in str(moves[1])
    assert texts(state, 1)[1:6] == [
        "Seat 0: hex(Opal)",
        "Opal becomes Shard.",
        "Shard becomes Ruby.",
        "Ruby becomes Opal.",
        "Opal goes from seat 0's shelf to the bag.",
    ]


def test_only_those_who_know_a_card_hear_that_it_is_transformed():
    main = "rule main:\n put create(opal) in seats[0].hand\n transform seats[0].hand into ruby"
    state = game_of(CARDS + main).start(1)
    assert ["Opal becomes Ruby." in texts(state, seat) for seat in (0, 1)] == [True, False]


def test_a_zone_refuses_a_card_that_would_become_what_it_cannot_hold():
    main = "zone case of Gem: public\nrule main:\n put cards(opal) in case\n transform case into pick"
    assert "`case` holds only Gem, and Pick is not that" in game_of(CARDS + main).start(1).result.fault.message


def test_a_win_notices_a_transformed_card():
    main = """win rich when any(g.shine > 40 for g: Gem in me.shelf)
rule main:
    put cards(opal) in seats[1].shelf
    check wins
    transform seats[1].shelf into ruby
"""
    assert game_of(CARDS + main).start(1).result[:2] == ((1,), "rich")


def test_a_card_belongs_to_the_first_seat_that_has_it_and_views_say_so_while_it_is_borrowed():
    main = """zone deck: shuffled
rule main:
    let gem = cards(opal)[0]
    say "{gem.owner}"
    put gem in seats[0].hand
    put gem in seats[1].shelf
    ask 0: wait
    put gem in deck
    say "{gem.owner}"
    gem.owner = 1
    say "{gem.owner}"
"""
    state = game_of(CARDS + main).start(1)
    assert cards_in(state, None, "shelf", 1)[0]["values"]["owner"] == {"seat": 0}
    state.apply(0, state.legal_moves(0)[0])
    assert [event["text"] for event in state.history(0) if event["type"] == "say"] == ["None", "None", "Seat 1"]


def test_a_face_turns_in_place_and_those_who_saw_it_remember():
    main = """rule main:
    put create(ruby) in seats[0].shelf face down
    put cards(opal)[0] in seats[0].shelf
    ask 0: wait
    turn seats[0].shelf[1] face down
    turn seats[0].shelf[0] face up
    ask 0: wait
"""
    state = game_of(CARDS + main).start(1)

    def shelf():
        return [(card.get("name"), card.get("face_down", False)) for card in cards_in(state, 1, "shelf", 0)]

    assert shelf() == [(None, True), ("opal", False)]
    state.apply(0, state.legal_moves(0)[0])
    assert shelf() == [("ruby", False), ("opal", True)]
    assert texts(state, 1)[-2:] == ["Opal is turned face down.", "Ruby is turned face up."]


@pytest.mark.parametrize(("index", "order"), [(-3, "POO"), (0, "POO"), (1, "OPO"), (2, "OOP"), (99, "OOP")])
@pytest.mark.parametrize("visibility", ["public", "hidden", "shuffled"])
@pytest.mark.parametrize("watcher", ["", "after put: nothing"])
def test_a_card_is_put_at_a_place(index, order, visibility, watcher):
    main = f"""zone pile: {visibility}
{watcher}
rule main:
    put cards(opal) in pile
    put cards(pick) at {index} in pile
    deal 3 from pile to seats[0].shelf
    say "{{[c for c in seats[0].shelf]}}"
"""
    assert "".join(title[0] for title in story(main)[0].split(", ")) == order


@pytest.mark.parametrize(
    ("line", "code", "words"),
    [
        ("def spare = create(shard)\nwin made when spare is shard", "impure", "create a card"),
        ("rule odd: cards(opal)[0].face_down = true", "not_assignable", "turn"),
        ("rule odd: transform bag into 3", "type", "Name"),
        ('scenario "s": put copy(shard) in bag', "out_of_range", "create(shard)"),
    ],
)
def test_mistakes(line, code, words):
    (found,) = mistakes(game_of, f"{CARDS}rule main: nothing\n{line}")
    assert found.code == code
    assert words in found.message
