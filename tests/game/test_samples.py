"""A sample is a state that play could have reached with the seat's own history, and any such state can be a sample.

`python -m tests.game.test_samples 1000` plays that many samples of each bundled game and house rule to their end.
With `trees` for the number, it checks every information set of the small games, of which the tests draw some.
"""

import json
import random
import sys
from collections import Counter, defaultdict

import pytest

import referee
from referee.errors import ResampleError
from referee.game import ALL_SEEING, Source, bundled_names, compile_sources, snapshot
from referee.game.core import Stock
from referee.game.state import state_of
from tests.game.plays import game_named
from tests.game.test_knowledge import all_told, dealt, names, samples

DRAFT = """
seats 2
card a: Card x2
card b: Card
card c: Card
card d: Card
card e: Card
zone deck: shuffled
zone Seat.pack: private
zone Seat.hand: private
start in deck
decision drafting
move keep(card in me.pack) in drafting:
    put card in me.hand
rule main:
    for seat in seats:
        deal 2 + number(seat) from deck to seat.pack
    repeat 2:
        ask together [seat for seat in seats if count(seat.pack) > 0]: drafting
        let first_pack: [Card] = seats[0].pack
        put seats[1].pack in seats[0].pack
        put first_pack in seats[1].pack
"""


def game_of(text, *others):
    return compile_sources([*others, Source("game", text)])


def whole_tree(game, depth):
    """Every state of up to so many decisions, with each outcome of chance. Copies of a card count as one outcome."""
    pending = [((), ())]
    for answers, moves in pending:
        given = []

        def chance(kind, outcomes, answers=answers, moves=moves, given=given):
            if len(given) >= len(answers):
                firsts = {str(one).partition("#")[0]: index for index, one in reversed([*enumerate(outcomes)])}
                pending.extend(((*given, index), moves) for index in firsts.values() if index)
            given.append(answers[len(given)] if len(given) < len(answers) else 0)
            return given[-1]

        state = game.start(chance=chance)
        for seat, index in moves:
            state.submit_index(seat, index)
        yield state
        if state.result is None and len(moves) < depth:
            seat = state.to_act[0]
            pending.extend((tuple(given), (*moves, (seat, n))) for n in range(len(state.legal_moves(seat))))


def world(state):
    """What tells states apart: all that every seat was told."""
    return tuple(json.dumps(state.history(seat)) for seat in range(state.game.seats))


def assert_samples_are_the_information_sets(game, depth, most=None):
    sets = defaultdict(dict)
    for state in whole_tree(game, depth):
        for seat, history in enumerate(told := world(state)):
            sets[seat, history][told] = state
    chosen = [*sets] if most is None else random.Random(0).sample([*sets], min(most, len(sets)))
    for seat, history in chosen:
        states = sets[seat, history]
        state, found = next(iter(states.values())), set()
        # Some samples more than it takes to meet every state, in which a state that is not in the set would show.
        for seed in range(200 * len(states)):
            found.add(world(state.resample(seat, seed)))
            if seed >= 2 * len(states) and len(found) >= len(states):
                break
        assert found == states.keys()
    return len(sets)


def test_the_samples_of_kuhn_poker_are_its_information_sets():
    assert assert_samples_are_the_information_sets(game_named("kuhn_poker"), 3) > 24


@pytest.mark.slow
@pytest.mark.parametrize("name", ["leduc", "draft", "hanabi"])
def test_the_samples_of_small_games_are_their_information_sets(name):
    assert assert_samples_are_the_information_sets(*small_game(name), most=25) > 25


def small_game(name):
    if name == "leduc":
        return game_named("leduc_poker"), 8
    if name == "draft":
        return game_of(DRAFT.replace("card e: Card", "")), 4
    gone = [f"{colour}_{rank}" for colour in ("red", "yellow", "green", "white", "blue") for rank in range(1, 6)]
    gone = [card for card in gone if card not in ("red_1", "red_2", "blue_1", "blue_2")]
    lines = ["extends hanabi", f"remove card {', '.join(gone)}", "change every Card: copies 1"]
    lines += ["replace def hand_size = 1", "set hint_tokens = 1", "set fuse_tokens = 1"]
    return game_of("\n".join(lines) + "\n", *game_named("hanabi").sources), 12


