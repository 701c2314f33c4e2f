"""All that a built-in bot is given. It is never handed the true state, so it cannot use what its seat does not know."""

from functools import cached_property
from math import isqrt
from random import Random
from typing import Any, NamedTuple, Protocol

from referee.errors import ResampleError, UsageError
from referee.game import Card, State
from referee.game.core import Stock
from referee.game.state import state_of

# A choice can be made in too many ways to try them all. A bot weighs those that come up in this many draws,
_DRAWS = 60
# or in fewer, once the draws have made this many single picks between them.
_PICKS = 400
# With fewer decisions made than this, a new sample is as cheap as an old one.
_SHORT = 10
_MOST_SAMPLES = 500
_FEW_UNSEEN = 8


class Option(NamedTuple):
    """A whole move, as `State.submit_index` takes it. It means the same in every sample."""

    move: int
    picks: tuple[int, ...] = ()


class Situation:
    """One seat's decision: its legal moves, and samples of what the whole table might be."""

    def __init__(self, state: State, seat: int) -> None:
        if seat not in state.to_act:
            raise UsageError(f"Seat {seat} has no decision to make.")
        if seat in (state.position.picking or ()):
            raise UsageError(f"Seat {seat} has begun a choice, and a bot makes only whole ones.")
        self.seat = seat
        self.__state = state

    @cached_property
    def offered(self) -> list[dict[str, Any]]:
        decision = self.__state.decision(self.seat)
        assert decision is not None
        return list(decision["moves"])

    @cached_property
    def _choices(self) -> list[dict[str, Any] | None]:
        """For each listed move, its choice if it has one. Spelling moves out is slow, and most games have none."""
        if _has_choices(self.__state):
            return [move.get("choice") for move in self.offered]
        return [None] * len(self.__state.legal_moves(self.seat))

    def options(self, rng: Random) -> list[Option]:
        """Every legal move, and for one that picks several things, some ways to pick them."""
        found = [Option(move) for move, choice in enumerate(self._choices) if choice is None]
        heads = [move for move, choice in enumerate(self._choices) if choice is not None]
        rng.shuffle(heads)
        picked = 0
        for draw in range(_DRAWS if heads else 0):
            found.append(self._with_random_picks(heads[draw % len(heads)], rng))
            picked += len(found[-1].picks)
            if picked >= _PICKS:
                break
        return list(dict.fromkeys(found))

    def random_option(self, rng: Random) -> Option:
        return self._with_random_picks(rng.randrange(len(self._choices)), rng)

    def _with_random_picks(self, move: int, rng: Random) -> Option:
        choice = self._choices[move]
        if choice is None:
            return Option(move)
        # The copy is asked only for this seat's legal picks.
        seat, copy = self.seat, self.__state.clone()
        if len(self._choices) > 1:
            copy.apply(seat, copy.legal_moves(seat)[move])
        places = {as_argument(one): place for place, one in enumerate(choice["candidates"])}
        picks = []
        while copy.decisions == self.__state.decisions:
            step = rng.choice(copy.legal_moves(seat))
            picks += [places[item] for item in step.args]
            copy.apply(seat, step)
        return Option(move, tuple(picks if choice["ordered"] else sorted(picks)))

    def sample(self, rng: Random, stock: Stock | None = None) -> State | None:
        """A whole state that fits what the seat knows, or None if the engine finds none. It joins the `stock`."""
        try:
            sample = self.__state.resample(self.seat, rng.getrandbits(52), hurry=True)
        except ResampleError:
            return None
        if stock:
            stock.add(sample.position)
        return sample

    def samples(self, rng: Random, stock: Stock, most: int, moves: int) -> list[State]:
        """Those of a bot's earlier samples that still fit, and new ones. Empty if the engine finds none.

        The search can use the `most`, and is as much work as that many random `moves`.
        """
        if stock.resting:
            stock.resting -= 1
            return []
        state = self.__state
        samples = [] if state.decisions < _SHORT else [*map(state_of, stock.carried_on(state.position, self.seat, rng))]
        samples = samples or [*filter(None, [self.sample(rng, stock)])]
        wanted = min(most, _MOST_SAMPLES, _samples_worth_drawing(samples[0], self.seat, moves)) if samples else 0
        while len(samples) < wanted and (sample := self.sample(rng, stock)):
            samples.append(sample)
        if samples:
            stock.failures = 0
        else:
            stock.resting, stock.failures = 2**stock.failures - 1, stock.failures + 1
        return samples


class Bot(Protocol):
    def decide(self, situation: Situation) -> Option: ...


def _samples_worth_drawing(sample: State, seat: int, moves: int) -> int:
    """Where samples are cheap, they take a sixth as much work as the search. Where they are dear, they take more.

    Luck varies the shuffled cards within one sample, so it is the other unseen cards that call for many.
    """
    position, layout = sample.position, sample.position.engine.layout
    zones = (
        layout.zones[position.zone_of(card)] for card, handle in enumerate(position.handles(seat)[:-1]) if handle <= 0
    )
    unseen = sum(zone.visibility != "shuffled" and not zone.outside for zone in zones)
    # In random moves. A sample deals, and plays the game so far again.
    cost = 10 + sum(design.copies for design in layout.designs) + 10 * sample.decisions
    return 1 + max(moves // cost // 6, isqrt(moves * max(unseen, _FEW_UNSEEN) // _FEW_UNSEEN // cost))


def _has_choices(state: State) -> bool:
    return state.position.engine.has_choice[state.position.decision_number]


def as_argument(value: Any) -> Any:
    """A value of a decision, in the form that `Move.args` gives it."""
    if isinstance(value, list):
        return tuple(map(as_argument, value))
    if not isinstance(value, dict):
        return value
    if "handle" in value:
        return Card(value["handle"], value.get("name"))
    return tuple(value.values()) if "zone" in value else value.get("name", value.get("seat"))
