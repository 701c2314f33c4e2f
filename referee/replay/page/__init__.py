"""One self-contained HTML page that steps through a match of any game."""

import base64
import html
from collections.abc import Sequence
from hashlib import sha256
from importlib.resources import files
from string import Template
from typing import Any

import orjson

from referee.game import Game, Viewer
from referee.replay.audit import Observer, audit_log
from referee.replay.drawing import Drawing
from referee.replay.match_state import MatchState, Told
from referee.replay.records import Record
from referee.replay.story import ALL, SPECTATOR, Story, Viewpoint, note_on, plays_on_after, refusal, viewer_at
from referee.replay.verdict import CHECKS, Verdict
from referee.story import Storyteller
from referee.wording import Titles, shared_score, words

_MOST_LISTED = 100


def page(data: bytes, viewpoint: Viewpoint = ALL) -> tuple[str, Story]:
    """The page for a log. For `ALL` it has every viewpoint; for any other, nothing that is hidden from that one."""
    camera = _Camera(viewpoint)
    verdict = audit_log(data, observer=camera)
    content = {
        "title": camera.title,
        "match": verdict.header.get("match", ""),
        "date": verdict.header.get("time", "")[:10],
        "names": [verdict.names.get(seat, "") for seat in range(camera.seats)],
        "teams": verdict.teams,
        "result": verdict.result
        and {
            "winners": verdict.result["winners"],
            "reason": words(verdict.result["reason"]),
            "shared": shared_score(verdict.result["payoffs"]),
        },
        "verdict": _verdict(verdict, in_full=viewpoint == ALL),
        "steps": camera.steps,
        "views": [{"id": str(point), "frames": frames} for point, frames in camera.frames.items()],
        "parts": [orjson.Fragment(part) for part in camera.parts],
    }
    script, style = _asset("page.js"), _asset("page.css")
    text = Template(_asset("page.html")).substitute(
        title=html.escape(camera.title),
        # The browser runs this script and this style and nothing else, and fetches nothing.
        policy=f"default-src 'none'; script-src '{_digest(script)}'; style-src '{_digest(style)}'; img-src data:",
        style=style,
        script=script,
        # With no `<` in it, no text can end the element that holds it.
        content=orjson.dumps(content).decode().replace("<", "\\u003c"),
    )
    return text, Story(verdict, camera.title)


class _Camera(Observer):
    """Takes a frame for each viewpoint after each step. Little changes in one, so equal parts are stored once."""

    _drawing: Drawing
    _tellers: dict[Viewpoint, Storyteller]

    def __init__(self, viewpoint: Viewpoint) -> None:
        self.title = "Match log"
        self.seats = 0
        self.steps: list[dict[str, Any]] = []
        self.frames: dict[Viewpoint, list[dict[str, Any]]] = {viewpoint: []}
        self.parts: dict[bytes, int] = {}
        self._viewers: dict[Viewpoint, Viewer] = {}
        self._refused: dict[Viewpoint, list[str]] = {}

    def viewers(self, game: Game) -> Sequence[Viewer]:
        self.title, self.seats, self._drawing = game.title, game.seats, Drawing(game)
        if ALL in self.frames:
            self.frames |= {seat: [] for seat in range(game.seats)}
            self.frames[SPECTATOR] = []
        self._viewers = {point: viewer_at(point, game) for point in self.frames}
        titles = Titles.of(game.describe())
        self._tellers = {point: Storyteller(titles) for point in self.frames}
        return list(self._viewers.values())

    def see(self, line: int, record: Record, match: MatchState, told: Told) -> None:
        if record["type"] == "refusal":
            # A step of its own would show other seats that it happened, so it is told with the next one.
            for point in self._viewers:
                self._refused.setdefault(point, []).extend(refusal(record, point))
            return
        state = match.state
        if state is None and match.result is None:
            return
        if not (same_step := plays_on_after(record, match)):
            self.steps.append({"seat": record.get("seat"), "label": "move" if "move" in record else record["type"]})
        choices = {seat: self._choices(state.decision(seat)) for seat in match.waiting if state and seat in self.frames}
        for point, viewer in self._viewers.items():
            frame: dict[str, Any] = {
                "refused": self._refused.pop(point, []),
                "story": [text for _, text in self._tellers[point].tell(told[viewer])],
                "note": note_on(record, point),
                "waiting": match.waiting,
                "choices": {str(seat): part for seat, part in choices.items() if point in (ALL, seat)},
            }
            if same_step:
                earlier = self.frames[point].pop()
                frame["story"] = [*earlier.get("story", ()), *frame["refused"], *frame["story"]]
                frame |= {"refused": earlier.get("refused"), "note": earlier.get("note")}
            if state is not None:
                view = state.view(viewer).data
                frame["decision"] = words(view["decision"] or "")
                frame["areas"] = [self._store(area) for area in self._drawing.table(view)]
            self.frames[point].append({key: value for key, value in frame.items() if value})

    def _choices(self, decision: dict[str, Any] | None) -> int:
        moves = (decision or {})["moves"]
        return self._store({"legal": len(moves), "labels": [move["label"] for move in moves[:_MOST_LISTED]]})

    def _store(self, part: dict[str, Any]) -> int:
        for key in ("zones", "cards"):
            if key in part:
                part[key] = [self._store(inner) for inner in part[key]]
        return self.parts.setdefault(orjson.dumps(part), len(self.parts))


def _verdict(verdict: Verdict, in_full: bool) -> dict[str, Any]:
    # A problem's line and message may tell of hidden moves.
    checks = [
        [title, verdict.checks[name], str(verdict.problems.get(name, "")) if in_full else ""]
        for name, title in CHECKS.items()
    ]
    return {"valid": verdict.valid, "checks": checks, "unproven": verdict.unproven, "key": verdict.header.get("key")}


def _asset(name: str) -> str:
    return files(__name__).joinpath(name).read_text("utf-8")


def _digest(text: str) -> str:
    return "sha256-" + base64.b64encode(sha256(text.encode()).digest()).decode()
