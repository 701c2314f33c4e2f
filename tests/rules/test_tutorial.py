"""docs/house-rules.md, followed from top to bottom in an empty folder."""

import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from tests.rules.bundled import HOUSE_RULES

PAGE = (Path(__file__).parents[2] / "docs" / "house-rules.md").read_text(encoding="utf-8")
BLOCK = re.compile(r"^```(\w+)\n(.*?)^```$", re.MULTILINE | re.DOTALL)


def pattern(shown):
    """`…` stands for any lines, or within a line for any words."""
    lines = (r"(?:.*\n)*?" if line == "…" else re.escape(line).replace("…", ".*") + r"\n" for line in shown)
    return "".join(lines)


@pytest.mark.slow
def test_the_tutorials_commands_say_what_it_shows(tmp_path):
    statuses = []
    for block in BLOCK.finditer(PAGE):
        if block[1] == "rules":
            name = re.search(r"`(\S+\.rules)`:\n\n\Z", PAGE[: block.start()])[1]
            (tmp_path / name).write_text(block[2], encoding="utf-8")
            continue
        command, *shown = block[2].splitlines()
        done = subprocess.run(
            [sys.executable, "-m", *shlex.split(command.removeprefix("$ "))],
            cwd=tmp_path,
            capture_output=True,
            encoding="utf-8",
            timeout=600,
        )
        assert re.fullmatch(pattern(shown), done.stdout), f"{command}\n{done.stdout}{done.stderr}"
        statuses.append(done.returncode)
    # Only the two deliberate mistakes fail.
    assert statuses == [0, 1, 0, 1, 0, 0, 0, 0]


def test_the_table_lists_every_bundled_house_rule():
    listed = re.findall(r"^\| `(\w+)` \|", PAGE, re.MULTILINE)
    assert sorted(listed) == sorted(name.removeprefix("house/") for name in HOUSE_RULES)
