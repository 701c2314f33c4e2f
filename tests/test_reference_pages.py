"""The examples in the README and in the language and library pages run."""

import random
import re
import subprocess
import sys
from pathlib import Path

import pytest

from referee.game import compile_sources, complete_upload

ROOT = Path(__file__).parent.parent


def examples(language):
    for page in (
        "README.md",
        "docs/language.md",
        "docs/matches.md",
        "docs/library.md",
        "docs/games.md",
        "docs/module.md",
        "docs/research.md",
    ):
        found = re.findall(rf"^```{language}\n(.*?)^```", (ROOT / page).read_text("utf-8"), re.DOTALL | re.MULTILINE)
        yield from (pytest.param(text, id=f"{page} {number}") for number, text in enumerate(found, 1))


@pytest.mark.parametrize("text", list(examples("rules")))
def test_a_rule_file_compiles_cleanly_and_plays_to_its_end(text):
    game = compile_sources(complete_upload([("example", text)]))
    assert game.warnings == ()
    for seed in range(5):
        state = game.start(seed)
        state.playout(random.Random(seed))
        assert state.result.fault is None


@pytest.mark.slow_except("library.md 1")
@pytest.mark.parametrize("text", list(examples("python")))
def test_a_program_runs_without_grpc(text):
    check = "\nimport sys\nassert 'grpc' not in sys.modules"
    done = subprocess.run([sys.executable, "-c", text + check], capture_output=True, text=True, check=False)
    assert (done.returncode, done.stderr) == (0, "")
