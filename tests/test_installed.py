"""Installed outside the checkout, `referee play` works."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent


def run(*command, cwd, **env):
    done = subprocess.run(command, cwd=cwd, env=os.environ | env, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def from_a_wheel(folder):
    """The wheel is built from the sdist, so both must be whole."""
    run(sys.executable, "-m", "build", "--no-isolation", "--outdir", folder, ROOT, cwd=folder)
    return next(folder.glob("*.whl"))


def from_git(_):
    if not shutil.which("git") or not (ROOT / ".git").exists():
        pytest.skip("this is not a git checkout")
    return f"git+{ROOT.as_uri()}"


@pytest.mark.slow
@pytest.mark.parametrize("source", [from_a_wheel, from_git])
def test_an_installed_copy_plays_a_match(source, tmp_path):
    site, elsewhere = tmp_path / "site", tmp_path / "elsewhere"
    elsewhere.mkdir()
    install = ("-m", "pip", "install", "--no-deps", "--no-build-isolation", "--target", site, source(tmp_path))
    run(sys.executable, *install, cwd=elsewhere)
    # The dependencies are borrowed from this environment. With -S, its link to the checkout is not.
    path = os.pathsep.join([str(site), str(Path(pytest.__file__).parent.parent)])
    where = run(sys.executable, "-S", "-c", "import referee; print(referee.__file__)", cwd=elsewhere, PYTHONPATH=path)
    assert Path(where.strip()).is_relative_to(site)
    play = ("-m", "referee", "play", "--with", "house/快攻", "--seed", "1", "--json")
    assert json.loads(run(sys.executable, "-S", *play, cwd=elsewhere, PYTHONPATH=path))["decisions"] > 10
    (elsewhere / "bot.py").write_bytes((ROOT / "clients/python/examples/random_bot.py").read_bytes())
    conformance = ("-m", "referee", "conformance", "bot.py", "--only", "choices")
    assert "1 of 1 passed" in run(sys.executable, "-S", *conformance, cwd=elsewhere, PYTHONPATH=path)
