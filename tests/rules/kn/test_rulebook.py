"""docs/kn.md, the rule file and the scenarios keep in step."""

import json
import re
from pathlib import Path

import pytest

from referee.authoring.scenarios import scenarios_of
from tests.rules.kn.oracle import kn

PAGE = (Path(__file__).parents[3] / "docs" / "kn.md").read_text(encoding="utf-8")
NUMBER = r"\d(?:\.\d)?"
RULES = re.findall(rf"^\| ({NUMBER}) \|", PAGE, re.MULTILINE)
TRIALS = scenarios_of("kn_beta46")
# These rules have scenarios with other options, for each of which the game is compiled again.
SLOW = ("1.4 ", "2.2 ", "3.6 ", "3.7 ", "6.3 ", "6.6 ", "7 A condition whose option")


@pytest.mark.parametrize(
    "trial",
    [pytest.param(trial, marks=pytest.mark.slow if trial.name.startswith(SLOW) else ()) for trial in TRIALS],
    ids=lambda trial: trial.name,
)
def test_the_scenario_holds(trial):
    failure = trial.run()
    assert failure is None, str(failure)


def test_every_numbered_rule_has_a_scenario_and_every_scenario_a_rule():
    assert len(RULES) == len(set(RULES)) == 50
    assert {trial.name.split()[0] for trial in TRIALS} == set(RULES)


def test_each_of_the_six_wins_has_a_whole_game():
    assert [trial.name[:3] for trial in TRIALS if "A whole game" in trial.name] == [f"7.{n}" for n in range(1, 7)]


def test_the_rule_file_cites_only_rules_that_the_page_has():
    [source] = kn().sources
    citations = re.findall(rf"#.*\[({NUMBER}[^]]*)\]", source.text)
    cited = {number for citation in citations for number in re.findall(NUMBER, citation)}
    assert len(cited) > 25
    assert cited <= set(RULES)


def test_the_page_lists_every_option_with_its_default():
    listed = re.findall(rf"^\| `(\w+)` \| (\w+) \| {NUMBER} \|", PAGE, re.MULTILINE)
    assert {name: json.loads(default) for name, default in listed} == kn().options


def test_the_page_spells_every_move_as_the_rule_file_does():
    for move in kn().describe()["moves"]:
        params = ", ".join(param["name"] for param in move["params"])
        assert (f"`{move['name']}({params})`" if params else f"`{move['name']}`") in PAGE
