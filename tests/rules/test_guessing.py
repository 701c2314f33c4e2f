"""What `resample` deals anew keeps to what the seat knows, and gives nothing else away."""

import random
from collections import Counter

import pytest

import referee
from referee.game import ALL_SEEING
from tests.rules.bundled import kn_with


def moments(game, seed):
    state, rng = game.start(seed), random.Random(seed)
    while state.result is None:
        yield state
        seat = rng.choice(state.to_act)
        state.apply(seat, rng.choice(state.legal_moves(seat)))


def first_moment(game, decision):
    states = (state for seed in range(50) for state in moments(game, seed))
    return next(state for state in states if state.view(None).data["decision"] == decision)


def names(state, zone, seat=None, viewer=ALL_SEEING):
    (found,) = (one for one in state.view(viewer).data["zones"] if (one["zone"], one.get("seat")) == (zone, seat))
    return [card["name"] for card in found["cards"]]


def suit(name):
    return name.rpartition("_")[2]


def test_a_hearts_seat_is_never_dealt_a_suit_that_it_failed_to_follow():
    game, checked = referee.load("hearts", {"passing": "hold"}), 0
    for seed in range(6):
        voids, led = set(), None
        for number, state in enumerate(moments(game, seed)):
            last = (state.to_act[0] - 1) % 4
            if number % 4:
                played = suit(names(state, "trick", last)[0])
                led = played if number % 4 == 1 else led
                voids |= {(last, led)} if played != led else set()
            sample = state.resample(state.to_act[0], number)
            assert not voids & {(seat, suit(name)) for seat in range(4) for name in names(sample, "hand", seat)}
            checked += len(voids)
    assert checked > 100


def test_passed_cards_and_the_two_of_clubs_stay_where_they_are_known_to_be():
    state = first_moment(referee.load("hearts", {"passing": "left"}), "playing")
    passed = names(state, "hand", 1, viewer=0)
    assert len(passed) == 3
    samples = [state.resample(0, seed) for seed in range(20)]
    assert all(set(passed) <= set(names(sample, "hand", 1)) for sample in samples)
    assert all("two_of_clubs" in names(sample, "hand", state.to_act[0]) for sample in samples)
    assert len({frozenset(names(sample, "hand", 2)) for sample in samples}) == 20


@pytest.mark.slow
def test_a_seat_keeps_its_own_deck_list_and_guesses_a_legal_one_for_the_other():
    state = first_moment(kn_with("constructed"), "placement")
    theirs = set()
    for seed in range(20):
        sample = state.resample(0, seed)
        assert sorted(names(sample, "deck", 0)) == sorted(names(state, "deck", 0))
        assert max(Counter(names(sample, "deck", 1)).values()) <= 3
        theirs.add(tuple(sorted(names(sample, "deck", 1))))
    assert len(theirs) == 20
    assert tuple(sorted(names(state, "deck", 1))) not in theirs


@pytest.mark.slow
def test_the_wanted_list_is_its_own_seats_secret():
    state = first_moment(kn_with("most_wanted"), "placement")

    def wanted(state, seat, viewer=ALL_SEEING):
        return state.view(viewer).data["seats"][seat]["values"].get("wanted")

    assert len(wanted(state, 1, viewer=1)) == 3
    assert wanted(state, 1, viewer=0) is None and wanted(state, 1, viewer=None) is None
    samples = [state.resample(0, seed) for seed in range(10)]
    assert all(wanted(sample, 0) == wanted(state, 0) and len(wanted(sample, 1)) == 3 for sample in samples)
    assert len({repr(wanted(sample, 1)) for sample in samples}) > 5


@pytest.mark.slow
def test_only_the_seat_with_foresight_keeps_the_top_of_the_deck():
    state = first_moment(kn_with("foresight"), "reorder")
    seat = state.to_act[0]
    state.submit_index(seat, 0, [2, 0, 1])
    top = names(state, "deck")[:3]
    assert all(names(state.resample(seat, seed), "deck")[:3] == top for seed in range(5))
    assert all(names(state.resample(1 - seat, seed), "deck")[:3] != top for seed in range(5))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("house_rules", "decision"),
    [
        (["foresight"], "reorder"),
        (["foresight", "constructed"], "reorder"),
        (["spy"], "sabotage"),
        (["spy", "constructed", "free_for_all"], "sabotage"),
        (["veto", "open_hands"], "veto_or_pass"),
        (["hand_limit"], "discard_down"),
        (["most_wanted", "constructed"], "wanted_list"),
    ],
)
def test_every_seat_can_guess_in_the_middle_of_a_new_decision(house_rules, decision):
    state = first_moment(kn_with(*house_rules), decision)
    for seat in range(state.game.seats):
        sample = state.resample(seat, 1)
        assert sample.view(seat).to_json() == state.view(seat).to_json()
        assert sample.legal_moves(seat) == state.legal_moves(seat)
        sample.playout(random.Random(seat))
        assert sample.result.fault is None
