"""Each interval that a comparison prints holds the truth 19 times in 20, by seeded simulation."""

from collections import Counter

import numpy as np
import pytest

from referee.simulate.intervals import Estimate, Sums, gap, open_change, open_mean, share

RUNS = 1000
# Three standard errors of so many runs below 95%.
ENOUGH = 0.93


def sums(counts):
    """The sums of each value so many times."""
    seen = {value: count for value, count in counts.items() if count}
    powers = (Counter(it=sum(count * value**power for value, count in seen.items())) for power in (0, 1, 2))
    return Sums(*powers, {"it": (min(seen), max(seen))})


def runs(chances, games):
    drawn = np.random.default_rng(1).multinomial(games, list(chances.values()), RUNS)
    return [dict(zip(chances, map(int, counts), strict=True)) for counts in drawn]


def coverage(truth, estimates):
    given = [estimate for estimate in estimates if estimate.low is not None]
    assert given and all(low < high and low <= value <= high for value, low, high in given)
    return sum(low <= truth <= high for _, low, high in given) / len(given)


def expected(chances):
    return sum(value * chance for value, chance in chances.items())


def test_a_share_has_agresti_and_coulls_interval():
    assert share(81, 263) == pytest.approx((81 / 263, 0.2552, 0.3663), abs=1e-4)
    assert share(0, 20) == pytest.approx((0, 0, 0.1898), abs=1e-4)


def test_sums_are_the_same_however_the_games_are_cut_into_batches():
    parts = [Sums(), Sums()]
    for at, value in enumerate([4, -2, 9, 4, 1]):
        parts[at % 2].note("it", value)
    assert parts[0] + parts[1] == parts[1] + parts[0] == sums({4: 2, -2: 1, 9: 1, 1: 1})


def test_values_that_are_few_or_all_alike_give_no_interval():
    assert open_mean(sums({1: 1, 2: 1, 6: 1}), "it") == open_mean(sums({3: 500}), "it") == Estimate(3)
    side = sums({-1: 250, 1: 250})
    assert open_change(sums({0: 500}), side, side, "it") == Estimate(0)
    assert gap(Estimate(3), Estimate(5, 4, 6)) == Estimate(2)


@pytest.mark.parametrize("games", [30, 170, 1000, 3000])
@pytest.mark.parametrize(
    ("chances", "bounds"),
    [
        ({0: 0.5, 1: 0.5}, (0, 1)),
        ({0: 0.999, 1: 0.001}, (0, 1)),
        ({-1: 0.1, 0: 0.7, 1: 0.2}, (-1, 1)),
        ({0: 0.999, 1: 0.001}, (-1, 1)),
        ({-12: 0.02, 12: 0.98}, (-12, 12)),
    ],
    ids=["share", "rare ending", "change in a share", "rare change in a share", "lead"],
)
def test_shares_and_leads_and_their_changes(chances, bounds, games):
    found = [sums(run).mean("it", games, *bounds) for run in runs(chances, games)]
    assert coverage(expected(chances), found) >= ENOUGH


@pytest.mark.parametrize("games", [30, 1000])
@pytest.mark.parametrize(
    "chances",
    [
        dict.fromkeys(range(1, 7), 1 / 6),
        {turns: 0.1 * 0.9**turns for turns in range(300)},
        {10**15: 0.98, 10**15 + 50: 0.02},
    ],
    ids=["even", "long tail", "rarely otherwise"],
)
def test_payoffs_and_lengths(chances, games):
    assert coverage(expected(chances), [open_mean(sums(run), "it") for run in runs(chances, games)]) >= ENOUGH


@pytest.mark.parametrize("games", [300, 1000, 3000, 10_000])
@pytest.mark.parametrize(
    "pairs",
    [
        {(-1, -1): 0.499, (1, 1): 0.5, (-1, 1): 0.001},
        {(-1, -1): 0.499, (1, 1): 0.5, (-1, 1000): 0.001},
        {(5, 5): 0.999, (5, 45): 0.001},
        {(-1, -1): 0.2, (1, 1): 0.3, (-1, 1): 0.3, (1, -1): 0.2},
    ],
    ids=["rare turn", "rare prize", "rare long game", "common"],
)
def test_changes_in_payoffs_and_lengths(pairs, games):
    def part(run, measure):
        counts = Counter()
        for pair, count in run.items():
            counts[measure(*pair)] += count
        return counts

    measures = (lambda old, new: new - old), (lambda old, _: old), (lambda _, new: new)
    found = [open_change(*(sums(part(run, measure)) for measure in measures), "it") for run in runs(pairs, games)]
    assert coverage(expected(part(pairs, measures[0])), found) >= ENOUGH


@pytest.mark.parametrize("games", [30, 1000])
@pytest.mark.parametrize("after", [0.5, 0.97])
def test_the_change_in_a_cards_effect(after, games):
    sides = {-1: 0.4, 1: 0.6}, {-1: 1 - after, 1: after}
    old, new = ([sums(run).mean("it", games, -1, 1) for run in runs(side, games)] for side in sides)
    assert coverage(expected(sides[1]) - expected(sides[0]), map(gap, old, reversed(new))) >= ENOUGH


def test_an_ordinary_interval_is_no_wider_than_it_need_be():
    die = dict.fromkeys(range(1, 7), 1 / 6)
    assert coverage(3.5, [open_mean(sums(run), "it") for run in runs(die, 1000)]) <= 0.97
