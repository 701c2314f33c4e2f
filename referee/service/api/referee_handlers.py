"""The calls of `RefereeService`. Each checks who is asking, and hands over to the lobby or a room."""

import itertools
import re
from contextlib import suppress
from dataclasses import asdict
from importlib import metadata

import grpc

from referee.game import bundled_names
from referee.service import wire
from referee.service.api.access import ORGANISER, SPECTATOR
from referee.service.api.dispatcher import CallContext, Gate
from referee.service.api.stream_handlers import MOVE_REFUND, Streams
from referee.service.context import Context
from referee.service.failures import Forbidden, Invalid, WrongPhase
from referee.service.matches.broadcaster import UPDATE
from referee.service.matches.lobby import Lobby
from referee.service.storage.store import Store
from referee.service.terms import check_text
from referee.service.workers.state import Variant
from referee.v1 import referee_pb2 as pb
from referee.v1.game_pb2 import RuleFile
from referee.v1.match_pb2 import PHASE_FINISHED, PHASE_SEATING, Phase

_PAGE = 100
_LARGEST_PAGE = 1_000
_LOG_PIECE = 2**18


class RefereeHandlers:
    def __init__(self, context: Context, lobby: Lobby, gate: Gate) -> None:
        self._context = context
        self._lobby = lobby
        self._gate = gate
        self._streams = Streams(context, lobby, gate)
        self.play = self._streams.play
        self.watch = self._streams.watch
        self._about = pb.GetServerResponse(
            version=metadata.version("referee"),
            public_key=context.signer.public_key,
            bundled_rules=bundled_names(),
            search=context.settings.search,
            limits=asdict(context.limits),
        )

    async def get_server(self, request: pb.GetServerRequest, call_context: CallContext) -> pb.GetServerResponse:
        self._gate.stranger(call_context)
        return self._about

    async def describe_game(self, request: pb.DescribeGameRequest, call_context: CallContext) -> bytes:
        if request.HasField("rules"):
            self._gate.organiser(call_context)
            return await self._describe(await self._context.rule_sets.variant(request.rules), request.with_sources)
        room = await self._lobby.room(self._gate.holder(request.token, call_context).match)
        with room.excusing(self._context.time.now()):
            variant = Variant(await self._context.rule_sets.stored(room.terms.rules_hash), room.terms.options)
            return await self._describe(variant, request.with_sources)

    async def _describe(self, variant: Variant, with_sources: bool) -> bytes:
        described = await self._context.pool.for_play(variant.rules).ask("describe", variant)
        sources = variant.rules.sources if with_sources else ()
        files = [RuleFile(name=f"{source.name}.rules", content=source.text.encode()) for source in sources]
        game = wire.field(pb.DescribeGameResponse.GAME_FIELD_NUMBER, described)
        return game + wire.encoded(pb.DescribeGameResponse(sources=files))

    async def upload_rules(self, request: pb.UploadRulesRequest, call_context: CallContext) -> pb.UploadRulesResponse:
        """The gate has checked the organiser key already."""
        files = [(file.name, file.content) for file in request.files]
        digest, found = await self._context.to_the_end(self._context.rule_sets.upload(files, list(request.bundled)))
        return pb.UploadRulesResponse(rules_hash=digest, diagnostics=map(wire.diagnostic, found))

    async def create_match(self, request: pb.CreateMatchRequest, call_context: CallContext) -> pb.CreateMatchResponse:
        self._gate.organiser(call_context)
        terms = await self._context.to_the_end(self._lobby.create(request))
        issue = self._gate.tokens.issue
        return pb.CreateMatchResponse(
            match=terms.message(PHASE_SEATING, None),
            seat_tokens=[issue(terms.id, f"seat{seat}") for seat in range(terms.seats)],
            spectator_token=issue(terms.id, SPECTATOR),
            organiser_token=issue(terms.id, ORGANISER),
        )

    async def list_matches(self, request: pb.ListMatchesRequest, call_context: CallContext) -> pb.ListMatchesResponse:
        self._gate.organiser(call_context)
        if not re.fullmatch("[0-9]{0,18}", request.page_token):
            raise Invalid("`page_token` must be the `next_page_token` of an earlier page.")
        if request.phase not in Phase.values():
            raise Invalid(f"`phase` has no value {request.phase}.")
        texts = {"game": request.game, "label": request.label, "rules_hash": request.rules_hash}
        for name, text in texts.items():
            check_text(name, text)
        size = min(request.page_size or _PAGE, _LARGEST_PAGE)
        after = int(request.page_token or 0)
        found = await self._context.journal.read(Store.matches, after, size + 1, {**texts, "phase": request.phase})
        return pb.ListMatchesResponse(
            matches=[match.terms.message(match.phase, match.result) for match in found[:size]],
            next_page_token=str(found[size - 1].key) if len(found) > size else "",
        )

    async def end_match(self, request: pb.EndMatchRequest, call_context: CallContext) -> pb.EndMatchResponse:
        if request.HasField("match_id"):
            self._gate.organiser(call_context)
            match_id = request.match_id
        else:
            match_id, role = self._gate.holder(request.token, call_context)
            if role != ORGANISER:
                raise Forbidden("This call needs the match's organiser token.")
        check_text("note", request.note)
        room = await self._lobby.room(match_id)
        losers = [*request.forfeit_seats, *([request.forfeit_seat] if request.HasField("forfeit_seat") else ())]
        if not losers:
            ending = room.end("abort", "organiser", request.note)
        elif max(losers) < room.terms.seats:
            ending = room.end("forfeit", losers, "forfeit")
        else:
            raise Invalid(f"The match has no seat {max(losers)}.")
        return pb.EndMatchResponse(result=wire.result(await self._context.to_the_end(ending)))

    async def take_seat(self, request: pb.TakeSeatRequest, call_context: CallContext) -> bytes:
        holder = self._gate.holder(request.token, call_context)
        room = await self._lobby.room(holder.match)
        await self._context.to_the_end(room.take_seat(holder.seat, request.entropy_hash))
        return wire.field(UPDATE, await self._context.to_the_end(room.snapshot(holder.seat, 0)))

    async def reveal_entropy(
        self, request: pb.RevealEntropyRequest, call_context: CallContext
    ) -> pb.RevealEntropyResponse:
        holder = self._gate.holder(request.token, call_context)
        room = await self._lobby.room(holder.match)
        await self._context.to_the_end(room.reveal(holder.seat, request.entropy))
        return pb.RevealEntropyResponse()

    async def get_update(self, request: pb.GetUpdateRequest, call_context: CallContext) -> bytes:
        holder = self._gate.holder(request.token, call_context)
        room = await self._lobby.room(holder.match)
        if request.wait_ms:
            await self._streams.until_needed(room, holder, request.wait_ms)
        return wire.field(UPDATE, await self._context.to_the_end(room.snapshot(holder.viewer, request.cursor)))

    async def submit_move(self, request: pb.SubmitMoveRequest, call_context: CallContext) -> pb.SubmitMoveResponse:
        holder = self._gate.holder(request.token, call_context, size=request.ByteSize())
        room = await self._lobby.room(holder.match)
        is_new = request.decision_id > room.status.moves_made[holder.seat]
        verdict = await self._context.to_the_end(
            room.submit(holder.seat, request.decision_id, request.move, None, True)
        )
        if verdict.accepted and is_new:
            self._gate.requests.refund(holder, MOVE_REFUND)
        return pb.SubmitMoveResponse(verdict=verdict)

    async def resign(self, request: pb.ResignRequest, call_context: CallContext) -> pb.ResignResponse:
        holder = self._gate.holder(request.token, call_context)
        room = await self._lobby.room(holder.match)
        result = await self._context.to_the_end(room.end("forfeit", holder.seat, "resignation"))
        return pb.ResignResponse(result=wire.result(result))

    async def get_receipt(self, request: pb.GetReceiptRequest, call_context: CallContext) -> pb.GetReceiptResponse:
        holder = self._gate.holder(request.token, call_context)
        room = await self._lobby.room(holder.match)
        return pb.GetReceiptResponse(receipt=await self._context.to_the_end(room.receipt(holder.seat)))

    async def get_log(self, request: pb.GetLogRequest, call_context: CallContext) -> None:
        if request.HasField("match_id"):
            self._gate.organiser(call_context)
            await self._send_log(request.match_id, call_context)
        else:
            holder = self._gate.holder(request.token, call_context)
            with self._gate.staying(holder):
                await self._send_log(holder.match, call_context)

    async def _send_log(self, match_id: str, call_context: CallContext) -> None:
        match = await self._lobby.find(match_id)
        if match.phase != PHASE_FINISHED:
            raise WrongPhase("The log shows hidden cards, so it is given out only when the match is over.")
        with suppress(grpc.aio.BaseError):  # The client has gone.
            for page in itertools.count():
                text = await self._context.journal.read(Store.log_page, match, page)
                if text is None:
                    return
                for start in range(0, len(text), _LOG_PIECE):
                    await call_context.write(wire.encoded(pb.GetLogResponse(text=text[start : start + _LOG_PIECE])))
