"""The whole service without a transport: it puts the parts together, and runs their regular chores."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import AsyncExitStack, asynccontextmanager, suppress

from referee.errors import UsageError
from referee.service.api.access import AccessControl
from referee.service.api.audience_handlers import AudienceHandlers
from referee.service.api.endpoint import endpoints
from referee.service.api.entrant_handlers import EntrantHandlers
from referee.service.api.organiser_handlers import OrganiserHandlers
from referee.service.api.quotas import Quotas
from referee.service.api.referee_handlers import RefereeHandlers
from referee.service.api.rules_handlers import RulesHandlers
from referee.service.api.search_handlers import SearchHandlers
from referee.service.api.stream_handlers import StreamHandlers
from referee.service.api.tokens import Tokens
from referee.service.context import Context
from referee.service.events.directory import POLL_SECONDS, EventDirectory
from referee.service.failures import DatabaseError
from referee.service.health import Health
from referee.service.logs import reported
from referee.service.matches.lobby import Lobby
from referee.service.matches.search_replicas import SearchReplicas
from referee.service.settings import Settings
from referee.service.storage.server_time import BEAT_SECONDS

DRAIN_SECONDS = 5


class Application:
    def __init__(self, context: Context) -> None:
        self.context = context
        self.health = Health(context)
        self.events = events = EventDirectory(context)
        self.lobby = lobby = Lobby(context, events.store_ending)
        self._searched = SearchReplicas(context, lobby)
        self._quotas = quotas = Quotas(context.limits)
        self.tokens = tokens = Tokens(context)
        routes = [
            *RefereeHandlers(context, lobby, tokens, quotas).routes(),
            *RulesHandlers(context, lobby).routes(),
            *StreamHandlers(context, lobby, quotas).routes(),
            *SearchHandlers(context, self._searched, quotas).routes(),
            *OrganiserHandlers(context, events, tokens).routes(),
            *EntrantHandlers(context, events, tokens).routes(),
            *AudienceHandlers(context, events, tokens).routes(),
        ]
        access = AccessControl(tokens, quotas, context.settings)
        self.endpoints = endpoints(routes, access, quotas, context.metrics)

    async def tidy(self) -> None:
        """The chores that need no database."""
        self.lobby.tick()
        self._quotas.forget_idle()
        self.context.metrics.streams.set(self._quotas.open_calls.open)
        self._searched.drop_idle()
        self.context.pool.sweep()

    def drain(self) -> None:
        """Send clients elsewhere, before the transports stop."""
        self.context.stopping = True
        self.lobby.end_streams()
        self.events.wake_attendees()


@asynccontextmanager
async def running(settings: Settings) -> AsyncIterator[Application]:
    async with AsyncExitStack() as stack:
        context = Context(settings)
        stack.push_async_callback(context.close, DRAIN_SECONDS)
        try:
            context.keys.earlier = await context.journal.open(*context.keys.held)
            await context.time.start()
            application = Application(context)
            await application.tokens.refresh()
        except DatabaseError as error:
            raise UsageError(f"cannot use {context.journal.name}: {error.cause}") from None
        await application.health.beat()
        # Each has a task of its own, so that a database that hangs does not stop the heartbeats on streams.
        chores = [
            (BEAT_SECONDS, application.health.beat),
            (1, application.tidy),
            (1, application.lobby.sweep),
            (POLL_SECONDS, application.events.poll),
            (POLL_SECONDS, application.tokens.refresh),
        ]
        for seconds, chore in chores:
            stack.callback(asyncio.create_task(_every(seconds, chore)).cancel)
        yield application


async def _every(seconds: float, chore: Callable[[], Awaitable[None]]) -> None:
    while True:
        await asyncio.sleep(seconds)
        try:
            with suppress(DatabaseError):  # `Health` reports it, once.
                await chore()
        except Exception as error:
            reported(error, chore=chore.__name__)
