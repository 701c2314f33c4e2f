"""A person's side of a match: show the table, say what happened, and ask for a move."""

import io
import queue
import sys
import threading
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from typing import TextIO

from rich.console import Console, Group, RenderableType
from rich.padding import Padding
from rich.rule import Rule
from rich.table import Table
from rich.text import Text

from referee.story import Storyteller
from referee.terminal.drawing import Drawing, Flow, words
from referee.terminal.menu import Menu, NotUnderstood, draw_choice, folded, read_picks
from referee.terminal.narrator import seat_name
from referee.terminal.values import plain_event, titles_of
from referee.text import printable, suggestion
from referee_client import Connection, Event, Move, Refused, Result, Seat, Turn

_HELP = """\
  7             the move with that number
  NAME ARG, ARG a move in words, which may be shortened; if it is not legal, you are told why
  ? WORD        a card, an ability, a zone or a move in full
  rules         the ways to win, the abilities and the options
  table         the table and the moves again
  story         all that has happened
  resign        give up
  quit          leave"""
_MOST_FOUND = 12


class Person:
    """`hurry` makes forced moves unasked. That shows how few choices there were, so it is only for local matches."""

    def __init__(
        self, token: str, connection: Connection, console: Console, hurry: bool, entropy: bytes | None
    ) -> None:
        self._console, self._hurry = console, hurry
        self._story: list[Event] = []
        self._told = 0
        self.seat = Seat(token, connection, on_events=self._story.extend, entropy=entropy)
        self._teller = Storyteller(titles_of(self.seat.game))
        self.name = printable(seat_name(self.seat.number, self.seat.match.players))

    def __rich__(self) -> Text:
        """What to show while it waits."""
        last = next((event.text for event in reversed(self._story) if not event.detail), None)
        return Text("Waiting for the other seats." + (f" {printable(last)}" if last else ""), "dim")

    def is_forced(self, turn: Turn) -> bool:
        return self._hurry and len(turn.moves) == 1 and turn.moves[0].choice is None and turn.refusal is None

    def answer(self, turn: Turn) -> None:
        drawing = Drawing(turn.game, turn.view, self.seat.match.players, turn.moves)
        menu = Menu(turn.decision, drawing)
        if turn.refusal is None and not self.is_forced(turn):
            self._show(turn, drawing, menu)
        move = turn.moves[0] if self.is_forced(turn) else self._ask(turn, drawing, menu)
        try:
            self.seat.submit(move) if move else self.seat.resign()
        except Refused as refusal:
            self._say(f"{'Too late' if refusal.too_late else 'Refused'}: {printable(refusal.message)}", "bold red")

    def show_the_end(self) -> None:
        if (view := self.seat.view) is not None:
            self._console.print("", Drawing(self.seat.game, view, self.seat.match.players).table())
        self._tell(self._told)

    def _show(self, turn: Turn, drawing: Drawing, menu: Menu) -> None:
        self._console.print("", drawing.table())
        self._tell(self._told)
        left = "" if turn.seconds_left is None else f" ({turn.seconds_left:.0f} s left)"
        prompt = printable(turn.decision.prompt) or words(turn.decision.name)
        self._console.print(Rule(style="cyan"), Text(prompt + left, "bold"))
        if not menu.only_choice:
            self._console.print(menu.draw())

    def _tell(self, start: int) -> None:
        events = self._story[start:]
        self._told = start + len(events)
        if told := list(self._teller.tell(map(plain_event, events))):
            self._console.print(Rule(Text("What happened", "bold"), align="left", style="dim"))
        for event_type, sentence in told:
            indent = 2 if event_type in ("move", "drop_out", "game_over", "new_game", "end") else 4
            self._console.print(Padding(Text(printable(sentence)), (0, 0, 0, indent), expand=False))

    def _ask(self, turn: Turn, drawing: Drawing, menu: Menu) -> Move | None:
        """None is a resignation."""
        moves = {folded(move.name) for move in turn.game.description.moves}
        if menu.only_choice:
            if picked := self._pick(menu.moves[0], drawing):
                return picked
            self._console.print(menu.draw())
        while True:
            typed = read_line(self._console, "> ")
            # The game's own words come first. With a slash, a word is always one of ours.
            command = "" if folded(typed) in moves else folded(typed).removeprefix("/")
            try:
                if command in ("help", "?"):
                    self._say(_HELP)
                elif command.startswith("?"):
                    self._explain(command[1:].strip(), drawing)
                elif command == "rules":
                    self._rules()
                elif command == "table":
                    self._show(turn, drawing, menu)
                elif command == "story":
                    self._tell(0)
                elif command in ("quit", "exit"):
                    raise KeyboardInterrupt
                elif command == "resign":
                    if folded(read_line(self._console, "Give up the match? (y/n) ")) in ("y", "yes"):
                        return None
                elif (move := menu.read(typed)).choice is None:
                    return move
                elif picked := self._pick(move, drawing):
                    return picked
            except NotUnderstood as error:
                self._say(str(error), "yellow")

    def _pick(self, move: Move, drawing: Drawing) -> Move | None:
        assert move.choice is not None
        self._console.print(*draw_choice(move.choice, drawing))
        while (text := folded(read_line(self._console, "picks> "))) != "back":
            try:
                if text in ("quit", "exit"):
                    raise KeyboardInterrupt
                if not text.startswith("?"):
                    return read_picks(text, move)
                self._explain(text[1:].strip(), drawing)
            except NotUnderstood as error:
                self._say(str(error), "yellow")
        return None

    def _explain(self, word: str, drawing: Drawing) -> None:
        game, view = drawing.game, drawing.view
        found: list[RenderableType] = [
            Text(f"{words(zone.name)}{'' if zone.seat is None else f' of seat {zone.seat}'} {zone.count}: ", "cyan")
            + Text(", ".join(map(drawing.card, zone)) or "no card that you can see", "default")
            for zone in view.zones
            if folded(zone.name) == word
        ]
        found += [
            Text.assemble(
                (words(move.name), "bold"),
                " " + ", ".join(words(param.name).upper() for param in move.params),
                f"\n  {printable(move.doc)}" if move.doc else "",
                f"\n  It requires: {', '.join(map(words, move.requirements))}." if move.requirements else "",
            )
            for move in game.description.moves
            if folded(move.name) == word
        ]
        found += [
            drawing.ability(one.name)
            for one in game.description.abilities
            if word in (folded(one.name), folded(one.title))
        ]
        tagged = {card.name for card in view.cards() if word == f"#{card.handle}"}
        found = found or [
            drawing.printed(card)
            for card in game.cards.values()
            if card.name in tagged or any(word in folded(text) for text in (card.title, card.name, card.kind))
        ]
        if not found:
            hint = printable(suggestion(word, (card.title for card in game.cards.values())))
            raise NotUnderstood(f"No card, zone or move is called `{printable(word[:40])}`.{hint}")
        self._console.print(Group(*found[:_MOST_FOUND]))
        if len(found) > _MOST_FOUND:
            self._say(f"and {len(found) - _MOST_FOUND} more", "dim")

    def _rules(self) -> None:
        game = self.seat.game
        grid = Table.grid(padding=(0, 0, 0, 2), pad_edge=True)
        for win in game.description.wins:
            grid.add_row(Text(words(win.name), "bold"), Text(printable(" ".join(win.doc.split()))))
        for one in game.description.abilities:
            grid.add_row(Text(printable(one.title), "bold"), Text(printable(" ".join(one.doc.split()))))
        options = [printable(f"{name}={self.seat.match.options[name]}") for name in game.options]
        grid.add_row(Text("options", "bold"), Flow(options or ["none"]))
        self._console.print(grid)

    def _say(self, text: str, style: str = "") -> None:
        self._console.print(Text(text, style))


