"""Rules that wait for a seat go on exactly where they stopped."""

import pytest

from referee import IllegalMove
from tests.compiler.writing import game_of, said

GO = """
decision turn "Go."
move go in turn
"""


def played_out(text, **others):
    state = game_of(text, **others).start(seed=1)
    while state.result is None:
        state = state.clone()
        state.apply(state.to_act[0], state.legal_moves(state.to_act[0])[0])
    assert state.result.fault is None
    return state


def test_loops_keep_their_place_and_their_locals_across_decisions():
    state = played_out(
        GO
        + """
rule main:
    var total = 0
    for a in [1, 2, 3]:
        if a == 2:
            say "skip"
        else:
            repeat 5:
                ask active: turn
                total += a
                if total % 2 == 0 or total > 7:
                    break
        say "{a} {total}"
    while total < 10:
        ask active: turn
        total += 1
    say "end {total}"
"""
    )
    assert said(state) == ["1 2", "skip", "2 2", "3 8", "end 10"]
    assert (state.decisions, state.result.reason, state.result.winners) == (6, "ended", ())


def test_a_rule_may_wait_inside_a_call_of_itself():
    state = played_out(
        GO
        + """
rule down(n: Int):
    if n == 0:
        stop
    ask active: turn
    down(n - 1)
    say "up {n}"
rule main:
    down(3)
    repeat 300:
        down(1)
"""
    )
    assert said(state)[:4] == ["up 1", "up 2", "up 3", "up 1"]


def test_a_for_picks_all_its_items_before_it_affects_any():
    text = """
rule main:
    for c: Gem in bag if count(bag) == 5 by -c.worth:
        put c in active.shelf
    say "{shelf}"
"""
    assert said(played_out(text)) == ["Ruby, Ruby, Opal, Opal"]


def test_otherwise_runs_when_there_is_no_legal_move():
    text = """
decision turn "Take."
move grab(card: Tool in bag) in turn:
    put card in me.shelf
rule spend:
    choose active: drop(card in active.hand) otherwise:
        say "empty hand"
    say "never"
rule main:
    repeat 2:
        ask active: turn otherwise:
            say "no tool"
    spend()
    say "after"
"""
    assert said(played_out(text)) == ["no tool", "empty hand", "after"]


def test_simultaneous_moves_run_in_the_listed_order_once_all_are_in():
    text = """
decision bid "Bid."
move offer(n in 1 to 3) in bid:
    say "{me} offers {n}"
rule main:
    ask together reversed(seats): bid
"""
    state = game_of(text).start(seed=1)
    assert state.to_act == (1, 0)
    state.submit(0, "offer", [2])
    assert (state.to_act, said(state)) == ((1,), [])
    state.submit(1, "offer", [3])
    assert said(state) == ["Seat 1 offers 3", "Seat 0 offers 2"]


def test_a_choose_uses_the_rules_locals_and_leaves_its_picks_behind():
    text = """
rule main:
    let least = 2
    choose active: take_gems(gems: Gem in bag if gems.worth >= least pick least)
    say "{gems}"
"""
    assert said(played_out(text)) == ["Ruby, Ruby"]


def test_only_picks_that_can_meet_the_requirements_are_offered():
    text = """
decision turn "Pay."
move pay(gems: Gem in bag pick 1 to 2) in turn:
    require enough: sum(g.worth for g in gems) >= 6 else "That is only {sum(g.worth for g in gems)}."
rule main:
    ask active: turn
"""
    state = game_of(text).start(seed=1)
    with pytest.raises(IllegalMove, match="That is only 2") as refusal:
        state.submit_index(0, 0, [0, 1])
    assert refusal.value.requirement == "enough"
    state.apply(0, state.legal_moves(0)[0])
    assert [move.args[0].name for move in state.legal_moves(0)] == ["ruby", "ruby"]


def test_a_refusal_names_the_first_failing_requirement_though_a_later_one_is_tested_first():
    text = """
var open = false
decision turn "Take."
move grab(card: Gem in bag) in turn:
    require dear: card.worth > 1 else "{card} is too cheap."
    require opened: open else "The shop is shut."
move wait in turn
rule main:
    ask active: turn
"""
    state = game_of(text).start(seed=1)
    for handle, message in ((1, "Opal is too cheap."), (3, "The shop is shut.")):
        with pytest.raises(IllegalMove, match=message):
            state.submit(0, "grab", [handle])


def test_a_requirement_is_never_tested_ahead_of_its_guard():
    text = """
var parts = 0
decision turn "Share."
move share(card: Gem in bag) in turn:
    require some: card.worth < parts
    require even: 10 / parts > 1
move wait in turn
rule main:
    ask active: turn
"""
    assert [move.name for move in game_of(text).start(seed=1).legal_moves(0)] == ["wait"]


@pytest.mark.parametrize(
    ("ending", "winners", "payoffs"),
    [
        ("finish done", (), (0, 0)),
        ("finish done won by 1", (1,), (-1, 1)),
        ("finish done paying [2, 5]", (1,), (2, 5)),
        ("finish done paying [3, 3]", (), (3, 3)),
        ("finish done won by seats paying [0, 1]", (0, 1), (0, 1)),
    ],
)
def test_winners_and_payoffs_follow_from_each_other(ending, winners, payoffs):
    assert played_out(f"rule main:\n    {ending}").result[:3] == (winners, "done", payoffs)


def test_the_active_seat_wins_first_and_a_mark_passed_earlier_still_counts():
    text = (
        GO
        + """
var Gem.charge = 0
win charged when any(c.charge > 3 for c: Gem in me.shelf)
win hot when any(c.charge >= 9 for c in gems(me))
def gems(me: Seat) = [c for c: Gem in me.shelf]
rule main:
    for c: Gem in bag:
        c.charge = 9
    ask active: turn
    active = 1
    deal 1 from bag to seats[0].shelf
    deal 1 from bag to seats[1].shelf
    ask active: turn
"""
    )
    state = played_out(text)
    assert (state.decisions, state.result.winners, state.result.reason) == (1, (1,), "charged")


def test_a_win_condition_may_name_other_winners():
    state = played_out(GO + "win bankrupt when count(me.hand) == 0 won by others(me)\nrule main: ask active: turn")
    assert state.result[:3] == ((1,), "bankrupt", (-1, 1))


def test_a_variable_takes_the_place_of_an_attribute_of_its_name():
    text = """
var Gem.worth = this.printed.worth
rule main:
    for c in cards(ruby):
        c.worth += 1
        say "{c.worth} {c.printed.worth}"
"""
    assert said(played_out(text)) == ["6 5", "6 5"]
