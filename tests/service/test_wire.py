"""What is joined from remembered parts is the message that protobuf itself makes of the same data."""

import random

import pytest

from referee.game.live_views import LiveViews
from referee.service import wire
from referee.v1.match_pb2 import Update
from referee.v1.table_pb2 import Decision, Event, View
from tests.game.plays import CURIOS, game_named, short
from tests.service.guest import applied

GAMES = pytest.mark.parametrize("name", ["kn_beta46", "hanabi", "skirmish", "draft", CURIOS], ids=short)


def states(name):
    state, rng = game_named(name).start(1, watch=True), random.Random(1)
    while state.result is None and state.decisions < 60:
        yield state
        state.playout(rng, 1)


def zone_fields(zone):
    cards = [
        card
        | {name: wire.values(card.get(name, {})) for name in ("values", "hints")}
        | {"zones": [zone_fields(inner) for inner in card.get("zones", ())]}
        for card in zone["cards"]
    ]
    return {"name": zone["zone"], "seat": zone.get("seat"), "count": zone["count"], "cards": cards}


def whole_view(data):
    effects = {
        name: [one | ({"on": wire.value(one["on"])} if "on" in one else {}) for one in data.get(name, ())]
        for name in ("effects", "pending")
    }
    return View(
        **{name: data[name] for name in ("seat", "active", "to_act", "decision")},
        **effects,
        values=wire.values(data["values"]),
        seats=[{"values": wire.values(seat["values"])} for seat in data["seats"]],
        zones=map(zone_fields, data["zones"]),
    )


@GAMES
def test_a_view_and_the_sum_of_its_differences_are_the_same_message(name):
    live = before = held = None
    for state in states(name):
        live = live or LiveViews(state, wire.PACKING)
        now, plain = live.data(0), state.view(0).data
        held = applied(held, View.FromString(wire.packed_view(now, before)))
        assert held == View.FromString(wire.packed_view(now)) == View.FromString(wire.view(plain)) == whole_view(plain)
        before = now


@GAMES
def test_decisions_and_events_are_the_same_message(name):
    for state in states(name):
        asked = state.decision(state.to_act[0])
        moves = [move | {"args": wire.values(move["args"])} for move in asked["moves"]]
        for move in moves:
            if choice := move.get("choice"):
                move["choice"] = choice | {"candidates": [*map(wire.value, choice["candidates"])]}
        assert Decision.FromString(wire.decision(asked, 7)) == Decision(id=7, **asked | {"moves": moves})
        for fact in filter(None, (event.seen_by(0) for event in state.take_events())):
            [sent] = Update.FromString(wire.event(fact)).events
            own = {name: fact.pop(name, None) for name in ("type", "text", "detail")}
            assert sent == Event(**own, args=wire.values(fact.pop("args", {})), fields=wire.values(fact))


@pytest.mark.parametrize("handle", [0, 1, 127, 128, 16_384])
@pytest.mark.parametrize("name", [None, "ace", "王" * 40])
def test_a_card_is_the_same_message_however_long_its_handle_and_name(handle, name):
    card = {"handle": handle} | ({"name": name} if name else {})
    fields = {"card": card, "cards": [card, [card]]}
    [sent] = Update.FromString(wire.event({"type": "show", "text": "", **fields})).events
    assert sent == Event(type="show", fields=wire.values(fields))


def test_what_is_remembered_is_bounded(monkeypatch):
    monkeypatch.setattr(wire, "_REMEMBERED", 4)
    remembered = wire._Remembered(lambda text: text.encode())
    texts = [*map(str, range(10)), "x" * 1_000]
    assert remembered.joined(texts * 2) == "".join(texts * 2).encode()
    assert 0 < len(remembered) <= 4
    assert max(map(len, remembered)) < 1_000
