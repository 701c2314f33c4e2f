import hashlib
import json
import random
from concurrent.futures import ThreadPoolExecutor

import pytest
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey

import referee
from referee.v1 import match_pb2, table_pb2
from tests.service.guest import ADD, LEAP, SPIN, Stream, applied, fails, of_type, plain, running_hash, simplest_bot


def play_out(guest, match, **join):
    with ThreadPoolExecutor(len(match.seat_tokens)) as pool:
        bots = [pool.submit(simplest_bot, guest, token, seat, **join) for seat, token in enumerate(match.seat_tokens)]
    return [bot.result() for bot in bots]


def add_until_the_end(guest, token):
    with guest.play(token, only_when_asked=True) as stream:
        for response in stream.responses:
            if response.update.HasField("decision"):
                stream.submit(response.update.decision.id, ADD)


def short_kn(guest, **settings):
    return guest.call("CreateMatch", rules={"bundled": ["kn_beta46"], "options": {"turn_limit": "12"}}, **settings)


def events_of(updates):
    return [event for update in updates for event in update.events]


@pytest.mark.parametrize("rules", ["kn_beta46", "goofspiel", "hearts"])
def test_the_simplest_bots_play_a_whole_match_whose_log_passes_audit(guest, rules):
    match = guest.create(rules, seed=3)
    seen = play_out(guest, match)
    result = guest.records(match)[-2]
    assert result["reason"] != "aborted"
    for updates in seen:
        last = updates[-1]
        assert (last.result.reason, last.result.winners) == (result["reason"], result["winners"])
        receipt = json.loads(last.receipt.json)["receipt"]
        assert receipt["running_hash"] == running_hash(events_of(updates))
        assert receipt["events"] == last.cursor == len(events_of(updates))
        asked = [update.decision.id for update in updates if update.HasField("decision")]
        assert asked == list(range(1, len(asked) + 1))


def test_a_match_over_the_wire_is_the_game_that_the_library_plays(guest):
    match = guest.seated(guest.create("kn_beta46", seed=11))
    state, rng = referee.load("kn_beta46").start(seed=11), random.Random(0)

    def zone_data(zone):
        data = {"zone": zone.name, "count": zone.count, "cards": [card_data(card) for card in zone.cards]}
        return data | ({"seat": zone.seat} if zone.HasField("seat") else {})

    def card_data(card):
        data = {field.name: value for field, value in card.ListFields()}
        data |= {"values": values(card.values)} if card.values else {}
        return data | ({"zones": [zone_data(zone) for zone in card.zones]} if card.zones else {})

    def values(found):
        return {name: plain(value) for name, value in found.items()}

    for _ in range(60):
        seat = state.to_act[0]
        update, view = guest.update(match.seat_tokens[seat]), state.view(seat).data
        assert [zone_data(zone) for zone in update.view.zones] == view["zones"]
        assert values(update.view.values) == view["values"]
        assert [{"values": values(one.values)} for one in update.view.seats] == view["seats"]
        offered = [{"name": one.name, "label": one.label, "args": values(one.args)} for one in update.decision.moves]
        assert offered == state.decision(seat)["moves"]
        index = rng.randrange(len(offered))
        move = update.decision.moves[index]
        assert guest.submit(
            match.seat_tokens[seat], update.decision.id, {"name": move.name, "args": move.args}
        ).accepted
        state.submit_index(seat, index)


def test_differences_and_held_back_updates_add_up_to_the_same_in_fewer_bytes(guest):
    whole = play_out(guest, short_kn(guest, seed=5))[0]
    lean = play_out(guest, short_kn(guest, seed=5), differences=True, only_when_asked=True)[0]
    assert events_of(lean) == events_of(whole)
    views, view = {update.cursor: update.view for update in whole if update.HasField("view")}, None
    for update in lean:
        if update.HasField("view"):
            view = applied(view, update.view)
            assert view == views[update.cursor]
    assert all(update.HasField("decision") for update in lean[2:-1])
    assert sum(update.view.ByteSize() for update in lean) < sum(update.view.ByteSize() for update in whole) / 2


