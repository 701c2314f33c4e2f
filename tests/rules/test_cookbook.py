"""The recipes of docs/cookbook.md do what their scenarios say, and can be played together."""

import random
import re
from pathlib import Path

import pytest

import referee
from referee.authoring.scenarios import scenarios_of
from referee.syntax.formatter import formatted
from referee.syntax.source import Source

PAGE = (Path(__file__).parents[2] / "docs" / "cookbook.md").read_text(encoding="utf-8")
OPENING, *RECIPES = re.findall(r"^```rules\n(.*?)^```", PAGE, re.DOTALL | re.MULTILINE)
BOOK = "\n".join([OPENING, *RECIPES])


def test_each_recipe_is_a_few_lines_laid_out_as_fmt_does():
    assert max(recipe.partition("\nscenario ")[0].count("\n") for recipe in RECIPES) <= 7
    assert formatted(Source("cookbook", BOOK)) == BOOK


@pytest.mark.slow
def test_every_recipes_scenario_passes_and_games_with_them_all_end_by_a_win(tmp_path):
    path = tmp_path / "cookbook.rules"
    path.write_text(BOOK, encoding="utf-8")
    trials = scenarios_of(path)
    assert len(trials) == len(RECIPES)
    assert [str(failure) for trial in trials if (failure := trial.run())] == []
    game = referee.load(path)
    assert [one.message for one in game.warnings if "`turns`" not in one.message] == []
    for seed in range(10):
        state = game.start(seed)
        state.playout(random.Random(seed))
        assert state.result.fault is None and state.result.winners
