"""The server as browsers and `curl` meet it."""

import asyncio
import gzip
import json
import random
import socket
import ssl
from contextlib import closing

import pytest

from referee.conformance.certificates import write_certificate
from referee.errors import UsageError
from referee.service.addresses import check_exposure
from referee.service.embedded import ServerProcess
from referee.service.server import serving
from referee.service.settings import Settings
from referee.service.web import listener
from referee.v1.referee_pb2 import GUESTS_NONE
from tests.service.guest import ADD, COUNTER, Guest, fails, logged, metric, until
from tests.service.web_guest import WebGuest, enveloped, next_envelope, path_of

KEY = "an-organiser-key-for-tests"
JSON = {"content_type": "application/json"}
NEW_MATCH = json.dumps({"rules": {"bundled": ["kuhn_poker"]}, "label": "intruder"})


@pytest.fixture
def web(server):
    return WebGuest(server.web)


def test_a_match_is_played_in_json_and_its_log_audits(web):
    match = web.seated(web.create("kn_beta46"))
    assert web.play_on(match, random.Random(1), moves=30).view.zones
    web.call("Resign", token=match.seat_tokens[0])
    assert web.records(match)[-1]["type"] == "seal"


def test_both_transports_serve_the_same_match(web, guest):
    match = web.seated(guest.counter(goal=2))
    assert web.submit(match.seat_tokens[0], 1, ADD).accepted
    assert guest.submit(match.seat_tokens[1], 1, ADD).accepted
    assert web.update(match.seat_tokens[0]) == guest.update(match.seat_tokens[0])
    assert web.log(match) == guest.log(match)


def test_a_stream_carries_updates_and_is_freed_when_its_reader_leaves(start):
    server, guest = start("--streams-per-seat=1", web=True)
    web, match = WebGuest(server.web), guest.seated(guest.counter())
    with closing(web.call("Watch", token=match.seat_tokens[1])) as stream:
        assert next(stream).update.match.id == match.match.id
        guest.submit(match.seat_tokens[0], 1, ADD)
        assert next(one for one in stream if one.HasField("update")).update.decision.id == 1
        with fails("RESOURCE_EXHAUSTED", "streams_per_seat"):
            next(guest.call("Watch", token=match.seat_tokens[1]))
    until(lambda: metric(server, "calls_total", method="Watch", status="CANCELLED") == 1)

    stream = web.call("Watch", token=match.seat_tokens[1])
    next(stream)
    assert server.stop() == 0
    with fails("UNAVAILABLE", "stopping"):
        list(stream)
    assert not logged(server, "library_warning")


@pytest.mark.parametrize(
    "headers",
    [
        {"origin": "https://elsewhere.example"},
        {"origin": "null"},
        {"origin": "http://127.0.0.1:1"},
        {"host": "elsewhere.example"},
        {"host": "elsewhere.example:80", "origin": "http://elsewhere.example:80"},
        {"host": "localhost.elsewhere.example"},
        {"host": "127.0.0.1@elsewhere.example"},
        {"host": ""},
    ],
    ids=str,
)
def test_a_request_from_another_origin_or_for_another_host_changes_nothing(web, headers):
    for kind in ("application/json", "text/plain", "json"):
        status, answered, _ = web.fetch("POST", path_of("CreateMatch"), NEW_MATCH, content_type=kind, **headers)
        assert status == 403
        assert not [name for name in answered if name.lower().startswith("access-control")]
    assert web.fetch("OPTIONS", path_of("CreateMatch"), **headers)[0] == 403
    assert web.fetch("GET", "/", **headers)[0] == 403
    assert not web.call("ListMatches", label="intruder").matches


def test_no_call_can_be_made_by_a_link_or_a_form(web):
    assert web.fetch("GET", path_of("CreateMatch") + "?encoding=json&connect=v1&message=%7B%7D")[0] == 405
    assert web.fetch("POST", path_of("CreateMatch"), NEW_MATCH, content_type="text/plain")[0] == 415
    assert not web.call("ListMatches", label="intruder").matches


@pytest.mark.parametrize("host", ["localhost:8080", "LOCALHOST", "127.0.0.1:9", "[::1]:8080"])
def test_its_own_page_may_call_under_any_name_of_loopback(server, host):
    assert WebGuest(server.web, host=host, origin=f"http://{host.lower()}").call("GetServer").public_key


