"""A game inside a match: where an ending stops, and what the next game starts with."""

import pickle
from random import Random

import pytest

from referee.game import ALL_SEEING
from tests.compiler.writing import game_of, line_of, mistakes, said, story
from tests.rules.bundled import kn_with

TOLD = 'say "Result {why} {victors} {chips}"'


def told(body, rest=""):
    head = "rule main:\n    game won by victors paying chips because why:\n"
    return story(f'{head}        {body}\n    {TOLD}\n    say "after"\n{rest}')


@pytest.mark.parametrize(
    ("body", "rest", "result"),
    [
        ("finish fold paying [-3, 3]", "", "fold seat 1 -3, 3"),
        ("nothing", "", "ended nothing 0, 0"),
        ("stop", "", "ended nothing 0, 0"),
        ("score = 1", "var score = 0\nwin high when score > 0 and me == 1", "high seat 1 -1, 1"),
        (
            "deep(5)",
            "rule deep(n: Int):\n    for c in bag:\n        if n == 0: finish low won by 0\n        deep(n - 1)\n"
            '        say "not reached"',
            "low seat 0 1, -1",
        ),
        ("put bag in active.hand", "after put(c) when count(bag) == 2: finish third won by 0", "third seat 0 1, -1"),
    ],
)
def test_an_ending_leaves_the_game_and_the_match_goes_on(body, rest, result):
    assert told(body, rest) == [f"Result {result}", "after"]


def test_leaving_games_from_deep_calls_uses_up_no_depth():
    text = """
    rule deep(n: Int):
        if n == 0: finish low
        deep(n - 1)
    rule main:
        repeat 5:
            game:
                deep(150)
        say "done"
    """
    assert story(text) == ["done"]


def test_an_ending_leaves_only_the_innermost_game():
    text = """
    rule main:
        game because outer:
            game because inner:
                finish first
            say "left {inner}"
            finish second
            say "not reached"
        say "left {outer}"
        finish third won by 1
    """
    state = game_of(text).start(1)
    assert said(state) == ["left first", "left second"]
    assert (state.result.reason, state.result.winners) == ("third", (1,))


TWO_GAMES = """
zone deck: shuffled
var points = 0
secret var Seat.plan = 0
var Gem.marks = 0
kept var Seat.wins = 0
kept secret var Seat.habit = 0
decision turn
secret move go(n in 1 to 3) in turn:
    me.plan = n
    me.habit = n
    points += 1
    for c: Gem in bag: c.marks += 1
    put bag in deck
    show top(deck) to me
    deal 2 from deck to me.hand
    active = 1
decision pause
move rest in pause
win scored when points > 0 and me == 0
rule main:
    repeat 2:
        game won by victors:
            repeat: ask 0: turn
        for seat in victors: seat.wins += 1
        ask 1: pause
    finish done
"""


def without_handles(data):
    if isinstance(data, dict):
        return {key: without_handles(value) for key, value in data.items() if key != "handle"}
    return [*map(without_handles, data)] if isinstance(data, list) else data


@pytest.mark.parametrize("viewer", [0, 1, None, ALL_SEEING])
def test_the_next_game_starts_as_the_first_did_but_for_what_is_kept(viewer):
    state = game_of(TWO_GAMES).start(1)
    first = state.view(viewer).data
    state.submit(0, "go", [2])
    assert state.view(viewer).data["values"] == {"points": 1}, "the table stays as it is until the next game"
    state.submit(1, "rest")
    first["seats"][0]["values"] |= {"wins": 1} | ({"habit": 2} if viewer in (0, ALL_SEEING) else {})
    assert without_handles(state.view(viewer).data) == without_handles(first)


def test_no_handle_of_one_game_is_used_in_the_next():
    def handles():
        return {card["handle"] for zone in state.view(0).data["zones"] for card in zone["cards"]}

    state = game_of(TWO_GAMES).start(1)
    seen = handles()
    state.submit(0, "go", [2])
    seen |= handles()
    state.submit(1, "rest")
    assert len(handles()) == 5 and seen.isdisjoint(handles())


def test_everybody_is_told_how_a_game_ended_and_that_the_table_is_cleared():
    state = game_of(TWO_GAMES).start(1)
    state.playout(Random(1))
    events = [event for event in state.history(None) if event["type"] in ("game_over", "new_game", "end")]
    assert [event["type"] for event in events] == ["game_over", "new_game", "game_over", "end"]
    assert events[0] == {
        "type": "game_over",
        "winners": [0],
        "reason": "scored",
        "payoffs": [1, -1],
        "text": "Seat 0 wins this game: scored.",
    }


