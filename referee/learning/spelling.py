"""A seat's decision, made one word at a time."""

from referee.bots.situation import as_argument
from referee.game import Move, State
from referee.learning.numbering import NumberedView
from referee.learning.vocabulary import Spelling, Vocabulary


class Speller:
    """One decision in progress.

    `said` is the words so far. The state takes the move, or one pick of its choice, when its last word is said.
    """

    def __init__(self, vocabulary: Vocabulary, state: State, seen: NumberedView) -> None:
        self._vocabulary, self._state, self._seen = vocabulary, state, seen
        self._seat, self._began = seen.viewer, state.decisions
        decision = state.decision(self._seat)
        assert decision is not None
        self._offered = decision["moves"]
        self.said: list[int] = []
        # What is left to say of each way on: a listed move's index at first, and then the picks of its choice.
        self._ways: list[tuple[Spelling, int | Move]] = []
        self._picks: dict[object, Spelling] = {}
        for index, move in enumerate(self._offered):
            params = seen.numbering.layout.move_named[move["name"]].params
            arguments = vocabulary.spell(
                seen, ((move["args"][name], of) for name, of in params if name in move["args"])
            )
            self._ways.append(((vocabulary.number(f"move {move['name']}"), *arguments), index))

    @property
    def finished(self) -> bool:
        return self._state.decisions > self._began

    def allowed(self) -> set[int]:
        return {spelling[0] for spelling, _ in self._ways}

    def say(self, word: int) -> None:
        """`word` must be allowed."""
        self.said.append(word)
        self._ways = [(spelling[1:], way) for spelling, way in self._ways if spelling[0] == word]
        spelling, way = self._ways[0]
        if spelling:
            return
        state, seat = self._state, self._seat
        if isinstance(way, Move):
            state.apply(seat, way)
        elif "choice" in self._offered[way]:
            self._begin_choice(way)
        else:
            state.submit_index(seat, way)
        if not self.finished:
            done = (self._vocabulary.number("done"),)
            self._ways = [(self._picks[pick.args[0]] if pick.args else done, pick) for pick in state.legal_moves(seat)]

    def _begin_choice(self, index: int) -> None:
        move = self._offered[index]
        of = dict(self._seen.numbering.layout.move_named[move["name"]].params)[move["choice"]["param"]].inner
        for candidate in move["choice"]["candidates"]:
            self._picks[as_argument(candidate)] = self._vocabulary.spell(self._seen, [(candidate, of)])
        # The state has begun a choice that is the only legal move.
        if len(self._offered) > 1:
            self._state.apply(self._seat, self._state.legal_moves(self._seat)[index])
