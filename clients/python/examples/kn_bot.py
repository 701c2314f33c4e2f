"""Plays KN by rules of thumb: climb the ladder, arm the strongest, and attack where it hurts most.

Each legal move gets a score, and the best is played. Doing nothing scores 0. So does a move that this bot has never
heard of, which lets it sit through house rules and other games.
"""

import os
import random
from collections.abc import Iterable

from referee_client import Card, Move, Turn, play

PREY = {
    "delicate": "knight",
    "knight": "intimidator",
    "intimidator": "delicate",
    "mage": "fool",
    "fool": "cleric",
    "cleric": "mage",
}
# A card's worth in the opening hand. Low ranks come first, because nothing else can be played without them.
KEEP = {"E": 9, "D": 8, "C": 6, "F": 5, "B": 4, "A": 2, "S": 1, "X": 3, "W": 2, "M": 2}

rng = random.Random(os.environ.get("REFEREE_BOT_SEED"))


def decide(turn: Turn) -> Move:
    moves = rng.sample(turn.moves, len(turn.moves))
    if turn.game.name == "kn_beta46" and turn.refusal is None:
        moves.sort(key=lambda move: -score(turn, move))
    return moves[0].at_random(rng)


def score(turn: Turn, move: Move) -> float:
    mine = turn.view.zone("characters").cards
    theirs = [card for seat in turn.view.others for card in turn.view.zone("characters", seat)]
    match move.name, move.args:
        case "put_back", {"card": Card() as card}:
            return -KEEP.get(card["rank"], 3) if card.is_a("Character") else -3
        case "promote", {"card": card}:
            return 50 + power(card)
        case "summon", {"card": card}:
            if card["rank"] in ("W", "M"):
                # Alone, it is an easy captive. Together they win.
                ranks = {other.get("rank") for other in (*mine, *turn.view.zone("hand")) if other.is_a("Character")}
                return 90 if {"W", "M"} <= ranks else -1
            # A character far weaker than the enemy's best is only a gift, unless it is there to be promoted.
            outclassed = power(card) + 5 < max(map(power, theirs), default=0)
            return -1 if outclassed and card["rank"] != "F" and not has_heir(turn, card) else 30 + power(card)
        case "mimic", {"model": model}:
            return 25 + power(model)
        case "attach", {"card": card, "host": host}:
            return (20 if card.is_a("Equipment") or card.is_a("Godspeed") else 8) + power(host) / 10
        case "set", {"card": card} if card.is_a("Star"):
            return 10 * lead(mine, theirs, "rank", card["rank"]) - 1
        case "set", _:
            return 5
        case "hang", {"rank": rank}:
            return 10 * lead(theirs, mine, "rank", rank) - 1
        case "attack", {"attacker": attacker, "target": target}:
            counter = PREY.get(attacker["series"]) == target["series"]
            return 1 + harm(power(attacker) + counter - power(target), target)
        case "godspeed", {"card": card, "target": target} if target.is_a("Character"):
            return harm(card["value"] - 3.5 - power(target), target)
        case "activate", {"card": card} if card.is_a("Bombard"):
            return 10 * lead(theirs, mine, "power", card["value"]) - 1
        case "activate", {"card": card} if card.is_a("Lock"):
            return 10 * lead(theirs, (), "power", card["value"]) - 1
        case "activate", {"card": card} if card.is_a("Multiplier"):
            return 3 if lead(mine, (), "rank", card["rank"]) else -1
        case "activate", _:
            return 4
        case "heal", {"character": character}:
            return 3 if character == turn.view.values.get("target") else 1
        case "pressure", {"card": card}:
            return 10 * lead(theirs, mine, "power", card["power"]) - 1
    return 0


def power(card: Card) -> int:
    """On the table this is the current power, and in the hand the printed one."""
    return int(card["power"])


def harm(margin: float, target: Card) -> float:
    """The worth of an attack that wins by this margin on average. Captives win the game, so a kill counts most."""
    damage = max(margin, 0) + 0.5
    return 20 + power(target) - damage / 10 if damage >= target["hp"] else 10 * damage / max(target["hp"], 1)


def lead(these: Iterable[Card], those: Iterable[Card], name: str, value: object) -> int:
    """How many more of these than of those have the value."""
    return sum(card[name] == value for card in these) - sum(card[name] == value for card in those)


def has_heir(turn: Turn, card: Card) -> bool:
    above = dict(zip("EDCBA", "DCBAS", strict=True)).get(card["rank"])
    return any(other.is_a("Character") and other["rank"] == above for other in turn.view.zone("hand"))


if __name__ == "__main__":
    result = play(decide, retries=100)
    print(f"Winners: {list(result.winners)} ({result.reason})")