def test_a_seat_that_wants_views_only_when_asked_misses_nothing_else(guest):
    whole = play_out(guest, short_kn(guest, seed=5))[0]
    lean = play_out(guest, short_kn(guest, seed=5), differences=True, views_when_asked=True)[0]
    whole, lean = ([update for update in some if update.phase >= match_pb2.PHASE_PLAYING] for some in (whole, lean))
    view = None
    for number, (full, update) in enumerate(zip(whole, lean, strict=True)):
        assert (update.cursor, update.events, update.decision) == (full.cursor, full.events, full.decision)
        assert update.HasField("view") == (update.HasField("decision") or number in (0, len(lean) - 1))
        if update.HasField("view"):
            view = applied(view, update.view)
            assert view == full.view
    assert not all(update.HasField("view") for update in lean)


@pytest.mark.parametrize("rules", ["goofspiel", "hearts"])
def test_a_seat_that_wants_no_labels_gets_the_same_moves_without_them(guest, rules):
    whole, lean = (
        [update.decision for update in play_out(guest, guest.create(rules, seed=1), without_labels=on)[0]]
        for on in (False, True)
    )
    moves = [move for decision in whole for move in decision.moves]
    assert all(move.label for move in moves) and any(move.choice.labels for move in moves) == (rules == "hearts")
    for move in moves:
        move.ClearField("label")
        if move.HasField("choice"):
            move.choice.ClearField("labels")
    assert [decision for decision in lean if decision.id] == [decision for decision in whole if decision.id]


def test_a_stream_resumes_from_its_cursor_and_repeats_the_open_decision(guest):
    match = guest.seated(short_kn(guest))
    seat = guest.play_on(match, random.Random(0), moves=9).view.to_act[0]
    everything = guest.update(match.seat_tokens[seat])
    with guest.play(match.seat_tokens[seat], cursor=7) as stream:
        snapshot = stream.next()
    assert list(snapshot.events) == list(everything.events)[7:]
    assert (snapshot.decision, snapshot.view, snapshot.match.id) == (
        everything.decision,
        everything.view,
        match.match.id,
    )
    with fails("INVALID_ARGUMENT", "cursor"):
        guest.update(match.seat_tokens[seat], cursor=everything.cursor + 1)


def test_a_spectator_who_comes_late_is_told_the_whole_story_and_players_go_on(guest):
    match = guest.seated(guest.counter(2))
    with guest.play(match.seat_tokens[1]) as stream:
        stream.next()
        guest.submit(match.seat_tokens[0], 1, ADD)
        watching = guest.call("Watch", token=match.spectator_token)
        first = next(watching)
        stream.submit(stream.until("decision").decision.id, ADD)
        assert stream.until("result").result.reason == "goal_reached"
    updates = [response.update for response in (first, *watching)]
    assert [event.type for event in events_of(updates)] == ["move", "move", "end"]
    assert not any(update.HasField("seat") or update.HasField("receipt") for update in updates)


def test_a_quiet_stream_has_heartbeats(guest):
    with guest.play(guest.counter().seat_tokens[0]) as stream:
        assert stream.next().phase == match_pb2.PHASE_SEATING
        assert next(stream.responses).ByteSize() == 0


