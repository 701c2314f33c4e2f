"""A copy of a stored match in some worker. The database is the truth, and a copy can always be made anew."""

from collections.abc import Awaitable, Callable, Sequence
from typing import TypeVar

from referee.game import Viewer
from referee.service.context import Context
from referee.service.failures import Invalid, NotFound
from referee.service.matches.bookkeeping import Bookkeeping
from referee.service.storage.store import Store, StoredMatch
from referee.service.workers.jobs import Follow, MatchJob, OpenMatch
from referee.service.workers.results import MatchStatus
from referee.service.workers.state import RuleSet, Variant
from referee.service.workers.worker import Worker

R = TypeVar("R")

_PAGE = 64


class Replica:
    def __init__(self, context: Context, match: StoredMatch, choose: Callable[[RuleSet], Worker]) -> None:
        self._context = context
        self._match = match
        self._choose = choose
        # None while there is no copy.
        self.worker: Worker | None = None
        # How many entries the copy has, and how many the database is known to have.
        self.length = self.stored_length = 0
        self.bookkeeping = Bookkeeping(match.terms)
        self.status = MatchStatus(match.phase, (), (0,) * match.terms.seats, match.result)

    async def load(self, viewers: Sequence[Viewer], worker: Worker | None = None) -> None:
        """Make the copy anew, in its usual worker unless another is given."""
        terms = self._match.terms
        self.drop()
        variant = Variant(await self._context.rule_sets.stored(terms.rules_hash), terms.options)
        self.length, self.bookkeeping = 0, Bookkeeping(terms)
        self.worker = worker or self._choose(variant.rules)
        self.worker.matches.add(terms.id)
        try:
            secret = terms.secret(self._context.keys.signer(terms.key))
            await self.worker.run(OpenMatch(variant, terms.id, secret, terms.seed, viewers), trusted=True)
            await self.catch_up()
            if not self.length:
                raise NotFound("The match has been deleted.")
        except BaseException as error:
            self.drop()
            if isinstance(error, Invalid):
                raise RuntimeError("rules that compiled once are refused") from error
            raise

    async def catch_up(self) -> None:
        """Follow the entries that were stored since."""
        while entries := await self._context.journal.read(Store.entries, self._match.key, self.length, _PAGE):
            try:
                job = Follow(self._match.terms.id, [lines for _, lines in entries])
                done, self.status = await self.run(job, trusted=True)
                for note, _ in entries[:done]:
                    self.bookkeeping.follow(note)
            except BaseException:
                self.drop()
                raise
            self.length += done
            if done == len(entries) < _PAGE:
                break

    def run(self, job: MatchJob[R], *, trusted: bool = False) -> Awaitable[R]:
        """A finished match runs only rules that it has run before, so its jobs are all trusted."""
        assert self.worker is not None
        return self.worker.run(job, trusted=trusted or self.status.result is not None)

    def drop(self) -> None:
        if self.worker is not None:
            self.worker.close_match(self._match.terms.id)
            self.worker = None