def play_samples(name, count):
    """Samples from random points of random games, for random seats."""
    game, rng, played = game_named(name), random.Random(count), 0
    while played < count:
        state, seed = game.start(played), played
        state.playout(random.Random(seed), 300)
        length, state = state.decisions, game.start(seed)
        state.playout(random.Random(seed), rng.randrange(length + 1))
        seat = rng.randrange(game.seats)
        for number in range(min(10, count - played)):
            sample = state.resample(seat, played)
            if not number:
                assert all_told(sample, seat) == all_told(state, seat), (name, seed)
            sample.playout(rng)
            assert sample.result.fault is None, (name, seed)
            played += 1


@pytest.mark.slow_except("hanabi", "gin_rummy")
@pytest.mark.parametrize("name", bundled_names())
def test_samples_of_every_bundled_game_play_to_their_end(name):
    play_samples(name, 3)


@pytest.mark.parametrize(
    ("name", "seed", "decisions", "seat"),
    [
        pytest.param("skirmish", 120, 131, 0, id="a third copy of a card was made unseen"),
        pytest.param("deck_builder", 910, 159, 1, id="as many cards leave a hand as have just come"),
        pytest.param("deck_builder", 580, 268, 1, id="what stays in a hand is no treasure"),
        pytest.param("deck_builder", 790, 163, 1, id="only the card just drawn may be set aside"),
        pytest.param("deck_builder", 96, 94, 1, id="two known copies leave a hand in each other's name"),
    ],
)
def test_hard_states_are_sampled_with_little_search(monkeypatch, name, seed, decisions, seat):
    monkeypatch.setattr(referee.limits, "SAMPLE_STEPS", 0)
    monkeypatch.setattr(referee.limits, "SAMPLE_PLAYINGS", 30)
    state = game_named(name).start(seed)
    state.playout(random.Random(seed), decisions)
    for number in range(3):
        assert state.resample(seat, number).history(seat) == state.history(seat)


def test_following_a_game_gives_the_samples_that_coming_to_it_late_does():
    state, rng = game_named("house/auction").start(3), random.Random(3)
    for _ in range(3):
        state.playout(rng, 9)
        assert snapshot.dump(state.resample(0, 1)) == snapshot.dump(state.clone().resample(0, 1))


def test_a_bots_stock_keeps_only_the_samples_that_still_fit():
    state, stock, rng, kept, lost = game_named("kn_beta46").start(2), Stock(), random.Random(2), 0, 0
    state.playout(rng, 12)
    for _ in range(20):
        carried = stock.carried_on(state.position, 0, rng)
        for sample in map(state_of, carried):
            assert (sample.view(0), sample.decision(0)) == (state.view(0), state.decision(0))
            assert sample.view(1) != state.view(1)
        kept, lost = kept + len(carried), lost + (not carried)
        if not carried:
            stock.add(state.resample(0, kept).position)
        state.playout(rng, 1)
    assert kept > 5 and lost > 1
    assert stock.carried_on(state.clone().position, 0, rng) == []


SECRETS = """
seats 2
secret var Seat.plan = 0
decision planning
secret move left in planning:
    me.plan = 1
secret move right in planning:
    me.plan = 2
decision turn
move go in turn
rule main:
    let hidden: Int = random(1 to 6)
    ask 1: planning
    say "{hidden % 2 == 0}"
    ask 0: turn
    finish over paying [hidden, seats[1].plan]
"""


def test_secrets_in_variables_and_in_a_waiting_rule_are_as_open_as_the_seat_was_told():
    state = game_of(SECRETS).start(chance=lambda kind, outcomes: 3)
    state.submit(1, "left")
    found = set()
    for sample in samples(state, 0, 60):
        sample.submit(0, "go")
        found.add(sample.result.payoffs)
    assert found == {(hidden, plan) for hidden in (2, 4, 6) for plan in (1, 2)}


CARDS = """
seats 2
card hut: Card x4
card mill: Card x4
card tower: Card x4
    start in late
card frog: Card x0
card toad: Card x0
zone deck: shuffled
zone late: shuffled
zone pile: public
zone Seat.hand: private
start in deck
var Card.holder: Seat?
decision turn
move wait in turn
move conjure in turn:
    put create(random([frog, toad])) in me.hand
move lose(card in me.hand) in turn:
    destroy card
move play(card in me.hand) in turn:
    require huts_first: card is hut or me.hand has no hut
    put card in pile
rule main:
    for seat in seats:
        deal 3 from deck to seat.hand
        for card in seat.hand:
            card.holder = seat
    repeat 3:
        ask 1: turn
    ask 0: turn
"""


def hands(state, count=40):
    return {tuple(sorted(names(sample, 1, "hand", 1))) for sample in samples(state, 0, count)}


