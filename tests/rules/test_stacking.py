"""House rules load together, in any order, and work on each other's cards.

`python -m tests.rules.test_stacking 300` plays, resamples and audits that many random stacks.
"""

import os
import random
import sys
from pathlib import Path

import pytest

import referee
from referee.authoring.scenarios import scenarios_of
from referee.game import ALL_SEEING
from referee.replay import audit_log
from tests.replay.matches import TIME, seated
from tests.rules.bundled import HOUSE_RULES, KN

COMBINATIONS = sorted(Path(__file__).with_name("combinations").glob("*.rules"))
COMBAT = "two_dice summoning_sickness bodyguard critical_hits recoil"
CARDS = "moon_shield war_hammer wheel_spins last_words poison"
SETS = 12 * int(os.environ.get("REFEREE_TEST_SEEDS", "1"))
STACK = 6
STACKS_A_ROUND = -(-len(HOUSE_RULES) // STACK)
MOVES_AUDITED = 60


def house(names):
    return [f"house/{name}" for name in names.split()]


def story(house_rules, seed):
    state = referee.load(KN, house_rules=house_rules).start(seed)
    state.playout(random.Random(seed))
    assert state.result.fault is None
    return state.game.rules_hash, state.history(ALL_SEEING)


@pytest.mark.parametrize("seed", [0, *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(1, SETS))])
def test_any_set_loads_and_plays_to_the_end(seed):
    """A conflict between two files would also stop the whole set from loading, which is tested below."""
    rng = random.Random(seed)
    game = referee.load(KN, house_rules=rng.sample(HOUSE_RULES, 2 + seed % 12))
    assert list(game.warnings) == []
    for number in range(5):
        state = game.start(number)
        state.playout(rng)
        assert state.result.fault is None


def stack(number):
    """Each round of numbers deals out all the house rules, six to a stack. Every other round has smaller stacks."""
    rounds, place = divmod(number, STACKS_A_ROUND)
    rng = random.Random(rounds)
    dealt = rng.sample(HOUSE_RULES, len(HOUSE_RULES))[place::STACKS_A_ROUND]
    return dealt[: 2 + place % (STACK - 1)] if rounds % 2 else dealt


def play_resample_and_audit(number):
    game, rng = referee.load(KN, house_rules=stack(number)), random.Random(number)
    assert list(game.warnings) == []
    state = game.start(number)
    state.playout(rng, rng.randrange(10, 120))
    if state.result is None:
        seat = state.to_act[0]
        sample = state.resample(seat, number)
        assert sample.view(seat).data == state.view(seat).data
        for one in (sample, state):
            one.playout(rng)
        assert sample.result.fault is None
    assert state.result.fault is None

    table = seated(game).play(MOVES_AUDITED)
    for seat in range(game.seats):
        if table.match.result is None:
            table.take(table.match.forfeit(seat, "resignation", TIME))
    verdict = audit_log(table.log)
    assert (verdict.problems, verdict.result) == ({}, table.match.result)
    assert verdict.result["reason"] != "aborted"


def test_a_round_of_stacks_has_every_house_rule():
    stacks = [stack(number) for number in range(STACKS_A_ROUND)]
    assert sorted(name for one in stacks for name in one) == sorted(HOUSE_RULES)
    assert max(map(len, stacks)) == STACK


@pytest.mark.slow
@pytest.mark.parametrize("number", range(STACKS_A_ROUND))
def test_a_random_stack_plays_resamples_and_audits(number):
    play_resample_and_audit(number)


@pytest.mark.slow
def test_the_order_of_house_rules_makes_no_difference():
    first = house("quick_game two_dice hand_limit moon_shield")
    others = [first[::-1], first[1:] + first[:1], first[2:] + first[:2]]
    expected = story(first, 1)
    assert all(story(order, 1) == expected for order in others)
    assert story(first[1:], 1)[1] != expected[1]


@pytest.mark.slow
@pytest.mark.parametrize("names", [house(f"{COMBAT} {CARDS}"), list(HOUSE_RULES)], ids=["ten", "all"])
def test_a_large_stack_is_the_same_game_in_a_shuffled_order(names):
    assert story(names, 2) == story(random.Random(2).sample(names, len(names)), 2)


@pytest.mark.slow
@pytest.mark.parametrize("players", [3, 4])
def test_all_house_rules_at_once_play_to_the_end(players):
    game, rng = referee.load(KN, {"players": players, "captives_to_win": 8}, house_rules=HOUSE_RULES), random.Random(0)
    for seed in range(15):
        state = game.start(seed)
        state.playout(rng)
        assert state.result.fault is None


@pytest.mark.slow
@pytest.mark.parametrize("path", COMBINATIONS, ids=lambda path: path.stem)
def test_house_rules_work_on_each_other(path):
    trials = scenarios_of(path)
    assert trials
    assert [str(failure) for trial in trials if (failure := trial.run())] == []


@pytest.mark.slow
def test_a_real_conflict_names_both_files_until_a_third_settles_it(tmp_path):
    three_dice, settled = tmp_path / "three_dice.rules", tmp_path / "settled.rules"
    three_dice.write_text(f"extends {KN}\nreplace def dice_rolled = 3\n")
    with pytest.raises(referee.RulesError) as caught:
        referee.load(KN, house_rules=["house/two_dice", three_dice])
    assert [found.code for found in caught.value.diagnostics] == ["conflict"]
    assert "two_dice.rules:" in str(caught.value) and "three_dice.rules:" in str(caught.value)

    settled.write_text("extends house/two_dice, three_dice\nprefer two_dice for dice_rolled\n")
    assert story([settled], 3)[1] == story(["house/two_dice"], 3)[1] != story([three_dice], 3)[1]


if __name__ == "__main__":
    for number in range(int(sys.argv[1])):
        print(number, *stack(number), flush=True)
        play_resample_and_audit(number)
