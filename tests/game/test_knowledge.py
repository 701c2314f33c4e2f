"""Who knows which card, and what `resample` may change, in positions that are dealt through the chance callback."""

import json
import random

import pytest

import referee
from referee.errors import ResampleError
from referee.game import ALL_SEEING, Source, compile_sources, snapshot
from tests.game.plays import CURIOS, SEEDS, game_named, look, moments

HANDS = "opal#1 opal#2 ruby#1 jade#1 jade#2 pearl#1 crate#1 chest#1 pearl#2"


def dealt(rules, draws, *moves):
    """A watched state. Chance gives these cards, and then the first outcome. Each move is `(seat, name, *true ids)`."""
    script = draws.split()
    game = game_named(rules) if isinstance(rules, str) else rules
    state = game.start(
        chance=lambda kind, cards: cards.index(script.pop(0)) if script and kind != "roll" else 0, watch=True
    )
    for seat, name, *args in moves:
        state.submit_record(seat, name, args)
    assert not script
    return state


def names(state, viewer, zone, seat=None):
    [found] = [one for one in state.view(viewer).data["zones"] if (one["zone"], one.get("seat")) == (zone, seat)]
    return [card.get("name") for card in found["cards"]]


def all_told(state, seat):
    return json.dumps([look(state, [seat]), state.decision(seat), state.history(seat)])


def assert_alike(one, other, seat):
    assert one.view(ALL_SEEING) != other.view(ALL_SEEING) or snapshot.dump(one) != snapshot.dump(other)
    assert all_told(one, seat) == all_told(other, seat)
    assert snapshot.dump(one.resample(seat, 3)) == snapshot.dump(other.resample(seat, 3))


def samples(state, seat, count=30):
    return [state.resample(seat, seed) for seed in range(count)]


# Seat 0 has looked at seat 1's hand, and it is now seat 1's turn.
PRIED = ((0, "pry", 1), (0, "dream", "red"))


@pytest.mark.parametrize(
    ("one", "other"),
    [
        (("lay", "jade#1"), ("lay", "pearl#1")),
        (("bury", "jade#1"), ("bury", "pearl#1")),
        (("stash", "jade#1"), ("stash", "pearl#1")),
        (("give", "jade#1", 2), ("give", "pearl#1", 2)),
        (("mix", ["jade#1"]), ("mix", ["pearl#1"])),
        (("mix", ["jade#1", "jade#2"]), ("mix", ["jade#1", "pearl#1"])),
        (("give", "jade#1", 0), ("give", "jade#2", 0)),
        (("dream", "red"), ("dream", "blue")),
        (("want", ["opal"]), ("want", ["ruby", "ruby", "jade"])),
    ],
    ids=lambda move: move[0],
)
def test_a_seat_that_has_seen_a_hand_does_not_see_what_is_done_with_it_out_of_sight(one, other):
    assert_alike(dealt(CURIOS, HANDS, *PRIED, (1, *one)), dealt(CURIOS, HANDS, *PRIED, (1, *other)), 0)


def hidden_alternatives(state, seat, rng):
    """Two moves, by their true ids, and the seats that may not know which was made. None if this try found none."""
    [hand] = [
        zone for zone in state.view(ALL_SEEING).data["zones"] if (zone["zone"], zone.get("seat")) == ("hand", seat)
    ]
    ids, others = [card["id"] for card in hand["cards"]], [other for other in range(3) if other != seat]
    if len(ids) < 2:
        return None
    one, other = rng.sample(ids, 2)
    name = rng.choice(["lay", "bury", "stash", "mix", "give"])
    if name == "mix":
        return ("mix", [rng.sample(ids, 2)]), ("mix", [[one, other]]), others
    if name != "give":
        return (name, [one]), (name, [other]), others
    friend = rng.choice(others)
    copies = one.partition("#")[0] == other.partition("#")[0]
    return ("give", [one, friend]), ("give", [other, friend]), [s for s in others if copies or s != friend]


