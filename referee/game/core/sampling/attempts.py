"""Plays a game again, until a step looks different to the seat from the true one."""

from collections import Counter
from collections.abc import Sequence
from itertools import takewhile
from operator import eq
from random import Random

from referee.data import Data
from referee.game.core.decision import Decision
from referee.game.core.position import Position
from referee.game.core.sampling.guiding import Guide, Luck, Planned
from referee.game.core.sampling.moving import Mover
from referee.game.core.sampling.observing import Experience, Step
from referee.game.core.sampling.sight import Clue, clues_in
from referee.runtime.choices import with_picks
from referee.runtime.events import Event
from referee.runtime.layout import RawMove
from referee.runtime.slots import WATCH, WHERE

_CHECKPOINT_EVERY = 6


class Attempt:
    """One playing of the game. It may take over from another at a step before which they do not differ.

    `reached` is the first step that did not agree, or their number if all did. `nearness` is how near that step came.
    """

    def __init__(self, experience: Experience, plan: Planned, luck: dict[int, Luck], rng: Random) -> None:
        self.guide = Guide(experience, plan, luck, rng)
        self.position = Position(experience.engine, bytes(32))
        self.reached = self.played = 0
        self.nearness = (0, 0)
        # What was told there, beside what should have been.
        self.slips: list[tuple[Clue, Clue]] = []
        # The position before some of the steps.
        self.checkpoints: dict[int, Position] = {}

    def start_at(self, position: Position, step: int) -> None:
        """Go on from a position that agrees with all the steps before this one."""
        experience = self.guide.experience
        self.reached, self.position = step, position.clone()
        self.guide.recorder.cards = [None] * (experience.steps[step].clock if experience.steps[step:] else 0)

    def take_over(self, other: "Attempt", step: int) -> None:
        if start := max((number for number in other.checkpoints if number <= step), default=0):
            self.reached, self.position = start, other.checkpoints[start].clone()
            self.checkpoints = {number: one for number, one in other.checkpoints.items() if number <= start}
            guide, theirs = self.guide, other.guide
            guide.recorder.cards = theirs.recorder.cards[: guide.experience.steps[start].clock]
            guide.open = {number: None for number in theirs.open if number < start}
            guide.chosen = [one for one in theirs.chosen if one.step < start]
            guide.used = {edge: number for edge, number in theirs.used.items() if number < start}

    def play(self, keeping: int) -> None:
        """`keeping` is a step that is likely to be played again."""
        self.position.use_chance(self.guide.chance)
        self.position.table[WATCH] = self.guide.recorder
        self._play_steps(keeping)
        # The guide holds the table, and with no cycle a dropped attempt is freed at once.
        self.position.use_chance(None)

    def _play_steps(self, keeping: int) -> None:
        position, guide = self.position, self.guide
        steps, look = guide.experience.steps, guide.experience.looker.look
        for number in range(self.reached, len(steps)):
            self.reached, step = number, steps[number]
            self.played += 1
            if number and (number == keeping or not number % _CHECKPOINT_EVERY):
                self.checkpoints[number] = position.clone()
            guide.begin_step(position.table, number)
            if not self._act(step):
                return
            events = guide.recorder.events
            if (told := guide.recorder.take_told()) != step.told:
                self._note_event(sum(takewhile(bool, map(eq, told, step.told))), events)
                return
            if (sight := look(position)) != step.sight:
                changes = guide.experience.looker.changes
                self._note_clues(len(told) + 1, [*changes(None, sight)], [*changes(None, step.sight)])
                return
        self.reached = len(steps)

    def _note_event(self, index: int, events: list[Event]) -> None:
        """This event is the first that differs. A hidden card that shows in it should not have been there."""
        guide, experience = self.guide, self.guide.experience
        heard = [(event, told) for event in events if (told := event.seen_by(guide.seat))][index:]
        wanted = experience.told(self.reached)[index:]
        self._note_clues(index, [*clues_in([told for _, told in heard[:1]])], [*clues_in(wanted[:1])])
        if not heard or (first := heard[0][1])["type"] not in ("show", "put"):
            return

        def is_alike(told: Data) -> bool:
            return all(told.get(key) == first.get(key) for key in ("type", "from", "to"))

        # Cards that go the same way in a row are taken together, since the one too many may lie anywhere among them.
        run, wanted = [*takewhile(lambda one: is_alike(one[1]), heard)], [*takewhile(is_alike, wanted)]
        if first["type"] == "put" and len(run) <= len(wanted):
            return
        surplus = Counter(clues_in([told for _, told in run])) - Counter(clues_in(wanted))
        for event, _ in run:
            for card in event.movement[:1] if event.movement else event.handles:
                if not surplus[guide.layout.design(guide.table, card).name]:
                    continue
                if event.movement:
                    guide.forbid_staying(event.movement[1], card)
                else:
                    guide.forbid(guide.table[WHERE][card], ~guide.masks.of_card(guide.table, card))

    def _note_clues(self, index: int, found: list[Clue], wanted: list[Clue]) -> None:
        self.slips = [pair for pair in zip(found, wanted, strict=False) if pair[0] != pair[1]]
        self.nearness = (1 + index, -len(self.slips) - abs(len(found) - len(wanted)))

    def _act(self, step: Step) -> bool:
        position = self.position
        if step.seat is None:
            if step.own is None:
                position.begin()
            else:
                position.redo(None, step.own)
            return True
        decision = Decision(position, step.seat)
        if step.own is not None:
            move = self._own_move(decision, *step.own)
        elif step.move and not step.move.args and (step.move.info.number,) in decision.moves:
            move = (step.move.info.number,)
        else:
            move = Mover(self.guide, decision, step).move()
        if move is not None:
            position.play(step.seat, move, disposable=True)
        return move is not None and not position.was_cut_short

    def _own_move(self, decision: Decision, index: int, picks: Sequence[int]) -> RawMove | None:
        move = decision.moves[index]
        if not (at := self.guide.layout.declared(move).picks_at):
            return move
        candidates = move[at].candidates
        if max(picks, default=-1) >= len(candidates):
            return None
        move = with_picks(move, at, tuple(candidates[pick] for pick in picks))
        return None if decision.objection(move) else move