def test_a_sample_forgets_a_kept_secret_as_it_does_any_other():
    state = game_of(TWO_GAMES).start(1)
    state.submit(0, "go", [2])
    state.submit(1, "rest")
    values = [state.resample(1, seed).view(0).data["seats"][0]["values"] for seed in range(30)]
    assert {one["habit"] for one in values} == {1, 2, 3}
    assert {one["plan"] for one in values} == {0}


def test_a_win_that_reads_a_kept_variable_is_looked_at_in_the_next_game():
    text = """
    kept var Seat.streak = 0
    win hot when me.streak > 3
    rule main:
        repeat 2:
            game because why:
                nothing
            seats[1].streak = 9
            say "was {why}"
    """
    assert story(text) == ["was ended", "was hot"]


def test_a_fault_in_a_game_aborts_the_match():
    text = "var zero = 0\nrule main:\n    game:\n        zero = 1 / zero\n    finish done won by 0"
    result = game_of(text).start(1).result
    assert (result.reason, result.fault.line) == ("aborted", line_of(text, "1 / zero"))


@pytest.mark.parametrize(
    ("text", "code", "words"),
    [
        ("rule main:\n    var n = 0\n    game:\n        n += 1 #!", "not_assignable", "`kept var`"),
        ("rule main:\n    repeat:\n        game:\n            break #!", "misplaced", "`break` belongs in a loop"),
        ("rule main:\n    game won by w:\n        say '{w}' #!", "unknown_name", "`w`"),
        ("kept var Gem.marks = 0 #!\nrule main: nothing", "misplaced", "Cards start each game anew"),
        ("kept zone pile: public #!\nrule main: nothing", "misplaced", "Only a `var`"),
        ("rule main: nothing\nscenario 's':\n    game: #!\n        nothing", "misplaced", "belongs in a rule"),
    ],
)
def test_a_mistake_names_its_line_and_its_cause(text, code, words):
    (found,) = mistakes(game_of, text)
    assert (found.line, found.code) == (line_of(text, "#!"), code)
    assert words in found.message


def test_game_and_kept_can_still_be_names():
    text = """
    var kept = 0
    rule game:
        kept += 1
    rule main:
        game
        game()
        var game = 3
        game += kept
        say "{game}"
    """
    assert story(text) == ["5"]


def test_best_of_three_works_under_a_house_rule_that_it_has_never_heard_of():
    state, rng = kn_with("best_of_three", "most_wanted", "quick_game").start(3), Random(3)
    while state.position.decision.name != "let_start":
        state.playout(rng, 1)
    assert len(state.view(0).data["seats"][0]["values"]["wanted"]) == 3
    state.playout(rng, 1)
    view = state.view(0).data
    assert (view["decision"], view["seats"][0]["values"]["wanted"]) == ("wanted_list", [])
    for copy in (state.clone(), pickle.loads(pickle.dumps(state)), state.resample(1, 5)):
        copy.playout(rng)
        assert copy.result.reason == "games_won"


CHANGES = """
card chip "Chip": Gem x0, worth 0
def value_of(c: Gem) = c.worth
display Gem.value_of
decision turn
move spoil in turn:
    put create(chip) in me.shelf
    put cards(ruby) in me.shelf
    turn cards(ruby)[1] face down
    transform cards(ruby)[0] into opal
    cards(opal)[0].owner = 1
    destroy cards(opal)[1]
    adjust value_of(c) by 3
    later: finish early won by me
    later: say "never"
decision pause
move rest in pause
rule main:
    repeat 2:
        game:
            say "owner {cards(opal)[0].owner}"
            repeat: ask 0: turn
        later: say "between"
        ask 1: pause
"""


@pytest.mark.parametrize("viewer", [0, 1, ALL_SEEING])
def test_the_next_game_has_none_of_the_cards_and_effects_that_the_last_one_made(viewer):
    state = game_of(CHANGES).start(1)
    first = state.view(viewer).data
    state.submit(0, "spoil")
    assert state.view(viewer).data["effects"]
    state.submit(1, "rest")
    assert without_handles(state.view(viewer).data) == without_handles(first)
    assert said(state) == ["owner none", "between", "owner none"]
