"""A copy of a stored match at some dealer's table. The database is the truth, and a copy can always be made anew."""

from collections.abc import Callable, Sequence
from typing import Any

from referee.game import Viewer
from referee.service.context import Context
from referee.service.failures import Invalid
from referee.service.matches.bookkeeping import Bookkeeping
from referee.service.storage.store import Store, StoredMatch
from referee.service.workers.loaded_match import MatchStatus
from referee.service.workers.pool import Worker
from referee.service.workers.state import RuleSet, Variant

_PAGE = 64


class Replica:
    def __init__(self, context: Context, match: StoredMatch, choose: Callable[[RuleSet], Worker]) -> None:
        self._context = context
        self._match = match
        self._choose = choose
        self.worker: Worker | None = None
        self.length = 0
        self.bookkeeping = Bookkeeping(match.terms)
        self.status = MatchStatus(match.phase, (), (0,) * match.terms.seats, match.result)

    async def load(self, viewers: Sequence[Viewer], worker: Worker | None = None) -> None:
        """Make the copy anew, at its usual dealer unless another is given."""
        terms = self._match.terms
        self.drop()
        variant = Variant(await self._context.rule_sets.stored(terms.rules_hash), terms.options)
        self.length, self.bookkeeping = 0, Bookkeeping(terms)
        self.worker = worker or self._choose(variant.rules)
        self.worker.matches.add(terms.id)
        try:
            secret = terms.secret(self._context.signer)
            await self.worker.call("lay", variant, terms.id, secret, terms.seed, viewers, trusted=True)
            await self.catch_up()
        except BaseException as error:
            self.drop()
            if isinstance(error, Invalid):
                raise RuntimeError("rules that compiled once are refused") from error
            raise

    async def catch_up(self) -> None:
        """Follow the entries that were stored since."""
        while entries := await self._context.journal.read(Store.entries, self._match.key, self.length, _PAGE):
            try:
                done, self.status = await self.call("follow", [lines for _, lines in entries], trusted=True)
                for note, _ in entries[:done]:
                    self.bookkeeping.follow(note)
            except BaseException:
                self.drop()
                raise
            self.length += done
            if done == len(entries) < _PAGE:
                break

    async def call(self, method: str, *arguments: Any, trusted: bool = False) -> Any:
        """Call a method of `LoadedMatch`."""
        assert self.worker is not None
        trusted = trusted or self.status.result is not None
        return await self.worker.call("at_table", self._match.terms.id, method, *arguments, trusted=trusted)

    def drop(self) -> None:
        if self.worker is not None:
            self.worker.clear(self._match.terms.id)
            self.worker = None
