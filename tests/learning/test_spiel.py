import pickle
import subprocess
import sys
from random import Random

import pytest

pytest.importorskip("pyspiel")

import numpy as np
import pyspiel
from open_spiel.python import observation, rl_environment
from open_spiel.python.algorithms import (
    cfr,
    exploitability,
    external_sampling_mccfr,
    ismcts,
    mcts,
    minimax,
    outcome_sampling_mccfr,
)

from referee import UsageError
from referee.learning import AbortedGameWarning, open_spiel
from tests.bots.small_games import BASKET, COIN, DIE, HARVEST, NIM, SEALED, bundled, written
from tests.game.plays import BUNDLES, CURIOS, game_named, short
from tests.game.test_information_key import generated
from tests.learning.test_nodes import DICE

Type = pyspiel.GameType
NO_MOVES = "seats 2\nrule main:\n    finish over paying [3, 3]\n"
BROKEN = NIM.replace("stones -= n", "stones -= 2 / (n - 1)")


def spiel(name):
    return open_spiel(written(name) if "\n" in name else game_named(name))


def nodes(state):
    yield state
    for action in state.legal_actions():
        yield from nodes(state.child(action))


def random_step(state, rng):
    state.apply_action(rng.choice(state.legal_actions()))


@pytest.mark.slow_except("kuhn", "goofspiel", "curios", "bundles")
@pytest.mark.parametrize(
    "name",
    [
        *("kuhn_poker", "goofspiel", "hearts", "hanabi", "gin_rummy", "kn_beta46"),
        *("house/teams", CURIOS, BUNDLES),
    ],
    ids=short,
)
def test_open_spiels_own_test_passes(name):
    pyspiel.random_sim_test(spiel(name), num_sims=1, serialize=True, verbose=False)


@pytest.mark.parametrize("text", [NIM, HARVEST, SEALED, BASKET, DICE, NO_MOVES], ids=range(6))
def test_it_passes_on_small_games_of_every_sort(text):
    pyspiel.random_sim_test(spiel(text), num_sims=3, serialize=True, verbose=False)


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore::referee.learning.AbortedGameWarning")
@pytest.mark.parametrize("seed", range(8))
def test_it_passes_on_generated_games(seed):
    pyspiel.random_sim_test(open_spiel(generated(seed)), num_sims=1, serialize=True, verbose=False)


@pytest.mark.slow_except("kuhn")
@pytest.mark.parametrize(("name", "iterations"), [("kuhn_poker", 30), ("leduc_poker", 2)])
def test_cfr_gives_the_same_exploitability_as_on_open_spiels_own_game(name, iterations):
    found = []
    for game in (open_spiel(name), pyspiel.load_game(name)):
        solver = cfr.CFRSolver(game)
        for _ in range(iterations):
            solver.evaluate_and_update_policy()
        facts = game.min_utility(), game.max_utility(), game.max_game_length(), game.max_chance_outcomes()
        found.append((exploitability.exploitability(game, solver.average_policy()), *facts))
    assert found[0] == pytest.approx(found[1], abs=1e-9)


@pytest.mark.slow_except("kuhn")
@pytest.mark.parametrize("name", ["kuhn_poker", "leduc_poker"])
def test_each_seat_has_as_many_information_states_as_in_open_spiels_own_game(name):
    def counts(game):
        states = [state for state in nodes(game.new_initial_state()) if state.is_player_node()]
        pairs = {(seat, one.current_player(), one.information_state_string(seat)) for one in states for seat in (0, 1)}
        return len(states), sorted(pair[:2] for pair in pairs)

    assert counts(open_spiel(name)) == counts(pyspiel.load_game(name))


