"""What each viewpoint saw and was told at each step of a match. web/src/replay/recording.ts reads it."""

from bisect import bisect_left
from collections.abc import Sequence
from typing import Any

import orjson

from referee.data import Data
from referee.game import Game, State, Viewer
from referee.game.live_views import LiveViews
from referee.replay.audit import Observer
from referee.replay.match_state import MatchState, Told
from referee.replay.records import LogError, Record
from referee.replay.story import ALL, SPECTATOR, Viewpoint, note_on, plays_on_after, viewer_at
from referee.replay.verdict import CHECKS, Verdict

_MOST_LISTED = 100
_HEAD = ("decision", "effects", "pending", "out")


class Recorder(Observer):
    """Takes a frame for each viewpoint after each step. Equal parts are stored once, and a frame lists what changed."""

    def __init__(self, viewpoint: Viewpoint) -> None:
        self.game: Game | None = None
        self._in_full = viewpoint == ALL
        self._films: dict[Viewpoint, _Film] = {}
        self._viewpoint = viewpoint
        self._parts = _Parts()
        self._views: LiveViews | None = None
        self._steps: list[int | None] = []
        self._moves = 0
        # The line of the log at which each step ends, and the last line that was replayed.
        self._lines: list[int] = []
        self._last_line = 0

    def viewers(self, game: Game) -> Sequence[Viewer]:
        self.game = game
        points = [ALL, *range(game.seats), SPECTATOR] if self._in_full else [self._viewpoint]
        self._films = {point: _Film(viewer_at(point, game), self._parts) for point in points}
        return [film.viewer for film in self._films.values()]

    def see(self, line: int, record: Record, match: MatchState, told: Told) -> None:
        self._last_line = line
        if record["type"] == "refusal":
            # A step of its own would show other seats that it happened, so it is told with the next one.
            for point in self._films.keys() & (ALL, record["seat"]):
                self._films[point].refused.append([record["seat"], record["attempt"], record["message"]])
            return
        state = match.state
        if state is None and match.result is None:
            return
        if same_step := plays_on_after(record, match) and bool(self._steps):
            self._lines[-1] = line
        else:
            self._steps.append(record.get("seat") if "move" in record else None)
            self._lines.append(line)
            self._moves += "move" in record
        if state is not None and (self._views is None or "move" not in record):
            self._views = LiveViews(state)
        deciding = [seat for seat in match.waiting if seat in self._films]
        choices = [self._choices(state, seat) for seat in deciding] if state else []
        for point, film in self._films.items():
            frame = film.frames.pop() if same_step else {}
            film.add(
                frame,
                events=self._parts.numbers(told[film.viewer]),
                changes=film.changes(self._views.data(film.viewer), match.waiting) if self._views else [],
            )
            frame.pop("choices", None)
            if own := [one for one in choices if point in (ALL, one[0])]:
                frame["choices"] = own
            if note := note_on(record, point):
                frame["note"] = note

    def recording(self, verdict: Verdict) -> Data:
        game = self.game
        seats = range(game.seats if game else 0)
        checks = [
            {"title": title, "status": verdict.checks[name]}
            | ({"problem": self._problem(verdict.problems[name], verdict)} if name in verdict.problems else {})
            for name, title in CHECKS.items()
        ]
        content = {
            "game": game and {part: rows for part, rows in game.describe().items() if part != "names"},
            "match": verdict.header.get("match", ""),
            "date": verdict.header.get("time", "")[:10],
            "names": [verdict.names.get(seat, "") for seat in seats],
            "result": verdict.result and {part: verdict.result[part] for part in ("winners", "reason", "payoffs")},
            "verdict": {"valid": verdict.valid, "checks": checks, "unproven": verdict.unproven}
            | {"key": verdict.header.get("key")},
            "steps": self._steps,
            "moves": self._moves,
            "viewpoints": [{"id": str(point), "frames": film.frames} for point, film in self._films.items()],
            "parts": self._parts.json(),
        }
        return {name: part for name, part in content.items() if part is not None}

    def _choices(self, state: State, seat: int) -> list[Any]:
        moves = (state.decision(seat) or {})["moves"]
        listed = [
            {"name": one["name"], "args": one["args"], "choice": bool(one.get("choice"))}
            for one in moves[:_MOST_LISTED]
        ]
        return [seat, len(moves), self._parts.numbers(listed)]

    def _problem(self, error: LogError, verdict: Verdict) -> Data:
        # A problem's message and line may tell of hidden moves. Every viewpoint knows how many moves were made.
        problem: Data = {"message": error.message if self._in_full else ""}
        if error.line is None:
            return problem
        step = bisect_left(self._lines, error.line)
        illegal = verdict.problems.get("moves_legal")
        if illegal and illegal.line and error.line >= illegal.line > self._last_line and not verdict.result:
            # The replay stopped at the illegal move, so later lines have no number.
            return problem | {"step": step} if error.line == illegal.line else problem
        if step > self._moves or (step == len(self._lines) and self._lines):
            return problem | {"step": self._moves, "after": True}
        return problem | {"step": step}


class _Parts:
    """Numbers pieces of data, so that each is stored once."""

    def __init__(self) -> None:
        self._numbers: dict[bytes, int] = {}

    def numbers(self, parts: Sequence[Any]) -> list[int]:
        known = self._numbers
        # orjson's result lies in a buffer that may be many times its size, so a copy is what is kept.
        return [known.setdefault(orjson.dumps(part) + b",", len(known)) for part in parts]

    def json(self) -> orjson.Fragment:
        return orjson.Fragment(b"[%b]" % b"".join(self._numbers)[:-1])


class _Film:
    """The frames of one viewpoint."""

    def __init__(self, viewer: Viewer, parts: _Parts) -> None:
        self.viewer = viewer
        self.frames: list[Data] = []
        self.refused: list[list[Any]] = []
        self._parts = parts
        self._row: dict[int, Any] = {}

    def add(self, frame: Data, **lists: list[Any]) -> None:
        for name, items in (*lists.items(), ("refused", self.refused)):
            if items:
                frame[name] = frame.get(name, []) + items
        self.refused = []
        self.frames.append(frame)

    def changes(self, view: Data, waiting: Sequence[int]) -> list[int]:
        """Each place in the view's row of parts that differs from the last view's, followed by its new part."""
        head = {name: view[name] for name in _HEAD if view.get(name)} | {"to_act": list(waiting)}
        first_zone = 2 + len(view["seats"])
        changes: list[int] = []
        for place, part in enumerate([head, view["values"], *view["seats"], *view["zones"]]):
            if (before := self._row.get(place)) is not part and before != part:
                self._row[place] = part
                stored = part | {"cards": self._parts.numbers(part["cards"])} if place >= first_zone else part
                changes += place, *self._parts.numbers([stored])
        return changes
