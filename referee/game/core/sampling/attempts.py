"""Plays a game again, until a step looks different to the seat from the true one."""

from collections.abc import Sequence
from itertools import takewhile
from operator import eq
from random import Random

from referee.game.core.decision import Decision
from referee.game.core.position import Position
from referee.game.core.sampling.guiding import Guide, Luck
from referee.game.core.sampling.moving import Mover
from referee.game.core.sampling.observing import Experience, Step
from referee.game.core.sampling.plans import Plan
from referee.runtime.choices import with_picks
from referee.runtime.layout import RawMove
from referee.runtime.slots import WATCH

_CHECKPOINT_EVERY = 6


class Attempt:
    """One playing of the game. It may take over from another at a step before which they do not differ.

    `reached` is the first step that did not agree, or their number if all did. `nearness` is how near that step came.
    """

    def __init__(self, experience: Experience, plan: Plan, luck: dict[int, Luck], rng: Random) -> None:
        self.guide = Guide(experience, plan, luck, rng)
        self.position = Position(experience.engine, bytes(32))
        self.reached = self.played = 0
        self.nearness = (0, 0)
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
            guide.used = {edge: number for edge, number in theirs.used.items() if number < start}

    def play(self, keeping: int) -> None:
        """`keeping` is a step that is likely to be played again."""
        position, guide = self.position, self.guide
        steps, look = guide.experience.steps, guide.experience.looker.look
        position.use_chance(guide.chance)
        position.table[WATCH] = guide.recorder
        for number in range(self.reached, len(steps)):
            self.reached, step = number, steps[number]
            self.played += 1
            if number and (number == keeping or not number % _CHECKPOINT_EVERY):
                self.checkpoints[number] = position.clone()
            guide.begin_step(position.table, number)
            if not self._act(step):
                return
            if (told := guide.recorder.take_told()) != step.told:
                self.nearness = (1 + sum(takewhile(bool, map(eq, told, step.told))), 0)
                return
            if (sight := look(position)) != step.sight:
                self.nearness = (2 + len(told), -sight.differences(step.sight))
                return
        self.reached = len(steps)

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
            position.play(step.seat, move)
        return move is not None

    def _own_move(self, decision: Decision, index: int, picks: Sequence[int]) -> RawMove | None:
        move = decision.moves[index]
        if not (at := self.guide.layout.declared(move).picks_at):
            return move
        candidates = move[at].candidates
        if max(picks, default=-1) >= len(candidates):
            return None
        move = with_picks(move, at, tuple(candidates[pick] for pick in picks))
        return None if decision.objection(move) else move
