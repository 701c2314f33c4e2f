"""An event as a static site: a copy of what is public in its folder, with pages that are made from the ledger."""

import gzip
import zlib
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from referee.errors import RefereeError, UsageError
from referee.ledger.folder import LEDGER, SETTINGS, export_event, log_file
from referee.ledger.history import History
from referee.ledger.ledger import Pairing
from referee.ledger.outcome import Outcome
from referee.ledger.published import document_in
from referee.ledger.reading import lines_of
from referee.ledger.verdict import EventVerdict
from referee.replay.page import page
from referee.replay.reading import read_file, read_stream
from referee.saving import save
from referee.templates import template
from referee.wording import typed, words

INDEX, PAGES = "index.html", "pages"
_ROWS = 500
_LATEST = 20


class _Match(NamedTuple):
    """`log` and `replay` are paths from the folder, and empty if there is no such file."""

    pairing: Pairing
    outcome: Outcome | None
    log: str
    replay: str


class Site:
    """Making it checks and copies the ledger. Then add the replays that are wanted, and write the pages.

    It is never made in the `source` folder, where a tournament keeps its private key and what its bots printed.
    """

    def __init__(self, source: Path, folder: Path) -> None:
        if not (source / LEDGER).is_file():
            raise UsageError(f"{source} has no {LEDGER}: give the folder of a tournament or of an exported event")
        if source.resolve() == folder.resolve() or "bots" in (document_in(folder / SETTINGS) or {}):
            raise UsageError(f"{folder} is an event's own folder, and a site needs another")
        self._source, self._folder, self._history = source, folder, History((), ())
        if not self._history.read(source / LEDGER, verdict := EventVerdict(str(source))):
            raise RefereeError(f"{verdict.problems[0].place}: {verdict.problems[0].message}")
        # The event may be going on, so only the entries that were checked are taken.
        lines = islice((line.decode().strip() for _, line in lines_of(source / LEDGER)), self._history.ledger.size)
        export_event(folder, lines, self._log_of)
        self._template = template(__package__, "site.html", words=words, typed=typed)
        # A name may be anything, so an entrant's page goes by its place in the ledger, which never changes.
        self._numbers = {name: number for number, name in enumerate(self._history.ledger.entrants, 1)}
        (folder / PAGES).mkdir(exist_ok=True)

    def lacking_replays(self, latest: int) -> list[int]:
        """The numbers of those of the last matches that have no replay yet."""
        numbers = sorted(self._history.results, reverse=True)[:latest]
        return [number for number in numbers if not self._present(_replay_file(number))]

    def add_replay(self, number: int) -> None:
        """A replay is made only of the very log that the ledger has a result for."""
        path = self._folder / log_file(number)
        text, story = page(read_file(str(path)))
        if not story.verdict.valid or story.verdict.seal != self._history.results[number][1].log:
            raise RefereeError(
                f"the log of match {number} is not the one that the ledger has: run `referee audit {self._source}`"
            )
        save(self._folder / _replay_file(number), text.encode())

    def write_pages(self) -> None:
        history, ledger = self._history, self._history.ledger
        running = [_Match(pairing, None, "", "") for pairing in ledger.running.values()]
        played = [
            _Match(pairing, outcome, log_file(number), self._present(_replay_file(number)))
            for number, (pairing, outcome) in history.results.items()
        ]
        matches = sorted([*running, *played], key=lambda match: -match.pairing.number)
        own = defaultdict(list)
        for match in matches:
            for name in set(match.pairing.seats):
                own[name].append(match)
        rows = ledger.standings.rows()
        self._write_listing("matches", matches, heading="Matches", rows=())
        for row in rows:
            self._write_listing(f"entrant-{self._numbers[row.name]}", own[row.name], heading=row.name, rows=[row])
        facts = {"played": len(played), "running": len(running)}
        self._write(INDEX, root="", heading="", rows=rows, matches=matches[:_LATEST], pages=[], **facts)

    def _write_listing(self, stem: str, matches: Sequence[_Match], **facts: Any) -> None:
        parts = list(_parts(matches)) or [matches]
        names = [f"{PAGES}/{stem}{f'-{at}' * (at > 1)}.html" for at in range(1, len(parts) + 1)]
        for at, (name, part) in enumerate(zip(names, parts, strict=True)):
            beside = [("Newer", names[at - 1])] * (at > 0) + [("Older", later) for later in names[at + 1 : at + 2]]
            self._write(name, root="../", matches=part, pages=beside, **facts)

    def _write(self, name: str, **facts: Any) -> None:
        ledger = self._history.ledger
        text = self._template.render(ledger=ledger, terms=ledger.terms, numbers=self._numbers, **facts)
        save(self._folder / name, text.encode() + b"\n")

    def _log_of(self, match: str) -> bytes:
        path = self._source / log_file(self._history.pairings[match].number)
        if path.exists() or not (packed := Path(f"{path}.gz")).exists():
            return read_file(str(path))
        try:
            with gzip.open(packed) as stream:
                return read_stream(stream)
        except (OSError, EOFError, zlib.error) as error:
            raise UsageError(f"cannot read {packed}: {error}") from None

    def _present(self, name: str) -> str:
        return name if (self._folder / name).is_file() else ""


def _replay_file(number: int) -> str:
    return f"{PAGES}/replay-{number:06}.html"


def _parts(matches: Sequence[_Match]) -> Iterator[Sequence[_Match]]:
    return (matches[at : at + _ROWS] for at in range(0, len(matches), _ROWS))
