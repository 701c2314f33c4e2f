"""Optimising never changes a game. The games here are made up at random, from all that the optimiser looks for."""

import os
import random

import pytest

from referee import ALL_SEEING
from referee.compiler.build import build
from referee.compiler.files import closed_set
from referee.game import Game, Source

ROUNDS = int(os.environ.get("REFEREE_FUZZ_ROUNDS", "1"))
TABLE = """
seats {seats}
option dial = 2 from 0 to 9
kind Card:
    has worth: Int
kind Gem
kind Tool
kind Relic
card opal: Gem x9, worth 1
card ruby: Gem x7, worth 3
card pick: Tool x6, worth 2
card idol: Relic x2, worth 0
card mask: Relic, worth 5
zone deck: shuffled
zone pile: public
zone Seat.hand: private
zone Seat.shelf: public, in play
zone Card.under: public, in play
start in deck
var total = 0
var Seat.score = 0
var Seat.mark = 0 until turn
var Card.heat in shelf = this.printed.worth
decision play
decision answer default pass
move pass in play, answer
rule turn(me: Seat):
    deal 2 from deck to me.hand
    ask me: play until pass
rule main:
    repeat 9:
        active = next(active)
        turn(active)
"""


class Author:
    """`cards` is the names of the cards in scope. `me` always is."""

    def __init__(self, seed):
        self.rng = random.Random(seed)
        self.count = 0
        self.definitions = []

    def one(self, *makers):
        maker = self.rng.choice(makers)
        return maker() if callable(maker) else maker

    def fresh(self):
        self.count += 1
        return f"x{self.count}"

    def kind(self):
        return self.one("Gem", "Tool", "Relic", "Relic", "mask", "idol | pick")

    def seat(self):
        return self.one("me", "me", "next(me)", "active", "seats[0]")

    def zone(self, cards):
        return self.one("pile", f"{self.seat()}.shelf", "me.shelf", *(f"{card}.under" for card in cards[-1:]))

    def items(self, cards, depth):
        name, seat = self.fresh(), self.fresh()
        plain = (lambda: self.zone(cards), "shelf", lambda: f"({self.zone(cards)} + {self.zone(cards)})")
        return self.one(
            *plain,
            f"[{name} for {seat} in others(me) for {name} in {seat}.shelf]",
            f"[{name} for {seat} in me.shelf for {name} in {seat}.under]",
            *[lambda: f"[{name} {self.clause(name, cards, depth - 1)}]"] * (depth > 0),
        )

    def clause(self, name, cards, depth):
        kind = self.one("", f": {self.kind()}")
        test = self.one("", lambda: f" if {self.test([*cards, name], depth - 1)}")
        return f"for {name}{kind} in {self.items(cards, depth - 1)}{test}"

    def number(self, cards, depth):
        leaves = ("1", "3", "dial", "total", "me.mark", f"{self.seat()}.score")
        leaves += tuple(f"{card}.{field}" for card in cards for field in ("worth", "heat"))
        if depth <= 0:
            return self.one(*leaves)
        name = self.fresh()

        def part():
            return self.number(cards, depth - 1)

        return self.one(
            lambda: self.one(*leaves),
            lambda: f"({part()} {self.one('+', '-')} {part()})",
            lambda: f"({part()} {self.one('/', '%')} 3)",
            lambda: f"{self.one('max', 'min')}({part()}, {part()})",
            lambda: f"count({self.items(cards, depth - 1)})",
            lambda: f"sum({self.number([*cards, name], depth - 1)} {self.clause(name, cards, depth)})",
            lambda: f"sum({name} + {part()} for {name} in [1, 2])",
            lambda: f"(if {self.test(cards, depth - 1)} then {part()} else {part()})",
            *(f"{known}(me, {card})" for known in self.definitions[-2:] for card in cards[-1:]),
        )

    def test(self, cards, depth):
        leaves = [
            lambda: f"{self.number(cards, depth)} {self.one('<', '>', '>=', '==', '!=')} {self.one('1', '2', '4')}"
        ]
        for card in cards:
            leaves += [f"{card} is {self.kind()}", f"{card} is not {self.kind()}", f"{card} in {self.zone(cards)}"]
        if depth <= 0:
            return self.one(*leaves)
        name = self.fresh()
        return self.one(
            lambda: self.one(*leaves),
            lambda: f"({self.test(cards, depth - 1)} {self.one('and', 'or')} {self.test(cards, depth - 1)})",
            lambda: f"not {self.test(cards, depth - 1)}",
            lambda: f"{self.items(cards, depth - 1)} has {self.one('', 'no ')}{self.kind()}",
            lambda: (
                f"{self.one('any', 'all')}({self.test([*cards, name], depth - 1)} {self.clause(name, cards, depth)})"
            ),
            lambda: f"first({name} {self.clause(name, cards, depth)}) == last({self.items(cards, 0)})",
        )

    def block(self, cards, depth, margin, looping=False):
        return "".join(self.statement(cards, depth, margin, looping) for _ in range(self.rng.randint(1, 2)))

    def statement(self, cards, depth, margin, looping):
        name, deeper = self.fresh(), margin + " "
        simple = (
            lambda: f"{self.one('total', 'me.score', 'me.mark')} = {self.number(cards, 2)} % 7\n",
            lambda: f"{cards[-1]}.heat = {self.number(cards, 1)} % 5 + roll(2)\n",
            lambda: f"put {cards[-1]} in {self.one('pile', 'me.shelf', 'next(me).shelf', 'deck')}\n",
            "ask next(me): answer\n",
            f"effect(me, {cards[-1]})\n" if len(cards) > 1 else "nothing\n",
            lambda: f"if {self.test(cards, 1)}: {'break' if looping else 'stop'}\n",
        )
        nested = (
            lambda: (
                f"if {self.test(cards, 2)}:\n{self.block(cards, depth - 1, deeper, looping)}"
                + self.one("", lambda: f"{margin}else:\n{self.block(cards, depth - 1, deeper, looping)}")
            ),
            lambda: f"{self.clause(name, cards, 1)}:\n{self.block([name, *cards[1:]], depth - 1, deeper, True)}",
            lambda: f"repeat 2:\n{self.block(cards, depth - 1, deeper, True)}",
        )
        return margin + self.one(*simple, *nested * (depth > 0))

    def move(self, number):
        other = self.one("", lambda: f", other in {self.items(['card'], 1)}")
        cards = ["card", "other"] if other else ["card"]
        lines = [f"move m{number}(card: {self.kind()} in me.hand{other}) in play:\n"]
        lines += [
            f" require r{n}: {self.test(cards[: self.rng.randint(0, 2)], 2)}\n" for n in range(self.rng.randint(0, 2))
        ]
        host = " if other in shelf: put card in other.under\n" if other and self.rng.random() < 0.5 else ""
        return "".join(lines) + " put card in me.shelf\n" + host + self.block(cards, 2, " ")

    def game(self):
        text = TABLE.format(seats=self.one(2, 2, 3))
        for number in range(3):
            text += f"def d{number}(me: Seat, c: Card) = {self.number(['c'], 2)}\n"
            self.definitions.append(f"d{number}")
        text += f"adjust d2(me, c) by {self.one('1', 'c.worth')} when c is {self.kind()}\n"
        text += f"rule effect(me: Seat, c: Card):\n{self.block(['c'], 2, ' ')}"
        text += f"change card idol:\n after effect(me, c):\n{self.block(['this'], 1, '  ')}"
        text += "".join(self.move(number) for number in range(6))
        text += f"win hot when any(c.heat > 5 for c in me.shelf) and {self.test([], 1)}\n"
        text += f"win rare when me.shelf has mask and any(c.heat > 3 for c in me.shelf) and {self.test([], 1)}\n"
        text += f"win few when count([c for c in me.shelf]) == 4 and {self.test([], 1)} and total > 2\n"
        return text + f"win odd when count(me.shelf) > 3 and {self.test([], 2)} and {self.test([], 2)}\n"


def played(game, seed):
    state, rng, seen = game.start(seed), random.Random(seed), []
    while state.result is None and state.decisions < 150:
        seat = state.to_act[0]
        seen.append([str(move) for move in state.legal_moves(seat)])
        state.apply(seat, rng.choice(state.legal_moves(seat)))
    return seen, state.view(ALL_SEEING).data


@pytest.mark.parametrize("batch", range(4 * ROUNDS))
def test_a_random_game_plays_alike_optimised_or_not(batch):
    decisions = 0
    for seed in range(10 * batch, 10 * batch + 10):
        text = Author(seed).game()
        quick, plain = (Game(build(closed_set([Source("made_up", text)]), {}, optimise=on)) for on in (True, False))
        for deal in range(3):
            seen, table = played(quick, deal)
            assert (seen, table) == played(plain, deal), f"seed {seed}, deal {deal}:\n{text}"
            decisions += len(seen)
    assert decisions > 300
