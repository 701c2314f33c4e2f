"""Tokens and the organiser key, which say who a caller is."""

import base64
import hmac
import re
from collections import Counter
from typing import NamedTuple

from referee.game import Viewer
from referee.replay import Signer
from referee.service.context import Context
from referee.service.failures import Unauthenticated
from referee.service.storage.store import Store
from referee.service.terms import MATCH_ID

# The roles in a match are these two, and `seat0` and so on.
SPECTATOR, ORGANISER = "spectator", "organiser"
# The roles in an event. An invitation's goes on with how many may use it, an `x`, and what tells it from the others.
ENTRANT, AUDIENCE, INVITATION = "entrant", "audience", "invitation"
# The role of a caller that was let in without the organiser key, where that is needed otherwise. No token has it.
GUEST = "guest"

_TOKEN = re.compile(
    rf"(?P<id>{MATCH_ID.pattern})\.(?:(?P<in_match>seat[0-9]{{1,2}}|{SPECTATOR}|{ORGANISER})"
    rf"|(?P<in_event>{ENTRANT}|{AUDIENCE}|{INVITATION}[0-9]{{1,4}}x[0-9a-f]{{12}}))"
    r"(?:-e(?P<entrant>[0-9a-f]{16}))?(?:-g(?P<generation>[0-9]{1,9}))?\.[A-Za-z0-9_-]{32}"
)


class Caller(NamedTuple):
    """Whom a handler serves, as a checked token says. Without one, all is empty but for a guest's role."""

    match: str = ""
    role: str = ""
    # In place of `match`, for a role in an event.
    event: str = ""
    # The id of the entrant that was given the token, which may be that of a match.
    entrant: str = ""
    # How often its holder's tokens had been reissued by then.
    generation: int = 0

    @property
    def viewer(self) -> Viewer:
        return int(self.role[4:]) if self.role.startswith("seat") else None

    @property
    def seat(self) -> int:
        """For handlers whose policy lets only seats in."""
        seat = self.viewer
        assert seat is not None
        return seat

    @property
    def holder(self) -> str:
        """The tokens of one holder are revoked together: an entrant's, a seat's, or the invitations to an event."""
        return self.entrant or f"{self.event or self.match}.{INVITATION if self.uses else self.role}"

    @property
    def uses(self) -> int:
        """How many entrants may sign up with it."""
        return int(self.role.removeprefix(INVITATION).partition("x")[0]) if self.role.startswith(INVITATION) else 0

    def in_match(self, match: str, role: str) -> "Caller":
        """The same entrant, if it is one, in a role at a match."""
        return Caller(match, role, "", self.entrant, self.generation)


class Tokens:
    """Tokens are derived from the server key, so none is stored and any server can check or repeat one."""

    def __init__(self, context: Context) -> None:
        self._keys = context.keys
        self._journal = context.journal
        key = context.settings.organiser_key
        self._organiser = None if key is None else self._keys.current.derive(f"bearer:{key}")
        self._generations = Counter[str]()
        self._reissues_seen = 0

    def issue(self, caller: Caller) -> str:
        return _token(self._keys.current, caller)

    def latest(self, caller: Caller) -> str:
        """Its token in the holder's present generation."""
        return self.issue(caller._replace(generation=self._generations[caller.holder]))

    async def revoke(self, caller: Caller) -> None:
        """Begin a new generation of its holder's tokens."""
        await self._journal.write(Store.reissue, caller.holder)
        await self.refresh()

    async def refresh(self) -> None:
        """Learn what any server has revoked."""
        for number, holder in await self._journal.read(Store.reissues, self._reissues_seen):
            if number > self._reissues_seen:
                self._reissues_seen = number
                self._generations[holder] += 1

    def caller(self, token: str) -> Caller:
        if found := _TOKEN.fullmatch(token):
            match, event = (found["id"], "") if found["in_match"] else ("", found["id"])
            role, generation = found["in_match"] or found["in_event"], int(found["generation"] or 0)
            caller = Caller(match, role, event, found["entrant"] or "", generation)
            if any(hmac.compare_digest(token, _token(signer, caller)) for signer in self._keys.held.values()):
                self.check_current(caller)
                return caller
        raise Unauthenticated("This is not a token of this server." if token else "This call needs a token.")

    def check_current(self, caller: Caller) -> None:
        if self._generations and caller.generation < self._generations[caller.holder]:
            raise Unauthenticated("This token has been revoked. Ask the organiser for the new one.")

    def check_organiser_key(self, authorization: str) -> None:
        if self._organiser is None:
            return
        scheme, _, key = authorization.partition(" ")
        if scheme.lower() != "bearer":
            raise Unauthenticated("This call needs the organiser key, as the metadata `authorization: Bearer KEY`.")
        if not hmac.compare_digest(self._keys.current.derive(f"bearer:{key.strip()}"), self._organiser):
            raise Unauthenticated("This is not the organiser key of this server.")


def _token(signer: Signer, caller: Caller) -> str:
    subject, role = caller.match or caller.event, caller.role
    role += f"-e{caller.entrant}" if caller.entrant else ""
    role += f"-g{caller.generation}" if caller.generation else ""
    proof = signer.derive(f"token:{subject}:{role}")[:24]
    return f"{subject}.{role}.{base64.urlsafe_b64encode(proof).decode()}"
