"""The schedule is fair, and the ratings mean what the page says."""

import csv
import io
import random
from collections import Counter
from itertools import combinations, pairwise, permutations
from math import comb, log10

import numpy as np
import pytest

import referee
from referee.client.hosting import ClockSettings
from referee.client.players import Player
from referee.ledger import Outcome, Standings
from referee.ledger.ratings import ratings
from referee.ledger.standings import as_csv
from referee.tournament.schedule import MOST_BOTS, Schedule, named_apart


def score(seats, winners, reason="points", payoffs=None, forfeits=()):
    payoffs = payoffs or [(1 if seat in winners else -1) * bool(winners) for seat in range(len(seats))]
    return list(seats), Outcome("m", "", winners, reason, payoffs, 1, list(forfeits), [])


def rows(names, scores):
    standings = Standings(names)
    for one in scores:
        standings.add(*one)
    return {row.name: row for row in standings.rows()}


@pytest.mark.parametrize("rules", ["kuhn_poker", "hearts"])
@pytest.mark.parametrize("bots", [2, 3, 6])
def test_every_bot_has_every_seat_equally_often(rules, bots):
    game = referee.load(rules)
    schedule = Schedule(game, named_apart([Player("random", "random")] * bots), 2, None, ClockSettings())
    seatings = Counter(pair for fixture in schedule for pair in enumerate(fixture.lineup))
    assert len(seatings) == bots * game.seats and len(set(seatings.values())) == 1
    assert [fixture.number for fixture in schedule] == list(range(1, schedule.matches + 1))
    assert len({bot.name for bot in schedule.bots}) == bots


def test_ten_wins_to_one_is_400_points_in_any_order():
    scores = [score("ab", [0])] * 1000 + [score("ba", [0])] * 100
    found = rows("ab", scores)
    assert found["a"].rating - found["b"].rating == pytest.approx(400, abs=2)
    assert found == rows("ab", reversed(scores))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("strengths", "rounds", "most"),
    [
        ((0, 250, 300, 450), 15, 0.99),
        ((0, 800, 1600), 2, 1),
        ((0, 50, 1000, 1050), 10, 1),
        ((0, 0, 0, 1000), 10, 1),
    ],
)
def test_the_margin_holds_the_true_rating_19_times_in_20_in_even_and_lopsided_fields(strengths, rounds, most):
    true = {str(bot): 1500 + rating - sum(strengths) / len(strengths) for bot, rating in enumerate(strengths)}
    rng, held = random.Random(1), []
    for _ in range(100):
        pairs = [*permutations(true, 2)] * rounds
        scores = [
            score(pair, [rng.random() > 1 / (1 + 10 ** ((true[pair[1]] - true[pair[0]]) / 400))]) for pair in pairs
        ]
        held += [abs(row.rating - true[name]) <= row.uncertainty for name, row in rows(true, scores).items()]
    assert 0.93 <= sum(held) / len(held) <= most


@pytest.mark.parametrize("matches", [4, 20, 100])
def test_the_margin_holds_for_two_bots_at_every_distance(matches):
    """Exactly, over all the ways that the matches can go."""
    won, lost = score("ab", [0]), score("ab", [1])
    found = [rows("ab", [won] * wins + [lost] * (matches - wins))["a"] for wins in range(matches + 1)]
    coverages = []
    for lead in range(0, 1201, 10):
        chance = 1 / (1 + 10 ** (-lead / 400))
        held = [wins for wins, row in enumerate(found) if abs(row.rating - 1500 - lead / 2) <= row.uncertainty]
        coverages += [sum(comb(matches, wins) * chance**wins * (1 - chance) ** (matches - wins) for wins in held)]
    assert min(coverages) >= 0.91 and np.mean(coverages) >= 0.95


def test_the_largest_field_is_rated_though_it_never_has_an_upset():
    found = ratings(MOST_BOTS, {((one,), (other,)): 1000 for one, other in combinations(range(MOST_BOTS), 2)})
    assert all(better.rating > worse.rating and worse.margin > 0 for better, worse in pairwise(found))
    # At the likeliest ratings, the best expects to lose only the half of its imagined draw.
    losses = sum(1000 / (1 + 10 ** ((found[0].rating - other.rating) / 400)) for other in found[1:9])
    assert losses == pytest.approx(0.5, rel=0.02)


@pytest.mark.slow
def test_the_margin_holds_at_a_table_of_four():
    """Places by strength plus Gumbel noise give each pair just the odds that their ratings state."""
    true, rng, held = {"a": 900, "b": 1500, "c": 1600, "d": 2000}, random.Random(1), []
    for _ in range(100):
        scores = [
            score(true, [0], payoffs=[round(rating - 400 * log10(rng.expovariate(1))) for rating in true.values()])
            for _ in range(20)
        ]
        held += [abs(row.rating - true[name]) <= row.uncertainty for name, row in rows(true, scores).items()]
    assert sum(held) / len(held) >= 0.93


def test_draws_forfeits_and_aborts_are_counted_as_such():
    found = rows(
        "ab",
        [
            score("ab", []),
            score("abab", [0, 1]),
            score("ab", [], "aborted"),
            # A bot with two seats loses when either of them forfeits.
            score("abab", [0, 1, 2], "forfeit", forfeits=[3]),
            score("ab", [], "timeout", forfeits=[0, 1]),
        ],
    )
    tallies = {name: (row.wins, row.draws, row.losses, row.forfeits) for name, row in found.items()}
    assert tallies == {"a": (1, 2, 1, 1), "b": (0, 2, 2, 2)}
    assert found["a"].rating > found["b"].rating


def test_to_drop_out_is_to_lose_though_the_others_play_on_to_a_draw():
    found = rows("abc", [score("abc", [], "points", payoffs=[0, 0, 0], forfeits=[2])])
    assert [(row.points, row.draws, row.losses) for row in found.values()] == [(0.75, 1, 0), (0.75, 1, 0), (0, 0, 1)]


def test_at_a_larger_table_second_place_is_worth_more_than_last():
    assert list(rows("dcba", [score("abcd", [0], payoffs=[26, 20, 10, 0])] * 5)) == list("abcd")


def test_a_name_is_no_formula_in_a_spreadsheet():
    table = list(csv.DictReader(io.StringIO(as_csv(Standings(["=1+1", 'a,"b"']).rows()))))
    assert [row["name"] for row in table] == ["'=1+1", 'a,"b"']