def test_whatever_went_before_a_card_that_leaves_a_hand_unseen_stays_unknown():
    compared = 0
    for seed in range(8 * SEEDS):
        rng = random.Random(seed)
        for state in moments(game_named(CURIOS), seed):
            asked = state.view(None).data["decision"] == "turn"
            if asked and (found := hidden_alternatives(state, state.to_act[0], rng)):
                *moves, outsiders = found
                pair = [state.clone(), state.clone()]
                for one, move in zip(pair, moves, strict=True):
                    one.submit_record(state.to_act[0], *move)
                seat = rng.choice(outsiders)
                assert all_told(pair[0], seat) == all_told(pair[1], seat), (seed, state.decisions, moves, seat)
                samples = [snapshot.dump(one.resample(seat, 1)) for one in pair]
                assert samples[0] == samples[1], (seed, state.decisions, moves, seat)
                compared += 1
    assert compared > 100


def test_a_known_card_cannot_be_told_from_a_copy_that_was_drawn_later():
    def melded(*gems):
        return dealt(CURIOS, f"{HANDS} pearl#3", *PRIED, (1, "rest"), (1, "meld", list(gems)))

    assert_alike(melded("pearl#1", "pearl#3", "jade#1"), melded("pearl#1", "pearl#3", "jade#2"), 0)


def curios_with(text):
    return compile_sources([*game_named(CURIOS).sources, Source("more", f"extends curios\n{text}\n")])


def test_a_seat_that_has_seen_a_hand_does_not_know_which_card_is_dealt_from_it():
    game = curios_with("move skim in turn: deal 1 from next(me).hand to stack")
    deals = HANDS, HANDS.replace("jade#1 jade#2 pearl#1", "pearl#1 jade#1 jade#2")
    assert_alike(*(dealt(game, deal, (0, "pry", 1), (0, "skim")) for deal in deals), 0)


def test_naming_a_card_does_not_tell_whether_chance_then_picked_it():
    game = curios_with(
        "move jinx in turn:\n"
        "    show next(me).hand to me\n"
        "    choose me: point(card in next(me).hand)\n"
        "    put random(next(me).hand) in deck"
    )
    moves = (0, "jinx"), (0, "point", "pearl#1")
    assert_alike(*(dealt(game, f"{HANDS} {card}", *moves) for card in ("pearl#1", "jade#1")), 0)


def test_a_card_cannot_be_followed_through_a_shuffle():
    def drawn(card):
        return dealt(CURIOS, f"{HANDS} {card}", (0, "mix", ["opal#1"]), (0, "rest"))

    assert_alike(drawn("opal#1"), drawn("opal#3"), 0)


def test_the_order_in_which_another_seat_leaves_the_top_cards_is_hidden():
    def arranged(*order):
        return dealt(CURIOS, f"{HANDS} ruby#2 opal#3 jade#3", (0, "peek"), (0, "arrange", list(order)))

    assert_alike(arranged("ruby#2", "opal#3", "jade#3"), arranged("jade#3", "ruby#2", "opal#3"), 1)


def test_a_seat_that_saw_the_top_cards_does_not_see_how_another_reorders_them():
    def arranged(*order):
        first = (0, "peek"), (0, "arrange", ["ruby#2", "opal#3", "jade#3"]), (0, "dream", "red")
        return dealt(CURIOS, f"{HANDS} ruby#2 opal#3 jade#3", *first, (1, "peek"), (1, "arrange", list(order)))

    assert_alike(arranged("ruby#2", "opal#3", "jade#3"), arranged("jade#3", "ruby#2", "opal#3"), 0)


def test_a_sealed_move_tells_only_that_it_was_made():
    def bid(*move):
        return dealt(CURIOS, HANDS, *[(seat, "dream", "red") for seat in (0, 0, 1, 1, 2, 2)], (1, *move))

    assert_alike(bid("no_bid"), bid("bid", ["jade#1", "pearl#1"]), 0)


