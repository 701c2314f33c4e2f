"""Follows the tutorials to the letter, in an empty folder and from a checkout that nothing has been built in."""

import json
import os
import re
import shutil
import sys
from pathlib import Path

import pytest

from tests.clients.toolchains import CLIENTS, need, run

BLOCK = re.compile(r"^```(\w+)\n(.*?)^```$", re.MULTILINE | re.DOTALL)


def script(page):
    """Shell blocks are run. Any other block is saved under the name that its first line gives."""
    for language, text in BLOCK.findall(page.read_text("utf-8")):
        if language == "sh":
            yield text
        else:
            name = text.partition("\n")[0].removeprefix("// ")
            yield f"cat > {name} <<'END_OF_FILE'\n{text}END_OF_FILE\n"


@pytest.mark.slow
@pytest.mark.parametrize("language", ["go", "typescript"])
def test_the_tutorial_leads_from_nothing_to_a_rated_bot(language, tmp_path):
    need(language)
    checkout = tmp_path / "a checkout"
    ignored = shutil.ignore_patterns("node_modules", "dist")
    shutil.copytree(CLIENTS / language, checkout / "clients" / language, ignore=ignored)
    environment = os.environ | {
        "CHECKOUT": str(checkout),
        "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
    }
    text = "".join(script(CLIENTS.parent / f"docs/first-bot-{language}.md"))
    output = run(["bash", "-euo", "pipefail", "-c", text], tmp_path, env=environment)
    assert "2 of 2 passed" in output
    audited = json.loads(run([sys.executable, "-m", "referee", "audit", "--json", "mybot/tournament/logs"], tmp_path))[
        "logs"
    ]
    assert len(audited) == 4
    [searched] = json.loads(run([sys.executable, "-m", "referee", "audit", "--json", "mybot/leduc.jsonl"], tmp_path))[
        "logs"
    ]
    assert not {log["reason"] for log in (*audited, searched)} & {"forfeit", "timeout", "aborted"}
