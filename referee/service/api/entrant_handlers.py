"""The handlers of the calls of `EventService` by which an entrant takes part."""

import asyncio
import secrets
from collections.abc import AsyncGenerator
from contextlib import aclosing

import orjson

from referee.service import wire
from referee.service.api.access import Needs, Policy
from referee.service.api.routes import Route, ServerStream, Unary
from referee.service.api.tokens import ENTRANT, Caller, Tokens
from referee.service.context import Context
from referee.service.events.directory import EventDirectory
from referee.service.events.live_event import LiveEvent
from referee.service.events.messages import event_info
from referee.service.events.names import checked_name, folded
from referee.service.events.practice import add_practice, seat_of
from referee.service.events.presence import Wishes
from referee.service.failures import Forbidden, Unavailable
from referee.service.storage import event_queries as queries
from referee.service.storage.event_queries import StoredEntrant
from referee.service.terms import Terms, check_text
from referee.v1 import event_pb2 as pb
from referee.v1.match_pb2 import Signed

_NEWS_AT_ONCE = 500


class EntrantHandlers:
    def __init__(self, context: Context, events: EventDirectory, tokens: Tokens) -> None:
        self._context = context
        self._events = events
        self._tokens = tokens

    def routes(self) -> list[Route]:
        return [
            Unary(pb.SignUpRequest, Policy(Needs.INVITATION), self.sign_up),
            ServerStream(pb.AttendRequest, Policy(Needs.ENTRANT_TOKEN), self.attend),
            Unary(pb.WithdrawRequest, Policy(Needs.ENTRANT_TOKEN, key_if_set="event_id"), self.withdraw),
            Unary(pb.PractiseRequest, Policy(Needs.ENTRANT_TOKEN, charged_by_size=True), self.practise),
        ]

    async def sign_up(self, request: pb.SignUpRequest, caller: Caller) -> pb.SignUpResponse:
        check_text("request_id", request.request_id)
        name, event = checked_name(request.name), await self._events.live(caller.event)
        origin = orjson.dumps([caller.event, caller.role, name, request.request_id or secrets.token_hex(16)]).decode()
        entrant_id = self._context.signer.derive(f"entrant:{origin}")[:8].hex()
        new = StoredEntrant(entrant_id, event.stored.key, name, folded(name), caller.role, 0)
        entrant = await event.change(lambda step: step.sign_up(new, caller.uses))
        [head] = await self._context.journal.read(queries.lines, entrant.event, entrant.joined - 1, 1)
        # Always of the first generation, or a retry would undo a revocation.
        token = self._tokens.issue(Caller(role=ENTRANT, event=caller.event, entrant=entrant.id))
        return pb.SignUpResponse(token=token, name=name, event=event_info(event.stored), head=Signed(json=head))

    async def withdraw(self, request: pb.WithdrawRequest, caller: Caller) -> pb.WithdrawResponse:
        event = await self._events.live(caller.event or request.event_id)
        if caller.entrant:
            entrant = await self._events.entrant(caller.entrant)
            if request.name and folded(request.name) != entrant.folded:
                raise Forbidden("An entrant can withdraw only itself.")
        else:
            entrant = await self._events.entrant_named(event.stored.key, request.name)
        await event.change(lambda step: step.withdraw(entrant.name, not caller.entrant, request.undo))
        return pb.WithdrawResponse(head=Signed(json=event.stored.progress.head))

    async def practise(self, request: pb.PractiseRequest, caller: Caller) -> pb.PractiseResponse:
        check_text("request_id", request.request_id)
        entrant, event = await self._events.entrant(caller.entrant), await self._events.live(caller.event)
        terms = await event.change(lambda step: add_practice(step, entrant, request))
        return pb.PractiseResponse(assignment=self._assignment(caller, terms, seat_of(terms, entrant.name), None))

    async def attend(self, request: pb.AttendRequest, caller: Caller) -> AsyncGenerator[pb.AttendResponse, None]:
        context = self._context
        entrant, event = await self._events.entrant(caller.entrant), await self._events.live(caller.event)
        progress = (await self._events.find(caller.event)).progress
        wishes = Wishes(request.matches_at_once or 1, request.accept_practice, progress.running + progress.finished)
        with event.attendees.attending(entrant.name, wishes) as has_news:
            if event.stored.progress.phase != pb.EVENT_PHASE_FINISHED:
                await event.change(lambda _: None)
            async with aclosing(self._news(event, entrant, caller, request.cursor)) as news:
                async for response in news:
                    if response is not None:
                        yield response
                        continue
                    while not context.stopping and not await _is_set_within(has_news, context.limits.heartbeat_seconds):
                        yield pb.AttendResponse()
                    has_news.clear()
                    self._tokens.check_current(caller)
                    if context.stopping:
                        raise Unavailable("The server is stopping.")

    async def _news(
        self, event: LiveEvent, entrant: StoredEntrant, caller: Caller, cursor: int
    ) -> AsyncGenerator[pb.AttendResponse | None, None]:
        """None stands for having told all that there is so far. News is read as it is sent, so none ever queues up."""
        stage, assigned = None, set[str]()
        while True:
            stored = event.stored
            if stage != (stage := (stored.progress.phase, stored.progress.round)):
                head = Signed(json=stored.progress.head)
                yield pb.AttendResponse(event=event_info(stored), head=head, name=entrant.name, cursor=cursor)
            rows = await self._context.journal.read(queries.news, stored.key, entrant.name, cursor, _NEWS_AT_ONCE)
            running = set()
            for row in rows:
                terms = Terms.from_json(row.terms)
                if row.result is not None:
                    result, cursor = wire.result(orjson.loads(row.result)["entry"]), row.ended
                    assignment = self._assignment(caller, terms, row.seat, row.pairing)
                    report = pb.MatchReport(assignment=assignment, result=result, head=Signed(json=row.result))
                    yield pb.AttendResponse(report=report, cursor=cursor)
                    continue
                running.add(terms.id)
                if terms.id not in assigned:
                    yield pb.AttendResponse(
                        assignment=self._assignment(caller, terms, row.seat, row.pairing), cursor=cursor
                    )
            if len(rows) == _NEWS_AT_ONCE and len(running) < len(rows):
                assigned |= running
            elif stored.progress.phase == pb.EVENT_PHASE_FINISHED:
                return
            else:
                assigned = running
                yield None

    def _assignment(self, caller: Caller, terms: Terms, seat: int, pairing: str | None) -> pb.Assignment:
        return pb.Assignment(
            match_id=terms.id,
            seat=seat,
            seat_token=self._tokens.issue(caller.in_match(terms.id, f"seat{seat}")),
            players=terms.players,
            practice=terms.practice,
            head=None if pairing is None else Signed(json=pairing),
        )


async def _is_set_within(flag: asyncio.Event, seconds: float) -> bool:
    try:
        async with asyncio.timeout(seconds):
            return await flag.wait()
    except TimeoutError:
        return False
