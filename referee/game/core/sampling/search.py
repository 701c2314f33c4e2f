"""Changes the plan and the other hidden choices, a little at a time, until every step agrees with the true game."""

from dataclasses import replace
from functools import cached_property
from random import Random

from referee import limits
from referee.errors import ResampleError
from referee.game.core.loop import Trail
from referee.game.core.position import Position
from referee.game.core.sampling.attempts import Attempt
from referee.game.core.sampling.guiding import Luck
from referee.game.core.sampling.observing import Experience, contents
from referee.game.core.sampling.paths import Paths
from referee.game.core.sampling.plans import Plan
from referee.runtime.slots import ANSWERS, KNOWN, TICKS, WATCH, ZONES

# The search begins afresh after this many attempts that came no nearer.
_PATIENCE = 250
# Plans that may fail before a guess at the order of cards is doubted.
_PLANS = 6
# One sample in so many first tries a plan that takes no order of cards for granted, so that none is ruled out.
_ONE_IN = 16
# Steps of a route that take as long as a step of the game.
_PLANNING = 40
# A wrong value is looked for among this many of the latest choices.
_SUSPECTS = 200
# So many of the latest choices that followed a clue are tried without it.
_RELAXED = 16


class Sampler:
    """All that the samples of one position and seat share. Making a sample changes none of it."""

    def __init__(self, experience: Experience, trail: Trail) -> None:
        self.experience, self.trail = experience, trail

    @cached_property
    def _paths(self) -> Paths:
        return Paths(self.experience, in_order=True)

    @cached_property
    def _loose_paths(self) -> Paths:
        return Paths(self.experience, in_order=False) if self._paths.guessed else self._paths

    def release(self) -> None:
        """For after its last use."""
        for made in vars(self).values():
            if isinstance(made, Paths):
                made.release()

    def sample(self, rng: Random, hurry: bool) -> Position:
        search = Search(self.experience, rng)
        search.budget //= limits.SAMPLE_HURRY if hurry else 1
        if self._paths.guessed and not rng.randrange(_ONE_IN) and (found := search.climb(self._loose_paths, 0)):
            return found
        loose = False
        while search.budget > 0:
            if found := search.climb(self._loose_paths if loose else self._paths, _PATIENCE):
                return found
            loose = not loose
        raise search.failure()


