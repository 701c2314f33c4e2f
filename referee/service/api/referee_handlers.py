"""The handlers of `RefereeService`, except for those in `rules_handlers.py` and `stream_handlers.py`."""

import asyncio
import itertools
from collections.abc import AsyncGenerator, AsyncIterator, Iterator
from dataclasses import asdict
from importlib import metadata

from referee.bots import BOT_NAMES
from referee.game import bundled_names
from referee.service import wire
from referee.service.api.access import Needs, Policy
from referee.service.api.paging import page_of
from referee.service.api.quotas import Quotas
from referee.service.api.routes import Route, ServerStream, Unary
from referee.service.api.tokens import GUEST, ORGANISER, SPECTATOR, Caller, Tokens
from referee.service.context import Context
from referee.service.failures import Invalid, WrongPhase
from referee.service.matches import operations
from referee.service.matches.broadcaster import UPDATE
from referee.service.matches.lobby import Lobby
from referee.service.settings import Guests
from referee.service.storage.store import Store
from referee.service.terms import check_text
from referee.service.workers.actions import Abort, Forfeit
from referee.service.workers.jobs import MakeReplay
from referee.v1 import referee_pb2 as pb
from referee.v1.match_pb2 import PHASE_FINISHED, PHASE_SEATING, Phase

_PIECE = 2**18
_MOST_TAPS = 8