def play_at_terminal(
    tokens: Sequence[str], connection: Connection, file: TextIO, *, hurry: bool = False, entropy: bytes | None = None
) -> Result:
    """Play one seat, or several that share the keyboard. `quit` raises KeyboardInterrupt."""
    console = open_console(file)
    with ExitStack() as stack:
        people = [Person(token, connection, console, hurry, entropy) for token in tokens]
        for person in people:
            stack.enter_context(person.seat)
        return play_people(people, console)


def play_people(people: Sequence[Person], console: Console) -> Result:
    due: queue.SimpleQueue[tuple[Person, Turn | Exception | None]] = queue.SimpleQueue()

    def await_turn(person: Person) -> None:
        try:
            due.put((person, next(person.seat.turns(), None)))
        except Exception as error:
            due.put((person, error))

    console.print(Text("Type `help` for what you can do besides the moves.", "dim"))
    # Each seat waits in a thread, so that the keyboard and Ctrl-C stay with this one.
    for person in people:
        threading.Thread(target=await_turn, args=[person], daemon=True).start()
    at_keyboard = people[0] if len(people) == 1 else None
    while True:
        with console.status(people[0] if len(people) == 1 else "Waiting for the other seats."):
            person, turn = due.get()
        if isinstance(turn, Exception):
            raise turn
        if turn is None:
            person.show_the_end()
            assert person.seat.result is not None
            return person.seat.result
        if person is not at_keyboard and not person.is_forced(turn):
            console.clear()
            read_line(console, f"Pass the keyboard to {person.name}, and press Enter. ")
            at_keyboard = person
        person.answer(turn)
        threading.Thread(target=await_turn, args=[person], daemon=True).start()


def open_console(file: TextIO) -> Console:
    if isinstance(sys.stdin, io.TextIOWrapper):
        with suppress(io.UnsupportedOperation):
            sys.stdin.reconfigure(errors="replace")
    if file is sys.stdout and file.isatty():
        with suppress(ImportError):
            import readline  # noqa: F401  (importing it gives `input` its line editing)
    return Console(file=file, highlight=False, markup=False, emoji=False)


def read_line(console: Console, prompt: str) -> str:
    if console.file is sys.stdout and sys.stdin.isatty():
        return input(prompt)
    console.print(prompt, end="")
    if not (line := sys.stdin.readline(10_000)):
        console.print()
        raise EOFError
    if not sys.stdin.isatty():
        console.print(printable(line.strip()))
    return line
