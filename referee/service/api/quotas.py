"""How much each caller may ask: requests in a second, and calls that stay open."""

import ipaddress
import time
from collections import Counter
from collections.abc import Hashable, Iterator
from contextlib import AbstractContextManager, contextmanager

from referee.service.api.tokens import Caller
from referee.service.failures import OverLimit
from referee.service.settings import Limits

_BURST_SECONDS = 5
_BYTES_PER_REQUEST = 1_024
_FREE_JSON_REQUEST = 4_096
# Buckets count time in whole ticks, so many to a request, since a sum of fractions would miss the limit by one.
_TICKS = 10**6
# An accepted move pays for itself and for the request that fetches the next decision.
_MOVE_REFUND = 2


class Quotas:
    def __init__(self, limits: Limits) -> None:
        self.requests = Rate("requests_per_second", limits.requests_per_second)
        self.searches = Rate("searches_per_second", limits.searches_per_second)
        self.organiser_requests = Rate("organiser_requests_per_second", limits.organiser_requests_per_second)
        self._guests = Rate("guest_requests_per_minute", limits.guest_requests_per_minute, seconds=60)
        self.open_calls = OpenCalls(limits.streams)
        # Counted apart, so that strangers cannot use up the streams of those who have a token. One address may fill
        # only half of these.
        self._anonymous = OpenCalls(2 * limits.streams)
        self._limits = limits

    def charge(self, caller: Caller, size: int) -> None:
        self.requests.charge(_payer(caller), size)

    def charge_guest(self, address: str) -> None:
        """A household has a whole /64 of IPv6 addresses, so those are one guest."""
        self._guests.charge(ipaddress.ip_network((address, 64), strict=False) if _is_ipv6(address) else address)

    def charge_json(self, address: str, size: int) -> None:
        """For a request that is far larger than an ordinary move."""
        if size > _FREE_JSON_REQUEST:
            self.requests.charge(address, size)

    def debit(self, caller: Caller, address: str, size: int) -> None:
        """Count work that has been done already against the caller's next requests."""
        if size > 0:
            self.requests.debit(_payer(caller) if caller.match or caller.event else address, size)

    def open_call(self, caller: Caller) -> AbstractContextManager[None]:
        """Count a call that stays open."""
        if caller.viewer is None and not caller.entrant:
            return self.open_calls.hold(caller, "spectators", self._limits.spectators)
        return self.open_calls.hold(caller, "streams_per_seat", self._limits.streams_per_seat)

    def anonymous_stream(self, address: str) -> AbstractContextManager[None]:
        """Count a stream that has yet to show its token."""
        return self._anonymous.hold(address, "streams", self._limits.streams)

    def refund_move(self, caller: Caller) -> None:
        """Give back the cost of a move that was new and accepted, so that playing is never too fast."""
        self.requests.refund(_payer(caller), _MOVE_REFUND)

    def forget_idle(self) -> None:
        for rate in (self.requests, self.searches, self.organiser_requests, self._guests):
            rate.forget_idle()


def _payer(caller: Caller) -> Hashable:
    """An entrant gains a token with every match, so all of them share one rate."""
    return (caller.entrant, caller.generation) if caller.entrant else caller


def _is_ipv6(address: str) -> bool:
    try:
        return ipaddress.IPv6Address(address).ipv4_mapped is None
    except ValueError:
        return False


class Rate:
    """A token bucket for each caller, which fills by `requests` in `seconds`, and holds five seconds' worth or more."""

    def __init__(self, name: str, requests: int, seconds: int = 1) -> None:
        self._message = f"Too many requests: the limit `{name}` is {requests}."
        self._requests, self._seconds = requests, seconds
        self._holds = max(_BURST_SECONDS, seconds) * requests * _TICKS // seconds
        # When each caller's bucket will be full again. A full one needs no entry.
        self._full_at: dict[Hashable, int] = {}

    def charge(self, caller: Hashable, size: int = 0) -> None:
        """A request of `size` bytes counts as several if it is large."""
        now = self._now()
        full_at = max(self._full_at.get(caller, now), now) + _TICKS
        if full_at > now + self._holds:
            raise OverLimit(self._message)
        self._full_at[caller] = full_at + size // _BYTES_PER_REQUEST * _TICKS

    def debit(self, caller: Hashable, size: int) -> None:
        now = self._now()
        self._full_at[caller] = max(self._full_at.get(caller, now), now) + size // _BYTES_PER_REQUEST * _TICKS

    def refund(self, caller: Hashable, requests: int) -> None:
        if caller in self._full_at:
            self._full_at[caller] -= requests * _TICKS

    def forget_idle(self) -> None:
        now = self._now()
        self._full_at = {caller: full_at for caller, full_at in self._full_at.items() if full_at > now}

    def _now(self) -> int:
        return round(time.monotonic() * _TICKS) * self._requests // self._seconds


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
