"""The handlers of `RefereeService`, except for those in `stream_handlers.py`."""

import itertools
from collections.abc import AsyncGenerator
from dataclasses import asdict
from importlib import metadata

from referee.game import bundled_names
from referee.service import wire
from referee.service.api.access import Needs, Policy
from referee.service.api.paging import page_of
from referee.service.api.quotas import Quotas
from referee.service.api.routes import Route, ServerStream, Unary
from referee.service.api.tokens import ORGANISER, SPECTATOR, Caller, Tokens
from referee.service.context import Context
from referee.service.failures import Invalid, WrongPhase
from referee.service.matches import operations
from referee.service.matches.broadcaster import UPDATE
from referee.service.matches.lobby import Lobby
from referee.service.storage.store import Store
from referee.service.terms import check_text
from referee.service.workers.actions import Abort, Forfeit
from referee.service.workers.jobs import Describe
from referee.service.workers.state import Variant
from referee.v1 import referee_pb2 as pb
from referee.v1.game_pb2 import RuleFile
from referee.v1.match_pb2 import PHASE_FINISHED, PHASE_SEATING, Phase

_LOG_PIECE = 2**18


class RefereeHandlers:
    def __init__(self, context: Context, lobby: Lobby, tokens: Tokens, quotas: Quotas) -> None:
        self._context = context
        self._tasks = context.tasks
        self._lobby = lobby
        self._tokens = tokens
        self._quotas = quotas
        self._about = pb.GetServerResponse(
            version=metadata.version("referee"),
            public_key=context.signer.public_key,
            earlier_public_keys=context.keys.earlier,
            bundled_rules=bundled_names(),
            search=context.settings.search,
            limits=asdict(context.limits),
        )

    def routes(self) -> list[Route]:
        return [
            Unary(pb.GetServerRequest, Policy(Needs.NOTHING), self.get_server),
            Unary(pb.DescribeGameRequest, Policy(Needs.MATCH_TOKEN, key_if_set="rules"), self.describe_game),
            Unary(pb.UploadRulesRequest, Policy(Needs.ORGANISER_KEY, is_upload=True), self.upload_rules),
            Unary(pb.CreateMatchRequest, Policy(Needs.ORGANISER_KEY), self.create_match),
            Unary(pb.ListMatchesRequest, Policy(Needs.ORGANISER_KEY), self.list_matches),
            Unary(pb.EndMatchRequest, Policy(Needs.ORGANISER_TOKEN, key_if_set="match_id"), self.end_match),
            Unary(pb.ReissueSeatTokenRequest, Policy(Needs.ORGANISER_KEY), self.reissue_seat_token),
            Unary(pb.TakeSeatRequest, Policy(Needs.SEAT_TOKEN), self.take_seat),
            Unary(pb.RevealEntropyRequest, Policy(Needs.SEAT_TOKEN), self.reveal_entropy),
            Unary(pb.SubmitMoveRequest, Policy(Needs.SEAT_TOKEN, charged_by_size=True), self.submit_move),
            Unary(pb.ResignRequest, Policy(Needs.SEAT_TOKEN), self.resign),
            Unary(pb.GetReceiptRequest, Policy(Needs.SEAT_TOKEN), self.get_receipt),
            ServerStream(pb.GetLogRequest, Policy(Needs.MATCH_TOKEN, key_if_set="match_id"), self.get_log),
        ]

    async def get_server(self, request: pb.GetServerRequest, caller: Caller) -> pb.GetServerResponse:
        return self._about

    async def describe_game(self, request: pb.DescribeGameRequest, caller: Caller) -> bytes:
        if request.HasField("rules"):
            return await self._describe(await self._context.rule_sets.variant(request.rules), request.with_sources)
        room = await self._lobby.room(caller.match)
        arrived = self._context.time.now()
        try:
            variant = Variant(await self._context.rule_sets.stored(room.terms.rules_hash), room.terms.options)
            return await self._describe(variant, request.with_sources)
        except Exception as error:
            room.pause_for(error, arrived)
            raise

    async def _describe(self, variant: Variant, with_sources: bool) -> bytes:
        described = await self._context.pool.for_play(variant.rules).ask(Describe(variant))
        sources = variant.rules.sources if with_sources else ()
        files = [RuleFile(name=f"{source.name}.rules", content=source.text.encode()) for source in sources]
        game = wire.field(pb.DescribeGameResponse.GAME_FIELD_NUMBER, described)
        return game + wire.encoded(pb.DescribeGameResponse(sources=files))

    async def upload_rules(self, request: pb.UploadRulesRequest, caller: Caller) -> pb.UploadRulesResponse:
        files = [(file.name, file.content) for file in request.files]
        digest, found = await self._tasks.shield(self._context.rule_sets.upload(files, list(request.bundled)))
        return pb.UploadRulesResponse(rules_hash=digest, diagnostics=map(wire.diagnostic, found))

    async def create_match(self, request: pb.CreateMatchRequest, caller: Caller) -> pb.CreateMatchResponse:
        terms = await self._tasks.shield(self._lobby.create(request))

        def issue(role: str) -> str:
            return self._tokens.latest(Caller(terms.id, role))

        return pb.CreateMatchResponse(
            match=terms.message(PHASE_SEATING, None),
            seat_tokens=[issue(f"seat{seat}") for seat in range(terms.seats)],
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

    async def resign(self, request: pb.ResignRequest, caller: Caller) -> pb.ResignResponse:
        room = await self._lobby.room(caller.match)
        result = await self._tasks.shield(operations.end(room, Forfeit([caller.seat], "resignation")))
        return pb.ResignResponse(result=wire.result(result) if result else None)

    async def get_receipt(self, request: pb.GetReceiptRequest, caller: Caller) -> pb.GetReceiptResponse:
        room = await self._lobby.room(caller.match)
        return pb.GetReceiptResponse(receipt=await self._tasks.shield(operations.receipt(room, caller.seat)))

    async def get_log(self, request: pb.GetLogRequest, caller: Caller) -> AsyncGenerator[pb.GetLogResponse, None]:
        match = await self._lobby.find(caller.match or request.match_id)
        if match.phase != PHASE_FINISHED:
            raise WrongPhase("The log shows hidden cards, so it is given out only when the match is over.")
        for page in itertools.count():
            text = await self._context.journal.read(Store.log_page, match, page)
            if text is None:
                return
            for start in range(0, len(text), _LOG_PIECE):
                yield pb.GetLogResponse(text=text[start : start + _LOG_PIECE])
