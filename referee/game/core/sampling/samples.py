"""What the library and the bots ask for: a new sample, or an earlier one played on."""

import secrets
from hashlib import sha256
from random import Random

from referee import limits
from referee.errors import RefereeError, ResampleError
from referee.game.core.position import Picking, Position
from referee.game.core.sampling.observing import Experience
from referee.game.core.sampling.search import Sampler, Search
from referee.runtime.budget import untimed
from referee.runtime.program import MACHINE_FAULTS
from referee.runtime.slots import CALLBACK

_STOCK = 8


def resample(position: Position, seat: int, seed: int | None, hurry: bool = False) -> Position:
    key = secrets.token_bytes(32) if seed is None else sha256(b"referee resample v2:%d" % seed).digest()
    try:
        with untimed(limits.REPLAY_SECONDS):
            sample = _sampler(position, seat).sample(Random(key), hurry)
    except MACHINE_FAULTS as error:
        raise ResampleError(f"No sample could be dealt: {position.engine.program.fault(error)}") from None
    except ResampleError:
        raise
    except RefereeError as error:
        raise ResampleError(f"No sample could be dealt. {error}") from None
    sample.leave_script(key)
    sample.decisions = position.decisions
    if position.picking and seat in position.picking:
        head, picks = position.picking[seat]
        at, index = position.engine.layout.declared(head).picks_at, position.legal(seat).index(head)
        own = sample.legal(seat)[index]
        sample.picking = {seat: Picking(own, tuple(own[at].candidates[head[at].candidates.index(p)] for p in picks))}
    return sample


class Stock:
    """One bot's samples. Many still fit at its next decision, and playing them on costs far less than new ones.

    Those that were played on have no history.
    """

    def __init__(self) -> None:
        # A search that finds nothing takes long, so the bot lets some decisions go by before the next.
        self.resting = self.failures = 0
        self._experience: Experience | None = None
        # Each sample with the number of steps that led to it.
        self._samples: list[tuple[Position, int]] = []

    def carried_on(self, position: Position, seat: int, rng: Random) -> list[Position]:
        """The samples that still fit. Call this once at each decision, before `add`."""
        earlier, self._samples = self._samples, []
        try:
            with untimed(limits.REPLAY_SECONDS):
                experience = _sampler(position, seat).experience
                for sample, steps in earlier if experience is self._experience else ():
                    if found := Search(experience, rng).carry_on(sample, steps):
                        self.add(found)
        except (*MACHINE_FAULTS, RefereeError):
            self._experience, self._samples = None, []
            return []
        self._experience = experience
        return [sample for sample, _ in self._samples]

    def add(self, sample: Position) -> None:
        if self._experience and len(self._samples) < _STOCK:
            self._samples.append((sample, len(self._experience.steps)))


def _sampler(position: Position, seat: int) -> Sampler:
    """The position keeps one for each seat that samples, so that the next need not begin at the start of the game."""
    if position.origin is None:
        raise ResampleError("This state has no past to sample from.")
    position.track()
    samplers = position.samplers = position.samplers or {}
    last: Sampler | None = samplers.pop(seat, None)
    if (
        last is None
        or position.was_cut_short
        or (position.table[CALLBACK] is not None and last.trail is not position.trail)
    ):
        last = Sampler(Experience(position, seat), position.trail)
    elif last.trail is not position.trail:
        last.release()
        last.experience.follow(position, position.entries(since=last.trail))
        last = Sampler(last.experience, position.trail)
    samplers[seat] = last
    return last
