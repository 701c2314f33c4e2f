"""Failures that a client is told of. Each class has a code, and its message is safe to send."""

import traceback
from enum import Enum, auto
from pathlib import Path

from referee.errors import RefereeError


class Code(Enum):
    """The kinds of failure. An adapter turns each into its transport's status, and metrics are labelled by name."""

    INTERNAL = auto()
    INVALID_ARGUMENT = auto()
    UNAUTHENTICATED = auto()
    PERMISSION_DENIED = auto()
    NOT_FOUND = auto()
    ALREADY_EXISTS = auto()
    FAILED_PRECONDITION = auto()
    RESOURCE_EXHAUSTED = auto()
    UNAVAILABLE = auto()


class ServiceError(RefereeError):
    code = Code.INTERNAL


class Invalid(ServiceError):
    code = Code.INVALID_ARGUMENT


class Unauthenticated(ServiceError):
    code = Code.UNAUTHENTICATED


class Forbidden(ServiceError):
    code = Code.PERMISSION_DENIED


class NotFound(ServiceError):
    code = Code.NOT_FOUND


class Taken(ServiceError):
    code = Code.ALREADY_EXISTS


class WrongPhase(ServiceError):
    code = Code.FAILED_PRECONDITION


class OverLimit(ServiceError):
    code = Code.RESOURCE_EXHAUSTED


class Unavailable(ServiceError):
    code = Code.UNAVAILABLE


class DatabaseError(Unavailable):
    """The database failed. A write may or may not have been stored. `cause` is for the operator only."""

    def __init__(self, cause: str) -> None:
        super().__init__("The server cannot use its database: it is full or out of reach. Try again.")
        self.cause = " ".join(cause.split())


class Bug(Exception):
    """An unexpected exception in a worker, with its `trace_of` as the arguments."""


def raise_if_unreadable(error: RefereeError) -> None:
    """The compiler also refuses rules when it cannot open a bundled file. That is no mistake of the client's."""
    if isinstance(error.__context__, OSError):
        raise error.__context__ from None


def is_servers_fault(error: Exception) -> bool:
    return not isinstance(error, ServiceError) or error.code in (Code.INTERNAL, Code.UNAVAILABLE)


def trace_of(error: BaseException) -> list[str]:
    """Where an unexpected exception came from. Its text is left out, since that could name a hidden card."""
    frames = traceback.extract_tb(error.__traceback__)
    places = [f"{Path(frame.filename).name}:{frame.lineno} {frame.name}" for frame in frames]
    return [*places, *error.args] if isinstance(error, Bug) else [*places, type(error).__name__]
