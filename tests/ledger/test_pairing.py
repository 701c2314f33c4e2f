"""Each form pairs fairly, whoever comes and goes."""

import random
from collections import Counter
from itertools import combinations, permutations

import pytest

from tests.ledger.events import OPPOSITE, Event


def seat_spread(event):
    """The most by which anybody has had one seat more often than another."""
    had = Counter(pair for lineup in event.lineups for pair in enumerate(lineup))
    counts = [[had[seat, name] for seat in range(event.ledger.terms.seats)] for name in event.names]
    return max(max(own) - min(own) for own in counts)


def partnerships(event, teams):
    return Counter(
        frozenset((lineup[one], lineup[other]))
        for lineup in event.lineups
        for team in teams
        for one, other in combinations(team, 2)
    )


def test_a_round_robin_has_each_pair_once_from_each_seat_in_each_round():
    event = Event("round_robin", 7, rounds=2).play(at_once=3)
    assert Counter(event.lineups) == dict.fromkeys(permutations(event.names, 2), 2)
    assert event.ledger.played_out and event.ledger.scheduled == 84


@pytest.mark.parametrize(
    ("entrants", "teams"),
    [
        (4, OPPOSITE),
        (5, OPPOSITE),
        (4, ((0, 1), (2, 3))),
        (4, ((0,), (1, 2, 3))),
        (6, ((0, 3), (1, 4), (2, 5))),
    ],
)
def test_one_round_of_a_round_robin_gives_everybody_each_partner_and_seat_equally_often(entrants, teams):
    event = Event("round_robin", entrants, sum(map(len, teams)), rounds=1, teams=teams).play()
    together = partnerships(event, teams)
    assert len(together) == entrants * (entrants - 1) // 2 and len(set(together.values())) == 1
    assert seat_spread(event) == 0


def test_a_round_robin_changes_who_sits_opposite_though_the_rules_declare_no_teams():
    event = Event("round_robin", 4, 4, rounds=3).play()
    assert list(partnerships(event, OPPOSITE).values()) == [4] * 6
    assert len(set(Event("round_robin", 4, 4, rounds=6).play().lineups)) == 24


def test_a_round_robin_of_many_seats_gives_everybody_every_seat():
    assert seat_spread(Event("round_robin", 9, 9, rounds=2).play()) == 0


def test_a_round_robin_keeps_the_matches_of_those_who_are_late_or_away():
    event = Event("round_robin", 4, rounds=1).play(present=["e0", "e1", "e2"])
    assert len(event.lineups) == 6 and not event.ledger.played_out
    event.write("leave", "e3")
    assert event.advance() == [] and event.ledger.played_out
    event.write("join", "late")
    event.write("join", "e3")
    assert sorted(event.play().lineups) == sorted(permutations([*event.names, "late"], 2))


@pytest.mark.parametrize("form", ["round_robin", "ladder"])
def test_nobody_is_given_more_matches_at_once_than_it_will_play(form):
    event = Event(form, 9, rounds=int(form != "ladder"))
    event.advance(at_once=3)
    assert event.advance(at_once=3) == []
    counts = Counter(name for lineup in event.lineups for name in lineup)
    assert max(counts.values()) == 3 and counts.total() >= 24


@pytest.mark.parametrize("seed", range(8))
@pytest.mark.parametrize(("entrants", "rounds"), [(8, 3), (30, 9), (31, 9)])
def test_a_swiss_has_no_rematch_and_no_second_bye(entrants, rounds, seed):
    event = Event("swiss", entrants, rounds=rounds, strengths=range(0, 30 * entrants, 30), seed=seed).play()
    assert len(set(map(frozenset, event.lineups))) == len(event.lineups) == entrants // 2 * rounds
    rows = event.rows().values()
    assert {row.played + row.byes for row in rows} == {rounds} and max(row.byes for row in rows) == entrants % 2
    assert seat_spread(event) <= 3 and event.ledger.played_out


def test_a_swiss_pairs_winners_with_winners_and_so_finds_the_best():
    event = Event("swiss", 16, rounds=4, strengths=range(0, 80_000, 5_000)).play()
    assert [row.points for row in event.rows().values()] == [4, *[3] * 4, *[2] * 6, *[1] * 4, 0]
    assert event.rows()["e15"].rank == 1


def test_a_swiss_table_waits_for_its_entrants_and_the_next_round_for_every_table():
    event = Event("swiss", 4, rounds=2)
    assert event.advance(["e0", "e1", "e2"]) == [("e0", "e1")]
    event.finish()
    assert event.advance(["e0", "e1"]) == [] and event.ledger.round == 1
    event.write("leave", "e3")
    assert event.advance(["e2"]) == [("e2", "e3")]