def test_unseen_cards_come_from_their_own_deck_and_have_their_variables():
    state = dealt(game_of(CARDS), "hut#1 hut#2 mill#1 hut#3 hut#4 mill#2")
    assert hands(state) == {("hut", "hut", "mill"), ("hut", "mill", "mill"), ("mill", "mill", "mill")}
    for sample in samples(state, 0, 5):
        held = sample.view(ALL_SEEING).data["zones"][-1]["cards"]
        assert [card["values"]["holder"] for card in held] == [{"seat": 1}] * 3


def test_that_a_move_was_legal_is_evidence_without_an_assumption():
    state = dealt(game_of(CARDS), "hut#1 hut#2 mill#1 mill#2 mill#3 mill#4", (1, "play", "mill#2"))
    assert hands(state) == {("mill", "mill")}


def test_a_card_that_was_created_or_destroyed_unseen_may_be_any_that_fits():
    game, deal = game_of(CARDS), "mill#1 mill#2 mill#3 hut#1 hut#2 mill#4"
    one, other = (dealt(game, f"{deal} {made}", (1, "conjure")) for made in ("frog", "toad"))
    assert snapshot.dump(one.resample(0, 1)) == snapshot.dump(other.resample(0, 1))
    assert {name for hand in hands(one) for name in hand} == {"hut", "mill", "frog", "toad"}
    assert hands(dealt(game, deal, (1, "lose", "mill#4"))) == {("hut", "hut"), ("hut", "mill")}


def test_a_draft_is_remembered():
    state = dealt(game_of(DRAFT.replace("2 + number(seat)", "3")), "b#1 c#1 d#1 a#1 a#2 e#1")
    for moves in (("b#1", "e#1"), ("a#1", "c#1")):
        for seat, card in enumerate(moves):
            state.submit_record(seat, "keep", [card])
    assert hands(state, 10) == {("c", "e")}


def test_a_draft_among_three_is_followed_through_packs_that_pass_unseen():
    state = referee.load("kn_beta46", house_rules=["house/draft", "house/free_for_all"]).start(1)
    state.playout(random.Random(1), 21)
    assert state.resample(0, 1).history(0) == state.history(0)


def test_secret_dice_that_are_told_later_are_found():
    rules = """
seats 2
secret var Seat.dice: [Int]
decision turn
move go in turn
rule main:
    repeat 2:
        for seat in seats: seat.dice = [random(1 to 6) for n in 1 to 4]
        ask 0: turn
        say "{seats[1].dice}"
"""
    state = game_of(rules).start(1)
    state.submit(0, "go")
    found = samples(state, 0, 30)
    assert all(sample.history(0) == state.history(0) for sample in found)
    # The new dice owe nothing to those that were told. Each face should come up 20 times.
    faces = Counter(die for sample in found for die in sample.view(1).data["seats"][1]["values"]["dice"])
    assert len(faces) == 6 and max(faces.values()) < 35


def test_cards_that_are_turned_up_from_a_hidden_pile_are_found_in_their_order():
    rules = """
seats 1
kind Card
for n in 1 to 30: card c_n: Card
zone deck: shuffled
zone stack: hidden
zone pile: public
start in deck
decision turn
move flip in turn:
    put top(stack) in pile
rule main:
    deal 25 from deck to stack
    repeat:
        ask 0: turn
"""
    state = game_of(rules).start(1)
    state.playout(random.Random(1), 20)
    found = samples(state, 0, 5)
    assert all(sample.history(0) == state.history(0) for sample in found)
    assert len({tuple(names(sample, ALL_SEEING, "stack")) for sample in found}) == 5


def test_a_search_that_finds_nothing_names_the_line(monkeypatch):
    monkeypatch.setattr(referee.limits, "SAMPLE_STEPS", 0)
    monkeypatch.setattr(referee.limits, "SAMPLE_PLAYINGS", 100)
    state = game_of(SECRETS.replace("1 to 6", "1 to 9000").replace("hidden % 2 == 0", "hidden * 7")).start(1)
    state.submit(1, "left")
    with pytest.raises(ResampleError, match=r"what followed move 1 \(near game.rules:15\)"):
        state.resample(0, 1)


if __name__ == "__main__":
    if sys.argv[1] == "trees":
        for small in ("hanabi", "draft", "leduc"):
            print(
                f"{small}: {assert_samples_are_the_information_sets(*small_game(small))} information sets", flush=True
            )
        sys.exit()
    for bundled in sys.argv[2:] or bundled_names():
        play_samples(bundled, int(sys.argv[1]))
        print(f"{bundled}: {sys.argv[1]} samples played to their end", flush=True)
