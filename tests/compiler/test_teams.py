"""Teams: how they are declared, and who wins."""

import pytest

from referee.game import Source, compile_sources
from tests.compiler.writing import mistakes, said

TEAMS = "seats 4\nteams 2\n"


def game(text, options=None):
    return compile_sources([Source("base", text + "\n")], options)


def ending(head, line):
    return game(f"{head}rule main: {line}").start(1).result


@pytest.mark.parametrize(
    ("head", "teams"),
    [
        ("seats 3\n", ((0,), (1,), (2,))),
        ("seats 3\nteams 1\n", ((0, 1, 2),)),
        ("seats 5\noption sides = 2\nteams sides\n", ((0, 2, 4), (1, 3))),
        ("seats 3\nteams [2, 1], [0]\n", ((0,), (1, 2))),
    ],
)
def test_a_game_lists_its_teams_by_their_first_seats(head, teams):
    made = game(head + "rule main: nothing")
    assert made.teams == teams
    assert made.describe()["teams"] == [*map(list, teams)]


@pytest.mark.parametrize(
    ("line", "code", "words"),
    [
        ("teams 5", "out_of_range", "from 1 to 4 teams"),
        ("teams 0", "out_of_range", "from 1 to 4 teams"),
        ("teams 2, 2", "type", "each team's seats"),
        ("teams [0, 1, 2, 3], []", "type", "each team's seats"),
        ("teams [0, 1], [2, 4]", "out_of_range", "There is no seat 4"),
        ("teams [0, 1], [1, 2, 3]", "duplicate", "Seat 1 is already in a team"),
        ("teams [0, 1], [2]", "missing", "Seat 3 is in no team"),
    ],
)
def test_every_seat_is_in_exactly_one_team(line, code, words):
    (found,) = mistakes(game, f"seats 4\n{line}\nrule main: nothing")
    assert (found.line, found.code) == (2, code)
    assert words in found.message


def test_partners_and_opponents_go_round_the_table():
    state = game('seats 6\nteams 2\nrule main: say "{team(3)}; {partners(3)}; {opponents(3)}"').start(1)
    assert [event["values"] for event in state.history(None) if event["type"] == "say"] == [
        [[{"seat": seat} for seat in seats] for seats in ((3, 5, 1), (5, 1), (4, 0, 2))]
    ]


def test_without_teams_every_other_seat_is_an_opponent():
    state = game('seats 3\nrule main: say "{opponents(1) == others(1)} {count(partners(1))}"').start(1)
    assert said(state) == ["True 0"]


@pytest.mark.parametrize(
    ("head", "rest", "winners", "payoffs"),
    [
        (TEAMS, "won by 1", (1, 3), (-1, 1, -1, 1)),
        (TEAMS, "won by others(1)", (0, 2), (1, -1, 1, -1)),
        (TEAMS, "won by seats", (0, 1, 2, 3), (1, 1, 1, 1)),
        (TEAMS, "", (), (0, 0, 0, 0)),
        (TEAMS, "paying [5, 2, -4, 2]", (1, 3), (5, 2, -4, 2)),
        (TEAMS, "paying [5, 2, -1, 2]", (), (5, 2, -1, 2)),
        (TEAMS, "won by 0 paying [0, 2, 0, 2]", (0, 2), (0, 2, 0, 2)),
        ("seats 3\nteams [0], [1, 2]\n", "paying [3, 2, 2]", (0,), (3, 2, 2)),
        ("seats 2\nteams 1\n", "won by 0", (0, 1), (1, 1)),
    ],
)
def test_a_team_wins_or_loses_as_a_whole(head, rest, winners, payoffs):
    result = ending(head, f"finish done {rest}")
    assert (result.winners, result.payoffs) == (winners, payoffs)


def test_a_seat_that_meets_a_win_condition_wins_for_its_team():
    assert ending(TEAMS + "win lucky when me == 3\n", "nothing").winners == (1, 3)


def test_a_wrong_count_of_payoffs_aborts_a_game_of_teams():
    assert ending(TEAMS, "finish done paying [1, -1]").fault.message == "There are 2 payoffs for 4 seats."


def test_ending_a_game_from_outside_respects_teams():
    state = game(TEAMS + "decision turn\nmove pass in turn\nrule main: ask 0: turn").start(1)
    state.end("resignation", [1, 2, 3])
    assert state.result.winners == (1, 3)
