import pytest

from referee.compiler.build import build
from referee.compiler.link.files import closed_set
from referee.game import Game, Source
from tests.compiler.writing import TABLE, said

PRELUDE = """
enum Size: small, middle, large
option bonus = 3 from 0 to 9
var seven = 7
var nobody: Seat?
var numbers = [3, 1, 2, 3]
def grown = {small: middle, middle: large}
def double(n: Int) = n * 2
def factorial(n: Int) -> Int = if n < 2 then 1 else n * factorial(n - 1)
def shine(c: Gem) = c.worth + bonus
"""

VALUES = {
    "1 + 2 * 3 - 4": "3",
    "seven / 2": "3",
    "-seven / 2": "-4",
    "-seven % 3": "2",
    "max(seven, 9) - min(seven, 2) + abs(-seven)": "14",
    "not seven > 3 or seven == 7 and true": "true",
    "if seven > 9 then 1 else if seven > 6 then 2 else 3": "2",
    "factorial(seven)": "5040",
    "seven.double.double": "28",
    "numbers + [9] - [3]": "1, 2, 9",
    "numbers + 4": "3, 1, 2, 3, 4",
    "distinct(numbers)": "3, 1, 2",
    "sorted(numbers)": "1, 2, 3, 3",
    "reversed(take(numbers, 2))": "1, 3",
    "take(numbers, -1)": "nothing",
    "numbers[1]": "1",
    "[n * m for n in 1 to 2 for m in numbers if m != 3]": "1, 2, 2, 4",
    "[n for n in numbers by -n]": "3, 3, 2, 1",
    "sum(numbers) + count(n for n in numbers if n > 1)": "12",
    "max(numbers)": "3",
    "min(n for n in numbers if n > 5)": "none",
    "first(n for n in [seven, 8] if n > 2)": "7",
    "first(n for n in [1, 2] if n < seven)": "1",
    "first(m for n in numbers for m in numbers if m < n)": "1",
    "last(n for n in numbers if n < 3)": "2",
    "all(n < seven for n in [1, 9])": "false",
    "any(n == 2 for m in numbers for n in numbers if n < m)": "true",
    "2 in numbers and 5 not in numbers": "true",
    "grown[small]": "middle",
    "grown[large] == none": "true",
    "small < large and middle is small | middle": "true",
    "[number(s) for s in Size]": "0, 1, 2",
    "nobody is none": "true",
    "others(next(active))": "seat 0",
    "previous(0)": "seat 1",
    "[c.shine for c: Gem in bag]": "4, 4, 8, 8",
    "sum(c.worth for c in bag if c is Gem and c.worth > 1)": "10",
    "[c for c: ruby | Tool in bag]": "Ruby, Ruby, Pick",
    "bag has Tool and shelf has no Tool": "true",
    "names(Gem)": "Opal, Ruby",
    "count(cards(Card))": "5",
    "ruby.worth": "5",
    "bag[0].name == opal": "true",
    "bag[0].controller": "none",
    "bag[0] in bag and bag[0] not in shelf": "true",
    "seats[1].hand.owner": "seat 1",
}


@pytest.mark.parametrize("optimise", [True, False])
def test_each_expression_has_its_value_optimised_or_not(optimise):
    lines = "".join(f'    say "= {{{expression}}}"\n' for expression in VALUES)
    files = closed_set([Source("base", f"{TABLE}{PRELUDE}rule main:\n{lines}")])
    told = said(Game(build(files, {}, optimise=optimise)).start(seed=1))
    assert dict(zip(VALUES, told, strict=True)) == {text: f"= {value}" for text, value in VALUES.items()}


@pytest.mark.parametrize("optimise", [True, False])
def test_dice_are_rolled_from_left_to_right_and_only_as_far_as_needed(optimise):
    text = """rule main:
    let a = roll(2) + sum(roll(3) for n in [1, 2]) + roll(4)
    let b = all(roll(5) > 1 for n in [1, 2]) or roll(6) == 1 or roll(7) == 1
    let c = if b then roll(8) else roll(9)
"""
    asked = []
    game = Game(build(closed_set([Source("base", TABLE + text)]), {}, optimise=optimise))
    game.start(chance=lambda _, outcomes: asked.append(len(outcomes)) or 0)
    assert asked == [2, 3, 3, 4, 5, 6, 8]
