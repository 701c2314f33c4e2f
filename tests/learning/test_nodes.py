import pickle
from collections import Counter
from random import Random

import numpy as np
import pytest

from referee import IllegalMove, UsageError, limits
from referee.learning import env, game_tree
from tests.bots.small_games import BASKET, SEALED, bundled, written
from tests.game.plays import BUNDLES, CURIOS, game_named, look, moments, short

DICE = """
seats 1
option sides = 6 from 1 to 1000000000
var total = 0
decision turn
move stop in turn
rule main:
    total = roll(sides)
    if total == 1:
        total += random([10, 10, 20])
    ask 0: turn
    finish over paying [total]
"""


def say(node, *labels):
    for label in labels:
        node = node.child(next(action for action in node.legal_actions() if node.label(action) == label))
    return node


def endings(node, chance=1.0):
    if node.result:
        yield node.result.payoffs[0], chance
    for action, share in node.chance_outcomes() or [(action, 1) for action in node.legal_actions()]:
        yield from endings(node.child(action), chance * share)


def test_each_roll_and_random_pick_is_a_node_with_its_probabilities():
    chances = Counter()
    for payoff, chance in endings(game_tree(written(DICE)).root):
        chances[payoff] += chance
    assert chances == pytest.approx(dict.fromkeys(range(2, 7), 1 / 6) | {11: 2 / 18, 21: 1 / 18})


def test_a_large_die_is_narrowed_down_over_several_nodes():
    found = dict(endings(game_tree(written(DICE, sides=1003)).root.child(501)))
    assert found == {1003: 1}
    root = game_tree(written(DICE, sides=1003)).root
    assert (root.chance_outcomes()[0], root.chance_outcomes()[-1]) == ((0, 2 / 1003), (501, 1 / 1003))
    labels = "roll 999000001 to 1000000000", "roll 999999001 to 1000000000", "roll 999999999", "move stop"
    assert say(game_tree(written(DICE, sides=limits.DIE_SIDES)).root, *labels).result.payoffs == (999_999_999,)


@pytest.mark.slow_except("leduc", "curios", "bundles")
@pytest.mark.parametrize("name", ["leduc_poker", "hearts", "kn_beta46", "house/draft", CURIOS, BUNDLES], ids=short)
def test_the_outcomes_and_moves_of_a_game_lead_through_the_tree_to_the_same_game(name):
    game, rng = game_named(name), Random(5)
    state, node = game.start(5, watch=True), game_tree(game).root
    for _ in range(40):
        for event in state.take_chance():
            assert len(node.legal_actions()) == event["n"]
            assert node.label(event["value"]) == f"{event['kind']} {event['outcome']}"
            node = pickle.loads(pickle.dumps(node)) if rng.random() < 0.03 else node
            node = node.child(event["value"])
        assert (look(node.state()), node.result) == (look(state), state.result)
        if state.result:
            break
        assert [*node.moves().values()] == [*state.legal_moves(node.seat)]
        actions, move = rng.choice([*node.moves().items()])
        state.apply(node.seat, move)
        for action in actions:
            node = node.child(action)


@pytest.mark.slow_except("leduc", "curios")
@pytest.mark.parametrize("name", ["leduc_poker", "hearts", "kn_beta46", CURIOS], ids=short)
def test_the_node_of_a_state_has_its_moves_and_plays_on_with_open_chance(name):
    tree, rng = game_tree(game_named(name)), Random(1)
    for state in moments(tree.game, 2, most=20):
        for seat in state.to_act:
            node = tree.node(state, seat)
            assert [*node.moves().values()] == [*state.legal_moves(seat)]
            assert node.state().history(seat) == state.history(seat)
    node = tree.node(tree.game.start(2))
    while not node.is_chance and not node.result:
        node = node.child(rng.choice(node.legal_actions()[:2]))
    assert name == "hearts" or len(node.chance_outcomes()) > 1


def test_a_node_has_the_actions_and_observations_of_the_environment():
    pytest.importorskip("pettingzoo")
    tree, table, rng = game_tree(bundled("hearts")), env(bundled("hearts")), Random(3)
    table.reset(3)
    node = tree.node(table.game_state)
    assert (tree.actions, tree.features) == (table.actions, table.features)
    for _ in range(30):
        assert node.legal_actions() == [*np.flatnonzero(table.last()[0]["action_mask"])]
        for seat in (0, 3):
            assert (node.observation(seat) == table.observe(f"seat_{seat}")["observation"]).all()
        table.step(action := rng.choice(node.legal_actions()))
        node = node.child(action)


def test_a_seat_recalls_the_order_of_its_picks_though_the_rules_ignore_it():
    root = game_tree(written(BASKET)).root
    one, other = (say(root, "move fill", f"number {a}", f"number {b}") for a, b in ((1, 2), (2, 1)))
    assert one.state().information_key(0) == other.state().information_key(0) == one.information_key(0)
    assert one.information_key(0) != other.information_key(0) == other.resample(0, 1).information_key(0)


def test_a_half_made_or_sealed_move_is_known_to_its_seat_alone():
    root = game_tree(written(SEALED)).root
    begun, one, two = say(root, "move side"), say(root, "move side", "number 1"), say(root, "move side", "number 2")
    assert len({node.information_key(0) for node in (root, begun, one, two)}) == 4
    assert root.information_key(1) == begun.information_key(1) != one.information_key(1) == two.information_key(1)
    assert begun.resample(0, 1).legal_actions() == begun.legal_actions()
    assert begun.resample(1, 1).legal_actions() == root.legal_actions()
    assert len({one.resample(1, seed).information_key(0) for seed in range(30)}) == 4


def test_a_state_from_a_node_plays_on_by_its_seed_and_leaves_the_node_alone():
    node = say(game_tree("leduc_poker").root, "draw jack_of_hearts#1", "draw king_of_spades#1", "move call")
    key, boards = node.information_key(1), []
    for seed in (0, 1, 2, 3, 4, 5, 0):
        state = node.state(seed)
        state.submit(1, "call")
        boards.append(state.information_key(1))
    assert boards[0] == boards[-1] and len(set(boards)) > 1 and node.information_key(1) == key


def test_picks_that_cannot_be_listed_abort_the_game(monkeypatch):
    root = game_tree(written(BASKET)).root
    monkeypatch.setattr(limits, "TRIES", 0)
    node = say(root, "move fill")
    assert (node.result.reason, node.seat, node.legal_actions()) == ("aborted", None, [])
    assert "cannot be listed" in node.result.fault.message


@pytest.mark.parametrize("action", [None, -1, 3, 10**6, "move bet", 0.0])
def test_an_action_that_is_not_legal_is_refused(action):
    root = game_tree(bundled("kuhn_poker")).root
    for node in (root, root.child(0).child(0), say(root.child(0).child(0), "move bet", "move fold")):
        with pytest.raises(IllegalMove):
            node.child(action)


def test_what_a_node_cannot_do_is_refused_with_the_cause():
    tree = game_tree(bundled("kuhn_poker"))
    for call in (tree.root.state, lambda: tree.root.resample(0)):
        with pytest.raises(UsageError, match="chance node"):
            call()
    for node in (tree.root, tree.root.child(0).child(0)):
        for call in (node.information_key, node.observation):
            for seat in (2, None, -1):
                with pytest.raises(UsageError, match="no seat"):
                    call(seat)
    with pytest.raises(UsageError, match="tree's own"):
        tree.node(bundled("leduc_poker").start(1))
    with pytest.raises(IllegalMove, match="not your decision"):
        tree.node(tree.game.start(1), 1)
