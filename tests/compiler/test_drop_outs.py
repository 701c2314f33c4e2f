"""What follows when a seat resigns, runs out of time or forfeits."""

import pickle
from random import Random

import pytest

import referee
from referee import IllegalMove, UsageError
from referee.game import ALL_SEEING, Source, compile_sources
from referee.game.snapshot import dump, restore
from tests.compiler.writing import game_of, mistakes, said

TABLE = """
seats 4
var pot = 0
var Seat.score = 0
decision turn default pass
move take(n in 0 to pot) in turn:
    me.score += n
move pass in turn
"""
ROUND = """
rule main:
    for seat in seats: ask seat: turn
    finish scored paying [seat.score for seat in seats]
"""
PLAY_ON = "instead of drop_out(me): pot += 1\n"


def start(*parts, **how):
    return compile_sources([Source("base", "".join((TABLE, *parts)) + "\n")]).start(1, **how)


def texts(state):
    return [event["text"] for event in state.history(ALL_SEEING) if event["text"]]


def ending(state):
    return state.result[:3]


@pytest.mark.parametrize("hook", ["", "before drop_out(me): pot += 1\n", "instead of drop_out(me): proceed\n"])
def test_unless_the_rules_say_otherwise_the_seats_team_loses_at_once(hook):
    state = start(ROUND, "teams 2\n", hook)
    state.drop_out(2, "timeout")
    assert ending(state) == ((1, 3), "timeout", (-1, 1, -1, 1))


def test_a_snapshot_after_a_drop_out_can_be_sampled_from():
    state = start(ROUND, PLAY_ON)
    state.drop_out(0, "resignation")
    restored = restore(state.game, dump(state.resample(1, 1)))
    assert restored.resample(1, 2).history(1) == state.history(1)


def test_the_open_decision_is_asked_afresh_on_the_table_that_the_rules_leave():
    state = start(ROUND, PLAY_ON)
    assert len(state.legal_moves(0)) == 2
    state.drop_out(2)
    assert (state.to_act, state.out, len(state.legal_moves(0)), state.decisions) == ((0,), (2,), 3, 0)
    assert state.view(None).data["out"] == [2]


def test_a_seat_that_is_out_makes_the_default_move_unasked_and_cannot_win():
    state = start(ROUND, PLAY_ON, "before main: seats[0].score = 9")
    state.drop_out(0)
    state.submit(1, "take", [1])
    state.drop_out(3, "forfeit")
    state.submit(2, "pass")
    assert texts(state)[:-1] == [
        *("Seat 0 resigns.", "Seat 0: pass", "Seat 1: take(1)", "Seat 3 forfeits.", "Seat 2: pass", "Seat 3: pass")
    ]
    assert ending(state) == ((1,), "scored", (9, 1, 0, 0))


def test_a_win_condition_does_not_hold_for_a_seat_that_is_out():
    state = start(ROUND, PLAY_ON, "win rich when pot > 0 and number(me) >= 2")
    state.drop_out(2)
    assert ending(state) == ((3,), "rich", (-1, -1, -1, 1))


def test_the_match_ends_when_one_team_is_left():
    state = start(ROUND, "teams [0, 1], [2], [3]\n", 'instead of drop_out(me): say "{me} leaves {playing}."')
    state.drop_out(1)
    assert (state.out, state.to_act) == ((0, 1), (2,))
    assert texts(state)[0] == "Seat 1 resigns. Seat 0 is out with its team."
    assert said(state) == ["Seat 0 leaves seat 2, seat 3.", "Seat 1 leaves seat 2, seat 3."]
    state.drop_out(2, "timeout")
    assert ending(state) == ((3,), "timeout", (-1, -1, -1, 1))


def test_if_all_who_are_left_drop_out_at_once_nobody_wins_and_the_rules_do_not_run():
    state = start(ROUND, PLAY_ON)
    state.drop_out(0)
    state.drop_out([1, 2, 3], "timeout")
    assert ending(state) == ((), "timeout", (-1, 0, 0, 0))
    assert state.view(None).data["values"]["pot"] == 1


