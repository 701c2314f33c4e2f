"""A server is healthy for as long as the database stores its heartbeat."""

from collections.abc import Awaitable, Callable

from referee.service.context import Context
from referee.service.failures import DatabaseError
from referee.service.logs import log


class Health:
    def __init__(self, context: Context) -> None:
        self._context = context
        self._up: bool | None = None
        self._listeners: list[Callable[[bool], Awaitable[None]]] = []

    async def report_to(self, listener: Callable[[bool], Awaitable[None]]) -> None:
        """Tell a transport whether the server is healthy, at once and whenever that changes."""
        self._listeners.append(listener)
        await listener(bool(self._up))

    async def beat(self) -> None:
        cause = None
        try:
            await self._context.time.beat()
        except DatabaseError as error:
            cause = error.cause
        if self._up == (cause is None):
            return
        if cause is not None:
            log.error("database_down", cause=cause)
        elif self._up is not None:
            log.info("database_back")
        self._up = cause is None
        self._context.metrics.database_up.set(self._up)
        for listener in self._listeners:
            await listener(self._up)
