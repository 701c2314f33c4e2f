"""The examples of docs/tools.md. `...` in their output stands for anything."""

import re
import shlex
from pathlib import Path

import pytest

from tests.authoring.commands import referee  # noqa: F401

# ruff: noqa: F811

PAGE = (Path(__file__).parents[2] / "docs/tools.md").read_text(encoding="utf-8")
BLOCKS = re.findall(r"^```(\w+)(?: file=(\S+))?\n(.*?)^```", PAGE, re.MULTILINE | re.DOTALL)
SESSIONS = [text for kind, _, text in BLOCKS if kind == "console"]


@pytest.mark.slow_except("check", "describe", "share.rules", "fmt")
@pytest.mark.parametrize("session", SESSIONS, ids=lambda session: session.partition("\n")[0])
def test_the_commands_print_what_the_page_shows(referee, session):
    for _, name, text in BLOCKS:
        if name:
            Path(name).write_text(text, encoding="utf-8")
    for exchange in re.split(r"^\$ referee ", session, flags=re.MULTILINE)[1:]:
        command, _, shown = exchange.partition("\n")
        ran = referee(*shlex.split(command))
        pattern = ".*".join(map(re.escape, re.split(r"(?m)^\.\.\.\n|\.\.\.", shown)))
        assert re.fullmatch(pattern, ran.out + ran.err, re.DOTALL), ran.out + ran.err
