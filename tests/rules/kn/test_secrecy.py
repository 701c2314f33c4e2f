"""Two states that differ only in what a viewer may not know look the same to it, byte for byte."""

import itertools
import json

import pytest

import referee
from referee.game import ALL_SEEING, Card, State, snapshot
from tests.game.plays import cards_in
from tests.rules.kn.oracle import kn
from tests.rules.kn.pairs import FACE_DOWN_ON_FLOOR, FACE_DOWN_UNDER, last_state, pair, states

# The FKL win reads face-down cards, so by the rulebook it does tell something of them.
USUAL = {"win_fkl": False}
RESHUFFLED = {"win_fkl": False, "win_rkb": False, "win_sss": False, "turn_draw": 14, "captives_to_win": 30}
LENGTHS = (0, 2, 5, 12, 25, 40, 60, 90, 130)
PAIRS = [*((USUAL, length) for length in LENGTHS), (RESHUFFLED, 170)]


def told(state, viewer):
    """All that the viewer can ask for at this moment."""
    events = [event.seen_by(viewer) for event in state.take_events()]
    found = {"view": state.view(viewer).to_json(), "events": events, "to_act": state.to_act, "count": state.decisions}
    if viewer is not None:
        found["decision"] = state.decision(viewer)
        found["moves"] = [(str(move), repr(move.args)) for move in state.legal_moves(viewer)]
    return found


def answers(state, seat):
    """The answer to every move with every card that the seat can point at, and with some that it cannot."""
    handles = range(max(card["handle"] for card in cards_in(state.view(seat).data["zones"])) + 3)
    own = {arg.handle for move in state.legal_moves(seat) for arg in move.args if isinstance(arg, Card)}
    # A restored state has no script of dice to run out of, so a move that turns out legal can be made on it.
    dumped = snapshot.dump(state)
    trial, found = snapshot.restore(state.game, dumped), []
    for move in state.game.describe()["moves"]:
        domains = [handles if param["type"] != "Rank" else ["E"] for param in move["params"]]
        for args in itertools.product(*domains):
            if len(args) < 2 or own & set(args) or args[0] == args[1] or args[1] == "E":
                try:
                    trial.submit(seat, move["name"], args)
                except referee.IllegalMove as refusal:
                    found.append((move["name"], args, refusal.code, refusal.requirement, refusal.message))
                else:
                    trial = snapshot.restore(state.game, dumped)
    return found


def differences(game, options, seed, viewer, length):
    """The names of all that differs for the viewer."""
    found = set()
    for one, other in zip(*(states(game, record) for record in pair(options, seed, viewer, length)), strict=True):
        first, second = told(one, viewer), told(other, viewer)
        found.update(name for name in first if json.dumps(first[name]) != json.dumps(second[name]))
    if json.dumps(one.history(viewer)) != json.dumps(other.history(viewer)):
        found.add("history")
    if viewer is not None:
        samples = [state.resample(viewer, seed=5) for state in (one, other)]
        if snapshot.dump(samples[0]) != snapshot.dump(samples[1]):
            found.add("sample")
        if any(samples[0].history(anyone) != samples[1].history(anyone) for anyone in (0, 1, None, ALL_SEEING)):
            found.add("sample history")
    return found


def refusals_differ(game, seed, decision):
    """Compare refusals at the last such decision of a game's first moves."""
    moves = pair(USUAL, seed, None, 70)[0][1]
    length = max(at for at, (_, name, _) in enumerate(moves) if name in DECISIONS[decision])
    seat = moves[length][0]
    first, second = (answers(last_state(game, record), seat) for record in pair(USUAL, seed, seat, length))
    assert len({answer[2] for answer in first}) > 1
    return first != second


DECISIONS = {move["name"]: set(move["moves"]) - {"pass"} for move in kn(**USUAL).describe()["decisions"]}


@pytest.mark.parametrize("viewer", [0, 1, None])
@pytest.mark.parametrize(("options", "length"), PAIRS, ids=[str(length) for _, length in PAIRS])
def test_views_events_moves_history_and_samples_tell_nothing_hidden(options, length, viewer):
    assert differences(kn(**options), options, f"{length} {viewer}", viewer, length) == set()


@pytest.mark.parametrize("decision", ["opening", "placement", "attacks", "response"])
def test_refusals_tell_nothing_hidden(decision):
    assert not any(refusals_differ(kn(**USUAL), seed, decision) for seed in range(2))


