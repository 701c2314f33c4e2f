import pickle
import subprocess
import sys
from random import Random

import pytest

pytest.importorskip("pettingzoo")

import numpy as np
from pettingzoo.test import api_test, seed_test

from referee import IllegalMove, UsageError
from referee.learning import env
from tests.bots.small_games import BASKET, COIN, NIM, SEALED, bundled, written
from tests.game.plays import BUNDLES

# PettingZoo advises against a dictionary observation in all but its own games, and it is the usual place for a mask.
pytestmark = pytest.mark.filterwarnings("ignore:Observation space for each agent", "ignore:Observation is not a NumPy")

EVERY_TYPE = """
game "Every type"
seats 3
enum Mood: glad, glum
kind Box
kind Toy
card box "Box": Box x2
card top "Top": Toy x2
zone shelf: public
zone Seat.room: public
zone Box.inside: public
start in shelf
var number: Int?
var flag: Bool?
var word = ""
var mood: Mood?
var friend: Seat?
var title: Name?
var thing: Card?
var place: Zone?
var row: [Int]
var Box.toys: [Card]
decision turn "Set something."
move set_number(n in [-12345, -1, 0, 1, 99, 100, 101, 10000]) in turn:
    number = n
move set_flag(b in [true, false]) in turn:
    flag = b
move set_word(w in ["a", "ab", "紙"]) in turn:
    word = w
move set_mood(m in Mood, s in seats) in turn:
    mood = m
    friend = s
move set_title(n in names(Card)) in turn:
    title = n
move set_thing(c in shelf) in turn:
    thing = c
move set_place(z in [shelf] + [s.room for s in seats] + [b.inside for b: Box in shelf]) in turn:
    place = z
move set_row(ns in [0, 1, 200] pick 1 to 3 in order repeats 2) in turn:
    row = ns
move set_toys(b: Box in shelf, picked: Toy in shelf pick 1 to 2 in order) in turn:
    b.toys = picked
rule main:
    repeat 6:
        ask active: turn
        active = next(active)
"""


def allowed(table):
    return list(np.flatnonzero(table.observe(table.agent_selection)["action_mask"]))


def say(table, *words):
    for word in words:
        table.step(table.actions.index(word))


def seen(table, agent):
    numbers = table.observe(agent)["observation"]
    return {table.features[at]: numbers[at] for at in np.flatnonzero(numbers)}


def spellings(game, seed, lead=()):
    """Every way to make the decision that comes after the actions `lead`, with the environment that it leaves."""
    table, pending = env(game), [()]
    while pending:
        words = pending.pop()
        table.reset(seed)
        for word in lead:
            table.step(word)
        before = table.game_state.decisions
        for word in words:
            table.step(word)
        if table.game_state.decisions > before:
            yield words, table
        else:
            pending += [(*words, word) for word in allowed(table)]


FROGS = """
seats 2
card frog: Card x0
card toad: Card
zone pond: public, in play
start in pond
def size(card: Card) = 1
decision turn
move poke(card in pond) in turn
rule main:
    let toad_card = pond[0]
    adjust size(toad_card) by 1 as "Swollen"
    repeat 3:
        put create(frog) in pond
    ask 0: turn
"""


@pytest.mark.slow_except("poker", "goofspiel", "hearts", "Every type")
@pytest.mark.parametrize(
    "rules",
    ["kn_beta46", "leduc_poker", "goofspiel", "hearts", "hanabi", EVERY_TYPE]
    + [f"house/{name}" for name in ("most_wanted", "constructed", "ransom", "free_for_all", "copycat")],
    ids=lambda rules: rules.strip()[:20],
)
def test_pettingzoos_own_tests_pass(rules):
    game = written(rules) if "\n" in rules else bundled(rules)
    api_test(env(game), num_cycles=300)
    seed_test(lambda: env(game), num_cycles=40)


def test_hints_are_observed_and_an_agents_own_cards_are_not():
    table = env(bundled("hanabi"))
    table.reset(seed=1)
    while table.agent_selection == "seat_0":
        allowed = table.last()[0]["action_mask"].nonzero()[0]
        table.step(int(allowed[-1]))
    seen = {name for name, value in zip(table.features, table.last()[0]["observation"], strict=True) if value}
    hand = table.game_state.view(1).data["zones"][-1]["cards"]
    left = {f"back #{at + 1}: hinted rank={rank}" for at, card in enumerate(hand) for rank in card["hints"]["rank"]}
    assert {name for name in seen if "hinted" in name} == left


