import random

import pytest

import referee
from referee.game import Source, compile_sources
from referee.game.explaining import explain

SHOP = """\
game "Shop"
seats 2
kind Card:
    has cost: Int
card pin "Pin": Card, cost 1
card hat "Hat": Card, cost 2
card gem "Gem": Card, cost 9
zone shelf: public
zone Seat.bag: public
start in shelf
decision turn "Shop."
move leave in turn
move give(card in shelf, to_seat in seats) in turn:
    require cheap: card.cost < 2 else "{card} is too dear to give."
    require other: to_seat != me else "You cannot give to yourself."
move buy(cards in shelf pick 2) in turn:
    require afford: sum(c.cost for c in cards) < 0 else "You cannot afford those."
rule main:
    ask 0: turn
"""


def cards_in(view):
    def inside(zone):
        for card in zone["cards"]:
            yield card
            for held in card.get("zones", ()):
                yield from inside(held)

    return [card for zone in view.data["zones"] for card in inside(zone)]


def test_the_reason_is_the_requirement_that_the_nearest_move_fails():
    state = compile_sources([Source("shop", SHOP)]).start(0)
    card = {one["name"]: {"handle": one["handle"]} for one in cards_in(state.view(0))}

    def reasons(*things, move=""):
        return [one.message for one in explain(state, 0, things, move)]

    assert reasons(card["pin"]) == []
    assert reasons(card["gem"]) == ["Gem is too dear to give.", "You cannot afford those."]
    assert reasons({"seat": 0}, card["pin"]) == ["You cannot give to yourself."]
    assert reasons({"seat": 0}) == ["You cannot give to yourself."]
    assert reasons(card["pin"], card["hat"]) == reasons(move="buy") == ["You cannot afford those."]
    assert reasons(card["pin"], move="leave") == ["Pin cannot be used that way now."]
    assert reasons({"seat": 99}) == reasons(1) == reasons(None) == reasons([[]]) == ["That cannot be used now."]
    assert "no move `steal`" in reasons(move="steal")[0]


def handles_in(data):
    if isinstance(data, dict):
        return {data["handle"]} if "handle" in data else handles_in(list(data.values()))
    return set().union(*map(handles_in, data)) if isinstance(data, list | tuple) else set()


@pytest.mark.parametrize("rules", ["kn_beta46", "hearts", "hanabi", "skirmish"])
def test_a_card_has_a_reason_just_when_no_move_has_it_and_the_reason_is_alike_in_a_sample(rules):
    state, rng, required = referee.load(rules).start(3), random.Random(3), 0
    for step in range(70):
        if state.result:
            break
        seat = state.to_act[0]
        if step % 7 == 0:
            usable, sample = handles_in(state.decision(seat)["moves"]), state.resample(seat, step)
            for card in cards_in(state.view(seat)):
                found, alike = (explain(one, seat, [{"handle": card["handle"]}]) for one in (state, sample))
                assert bool(found) != (card["handle"] in usable)
                assert [one.args for one in found] == [one.args for one in alike]
                required += any(one.code == "requirement" for one in found)
        state.apply(seat, rng.choice(state.legal_moves(seat)))
    assert required or rules == "hanabi"
