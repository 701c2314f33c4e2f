"""Events whose matches are made up, for tests of the ledger alone."""

import random
from itertools import count

from referee.ledger import EventTerms, Ledger, Outcome
from referee.replay import Signer

SIGNER = Signer(bytes(range(32)))
TIME = "2026-01-01T12:00:00.000Z"
OPPOSITE = ((0, 2), (1, 3))


def outcome(match="m", payoffs=(1, -1), reason="points", forfeits=(), no_shows=(), winners=None):
    if winners is None:
        winners = [seat for seat, payoff in enumerate(payoffs) if payoff == max(payoffs) > min(payoffs)]
    return Outcome(match, "0" * 64, winners, reason, list(payoffs), 1, [*forfeits, *no_shows], list(no_shows))


class Event:
    """Entrant `e3` is the fourth to join. `strengths` are true ratings, by which results are drawn."""

    def __init__(self, form, entrants, seats=2, strengths=None, seed=1, **terms):
        self.ledger, self.heads, self.lineups = Ledger(), [], []
        self.names = [f"e{number}" for number in range(entrants)]
        self.strengths = dict(zip(self.names, strengths or [0] * entrants, strict=True))
        self._random, self._ids = random.Random(seed), count(1)
        self.write("open", "e" * 24, EventTerms("Cup", "game", "0" * 64, {}, seats, form, **terms))
        for name in self.names:
            self.write("join", name)

    def write(self, method, *arguments):
        self.heads.append(getattr(self.ledger, method)(SIGNER, TIME, *arguments))

    def advance(self, present=None, at_once=1):
        present = dict.fromkeys(self.ledger.entrants if present is None else present, at_once)
        heads = self.ledger.advance(SIGNER, TIME, present, lambda: f"m{next(self._ids)}")
        self.heads += heads
        lineups = [tuple(head.entry["seats"]) for head in heads if head.type == "pairing"]
        self.lineups += lineups
        return lineups

    def finish(self, pairings=None, absent=()):
        terms = self.ledger.terms
        for pairing in list(self.ledger.running.values() if pairings is None else pairings):
            if missing := [seat for seat, name in enumerate(pairing.seats) if name in absent]:
                payoffs = [-1 if seat in missing else 1 for seat in range(terms.seats)]
                self.write("result", outcome(pairing.match, payoffs, "timeout", no_shows=missing))
                continue
            # Strength plus Gumbel noise gives each pair of teams just the odds that their ratings state.
            luck = [
                10 ** (sum(self.strengths.get(pairing.seats[seat], 0) for seat in team) / len(team) / 400)
                / self._random.expovariate(1)
                for team in terms.teams
            ]
            self.write("result", outcome(pairing.match, [sorted(luck).index(luck[team]) for team in terms.team_of]))

    def play(self, steps=10**9, **how):
        for _ in range(steps):
            if not self.advance(**how):
                break
            self.finish()
        return self

    def rows(self):
        return {row.name: row for row in self.ledger.standings.rows()}
