"""Who may make a call, and what it is charged to. This is checked before the call's handler runs."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum
from typing import Any, NamedTuple

from referee.service.api.quotas import Quotas
from referee.service.api.tokens import AUDIENCE, ENTRANT, GUEST, ORGANISER, Caller, Tokens
from referee.service.failures import Forbidden, Unauthenticated
from referee.service.settings import Guests, Settings


class Peer(NamedTuple):
    """What a transport knows of a client."""

    # Without the port. Clients that have no good token share their quota by this.
    address: str
    # The header of that name, not yet checked.
    authorization: str = ""


class Needs(Enum):
    """Each value is what a caller without it is told. Tokens are looked for in the request's `token`."""

    NOTHING = "nothing"
    ORGANISER_KEY = "the organiser key"
    MATCH_TOKEN = "a token of a match"
    SEAT_TOKEN = "a seat's token"
    ORGANISER_TOKEN = "the match's organiser token"
    EVENT_TOKEN = "a token of an event"
    INVITATION = "an invitation"
    ENTRANT_TOKEN = "an entrant's token"
    ENTRANT_OR_AUDIENCE_TOKEN = "an entrant's token, or the event's spectator token"


_FITS: dict[Needs, Callable[[Caller], object]] = {
    Needs.MATCH_TOKEN: lambda caller: caller.match,
    Needs.SEAT_TOKEN: lambda caller: caller.viewer is not None,
    Needs.ORGANISER_TOKEN: lambda caller: caller.role == ORGANISER,
    Needs.EVENT_TOKEN: lambda caller: caller.event,
    Needs.INVITATION: lambda caller: caller.uses,
    Needs.ENTRANT_TOKEN: lambda caller: caller.role == ENTRANT,
    Needs.ENTRANT_OR_AUDIENCE_TOKEN: lambda caller: caller.role in (ENTRANT, AUDIENCE),
}


@dataclass(frozen=True)
class Policy:
    needs: Needs
    # A request that has this field needs the organiser key instead.
    key_if_set: str = ""
    # Whether a large request counts as several.
    charged_by_size: bool = False
    # A search has a rate of its own, and is refused unless the server offers search.
    is_search: bool = False
    # An upload may be as large as the transport allows, and is not even parsed before the organiser key is checked.
    is_upload: bool = False
    # On a server that lets guests do this much, they need no organiser key.
    guests: Guests | None = None
    # Whether a request with a token costs the server as much as a guest's, and so counts against that rate too.
    is_costly: Callable[[Any], bool] | None = None


class AccessControl:
    def __init__(self, tokens: Tokens, quotas: Quotas, settings: Settings) -> None:
        self._tokens = tokens
        self._quotas = quotas
        self._offers_search = settings.search
        self._has_key = settings.organiser_key is not None
        self._guests = settings.guests

    def admit(self, policy: Policy, request: Any, peer: Peer) -> Caller:
        """Check a request and charge for it. It is a message, which has the field `token` if the policy needs one."""
        if policy.needs is Needs.NOTHING:
            self._quotas.requests.charge(peer.address)
            return Caller()
        if policy.needs is Needs.ORGANISER_KEY or (policy.key_if_set and request.HasField(policy.key_if_set)):
            return self.admit_organiser(policy, peer)
        try:
            caller = self._tokens.caller(request.token)
        except Unauthenticated:
            self._quotas.requests.charge(peer.address)
            raise
        size = request.ByteSize() if policy.charged_by_size else 0
        if policy.is_search:
            self._quotas.searches.charge(caller, size)
        else:
            self._quotas.charge(caller, size)
        if policy.is_search and not self._offers_search:
            raise Forbidden("Search is switched off on this server.")
        if not _FITS[policy.needs](caller):
            raise Forbidden(f"This call needs {policy.needs.value}.{_hint(caller)}")
        if self._has_key and policy.is_costly and policy.is_costly(request):
            self._quotas.charge_guest(peer.address)
        return caller

    def check_still_admitted(self, caller: Caller) -> None:
        """For a call that stays open: its token may have been revoked since."""
        self._tokens.check_current(caller)

    def admit_organiser(self, policy: Policy, peer: Peer) -> Caller:
        if self._has_key and not peer.authorization and policy.guests and policy.guests <= self._guests:
            self._quotas.charge_guest(peer.address)
            return Caller(role=GUEST)
        try:
            self._tokens.check_organiser_key(peer.authorization)
        except Unauthenticated:
            self._quotas.requests.charge(peer.address)
            raise
        self._quotas.organiser_requests.charge(None)
        return Caller()


def _hint(caller: Caller) -> str:
    if caller.uses:
        return " Trade this invitation for a token first, with `referee signup`."
    if caller.role == ENTRANT:
        return " With an entrant's token, enter the event: `referee enter`, or `enter` in the place of `play`."
    return ""
