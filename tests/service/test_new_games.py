"""What a page for starting games needs: the list of rules, seats for built-in bots, rematches, and reasons."""

import random

import pytest

from referee.game import bundled_names
from referee.replay import audit_log
from referee.replay.page import page
from tests.service.guest import LEAP, fails, logged, of_type, random_move, until


def play_as(guest, token):
    rng = random.Random(0)
    guest.call("TakeSeat", token=token)
    while not (update := guest.update(token, wait_ms=60_000)).HasField("result"):
        if update.HasField("decision"):
            guest.submit(token, update.decision.id, random_move(update.decision, rng))
    return update


def test_every_bundled_file_is_listed_with_its_game_and_some_words(guest):
    files = {file.name: file for file in guest.call("ListRules").files}
    assert list(files) == list(bundled_names())
    assert all(file.title and file.doc and "#" not in file.doc for file in files.values())
    assert all(not files[file.game].game for file in files.values() if file.game)
    assert (files["hearts"].title, files["hearts"].game) == ("Hearts", "")
    gold = files["house/gold"]
    assert (gold.title, gold.game, gold.doc[:19]) == ("Gold", "kn_beta46", "A seat earns 4 gold")
    assert files["house/快攻"].title == "快攻"
    described = guest.call("DescribeGame", rules={"bundled": ["house/gold"]}).game
    assert [file.title for file in described.files] == ["KN beta 4.6", "Gold"]


def test_the_server_plays_the_seats_of_built_in_bots_and_gives_no_token_for_them(guest):
    match = guest.create("goofspiel", bots=["random", ""], players=["", "Mei"])
    assert (match.seat_tokens[0], list(match.match.players)) == ("", ["random", "Mei"])
    assert play_as(guest, match.seat_tokens[1]).result.reason == "points"
    assert audit_log(guest.log(match).encode()).valid
    with fails("INVALID_ARGUMENT", "built-in bot"):
        guest.call("ReissueSeatToken", match_id=match.match.id, seat=0)


def test_a_match_of_bots_alone_plays_itself(guest):
    guest.create("kuhn_poker", bots=["random", "greedy"], label="bots alone")
    until(lambda: guest.call("ListMatches", label="bots alone", phase="PHASE_FINISHED").matches)


@pytest.mark.parametrize(("bots", "saying"), [(["random"], "`bots` has 1"), (["mcts:999999", ""], "greedy, mcts")])
def test_bots_must_be_built_in_and_one_for_each_seat(guest, bots, saying):
    with fails("INVALID_ARGUMENT", saying):
        guest.create("kuhn_poker", bots=bots)


def test_everybody_finds_the_one_rematch_in_their_own_role(guest):
    first = guest.create("kuhn_poker", rematches=True, players=["Mei", "Jo"], seed=1, time_control={"bank_ms": 10**7})
    with fails("FAILED_PRECONDITION", "over"):
        guest.call("Rematch", token=first.seat_tokens[0])
    guest.call("Resign", token=guest.seated(first).seat_tokens[0])
    assert not guest.call("Rematch", token=first.spectator_token).token
    assert not guest.call("Rematch", token=first.seat_tokens[1], only_if_made=True).token

    guest.call("Rematch", token=first.seat_tokens[0])
    tokens = [*first.seat_tokens, first.spectator_token]
    seen = [guest.update(guest.call("Rematch", token=token, only_if_made=True).token) for token in tokens]
    assert [update.seat if update.HasField("seat") else None for update in seen] == [0, 1, None]
    [new_id] = {update.match.id for update in seen}
    second = seen[0].match
    assert (new_id == first.match.id, second.fixed_seed, second.rematches) == (False, False, True)
    assert (second.players, second.time_control) == (first.match.players, first.match.time_control)

    guest.call("ReissueSeatToken", match_id=new_id, seat=1)
    with fails("UNAUTHENTICATED", "revoked"):
        guest.update(guest.call("Rematch", token=first.seat_tokens[1]).token)


def test_a_bot_plays_the_rematch_too_and_a_rematch_must_have_been_allowed(guest):
    token = guest.create("kuhn_poker", bots=["", "random"], rematches=True).seat_tokens[0]
    play_as(guest, token)
    assert play_as(guest, guest.call("Rematch", token=token).token).result.payoffs
    with fails("PERMISSION_DENIED", "rematches"):
        guest.call("Rematch", token=guest.create("kuhn_poker").seat_tokens[0])


def test_a_replay_page_is_given_only_once_the_match_is_over(guest):
    match = guest.seated(guest.counter(players=["Mei", "Jo"]))
    with fails("FAILED_PRECONDITION", "over"):
        list(guest.call("GetReplay", token=match.seat_tokens[0]))
    guest.call("Resign", token=match.seat_tokens[0])
    given = "".join(piece.text for piece in guest.call("GetReplay", token=match.spectator_token))
    assert given == page(guest.log(match).encode())[0]


def test_asking_for_a_reason_is_not_an_illegal_move(guest):
    match = guest.seated(guest.counter(max_illegal_moves=1))

    def reasons(seat, **asked):
        found = guest.call("ExplainMove", token=match.seat_tokens[seat], decision_id=1, **asked).refusals
        return [(one.code, one.message) for one in found]

    assert reasons(0, move=LEAP["name"]) == [("requirement", "還不能跳。")]
    assert reasons(0, move="add") == []
    assert reasons(0, taps=[{"card": {"handle": 7}}]) == [("not_available", "That cannot be used now.")]
    assert reasons(1, move="add") == [("not_your_turn", "It is not your turn.")]
    with fails("INVALID_ARGUMENT", "at most 8"):
        reasons(0, taps=[{}] * 9)
    assert guest.call("Resign", token=match.seat_tokens[1]).result.reason == "resignation"
    assert not of_type(guest.records(match), "refusal")


def test_a_line_that_aborts_in_a_bots_samples_is_logged_once_for_the_match(server, guest):
    text = "seats 1\nvar n = 0\ndecision d\nmove crash in d: n = 1 / n\nmove wait in d\n"
    text += "rule main:\n    repeat 3: ask 0: d\n"
    match = guest.call("CreateMatch", rules={"hash": guest.upload(text)}, bots=["greedy"], label="crash").match
    until(lambda: guest.call("ListMatches", label="crash", phase="PHASE_FINISHED").matches)
    lines = until(lambda: [one["line"] for one in logged(server, "bot_sample_aborted") if one["match"] == match.id])
    assert lines == ["counter.rules:4"]
