"""Each word that opens a form which the first release did not have still does what it did as a name."""

import pytest

from referee.syntax.feeding import LATER
from tests.compiler.writing import story


@pytest.mark.parametrize("word", sorted(LATER - {"var", "before", "after", "instead", "adjust"}))
def test_it_can_name_a_rule_a_variable_and_an_attribute(word):
    rule = f"""
rule {word}(n: Int): say "{{n}}"
rule main:
    {word}(1)
    {word} (2 * (1 + 0))
"""
    variable = f"""
var {word} = [1]
extend kind Gem: has {word}: Int = 0
change card opal:
    {word} 7
rule main:
    {word} = [2]
    {word} [0] += 1
    say "{{{word}}} {{opal.{word}}}"
"""
    assert story(rule) == ["1", "2"]
    assert story(f"rule {word}: say 'bare'\nrule main: {word}") == ["bare"]
    assert story(variable) == ["3 7"]


def test_a_later_form_may_start_with_a_bracket():
    text = """rule main:
    turn (bag + bag)[0] face down
    destroy [bag[1]]
    destroy(bag[1])
    say "{bag[0].face_down} {count(bag)}"
"""
    assert story(text) == ["True 3"]
