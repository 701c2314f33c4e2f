"""Rules that an optimiser can easily get wrong. Each has its right result, optimised or not."""

from random import Random
from textwrap import dedent

import pytest

from referee.compiler.passes import outlining
from tests.compiler.writing import TABLE, game_of, line_of, said
from tests.random_games.ways import compiled_both_ways


@pytest.fixture(params=["optimised", "unoptimised"])
def start(request):
    def started(text):
        games = compiled_both_ways({"base": TABLE + dedent(text)}, {})
        return games[request.param == "unoptimised"].start(seed=1)

    return started


def test_a_key_of_several_attributes_sorts_by_each_in_turn_and_keeps_ties(start):
    state = start("""
        kind Tile: has row: Int, column: Int
        card t1: Tile, row 2, column 1
        card t2: Tile, row 1, column 10
        card t3: Tile, row 1, column -3
        card t4: Tile, row 2, column 1
        card t5: Tile, row 1, column 9
        rule main: say "{[tile for tile in reversed(names(Tile)) by [tile.row, tile.column]]}"
    """)
    assert said(state) == ["T3, t5, t2, t4, t1"]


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


@pytest.mark.parametrize(
    "line",
    [
        "numbers = [big + more]",
        "numbers += -big - more",
        "numbers = big to big + more",
        "maybe = first([big + more])",
        "maybes = [none, big + more]",
        "all_or_none = if more > 5 then none else [big + more]",
        "var local = [0]\n local = [big + more]",
        "let picked = random([big + more])",
        "choose active: name_it(n in [big + more])",
    ],
)
@pytest.mark.parametrize("more", [0, 1])
def test_a_number_keeps_to_its_limit_inside_any_value(start, line, more):
    text = f"""
var big = 1000000000000000
var more = {more}
var numbers: [Int]
var maybe: Int?
var maybes: [Int?]
var all_or_none: [Int]?
rule main:
 {line} # here
"""
    result = start(text).result
    fault = result and result.fault
    past = (line_of(text, "# here"), "A number has passed the limit of 1,000,000,000,000,000.")
    assert (fault and (fault.line, fault.message)) == (past if more else None)


def test_a_text_shows_no_number_past_the_limit(start):
    state = start("var big = 1000000000000000\nrule main:\n say '= {[big]}'\n say '= {[big + 1]}'")
    assert said(state) == ["= 1000000000000000", "= ?"]


@pytest.mark.parametrize(
    "text",
    [
        "move m(n in [1, 2] if n / zero > 0) in d # here\nrule main: ask active: d",
        "move m(s in others(me) if 1 / zero > 0) in d # here\nrule main: ask active: d",
        "move m(gems in bag pick 1 / zero) in d # here\nrule main: ask active: d",
        "rule main:\n zero = (1 +\n  sum(n / zero for n in [1, 2])) # here",
        "rule main:\n zero = (1 +\n  sum(n / zero for n in [1])) # here",
        "rule main:\n zero = (1 +\n  count(n for n in 1 to 1 / zero)) # here",
        "rule main:\n if (zero > 0 or\n  any(n / zero > 0 for n in [1, 2])): stop # here",
        "rule main:\n if zero > 0: stop\n elif 1 / zero > 0: stop # here",
        "move m in d\nrule main:\n while 1 / (1 - zero) > 0: # here\n  ask active: d\n  if zero == 0:\n   zero = 1",
        "zone box of Tool: public\nafter put: nothing # here\nrule main:\n if zero == 0:\n  put bag[0] in box",
    ],
)
def test_a_fault_names_the_line_that_has_it(start, text):
    text = f"var zero = 0\ndecision d\n{text}\n"
    state = start(text)
    state.playout(Random(1))
    assert state.result.fault.line == line_of(text, "# here")


@pytest.mark.parametrize("later", ["missing", "sum([1][n] for n in [5])", "sum([1][zero + 5] for gem in bag)"])
def test_of_two_faults_in_an_expression_the_left_one_is_met(start, later):
    state = start(f"var zero = 0\ndef missing = [1][zero + 5]\nrule main: zero = 1 / zero + {later}")
    assert state.result.fault.message == "This divides by zero."


def test_served_rules_meet_no_fault_in_a_move_that_a_later_sure_requirement_rules_out():
    """The language leaves this open, but stored logs depend on it."""
    text = """
        var gem: Gem?
        decision d
        move pass in d
        move sell(card in bag) in d:
            require dear: gem.worth > 1
            require even: count(bag) % 2 == 0
        rule main: ask active: d
    """
    assert [move.name for move in game_of(text).start(seed=1).legal_moves(0)] == ["pass"]


@pytest.mark.parametrize(("left", "rolls"), [("gem.worth", 1), ("worth_of_gem", 0)])
def test_dice_and_definitions_come_before_the_operators_around_them(left, rolls):
    text = f"var gem: Gem?\nvar x = 0\ndef worth_of_gem = gem.worth\nrule main: x = {left} + roll(6)\n"
    for game in compiled_both_ways({"base": TABLE + text}, {}):
        state = game.start(seed=1, watch=True)
        assert (state.result.reason, len(state.take_chance())) == ("aborted", rolls)


def test_of_several_moves_that_fail_to_list_the_first_is_named(start):
    text = """
        var zero = 0
        decision d
        move a(c: Gem in bag) in d
        move b(c: Tool in bag) in d:
            require first: 1 / zero > 0
        move c(c: Gem in bag) in d:
            require second: [1][zero + 1] > 0
        rule main: ask active: d
    """
    assert start(text).result.fault.line == line_of(text, "require first")


@pytest.mark.slow
def test_more_wins_than_a_word_has_bits_come_in_their_order(start):
    wins = "".join(f"win w{n} when x == {n // 2} and x > 0\n" for n in range(150))
    assert start(f"var x = 0\n{wins}rule main:\n check wins\n x = 70\n check wins").result.reason == "w140"


def test_a_long_block_cut_into_functions_does_the_same(start, monkeypatch):
    monkeypatch.setattr(outlining, "LONGEST_BLOCK", 10)
    lines = "".join(f"  x = x * 3 % 101 + {'s + n' if line % 7 else '1 / n'}\n" for line in range(25))
    text = f"var x = 1\nrule main:\n var n = 2\n for s in 1 to 3:\n{lines}  n -= 1\n  say '{{x}}'\n{lines}"
    x, told = 1, []
    for s, before in ((1, 2), (2, 1)):
        for n in (before, before - 1)[: 3 - s]:
            for line in range(25):
                x = x * 3 % 101 + (s + n if line % 7 else 1 // n)
            told += [str(x)] * (n == before)
    state = start(text)
    assert (said(state), state.result.fault.line) == (told, line_of(text, "say") + 1)
    assert sum(function.name == "main" for function in state.game.compiled.module.functions) > 4


@pytest.mark.filterwarnings("error")
def test_testing_a_constant_for_none_makes_python_warn_of_nothing(start):
    assert said(start("rule main: say '{1 == none} {[2] != none}'")) == ["False true"]