@pytest.mark.slow
def test_the_pairs_differ_in_each_way_that_the_rulebook_hides():
    ways = set()
    for options, length in PAIRS:
        records = pair(options, f"{length} 0", 0, length)
        tables = [last_state(kn(**options), record).view(ALL_SEEING).data["zones"] for record in records]
        for zone, twin in zip(*tables, strict=True):
            for card, other in zip(cards_in([zone]), cards_in([twin]), strict=True):
                if card["name"] != other["name"]:
                    ways.add((zone["zone"], zone.get("seat")))
                elif card["id"] != other["id"] and zone["zone"] == "characters":
                    ways.add("copies")
        put_back = [[move for move in moves if move[:2] == (1, "put_back")] for _, moves in records]
        if put_back[0] != put_back[1]:
            ways.add("put back")
        if sum(isinstance(outcome, str) for outcome in records[0][0]) > 140:
            ways.add("reshuffled")
    assert ways == {("deck", None), ("hand", 1), ("floor", 1), ("characters", 1), "copies", "put back", "reshuffled"}


LEAKS = {
    "view": "def holds_trap(me: Seat) = me.hand has Trap\ndisplay Seat.holds_trap",
    "events": 'after place(me, card, spot): say "It is a {if card is Trap then 1 else 0}."',
    "history": "var Seat.held_event = false\nafter draw_one(me): me.held_event = me.hand has Event",
    "moves": "move guess(n in 0 to count([c for c: Character in next(me).hand])) in placement",
}


def with_leak(tmp_path, leak):
    (tmp_path / "leak.rules").write_text(f"extends kn_beta46\n{leak}\n")
    return referee.load(tmp_path / "leak.rules", USUAL)


@pytest.mark.slow_except("view")
@pytest.mark.parametrize("channel", LEAKS)
def test_a_leak_planted_in_the_rules_is_found(tmp_path, channel):
    game = with_leak(tmp_path, LEAKS[channel])
    assert any(channel in differences(game, USUAL, seed, 0, 40) for seed in range(6))


@pytest.mark.slow
def test_a_leak_planted_in_a_refusal_is_found(tmp_path):
    leak = 'replace require summon.not_mimic: card.rank != X and card.rank in me.open_ranks else "{HELD}"'
    game = with_leak(tmp_path, leak.replace("HELD", "sum(c.printed.hp for c: Character in next(me).hand)"))
    assert any(refusals_differ(game, seed, "placement") for seed in range(4))


def test_a_sample_that_is_the_truth_is_found(monkeypatch):
    monkeypatch.setattr(State, "resample", lambda state, *_, **__: snapshot.restore(state.game, snapshot.dump(state)))
    assert "sample" in differences(kn(**USUAL), USUAL, 1, 0, 25)


def test_a_viewer_sees_all_that_is_not_hidden():
    kinds = {card["name"]: card["kind"].lower() for card in kn().describe()["cards"]}
    face_down = 0
    for seed, viewer in itertools.product(range(4), (0, 1, None)):
        state = last_state(kn(**USUAL), pair(USUAL, seed, viewer, 100)[0])
        for seen, true in zip(state.view(viewer).data["zones"], state.view(ALL_SEEING).data["zones"], strict=True):
            assert seen["count"] == true["count"]
            own = viewer is not None and true.get("seat") == viewer
            if true["zone"] in ("deck", "hand") and not own:
                assert seen["cards"] == []
                continue
            for shown, card in zip(cards_in([seen]), cards_in([true]), strict=True):
                hidden = not own and true["zone"] in ("floor", "characters")
                if hidden and kinds[card["name"]] in FACE_DOWN_UNDER | FACE_DOWN_ON_FLOOR:
                    assert shown == {"handle": shown["handle"], "face_down": True}
                    face_down += 1
                else:
                    assert (shown["name"], shown.get("values")) == (card["name"], card.get("values"))
    assert face_down > 20


def test_a_sample_deals_face_down_cards_only_of_kinds_that_may_lie_there():
    kinds = {card["name"]: card["kind"].lower() for card in kn().describe()["cards"]}
    state = last_state(kn(**USUAL), pair(USUAL, 0, 0, 100)[0])
    dealt = {"floor": set(), "characters": set()}
    for seed in range(60):
        for zone in state.resample(0, seed).view(ALL_SEEING).data["zones"]:
            if zone["zone"] in dealt and zone["seat"] == 1:
                dealt[zone["zone"]].update(kinds[card["name"]] for card in cards_in([zone]) if card.get("face_down"))
    assert dealt == {"floor": FACE_DOWN_ON_FLOOR, "characters": FACE_DOWN_UNDER}
