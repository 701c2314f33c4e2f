"""The scenarios beside each bundled file pass, and would notice if the file did less."""

import re
import shutil

import pytest

import referee
from referee.authoring.scenarios import scenarios_of
from tests.rules.bundled import HOUSE_RULES, KN, OTHER_GAMES, path_of

PROMISED = """quick_game errata two_dice summoning_sickness bodyguard critical_hits recoil hand_limit mulligan ransom
moon_shield war_hammer wheel_spins last_words poison veto spy foresight open_hands full_deck most_wanted constructed
free_for_all 快攻"""

# The files whose scenarios use no name that the file declares, so they still compile without it.
ADD_NO_NAME = {"quick_game", "errata", "two_dice", "critical_hits", "recoil", "war_hammer", "wheel_spins"}
ADD_NO_NAME |= {"summoning_sickness", "bodyguard", "moon_shield", "open_hands", "full_deck", "play_on", "快攻"}

OF_FIFTEEN_LINES = {"tokens", "transform", "silence", "copycat", "ambush", "battle_cry", "sniper"}
OF_FIFTEEN_LINES |= {"teams", "best_of_three", "draft"}

# A trigger or a modifier, with the lines under it. Nothing refers to one, so a file compiles without it.
HOOK = re.compile(r"^( *)(?:before|after|instead of|adjust) .*\n(?:\1 +.*\n)*", re.MULTILINE)
# This one matters only with more than two seats, so combinations/poison_for_all.rules has its scenario.
TESTED_IN_COMBINATION = "as poison_credit"


def failures(rules):
    trials = scenarios_of(rules)
    assert trials
    return (str(failure) for trial in trials if (failure := trial.run()))


def with_text(name, text, folder):
    """The scenarios of a bundled file, beside another file of its name."""
    shutil.copy(path_of(f"{name}.test"), folder)
    path = folder / path_of(name).name
    path.write_text(text, encoding="utf-8")
    return path


def hooks():
    for name in HOUSE_RULES:
        text = path_of(name).read_text(encoding="utf-8")
        for hook in HOOK.finditer(text):
            if TESTED_IN_COMBINATION not in hook[0]:
                label = re.search(r" as (\w+)|$", hook[0])[1] or "effect"
                # The scenarios name a `choose`, so a trigger that has one loses only its last line.
                kept = re.sub(r"\S.*\n\Z", "nothing\n", hook[0]) if "choose " in hook[0] else ""
                yield pytest.param(name, text.replace(hook[0], kept), id=f"{name}-{label}")


def test_every_promised_file_is_bundled():
    assert {f"house/{name}" for name in PROMISED.split()} <= set(HOUSE_RULES)
    assert {"kuhn_poker", "leduc_poker", "goofspiel", "hearts"} <= set(OTHER_GAMES)


@pytest.mark.slow_except("poker", "goofspiel", "hearts", "house/poison")
@pytest.mark.parametrize("name", [*HOUSE_RULES, *OTHER_GAMES])
def test_its_scenarios_pass(name):
    assert list(failures(name)) == []


@pytest.mark.slow_except("two_dice")
@pytest.mark.parametrize("name", HOUSE_RULES)
def test_a_scenario_fails_without_the_house_rule(name, tmp_path):
    emptied = with_text(name, f"extends {KN}\n", tmp_path)
    if name.removeprefix("house/") in ADD_NO_NAME:
        assert any(failures(emptied))
        return
    with pytest.raises(referee.RulesError) as caught:
        any(failures(emptied))
    assert all(found.file.endswith(".test.rules") for found in caught.value.diagnostics)


@pytest.mark.slow_except("house/recoil")
@pytest.mark.parametrize(("name", "text"), list(hooks()))
def test_a_scenario_fails_without_any_one_trigger_or_modifier(name, text, tmp_path):
    assert any(failures(with_text(name, text, tmp_path)))


@pytest.mark.parametrize("name", HOUSE_RULES)
def test_a_house_rule_is_short_and_says_what_it_does(name):
    lines = path_of(name).read_text(encoding="utf-8").splitlines()
    assert lines[0][0] in "#＃"
    code = [line for line in lines if line.strip() and not line.strip().startswith(("#", "＃", "added "))]
    assert len(code) <= (15 if name.removeprefix("house/") in OF_FIFTEEN_LINES else 25)