def test_a_swiss_takes_in_the_late_and_those_who_return_at_the_next_round():
    event = Event("swiss", 4, rounds=3)
    event.advance()
    event.write("join", "late")
    event.write("leave", "e0")
    event.finish()
    assert {name for lineup in event.advance() for name in lineup} == {"e1", "e2", "e3", "late"}
    event.write("join", "e0")
    event.finish()
    rows = event.play().rows()
    assert (rows["e0"].played + rows["e0"].byes, rows["late"].played + rows["late"].byes) == (2, 2)


@pytest.mark.parametrize("form", ["swiss", "ladder", "round_robin"])
def test_not_turning_up_is_a_loss_and_enough_in_a_row_put_an_entrant_out_until_it_returns(form):
    event = Event(form, 6, rounds=9 * (form != "ladder"), no_show_limit=2)
    for _ in range(5):
        event.advance()
        event.finish(absent={"e0"})
    row = event.rows()["e0"]
    assert (row.played, row.losses, row.no_shows, row.points) == (2, 2, 2, 0) and row.rating < 1400
    assert [head.entry["cause"] for head in event.heads if head.type == "leave"] == ["absent"]
    event.write("join", "e0")
    assert event.play(3).rows()["e0"].played > 2


@pytest.mark.parametrize("form", ["swiss", "ladder"])
@pytest.mark.parametrize(("seats", "teams"), [(2, ()), (3, ()), (4, ()), (4, OPPOSITE), (6, ())])
def test_seats_stay_even_over_a_long_event(form, seats, teams):
    event = Event(form, 13, seats, rounds=60 * (form == "swiss"), teams=teams, strengths=range(0, 1300, 100)).play(60)
    assert len(event.lineups) == 13 // seats * 60 and seat_spread(event) <= 4


@pytest.mark.parametrize("form", ["swiss", "ladder"])
@pytest.mark.parametrize("teams", [OPPOSITE, ()])
def test_four_at_one_table_take_turns_as_partners(form, teams):
    event = Event(form, 4, 4, rounds=60 * (form == "swiss"), teams=teams).play(60)
    together = partnerships(event, OPPOSITE).values()
    assert len(together) == 6 and max(together) - min(together) <= 2


def test_a_ladder_mixes_its_entrants_though_their_matches_end_one_at_a_time():
    event, rng = Event("ladder", 6), random.Random(1)
    for _ in range(300):
        event.advance()
        event.finish([rng.choice(list(event.ledger.running.values()))])
    met = Counter(map(frozenset, event.lineups))
    assert len(met) == 15 and max(met.values()) < 2 * min(met.values())


def test_a_ladder_of_two_goes_on_and_one_of_three_takes_turns():
    assert len(Event("ladder", 2).play(10).lineups) == 10
    assert {row.played for row in Event("ladder", 3).play(30).rows().values()} == {20}


@pytest.mark.slow
def test_a_ladder_pairs_those_of_like_strength():
    event = Event("ladder", 100, strengths=range(0, 2000, 20)).play(40)
    gaps = [abs(event.strengths[one] - event.strengths[other]) for one, other in event.lineups[-500:]]
    # Two drawn at random would be 667 apart on average.
    assert sum(gaps) / len(gaps) < 450


@pytest.mark.parametrize("matches", [10, 60])
def test_an_entrant_that_never_loses_tops_a_ladder(matches):
    rows = Event("ladder", 10, strengths=[3000, *range(0, 450, 50)]).play(matches).rows()
    assert (rows["e0"].rank, rows["e0"].losses) == (1, 0)


def test_one_lucky_match_does_not_top_a_ladder():
    event = Event("ladder", 6, strengths=range(0, 600, 100)).play(60)
    event.write("join", "new")
    event.strengths["new"] = 3000
    event.play(1, present=["new", "e2"])
    assert event.rows()["new"].wins == 1 and event.rows()["new"].rank > event.rows()["e5"].rank


@pytest.mark.slow
@pytest.mark.parametrize(
    ("form", "seats", "terms"), [("swiss", 2, {"rounds": 9}), ("ladder", 2, {}), ("ladder", 4, {"teams": OPPOSITE})]
)
def test_the_margin_holds_the_true_rating_though_opponents_are_chosen_by_results(form, seats, terms):
    held = []
    for seed in range(10):
        event = Event(form, 12, seats, strengths=range(950, 2051, 100), seed=seed, **terms).play(30)
        held += [abs(row.rating - event.strengths[name]) <= row.uncertainty for name, row in event.rows().items()]
    assert sum(held) / len(held) >= 0.95
