"""The rule sets that the server knows: bundled ones by name, and uploaded ones by their hash."""

import asyncio
import functools
import re
from collections.abc import Sequence

from cachetools import LRUCache

from referee.errors import Diagnostic, RulesError, UsageError
from referee.game import Source, bundled_names, complete_upload, rules_hash
from referee.limits import FILES
from referee.resources import data_folder
from referee.service.failures import Forbidden, Invalid, NotFound, OverLimit, raise_if_unreadable
from referee.service.settings import Guests, Settings, share
from referee.service.storage.journal import Journal
from referee.service.storage.store import Store
from referee.service.workers.jobs import CheckUpload
from referee.service.workers.pool import WorkerPool
from referee.service.workers.state import RuleSet, Variant
from referee.text import suggestion
from referee.v1 import game_pb2

_CACHED = 32
_OPTIONS = 1_000


class RuleSetRepository:
    def __init__(self, journal: Journal, pool: WorkerPool, settings: Settings) -> None:
        self._journal = journal
        self._pool = pool
        self._limits = settings.limits
        self._guests = settings.guests
        # By hash or by bundled names. Whatever is here is in the database too.
        self._cache: LRUCache[str | tuple[str, ...], RuleSet] = LRUCache(_CACHED)
        self._reading_bundled = asyncio.Lock()
        self._uploading = 0

    async def variant(self, asked: game_pb2.Rules, for_guest: bool = False) -> Variant:
        if bool(asked.hash) == bool(asked.bundled):
            raise Invalid("Name the rules by `bundled` or by `hash`, and not by both.")
        if len(asked.options) > _OPTIONS:
            raise Invalid(f"At most {_OPTIONS} options can be set.")
        rules = await (self.stored(asked.hash) if asked.hash else self._bundled(tuple(asked.bundled), for_guest))
        if for_guest and not rules.bundled and self._guests < Guests.UPLOADS:
            raise Forbidden("Without the organiser key, this server plays only the bundled rules.")
        return Variant(rules, dict(asked.options))

    async def stored(self, digest: str) -> RuleSet:
        if digest in self._cache:
            return self._cache[digest]
        sources = await self._journal.read(Store.rules, digest) if re.fullmatch("[0-9a-f]{64}", digest) else None
        if sources is None:
            raise NotFound("No rules with this hash have been uploaded.")
        rules = self._cache[digest] = _rule_set(sources)
        return rules

    async def upload(
        self, files: Sequence[tuple[str, bytes]], bundled: Sequence[str], for_guest: bool = False
    ) -> tuple[str, Sequence[Diagnostic]]:
        """The hash of the rules, which is empty if they have errors, and the diagnostics."""
        if not files:
            raise Invalid("An upload needs at least one file.")
        _check_names(bundled)
        if self._uploading >= share(self._limits.upload_queue, for_guest):
            raise OverLimit(f"Too many uploads at once: the limit `upload_queue` is {self._limits.upload_queue}.")
        self._uploading += 1
        try:
            sources, diagnostics = await self._pool.for_checking().ask(CheckUpload(files, bundled))
            if not sources:
                return "", diagnostics
            rules = _rule_set(sources)
            await self._journal.write(Store.add_rules, rules.hash, sources, self._room(for_guest))
        finally:
            self._uploading -= 1
        return rules.hash, diagnostics

    def _room(self, for_guest: bool) -> int:
        return share(self._limits.upload_megabytes, for_guest) << 20

    async def _bundled(self, names: tuple[str, ...], for_guest: bool) -> RuleSet:
        if names not in self._cache:
            _check_names(names)
            async with self._reading_bundled:
                if names not in self._cache:
                    try:
                        rules = _rule_set(await asyncio.to_thread(complete_upload, (), names))
                    except (RulesError, UsageError) as error:
                        raise_if_unreadable(error)
                        raise Invalid(str(error)) from None
                    # There is no end to the ways of stacking house rules, so a guest's count as uploads.
                    room = self._room(for_guest) if for_guest else None
                    await self._journal.write(Store.add_rules, rules.hash, rules.sources, room)
                    self._cache[names] = rules
        return self._cache[names]


def _check_names(names: Sequence[str]) -> None:
    if len(names) > FILES:
        raise Invalid(f"A game has at most {FILES} rule files.")
    known = bundled_names()
    for name in names:
        if name not in known:
            raise Invalid(f"No bundled rule file is called `{name[:100]}`.{suggestion(name, known)}")


def _rule_set(sources: Sequence[Source]) -> RuleSet:
    # Without their paths, which would show the server's folders in a fault.
    bare = tuple(Source(source.name, source.text) for source in sources)
    return RuleSet(rules_hash(bare), bare, all((source.name, source.text) in _own_files() for source in bare))


@functools.cache
def _own_files() -> frozenset[tuple[str, str]]:
    return frozenset((file.stem, file.read_text("utf-8")) for file in data_folder("rules").rglob("*.rules"))
