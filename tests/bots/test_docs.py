"""The examples of docs/bots.md and docs/simulate.md run as they stand."""

import random
import re
import shlex
from pathlib import Path

import pytest

import referee
from referee.bots import greedy, mcts
from referee.cli.main import main
from tests.bots.small_games import bundled

DOCS = Path(__file__).parents[2] / "docs"


def examples(page, language):
    found = re.findall(rf"^```{language}\n(.*?)^```", (DOCS / page).read_text("utf-8"), re.MULTILINE | re.DOTALL)
    assert found
    return found


@pytest.mark.slow_except("built in", "resample")
@pytest.mark.parametrize("code", examples("bots.md", "python"), ids=["built in", "resample", "learning"])
def test_a_python_example_runs(code):
    if "referee.learning" in code:
        pytest.importorskip("pettingzoo")
    exec(code, {})


@pytest.mark.slow
def test_the_house_rule_changes_the_estimate(tmp_path):
    [text] = examples("bots.md", "rules")
    (tmp_path / "wings.rules").write_text(text)
    games, gains = (bundled("kn_beta46"), referee.load(tmp_path / "wings.rules")), set()
    for seed in range(20):
        before, after = (game.start(seed) for game in games)
        for state in (before, after):
            state.playout(random.Random(seed), 60)
        gains.add(after.estimate(0) - before.estimate(0))
    assert {0, 30} <= gains <= {0, 30, 60}


def test_the_stated_budgets_are_the_defaults():
    page = (DOCS / "bots.md").read_text("utf-8")
    assert f"Trials of each move: {greedy.TRIALS} |" in page
    assert f"Walks through the tree: {mcts.WALKS} |" in page


@pytest.mark.slow_except("kn_beta46")
@pytest.mark.parametrize("command", "".join(examples("simulate.md", "sh")).splitlines())
def test_a_command_runs(command, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert main([*shlex.split(command)[1:], "--workers", "1"]) == 0