def test_created_cards_have_rows_of_their_own():
    table = env(written(FROGS))
    table.reset(seed=1)
    seen = dict(zip(table.features, table.last()[0]["observation"], strict=True))
    assert [seen[f"{card}: name"] for card in ("frog#1", "extra #1", "extra #2", "extra #3", "toad#1")] == [
        1,
        1,
        1,
        0,
        2,
    ]
    assert seen["effects"] == seen["toad#1: effects"] == 1


def test_lists_and_records_are_spelled_and_observed():
    game = bundled(BUNDLES)
    api_test(env(game), num_cycles=100)
    moves = game.start(4).legal_moves(0)
    ends = [table.observe("seat_0")["observation"].tobytes() for _, table in spellings(game, 4, [])]
    # Two copies of a card may be told apart by nothing but their order.
    assert len(ends) == len(moves) and len(set(ends)) > len(moves) * 0.8
    assert {"lots[0].bid.amount is set", "pairs of seat +0[1][0]", "best.hue=blue"} <= set(env(game).features)


def test_each_legal_move_has_exactly_one_spelling():
    game, rng, lead = bundled("kn_beta46"), Random(4), []
    table = env(game)
    table.reset(4)
    while table.game_state.decisions < 24:
        state, before = table.game_state, table.game_state.decisions
        if before % 6 == 5:
            expected = []
            for move in state.legal_moves(state.to_act[0]):
                after = state.clone()
                after.apply(state.to_act[0], move)
                expected.append(str(after.history(state.to_act[0])))
            reached = [str(end.game_state.history(state.to_act[0])) for _, end in spellings(game, 4, lead)]
            assert sorted(reached) == sorted(expected)
        while state.decisions == before:
            lead.append(rng.choice(allowed(table)))
            table.step(lead[-1])


def test_values_of_every_type_can_be_said_and_are_told_apart_in_the_observation():
    ends = [
        (table.game_state.view(1).to_json(), table.observe("seat_1")["observation"].tobytes())
        for _, table in spellings(written(EVERY_TYPE), 1)
    ]
    rows, toys = 3 + 9 + 24, 2 * 4
    assert len(ends) == 8 + 2 + 3 + 6 + 2 + 4 + 6 + rows + toys
    assert len({view for view, _ in ends}) == len({numbers for _, numbers in ends}) == len(ends)


def test_an_action_means_the_same_in_every_state_and_seats_count_from_the_agents():
    table = env(written(EVERY_TYPE))
    table.reset(1)
    for seat in range(3):
        say(table, "move set_mood", "Mood.glum", "seat +1")
        assert table.game_state.view(None).data["values"]["friend"] == {"seat": (seat + 1) % 3}
        assert "friend=seat +1" in seen(table, f"seat_{seat}")
    say(table, "move set_number", "minus", "hundreds 1", "hundreds 23", "number 45")
    assert seen(table, "seat_0")["number"] == -12345


def test_a_choice_is_picked_word_by_word_within_its_requirements():
    table = env(written(BASKET))
    table.reset(1)
    say(table, "move fill", "number 4")
    assert [table.actions[word] for word in allowed(table)] == ["number 1", "number 2", "number 3"]
    assert {"said move fill", "said number 4"} <= seen(table, "seat_0").keys()
    say(table, "number 3")
    assert seen(table, "seat_0")["score"] == 7


