"""All three clients try again after the same failures, and give up at once on the same others."""

import os
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import grpc
import pytest

from referee.conformance.certificates import write_certificate
from tests.clients.toolchains import LANGUAGES, bot

FINAL = [
    "INVALID_ARGUMENT",
    "NOT_FOUND",
    "ALREADY_EXISTS",
    "PERMISSION_DENIED",
    "FAILED_PRECONDITION",
    "OUT_OF_RANGE",
    "UNIMPLEMENTED",
    "UNAUTHENTICATED",
]
LAST_WORD = "UNAUTHENTICATED", "the last word"


class Script(grpc.GenericRpcHandler):
    """Answers each call with the next status and message. `OK` is an empty reply."""

    def __init__(self, *answers):
        self.left = list(answers)

    def service(self, details):
        return grpc.stream_stream_rpc_method_handler(self.answer)

    def answer(self, requests, context):
        status, message = self.left.pop(0)
        if status != "OK":
            context.abort(grpc.StatusCode[status], message)
        yield b""


@contextmanager
def serving(script, *certificates):
    """Each connection is shown the next certificate, or the last. With none there is no TLS."""

    def configuration(files):
        return grpc.ssl_server_certificate_configuration([(files[1].read_bytes(), files[0].read_bytes())])

    with ThreadPoolExecutor(2) as threads:
        server = grpc.server(threads, [script])
        if not certificates:
            port = server.add_insecure_port("127.0.0.1:0")
        else:
            shown = map(configuration, certificates)
            credentials = grpc.dynamic_ssl_server_credentials(configuration(certificates[0]), lambda: next(shown, None))
            port = server.add_secure_port("127.0.0.1:0", credentials)
        server.start()
        try:
            yield f"127.0.0.1:{port}"
        finally:
            server.stop(None).wait()


def complaint(language, address, roots=""):
    """What a bot says as it gives up, which must be well within its two minutes of patience."""
    settings = {"REFEREE_ADDRESS": address, "REFEREE_TOKEN": "t", "REFEREE_TLS_ROOTS": str(roots)}
    done = subprocess.run(bot(language, "random"), env=os.environ | settings, capture_output=True, timeout=60)
    assert done.returncode == 1
    return done.stderr.decode()


@pytest.mark.slow
@pytest.mark.parametrize("language", LANGUAGES)
def test_every_status_that_does_not_blame_the_request_is_tried_again(language):
    passing = [(code.name, "trouble") for code in grpc.StatusCode if code.name not in ("OK", *FINAL)]
    with serving(Script(*passing, LAST_WORD)) as address:
        assert "the last word" in complaint(language, address)


@pytest.mark.slow
@pytest.mark.parametrize("language", LANGUAGES)
def test_a_request_that_is_wrong_or_too_large_is_not_tried_again(language):
    for answer in [*((status, "wrong") for status in FINAL), ("RESOURCE_EXHAUSTED", "message larger than max")]:
        with serving(script := Script(answer, LAST_WORD)) as address:
            assert answer[1] in complaint(language, address) and script.left == [LAST_WORD]


@pytest.mark.slow_except("python")
@pytest.mark.parametrize(
    ("served", "trusted", "causes"),
    [
        ("elsewhere", "elsewhere", ["for another host", "valid for 127.0.0.2", "does not match"]),
        ("expired", "expired", ["certificate has expired"]),
        ("good", "elsewhere", ["certificate is not trusted"]),
        ("good", None, ["it uses TLS"]),
        (None, "good", ["it does not use TLS"]),
    ],
)
@pytest.mark.parametrize("language", LANGUAGES)
def test_a_mistake_about_tls_is_named_at_once(language, served, trusted, causes, tmp_path):
    certificates = {
        "good": write_certificate(tmp_path, "good"),
        "elsewhere": write_certificate(tmp_path, "elsewhere", address="127.0.0.2"),
        "expired": write_certificate(tmp_path, "expired", days=-1),
    }
    with serving(Script(), *([certificates[served]] if served else [])) as address:
        said = complaint(language, address, certificates[trusted][0] if trusted else "")
    assert any(cause in said for cause in causes), said


@pytest.mark.slow
@pytest.mark.parametrize("language", LANGUAGES)
def test_a_bad_certificate_at_one_address_does_not_stop_the_tries_at_another(language, tmp_path):
    good, stranger = write_certificate(tmp_path, "good"), write_certificate(tmp_path, "stranger")
    with (
        serving(Script(), stranger) as first,
        serving(Script(("UNAVAILABLE", "starting"), LAST_WORD), good) as second,
    ):
        assert "the last word" in complaint(language, f"{first},{second}", good[0])


@pytest.mark.slow
@pytest.mark.parametrize("language", LANGUAGES)
def test_a_bad_certificate_is_waited_out_once_the_server_has_answered(language, tmp_path):
    good, stranger = write_certificate(tmp_path, "good"), write_certificate(tmp_path, "stranger")
    with serving(Script(("OK", ""), ("UNAVAILABLE", "stopping"), LAST_WORD), good, stranger, good) as address:
        assert "the last word" in complaint(language, address, good[0])
