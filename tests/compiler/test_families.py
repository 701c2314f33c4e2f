"""Families of cards, declared by a loop."""

import pytest

from tests.compiler.writing import game_of, mistakes, story

DECK = """
enum Suit: red, dark_blue
kind Pip:
    has suit: Suit, rank: Int
rule main: nothing
"""
FAMILY = 'for suit in Suit for n in 1 to 2:\n    card suit_n "{n} of {suit}": Pip, suit suit, rank n, copies 2 * n\n'


def pips(text, **others):
    cards = game_of(DECK + text, **others).describe()["cards"]
    return [(one["name"], one["title"], one["copies"], *one["attributes"].values()) for one in cards[3:]]


def test_a_family_is_the_cards_that_it_spells_out():
    assert pips(FAMILY.replace("2 * n", "n")) == [
        ("red_1", "1 of Red", 1, "red", 1),
        ("red_2", "2 of Red", 2, "red", 2),
        ("dark_blue_1", "1 of Dark blue", 1, "dark_blue", 1),
        ("dark_blue_2", "2 of Dark blue", 2, "dark_blue", 2),
    ]


def test_a_number_of_a_loop_can_be_multiplied():
    assert [one[2] for one in pips(FAMILY)] == [2, 4, 2, 4]


def test_the_items_that_a_name_has_no_place_for_go_at_its_end():
    assert [one[0] for one in pips("for n in [7, 9]: card pin: Pip, suit red, rank n")] == ["pin_7", "pin_9"]


def test_a_house_rule_changes_a_familys_cards_one_by_one_and_extends_it_with_its_enum():
    mine = "extends base\nextend enum Suit: green\nremove card red_1, dark_blue_1\nchange card red_2: rank 5"
    assert [(one[0], one[-1]) for one in pips(FAMILY, mine=mine)] == [
        *(("red_2", 5), ("dark_blue_2", 2), ("green_1", 1), ("green_2", 2))
    ]


def test_each_card_has_its_own_abilities():
    text = """
rule ring: nothing
for rank in [1, 2]:
    card bell: Pip, suit red, rank rank
        after ring: say "= {rank} {this.rank}"
        after ring as echo: say "echo"
after main:
    put cards(Pip) in active.shelf
    ring()
"""
    assert story(DECK + text, mine="extends base\nremove trigger echo_1") == ["= 1 1", "= 2 2", "echo"]


def test_each_card_has_its_own_moves():
    text = """
decision turn
for n in 1 to 2:
    card bell: Pip, suit red, rank n
        move ring(times in 1 to n) in turn
after main:
    put cards(Pip) in active.shelf
    ask active: turn
"""
    moves = game_of(DECK + text).start(seed=1).legal_moves(0)
    assert [(move.name, move.args[-1]) for move in moves] == [("ring_1", 1), ("ring_2", 1), ("ring_2", 2)]


@pytest.mark.parametrize(
    ("text", "code", "message"),
    [
        ("for s in Sut: card a: Tool", "unknown_name", "Did you mean `Suit`?"),
        ("for n in 1 to seats: card a: Tool", "type", "goes over an enum"),
        ("for n in 1 to 2: card n_pip: Tool", "syntax", "cannot start with a digit"),
        ('for n in 1 to 2: card a "{m}": Tool', "unknown_name", "only {n}"),
        ("for n in 1 to 2 for n in 1 to 2: card a: Tool", "duplicate", "has a `n` already"),
        ("for n in [1, 1]: card a: Tool", "duplicate", "`a_1` is already declared"),
        ("for n in 1 to 1000000000: card a: Tool", "too_large", "50,000 cards"),
        ("for a in 1 to 9999 for b in 1 to 9999: card c: Tool", "too_large", "400,000 parts"),
        ("for n in 1 to 2:\n    card a Tool", "syntax", "It goes like this: `card"),
    ],
)
def test_a_mistake_in_a_family_is_named(text, code, message):
    (found,) = mistakes(game_of, DECK + text)
    assert found.code == code and message in found.message
