"""Small games whose right play is known, and the loading of games once for all tests."""

from functools import cache

import referee
from referee.game import Source, compile_sources


@cache
def bundled(name, **options):
    return referee.load(name, options)


@cache
def written(text, **options):
    return compile_sources([Source("small", text)], options)


# Whoever takes the last stone wins. The winning move leaves a multiple of three.
NIM = """
game "Nim"
seats 2
option heap = 7 from 1 to 100
var stones = heap
decision turn "Take one or two."
move take(n in 1 to min(2, stones)) in turn:
    stones -= n
rule main:
    while true:
        ask active: turn
        if stones == 0:
            finish last_stone won by active
        active = next(active)
"""

# Grabbing scores at once, and sowing scores more a move later.
HARVEST = """
game "Harvest"
seats 1
var score = 0
var sown = false
decision turn "Grab or sow."
move grab in turn:
    score += 2
move sow in turn:
    sown = true
move reap in turn:
    require ripe: sown else "Nothing is sown."
    sown = false
    score += 10
def estimate(me: Seat) = score
rule main:
    repeat 2:
        ask active: turn
    finish over paying [score]
"""

# Calling the face-down coin right wins. A seat that saw it would always win.
COIN = """
game "Coin"
seats 2
kind Coin:
    has heads: Bool
card head "Head": Coin, heads true
card tail "Tail": Coin, heads false
zone deck of Coin: shuffled
zone Seat.hand of Coin: private
start in deck
decision guess "Call it."
move call(heads in [true, false]) in guess:
    finish called won by (if heads == seats[1].hand[0].heads then me else next(me))
rule main:
    deal 1 from deck to seats[1].hand
    ask active: guess
"""

# Seat 1 wins by matching seat 0's sealed choice, and seat 0 wins by calling the next die.
SEALED = """
game "Sealed"
seats 2
var Seat.side = 0
decision sides "Pick a side."
move side(n in 1 to 4) in sides:
    me.side = n
rule main:
    ask together seats: sides
    finish compared won by seats[if seats[0].side == seats[1].side then 1 else 0]
"""

DIE = """
game "Die"
seats 2
decision guess "Call the die."
move call(n in 1 to 4) in guess:
    finish called won by (if n == roll(4) then me else next(me))
rule main:
    ask active: guess
"""

# Two of five numbers, which a requirement keeps from adding up to 9, beside a plain move.
BASKET = """
game "Basket"
seats 1
var score = 0
decision turn "Fill the basket."
move leave in turn
move fill(numbers in 1 to 5 pick 2) in turn:
    require light: sum(numbers) != 9 else "Too heavy."
    score = sum(numbers)
def estimate(me: Seat) = score
rule main:
    repeat 2:
        ask active: turn
    finish over paying [score]
"""

# A turn has three moves. A raid scores most, but the other seat can answer it with the last move of its own turn.
RAID = """
game "Raid"
seats 2
var Seat.score = 0
var Seat.exposed = false
var made = 0
decision turn "Farm, raid or ambush."
move farm in turn:
    me.score += 1
move raid in turn:
    me.score += 3
    me.exposed = true
move ambush in turn:
    require open: made == 2 and next(me).exposed else "There is nobody to ambush."
    me.score += 20
def estimate(me: Seat) = me.score - next(me).score
rule main:
    repeat 40:
        made = 0
        active.exposed = false
        repeat 3:
            ask active: turn
            made += 1
        active = next(active)
    finish over paying [seat.score for seat in seats]
"""
