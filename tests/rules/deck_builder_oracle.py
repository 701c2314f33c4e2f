"""Games of Dominion played at random in pyminion, and written down under the names of `deck_builder`."""

import random
from collections import Counter, deque
from dataclasses import dataclass

from pyminion.core import Deck
from pyminion.expansions import base
from pyminion.game import Game
from pyminion.player import Player

OURS = {
    "Copper": "penny",
    "Silver": "shilling",
    "Gold": "sovereign",
    "Estate": "croft",
    "Duchy": "manor",
    "Province": "county",
    "Curse": "blight",
    "Artisan": "shipwright",
    "Bandit": "footpad",
    "Bureaucrat": "toll_keeper",
    "Cellar": "rummage",
    "Chapel": "spring_clean",
    "Council Room": "town_meeting",
    "Festival": "regatta",
    "Gardens": "allotments",
    "Harbinger": "beachcomber",
    "Laboratory": "observatory",
    "Library": "map_room",
    "Market": "quayside",
    "Merchant": "shopkeeper",
    "Militia": "press_gang",
    "Mine": "assayer",
    "Moat": "drawbridge",
    "Moneylender": "pawnbroker",
    "Poacher": "gleaner",
    "Remodel": "refit",
    "Sentry": "crows_nest",
    "Smithy": "windmill",
    "Throne Room": "encore",
    "Vassal": "runner",
    "Village": "boarding_house",
    "Witch": "ill_wind",
    "Workshop": "joiner",
}


def ours(cards):
    return [OURS[card.name] for card in cards]


class Diverges(Exception):
    """pyminion is about to break the rules, in one of the ways that test_deck_builder.py shows."""


@dataclass
class Question:
    """One of our decisions. The sizes of an answer are given for a choice, and the table between two cards."""

    seat: int
    decision: str
    offered: set
    answer: list
    sizes: tuple | None = None
    table: dict | None = None


class NotedDeck(Deck):
    """Notes the draws that are chance, which those of cards that were laid on top are not."""

    def __init__(self, draws):
        super().__init__()
        self.draws, self.shuffled = draws, 0

    def shuffle(self):
        super().shuffle()
        self.shuffled = len(self.cards)

    def draw(self):
        if len(self.cards) == self.shuffled:
            self.shuffled -= 1
            self.draws.append(OURS[self.cards[-1].name])
        return super().draw()


