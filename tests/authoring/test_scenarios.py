import textwrap

import pytest

from referee.authoring.scenarios import scenarios_of
from referee.errors import RulesError

RACE = """
seats 2
option goal = 10 from 1 to 100
enum Side: heads, tails
card ace: Card x2
card king: Card
zone deck: shuffled
zone Seat.hand: private
start in deck
var Seat.score = 0
var coin = heads
decision turn
decision bids
move throw in turn:
    require tired: me.score < 50 else "{me} is tired."
    me.score += roll(6)
move take in turn:
    deal 1 from deck to me.hand
move toss in turn:
    coin = random(Side)
move drop(some in me.hand pick 2) in turn:
    put some in deck
move crash in turn:
    me.score = 1 / me.score
move bid(n in 0 to 3) in bids:
    me.score += n
rule auction:
    ask together seats: bids
rule triumph:
    finish triumph won by 0
rule main:
    repeat:
        ask active: turn
        active = next(active)
win far when me.score >= goal and me.score < 50
"""


@pytest.fixture
def run(write):
    def outcome(steps):
        write(RACE, "race")
        steps = textwrap.indent(textwrap.dedent(steps).strip().replace("; ", "\n"), "    ")
        write(f'extends race\nscenario "it":\n{steps}\n', "race.test")
        (trial,) = scenarios_of(write(RACE, "race"))
        return trial.run()

    return outcome


@pytest.mark.parametrize(
    "steps",
    [
        "begin; fix dice 4, 2; play 0: throw; play 1: throw; expect [seat.score for seat in seats] == [4, 2]",
        "with goal = 3; begin; fix dice 3; play 0: throw; expect finish far won by 0 paying [1, -1]",
        "begin; fix draws king, copy(ace, 2); play 0: take; play 1: take; expect copy(ace, 2) in seats[1].hand",
        "begin; fix random tails; play 0: toss; expect coin == tails; expect ask 1: turn",
        "begin; seats[0].score = 50; refuse 0: throw because tired; seats[0].score = 0; play 0: throw",
        "begin; refuse 1: throw because not_your_turn; refuse 0: bid(1) because not_now",
        "put deck in seats[0].hand; begin; refuse 0: drop([copy(ace)]); play 0: drop([copy(king), copy(ace)])",
        "begin auction; play 1: bid(2); expect seats[1].score == 0; play 0: bid(1); expect seats[1].score == 2",
        "begin triumph; expect finish triumph; begin auction; expect ask seats: bids",
        "begin; play 0: crash; expect finish aborted",
        "put copy(king) in seats[0].hand; expect sees(0, copy(king)) and not sees(1, copy(king))",
    ],
)
def test_a_true_scenario_passes(run, steps):
    assert run(steps) is None


@pytest.mark.parametrize(
    ("steps", "step", "expected", "actual"),
    [
        ("begin; fix dice 4; play 0: throw; expect seats[0].score == 5", 4, "5", "4"),
        ("expect goal < 3", 1, "< 3", "10"),
        ("expect deck has no ace", 1, "true", "false"),
        ("expect copy(ace) in seats[0].hand", 1, "ace#1 in seat 0's hand", "it is in the deck"),
        ("begin; fix dice 4, 2; play 0: throw", 2, "all that was fixed to be used", "never used: 2"),
        ("begin; fix dice 7; play 0: throw", 2, "a roll of 7", "the die has 6 sides"),
        ("begin; fix draws king, king; play 0: take; play 1: take", 2, "king to come up", "not among"),
        ("begin; play 1: throw", 2, "the move to be legal", "`turn` is asked of seat 0"),
        ("begin; seats[0].score = 50; play 0: throw", 3, "the move to be legal", "because tired: Seat 0 is tired."),
        ("begin; refuse 0: throw", 2, "a refusal", "the move is legal"),
        ("begin; refuse 1: throw", 2, "a refusal by the rules of the move", "add `because not_your_turn`"),
        ("begin; seats[0].score = 50; refuse 0: throw because tierd", 3, "a refusal because tierd", "mean `tired`?"),
        ("begin; expect ask 1: turn", 2, "`turn` is asked of seat 1", "`turn` is asked of seat 0"),
        ("begin triumph; expect finish triumph won by 1", 2, "the game ends with `triumph`, won by seat 1", "seat 0"),
        ("begin; play 0: crash; expect true", 2, "the game to go on", "race.rules:23: This divides by zero."),
        ("play 0: throw", 1, "a decision", "Add `begin`"),
        ("auction()", 0, "no decision while the table is set", "a rule asks `bids`"),
        ("while true: nothing", 1, "this line to run", "Does this loop ever end?"),
    ],
)
def test_a_failure_names_its_step_and_shows_expected_beside_actual(run, steps, step, expected, actual):
    failure = run(steps)
    assert (failure.line, failure.expected) == (step + 2, expected)
    assert actual in failure.actual


@pytest.mark.parametrize("ending", ["triumph()", "finish early"])
def test_an_ending_while_the_table_is_set_does_not_skip_the_rest(run, ending):
    assert "start a rule with `begin`" in run(f"{ending}; expect false").actual


def test_a_base_games_scenarios_are_not_run_against_a_house_rule(write):
    base = write(RACE + 'scenario "base":\n    expect goal == 10\n', "race")
    write('extends race\nscenario "beside base":\n    expect goal == 10\n', "race.test")
    house = write('extends race\nset goal = 5\nscenario "own":\n    expect goal == 5\n', "short")
    write('extends short\ncard joker: Card\nscenario "beside":\n    expect count(deck) == 4\n', "short.test")
    assert [(one.name, one.run()) for one in scenarios_of(base)] == [("base", None), ("beside base", None)]
    for trials in (scenarios_of(house), scenarios_of(base, house_rules=[house])):
        assert [(one.name, one.run()) for one in trials] == [("own", None), ("beside", None)]


def test_stacked_house_rules_are_each_tested_alone_unless_the_test_file_is_named(write):
    base = write(RACE, "race")
    short = write("extends race\nset goal = 5\n", "short")
    tests = write('extends short\nscenario "it":\n    expect count(deck) == 3\n', "short.test")
    jokers = write("extends race\noption jokers = 1\ncard joker: Card\n", "jokers")
    (alone,) = scenarios_of(base, {"jokers": 2}, house_rules=[short, jokers])
    (stacked,) = scenarios_of(tests, house_rules=[jokers])
    assert (alone.run(), stacked.run().actual) == (None, "4")


def test_a_mistake_in_a_test_file_is_reported_there(write):
    write('extends race\nscenario "it":\n    play 0: thorw\n', "race.test")
    with pytest.raises(RulesError, match=r"race.test.rules:3:13: .* Did you mean `throw`"):
        scenarios_of(write(RACE, "race"))
