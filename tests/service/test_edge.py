"""Creating and listing matches, uploads, access, and what an operator's tools see."""

import json
import secrets
from pathlib import Path

import pytest
from grpc_health.v1 import health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha.proto_reflection_descriptor_database import ProtoReflectionDescriptorDatabase

import referee
from referee.v1 import match_pb2, referee_pb2
from tests.service.guest import ADD, COUNTER, fails, logged, metric, plain

KN = {"bundled": ["kn_beta46"]}


def test_a_description_has_the_cards_moves_and_options_in_force(guest):
    rules = KN | {"options": {"captives_to_win": "3"}}
    game = guest.call("DescribeGame", rules=rules).game
    assert sum(card.copies for card in game.cards) == 118
    assert {option.name: plain(option.value) for option in game.options}["captives_to_win"] == 3
    assert {move.name: [param.name for param in move.params] for move in game.moves}["promote"] == ["card", "tribute"]
    reply = guest.call("DescribeGame", token=guest.call("CreateMatch", rules=rules).seat_tokens[0], with_sources=True)
    assert reply.game == game
    assert [file.content.decode() for file in reply.sources] == [referee.load("kn_beta46").sources[0].text]


def test_a_retried_create_gives_the_same_match_and_tokens(guest):
    request_id = secrets.token_hex()
    first = guest.seated(guest.create("kn_beta46", request_id=request_id))
    assert guest.create("kn_beta46", request_id=request_id) == first
    with fails("ALREADY_EXISTS"):
        guest.create("kn_beta46", request_id=request_id, seed=1)
    assert guest.create("kn_beta46").match.id != guest.create("kn_beta46").match.id


@pytest.mark.parametrize(
    ("request_fields", "status", "saying"),
    [
        ({}, "INVALID_ARGUMENT", "`bundled` or"),
        ({"rules": {"bundled": ["kn_beta"]}}, "INVALID_ARGUMENT", "Did you mean `kn_beta46`"),
        ({"rules": {"bundled": ["../pyproject.toml"]}}, "INVALID_ARGUMENT", "No bundled"),
        ({"rules": {"hash": "0" * 64}}, "NOT_FOUND", "uploaded"),
        ({"rules": {"hash": "\x00"}}, "NOT_FOUND", "uploaded"),
        ({"rules": KN | {"options": {"captives_to_win": "many"}}}, "INVALID_ARGUMENT", "captives_to_win"),
        ({"rules": KN | {"options": {"俘虜" * 5_000: "1"}}}, "INVALID_ARGUMENT", "俘虜"),
        ({"rules": KN, "players": ["one"]}, "INVALID_ARGUMENT", "2 seats"),
        ({"rules": KN, "label": "a\x1b[2J"}, "INVALID_ARGUMENT", "label"),
        ({"rules": KN, "players": ["a" * 201, ""]}, "INVALID_ARGUMENT", "200 characters"),
        ({"rules": KN, "time_control": {"increment_ms": 1}}, "INVALID_ARGUMENT", "bank_ms"),
        ({"rules": KN, "time_control": {"on_timeout": 9}}, "INVALID_ARGUMENT", "on_timeout"),
    ],
)
def test_a_wrong_create_is_told_its_cause(guest, request_fields, status, saying):
    with fails(status, saying):
        guest.call("CreateMatch", **request_fields)


def test_the_largest_seed_and_clocks_work(guest):
    most = 2**32 - 1
    match = guest.seated(guest.counter(2, seed=2**64 - 1, time_control={"bank_ms": most, "increment_ms": most}))
    assert guest.submit(match.seat_tokens[0], 1, ADD).accepted
    assert guest.update(match.seat_tokens[0]).clocks[0].bank_ms == most
    guest.submit(match.seat_tokens[1], 1, ADD)
    assert guest.records(match)[-2]["seed"] == str(2**64 - 1)


def test_matches_are_listed_in_pages_and_filtered(guest):
    label = f"'; DROP TABLE matches; -- ?%s {secrets.token_hex()}"
    made = [guest.counter(label=label, players=["甲", "乙"]) for _ in range(5)]
    guest.call("EndMatch", match_id=made[3].match.id, forfeit_seat=1)
    pages = [guest.call("ListMatches", label=label, page_size=2)]
    while pages[-1].next_page_token:
        pages.append(guest.call("ListMatches", label=label, page_size=2, page_token=pages[-1].next_page_token))
    assert [match.id for page in pages for match in page.matches] == [match.match.id for match in made]
    assert len(pages) == 3
    [ended] = guest.call("ListMatches", label=label, phase=match_pb2.PHASE_FINISHED, game="counter").matches
    assert (ended.id, ended.result.winners, ended.players) == (made[3].match.id, [0], ["甲", "乙"])
    assert not guest.call("ListMatches", label=label, game="kn_beta46").matches
    with fails("INVALID_ARGUMENT", "page_token"):
        guest.call("ListMatches", page_token="9" * 30)


def test_an_upload_with_mistakes_gets_diagnostics_and_no_hash(guest):
    files = [{"name": "mine.rules", "content": COUNTER.replace("total += 1", "totl += 1").encode()}]
    reply = guest.call("UploadRules", files=files)
    [found] = [found for found in reply.diagnostics if found.severity == "error"]
    assert (reply.rules_hash, found.file, found.line, found.column) == ("", "mine.rules", 7, 5)
    assert "total" in found.message


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_an_upload_is_the_same_however_it_was_saved(guest, encoding):
    files = [{"name": "counter.rules", "content": COUNTER.replace("\n", "\r\n").encode(encoding)}]
    assert guest.call("UploadRules", files=files).rules_hash == guest.upload(COUNTER)