def test_a_sample_keeps_a_card_that_the_seat_gave_away():
    state = dealt(CURIOS, HANDS, (0, "give", "ruby#1", 1))
    assert all("ruby" in names(sample, 1, "hand", 1) for sample in samples(state, 0))
    assert not all("ruby" in names(sample, 1, "hand", 1) for sample in samples(state, 2))


def test_a_sample_keeps_a_card_that_the_seat_put_at_the_bottom():
    state = dealt(CURIOS, HANDS, (0, "bury", "ruby#1"))
    assert {names(sample, ALL_SEEING, "deck")[-1] for sample in samples(state, 0)} == {"ruby"}
    assert len({names(sample, ALL_SEEING, "deck")[-1] for sample in samples(state, 1)}) > 1


def test_a_sample_keeps_the_places_of_the_cards_that_the_seat_laid_on_a_hidden_stack():
    state = dealt(CURIOS, HANDS, (0, "stash", "opal#1"), (0, "stash", "ruby#1"), (1, "stash", "jade#1"))
    assert {tuple(names(sample, ALL_SEEING, "stack")[1:]) for sample in samples(state, 0)} == {("ruby", "opal")}


def test_a_sample_puts_a_box_where_a_face_down_card_has_something_inside():
    rests = [(seat, "dream", "red") for seat in (0, 0, 1, 1)]
    state = dealt(CURIOS, HANDS, *rests, (2, "lay", "crate#1"), (2, "stow", "pearl#2", "crate#1"))
    assert {names(sample, 2, "shelf", 2)[0] for sample in samples(state, 0)} == {"crate", "chest"}


def test_a_sample_picks_the_secrets_of_others_anew_and_keeps_the_seats_own():
    state = dealt(CURIOS, HANDS, (0, "dream", "green"), (0, "want", ["ruby"]), (1, "dream", "red"))
    seats = [sample.view(ALL_SEEING).data["seats"] for sample in samples(state, 0)]
    assert all(own == state.view(0).data["seats"][0] for own, *_ in seats)
    # The other seat's secret move may also have been `want`.
    assert {other["values"]["colour"] for _, other, _ in seats} == {"red", "green", "blue", None}


def test_a_sample_has_dice_of_its_own():
    state = game_named(CURIOS).start(1)
    state.submit(0, "pry", [1])
    drawn = set()
    for sample in samples(state, 0):
        sample.submit(0, "rest")
        drawn.add(names(sample, 0, "hand", 0)[-1])
    assert len(drawn) > 2


def test_a_samples_history_is_the_true_one_for_its_seat_and_the_others_have_their_own():
    state = dealt(CURIOS, HANDS, *PRIED, (1, "lay", "pearl#1"))
    sample = state.resample(0, 1)
    assert sample.history(0) == state.history(0)
    dealt_to_1 = [
        event["card"]["name"] for event in sample.history(1) if event.get("to") == {"zone": "hand", "seat": 1}
    ]
    assert sorted(dealt_to_1) == ["jade", "jade", "pearl"]
    assert len({json.dumps(sample.history(2)) for sample in samples(state, 0)}) > 10


def test_resample_raises_when_nothing_fits_and_never_falls_back_on_the_truth(monkeypatch):
    monkeypatch.setattr("referee.limits.SAMPLE_STEPS", 2000)
    for assumption in ("assume never(card, zone): zone != deck", "assume never(): count(deck) == 0"):
        with pytest.raises(ResampleError, match="seat 0"):
            curios_with(assumption).start(1).resample(0, 1)


def kn_after_opening(house_rule, first_hand, then, *moves):
    """Seat 0 holds these cards, and is placing."""
    filler = "dash#1 dash#2 dash#3"
    put_back = [(0, "put_back", card) for card in filler.split()]
    game = referee.load(house_rule, {"opening_draw": 3 + len(first_hand.split())})
    return dealt(game, f"{first_hand} {filler} {then}", *put_back, *moves)


