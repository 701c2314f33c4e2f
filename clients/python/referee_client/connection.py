"""The way to a server: addresses, TLS, and trying again with back-off."""

import logging
import os
import random
import re
import socket
import ssl
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Literal, Self, TypeVar
from urllib.parse import urlsplit

import grpc

from referee.v1.referee_pb2_grpc import RefereeServiceStub
from referee_client.errors import BadSettings, ServerError, Unreachable

Reply = TypeVar("Reply")

log = logging.getLogger("referee_client")

_NO_ANSWER = ("UNAVAILABLE", "DEADLINE_EXCEEDED", "CANCELLED")
# These say that the request is wrong. Any other status is trouble that may pass.
_FINAL = (
    "INVALID_ARGUMENT",
    "NOT_FOUND",
    "ALREADY_EXISTS",
    "PERMISSION_DENIED",
    "FAILED_PRECONDITION",
    "OUT_OF_RANGE",
    "UNIMPLEMENTED",
    "UNAUTHENTICATED",
)
# Waiting does not lift these limits soon, or at all.
_LASTING_LIMITS = "larger than max|the limit `practices_"
# gRPC reports a failed handshake as UNAVAILABLE, and keeps only the text of the cause.
_TLS_MISTAKES = {
    "Hostname Verification Check failed|not in peer certificate": "its certificate is for another host",
    "certificate has expired": "its certificate has expired",
    "CERTIFICATE_VERIFY_FAILED": "its certificate is not trusted",
    "WRONG_VERSION_NUMBER": "it does not use TLS, and TLS roots were given",
}
_PROBE_SECONDS = 1
_FIRST_PAUSE, _LONGEST_PAUSE = 0.05, 2.0
CALL_SECONDS = 60
_LOOPBACK = ("127.", "localhost:", "[::1]:")
# Not the module's generator, which a bot may have seeded: a retry must not change its moves.
_jitter = random.SystemRandom()


class Connection:
    """One or more addresses of the same referee, tried in turn. Threads may share it.

    `tls_roots` is a PEM file, its bytes, or "system"; without it the connection is plaintext. A call is given up after
    failing for `patience` seconds, and a stream is opened again after `silence` seconds without even a heartbeat.
    """

    def __init__(
        self,
        addresses: str | Sequence[str],
        *,
        tls_roots: Literal["system"] | str | os.PathLike[str] | bytes | None = None,
        organiser_key: str | None = None,
        patience: float = 120,
        silence: float = 30,
    ) -> None:
        listed = addresses.split(",") if isinstance(addresses, str) else addresses
        self.addresses = tuple(address.strip() for address in listed if address.strip())
        if not self.addresses:
            raise BadSettings("no address was given: write it as HOST:PORT")
        for address in self.addresses:
            if address.startswith(("http://", "https://")):
                raise BadSettings(f"{address} is a URL: write the address as HOST:PORT")
        if organiser_key and not (organiser_key.isascii() and organiser_key.isprintable()):
            raise BadSettings("the organiser key must be one line of ASCII text")
        self.patience = patience
        self.silence = silence
        self.metadata = (("authorization", f"Bearer {organiser_key}"),) if organiser_key else ()
        self._credentials = _credentials(tls_roots) if tls_roots else None
        self._lock = threading.Lock()
        self._turn = 0
        self._reached = False
        self._channel: grpc.Channel | None = None

    @classmethod
    def from_environment(cls) -> Self:
        """Read `REFEREE_ADDRESS` and `REFEREE_TLS_ROOTS`."""
        return cls(setting("REFEREE_ADDRESS"), tls_roots=os.environ.get("REFEREE_TLS_ROOTS"))

    @property
    def channel(self) -> grpc.Channel:
        """The channel to the address whose turn it is."""
        with self._lock:
            if self._channel is None:
                self._channel = self._open(self._address)
            return self._channel

    def call(self, method: Callable[[RefereeServiceStub], Callable[..., Reply]], request: object) -> Reply:
        """Make any unary call of `RefereeService`: `call(lambda stub: stub.GetServer, GetServerRequest())`."""
        return self.attempt(
            lambda channel: method(RefereeServiceStub(channel))(request, timeout=CALL_SECONDS, metadata=self.metadata)
        )

    def attempt(self, work: Callable[[grpc.Channel], Reply], *, repeatable: bool = True) -> Reply:
        """Do `work`, again and again if it is `repeatable` and fails for a reason that may pass."""
        retries = Retries(self)
        while True:
            channel = self.channel
            try:
                reply = work(channel)
            except grpc.RpcError as error:
                failed = failure(error)
            else:
                self._reached = True
                return reply
            if not repeatable:
                raise failed
            retries.pause(channel, failed)

    def tls_mistake(self, error: ServerError) -> str | None:
        """Why the address whose turn it is can never work, if TLS is the cause.

        Once a server has answered, the settings are right, and a bad certificate is trouble that may pass.
        """
        if self._reached or error.status != "UNAVAILABLE":
            return None
        if self._credentials is None:
            return "it uses TLS, and no TLS roots were given" if _offers_certificate(self._address) else None
        return next((cause for sign, cause in _TLS_MISTAKES.items() if re.search(sign, error.message)), None)

    def move_on(self, failed: grpc.Channel) -> None:
        """Turn to the next address. The old channel is left open for calls that other threads still have on it."""
        with self._lock:
            if self._channel is failed:
                self._channel = None
                self._turn += 1

    def close(self) -> None:
        with self._lock:
            if self._channel is not None:
                self._channel.close()
            self._channel = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def _address(self) -> str:
        return self.addresses[self._turn % len(self.addresses)]

    def _open(self, address: str) -> grpc.Channel:
        options = [
            ("grpc.max_receive_message_length", 64 * 2**20),
            # With the shared pool, a new channel would inherit the dead socket and the back-off of the last one.
            ("grpc.use_local_subchannel_pool", 1),
            ("grpc.enable_http_proxy", int(not address.startswith(_LOOPBACK))),
        ]
        if self._credentials is None:
            return grpc.insecure_channel(address, options)
        return grpc.secure_channel(address, self._credentials, options)


