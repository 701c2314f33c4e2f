"""KN in plain Python, made to tell what it does in the words of a log."""

import functools
from collections import Counter

import referee
from benchmarks.baseline import plain_kn

POOL = plain_kn.read_pool()


@functools.cache
def kn(**options):
    return referee.load("kn_beta46", options)


class Script:
    """A chance callback that gives the outcomes it was handed, in order."""

    def __init__(self, outcomes=()):
        self.outcomes = list(outcomes)

    def __call__(self, kind, outcomes):
        assert self.outcomes, f"the rule file wants a {kind} that the plain game did not have"
        wanted = self.outcomes.pop(0)
        assert kind == ("roll" if isinstance(wanted, int) else "draw")
        return outcomes.index(wanted)


class _Hand(list):
    """The plain game appends to a hand only when it draws."""

    def __init__(self, on_draw):
        self.on_draw = on_draw

    def append(self, card):
        super().append(card)
        self.on_draw(card)


class Oracle(plain_kn.Match):
    """`ids` names each card as the engine does, and `chance` collects the dice and the draws."""

    def __init__(self, options, rng, choose):
        super().__init__(POOL, plain_kn.OPTIONS | options, rng, choose)
        copies = Counter()
        self.ids = {}
        for card in self.deck:
            copies[card.id] += 1
            self.ids[card] = f"{card.id}#{copies[card.id]}"
        self.chance = []
        self.to_act = 0
        self._responding = False
        for number, seat in enumerate(self.seats):
            seat.hand = _Hand(functools.partial(self.drew, number))

    def drew(self, seat, card):
        self.chance.append(self.ids[card])

    def roll(self):
        self.chance.append(super().roll())
        return self.chance[-1]

    def respond(self, *attack):
        self._responding = True
        return super().respond(*attack)

    def ask(self, moves):
        self.to_act = 1 - self.active if self._responding else self.active
        self._responding = False
        return super().ask(moves)

    def logged(self, move):
        return tuple(self.ids.get(part, part) for part in move)