def test_a_sample_keeps_the_order_that_foresight_gave_the_deck():
    order = ["oracle#1", "squire#2", "maho#1"]
    state = kn_after_opening(
        "house/foresight",
        "crystal_ball#1",
        "maho#1 oracle#1 squire#2",
        (0, "set", "crystal_ball#1"),
        (0, "reorder", order),
    )
    assert {tuple(names(sample, ALL_SEEING, "deck")[:3]) for sample in samples(state, 0)} == {
        ("oracle", "squire", "maho")
    }
    hands = set()
    for sample in samples(state, 1):
        sample.submit(0, "end_placement")
        sample.submit(0, "end_turn")
        hands.add(names(sample, 1, "hand", 1)[0])
    assert len(hands) > 10


def test_a_sample_keeps_the_hand_that_a_spy_saw():
    turn = [(0, "end_placement"), (0, "end_turn"), *[(1, "put_back", f"longbow#{n}") for n in (1, 2, 3)]]
    turn += [(1, "end_placement"), (1, "end_turn"), (0, "spy", "spy#1", 1), (0, "sabotage", "maho#1")]
    state = kn_after_opening("house/spy", "spy#1 lancer#1", "maho#1 oracle#1 longbow#1 longbow#2 longbow#3", *turn)
    assert names(state, 0, "hand", 1) == ["oracle"]
    assert {tuple(names(sample, 1, "hand", 1)) for sample in samples(state, 0)} == {("oracle",)}
    assert len({tuple(names(sample, 0, "hand", 0)) for sample in samples(state, 1)}) > 10


@pytest.mark.parametrize("both_have_named", [False, True])
def test_a_sample_names_the_others_most_wanted_anew(both_have_named):
    mine = (0, "name_wanted", ["squire", "lancer", "oracle"])

    def named(*three):
        return dealt("house/most_wanted", "", (1, "name_wanted", list(three)), *[mine] * both_have_named)

    state = named("juggler", "paladin", "warlord")
    assert_alike(state, named("acolyte", "alchemist", "archmage"), 0)
    lists = set()
    for sample in samples(state, 0):
        if not both_have_named:
            sample.submit_record(mine[0], mine[1], mine[2:])
        own, other = (
            [one["name"] for one in seat["values"]["wanted"]] for seat in sample.view(ALL_SEEING).data["seats"]
        )
        assert set(own) == set(mine[2])
        assert len(set(other)) == 3
        lists.add(tuple(other))
    assert len(lists) > 20


def test_a_sample_makes_the_others_sealed_bid_anew():
    def bid(index):
        state = game_named("goofspiel").start(1)
        state.submit_index(1, index)
        return state

    assert_alike(bid(2), bid(9), 0)
    bids = set()
    for sample in samples(bid(2), 0, 100):
        assert sample.to_act == (0,)
        sample.submit_index(0, 0)
        bids |= set(names(bid(2), 0, "hand", 1)) - set(names(sample, 0, "hand", 1))
    assert len(bids) == 13


def test_a_sample_gives_no_seat_a_suit_that_it_failed_to_follow():
    game, checked = game_named("hearts"), 0
    for seed in range(4):
        voids, trick = set(), []
        for state in moments(game, seed, watch=True):
            for event in filter(None, (event.seen_by(None) for event in state.take_events())):
                if event["type"] == "move" and event.get("move") == "play":
                    trick = [*trick[: len(trick) % 4], event["args"]["card"]["name"].rpartition("_")[2]]
                    if trick[-1] != trick[0]:
                        voids.add((event["seat"], trick[0]))
            if voids and state.result is None:
                sample = state.resample(random.Random(state.decisions).randrange(4), seed)
                for seat, suit in voids:
                    assert not [name for name in names(sample, seat, "hand", seat) if name.endswith(suit)]
                checked += 1
    assert checked > 50


def test_a_sample_of_hearts_keeps_the_cards_that_the_seat_passed():
    state = referee.load("hearts", {"passing": "left"}).start(1)
    passed = [card["name"] for card in state.decision(0)["moves"][0]["choice"]["candidates"][:3]]
    for seat in range(4):
        state.submit_index(seat, 0, [0, 1, 2])
    assert all(set(passed) <= set(names(sample, 1, "hand", 1)) for sample in samples(state, 0))
