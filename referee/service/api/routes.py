"""A route gives a call its policy and its handler. The type of its request says which call that is.

A handler takes the request and a `Caller`. It returns or yields responses, or raises a `ServiceError`. It can be
cancelled at any `await`, so it changes a match only inside `Tasks.shield`.
"""

from collections.abc import AsyncGenerator, AsyncIterator, Awaitable, Callable
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from google.protobuf.message import Message

from referee.service.api.access import Policy
from referee.service.api.tokens import Caller

M = TypeVar("M", bound=Message)

# A message, or its bytes if it was put together from serialised parts: see `wire.py`.
Response = Message | bytes


@dataclass(frozen=True)
class Unary(Generic[M]):
    request: type[M]
    policy: Policy
    handler: Callable[[M, Caller], Awaitable[Response]]


@dataclass(frozen=True)
class ServerStream(Generic[M]):
    request: type[M]
    policy: Policy
    handler: Callable[[M, Caller], AsyncGenerator[Response, None]]


@dataclass(frozen=True)
class TwoWayStream(Generic[M]):
    """The client's first message must have a `join`, which the policy applies to. Later ones are charged by size."""

    request: type[M]
    policy: Policy
    handler: Callable[[AsyncIterator[M], Caller], AsyncGenerator[Response, None]]


Route = Unary[Any] | ServerStream[Any] | TwoWayStream[Any]
