"""Who is attending an event. Each server knows its own streams, and tells the others through the database."""

import asyncio
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import NamedTuple

import orjson


class Wishes(NamedTuple):
    matches_at_once: int
    accept_practice: bool
    # How many matches the event had made when the entrant came.
    since: int


Present = Mapping[str, Wishes]


class Attendees:
    """This server's open streams. Each has a flag, which is set when there may be news for it."""

    def __init__(self) -> None:
        self._streams: dict[str, dict[asyncio.Event, Wishes]] = defaultdict(dict)
        self._present: dict[str, Wishes] = {}

    def __bool__(self) -> bool:
        return bool(self._present)

    def present(self) -> Present:
        return dict(self._present)

    @contextmanager
    def attending(self, name: str, wishes: Wishes) -> Iterator[asyncio.Event]:
        streams, flag = self._streams[name], asyncio.Event()
        streams[flag] = wishes
        self._present[name] = _together(streams.values())
        try:
            yield flag
        finally:
            del streams[flag]
            if streams:
                self._present[name] = _together(streams.values())
            else:
                del self._streams[name], self._present[name]

    def wake(self, names: Iterable[str] | None = None) -> None:
        """Those with these names, or all."""
        for name in self._streams if names is None else names:
            for flag in self._streams.get(name, ()):
                flag.set()


def to_json(present: Present) -> str:
    return orjson.dumps(present, default=tuple).decode()


def merged(here: Present, elsewhere: Iterable[str]) -> Present:
    present = dict(here)
    for text in elsewhere:
        for name, fields in orjson.loads(text).items():
            wishes = Wishes(*fields)
            present[name] = _together([wishes, present.get(name, wishes)])
    return present


def _together(wishes: Iterable[Wishes]) -> Wishes:
    """An entrant's streams do not add up: one that was lost stays open for a while beside the next."""
    return Wishes._make(map(max, zip(*wishes, strict=True)))
