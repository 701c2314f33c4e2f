"""What all commands share."""

import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

PROJECT = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text("utf-8"))["project"]

# Does what the installed script does, and presses Ctrl-C just as a module is being imported.
INTERRUPTING = """
import importlib, os, sys
entry, module = sys.argv.pop(1), sys.argv.pop(1)
sys.addaudithook(lambda event, details: event == "import" and details[0] == module and os.kill(os.getpid(), 2))
sys.exit(importlib.import_module(entry).main())
"""


def python(*words, cwd=None):
    ran = subprocess.run([sys.executable, *words], cwd=cwd, input="", capture_output=True, text=True, timeout=60)
    return ran.returncode, ran.stdout, ran.stderr


def test_the_version_is_the_projects():
    assert python("-m", "referee", "--version") == (0, f"referee {PROJECT['version']}\n", "")


@pytest.mark.parametrize(
    ("module", "words"),
    [
        ("argparse", ["--help"]),
        ("referee.errors", ["check", "kuhn_poker"]),
        ("referee.compiler.check", ["check", "kuhn_poker"]),
        ("grpc._cython.cygrpc", ["serve", "--listen=127.0.0.1:0", "--stop-with-stdin"]),
    ],
)
def test_ctrl_c_while_a_command_loads_is_no_traceback(module, words, tmp_path):
    entry = PROJECT["scripts"]["referee"].removesuffix(":main")
    assert python("-c", INTERRUPTING, entry, module, *words, cwd=tmp_path) == (130, "", "referee: interrupted\n")


def test_importing_the_package_gives_every_public_name():
    script = (
        "import referee; referee.game.load, referee.errors; from referee import *; print(load is referee.game.load)"
    )
    assert python("-c", script) == (0, "True\n", "")
