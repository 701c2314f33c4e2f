"""Reading `--seats`, and running a bot command."""

import signal
import sys

import pytest

from referee.client.commands import KEPT_BYTES, BotProcess, exit_in_words
from referee.client.players import parse_player, parse_seats
from referee.errors import UsageError


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "my bot.py").touch()
    (tmp_path / "bot.js").touch()


def test_seats_are_split_at_commas_outside_quotes(tmp_path):
    players = parse_seats("""human, deep=mcts:9，sh -c 'a, b',"my bot.py" --depth=2,sh bot.js""", 5)
    assert [player.name for player in players] == ["human", "deep", "sh", "my bot", "bot"]
    assert players[2].command[1:] == ("-c", "a, b")
    assert players[3].command == (sys.executable, str(tmp_path / "my bot.py"), "--depth=2")
    assert [player.is_built_in for player in players] == [False, True, False, False, False]
    assert [player.spec for player in parse_seats("greedy", 3)] == ["greedy"] * 3


def test_a_path_that_stands_alone_needs_no_quotes_for_its_spaces(tmp_path):
    assert parse_player("my bot.py").command == (sys.executable, str(tmp_path / "my bot.py"))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "a player is missing"),
        ("ann=", "a player is missing"),
        ("sh -c 'open", "no closing quotation"),
        ("bot.js", "put its interpreter first"),
        ("absent.py", "no such program"),
        ("a\x1b=random", "cannot be printed"),
        ("a" * 61 + "=random", "longer than 60"),
    ],
)
def test_a_wrong_player_is_refused_with_the_cause(text, cause):
    with pytest.raises(UsageError, match=cause):
        parse_player(text)


def test_a_bot_gets_its_own_settings_and_none_of_the_organisers(tmp_path, monkeypatch):
    monkeypatch.setenv("REFEREE_ORGANISER_KEY", "secret")
    command = parse_player("sh -c 'env | grep ^REFEREE_; kill -SEGV $$'").command
    with BotProcess(command, {"REFEREE_TOKEN": "t"}, tmp_path / "out") as bot:
        assert f"killed by signal {signal.SIGSEGV:d}" in exit_in_words(bot.wait())
    assert (tmp_path / "out").read_text() == "REFEREE_TOKEN=t\n"


def test_of_a_flood_of_output_the_start_and_the_end_are_kept(tmp_path):
    script = f"print('first', 'x' * {10 * KEPT_BYTES}, 'last')"
    with BotProcess([sys.executable, "-c", script], {}, tmp_path / "out") as bot:
        assert bot.wait() == 0
    kept = (tmp_path / "out").read_text()
    assert kept.startswith("first") and kept.endswith("last\n") and "bytes left out" in kept
    assert len(kept) < 2 * KEPT_BYTES + 100
