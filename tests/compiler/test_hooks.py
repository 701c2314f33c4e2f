"""The order of effects, as docs/language.md states it."""

from tests.compiler.writing import story

HIT = """
rule hit(n: Int):
    say "hit {n}"
"""


def test_replacements_come_first_then_before_the_rule_and_after():
    text = """
after hit(n) as z: say "after {n}"
before hit(n) as y: say "before {n}"
instead of hit(n) as a: proceed(n + 1)
instead of hit(n) when n == 2 as b: proceed(n * 10)
rule main: hit(1)
"""
    assert story(HIT + text) == ["before 20", "hit 20", "after 20"]


def test_an_earlier_replacement_gets_its_turn_once_a_later_one_makes_it_apply():
    text = """
instead of hit(n) when n > 5 as a: proceed(5)
instead of hit(n) as b: proceed(n + 9)
rule main: hit(1)
"""
    assert story(HIT + text) == ["hit 5"]


def test_a_prevented_event_sets_off_no_triggers():
    text = """
after hit: say "after"
instead of hit(n) when n == 1: nothing
rule main:
    hit(1)
    hit(2)
"""
    assert story(HIT + text) == ["hit 2", "after"]


def test_a_trigger_runs_to_its_end_before_the_next_starts():
    text = """
after hit(n) when n == 1 as a: hit(2)
after hit(n) as b: say "b {n}"
rule main: hit(1)
"""
    assert story(HIT + text) == ["hit 1", "hit 2", "b 2", "b 1"]


def test_a_stated_order_beats_names():
    text = """
after hit as a: say "a"
after hit as b: say "b"
after hit as c: say "c"
order a after c
rule main: hit(0)
"""
    assert story(HIT + text) == ["hit 0", "b", "c", "a"]


def test_abilities_go_by_seat_from_the_active_one_then_by_place_and_only_in_play():
    text = """
extend kind Gem:
    after hit as a: say "{this} of {this.controller}"
after hit as z: say "game"
rule main:
    put [bag[2], bag[0]] in seats[0].shelf
    put bag[0] in seats[1].shelf
    active = 1
    hit(0)
"""
    assert story(HIT + text) == ["hit 0", "game", "Opal of seat 1", "Ruby of seat 0", "Opal of seat 0"]


def test_an_ability_on_its_own_event_works_anywhere_and_while_in_names_other_zones():
    text = """
rule touch(c: Card): nothing
change card ruby:
    after touch(this): say "touched"
change card pick:
    after touch while in hand: say "felt"
rule main:
    touch(bag[0])
    touch(bag[2])
    put bag[4] in active.hand
    touch(bag[0])
"""
    assert story(text) == ["touched", "felt"]


def test_modifiers_apply_in_order_and_once_for_each_copy():
    text = """
def price = 1
adjust price to value * 10 as b
adjust price by 2 as a
change card opal:
    adjust price by 100
rule main:
    say "{price}"
    deal 2 from bag to active.shelf
    say "{price}"
"""
    assert story(text) == ["30", "230"]


def test_every_movement_of_a_card_can_be_watched_and_redirected():
    text = """
instead of put(card: Gem, into) when into == active.hand and card.worth > 1: proceed(card, active.shelf)
after put(card, into, source): say "{source} to {into}"
rule main:
    deal 1 from bag to active.hand
    put bag[1] in active.hand
"""
    assert story(text) == ["The bag to seat 0's hand", "The bag to seat 0's shelf"]


def test_a_variable_lasts_until_its_rule_and_its_triggers_have_run_or_its_card_leaves():
    text = """
var marks = 0 until hit
var Gem.heat in shelf = this.worth
before hit: marks += 1
after hit: say "marks {marks}"
rule main:
    hit(0)
    say "marks {marks}"
    let gem = first(c for c: ruby in bag)
    put gem in seats[0].shelf
    gem.heat += 1
    put gem in seats[1].shelf
    say "heat {gem.heat}"
    put gem in bag
    say "heat {gem.heat}"
"""
    assert story(HIT + text) == ["hit 0", "marks 1", "marks 0", "heat 6", "heat 5"]


def test_each_proceed_is_a_whole_run_for_variables_that_last_until_it():
    text = """
var marks = 0 until hit
before hit: marks += 1
after hit: say "marks {marks}"
instead of hit:
    proceed
    proceed
rule main: hit(0)
"""
    assert story(HIT + text) == ["hit 0", "marks 1", "hit 0", "marks 1"]
