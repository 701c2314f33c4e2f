"""Addresses to listen on, and the settings that a server needs before it may face a network."""

import ipaddress
import re
import socket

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
    _check_address(settings, settings.listen, "--listen")
    if settings.http is not None:
        _check_address(settings, settings.http, "--http")
        _check_web(settings)
    elif settings.http_names or settings.http_proxies:
        raise UsageError("--http-names and --http-proxies go with --http")


def bound_socket(address: str, flag: str) -> socket.socket:
    host, port = host_and_port(address, flag)
    try:
        family, _, _, _, found = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0]
        return socket.create_server(found[:2], family=family)
    except (OSError, UnicodeError) as error:
        cause = str(getattr(error, "strerror", None) or "the address cannot be used").partition(" (while")[0]
        raise UsageError(f"cannot listen on {address}: {cause}") from None


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def _check_address(settings: Settings, address: str, flag: str) -> None:
    if is_loopback(host_and_port(address, flag)[0]):
        return
    if settings.organiser_key is None:
        raise UsageError(f"{address} is not loopback, so it needs an organiser key: see --organiser-key-file")
    if settings.tls_cert is None and not settings.allow_plaintext:
        raise UsageError(f"{address} is not loopback, so it needs --tls-cert and --tls-key, or --allow-plaintext")


def _check_web(settings: Settings) -> None:
    for name in settings.http_names:
        if not re.fullmatch(r"[A-Za-z0-9._-]+|[0-9A-Fa-f:]*:[0-9A-Fa-f]*:[0-9A-Fa-f:.]*", name):
            raise UsageError(f"--http-names {name}: write a name in ASCII, with no scheme or port, as in cards.example")
    for proxy in settings.http_proxies:
        try:
            ipaddress.ip_network(proxy)
        except ValueError:
            raise UsageError(f"--http-proxies {proxy}: write an address or a network, as in 10.0.0.0/8") from None
    if settings.organiser_key is None and (settings.http_proxies or not all(map(is_loopback, settings.http_names))):
        raise UsageError("a server behind a proxy or with a name needs an organiser key: see --organiser-key-file")
