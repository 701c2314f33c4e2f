"""The library's edges: wrong arguments, outside endings, and what is worked out late."""

import pickle
import random
from collections import Counter

import pytest

import referee


@pytest.fixture(scope="module")
def kn():
    return referee.load("kn_beta46")


def test_a_pickled_state_has_the_same_past_and_the_same_future(kn):
    state = kn.start(seed=4)
    state.playout(random.Random(1), 60)
    twin = pickle.loads(pickle.dumps(state))
    assert twin.history(1) == state.history(1)
    for one in (state, twin):
        one.playout(random.Random(2))
    assert twin.view(referee.ALL_SEEING) == state.view(referee.ALL_SEEING)


def test_a_move_reads_the_same_however_late_it_is_looked_at(kn):
    def labels(at_once):
        state, rng, moves = kn.start(seed=4), random.Random(1), []
        while state.result is None:
            move = rng.choice(state.legal_moves(state.to_act[0]))
            moves.append(str(move) if at_once else move)
            state.apply(state.to_act[0], move)
        return [str(move) for move in reversed(moves)]

    assert labels(at_once=False) == labels(at_once=True)


def test_a_pickled_move_applies_to_the_state_that_listed_it(kn):
    for game in (kn, referee.load("leduc_poker")):
        state = game.start(seed=4)
        move = state.legal_moves(0)[0]
        state.apply(0, pickle.loads(pickle.dumps(move)))
        assert state.decisions == 1


def test_a_playout_counts_only_its_own_moves(kn):
    state, counts = kn.start(seed=4), Counter()
    state.playout(random.Random(1), 10)
    state.playout(random.Random(1), 25, counts)
    assert (state.decisions, counts.total()) == (35, 25)


def test_a_playout_ends_when_a_simultaneous_decision_passes_the_limit_on_decisions(monkeypatch):
    monkeypatch.setattr("referee.limits.DECISIONS", 3)
    state = referee.load("goofspiel").start(seed=1)
    state.playout(random.Random(1))
    assert "has not ended after 3 decisions" in state.result.fault.message


def test_a_move_that_was_made_is_stale(kn):
    state = kn.start(seed=4)
    move = state.legal_moves(0)[0]
    state.apply(0, move)
    with pytest.raises(referee.IllegalMove) as refusal:
        state.apply(0, move)
    assert (refusal.value.code, state.decisions) == ("not_available", 1)


def test_a_game_that_is_over_stays_as_it_ended(kn):
    state = kn.start(seed=4)
    state.end("resignation", [1])
    state.end("timeout", [0])
    assert state.result[:3] == ((1,), "resignation", (-1, 1))
    assert [event["reason"] for event in state.history(0) if event["type"] == "end"] == ["resignation"]


def test_a_seats_history_tells_its_picks_so_far_and_the_others_does_not():
    state = referee.load("house/most_wanted").start(seed=1)
    before = state.history(0), state.history(1)
    state.apply(0, state.legal_moves(0)[0])
    assert state.history(0)[-1]["type"] == "picking"
    assert (state.history(0)[:-1], state.history(1)) == before


@pytest.mark.parametrize(
    "call",
    [
        lambda state: state.view(2),
        lambda state: state.view(1.0),
        lambda state: state.history("0"),
        lambda state: state.resample(None),
        lambda state: state.resample(0, "x"),
        lambda state: state.estimate(5),
        lambda state: state.end("resignation", [7]),
        lambda state: state.apply(0, "pass"),
        lambda state: state.apply(None, state.legal_moves(0)[0]),
        lambda state: state.submit(0, "put_back", "x"),
        lambda state: state.submit_index(0, "1"),
        lambda state: state.game.start(seed="7"),
        lambda state: state.game.start(chance=lambda kind, outcomes: len(outcomes)),
    ],
)
def test_a_wrong_argument_gets_an_error_of_ours_and_changes_nothing(kn, call):
    state = kn.start(seed=4)
    with pytest.raises(referee.RefereeError):
        call(state)
    assert state.view(0) == kn.start(seed=4).view(0)