def test_an_upload_that_is_not_text_gets_a_diagnostic(guest):
    reply = guest.call("UploadRules", files=[{"name": "x.rules", "content": bytes(range(256))}])
    assert reply.diagnostics and not reply.rules_hash


def test_an_uploaded_house_rule_extends_a_bundled_game(guest):
    digest = guest.upload('extends kn_beta46\nafter set_up: say "House rule in force."\n', "mine.rules")
    match = guest.seated(guest.call("CreateMatch", rules={"hash": digest}))
    assert guest.update(match.seat_tokens[0]).events[0].text == "House rule in force."


def test_an_upload_cannot_make_the_server_read_a_file(guest, tmp_path):
    (tmp_path / "counter.rules").write_text(COUNTER)
    for name in (str(tmp_path / "mine.rules"), "mine.rules"):
        for target in (f'"{tmp_path / "counter.rules"}"', '"counter.rules"', "counter"):
            reply = guest.call("UploadRules", files=[{"name": name, "content": f"extends {target}\n".encode()}])
            assert reply.diagnostics and not reply.rules_hash


def test_a_token_is_good_for_one_role_in_one_match(guest):
    match, other = guest.counter(), guest.counter()
    token = match.seat_tokens[0]
    altered = token[:-1] + ("A" if token[-1] != "A" else "B")
    for wrong in ("", "甲", altered, token.replace("seat0", "seat1"), token.replace(match.match.id, other.match.id)):
        with fails("UNAUTHENTICATED"):
            guest.update(wrong)
    for onlooker in (match.spectator_token, match.organiser_token):
        for method in ("TakeSeat", "RevealEntropy", "SubmitMove", "Resign", "GetReceipt", "Resample"):
            with fails("PERMISSION_DENIED"):
                guest.call(method, token=onlooker)
        with guest.play(onlooker) as stream, fails("PERMISSION_DENIED"):
            stream.next()
    for lesser in (token, match.spectator_token):
        with fails("PERMISSION_DENIED"):
            guest.call("EndMatch", token=lesser)


def test_nobody_gets_the_log_before_the_end(guest):
    match = guest.seated(guest.create("kn_beta46"))
    for whose in ({"token": match.organiser_token}, {"match_id": match.match.id}):
        with fails("FAILED_PRECONDITION"):
            list(guest.call("GetLog", **whose))
    with fails("NOT_FOUND"):
        list(guest.call("GetLog", match_id="\x00"))


def test_no_token_or_secret_is_stored_or_logged_and_log_lines_name_their_match(guest, server):
    match = guest.seated(guest.counter())
    stored = b"".join(file.read_bytes() for file in server.key_file.parent.glob("referee.db*"))
    guest.call("Resign", token=match.seat_tokens[0])
    secret = guest.records(match)[-2]["secret"]
    assert match.match.id.encode() in stored
    for hidden in (*match.seat_tokens, match.spectator_token, match.organiser_token, secret):
        assert hidden[-32:].encode() not in stored + server.log().encode()
    for event in ("match_created", "match_finished"):
        assert match.match.id in [line["match"] for line in logged(server, event)]
    assert {file.stat().st_mode & 0o077 for file in (server.key_file, Path(server.db))} == {0}


def test_bytes_that_are_no_request_get_a_plain_status(guest):
    with fails("INVALID_ARGUMENT", "not a referee.v1.SubmitMoveRequest"):
        guest.channel.unary_unary("/referee.v1.RefereeService/SubmitMove")(b"\xff\xff\xff")
    with fails("INVALID_ARGUMENT", "not a referee.v1.PlayRequest"):
        list(guest.channel.stream_stream("/referee.v1.RefereeService/Play")(iter([b"\xff\xff\xff"])))


def test_health_and_reflection_are_the_standard_ones(guest):
    health = health_pb2_grpc.HealthStub(guest.channel)
    for service in ("", "referee.v1.RefereeService"):
        assert health.Check(health_pb2.HealthCheckRequest(service=service)).status == 1
    reflection = ProtoReflectionDescriptorDatabase(guest.channel)
    assert {"referee.v1.RefereeService", "referee.v1.SearchService"} <= set(reflection.get_services())
    assert reflection.FindFileContainingSymbol("referee.v1.RefereeService").name == referee_pb2.DESCRIPTOR.name


def test_metrics_count_moves_refusals_and_calls(guest, server):
    def counts():
        return [
            metric(server, "move_seconds_count"),
            metric(server, "refusals_total", code="not_your_turn"),
            metric(server, "calls_total", method="SubmitMove", status="OK"),
        ]

    match, before = guest.seated(guest.counter()), counts()
    for decision in (1, 1, 2):
        guest.submit(match.seat_tokens[0], decision, ADD)
    assert [now - then for now, then in zip(counts(), before, strict=True)] == [1, 1, 3]


def test_a_receipt_can_be_had_at_any_time(guest):
    match = guest.seated(guest.counter())
    guest.submit(match.seat_tokens[0], 1, ADD)
    receipt = json.loads(guest.call("GetReceipt", token=match.seat_tokens[1]).receipt.json)["receipt"]
    assert (receipt["match"], receipt["seat"], receipt["events"], receipt["final"]) == (match.match.id, 1, 1, False)
