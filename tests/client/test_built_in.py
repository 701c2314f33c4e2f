"""Bots at a server's table: what gives them away, and what the server's trouble costs them."""

import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from referee.bots import searcher, tree
from referee.client.built_in import play_built_in
from referee.client.hosting import ClockSettings, HostedMatch, own_server
from referee.client.players import parse_player
from referee_client import Search, Seat, ServerError, create_match, play, watch
from tests.bots.small_games import written

# Seat 0 is asked with one move and then with two. Seat 1 has one move, where it might have had several picks.
RESPONSES = """
game "Responses"
seats 2
var armed = false
decision response "Respond or pass."
decision packing "Pack or leave."
move pass in response
move trap in response:
    require held: armed else "You hold no trap."
move leave in packing
move pack(things in [1, 2, 3] pick 2) in packing:
    require open: not armed else "It is too late."
rule main:
    ask seats[0]: response
    armed = true
    ask seats[0]: response
    ask seats[1]: packing
    finish over won by seats[0]
"""


@pytest.fixture(scope="module")
def host():
    with own_server(written(RESPONSES)) as running:
        yield running


@pytest.fixture
def work(monkeypatch):
    """For each state that a bot fetches from the server, how many walks it then makes."""
    walks, resample, walk = [], Search.resample, tree._walk

    def counted_resample(*args, **options):
        walks.append(0)
        return resample(*args, **options)

    def counted_walk(*args):
        walks[-1] += 1
        walk(*args)

    monkeypatch.setattr(Search, "resample", counted_resample)
    monkeypatch.setattr(tree, "_walk", counted_walk)
    monkeypatch.setattr(searcher, "module_for", lambda *_: None)
    return walks


def hosted(host, *specs, seed=None, output=None, number=1):
    players = list(map(parse_player, specs))
    with HostedMatch(host, written(RESPONSES), players, ClockSettings(), seed, output, number) as match:
        if "human" in specs:
            play(lambda turn: turn.moves[0], match.tokens.seat_tokens[specs.index("human")], match.connection)
        result = watch(match.tokens.spectator_token, match.connection)
        return result, match.finish(result)[1]


@pytest.mark.slow_except("specs0")
@pytest.mark.parametrize(
    ("specs", "expected"),
    [
        (("mcts:20", "human"), [20, 20]),
        (("mcts:20", "python -c 'import referee_client as r; r.play(lambda turn: turn.moves[0])'"), [20, 20]),
        (("mcts:20:quick", "human"), [20]),
        (("mcts:20", "random"), [20]),
        (("human", "random"), [0]),
        (("human", "random:quick"), []),
    ],
)
def test_a_forced_move_takes_the_work_of_a_choice_unless_only_built_in_bots_play(host, work, specs, expected):
    result, _ = hosted(host, *(spec.replace("python", sys.executable) for spec in specs))
    assert (result.reason, work) == ("over", expected)


def test_a_bot_that_joins_a_match_keeps_an_even_pace(host, work):
    with host.connect() as connection, ThreadPoolExecutor() as threads:
        ours, theirs = create_match(connection, rules_hash=host.rules_hash).seat_tokens
        threads.submit(play, lambda turn: turn.moves[0], theirs, connection)
        with Seat(ours, connection) as seat:
            play_built_in(seat, "mcts:20", 1)
    assert work == [20, 20]


def test_a_commands_seed_is_repeatable_and_owes_nothing_to_the_seed_of_the_match(host, tmp_path):
    def given(seed, number=1):
        command = "sh -c 'echo $REFEREE_BOT_SEED'"
        hosted(host, command, "random", seed=seed, output=lambda seat: tmp_path / "out", number=number)
        return int((tmp_path / "out").read_text())

    assert given(2024) == given(7) != given(7, number=2)
    assert given(None) != given(None)


def fail(*_, **__):
    raise ServerError("INTERNAL", "A fault in the server.")


def test_a_bot_that_the_server_will_not_search_for_still_moves(host, monkeypatch, caplog):
    monkeypatch.setattr(Search, "resample", fail)
    result, forfeits = hosted(host, "mcts:20", "random")
    assert (result.reason, forfeits) == ("over", {}) and "moving at random" in caplog.text


def test_a_bot_that_the_server_fails_for_good_does_not_forfeit(host, monkeypatch):
    monkeypatch.setattr(Seat, "submit", fail)
    result, forfeits = hosted(host, "random", "random")
    assert (result.reason, result.winners, forfeits) == ("aborted", (), {})
