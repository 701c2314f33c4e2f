"""Tells a log in words, from one viewpoint, and keeps the table and the open decisions at one move."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from referee.errors import UsageError
from referee.game import ALL_SEEING, Game, State, Viewer
from referee.replay.audit import Observer, audit_log
from referee.replay.drawing import Drawing
from referee.replay.match_state import MatchState, Told
from referee.replay.moment import Played, as_played
from referee.replay.records import LogError, Record
from referee.replay.verdict import Verdict
from referee.story import Storyteller
from referee.wording import Titles, counted

# A seat's number, or one of these.
ALL, SPECTATOR = "all", "spectator"
Viewpoint = int | str


def viewer_at(viewpoint: Viewpoint, game: Game) -> Viewer:
    if isinstance(viewpoint, int) and not 0 <= viewpoint < game.seats:
        raise UsageError(f"there is no seat {viewpoint}: this match has seats 0 to {game.seats - 1}")
    return viewpoint if isinstance(viewpoint, int) else ALL_SEEING if viewpoint == ALL else None


def refusal(record: Record, viewpoint: Viewpoint) -> list[str]:
    """The sentence for a record that is a refusal. That is no event, and is known only to the seat that got it."""
    if record["type"] == "refusal" and viewpoint in (ALL, record["seat"]):
        return [f"Seat {record['seat']} is refused {record['attempt'] or 'a move'}: {record['message']}"]
    return []


def note_on(record: Record, viewpoint: Viewpoint) -> str:
    """The note that a seat put on its move. It may tell of hidden cards, so other seats' viewpoints go without it."""
    return str(record.get("note", "")) if "move" in record and viewpoint in (ALL, record["seat"]) else ""


def plays_on_after(record: Record, match: MatchState) -> bool:
    """Whether this is a drop-out that did not end the match. Having no number, it counts with the move before it."""
    return record["type"] == "forfeit" and match.result is None


@dataclass
class OpenDecision:
    """What a seat was asked, and what came of it in the log: the move with that `number`, or else an `ending`."""

    seat: int
    decision: dict[str, Any]
    played: Played | None = None
    number: int | None = None
    ending: str = ""
    note: str = ""
    plays_on: bool = False

    def lines(self) -> Iterator[str]:
        moves = self.decision["moves"]
        yield f"Seat {self.seat} has {counted(len(moves), 'legal move')}. {self.decision['prompt']}".rstrip()
        for move in moves:
            yield f"  {move['label']}"
            if choice := move.get("choice"):
                size = f"{choice['min']}" + (f" to {choice['max']}" if choice["max"] != choice["min"] else "")
                manner = ", in order" * choice["ordered"] + f", each up to {choice['repeats']} times" * (
                    choice["repeats"] > 1
                )
                yield f"    {size} of these{manner}: {', '.join(choice['labels'])}"
        if self.played is not None:
            yield f"In the log, move {self.number}{f' ({self.ending})' if self.ending else ''}: {self.played.label}"
            if self.note:
                yield f"  Its note: {self.note}"
        elif self.ending:
            yield f"In the log, {'a seat drops out' if self.plays_on else 'the match ends'} first: {self.ending}"


@dataclass
class Story:
    verdict: Verdict = field(default_factory=Verdict)
    title: str = ""
    # The number of the move that a passage tells of, or None, and its sentences.
    passages: list[tuple[int | None, list[str]]] = field(default_factory=list)
    view: dict[str, Any] | None = None
    table: list[str] = field(default_factory=list)
    # Those that the viewpoint may see, at the same move as the table.
    decisions: list[OpenDecision] = field(default_factory=list)

    @property
    def damage(self) -> LogError | None:
        """Why the story cannot be trusted. An unsigned log is not valid, but nothing in it is wrong."""
        unsigned = "key" not in self.verdict.header and self.verdict.problems.keys() == {"self_signed"}
        first = self.verdict.first_problem
        return None if first is None or (unsigned and first[1].line is None) else first[1]

    def lines(self) -> list[str]:
        return [
            f"{number if number is not None and index == 0 else '':>5}  {text}"
            for number, texts in self.passages
            for index, text in enumerate(texts)
        ]


def tell(data: bytes, viewpoint: Viewpoint = ALL, at: int | None = None, detail: bool = False) -> Story:
    """Re-run a log in this process. With `at`, the story stops after that move, and has the table; 0 is the deal."""
    listener = _Listener(viewpoint, at, detail)
    listener.story.verdict = audit_log(data, observer=listener)
    listener.finish()
    return listener.story


class _Listener(Observer):
    _teller: Storyteller

    def __init__(self, viewpoint: Viewpoint, at: int | None, detail: bool) -> None:
        self.story = Story()
        self._viewpoint = viewpoint
        self._at = at
        self._detail = detail
        self._viewer: Viewer = None
        self._state: State | None = None
        self._answers: dict[int, Record] = {}

    def viewers(self, game: Game) -> Sequence[Viewer]:
        self.story.title = game.title
        self._teller = Storyteller(Titles.of(game.describe()))
        self._viewer = viewer_at(self._viewpoint, game)
        return [self._viewer]

    def see(self, line: int, record: Record, match: MatchState, told: Told) -> None:
        story, number = self.story, sum(match.moves_made)
        if story.view is not None and not (number == self._at and plays_on_after(record, match)):
            self._note_answers(record, number, match.result is None)
            return
        events = told[self._viewer]
        texts = [event["text"] for event in events] if self._detail else [text for _, text in self._teller.tell(events)]
        if note := note_on(record, self._viewpoint):
            texts.insert(1, f"Seat {record['seat']}'s note: {note}")
        if texts := refusal(record, self._viewpoint) or texts:
            story.passages.append((number if "move" in record else None, texts))
        if number == self._at and match.state is not None:
            story.view = match.state.view(self._viewer).data
            names = {seat: name for seat, name in enumerate(match.names) if name}
            story.table = list(Drawing(match.game).lines(story.view, names))
            self._state = state = match.state.clone()
            seats = [seat for seat in state.to_act if self._viewpoint in (ALL, seat)]
            story.decisions = [OpenDecision(seat, state.decision(seat) or {}) for seat in seats]

    def finish(self) -> None:
        """Word the answers. That plays them again, which must wait until the audit is done with the log's chance."""
        for asked in self.story.decisions:
            if self._state is not None and "move" in (answer := self._answers.get(asked.seat, {})):
                asked.played = as_played(self._state, asked.seat, answer)

    def _note_answers(self, record: Record, number: int, plays_on: bool) -> None:
        for asked in self.story.decisions:
            if asked.seat in self._answers:
                continue
            if "move" in record and record["seat"] == asked.seat:
                self._answers[asked.seat], asked.number, asked.note = record, number, note_on(record, asked.seat)
                asked.ending = "by default, after a timeout" if record["type"] == "timeout" else ""
            elif record["type"] in ("forfeit", "abort"):
                self._answers[asked.seat], asked.plays_on = record, plays_on
                asked.ending = record["cause"] if record["type"] == "forfeit" else "aborted"
