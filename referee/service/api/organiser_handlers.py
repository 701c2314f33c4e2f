"""The handlers of the calls of `EventService` that need the organiser key."""

import secrets

from referee.ledger.terms import MOST_ENTRANTS
from referee.service.api.access import Needs, Policy
from referee.service.api.paging import page_of
from referee.service.api.routes import Route, Unary
from referee.service.api.tokens import AUDIENCE, ENTRANT, INVITATION, Caller, Tokens
from referee.service.context import Context
from referee.service.events.directory import EventDirectory
from referee.service.events.messages import event_info
from referee.service.events.step import Step
from referee.service.failures import Invalid, WrongPhase
from referee.service.storage import event_queries as queries
from referee.v1 import event_pb2 as pb

_INVITATIONS_AT_ONCE = 1_000
_LARGEST_PAGE = 100
_POLICY = Policy(Needs.ORGANISER_KEY)


class OrganiserHandlers:
    def __init__(self, context: Context, events: EventDirectory, tokens: Tokens) -> None:
        self._context = context
        self._events = events
        self._tokens = tokens

    def routes(self) -> list[Route]:
        return [
            Unary(pb.OpenEventRequest, _POLICY, self.open_event),
            Unary(pb.InviteRequest, _POLICY, self.invite),
            Unary(pb.StartEventRequest, _POLICY, self.start_event),
            Unary(pb.CloseEventRequest, _POLICY, self.close_event),
            Unary(pb.ReissueEntrantTokenRequest, _POLICY, self.reissue_entrant_token),
            Unary(pb.ListEventsRequest, _POLICY, self.list_events),
        ]

    async def open_event(self, request: pb.OpenEventRequest, _: Caller) -> pb.OpenEventResponse:
        event = await self._context.tasks.shield(self._events.open(request))
        token = self._tokens.issue(Caller(role=AUDIENCE, event=event.id))
        return pb.OpenEventResponse(event=event_info(event), spectator_token=token)

    async def invite(self, request: pb.InviteRequest, _: Caller) -> pb.InviteResponse:
        if request.count > _INVITATIONS_AT_ONCE:
            raise Invalid(f"`count` is at most {_INVITATIONS_AT_ONCE:,}.")
        if request.uses > MOST_ENTRANTS:
            raise Invalid(f"`uses` is at most {MOST_ENTRANTS:,}, since no event has room for more entrants.")
        event = await self._events.find(request.event_id)
        if event.progress.phase >= pb.EVENT_PHASE_CLOSING:
            raise WrongPhase("The event has been closed.")
        roles = [f"{INVITATION}{request.uses or 1}x{secrets.token_bytes(6).hex()}" for _ in range(request.count or 1)]
        invitations = [Caller(role=role, event=event.id) for role in roles]
        tokens = self._tokens
        await self._context.tasks.shield(tokens.revoke(invitations[0]) if request.revoke_earlier else tokens.refresh())
        return pb.InviteResponse(invitations=map(tokens.latest, invitations))

    async def start_event(self, request: pb.StartEventRequest, _: Caller) -> pb.StartEventResponse:
        event = await self._events.live(request.event_id)
        await event.change(Step.start)
        return pb.StartEventResponse(event=event_info(event.stored))

    async def close_event(self, request: pb.CloseEventRequest, _: Caller) -> pb.CloseEventResponse:
        event = await self._events.live(request.event_id)
        await event.change(Step.close)
        return pb.CloseEventResponse(event=event_info(event.stored))

    async def reissue_entrant_token(
        self, request: pb.ReissueEntrantTokenRequest, _: Caller
    ) -> pb.ReissueEntrantTokenResponse:
        event = await self._events.live(request.event_id)
        entrant = await self._events.entrant_named(event.stored.key, request.name)
        holder = Caller(role=ENTRANT, event=event.stored.id, entrant=entrant.id)
        await self._context.tasks.shield(self._tokens.revoke(holder))
        event.attendees.wake([entrant.name])
        return pb.ReissueEntrantTokenResponse(token=self._tokens.latest(holder))

    async def list_events(self, request: pb.ListEventsRequest, _: Caller) -> pb.ListEventsResponse:
        after, size = page_of(request, _LARGEST_PAGE)
        found = await self._context.journal.read(queries.events, after, size + 1)
        return pb.ListEventsResponse(
            events=map(event_info, found[:size]), next_page_token=str(found[size - 1].key) if len(found) > size else ""
        )