def test_the_observation_has_every_card_of_the_view_with_its_place_and_values():
    table, rng, backs = env(bundled("kn_beta46")), Random(2), 0
    table.reset(2)

    def check(zone, numbers, rows):
        for card in zone["cards"]:
            row = next(
                row
                for row in rows
                if row.startswith(f"{card['name']}#" if "name" in card else "back #")
                and f"{row}: zone={zone['zone']}" in numbers
            )
            rows.remove(row)
            assert (f"{row}: face_down" in numbers) == card.get("face_down", False)
            for name in {"hp", "power", "attacked"} & card.get("values", {}).keys():
                assert numbers.get(f"{row}: {name}", 0) == card["values"][name]
            for below in card.get("zones", ()):
                check(below, numbers, rows)

    while table.game_state.result is None:
        numbers, view = seen(table, "seat_0"), table.game_state.view(0).data
        rows = [name.removesuffix(": order") for name in numbers if name.endswith(": order")]
        backs += "back #1" in rows
        for zone in sorted(view["zones"], key=lambda zone: zone.get("seat", 9)):
            owner = f" of seat +{zone['seat']}" if "seat" in zone else ""
            assert numbers.get(f"count {zone['zone']}{owner}", 0) == zone["count"]
            check(zone, numbers, rows)
        assert rows == []
        assert numbers["turn"] == view["values"]["turn"]
        table.step(rng.choice(allowed(table)))
    assert backs


def test_an_agent_observes_no_hidden_card_but_the_central_state_has_it():
    table, observed, states = env(written(COIN)), set(), set()
    for seed in range(10):
        table.reset(seed)
        observed.add(table.observe("seat_0")["observation"].tobytes())
        states.add(table.state().tobytes())
    assert (len(observed), len(states)) == (1, 2)


def test_an_agent_observes_nothing_of_anothers_sealed_or_half_made_move():
    table, observed = env(written(SEALED)), []
    for number in (1, 2):
        table.reset(1)
        before = seen(table, "seat_1")
        say(table, "move side")
        assert seen(table, "seat_1") == before
        assert not table.observe("seat_1")["action_mask"].any()
        say(table, f"number {number}")
        observed.append(seen(table, "seat_1"))
    assert table.agent_selection == "seat_1"
    assert observed[0] == observed[1]


def endings(table):
    found = {}
    for agent in table.agent_iter():
        found[agent] = table.last()[1:]
        table.step(None)
    return found


def test_an_ending_by_the_rules_terminates_and_pays_even_at_the_last_allowed_decision():
    table = env(written(NIM, heap=2), max_decisions=1)
    table.reset(1)
    say(table, "move take", "number 2")
    info = {"reason": "last_stone"}
    assert endings(table) == {"seat_0": (1, True, False, info), "seat_1": (-1, True, False, info)}
    with pytest.raises(IllegalMove, match="reset"):
        table.step(0)


def test_the_cap_on_decisions_truncates():
    table = env(written(NIM), max_decisions=1)
    table.reset(1)
    say(table, "move take", "number 2")
    assert list(endings(table).values()) == [(0, False, True, {"reason": "max_decisions"})] * 2


def test_an_aborted_match_truncates_and_names_its_line():
    table = env(written(NIM.replace("stones -= n", "stones = 1 / (n - 1)")))
    table.reset(1)
    say(table, "move take", "number 1")
    reward, terminated, truncated, info = endings(table)["seat_1"]
    assert (reward, terminated, truncated, info["reason"]) == (0, False, True, "aborted")
    assert ":8: " in info["fault"]


@pytest.mark.parametrize("action", [None, -1, 10**6, "fold", 0.5, 0])
def test_an_action_outside_the_mask_is_refused_and_changes_nothing(action):
    table = env(bundled("leduc_poker"))
    table.reset(1)
    before = seen(table, "seat_0"), allowed(table)
    with pytest.raises(IllegalMove):
        table.step(action)
    assert (seen(table, "seat_0"), allowed(table)) == before


def test_a_seed_fixes_the_games_of_later_resets_too():
    def hands(table):
        table.reset(np.int64(7))
        assert table.game_state.view(0) == table.game.start(7).view(0)
        return [table.reset() or table.render() for _ in range(3)]

    table = env("hearts", render_mode="ansi")
    first = hands(table)
    assert first == hands(pickle.loads(pickle.dumps(table)))
    assert len(set(first)) == 3


def test_a_game_too_large_to_observe_is_refused():
    with pytest.raises(UsageError, match="limit is 10,000,000"):
        env(written(EVERY_TYPE.replace("Toy x2", "Toy x1000")), list_items=20_000)


def test_without_pettingzoo_the_error_names_the_extra():
    program = "import sys; sys.modules['pettingzoo'] = None; import referee.learning as l; l.env('hearts')"
    assert "`learning` extra" in subprocess.run([sys.executable, "-c", program], capture_output=True, text=True).stderr
