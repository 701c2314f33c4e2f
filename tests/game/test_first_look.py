"""It does not matter when a state was first looked at, or whether it was watched, cloned, pickled or rebuilt."""

import pickle
import random

import pytest

from referee import limits
from referee.errors import RefereeError, UsageError
from referee.game import Source, compile_sources, snapshot, untimed
from tests.game.plays import CURIOS, game_named, look, moments, step, told, viewers

STIRRED = """
seats 2
card gold: Card
card lead: Card x3
zone box: public
zone deck: shuffled
zone Seat.hand: private
start in box
decision turn
move stir in turn:
    shuffle deck
    deal 1 from deck to me.hand
rule main:
    put box on top of deck
    ask seats[0]: turn
    ask seats[1]: turn
"""
# `slow` takes a few milliseconds, which is too long for the guard on a `slow_machine`.
COSTLY = """
seats 2
card gem: Card x6
zone deck: shuffled
zone Seat.hand: private
start in deck
var total = 0
private var size = 200
def slow(n: Int) = count([a for a in 1 to size for b in 1 to size if a * b + n == 77])
decision turn default keep
move draw in turn:
    deal 1 from deck to me.hand
move ponder in turn:
    deal 1 from deck to me.hand
    total += 1
    total += slow(total)
move keep(some in 1 to 3 pick 2) in turn:
    require fine: 1 in some or slow(total) >= 0
move late(some in 1 to 3 pick 2) in turn:
    require fine: 1 in some or slow(total) >= 0
rule main:
    while true:
        ask active: turn
"""


def game_of(text):
    return compile_sources([Source("game", text)])


@pytest.fixture
def slow_machine(monkeypatch):
    return lambda: monkeypatch.setattr(limits, "GUARD_SECONDS", 0.0)


def everything(state):
    return look(state), [state.history(viewer) for viewer in viewers(state)], state.result


def play(state, *names):
    for name in names:
        state.apply(0, next(move for move in state.legal_moves(0) if move.name == name))
    return state


def ways(game, **start):
    """The same state: never looked at, looked at, watched, cloned and pickled."""
    states = [game.start(1, **start), game.start(1, **start), game.start(1, watch=True, **start)]
    states[1].view(1)
    return [*states, game.start(1, **start).clone(), pickle.loads(pickle.dumps(game.start(1, **start)))]


def test_a_shuffle_hides_cards_that_were_known_before_the_first_look():
    for state in ways(game_of(STIRRED)):
        play(state, "stir")
        assert [card for zone in state.view(1).data["zones"] for card in zone["cards"]] == []


def test_a_game_that_is_first_looked_at_halfway_goes_on_as_one_that_was_watched():
    for game in (game_of(STIRRED), game_named(CURIOS)):
        *_, watched = moments(game, 3, most=30, watch=True)
        for first in range(0, 30, 4):
            state, rng = game.start(3), random.Random(3)
            for number in range(30):
                if number == first:
                    state.view(None)
                if state.result is None:
                    state.apply(*step(state, rng))
            assert snapshot.dump(state) == snapshot.dump(watched)


def test_a_deal_that_faults_leaves_the_same_table_watched_or_not():
    game = game_of("kind Odd\nzone odds of Odd: public" + STIRRED.replace("to me.hand", "to odds"))
    first, *others = (everything(play(state, "stir")) for state in ways(game))
    assert first[-1].reason == "aborted"
    assert all(other == first for other in others)


def test_moves_that_were_accepted_are_not_timed_again_for_a_first_look_or_a_history(slow_machine):
    game = game_of(COSTLY)
    expected = everything(play(game.start(1, watch=True), "ponder", "draw"))[1:]
    state = play(game.start(1), "ponder", "draw")
    slow_machine()
    assert everything(state)[1:] == expected


def test_a_history_gives_up_on_a_say_that_would_take_for_ever(slow_machine, monkeypatch):
    state = play(game_of(COSTLY.replace("total += slow(total)", 'say "{slow(total)}"')).start(1), "ponder")
    slow_machine()
    monkeypatch.setattr(limits, "REPLAY_SECONDS", 0.0)
    with pytest.raises(RefereeError, match=r"cannot be played again: game\.rules:\d+"):
        state.history(0)


def test_a_move_that_the_guard_stops_is_taken_back_however_the_state_was_kept(slow_machine):
    states = [play(state, "draw") for state in ways(game_of(COSTLY))]
    before = play(states[0].game.start(1), "draw").view(0).data
    slow_machine()
    first, *others = (everything(play(state, "ponder")) for state in states)
    assert first[-1].fault.guard
    assert all(other == first for other in others)
    assert [states[0].view(0).data[part] for part in ("values", "zones")] == [before["values"], before["zones"]]
    assert told(states[2], [0]) == [[event for event in states[0].history(0) if event["type"] != "values"]]


def test_a_start_that_the_guard_stops_is_taken_back(slow_machine):
    game = game_of(COSTLY.replace("    while true", "    total = roll(6)\n    total = slow(total)\n    while true"))
    slow_machine()
    for state in ways(game):
        assert state.view(0).data["values"] == {"total": 0}
        assert [event["type"] for event in state.history(0)] == ["end", "values"]


@pytest.mark.parametrize(
    "act", [lambda state: state.submit(0, "late", [[2, 3]]), lambda state: state.submit_index(0, 3, [1, 2])]
)
def test_a_legal_choice_is_never_refused_because_the_machine_is_slow(slow_machine, act):
    state = game_of(COSTLY).start(1)
    slow_machine()
    assert act(state) == {"move": "late", "args": {"some": [2, 3]}}
    assert (state.result.reason, state.result.fault.guard) == ("aborted", True)
    assert state.history(1)[-1]["type"] == "end"


def test_a_default_choice_is_never_missing_because_the_machine_is_slow(slow_machine):
    state = game_of(COSTLY.replace("1 in some", "false")).start(1)
    slow_machine()
    assert state.submit_default(0) is not None
    assert state.result.fault.guard


def test_a_slow_machine_lists_all_the_picks_or_says_that_it_cannot(slow_machine):
    state = game_of(COSTLY.replace("1 in some", "2 in some").replace("pick 2", "pick 1")).start(1)
    play(state, "late")
    slow_machine()
    with pytest.raises(UsageError, match="cannot be listed"):
        state.legal_moves(0)
    with untimed():
        assert len(state.legal_moves(0)) == 3


def test_a_slow_machine_gives_no_other_sample_for_the_same_seed(slow_machine):
    state = game_of(COSTLY.replace("1 in some", "false")).start(1)
    quickly = snapshot.dump(state.clone().resample(0, 1))
    slow_machine()
    assert snapshot.dump(state.resample(0, 1)) == quickly


@pytest.mark.parametrize("error", [ValueError, KeyboardInterrupt])
def test_a_state_can_be_read_after_its_chance_callback_has_raised(error):
    answers = [0]

    def chance(kind, outcomes):
        if not answers:
            raise error
        return answers.pop()

    state = play(game_of(COSTLY).start(chance=chance), "draw")
    before = state.history(0)
    with pytest.raises(error):
        play(state, "draw")
    assert state.result.reason == "aborted"
    *past, last = state.history(0)
    assert (past, last["type"]) == (before, "end")
    assert state.view(0).data["zones"][1]["count"] == 1
