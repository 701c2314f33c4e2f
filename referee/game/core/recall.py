"""A key for a seat's information set: a hash chain over what it was told and what it saw, move by move.

Each link covers what `sampling` holds a sample to, so a sample has its original's key. No position pays for this as it
plays. A key is worked out on demand, by playing again the moves that were made since the last one.
"""

from hashlib import blake2b
from typing import Any, NamedTuple

import orjson

from referee.game.core.history import picking_event
from referee.game.core.position import Bookmark, Position
from referee.game.core.sampling.sight import Looker, Sight
from referee.runtime.events import Event, Recorder
from referee.runtime.layout import Design, MoveInfo, Sentence
from referee.runtime.types import Type


class _Recall(NamedTuple):
    """The keys at a bookmark of the seats that have been asked about. It never changes, so clones share it."""

    keys: dict[int, bytes]
    lookers: dict[int, Looker]
    bookmark: Bookmark


def information_key(position: Position, seat: int) -> bytes:
    recall: _Recall | None = position.recall
    lookers = recall.lookers if recall else {}
    if not recall or seat not in lookers or recall.bookmark.origin is not position.origin or position.was_cut_short:
        lookers = {seat: Looker(position.engine, seat)} | lookers
        position.recall = recall = _followed(position, dict.fromkeys(lookers, b""), lookers, None)
    elif recall.bookmark.trail is not position.trail:
        position.recall = recall = _followed(position, *recall)
    picking = picking_event(position, seat)
    return linked(recall.keys[seat], picking) if picking else recall.keys[seat]


def _followed(
    position: Position, keys: dict[int, bytes], lookers: dict[int, Looker], since: Bookmark | None
) -> _Recall:
    for again in position.replay(Recorder(position.engine.program.zones.knowledge), since):
        events = again.take_events()
        keys = {seat: linked(key, _news(seat, events, lookers[seat].look(again))) for seat, key in keys.items()}
    return _Recall(keys, lookers, position.bookmark(again))


def _news(seat: int, events: list[Event], sight: Sight) -> object:
    told = [gist for event in events if (gist := event.gist(seat))]
    # Cards come in their true order, which the seat may not know.
    of_cards = sorted([(owner, values) for owner, (_, values) in sight.values.items() if type(owner) is tuple])
    of_others = [values for owner, (_, values) in sight.values.items() if type(owner) is not tuple]
    return told, sight.question, of_others, of_cards, sight.others


def linked(key: bytes, news: object) -> bytes:
    """The key of a seat that had this one, and has learnt something more."""
    return blake2b(key + orjson.dumps(news, _named, orjson.OPT_PASSTHROUGH_DATACLASS), digest_size=16).digest()


def _named(part: Any) -> object:
    """Plain data for a part of the rules, which is the same in every process."""
    match part:
        case Design() | MoveInfo():
            return part.name
        case Sentence():
            return part.pieces
        case Type():
            return ["card" if part.plain.form == "card" else str(part.plain)]
    return tuple(part)