@pytest.mark.parametrize(
    ("seat", "decision", "move", "code"),
    [
        (0, 1, {"index": 0}, "stale"),
        (0, 2, ADD, "not_your_turn"),
        (1, 0, ADD, "not_your_turn"),
        (1, 2, ADD, "not_your_turn"),
        (1, 1, {"index": 2**32 - 1}, "unknown_move"),
        (1, 1, {"name": "ad\x00" * 10_000}, "unknown_move"),
        (1, 1, {}, "unknown_move"),
        (1, 1, {"name": "add", "picks": [1]}, "unknown_move"),
        (1, 1, {"name": "add", "args": {"n": {"number": 2**63 - 1}}}, "bad_arguments"),
        (1, 1, LEAP, "requirement"),
    ],
    ids=range(10),
)
def test_a_refused_move_leaves_the_match_untouched(guest, seat, decision, move, code):
    match = guest.seated(guest.counter())
    guest.submit(match.seat_tokens[0], 1, ADD)
    before = [guest.update(token) for token in match.seat_tokens]
    verdict = guest.submit(match.seat_tokens[seat], decision, move)
    assert (verdict.accepted, verdict.refusal.code) == (False, code)
    assert 0 < len(verdict.refusal.message) < 500
    assert [guest.update(token) for token in match.seat_tokens] == before
    assert guest.submit(match.seat_tokens[1], 1, ADD).accepted


def test_a_refusal_names_its_requirement_and_is_logged_a_bounded_number_of_times(guest):
    match = guest.seated(guest.counter(1))
    with guest.play(match.seat_tokens[0]) as stream:
        for _ in range(30):
            stream.submit(1, LEAP)
            assert stream.next("verdict").refusal == table_pb2.Refusal(
                code="requirement", requirement="late", message="還不能跳。"
            )
        stream.submit(1, ADD)
        assert stream.next("verdict").accepted
    assert len(of_type(guest.records(match), "refusal")) == 20


def test_a_seat_that_keeps_making_illegal_moves_forfeits_but_a_retry_counts_once(guest):
    match = guest.seated(guest.counter(max_illegal_moves=3))
    for _ in range(5):
        assert guest.submit(match.seat_tokens[0], 1, LEAP).refusal.code == "requirement"
    with guest.play(match.seat_tokens[0]) as stream:
        for _ in range(3):
            stream.submit(1, LEAP)
        result = stream.until("result").result
    assert (result.reason, result.winners) == ("forfeit", [1])
    assert len(of_type(guest.records(match), "refusal")) == 3


@pytest.mark.slow
def test_a_long_match_is_rebuilt_and_its_log_fetched_page_by_page(guest):
    match = guest.counter(600)
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(lambda token: add_until_the_end(guest, token), match.seat_tokens))
    assert guest.update(match.spectator_token).cursor == 601
    assert len(of_type(guest.records(match), "move")) == 600


def test_a_move_before_the_start_is_refused(guest):
    assert guest.submit(guest.counter().seat_tokens[0], 1, ADD).refusal.code == "not_started"


def test_a_repeated_submit_has_one_effect_and_the_same_answer_even_after_the_end(guest):
    match = guest.seated(guest.counter(2))
    for seat in (0, 0, 1, 1, 0):
        assert guest.submit(match.seat_tokens[seat], 1, ADD).accepted
    assert len(of_type(guest.records(match), "move")) == 2


def test_a_rule_that_loops_for_ever_aborts_its_own_match_only(guest):
    spinning, other = guest.seated(guest.counter()), guest.seated(guest.counter(1))
    guest.submit(spinning.seat_tokens[0], 1, SPIN)
    result = guest.result(spinning)
    assert (result.reason, result.fault.file, result.fault.line) == ("aborted", "counter", 9)
    guest.submit(other.seat_tokens[0], 1, ADD)
    assert guest.result(other).reason == "goal_reached"
    assert guest.records(spinning)[-2]["reason"] == "aborted"


