"""docs/games.md says of each bundled game what its rule file says."""

import re
from pathlib import Path

import pytest

import referee
from tests.rules.bundled import KN, OTHER_GAMES

PAGE = (Path(__file__).parents[2] / "docs" / "games.md").read_text(encoding="utf-8")
TABLE = PAGE.partition("\n## ")[0]


def test_the_table_lists_every_bundled_game():
    assert sorted(re.findall(r"^\| `(\w+)` \|", TABLE, re.MULTILINE)) == sorted([KN, *OTHER_GAMES])


@pytest.mark.parametrize("name", OTHER_GAMES)
def test_the_table_has_a_games_seats_and_options(name):
    _, _, seats, _, options, *_ = re.search(rf"^\| `{name}` \|.*", TABLE, re.MULTILINE)[0].split("|")
    game = referee.load(name)
    players = next((one for one in game.describe()["options"] if one["name"] == "players"), None)
    assert seats.strip() == (f"{players['min']} to {players['max']}" if players else str(game.seats))
    assert re.findall(r"\w+", options) == list(game.options)
