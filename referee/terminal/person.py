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
from rich.text import Text

from referee.processes import WAKE_SECONDS
from referee.story import Storyteller, Wording
from referee.terminal.drawing import Drawing
from referee.terminal.menu import Menu, NotUnderstood, did_you_mean, draw_choice, folded, is_command, read_picks
from referee.terminal.pages import COMMANDS, help_page, rules_page
from referee.terminal.values import plain_event
from referee.text import printable
from referee_client import Connection, Event, Move, Refused, Result, Seat, Turn

_MOST_FOUND = 12


class Person:
    """`hurry` makes forced moves unasked. That shows how few choices there were, so it is only for local matches."""

    def __init__(
        self, token: str, connection: Connection, wording: Wording, console: Console, hurry: bool, entropy: bytes | None
    ) -> None:
        self._wording, self.tr, self._console, self._hurry = wording, wording.tr, console, hurry
        self._story: list[Event] = []
        self._told = 0
        self.seat = Seat(token, connection, on_events=self._story.extend, entropy=entropy)
        self._teller = Storyteller(wording)
        self.name = printable(wording.seat(self.seat.number, self.seat.match.players))

    def __rich__(self) -> Text:
        """What to show while it waits."""
        last = next((event for event in reversed(self._story) if not event.detail), None)
        told = f" {printable(self._wording.event(plain_event(last)))}" if last else ""
        return Text(self.tr("Waiting for the other seats.") + told, "dim")

    def is_forced(self, turn: Turn) -> bool:
        return self._hurry and len(turn.moves) == 1 and turn.moves[0].choice is None and turn.refusal is None

    def answer(self, turn: Turn) -> None:
        drawing = Drawing(turn.game, self._wording, turn.view, self.seat.match.players, turn.moves)
        menu = Menu(turn.decision, drawing)
        if turn.refusal is None and not self.is_forced(turn):
            self._show(turn, drawing, menu)
        move = turn.moves[0] if self.is_forced(turn) else self._ask(turn, drawing, menu)
        try:
            self.seat.submit(move) if move else self.seat.resign()
        except Refused as refusal:
            tr, why = self.tr, printable(self.tr.text(refusal.message))
            self._say(tr("Too late: {why}", why=why) if refusal.too_late else tr("Refused: {why}", why=why), "bold red")

    def show_the_end(self) -> None:
        if (view := self.seat.view) is not None:
            self._console.print("", Drawing(self.seat.game, self._wording, view, self.seat.match.players).table())
        self._tell(self._told)

    def _show(self, turn: Turn, drawing: Drawing, menu: Menu) -> None:
        self._console.print("", drawing.table())
        self._tell(self._told)
        left = "" if turn.seconds_left is None else self.tr(" ({seconds} s left)", seconds=round(turn.seconds_left))
        prompt = printable(self.tr.text(turn.decision.prompt)) or drawing.name("decision", turn.decision.name)
        self._console.print(Rule(style="cyan"), Text(prompt + left, "bold"))
        if not menu.only_choice:
            self._console.print(menu.draw())

    def _tell(self, start: int) -> None:
        events = self._story[start:]
        self._told = start + len(events)
        if told := list(self._teller.tell(map(plain_event, events))):
            self._console.print(Rule(Text(self.tr("What happened"), "bold"), align="left", style="dim"))
        for event_type, sentence in told:
            indent = 2 if event_type in ("move", "drop_out", "game_over", "new_game", "end") else 4
            self._console.print(Padding(Text(printable(sentence)), (0, 0, 0, indent), expand=False))

    def _ask(self, turn: Turn, drawing: Drawing, menu: Menu) -> Move | None:
        """None is a resignation."""
        tr = self.tr
        moves = {
            folded(word) for move in turn.game.description.moves for word in (move.name, tr.name("move", move.name))
        }
        if menu.only_choice:
            if picked := self._pick(menu.moves[0], drawing, menu):
                return picked
            self._console.print(menu.draw())
        while True:
            typed = read_line(self._console, "> ")
            # The game's own words come first. With a slash, a word is always one of ours.
            command = "" if folded(typed) in moves else folded(typed).removeprefix("/")
            command = next((name for name in COMMANDS if is_command(command, name, tr)), command)
            try:
                if command in ("help", "?"):
                    self._console.print(help_page(tr))
                elif command.startswith("?"):
                    self._explain(command[1:].strip(), drawing, menu)
                elif command == "rules":
                    self._console.print(rules_page(drawing))
                elif command == "table":
                    self._show(turn, drawing, menu)
                elif command == "story":
                    self._tell(0)
                elif command in ("quit", "exit"):
                    raise KeyboardInterrupt
                elif command == "resign":
                    answer = folded(read_line(self._console, tr("Give up the match? (y/n) ")))
                    if answer == "y" or is_command(answer, "yes", tr):
                        return None
                elif (move := menu.read(typed)).choice is None:
                    return move
                elif picked := self._pick(move, drawing, menu):
                    return picked
            except NotUnderstood as error:
                self._say(str(error), "yellow")

    def _pick(self, move: Move, drawing: Drawing, menu: Menu) -> Move | None:
        assert move.choice is not None
        self._console.print(*draw_choice(move.choice, drawing))
        while not is_command(text := folded(read_line(self._console, self.tr("picks> "))), "back", self.tr):
            try:
                if text == "exit" or is_command(text, "quit", self.tr):
                    raise KeyboardInterrupt
                if not text.startswith("?"):
                    return read_picks(text, move, self.tr)
                self._explain(text[1:].strip(), drawing, menu)
            except NotUnderstood as error:
                self._say(str(error), "yellow")
        return None

    def _explain(self, word: str, drawing: Drawing, menu: Menu) -> None:
        tr, wording, game, view = self.tr, self._wording, drawing.game, drawing.view
        found: list[RenderableType] = []
        for zone in view.zones:
            if word in (folded(zone.name), folded(title := drawing.zone_name(zone.name))):
                title = title if zone.seat is None else tr("{zone} of {seat}", zone=title, seat=wording.seat(zone.seat))
                cards = tr.listed(map(drawing.card, zone)) or tr("no card that you can see")
                found.append(Text.assemble((f"{title} {zone.count}" + tr(": "), "cyan"), cards))
        for move in game.description.moves:
            if word in (folded(move.name), folded(tr.name("move", move.name))):
                doc = printable(tr.doc(move.doc))
                found.append(Text.assemble((menu.form(move.name), "bold"), f"\n  {doc}" if doc else ""))
        found += [
            drawing.ability(one.name)
            for one in game.description.abilities
            if word in map(folded, (one.name, one.title, drawing.ability_title(one.name)))
        ]
        tagged = {card.name for card in view.cards() if word == f"#{card.handle}"}
        found = found or [
            drawing.printed(card)
            for name, card in game.cards.items()
            for names in [(name, card.title, wording.cards[name], card.kind, tr.name("kind", card.kind))]
            if name in tagged or any(word in folded(text) for text in names)
        ]
        if not found:
            problem = tr("No card, zone or move is called `{word}`.", word=printable(word[:40]))
            raise NotUnderstood(problem + did_you_mean(word, wording.cards.values(), tr))
        self._console.print(Group(*found[:_MOST_FOUND]))
        if len(found) > _MOST_FOUND:
            self._say(tr("and {number} more", number=len(found) - _MOST_FOUND), "dim")

    def _say(self, text: str, style: str = "") -> None:
        self._console.print(Text(text, style))