def test_the_app_comes_with_a_strict_policy_and_nothing_else_is_served(web):
    status, headers, page = web.fetch("GET", "/", accept_encoding="gzip")
    assert status == 200
    assert (gzip.decompress(page) if headers["content-encoding"] else page) == (
        listener.APP / "index.html"
    ).read_bytes()
    policy = headers["content-security-policy"]
    assert ("default-src 'none'" in policy, "frame-ancestors 'none'" in policy, "unsafe" in policy) == (1, 1, 0)
    assert web.fetch("GET", "/", if_none_match=headers["etag"])[0] == 304
    for path in ("/nothing", "/../__init__.py", "/%2e%2e/__init__.py", "/%00", "/" + "x" * 5_000):
        assert web.fetch("GET", path)[0] == 404
    assert web.fetch("POST", path_of("GetServer"), "{}", **JSON)[1]["cache-control"] == "no-store"


@pytest.mark.parametrize(
    ("body", "code", "saying"),
    [
        ("{", "invalid_argument", "not a referee.v1.GetUpdateRequest"),
        ('{"tokn": "x"}', "invalid_argument", 'no field named "tokn"'),
        ('{"cursor": "many"}', "invalid_argument", "cursor"),
        ('{"token": "\\ud800"}', "invalid_argument", "token"),
        ("[" * 3_000, "invalid_argument", "not a"),
        ("7", "invalid_argument", "not a"),
        (b"\xff\xfe", "invalid_argument", "not a"),
        ("", "unauthenticated", "needs a token"),
        (b'\xef\xbb\xbf{"token": "x"}\r\n', "unauthenticated", "not a token"),
        (" " * 262_145, "resource_exhausted", "262144"),
    ],
    ids=lambda one: repr(one[:12]),
)
def test_a_bad_request_is_told_its_cause(web, body, code, saying):
    error = json.loads(web.fetch("POST", path_of("GetUpdate"), body, **JSON)[2])
    assert (error["code"], saying in error["message"]) == (code, True), error


def test_a_call_that_http_cannot_carry_says_what_to_use(web):
    with closing(web.send("POST", path_of("Play"), enveloped(b"{}"), content_type="application/connect+json")) as sent:
        assert b"SubmitMove" in next_envelope(sent)[1]
    assert json.loads(web.fetch("POST", "/referee.v1.RefereeService/Cheat", "{}", **JSON)[2])["code"] == "unimplemented"


def test_a_request_that_never_comes_whole_is_cut_off_and_a_stream_is_not(tmp_path, monkeypatch):
    monkeypatch.setattr(listener, "REQUEST_SECONDS", 0.5)
    head = f"POST {path_of('GetServer')} HTTP/1.1\r\nhost: localhost\r\ncontent-type: application/json\r\n"

    def visit(web):
        match = web.create("kuhn_poker")
        with closing(web.call("Watch", token=match.spectator_token)) as stream:
            next(stream)
            for begun in ("", head, head + "content-length: 2\r\n\r\n{"):
                with socket.create_connection((web.url.hostname, web.url.port), timeout=60) as connection:
                    connection.sendall(begun.encode())
                    assert connection.recv(1) == b""
            web.call("EndMatch", token=match.organiser_token)
            assert list(stream)[-1].update.result.reason == "aborted"

    async def run():
        urls = []
        async with serving(
            Settings(str(tmp_path / "db"), tmp_path / "key", "127.0.0.1:0", http="127.0.0.1:0"), urls.append
        ):
            await asyncio.to_thread(visit, WebGuest(urls[0]))

    asyncio.run(run())


@pytest.mark.parametrize(
    ("given", "saying"),
    [
        ({"http": "0.0.0.0:8080"}, "needs an organiser key"),
        ({"http": "0.0.0.0:8080", "organiser_key": KEY}, "needs --tls-cert"),
        ({"http": "8080"}, "--http 8080: write it as HOST:PORT"),
        ({"http": "127.0.0.1:0", "http_proxies": ("127.0.0.1",)}, "needs an organiser key"),
        ({"http": "127.0.0.1:0", "http_names": ("cards.example",)}, "needs an organiser key"),
        ({"http": "127.0.0.1:0", "http_names": ("https://cards.example",)}, "no scheme or port"),
        ({"http": "127.0.0.1:0", "http_names": ("cards.example:443",)}, "no scheme or port"),
        ({"http": "127.0.0.1:0", "http_proxies": ("*",)}, "an address or a network"),
        ({"http_names": ("cards.example",)}, "go with --http"),
    ],
)
def test_settings_that_would_expose_the_server_are_refused(tmp_path, given, saying):
    with pytest.raises(UsageError, match=saying):
        check_exposure(Settings("db", tmp_path / "key", **given))


