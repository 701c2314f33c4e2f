"""Two games of KN that differ only in what the rulebook hides from one viewer.

Nothing here asks the engine what is hidden. The plain-Python game is played, rules 1.2 and 1.3 say which of the drawn
cards the viewer has seen, and the rest are exchanged for others with which the same moves can be made.
"""

import math
import random
from dataclasses import dataclass

from benchmarks.baseline import plain_kn
from tests.rules.kn.oracle import Oracle, Script

FACE_DOWN_UNDER = {"godspeed", "trap"}
FACE_DOWN_ON_FLOOR = {"event", "lock", "bombard", "multiplier", "pressure"}


@dataclass(eq=False)
class Outing:
    """A card's time out of the deck. Times count the draws made so far."""

    card: plain_kn.Card
    seat: int
    drawn: int
    leaves_hand: float = math.inf
    returns: float = math.inf
    seen: bool = False
    kinds: set[str] | None = None


class Watched(Oracle):
    """Plays at random for some moves, and notes what the viewer has seen of each card."""

    def __init__(self, options, seed, viewer, length):
        super().__init__(options, random.Random(seed), Watched.decide)
        self.viewer, self.length = viewer, length
        self.outings, self.out, self.made = [], {}, []
        self.play()
        self.look()

    def drew(self, seat, card):
        self.out[card] = Outing(card, seat, len(self.outings), seen=seat == self.viewer)
        self.outings.append(self.out[card])
        self.chance.append(None)

    def shuffle_in(self, card):
        self.out.pop(card).returns = len(self.outings)
        super().shuffle_in(card)

    def refill(self):
        for card in () if self.deck else self.discard:
            outing = self.out.pop(card)
            outing.seen, outing.returns = True, len(self.outings)
        super().refill()

    def look(self):
        face_up = list(self.discard)
        for seat in self.seats:
            face_up += seat.chars + seat.captives
            under = [card for host in seat.chars for card in host.under]
            for cards, face_down in ((under, FACE_DOWN_UNDER), (seat.floor, FACE_DOWN_ON_FLOOR)):
                for card in cards:
                    if card.kind in face_down:
                        self.out[card].kinds = face_down
                    else:
                        face_up.append(card)
        for card in face_up:
            self.out[card].seen = True

    def decide(self, moves):
        self.look()
        if len(self.made) == self.length:
            raise plain_kn.Over(None, "enough")
        name, *args = move = self.rng.choice(moves)
        if args:
            used = self.out[args[0]]
            used.leaves_hand = min(used.leaves_hand, len(self.outings))
            used.seen |= name in ("godspeed", "activate", "heal", "pressure")
        self.made.append((self.to_act, name, [self.out.get(arg, arg) for arg in args]))
        return move

    def exchange_what_is_hidden(self):
        for _ in range(3):
            for outing in self.outings:
                self._exchange_card(outing)
                self._exchange_draws(outing, self.rng.choice(self.outings))

    def _exchange_card(self, outing):
        """A card that was seen may still have been another copy."""
        if outing.seen:
            cards = [card for card in self.ids if card.id == outing.card.id]
        else:
            cards = [card for card in self.ids if outing.kinds is None or card.kind in outing.kinds]
        busy = {other.card for other in self.outings if _overlap(outing, other)}
        outing.card = self.rng.choice([card for card in cards if card not in busy])

    def _exchange_draws(self, one, other):
        """Nobody sees when a card came into another's hand, or from where in it the card is played."""
        if one.seat == other.seat != self.viewer and max(one.drawn, other.drawn) < min(
            one.leaves_hand, other.leaves_hand
        ):
            one.drawn, other.drawn = other.drawn, one.drawn
            if any(a.card is b.card and _overlap(a, b) for a in (one, other) for b in self.outings):
                one.drawn, other.drawn = other.drawn, one.drawn

    def record(self):
        """The chance outcomes and the moves, by true ids."""
        draws = iter(sorted(self.outings, key=lambda outing: outing.drawn))
        chance = [roll or self.ids[next(draws).card] for roll in self.chance]
        moves = [
            (seat, name, [self.ids[arg.card] if isinstance(arg, Outing) else arg for arg in args])
            for seat, name, args in self.made
        ]
        return chance, moves


def _overlap(one, other):
    return one is not other and one.drawn < other.returns and other.drawn < one.returns


def pair(options, seed, viewer, length):
    """Two records, of at most `length` moves, that the viewer must not be able to tell apart."""
    game = Watched(options, seed, viewer, length)
    first = game.record()
    game.exchange_what_is_hidden()
    return first, game.record()


def states(game, record):
    """The one watched state, at the start and again after each move."""
    chance, moves = record
    state = game.start(chance=Script(chance), watch=True)
    yield state
    for move in moves:
        state.submit_record(*move)
        yield state


def last_state(game, record):
    *_, state = states(game, record)
    return state