_Due = tuple[Person, Turn | Exception | None]


def play_at_terminal(
    tokens: Sequence[str],
    connection: Connection,
    wording: Wording,
    file: TextIO,
    *,
    hurry: bool = False,
    entropy: bytes | None = None,
) -> Result:
    """Play one seat, or several that share the keyboard. `quit` raises KeyboardInterrupt."""
    console = open_console(file)
    with ExitStack() as stack:
        people = [Person(token, connection, wording, console, hurry, entropy) for token in tokens]
        for person in people:
            stack.enter_context(person.seat)
        return play_people(people, console)


def play_people(people: Sequence[Person], console: Console) -> Result:
    due: queue.SimpleQueue[_Due] = queue.SimpleQueue()

    def await_turn(person: Person) -> None:
        try:
            due.put((person, next(person.seat.turns(), None)))
        except Exception as error:
            due.put((person, error))

    tr = people[0].tr
    console.print(Text(tr("Type `help` for what you can do besides the moves."), "dim"))
    # Each seat waits in a thread, so that the keyboard and Ctrl-C stay with this one.
    for person in people:
        threading.Thread(target=await_turn, args=[person], daemon=True).start()
    at_keyboard = people[0] if len(people) == 1 else None
    while True:
        with console.status(people[0] if len(people) == 1 else Text(tr("Waiting for the other seats."))):
            person, turn = _next_of(due)
        if isinstance(turn, Exception):
            raise turn
        if turn is None:
            person.show_the_end()
            assert person.seat.result is not None
            return person.seat.result
        if person is not at_keyboard and not person.is_forced(turn):
            console.clear()
            read_line(console, tr("Pass the keyboard to {seat}, and press Enter. ", seat=person.name))
            at_keyboard = person
        person.answer(turn)
        threading.Thread(target=await_turn, args=[person], daemon=True).start()


def _next_of(due: queue.SimpleQueue[_Due]) -> _Due:
    while True:
        with suppress(queue.Empty):
            return due.get(timeout=WAKE_SECONDS)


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