def test_moves_that_were_sealed_are_asked_for_again():
    state = start(PLAY_ON, "rule main:\n    ask together seats: turn\n    finish done won by 3")
    state.submit(0, "take", [0])
    state.drop_out(1)
    assert state.to_act == (0, 2, 3)
    for seat in state.to_act:
        state.submit(seat, "take", [1])
    assert [one["values"]["score"] for one in state.view(None).data["seats"]] == [1, 0, 1, 1]
    assert texts(state)[-2] == "Seat 1: pass"
    assert ending(state) == ((3,), "done", (-1, -1, -1, 1))


def test_a_question_that_a_drop_out_leaves_without_an_answer_goes_to_its_otherwise():
    text = """
rule main:
    choose 0: rob(foe in playing if foe == 3) otherwise:
        say "Nobody to rob."
"""
    state = start(PLAY_ON, text)
    state.drop_out(3)
    assert said(state) == ["Nobody to rob."]


@pytest.mark.parametrize(
    "line", ["ask 0: raid", "ask 0: raid until rob", "ask together [0]: raid", "choose 0: pinch(n in pot to 0)"]
)
def test_a_seat_that_is_out_and_has_no_legal_move_is_passed_over(line):
    raid = f"decision raid\nmove rob in raid: require empty: pot == 0\nrule try:\n    {line}\n"
    state = start(PLAY_ON, raid, "rule main:\n    try()\n    ask 1: turn")
    state.drop_out(0)
    assert (state.result, state.to_act) == (None, (1,))


def test_with_two_teams_the_rules_may_still_ask_before_the_match_ends():
    text = "teams 2\ninstead of drop_out(me):\n    choose 1: fine(n in 1 to 2)\n    finish fined paying [-n, n, -n, n]"
    state = start(ROUND, text)
    state.drop_out(0)
    state.submit(1, "fine", [2])
    assert ending(state) == ((1, 3), "resignation", (-2, 2, -2, 2))


def test_a_lasting_effect_can_watch_a_drop_out():
    state = start(ROUND, "before main:\n    instead of drop_out(me) once: pot += 1")
    state.drop_out(3)
    assert state.result is None
    state.drop_out(2)
    assert ending(state) == ((0, 1), "resignation", (1, 1, -1, -1))


def test_a_choice_of_several_is_made_legally_for_a_seat_that_is_out():
    text = """
decision picking
move pair(two in 1 to 5 pick 2) in picking:
    require nine: sum(two) == 9
    me.score = sum(two)
rule main:
    ask 0: picking
    ask 1: turn
"""
    state = start(PLAY_ON, text)
    state.drop_out(0)
    assert texts(state)[-1] == "Seat 0: pair([4, 5])"


def test_the_rules_may_ask_while_a_seat_drops_out_and_another_may_drop_out_meanwhile():
    text = """
instead of drop_out(me):
    choose 0: inherit(n in 1 to 2)
    pot += n
"""
    state = start(ROUND, text)
    state.drop_out(3)
    state.drop_out(2, "timeout")
    state.submit(0, "inherit", [1])
    state.submit(0, "inherit", [2])
    state.submit(0, "take", [3])
    state.submit(1, "pass")
    assert ending(state) == ((0,), "scored", (3, 0, 0, 0))


@pytest.mark.parametrize(("more", "made"), [("", "take(0)"), ("extend move take: require first: pot == 0", "pass")])
def test_a_seat_that_is_out_makes_one_move_under_until(more, made):
    state = start(PLAY_ON, "rule main:\n    ask 0: turn until take\n    ask 1: turn\n", more)
    state.drop_out(0)
    assert (texts(state), state.to_act) == (["Seat 0 resigns.", f"Seat 0: {made}"], (1,))


