"""Finds a move of another seat that agrees with what the seat was told of it, and with the plan."""

from collections.abc import Sequence
from typing import Any

from referee.game.core.decision import DONE, Decision
from referee.game.core.sampling.guiding import Guide, Lesson
from referee.game.core.sampling.observing import ANY, Pile, Step
from referee.game.core.sampling.paths import Departure
from referee.runtime.budget import GuardFault, RuleFault
from referee.runtime.choices import Choice, with_picks
from referee.runtime.layout import RawMove
from referee.runtime.slots import KNOWN, WHERE, ZONES
from referee.runtime.types import Type, leaves
from referee.runtime.zones import FROM_TOP

# What the seat was told of a card in a move: its handle, or 0, and a mask.
Mark = tuple[int, int]
_UNTOLD: Mark = (0, ANY)
_IMPOSSIBLE = -1


class Mover:
    """The making of one step's move."""

    def __init__(self, guide: Guide, decision: Decision, step: Step) -> None:
        self._guide, self._decision, self._step = guide, decision, step
        self._layout, self._table = guide.layout, guide.table
        self._column = guide.table[KNOWN][guide.seat]
        self._departures = guide.departures(step.span)
        self._unseen: dict[Pile | None, list[Departure]] = {}

    def move(self) -> RawMove | None:
        moves = self._alike(self._decision.moves)
        scores = [*map(self._score, moves)]
        best = max(scores, default=_IMPOSSIBLE)
        if best == _IMPOSSIBLE:
            self._learn()
            return None
        moves = [move for move, score in zip(moves, scores, strict=True) if score == best]
        move = self._guide.choose(moves, self._clues)
        return self._with_picks(move) if self._layout.declared(move).picks_at else move

    def _alike(self, moves: Sequence[RawMove]) -> list[RawMove]:
        """The moves that may be the one that was told. One that took effect untold is a secret one."""
        if self._step.move is None:
            return [move for move in moves if self._step.effect is None or self._layout.declared(move).secret]
        info, marks = self._step.move
        alike = [move for move in moves if move[0] == info.number]
        for at, (mark, of) in enumerate(zip(marks, info.types, strict=True), 1):
            if of.form == "card":
                fitting = self._guide.masks.fitting(self._table, [move[at] for move in alike], mark[0][1])
                alike = [move for move in alike if move[at] in fitting]
            elif at != info.picks_at and not of.holds_cards:
                alike = [move for move in alike if move[at] == mark]
        return alike

    def _clues(self, move: RawMove) -> list[Any]:
        args = zip(move[1:], self._layout.declared(move).types, strict=True)
        return [clue for one, of in args if not isinstance(one, Choice) for clue in self._guide.clues(one, of)]

    # How well cards and names fit

    def _score(self, move: RawMove) -> int:
        info, told, score = self._layout.declared(move), self._step.move, 0
        forms = ("card",) if told else ("card", "name")
        taken: dict[Pile | None, int] = {}
        for index, of in enumerate(info.types):
            if index == info.choice or of.forms.isdisjoint(forms):
                continue
            items = [leaf for leaf in leaves(move[index + 1], of) if leaf[1].form in forms]
            marks = told.args[index] if told else [_UNTOLD] * len(items)
            if len(marks) != len(items):
                return _IMPOSSIBLE
            for (item, kind), mark in zip(items, marks, strict=True):
                if (fit := self._fit(item, kind, mark, taken)) == _IMPOSSIBLE:
                    return fit
                score += fit
                self._count(item, kind, mark, taken)
        return score

    def _count(self, item: int, of: Type, mark: Mark, taken: dict[Pile | None, int]) -> None:
        if not mark[0]:
            pile = self._guide.pile(item) if of.form == "card" else None
            taken[pile] = taken.get(pile, 0) + 1

    def _fit(self, item: int, of: Type, mark: Mark, taken: dict[Pile | None, int]) -> int:
        """`taken` counts the earlier cards of the move that the seat was not told of, by their pile, and the names."""
        guide, pile = self._guide, self._guide.pile(item) if of.form == "card" else None
        if mark[0]:
            return self._fit_told(item, *mark)
        if pile is not None and self._is_in_sight(item):
            return _IMPOSSIBLE if self._step.move else 0
        if not guide.follows_plan:
            return 0
        unseen, number = self._leaving_unseen(pile), taken.get(pile, 0)
        if pile is None:
            return int(number < len(unseen) and bool(guide.masks.printed[item] & guide.wanted(unseen[number].edge)))
        if number < len(unseen):
            return guide.fit(item, unseen[number])
        if self._layout.zones[self._table[WHERE][item]].visibility == "shuffled":
            # The cards on top are being put in order.
            return sum(
                bool(guide.masks.of_card(self._table, item) & mask)
                for mask, _ in guide.coming(pile, number + 1)[number:]
            )
        return 0

    def _fit_told(self, card: int, handle: int, mask: int) -> int:
        guide, own = self._guide, abs(self._column[card])
        if not guide.masks.of_card(self._table, card) & mask:
            return _IMPOSSIBLE
        for departure in self._departures:
            if handle in (departure.moved.before, departure.moved.after):
                if guide.pile(card) == departure.moved.source and not self._is_in_sight(card):
                    return guide.fit(card, departure) or _IMPOSSIBLE
                break
        if own == handle:
            return 2
        return _IMPOSSIBLE if own or handle <= self._column[-1] else 0

    def _is_in_sight(self, card: int) -> bool:
        knowledge = self._guide.experience.engine.program.zones.knowledge
        return bool(knowledge.audience(self._table, self._table[WHERE][card])[0] >> self._guide.seat & 1)

    def _leaving_unseen(self, pile: Pile | None) -> list[Departure]:
        """The cards that the move may have picked out of a pile, or out of any."""
        if pile not in self._unseen:
            leaving = [one for one in self._departures if pile in (None, one.moved.source)]
            leaving = [one for one in leaving if not one.moved.how & FROM_TOP]
            self._unseen[pile] = [one for one in leaving if one.by_choice] or leaving
        return self._unseen[pile]

    # A choice of several things

    def _with_picks(self, head: RawMove) -> RawMove | None:
        info, told = self._layout.declared(head), self._step.move
        at, of = info.picks_at, info.picks.inner.plain
        spec: Choice = head[at]
        if told and not of.holds_cards:
            picks = told.args[at - 1]
        elif (
            of.form in ("card", "name") and (marks := told.args[at - 1] if told else self._marks(spec, of)) is not None
        ):
            picks = self._fitting_picks(spec, of, marks)
        else:
            return self._with_any_picks(head, at)
        if spec.allows(picks) and not self._decision.objection(move := with_picks(head, at, spec.settled(picks))):
            return move
        return None if told else self._with_any_picks(head, at)

    def _marks(self, spec: Choice, of: Type) -> list[Mark] | None:
        """The number of a secret move's picks is taken to be that of the cards that move."""
        piles = {self._guide.pile(card) for card in spec.candidates} if of.form == "card" else {None}
        count = spec.least if spec.least == spec.most else sum(len(self._leaving_unseen(pile)) for pile in piles)
        guided = spec.least <= count <= spec.most and (of.form == "card" or self._leaving_unseen(None))
        return [_UNTOLD] * count if count and guided and self._guide.follows_plan else None

    def _fitting_picks(self, spec: Choice, of: Type, marks: Sequence[Mark]) -> tuple[int, ...]:
        picks: tuple[int, ...] = ()
        taken: dict[Pile | None, int] = {}
        for mark in marks:
            fits = {item: self._fit(item, of, mark, taken) for item in spec.remaining(picks)}
            if (best := max(fits.values(), default=_IMPOSSIBLE)) == _IMPOSSIBLE:
                # No choice allows this.
                return (-1,)
            fitting = [item for item, fit in fits.items() if fit == best]
            item = (
                self._guide.any_of(fitting)
                if best
                else self._guide.choose(fitting, lambda one: self._guide.clues(one, of))
            )
            picks = (*picks, item)
            self._count(item, of, mark, taken)
        return picks

    def _with_any_picks(self, head: RawMove, at: int) -> RawMove:
        picks: tuple[Any, ...] = ()
        of = self._layout.declared(head).picks
        while True:
            pick = self._guide.choose(
                self._decision.next_picks(head, picks), lambda one: self._guide.clues(one[1:], of)
            )
            if pick[0] == DONE:
                return with_picks(head, at, head[at].settled(picks))
            picks = (*picks, pick[1])

    # Learning from a move that could not be made

    def _learn(self) -> None:
        """Find out which of the mover's hidden cards stand in the way, as in following suit, or which it lacks."""
        guide, zones = self._guide, self._table[ZONES]
        leaving = [one for one in self._departures if one.by_choice and one.edge.leaves]
        families = (one for one in self._layout.families if one.owner == "seat" and one.visibility == "private")
        hands = [family.base + self._decision.seat for family in families]
        needed = [
            max(zones[hand], key=lambda card: guide.fit(card, one), default=0) for one in leaving for hand in hands
        ]
        kept = {hand: tuple(card for card in zones[hand] if self._column[card] > 0 or card in needed) for hand in hands}
        if not (self._step.move and hands) or (leaving and not self._is_possible(kept)):
            guide.lessons += [Lesson([one.edge], ~guide.wanted(one.edge)) for one in leaving[:1]]
            return
        hand = max(hands, key=lambda hand: len(zones[hand]) - len(kept[hand]))
        spare = {self._layout.design(self._table, card): card for card, own in enumerate(self._column[:-1]) if not own}
        # Either some of the cards forbid the move, or it needs one that is not there.
        forbidden = self._is_possible(kept)
        mask = guide.masks.narrowed(
            [
                self._is_possible(kept | {hand: (*kept[hand], spare[design])})
                if design in spare and spare[design] not in kept[hand]
                else forbidden
                for design in guide.masks.designs
            ]
        )
        if forbidden:
            guide.forbid(hand, mask)
        elif mask:
            edges = guide.plan.singly(guide.plan.paths.holding(guide.number, hand))
            guide.lessons.append(Lesson(edges, mask, any_one=True))

    def _is_possible(self, hands: dict[int, tuple[int, ...]]) -> bool:
        """Whether the move would be legal if the mover's private zones held these cards."""
        trial, seat = self._decision.position.clone(), self._decision.seat
        for hand, cards in hands.items():
            trial.table[ZONES][hand] = cards
            for card in cards:
                trial.table[WHERE][card] = hand
                trial.table[KNOWN][seat][card] = len(self._column) + card
        try:
            trial.relist()
        except GuardFault:
            raise
        except RuleFault:
            return False
        return any(self._score(move) != _IMPOSSIBLE for move in self._alike(trial.legal(seat)))
