"""Notices random games that end before they have begun. They pass every other check, and test next to nothing."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from referee.authoring.crashes import Played
from referee.errors import Diagnostic
from referee.game import Game, State
from referee.syntax import tree
from referee.syntax.source import Place
from referee.wording import counted


class EarlyEndings:
    """There are two signs: a win that is met while the table is still being prepared, and a seat that never moves."""

    def __init__(self, game: Game) -> None:
        self._game = game
        self._wins = {entry.name: entry.node.name.place for entry in game.compiled.symbols.linked.each(tree.Win)}
        self._files = {info.name: guard.place.source.name for info, guard in game.compiled.module.guards.items()}
        self._games = 0
        self._early: dict[str, list[int]] = defaultdict(list)
        self._moved: set[int] = set()

    def note(self, seed: int, state: State, moves: Sequence[Played]) -> None:
        if state.result is None or state.result.fault or state.out:
            return
        self._games += 1
        self._moved.update(seat for seat, _ in moves)
        # The moves of other files, such as a draft's picks, may all come before the game that the win was written for.
        files = {self._files.get(record["move"]) for _, record in moves}
        if (win := self._wins.get(state.result.reason)) and files.isdisjoint((self._game.name, win.source.name)):
            self._early[state.result.reason].append(seed)

    def warnings(self) -> Iterator[Diagnostic]:
        for name, seeds in self._early.items():
            games = f"{len(seeds):,} of {counted(self._games, 'random game')}, such as that of seed {seeds[0]}"
            cure = f"If it should wait, give it one more condition, as in `extend win {name} when …`."
            yield _warning(self._wins[name], f"`{name}` was won before play had begun, in {games}. {cure}")
        idle = [seat for seat in range(self._game.seats) if seat not in self._moved]
        if idle and self._games and not self._early and (main := self._game.compiled.module.main):
            yield _warning(main.place, f"Every random game ended before seat {idle[0]} had made a move.")


def _warning(place: Place, message: str) -> Diagnostic:
    return place.diagnostic("early_ending", message, "warning")
