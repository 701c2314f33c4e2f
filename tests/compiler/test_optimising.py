"""Rules that an optimiser can easily get wrong. Each has its right result, optimised or not."""

from random import Random
from textwrap import dedent

import pytest

from tests.compiler.writing import TABLE, said
from tests.random_games.ways import compiled_both_ways


@pytest.fixture(params=["optimised", "unoptimised"])
def start(request):
    def started(text):
        games = compiled_both_ways({"base": TABLE + dedent(text)}, {})
        return games[request.param == "unoptimised"].start(seed=1)

    return started


def test_a_rule_may_call_itself(start):
    state = start("""
        decision d
        move go in d
        rule countdown(n: Int):
            say "{n}"
            ask active: d
            if n > 1: countdown(n - 1)
        rule main: countdown(3)
    """)
    state.playout(Random(1))
    assert (said(state), state.decisions, state.result.reason) == (["3", "2", "1"], 3, "ended")


@pytest.mark.parametrize(
    ("test", "value"), [("c is Gem", "false"), ("c is not ruby", "true"), ("c is opal | Tool or c is ruby", "false")]
)
def test_none_is_of_no_kind_and_is_no_card(start, test, value):
    assert said(start(f"def holds(c: Card?) = {test}\nrule main: say '= {{holds(none)}}'")) == [f"= {value}"]


@pytest.mark.parametrize(
    "loops", ["for s in seats", "for s in seats for gem in bag", "for s in [active, next(active)]"]
)
def test_the_first_item_may_be_none(start, loops):
    bonus = "def bonus(s: Seat) -> Int? = if number(s) == 0 then none else 7"
    assert said(start(f"{bonus}\nrule main: say '= {{first(bonus(s) {loops})}}'")) == ["= none"]
