"""A tournament goes on under the rules that it began with, though a later release has changed a bundled file."""

from collections.abc import Iterable, Mapping
from pathlib import Path

from referee.compiler.link.files import bundled_names, closed_set, parents, stem
from referee.game import Game, Source, compile_sources, rules_hash, untimed
from referee.ledger.folder import LOGS
from referee.replay.reading import read_file, records_in
from referee.replay.records import LogError, check_record
from referee.resources import data_folder


def earlier_rules(folder: Path, wanted_hash: object, game: Game, settings: Mapping[str, str]) -> Game | None:
    """The rules with that hash from the folder's logs, if `game` differs from them only within bundled files.

    `settings` are the options that the user has set.
    """
    held = (_sources_in(log) for log in sorted((folder / LOGS).glob("*.jsonl*")) if log.is_file())
    sources = next((sources for sources in held if rules_hash(sources) == wanted_hash), None)
    if sources is None:
        return None
    own = {source for source in game.sources if not _is_bundled(source)}
    bundled = set(map(stem, bundled_names()))
    if not own <= set(sources) or any(source.name not in bundled for source in set(sources) - own):
        return None
    with untimed():
        return compile_sources(sources, settings) if _roots(sources) == _roots(game.sources) else None


def _sources_in(log: Path) -> list[Source]:
    sources = []
    try:
        for _, record in records_in(read_file(str(log))):
            check_record(record)
            if record["type"] == "rules":
                sources.append(Source(record["name"], record["text"]))
            elif sources:
                break
    except LogError:
        return []
    return sources


def _is_bundled(source: Source) -> bool:
    return Path(source.path).resolve().is_relative_to(data_folder("rules").resolve())


def _roots(sources: Iterable[Source]) -> set[str]:
    """The files that no other extends. A bundled file may have come to extend another."""
    files = closed_set(sources)
    return {file.source.name for file in files}.difference(*map(parents, files))
