"""Where the server listens, and what it insists on before it faces a network."""

import ipaddress
import re
import socket
import ssl
from pathlib import Path

import grpc

from referee.errors import UsageError
from referee.service.settings import Settings

_SHORTEST_KEY = 16


def host_and_port(address: str, flag: str) -> tuple[str, int]:
    found = re.fullmatch(r"(?:\[([0-9A-Fa-f:.]+)\]|([A-Za-z0-9._-]+)):([0-9]{1,5})", address)
    if found is None or int(found[3]) > 65535:
        raise UsageError(f"{flag} {address}: write it as HOST:PORT, such as 127.0.0.1:50051 or [::1]:50051")
    return found[1] or found[2], int(found[3])


def check_exposure(settings: Settings) -> None:
    key = settings.organiser_key
    if key is not None and not re.fullmatch(f"[!-~]{{{_SHORTEST_KEY},}}", key):
        raise UsageError(f"the organiser key must be at least {_SHORTEST_KEY} ASCII characters, without spaces")
    if (settings.tls_cert is None) != (settings.tls_key is None):
        raise UsageError("--tls-cert and --tls-key go together")
    if _is_loopback(host_and_port(settings.listen, "--listen")[0]):
        return
    if key is None:
        raise UsageError(f"{settings.listen} is not loopback, so it needs an organiser key: see --organiser-key-file")
    if settings.tls_cert is None and not settings.allow_plaintext:
        raise UsageError(
            f"{settings.listen} is not loopback, so it needs --tls-cert and --tls-key, or --allow-plaintext"
        )


def bind(server: grpc.aio.Server, settings: Settings) -> str:
    """Gives the address, with the port that was picked."""
    host, port = host_and_port(settings.listen, "--listen")
    credentials = _credentials(settings.tls_cert, settings.tls_key) if settings.tls_cert and settings.tls_key else None
    try:
        # gRPC does not say why it cannot bind, and the system does.
        family, _, _, _, address = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0]
        socket.create_server(address[:2], family=family).close()
        if credentials is None:
            port = server.add_insecure_port(settings.listen)
        else:
            port = server.add_secure_port(settings.listen, credentials)
    except (OSError, RuntimeError, UnicodeError) as error:
        cause = str(getattr(error, "strerror", None) or "the address cannot be used").partition(" (while")[0]
        raise UsageError(f"cannot listen on {settings.listen}: {cause}") from None
    return f"{settings.listen.rpartition(':')[0]}:{port}"


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def _credentials(chain: Path, key: Path) -> grpc.ServerCredentials:
    pair = key.read_bytes(), chain.read_bytes()
    try:
        ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER).load_cert_chain(chain, key, password="")
    except ssl.SSLError:
        raise UsageError(f"{chain} and {key} are not a PEM certificate and its key without a password") from None
    return grpc.ssl_server_credentials([pair])
