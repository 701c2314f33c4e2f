from collections import Counter
from random import Random

import pytest

from referee import ALL_SEEING, ResampleError, State, UsageError
from referee.bots import BOT_NAMES, make_bot, play, play_decision
from referee.game.core import Decision
from tests.bots.small_games import BASKET, COIN, DIE, HARVEST, NIM, RAID, SEALED, bundled, written

QUICK = ("random", "greedy:2", "mcts:12")
GAMES = ("kuhn_poker", "leduc_poker", "goofspiel", "hearts", "kn_beta46")
WITH_CHOICES = ("hand_limit", "most_wanted", "foresight", "constructed", "ransom", "free_for_all")


def played(game, names, seed, most=10**6):
    state = game.start(seed)
    bots = [make_bot(names[seat % len(names)], seed * 16 + seat) for seat in range(game.seats)]
    while state.result is None and state.decisions < most:
        play(bots[state.to_act[-1]], state, state.to_act[-1])
    return state


@pytest.mark.slow_except("poker", "goofspiel", "kn_beta46")
@pytest.mark.parametrize("name", QUICK)
@pytest.mark.parametrize("rules", [*GAMES, *(f"house/{name}" for name in WITH_CHOICES)])
def test_a_bot_gives_a_whole_legal_move_and_leaves_the_state_alone(rules, name):
    state, bot, rng = bundled(rules).start(3), make_bot(name, 1), Random(1)
    while state.result is None:
        seat = state.to_act[-1]
        before = state.view(ALL_SEEING), state.decisions
        move = play_decision(bot, state, seat)
        assert (state.view(ALL_SEEING), state.decisions) == before
        state.submit(seat, *move)
        assert state.decisions == before[1] + 1
        state.playout(rng, state.decisions // 8)
    assert state.result.fault is None


def choices_in(states, seat, name, seed):
    return [play_decision(make_bot(name, seed), state, seat) for state in states]


@pytest.mark.slow_except("kn_beta46")
@pytest.mark.parametrize("name", QUICK)
@pytest.mark.parametrize("rules", ["kn_beta46", "hearts", "house/most_wanted"])
def test_two_states_that_differ_only_in_what_is_hidden_give_the_same_move(rules, name):
    state, rng, differed = bundled(rules).start(5), Random(5), 0
    while state.result is None:
        seat = state.to_act[0]
        other = state.resample(seat, seed=state.decisions)
        differed += other.view(ALL_SEEING) != state.view(ALL_SEEING)
        one, two = choices_in([state, other], seat, name, state.decisions)
        assert one == two
        state.playout(rng, 1 + state.decisions // 3)
    assert differed > 5


def hidden_pairs():
    """Pairs built by play and not by `resample`: another coin, another die to come, another sealed move."""
    yield 0, [written(COIN).start(chance=lambda kind, outcomes, at=at: at) for at in (0, 1)]
    yield 0, [written(DIE).start(seed) for seed in range(6)]
    sealed = [written(SEALED).start(1) for _ in range(4)]
    for number, state in enumerate(sealed, 1):
        state.submit(0, "side", [number])
    yield 1, sealed


@pytest.mark.parametrize("name", BOT_NAMES)
def test_a_bot_knows_no_hidden_card_no_future_die_and_no_sealed_move(name):
    for seat, states in hidden_pairs():
        for seed in range(5):
            first, *others = choices_in(states, seat, name, seed)
            assert others == [first] * len(others)


@pytest.mark.parametrize("name", ["greedy", "mcts"])
def test_a_planted_leak_is_caught(name, monkeypatch):
    monkeypatch.setattr(State, "resample", lambda state, *_, **__: state.clone())
    coins, _, sealed = (choices_in(states, seat, name, 0) for seat, states in hidden_pairs())
    assert coins[0] != coins[1]
    assert [args["n"] for _, args in sealed] == [1, 2, 3, 4]


@pytest.mark.parametrize("name", ["greedy", "mcts"])
def test_with_no_sample_a_bot_moves_at_random_and_does_not_look(name, monkeypatch):
    def fail(*_, **__):
        raise ResampleError("No deal.")

    monkeypatch.setattr(State, "resample", fail)
    state = written(NIM, heap=2).start(1)
    assert {play_decision(make_bot(name, seed), state, 0)[1]["n"] for seed in range(20)} == {1, 2}


@pytest.mark.parametrize("name", QUICK)
def test_the_same_seed_gives_the_same_play(name):
    first, again, other = (played(bundled("kn_beta46"), [name], seed, most=25).history(0) for seed in (1, 1, 2))
    assert first == again != other


def test_random_is_uniform_over_the_legal_moves():
    state, bot = written(DIE).start(1), make_bot("random", 1)
    counts = Counter(play_decision(bot, state, 0)[1]["n"] for _ in range(2000))
    assert sorted(counts) == [1, 2, 3, 4]
    assert all(430 < count < 570 for count in counts.values())


def test_greedy_maximises_the_estimate_one_move_ahead_and_mcts_looks_further():
    assert played(written(HARVEST), ["greedy"], 1).result.payoffs == (4,)
    assert played(written(HARVEST), ["mcts"], 1).result.payoffs == (10,)


@pytest.mark.parametrize(("name", "move"), [("greedy", "raid"), ("mcts", "farm")])
def test_only_mcts_sees_the_end_of_the_other_seats_turn(name, move):
    state = written(RAID).start(1)
    state.submit(0, "farm")
    state.submit(0, "farm")
    assert {play_decision(make_bot(name, seed), state, 0)[0] for seed in range(5)} == {move}


@pytest.mark.parametrize("name", ["greedy", "mcts"])
def test_a_bot_weighs_whole_choices_and_keeps_to_their_requirements(name):
    state = written(BASKET).start(1)
    state.submit(0, "leave")
    assert play_decision(make_bot(name, 1), state, 0) == ("fill", {"numbers": [3, 5]})


@pytest.mark.parametrize("name", ["greedy", "mcts"])
def test_picks_that_are_legal_only_in_the_true_state_do_not_stop_a_bot(name):
    leaky = COIN.replace(
        "move call(heads in [true, false]) in guess:", "move call(calls in [true, false] pick 1) in guess:"
    )
    leaky = leaky.replace("    finish called", "    let heads = calls[0]\n    require right: RIGHT\n    finish called")
    state = written(leaky.replace("RIGHT", "heads == seats[1].hand[0].heads")).start(1)
    for seed in range(8):
        copy = state.clone()
        play(make_bot(name, seed), copy, 0)
        assert copy.result.winners == (0,)


@pytest.mark.parametrize("name", ["greedy", "mcts"])
def test_with_no_estimate_a_bot_takes_a_win(name):
    assert {play_decision(make_bot(name, seed), written(NIM, heap=2).start(1), 0)[1]["n"] for seed in range(10)} == {2}


@pytest.mark.slow
@pytest.mark.parametrize(("heap", "right"), [(4, 1), (5, 2), (7, 1), (8, 2)])
def test_mcts_expects_the_others_to_play_for_themselves(heap, right):
    state = written(NIM, heap=heap).start(1)
    assert [play_decision(make_bot("mcts:400", seed), state, 0)[1]["n"] for seed in range(5)] == [right] * 5


def test_greedy_sees_what_an_attack_does_once_it_is_answered():
    state, rng, met = bundled("kn_beta46").start(2), Random(2), Counter()
    while state.result is None:
        seat = state.to_act[0]
        if {"attack", "end_turn"} <= {move.name for move in state.legal_moves(seat)}:
            met[play_decision(make_bot("greedy", state.decisions), state, seat)[0]] += 1
        state.playout(rng, 1)
    assert met["attack"] > 3 * met["end_turn"]


@pytest.mark.slow_except("greedy")
@pytest.mark.parametrize("name", ["greedy", "mcts:30"])
def test_a_searching_bot_beats_random_at_poker(name):
    game = bundled("leduc_poker")
    seatings = ([name, "random"], ["random", name])
    assert sum(played(game, seatings[seed % 2], seed).result.payoffs[seed % 2] for seed in range(300)) > 100


@pytest.mark.slow
@pytest.mark.parametrize("name", ["greedy", "mcts:12"])
def test_a_searching_bot_knocks_and_wins_at_gin_rummy(name):
    assert played(bundled("gin_rummy"), [name, "random"], 1).result.payoffs[0] > 0


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("gredy", "Did you mean `greedy`"),
        ("", "random, greedy, mcts"),
        ("random:3", "takes no budget"),
        *((f"mcts:{budget}", "from 1 to 1,000,000") for budget in ("", "0", "-1", "1.5", "lots", "9" * 5000)),
    ],
    ids=lambda text: text[:20],
)
def test_a_wrong_name_or_budget_is_refused_with_the_cause(name, cause):
    with pytest.raises(UsageError, match=cause):
        make_bot(name)


def test_a_seat_that_is_not_asked_or_is_part_way_through_a_choice_is_refused():
    with pytest.raises(UsageError, match="no decision"):
        play_decision(make_bot("random"), written(NIM).start(1), 1)
    state = written(BASKET).start(1)
    state.apply(0, state.legal_moves(0)[1])
    for seed in range(8):
        with pytest.raises(UsageError, match="begun a choice"):
            play_decision(make_bot("random", seed), state, 0)


@pytest.mark.parametrize("name", ["greedy", "mcts:40"])
def test_an_even_bot_tries_as_many_moves_when_it_is_forced_as_when_it_has_a_choice(name, monkeypatch):
    tries, submit = [], Decision.submit_index
    monkeypatch.setattr(Decision, "submit_index", lambda *args: tries.append(args) or submit(*args))

    def work(heap, even):
        tries.clear()
        move = play_decision(make_bot(name, 1, even=even, engine="python"), written(NIM, heap=heap).start(1), 0)
        assert move == ("take", {"n": heap})
        return len(tries)

    assert work(1, even=True) == work(2, even=True) > work(1, even=False) == 0
