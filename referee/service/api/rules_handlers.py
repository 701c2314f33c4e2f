"""The handlers of the calls of `RefereeService` that list, describe, translate and upload rules."""

import asyncio

from referee.compiler.link.files import stem
from referee.game.catalogue import bundled_files
from referee.service import wire
from referee.service.api.access import Needs, Policy
from referee.service.api.routes import Route, Unary
from referee.service.api.tokens import GUEST, Caller
from referee.service.context import Context
from referee.service.failures import Invalid
from referee.service.matches.lobby import Lobby
from referee.service.settings import Guests
from referee.service.workers.jobs import Describe
from referee.service.workers.state import Variant
from referee.v1 import referee_pb2 as pb
from referee.v1.game_pb2 import RuleFile, RulesInfo

_MOST_LANGUAGES = 32
_MOST_FILES = 256


class RulesHandlers:
    def __init__(self, context: Context, lobby: Lobby) -> None:
        self._context = context
        self._lobby = lobby
        self._listing = asyncio.Lock()

    def routes(self) -> list[Route]:
        describing = Policy(Needs.MATCH_TOKEN, key_if_set="rules", guests=Guests.BUNDLED)
        uploading = Policy(Needs.ORGANISER_KEY, is_upload=True, guests=Guests.UPLOADS)
        return [
            Unary(pb.ListRulesRequest, Policy(Needs.NOTHING), self.list_rules),
            Unary(pb.GetTranslationRequest, Policy(Needs.NOTHING), self.get_translation),
            Unary(pb.DescribeGameRequest, describing, self.describe_game),
            Unary(pb.UploadRulesRequest, uploading, self.upload_rules),
        ]

    async def list_rules(self, request: pb.ListRulesRequest, caller: Caller) -> pb.ListRulesResponse:
        # The first call parses every file, and the others wait for that.
        async with self._listing:
            files = await asyncio.to_thread(bundled_files)
        return pb.ListRulesResponse(files=[RulesInfo(**file) for file in files])

    async def get_translation(self, request: pb.GetTranslationRequest, caller: Caller) -> pb.GetTranslationResponse:
        if len(request.languages) > _MOST_LANGUAGES or len(request.files) > _MOST_FILES:
            raise Invalid(f"Ask for at most {_MOST_LANGUAGES} languages and {_MOST_FILES} files.")
        return await asyncio.to_thread(self._translation, request)

    def _translation(self, request: pb.GetTranslationRequest) -> pb.GetTranslationResponse:
        from referee.translation.catalogues import Catalogues

        catalogues, names = Catalogues(self._context.settings.translations), list(map(stem, request.files))
        response = pb.GetTranslationResponse(languages=catalogues.languages(names))
        if found := catalogues.translation(request.languages, list(dict.fromkeys(names))):
            response.language = found.language
            for (context, source), translation in found.messages.items():
                response.messages.add(context=context, source=source, translation=translation)
        return response

    async def describe_game(self, request: pb.DescribeGameRequest, caller: Caller) -> bytes:
        if request.HasField("rules"):
            variant = await self._context.rule_sets.variant(request.rules, caller.role == GUEST)
            return await self._describe(variant, request.with_sources)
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
        upload = self._context.rule_sets.upload(files, list(request.bundled), caller.role == GUEST)
        digest, found = await self._context.tasks.shield(upload)
        return pb.UploadRulesResponse(rules_hash=digest, diagnostics=map(wire.diagnostic, found))
