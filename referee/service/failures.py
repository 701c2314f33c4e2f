"""Failures that a client is told of. Each class is one gRPC status, and its message is safe to send."""

import traceback
from pathlib import Path

from referee.errors import RefereeError


class ServiceError(RefereeError):
    status = "INTERNAL"


class Invalid(ServiceError):
    status = "INVALID_ARGUMENT"


class Unauthenticated(ServiceError):
    status = "UNAUTHENTICATED"


class Forbidden(ServiceError):
    status = "PERMISSION_DENIED"


class NotFound(ServiceError):
    status = "NOT_FOUND"


class Taken(ServiceError):
    status = "ALREADY_EXISTS"


class WrongPhase(ServiceError):
    status = "FAILED_PRECONDITION"


class OverLimit(ServiceError):
    status = "RESOURCE_EXHAUSTED"


class Unavailable(ServiceError):
    status = "UNAVAILABLE"


class DatabaseError(Unavailable):
    """The database failed. A write may or may not have been stored. `cause` is for the operator only."""

    def __init__(self, cause: str) -> None:
        super().__init__("The server cannot use its database: it is full or out of reach. Try again.")
        self.cause = " ".join(cause.split())


class Bug(Exception):
    """An unexpected exception in a worker, as `trace_of` told it."""


def raise_machine_trouble(error: RefereeError) -> None:
    """The compiler also refuses rules when it lacks memory or cannot open a file, which is no mistake of theirs."""
    if isinstance(error.__context__, (MemoryError, OSError)):
        raise error.__context__ from None


def is_servers_fault(error: Exception) -> bool:
    return not isinstance(error, ServiceError) or error.status in (ServiceError.status, Unavailable.status)


def trace_of(error: BaseException) -> list[str]:
    """Where an unexpected exception came from. Its text is left out, since that could name a hidden card."""
    frames = traceback.extract_tb(error.__traceback__)
    places = [f"{Path(frame.filename).name}:{frame.lineno} {frame.name}" for frame in frames]
    return [*places, *error.args] if isinstance(error, Bug) else [*places, type(error).__name__]
