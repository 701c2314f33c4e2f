"""A user's own name hides one that came later, in that user's files only."""

import pytest

from referee.compiler.link import linked
from referee.game import Source, compile_sources
from tests.compiler.writing import TABLE, mistakes, said, story

GROWN = """
def price = 1
enum Metal: tin
var purse = 2
rule greet: say "base {price} {number(tin)} {purse} {first(bag).carat}"
rule main: greet()
extend kind Card:
    has carat: Int = 3
added price, Metal, tin, purse, carat
"""
BASE_SAYS = "base 1 0 2 3"


@pytest.mark.parametrize(
    ("declared", "used", "value"),
    [
        ("def price = 9", "price", "9"),
        ("var price = 9", "price", "9"),
        ("option price = 9", "price", "9"),
        ("zone price: public", "count(price)", "0"),
        ('card price "Price": Tool', "price", "Price"),
        ("enum Cost: price", "price", "price"),
        ("def tin = 9", "tin", "9"),
        ("kind Metal", "count(cards(Metal))", "0"),
        ("var Seat.purse = 9", "active.purse", "9"),
        ("var Card.carat = 9", "first(bag).carat", "9"),
        ('extend kind Card: has carat: Text = "x"', "first(bag).carat", "x"),
    ],
)
def test_a_declaration_hides_an_added_name_and_changes_nothing_in_the_game(declared, used, value):
    mine = f'extends base\n{declared}\nafter greet: say "= {{{used}}}"'
    assert story(GROWN, mine=mine) == [BASE_SAYS, f"= {value}"]


def test_it_is_hidden_in_all_of_the_users_files():
    files = {"mine": "extends base\ndef price = 9", "beside": 'extends base\nafter greet: say "{price}"'}
    assert story(GROWN, **files) == [BASE_SAYS, "9"]


def test_an_added_name_that_nobody_hides_is_like_any_other():
    assert story(GROWN, mine="extends base\nreplace def price = 4") == ["base 4 0 2 3"]


def test_a_name_that_was_always_there_cannot_be_declared_again():
    assert [one.code for one in mistakes(story, GROWN, mine="extends base\nrule greet: nothing")] == ["duplicate"]


def test_an_added_requirement_gives_way_to_a_house_rules_of_that_name():
    base = "decision d\nmove go(n in 1 to 4) in d:\n    require fair: n > 1\nrule main: ask 0: d\nadded fair"
    mine = "extends base\nextend move go:\n    require fair: n < 4"
    state = compile_sources([Source("base", TABLE + base), Source("mine", mine)]).start(seed=1)
    assert [move.args[0] for move in state.legal_moves(0)] == [2, 3]


def told(**files):
    """A file is taken for bundled by its name."""
    return said(compile_sources([Source(name, text) for name, text in files.items()]).start(seed=1))


def test_a_bundled_house_rule_goes_on_meaning_the_added_name():
    gold = 'extends hearts\nafter greet: say "gold {price}"'
    assert told(hearts=TABLE + GROWN, gold=gold, mine="extends hearts\ndef price = 9") == [BASE_SAYS, "gold 1"]


def test_a_later_built_in_is_hidden_only_in_the_users_files(monkeypatch):
    base = TABLE + 'rule greet: say "{abs(-1)} {first(bag).zone}"\nrule main: greet()'
    mine = 'extends hearts\ndef abs(n: Int) = 9\nafter greet: say "{abs(-1)}"'
    # A name of the first release is hidden everywhere, and stored logs depend on that.
    assert [line.split()[0] for line in told(hearts=base, mine=mine)] == ["9", "9"]
    monkeypatch.setattr(linked, "LATER_BUILT_INS", {"abs"})
    assert [line.split()[0] for line in told(hearts=base, mine=mine)] == ["1", "9"]
