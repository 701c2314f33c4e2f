"""Who may make a call, and what it is charged to. This is checked before the call's handler runs."""

from dataclasses import dataclass
from enum import Enum, auto
from typing import Any, NamedTuple

from referee.service.api.quotas import Quotas
from referee.service.api.tokens import ORGANISER, Caller, Tokens
from referee.service.failures import Forbidden, Unauthenticated


class Peer(NamedTuple):
    """What a transport knows of a client."""

    # Without the port. Clients that have no good token share their quota by this.
    address: str
    # The header of that name, not yet checked.
    authorization: str = ""


class Needs(Enum):
    NOTHING = auto()
    ORGANISER_KEY = auto()
    # These three are looked for in the request's `token`.
    ANY_TOKEN = auto()
    SEAT_TOKEN = auto()
    ORGANISER_TOKEN = auto()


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


class AccessControl:
    def __init__(self, tokens: Tokens, quotas: Quotas, offers_search: bool) -> None:
        self._tokens = tokens
        self._quotas = quotas
        self._offers_search = offers_search

    def admit(self, policy: Policy, request: Any, peer: Peer) -> Caller:
        """Check a request and charge for it. It is a message, which has the field `token` if the policy needs one."""
        if policy.needs is Needs.NOTHING:
            self._quotas.requests.charge(peer.address)
            return Caller()
        if policy.needs is Needs.ORGANISER_KEY or (policy.key_if_set and request.HasField(policy.key_if_set)):
            return self.admit_organiser(peer)
        try:
            caller = self._tokens.caller(request.token)
        except Unauthenticated:
            self._quotas.requests.charge(peer.address)
            raise
        rate = self._quotas.searches if policy.is_search else self._quotas.requests
        rate.charge(caller, request.ByteSize() if policy.charged_by_size else 0)
        if policy.is_search and not self._offers_search:
            raise Forbidden("Search is switched off on this server.")
        if policy.needs is Needs.SEAT_TOKEN and caller.viewer is None:
            raise Forbidden("This call needs a seat's token.")
        if policy.needs is Needs.ORGANISER_TOKEN and caller.role != ORGANISER:
            raise Forbidden("This call needs the match's organiser token.")
        return caller

    def admit_organiser(self, peer: Peer) -> Caller:
        try:
            self._tokens.check_organiser_key(peer.authorization)
        except Unauthenticated:
            self._quotas.requests.charge(peer.address)
            raise
        self._quotas.organiser_requests.charge(None)
        return Caller()
