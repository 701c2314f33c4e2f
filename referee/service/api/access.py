"""Who a caller is, and how much it may ask."""

import base64
import hmac
import re
import time
from collections import Counter
from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

from referee.replay import Signer
from referee.service.failures import Forbidden, OverLimit, Unauthenticated
from referee.service.terms import MATCH_ID

SPECTATOR = "spectator"
ORGANISER = "organiser"

_TOKEN = re.compile(rf"({MATCH_ID.pattern})\.(seat[0-9]{{1,2}}|{SPECTATOR}|{ORGANISER})\.[A-Za-z0-9_-]{{32}}")
_BURST_SECONDS = 5
_BYTES_PER_REQUEST = 1_024
# Buckets count time in whole ticks, so many to a request, since a sum of fractions would miss the limit by one.
_TICKS = 10**6


class Holder(NamedTuple):
    """The holder of a good token."""

    match: str
    role: str

    @property
    def viewer(self) -> int | None:
        return int(self.role[4:]) if self.role.startswith("seat") else None

    @property
    def seat(self) -> int:
        if self.viewer is None:
            raise Forbidden("This call needs a seat's token.")
        return self.viewer


class Tokens:
    """Tokens are derived from the server key, so none is stored and any server can check or repeat one."""

    def __init__(self, signer: Signer, organiser_key: str | None) -> None:
        self._signer = signer
        self._organiser = None if organiser_key is None else self._signer.derive(f"bearer:{organiser_key}")

    def issue(self, match: str, role: str) -> str:
        proof = self._signer.derive(f"token:{match}:{role}")[:24]
        return f"{match}.{role}.{base64.urlsafe_b64encode(proof).decode()}"

    def holder(self, token: str) -> Holder:
        found = _TOKEN.fullmatch(token)
        if found is None or not hmac.compare_digest(token, self.issue(found[1], found[2])):
            raise Unauthenticated("This is not a token of this server." if token else "This call needs a token.")
        return Holder(found[1], found[2])

    def check_organiser(self, authorization: str) -> None:
        if self._organiser is None:
            return
        scheme, _, key = authorization.partition(" ")
        if scheme.lower() != "bearer":
            raise Unauthenticated("This call needs the organiser key, as the metadata `authorization: Bearer KEY`.")
        if not hmac.compare_digest(self._signer.derive(f"bearer:{key.strip()}"), self._organiser):
            raise Unauthenticated("This is not the organiser key of this server.")


class Rate:
    """A token bucket for each caller, which holds five seconds' worth."""

    def __init__(self, name: str, per_second: int) -> None:
        self._message = f"Too many requests: the limit `{name}` is {per_second}."
        self._per_second = per_second
        # When each caller's bucket will be full again. A full one needs no entry.
        self._full_at: dict[Hashable, int] = {}

    def charge(self, caller: Hashable, size: int = 0) -> None:
        """A request of `size` bytes counts as several if it is large."""
        now = self._now()
        full_at = max(self._full_at.get(caller, now), now) + _TICKS
        if full_at > now + _BURST_SECONDS * self._per_second * _TICKS:
            raise OverLimit(self._message)
        self._full_at[caller] = full_at + size // _BYTES_PER_REQUEST * _TICKS

    def refund(self, caller: Hashable, requests: int) -> None:
        if caller in self._full_at:
            self._full_at[caller] -= requests * _TICKS

    def forget_idle(self) -> None:
        now = self._now()
        self._full_at = {caller: full_at for caller, full_at in self._full_at.items() if full_at > now}

    def _now(self) -> int:
        return round(time.monotonic() * _TICKS) * self._per_second


class OpenCalls:
    """Counts the calls that stay open, for each caller and in all."""

    def __init__(self, most: int) -> None:
        self.open = 0
        self._most = most
        self._held: Counter[Hashable] = Counter()

    @contextmanager
    def hold(self, caller: Hashable, name: str, most: int) -> Iterator[None]:
        if self._held[caller] >= most:
            raise OverLimit(f"Too many open calls: the limit `{name}` is {most}.")
        if self.open >= self._most:
            raise OverLimit(f"Too many open calls: the limit `streams` is {self._most}.")
        self._held[caller] += 1
        self.open += 1
        try:
            yield
        finally:
            self.open -= 1
            self._held[caller] -= 1
            if not self._held[caller]:
                del self._held[caller]