class Retries:
    """One run of failures."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._since: float | None = None
        self._pause = _FIRST_PAUSE
        self._mistakes = 0

    def pause(self, channel: grpc.Channel, error: ServerError) -> None:
        """Wait until it is time to try again, or raise if that would be of no use."""
        connection = self._connection
        if error.status in _FINAL or re.search(_LASTING_LIMITS, error.message):
            raise error from None
        self._since = self._since or time.monotonic()
        mistake = connection.tls_mistake(error)
        self._mistakes = self._mistakes + 1 if mistake else 0
        if time.monotonic() - self._since >= connection.patience or self._mistakes == len(connection.addresses):
            if error.status not in _NO_ANSWER:
                raise error from None
            cause = f"{mistake} ({error})" if mistake else error
            raise Unreachable(f"cannot reach {', '.join(connection.addresses)}: {cause}") from None
        if error.status != "RESOURCE_EXHAUSTED":
            connection.move_on(channel)
        log.info("trying again after %s: %s", error.status, error)
        time.sleep(self._pause * _jitter.uniform(0.5, 1))
        self._pause = min(2 * self._pause, _LONGEST_PAUSE)


def failure(error: grpc.RpcError) -> ServerError:
    # A streaming call raises itself, so its traceback is a cycle that would keep it alive. See `stream._read`.
    error.__traceback__ = None
    return ServerError(error.code().name, error.details() or error.code().name)


def setting(name: str, cure: str = "`referee play` and `referee tournament` set it for a bot command.") -> str:
    if not (value := os.environ.get(name, "").strip()):
        raise BadSettings(f"{name} is not set. {cure}")
    return value


def _offers_certificate(address: str) -> bool:
    """A TLS server hangs up on plain text without a word, so only a handshake tells it from one that is down."""
    with suppress(OSError, ValueError):
        place = urlsplit(f"//{address}")
        if place.hostname and place.port:
            with socket.create_connection((place.hostname, place.port), _PROBE_SECONDS) as plain:
                try:
                    ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT).wrap_socket(plain, server_hostname=place.hostname).close()
                except ssl.SSLCertVerificationError:
                    return True
    return False


def _credentials(roots: str | os.PathLike[str] | bytes) -> grpc.ChannelCredentials:
    if roots == "system":
        return grpc.ssl_channel_credentials()
    place = "the TLS roots" if isinstance(roots, bytes) else os.fspath(roots)
    try:
        pem = roots if isinstance(roots, bytes) else Path(roots).read_bytes()
        text = pem.decode("utf-16" if pem[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8", "ignore")
        pem = text.encode("ascii", "ignore")
        # gRPC would take any bytes, and fail later without saying why.
        ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT).load_verify_locations(cadata=pem.decode())
    except (ssl.SSLError, ValueError):
        raise BadSettings(f"{place}: there is no certificate in PEM form here") from None
    except OSError as error:
        raise BadSettings(f"{place}: {error.strerror}") from None
    return grpc.ssl_channel_credentials(pem)
