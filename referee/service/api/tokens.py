"""Tokens and the organiser key, which say who a caller is."""

import base64
import hmac
import re
from typing import NamedTuple

from referee.game import Viewer
from referee.replay import Signer
from referee.service.failures import Unauthenticated
from referee.service.terms import MATCH_ID

SPECTATOR = "spectator"
ORGANISER = "organiser"

_TOKEN = re.compile(rf"({MATCH_ID.pattern})\.(seat[0-9]{{1,2}}|{SPECTATOR}|{ORGANISER})\.[A-Za-z0-9_-]{{32}}")


class Caller(NamedTuple):
    """Whom a handler serves, as a checked token says. Both fields are empty if the call was let in without one."""

    match: str = ""
    role: str = ""

    @property
    def viewer(self) -> Viewer:
        return int(self.role[4:]) if self.role.startswith("seat") else None

    @property
    def seat(self) -> int:
        """For handlers whose policy lets only seats in."""
        seat = self.viewer
        assert seat is not None
        return seat


class Tokens:
    """Tokens are derived from the server key, so none is stored and any server can check or repeat one."""

    def __init__(self, signer: Signer, organiser_key: str | None) -> None:
        self._signer = signer
        self._organiser = None if organiser_key is None else self._signer.derive(f"bearer:{organiser_key}")

    def issue(self, match: str, role: str) -> str:
        proof = self._signer.derive(f"token:{match}:{role}")[:24]
        return f"{match}.{role}.{base64.urlsafe_b64encode(proof).decode()}"

    def caller(self, token: str) -> Caller:
        found = _TOKEN.fullmatch(token)
        if found is None or not hmac.compare_digest(token, self.issue(found[1], found[2])):
            raise Unauthenticated("This is not a token of this server." if token else "This call needs a token.")
        return Caller(found[1], found[2])

    def check_organiser_key(self, authorization: str) -> None:
        if self._organiser is None:
            return
        scheme, _, key = authorization.partition(" ")
        if scheme.lower() != "bearer":
            raise Unauthenticated("This call needs the organiser key, as the metadata `authorization: Bearer KEY`.")
        if not hmac.compare_digest(self._signer.derive(f"bearer:{key.strip()}"), self._organiser):
            raise Unauthenticated("This is not the organiser key of this server.")
