"""The server's keys: the one that signs whatever is new, and those that it has replaced."""

from collections.abc import Sequence

from referee.replay import Signer
from referee.service.failures import Unavailable, WrongPhase


class KeyRing:
    def __init__(self, held: Sequence[Signer]) -> None:
        """`held` are the keys of the key file."""
        self.held = {signer.public_key: signer for signer in held}
        self.current = held[0]
        # The public halves of all that the database had before the current one, oldest first.
        self.earlier: list[str] = []

    def is_retired(self, public_key: str) -> bool:
        return public_key in self.earlier and public_key not in self.held

    def signer(self, public_key: str) -> Signer:
        """For a key as `Terms` or a ledger names it."""
        public_key = public_key or [*self.earlier, self.current.public_key][0]
        if self.is_retired(public_key):
            raise WrongPhase("The key of this match has been retired, so only its log is left.")
        if public_key not in self.held:
            raise Unavailable("Another server has a newer key. This one must be restarted with the new key file.")
        return self.held[public_key]
