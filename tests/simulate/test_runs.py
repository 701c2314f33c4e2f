from collections import deque
from dataclasses import replace

import pytest

from referee import UsageError
from referee.executor import Executor
from referee.simulate import Lineup, batches, compare, simulate
from tests.bots.small_games import NIM, bundled, written


def last(totals):
    return deque(totals, maxlen=1)[0]


def test_a_tally_is_the_sum_of_its_games():
    lineup = Lineup(bundled("leduc_poker"))
    results = [lineup.play(3, number) for number in range(1, 301)]
    found = last(simulate(lineup, range(1, 301), 3)).data()
    assert found["games"] == 300 == sum(found["wins"]) + found["draws"] == sum(found["reasons"].values())
    assert found["wins"] == [sum(seat in state.result.winners for state in results) for seat in (0, 1)]
    assert found["decisions"] == sum(state.decisions for state in results) == sum(found["moves"].values())
    assert found["mean_payoffs"] == [sum(state.result.payoffs[seat] for state in results) / 300 for seat in (0, 1)]


@pytest.mark.slow_except("bots0")
@pytest.mark.parametrize("bots", [["random"], ["greedy:1", "random"]])
def test_results_do_not_depend_on_the_workers_or_the_batches(bots, monkeypatch):
    lineup = Lineup(bundled("leduc_poker", ante=3), bots)
    alone = last(simulate(lineup, range(1, 201), 7, Executor(1)))
    assert last(simulate(lineup, range(1, 201), 7, Executor(2))) == alone
    assert last(simulate(lineup, range(1, 51), 7)) + last(simulate(lineup, range(51, 201), 7)) == alone
    assert last(simulate(lineup, range(1, 201), 8)) != alone
    # One game at a time, and over to the local cores after the first.
    monkeypatch.setattr(batches, "_BATCH_SECONDS", 0)
    monkeypatch.setattr(batches, "_WORTH_SHARING_SECONDS", 0)
    assert last(simulate(lineup, range(1, 201), 7)) == alone


def test_neighbouring_seeds_share_no_games():
    lineup = Lineup(bundled("hearts"))
    assert len({lineup.play(seed, number).view(-1).to_json() for seed in (1, 2, 11) for number in (1, 2, 11)}) == 9


@pytest.mark.slow
@pytest.mark.parametrize("rules", ["house/hand_limit", "house/most_wanted"])
def test_a_comparison_plays_the_games_that_a_plain_run_does(rules):
    base, variant = Lineup(bundled("kn_beta46")), Lineup(bundled(rules))
    found = last(compare(base, variant, range(1, 11), 5))
    assert found.base.tally == last(simulate(base, range(1, 11), 5))
    assert found.variant.tally == last(simulate(variant, range(1, 11), 5))


def test_uniform_play_has_the_known_mean_payoff():
    """Kuhn poker gives seat 0 exactly 0.125, with a standard deviation under 1.5."""
    games = 10_000
    found = last(simulate(Lineup(bundled("kuhn_poker")), range(games), 1, Executor(1))).data()
    assert found["mean_payoffs"][0] == pytest.approx(0.125, abs=4 * 1.5 / games**0.5)


@pytest.mark.slow
def test_each_seat_gets_its_own_bot():
    game = written(NIM, heap=8)
    assert last(simulate(Lineup(game, ["mcts", "random"]), range(20), 1, Executor(1))).wins[0] >= 19
    assert last(simulate(Lineup(game, ["random", "mcts"]), range(20), 1, Executor(1))).wins[1] >= 14


def test_a_run_of_any_length_starts_at_once_and_its_tally_keeps_its_size():
    totals = simulate(Lineup(bundled("kuhn_poker")), range(10**12), 1, Executor(1))
    early = next(total for total in totals if total.games > 100)
    later = next(total for total in totals if total.games > 2 * early.games)
    assert len(repr(replace(later, games=0))) < len(repr(early)) + 30


def test_the_bots_must_match_the_seats():
    with pytest.raises(UsageError, match="has 4 seats, but 2 bots"):
        Lineup(bundled("hearts"), ["random", "greedy"])
