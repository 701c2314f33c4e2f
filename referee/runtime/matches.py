"""What a match needs beyond one whole game: a fresh table for the next game, and moves for a seat that is out."""

from collections.abc import Mapping, Sequence
from typing import Any

from referee.runtime import slots
from referee.runtime.choices import completion, with_picks
from referee.runtime.events import ending
from referee.runtime.layout import Layout, RawMove
from referee.runtime.result import Result
from referee.runtime.slots import ARMED, DIRTY, KNOWN, ORIGINS, WATCH, Table

# The slots that belong to the match, and not to the table of one game.
_OF_THE_MATCH = (
    *(KNOWN, WATCH),
    *(slots.STEPS, slots.TICKS, slots.DEPTH, slots.DEADLINES),
    *(slots.KEY, slots.WORDS, slots.USED, slots.CALLBACK, slots.ANSWERS),
)


class MatchOperations:
    """`initial` is the table before play, and `code` has the generated functions by name."""

    def __init__(self, layout: Layout, initial: Table, code: Mapping[str, Any]) -> None:
        self._layout, self._initial, self._code = layout, initial, code
        self._kept = {*_OF_THE_MATCH, *(variable.slot for variable in layout.variables if variable.kept)}

    def new_game(self, table: Table) -> None:
        """Put everything back as it was before play, but for the `kept` variables."""
        origins = {key: origin for key, origin in table[ORIGINS].items() if key[0] in self._kept}
        for slot, first in enumerate(self._initial):
            if slot in self._kept:
                continue
            if self._layout.prints and slot == self._layout.prints.slot:
                # Events keep this column as it was.
                table[slot] = first.copy()
            elif type(first) is list:
                # Running code may hold on to a column.
                table[slot][:] = first
            else:
                table[slot] = first
        table[ORIGINS] = origins
        # A kept variable may have passed a mark that no first value has.
        table[ARMED] = table[DIRTY]
        for column, known in zip(table[KNOWN] or (), self._initial[KNOWN], strict=False):
            # No handle is issued twice, so none leads from a card of the last game to one of this.
            issued = column[-1]
            column[:-1] = [handle and handle + (issued if handle > 0 else -issued) for handle in known[:-1]]
            column[-1] += known[-1]
        if table[WATCH] is not None:
            table[WATCH].announce({"type": "new_game", "text": "The table is cleared for the next game."})

    def game_over(self, table: Table, result: Result) -> None:
        if table[WATCH] is not None:
            told = ending(result.winners, result.reason, result.payoffs, " this game")
            table[WATCH].announce(told | {"type": "game_over"})

    def stand_in(
        self, table: Table, seat: int, moves: Sequence[RawMove], wanted: Sequence[int], context: Sequence[Any]
    ) -> RawMove:
        """The move that is made for a seat that is out: one with the first `wanted` number that can be, or else any."""
        move = next((one for number in wanted for one in moves if one[0] == number), moves[0])
        info = self._layout.declared(move)
        if at := info.picks_at:
            head, judge = move, self._code[info.judge]

            def allowed(picks: tuple[Any, ...]) -> bool:
                return judge(table, seat, *with_picks(head, at, picks)[1:], *context) is None

            move = with_picks(head, at, head[at].settled(completion(table, head[at], (), allowed) or ()))
        if table[WATCH] is not None:
            table[WATCH].played(table, seat, move)
        return move
