"""Matches for the tests: honest ones, and what a forger makes of them."""

import json
import random
from dataclasses import dataclass
from functools import cache
from hashlib import sha256

import rfc8785

from referee.cli.main import main
from referee.errors import IllegalMove
from referee.game import Source, compile_sources, load
from referee.replay import Match, Receipt, Signer, audit_log, log_text
from referee.replay.signing import Commitment

ORGANISER = Signer(bytes(range(32)))
FORGER = Signer(b"f" * 32)
SECRET = b"s" * 32
TIME = "2026-01-01T12:00:00.000Z"

# A small game with all that a log can hold: draws, dice, a secret move, a requirement and a default move.
DUEL = """\
game "Duel"
seats 2
option rounds = 3 from 1 to 5
kind Fighter:
    has power: Int
card imp "Imp": Fighter x6, power 1
card ogre "Ogre": Fighter x4, power 3
card drake "Drake": Fighter x2, power 5
zone deck: shuffled
zone Seat.hand: private
zone Seat.field: public
start in deck
var Seat.score = 0
secret var Seat.plan = 0
decision planning "Make a plan."
decision turn "Play a card." default rest
secret move scheme(number in 1 to 3) in planning:
    me.plan = number
move rest in turn
move fight(card: Fighter in me.hand) in turn:
    require warmed_up: card.power < 5 or count(me.field) > 0 else "{card} cannot open."
    put card in me.field
    let die = roll(6)
    me.score += card.power + die
    say "{card} scores {card.power + die}: power {card.power} + roll {die}."
rule main:
    for seat in seats:
        deal 4 from deck to seat.hand
        ask seat: planning
    repeat rounds * 2:
        ask active: turn
        active = next(active)
    if seats[0].score >= seats[1].score: finish on_points won by seats[0]
    finish on_points won by seats[1]
"""


@cache
def game_of(text=DUEL, name="duel"):
    return compile_sources([Source(name, text)])


@cache
def bundled(name, *house_rules):
    return load(name, house_rules=house_rules)


def entropy_of(seat):
    return bytes([seat + 1]) * 32


@dataclass
class Table:
    """A match with its stored lines and all that its viewers were told, as a server would keep them."""

    match: Match
    signer: Signer | None
    lines: list
    told: dict

    def take(self, step):
        self.lines += step.lines
        for viewer, events in step.told.items():
            self.told.setdefault(viewer, []).extend(events)
        return step

    def play(self, moves=10**9, seed=1):
        """Make random moves, resting only when there is nothing else."""
        rng = random.Random(seed)
        while moves and self.match.result is None:
            seat = self.match.waiting[0]
            offered = self.match.state.decision(seat)["moves"]
            index = rng.choice([n for n, move in enumerate(offered) if move["name"] != "rest"] or [0])
            picks = []
            if choice := offered[index].get("choice"):
                pool = list(range(len(choice["candidates"]))) * choice["repeats"]
                picks = rng.sample(pool, rng.randint(choice["min"], min(choice["max"], len(pool))))
            try:
                self.take(self.match.submit_index(seat, index, picks, TIME))
                moves -= 1
            except IllegalMove as error:
                self.take(self.match.refuse(seat, error, offered[index]["name"], TIME))
        return self

    def receipt_file(self, seat):
        body = self.match.receipt(seat)
        return f'{{"receipt":{body},"signature":"{self.signer.receipt(body)}"}}'.encode()

    def receipt(self, seat):
        return Receipt.parse(self.receipt_file(seat))

    @property
    def log(self):
        seal = [self.signer.seal(self.lines[-1])] if self.signer and self.match.result else []
        return log_text(self.lines + seal, self.match.game.sources).encode()


def opened(game=None, *, signer=ORGANISER, secret=SECRET, seed=None, match_id="m1", **arguments):
    game = game or game_of()
    commitment = (signer or FORGER).commit(match_id, game.rules_hash, secret, seed)
    if signer is None:
        commitment = Commitment(match_id, game.rules_hash, commitment.commitment, commitment.fixed_seed)
    table = Table(Match(game, secret, seed, **arguments), signer, [], {})
    table.take(table.match.open(commitment, TIME))
    return table


def seated(game=None, *, names=("north", "south", "east", "west"), entropy=entropy_of, **arguments):
    table = opened(game, **arguments)
    seats = range(table.match.game.seats)
    for seat in seats:
        table.take(table.match.join(seat, names[seat], entropy(seat) and sha256(entropy(seat)).digest(), TIME))
    for seat in filter(entropy, seats):
        table.take(table.match.reveal(seat, entropy(seat), TIME))
    return table


def eventful():
    """A whole duel, with a refusal and a timeout in it."""
    table = seated().play(3)
    table.take(table.match.refuse(1, IllegalMove("unknown_move", "There is no such move."), "cheat", TIME))
    table.take(table.match.timeout(1, TIME))
    return table.play()


def records_of(log):
    return [json.loads(line) for line in log.splitlines()]


def as_log(records):
    return "".join(json.dumps(record) + "\n" for record in records).encode()


def forged(records, signer=FORGER):
    """Make the hashes and signatures fit again, as the format page tells how. It shares no code with the product."""
    digest, made = bytes(32), []
    for original in records:
        record = {key: value for key, value in original.items() if key != "hash"}
        if record["type"] == "header" and signer:
            terms = {key: record[key] for key in ("commitment", "fixed_seed", "match", "rules_hash")}
            signature = signer._key.sign(b"referee commit v1:" + rfc8785.dumps(terms))
            record |= {"key": signer.public_key, "signature": signature.hex()}
        if record["type"] == "seal" and signer:
            record["signature"] = signer._key.sign(b"referee log v1:" + digest.hex().encode()).hex()
        digest = sha256(digest + rfc8785.dumps(record)).digest()
        made.append(record | {"hash": digest.hex()})
    return as_log(made)


def failed(log, expected=None):
    return set(audit_log(log, expected).problems)


def first_of(records, kind, move=None):
    return next(record for record in records if record["type"] == kind and move in (None, record.get("move")))


def command(capsys, *words):
    status = main([str(word) for word in words])
    return status, *capsys.readouterr()
