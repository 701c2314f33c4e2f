"""A copy of a stored match at some dealer's table. The database is the truth, and a copy can always be made anew."""

from collections.abc import Callable, Sequence
from typing import Any

from referee.service.dealer import RuleSet, Variant
from referee.service.ledger import Ledger
from referee.service.seam import Seam
from referee.service.statuses import Invalid
from referee.service.store import Store, Stored
from referee.service.table import Standing, Viewer
from referee.service.venue import Venue

_PAGE = 64


class Replica:
    def __init__(self, venue: Venue, match: Stored, choose: Callable[[RuleSet], Seam]) -> None:
        self._venue = venue
        self._match = match
        self._choose = choose
        self.seam: Seam | None = None
        self.length = 0
        self.ledger = Ledger(match.terms)
        self.standing = Standing(match.phase, (), (0,) * match.terms.seats, match.result)

    async def load(self, viewers: Sequence[Viewer], seam: Seam | None = None) -> None:
        """Make the copy anew, at its usual dealer unless another is given."""
        terms = self._match.terms
        self.drop()
        variant = Variant(await self._venue.shelf.stored(terms.rules_hash), terms.options)
        self.length, self.ledger = 0, Ledger(terms)
        self.seam = seam or self._choose(variant.rules)
        self.seam.tables.add(terms.id)
        try:
            secret = terms.secret(self._venue.signer)
            await self.seam.call("lay", variant, terms.id, secret, terms.seed, viewers, trusted=True)
            await self.catch_up()
        except BaseException as error:
            self.drop()
            if isinstance(error, Invalid):
                raise RuntimeError("rules that compiled once are refused") from error
            raise

    async def catch_up(self) -> None:
        """Follow the entries that were stored since."""
        while entries := await self._venue.journal.read(Store.entries, self._match.key, self.length, _PAGE):
            try:
                done, self.standing = await self.call("follow", [lines for _, lines in entries], trusted=True)
                for note, _ in entries[:done]:
                    self.ledger.follow(note)
            except BaseException:
                self.drop()
                raise
            self.length += done
            if done == len(entries) < _PAGE:
                break

    async def call(self, method: str, *arguments: Any, trusted: bool = False) -> Any:
        """Call a method of `Table`."""
        assert self.seam is not None
        trusted = trusted or self.standing.result is not None
        return await self.seam.call("at_table", self._match.terms.id, method, *arguments, trusted=trusted)

    def drop(self) -> None:
        if self.seam is not None:
            self.seam.clear(self._match.terms.id)
            self.seam = None