def test_so_it_has_in_a_game_of_simultaneous_moves():
    def counts(game, asked):
        keys = [set(), set()]
        for state in filter(asked, nodes(game.new_initial_state())):
            keys[state.current_player()].add(state.information_state_string())
        return [*map(len, keys)]

    ours = open_spiel("goofspiel", {"suit_size": 3})
    theirs = pyspiel.load_game_as_turn_based("goofspiel", {"num_cards": 3})
    # We ask for the word `move bid` and for the last card too, where there is no choice.
    found = [counts(game, lambda one: one.is_player_node() and len(one.legal_actions()) > 1) for game in (ours, theirs)]
    assert found[0] == found[1] == [57, 57]


@pytest.mark.slow
@pytest.mark.parametrize(
    "solver", [external_sampling_mccfr.ExternalSamplingSolver, outcome_sampling_mccfr.OutcomeSamplingSolver]
)
def test_mccfr_nears_an_equilibrium(solver):
    np.random.seed(1)
    solver = solver(game := open_spiel("kuhn_poker"))
    for _ in range(1000):
        solver.iteration()
    # Uniform play has 0.46.
    assert exploitability.exploitability(game, solver.average_policy()) < 0.15


def test_the_solvers_in_cpp_run_too():
    game = open_spiel("kuhn_poker")
    solver = pyspiel.CFRSolver(game)
    for _ in range(50):
        solver.evaluate_and_update_policy()
    assert pyspiel.exploitability(game, solver.average_policy()) < 0.02


def test_mcts_and_minimax_find_the_win_at_nim():
    game, rng = open_spiel(written(NIM, heap=5)), np.random.RandomState(1)
    state = game.new_initial_state().child(0)
    bot = mcts.MCTSBot(game, 2, 200, mcts.RandomRolloutEvaluator(1, rng), random_state=rng)
    assert state.action_to_string(bot.step(state)) == "number 2"
    assert minimax.alpha_beta_search(game, state, maximizing_player_id=0) == (1, bot.step(state))


def test_ismcts_calls_with_the_king_and_folds_the_jack():
    game, rng = open_spiel("kuhn_poker"), np.random.RandomState(1)
    bot = ismcts.ISMCTSBot(game, mcts.RandomRolloutEvaluator(1, rng), 2, 20, random_state=rng)
    for card, answer in ((1, "move call"), (0, "move fold")):
        state = game.new_initial_state().child(1).child(card)
        state.apply_action(state.string_to_action("move bet"))
        assert state.action_to_string(bot.step(state)) == answer


@pytest.mark.slow_except("curios")
@pytest.mark.parametrize("name", ["hearts", "kn_beta46", CURIOS, pytest.param(DICE, id="DICE")], ids=short)
def test_a_sample_has_the_same_information_state_and_a_true_history(name):
    game, rng, others = open_spiel(written(DICE, sides=5000)) if name == DICE else spiel(name), Random(2), 0
    state = game.new_initial_state()
    while not state.is_terminal() and state.move_number() < 85:
        random_step(state, rng)
        if not state.is_chance_node() and (name == DICE or state.move_number() % 3 == 0):
            seat = rng.randrange(game.num_players())
            sample = state.resample_from_infostate(seat, rng.random)
            assert sample.information_state_string(seat) == state.information_state_string(seat)
            assert sample.current_player() == state.current_player()
            assert str(pickle.loads(pickle.dumps(sample))) == str(sample)
            others += sample.history() != state.history()
    assert bool(others) == (name != DICE)


@pytest.mark.parametrize(
    ("name", "utility", "bounds", "perfect", "deterministic"),
    [
        (NIM, "ZERO_SUM", (-1, 1), True, True),
        (SEALED, "ZERO_SUM", (-1, 1), False, True),
        (DIE, "ZERO_SUM", (-1, 1), True, False),
        (COIN, "ZERO_SUM", (-1, 1), False, False),
        (HARVEST, "IDENTICAL", (0, 10), True, True),
        (NO_MOVES, "CONSTANT_SUM", (3, 4), True, True),
        ("kn_beta46", "ZERO_SUM", (-1, 1), False, False),
        ("house/teams", "ZERO_SUM", (-1, 1), False, False),
        ("house/free_for_all", "GENERAL_SUM", (-1, 1), False, False),
        ("hanabi", "IDENTICAL", (-(10**15), 10**15), False, False),
        ("hearts", "GENERAL_SUM", (-(10**15), 10**15), False, False),
    ],
    ids=range(11),
)
def test_the_type_of_a_game_claims_only_what_is_sure(name, utility, bounds, perfect, deterministic):
    game = spiel(name)
    assert (game.get_type().utility.name, (game.min_utility(), game.max_utility())) == (utility, bounds)
    assert (game.get_type().information == Type.Information.PERFECT_INFORMATION) == perfect
    assert (game.get_type().chance_mode == Type.ChanceMode.DETERMINISTIC) == deterministic