class RefereeHandlers:
    def __init__(self, context: Context, lobby: Lobby, tokens: Tokens, quotas: Quotas) -> None:
        self._context = context
        self._tasks = context.tasks
        self._lobby = lobby
        self._tokens = tokens
        self._quotas = quotas
        self._making_replay = asyncio.Lock()
        needs_key = context.settings.organiser_key is not None
        self._about = pb.GetServerResponse(
            version=metadata.version("referee"),
            public_key=context.signer.public_key,
            earlier_public_keys=context.keys.earlier,
            bundled_rules=bundled_names(),
            search=context.settings.search,
            limits=asdict(context.limits),
            bots=BOT_NAMES,
            needs_key=needs_key,
            guests=pb.Guests.ValueType(context.settings.guests if needs_key else Guests.UPLOADS),
        )

    def routes(self) -> list[Route]:
        rematching = Policy(Needs.MATCH_TOKEN, is_costly=lambda request: not request.only_if_made)
        return [
            Unary(pb.GetServerRequest, Policy(Needs.NOTHING), self.get_server),
            Unary(pb.CreateMatchRequest, Policy(Needs.ORGANISER_KEY, guests=Guests.BUNDLED), self.create_match),
            Unary(pb.ListMatchesRequest, Policy(Needs.ORGANISER_KEY), self.list_matches),
            Unary(pb.EndMatchRequest, Policy(Needs.ORGANISER_TOKEN, key_if_set="match_id"), self.end_match),
            Unary(pb.ReissueSeatTokenRequest, Policy(Needs.ORGANISER_KEY), self.reissue_seat_token),
            Unary(pb.TakeSeatRequest, Policy(Needs.SEAT_TOKEN), self.take_seat),
            Unary(pb.RevealEntropyRequest, Policy(Needs.SEAT_TOKEN), self.reveal_entropy),
            Unary(pb.SubmitMoveRequest, Policy(Needs.SEAT_TOKEN, charged_by_size=True), self.submit_move),
            Unary(pb.ExplainMoveRequest, Policy(Needs.SEAT_TOKEN, charged_by_size=True), self.explain_move),
            Unary(pb.ResignRequest, Policy(Needs.SEAT_TOKEN), self.resign),
            Unary(pb.RematchRequest, rematching, self.rematch),
            Unary(pb.GetReceiptRequest, Policy(Needs.SEAT_TOKEN), self.get_receipt),
            ServerStream(pb.GetLogRequest, Policy(Needs.MATCH_TOKEN, key_if_set="match_id"), self.get_log),
            ServerStream(pb.GetReplayRequest, Policy(Needs.MATCH_TOKEN, is_costly=lambda _: True), self.get_replay),
        ]

    async def get_server(self, request: pb.GetServerRequest, caller: Caller) -> pb.GetServerResponse:
        return self._about

    async def create_match(self, request: pb.CreateMatchRequest, caller: Caller) -> pb.CreateMatchResponse:
        terms = await self._tasks.shield(self._lobby.create(request, caller.role == GUEST))

        def issue(role: str) -> str:
            return self._tokens.latest(Caller(terms.id, role))

        return pb.CreateMatchResponse(
            match=terms.message(PHASE_SEATING, None),
            seat_tokens=["" if terms.has_bot(seat) else issue(f"seat{seat}") for seat in range(terms.seats)],
            spectator_token=issue(SPECTATOR),
            organiser_token=issue(ORGANISER),
        )

    async def list_matches(self, request: pb.ListMatchesRequest, caller: Caller) -> pb.ListMatchesResponse:
        after, size = page_of(request)
        if request.phase not in Phase.values():
            raise Invalid(f"`phase` has no value {request.phase}.")
        texts = {"game": request.game, "label": request.label, "rules_hash": request.rules_hash}
        for name, text in texts.items():
            check_text(name, text)
        found = await self._context.journal.read(Store.matches, after, size + 1, {**texts, "phase": request.phase})
        return pb.ListMatchesResponse(
            matches=[match.terms.message(match.phase, match.result) for match in found[:size]],
            next_page_token=str(found[size - 1].key) if len(found) > size else "",
        )

    async def end_match(self, request: pb.EndMatchRequest, caller: Caller) -> pb.EndMatchResponse:
        check_text("note", request.note)
        room = await self._lobby.room(caller.match or request.match_id)
        losers = [*request.forfeit_seats, *([request.forfeit_seat] if request.HasField("forfeit_seat") else ())]
        if losers and max(losers) >= room.terms.seats:
            raise Invalid(f"The match has no seat {max(losers)}.")
        action = Forfeit(losers, "forfeit") if losers else Abort("organiser", request.note)
        result = await self._tasks.shield(operations.end(room, action))
        return pb.EndMatchResponse(result=wire.result(result) if result else None)

    async def reissue_seat_token(self, request: pb.ReissueSeatTokenRequest, _: Caller) -> pb.ReissueSeatTokenResponse:
        terms = (await self._lobby.find(request.match_id)).terms
        if terms.event:
            raise WrongPhase("This is a match of an event. Reissue the entrant's token, which revokes its seats' too.")
        if request.seat >= terms.seats:
            raise Invalid(f"The match has no seat {request.seat}.")
        if terms.has_bot(request.seat):
            raise Invalid(f"A built-in bot has seat {request.seat}, so there is no token for it.")
        seat = Caller(terms.id, f"seat{request.seat}")
        await self._tasks.shield(self._tokens.revoke(seat))
        return pb.ReissueSeatTokenResponse(token=self._tokens.latest(seat))

    async def take_seat(self, request: pb.TakeSeatRequest, caller: Caller) -> bytes:
        room = await self._lobby.room(caller.match)
        await self._tasks.shield(operations.take_seat(room, caller.seat, request.entropy_hash))
        return wire.field(UPDATE, await self._tasks.shield(operations.snapshot(room, caller.seat, 0)))

    async def reveal_entropy(self, request: pb.RevealEntropyRequest, caller: Caller) -> pb.RevealEntropyResponse:
        room = await self._lobby.room(caller.match)
        await self._tasks.shield(operations.reveal(room, caller.seat, request.entropy))
        return pb.RevealEntropyResponse()

    async def submit_move(self, request: pb.SubmitMoveRequest, caller: Caller) -> pb.SubmitMoveResponse:
        room, seat = await self._lobby.room(caller.match), caller.seat
        judged = await self._tasks.shield(operations.submit(room, seat, request.decision_id, request.move, None, True))
        if judged.made:
            self._quotas.refund_move(caller)
        return pb.SubmitMoveResponse(verdict=judged.verdict)

    async def explain_move(self, request: pb.ExplainMoveRequest, caller: Caller) -> pb.ExplainMoveResponse:
        if len(request.taps) > _MOST_TAPS:
            raise Invalid(f"`taps` holds at most {_MOST_TAPS} things.")
        room, things = await self._lobby.room(caller.match), [wire.plain_value(tap) for tap in request.taps]
        found = await self._tasks.shield(
            operations.explain(room, caller.seat, request.decision_id, things, request.move)
        )
        return pb.ExplainMoveResponse(refusals=map(wire.refusal, found))

    async def rematch(self, request: pb.RematchRequest, caller: Caller) -> pb.RematchResponse:
        make = caller.viewer is not None and not request.only_if_made
        terms = await self._tasks.shield(self._lobby.rematch(caller.match, make))
        # The first generation's, so that a token which has been revoked in the rematch cannot be had anew from here.
        return pb.RematchResponse(token=self._tokens.issue(Caller(terms.id, caller.role)) if terms else "")

    async def resign(self, request: pb.ResignRequest, caller: Caller) -> pb.ResignResponse:
        room = await self._lobby.room(caller.match)
        result = await self._tasks.shield(operations.end(room, Forfeit([caller.seat], "resignation")))
        return pb.ResignResponse(result=wire.result(result) if result else None)

    async def get_receipt(self, request: pb.GetReceiptRequest, caller: Caller) -> pb.GetReceiptResponse:
        room = await self._lobby.room(caller.match)
        return pb.GetReceiptResponse(receipt=await self._tasks.shield(operations.receipt(room, caller.seat)))

    async def get_log(self, request: pb.GetLogRequest, caller: Caller) -> AsyncGenerator[pb.GetLogResponse, None]:
        async for text in self._log(caller.match or request.match_id):
            for piece in _pieces(text):
                yield pb.GetLogResponse(text=piece)

    async def get_replay(self, _: pb.GetReplayRequest, caller: Caller) -> AsyncGenerator[pb.GetReplayResponse, None]:
        # Callers wait here and not in the worker's queue, so that one which has left costs nothing.
        async with self._making_replay:
            log = "".join([text async for text in self._log(caller.match)])
            job = MakeReplay(log.encode(), self._context.settings.translations)
            page = await self._tasks.shield(self._context.pool.for_replays().ask(job))
        for piece in _pieces(page):
            yield pb.GetReplayResponse(text=piece)

    async def _log(self, match_id: str) -> AsyncIterator[str]:
        match = await self._lobby.find(match_id)
        if match.phase != PHASE_FINISHED:
            raise WrongPhase("The log shows hidden cards, so it is given out only when the match is over.")
        for page in itertools.count():
            text = await self._context.journal.read(Store.log_page, match, page)
            if text is None:
                return
            yield text


def _pieces(text: str) -> Iterator[str]:
    return (text[start : start + _PIECE] for start in range(0, len(text), _PIECE))