class RandomPlayer(Player):
    """It is its own decider."""

    def __init__(self, record, seat):
        super().__init__(decider=self, player_id=str(seat))
        self.record, self.rng, self.seat = record, record.rng, seat
        self.deck, self.blocks, self.seen = NotedDeck(record.draws), False, []

    def note(self, decision, offered, answer, sizes=None, table=None):
        if offered:
            self.record.questions.append(Question(self.seat, decision, set(ours(offered)), ours(answer), sizes, table))
        return answer

    def some(self, decision, offered, least, most):
        most = len(offered) if most < 0 else min(most, len(offered))
        if least > most:
            raise Diverges("nothing to choose")
        # The lesser of two sizes, or a seat would soon have scrapped all its cards.
        size = min(self.rng.randint(least, most), self.rng.randint(least, most + 1))
        return self.note(decision, offered, self.rng.sample(offered, size), (least, most))

    def action_phase_decision(self, valid_actions, player, game):
        answer = [self.rng.choice(valid_actions)] if self.rng.random() < 0.95 else []
        table = self.record.table(self) | {"actions": self.state.actions}
        return next(iter(self.note("acting", valid_actions, answer, table=table)), None)

    def treasure_phase_decision(self, valid_treasures, player, game):
        return valid_treasures

    def buy_phase_decision(self, valid_cards, player, game):
        weights = [1 + card.get_cost(player, game) ** 3 for card in valid_cards]
        answer = self.rng.choices(valid_cards, weights) if valid_cards and self.rng.random() < 0.95 else []
        return next(iter(self.note("buying", valid_cards, answer, table=self.record.table(self))), None)

    def is_attacked(self, player, attack_card, game):
        # Every victim decides about its Moat before the first is hit.
        for victim in game.players[1:] if self is game.players[1] else ():
            moats = [card for card in victim.hand.cards if card is base.moat]
            victim.blocks = bool(victim.note("attacked", moats, moats[: self.rng.random() < 0.6]))
        return super().is_attacked(player, attack_card, game)

    def binary_decision(self, prompt, card, player, game, relevant_cards=None):
        yes = self.rng.random() < 0.6
        match card.name:
            case "Moat":
                return self.blocks
            case "Moneylender":
                self.note("pawn", [base.copper], [base.copper] * yes, (0, 1))
            case "Vassal":
                self.note("run_errand", self.discard_pile.cards[-1:], self.discard_pile.cards[-1:] * yes, (0, 1))
            case "Library":
                if yes and not self.deck.cards and not self.discard_pile.cards:
                    raise Diverges("library")
                self.note("set_aside", relevant_cards, relevant_cards * yes, (0, 1))
            case "Sentry":
                self.note("return_seen", self.seen, self.seen[::-1] if yes else self.seen, (2, 2))
        return yes

    def discard_decision(self, prompt, card, valid_cards, player, game, min_num_discard=0, max_num_discard=-1):
        self.seen = list(valid_cards)
        decision = {"Cellar": "swap_cards", "Sentry": "discard_seen"}.get(card.name, "discard_cards")
        return self.some(decision, valid_cards, min_num_discard, max_num_discard)

    def trash_decision(self, prompt, card, valid_cards, player, game, min_num_trash=0, max_num_trash=-1):
        decision = {"Chapel": "clean_out", "Remodel": "trade_in", "Mine": "melt_down", "Sentry": "scrap_seen"}
        return self.some(decision[card.name], valid_cards, min_num_trash, max_num_trash)

    def gain_decision(self, prompt, card, valid_cards, player, game, min_num_gain=0, max_num_gain=-1):
        return self.some("gain_card", valid_cards, min_num_gain, max_num_gain)

    def topdeck_decision(self, prompt, card, valid_cards, player, game, min_num_topdeck=0, max_num_topdeck=-1):
        decision = {"Harbinger": "salvage", "Artisan": "put_back", "Bureaucrat": "pay_toll"}
        return self.some(decision[card.name], valid_cards, min_num_topdeck, max_num_topdeck)

    def multi_play_decision(self, prompt, card, valid_cards, player, game, required=True):
        allowed = [one for one in valid_cards if one is not base.merchant]
        if not allowed:
            raise Diverges("merchant")
        return self.note("play_twice", valid_cards, [self.rng.choice(allowed)], (0, 1))[0]


class Record:
    """A whole game, or one up to where it diverges."""

    def __init__(self, seed, seats):
        self.rng, self.draws, self.questions = random.Random(seed), deque(), deque()
        self.players = [RandomPlayer(self, seat) for seat in range(seats)]
        self.kingdom = self.rng.sample(base.base_set, 10)
        self.game = Game(list(self.players), [base.base_set], self.kingdom, random_order=False, log_stdout=False)
        self.diverged = None
        outside = random.getstate()
        random.seed(seed)
        try:
            self._play()
        except Diverges as why:
            self.diverged = str(why)
        finally:
            random.setstate(outside)

    def _play(self):
        game = self.game
        game.start()
        # Two of pyminion's mistakes are put right from outside: the size of a pile, and the order of victims.
        if base.gardens in self.kingdom:
            game.supply.get_pile("Gardens").cards = [base.gardens] * game.supply.pile_length("Province")
        while not game.is_over():
            player = game.players[0]
            kept = self._total()
            player.take_turn(game)
            game.players = [*game.players[1:], player]
            if self._total() != kept:
                raise Diverges("library")

    def _total(self):
        places = [*self.game.supply.piles, self.game.trash, *(player.get_all_cards() for player in self.players)]
        return sum(map(len, places))

    def table(self, active=None):
        """What each zone holds, and what the active seat has left to use."""
        found = {
            ("supply", None): Counter(ours(card for pile in self.game.supply.piles for card in pile.cards)),
            ("scrap", None): Counter(ours(self.game.trash.cards)),
        }
        for one in self.players:
            zones = {"deck": one.deck, "hand": one.hand, "played": one.playmat, "discard": one.discard_pile}
            found |= {(zone, one.seat): Counter(ours(held.cards)) for zone, held in zones.items()}
        if active:
            found |= {"coins": active.state.money, "buys": active.state.buys}
        return found