class Search:
    """The search for one sample. `budget` is the steps that it may still play."""

    def __init__(self, experience: Experience, rng: Random) -> None:
        self._experience, self._rng = experience, rng
        self._steps = experience.steps
        self.budget = limits.SAMPLE_STEPS + limits.SAMPLE_PLAYINGS * len(self._steps)
        self._best: Attempt | None = None
        # The steps that have been tried with their own clues.
        self._clued: set[int] = set()

    def climb(self, paths: Paths, patience: int) -> Position | None:
        rng, self._clued = self._rng, set()
        for _ in range(_PLANS if paths.guessed else 1):
            if (plan := Plan(paths, rng)).complete():
                break
            self.budget -= plan.work // _PLANNING
        else:
            # The order that was guessed may be one that cannot be.
            patience = min(patience, 10) if paths.guessed else patience
        # Now and then a hidden choice ignores the plan, so that none is ruled out.
        rarely = 1 / _ONE_IN / min(len(self._steps), 4 + len(self._steps) / 2)
        luck = {number: Luck(ignores_plan=True) for number in range(len(self._steps)) if rng.random() < rarely}
        best = self._played(Attempt(self._experience, plan, luck, rng), 0)
        tries, record = 0, _score(best)
        while best.reached <= len(self._steps):
            if tries >= patience or self.budget <= 0:
                return None
            learning = bool(best.guide.lessons) and tries % 8 < 6
            other = self._taught(best) if learning else self._varied(best, tries)
            tries, record = (0, _score(other)) if _score(other) > record else (tries + 1, record)
            # A lesson is worth keeping even if the new plan fails sooner, for some other cause.
            if learning or _score(other) >= _score(best):
                best = other
        return self._relaxed(best).position

    def carry_on(self, sample: Position, steps: int) -> Position | None:
        """Play a sample of so many steps on to the present, if it agrees with all that has happened since."""
        graphs: list[Paths] = []

        def plan() -> Plan:
            # Most steps draw nothing and hide no move, and never ask for this.
            graphs.append(Paths(self._experience, True, sample.table, steps))
            made = Plan(graphs[0], self._rng)
            made.complete()
            return made

        attempt = Attempt(self._experience, plan, {}, self._rng)
        attempt.start_at(sample, steps)
        attempt.play(0)
        for paths in graphs:
            paths.release()
        if attempt.reached < len(self._steps) or not self._fits_now(attempt.position):
            return None
        attempt.position.table[WATCH] = attempt.position.table[ANSWERS] = None
        attempt.position.reseed(self._rng.randbytes(32))
        return attempt.position

    def failure(self) -> ResampleError:
        assert self._best is not None
        seat, reached, position = self._experience.seat, self._best.reached, self._best.position
        if reached == len(self._steps):
            cause = "None fits the present view and the `assume` lines."
        else:
            cause = f"None agrees with what followed {f'move {reached}' if reached else 'the deal'}"
            cause += (
                " (near {}:{}).".format(*position.engine.program.line_of(position.frame)) if position.to_act else "."
            )
            cause += " An `assume` in the rules may help."
        return ResampleError(f"No course of the game was found that fits what seat {seat} knows. {cause}")

    def _played(self, attempt: Attempt, keeping: int) -> Attempt:
        attempt.play(keeping)
        position = attempt.position
        if position.was_cut_short and position.result and position.result != self._steps[-1].own:
            raise ResampleError(f"No sample could be dealt: {position.result.fault}")
        if attempt.reached == len(self._steps) and self._fits_now(position):
            attempt.reached += 1
        self.budget -= 1 + attempt.played + attempt.guide.plan.work // _PLANNING
        attempt.guide.plan.work = 0
        if self._best is None or attempt.reached > self._best.reached:
            self._best = attempt
        return attempt

    def _fits_now(self, position: Position) -> bool:
        experience, table = self._experience, position.table
        seat = experience.seat
        for assume, per_card in experience.engine.assumptions if position.to_act else ():
            table[TICKS] = 0
            places = ((card, zone) for zone, cards in enumerate(table[ZONES]) for card in cards)
            unknown = [place for place in places if table[KNOWN][seat][place[0]] <= 0] if per_card else [()]
            if any(assume(table, *place) == (False,) for place in unknown):
                return False
        return (
            experience.engine.views.view(table, seat) == experience.view
            and contents(position, seat, experience.masks) == experience.contents
        )

    def _taught(self, best: Attempt) -> Attempt:
        plan = best.guide.plan.copy()
        changed = [plan.narrow(*lesson) for lesson in best.guide.lessons]
        if not (any(changed) and plan.complete()):
            plan.unlearn()
            plan.loosen(1 / 3)
            plan.complete()
        return self._replanned(best, plan)

    def _varied(self, best: Attempt, tries: int) -> Attempt:
        """Another attempt, with one change. What went wrong is most likely to lie just before where it showed."""
        rng, failed = self._rng, min(best.reached, len(self._steps) - 1)
        steps = sorted(best.guide.open, reverse=True)
        strayed = [step for step in steps if best.guide.luck.get(step, Luck()).ignores_plan]
        if strayed and (not tries or rng.random() < 0.3):
            return self._with_luck(best, rng.choice(strayed), Luck())
        if failed in best.guide.open and failed not in self._clued:
            self._clued.add(failed)
            return self._with_luck(best, failed, Luck(clues=self._experience.clues(failed)))
        if best.slips and rng.random() < 0.8 - tries / 100 and (mended := self._mended(best)):
            return self._with_luck(best, *mended)
        sealed = [step for step in steps[: self._experience.engine.layout.seats] if self._steps[step].effect == failed]
        if sealed and rng.random() < 0.9 - tries / 50:
            return self._with_luck(best, rng.choice(sealed), Luck(clues=self._experience.clues(failed), any_clue=True))
        if best.guide.plan.paths.pools and rng.random() < (0.35 if steps else 0.9):
            plan = best.guide.plan.copy()
            plan.loosen(rng.choice((1, 1 / 3, 1 / 8, 1 / 20)))
            plan.complete()
            return self._replanned(best, plan)
        if not steps or rng.random() < 0.05:
            return self._with_luck(best, rng.randint(0, failed), Luck())
        step = steps[int((len(steps) + 1) ** rng.random()) - 1]
        old, way = best.guide.luck.get(step, Luck()), rng.random()
        if way < 0.3 and len(old.numbers) > 1:
            numbers = old.numbers.copy()
            numbers[rng.randrange(len(numbers))] = rng.random()
            return self._with_luck(best, step, replace(old, numbers=numbers))
        if way < 0.55:
            return self._with_luck(best, step, Luck(clues=self._experience.clues(failed), any_clue=True))
        return self._with_luck(best, step, Luck(ignores_plan=way > 0.8))

    def _mended(self, best: Attempt) -> tuple[int, Luck] | None:
        """A step, with luck in which a choice that gave a wrong value gives the right one. Late ones come first."""
        found, wanted = self._rng.choice(best.slips)
        suspects = []
        for choice in reversed(best.guide.chosen[-_SUSPECTS:]):
            options, luck = choice.options, best.guide.luck[choice.step]
            if found in choice.clues_of(options[int(luck.numbers[choice.slot] * len(options))]):
                suspects.append(choice)
        if not suspects:
            return None
        step, slot, options, clues_of = suspects[int((len(suspects) + 1) ** self._rng.random()) - 1]
        if not (right := [index for index, option in enumerate(options) if wanted in clues_of(option)]):
            return None
        numbers = best.guide.luck[step].numbers.copy()
        numbers[slot] = (self._rng.choice(right) + 0.5) / len(options)
        luck = best.guide.luck[step]
        return step, replace(luck, numbers=numbers, steered=tuple({*luck.steered, slot}))

    def _relaxed(self, found: Attempt) -> Attempt:
        """Draw anew the choices that followed a clue, so that those which are free do not lean towards it."""
        steered = [(step, slot) for step, luck in sorted(found.guide.luck.items()) for slot in luck.steered]
        for step, slot in steered[-_RELAXED:]:
            numbers = (luck := found.guide.luck[step]).numbers.copy()
            numbers[slot] = self._rng.random()
            other = self._with_luck(found, step, replace(luck, numbers=numbers, clues=()))
            found = other if other.reached > len(self._steps) else found
        return found

    def _with_luck(self, best: Attempt, step: int, luck: Luck) -> Attempt:
        attempt = Attempt(self._experience, best.guide.plan, best.guide.luck | {step: luck}, self._rng)
        attempt.take_over(best, step)
        return self._played(attempt, step)

    def _replanned(self, best: Attempt, plan: Plan) -> Attempt:
        old = best.guide.plan
        changed = (
            step
            for edge, step in best.guide.used.items()
            if plan.wanted(edge) != old.wanted(edge) or plan.entry(edge) is not old.entry(edge)
        )
        attempt = Attempt(self._experience, plan, best.guide.luck.copy(), self._rng)
        attempt.take_over(best, min(changed, default=best.reached))
        return self._played(attempt, best.reached)


def _score(attempt: Attempt) -> tuple[int, ...]:
    return attempt.reached, *attempt.nearness