def test_moves_made_for_a_seat_that_is_out_count_towards_the_limit_on_steps():
    state = start(PLAY_ON, "rule main:\n    repeat: ask 0: turn")
    state.drop_out(0)
    assert "100,000 steps" in state.result.fault.message


@pytest.mark.parametrize(("teams", "winners"), [("", (0,)), ("teams [0, 1, 2], [3]", (0, 1, 2))])
def test_an_ending_that_comes_of_a_drop_out_ends_the_whole_match(teams, winners):
    text = """
instead of drop_out(me): finish forfeit paying [3, 1, 1, -5]
rule main:
    repeat 2:
        game:
            ask 0: turn
"""
    state = start(text, teams)
    state.drop_out(3, "timeout")
    assert ending(state) == (winners, "timeout", (3, 1, 1, -5))


def test_a_seat_stays_out_in_later_games_of_the_match():
    state = start(PLAY_ON, "rule main:\n    repeat 2:\n        game:\n            ask together seats: turn")
    state.drop_out(1)
    for seat in state.to_act:
        state.submit(seat, "pass")
    assert (state.result, state.to_act, state.view(None).data["values"]["pot"]) == (None, (0, 2, 3), 0)


def test_a_drop_out_is_the_same_whether_watched_cloned_pickled_or_sampled():
    game = referee.load("kn_beta46", {"players": 4}, house_rules=["house/free_for_all", "house/play_on"])
    plain, watched = game.start(5), game.start(5, watch=True)
    for state in (plain, watched):
        state.playout(Random(1), 40)
        state.drop_out(state.to_act[0])
    copies = [plain.clone(), pickle.loads(pickle.dumps(plain)), plain.resample(plain.to_act[0], 1)]
    for state in (plain, watched, *copies):
        rng = Random(2)
        while state.result is None:
            assert set(state.to_act).isdisjoint(state.out) and len(state.out) == 1
            state.playout(rng, 1)
        assert state.result.fault is None
    told = [fact for event in watched.take_events() if (fact := event.seen_by(1))]
    for state in (plain, *copies[:2]):
        assert [event for event in state.history(1) if event["type"] != "values"] == told


def test_a_drop_out_that_is_cut_short_is_taken_back():
    def chance(*_):
        raise KeyError

    state = start(ROUND, "instead of drop_out(me): pot += roll(6)", chance=chance)
    with pytest.raises(KeyError):
        state.drop_out(1)
    assert (state.result.reason, state.out) == ("aborted", ())
    assert texts(state) == ["Nobody wins: aborted."]


def test_only_a_seat_that_is_playing_can_drop_out():
    state = start(ROUND, PLAY_ON)
    for seats, cause in ((7, "timeout"), ([], "timeout"), ("1", "timeout"), (1, "boredom")):
        with pytest.raises(UsageError):
            state.drop_out(seats, cause)
    state.drop_out(1)
    with pytest.raises(IllegalMove, match="Seat 1 is out already"):
        state.drop_out([0, 1])
    state.playout(Random(1))
    with pytest.raises(IllegalMove, match="over"):
        state.drop_out(0)


def test_a_files_own_drop_out_and_playing_hide_the_built_in_ones(tmp_path):
    mine = tmp_path / "mine.rules"
    mine.write_text(
        "extends kuhn_poker\nvar playing = 7\nrule drop_out(n: Int):\n    playing += n\n"
        "before main: drop_out(1)\nafter drop_out(n): playing += n\n"
    )
    state = referee.load(mine, {"ante": 5}).start(1)
    state.drop_out(0)
    assert (state.view(0).data["values"], state.result.payoffs) == ({"playing": 9}, (-5, 5))


def test_a_rule_cannot_make_a_seat_drop_out_and_nothing_runs_after_it():
    (found,) = mistakes(game_of, "rule main: drop_out(0)")
    assert "Only a scenario" in found.message
    (warning,) = game_of("rule main: nothing\nafter drop_out(me): nothing").warnings
    assert "Write `instead of` or `before`" in warning.message