@pytest.mark.parametrize(
    "ending", ["won by seats", "won by [s for s in seats if total > 1]", "paying [roll(2) for s in seats]"]
)
def test_a_large_game_whose_seats_may_both_win_or_be_paid_by_chance_is_general_sum(ending):
    text = DICE.replace("seats 1", "seats 2").replace("paying [total]", ending)
    assert open_spiel(written(text, sides=10**9)).get_type().utility == Type.Utility.GENERAL_SUM


def test_an_aborted_game_is_scored_only_with_a_warning_that_names_its_line():
    game = spiel(BROKEN)
    state = game.new_initial_state()
    for word in ("move take", "number 1"):
        state.apply_action(state.string_to_action(word))
    with pytest.warns(AbortedGameWarning, match=r"small\.rules:8: "):
        assert state.is_terminal() and state.returns() == [0, 0]
    with pytest.warns(AbortedGameWarning):
        pyspiel.random_sim_test(game, num_sims=5, serialize=True, verbose=False)


def test_an_agent_gets_the_observation_tensor():
    game = open_spiel(bundled("kuhn_poker"))
    seen = rl_environment.Environment(game).reset().observations["info_state"][0]
    assert {name for name, value in zip(game.tree.features, seen, strict=True) if value} > {"decision=opening"}
    with pytest.raises(UsageError, match="all that one seat knows"):
        public = pyspiel.IIGObservationType(perfect_recall=False, private_info=pyspiel.PrivateInfoType.NONE)
        observation.make_observation(game, public)


def test_a_game_too_large_to_observe_has_no_tensor(monkeypatch):
    monkeypatch.setattr("referee.learning.observation.MOST_FEATURES", 10)
    game = open_spiel("kuhn_poker")
    assert not game.get_type().provides_observation_tensor
    pyspiel.random_sim_test(game, num_sims=1, serialize=False, verbose=False)


@pytest.mark.slow
def test_a_state_opens_in_a_process_that_has_no_rule_file(tmp_path):
    (rule := tmp_path / "高額, (x=1).rules").write_text("extends kuhn_poker\nset ante = 5\n", "utf-8")
    state = open_spiel("kuhn_poker", {"bet_size": 2}, [rule]).new_initial_state().child(0).child(0).child(1)
    rule.unlink()
    program = "import pickle, sys; print(pickle.load(sys.stdin.buffer).child(3).returns())"
    assert subprocess.check_output([sys.executable, "-c", program], input=pickle.dumps(state)).strip() == b"[-7.0, 7.0]"


def test_a_string_that_is_no_packed_game_is_refused():
    open_spiel("kuhn_poker")
    with pytest.raises(UsageError, match="not the string of a game"):
        pyspiel.load_game("referee(packed=kuhn_poker)")


@pytest.mark.slow
def test_without_open_spiel_the_error_names_the_extra_and_the_tree_needs_none():
    program = "import sys; sys.modules['pyspiel'] = sys.modules['pettingzoo'] = None; import referee.learning as l"
    program += "; l.game_tree('kuhn_poker').root.observation(0); l.open_spiel('kuhn_poker')"
    assert (
        "`open-spiel` extra" in subprocess.run([sys.executable, "-c", program], capture_output=True, text=True).stderr
    )
