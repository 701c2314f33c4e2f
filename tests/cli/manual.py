"""Runs the examples of a page of the manual."""

import os
import re
import subprocess
import sys
from pathlib import Path


def blocks(page, language):
    found = re.findall(f"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.DOTALL | re.MULTILINE)
    assert found, f"{page} has no {language} example"
    return found


def run_shell(scripts, folder, **environment):
    """Give all that they print. Any command that fails is a failure."""
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    done = subprocess.run(
        ["sh", "-ec", "\n".join(scripts)],
        cwd=folder,
        env=os.environ | environment | {"PATH": path},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        timeout=900,
    )
    assert done.returncode == 0, done.stdout[-3000:]
    return done.stdout
