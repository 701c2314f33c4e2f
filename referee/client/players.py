"""Who may take a seat: a person, a built-in bot, or a bot that a command line starts."""

import hashlib
import os
import re
import secrets
import shutil
import sys
from dataclasses import dataclass

from referee.bots import BOT_NAMES, make_bot
from referee.errors import UsageError
from referee.processes import command_words
from referee.text import suggestion

HUMAN = "human"
NAME_LENGTH = 60

_NAMED = re.compile(r"(\w[\w.-]*)=(.*)", re.DOTALL)
# Up to a comma that is not within quotes. A quote that is never closed is reported later.
_ONE_SEAT = re.compile(r"""((?:"[^"]*"|'[^']*'|[^,，])*)(?:[,，]|\Z)""")


@dataclass(frozen=True)
class Player:
    """`spec` is `human`, a built-in bot such as `mcts:200`, or a command line, whose words are then in `command`."""

    name: str
    spec: str
    command: tuple[str, ...] = ()

    @property
    def is_human(self) -> bool:
        return self.spec == HUMAN

    @property
    def is_built_in(self) -> bool:
        return not self.command and not self.is_human


def parse_player(text: str) -> Player:
    """Read `SPEC` or `NAME=SPEC`."""
    text = text.strip()
    if not text.replace("\t", " ").isprintable():
        raise UsageError(f"the player {text!r} has characters that cannot be printed")
    named = _NAMED.fullmatch(text)
    name, spec = (named[1], named[2].strip()) if named else ("", text)
    if len(name) > NAME_LENGTH:
        raise UsageError(f"the name {name} is longer than {NAME_LENGTH} characters")
    if spec == HUMAN:
        return Player(name or spec, spec)
    if spec.partition(":")[0] in BOT_NAMES:
        make_bot(spec, 0)
        return Player(name or spec, spec)
    if not (words := _words_of(spec)):
        raise UsageError(f"a player is missing: give one of {', '.join(BOT_NAMES)}, or a bot command")
    return Player(name or _name_of(words), spec, _runnable(words, [HUMAN, *BOT_NAMES]))


def parse_command(text: str) -> tuple[str, ...]:
    """Read a bot's command line, where no other kind of player will do."""
    if not (words := _words_of(text)):
        raise UsageError("the bot command is empty")
    return _runnable(words, [])


def parse_seats(text: str, seats: int) -> list[Player]:
    """Read a list with a player for each seat, or one player for them all."""
    entries, position = list[str](), 0
    while position < len(text) or not entries:
        found = _ONE_SEAT.match(text, position)
        assert found is not None
        entries.append(found[1])
        position = found.end()
    players = list(map(parse_player, entries))
    if len(players) not in (1, seats):
        raise UsageError(f"--seats names {len(players)} players, and the game has {seats} seats")
    return players * (seats // len(players))


def derived_seed(seed: int | None, label: str) -> int:
    """A seed of its own for each label, small enough for JSON. Without a seed to start from it is random."""
    if seed is None:
        return secrets.randbits(53)
    return int.from_bytes(hashlib.sha256(f"referee {label}:{seed}".encode()).digest()[:8]) >> 11


def command_seed(seeded: bool, match: int, seat: int) -> int:
    """The seed for a bot command's own dice. It owes nothing to `--seed`, which a search would find from any hash."""
    return derived_seed(match if seeded else None, f"command at seat {seat}")


def _words_of(command: str) -> list[str]:
    # A shell has taken the quotes off a path with spaces, and a second pair is easily forgotten.
    if os.path.isfile(command):
        return [command]
    try:
        return command_words(command)
    except ValueError as error:
        raise UsageError(f"cannot read the bot command `{command}`: {str(error).lower()}") from None


def _runnable(words: list[str], known: list[str]) -> tuple[str, ...]:
    """`known` has the other players that could have been meant."""
    program = os.path.expanduser(words[0])
    if program.endswith(".py") and os.path.isfile(program):
        # This Python is the one that is sure to have the client library.
        return sys.executable, os.path.abspath(program), *words[1:]
    if found := shutil.which(program):
        return os.path.abspath(found), *words[1:]
    if os.path.isfile(program):
        if sys.platform == "win32":
            raise UsageError(f"cannot run the bot {program}: put its interpreter first")
        hint = (
            f"write it as ./{program}" if os.access(program, os.X_OK) else "put its interpreter first, or chmod +x it"
        )
        raise UsageError(f"cannot run the bot {program}: {hint}")
    if not known:
        raise UsageError(f"cannot start {program}: there is no such program")
    raise UsageError(
        f"`{program}` is not one of {', '.join(known)}, and there is no such program.{suggestion(program, known)}"
    )


def _name_of(words: list[str]) -> str:
    """The script's stem for `node bots/alice.js --depth 3`, and the program's name where there is no script."""
    paths = [word for word in words[1:] if not word.startswith("-") and os.path.exists(word)]
    stem = os.path.splitext(os.path.basename(os.path.abspath(paths[0] if paths else words[0])))[0]
    return stem[:NAME_LENGTH] or "bot"
