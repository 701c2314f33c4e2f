"""Chooses and joins the events that a story tells, for the terminal, `referee replay` and the replay page alike.

An event is plain data, as the library gives it. Its `text` is told whole or not at all, and is never looked into.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby

from referee.data import Data
from referee.wording import Titles, capitalised, counted, worded, zone_words

# More copies of a card than this are counted, and not named one by one.
_MOST_REPEATS = 3
# The zones that a created card comes from, and that a destroyed one goes to.
_NEW, _NOWHERE = "(new)", "(nowhere)"


class Storyteller:
    """Tells the events of one match that one viewer is told, in their order."""

    def __init__(self, titles: Titles) -> None:
        self._titles = titles
        # An event gives only the handle of a zone's host, so the titles that have come with handles are kept.
        self._by_handle: dict[int, str] = {}

    def tell(self, events: Iterable[Data]) -> Iterator[tuple[str, str]]:
        """Each sentence, after the type of its event. Cards that go the same way in a row, as in a deal, share one."""
        for way, group in groupby(self._without_detail(events), self._way):
            run = list(group)
            if way and len(run) > 1:
                yield "put", self._all_go([event["card"] for event in run], way)
            else:
                yield from ((event["type"], event["text"]) for event in run)

    def _without_detail(self, events: Iterable[Data]) -> Iterator[Data]:
        for event in events:
            for card in [event["card"]] if event["type"] == "put" else event.get("cards", ()):
                if "name" in card:
                    self._by_handle[card["handle"]] = self._titles.cards[card["name"]]
            if not event.get("detail"):
                yield event

    def _way(self, event: Data) -> str | None:
        """What is said of cards that go as this one does, if that is what happened and both zones can be named."""
        if event["type"] != "put":
            return None
        source, goal = self._zone(event["from"]), self._zone(event["to"])
        if not (source and goal):
            return None
        if event["to"]["zone"] == _NOWHERE:
            return f"are destroyed in {source}"
        return f"are created, and go to {goal}" if event["from"]["zone"] == _NEW else f"go from {source} to {goal}"

    def _zone(self, zone: Data) -> str | None:
        if "host" not in zone:
            return worded(zone, self._titles)
        host = self._by_handle.get(zone["host"])
        return host and zone_words(self._titles.zones[zone["zone"]], host)

    def _all_go(self, cards: Sequence[Data], way: str) -> str:
        titles = [self._titles.cards[card["name"]] for card in cards if "name" in card]
        many = {title: copies for title, copies in Counter(titles).items() if copies > _MOST_REPEATS}
        parts = [f"{title} ×{copies}" for title, copies in many.items()]
        parts += [title for title in titles if title not in many]
        if unseen := len(cards) - len(titles):
            parts.append(counted(unseen, "unseen card" if parts else "card"))
        all_of_them = f"{', '.join(parts[:-1])}{' and ' * (len(parts) > 1)}{parts[-1]}"
        return capitalised(f"{all_of_them} {way}.")