@pytest.mark.parametrize(
    ("method", "by_seat", "fields", "reason", "winners"),
    [
        ("Resign", True, {}, "resignation", [0]),
        ("EndMatch", False, {"note": "the hall closes"}, "aborted", []),
        ("EndMatch", False, {"forfeit_seat": 0}, "forfeit", [1]),
        ("EndMatch", False, {"forfeit_seats": [1, 0]}, "forfeit", []),
    ],
)
def test_a_match_can_be_ended_from_outside_once(guest, method, by_seat, fields, reason, winners):
    match = guest.seated(guest.counter())
    token = match.seat_tokens[1] if by_seat else match.organiser_token
    with guest.play(match.seat_tokens[0], only_when_asked=True) as stream:
        stream.next()
        result = guest.call(method, token=token, **fields).result
        assert stream.until("result").result == result
    assert (result.reason, result.winners) == (reason, winners)
    assert guest.call(method, token=token, **fields).result == result
    assert guest.call("Resign", token=match.seat_tokens[0]).result == result
    assert guest.records(match)[-2]["reason"] == reason


def test_entropy_is_revealed_only_when_all_hashes_are_in_and_must_match(guest):
    match, entropy = guest.counter(1), b"e" * 32
    digest, token = hashlib.sha256(entropy).digest(), match.seat_tokens[0]
    with guest.play(token, entropy_hash=digest) as stream:
        signed = json.loads(stream.next().commitment.json)
        statement = json.dumps(signed["commitment"], separators=(",", ":")).encode()
        key = Ed25519PublicKey.from_public_bytes(bytes.fromhex(guest.call("GetServer").public_key))
        key.verify(bytes.fromhex(signed["signature"]), b"referee commit v1:" + statement)
        with fails("FAILED_PRECONDITION", "every seat"):
            guest.call("RevealEntropy", token=token, entropy=entropy)
        assert not guest.call("TakeSeat", token=match.seat_tokens[1]).update.reveal_due
        assert stream.until("reveal_due").entropy_hashes == [digest, b""]
        with fails("INVALID_ARGUMENT", "hash"):
            guest.call("RevealEntropy", token=token, entropy=b"x" * 32)
        stream.send(reveal=entropy)
        stream.send(reveal=entropy)
        stream.submit(stream.until("decision").decision.id, ADD)
        receipt = json.loads(stream.until("receipt").receipt.json)["receipt"]
    assert (receipt["entropy"], receipt["commitment"]) == (entropy.hex(), signed["commitment"]["commitment"])
    assert len(of_type(guest.records(match), "reveal")) == 1


def test_a_waiting_call_returns_when_its_seat_is_needed(guest):
    match = guest.seated(guest.counter())
    assert not guest.update(match.seat_tokens[1], wait_ms=10).HasField("decision")
    with ThreadPoolExecutor(1) as pool:
        waiting = pool.submit(guest.update, match.seat_tokens[1], wait_ms=60_000)
        guest.submit(match.seat_tokens[0], 1, ADD)
    assert waiting.result().decision.id == 1


def test_a_stream_takes_one_join_and_takes_it_first(guest):
    token = guest.counter().seat_tokens[0]
    with Stream(guest.stub, None) as stream, fails("INVALID_ARGUMENT", "first message"):
        stream.submit(1, ADD)
        stream.next()
    with guest.play(token) as stream, fails("INVALID_ARGUMENT", "After `join`"):
        stream.send(join={"token": token})
        stream.next("verdict")


@pytest.mark.slow
def test_many_events_come_in_pieces_that_any_client_can_take(guest):
    chatty = (
        f'game "Chatty"\nseats 2\noption goal = 1 from 1 to 9\nvar n = 0\nrule main:\n    while n < 3000:\n'
        f'        n += 1\n        say "{"x" * 1_900}"\n    finish done\n'
    )
    match = guest.seated(guest.counter(1, chatty))
    updates = [response.update for response in guest.call("Watch", token=match.spectator_token)]
    assert len(updates) > 4 and updates[0].HasField("match")
    assert [update.HasField("result") for update in updates] == [False] * (len(updates) - 1) + [True]
    assert updates[-1].cursor == len(events_of(updates)) == 3_001
    assert guest.update(match.spectator_token, cursor=updates[0].cursor).events == updates[1].events