@pytest.fixture
def key_flag(tmp_path):
    (tmp_path / "organiser").write_text(KEY)
    return f"--organiser-key-file={tmp_path / 'organiser'}"


def test_with_a_certificate_it_speaks_tls_and_by_default_admits_no_guest(tmp_path, key_flag):
    chain, key = write_certificate(tmp_path, "server")
    with ServerProcess(tmp_path, key_flag, f"--tls-cert={chain}", f"--tls-key={key}", web=True) as server:
        assert server.web.startswith("https://127.0.0.1:")
        tls = ssl.create_default_context(cafile=chain)
        about = WebGuest(server.web, tls, origin=server.web).call("GetServer")
        assert (about.needs_key, about.guests) == (True, GUESTS_NONE)
        with fails("UNAUTHENTICATED", "organiser key"):
            WebGuest(server.web, tls).create("kuhn_poker")
        assert WebGuest(server.web, tls, authorization=f"Bearer {KEY}").create("kuhn_poker").seat_tokens


def test_guests_play_bundled_rules_within_limits_of_their_own_behind_a_declared_proxy(start, key_flag):
    flags = "--http-proxies=127.0.0.1", "--http-names=cards.example", "--guest-requests-per-minute=4", "--matches=6"
    server, _ = start(key_flag, "--guests=bundled", *flags, web=True)

    def behind_the_proxy(address, **more):
        site = {"host": "cards.example", "origin": "https://cards.example", "x_forwarded_proto": "https"}
        return WebGuest(server.web, x_forwarded_for=address, **site, **more)

    organiser, guest = behind_the_proxy("192.0.2.9", authorization=f"Bearer {KEY}"), behind_the_proxy("2001:db8::1")
    own, uploaded = organiser.create("kuhn_poker", request_id="1"), organiser.upload(COUNTER)
    made = guest.create("kuhn_poker", request_id="1")
    assert (made.match.id == own.match.id, made.match.label) == (False, "guest")
    assert guest.call("DescribeGame", rules={"bundled": ["kuhn_poker"]}).game.seats == 2
    with fails("PERMISSION_DENIED", "only the bundled"):
        guest.call("CreateMatch", rules={"hash": uploaded})
    for method in ("UploadRules", "ListMatches", "OpenEvent", "ReissueSeatToken"):
        with fails("UNAUTHENTICATED", "organiser key"):
            guest.call(method)
    with fails("UNAUTHENTICATED", "not the organiser key"):
        behind_the_proxy("192.0.2.1", authorization="Bearer mistyped").create("kuhn_poker")

    # What a client puts in front of the proxy's own entry is not believed, and one network is one guest.
    neighbour = behind_the_proxy("192.0.2.77, 2001:db8::2")
    with fails("RESOURCE_EXHAUSTED", "guest_requests_per_minute"):
        for _ in range(4):
            neighbour.call("DescribeGame", rules={"bundled": ["kuhn_poker"]})
    behind_the_proxy("192.0.2.2").create("kuhn_poker")
    with fails("RESOURCE_EXHAUSTED", "`matches` is 3"):
        behind_the_proxy("192.0.2.2").create("kuhn_poker")
    organiser.create("kuhn_poker")


def test_an_undeclared_proxy_is_not_believed_and_guests_may_be_let_upload(start, key_flag):
    server, _ = start(key_flag, "--guests=uploads", "--guest-requests-per-minute=2", web=True)
    assert WebGuest(server.web, x_forwarded_for="192.0.2.1").counter().seat_tokens
    with Guest(server.address) as by_grpc, fails("RESOURCE_EXHAUSTED", "guest_requests_per_minute"):
        for _ in range(2):
            by_grpc.create("kuhn_poker")
