"""A seat's decision, made one word at a time."""

from collections.abc import Callable
from typing import NamedTuple

from referee.errors import IllegalMove
from referee.game.core import Decision, RawMove
from referee.learning.numbering import NumberedView
from referee.learning.vocabulary import Spelling, Vocabulary, action_number


class Speller(NamedTuple):
    """The ways to go on with a decision: each of its open moves or next picks, with the words that are left to say.

    `said` is the words of the decision so far, those of earlier picks too.
    """

    vocabulary: Vocabulary
    said: Spelling
    ways: list[tuple[Spelling, RawMove]]

    def allowed(self) -> list[int]:
        return sorted({spelling[0] for spelling, _ in self.ways})

    def after(self, action: object) -> "Speller":
        word = action_number(action, len(self.vocabulary.words))
        ways = [(spelling[1:], move) for spelling, move in self.ways if spelling[0] == word]
        if not ways:
            raise IllegalMove("not_available", f"Action {word}, `{self.vocabulary.words[word]}`, is not legal now.")
        return Speller(self.vocabulary, (*self.said, word), ways)

    @property
    def move(self) -> RawMove | None:
        """The move or the pick whose last word has been said, if one's has."""
        spelling, move = self.ways[0]
        return None if spelling else move


def speller_for(
    vocabulary: Vocabulary, decision: Decision, said: Spelling, view: Callable[[], NumberedView]
) -> Speller:
    """`view` gives the seat's, which moves without arguments do not need."""
    position, layout = decision.position, decision.position.engine.layout
    data = position.renderer(decision.seat).data

    def head(move: RawMove) -> Spelling:
        info = layout.declared(move)
        args = [(data(move[at], of), of) for at, of in enumerate(info.types, 1) if at != info.picks_at]
        return (vocabulary.number(f"move {info.name}"), *(vocabulary.spell(view(), args) if args else ()))

    if (picking := decision.picking()) is None:
        return Speller(vocabulary, said, [(head(move), move) for move in decision.moves])
    # A choice that is the only legal move has begun by itself, but is named like any other.
    lead = () if said else head(picking.head)
    of, done = layout.declared(picking.head).picks.inner, (vocabulary.number("done"),)
    picks = decision.open_moves()
    words = (vocabulary.spell(view(), [(data(pick[1], of), of)]) if pick[1:] else done for pick in picks)
    return Speller(vocabulary, said, [(lead + spelling, pick) for spelling, pick in zip(words, picks, strict=True)])
