"""The handlers of the calls of `EventService` that only read."""

from collections.abc import AsyncGenerator

from referee.service import wire
from referee.service.api.access import Needs, Policy
from referee.service.api.paging import page_of
from referee.service.api.routes import Route, ServerStream, Unary
from referee.service.api.tokens import AUDIENCE, SPECTATOR, Caller, Tokens
from referee.service.context import Context
from referee.service.events.directory import EventDirectory
from referee.service.events.messages import event_info
from referee.service.storage import event_queries as queries
from referee.service.workers.jobs import Describe
from referee.service.workers.state import Variant
from referee.v1 import event_pb2 as pb
from referee.v1.match_pb2 import Signed

_LINES_IN_A_PIECE = 200
_POLICY = Policy(Needs.ENTRANT_OR_AUDIENCE_TOKEN, key_if_set="event_id")


class AudienceHandlers:
    def __init__(self, context: Context, events: EventDirectory, tokens: Tokens) -> None:
        self._context = context
        self._events = events
        self._tokens = tokens

    def routes(self) -> list[Route]:
        return [
            Unary(pb.GetEventRequest, Policy(Needs.EVENT_TOKEN, key_if_set="event_id"), self.get_event),
            Unary(pb.GetStandingsRequest, _POLICY, self.get_standings),
            Unary(pb.ListPairingsRequest, _POLICY, self.list_pairings),
            ServerStream(pb.GetLedgerRequest, _POLICY, self.get_ledger),
        ]

    async def get_event(self, request: pb.GetEventRequest, caller: Caller) -> bytes:
        context, event = self._context, await self._events.find(caller.event or request.event_id)
        response = pb.GetEventResponse(event=event_info(event), head=Signed(json=event.progress.head))
        if not caller.role:
            response.spectator_token = self._tokens.issue(Caller(role=AUDIENCE, event=event.id))
        if caller.entrant:
            response.name = (await self._events.entrant(caller.entrant)).name
        if not request.with_game:
            return wire.encoded(response)
        rules = response.event.terms.rules
        variant = Variant(await context.rule_sets.stored(rules.hash), dict(rules.options))
        described = await context.pool.for_play(variant.rules).ask(Describe(variant))
        return wire.encoded(response) + wire.field(pb.GetEventResponse.GAME_FIELD_NUMBER, described)

    async def get_standings(self, request: pb.GetStandingsRequest, caller: Caller) -> pb.GetStandingsResponse:
        return await self._context.tasks.shield(self._events.standings(caller.event or request.event_id))

    async def list_pairings(self, request: pb.ListPairingsRequest, caller: Caller) -> pb.ListPairingsResponse:
        before, size = page_of(request)
        event = await self._events.find(caller.event or request.event_id)
        name = (await self._events.entrant_named(event.key, request.name)).name if request.name else ""
        own = (await self._events.entrant(caller.entrant)).name if caller.entrant else None
        found = await self._context.journal.read(queries.pairings, event.key, before, size + 1, name, request.running)
        response = pb.ListPairingsResponse(next_page_token=str(found[size - 1][0].key) if len(found) > size else "")
        for match, number in found[:size]:
            pairing = response.pairings.add(match=match.terms.message(match.phase, match.result), round=number)
            if own is None or own in match.terms.players:
                pairing.spectator_token = self._tokens.issue(caller.in_match(match.terms.id, SPECTATOR))
        return response

    async def get_ledger(
        self, request: pb.GetLedgerRequest, caller: Caller
    ) -> AsyncGenerator[pb.GetLedgerResponse, None]:
        event, done = await self._events.find(caller.event or request.event_id), min(request.skip, queries.RUNNING)
        while True:
            lines = await self._context.journal.read(queries.lines, event.key, done, _LINES_IN_A_PIECE)
            if lines:
                yield pb.GetLedgerResponse(text="".join(f"{line}\n" for line in lines))
            if len(lines) < _LINES_IN_A_PIECE:
                return
            done += len(lines)
