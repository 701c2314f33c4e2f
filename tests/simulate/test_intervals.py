from random import Random

import pytest

from referee.simulate.intervals import Estimate, bounded_mean, gap, mean, share


def sums(values):
    return sum(values), sum(value * value for value in values), len(values)


def test_a_share_has_wilsons_interval():
    assert share(81, 263) == pytest.approx((81 / 263, 0.2553, 0.3662), abs=1e-4)
    assert share(0, 20) == pytest.approx((0, 0, 0.1611), abs=1e-4)


def test_too_few_values_give_no_interval_for_a_mean():
    assert mean(*sums([1, 2, 6])) == Estimate(3)
    assert gap(Estimate(3), Estimate(5, 4, 6)) == Estimate(2)


def test_a_change_that_was_never_seen_is_not_ruled_out():
    value, low, high = bounded_mean(*sums([0] * 50))
    assert low < value == 0 < high < 0.05


@pytest.mark.parametrize(
    ("truth", "draw", "estimate"),
    [
        (0.1, lambda rng: int(rng.random() < 0.1), lambda values: share(sum(values), len(values))),
        (3.5, lambda rng: rng.randint(1, 6), lambda values: mean(*sums(values))),
        (0.1, lambda rng: rng.choices((-1, 0, 1), (1, 7, 2))[0], lambda values: bounded_mean(*sums(values))),
        (0, lambda rng: rng.randint(0, 1), lambda values: gap(*(share(sum(values[at::2]), 60) for at in (0, 1)))),
    ],
    ids=["share", "mean", "bounded_mean", "gap"],
)
def test_an_interval_holds_the_truth_19_times_in_20(truth, draw, estimate):
    rng = Random(1)
    found = [estimate([draw(rng) for _ in range(120)]) for _ in range(1000)]
    assert 925 <= sum(low <= truth <= high for _, low, high in found) <= 975
