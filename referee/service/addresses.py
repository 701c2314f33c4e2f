"""Addresses to listen on, and the settings that a server needs before it may face a network."""

import ipaddress
import re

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


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"
