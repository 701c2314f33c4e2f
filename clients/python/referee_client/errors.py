"""What can go wrong, typed by whose fault it is."""

from collections.abc import Sequence

from referee.v1.game_pb2 import Diagnostic


class ClientError(Exception):
    """The base of every error that this package raises."""


class BadSettings(ClientError):
    """The address, the token or the TLS roots are missing or cannot be used."""


class Unreachable(ClientError):
    """No server answered for as long as the connection's patience lasted."""


class ServerError(ClientError):
    """The server turned a call down. `status` is the name of a gRPC status, such as `UNAUTHENTICATED`."""

    def __init__(self, status: str, message: str) -> None:
        super().__init__(status, message)
        self.status = status
        self.message = message

    def __str__(self) -> str:
        return self.message


class Refused(ClientError):
    """A move was not accepted, and nothing changed. With the code `requirement`, `requirement` names the rule."""

    def __init__(self, code: str, message: str, requirement: str = "") -> None:
        super().__init__(code, message, requirement)
        self.code = code
        self.message = message
        self.requirement = requirement

    @property
    def too_late(self) -> bool:
        """The decision is no longer open, so there is nothing to correct."""
        return self.code in ("stale", "game_over")

    def __str__(self) -> str:
        return f"{self.message} [{self.code}]"


class BadRules(ClientError):
    """Uploaded rule files do not compile."""

    def __init__(self, diagnostics: Sequence[Diagnostic]) -> None:
        super().__init__(diagnostics)
        self.diagnostics = diagnostics

    def __str__(self) -> str:
        return "\n".join(f"{found.file}:{found.line}:{found.column}: {found.message}" for found in self.diagnostics)


class BadProof(ClientError):
    """What the server signed is not what this seat sent and was told."""


class Aborted(ClientError):
    """A local world cannot go on, and has no result. `reason` names the line that went wrong, or the limit passed."""

    def __init__(self, reason: str) -> None:
        super().__init__(reason)
        self.reason = reason

    def __str__(self) -> str:
        return f"the world was aborted: {self.reason}"


class BadModule(ClientError):
    """The server's module cannot be run here."""
