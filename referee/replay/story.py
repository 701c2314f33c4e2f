"""Tells a log in words, from one viewpoint, and keeps the table and the open decisions at one move."""

from collections.abc import Callable, Iterator, Sequence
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
from referee.story import Storyteller, Wording
from referee.translation import UNTRANSLATED, Translation
from referee.wording import capitalised

# A seat's number, or one of these.
ALL, SPECTATOR = "all", "spectator"
Viewpoint = int | str


def viewer_at(viewpoint: Viewpoint, game: Game) -> Viewer:
    if isinstance(viewpoint, int) and not 0 <= viewpoint < game.seats:
        raise UsageError(f"there is no seat {viewpoint}: this match has seats 0 to {game.seats - 1}")
    return viewpoint if isinstance(viewpoint, int) else ALL_SEEING if viewpoint == ALL else None


def refusal(record: Record, viewpoint: Viewpoint, wording: Wording) -> list[str]:
    """The sentence for a record that is a refusal. That is no event, and is known only to the seat that got it."""
    if record["type"] == "refusal" and viewpoint in (ALL, record["seat"]):
        tr, seat = wording.tr, capitalised(wording.seat(record["seat"]))
        attempt = record["attempt"]
        move = tr.name("move", attempt.partition(" ")[0], attempt) or tr("a move")
        return [tr("{seat} is refused {move}: {why}", seat=seat, move=move, why=tr.text(record["message"]))]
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

    def lines(self, wording: Wording) -> Iterator[str]:
        tr, moves, seat = wording.tr, self.decision["moves"], capitalised(wording.seat(self.seat))
        has = tr("{seat} has {number} legal moves. ", seat=seat, number=f"{len(moves):,}")
        has = has if moves[1:] else tr("{seat} has 1 legal move. ", seat=seat)
        yield (has + tr.text(self.decision["prompt"])).rstrip()
        for move in moves:
            yield f"  {wording.label(move['label'])}"
            if choice := move.get("choice"):
                size = choice["min"]
                size = tr("{least} to {most}", least=size, most=choice["max"]) if choice["max"] != size else size
                parts = [tr("{number} of these", number=size), *[tr("in order")] * choice["ordered"]]
                parts += [tr("each up to {number} times", number=choice["repeats"])] * (choice["repeats"] > 1)
                yield "    " + tr.clauses(parts) + tr(": ") + tr.listed(map(wording.label, choice["labels"]))
        if self.played is not None:
            move, label = self.number, wording.label(self.played.label)
            if self.ending:
                yield tr("In the log, move {number} (by default, after a timeout): {move}", number=move, move=label)
            else:
                yield tr("In the log, move {number}: {move}", number=move, move=label)
            if self.note:
                yield "  " + tr("Its note: {note}", note=self.note)
        elif self.ending and self.plays_on:
            yield tr("In the log, a seat drops out first: {win}", win=tr.name("win", self.ending))
        elif self.ending:
            yield tr("In the log, the match ends first: {win}", win=tr.name("win", self.ending))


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
    wording: Wording | None = None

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


def tell(
    data: bytes,
    viewpoint: Viewpoint = ALL,
    at: int | None = None,
    detail: bool = False,
    translate: Callable[[Game], Translation] | None = None,
) -> Story:
    """Re-run a log in this process. With `at`, the story stops after that move, and has the table; 0 is the deal.

    `translate` gives the language for the log's game.
    """
    listener = _Listener(viewpoint, at, detail, translate)
    listener.story.verdict = audit_log(data, observer=listener)
    listener.finish()
    return listener.story


class _Listener(Observer):
    _wording: Wording
    _teller: Storyteller

    def __init__(
        self, viewpoint: Viewpoint, at: int | None, detail: bool, translate: Callable[[Game], Translation] | None
    ) -> None:
        self.story = Story()
        self._viewpoint = viewpoint
        self._at = at
        self._detail = detail
        self._translate = translate
        self._viewer: Viewer = None
        self._state: State | None = None
        self._answers: dict[int, Record] = {}

    def viewers(self, game: Game) -> Sequence[Viewer]:
        self.story.title = game.title
        tr = self._translate(game) if self._translate else UNTRANSLATED
        self.story.wording = self._wording = Wording(game.describe(), tr)
        self._teller = Storyteller(self._wording)
        self._viewer = viewer_at(self._viewpoint, game)
        return [self._viewer]

    def see(self, line: int, record: Record, match: MatchState, told: Told) -> None:
        story, number = self.story, sum(match.moves_made)
        if story.view is not None and not (number == self._at and plays_on_after(record, match)):
            self._note_answers(record, number, match.result is None)
            return
        wording, events = self._wording, told[self._viewer]
        texts = [*map(wording.event, events)] if self._detail else [text for _, text in self._teller.tell(events)]
        if note := note_on(record, self._viewpoint):
            texts.insert(
                1, capitalised(wording.tr("{seat}'s note: {note}", seat=wording.seat(record["seat"]), note=note))
            )
        if texts := refusal(record, self._viewpoint, wording) or texts:
            story.passages.append((number if "move" in record else None, texts))
        if number == self._at and match.state is not None:
            story.view = match.state.view(self._viewer).data
            story.table = list(Drawing(match.game, wording).lines(story.view, [name or "" for name in match.names]))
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
